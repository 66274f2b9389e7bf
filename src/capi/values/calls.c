// Calls whose arguments C gives as a format or as a list that ends with NULL.
#include "capi/values/values.h"
#include "object/attribute.h"
#include "object/dict.h"
#include "object/tuple.h"

// A format that gives one tuple gives the arguments themselves.
static PyObject *call_formatted(PyObject *callable, const char *format, va_list arguments, Lengths lengths) {
    EXPECT_GIVEN(NULL, callable);
    if (!format || format_is_blank(format)) return PyObject_Vectorcall(callable, NULL, 0, NULL);
    HELD PyObject *built = to_c(build_value(current_thread, format, arguments, lengths));
    if (!built) return NULL;
    if (is_tuple(value_of(built))) return PyObject_Call(callable, built, NULL);
    return PyObject_Vectorcall(callable, &built, 1, NULL);
}

static PyObject *call_method_formatted(PyObject *object, const char *name, const char *format, va_list arguments,
                                       Lengths lengths) {
    EXPECT_GIVEN(NULL, object && name);
    HELD PyObject *method = PyObject_GetAttrString(object, name);
    if (!method) return NULL;
    if (is_callable(value_of(method))) return call_formatted(method, format, arguments, lengths);
    return to_c(
        raise_error(current_thread, &type_error_type, "attribute of type '%T' is not callable", value_of(method)));
}

#define FORMATTED_CALLS(function, method, method_by_identifier, lengths)                                  \
    API PyObject *function(PyObject *callable, const char *format, ...) {                                 \
        return WITH_REST(format, call_formatted(callable, format, rest, lengths));                        \
    }                                                                                                     \
    API PyObject *method(PyObject *object, const char *name, const char *format, ...) {                   \
        return WITH_REST(format, call_method_formatted(object, name, format, rest, lengths));             \
    }                                                                                                     \
    API PyObject *method_by_identifier(PyObject *object, _Py_Identifier *name, const char *format, ...) { \
        return WITH_REST(format, call_method_formatted(object, name->string, format, rest, lengths));     \
    }
FORMATTED_CALLS(PyObject_CallFunction, PyObject_CallMethod, _PyObject_CallMethodId, LENGTHS_REFUSED)
FORMATTED_CALLS(_PyObject_CallFunction_SizeT, _PyObject_CallMethod_SizeT, _PyObject_CallMethodId_SizeT,
                LENGTHS_ARE_SIZES)
API_ALIAS(PyEval_CallFunction, PyObject_CallFunction);
API_ALIAS(PyEval_CallMethod, PyObject_CallMethod);

static size_t count_listed(va_list arguments) {
    va_list copy;
    va_copy(copy, arguments);
    size_t count = 0;
    while (va_arg(copy, PyObject *)) count++;
    va_end(copy);
    return count;
}

// Calls `target`, or its method if there is a `name`.
static PyObject *call_listed(PyObject *target, PyObject *name, va_list arguments) {
    EXPECT_GIVEN(NULL, target);
    size_t count = count_listed(arguments);
    PyObject *vector[count + 1];
    vector[0] = target;
    for (size_t i = 1; i <= count; i++) vector[i] = va_arg(arguments, PyObject *);
    if (name) return PyObject_VectorcallMethod(name, vector, count + 1, NULL);
    return PyObject_Vectorcall(target, vector + 1, count | PY_VECTORCALL_ARGUMENTS_OFFSET, NULL);
}

API PyObject *PyObject_CallFunctionObjArgs(PyObject *callable, ...) {
    return WITH_REST(callable, call_listed(callable, NULL, rest));
}

API PyObject *PyObject_CallMethodObjArgs(PyObject *object, PyObject *name, ...) {
    EXPECT_GIVEN(NULL, name);
    return WITH_REST(name, call_listed(object, name, rest));
}

API PyObject *_PyObject_CallMethodIdObjArgs(PyObject *object, _Py_Identifier *identifier, ...) {
    PyObject *name = _PyUnicode_FromId(identifier);
    return name ? WITH_REST(identifier, call_listed(object, name, rest)) : NULL;
}

API PyObject *_PyStack_AsDict(PyObject *const *values, PyObject *names) {
    return to_c(keywords_to_dict(current_thread, (const Value *)values, value_of(names)));
}
