// A roster numbers values in the order in which they are added. It compares them by identity, which suits interned
// names and pooled constants. A zeroed Roster is an empty one.
#pragma once
#include "compiler/job.h"

typedef struct {
    Value *items;
    int *slots;  // Twice `capacity` of them, each an index plus one; NULL while a plain search is quicker.
    int count, capacity;
} Roster;

enum { NOT_LISTED = -1 };

// The number of `value`, or NOT_LISTED.
int roster_find(const Roster *roster, Value value);
// The number of `value`, which is added if need be.
int roster_add(Job *job, Roster *roster, Value value);

ALWAYS_INLINE bool roster_has(const Roster *roster, Value value) { return roster_find(roster, value) != NOT_LISTED; }

// Spreads the bits of a word, the best of them into the top half.
ALWAYS_INLINE uint64_t scramble(uint64_t bits) { return (bits ^ bits >> 32) * GOLDEN_MULTIPLIER; }
