#include <math.h>

#include "modules/decimal/number.h"
#include "object/int/limbs.h"
#include "object/number_text.h"

enum { SMALL_DIGITS = 18, KEPT_POWERS = 256 };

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

// The logarithm of the leading bits settles it, unless that is all but whole.
static Value count_many_digits(Thread *t, Value coefficient) {
    int64_t twos;
    double fraction = int_to_fraction(coefficient, &twos);
    long double logarithm = log10(fraction) + (long double)twos * (M_LN2l / M_LN10l);
    int64_t nearest = llrintl(logarithm);
    if (fabsl(logarithm - nearest) > 1e-6L) return small_int((int64_t)logarithm + 1);
    OWNED Value power = TRY(power_of_ten(t, nearest));
    return small_int(nearest + (int_compare(coefficient, power) >= 0));
}

Value count_digits(Thread *t, Value coefficient) {
    enum { LOG10_OF_2 = 1233, LOG_SHIFT = 12, EXACT_UP_TO_BITS = 512 };
    bool is_small = is_small_int(coefficient);
    size_t bits = is_small ? limb_bit_length(small_int_value(coefficient)) : int_bit_length(coefficient);
    if (bits > EXACT_UP_TO_BITS) return count_many_digits(t, coefficient);
    int64_t least = (int64_t)(bits * LOG10_OF_2 >> LOG_SHIFT);
    OWNED Value power = TRY(power_of_ten(t, least));
    bool has_more = is_small ? coefficient.bits >= power.bits : int_compare(coefficient, power) >= 0;
    return small_int(MAX(least + has_more, 1));
}

Value append_zeros(Thread *t, Value coefficient, int64_t count) {
    if (count == 0 || is_nought(coefficient)) return retain(coefficient);
    OWNED Value power = TRY(power_of_ten(t, count));
    return int_multiply(t, coefficient, power);
}

Value split_digits(Thread *t, Value coefficient, int64_t count, Value *high, Value *low) {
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

// There are no more decimal zeros than binary ones. Their number is found a bit at a time, from the top.
Value strip_zeros(Thread *t, Value coefficient, int64_t most, int64_t *count) {
    OPERAND(operand, coefficient);
    int64_t twos = (int64_t)mpn_scan1(operand.limbs, 0);
    most = MIN(most, twos);
    OWNED Value rest = retain(coefficient);
    *count = 0;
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
    return int_append_all_digits(t, text, coefficient, 10);
}

Value coefficient_read(Thread *t, const char *digits, size_t count) {
    if (count > SMALL_DIGITS) return int_from_digits(t, digits, digits + count, 10, false);
    int64_t number = 0;
    for (size_t i = 0; i < count; i++) number = number * 10 + (digits[i] - '0');
    return small_int(number);
}
