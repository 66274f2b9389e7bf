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
