// Calls back into Python from system threads, by each of the ways to get the global lock.
#include <Python.h>
#include <pthread.h>

enum { WORKER_COUNT = 4, CALLS_EACH = 50 };

static void call(PyObject *callable) {
    Py_XDECREF(PyObject_CallNoArgs(callable));
    if (PyErr_Occurred()) PyErr_WriteUnraisable(callable);
}

static void *work_by_ensuring(void *callable) {
    for (int i = 0; i < CALLS_EACH; i++) {
        PyGILState_STATE outer = PyGILState_Ensure();
        PyThreadState *saved = PyEval_SaveThread();
        PyGILState_STATE inner = PyGILState_Ensure();
        call(callable);
        PyGILState_Release(inner);
        PyEval_RestoreThread(saved);
        PyGILState_Release(outer);
    }
    return PyGILState_GetThisThreadState();
}

static void *work_with_own_state(void *callable) {
    PyThreadState *state = PyThreadState_New(PyInterpreterState_Main());
    for (int i = 0; i < CALLS_EACH; i++) {
        PyEval_AcquireThread(state);
        call(callable);
        PyEval_ReleaseThread(state);
    }
    PyEval_AcquireThread(state);
    PyThreadState_Clear(state);
    PyThreadState_DeleteCurrent();
    return PyGILState_GetThisThreadState();
}

// Gives how many of the workers were left with a thread state.
static PyObject *run(void *(*work)(void *), PyObject *callable) {
    pthread_t workers[WORKER_COUNT];
    long left = 0;
    PyThreadState *saved = PyEval_SaveThread();
    for (int i = 0; i < WORKER_COUNT; i++) pthread_create(&workers[i], NULL, work, callable);
    for (int i = 0; i < WORKER_COUNT; i++) {
        void *state;
        pthread_join(workers[i], &state);
        left += state != NULL;
    }
    PyEval_RestoreThread(saved);
    return PyLong_FromLong(left);
}

static PyObject *ensuring(PyObject *module, PyObject *callable) { return run(work_by_ensuring, callable); }
static PyObject *with_own_state(PyObject *module, PyObject *callable) { return run(work_with_own_state, callable); }

static PyObject *lock_states(PyObject *module, PyObject *unused) {
    int before = PyGILState_Check();
    PyThreadState *saved = PyEval_SaveThread();
    int between = PyGILState_Check();
    PyGILState_STATE state = PyGILState_Ensure();
    int is_same = PyThreadState_Get() == saved;
    PyGILState_Release(state);
    PyEval_RestoreThread(saved);
    return Py_BuildValue("iii", before, between, is_same);
}

static PyObject *thread_dict(PyObject *module, PyObject *unused) { return Py_XNewRef(PyThreadState_GetDict()); }
static PyObject *thread_id(PyObject *module, PyObject *unused) {
    return PyLong_FromUnsignedLong(PyThreadState_Get()->thread_id);
}

static PyMethodDef functions[] = {
    {"ensuring", ensuring, METH_O},
    {"with_own_state", with_own_state, METH_O},
    {"lock_states", lock_states, METH_NOARGS},
    {"thread_dict", thread_dict, METH_NOARGS},
    {"thread_id", thread_id, METH_NOARGS},
    {NULL},
};

static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "workers", NULL, -1, functions};

PyMODINIT_FUNC PyInit_workers(void) { return PyModule_Create(&definition); }
