// Which classes a method's site has met, once that is more than one. This is a hint for the JIT: it is a sample, taken
// whenever the instruction chooses its path, and it may be lost at any time. The JIT keeps the routines that have
// surprised a call in the same way.
#pragma once
#include "vm/instruction.h"

enum { MOST_RECEIVERS = 8 };

typedef struct {
    const Instruction *site;
    uint32_t versions[MOST_RECEIVERS];  // For type_with_version or routine_with_serial. Those in use come first.
    uint8_t counts[MOST_RECEIVERS];
    uint8_t other_count;  // Of the classes that there was no room for.
} Receivers;

void receivers_note(const Instruction *site, uint32_t version);
// NULL if nothing is known.
const Receivers *receivers_of(const Instruction *site);
