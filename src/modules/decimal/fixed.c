// Both series are first brought near their centre, by as many halvings as the root of the number of bits, which
// balances the cost of those against that of the terms. Extra bits absorb the errors that the halvings magnify.
#include "modules/decimal/fixed.h"

#include <math.h>

enum { GUARD_BITS = 32 };

static void set_one(mpz_t result, size_t bits) {
    mpz_set_ui(result, 0);
    mpz_setbit(result, bits);
}

static void multiply(mpz_t result, mpz_srcptr a, mpz_srcptr b, size_t bits) {
    mpz_mul(result, a, b);
    mpz_tdiv_q_2exp(result, result, bits);
}

void fixed_times_decimal(mpz_t result, mpz_srcptr factor, const Decimal *x, size_t bits) {
    OPERAND(coefficient, x->coefficient);
    if (factor) {
        mpz_mul(result, operand_integer(&coefficient), factor);
    } else {
        mpz_mul_2exp(result, operand_integer(&coefficient), bits);
    }
    GMP_INTEGER(power);
    mpz_ui_pow_ui(power, 10, magnitude_of(x->exponent));
    (x->exponent < 0 ? mpz_fdiv_q : mpz_mul)(result, result, power);
}

// For a number from one to ten, as twice the inverse hyperbolic tangent of (x - 1) / (x + 1).
static void log_of_small(mpz_t result, const Decimal *x, size_t bits) {
    size_t halvings = (size_t)sqrt((double)bits) / 3 + 1;
    size_t working = bits + halvings + GUARD_BITS;
    GMP_INTEGER(term);
    GMP_INTEGER(square);
    GMP_INTEGER(scratch);
    fixed_times_decimal(term, NULL, x, working);
    for (size_t i = 0; i < halvings; i++) {
        mpz_mul_2exp(term, term, working);
        mpz_sqrt(term, term);
    }
    set_one(scratch, working);
    mpz_add(square, term, scratch);
    mpz_sub(term, term, scratch);
    mpz_mul_2exp(term, term, working);
    mpz_tdiv_q(term, term, square);
    multiply(square, term, term, working);
    mpz_set_ui(result, 0);
    for (unsigned long odd = 1; mpz_sgn(term) != 0; odd += 2) {
        mpz_tdiv_q_ui(scratch, term, odd);
        mpz_add(result, result, scratch);
        multiply(term, term, square, working);
    }
    mpz_fdiv_q_2exp(result, result, GUARD_BITS - 1);
}

void fixed_log_of_ten(mpz_t result, size_t bits) {
    static mpz_t known;
    static size_t known_bits;
    if (bits > known_bits) {
        if (known_bits == 0) mpz_init(known);
        known_bits = bits + bits / 4;
        log_of_small(known, &DECIMAL_CONSTANT(1, 1, 1, FINITE, false), known_bits);
    }
    mpz_fdiv_q_2exp(result, known, known_bits - bits);
}

void fixed_log(mpz_t result, const Decimal *x, size_t bits) {
    Decimal mantissa = *x;
    mantissa.exponent = 1 - x->digits;
    size_t extra = limb_bit_length(magnitude_of(adjusted(x))) + 2;
    log_of_small(result, &mantissa, bits + extra);
    GMP_INTEGER(tens);
    fixed_log_of_ten(tens, bits + extra);
    mpz_mul_si(tens, tens, adjusted(x));
    mpz_add(result, result, tens);
    mpz_fdiv_q_2exp(result, result, extra);
}

void fixed_exp(mpz_t result, mpz_srcptr x, size_t bits) {
    size_t halvings = (size_t)sqrt((double)bits);
    size_t working = bits + halvings + GUARD_BITS;
    GMP_INTEGER(reduced);
    GMP_INTEGER(term);
    mpz_mul_2exp(reduced, x, GUARD_BITS);
    set_one(term, working);
    mpz_set_ui(result, 0);
    for (unsigned long count = 1; mpz_sgn(term) != 0; count++) {
        mpz_add(result, result, term);
        multiply(term, term, reduced, working);
        mpz_tdiv_q_ui(term, term, count);
    }
    for (size_t i = 0; i < halvings; i++) multiply(result, result, result, working);
    mpz_fdiv_q_2exp(result, result, working - bits);
}
