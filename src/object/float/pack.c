// Doubles to and from the bytes of IEEE 754's binary16, binary32 and binary64.
#include <math.h>

#include "base/integer.h"
#include "object/error.h"
#include "object/float.h"

enum {
    HALF_FRACTION_BITS = 10,
    HALF_LEAST_EXPONENT = -14,
    HALF_INFINITY = 0x7C00,
    HALF_NAN = 0x7E00,
    HALF_SIGN = 0x8000,
};

// HALF_INFINITY or more if it overflows. A mantissa that rounds up carries into the exponent, as it should.
static unsigned half_from_finite(double magnitude) {
    if (magnitude == 0) return 0;
    int exponent = MAX(ilogb(magnitude), HALF_LEAST_EXPONENT);
    unsigned mantissa = (unsigned)nearbyint(ldexp(magnitude, HALF_FRACTION_BITS - exponent));
    return ((unsigned)(exponent - HALF_LEAST_EXPONENT) << HALF_FRACTION_BITS) + mantissa;
}

static double half_to_double(unsigned bits) {
    unsigned magnitude = bits & ~HALF_SIGN;
    double sign = bits & HALF_SIGN ? -1 : 1;
    if (magnitude >= HALF_INFINITY) return copysign(magnitude == HALF_INFINITY ? INFINITY : NAN, sign);
    unsigned steps = MAX(magnitude >> HALF_FRACTION_BITS, 1) - 1;
    unsigned mantissa = magnitude - (steps << HALF_FRACTION_BITS);
    return sign * ldexp(mantissa, (int)steps + HALF_LEAST_EXPONENT - HALF_FRACTION_BITS);
}

static Value raise_too_large(Thread *t, char format) {
    return raise_error(t, &overflow_error_type, "float too large to pack with %c format", format);
}

Value double_pack(Thread *t, double number, void *bytes, size_t size, bool is_little_endian) {
    uint64_t bits;
    if (size == sizeof(double)) {
        memcpy(&bits, &number, sizeof number);
    } else if (size == sizeof(float)) {
        float single = (float)number;
        if (isinf(single) && !isinf(number)) return raise_too_large(t, 'f');
        uint32_t single_bits;
        memcpy(&single_bits, &single, sizeof single);
        bits = single_bits;
    } else {
        bits = isnan(number) ? HALF_NAN : isinf(number) ? HALF_INFINITY : half_from_finite(fabs(number));
        if (isfinite(number) && bits >= HALF_INFINITY) return raise_too_large(t, 'e');
        if (signbit(number)) bits |= HALF_SIGN;
    }
    integer_store(bytes, size, is_little_endian, bits);
    return VALUE_NONE;
}

double double_unpack(const void *bytes, size_t size, bool is_little_endian) {
    uint64_t bits = integer_load(bytes, size, is_little_endian);
    if (size == sizeof(double)) {
        double number;
        memcpy(&number, &bits, sizeof number);
        return number;
    }
    if (size != sizeof(float)) return half_to_double((unsigned)bits);
    uint32_t single_bits = (uint32_t)bits;
    float single;
    memcpy(&single, &single_bits, sizeof single);
    return single;
}
