// Modules that start in each way, and some that fail to. The name that it is imported under chooses among them.
#include <Python.h>

static long runs, frees;

static PyObject *count_runs(PyObject *module, PyObject *unused) { return Py_BuildValue("ll", runs, frees); }

// One phase

static PyModuleDef single_definition;

static PyObject *find_single(PyObject *module, PyObject *unused) {
    return Py_XNewRef(PyState_FindModule(&single_definition));
}

static PyMethodDef single_functions[] = {{"runs", count_runs, METH_NOARGS}, {"find", find_single, METH_NOARGS}, {NULL}};
static PyModuleDef single_definition = {PyModuleDef_HEAD_INIT, "single", "One phase.", -1, single_functions};

PyMODINIT_FUNC PyInit_single(void) {
    runs++;
    return PyModule_Create(&single_definition);
}

// Two phases, with state

static PyObject **kept_by(PyObject *module) { return PyModule_GetState(module); }

static PyObject *swap(PyObject *module, PyObject *value) {
    PyObject *old = *kept_by(module);
    *kept_by(module) = Py_NewRef(value);
    return old;
}

static int start(PyObject *module) {
    *kept_by(module) = Py_NewRef(Py_None);
    return 0;
}

static int traverse(PyObject *module, visitproc visit, void *arg) {
    Py_VISIT(*kept_by(module));
    return 0;
}

static int clear(PyObject *module) {
    Py_CLEAR(*kept_by(module));
    return 0;
}

static void finish(void *module) {
    frees++;
    clear(module);
}

static PyMethodDef double_functions[] = {{"runs", count_runs, METH_NOARGS}, {"swap", swap, METH_O}, {NULL}};
static PyModuleDef_Slot double_slots[] = {{Py_mod_exec, start}, {0}};
static PyModuleDef double_definition = {
    PyModuleDef_HEAD_INIT, "double", NULL, sizeof(PyObject *), double_functions, double_slots, traverse, clear, finish};

PyMODINIT_FUNC PyInit_double(void) { return PyModuleDef_Init(&double_definition); }
// The name is Korean for "dragon".
PyMODINIT_FUNC PyInitU_oo5b(void) { return PyModuleDef_Init(&double_definition); }

// Failures

PyMODINIT_FUNC PyInit_silent(void) { return NULL; }
PyMODINIT_FUNC PyInit_raising(void) { return PyErr_Format(PyExc_ValueError, "not today"); }
PyMODINIT_FUNC PyInit_stranger(void) { return PyList_New(0); }

static int fail(PyObject *module) { return -1; }
static PyModuleDef_Slot failing_slots[] = {{Py_mod_exec, fail}, {0}};
static PyModuleDef failing_definition = {PyModuleDef_HEAD_INIT, "failing", NULL, 0, NULL, failing_slots};

PyMODINIT_FUNC PyInit_failing(void) { return PyModuleDef_Init(&failing_definition); }

#ifdef NEEDS_MORE
PyObject *PyFuture_Function(void);
PyMODINIT_FUNC PyInit_phases(void) { return PyFuture_Function(); }
#endif
