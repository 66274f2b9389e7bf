// The matcher: runs a program over a subject, backtracking on stacks of its own, so it never recurses.
#pragma once
#include "modules/sre/program.h"
#include "object/error.h"
#include "object/heap.h"
#include "object/text/chars.h"

// The text that is searched. Positions count characters; `end` may fall short of the text's own.
typedef struct {
    const void *data;
    int width;
    ssize_t end;
} Subject;

enum { INLINE_REGISTERS = 24 };

// It points into itself, so it must not be copied.
typedef struct {
    Program *program;
    Subject subject;
    ssize_t start, stop;  // Of the last match.
    ssize_t *registers;
    ssize_t inline_registers[INLINE_REGISTERS];
} Matcher;

typedef enum { MATCH_PREFIX, MATCH_WHOLE, MATCH_SEARCH } MatchMode;

// After this the matcher must be freed, even if it raised.
ALWAYS_INLINE Value matcher_start(Thread *t, Matcher *matcher, Program *program, Subject subject) {
    matcher->program = program;
    matcher->subject = subject;
    matcher->registers = matcher->inline_registers;
    if (UNLIKELY(program->register_count > INLINE_REGISTERS)) {
        matcher->registers = TRY_ALLOCATE(t, memory_allocate(program->register_count * sizeof(ssize_t)));
    }
    return VALUE_NONE;
}

ALWAYS_INLINE void matcher_free(Matcher *matcher) {
    if (UNLIKELY(matcher->registers != matcher->inline_registers)) memory_free(matcher->registers);
}

// False if what stands at `position` rules out a match there.
ALWAYS_INLINE bool program_can_start(const Program *program, Subject subject, ssize_t position) {
    if (position >= subject.end) return program->can_start[NEXT_END];
    uint32_t character = chars_get(subject.width, subject.data, position);
    return program->can_start[MIN(character, NEXT_WIDE)];
}

// Where the literal next stands, or -1.
ALWAYS_INLINE ssize_t subject_find(const Subject *subject, const Literal *literal, ssize_t position) {
    Chars text = {subject->data, subject->end, subject->width}, part = {literal->characters, literal->length, 1};
    return chars_find(&text, &part, position, subject->end);
}

// The position after an anchor or a back reference, or UNSET if it does not match at `position`.
ssize_t matcher_step(const Matcher *matcher, const Node *node, ssize_t position);
// Whether there is a match at `position` or, for a search, after it. If `must_advance`, an empty one at `position`
// does not count. It may run signal handlers.
Value matcher_run(Thread *t, Matcher *matcher, MatchMode mode, ssize_t position, bool must_advance);

// Where a group of the last match starts and stops; both are UNSET if it took no part.
ALWAYS_INLINE void matcher_group(const Matcher *matcher, int group, ssize_t span[2]) {
    span[0] = group == 0 ? matcher->start : matcher->registers[2 * group];
    span[1] = group == 0 ? matcher->stop : matcher->registers[2 * group + 1];
    if (span[0] == UNSET || span[1] < span[0]) span[0] = span[1] = UNSET;
}
