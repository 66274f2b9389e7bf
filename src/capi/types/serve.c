// The entries of the runtime's tables, as slots that extensions can call.
#include "capi/calls.h"
#include "capi/types/adapters.h"
#include "capi/types/thunks.h"
#include "object/attribute.h"
#include "object/type/special.h"

typedef Value Ternary(Thread *t, Value first, Value second, Value third);

PyObject *serve_unary(PyObject *self) {
    UnaryFunction *entry = BOUND_TARGET(UnaryFunction *);
    return to_c(entry(current_thread, from_c(self)));
}

int serve_truth(PyObject *self) {
    UnaryFunction *entry = BOUND_TARGET(UnaryFunction *);
    return answer_to_c(entry(current_thread, from_c(self)));
}

Py_ssize_t serve_size(PyObject *self) {
    __auto_type entry = BOUND_TARGET(Value(*)(Thread *, Value, ssize_t *));
    ssize_t size;
    TRY_OR(-1, entry(current_thread, from_c(self), &size));
    return size;
}

PyObject *serve_binary(PyObject *left, PyObject *right) {
    BinaryFunction *entry = BOUND_TARGET(BinaryFunction *);
    return to_c(entry(current_thread, from_c(left), from_c(right)));
}

int serve_contains(PyObject *self, PyObject *item) {
    BinaryFunction *entry = BOUND_TARGET(BinaryFunction *);
    return answer_to_c(entry(current_thread, from_c(self), from_c(item)));
}

PyObject *serve_power(PyObject *base, PyObject *exponent, PyObject *modulus) {
    if (!is_given(value_of(modulus))) return serve_binary(base, exponent);
    Ternary *entry = entered_binding->extra;
    return to_c(entry ? entry(current_thread, from_c(base), from_c(exponent), from_c(modulus)) : VALUE_NOT_IMPLEMENTED);
}

PyObject *serve_compare(PyObject *self, PyObject *other, int op) {
    __auto_type entry = BOUND_TARGET(Value(*)(Thread *, Value, Value, CompareOp));
    return to_c(entry(current_thread, from_c(self), from_c(other), (CompareOp)op));
}

int serve_store(PyObject *self, PyObject *key, PyObject *value) {
    Ternary *entry = BOUND_TARGET(Ternary *);
    return status_to_c(entry(current_thread, from_c(self), from_c(key), kept_from_c(value)));
}

// Attributes

PyObject *serve_get_attribute(PyObject *self, PyObject *name) {
    BinaryFunction *entry = BOUND_TARGET(BinaryFunction *);
    TRY_OR(NULL, attribute_check_name(current_thread, value_of(name)));
    return to_c(entry(current_thread, from_c(self), value_of(name)));
}

int serve_set_attribute(PyObject *self, PyObject *name, PyObject *value) {
    TRY_OR(-1, attribute_check_name(current_thread, value_of(name)));
    return serve_store(self, name, value);
}

PyObject *serve_descriptor_get(PyObject *self, PyObject *instance, PyObject *owner) {
    Ternary *entry = BOUND_TARGET(Ternary *);
    return to_c(entry(current_thread, value_of(self), from_c(instance), value_of(owner)));
}

// Sequences

// The caller has added the length to a negative index already, and a built-in sequence would add it again.
static Value index_as_key(Thread *t, PyObject *sequence, Py_ssize_t index, bool is_dispatched) {
    if (index >= 0 || is_dispatched) return int_from(t, index);
    return raise_error(t, &index_error_type, "%T index out of range", value_of(sequence));
}

PyObject *serve_item(PyObject *self, Py_ssize_t index) {
    BinaryFunction *entry = BOUND_TARGET(BinaryFunction *);
    OWNED Value key = TRY_OR(NULL, index_as_key(current_thread, self, index, entry == dispatch_get_item));
    return to_c(entry(current_thread, value_of(self), key));
}

int serve_store_item(PyObject *self, Py_ssize_t index, PyObject *value) {
    Ternary *entry = BOUND_TARGET(Ternary *);
    OWNED Value key = TRY_OR(-1, index_as_key(current_thread, self, index, entry == dispatch_set_item));
    return status_to_c(entry(current_thread, value_of(self), key, kept_from_c(value)));
}

PyObject *serve_repeat(PyObject *self, Py_ssize_t times) {
    return to_c(BOUND_TARGET(Value(*)(Thread *, Value, ssize_t))(current_thread, value_of(self), times));
}

// Buffers and finalisers

int serve_get_buffer(PyObject *self, Py_buffer *view, int flags) {
    __auto_type entry = BOUND_TARGET(Value(*)(Thread *, Value, BufferView *, int));
    return status_to_c(entry(current_thread, value_of(self), view, flags));
}

void serve_release_buffer(PyObject *self, Py_buffer *view) {
    BOUND_TARGET(void (*)(Value, BufferView *))(value_of(self), view);
}

void serve_finalize(PyObject *self) { BOUND_TARGET(void (*)(Thread *, Value))(current_thread, value_of(self)); }

// Calls

typedef Value TableFunction(Thread *t, TypeTable *table, Value self, const Value *values, size_t count, Value names);

static Value call_entry(Thread *t, VectorFunction *entry, PyObject *self, PyObject *tuple, PyObject *dict) {
    RECEIVED(received);
    TRY(receive_tuple(t, &received, tuple, dict));
    return entry(t, from_c(self), received.values, received.count, received.names);
}

static Value call_declared(Thread *t, TableFunction *function, PyObject *self, PyObject *tuple, PyObject *dict) {
    TypeTable *table = BOUND_TARGET(TypeTable *);
    RECEIVED(received);
    TRY(receive_tuple(t, &received, tuple, dict));
    return function(t, table, from_c(self), received.values, received.count, received.names);
}

PyObject *serve_call(PyObject *self, PyObject *tuple, PyObject *dict) {
    return to_c(call_entry(current_thread, BOUND_TARGET(VectorFunction *), self, tuple, dict));
}

PyObject *serve_constructor(PyObject *type, PyObject *tuple, PyObject *dict) {
    return to_c(call_declared(current_thread, table_create, type, tuple, dict));
}

// An __init__ may have stored in public fields.
static int finish_init(PyObject *self, Value outcome) {
    return status_to_c(outcome) == 0 && lend_value(value_of(self)) ? 0 : -1;
}

int serve_init(PyObject *self, PyObject *tuple, PyObject *dict) {
    return finish_init(self, call_entry(current_thread, BOUND_TARGET(VectorFunction *), self, tuple, dict));
}

int serve_initializer(PyObject *self, PyObject *tuple, PyObject *dict) {
    return finish_init(self, call_declared(current_thread, table_initialize, self, tuple, dict));
}
