// Patterns that are used much run as machine code, which does just what the matcher would.
//
// The code calls nothing that can raise or run Python, and its stacks have a fixed size. When they are full, or a
// signal has arrived, it gives up, and the matcher goes on from the attempt that it was making.
#pragma once
#include "modules/sre/matcher.h"

// What a run is looking for: the first match that starts from `start` to `last_start` and reaches `least_stop`.
typedef struct {
    ssize_t start, last_start, least_stop;
} Goal;

typedef enum { OUTCOME_NO_MATCH, OUTCOME_MATCH, OUTCOME_GAVE_UP } Outcome;

// Stores a match in the matcher, whose groups must be unset. If it gives up, it moves the goal's start on.
typedef Outcome MachineCode(Matcher *matcher, Goal *goal);

ALWAYS_INLINE Compiled *compiled_for(const Matcher *matcher) {
    return &matcher->program->compiled[matcher->subject.width / 2];
}

// Compiles the program if that is likely to pay, and says whether it did.
bool compiled_prepare(Matcher *matcher, const Goal *goal);
void compiled_free(Program *program);

ALWAYS_INLINE bool compiled_is_ready(Matcher *matcher, const Goal *goal) {
    return compiled_for(matcher)->code || compiled_prepare(matcher, goal);
}

ALWAYS_INLINE Outcome compiled_run(Matcher *matcher, Goal *goal) {
    return ((MachineCode *)compiled_for(matcher)->code)(matcher, goal);
}

// What depends on the processor (x64/). It fills in the code and its size, unless it cannot.
void compiled_generate(Program *program, int width, Compiled *compiled);
