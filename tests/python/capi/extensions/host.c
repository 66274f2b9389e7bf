// A program that embeds Python in each of several ways, with a module of its own.
#include <Python.h>
#include <stdio.h>

static PyObject *answer(PyObject *module, PyObject *unused) { return PyLong_FromLong(42); }

static PyMethodDef functions[] = {{"answer", answer, METH_NOARGS}, {0}};
static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "host", .m_methods = functions};

static PyObject *make_module(void) { return PyModuleDef_Init(&definition); }

static int run_configured(int count, char **arguments) {
    PyConfig config;
    PyConfig_InitPythonConfig(&config);
    config.optimization_level = 2;
    config.use_hash_seed = 1;
    PyWideStringList_Append(&config.xoptions, L"from=host");
    PyConfig_SetBytesArgv(&config, count, arguments);
    PyStatus status = Py_InitializeFromConfig(&config);
    PyConfig_Clear(&config);
    if (PyStatus_Exception(status)) Py_ExitStatusException(status);
    return Py_RunMain();
}

static void print_list(const PyWideStringList *list) {
    for (Py_ssize_t i = 0; i < list->length; i++) printf("%ls ", list->items[i]);
    printf("| ");
}

// Shows what the command line and the environment come to, changes some of it, and starts.
static int read_first(int count, char **arguments) {
    PyConfig config;
    PyConfig_InitPythonConfig(&config);
    PyConfig_SetBytesArgv(&config, count, arguments);
    for (int i = 0; i < 2; i++) {
        PyStatus status = PyConfig_Read(&config);
        if (PyStatus_Exception(status)) Py_ExitStatusException(status);
    }
    print_list(&config.argv);
    print_list(&config.xoptions);
    print_list(&config.warnoptions);
    printf("%d %d %d %d %d %lu %ls\n", config.optimization_level, config.dev_mode, config.faulthandler,
           config.site_import, config.int_max_str_digits, config.hash_seed, config.stdio_errors);
    fflush(stdout);
    config.optimization_level = 2;
    PyConfig_SetString(&config, &config.program_name, L"place/bin/python");
    PyConfig_SetString(&config, &config.pythonpath_env, L"/first:/second");
    PyStatus status = Py_InitializeFromConfig(&config);
    PyConfig_Clear(&config);
    if (PyStatus_Exception(status)) Py_ExitStatusException(status);
    return Py_RunMain();
}

// Gives the list of arguments a part of itself.
static int drop_first_argument(int count, char **arguments) {
    PyConfig config;
    PyConfig_InitPythonConfig(&config);
    PyConfig_SetBytesArgv(&config, count, arguments);
    PyConfig_SetArgv(&config, config.argv.length - 1, config.argv.items + 1);
    print_list(&config.argv);
    PyConfig_Clear(&config);
    return 0;
}

// With guarded blocks. Then it overruns one, if it is given a second argument.
static int preinitialize(int count, char **arguments) {
    PyPreConfig config;
    PyPreConfig_InitIsolatedConfig(&config);
    config.utf8_mode = 1;
    config.allocator = PYMEM_ALLOCATOR_DEBUG;
    if (PyStatus_Exception(Py_PreInitialize(&config))) return 1;
    Py_SetStandardStreamEncoding("latin-1", "replace");
    Py_Initialize();
    unsigned char *block = PyMem_Malloc(3);
    printf("%x %x\n", block[0], block[3]);
    fflush(stdout);
    if (count > 2) block[3] = 0;
    PyMem_Free(block);
    return PyRun_SimpleString(arguments[1]) || Py_FinalizeEx();
}

// Standard input holds the marshalled code of __main__.
static int run_frozen(int count, char **arguments) {
    static unsigned char code[4096];
    static struct _frozen modules[] = {{"__main__", code}, {0}};
    static struct _inittab more[] = {{"other", make_module}, {0}};
    modules[0].size = (int)fread(code, 1, sizeof code, stdin);
    PyImport_FrozenModules = modules;
    PyImport_ExtendInittab(more);
    const struct _inittab *row = PyImport_Inittab;
    while (row[1].name) row++;
    printf("%s\n", row->name);
    fflush(stdout);
    return Py_FrozenMain(count, arguments);
}

int main(int count, char **arguments) {
    PyImport_AppendInittab("host", make_module);
    if (strcmp(arguments[1], "read") == 0) return read_first(count - 1, arguments + 1);
    if (strcmp(arguments[1], "preinitialize") == 0) return preinitialize(count - 1, arguments + 1);
    if (strcmp(arguments[1], "drop") == 0) return drop_first_argument(count - 1, arguments + 1);
    if (strcmp(arguments[1], "frozen") == 0) return run_frozen(count - 1, arguments + 1);
    if (count > 3) return run_configured(count, arguments);
    if (count > 2) return Py_BytesMain(count, arguments);
    printf("%d ", Py_IsInitialized());
    Py_Initialize();
    PyObject *globals = PyModule_GetDict(PyImport_AddModule("__main__"));
    PyObject *code = Py_CompileString(arguments[1], "given", Py_eval_input);
    PyObject *result = PyEval_EvalCode(code, globals, globals);
    printf("%d %ld\n", Py_IsInitialized(), PyLong_AsLong(result));
    Py_DECREF(result);
    Py_DECREF(code);
    return Py_FinalizeEx();
}
