// The backtracking matcher, specialised for each width of character.
//
// Going forward, a node either moves on or fails. Where it had another way, it first pushes a Choice. Every change to
// a register that backtracking must undo goes on the trail, so resuming a choice restores exactly the state it saw.
#include "modules/sre/matcher.h"

#include <stdlib.h>

#include "modules/sre/machine.h"
#include "object/upcalls.h"

enum { STEPS_BETWEEN_SIGNAL_CHECKS = 4096, INLINE_CHOICES = 32, INLINE_CHANGES = 64 };

// A way that has not been tried yet.
typedef struct {
    const Node *node;
    ssize_t position;
    ssize_t detail;      // For a branch, its next alternative; for a run, where it can go no further.
    size_t trail_count;  // Of changes made before it.
} Choice;

// What a register held before it was changed.
typedef struct {
    ssize_t slot, value;
} Change;

typedef struct {
    Choice *choices;
    Change *trail;
    size_t choice_capacity, trail_capacity;
    Choice inline_choices[INLINE_CHOICES];
    Change inline_trail[INLINE_CHANGES];
} Stacks;

ALWAYS_INLINE void stacks_start(Stacks *stacks) {
    stacks->choices = stacks->inline_choices;
    stacks->trail = stacks->inline_trail;
    stacks->choice_capacity = INLINE_CHOICES;
    stacks->trail_capacity = INLINE_CHANGES;
}

ALWAYS_INLINE void stacks_free(Stacks *stacks) {
    if (stacks->choices != stacks->inline_choices) free(stacks->choices);
    if (stacks->trail != stacks->inline_trail) free(stacks->trail);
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
    Stacks *stacks;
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
    Stacks *s = a->stacks;
    if (UNLIKELY(a->choice_count == s->choice_capacity)) {
        if (a->is_out_of_memory) return;
        Choice *grown = grow_stack(s->choices, s->inline_choices, &s->choice_capacity, sizeof(Choice));
        a->is_out_of_memory = !grown;
        if (!grown) return;
        s->choices = grown;
    }
    s->choices[a->choice_count++] = (Choice){node, a->position, detail, a->trail_count};
}

ALWAYS_INLINE void set_register(Attempt *a, int slot, ssize_t value) {
    Stacks *s = a->stacks;
    if (UNLIKELY(a->trail_count == s->trail_capacity)) {
        if (a->is_out_of_memory) return;
        Change *grown = grow_stack(s->trail, s->inline_trail, &s->trail_capacity, sizeof(Change));
        a->is_out_of_memory = !grown;
        if (!grown) return;
        s->trail = grown;
    }
    s->trail[a->trail_count++] = (Change){slot, a->registers[slot]};
    a->registers[slot] = value;
}

ALWAYS_INLINE void undo_changes(Attempt *a, size_t kept) {
    while (a->trail_count > kept) {
        Change change = a->stacks->trail[--a->trail_count];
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
    Choice choice = a->stacks->choices[--a->choice_count];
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

ALWAYS_INLINE Attempt attempt_at(int width, const Matcher *matcher, Stacks *stacks, ssize_t position) {
    return (Attempt){stacks, width, matcher->subject.data, matcher->subject.end, position, matcher->registers};
}

ssize_t matcher_step(const Matcher *matcher, const Node *node, ssize_t position) {
    Attempt a = attempt_at(matcher->subject.width, matcher, NULL, position);
    bool is_match = node->kind == NODE_ANCHOR ? is_at_anchor(&a, node->value) : match_group_text(&a, node) != NULL;
    return is_match ? a.position : UNSET;
}

// Searching

// The first place from `start` on where a match could begin; or something past `last`.
ALWAYS_INLINE ssize_t find_candidate(const Attempt *a, const Matcher *matcher, ssize_t start, ssize_t last) {
    const Program *program = matcher->program;
    if (start >= last) return start;
    if (program->prefix.length > 0) {
        ssize_t found = subject_find(&matcher->subject, &program->prefix, start);
        return found < 0 ? last + 1 : found;
    }
    while (start < a->end && !program->can_start[MIN(character_at(a, start), NEXT_WIDE)]) start++;
    return start;
}

// The first place that is left, now that the attempt at `start` has failed.
ALWAYS_INLINE ssize_t next_start(Attempt *a, const Program *program, ssize_t start) {
    if (!program->leading_run) return start + 1;
    a->position = start;
    for (const Node *node = program->start; node != program->leading_run; node = node->next) {
        if (node->kind == NODE_ANCHOR && !is_at_anchor(a, node->value)) return start + 1;
    }
    ssize_t covered = skip_class(a, program->leading_run->class, start, a->end);
    return MAX(covered, start + 1);
}

ALWAYS_INLINE Value run(int width, Thread *t, Matcher *matcher, Goal goal) {
    enum { HEAT_OF_A_STEP = 16 };
    const Program *program = matcher->program;
    ssize_t *heat = &compiled_for(matcher)->heat;
    __attribute__((cleanup(stacks_free))) Stacks stacks;
    stacks_start(&stacks);
    Attempt attempt = attempt_at(width, matcher, &stacks, goal.start), *a = &attempt;
    ssize_t start = a->position = find_candidate(a, matcher, goal.start, goal.last_start);
    const Node *node = program->start;
    for (unsigned steps = 1; start <= goal.last_start; steps++) {
        *heat += HEAT_OF_A_STEP;
        bool is_match = go_forward(a, node) && a->position >= goal.least_stop;
        if (UNLIKELY(a->is_out_of_memory)) return raise_memory_error(t);
        if (is_match) {
            matcher->start = start;
            matcher->stop = a->position;
            return VALUE_TRUE;
        }
        if (UNLIKELY(steps % STEPS_BETWEEN_SIGNAL_CHECKS == 0)) TRY(signals_check(t));
        if (a->choice_count > 0) {
            node = resume(a);
            continue;
        }
        if (start == goal.last_start) break;
        undo_changes(a, 0);
        start = a->position = find_candidate(a, matcher, next_start(a, program, start), goal.last_start);
        node = program->start;
    }
    return VALUE_FALSE;
}

static NOINLINE Value run_narrow(Thread *t, Matcher *matcher, const Goal *goal) { return run(1, t, matcher, *goal); }
static NOINLINE Value run_wide(Thread *t, Matcher *matcher, const Goal *goal) { return run(2, t, matcher, *goal); }
static NOINLINE Value run_widest(Thread *t, Matcher *matcher, const Goal *goal) { return run(4, t, matcher, *goal); }

ALWAYS_INLINE void unset_groups(Matcher *matcher) {
    ssize_t(*spans)[2] = (ssize_t(*)[2])matcher->registers;
    for (int i = 0, count = matcher->program->group_count; i < count; i++) spans[i][0] = spans[i][1] = UNSET;
}

static NOINLINE Value interpret_program(Thread *t, Matcher *matcher, const Goal *goal) {
    enum { HEAT_OF_A_RUN = 16 };
    int width = matcher->subject.width;
    unset_groups(matcher);
    Value found = (width == 1 ? run_narrow : width == 2 ? run_wide : run_widest)(t, matcher, goal);
    compiled_for(matcher)->heat += HEAT_OF_A_RUN + (is_true(found) ? matcher->stop : goal->last_start) - goal->start;
    return found;
}

Value matcher_run(Thread *t, Matcher *matcher, MatchMode mode, ssize_t position, bool must_advance) {
    const Program *program = matcher->program;
    ssize_t end = matcher->subject.end;
    Goal goal = {position, end - program->min_length, MAX(position + must_advance, mode == MATCH_WHOLE ? end : 0)};
    if (position > goal.last_start) return VALUE_FALSE;
    if (mode != MATCH_SEARCH || program->is_anchored) {
        if (!program_can_start(program, matcher->subject, position)) return VALUE_FALSE;
        goal.last_start = position;
    } else if (program->required.length > 0 && subject_find(&matcher->subject, &program->required, position) < 0) {
        return VALUE_FALSE;
    }
    if (compiled_is_ready(matcher, &goal)) {
        unset_groups(matcher);
        Outcome outcome = compiled_run(matcher, &goal);
        if (LIKELY(outcome != OUTCOME_GAVE_UP)) return bool_from(outcome == OUTCOME_MATCH);
    }
    return interpret_program(t, matcher, &goal);
}
