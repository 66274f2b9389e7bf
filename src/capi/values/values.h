// The exported functions on values: numbers, text, containers, the abstract protocols, errors and arguments. Each is a
// thin call into the runtime. This header has what their files share, and the exported functions that call one another.
#pragma once
#include <stdarg.h>

#include "capi/calls.h"
#include "object/complex.h"

// These two return `failure` with a SystemError, unless the extension has kept its side of the contract.
#define EXPECT(failure, condition) TRY_OR(failure, (condition) ? VALUE_NONE : raise_bad_internal_call(current_thread))
#define EXPECT_GIVEN(failure, condition) TRY_OR(failure, (condition) ? VALUE_NONE : raise_null_argument(current_thread))

// kept_from_c, for a place that need not be exposed. Nobody counts on an immortal box being kept, so that is unboxed.
ALWAYS_INLINE Value stored_from_c(PyObject *object) {
    return object && is_immortal(object) ? from_c(object) : kept_from_c(object);
}

// Exports `target`, a function of the same file, under a second name.
#define API_ALIAS(name, target) API __typeof__(target) name __attribute__((alias(#target)))

// Runs `call` on the variable arguments that follow `last`, which it knows as `rest`.
#define WITH_REST(last, call)        \
    ({                               \
        va_list rest;                \
        va_start(rest, last);        \
        __auto_type outcome_ = call; \
        va_end(rest);                \
        outcome_;                    \
    })

// A name that C keeps as static data. `index` is -1 at first, and afterwards holds the interned str.
typedef struct {
    const char *string;
    Py_ssize_t index;
} _Py_Identifier;

// What a converter for the format O& answers if it must be called again, with NULL, should a later argument fail.
enum { CONVERTER_CLEANS_UP = 0x20000 };

// Whether the lengths that go with a format's `#` are Py_ssize_t. Before that they were int, which 3.12 refuses.
typedef enum { LENGTHS_REFUSED, LENGTHS_ARE_SIZES } Lengths;
COLD Value raise_refused_length(Thread *t);

// Whether a format for Py_BuildValue has nothing but separators.
bool format_is_blank(const char *format);
// Py_VaBuildValue, whose result is not yet exposed.
Value build_value(Thread *t, const char *format, va_list arguments, Lengths lengths);
// Raises type(*value), type(value) or `value` itself, as suits it. `value` may be VALUE_EMPTY.
Value raise_class_with(Thread *t, Value type, Value value);

// Calls a decoder of `_codecs` that warns of unknown escapes.
PyObject *decode_escapes(Value decoder, Value source, const char *errors);
// The str itself, borrowed; or else raises as raise_unsuitable_argument does.
Value require_str(PyObject *object);

void *PyMem_Malloc(size_t size);
void PyMem_Free(void *block);
int _PyObject_GetMethod(PyObject *object, PyObject *name, PyObject **method);
PyObject *PyObject_GetAttrString(PyObject *object, const char *name);
PyObject *PyUnicode_FromOrdinal(int character);
PyObject *_PyUnicode_FromId(_Py_Identifier *identifier);
int PyDict_Next(PyObject *dict, Py_ssize_t *position, PyObject **key, PyObject **value);
PySendResult PyIter_Send(PyObject *iterator, PyObject *value, PyObject **result);
int PySequence_Check(PyObject *object);
Py_ssize_t PySequence_Size(PyObject *sequence);
PyObject *PySequence_GetItem(PyObject *sequence, Py_ssize_t index);
