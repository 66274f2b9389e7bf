// What the JIT knows of a Value. Facts hold for as long as the value lives, so no call can spoil them.
#pragma once
#include "object/type.h"

// What a Value may be. Only an object needs counting; a bool and a static object are immortal.
enum {
    MAY_BE_EMPTY = 1 << 0,
    MAY_BE_INT = 1 << 1,
    MAY_BE_FLOAT = 1 << 2,
    MAY_BE_BOOL = 1 << 3,
    MAY_BE_STATIC = 1 << 4,
    MAY_BE_OBJECT = 1 << 5,
    MAY_BE_NUMBER = MAY_BE_INT | MAY_BE_FLOAT,
    MAY_BE_POINTER = MAY_BE_BOOL | MAY_BE_STATIC | MAY_BE_OBJECT,
    MAY_BE_PRESENT = MAY_BE_NUMBER | MAY_BE_POINTER,
    MAY_BE_ANYTHING = MAY_BE_EMPTY | MAY_BE_PRESENT,
};

// The range of an int n: -2**bits <= n < 2**bits. Counting bits is coarse, but settles at once round a loop, and is
// just what masks give.
typedef struct {
    uint8_t bits;
    bool is_natural;  // Not negative.
} Span;

enum { SMALL_INT_BITS = 62, LENGTH_BITS = 48, MACHINE_BITS = 64 };
#define ANY_SMALL_INT ((Span){SMALL_INT_BITS, false})
#define ANY_LENGTH ((Span){LENGTH_BITS, true})

typedef struct {
    uint8_t kinds;
    Span span;   // If it is an int.
    Type *type;  // Or NULL. The compiled code watches a class, in case an instance is given another.
} Facts;

static inline Facts facts_of_kinds(unsigned kinds) { return (Facts){(uint8_t)kinds, ANY_SMALL_INT}; }
static inline Facts facts_of_int(Span span) { return (Facts){MAY_BE_INT, span}; }
static inline Facts facts_of_object(Type *type) { return (Facts){MAY_BE_OBJECT, ANY_SMALL_INT, type}; }
#define NO_FACTS facts_of_kinds(MAY_BE_ANYTHING)

static inline bool same_span(Span a, Span b) { return a.bits == b.bits && a.is_natural == b.is_natural; }
static inline bool same_facts(Facts a, Facts b) {
    return a.kinds == b.kinds && a.type == b.type && same_span(a.span, b.span);
}

Span span_of_number(int64_t number);
// These leave out a type that might change unwatched.
Facts facts_of_value(Value v);
// What holds of a value that either describes, and of one that both do.
Facts facts_join(Facts a, Facts b);
Facts facts_meet(Facts a, Facts b);
// The exact type, if the facts settle it; or NULL.
Type *facts_type(Facts facts);

// The range of `left op right`, which may be wider than any machine word. For a shift, `right` must be natural and
// `most_shifted` is its greatest value. For a division, it must be positive.
Span span_of_result(BinaryOp op, Span left, Span right, int most_shifted);
