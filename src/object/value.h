// The object model starts here: every Python value is one 64-bit word, told apart by its low bits.
//
//     ...1   a 63-bit integer
//     ..10   a float whose exponent lets it carry its own tag
//     .000   a pointer to an Object, or VALUE_EMPTY
//     .100   a sentinel, which is never a Python value
//
// One rule of ownership holds everywhere: arguments are borrowed and results are owned, unless a
// declaration says otherwise. What can raise returns a Value, which is VALUE_ERROR if it did.
#pragma once
#include <string.h>
#include <sys/types.h>

#include "base/attributes.h"

typedef struct Type Type;
typedef struct Thread Thread;
typedef int64_t Hash;

// A struct, so that it never passes for an integer.
typedef struct {
    uint64_t bits;
} Value;

// The header of every heap object, as binary extensions know it.
typedef struct {
    ssize_t count;
    Type *type;
} Object;

// Places a field where 3.12's binary interface has it.
#define PUBLIC_OFFSET(structure, field, offset) \
    _Static_assert(offsetof(structure, field) == (offset), #structure "." #field " is read by extensions")
#define PUBLIC_SIZE(structure, size) _Static_assert(sizeof(structure) == (size), #structure " has a public size")
PUBLIC_OFFSET(Object, type, 8);
// A static object that capi/aliases.ld may give a public name, which the linker hides if the object itself is hidden.
#define ALIASED __attribute__((visibility("default")))

// Tags and sentinels

enum { TAG_INT = 1, TAG_FLOAT = 2, TAG_SENTINEL = 4, TAG_NUMBER_MASK = 3, TAG_MASK = 7 };

// No value: an unbound variable, an unset field, an omitted argument, a failed search. It is C's NULL.
#define VALUE_EMPTY ((Value){0})
// An exception is pending on the thread.
#define VALUE_ERROR ((Value){TAG_SENTINEL})
// An iterator has no more items.
#define VALUE_EXHAUSTED ((Value){TAG_SENTINEL + 8})

ALWAYS_INLINE bool same(Value a, Value b) { return a.bits == b.bits; }
ALWAYS_INLINE bool is_empty(Value v) { return v.bits == 0; }
ALWAYS_INLINE bool is_error(Value v) { return UNLIKELY(same(v, VALUE_ERROR)); }
ALWAYS_INLINE bool is_exhausted(Value v) { return same(v, VALUE_EXHAUSTED); }
ALWAYS_INLINE bool is_small_int(Value v) { return v.bits & TAG_INT; }
ALWAYS_INLINE bool is_small_float(Value v) { return (v.bits & TAG_NUMBER_MASK) == TAG_FLOAT; }
// True of VALUE_EMPTY too, so it suits values that are known to be present.
ALWAYS_INLINE bool is_pointer(Value v) { return (v.bits & TAG_MASK) == 0; }
ALWAYS_INLINE bool is_object(Value v) { return is_pointer(v) && !is_empty(v); }

ALWAYS_INLINE Object *as_object(Value v) { return (Object *)v.bits; }
ALWAYS_INLINE Value value_of(const void *object) { return (Value){(uint64_t)object}; }
#define AS(structure, v) ((structure *)as_object(v))
// value_of, for the initialiser of static data.
#define STATIC_VALUE(object) \
    { (uint64_t)(object) }

// Immediate integers

#define SMALL_INT_MAX (INT64_MAX >> 1)
#define SMALL_INT_MIN (INT64_MIN >> 1)

ALWAYS_INLINE bool fits_small_int(int64_t n) { return n >= SMALL_INT_MIN && n <= SMALL_INT_MAX; }
// `n` must fit, as the length of anything in memory does.
ALWAYS_INLINE Value small_int(int64_t n) { return (Value){(uint64_t)n << 1 | TAG_INT}; }
ALWAYS_INLINE int64_t small_int_value(Value v) { return (int64_t)v.bits >> 1; }

// Immediate floats
//
// The exponents of zero, of everyday magnitudes (2**-127 to 2**129) and of infinity start with the
// bits 0000, 0111, 1000 or 1111. Adding one to those four bits clears the middle two in just these
// cases, so adding the tag there as well and rotating them to the bottom tags the float in place.

enum { FLOAT_ROTATION = 4 };
#define FLOAT_BIAS ((UINT64_C(1) << 59) + ((uint64_t)TAG_FLOAT << 60))

// Makes `number` immediate if it can be. A NaN never is, since its identity matters to containers.
ALWAYS_INLINE bool small_float_from(double number, Value *result) {
    uint64_t bits;
    memcpy(&bits, &number, sizeof bits);
    bits += FLOAT_BIAS;
    result->bits = bits << FLOAT_ROTATION | bits >> (64 - FLOAT_ROTATION);
    return LIKELY(is_small_float(*result)) && LIKELY(!__builtin_isnan(number));
}

ALWAYS_INLINE double small_float_value(Value v) {
    uint64_t bits = (v.bits >> FLOAT_ROTATION | v.bits << (64 - FLOAT_ROTATION)) - FLOAT_BIAS;
    double number;
    memcpy(&number, &bits, sizeof number);
    return number;
}

// Types and singletons

extern Type int_type, float_type;

ALWAYS_INLINE Type *type_of(Value v) {
    if (LIKELY(is_pointer(v))) return as_object(v)->type;
    return is_small_int(v) ? &int_type : &float_type;
}

// Whether `v` is exactly of `type`, which must be neither int nor float.
ALWAYS_INLINE bool has_type(Value v, const Type *type) { return is_pointer(v) && as_object(v)->type == type; }

extern Object none_object, not_implemented_object, ellipsis_object;
extern struct DigitInt true_object, false_object;

#define VALUE_NONE value_of(&none_object)
#define VALUE_NOT_IMPLEMENTED value_of(&not_implemented_object)
#define VALUE_ELLIPSIS value_of(&ellipsis_object)
#define VALUE_TRUE value_of(&true_object)
#define VALUE_FALSE value_of(&false_object)

ALWAYS_INLINE bool is_none(Value v) { return same(v, VALUE_NONE); }
ALWAYS_INLINE bool is_true(Value v) { return same(v, VALUE_TRUE); }
ALWAYS_INLINE bool is_false(Value v) { return same(v, VALUE_FALSE); }
ALWAYS_INLINE bool is_bool(Value v) { return is_true(v) || is_false(v); }
ALWAYS_INLINE bool is_not_implemented(Value v) { return same(v, VALUE_NOT_IMPLEMENTED); }
ALWAYS_INLINE Value bool_from(bool flag) { return flag ? VALUE_TRUE : VALUE_FALSE; }
// Whether an optional argument or field holds something other than None.
ALWAYS_INLINE bool is_given(Value v) { return !is_empty(v) && !is_none(v); }

// Reference counts
//
// An immortal object's count starts too high ever to reach zero, so counting needs no test for it and
// returning one needs no retain. Bit 31 is set as well, which is how 3.12's extensions recognise one.

#define IMMORTAL_COUNT INT64_C(0x40000000C0000000)
#define STATIC_HEADER(object_type) \
    { IMMORTAL_COUNT, (object_type) }

ALWAYS_INLINE bool is_immortal(const Object *object) { return object->count > IMMORTAL_COUNT / 2; }

// Finalises and frees an object whose count has reached zero. It may run any Python code, but leaves
// the pending exception as it was.
void object_destroy(Object *object);

#ifdef IMUGI_DEBUG
// The sum of all mortal objects' counts, for sys.gettotalrefcount.
extern ssize_t reference_total;
#define TALLY_REFERENCES(object, change) (reference_total += is_immortal(object) ? 0 : (change))
#else
#define TALLY_REFERENCES(object, change) ((void)0)
#endif

ALWAYS_INLINE void object_retain(Object *object) {
    TALLY_REFERENCES(object, 1);
    object->count++;
}

ALWAYS_INLINE void object_release(Object *object) {
    assert(object->count > 0);
    TALLY_REFERENCES(object, -1);
    if (--object->count == 0) object_destroy(object);
}

// These two accept any word: immediates, sentinels and VALUE_EMPTY have no count.
ALWAYS_INLINE Value retain(Value v) {
    if (is_object(v)) object_retain(as_object(v));
    return v;
}

ALWAYS_INLINE void release(Value v) {
    if (is_object(v)) object_release(as_object(v));
}

ALWAYS_INLINE void release_at(const Value *v) { release(*v); }

// Moves a reference out of a variable or field, leaving it empty.
ALWAYS_INLINE Value take(Value *v) {
    Value moved = *v;
    *v = VALUE_EMPTY;
    return moved;
}

// Stores `owned`, consuming it. Releases last: __del__ must find the slot holding its new value.
ALWAYS_INLINE void replace(Value *slot, Value owned) {
    Value old = *slot;
    *slot = owned;
    release(old);
}

ALWAYS_INLINE void clear(Value *slot) { replace(slot, VALUE_EMPTY); }
// A new reference to an optional field's value, or None.
ALWAYS_INLINE Value retain_or_none(Value v) { return is_empty(v) ? VALUE_NONE : retain(v); }

// A variable that is released when its scope ends, which may be its only use. Return one only through take().
#define OWNED __attribute__((cleanup(release_at), unused))

// The result of `call`; but if that raised, the enclosing function returns VALUE_ERROR.
#define TRY(call)                                 \
    ({                                            \
        Value tried_ = (call);                    \
        if (is_error(tried_)) return VALUE_ERROR; \
        tried_;                                   \
    })

// For a predicate that answers VALUE_TRUE or VALUE_FALSE: `if (TRY_TEST(truth_of(t, v))) ...`.
#define TRY_TEST(call) is_true(TRY(call))
// For a call whose owned result is not wanted.
#define TRY_DISCARD(call) release(TRY(call))
