// What the tests of services cannot do with one call: whatever needs a callback, a macro or a structure.
#define PY_SSIZE_T_CLEAN
#include <Python.h>

#include <datetime.h>
#include <frameobject.h>
#include <marshal.h>

// As Cython does it.
static PyObject *fail_at(PyObject *module, PyObject *line) {
    PyCodeObject *code = PyCode_NewEmpty("made.pyx", "made", (int)PyLong_AsLong(line));
    PyFrameObject *frame = PyFrame_New(PyThreadState_Get(), code, PyModule_GetDict(module), NULL);
    PyErr_SetString(PyExc_ValueError, "from C");
    PyTraceBack_Here(frame);
    Py_DECREF(frame);
    Py_DECREF(code);
    return NULL;
}

static int record_event(PyObject *log, PyFrameObject *frame, int event, PyObject *argument) {
    PyObject *entry = Py_BuildValue("iiO", event, PyFrame_GetLineNumber(frame), argument ? argument : Py_None);
    int status = entry ? PyList_Append(log, entry) : -1;
    Py_XDECREF(entry);
    return status;
}

static PyObject *watch(PyObject *module, PyObject *arguments) {
    PyObject *function, *log;
    int traces;
    if (!PyArg_ParseTuple(arguments, "OOp", &function, &log, &traces)) return NULL;
    void (*set)(Py_tracefunc, PyObject *) = traces ? PyEval_SetTrace : PyEval_SetProfile;
    set(record_event, log);
    PyObject *result = PyObject_CallNoArgs(function);
    set(NULL, NULL);
    return result;
}

static void call_context(PyObject *capsule) {
    PyObject *function = PyCapsule_GetContext(capsule);
    Py_XDECREF(PyObject_CallNoArgs(function));
    Py_DECREF(function);
}

static PyObject *capsule_calling(PyObject *module, PyObject *function) {
    PyObject *capsule = PyCapsule_New(module, "services.capsule", call_context);
    if (capsule) PyCapsule_SetContext(capsule, Py_NewRef(function));
    return capsule;
}

static PyObject *make_moments(PyObject *module, PyObject *unused) {
    PyObject *offset = PyDelta_FromDSU(0, 9 * 3600, 0), *zone = PyTimeZone_FromOffset(offset);
    PyObject *moment =
        PyDateTimeAPI->DateTime_FromDateAndTime(2024, 2, 29, 1, 2, 3, 4, zone, PyDateTimeAPI->DateTimeType);
    Py_DECREF(offset);
    Py_DECREF(zone);
    return Py_BuildValue("NNNN", PyDate_FromDate(2024, 2, 29), PyTime_FromTimeAndFold(1, 2, 3, 4, 1), moment,
                         PyDelta_FromDSU(1, -1, 2000000));
}

static PyObject *read_moment(PyObject *module, PyObject *moment) {
    return Py_BuildValue("iiiO", PyDateTime_GET_YEAR(moment), PyDateTime_DATE_GET_HOUR(moment),
                         PyDateTime_DATE_GET_MICROSECOND(moment), PyDateTime_DATE_GET_TZINFO(moment));
}

// The bytes of a buffer in one order, which are then written back in the other.
static PyObject *transpose(PyObject *module, PyObject *exporter) {
    Py_buffer view;
    if (PyObject_GetBuffer(exporter, &view, PyBUF_FULL) < 0) return NULL;
    PyObject *bytes = PyBytes_FromStringAndSize(NULL, view.len);
    if (bytes) PyBuffer_ToContiguous(PyBytes_AS_STRING(bytes), &view, view.len, 'F');
    if (bytes) PyBuffer_FromContiguous(&view, PyBytes_AS_STRING(bytes), view.len, 'C');
    PyBuffer_Release(&view);
    return bytes;
}

typedef struct {
    PyThread_type_lock done;
    PyObject *function;
    Py_tss_t key;
    void *seen;
} Errand;

static int call_and_release(void *function) {
    PyObject *result = PyObject_CallNoArgs(function);
    Py_DECREF(function);
    Py_XDECREF(result);
    return result ? 0 : -1;
}

static void run_errand(void *argument) {
    Errand *errand = argument;
    errand->seen = PyThread_tss_get(&errand->key);
    Py_AddPendingCall(call_and_release, errand->function);
    PyThread_release_lock(errand->done);
}

// Has another thread ask for `function` to be called, and says whether keys and locks behaved meanwhile.
static PyObject *ask_from_afar(PyObject *module, PyObject *function) {
    Errand errand = {PyThread_allocate_lock(), Py_NewRef(function), Py_tss_NEEDS_INIT};
    PyThread_tss_create(&errand.key);
    PyThread_tss_set(&errand.key, module);
    PyThread_acquire_lock(errand.done, WAIT_LOCK);
    PyLockStatus second_try = PyThread_acquire_lock_timed(errand.done, 100, 0);
    PyThread_start_new_thread(run_errand, &errand);
    PyThread_acquire_lock(errand.done, WAIT_LOCK);
    int behaved = second_try == PY_LOCK_FAILURE && !errand.seen && PyThread_tss_get(&errand.key) == module;
    PyThread_tss_delete(&errand.key);
    PyThread_free_lock(errand.done);
    return PyBool_FromLong(behaved);
}

static PyObject *through_a_file(PyObject *module, PyObject *value) {
    FILE *file = tmpfile();
    PyMarshal_WriteObjectToFile(value, file, Py_MARSHAL_VERSION);
    PyMarshal_WriteLongToFile(-7, file, Py_MARSHAL_VERSION);
    rewind(file);
    PyObject *again = PyMarshal_ReadObjectFromFile(file);
    long number = PyMarshal_ReadLongFromFile(file);
    fclose(file);
    return Py_BuildValue("Nl", again, number);
}

static void release_extra(void *object) { Py_DECREF(object); }

static PyObject *attach(PyObject *module, PyObject *arguments) {
    static Py_ssize_t index = -1;
    PyObject *code, *object;
    void *found = NULL;
    if (!PyArg_ParseTuple(arguments, "OO", &code, &object)) return NULL;
    if (index < 0) index = PyUnstable_Eval_RequestCodeExtraIndex(release_extra);
    if (PyUnstable_Code_SetExtra(code, index, Py_NewRef(object)) < 0) return NULL;
    return PyUnstable_Code_GetExtra(code, index, &found) < 0 ? NULL : Py_NewRef(found);
}

static PyObject *lacks_first_item(PyObject *module, PyObject *tuple) {
    return PyBool_FromLong(((PyTupleObject *)tuple)->ob_item[0] == NULL);
}

static void say_goodbye(void) { printf("goodbye %d\n", Py_IsInitialized()); }

static int forbid(const char *event, PyObject *arguments, void *unused) {
    if (strcmp(event, "forbidden") != 0) return 0;
    PyErr_SetObject(PyExc_PermissionError, arguments);
    return -1;
}

static PyObject *add_hooks(PyObject *module, PyObject *unused) {
    return Py_AtExit(say_goodbye) < 0 || PySys_AddAuditHook(forbid, NULL) < 0 ? NULL : Py_NewRef(Py_None);
}

static PyMethodDef functions[] = {
    {"fail_at", fail_at, METH_O},
    {"watch", watch, METH_VARARGS},
    {"capsule_calling", capsule_calling, METH_O},
    {"make_moments", make_moments, METH_NOARGS},
    {"read_moment", read_moment, METH_O},
    {"transpose", transpose, METH_O},
    {"ask_from_afar", ask_from_afar, METH_O},
    {"through_a_file", through_a_file, METH_O},
    {"attach", attach, METH_VARARGS},
    {"lacks_first_item", lacks_first_item, METH_O},
    {"add_hooks", add_hooks, METH_NOARGS},
    {0},
};

static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "services", .m_methods = functions};

PyMODINIT_FUNC PyInit_services(void) {
    PyDateTime_IMPORT;
    return PyDateTimeAPI ? PyModuleDef_Init(&definition) : NULL;
}
