// What earlier compilations have taught about a routine's instructions. It holds wherever the routine is inlined, too.
#pragma once
#include "vm/routine.h"

// Each surprise at an instruction makes the JIT give up more: first what it had merely guessed, then what it has
// worked out for itself, and then what the interpreter had recorded.
enum { DOUBTS_GUESSES = 1, DOUBTS_SECOND_GUESSES, DOUBTS_FEEDBACK };

typedef struct {
    uint8_t surprises : 2;
    bool runs_finalizers : 1;  // Something that it released ran Python code.
    bool raises : 1;           // Often.
    bool has_no_entry : 1;     // Compiled code cannot be entered here.
    uint16_t heat;             // Of a loop's header: how often the interpreter has offered to hand over there.
} Lesson;

typedef struct JitRecord {
    struct Compilation *latest;  // With all the older ones behind it.
    uint8_t compilation_count;   // Of those that were retired or spoilt.
    uint8_t spoilt_count;
    bool has_waited;        // For longer than most, if it is long.
    bool is_refused;        // It is too large, or has been compiled too often.
    bool meets_exceptions;  // Often, so its handlers are compiled.
    bool boxes_at_once;     // A float that needs the heap has surprised an instruction that merely came after it.
    Lesson lessons[];       // One for each site.
} JitRecord;

// Made on first use. NULL if memory ran out.
JitRecord *record_of(Routine *routine);

static inline Lesson *lesson_for(const Routine *routine, const Site *site) {
    return &routine->jit->lessons[site - routine->sites];
}
