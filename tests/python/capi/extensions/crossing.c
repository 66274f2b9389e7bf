// Reads public fields through the macros that extensions compile in, and offers each calling convention.
#include <Python.h>

static PyObject *held;

// Describes an object by its fields alone, calling nothing that could mend them first.
static PyObject *peek(PyObject *module, PyObject *object);

static PyObject *peek_items(PyObject *const *items, Py_ssize_t count) {
    PyObject *seen = PyList_New(count);
    for (Py_ssize_t i = 0; seen && i < count; i++) {
        PyObject *item = peek(NULL, items[i]);
        if (!item) Py_CLEAR(seen);
        if (seen) PyList_SET_ITEM(seen, i, item);
    }
    return seen;
}

static PyObject *peek_int(PyLongObject *number) {
    uintptr_t tag = number->long_value.lv_tag;
    unsigned __int128 magnitude = 0;
    for (size_t i = tag >> _PyLong_NON_SIZE_BITS; i > 0; i--) {
        magnitude = magnitude << PyLong_SHIFT | number->long_value.ob_digit[i - 1];
    }
    __int128 value = (1 - (int)(tag & _PyLong_SIGN_MASK)) * (__int128)magnitude;
    return _PyLong_FromByteArray((unsigned char *)&value, sizeof value, PY_LITTLE_ENDIAN, 1);
}

static PyObject *peek(PyObject *module, PyObject *object) {
    if (PyLong_CheckExact(object)) return peek_int((PyLongObject *)object);
    if (PyFloat_CheckExact(object)) return PyFloat_FromDouble(PyFloat_AS_DOUBLE(object));
    if (PyList_Check(object) || PyTuple_Check(object)) {
        return peek_items(PySequence_Fast_ITEMS(object), PySequence_Fast_GET_SIZE(object));
    }
    if (PySlice_Check(object)) return peek_items(&((PySliceObject *)object)->start, 3);
    if (PyMethod_Check(object)) return peek(module, PyMethod_GET_SELF(object));
    if (PyCell_Check(object)) return peek(module, PyCell_GET(object));
    if (PyErr_GivenExceptionMatches(object, PyExc_StopIteration)) {
        return peek(module, ((PyStopIterationObject *)object)->value);
    }
    if (PyExceptionInstance_Check(object)) return peek(module, ((PyBaseExceptionObject *)object)->args);
    return Py_NewRef(object);
}

static PyObject *hold(PyObject *module, PyObject *object) {
    Py_XSETREF(held, Py_NewRef(object));
    Py_RETURN_NONE;
}

static PyObject *peek_held(PyObject *module, PyObject *unused) { return peek(module, held); }

static PyObject *innermost(PyObject *module, PyObject *nest) {
    while (PyList_Check(nest)) nest = PyList_GET_ITEM(nest, 0);
    return peek(module, nest);
}

static PyObject *peek_raised(PyObject *module, PyObject *callable) {
    Py_XDECREF(PyObject_CallNoArgs(callable));
    PyObject *exception = PyThreadState_Get()->current_exception;
    PyThreadState_Get()->current_exception = NULL;
    PyObject *seen = peek(module, exception);
    Py_DECREF(exception);
    return seen;
}

static PyObject *first_address(PyObject *module, PyObject *list) {
    return PyLong_FromVoidPtr(PyList_GET_ITEM(list, 0));
}
static PyObject *count_of(PyObject *module, PyObject *object) { return PyLong_FromSsize_t(Py_REFCNT(object)); }
static PyObject *identity(PyObject *module, PyObject *object) { return Py_NewRef(object); }
static PyObject *with_tuple(PyObject *module, PyObject *tuple) { return peek(module, tuple); }

static PyObject *with_dict(PyObject *module, PyObject *tuple, PyObject *dict) {
    return Py_BuildValue("NO", peek(module, tuple), dict ? dict : Py_None);
}

static PyObject *with_vector(PyObject *module, PyObject *const *arguments, Py_ssize_t count) {
    return peek_items(arguments, count);
}

static PyObject *with_names(PyObject *module, PyObject *const *arguments, Py_ssize_t count, PyObject *names) {
    return Py_BuildValue("NO", peek_items(arguments, count + (names ? PyTuple_GET_SIZE(names) : 0)),
                         names ? names : Py_None);
}

static PyObject *call_by_vector(PyObject *module, PyObject *const *arguments, Py_ssize_t count, PyObject *names) {
    return PyObject_Vectorcall(arguments[0], arguments + 1, count - 1, names);
}

static PyObject *call_method(PyObject *module, PyObject *const *arguments, Py_ssize_t count, PyObject *names) {
    return PyObject_VectorcallMethod(arguments[0], arguments + 1, count - 1, names);
}

static PyObject *call_by_tuple(PyObject *module, PyObject *tuple, PyObject *dict) {
    return PyObject_Call(PyTuple_GET_ITEM(tuple, 0), PyTuple_GET_ITEM(tuple, 1), dict);
}

static PyObject *call_by_slot(PyObject *module, PyObject *tuple, PyObject *dict) {
    PyObject *callable = PyTuple_GET_ITEM(tuple, 0);
    return Py_TYPE(callable)->tp_call(callable, PyTuple_GET_ITEM(tuple, 1), dict);
}

static PyObject *fail_silently(PyObject *module, PyObject *unused) { return NULL; }

static PyObject *succeed_noisily(PyObject *module, PyObject *unused) {
    PyErr_SetString(PyExc_ValueError, "forgotten");
    Py_RETURN_NONE;
}

#define FUNCTION(name, flags) \
    { #name, (PyCFunction)(name), flags }

static PyMethodDef functions[] = {
    FUNCTION(peek, METH_O),
    FUNCTION(hold, METH_O),
    FUNCTION(peek_held, METH_NOARGS),
    FUNCTION(innermost, METH_O),
    FUNCTION(peek_raised, METH_O),
    FUNCTION(first_address, METH_O),
    FUNCTION(count_of, METH_O),
    {"identity", identity, METH_O, "identity($module, x, /)\n--\n\nGive x back."},
    FUNCTION(with_tuple, METH_VARARGS),
    FUNCTION(with_dict, METH_VARARGS | METH_KEYWORDS),
    FUNCTION(with_vector, METH_FASTCALL),
    FUNCTION(with_names, METH_FASTCALL | METH_KEYWORDS),
    FUNCTION(call_by_vector, METH_FASTCALL | METH_KEYWORDS),
    FUNCTION(call_method, METH_FASTCALL | METH_KEYWORDS),
    FUNCTION(call_by_tuple, METH_VARARGS | METH_KEYWORDS),
    FUNCTION(call_by_slot, METH_VARARGS | METH_KEYWORDS),
    FUNCTION(fail_silently, METH_NOARGS),
    FUNCTION(succeed_noisily, METH_NOARGS),
    {NULL},
};

static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "crossing", NULL, -1, functions};

PyMODINIT_FUNC PyInit_crossing(void) { return PyModule_Create(&definition); }
