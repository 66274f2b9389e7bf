// int and bool.
#include <limits.h>

#include "capi/values/values.h"
#include "object/int/limbs.h"
#include "object/name.h"
#include "object/number_text.h"
#include "object/upcalls.h"

// Making

API PyObject *PyBool_FromLong(long flag) { return as_object(bool_from(flag)); }

API PyObject *PyLong_FromLong(long n) { return to_c(int_from(current_thread, n)); }
API_ALIAS(PyLong_FromLongLong, PyLong_FromLong);
API_ALIAS(PyLong_FromSsize_t, PyLong_FromLong);
API_ALIAS(_PyLong_FromTime_t, PyLong_FromLong);

API PyObject *PyLong_FromUnsignedLong(unsigned long n) { return to_c(int_from_unsigned(current_thread, n)); }
API_ALIAS(PyLong_FromUnsignedLongLong, PyLong_FromUnsignedLong);
API_ALIAS(PyLong_FromSize_t, PyLong_FromUnsignedLong);

API PyObject *PyLong_FromVoidPtr(void *address) { return PyLong_FromUnsignedLong((uintptr_t)address); }
API PyObject *PyLong_FromDouble(double number) { return to_c(int_from_double(current_thread, number)); }

API PyObject *_PyLong_FromByteArray(const unsigned char *bytes, size_t length, int is_little_endian, int is_signed) {
    return to_c(int_from_bytes(current_thread, bytes, length, is_little_endian, is_signed));
}

static Value check_base(Thread *t, int base) {
    if (base == 0 || (base >= 2 && base <= NOT_A_DIGIT)) return VALUE_NONE;
    return raise_error(t, &value_error_type, "int() arg 2 must be >= 2 and <= 36");
}

API PyObject *PyLong_FromString(const char *text, const char **end, int base) {
    TRY_OR(NULL, check_base(current_thread, base));
    size_t length = strlen(text);
    Value result = int_from_text(current_thread, text, length, base);
    if (end) *end = is_error(result) ? text : text + length;
    return to_c(result);
}

API PyObject *PyLong_FromUnicodeObject(PyObject *text, int base) {
    EXPECT(NULL, is_str(value_of(text)));
    TRY_OR(NULL, check_base(current_thread, base));
    return to_c(int_from_text_value(current_thread, value_of(text), base));
}

// These three give an int whose digits and sign the caller may go on to write, so never a shared one.

API PyObject *_PyLong_New(Py_ssize_t digit_count) {
    DigitInt *result = AS(DigitInt, TRY_OR(NULL, object_new(current_thread, &int_type, MAX(digit_count, 1))));
    result->tag = digit_count == 0 ? INT_IS_ZERO : (size_t)digit_count << INT_LENGTH_SHIFT;
    return &result->header;
}

API PyObject *_PyLong_FromDigits(int is_negative, Py_ssize_t digit_count, const uint32_t *digits) {
    DigitInt *result = (DigitInt *)_PyLong_New(digit_count);
    if (!result || digit_count == 0) return (PyObject *)result;
    memcpy(result->digits, digits, digit_count * sizeof *digits);
    if (is_negative) result->tag |= INT_IS_NEGATIVE;
    return &result->header;
}

API PyObject *_PyLong_Copy(PyObject *integer) {
    return as_object(TRY_OR(NULL, digit_int_new(current_thread, &int_type, from_c(integer))));
}

// Reading through __index__

ALWAYS_INLINE Value index_from_c(Thread *t, PyObject *object) {
    return object ? index_of(t, from_c(object)) : raise_bad_internal_call(t);
}

API long PyLong_AsLongAndOverflow(PyObject *object, int *overflow) {
    *overflow = 0;
    long result;
    OWNED Value integer = TRY_OR(-1, index_from_c(current_thread, object));
    if (LIKELY(is_small_int(integer))) return small_int_value(integer);
    if (int_fits_int64(integer, &result)) return result;
    *overflow = int_sign(integer);
    return -1;
}
API_ALIAS(PyLong_AsLongLongAndOverflow, PyLong_AsLongAndOverflow);

ALWAYS_INLINE long read_signed(PyObject *object, const char *complaint) {
    Value plain = from_c(object);
    if (LIKELY(is_small_int(plain))) return small_int_value(plain);
    int overflow;
    long result = PyLong_AsLongAndOverflow(object, &overflow);
    return overflow ? status_to_c(raise_error(current_thread, &overflow_error_type, complaint)) : result;
}

API long PyLong_AsLong(PyObject *object) { return read_signed(object, "Python int too large to convert to C long"); }
API long long PyLong_AsLongLong(PyObject *object) { return read_signed(object, "int too big to convert"); }
API long _PyLong_AsTime_t(PyObject *object) {
    return read_signed(object, "timestamp out of range for platform time_t");
}

API int _PyLong_AsInt(PyObject *object) {
    int result;
    TRY_OR(-1, int_to_int(current_thread, from_c(object), &result));
    return result;
}

API unsigned long PyLong_AsUnsignedLongMask(PyObject *object) {
    OWNED Value integer = TRY_OR(ULONG_MAX, index_from_c(current_thread, object));
    return int_low_bits(integer);
}
API_ALIAS(PyLong_AsUnsignedLongLongMask, PyLong_AsUnsignedLongMask);

// Reading ints alone

// Borrowed.
ALWAYS_INLINE Value require_int(Thread *t, PyObject *object) {
    if (!object) return raise_bad_internal_call(t);
    return is_int(value_of(object)) ? from_c(object) : raise_error(t, &type_error_type, "an integer is required");
}

API Py_ssize_t PyLong_AsSsize_t(PyObject *object) {
    Value integer = TRY_OR(-1, require_int(current_thread, object));
    if (LIKELY(is_small_int(integer))) return small_int_value(integer);
    Py_ssize_t result;
    TRY_OR(-1, int_to_size(current_thread, integer, &result));
    return result;
}

ALWAYS_INLINE unsigned long read_unsigned(PyObject *object, const char *if_negative, const char *if_large) {
    Value integer = TRY_OR(ULONG_MAX, require_int(current_thread, object));
    if (LIKELY(is_small_int(integer) && small_int_value(integer) >= 0)) return small_int_value(integer);
    uint64_t result;
    if (int_fits_uint64(integer, &result)) return result;
    return status_to_c(
        raise_error(current_thread, &overflow_error_type, int_sign(integer) < 0 ? if_negative : if_large));
}

API unsigned long PyLong_AsUnsignedLong(PyObject *object) {
    return read_unsigned(object, "can't convert negative value to unsigned int",
                         "Python int too large to convert to C unsigned long");
}

API unsigned long long PyLong_AsUnsignedLongLong(PyObject *object) {
    return read_unsigned(object, "can't convert negative int to unsigned", "int too big to convert");
}

API size_t PyLong_AsSize_t(PyObject *object) {
    return read_unsigned(object, "can't convert negative value to size_t",
                         "Python int too large to convert to C size_t");
}

API void *PyLong_AsVoidPtr(PyObject *object) {
    bool is_negative = is_int(value_of(object)) && int_sign(value_of(object)) < 0;
    uintptr_t address = is_negative ? (uintptr_t)PyLong_AsLong(object) : PyLong_AsUnsignedLong(object);
    return address == UINTPTR_MAX && error_is_pending(current_thread) ? NULL : (void *)address;
}

API double PyLong_AsDouble(PyObject *object) {
    double result;
    TRY_OR(-1, int_to_double(current_thread, TRY_OR(-1, require_int(current_thread, object)), &result));
    return result;
}

API int _PyLong_AsByteArray(PyObject *integer, unsigned char *bytes, size_t length, int is_little_endian,
                            int is_signed) {
    return status_to_c(int_to_bytes(current_thread, from_c(integer), bytes, length, is_little_endian, is_signed));
}

API int _PyLong_Sign(PyObject *integer) { return int_sign(value_of(integer)); }
API size_t _PyLong_NumBits(PyObject *integer) { return int_bit_length(value_of(integer)); }
API double _PyLong_Frexp(PyObject *integer, Py_ssize_t *exponent) { return int_to_fraction(from_c(integer), exponent); }

API int PyUnstable_Long_IsCompact(const DigitInt *integer) { return integer->tag >> INT_LENGTH_SHIFT <= 1; }
API Py_ssize_t PyUnstable_Long_CompactValue(PyObject *integer) { return (Py_ssize_t)int_low_bits(value_of(integer)); }

// Arithmetic

API PyObject *_PyLong_GCD(PyObject *left, PyObject *right) {
    return to_c(int_gcd(current_thread, from_c(left), from_c(right)));
}

API PyObject *_PyLong_Lshift(PyObject *integer, size_t count) {
    return to_c(int_left_shift(current_thread, from_c(integer), small_int(MIN(count, (size_t)SMALL_INT_MAX))));
}

API PyObject *_PyLong_Rshift(PyObject *integer, size_t count) {
    return to_c(int_right_shift(current_thread, from_c(integer), small_int(MIN(count, (size_t)SMALL_INT_MAX))));
}

API PyObject *PyLong_GetInfo(void) { return to_c(import_attribute(current_thread, "sys", NAME(int_info))); }
