// The matcher: runs a program over a subject, backtracking on stacks of its own, so it never recurses.
#pragma once
#include "modules/sre/program.h"

// The text that is searched. Positions count characters; `end` may fall short of the text's own.
typedef struct {
    const void *data;
    int width;
    ssize_t end;
} Subject;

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

enum { INLINE_CHOICES = 16, INLINE_CHANGES = 32, INLINE_REGISTERS = 32 };

// It points into itself, so it must not be copied.
typedef struct {
    const Program *program;
    Subject subject;
    ssize_t start, stop;  // Of the last match.
    ssize_t *registers;
    Choice *choices;
    Change *trail;
    size_t choice_capacity, trail_capacity;
    size_t trail_count;  // The changes that the last match made, to be undone before the next.
    unsigned steps;      // Counts toward the next look at signals.
    ssize_t inline_registers[INLINE_REGISTERS];
    Choice inline_choices[INLINE_CHOICES];
    Change inline_trail[INLINE_CHANGES];
} Matcher;

typedef enum { MATCH_PREFIX, MATCH_WHOLE, MATCH_SEARCH } MatchMode;

// After this the matcher must be freed, even if it raised.
Value matcher_start(Thread *t, Matcher *matcher, const Program *program, Subject subject);
void matcher_free(Matcher *matcher);
// Whether there is a match at `position` or, for a search, after it. If `must_advance`, an empty one at `position`
// does not count. It may run signal handlers.
Value matcher_run(Thread *t, Matcher *matcher, MatchMode mode, ssize_t position, bool must_advance);

// Where a group of the last match starts and stops; both are UNSET if it took no part.
ALWAYS_INLINE void matcher_group(const Matcher *matcher, int group, ssize_t span[2]) {
    span[0] = group == 0 ? matcher->start : matcher->registers[2 * group];
    span[1] = group == 0 ? matcher->stop : matcher->registers[2 * group + 1];
    if (span[0] == UNSET || span[1] < span[0]) span[0] = span[1] = UNSET;
}
