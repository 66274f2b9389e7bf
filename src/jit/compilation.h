// One piece of machine code for a routine: for its calls and resumptions, or for entering one of its loops.
#pragma once
#include "jit/lessons.h"
#include "jit/machine.h"
#include "object/watch.h"

typedef struct Compilation {
    Watcher watcher;
    Routine *routine;
    const Site *entry;  // The loop's header; or NULL.
    MachineCode machine;
    uint8_t *flag;    // What the code tests after each call.
    bool is_current;  // Once it is not, it is never entered again; but it may still be running.
    struct Compilation *older;
} Compilation;

// Learns from an exit that has been taken, and retires the code if that has happened often.
void compilation_count_exit(Compilation *compilation, Exit *exit, bool has_raised);
// Lets the interpreter run the instruction at `ip` before it offers the frame to the JIT again.
void grant_grace(Routine *routine, const Instruction *ip);
