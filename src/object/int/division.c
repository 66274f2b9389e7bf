// Division of ints, which rounds down. GMP prepares a reciprocal of the divisor, which pays only on long operands,
// so short ones are divided here with the CPU's own instruction.
#include <float.h>
#include <math.h>

#include "object/float.h"
#include "object/int/limbs.h"
#include "object/tuple.h"

static Value raise_division_by_zero(Thread *t) {
    return raise_error(t, &zero_division_error_type, "integer division or modulo by zero");
}

enum { FEW_LIMBS = 8 };

// Gives one limb more than it is given.
ALWAYS_INLINE void shift_few(Limb *result, const Limb *limbs, size_t length, int shift) {
    Limb carry = 0;
    for (size_t i = 0; i < length; i++) {
        result[i] = limbs[i] << shift | carry;
        carry = limbs[i] >> 1 >> (LIMB_BITS - 1 - shift);
    }
    result[length] = carry;
}

// Takes `guess` times the divisor from the `length` + 1 limbs of `window`, and adds it back while that leaves them
// negative. Gives how many times it went. Whether a guess is too high is a toss-up, so no branch depends on that.
ALWAYS_INLINE Limb take_multiple(Limb *window, const Limb *divisor, size_t length, Limb guess) {
    enum { MOST_CORRECTIONS = 2 };
    Limb borrow = 0;
#pragma GCC unroll 2
    for (size_t i = 0; i < length; i++) {
        UnsignedWide product = (UnsignedWide)guess * divisor[i] + borrow;
        borrow = (Limb)(product >> LIMB_BITS) + (window[i] < (Limb)product);
        window[i] -= (Limb)product;
    }
    Limb top = window[length] - borrow;
#pragma GCC unroll 2
    for (int round = 0; round < MOST_CORRECTIONS; round++) {
        Limb mask = (Limb)((int64_t)top >> (LIMB_BITS - 1));
        UnsignedWide sum = 0;
#pragma GCC unroll 2
        for (size_t i = 0; i < length; i++) {
            sum = (sum >> LIMB_BITS) + window[i] + (divisor[i] & mask);
            window[i] = (Limb)sum;
        }
        top += (Limb)(sum >> LIMB_BITS);
        guess += mask;
    }
    window[length] = 0;
    return guess;
}

// Knuth's algorithm D, for up to FEW_LIMBS. Each limb of the quotient is guessed from the top of what remains;
// with the divisor shifted to fill its top limb, the guess is at most two too high.
ALWAYS_INLINE void divide_few(Limb *quotient, Limb *remainder, const Operand *a, const Limb *b, size_t length) {
    int shift = __builtin_clzll(b[length - 1]);
    Limb rest[FEW_LIMBS + 1], divisor[FEW_LIMBS + 1];
    shift_few(rest, a->limbs, a->length, shift);
    shift_few(divisor, b, length, shift);
    for (size_t place = a->length - length + 1; place-- > 0;) {
        Limb *window = rest + place;
        Limb guess = ~(Limb)0;
        Limb unused;
        if (window[length] < divisor[length - 1]) {
            guess = divide_pair(window[length], window[length - 1], divisor[length - 1], &unused);
        }
        quotient[place] = guess == 0 ? 0 : take_multiple(window, divisor, length, guess);
    }
    for (size_t i = 0; i < length; i++) remainder[i] = rest[i] >> shift | rest[i + 1] << 1 << (LIMB_BITS - 1 - shift);
}

// The magnitudes. `quotient` has room for quotient_length limbs and `remainder` for as many as `b` has.
ALWAYS_INLINE void divide_limbs(Limb *quotient, size_t quotient_length, Limb *remainder, const Operand *a,
                                const Operand *b) {
    quotient[quotient_length - 1] = 0;
    if (a->length < b->length) {
        for (size_t i = 0; i < b->length; i++) remainder[i] = i < a->length ? a->limbs[i] : 0;
    } else if (a->length > FEW_LIMBS) {
        mpn_tdiv_qr(quotient, remainder, 0, a->limbs, (mp_size_t)a->length, b->limbs, (mp_size_t)b->length);
    } else if (b->length == 2) {
        divide_few(quotient, remainder, a, b->limbs, 2);
    } else if (b->length > 2) {
        divide_few(quotient, remainder, a, b->limbs, b->length);
    } else {
        *remainder = 0;
        for (size_t i = a->length; i-- > 0;) quotient[i] = divide_pair(*remainder, a->limbs[i], b->limbs[0], remainder);
    }
    if (a->is_negative != b->is_negative && !mpn_zero_p(remainder, (mp_size_t)b->length)) {
        mpn_add_1(quotient, quotient, (mp_size_t)quotient_length, 1);
        mpn_sub_n(remainder, b->limbs, remainder, (mp_size_t)b->length);
    }
}

ALWAYS_INLINE void free_limbs(Limb **limbs) {
    if (*limbs) memory_free(*limbs);
}

// Of canonical ints, by one that is not zero. Stores owned values in those of the two places that are not NULL.
static Value divide_long(Thread *t, Value left, Value right, Value *quotient, Value *remainder) {
    OPERAND(a, left);
    OPERAND(b, right);
    // With a limb to spare, for rounding down.
    size_t length = a.length < b.length ? 1 : a.length - b.length + 2;
    Limb few[FEW_LIMBS + 2];
    __attribute__((cleanup(free_limbs))) Limb *many = NULL;
    if (length + b.length > COUNT_OF(few)) {
        many = TRY_ALLOCATE(t, memory_allocate((length + b.length) * sizeof(Limb)));
        TRY(gmp_secure_scratch(t, a.length));
    }
    Limb *limbs = many ? many : few;
    divide_limbs(limbs, length, limbs + length, &a, &b);
    OWNED Value whole = quotient ? TRY(int_from_limbs(t, limbs, length, a.is_negative != b.is_negative)) : VALUE_EMPTY;
    if (remainder) *remainder = TRY(int_from_limbs(t, limbs + length, b.length, b.is_negative));
    if (quotient) *quotient = take(&whole);
    return VALUE_NONE;
}

typedef struct {
    int64_t quotient, remainder;
} SmallDivision;

ALWAYS_INLINE SmallDivision divide_small(Value left, Value right) {
    int64_t divisor = small_int_value(right);
    SmallDivision result = {small_int_value(left) / divisor, small_int_value(left) % divisor};
    if (result.remainder != 0 && (result.remainder < 0) != (divisor < 0)) {
        result.quotient--;
        result.remainder += divisor;
    }
    return result;
}

Value int_divide(Thread *t, Value left, Value right, Value *quotient, Value *remainder) {
    if (is_small_int(left) && is_small_int(right) && small_int_value(right) != 0) {
        SmallDivision result = divide_small(left, right);
        *quotient = TRY(int_from(t, result.quotient));
        *remainder = small_int(result.remainder);
        return VALUE_NONE;
    }
    if (int_sign(right) == 0) return raise_division_by_zero(t);
    if (is_canonical_int(left) && is_canonical_int(right)) return divide_long(t, left, right, quotient, remainder);
    OWNED Value a = TRY(int_exact(t, left));
    OWNED Value b = TRY(int_exact(t, right));
    return divide_long(t, a, b, quotient, remainder);
}

// Whether `left` is a BigInt and `right` a canonical int of one limb, and both are positive.
ALWAYS_INLINE bool is_short_division(Value left, Value right, Limb *divisor) {
    bool is_negative;
    return is_big_int(left) && !(int_tag(left) & INT_IS_NEGATIVE) && as_one_limb(right, divisor, &is_negative) &&
           !is_negative && *divisor != 0;
}

static NOINLINE Value floor_divide_long(Thread *t, Value left, Value right) {
    REQUIRE_CANONICAL(t, int_floor_divide, left, right);
    if (same(right, small_int(0))) return raise_division_by_zero(t);
    Value quotient;
    TRY(divide_long(t, left, right, &quotient, NULL));
    return quotient;
}

Value int_floor_divide(Thread *t, Value left, Value right) {
    if (is_small_int(left) && is_small_int(right) && small_int_value(right) != 0) {
        return int_from(t, divide_small(left, right).quotient);
    }
    Limb divisor;
    if (!is_short_division(left, right, &divisor)) return floor_divide_long(t, left, right);
    const Limb *limbs = AS(BigInt, left)->limbs;
    size_t length = int_tag(left) >> INT_LENGTH_SHIFT;
    if (length == 1) return int_from_magnitude(t, limbs[0] / divisor, false);
    if (length == 2) return int_from_magnitude(t, ((UnsignedWide)limbs[1] << LIMB_BITS | limbs[0]) / divisor, false);
    if (length <= FEW_LIMBS) return floor_divide_long(t, left, right);
    BigInt *quotient = TRY_ALLOCATE(t, big_int_allocate(length));
    mpn_divrem_1(quotient->limbs, 0, limbs, (mp_size_t)length, divisor);
    return big_int_finish(quotient, length, false);
}

// Modular arithmetic divides by the same number again and again. The last one of two limbs is remembered, and if it
// comes again its reciprocal is worked out, which turns each step into multiplications (Möller and Granlund).
typedef struct {
    UnsignedWide given;
    UnsignedWide shifted;  // To fill its top limb; or zero, until it has come again.
    Limb reciprocal;       // Of `shifted`, less its leading one.
    int shift;
} Modulus;

static NOINLINE void prepare_modulus(Modulus *modulus) {
    modulus->shift = __builtin_clzll((Limb)(modulus->given >> LIMB_BITS));
    modulus->shifted = modulus->given << modulus->shift;
    const Limb ones[] = {~(Limb)0, ~(Limb)0, ~(Limb)0};
    const Limb divisor[] = {(Limb)modulus->shifted, (Limb)(modulus->shifted >> LIMB_BITS)};
    Limb quotient[2], unused[2];
    divide_few(quotient, unused, &(Operand){ones, COUNT_OF(ones)}, divisor, COUNT_OF(divisor));
    modulus->reciprocal = quotient[0];
}

// `right` is a BigInt of two limbs. NULL the first time.
ALWAYS_INLINE const Modulus *recall_modulus(Value right) {
    static Modulus last;
    UnsignedWide given = (UnsignedWide)AS(BigInt, right)->limbs[1] << LIMB_BITS | AS(BigInt, right)->limbs[0];
    if (given != last.given) {
        last = (Modulus){given};
        return NULL;
    }
    if (UNLIKELY(!last.shifted)) prepare_modulus(&last);
    return &last;
}

// What remains of `rest`, which is less than the shifted modulus, once another limb has been brought down.
ALWAYS_INLINE UnsignedWide bring_down(const Modulus *modulus, UnsignedWide rest, Limb next) {
    UnsignedWide divisor = modulus->shifted;
    UnsignedWide estimate = (UnsignedWide)modulus->reciprocal * (Limb)(rest >> LIMB_BITS) + rest;
    Limb guess = (Limb)(estimate >> LIMB_BITS), upper = (Limb)rest - guess * (Limb)(divisor >> LIMB_BITS);
    rest = ((UnsignedWide)upper << LIMB_BITS | next) - (UnsignedWide)guess * (Limb)divisor - divisor;
    Limb went_under = -(Limb)((Limb)(rest >> LIMB_BITS) >= (Limb)estimate);
    rest += (UnsignedWide)((Limb)(divisor >> LIMB_BITS) & went_under) << LIMB_BITS | ((Limb)divisor & went_under);
    return UNLIKELY(rest >= divisor) ? rest - divisor : rest;
}

ALWAYS_INLINE UnsignedWide reduce(const Modulus *modulus, const Limb *limbs, size_t length) {
    Limb shifted[FEW_LIMBS + 1];
    shift_few(shifted, limbs, length, modulus->shift);
    size_t place = length - 1;
    // The product of two remainders has one step fewer to take.
    if (place > 0 && shifted[length] == 0 && shifted[place] < (Limb)(modulus->shifted >> LIMB_BITS)) place--;
    UnsignedWide rest = (UnsignedWide)shifted[place + 1] << LIMB_BITS | shifted[place];
    while (place-- > 0) rest = bring_down(modulus, rest, shifted[place]);
    return rest >> modulus->shift;
}

// Of two positive BigInts, the first of a few limbs and the second of two; or else VALUE_EMPTY.
ALWAYS_INLINE Value remainder_by_pair(Thread *t, Value left, Value right) {
    if (!has_type(right, &int_type) || int_tag(right) != limbs_tag(2, false) || !is_big_int(left)) return VALUE_EMPTY;
    size_t length = int_tag(left) >> INT_LENGTH_SHIFT;
    const Modulus *modulus = int_tag(left) & INT_IS_NEGATIVE || length > FEW_LIMBS ? NULL : recall_modulus(right);
    if (!modulus) return VALUE_EMPTY;
    const Limb *limbs = AS(BigInt, left)->limbs;
    return int_from_magnitude(t, length == 4 ? reduce(modulus, limbs, 4) : reduce(modulus, limbs, length), false);
}

static NOINLINE Value remainder_long(Thread *t, Value left, Value right) {
    Value quick = remainder_by_pair(t, left, right);
    if (!is_empty(quick)) return quick;
    REQUIRE_CANONICAL(t, int_remainder, left, right);
    if (same(right, small_int(0))) return raise_error(t, &zero_division_error_type, "integer modulo by zero");
    Value remainder;
    TRY(divide_long(t, left, right, NULL, &remainder));
    return remainder;
}

Value int_remainder(Thread *t, Value left, Value right) {
    if (is_small_int(left) && is_small_int(right) && small_int_value(right) != 0) {
        return small_int(divide_small(left, right).remainder);
    }
    Limb divisor;
    if (!is_short_division(left, right, &divisor)) return remainder_long(t, left, right);
    const Limb *limbs = AS(BigInt, left)->limbs;
    size_t length = int_tag(left) >> INT_LENGTH_SHIFT;
    if (length == 1 || (divisor & (divisor - 1)) == 0) return int_from_magnitude(t, limbs[0] % divisor, false);
    if (length == 2) return int_from_magnitude(t, ((UnsignedWide)limbs[1] << LIMB_BITS | limbs[0]) % divisor, false);
    return int_from_magnitude(t, mpn_mod_1(limbs, (mp_size_t)length, divisor), false);
}

Value int_divmod(Thread *t, Value left, Value right) {
    if (!is_int(left) || !is_int(right)) return VALUE_NOT_IMPLEMENTED;
    Value quotient, remainder;
    TRY(int_divide(t, left, right, &quotient, &remainder));
    return TUPLE_OWNED(t, quotient, remainder);
}

Value int_divide_nearest(Thread *t, Value left, Value right) {
    OWNED Value quotient = VALUE_EMPTY;
    OWNED Value remainder = VALUE_EMPTY;
    TRY(int_divide(t, left, right, &quotient, &remainder));
    OWNED Value doubled = TRY(int_add(t, remainder, remainder));
    int order = int_compare(doubled, right) * int_sign(right);
    bool rounds_up = order > 0 || (order == 0 && int_low_bits(quotient) % 2 == 1);
    return int_add(t, quotient, small_int(rounds_up));
}

// The magnitude of the quotient, correctly rounded. It is worked out to 62 or 63 bits, of which the lowest stands
// for all the rest. A long double holds that exactly even where a double is subnormal, so it is rounded only once.
static Value divide_to_double(Thread *t, Value left, Value right, double *result) {
    _Static_assert(LDBL_MANT_DIG >= LIMB_BITS, "a long double holds a limb");
    enum { QUOTIENT_BITS = 62 };
    ssize_t exponent = (ssize_t)int_bit_length(left) - (ssize_t)int_bit_length(right) - QUOTIENT_BITS;
    if (exponent > DBL_MAX_EXP || exponent < 2 * DBL_MIN_EXP) {
        *result = exponent > 0 ? INFINITY : 0;
        return VALUE_NONE;
    }
    OWNED Value a = TRY(int_absolute(t, left));
    OWNED Value b = TRY(int_absolute(t, right));
    Value *scaled = exponent < 0 ? &a : &b;
    replace(scaled, TRY(int_left_shift(t, *scaled, small_int(exponent < 0 ? -exponent : exponent))));
    OWNED Value quotient = VALUE_EMPTY;
    OWNED Value remainder = VALUE_EMPTY;
    TRY(int_divide(t, a, b, &quotient, &remainder));
    int64_t bits = (int64_t)int_low_bits(quotient) | int_sign(remainder);
    *result = exponent >= DBL_MIN_EXP ? ldexp((double)bits, (int)exponent) : (double)ldexpl(bits, (int)exponent);
    return VALUE_NONE;
}

Value int_true_divide(Thread *t, Value left, Value right) {
    REQUIRE_CANONICAL(t, int_true_divide, left, right);
    if (same(right, small_int(0))) return raise_error(t, &zero_division_error_type, "division by zero");
    if (int_bit_length(left) <= DBL_MANT_DIG && int_bit_length(right) <= DBL_MANT_DIG) {
        return float_from(t, (double)small_int_value(left) / (double)small_int_value(right));
    }
    double magnitude;
    TRY(divide_to_double(t, left, right, &magnitude));
    if (isinf(magnitude)) return raise_error(t, &overflow_error_type, "integer division result too large for a float");
    return float_from(t, (int_sign(left) < 0) != (int_sign(right) < 0) ? -magnitude : magnitude);
}
