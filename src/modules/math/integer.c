// The math module's functions of integers.
#include "modules/math/parts.h"
#include "object/int/limbs.h"

static Value least_common_multiple(Thread *t, Value a, Value b) {
    if (int_sign(a) == 0 || int_sign(b) == 0) return small_int(0);
    OWNED Value divisor = TRY(int_gcd(t, a, b));
    OWNED Value quotient = TRY(int_floor_divide(t, a, divisor));
    OWNED Value product = TRY(int_multiply(t, quotient, b));
    return int_absolute(t, product);
}

static Value fold_integers(Thread *t, BinaryFunction *combine, Value identity, const Arguments *integers) {
    const Value *values = integers->values;
    if (integers->count == 2 && is_small_int(values[0]) && is_small_int(values[1])) {
        return combine(t, values[0], values[1]);
    }
    OWNED Value total = identity;
    for (size_t i = 0; i < integers->count; i++) {
        OWNED Value next = TRY(index_of(t, integers->values[i]));
        replace(&total, TRY(i == 0 ? int_absolute(t, next) : combine(t, total, next)));
    }
    return take(&total);
}

static Value math_gcd(Thread *t, Value module, const Arg *args) {
    return fold_integers(t, int_gcd, small_int(0), args[0].rest);
}

static Value math_lcm(Thread *t, Value module, const Arg *args) {
    return fold_integers(t, least_common_multiple, small_int(1), args[0].rest);
}

static Value math_isqrt(Thread *t, Value module, const Arg *args) {
    if (int_sign(args[0].value) < 0) return raise_error(t, &value_error_type, "isqrt() argument must be nonnegative");
    return int_square_root(t, args[0].value);
}

// Makes sure of the memory for a product of `count` factors of `bits` each.
static Value secure_product(Thread *t, int64_t count, size_t bits) {
    size_t total;
    return __builtin_mul_overflow((size_t)count, bits, &total) ? raise_memory_error(t)
                                                               : gmp_secure_scratch(t, total / LIMB_BITS);
}

// The product of `count` ints from `top` downwards. Halving keeps the factors of each multiplication alike in size.
static Value falling_product(Thread *t, Value top, int64_t count) {
    if (is_small_int(top)) {
        int64_t product = 1;
        int64_t done = 0;
        while (done < count && !__builtin_mul_overflow(product, small_int_value(top) - done, &product)) done++;
        if (done == count) return int_from(t, product);
    }
    if (count <= 1) return count == 0 ? small_int(1) : retain(top);
    OWNED Value middle = TRY(int_subtract(t, top, small_int(count / 2)));
    OWNED Value upper = TRY(falling_product(t, top, count / 2));
    OWNED Value lower = TRY(falling_product(t, middle, count - count / 2));
    return int_multiply(t, upper, lower);
}

static Value factorial_of(Thread *t, Value v) {
    enum { GREATEST_IN_A_LIMB = 20 };
    OWNED Value n = TRY(index_of(t, v));
    if (int_sign(n) < 0) return raise_error(t, &value_error_type, "factorial() not defined for negative values");
    int64_t count;
    if (!int_fits_int64(n, &count)) {
        return raise_error(t, &overflow_error_type, "factorial() argument should not exceed %ld", INT64_MAX);
    }
    if (count <= GREATEST_IN_A_LIMB) return falling_product(t, n, count);
    TRY(secure_product(t, count, int_bit_length(n)));
    GMP_INTEGER(result);
    mpz_fac_ui(result, count);
    return int_from_gmp(t, result);
}

static Value math_factorial(Thread *t, Value module, const Arg *args) { return factorial_of(t, args[0].value); }

// Whether there are any ways at all to choose k of n.
static Value can_choose(Thread *t, Value n, Value k) {
    if (int_sign(n) < 0) return raise_error(t, &value_error_type, "n must be a non-negative integer");
    if (int_sign(k) < 0) return raise_error(t, &value_error_type, "k must be a non-negative integer");
    return bool_from(int_compare(k, n) <= 0);
}

static Value math_perm(Thread *t, Value module, const Arg *args) {
    Value n = args[0].value;
    if (is_none(args[1].value)) return factorial_of(t, n);
    OWNED Value k = TRY(index_of(t, args[1].value));
    if (!TRY_TEST(can_choose(t, n, k))) return small_int(0);
    int64_t count;
    if (!int_fits_int64(k, &count)) return raise_error(t, &overflow_error_type, "k must not exceed %ld", INT64_MAX);
    TRY(secure_product(t, count, int_bit_length(n)));
    return falling_product(t, n, count);
}

// False if it overflows. Dividing is slow, so it waits until the next factor would not fit.
static bool binomial_small(int64_t n, int64_t k, int64_t *result) {
    int64_t numerator = 1;
    int64_t denominator = 1;
    for (int64_t i = 0; i < k; denominator *= ++i) {
        int64_t product;
        if (__builtin_mul_overflow(numerator, n - i, &product)) {
            if (__builtin_mul_overflow(numerator / denominator, n - i, &product)) return false;
            denominator = 1;
        }
        numerator = product;
    }
    *result = numerator / denominator;
    return true;
}

static Value math_comb(Thread *t, Value module, const Arg *args) {
    OWNED Value n = TRY(int_exact(t, args[0].value));
    Value k = args[1].value;
    if (!TRY_TEST(can_choose(t, n, k))) return small_int(0);
    OWNED Value rest = TRY(int_subtract(t, n, k));
    int64_t count, small_result;
    if (!int_fits_int64(int_compare(rest, k) < 0 ? rest : k, &count)) {
        return raise_error(t, &overflow_error_type, "min(n - k, k) must not exceed %ld", INT64_MAX);
    }
    if (is_small_int(n) && binomial_small(small_int_value(n), count, &small_result)) return int_from(t, small_result);
    TRY(secure_product(t, count, int_bit_length(n)));
    OPERAND(top, n);
    GMP_INTEGER(result);
    if (top.length == 1) {
        mpz_bin_uiui(result, top.limbs[0], count);
    } else {
        mpz_bin_ui(result, operand_integer(&top), count);
    }
    return int_from_gmp(t, result);
}

const Method math_integer_functions[] = {
    {"comb(n: integer, k: integer, /)", math_comb, "How many ways there are to choose k of n things, in no order."},
    {"factorial(n, /)", math_factorial, "The product of the integers from 1 to n."},
    {"gcd(*integers)", math_gcd, "The greatest common divisor."},
    {"isqrt(n: integer, /)", math_isqrt, "The whole part of the square root."},
    {"lcm(*integers)", math_lcm, "The least common multiple."},
    {"perm(n: integer, k=None, /)", math_perm,
     "How many ways there are to choose k of n things, or all of them, in order."},
    {0},
};
