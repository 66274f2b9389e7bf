// The gamma function by Lanczos's approximation, with the parameters that give CPython's digits. The C library's
// own differs from it in the last places.
#include <math.h>

#include "modules/math/parts.h"

#define LANCZOS_G 6.024680040776729583740234375
#define TINY 1e-20  // Below this, gamma(x) is 1 / x.

// The series, as a ratio of polynomials with positive coefficients, from the constant term up.
static const double NUMERATOR[] = {
    23531376880.410759688572, 42919803642.649098768958, 35711959237.355668049440, 17921034426.037209699920,
    6039542586.3520280050643, 1439720407.3117216736632, 248874557.86205415651146, 31426415.585400194380614,
    2876370.6289353724412254, 186056.26539522349504029, 8071.6720023658162106380, 210.82427775157934587251,
    2.5066282746310002701649,
};
static const double DENOMINATOR[] = {
    0, 39916800, 120543840, 150917976, 105258076, 45995730, 13339535, 2637558, 357423, 32670, 1925, 66, 1,
};

// For a large x the polynomials are taken in 1 / x, so that they do not overflow.
static double polynomial(const double *coefficients, double x) {
    enum { LARGE = 5, COUNT = COUNT_OF(NUMERATOR) };
    double sum = 0;
    for (int i = 0; i < COUNT; i++) sum = x < LARGE ? sum * x + coefficients[COUNT - 1 - i] : sum / x + coefficients[i];
    return sum;
}

static double series(double x) { return polynomial(NUMERATOR, x) / polynomial(DENOMINATOR, x); }

// sin(pi * x) for a positive x, which is reduced exactly before it is multiplied.
static double sine_of_half_turns(double x) {
    x = fmod(x, 2);
    int quarter = (int)round(2 * x);
    double angle = M_PI * (x - quarter * 0.5);
    double value = quarter % 2 ? cos(angle) : sin(angle);
    return quarter == 2 || quarter == 3 ? -value : value;
}

static double exact_factorial(int n) {
    double product = 1;
    for (int factor = 2; factor <= n; factor++) product *= factor;
    return product;
}

double gamma_of(double x) {
    enum { LAST_EXACT = 23, POWER_OVERFLOWS_FROM = 140, OUT_OF_RANGE_FROM = 200 };
    double size = fabs(x);
    if (x == floor(x) && x <= LAST_EXACT) return x <= 0 ? NAN : exact_factorial((int)x - 1);
    if (isnan(x) || size < TINY) return 1 / x;
    if (size > OUT_OF_RANGE_FROM) return x > 0 ? INFINITY : -0.0 / sine_of_half_turns(size);

    double offset = LANCZOS_G - 0.5;
    double shifted = size + offset;
    double rounding_error = (shifted - fmax(size, offset)) - fmin(size, offset);
    double correction = rounding_error * LANCZOS_G / shifted;
    int steps = size < POWER_OVERFLOWS_FROM ? 1 : 2;
    double power = pow(shifted, (size - 0.5) / steps);
    double result =
        x > 0 ? series(size) / exp(shifted) : -M_PI / sine_of_half_turns(size) / size * exp(shifted) / series(size);
    result += (x > 0 ? correction : -correction) * result;
    while (steps-- > 0) result = x > 0 ? result * power : result / power;
    return result;
}

double log_gamma_of(double x) {
    double size = fabs(x);
    if (!isfinite(x)) return size;
    if (x == floor(x) && x <= 2) return x <= 0 ? NAN : 0;
    if (size < TINY) return -log(size);
    double result = log(series(size)) - LANCZOS_G + (size - 0.5) * (log(size + LANCZOS_G - 0.5) - 1);
    return x > 0 ? result : log(M_PI) - log(fabs(sine_of_half_turns(size))) - log(size) - result;
}
