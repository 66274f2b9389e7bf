// The slots that make, free and traverse instances.
#pragma once
#include "capi/boundary.h"

// Whether an extension's tp_traverse is running on the collector's behalf.
extern bool collector_is_in_extension;

// Fills in those slots for a type that is not foreign.
void lifetime_slots_fill(Type *type);
// Has the collector use those of one that is.
void lifetime_entries_draw(Type *type);
// Shows `visitor` what `traverse` finds in `self`.
void traverse_in_extension(traverseproc traverse, PyObject *self, Visitor *visitor);

// The tp_dealloc of a class, and of a heap type that has none of its own.
void class_deallocate(PyObject *self);

API PyObject *PyType_GenericAlloc(PyTypeObject *type, Py_ssize_t item_count);
API PyObject *PyObject_Init(PyObject *object, PyTypeObject *type);
API void PyObject_GC_Del(void *object);
API void PyObject_Free(void *block);
