// Kinds of object that few extensions make.
#include <Python.h>

#include <frameobject.h>
#include <structmember.h>

// A collected type with tp_del, and with a static instance, which has nothing of the collector's before it.

typedef struct {
    PyObject_HEAD PyObject *next;
} Link;

static struct {
    unsigned char before[32];
    Link link;
} fixed;

static int link_traverse(Link *self, visitproc visit, void *arg) {
    Py_VISIT(self->next);
    return 0;
}

static int link_clear(Link *self) {
    Py_CLEAR(self->next);
    return 0;
}

static void link_free(Link *self) {
    PyObject_GC_UnTrack(self);
    link_clear(self);
    Py_TYPE(self)->tp_free(self);
}

static int link_is_collected(Link *self) { return self != &fixed.link; }
static void link_delete(PyObject *self) {}

static PyMemberDef link_members[] = {{"next", T_OBJECT, offsetof(Link, next)}, {0}};

static PyTypeObject link_type = {
    PyVarObject_HEAD_INIT(NULL, 0) "rarities.Link",
    .tp_basicsize = sizeof(Link),
    .tp_flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_HAVE_GC,
    .tp_new = PyType_GenericNew,
    .tp_dealloc = (destructor)link_free,
    .tp_traverse = (traverseproc)link_traverse,
    .tp_clear = (inquiry)link_clear,
    .tp_is_gc = (inquiry)link_is_collected,
    .tp_del = link_delete,
    .tp_members = link_members,
};

// Fills the bytes before the static instance with one value, and gives what they were.
static PyObject *refill(PyObject *module, PyObject *byte) {
    PyObject *old = PyBytes_FromStringAndSize((char *)fixed.before, sizeof fixed.before);
    memset(fixed.before, (int)PyLong_AsLong(byte), sizeof fixed.before);
    return old;
}

static PyObject *make_record_type(PyObject *module, PyObject *unused) {
    static PyStructSequence_Field fields[] = {{"left", "The first."}, {"right"}, {"hidden"}, {0}};
    return (PyObject *)PyStructSequence_NewType(&(PyStructSequence_Desc){"rarities.Record", "Two and one.", fields, 2});
}

static PyObject *describe_call(PyObject *self, PyObject *arguments, void *wrapped, PyObject *keywords) {
    return Py_BuildValue("OOsO", self, arguments, wrapped, keywords ? keywords : Py_None);
}

static PyObject *make_wrapper(PyObject *module, PyObject *owner) {
    static struct wrapperbase base = {"__call__", .wrapper = (wrapperfunc)describe_call, "Describes.",
                                      PyWrapperFlag_KEYWORDS};
    return PyDescr_NewWrapper((PyTypeObject *)owner, &base, "wrapped");
}

static PyObject *list_weak_references(PyObject *module, PyObject *object) {
    PyObject *list = PyList_New(0);
    PyWeakReference *reference = (PyWeakReference *)*PyObject_GET_WEAKREFS_LISTPTR(object);
    for (; list && reference; reference = reference->wr_next) {
        if (PyList_Append(list, (PyObject *)reference) < 0) Py_CLEAR(list);
    }
    return list;
}

// The start of a frame object, as profilers declare it.
typedef struct {
    PyObject_HEAD PyObject *back;
    struct _PyInterpreterFrame *inner;
} FrameStart;

static PyObject *look_inside(PyObject *module, PyObject *frame) {
    struct _PyInterpreterFrame *inner = ((FrameStart *)frame)->inner;
    return Py_BuildValue("Nii", PyUnstable_InterpreterFrame_GetCode(inner), PyUnstable_InterpreterFrame_GetLasti(inner),
                         PyUnstable_InterpreterFrame_GetLine(inner));
}

static PyObject *new_frame(PyObject *module, PyObject *function) {
    PyCodeObject *code = (PyCodeObject *)PyFunction_GetCode(function);
    return (PyObject *)PyFrame_New(PyThreadState_Get(), code, PyFunction_GetGlobals(function), NULL);
}

static PyMethodDef functions[] = {
    {"refill", refill, METH_O},
    {"make_record_type", make_record_type, METH_NOARGS},
    {"make_wrapper", make_wrapper, METH_O},
    {"list_weak_references", list_weak_references, METH_O},
    {"look_inside", look_inside, METH_O},
    {"new_frame", new_frame, METH_O},
    {0},
};

static int populate(PyObject *module) {
    if (PyModule_AddType(module, &link_type) < 0) return -1;
    return PyModule_AddObjectRef(module, "fixed", PyObject_Init((PyObject *)&fixed.link, &link_type));
}

static PyModuleDef_Slot slots[] = {{Py_mod_exec, populate}, {0}};
static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "rarities", .m_methods = functions, .m_slots = slots};

PyMODINIT_FUNC PyInit_rarities(void) { return PyModuleDef_Init(&definition); }
