// Calls any function of the interface by name, so that its tests can be written in Python.
//
// call(name, "R:PPP", *arguments) has a letter for the result and one for each parameter:
//
//     O  an object (as a result, a new reference)    B  a borrowed result     N  an object whose reference is stolen
//     i  int    n  long    k  unsigned long    d  double    s  a C string, as bytes    v  no result    0  NULL
//
// A parameter may also be a pointer that the function writes through, which takes no argument: > and then one of
// O, B, i, n, d, s; or + and then O or n, for one that is read as well. What they end up with follows the result.
#define PY_SSIZE_T_CLEAN
#include <Python.h>

#include <dlfcn.h>
#include <frameobject.h>

enum { WORD_COUNT = 12, REAL_COUNT = 2 };

typedef union {
    long word;
    int integer;
    double real;
    PyObject *object;
    const char *text;
} Datum;

typedef struct {
    long words[WORD_COUNT];
    double reals[REAL_COUNT];
    Datum outputs[WORD_COUNT];
    char output_kinds[WORD_COUNT];
    int word_count, real_count, output_count;
} Call;

static Datum from_python(char kind, PyObject *value) {
    switch (kind) {
        case 'O': return (Datum){.object = value};
        case 'N': return (Datum){.object = Py_NewRef(value)};
        case 'd': return (Datum){.real = PyFloat_AsDouble(value)};
        case 's': return (Datum){.text = PyBytes_AsString(value)};
        default: return (Datum){.word = (long)PyLong_AsUnsignedLongMask(value)};
    }
}

static PyObject *to_python(char kind, Datum datum) {
    switch (kind) {
        case 'O': return datum.object ? datum.object : PyUnicode_FromString("NULL");
        case 'B': return datum.object ? Py_NewRef(datum.object) : PyUnicode_FromString("NULL");
        case 'i': return PyLong_FromLong(datum.integer);
        case 'n': return PyLong_FromLong(datum.word);
        case 'k': return PyLong_FromUnsignedLong(datum.word);
        case 'd': return PyFloat_FromDouble(datum.real);
        case 's': return datum.text ? PyBytes_FromString(datum.text) : PyUnicode_FromString("NULL");
        default: Py_RETURN_NONE;
    }
}

static void prepare(Call *call, const char *kinds, PyObject *const *arguments) {
    for (; *kinds; kinds++) {
        Datum datum = {0};
        if (*kinds == '>' || *kinds == '+') {
            Datum *output = &call->outputs[call->output_count];
            if (*kinds++ == '+') *output = from_python(*kinds == 'O' ? 'N' : *kinds, *arguments++);
            call->output_kinds[call->output_count++] = *kinds;
            call->words[call->word_count++] = (long)output;
            continue;
        }
        if (*kinds != '0') datum = from_python(*kinds, *arguments++);
        if (*kinds == 'd') {
            call->reals[call->real_count++] = datum.real;
        } else {
            call->words[call->word_count++] = datum.word;
        }
    }
}

// Words and reals travel in separate registers, so one list of both suits every function.
#define INVOKE(type, function, w, r)                                                                                 \
    ((type(*)(long, ...))(function))(w[0], w[1], w[2], w[3], w[4], w[5], w[6], w[7], w[8], w[9], w[10], w[11], r[0], \
                                     r[1])

static PyObject *call_by_name(PyObject *module, PyObject *const *arguments, Py_ssize_t count) {
    void *function = dlsym(RTLD_DEFAULT, PyUnicode_AsUTF8(arguments[0]));
    if (!function) return PyErr_Format(PyExc_NameError, "%U is not exported", arguments[0]);
    const char *kinds = PyUnicode_AsUTF8(arguments[1]);
    Call call = {0};
    prepare(&call, kinds + strlen("R:"), arguments + 2);
    if (PyErr_Occurred()) return NULL;
    Datum result;
    if (*kinds == 'd') {
        result.real = INVOKE(double, function, call.words, call.reals);
    } else {
        result.word = INVOKE(long, function, call.words, call.reals);
    }
    if (PyErr_Occurred()) return NULL;
    if (call.output_count == 0) return to_python(*kinds, result);
    PyObject *all = PyTuple_New(1 + call.output_count);
    if (!all) return NULL;
    PyTuple_SET_ITEM(all, 0, to_python(*kinds, result));
    for (int i = 0; i < call.output_count; i++) {
        PyTuple_SET_ITEM(all, 1 + i, to_python(call.output_kinds[i], call.outputs[i]));
    }
    return all;
}

// What takes more than one call

// Keeps every reference that the walk lends, and only then uses them.
static PyObject *walk_dict(PyObject *module, PyObject *dict) {
    enum { MOST = 64 };
    PyObject *keys[MOST], *values[MOST];
    int count = 0;
    for (Py_ssize_t position = 0; count < MOST && PyDict_Next(dict, &position, &keys[count], &values[count]);) count++;
    PyObject *items = PyList_New(count);
    for (int i = 0; items && i < count; i++) PyList_SET_ITEM(items, i, PyTuple_Pack(2, keys[i], values[i]));
    return items;
}

static PyObject *write_all(PyObject *module, PyObject *parts) {
    _PyUnicodeWriter writer;
    _PyUnicodeWriter_Init(&writer);
    for (Py_ssize_t i = 0; i < PyList_GET_SIZE(parts); i++) {
        _PyUnicodeWriter_WriteStr(&writer, PyList_GET_ITEM(parts, i));
        if (_PyUnicodeWriter_Prepare(&writer, 1, ',') == 0) {
            PyUnicode_WRITE(writer.kind, writer.data, writer.pos++, ',');
        }
    }
    return _PyUnicodeWriter_Finish(&writer);
}

static PyObject *fetch_and_restore(PyObject *module, PyObject *callable) {
    Py_XDECREF(PyObject_CallNoArgs(callable));
    PyObject *type, *value, *traceback;
    PyErr_Fetch(&type, &value, &traceback);
    if (!type || PyErr_Occurred()) Py_RETURN_NONE;
    PyErr_NormalizeException(&type, &value, &traceback);
    PyErr_Restore(type, value, traceback);
    return NULL;
}

static PyObject *parse_keywords(PyObject *module, PyObject *arguments, PyObject *keywords) {
    static char *names[] = {"", "size", "pair", "text", "flag", NULL};
    PyObject *first;
    int size, left = 0, right = 0, flag = 0;
    const char *text = NULL;
    Py_ssize_t length = 0;
    if (!PyArg_ParseTupleAndKeywords(arguments, keywords, "Oi|(ii)z#$p:parse", names, &first, &size, &left, &right,
                                     &text, &length, &flag)) {
        return NULL;
    }
    return Py_BuildValue("Oi[ii]y#i", first, size, left, right, text, length, flag);
}

static PyObject *parse_view_then_int(PyObject *module, PyObject *arguments) {
    Py_buffer view;
    char *copy = NULL;
    int number;
    if (!PyArg_ParseTuple(arguments, "w*esi", &view, "latin-1", &copy, &number)) return NULL;
    PyObject *result = Py_BuildValue("nyi", view.len, copy, number);
    PyBuffer_Release(&view);
    PyMem_Free(copy);
    return result;
}

static PyObject *make_record(PyObject *module, PyObject *unused) {
    static PyTypeObject type;
    PyStructSequence_Field fields[] = {{"size"}, {PyStructSequence_UnnamedField}, {"hidden"}, {0}};
    if (!type.tp_name &&
        PyStructSequence_InitType2(&type, &(PyStructSequence_Desc){"caller.record", NULL, fields, 2}) < 0) {
        return NULL;
    }
    PyObject *record = PyStructSequence_New(&type);
    for (int i = 0; record && i < 3; i++) PyStructSequence_SetItem(record, i, PyFloat_FromDouble(i));
    return record;
}

// As mypyc makes a class.
static PyObject *assemble_class(PyObject *module, PyObject *name) {
    PyHeapTypeObject *type = (PyHeapTypeObject *)PyType_GenericAlloc(&PyType_Type, 0);
    if (!type) return NULL;
    type->ht_type.tp_flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_HEAPTYPE;
    type->ht_type.tp_name = PyUnicode_AsUTF8(name);
    type->ht_name = Py_NewRef(name);
    type->ht_qualname = Py_NewRef(name);
    if (PyObject_SetAttrString((PyObject *)type, "early", name) < 0 || PyType_Ready(&type->ht_type) < 0) return NULL;
    return (PyObject *)type;
}

static PyObject *read_generator_hooks(PyObject *module, PyObject *unused) {
    const PyThreadState *thread = PyThreadState_Get();
    return PyTuple_Pack(2, thread->async_gen_firstiter, thread->async_gen_finalizer);
}

// As Cython makes the code and the frame of a generator.
static PyObject *make_blank_frame(PyObject *module, PyObject *const *arguments, Py_ssize_t count) {
    PyObject *bytecode = arguments[0], *name = arguments[1], *globals = arguments[2];
    PyObject *none = PyTuple_New(0), *table = PyBytes_FromString("");
    PyCodeObject *code = PyUnstable_Code_New(0, 0, 0, 0, CO_OPTIMIZED | CO_NEWLOCALS | CO_GENERATOR, bytecode, none,
                                             none, none, none, none, name, name, name, 1, table, table);
    PyObject *frame = code ? (PyObject *)PyFrame_New(PyThreadState_Get(), code, globals, NULL) : NULL;
    Py_XDECREF(code);
    return frame;
}

static PyObject *report_call(PyObject *module, PyObject *frame) {
    const PyThreadState *thread = PyThreadState_Get();
    if (!thread->c_profilefunc) Py_RETURN_FALSE;
    if (thread->c_profilefunc(thread->c_profileobj, (PyFrameObject *)frame, PyTrace_CALL, NULL) < 0) return NULL;
    Py_RETURN_TRUE;
}

// The fields that Cython declares for array.array.
static PyObject *read_array(PyObject *module, PyObject *object) {
    const struct {
        PyVarObject header;
        const char *items;
        Py_ssize_t capacity;
        const struct {
            char code;
            int size;
        } * type;
    } *array = (void *)object;
    return Py_BuildValue("Cy#", array->type->code, array->items, array->header.ob_size * array->type->size);
}

// As Cython compiles `s += part`. Gives the result, and how often it moved.
static PyObject *grow_str(PyObject *module, PyObject *parts) {
    PyObject *s = PyUnicode_New(0, 0);
    long moves = 0;
    for (Py_ssize_t i = 0; s && i < PyList_GET_SIZE(parts); i++) {
        PyObject *part = PyList_GET_ITEM(parts, i);
        uintptr_t before = (uintptr_t)s;
        Py_ssize_t length = PyUnicode_GET_LENGTH(s), added = PyUnicode_GET_LENGTH(part);
        if (i == 0) {
            Py_SETREF(s, Py_NewRef(part));
        } else if (PyUnicode_Resize(&s, length + added) < 0 ||
                   PyUnicode_CopyCharacters(s, length, part, 0, added) < 0) {
            Py_CLEAR(s);
        }
        moves += (uintptr_t)s != before;
    }
    return Py_BuildValue("Nl", s, moves);
}

static PyObject *grow_bytes(PyObject *module, PyObject *parts) {
    PyObject *bytes = PyBytes_FromString("");
    long moves = 0;
    for (Py_ssize_t i = 0; i < PyList_GET_SIZE(parts); i++) {
        uintptr_t before = (uintptr_t)bytes;
        PyBytes_Concat(&bytes, PyList_GET_ITEM(parts, i));
        moves += (uintptr_t)bytes != before;
    }
    return Py_BuildValue("Nl", bytes, moves);
}

static PyObject *read_number_fields(PyObject *module, PyObject *const *arguments, Py_ssize_t count) {
    PyObject *number = ((PyOSErrorObject *)arguments[0])->myerrno, *code = ((PySystemExitObject *)arguments[1])->code;
    PyObject *hidden = ((PyTupleObject *)arguments[2])->ob_item[PyTuple_GET_SIZE(arguments[2])];
    return PyTuple_Pack(3, Py_TYPE(number), Py_TYPE(code), Py_TYPE(hidden));
}

static PyObject *last_constant_type(PyObject *module, PyObject *code) {
    PyObject *constants = ((PyCodeObject *)code)->co_consts;
    return Py_NewRef(Py_TYPE(PyTuple_GET_ITEM(constants, PyTuple_GET_SIZE(constants) - 1)));
}

static PyObject *send_by_slot(PyObject *module, PyObject *generator) {
    PyObject *result;
    sendfunc send = (sendfunc)PyType_GetSlot(Py_TYPE(generator), Py_am_send);
    PySendResult outcome = send(generator, Py_None, &result);
    return Py_BuildValue("iN", outcome, result);
}

static long deletion_count;
static void count_deletion(PyObject *self) { deletion_count++; }
static int deny_collection(PyObject *self) { return 0; }
static int traverse_type(PyObject *self, visitproc visit, void *argument) {
    return visit((PyObject *)Py_TYPE(self), argument);
}

// What PyObject_IS_GC says of an instance, and how often tp_del runs as it dies.
static PyObject *try_old_slots(PyObject *module, PyObject *unused) {
    PyType_Slot slots[] = {
        {Py_tp_del, count_deletion}, {Py_tp_is_gc, deny_collection}, {Py_tp_traverse, traverse_type}, {0}};
    PyObject *type = PyType_FromSpec(&(PyType_Spec){"caller.Old", sizeof(PyObject), 0, Py_TPFLAGS_HAVE_GC, slots});
    PyObject *instance = type ? PyObject_CallNoArgs(type) : NULL;
    Py_XDECREF(type);
    if (!instance) return NULL;
    int is_collected = PyObject_IS_GC(instance);
    deletion_count = 0;
    Py_DECREF(instance);
    return Py_BuildValue("il", is_collected, deletion_count);
}

static PyMethodDef functions[] = {
    {"call", (PyCFunction)call_by_name, METH_FASTCALL},
    {"make_record", make_record, METH_NOARGS},
    {"assemble_class", assemble_class, METH_O},
    {"read_generator_hooks", read_generator_hooks, METH_NOARGS},
    {"make_blank_frame", (PyCFunction)make_blank_frame, METH_FASTCALL},
    {"report_call", report_call, METH_O},
    {"read_array", read_array, METH_O},
    {"grow_str", grow_str, METH_O},
    {"grow_bytes", grow_bytes, METH_O},
    {"read_number_fields", (PyCFunction)read_number_fields, METH_FASTCALL},
    {"last_constant_type", last_constant_type, METH_O},
    {"send_by_slot", send_by_slot, METH_O},
    {"try_old_slots", try_old_slots, METH_NOARGS},
    {"walk_dict", walk_dict, METH_O},
    {"write_all", write_all, METH_O},
    {"fetch_and_restore", fetch_and_restore, METH_O},
    {"parse_keywords", (PyCFunction)parse_keywords, METH_VARARGS | METH_KEYWORDS},
    {"parse_view_then_int", parse_view_then_int, METH_VARARGS},
    {0},
};

static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "caller", .m_methods = functions};

PyMODINIT_FUNC PyInit_caller(void) { return PyModuleDef_Init(&definition); }
