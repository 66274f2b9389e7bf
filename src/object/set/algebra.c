// Intersections, differences and inclusion. Which operand is walked decides the order of the result, and which of
// two equal keys it keeps, so each choice here is one that programs can see.
#include "object/dict.h"
#include "object/equality.h"
#include "object/error.h"
#include "object/iterators.h"
#include "object/set/table.h"

// The keys of any iterable, with their hashes. A set, and if asked an exact dict, supplies those it already has.
typedef struct {
    Value source;
    enum { KEYS_OF_SET, KEYS_OF_DICT, KEYS_OF_ITERATOR } kind;
    size_t position;
    SetEntry entry;  // The current key, which is owned.
} Keys;

static void keys_close(Keys *keys) {
    release(keys->entry.key);
    release(keys->source);
}

#define KEYS __attribute__((cleanup(keys_close))) Keys

static Keys keys_of_set(Value set) { return (Keys){retain(set), KEYS_OF_SET}; }

// A failure is passed on by keys_next.
static Keys keys_of(Thread *t, Value iterable) {
    return is_any_set(iterable) ? keys_of_set(iterable) : (Keys){iter_open(t, iterable), KEYS_OF_ITERATOR};
}

// Whether there is another key.
ALWAYS_INLINE Value keys_next(Thread *t, Keys *keys) {
    clear(&keys->entry.key);
    SetEntry entry;
    if (keys->kind == KEYS_OF_SET) {
        if (!set_walk(keys->source, &keys->position, &entry)) return VALUE_FALSE;
    } else if (keys->kind == KEYS_OF_DICT) {
        Value value;
        if (!dict_next(keys->source, &keys->position, &entry.key, &value)) return VALUE_FALSE;
        entry.hash = dict_hash_before(keys->source, keys->position);
    } else {
        keys->entry.key = TRY(iter_next(t, TRY(keys->source)));
        if (is_exhausted(keys->entry.key)) return VALUE_FALSE;
        TRY(hash_quickly(t, keys->entry.key, &keys->entry.hash));
        return VALUE_TRUE;
    }
    keys->entry = (SetEntry){retain(entry.key), entry.hash};
    return VALUE_TRUE;
}

static Value new_like(Thread *t, Value set, Value iterable) {
    return set_new_of_type(t, is_set(set) ? &set_type : &frozenset_type, iterable);
}

Value set_copy(Thread *t, Value set) { return new_like(t, set, set); }

Value set_intersection(Thread *t, Value left, Value right) {
    if (same(left, right)) return set_copy(t, left);
    OWNED Value result = TRY(new_like(t, left, VALUE_EMPTY));
    if (is_any_set(right)) {
        bool walks_left = set_length(right) > set_length(left);
        TRY(set_select(t, result, walks_left ? left : right, walks_left ? right : left, true));
        return take(&result);
    }
    KEYS keys = keys_of(t, right);
    while (TRY_TEST(keys_next(t, &keys))) {
        if (!TRY_TEST(set_contains_hashed(t, left, keys.entry))) continue;
        TRY(set_add_hashed(t, result, keys.entry));
        if (set_length(result) >= set_length(left)) break;
    }
    return take(&result);
}

Value set_subtract(Thread *t, Value set, Value iterable) {
    enum { MUCH_LARGER = 8 };
    if (same(set, iterable)) {
        set_clear(set);
        return VALUE_NONE;
    }
    if (set_length(set) == 0 && is_any_set(iterable)) return set_tidy(t, set);
    bool is_much_larger = is_any_set(iterable) && set_length(iterable) / MUCH_LARGER > set_length(set);
    OWNED Value unwanted = is_much_larger ? TRY(set_intersection(t, set, iterable)) : retain(iterable);
    KEYS keys = keys_of(t, unwanted);
    while (TRY_TEST(keys_next(t, &keys))) TRY(set_discard_hashed(t, set, keys.entry));
    return set_tidy(t, set);
}

Value set_difference(Thread *t, Value left, Value right) {
    enum { MUCH_LARGER = 4 };
    bool is_searchable = is_any_set(right) || is_exact_dict(right);
    ssize_t right_length = !is_searchable ? 0 : is_exact_dict(right) ? dict_length(right) : set_length(right);
    if (!is_searchable || set_length(left) / MUCH_LARGER > right_length) {
        OWNED Value copy = TRY(set_copy(t, left));
        TRY(set_subtract(t, copy, right));
        return take(&copy);
    }
    OWNED Value result = TRY(new_like(t, left, VALUE_EMPTY));
    if (is_any_set(right)) {
        TRY(set_select(t, result, left, right, false));
        return take(&result);
    }
    KEYS keys = keys_of_set(left);
    while (TRY_TEST(keys_next(t, &keys))) {
        Value found = TRY(dict_find_hashed(t, right, keys.entry.key, keys.entry.hash));
        if (is_empty(found)) TRY(set_add_hashed(t, result, keys.entry));
    }
    return take(&result);
}

Value set_toggle(Thread *t, Value set, Value iterable) {
    if (same(set, iterable)) {
        set_clear(set);
        return VALUE_NONE;
    }
    if (!is_exact_dict(iterable)) {
        // A key that came twice would be toggled back.
        OWNED Value distinct = is_any_set(iterable) ? retain(iterable) : TRY(set_from_iterable(t, iterable));
        return set_toggle_from_set(t, set, distinct);
    }
    KEYS keys = {retain(iterable), KEYS_OF_DICT};
    while (TRY_TEST(keys_next(t, &keys))) {
        if (!TRY_TEST(set_discard_hashed(t, set, keys.entry))) TRY(set_add_hashed(t, set, keys.entry));
    }
    return VALUE_NONE;
}

Value set_symmetric_difference(Thread *t, Value left, Value right) {
    OWNED Value result = TRY(new_like(t, left, right));
    TRY(set_toggle(t, result, left));
    return take(&result);
}

// Whether `set` answers `expected` when asked for each of the items.
static Value membership_is_always(Thread *t, Value iterable, Value set, bool expected) {
    KEYS keys = {iter_open(t, iterable), KEYS_OF_ITERATOR};
    while (TRY_TEST(keys_next(t, &keys))) {
        if (TRY_TEST(set_contains_hashed(t, set, keys.entry)) != expected) return VALUE_FALSE;
    }
    return VALUE_TRUE;
}

Value set_is_disjoint(Thread *t, Value left, Value right) {
    if (same(left, right)) return bool_from(set_length(left) == 0);
    if (!is_exact_set(right) && !is_exact_frozenset(right)) return membership_is_always(t, right, left, false);
    bool walks_left = set_length(right) > set_length(left);
    return bool_from(!TRY_TEST(set_select(t, VALUE_EMPTY, walks_left ? left : right, walks_left ? right : left, true)));
}

Value set_is_superset(Thread *t, Value left, Value right) {
    if (!is_any_set(right)) return membership_is_always(t, right, left, true);
    return bool_from(set_length(right) <= set_length(left) &&
                     !TRY_TEST(set_select(t, VALUE_EMPTY, right, left, false)));
}

Value set_is_subset(Thread *t, Value left, Value right) {
    if (is_any_set(right)) return set_is_superset(t, right, left);
    OWNED Value shared = TRY(set_intersection(t, left, right));
    return bool_from(set_length(shared) == set_length(left));
}
