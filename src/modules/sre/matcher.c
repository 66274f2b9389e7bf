// The backtracking matcher, specialised for each width of character.
//
// Going forward, a node either moves on or fails. Where it had another way, it first pushes a Choice. Every change to
// a register that backtracking must undo goes on the trail, so resuming a choice restores exactly the state it saw.
#include "modules/sre/matcher.h"

#include <stdlib.h>

#include "object/error.h"
#include "object/str.h"
#include "object/text/chars.h"
#include "object/upcalls.h"

enum { STEPS_BETWEEN_SIGNAL_CHECKS = 4096 };

Value matcher_start(Thread *t, Matcher *matcher, const Program *program, Subject subject) {
    matcher->program = program;
    matcher->subject = subject;
    matcher->registers = matcher->inline_registers;
    matcher->choices = matcher->inline_choices;
    matcher->trail = matcher->inline_trail;
    matcher->choice_capacity = INLINE_CHOICES;
    matcher->trail_capacity = INLINE_CHANGES;
    matcher->trail_count = matcher->steps = 0;
    if (program->register_count > INLINE_REGISTERS) {
        matcher->registers = TRY_ALLOCATE(t, malloc(program->register_count * sizeof(ssize_t)));
    }
    for (int i = 0; i < program->register_count; i++) matcher->registers[i] = UNSET;
    return VALUE_NONE;
}

void matcher_free(Matcher *matcher) {
    if (matcher->registers != matcher->inline_registers) free(matcher->registers);
    if (matcher->choices != matcher->inline_choices) free(matcher->choices);
    if (matcher->trail != matcher->inline_trail) free(matcher->trail);
}

// A full stack at twice its size, or NULL.
static COLD void *grow_stack(void *items, const void *inline_items, size_t *capacity, size_t item_size) {
    void *grown = reallocarray(items == inline_items ? NULL : items, 2 * *capacity, item_size);
    if (!grown) return NULL;
    if (items == inline_items) memcpy(grown, items, *capacity * item_size);
    *capacity *= 2;
    return grown;
}

// The state of one attempt. It is local to the function into which all below is inlined, so it stays in registers.
typedef struct {
    Matcher *matcher;
    int width;
    const void *data;
    ssize_t end, position;
    ssize_t *registers;
    size_t choice_count, trail_count;
    bool is_out_of_memory;
} Attempt;

// Reading the subject

ALWAYS_INLINE uint32_t character_at(const Attempt *a, ssize_t position) {
    return chars_get(a->width, a->data, position);
}

ALWAYS_INLINE unsigned next_at(const Attempt *a, ssize_t position) {
    return position < a->end ? MIN(character_at(a, position), NEXT_WIDE) : NEXT_END;
}

// The first position before `limit` whose character is not of the class; or else `limit`.
ALWAYS_INLINE ssize_t skip_class(const Attempt *a, const Class *class, ssize_t position, ssize_t limit) {
    if (class->has_everything) return limit;
    if (class->sole_exception >= 0 && (a->width == 1 || class->has_all_wide)) {
        ssize_t found = chars_find_char(&(Chars){a->data, limit, a->width}, class->sole_exception, position, limit);
        return found < 0 ? limit : found;
    }
    while (position < limit && class_has(class, character_at(a, position))) position++;
    return position;
}

ALWAYS_INLINE bool is_word_at(const Attempt *a, Category category, ssize_t position) {
    if (position < 0 || position >= a->end) return false;
    uint32_t character = character_at(a, position);
    if (category != CATEGORY_UNICODE_WORD) return category_has(category, character);
    return character == '_' || unicode_is_alphanumeric(character);
}

// An empty subject has neither kind of place.
ALWAYS_INLINE bool is_boundary(const Attempt *a, Category category, bool wanted) {
    return a->end > 0 && (is_word_at(a, category, a->position - 1) != is_word_at(a, category, a->position)) == wanted;
}

ALWAYS_INLINE bool is_at_anchor(const Attempt *a, Anchor anchor) {
    ssize_t position = a->position;
    switch (anchor) {
        case AT_BEGINNING:
        case AT_BEGINNING_OF_STRING: return position == 0;
        case AT_BEGINNING_OF_LINE: return position == 0 || character_at(a, position - 1) == '\n';
        case AT_END: return position == a->end || (position == a->end - 1 && character_at(a, position) == '\n');
        case AT_END_OF_LINE: return position == a->end || character_at(a, position) == '\n';
        case AT_END_OF_STRING: return position == a->end;
        case AT_BOUNDARY:
        case AT_NON_BOUNDARY: return is_boundary(a, CATEGORY_WORD, anchor == AT_BOUNDARY);
        case AT_LOCALE_BOUNDARY:
        case AT_LOCALE_NON_BOUNDARY: return is_boundary(a, CATEGORY_LOCALE_WORD, anchor == AT_LOCALE_BOUNDARY);
        default: return is_boundary(a, CATEGORY_UNICODE_WORD, anchor == AT_UNICODE_BOUNDARY);
    }
}

// The stacks. Running out of memory is only noted: the attempt stumbles on, and stops at its next failure or success.

ALWAYS_INLINE void push_choice(Attempt *a, const Node *node, ssize_t detail) {
    Matcher *m = a->matcher;
    if (UNLIKELY(a->choice_count == m->choice_capacity)) {
        Choice *grown = grow_stack(m->choices, m->inline_choices, &m->choice_capacity, sizeof(Choice));
        a->is_out_of_memory |= !grown;
        if (!grown) return;
        m->choices = grown;
    }
    m->choices[a->choice_count++] = (Choice){node, a->position, detail, a->trail_count};
}

ALWAYS_INLINE void set_register(Attempt *a, int slot, ssize_t value) {
    Matcher *m = a->matcher;
    if (UNLIKELY(a->trail_count == m->trail_capacity)) {
        Change *grown = grow_stack(m->trail, m->inline_trail, &m->trail_capacity, sizeof(Change));
        a->is_out_of_memory |= !grown;
        if (!grown) return;
        m->trail = grown;
    }
    m->trail[a->trail_count++] = (Change){slot, a->registers[slot]};
    a->registers[slot] = value;
}

ALWAYS_INLINE void undo_changes(Attempt *a, size_t kept) {
    while (a->trail_count > kept) {
        Change change = a->matcher->trail[--a->trail_count];
        a->registers[change.slot] = change.value;
    }
}

// Nodes. Each of these gives the node to go on with, or NULL to fail.

ALWAYS_INLINE const Node *match_text(Attempt *a, const Node *node) {
    if (a->end - a->position < node->value) return NULL;
    for (size_t i = 0; i < node->value; i++) {
        if (character_at(a, a->position++) != node->text[i]) return NULL;
    }
    return node->next;
}

ALWAYS_INLINE bool has_group_matched(const Attempt *a, const Node *node) {
    return a->registers[node->slot] != UNSET && a->registers[node->slot + 1] >= a->registers[node->slot];
}

ALWAYS_INLINE const Node *match_group_text(Attempt *a, const Node *node) {
    ssize_t start = a->registers[node->slot], stop = a->registers[node->slot + 1];
    if (!has_group_matched(a, node) || a->end - a->position < stop - start) return NULL;
    for (ssize_t i = start; i < stop; i++) {
        uint32_t found = character_at(a, a->position++), wanted = character_at(a, i);
        if (found != wanted && fold_case(node->value, found) != fold_case(node->value, wanted)) return NULL;
    }
    return node->next;
}

// Takes the first alternative from `index` on that accepts the next character.
ALWAYS_INLINE const Node *choose_alternative(Attempt *a, const Node *branch, size_t index) {
    unsigned next = next_at(a, a->position);
    size_t end = branch->value;
    if (branch->ranges) {
        index = MAX(index, branch->ranges[next].first);
        end = branch->ranges[next].end;
    }
    while (index < end && !lookahead_has(&branch->alternatives[index].accepts, next)) index++;
    if (index >= end) return NULL;
    size_t later = index + 1;
    while (later < end && !lookahead_has(&branch->alternatives[later].accepts, next)) later++;
    if (later < end) push_choice(a, branch, (ssize_t)later);
    return branch->alternatives[index].start;
}

// Gives characters back, down to `floor`, until what follows could match.
ALWAYS_INLINE const Node *retreat(Attempt *a, const Node *run, ssize_t floor) {
    while (!lookahead_has(run->follows, next_at(a, a->position))) {
        if (a->position-- == floor) return NULL;
    }
    if (a->position > floor) push_choice(a, run, floor);
    return run->next;
}

ALWAYS_INLINE ssize_t run_limit(const Attempt *a, const Node *run) {
    return a->position + MIN(run->max, a->end - a->position);
}

ALWAYS_INLINE const Node *match_run(Attempt *a, const Node *run) {
    ssize_t floor = a->position + run->min;
    a->position = skip_class(a, run->class, a->position, run_limit(a, run));
    if (a->position < floor) return NULL;
    return run->retreats[a->width > 1] ? retreat(a, run, floor) : run->next;
}

ALWAYS_INLINE bool take_one(Attempt *a, const Class *class, ssize_t limit) {
    return a->position < limit && class_has(class, character_at(a, a->position++));
}

// Takes characters, up to `limit`, until what follows could match.
ALWAYS_INLINE const Node *advance(Attempt *a, const Node *run, ssize_t limit) {
    while (!lookahead_has(run->follows, next_at(a, a->position))) {
        if (!take_one(a, run->class, limit)) return NULL;
    }
    if (a->position < limit) push_choice(a, run, limit);
    return run->next;
}

ALWAYS_INLINE const Node *match_lazy_run(Attempt *a, const Node *run) {
    ssize_t limit = run_limit(a, run), floor = a->position + run->min;
    while (a->position < floor) {
        if (!take_one(a, run->class, limit)) return NULL;
    }
    return advance(a, run, limit);
}

ALWAYS_INLINE const Node *take_turn(Attempt *a, const Node *loop, bool is_optional) {
    set_register(a, loop->slot, a->registers[loop->slot] + 1);
    if (is_optional) set_register(a, loop->slot + 1, a->position);
    return UNLIKELY(a->is_out_of_memory) ? NULL : loop->other;
}

// An optional turn may match nothing, but then it is the last.
ALWAYS_INLINE const Node *match_loop(Attempt *a, const Node *loop) {
    ssize_t count = a->registers[loop->slot];
    if (count < loop->min) return take_turn(a, loop, false);
    if (count >= loop->max || a->registers[loop->slot + 1] == a->position) return loop->next;
    push_choice(a, loop, 0);
    return loop->kind == NODE_LAZY_LOOP ? loop->next : take_turn(a, loop, true);
}

// These registers need no trail: nothing backtracks into a look or an atomic part that has ended.
ALWAYS_INLINE const Node *start_look(Attempt *a, const Node *look) {
    bool is_negative = look->kind == NODE_NEGATIVE_LOOK_START;
    if (a->position < look->value) return is_negative ? look->next : NULL;
    a->registers[look->slot] = (ssize_t)a->choice_count;
    a->registers[look->slot + 1] = a->position;
    if (is_negative) push_choice(a, look, 0);
    a->position -= look->value;
    return look->other;
}

ALWAYS_INLINE void drop_choices(Attempt *a, const Node *end) { a->choice_count = a->registers[end->slot]; }

// Goes forward from `node` until the match fails or is complete, and says which.
ALWAYS_INLINE bool go_forward(Attempt *a, const Node *node) {
    while (node) {
        const Node *next = node->next;
        switch (node->kind) {
            case NODE_ACCEPT: return true;
            case NODE_FAIL: return false;
            case NODE_CHARACTER:
                if (a->position == a->end || character_at(a, a->position++) != node->value) return false;
                break;
            case NODE_CLASS:
                if (!take_one(a, node->class, a->end)) return false;
                break;
            case NODE_ANCHOR:
                if (!is_at_anchor(a, node->value)) return false;
                break;
            case NODE_TEXT: next = match_text(a, node); break;
            case NODE_GROUP_START: set_register(a, node->slot, a->position); break;
            case NODE_GROUP_END:
                set_register(a, node->slot + 1, a->position);
                set_register(a, REGISTER_LAST_GROUP, node->slot / 2);
                break;
            case NODE_GROUP_TEXT: next = match_group_text(a, node); break;
            case NODE_GROUP_TEST: next = has_group_matched(a, node) ? next : node->other; break;
            case NODE_BRANCH: next = choose_alternative(a, node, 0); break;
            case NODE_RUN: next = match_run(a, node); break;
            case NODE_LAZY_RUN: next = match_lazy_run(a, node); break;
            case NODE_LOOP_START:
                set_register(a, node->slot, 0);
                set_register(a, node->slot + 1, UNSET);
                break;
            case NODE_LOOP:
            case NODE_LAZY_LOOP: next = match_loop(a, node); break;
            case NODE_ATOMIC_START: a->registers[node->slot] = (ssize_t)a->choice_count; break;
            case NODE_ATOMIC_END: drop_choices(a, node); break;
            case NODE_LOOK_START:
            case NODE_NEGATIVE_LOOK_START: next = start_look(a, node); break;
            case NODE_LOOK_END:
                drop_choices(a, node);
                a->position = a->registers[node->slot + 1];
                break;
            case NODE_NEGATIVE_LOOK_END: drop_choices(a, node); return false;
            default: UNREACHABLE();
        }
        node = next;
    }
    return false;
}

// Goes back to the latest choice, and takes its other way.
ALWAYS_INLINE const Node *resume(Attempt *a) {
    Choice choice = a->matcher->choices[--a->choice_count];
    const Node *node = choice.node;
    undo_changes(a, choice.trail_count);
    a->position = choice.position;
    switch (node->kind) {
        case NODE_BRANCH: return choose_alternative(a, node, choice.detail);
        case NODE_RUN: a->position--; return retreat(a, node, choice.detail);
        case NODE_LAZY_RUN: return take_one(a, node->class, choice.detail) ? advance(a, node, choice.detail) : NULL;
        case NODE_LAZY_LOOP: return take_turn(a, node, true);
        default: return node->next;
    }
}

// Searching

// The first place from `start` on where a match could begin; or something past `last`.
ALWAYS_INLINE ssize_t find_candidate(const Attempt *a, const Program *program, ssize_t start, ssize_t last) {
    if (program->prefix_length > 0 && start <= last) {
        Chars text = {a->data, a->end, a->width}, prefix = {program->prefix, program->prefix_length, 1};
        ssize_t found = chars_find(&text, &prefix, start, a->end);
        return found < 0 ? last + 1 : found;
    }
    while (start < a->end && !program->can_start[MIN(character_at(a, start), NEXT_WIDE)]) start++;
    return start;
}

// Where to try next, now that the attempt at `start` has failed.
ALWAYS_INLINE ssize_t next_candidate(const Attempt *a, const Program *program, ssize_t start, ssize_t last) {
    ssize_t covered = program->leading_run ? skip_class(a, program->leading_run->class, start, a->end) : start;
    return find_candidate(a, program, MAX(covered, start + 1), last);
}

ALWAYS_INLINE Value run(int width, Thread *t, Matcher *matcher, MatchMode mode, ssize_t start, bool must_advance) {
    const Program *program = matcher->program;
    Attempt attempt = {matcher, width, matcher->subject.data, matcher->subject.end, start, matcher->registers},
            *a = &attempt;
    a->trail_count = matcher->trail_count;
    undo_changes(a, 0);
    matcher->trail_count = 0;
    ssize_t refused_end = must_advance ? start : UNSET;
    ssize_t last = a->end - program->min_length;
    if (mode != MATCH_SEARCH || program->is_anchored) {
        if (!program->can_start[next_at(a, start)]) return VALUE_FALSE;
        last = MIN(last, start);
    } else {
        start = a->position = find_candidate(a, program, start, last);
    }

    for (const Node *node = program->start; start <= last;) {
        bool is_match =
            go_forward(a, node) && a->position != refused_end && (mode != MATCH_WHOLE || a->position == a->end);
        matcher->trail_count = a->trail_count;
        if (UNLIKELY(a->is_out_of_memory)) return raise_memory_error(t);
        if (is_match) {
            matcher->start = start;
            matcher->stop = a->position;
            return VALUE_TRUE;
        }
        if (UNLIKELY(++matcher->steps % STEPS_BETWEEN_SIGNAL_CHECKS == 0)) TRY(signals_check(t));
        if (a->choice_count > 0) {
            node = resume(a);
            continue;
        }
        if (start == last) break;
        undo_changes(a, 0);
        matcher->trail_count = 0;
        start = a->position = next_candidate(a, program, start, last);
        node = program->start;
    }
    return VALUE_FALSE;
}

static NOINLINE Value run_narrow(Thread *t, Matcher *matcher, MatchMode mode, ssize_t start, bool must_advance) {
    return run(1, t, matcher, mode, start, must_advance);
}

static NOINLINE Value run_wide(Thread *t, Matcher *matcher, MatchMode mode, ssize_t start, bool must_advance) {
    return run(2, t, matcher, mode, start, must_advance);
}

static NOINLINE Value run_widest(Thread *t, Matcher *matcher, MatchMode mode, ssize_t start, bool must_advance) {
    return run(4, t, matcher, mode, start, must_advance);
}

Value matcher_run(Thread *t, Matcher *matcher, MatchMode mode, ssize_t position, bool must_advance) {
    if (matcher->subject.width == 1) return run_narrow(t, matcher, mode, position, must_advance);
    if (matcher->subject.width == 2) return run_wide(t, matcher, mode, position, must_advance);
    return run_widest(t, matcher, mode, position, must_advance);
}
