// Translation from 3.12's bytecode to register code.
#pragma once
#include "vm/routine.h"

// What the translator knows of one slot of the bytecode's stack.
typedef struct {
    enum {
        SLOT_OWNED,     // Its register holds a reference.
        SLOT_PENDING,   // It stands for what register `source` holds; nothing has been copied or counted.
        SLOT_CONSTANT,  // It stands for `constant`, which is VALUE_EMPTY for a call's missing method.
    } kind;
    uint16_t source;
    Value constant;
} Slot;

// The state of the bytecode's machine between two register instructions.
typedef struct {
    bool exists;  // False between two instructions that came from the same one of the bytecode's.
    int unit;     // The next to run.
    int depth;
    Slot slots[TRACKED_SLOTS];
} Boundary;

// NULL if it raised.
Routine *translate(Thread *t, Code *code, bool fuses);
// The boundary just before the fused instruction at `position`. It is found by translating again, so
// that untraced code need store nothing for it.
Value translate_to_boundary(Thread *t, Code *code, uint32_t position, Boundary *boundary);
