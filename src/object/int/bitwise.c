// The bitwise operations, which see a negative int as two's complement with endless ones above.
#include "object/int/limbs.h"

typedef void GmpOperation(mpz_ptr result, mpz_srcptr left, mpz_srcptr right);

static Value combine_signed(Thread *t, GmpOperation *operation, Operand *a, Operand *b) {
    TRY(gmp_secure_scratch(t, MAX(a->length, b->length)));
    // A short result would take longer to allocate than to work out.
    enum { SHORT_LENGTH = 32 };
    static mpz_t short_result;
    static bool is_ready;
    if (!is_ready) mpz_init(short_result);
    is_ready = true;
    GMP_INTEGER(long_result);
    mpz_ptr result = MAX(a->length, b->length) <= SHORT_LENGTH ? short_result : long_result;
    operation(result, operand_integer(a), operand_integer(b));
    return int_from_gmp(t, result);
}

ALWAYS_INLINE Value combine_long(Thread *t, BinaryOp op, Value left, Value right) {
    OPERAND(a, left);
    OPERAND(b, right);
    if (a.is_negative || b.is_negative) {
        return combine_signed(t, op == OP_AND ? mpz_and : op == OP_OR ? mpz_ior : mpz_xor, &a, &b);
    }
    const Operand *longer = a.length < b.length ? &b : &a;
    size_t shared = MIN(a.length, b.length);
    size_t length = op == OP_AND ? shared : longer->length;
    BigInt *result = TRY_ALLOCATE(t, big_int_allocate(length));
    if (shared > 0) {
        (op == OP_AND  ? mpn_and_n
         : op == OP_OR ? mpn_ior_n
                       : mpn_xor_n)(result->limbs, a.limbs, b.limbs, (mp_size_t)shared);
    }
    memcpy(result->limbs + shared, longer->limbs + shared, (length - shared) * sizeof(Limb));
    return big_int_finish(result, length, false);
}

static NOINLINE Value and_long(Thread *t, Value left, Value right) {
    REQUIRE_CANONICAL(t, int_and, left, right);
    Wide a, b;
    return as_wide(left, &a) && as_wide(right, &b) ? wide_to_int(t, a & b) : combine_long(t, OP_AND, left, right);
}

static NOINLINE Value or_long(Thread *t, Value left, Value right) {
    REQUIRE_CANONICAL(t, int_or, left, right);
    return combine_long(t, OP_OR, left, right);
}

static NOINLINE Value xor_long(Thread *t, Value left, Value right) {
    REQUIRE_CANONICAL(t, int_xor, left, right);
    return combine_long(t, OP_XOR, left, right);
}

// Whether `mask` is one limb and not negative, so that only the lowest limb of `v` matters, however long that is.
ALWAYS_INLINE bool apply_mask(Value v, Value mask, Limb *result) {
    bool is_negative;
    if (!as_one_limb(mask, result, &is_negative) || is_negative) return false;
    if (is_small_int(v)) {
        *result &= small_int_value(v);
        return true;
    }
    if (!is_big_int(v)) return false;
    Limb low = AS(BigInt, v)->limbs[0];
    *result &= int_tag(v) & INT_IS_NEGATIVE ? -low : low;
    return true;
}

Value int_and(Thread *t, Value left, Value right) {
    Limb result;
    if (apply_mask(left, right, &result) || apply_mask(right, left, &result)) {
        return int_from_magnitude(t, result, false);
    }
    return and_long(t, left, right);
}

Value int_or(Thread *t, Value left, Value right) {
    Wide a, b;
    return as_wide(left, &a) && as_wide(right, &b) ? wide_to_int(t, a | b) : or_long(t, left, right);
}

Value int_xor(Thread *t, Value left, Value right) {
    Wide a, b;
    return as_wide(left, &a) && as_wide(right, &b) ? wide_to_int(t, a ^ b) : xor_long(t, left, right);
}

// Shifts

static Value raise_negative_shift(Thread *t) { return raise_error(t, &value_error_type, "negative shift count"); }

ALWAYS_INLINE bool is_shift_below(Value count, Limb limit) {
    return is_small_int(count) && (Limb)small_int_value(count) < limit;
}

static NOINLINE Value left_shift_long(Thread *t, Value left, Value right) {
    enum { ABSURD_SHIFT_BITS = 66 };  // CPython cannot even count the digits of such a result.
    REQUIRE_CANONICAL(t, int_left_shift, left, right);
    if (int_sign(right) < 0) return raise_negative_shift(t);
    OPERAND(a, left);
    if (a.length == 0) return small_int(0);
    if (int_bit_length(right) > ABSURD_SHIFT_BITS) {
        return raise_error(t, &overflow_error_type, "too many digits in integer");
    }
    if (!is_small_int(right)) return raise_memory_error(t);
    size_t skipped = small_int_value(right) / LIMB_BITS;
    unsigned bits = small_int_value(right) % LIMB_BITS;
    size_t length = skipped + a.length + (bits > 0);
    BigInt *result = TRY_ALLOCATE(t, big_int_allocate(length));
    memset(result->limbs, 0, skipped * sizeof(Limb));
    if (bits == 0) {
        memcpy(result->limbs + skipped, a.limbs, a.length * sizeof(Limb));
    } else if (a.length == 1) {  // As in 1 << n, which start-up has: most programs then never page GMP in.
        result->limbs[skipped] = a.limbs[0] << bits;
        result->limbs[skipped + 1] = a.limbs[0] >> (LIMB_BITS - bits);
    } else {
        result->limbs[length - 1] = mpn_lshift(result->limbs + skipped, a.limbs, (mp_size_t)a.length, bits);
    }
    return big_int_finish(result, length, a.is_negative);
}

Value int_left_shift(Thread *t, Value left, Value right) {
    Limb magnitude;
    bool is_negative;
    if (is_shift_below(right, LIMB_BITS + 1) && as_one_limb(left, &magnitude, &is_negative)) {
        return int_from_magnitude(t, (UnsignedWide)magnitude << small_int_value(right), is_negative);
    }
    return left_shift_long(t, left, right);
}

static NOINLINE Value right_shift_long(Thread *t, Value left, Value right) {
    REQUIRE_CANONICAL(t, int_right_shift, left, right);
    if (int_sign(right) < 0) return raise_negative_shift(t);
    OPERAND(a, left);
    if (!is_shift_below(right, a.length * LIMB_BITS)) return small_int(a.is_negative ? -1 : 0);
    size_t skipped = small_int_value(right) / LIMB_BITS;
    unsigned bits = small_int_value(right) % LIMB_BITS;
    size_t length = a.length - skipped;
    BigInt *result = TRY_ALLOCATE(t, big_int_allocate(length + a.is_negative));
    Limb lost = 0;
    if (bits > 0) {
        lost = mpn_rshift(result->limbs, a.limbs + skipped, (mp_size_t)length, bits);
    } else {
        memcpy(result->limbs, a.limbs + skipped, length * sizeof(Limb));
    }
    if (a.is_negative) {
        bool rounds_away = lost != 0 || (skipped > 0 && !mpn_zero_p(a.limbs, (mp_size_t)skipped));
        result->limbs[length] = mpn_add_1(result->limbs, result->limbs, (mp_size_t)length, rounds_away);
    }
    return big_int_finish(result, length + a.is_negative, a.is_negative);
}

Value int_right_shift(Thread *t, Value left, Value right) {
    Wide a;
    if (is_shift_below(right, WIDE_BITS) && as_wide(left, &a)) return wide_to_int(t, a >> small_int_value(right));
    return right_shift_long(t, left, right);
}
