// Logarithms and exponentials in binary fixed point: an integer that stands for itself over 2**bits.
// Each result is within two units of the truth. The caller has made sure of GMP's memory.
#pragma once
#include "modules/decimal/number.h"
#include "object/int/limbs.h"

// The magnitude of the finite `x` times `factor`, rounded down; or times one, to `bits`, if `factor` is NULL.
void fixed_times_decimal(mpz_t result, mpz_srcptr factor, const Decimal *x, size_t bits);
void fixed_log_of_ten(mpz_t result, size_t bits);
// Of the magnitude of a finite number that is not zero.
void fixed_log(mpz_t result, const Decimal *x, size_t bits);
// For an `x` from zero up to the logarithm of ten.
void fixed_exp(mpz_t result, mpz_srcptr x, size_t bits);
