// The _statistics module: the quantiles of the normal distribution, by Wichura's algorithm AS 241.
#include <math.h>

#include "object/error.h"
#include "object/float.h"
#include "object/module.h"

// Two polynomials, from the highest power down.
enum { TERM_COUNT = 8 };
typedef struct {
    double numerator[TERM_COUNT], denominator[TERM_COUNT];
} Ratio;

// The published approximations, and where each takes over.
static const Ratio CENTRE = {
    {2.5090809287301226727e+3, 3.3430575583588128105e+4, 6.7265770927008700853e+4, 4.5921953931549871457e+4,
     1.3731693765509461125e+4, 1.9715909503065514427e+3, 1.3314166789178437745e+2, 3.3871328727963666080e+0},
    {5.2264952788528545610e+3, 2.8729085735721942674e+4, 3.9307895800092710610e+4, 2.1213794301586595867e+4,
     5.3941960214247511077e+3, 6.8718700749205790830e+2, 4.2313330701600911252e+1, 1.0},
};
static const Ratio TAIL = {
    {7.74545014278341407640e-4, 2.27238449892691845833e-2, 2.41780725177450611770e-1, 1.27045825245236838258e+0,
     3.64784832476320460504e+0, 5.76949722146069140550e+0, 4.63033784615654529590e+0, 1.42343711074968357734e+0},
    {1.05075007164441684324e-9, 5.47593808499534494600e-4, 1.51986665636164571966e-2, 1.48103976427480074590e-1,
     6.89767334985100004550e-1, 1.67638483018380384940e+0, 2.05319162663775882187e+0, 1.0},
};
static const Ratio FAR_TAIL = {
    {2.01033439929228813265e-7, 2.71155556874348757815e-5, 1.24266094738807843860e-3, 2.65321895265761230930e-2,
     2.96560571828504891230e-1, 1.78482653991729133580e+0, 5.46378491116411436990e+0, 6.65790464350110377720e+0},
    {2.04426310338993978564e-15, 1.42151175831644588870e-7, 1.84631831751005468180e-5, 7.86869131145613259100e-4,
     1.48753612908506148525e-2, 1.36929880922735805310e-1, 5.99832206555887937690e-1, 1.0},
};
#define CENTRE_REACH 0.425
#define CENTRE_REACH_SQUARED 0.180625
#define TAIL_START 1.6
#define FAR_TAIL_START 5.0

static double polynomial(const double *coefficients, double x) {
    double sum = coefficients[0];
    for (int i = 1; i < TERM_COUNT; i++) sum = sum * x + coefficients[i];
    return sum;
}

static double scaled_ratio(const Ratio *ratio, double x, double scale) {
    return polynomial(ratio->numerator, x) * scale / polynomial(ratio->denominator, x);
}

static double standard_quantile(double p) {
    double excess = p - 0.5;
    if (fabs(excess) <= CENTRE_REACH) return scaled_ratio(&CENTRE, CENTRE_REACH_SQUARED - excess * excess, excess);
    double depth = sqrt(-log(fmin(p, 1 - p)));
    double sign = copysign(1, excess);
    return depth <= FAR_TAIL_START ? scaled_ratio(&TAIL, depth - TAIL_START, sign)
                                   : scaled_ratio(&FAR_TAIL, depth - FAR_TAIL_START, sign);
}

static Value statistics_quantile(Thread *t, Value module, const Arg *args) {
    double p = args[0].real;
    if (p <= 0 || p >= 1) return raise_error(t, &value_error_type, "inv_cdf undefined for these parameters");
    return float_from(t, args[1].real + standard_quantile(p) * args[2].real);
}

static const Method statistics_functions[] = {
    {"_normal_dist_inv_cdf(p: float, mu: float, sigma: float, /)", statistics_quantile,
     "The value below which a normal variable falls with probability p."},
    {0},
};

NATIVE_MODULE(_statistics, .doc = "The native part of the statistics module.", .functions = statistics_functions);
