// Hooks that an extension can set: watchers, a function's vectorcall, allocators, and the opening of code.
#include <Python.h>

// Watchers. Each passes its event to one Python function, and fails if that does.

static PyObject *listener;

static PyObject *listen(PyObject *module, PyObject *function) {
    Py_XSETREF(listener, function == Py_None ? NULL : Py_NewRef(function));
    Py_RETURN_NONE;
}

static PyObject *or_none(PyObject *object) { return object ? object : Py_None; }

static int tell(int event, void *subject, PyObject *key, PyObject *value) {
    PyObject *result = PyObject_CallFunction(listener, "iOOO", event, subject, or_none(key), or_none(value));
    Py_XDECREF(result);
    return result ? 0 : -1;
}

static int on_dict(PyDict_WatchEvent event, PyObject *dict, PyObject *key, PyObject *value) {
    return tell(event, dict, key, value);
}

static int on_type(PyTypeObject *type) { return tell(0, type, NULL, NULL); }

static int on_function(PyFunction_WatchEvent event, PyFunctionObject *function, PyObject *value) {
    return tell(event, function, NULL, value);
}

static int on_code(PyCodeEvent event, PyCodeObject *code) { return tell(event, code, NULL, NULL); }

// A vectorcall that wraps the function's own result in a tuple, with the count and the names of the arguments.

static vectorcallfunc usual_call;

static PyObject *call_and_describe(PyObject *function, PyObject *const *arguments, size_t count, PyObject *names) {
    PyObject *result = usual_call(function, arguments, count, names);
    return result ? Py_BuildValue("NnO", result, PyVectorcall_NARGS(count), or_none(names)) : NULL;
}

static PyObject *divert(PyObject *module, PyObject *function) {
    usual_call = PyVectorcall_Function(function);
    PyFunction_SetVectorcall((PyFunctionObject *)function, call_and_describe);
    Py_RETURN_NONE;
}

static PyObject *restore(PyObject *module, PyObject *function) {
    PyFunction_SetVectorcall((PyFunctionObject *)function, usual_call);
    Py_RETURN_NONE;
}

// Allocators that count their calls, and refuse one size.

enum { REFUSED_SIZE = 12345 };
enum { MALLOC, CALLOC, REALLOC, FREE, KIND_COUNT };

typedef struct {
    PyMemAllocatorEx inner;
    long calls[KIND_COUNT];
} Counter;

static void *count_malloc(void *context, size_t size) {
    Counter *counter = context;
    counter->calls[MALLOC]++;
    return size == REFUSED_SIZE ? NULL : counter->inner.malloc(counter->inner.ctx, size);
}

static void *count_calloc(void *context, size_t count, size_t size) {
    Counter *counter = context;
    counter->calls[CALLOC]++;
    return counter->inner.calloc(counter->inner.ctx, count, size);
}

static void *count_realloc(void *context, void *block, size_t size) {
    Counter *counter = context;
    counter->calls[REALLOC]++;
    return counter->inner.realloc(counter->inner.ctx, block, size);
}

static void count_free(void *context, void *block) {
    Counter *counter = context;
    counter->calls[FREE]++;
    counter->inner.free(counter->inner.ctx, block);
}

// Gives the calls that one domain's hook gets while the function runs.
static PyObject *count_allocations(PyObject *module, PyObject *arguments) {
    int domain = 0;
    PyObject *function = NULL;
    if (!PyArg_ParseTuple(arguments, "iO", &domain, &function)) return NULL;
    Counter counter = {0};
    PyMem_GetAllocator(domain, &counter.inner);
    PyMem_SetAllocator(domain, &(PyMemAllocatorEx){&counter, count_malloc, count_calloc, count_realloc, count_free});
    PyObject *result = PyObject_CallNoArgs(function);
    PyMem_SetAllocator(domain, &counter.inner);
    const long *calls = counter.calls;
    return result ? Py_BuildValue("N(llll)", result, calls[MALLOC], calls[CALLOC], calls[REALLOC], calls[FREE]) : NULL;
}

// Each says whether the refused size was refused.
#define EXERCISE(name, prefix)                                  \
    static PyObject *name(PyObject *module, PyObject *unused) { \
        prefix##Free(prefix##Realloc(prefix##Malloc(3), 30));   \
        prefix##Free(prefix##Calloc(2, 5));                     \
        void *block = prefix##Malloc(REFUSED_SIZE);             \
        if (block) prefix##Free(block);                         \
        return PyBool_FromLong(!block);                         \
    }
EXERCISE(use_raw, PyMem_Raw)
EXERCISE(use_memory, PyMem_)
EXERCISE(use_objects, PyObject_)

static PyObject *open_by_calling(PyObject *path, void *function) { return PyObject_CallOneArg(function, path); }

static PyObject *set_code_opener(PyObject *module, PyObject *function) {
    return PyFile_SetOpenCodeHook(open_by_calling, Py_NewRef(function)) < 0 ? NULL : Py_NewRef(Py_None);
}

static char *answer_with_prompt(FILE *input, FILE *output, const char *prompt) {
    size_t size = strlen(prompt) + sizeof "!\n";
    char *line = PyMem_RawMalloc(size);
    snprintf(line, size, "%s!\n", prompt);
    return line;
}

static PyObject *set_line_editor(PyObject *module, PyObject *unused) {
    PyOS_ReadlineFunctionPointer = answer_with_prompt;
    Py_RETURN_NONE;
}

static PyMethodDef functions[] = {
    {"listen", listen, METH_O},
    {"divert", divert, METH_O},
    {"restore", restore, METH_O},
    {"count_allocations", count_allocations, METH_VARARGS},
    {"use_raw", use_raw, METH_NOARGS},
    {"use_memory", use_memory, METH_NOARGS},
    {"use_objects", use_objects, METH_NOARGS},
    {"set_code_opener", set_code_opener, METH_O},
    {"set_line_editor", set_line_editor, METH_NOARGS},
    {0},
};

static int add_callbacks(PyObject *module) {
    PyObject *callbacks =
        Py_BuildValue("{snsnsnsn}", "Dict", on_dict, "Type", on_type, "Function", on_function, "Code", on_code);
    int status = PyModule_AddObjectRef(module, "callbacks", callbacks);
    Py_XDECREF(callbacks);
    return status;
}

static PyModuleDef_Slot slots[] = {{Py_mod_exec, add_callbacks}, {0}};
static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "hooks", .m_methods = functions, .m_slots = slots};

PyMODINIT_FUNC PyInit_hooks(void) { return PyModuleDef_Init(&definition); }
