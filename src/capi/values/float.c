// float and complex.
#include <errno.h>
#include <float.h>
#include <math.h>

#include "capi/values/values.h"
#include "object/float/text.h"
#include "object/name.h"
#include "object/upcalls.h"

API PyObject *PyFloat_FromDouble(double number) { return as_object(TRY_OR(NULL, float_box(current_thread, number))); }

API PyObject *PyFloat_FromString(PyObject *text) {
    Value result = float_from_text_value(current_thread, value_of(text));
    if (!is_empty(result)) return to_c(result);
    return to_c(raise_error(current_thread, &type_error_type,
                            "float() argument must be a string or a real number, not '%T'", value_of(text)));
}

API double PyFloat_AsDouble(PyObject *number) {
    if (UNLIKELY(!number)) return status_to_c(raise_unsuitable_argument(current_thread));
    if (LIKELY(number->type->flags & TYPE_FLOAT_SUBCLASS)) return ((Float *)number)->value;
    double result;
    TRY_OR(-1, number_to_double(current_thread, from_c(number), &result));
    return result;
}

API double PyFloat_GetMax(void) { return DBL_MAX; }
API double PyFloat_GetMin(void) { return DBL_MIN; }
API PyObject *PyFloat_GetInfo(void) { return to_c(import_attribute(current_thread, "sys", NAME(float_info))); }

#define PACKING(size)                                                                           \
    API int PyFloat_Pack##size(double number, char *bytes, int is_little_endian) {              \
        return status_to_c(double_pack(current_thread, number, bytes, size, is_little_endian)); \
    }                                                                                           \
    API double PyFloat_Unpack##size(const char *bytes, int is_little_endian) {                  \
        return double_unpack(bytes, size, is_little_endian);                                    \
    }
PACKING(2)
PACKING(4)
PACKING(8)

// Complex numbers. 3.12's Py_complex is a ComplexPair.

API PyObject *PyComplex_FromDoubles(double real, double imaginary) {
    return to_c(complex_from(current_thread, real, imaginary));
}

API PyObject *PyComplex_FromCComplex(ComplexPair number) {
    return PyComplex_FromDoubles(number.real, number.imaginary);
}

API double PyComplex_RealAsDouble(PyObject *number) {
    return is_complex(value_of(number)) ? complex_value(value_of(number)).real : PyFloat_AsDouble(number);
}

API double PyComplex_ImagAsDouble(PyObject *number) {
    return is_complex(value_of(number)) ? complex_value(value_of(number)).imaginary : 0;
}

API ComplexPair PyComplex_AsCComplex(PyObject *number) {
    if (is_complex(value_of(number))) return complex_value(value_of(number));
    const ComplexPair failure = {-1, 0};
    ComplexPair result;
    TRY_OR(failure, number_to_complex(current_thread, from_c(number), &result));
    return result;
}

// Arithmetic on pairs, which reports through errno and may run without the global lock.

API ComplexPair _Py_c_sum(ComplexPair a, ComplexPair b) {
    return (ComplexPair){a.real + b.real, a.imaginary + b.imaginary};
}
API ComplexPair _Py_c_diff(ComplexPair a, ComplexPair b) {
    return (ComplexPair){a.real - b.real, a.imaginary - b.imaginary};
}
API ComplexPair _Py_c_neg(ComplexPair a) { return (ComplexPair){-a.real, -a.imaginary}; }
API ComplexPair _Py_c_prod(ComplexPair a, ComplexPair b) { return complex_product(a, b); }

API ComplexPair _Py_c_quot(ComplexPair a, ComplexPair b) {
    ComplexPair result = {0, 0};
    if (!complex_quotient(a, b, &result)) errno = EDOM;
    return result;
}

API ComplexPair _Py_c_pow(ComplexPair base, ComplexPair exponent) {
    ComplexPair result = {1, 0};
    bool is_zeroth_power = exponent.real == 0 && exponent.imaginary == 0;
    if (!is_zeroth_power && !complex_power_by_polar_form(base, exponent, &result)) errno = EDOM;
    return result;
}

API double _Py_c_abs(ComplexPair number) {
    double result;
    errno = complex_magnitude(number, &result) ? 0 : ERANGE;
    return result;
}
