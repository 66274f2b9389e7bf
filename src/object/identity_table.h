// Gives numbers to objects by their identity, for the serialisers. The table owns its objects, so that no address in
// it can be reused. A zeroed one is empty.
#pragma once
#include "object/value.h"

typedef struct {
    Value object;  // Or VALUE_EMPTY.
    size_t number;
} IdentityEntry;

typedef struct {
    IdentityEntry *entries;  // Open-addressed, and at most half full.
    size_t count, capacity;
} IdentityTable;

// The entry for `object`, or the free one where it belongs. The table must have a capacity.
ALWAYS_INLINE IdentityEntry *identity_table_slot(const IdentityTable *table, Value object) {
    // Neighbours in memory, which tend to be met together, stay neighbours in the table.
    enum { NEIGHBOURHOOD_BITS = 9, SLOT_BITS = 4 };
    size_t scattered = (object.bits >> NEIGHBOURHOOD_BITS) * GOLDEN_MULTIPLIER >> 32;
    // On a collision they move on together, but far, or they would pile up in long runs.
    size_t step = scattered >> NEIGHBOURHOOD_BITS | 1;
    for (size_t i = scattered + (object.bits >> SLOT_BITS);; i += step) {
        IdentityEntry *entry = &table->entries[i & (table->capacity - 1)];
        if (same(entry->object, object) || is_empty(entry->object)) return entry;
    }
}

// NULL if `object` is not there. The entry lasts until the table next changes.
ALWAYS_INLINE const IdentityEntry *identity_table_find(const IdentityTable *table, Value object) {
    const IdentityEntry *entry = table->count > 0 ? identity_table_slot(table, object) : NULL;
    return entry && !is_empty(entry->object) ? entry : NULL;
}

Value identity_table_set(Thread *t, IdentityTable *table, Value object, size_t number);
void identity_table_clear(IdentityTable *table);
#define SCOPED_IDENTITY_TABLE __attribute__((cleanup(identity_table_clear)))
