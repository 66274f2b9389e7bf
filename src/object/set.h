// Sets and frozensets. Programs print sets, so the table puts each key where CPython's would.
#pragma once
#include "object/type.h"

typedef struct {
    Value key;  // VALUE_EMPTY if the entry was never used; a sentinel if its key was removed.
    Hash hash;
} SetEntry;

enum { SET_SMALL_SIZE = 8 };

typedef struct {
    Object header;
    ssize_t filled;  // Entries that hold a key or once did.
    ssize_t length;
    size_t mask;
    SetEntry *entries;
    Hash hash;      // A frozenset's, or -1 until it is needed.
    size_t finger;  // Where pop resumes its search.
    SetEntry small_entries[SET_SMALL_SIZE];
    void *public_weak_list;
} Set;
PUBLIC_OFFSET(Set, length, 24);
PUBLIC_SIZE(Set, 200);

extern Type set_type, frozenset_type, set_iterator_type;

ALWAYS_INLINE bool is_exact_set(Value v) { return has_type(v, &set_type); }
ALWAYS_INLINE bool is_exact_frozenset(Value v) { return has_type(v, &frozenset_type); }
ALWAYS_INLINE bool is_set(Value v) { return is_instance_of(v, &set_type); }
ALWAYS_INLINE bool is_frozenset(Value v) { return is_instance_of(v, &frozenset_type); }
ALWAYS_INLINE bool is_any_set(Value v) { return is_exact_frozenset(v) || is_set(v) || is_frozenset(v); }
ALWAYS_INLINE Set *as_set(Value v) { return AS(Set, v); }
ALWAYS_INLINE ssize_t set_length(Value v) { return as_set(v)->length; }

Value set_new(Thread *t);
// `iterable` may be VALUE_EMPTY. The result is always new, so a frozenset may be filled until it is shared.
Value set_from_iterable(Thread *t, Value iterable);
Value frozenset_from_iterable(Thread *t, Value iterable);

// `key in set`.
Value set_contains(Thread *t, Value set, Value key);
// The same for compiled code. It runs no Python code and never raises, but may give VALUE_NOT_PLAIN (equality.h).
Value set_contains_plainly(Value set, Value key);
Value set_add(Thread *t, Value set, Value key);
// Whether `key` was there to be removed.
Value set_discard(Thread *t, Value set, Value key);
Value set_update(Thread *t, Value set, Value iterable);
// Removes the items of `iterable`.
Value set_subtract(Thread *t, Value set, Value iterable);
// Removes those of them that it has, and adds the others.
Value set_toggle(Thread *t, Value set, Value iterable);
// A new set, or a frozenset if `set` is one.
Value set_intersection(Thread *t, Value set, Value iterable);
Value set_pop(Thread *t, Value set);
void set_clear(Value set);
// Lends the next key; `*position` starts at zero. Safe whatever happens to the set between calls.
bool set_next(Value set, size_t *position, Value *key);
