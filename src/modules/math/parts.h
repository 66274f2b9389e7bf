// The parts of the math module, and what cmath shares with it.
#pragma once
#include "object/complex.h"
#include "object/module.h"

extern const Method math_integer_functions[], math_sum_functions[];

// What it means when a function makes an infinity from finite numbers.
typedef enum { MAY_OVERFLOW, HAS_POLES } Infinities;

COLD Value raise_domain_error(Thread *t);
COLD Value raise_range_error(Thread *t);
// isclose.
Value numbers_are_close(Thread *t, ComplexPair a, ComplexPair b, double relative, double absolute);
// pi, e, tau, inf and nan.
Value math_add_constants(Thread *t, Value module);

// These give an infinity only for an overflow, and a NaN for a pole.
double gamma_of(double x);
double log_gamma_of(double x);
