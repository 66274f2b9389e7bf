// From words to the graph. Nothing in the words is trusted: each construct must lie within the one around it.
#include <limits.h>

#include "modules/sre/program.h"
#include "object/error.h"

typedef struct {
    Thread *t;
    Program *program;
    bool only_checks;  // The graph will be thrown away, so it needs no classes.
} Translator;

// A sequence that is being translated.
typedef struct {
    const Word *at, *limit;
    Node **end;  // Where its next node goes.
    bool can_be_empty;
    bool is_whole;  // It is the pattern itself, so every match passes through each of its items.
} Sequence;

static Value translate_sequence(Translator *translator, Sequence *sequence);

static COLD Value raise_malformed(Translator *translator) {
    return raise_error(translator->t, &runtime_error_type, "invalid SRE code");
}

#define REQUIRE(translator, condition)                        \
    do {                                                      \
        if (!(condition)) return raise_malformed(translator); \
    } while (false)

#define TRY_ARRAY(translator, Type, count) \
    TRY_ALLOCATE((translator)->t, ARENA_ARRAY(&(translator)->program->arena, Type, count))

static Node *node_new(Translator *translator, NodeKind kind) {
    Program *program = translator->program;
    Node *node = ARENA_NEW(&program->arena, Node);
    if (!node) return NULL;
    node->kind = kind;
    node->number = program->node_count++;
    node->older = program->newest;
    return program->newest = node;
}

#define TRY_NODE(translator, kind) TRY_ALLOCATE((translator)->t, node_new(translator, kind))

static Node *append(Sequence *sequence, Node *node) {
    *sequence->end = node;
    sequence->end = &node->next;
    return node;
}

#define TRY_APPEND(translator, sequence, kind) append(sequence, TRY_NODE(translator, kind))

static size_t words_left(const Sequence *sequence) { return sequence->limit - sequence->at; }

static int reserve_registers(Translator *translator, int count) {
    translator->program->register_count += count;
    return translator->program->register_count - count;
}

// Translates exactly the words of `part`, and leads on to `next`.
static Value translate_part(Translator *translator, Sequence *part, Node *next) {
    TRY(translate_sequence(translator, part));
    REQUIRE(translator, part->at == part->limit);
    *part->end = next;
    return VALUE_NONE;
}

// Single characters

// Keeps the longest that it is offered.
static void offer_required(Literal *required, const Word *words, size_t count) {
    Literal offered = {0};
    for (; offered.length < MIN(count, LONGEST_LITERAL) && words[1] < LATIN1_COUNT; words += 2) {
        offered.characters[offered.length++] = words[1];
    }
    if (offered.length > required->length) *required = offered;
}

static Value translate_literals(Translator *translator, Sequence *sequence) {
    const Word *words = sequence->at;
    size_t count = 0;
    while (2 * count + 2 <= words_left(sequence) && words[2 * count] == RE_LITERAL) count++;
    REQUIRE(translator, count > 0);
    if (sequence->is_whole) offer_required(&translator->program->required, words, count);
    sequence->at += 2 * count;
    sequence->can_be_empty = false;
    Node *node = TRY_APPEND(translator, sequence, count == 1 ? NODE_CHARACTER : NODE_TEXT);
    node->value = count == 1 ? words[1] : count;
    if (count == 1) return VALUE_NONE;
    uint32_t *text = TRY_ARRAY(translator, uint32_t, count);
    for (size_t i = 0; i < count; i++) text[i] = words[2 * i + 1];
    node->text = text;
    return VALUE_NONE;
}

static Value make_class(Translator *translator, Node *node, const Word *words, size_t size) {
    if (translator->only_checks) return VALUE_NONE;
    node->class = TRY_ALLOCATE(translator->t, class_for(&translator->program->arena, words, size));
    return VALUE_NONE;
}

static Value translate_class(Translator *translator, Sequence *sequence) {
    size_t size = class_measure(sequence->at, sequence->limit);
    REQUIRE(translator, size > 0);
    TRY(make_class(translator, TRY_APPEND(translator, sequence, NODE_CLASS), sequence->at, size));
    sequence->at += size;
    sequence->can_be_empty = false;
    return VALUE_NONE;
}

// Repeats: the operation, a distance, the least and the most turns, the body, and a closing word

enum { REPEAT_HEAD = 4 };

static ssize_t most_turns(const Word *repeat) { return repeat[3] == UNBOUNDED_REPEAT ? SSIZE_MAX : (ssize_t)repeat[3]; }

// `size` is the whole construct's. Moves past it, and sets the limits of `body`.
static Value open_repeat(Translator *translator, Sequence *sequence, size_t size, Sequence *body) {
    const Word *words = sequence->at;
    REQUIRE(translator, size > REPEAT_HEAD && size <= words_left(sequence) && words[2] <= words[3]);
    *body = (Sequence){words + REPEAT_HEAD, words + size - 1, NULL, true};
    sequence->at += size;
    return VALUE_NONE;
}

static Value translate_run(Translator *translator, Sequence *sequence) {
    const Word *words = sequence->at;
    Sequence body;
    TRY(open_repeat(translator, sequence, (size_t)words[1] + 1, &body));
    size_t size = class_measure(body.at, body.limit);
    REQUIRE(translator, size > 0 && size == words_left(&body) && *body.limit == RE_SUCCESS);
    Node *run = TRY_APPEND(translator, sequence, words[0] == RE_MIN_REPEAT_ONE ? NODE_LAZY_RUN : NODE_RUN);
    run->min = words[2];
    run->max = most_turns(words);
    run->retreats[0] = run->retreats[1] = words[0] != RE_POSSESSIVE_REPEAT_ONE && run->min < run->max;
    if (run->min > 0) sequence->can_be_empty = false;
    return make_class(translator, run, body.at, size);
}

// Translates `body` so that nothing backtracks into it once it has matched, and leads on to `next`.
static Value translate_atomically(Translator *translator, Sequence *body, Node *next) {
    Node *start = TRY_APPEND(translator, body, NODE_ATOMIC_START), *end = TRY_NODE(translator, NODE_ATOMIC_END);
    start->slot = end->slot = reserve_registers(translator, 1);
    end->next = next;
    return translate_part(translator, body, end);
}

// Makes `node` a choice between one more turn of `body` and going on to `exit`.
static Value become_choice(Translator *translator, Node *node, Node *body, Node *exit, bool is_lazy) {
    node->kind = NODE_BRANCH;
    node->value = 2;
    node->alternatives = TRY_ARRAY(translator, Alternative, 2);
    node->alternatives[is_lazy].start = body;
    node->alternatives[!is_lazy].start = exit;
    return VALUE_NONE;
}

// `?`, and `*` and `+` on a body that cannot be empty, are plain choices. Only the rest need registers.
static Value translate_loop(Translator *translator, Sequence *sequence, const Word *words, Sequence *body) {
    bool is_lazy = *body->limit == RE_MIN_UNTIL;
    ssize_t min = words[2], max = most_turns(words);
    Node *turned = TRY_NODE(translator, NODE_JOIN), *exit = TRY_NODE(translator, NODE_JOIN), *first = NULL;
    body->end = &first;
    TRY(words[0] == RE_REPEAT ? translate_part(translator, body, turned)
                              : translate_atomically(translator, body, turned));
    if (min > 0 && !body->can_be_empty) sequence->can_be_empty = false;

    if (min == 0 && max == 1) {
        turned->next = exit;
        TRY(become_choice(translator, TRY_APPEND(translator, sequence, NODE_JOIN), first, exit, is_lazy));
    } else if (min <= 1 && max == SSIZE_MAX && !body->can_be_empty) {
        *sequence->end = min == 0 ? turned : first;
        TRY(become_choice(translator, turned, first, exit, is_lazy));
    } else {
        Node *start = TRY_APPEND(translator, sequence, NODE_LOOP_START);
        start->next = turned;
        start->slot = turned->slot = reserve_registers(translator, 2);
        turned->kind = is_lazy ? NODE_LAZY_LOOP : NODE_LOOP;
        turned->min = min;
        turned->max = max;
        turned->other = first;
        turned->next = exit;
    }
    sequence->end = &exit->next;
    return VALUE_NONE;
}

// A possessive loop is atomic as a whole, and so is each of its turns.
static Value translate_repeat(Translator *translator, Sequence *sequence) {
    const Word *words = sequence->at;
    Sequence body;
    TRY(open_repeat(translator, sequence, (size_t)words[1] + 2, &body));
    if (words[0] == RE_REPEAT) {
        REQUIRE(translator, *body.limit == RE_MAX_UNTIL || *body.limit == RE_MIN_UNTIL);
        return translate_loop(translator, sequence, words, &body);
    }
    REQUIRE(translator, *body.limit == RE_SUCCESS);
    int slot = reserve_registers(translator, 1);
    TRY_APPEND(translator, sequence, NODE_ATOMIC_START)->slot = slot;
    TRY(translate_loop(translator, sequence, words, &body));
    TRY_APPEND(translator, sequence, NODE_ATOMIC_END)->slot = slot;
    return VALUE_NONE;
}

// Other constructs

// For one that has `head` words, the second a distance, then a body and RE_SUCCESS. Moves past it.
static Value open_group(Translator *translator, Sequence *sequence, size_t head, Sequence *body) {
    const Word *words = sequence->at;
    REQUIRE(translator, words[1] >= head && words[1] < words_left(sequence) && words[words[1]] == RE_SUCCESS);
    *body = (Sequence){words + head, words + words[1], sequence->end, true};
    sequence->at = body->limit + 1;
    return VALUE_NONE;
}

static Value translate_atomic_group(Translator *translator, Sequence *sequence) {
    Sequence body;
    TRY(open_group(translator, sequence, 2, &body));
    Node *exit = TRY_NODE(translator, NODE_JOIN);
    TRY(translate_atomically(translator, &body, exit));
    sequence->end = &exit->next;
    sequence->can_be_empty &= body.can_be_empty;
    return VALUE_NONE;
}

static Value translate_look(Translator *translator, Sequence *sequence) {
    const Word *words = sequence->at;
    bool is_negative = words[0] == RE_ASSERT_NOT;
    Sequence body;
    TRY(open_group(translator, sequence, 3, &body));
    Node *start = TRY_APPEND(translator, sequence, is_negative ? NODE_NEGATIVE_LOOK_START : NODE_LOOK_START);
    Node *end = TRY_NODE(translator, is_negative ? NODE_NEGATIVE_LOOK_END : NODE_LOOK_END);
    start->slot = end->slot = reserve_registers(translator, 2);
    start->value = words[2];
    end->next = TRY_APPEND(translator, sequence, NODE_JOIN);
    body.end = &start->other;
    return translate_part(translator, &body, end);
}

// Each alternative is a distance, a body, and a jump of two words to the end. A distance of zero ends them.
static Value translate_branch(Translator *translator, Sequence *sequence) {
    enum { OVERHEAD = 3 };
    const Word *first = sequence->at + 1, *last = first;
    size_t count = 0;
    for (; *last != 0; last += *last, count++) {
        REQUIRE(translator,
                *last >= OVERHEAD && *last < (size_t)(sequence->limit - last) && last[*last - 2] == RE_JUMP);
    }
    sequence->at = last + 1;
    Node *branch = TRY_APPEND(translator, sequence, NODE_BRANCH), *exit = TRY_APPEND(translator, sequence, NODE_JOIN);
    branch->value = count;
    Alternative *alternative = branch->alternatives = TRY_ARRAY(translator, Alternative, count + 1);
    bool can_be_empty = false;
    for (const Word *words = first; words < last; words += *words, alternative++) {
        Sequence body = {words + 1, words + *words - 2, &alternative->start, true};
        TRY(translate_part(translator, &body, exit));
        can_be_empty |= body.can_be_empty;
    }
    sequence->can_be_empty &= can_be_empty;
    return VALUE_NONE;
}

// For a construct whose second word counts the groups from the first, which is number one.
static Value refer_to_group(Translator *translator, Node *node, Word index) {
    REQUIRE(translator, index < (Word)translator->program->group_count - 1);
    node->slot = 2 * ((int)index + 1);
    return VALUE_NONE;
}

// (?(group)yes|no): the group, a distance to `no`, then `yes`, which ends with a jump over `no` if there is one.
static Value translate_condition(Translator *translator, Sequence *sequence) {
    const Word *words = sequence->at;
    REQUIRE(translator, words_left(sequence) >= 3 && words[2] >= 2 && words[2] < words_left(sequence));
    Node *test = TRY_APPEND(translator, sequence, NODE_GROUP_TEST), *exit = TRY_NODE(translator, NODE_JOIN);
    TRY(refer_to_group(translator, test, words[1]));
    Sequence yes = {words + 3, words + 1 + words[2], &test->next, true},
             no = {yes.limit, yes.limit, &test->other, true};
    TRY(translate_sequence(translator, &yes));
    *yes.end = exit;
    if (yes.at < yes.limit) {
        REQUIRE(translator, words_left(&yes) == 2 && yes.at[1] > 0 && yes.at[1] < (size_t)(sequence->limit - yes.at));
        no.limit = yes.at + 1 + yes.at[1];
    }
    TRY(translate_part(translator, &no, exit));
    sequence->at = no.limit;
    sequence->end = &exit->next;
    sequence->can_be_empty &= yes.can_be_empty || no.can_be_empty;
    return VALUE_NONE;
}

// For the operations that take one argument.
static Value translate_simple(Translator *translator, Sequence *sequence, Word operation, Folding folding) {
    Word argument = sequence->at[1];
    sequence->at += 2;
    if (operation == RE_AT) {
        REQUIRE(translator, argument < ANCHOR_COUNT);
        TRY_APPEND(translator, sequence, NODE_ANCHOR)->value = argument;
        return VALUE_NONE;
    }
    if (operation == RE_MARK) {
        Node *mark = TRY_APPEND(translator, sequence, argument % 2 ? NODE_GROUP_END : NODE_GROUP_START);
        mark->is_certain = sequence->is_whole;
        return refer_to_group(translator, mark, argument / 2);
    }
    Node *reference = TRY_APPEND(translator, sequence, NODE_GROUP_TEXT);
    reference->value = folding;
    return refer_to_group(translator, reference, argument);
}

static Value translate_item(Translator *translator, Sequence *sequence) {
    Folding folding;
    Word operation = operation_unfold(*sequence->at, &folding);
    if (operation == RE_FAILURE) {
        sequence->at++;
        TRY_APPEND(translator, sequence, NODE_FAIL);
        return VALUE_NONE;
    }
    if (words_left(sequence) < 2) return translate_class(translator, sequence);
    if (*sequence->at == RE_LITERAL) return translate_literals(translator, sequence);
    switch (operation) {
        case RE_AT:
        case RE_MARK:
        case RE_GROUP_REFERENCE: return translate_simple(translator, sequence, operation, folding);
        case RE_REPEAT_ONE:
        case RE_MIN_REPEAT_ONE:
        case RE_POSSESSIVE_REPEAT_ONE: return translate_run(translator, sequence);
        case RE_REPEAT:
        case RE_POSSESSIVE_REPEAT: return translate_repeat(translator, sequence);
        case RE_ATOMIC_GROUP: return translate_atomic_group(translator, sequence);
        case RE_ASSERT:
        case RE_ASSERT_NOT: return translate_look(translator, sequence);
        case RE_BRANCH: return translate_branch(translator, sequence);
        case RE_GROUP_EXISTS: return translate_condition(translator, sequence);
        default: return translate_class(translator, sequence);
    }
}

// Stops at the limit or at a jump.
static Value translate_sequence(Translator *translator, Sequence *sequence) {
    TRY(stack_check(translator->t, " while compiling a regular expression"));
    while (sequence->at < sequence->limit && *sequence->at != RE_JUMP) TRY(translate_item(translator, sequence));
    return VALUE_NONE;
}

// The words may open with a summary: a distance, flags, the least and greatest length, and hints that are not needed.
static Value translate_whole(Translator *translator) {
    enum { SUMMARY_MIN_LENGTH = 3, SHORTEST_SUMMARY = 4 };
    Program *program = translator->program;
    const Word *words = program->words;
    REQUIRE(translator, program->word_count > 0 && words[program->word_count - 1] == RE_SUCCESS);
    Sequence whole = {words, words + program->word_count - 1, &program->start, true, .is_whole = true};
    if (words[0] == RE_INFO) {
        REQUIRE(translator, words[1] >= SHORTEST_SUMMARY && words[1] < words_left(&whole));
        program->min_length = words[SUMMARY_MIN_LENGTH];
        whole.at += 1 + words[1];
    }
    program->register_count = 2 * program->group_count;
    return translate_part(translator, &whole, TRY_NODE(translator, NODE_ACCEPT));
}

static Program blank_like(const Program *program) {
    return (Program){.words = program->words, .word_count = program->word_count, .group_count = program->group_count};
}

Value program_check(Thread *t, Program *program) {
    Program trial = blank_like(program);
    Value outcome = translate_whole(&(Translator){t, &trial, .only_checks = true});
    arena_free(&trial.arena);
    memset(program->can_start, true, sizeof program->can_start);
    return outcome;
}

Value program_translate(Thread *t, Program *program) {
    Program built = blank_like(program);
    Value outcome = translate_whole(&(Translator){t, &built});
    if (!is_error(outcome) && !program_analyze(&built)) outcome = raise_memory_error(t);
    if (is_error(outcome)) {
        arena_free(&built.arena);
    } else {
        *program = built;
    }
    return outcome;
}
