// A set's table, for the files of this folder. See table.c for how keys are placed.
#pragma once
#include "object/set.h"

// The key of an entry whose key was removed. Its hash is -1, which no key has.
#define SET_KEY_REMOVED VALUE_EXHAUSTED

ALWAYS_INLINE bool set_entry_is_live(const SetEntry *entry) {
    return !is_empty(entry->key) && !same(entry->key, SET_KEY_REMOVED);
}

// Lends the next entry; `*position` starts at zero.
ALWAYS_INLINE bool set_walk(Value self, size_t *position, SetEntry *entry) {
    const Set *set = as_set(self);
    for (size_t index = *position; index <= set->mask; index++) {
        if (!set_entry_is_live(&set->entries[index])) continue;
        *entry = set->entries[index];
        *position = index + 1;
        return true;
    }
    return false;
}

// An instance of `type` with the items of `iterable`, which may be VALUE_EMPTY.
Value set_new_of_type(Thread *t, Type *type, Value iterable);

// In these three the key may be only lent by another container.
Value set_contains_hashed(Thread *t, Value set, SetEntry entry);
Value set_add_hashed(Thread *t, Value set, SetEntry entry);
Value set_discard_hashed(Thread *t, Value set, SetEntry entry);

// Adds the keys of the set `walked` that the set `searched` has too.
Value set_add_shared(Thread *t, Value set, Value walked, Value searched);
// Rebuilds the table if many keys have been removed from it.
Value set_tidy(Thread *t, Value set);
void set_swap_tables(Value left, Value right);

// In algebra.c. `left` is a set or frozenset, whose kind the result takes, and `right` is any iterable.
Value set_copy(Thread *t, Value set);
Value set_difference(Thread *t, Value left, Value right);
Value set_symmetric_difference(Thread *t, Value left, Value right);
Value set_is_disjoint(Thread *t, Value left, Value right);
Value set_is_subset(Thread *t, Value left, Value right);
Value set_is_superset(Thread *t, Value left, Value right);
