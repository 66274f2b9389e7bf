// A program that embeds Python in each of three ways, with a module of its own.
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

int main(int count, char **arguments) {
    PyImport_AppendInittab("host", make_module);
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
