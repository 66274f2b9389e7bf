// Hashing and equality for containers. The commonest keys and items (small ints, floats, exact strs) are
// dealt with inline, with no call and no chance for Python code to change the container.
#pragma once
#include <float.h>
#include <limits.h>

#include "object/bytes.h"
#include "object/int.h"
#include "object/list.h"
#include "object/operations.h"
#include "object/str.h"
#include "object/tuple.h"
#include "object/upcalls.h"

// Python's `is`. A number stays itself when an extension has had it boxed.
ALWAYS_INLINE bool is_identical(Value left, Value right) {
    return same(left, right) || (UNLIKELY(extensions_are_loaded) && boxes_are_identical(left, right));
}

// Stores the hash of a small int, or of an exact str that has been hashed before.
ALWAYS_INLINE bool hash_is_at_hand(Value key, Hash *hash) {
    if (is_small_int(key)) {
        *hash = small_int_hash(key);
        return true;
    }
    if (!is_exact_str(key)) return false;
    *hash = as_str(key)->hash;
    return LIKELY(*hash != HASH_UNKNOWN);
}

ALWAYS_INLINE Value hash_quickly(Thread *t, Value key, Hash *hash) {
    return hash_is_at_hand(key, hash) ? VALUE_NONE : hash_of(t, key, hash);
}

// The same for any key whose hash needs no Python code and cannot fail, short of a nested tuple.
bool hash_plainly(Value key, Hash *hash);

// From a search that has given up, and changed nothing, since it might have had to run Python code or raise.
#define VALUE_NOT_PLAIN VALUE_EXHAUSTED

typedef enum { VERDICT_UNEQUAL, VERDICT_EQUAL, VERDICT_UNDECIDED } Verdict;

// Equality as containers see it, where that can be told without asking the values.
ALWAYS_INLINE Verdict equal_plainly(Value left, Value right) {
    if (same(left, right)) return VERDICT_EQUAL;
    if (is_small_int(left) && is_small_int(right)) return VERDICT_UNEQUAL;
    if (is_exact_str(left) && is_exact_str(right)) return str_equal(left, right) ? VERDICT_EQUAL : VERDICT_UNEQUAL;
    if (!is_small_float(left) || !is_small_float(right)) return VERDICT_UNDECIDED;
    return small_float_value(left) == small_float_value(right) ? VERDICT_EQUAL : VERDICT_UNEQUAL;
}

// The same for two keys whose hashes match. Tuples of plain values are common keys, so it looks inside them.
ALWAYS_INLINE Verdict keys_equal_plainly(Value left, Value right) {
    if (!is_exact_tuple(left) || !is_exact_tuple(right)) return equal_plainly(left, right);
    if (tuple_length(left) != tuple_length(right)) return VERDICT_UNDECIDED;
    for (ssize_t i = 0; i < tuple_length(left); i++) {
        Verdict verdict = equal_plainly(tuple_items(left)[i], tuple_items(right)[i]);
        if (verdict != VERDICT_EQUAL) return verdict;
    }
    return VERDICT_EQUAL;
}

// values_equal for two values that are only lent by containers, which __eq__ may empty.
Value lent_values_equal(Thread *t, Value left, Value right);

ALWAYS_INLINE Value equal_quickly(Thread *t, Value left, Value right) {
    Verdict verdict = equal_plainly(left, right);
    return verdict == VERDICT_UNDECIDED ? lent_values_equal(t, left, right) : bool_from(verdict == VERDICT_EQUAL);
}

enum { ORDER_UNDECIDED = INT_MIN };

ALWAYS_INLINE bool int_is_exact_as_double(int64_t number) {
    return number >= -(INT64_C(1) << DBL_MANT_DIG) && number <= INT64_C(1) << DBL_MANT_DIG;
}

// Negative, zero or positive for two small ints, small floats or exact strs; or else ORDER_UNDECIDED.
ALWAYS_INLINE int order_of_scalars(Value left, Value right) {
    if (is_small_int(left) && is_small_int(right)) {
        return ((int64_t)left.bits > (int64_t)right.bits) - ((int64_t)left.bits < (int64_t)right.bits);
    }
    if (is_small_float(left) && is_small_float(right)) {
        double first = small_float_value(left), second = small_float_value(right);
        return (first > second) - (first < second);
    }
    return is_exact_str(left) && is_exact_str(right) ? str_compare(left, right) : ORDER_UNDECIDED;
}

// The built-in way in which a value compares, which an instance of a subclass shares unless that has its own.
typedef enum {
    COMPARES_INT,
    COMPARES_FLOAT,
    COMPARES_STR,
    COMPARES_BYTES,
    COMPARES_TUPLE,
    COMPARES_LIST,
    COMPARES_IDENTITY,
    COMPARES_OTHERWISE
} Comparing;

ALWAYS_INLINE Comparing comparing_of(Value v) {
    if (!is_pointer(v)) return is_small_int(v) ? COMPARES_INT : COMPARES_FLOAT;
    const Type *type = as_object(v)->type;
#define IF_LIKE(flag, base, result) \
    if (type->flags & (flag)) return type->table->compare == (base).table->compare ? (result) : COMPARES_OTHERWISE
    IF_LIKE(TYPE_STR_SUBCLASS, str_type, COMPARES_STR);
    IF_LIKE(TYPE_TUPLE_SUBCLASS, tuple_type, COMPARES_TUPLE);
    IF_LIKE(TYPE_INT_SUBCLASS, int_type, COMPARES_INT);
    IF_LIKE(TYPE_BYTES_SUBCLASS, bytes_type, COMPARES_BYTES);
    IF_LIKE(TYPE_FLOAT_SUBCLASS, float_type, COMPARES_FLOAT);
    IF_LIKE(TYPE_LIST_SUBCLASS, list_type, COMPARES_LIST);
#undef IF_LIKE
    return type->table->compare == object_type.table->compare ? COMPARES_IDENTITY : COMPARES_OTHERWISE;
}

// The same as order_of_scalars, for all that those ways decide. Runs no Python code.
int order_plainly(Value left, Value right);

// Whether left < right. Both may be lent.
Value lent_values_less(Thread *t, Value left, Value right);

ALWAYS_INLINE Value less_quickly(Thread *t, Value left, Value right) {
    if (is_small_int(left) && is_small_int(right)) return bool_from((int64_t)left.bits < (int64_t)right.bits);
    if (is_small_float(left) && is_small_float(right)) {
        return bool_from(small_float_value(left) < small_float_value(right));
    }
    return lent_values_less(t, left, right);
}

// The truth of an owned result, which it consumes.
ALWAYS_INLINE Value truth_of_owned(Thread *t, Value owned) {
    if (is_bool(owned) || is_error(owned)) return owned;
    OWNED Value result = owned;
    return truth_of(t, result);
}
