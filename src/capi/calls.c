// Calls made by extensions. One whose callee is in an extension too goes straight there, and nothing is unboxed.
#include "capi/calls.h"

#include "capi/types/descriptors.h"
#include "capi/values/values.h"
#include "object/builtin_function.h"
#include "object/dict.h"
#include "object/function.h"
#include "object/str.h"
#include "object/upcalls.h"

ALWAYS_INLINE size_t count_of(size_t flagged_count) { return flagged_count & ~PY_VECTORCALL_ARGUMENTS_OFFSET; }
ALWAYS_INLINE size_t name_count(PyObject *names) { return names ? tuple_length(value_of(names)) : 0; }

// To C

Value loans_copy(Thread *t, Loans *loans, size_t total) {
    PyObject **items = total <= FEW_CROSSING ? loans->few : TRY_ALLOCATE(t, memory_allocate(total * sizeof(Value)));
    loans->items = items;
    for (loans->copied = 0; loans->copied < total; loans->copied++) {
        items[loans->copied] = loan_begin(loans->values[loans->copied]).object;
        if (UNLIKELY(!items[loans->copied])) return VALUE_ERROR;
    }
    return VALUE_NONE;
}

void loans_release(Loans *loans) {
    for (size_t i = 0; i < loans->copied; i++) {
        if (loans->items[i] != as_object(loans->values[i])) object_release(loans->items[i]);
    }
    if (loans->items != loans->few) memory_free((void *)loans->items);
}

Value arguments_pack(Thread *t, const Value *values, size_t count, Value names, Value *tuple, Value *dict) {
    *tuple = value_of(tuple_to_c(t, values, count));
    if (is_empty(*tuple)) return VALUE_ERROR;
    if (name_count(as_object(names)) > 0) *dict = TRY(keywords_to_dict(t, values + count, names));
    return VALUE_NONE;
}

PyObject *call_with_tuple(ternaryfunc function, PyObject *self, PyObject *const *arguments, size_t count,
                          PyObject *names) {
    OWNED Value tuple = VALUE_EMPTY;
    OWNED Value dict = VALUE_EMPTY;
    TRY_OR(NULL, arguments_pack(current_thread, (const Value *)arguments, count, value_of(names), &tuple, &dict));
    return function(self, as_object(tuple), as_object(dict));
}

PyObject *fail_for_bad_result(Value callable, PyObject *result) {
    Thread *t = current_thread;
    if (!result) {
        return to_c(raise_error(t, &system_error_type, "%R returned NULL without setting an exception", callable));
    }
    object_release(result);
    return to_c(
        raise_error_from_pending(t, &system_error_type, "%R returned a result with an exception set", callable));
}

ALWAYS_INLINE PyObject *checked(PyObject *callable, PyObject *result) {
    return LIKELY(is_sound_result(current_thread, result)) ? result : fail_for_bad_result(value_of(callable), result);
}

// From C

ALWAYS_INLINE Value receive_values(Thread *t, Received *received, PyObject *const *arguments, size_t total) {
    if (total > FEW_CROSSING) {
        received->holder = TRY(tuple_new(t, total));
        received->values = tuple_items(received->holder);
        for (size_t i = 0; i < total; i++) tuple_items(received->holder)[i] = retain(from_c(arguments[i]));
        return VALUE_NONE;
    }
    for (size_t i = 0; i < total; i++) received->few[i] = from_c(arguments[i]);
    received->values = received->few;
    return VALUE_NONE;
}

// Stores the names and a tuple of all the values, which holds them in case the callee changes the dict.
ALWAYS_INLINE Value flatten(Thread *t, Value (*convert)(PyObject *), PyObject *const *arguments, size_t count,
                            Value dict, Value *names, Value *values) {
    *names = TRY(tuple_new(t, dict_length(dict)));
    *values = TRY(tuple_new(t, count + dict_length(dict)));
    Value *next = tuple_items(*values);
    for (size_t i = 0; i < count; i++) *next++ = retain(convert(arguments[i]));
    Value key, value;
    for (size_t position = 0, i = 0; dict_next(dict, &position, &key, &value); i++) {
        if (!is_str(key)) return raise_error(t, &type_error_type, "keywords must be strings");
        tuple_items(*names)[i] = retain(key);
        *next++ = retain(convert(as_object(value)));
    }
    return VALUE_NONE;
}

ALWAYS_INLINE bool has_keywords_in(PyObject *dict) { return dict && dict_length(value_of(dict)) > 0; }

Value receive_with_dict(Thread *t, Received *received, PyObject *const *arguments, size_t count, PyObject *dict) {
    received->count = count;
    if (!has_keywords_in(dict)) return receive_values(t, received, arguments, count);
    TRY(flatten(t, from_c, arguments, count, value_of(dict), &received->names, &received->holder));
    received->values = tuple_items(received->holder);
    return VALUE_NONE;
}

// Whether it is an extension's class or the __new__ of one, for which arguments would only have to be boxed again.
ALWAYS_INLINE bool leads_back_to_c(Value callable) {
    Value owner = is_builtin_function(callable) ? AS(BuiltinFunction, callable)->self : callable;
    return !is_empty(owner) && is_type(owner) && (as_type(owner)->flags & TYPE_FOREIGN);
}

PyObject *vectorcall_runtime(PyObject *callable, PyObject *const *arguments, size_t flagged_count, PyObject *names) {
    Thread *t = current_thread;
    size_t count = count_of(flagged_count), keyword_count = name_count(names);
    RECEIVED(received);
    received.values = (const Value *)arguments;
    if (!leads_back_to_c(value_of(callable))) {
        TRY_OR(NULL, receive_values(t, &received, arguments, count + keyword_count));
    }
    VectorFunction *call = callable->type == &function_type ? function_call : call_vector;
    if (call == function_call && UNLIKELY(!is_empty(((Function *)callable)->own_code))) call = function_call_undiverted;
    return to_c(call(t, value_of(callable), received.values, count, keyword_count ? value_of(names) : VALUE_EMPTY));
}

API __typeof__(vectorcall_runtime) _PyFunction_Vectorcall __attribute__((alias("vectorcall_runtime")));

void callable_offer_vectorcall(Value callable) {
    if (is_function(callable)) {
        if (is_empty(as_function(callable)->own_code)) as_function(callable)->public_call = vectorcall_runtime;
    } else if (is_bound_method(callable)) {
        AS(BoundMethod, callable)->public_call = vectorcall_runtime;
    } else if (is_builtin_function(callable)) {
        BuiltinFunction *function = AS(BuiltinFunction, callable);
        function->public_call = function->foreign_flags ? vectorcall_foreign_function : vectorcall_runtime;
    } else if (is_method_descriptor(callable)) {
        MethodDescriptor *method = AS(MethodDescriptor, callable);
        method->public_call = method->foreign_flags ? vectorcall_foreign_method : vectorcall_runtime;
    }
}

// Whether an extension's own code would be given the tuple of a call.
ALWAYS_INLINE bool takes_tuple_itself(PyObject *callable) {
    unsigned long flags = callable->type->flags;
    if ((flags & TYPE_TYPE_SUBCLASS) && (((Type *)callable)->flags & TYPE_FOREIGN)) return true;
    return (flags & TYPE_FOREIGN_LAYOUT) && public_type_of(callable)->tp_call;
}

#define CHECK_STACK() TRY_OR(NULL, stack_check(current_thread, " while calling a Python object"))

API PyObject *_PyObject_MakeTpCall(PyThreadState *t, PyObject *callable, PyObject *const *arguments, Py_ssize_t count,
                                   PyObject *keywords) {
    ternaryfunc call = public_type_of(callable)->tp_call;
    if (!call) return to_c(raise_error(t, &type_error_type, "'%T' object is not callable", value_of(callable)));
    CHECK_STACK();
    if (!keywords || !is_dict(value_of(keywords))) {
        return checked(callable, call_with_tuple(call, callable, arguments, count, keywords));
    }
    OWNED Value tuple = TRY_OR(NULL, tuple_from_values(t, (const Value *)arguments, count));
    return checked(callable, call(callable, born_exposed(tuple), keywords));
}

PyObject *PyObject_Vectorcall(PyObject *callable, PyObject *const *arguments, size_t flagged_count, PyObject *names) {
    vectorcallfunc call = vectorcall_of(callable);
    if (!call || call == vectorcall_runtime) return vectorcall_runtime(callable, arguments, flagged_count, names);
    CHECK_STACK();
    return checked(callable, call(callable, arguments, flagged_count, names));
}

static PyObject *call_flattened(vectorcallfunc call, PyObject *callable, PyObject *const *arguments,
                                size_t flagged_count, PyObject *dict) {
    if (!has_keywords_in(dict)) return call(callable, arguments, flagged_count, NULL);
    size_t count = count_of(flagged_count);
    OWNED Value names = VALUE_EMPTY;
    OWNED Value values = VALUE_EMPTY;
    TRY_OR(NULL, flatten(current_thread, kept_from_c, arguments, count, value_of(dict), &names, &values));
    return lend(&values) ? call(callable, (PyObject **)tuple_items(values), count, as_object(names)) : NULL;
}

API PyObject *PyObject_VectorcallDict(PyObject *callable, PyObject *const *arguments, size_t flagged_count,
                                      PyObject *dict) {
    return call_flattened(PyObject_Vectorcall, callable, arguments, flagged_count, dict);
}

PyObject *PyVectorcall_Call(PyObject *callable, PyObject *tuple, PyObject *dict) {
    Py_ssize_t offset = public_type_of(callable)->tp_vectorcall_offset;
    vectorcallfunc call = offset > 0 ? *(vectorcallfunc *)((char *)callable + offset) : NULL;
    Value items = value_of(tuple);
    if (call) return call_flattened(call, callable, (PyObject **)tuple_items(items), tuple_length(items), dict);
    return to_c(
        raise_error(current_thread, &type_error_type, "'%T' object does not support vectorcall", value_of(callable)));
}

PyObject *PyObject_Call(PyObject *callable, PyObject *tuple, PyObject *dict) {
    if (vectorcall_of(callable) || !takes_tuple_itself(callable)) {
        Value items = value_of(tuple);
        return PyObject_VectorcallDict(callable, (PyObject **)tuple_items(items), tuple_length(items), dict);
    }
    CHECK_STACK();
    return checked(callable, public_type_of(callable)->tp_call(callable, tuple, dict));
}

API PyObject *PyObject_CallNoArgs(PyObject *callable) { return PyObject_Vectorcall(callable, NULL, 0, NULL); }

API PyObject *PyObject_CallOneArg(PyObject *callable, PyObject *argument) {
    PyObject *arguments[] = {NULL, argument};
    return PyObject_Vectorcall(callable, arguments + 1, 1 | PY_VECTORCALL_ARGUMENTS_OFFSET, NULL);
}

API PyObject *PyObject_CallObject(PyObject *callable, PyObject *tuple) {
    if (!tuple) return PyObject_CallNoArgs(callable);
    if (is_tuple(value_of(tuple))) return PyObject_Call(callable, tuple, NULL);
    return to_c(raise_error(current_thread, &type_error_type, "argument list must be a tuple"));
}

API PyObject *PyEval_CallObjectWithKeywords(PyObject *callable, PyObject *tuple, PyObject *dict) {
    if (dict && !is_dict(value_of(dict))) {
        return to_c(raise_error(current_thread, &type_error_type, "keyword list must be a dictionary"));
    }
    if (!tuple) return PyObject_VectorcallDict(callable, NULL, 0, dict);
    return is_tuple(value_of(tuple)) ? PyObject_Call(callable, tuple, dict) : PyObject_CallObject(callable, tuple);
}

API PyObject *PyCFunction_Call(PyObject *callable, PyObject *tuple, PyObject *dict) {
    return PyObject_Call(callable, tuple, dict);
}

API PyObject *_PyObject_FastCall(PyObject *callable, PyObject *const *arguments, Py_ssize_t count) {
    return PyObject_Vectorcall(callable, arguments, count, NULL);
}

API PyObject *PyObject_VectorcallMethod(PyObject *name, PyObject *const *arguments, size_t flagged_count,
                                        PyObject *names) {
    HELD PyObject *method = NULL;
    bool takes_self = _PyObject_GetMethod(arguments[0], name, &method);
    if (!method) return NULL;
    if (takes_self) return PyObject_Vectorcall(method, arguments, count_of(flagged_count), names);
    return PyObject_Vectorcall(method, arguments + 1, flagged_count - 1, names);
}

API vectorcallfunc PyVectorcall_Function(PyObject *callable) { return vectorcall_of(callable); }
API Py_ssize_t PyVectorcall_NARGS(size_t flagged_count) { return (Py_ssize_t)count_of(flagged_count); }

API PyObject *_Py_CheckFunctionResult(PyThreadState *t, PyObject *callable, PyObject *result, const char *where) {
    if (is_sound_result(t, result)) return result;
    HELD PyObject *culprit = callable ? new_reference(value_of(callable)) : to_c(str_from_c(t, where));
    return culprit ? fail_for_bad_result(value_of(culprit), result) : NULL;
}
