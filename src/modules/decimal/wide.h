// Short cuts for coefficients of up to 37 digits, which fit the CPU's own arithmetic.
#pragma once
#include "object/int/limbs.h"

enum { WIDE_DIGITS = 38 };
extern const UnsignedWide WIDE_TENS[WIDE_DIGITS + 1];

ALWAYS_INLINE int64_t count_wide_digits(UnsignedWide coefficient) {
    enum { LOG10_OF_2 = 1233, LOG_SHIFT = 12 };
    Limb high = (Limb)(coefficient >> LIMB_BITS);
    size_t bits = high ? LIMB_BITS + limb_bit_length(high) : limb_bit_length((Limb)coefficient | 1);
    int64_t least = (int64_t)(bits * LOG10_OF_2 >> LOG_SHIFT);
    return least + ((coefficient | 1) >= WIDE_TENS[least]);
}

// Without its last `count` digits, which go to `*dropped`.
ALWAYS_INLINE UnsignedWide split_wide(UnsignedWide coefficient, int64_t count, UnsignedWide *dropped) {
    UnsignedWide unit = WIDE_TENS[count];
    UnsignedWide kept = (coefficient | unit) >> LIMB_BITS ? coefficient / unit : (Limb)coefficient / (Limb)unit;
    *dropped = coefficient - kept * unit;
    return kept;
}

// The product of two such coefficients.
typedef struct {
    UnsignedWide high, low;
} Product;

// Both are below 2**127, so the middle terms cannot overflow.
ALWAYS_INLINE Product multiply_wide(UnsignedWide a, UnsignedWide b) {
    UnsignedWide a_high = a >> LIMB_BITS, a_low = (Limb)a;
    UnsignedWide b_high = b >> LIMB_BITS, b_low = (Limb)b;
    UnsignedWide bottom = a_low * b_low;
    UnsignedWide middle = a_high * b_low + a_low * b_high + (bottom >> LIMB_BITS);
    return (Product){a_high * b_high + (middle >> LIMB_BITS), middle << LIMB_BITS | (Limb)bottom};
}

// A product has as many digits as its factors together, or one fewer.
ALWAYS_INLINE int64_t count_product_digits(Product product, int64_t a_digits, int64_t b_digits) {
    if (product.high == 0) return count_wide_digits(product.low);
    Product power = multiply_wide(WIDE_TENS[a_digits], WIDE_TENS[b_digits - 1]);
    return a_digits + b_digits - (product.high < power.high + (product.low < power.low));
}

// Divides in place and gives the remainder. The quotient must fit three limbs.
ALWAYS_INLINE Limb divide_product(Product *product, Limb divisor) {
    Limb rest = (Limb)product->high;
    product->high = product->high < divisor ? 0 : divide_pair((Limb)(product->high >> LIMB_BITS), rest, divisor, &rest);
    Limb upper = divide_pair(rest, (Limb)(product->low >> LIMB_BITS), divisor, &rest);
    Limb lower = divide_pair(rest, (Limb)product->low, divisor, &rest);
    product->low = (UnsignedWide)upper << LIMB_BITS | lower;
    return rest;
}

// Like split_wide. Neither part may have more than WIDE_DIGITS digits.
ALWAYS_INLINE UnsignedWide split_product(Product product, int64_t count, UnsignedWide *dropped) {
    enum { LIMB_DIGITS = 19 };
    Limb first_unit = (Limb)WIDE_TENS[MIN(count, LIMB_DIGITS)];
    *dropped = divide_product(&product, first_unit);
    if (count > LIMB_DIGITS) {
        *dropped += (UnsignedWide)first_unit * divide_product(&product, (Limb)WIDE_TENS[count - LIMB_DIGITS]);
    }
    return product.low;
}
