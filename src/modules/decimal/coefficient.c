// Coefficients as runs of decimal digits: counting them, splitting them off, and adding and stripping zeros.
#include <math.h>

#include "modules/decimal/number.h"
#include "modules/decimal/wide.h"
#include "object/ascii.h"
#include "object/number_text.h"

enum { SMALL_DIGITS = 18, KEPT_POWERS = 256 };

#define TEN_TO_THE_12 ((UnsignedWide)1000000000000)
#define THREE_TENS(first) (first), (first)*10, (first)*100
#define TWELVE_TENS(first) \
    THREE_TENS(first), THREE_TENS((first)*1000), THREE_TENS((first)*1000000), THREE_TENS((first)*1000000000)
const UnsignedWide WIDE_TENS[WIDE_DIGITS + 1] = {
    TWELVE_TENS((UnsignedWide)1),
    TWELVE_TENS(TEN_TO_THE_12),
    TWELVE_TENS((TEN_TO_THE_12 * TEN_TO_THE_12)),
    THREE_TENS((TEN_TO_THE_12 * TEN_TO_THE_12 * TEN_TO_THE_12)),
};

// The usual ones are kept for good, and of the others the last that was asked for.
Value power_of_ten(Thread *t, int64_t exponent) {
    static Value kept[KEPT_POWERS + 1];
    static int64_t last_exponent;
    Value *entry = &kept[MIN(exponent, KEPT_POWERS)];
    if (UNLIKELY(is_empty(*entry) || (exponent >= KEPT_POWERS && exponent != last_exponent))) {
        if (!fits_small_int(exponent)) return raise_memory_error(t);
        replace(entry, TRY(int_power(t, small_int(10), small_int(exponent))));
        if (exponent >= KEPT_POWERS) last_exponent = exponent;
    }
    return retain(*entry);
}

// The logarithm of the leading limbs settles it, unless that is all but whole or the power is at hand.
Value count_digits(Thread *t, Value coefficient) {
    Wide wide;
    if (as_wide(coefficient, &wide)) return small_int(count_wide_digits(wide));
    OPERAND(operand, coefficient);
    size_t top = operand.length - 1;
    int64_t least = (int64_t)((double)(top * LIMB_BITS + limb_bit_length(operand.limbs[top])) * (M_LN2 / M_LN10));
    if (least >= KEPT_POWERS) {
        double leading = (double)operand.limbs[top] + (double)operand.limbs[top - 1] * 0x1p-64;
        double logarithm = log10(leading) + (double)(top * LIMB_BITS) * (M_LN2 / M_LN10);
        least = (int64_t)(logarithm + 0.5);
        if (fabs(logarithm - (double)least) > 1e-4) return small_int((int64_t)logarithm + 1);
    }
    OWNED Value power = TRY(power_of_ten(t, least));
    return small_int(least + (int_compare(coefficient, power) >= 0));
}

Value append_zeros(Thread *t, Value coefficient, int64_t count) {
    if (count == 0 || is_nought(coefficient)) return retain(coefficient);
    Wide wide;
    if (as_wide(coefficient, &wide) && count <= WIDE_DIGITS - count_wide_digits(wide)) {
        return int_from_magnitude(t, wide * WIDE_TENS[count], false);
    }
    OWNED Value power = TRY(power_of_ten(t, count));
    return int_multiply(t, coefficient, power);
}

// A limb's base is one more than a multiple of five, so the sum of the limbs leaves the same remainder by five.
static Limb last_digit(const Operand *operand) {
    UnsignedWide sum = 0;
    for (size_t i = 0; i < operand->length; i++) sum += operand->limbs[i];
    Limb rest = (Limb)(sum % 5);
    return rest % 2 == operand->limbs[0] % 2 ? rest : rest + 5;
}

// A sum that carries loses one digit, so that case is worth doing with no division. If 5q = n and 5f = base - 1,
// then q = q * base - n * f, which gives each limb of q from the one below it. Halving q does the rest.
static Value split_last_digit(Thread *t, Value coefficient, Value *high, Value *low) {
    const Limb fifth = UINT64_MAX / 5;
    OPERAND(operand, coefficient);
    BigInt *quotient = TRY_ALLOCATE(t, big_int_allocate(operand.length));
    Limb digit = last_digit(&operand);
    Limb running = digit % 5 * fifth;
    for (size_t i = 0; i < operand.length; i++) {
        UnsignedWide term = (UnsignedWide)operand.limbs[i] * fifth;
        bool borrows = __builtin_sub_overflow(running, (Limb)term, &running);
        quotient->limbs[i] = running;
        running = running - (Limb)(term >> LIMB_BITS) - borrows;
    }
    mpn_rshift(quotient->limbs, quotient->limbs, (mp_size_t)operand.length, 1);
    *low = small_int((int64_t)digit);
    *high = big_int_finish(quotient, operand.length, false);
    return VALUE_NONE;
}

Value split_digits(Thread *t, Value coefficient, int64_t count, Value *high, Value *low) {
    if (count == 1 && !is_small_int(coefficient)) return split_last_digit(t, coefficient, high, low);
    if (count > SMALL_DIGITS && (size_t)count > int_bit_length(coefficient)) {
        *high = small_int(0);
        *low = retain(coefficient);
        return VALUE_NONE;
    }
    OWNED Value power = TRY(power_of_ten(t, count));
    return int_divide(t, coefficient, power, high, low);
}

Value last_digits(Thread *t, Value coefficient, int64_t count) {
    Value high, low;
    TRY(split_digits(t, coefficient, count, &high, &low));
    release(high);
    return low;
}

static Value strip_wide_zeros(Thread *t, UnsignedWide rest, int64_t most, int64_t *count) {
    enum { FIRST_STEP = 16 };
    for (int64_t step = FIRST_STEP; step > 0;) {
        UnsignedWide dropped = 1;
        UnsignedWide kept =
            *count + step <= most && (Limb)rest % (1U << step) == 0 ? split_wide(rest, step, &dropped) : 0;
        if (dropped == 0) {
            rest = kept;
            *count += step;
        }
        if (dropped != 0 || step < FIRST_STEP) step /= 2;
    }
    return int_from_magnitude(t, rest, false);
}

// There are no more decimal zeros than binary ones. Their number is found a bit at a time, from the top.
Value strip_zeros(Thread *t, Value coefficient, int64_t most, int64_t *count) {
    *count = 0;
    Wide wide;
    if (as_wide(coefficient, &wide)) return strip_wide_zeros(t, wide, most, count);
    OPERAND(operand, coefficient);
    int64_t twos = (int64_t)mpn_scan1(operand.limbs, 0);
    most = MIN(most, twos);
    OWNED Value rest = retain(coefficient);
    for (int64_t step = most <= 0 ? 0 : INT64_C(1) << (limb_bit_length(most) - 1); step > 0; step /= 2) {
        if (*count + step > most) continue;
        OWNED Value high = VALUE_EMPTY;
        OWNED Value low = VALUE_EMPTY;
        TRY(split_digits(t, rest, step, &high, &low));
        if (!is_nought(low)) continue;
        replace(&rest, take(&high));
        *count += step;
    }
    return take(&rest);
}

Value coefficient_append(Thread *t, Buffer *text, Value coefficient) {
    return int_append_all_digits(t, text, coefficient, DECIMAL_BASE);
}

Value coefficient_read(Thread *t, const char *digits, size_t count) {
    if (count > SMALL_DIGITS) return int_from_digits(t, digits, digits + count, DECIMAL_BASE, false);
    int64_t number = 0;
    for (size_t i = 0; i < count; i++) number = number * 10 + (digits[i] - '0');
    return small_int(number);
}
