// The macros in which tools/pegen writes the parser's rules. The file that includes this one first
// defines WATCHFUL: if it is false, every trace of diagnosis and of tracing compiles to nothing.
//
// In a rule, `p` is the parser, `start_` the token at which its match starts, and `resume_` the one to
// go back to when an alternative fails.
#pragma once
#include "ast_actions.h"
#include "object/str.h"
#include "object/thread.h"
#include "syntax/actions.h"
#include "syntax/diagnosis.h"

#define HAS_FAILED (WATCHFUL && p->has_failed)
#define IS_DIAGNOSING (WATCHFUL && p->is_diagnosing)

// For actions.

#define SPAN ((SourceSpan){start_->span.line, start_->span.column, p->at->last_line, p->at->last_column})
#define BUILT(node) ((__typeof__(node))parser_allocated(p, node))
// The value of an alternative that has nothing to say but that it matched.
#define MATCHED ((void *)p)

// Tokens.

ALWAYS_INLINE Token *parser_advance(Parser *p) {
    Token *taken = p->at;
    p->at = taken->next;
    return taken;
}

#define TAKE(wanted) (parser_peek(p) == (wanted) ? parser_advance(p) : NULL)
#define TAKE_ANY(set) (set_has(set, parser_peek(p)) ? parser_advance(p) : NULL)
#define DEMAND(call, description) ((call) ?: (Token *)ERROR_AT(p->at, "expected %s", description))
// The sets leave out what the diagnoses start with, so nothing is skipped while those are tried.
#define MAY_START(set) (set_has(set, parser_peek(p)) || IS_DIAGNOSING)

#define FOLLOWED_BY(call)            \
    ({                               \
        Token *const here_ = p->at;  \
        bool follows_ = (call) != 0; \
        p->at = here_;               \
        follows_;                    \
    })

// Repetition. A separator after the last item is left untaken.

#define SEPARATED(separator, call)                                          \
    ({                                                                      \
        size_t base_ = p->gathered.count;                                   \
        Token *end_ = p->at;                                                \
        for (void *item_; (item_ = (void *)(uintptr_t)(call));) {           \
            if (!vector_push(&p->gathered, item_)) parser_out_of_memory(p); \
            end_ = p->at;                                                   \
            if (!(separator)) break;                                        \
        }                                                                   \
        p->at = end_;                                                       \
        p->gathered.count > base_ ? parser_collect(p, base_) : NULL;        \
    })

#define ZERO_OR_MORE(call) ast_list_or_empty(SEPARATED(true, call))

// Alternatives that start with the same rule call it once between them.

#define DECLARE_SHARED(rule)                       \
    __typeof__(rule##_rule(p)) rule##_result_ = 0; \
    Token *rule##_end_ = NULL

#define SHARED(rule)                         \
    ({                                       \
        if (rule##_end_) {                   \
            p->at = rule##_end_;             \
        } else {                             \
            rule##_result_ = rule##_rule(p); \
            rule##_end_ = p->at;             \
        }                                    \
        rule##_result_;                      \
    })

// What may be wrapped around a rule's alternatives.

ALWAYS_INLINE Memo *parser_find_memo(const Parser *p, size_t rule) {
    Memo *memo = p->at->memos;
    while (memo && memo->rule != rule) memo = memo->next;
    return memo;
}

#define MEMOISE(is_wanted, rule, call)                                    \
    ({                                                                    \
        Token *const from_ = p->at;                                       \
        Memo *memo_ = (is_wanted) ? parser_find_memo(p, rule) : NULL;     \
        void *known_ = memo_ ? memo_->result : (void *)(uintptr_t)(call); \
        if (memo_) {                                                      \
            p->at = memo_->end;                                           \
        } else if (is_wanted) {                                           \
            parser_add_memo(p, from_, rule)->result = known_;             \
        }                                                                 \
        (__typeof__(call))(uintptr_t)known_;                              \
    })

// `sum: sum '+' term | term` becomes a term, extended for as long as the first alternative takes more.
#define EXTEND_LEFT(call, extend)                                       \
    ({                                                                  \
        Token *const origin_ = p->at;                                   \
        __auto_type whole_ = (call);                                    \
        for (Token *reached_ = origin_; whole_ && p->at != reached_;) { \
            reached_ = p->at;                                           \
            whole_ = extend(p, origin_, whole_) ?: whole_;              \
        }                                                               \
        whole_;                                                         \
    })

// Any other left recursion (Warth, Douglass and Millstein): the rule's memo starts as a failure, and the
// rule is run again, its inner call answered by the memo, for as long as the match gets longer.
#define GROW_LEFT(rule, call)                                                           \
    ({                                                                                  \
        Token *const from_ = p->at;                                                     \
        Memo *memo_ = parser_find_memo(p, rule);                                        \
        bool grows_ = !memo_;                                                           \
        if (grows_) memo_ = parser_add_memo(p, from_, rule);                            \
        for (; grows_; p->at = from_) {                                                 \
            void *longer_ = (void *)(uintptr_t)(call);                                  \
            grows_ = longer_ && (!memo_->result || p->at->number > memo_->end->number); \
            if (grows_) *memo_ = (Memo){memo_->next, rule, longer_, p->at};             \
        }                                                                               \
        p->at = memo_->end;                                                             \
        (__typeof__(call))(uintptr_t)memo_->result;                                     \
    })

enum { MAX_RULE_DEPTH = 6000 };

#define COUNT_DEPTH(call)                                                            \
    ({                                                                               \
        bool is_low_ = (const char *)__builtin_frame_address(0) < p->t->stack_limit; \
        if (UNLIKELY(++p->depth > MAX_RULE_DEPTH || is_low_)) parser_too_deep(p);    \
        __auto_type counted_ = (call);                                               \
        p->depth--;                                                                  \
        counted_;                                                                    \
    })

#define QUIETLY(call)                            \
    ({                                           \
        bool was_diagnosing_ = p->is_diagnosing; \
        p->is_diagnosing = false;                \
        __auto_type quiet_ = (call);             \
        p->is_diagnosing = was_diagnosing_;      \
        quiet_;                                  \
    })

// Tracing.

#if WATCHFUL
#define TRACE(sign) (p->is_tracing ? parser_trace(p, sign, start_, rule_name_, alternative_) : (void)0)
#define TRACE_ATTEMPT(rule, text)          \
    const char *const rule_name_ = rule;   \
    const char *const alternative_ = text; \
    TRACE('>')
#else
#define TRACE(sign) ((void)0)
#define TRACE_ATTEMPT(rule, text) ((void)0)
#endif
#define TRACE_SUCCESS() TRACE('+')
#define TRACE_FAILURE() TRACE('-')

// Runs the start rule for the mode, which the grammar must call by these names.
#define RUN_START_RULE()                                                 \
    (p->options->mode == PARSE_MODULE        ? module_input_rule(p)      \
     : p->options->mode == PARSE_EXPRESSION  ? expression_input_rule(p)  \
     : p->options->mode == PARSE_INTERACTIVE ? interactive_input_rule(p) \
                                             : function_type_input_rule(p))
