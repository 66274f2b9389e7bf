// The adapters that thunks bind (thunks.h), in pairs. Each `use_` makes an extension's slot an entry of the runtime's
// table, and each `serve_` makes such an entry a slot.
#pragma once
#include "capi/boundary.h"

// use.c

UnaryFunction use_unary, use_text, use_next, use_truth;
BinaryFunction use_binary, use_item, use_contains, use_get_by_text;
VectorFunction use_call, use_new, use_init;
Value use_ternary(Thread *t, Value left, Value middle, Value right);
Value use_size(Thread *t, Value self, ssize_t *result);
Value use_hash(Thread *t, Value self, Hash *result);
Value use_compare(Thread *t, Value self, Value other, CompareOp op);
Value use_store(Thread *t, Value self, Value key, Value value);
Value use_store_item(Thread *t, Value self, Value key, Value value);
Value use_set_by_text(Thread *t, Value self, Value name, Value value);
Value use_repeat(Thread *t, Value self, ssize_t times);
Value use_get_buffer(Thread *t, Value self, BufferView *view, int flags);
void use_release_buffer(Value self, BufferView *view);
void use_finalize(Thread *t, Value self);
// The `construct` of every foreign type.
VectorFunction foreign_construct;

// operators.c

UnaryFunction use_unary_operator;
BinaryFunction use_operator, use_power;
Value use_power_modulo(Thread *t, Value base, Value exponent, Value modulus);
API PyObject *_PyEval_EvalFrameDefault(PyThreadState *t, void *work, int raises);

// serve.c

PyObject *serve_unary(PyObject *self);
PyObject *serve_binary(PyObject *left, PyObject *right);
PyObject *serve_get_attribute(PyObject *self, PyObject *name);
// Its extra is the `power_modulo` entry.
PyObject *serve_power(PyObject *base, PyObject *exponent, PyObject *modulus);
PyObject *serve_item(PyObject *self, Py_ssize_t index);
PyObject *serve_repeat(PyObject *self, Py_ssize_t times);
PyObject *serve_compare(PyObject *self, PyObject *other, int op);
PyObject *serve_descriptor_get(PyObject *self, PyObject *instance, PyObject *owner);
PyObject *serve_call(PyObject *self, PyObject *tuple, PyObject *dict);
Py_ssize_t serve_size(PyObject *self);
int serve_truth(PyObject *self);
int serve_contains(PyObject *self, PyObject *item);
int serve_store(PyObject *self, PyObject *key, PyObject *value);
int serve_set_attribute(PyObject *self, PyObject *name, PyObject *value);
int serve_store_item(PyObject *self, Py_ssize_t index, PyObject *value);
int serve_init(PyObject *self, PyObject *tuple, PyObject *dict);
int serve_get_buffer(PyObject *self, Py_buffer *view, int flags);
void serve_release_buffer(PyObject *self, Py_buffer *view);
void serve_finalize(PyObject *self);
// For a __new__ and an __init__ that are declared by their signatures. The target is the table that has them.
PyObject *serve_constructor(PyObject *type, PyObject *tuple, PyObject *dict);
int serve_initializer(PyObject *self, PyObject *tuple, PyObject *dict);
