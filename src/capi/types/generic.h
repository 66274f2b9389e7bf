// The slots that have public names, which extensions put in their own types and recognise in others.
#pragma once
#include "capi/boundary.h"

API PyObject *PyObject_GenericGetAttr(PyObject *object, PyObject *name);
API int PyObject_GenericSetAttr(PyObject *object, PyObject *name, PyObject *value);
API Py_hash_t PyObject_HashNotImplemented(PyObject *object);
API PyObject *PyObject_SelfIter(PyObject *object);
API PyObject *_PyObject_NextNotImplemented(PyObject *object);
