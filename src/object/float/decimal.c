// Doubles to decimal digits and back, always correctly rounded.
//
// The shortest digits come from Giulietti's Schubfach method: scale the interval of reals that round to the double
// by a power of ten that leaves it one to ten units wide, and see which multiple of ten, or else of one, lies inside.
// A given number of digits comes from exact integer arithmetic, in 128 bits if those suffice and else in GMP.
#include "object/float/decimal.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

#include "object/int/limbs.h"
#include "object/number_text.h"

enum { FRACTION_BITS = DBL_MANT_DIG - 1, LEAST_EXPONENT = DBL_MIN_EXP - DBL_MANT_DIG };
#define HIDDEN_BIT ((Limb)1 << FRACTION_BITS)

// mantissa times 2**exponent.
typedef struct {
    Limb mantissa;
    int exponent;
} Binary;

static Binary binary_of(double number) {
    Limb bits;
    number = fabs(number);
    memcpy(&bits, &number, sizeof bits);
    int biased = (int)(bits >> FRACTION_BITS);
    if (biased == 0) return (Binary){bits, LEAST_EXPONENT};
    return (Binary){bits % HIDDEN_BIT + HIDDEN_BIT, LEAST_EXPONENT + biased - 1};
}

// Logarithms in fixed point, whose floors are exact over the range of a double.
enum { LOG_SHIFT = 22, LOG10_OF_2 = 1262611, LOG10_OF_4_THIRDS = 524031, LOG2_OF_10 = 13933176 };
static int floor_log10_of_power_of_two(int exponent) { return (int)((int64_t)exponent * LOG10_OF_2 >> LOG_SHIFT); }
static int floor_log2_of_power_of_ten(int exponent) { return (int)((int64_t)exponent * LOG2_OF_10 >> LOG_SHIFT); }

enum { MAX_LIMB_POWER_OF_FIVE = 27 };

static Limb power_of_five(int exponent) {
    Limb power = 1;
    for (Limb square = 5; exponent > 0; exponent /= 2, square *= square) {
        if (exponent % 2 == 1) power *= square;
    }
    return power;
}

// Makes numerator / denominator equal to mantissa times 2**twos times 5**fives.
static void make_fraction(mpz_t numerator, mpz_t denominator, Limb mantissa, int twos, int fives) {
    mpz_ui_pow_ui(numerator, 5, MAX(fives, 0));
    mpz_ui_pow_ui(denominator, 5, MAX(-fives, 0));
    mpz_mul_ui(numerator, numerator, mantissa);
    mpz_mul_2exp(numerator, numerator, MAX(twos, 0));
    mpz_mul_2exp(denominator, denominator, MAX(-twos, 0));
}

// Sets the digits to the text from `start` to `end`, an integer that is the number times 10**scale.
// Returns how many digits that has, final zeros included.
static int set_digits(Decimal *decimal, const char *start, const char *end, int scale) {
    int length = *start == '0' ? 0 : (int)(end - start);
    decimal->digits = start;
    decimal->point = length == 0 ? 1 : length - scale;
    for (decimal->count = length; decimal->count > 0 && start[decimal->count - 1] == '0';) decimal->count--;
    return length;
}

static int set_limb(Decimal *decimal, Limb scaled, int scale) {
    char *end = decimal->storage + UINT64_DECIMAL_DIGITS;
    return set_digits(decimal, write_decimal_backward(end, scaled), end, scale);
}

// The shortest digits

// The first 128 bits of 10**exponent, rounded up. Each is worked out when it is first needed.
static UnsignedWide leading_bits_of_power_of_ten(int exponent) {
    enum { LEAST = -292, GREATEST = 324 };
    static UnsignedWide known[GREATEST - LEAST + 1];
    UnsignedWide *entry = &known[exponent - LEAST];
    if (UNLIKELY(*entry == 0)) {
        GMP_INTEGER(numerator);
        GMP_INTEGER(denominator);
        make_fraction(numerator, denominator, 1, exponent + WIDE_BITS - 1 - floor_log2_of_power_of_ten(exponent),
                      exponent);
        mpz_cdiv_q(numerator, numerator, denominator);
        *entry = (UnsignedWide)mpz_getlimbn(numerator, 1) << LIMB_BITS | mpz_getlimbn(numerator, 0);
    }
    return *entry;
}

// The top limb of the product, made odd if it is inexact, so that comparisons with even numbers are exact.
static Limb multiply_to_odd(UnsignedWide power, Limb factor) {
    UnsignedWide low = (UnsignedWide)(Limb)power * factor;
    UnsignedWide high = (power >> LIMB_BITS) * factor + (low >> LIMB_BITS);
    return (Limb)(high >> LIMB_BITS) | ((Limb)high > 1);
}

// All three are in quarters of a unit. The ends belong to the interval.
typedef struct {
    Limb lower, middle, upper;
} Interval;

static Limb choose_within(Interval interval) {
    enum { UNIT = 4 };
    Limb below = interval.middle / UNIT;
    if (below >= 10) {
        Limb round_below = below - below % 10;
        bool has_below = interval.lower <= round_below * UNIT;
        bool has_above = (round_below + 10) * UNIT <= interval.upper;
        if (has_below != has_above) return has_below ? round_below : round_below + 10;
    }
    bool has_below = interval.lower <= below * UNIT;
    bool has_above = (below + 1) * UNIT <= interval.upper;
    if (has_below != has_above) return below + has_above;
    Limb halfway = below * UNIT + UNIT / 2;
    return below + (interval.middle > halfway || (interval.middle == halfway && below % 2 == 1));
}

void decimal_shortest(Decimal *decimal, double number) {
    number = fabs(number);
    if (number < (double)HIDDEN_BIT && number == (double)(int64_t)number) {
        set_limb(decimal, (Limb)(int64_t)number, 0);
        return;
    }
    Binary binary = binary_of(number);
    // Below a power of two, the doubles lie twice as close.
    bool is_lopsided = binary.mantissa == HIDDEN_BIT && binary.exponent > LEAST_EXPONENT;
    int scale = -(int)(((int64_t)binary.exponent * LOG10_OF_2 - (is_lopsided ? LOG10_OF_4_THIRDS : 0)) >> LOG_SHIFT);
    int shift = binary.exponent + floor_log2_of_power_of_ten(scale) + 1;
    UnsignedWide power = leading_bits_of_power_of_ten(scale);
    Limb quarters = 4 * binary.mantissa;
    Limb excludes_ends = binary.mantissa % 2;  // A tie rounds to the even mantissa.
    Interval interval = {
        multiply_to_odd(power, (quarters - 2 + is_lopsided) << shift) + excludes_ends,
        multiply_to_odd(power, quarters << shift),
        multiply_to_odd(power, (quarters + 2) << shift) - excludes_ends,
    };
    set_limb(decimal, choose_within(interval), scale);
}

// A given number of digits

// The number times 10**scale, rounded; or false if that cannot be done in two limbs.
static bool scale_within_limbs(Binary binary, int scale, Limb *result) {
    int shift = -(binary.exponent + scale);
    if (scale < 0 || scale > MAX_LIMB_POWER_OF_FIVE || shift <= 0 || shift >= WIDE_BITS) return false;
    UnsignedWide product = (UnsignedWide)binary.mantissa * power_of_five(scale);
    UnsignedWide whole = product >> shift;
    UnsignedWide rest = product - (whole << shift);
    UnsignedWide half = (UnsignedWide)1 << (shift - 1);
    whole += rest > half || (rest == half && whole % 2 == 1);
    *result = (Limb)whole;
    return whole <= UINT64_MAX;
}

// Returns as set_digits does.
static int set_scaled(Decimal *decimal, Binary binary, int scale) {
    Limb limb = 0;
    if (binary.mantissa == 0 || scale_within_limbs(binary, scale, &limb)) return set_limb(decimal, limb, scale);
    GMP_INTEGER(whole);
    GMP_INTEGER(denominator);
    GMP_INTEGER(rest);
    make_fraction(whole, denominator, binary.mantissa, binary.exponent + scale, scale);
    mpz_tdiv_qr(whole, rest, whole, denominator);
    mpz_mul_2exp(rest, rest, 1);
    int order = mpz_cmp(rest, denominator);
    if (order > 0 || (order == 0 && mpz_odd_p(whole))) mpz_add_ui(whole, whole, 1);
    char *text = mpz_get_str(decimal->storage, 10, whole);
    return set_digits(decimal, text, text + strlen(text), scale);
}

void decimal_with_places(Decimal *decimal, double number, int places) {
    set_scaled(decimal, binary_of(number), MAX(-MAX_WHOLE_DIGITS - 1, MIN(places, MAX_FRACTION_DIGITS)));
}

void decimal_with_digits(Decimal *decimal, double number, int count) {
    Binary binary = binary_of(number);
    // This takes the first digit to be in the right place or one too low; a second try mends the latter.
    int first_place = floor_log10_of_power_of_two(binary.exponent + (int)limb_bit_length(binary.mantissa) - 1);
    int scale = (int)MIN((int64_t)count - 1 - first_place, MAX_FRACTION_DIGITS);
    if (set_scaled(decimal, binary, scale) > count) set_scaled(decimal, binary, scale - 1);
}

// Digits to a double

// mantissa times 10**exponent, for a mantissa that is not zero and a power of five that fits a limb.
static double double_from_limb(Limb mantissa, int exponent) {
    enum { MAX_EXACT_POWER_OF_TEN = 22 };
    Limb fives = power_of_five(abs(exponent));
    if (mantissa <= 2 * HIDDEN_BIT && abs(exponent) <= MAX_EXACT_POWER_OF_TEN) {
        double power = (double)fives * (double)((Limb)1 << abs(exponent));
        return exponent < 0 ? (double)mantissa / power : (double)mantissa * power;
    }
    if (exponent >= 0) return ldexp((double)((UnsignedWide)mantissa * fives), exponent);
    // The quotient has 62 or 63 bits, of which the lowest stands for the remainder.
    int shift = LIMB_BITS - 2 + (int)limb_bit_length(fives) - (int)limb_bit_length(mantissa);
    UnsignedWide dividend = (UnsignedWide)mantissa << MAX(shift, 0);
    Limb quotient = (Limb)(dividend / fives);
    return ldexp((double)(quotient | ((UnsignedWide)quotient * fives != dividend)), exponent - MAX(shift, 0));
}

double double_from_decimal(const char *digits, int count, int64_t point) {
    int64_t exponent = point - count;
    if (count < UINT64_DECIMAL_DIGITS && llabs(exponent) <= MAX_LIMB_POWER_OF_FIVE) {
        Limb mantissa = 0;
        for (int i = 0; i < count; i++) mantissa = mantissa * 10 + (Limb)(digits[i] - '0');
        return mantissa == 0 ? 0 : double_from_limb(mantissa, (int)exponent);
    }
    // Text with no decimal point reads the same in every locale.
    char text[sizeof((Decimal *)NULL)->storage + UINT64_DECIMAL_DIGITS + sizeof "0e-"];
    char *start = text + sizeof text;
    *--start = '\0';
    start = write_decimal_backward(start, magnitude_of(exponent));
    *--start = exponent < 0 ? '-' : '+';
    *--start = 'e';
    start = memcpy(start - count, digits, count);
    *--start = '0';
    return strtod(start, NULL);
}
