// Complex numbers.
#pragma once
#include "object/type.h"

typedef struct {
    double real, imaginary;
} ComplexPair;

typedef struct {
    Object header;
    ComplexPair value;
} Complex;
PUBLIC_OFFSET(Complex, value, 16);
PUBLIC_SIZE(Complex, 32);

extern Type complex_type;

ALWAYS_INLINE bool is_complex(Value v) { return is_pointer(v) && is_instance_of(v, &complex_type); }
ALWAYS_INLINE bool is_exact_complex(Value v) { return has_type(v, &complex_type); }
ALWAYS_INLINE ComplexPair complex_value(Value v) { return AS(Complex, v)->value; }

// Whether it is a complex or has __index__, __int__ or __float__. Runs no Python code.
ALWAYS_INLINE bool acts_as_number(Value v) {
    const TypeTable *table = table_of(v);
    return table->to_index || table->to_int || table->to_float || is_complex(v);
}

Value complex_from(Thread *t, double real, double imaginary);
// Through __complex__, __float__ or __index__.
Value number_to_complex(Thread *t, Value v, ComplexPair *result);
ComplexPair complex_product(ComplexPair a, ComplexPair b);
// False for zero to a negative or complex power.
bool complex_power_by_polar_form(ComplexPair base, ComplexPair exponent, ComplexPair *result);
// False if `right` is zero.
bool complex_quotient(ComplexPair left, ComplexPair right, ComplexPair *result);
// False if the magnitude of a finite number overflows.
bool complex_magnitude(ComplexPair number, double *result);
Value complex_power(Thread *t, ComplexPair base, ComplexPair exponent);
