// Arguments on their way to C and on their way from it. Most cross as they are, in the caller's own vector. None is
// counted again, so an extension sees the reference counts that 3.12 would show it.
#pragma once
#include "capi/boundary.h"
#include "object/list.h"

enum { TYPE_HAS_VECTORCALL = 1 << 11 };
enum { FEW_CROSSING = 12 };

// To C

typedef struct {
    PyObject *object;
    Value box;  // Owned, if one had to be made.
} Loan;

ALWAYS_INLINE void loan_end(const Loan *loan) { release(loan->box); }

ALWAYS_INLINE Loan loan_begin(Value v) {
    if (is_empty(v) || crosses_freely(v)) return (Loan){as_object(v)};
    PyObject *object = exposed_or_boxed(v);
    return (Loan){object, value_of(object == as_object(v) ? NULL : object)};
}

// Declares `name` as the pointer that C may be given for `v` until the scope ends; NULL for VALUE_EMPTY.
#define LENT(name, v)                                                          \
    __attribute__((cleanup(loan_end))) const Loan name##_loan = loan_begin(v); \
    PyObject *const name = name##_loan.object;                                 \
    if (UNLIKELY(!(name)) && !is_empty(v)) return VALUE_ERROR

typedef struct {
    PyObject *const *items;
    const Value *values;
    size_t copied;  // How many of the items are in a copy, where those that differ from the values are owned.
    PyObject *few[FEW_CROSSING];
} Loans;

Value loans_copy(Thread *t, Loans *loans, size_t total);
void loans_release(Loans *loans);

ALWAYS_INLINE void loans_end(Loans *loans) {
    if ((const void *)loans->items != loans->values) loans_release(loans);
}

ALWAYS_INLINE Value loans_begin(Thread *t, Loans *loans, const Value *values, size_t total) {
    loans->items = (PyObject *const *)values;
    loans->values = values;
    for (size_t i = 0; i < total; i++) {
        if (!crosses_freely(values[i])) return loans_copy(t, loans, total);
    }
    return VALUE_NONE;
}

// The same as LENT for the vector of a call, which is then `name.items`.
#define LENT_VECTOR(name, values, count, names)     \
    __attribute__((cleanup(loans_end))) Loans name; \
    TRY(loans_begin(t, &(name), values, (count) + (is_empty(names) ? 0 : tuple_length(names))))

// Calls `function` with a tuple of the positional arguments, and a dict of the others or NULL.
PyObject *call_with_tuple(ternaryfunc function, PyObject *self, PyObject *const *arguments, size_t count,
                          PyObject *names);
// Those two, for a caller that needs them itself. Both are owned, and `dict` may be left VALUE_EMPTY.
Value arguments_pack(Thread *t, const Value *values, size_t count, Value names, Value *tuple, Value *dict);

Value returned_slowly(Thread *t, PyObject *result);

// result_from_c, for a result that is bound for Python code.
ALWAYS_INLINE Value returned(Thread *t, PyObject *result) {
    bool is_plain = LIKELY(result) && !(result->type->flags & (TYPE_EXPOSABLE | TYPE_FLOAT_SUBCLASS));
    return is_plain ? value_of(result) : returned_slowly(t, result);
}

// For a call that gave both a result and an exception, or neither. Consumes the result, and gives NULL.
COLD PyObject *fail_for_bad_result(Value callable, PyObject *result);

ALWAYS_INLINE bool is_sound_result(const Thread *t, const PyObject *result) { return !result == error_is_pending(t); }

// The function that calls `callable` with a vector, or NULL.
ALWAYS_INLINE vectorcallfunc vectorcall_of(PyObject *callable) {
    if (!(callable->type->flags & TYPE_HAS_VECTORCALL)) return NULL;
    return *(vectorcallfunc *)((char *)callable + public_type_of(callable)->tp_vectorcall_offset);
}

// From C

// The arguments of a call from C, as the runtime takes them.
typedef struct {
    const Value *values;
    size_t count;
    Value names;
    Value holder;  // Owned: a tuple of the values, if they are many or came from a dict.
    Value few[FEW_CROSSING];
} Received;

ALWAYS_INLINE void received_end(const Received *received) {
    release(received->names);
    release(received->holder);
}

#define RECEIVED(name)                                    \
    __attribute__((cleanup(received_end))) Received name; \
    (name).names = (name).holder = VALUE_EMPTY

// `dict` may be NULL.
Value receive_with_dict(Thread *t, Received *received, PyObject *const *arguments, size_t count, PyObject *dict);

ALWAYS_INLINE Value receive_tuple(Thread *t, Received *received, PyObject *tuple, PyObject *dict) {
    if (!tuple) return receive_with_dict(t, received, NULL, 0, dict);
    return receive_with_dict(t, received, (PyObject **)tuple_items(value_of(tuple)), tuple_length(value_of(tuple)),
                             dict);
}

// The vectorcall of anything that the runtime calls through its table.
PyObject *vectorcall_runtime(PyObject *callable, PyObject *const *arguments, size_t flagged_count, PyObject *names);
// What that does for a function whose calls an extension has taken over: it runs the function's own code.
VectorFunction function_call_undiverted;
// Fills in the public field where a function, a bound method or a method descriptor has its vectorcall.
void callable_offer_vectorcall(Value callable);

API PyObject *PyObject_Call(PyObject *callable, PyObject *tuple, PyObject *dict);
API PyObject *PyObject_Vectorcall(PyObject *callable, PyObject *const *arguments, size_t flagged_count,
                                  PyObject *names);
API PyObject *PyObject_VectorcallMethod(PyObject *name, PyObject *const *arguments, size_t count, PyObject *names);
API PyObject *PyVectorcall_Call(PyObject *callable, PyObject *tuple, PyObject *dict);
