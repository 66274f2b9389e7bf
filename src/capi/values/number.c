// The number protocol.
#include "capi/values/values.h"
#include "object/ascii.h"

#define BINARY(name, operation, op)                                              \
    API PyObject *PyNumber_##name(PyObject *left, PyObject *right) {             \
        return to_c(operation(current_thread, op, from_c(left), from_c(right))); \
    }
#define OPERATOR(name, op)             \
    BINARY(name, binary_operation, op) \
    BINARY(InPlace##name, in_place_operation, op)

OPERATOR(Add, OP_ADD)
OPERATOR(Subtract, OP_SUBTRACT)
OPERATOR(Multiply, OP_MULTIPLY)
OPERATOR(MatrixMultiply, OP_MATRIX_MULTIPLY)
OPERATOR(FloorDivide, OP_FLOOR_DIVIDE)
OPERATOR(TrueDivide, OP_TRUE_DIVIDE)
OPERATOR(Remainder, OP_REMAINDER)
OPERATOR(Lshift, OP_LEFT_SHIFT)
OPERATOR(Rshift, OP_RIGHT_SHIFT)
OPERATOR(And, OP_AND)
OPERATOR(Or, OP_OR)
OPERATOR(Xor, OP_XOR)
BINARY(Divmod, binary_operation, OP_DIVMOD)

#define UNARY(name, op)                                                    \
    API PyObject *PyNumber_##name(PyObject *operand) {                     \
        EXPECT_GIVEN(NULL, operand);                                       \
        return to_c(unary_operation(current_thread, op, from_c(operand))); \
    }

UNARY(Negative, OP_NEGATIVE)
UNARY(Positive, OP_POSITIVE)
UNARY(Invert, OP_INVERT)
UNARY(Absolute, OP_ABSOLUTE)

API PyObject *PyNumber_Power(PyObject *base, PyObject *exponent, PyObject *modulus) {
    return to_c(power_operation(current_thread, from_c(base), from_c(exponent), from_c(modulus)));
}

API PyObject *PyNumber_InPlacePower(PyObject *base, PyObject *exponent, PyObject *modulus) {
    if (is_given(value_of(modulus))) return PyNumber_Power(base, exponent, modulus);
    return to_c(in_place_operation(current_thread, OP_POWER, from_c(base), from_c(exponent)));
}

// Conversions. A box that is already what was asked for is given back, which spares making another.

API int PyIndex_Check(PyObject *object) { return has_index(value_of(object)); }

API int PyNumber_Check(PyObject *object) { return object && acts_as_number(value_of(object)); }

static PyObject *convert(UnaryFunction *conversion, const Type *type, PyObject *object) {
    EXPECT_GIVEN(NULL, object);
    if (object->type == type) return as_object(retain(value_of(object)));
    return to_c(conversion(current_thread, from_c(object)));
}

API PyObject *PyNumber_Index(PyObject *object) { return convert(index_of_slowly, &int_type, object); }
API_ALIAS(_PyNumber_Index, PyNumber_Index);
API PyObject *PyNumber_Long(PyObject *object) { return convert(int_from_value, &int_type, object); }
API PyObject *PyNumber_Float(PyObject *object) { return convert(float_from_value, &float_type, object); }

API Py_ssize_t PyNumber_AsSsize_t(PyObject *object, Type *overflow_error) {
    EXPECT_GIVEN(-1, object);
    Py_ssize_t result;
    TRY_OR(-1, index_to_size(current_thread, from_c(object), overflow_error, &result));
    return result;
}

API PyObject *PyNumber_ToBase(PyObject *object, int base) {
    Thread *t = current_thread;
    if (base != 2 && base != OCTAL_BASE && base != DECIMAL_BASE && base != HEX_BASE) {
        return to_c(raise_error(t, &system_error_type, "PyNumber_ToBase: base must be 2, 8, 10 or 16"));
    }
    OWNED Value integer = TRY_OR(NULL, index_of(t, from_c(object)));
    return to_c(int_to_text(t, integer, base));
}
API_ALIAS(_PyLong_Format, PyNumber_ToBase);
