// Types of each kind that extensions define, and a way to call any type's slots.
#include <Python.h>
#include <stddef.h>

static long living;

// Point: a static type with members, operators and a sequence's slots, which the collector does not follow

typedef struct {
    PyObject_HEAD double x;
    short y;
    PyObject *label, *weak_list;
} Point;

static PyTypeObject point_type;

static PyObject *point_new(PyTypeObject *type, PyObject *tuple, PyObject *dict) {
    PyObject *self = type->tp_alloc(type, 0);
    living += self != NULL;
    return self;
}

static int point_init(Point *self, PyObject *tuple, PyObject *dict) {
    static char *names[] = {"x", "y", NULL};
    return PyArg_ParseTupleAndKeywords(tuple, dict, "|dh", names, &self->x, &self->y) ? 0 : -1;
}

static void point_dealloc(Point *self) {
    living--;
    if (self->weak_list) PyObject_ClearWeakRefs((PyObject *)self);
    Py_XDECREF(self->label);
    Py_TYPE(self)->tp_free(self);
}

static PyObject *point_repr(Point *self) { return PyUnicode_FromFormat("Point(%d, %d)", (int)self->x, self->y); }

static PyObject *point_add(PyObject *left, PyObject *right) {
    if (PyUnicode_Check(left) || PyUnicode_Check(right)) Py_RETURN_NOTIMPLEMENTED;
    return PyTuple_Pack(2, left, right);
}

static PyObject *point_power(PyObject *base, PyObject *exponent, PyObject *modulus) {
    return PyTuple_Pack(2, exponent, modulus);
}

// The counts of both operands, by which an extension tells whether it may reuse one.
static PyObject *point_subtract(PyObject *left, PyObject *right) {
    return Py_BuildValue("nn", Py_REFCNT(left), Py_REFCNT(right));
}

static PyObject *point_compare(Point *self, PyObject *other, int op) {
    if (!PyObject_TypeCheck(other, &point_type)) Py_RETURN_NOTIMPLEMENTED;
    Py_RETURN_RICHCOMPARE(self->x, ((Point *)other)->x, op);
}

static Py_ssize_t point_length(PyObject *self) { return 2; }

static PyObject *point_item(Point *self, Py_ssize_t index) {
    if (index < 0 || index > 1) return PyErr_Format(PyExc_IndexError, "no coordinate %zd", index);
    return PyFloat_FromDouble(index == 0 ? self->x : self->y);
}

static PyObject *point_get_scaled(Point *self, void *factor) { return PyFloat_FromDouble(self->x * *(int *)factor); }

static int point_set_scaled(Point *self, PyObject *value, void *factor) {
    self->x = value ? PyFloat_AsDouble(value) / *(int *)factor : 0;
    return PyErr_Occurred() ? -1 : 0;
}

static PyObject *receiver(PyObject *self, PyObject *unused) { return Py_NewRef(self ? self : Py_None); }

static PyObject *defining_class(PyObject *self, PyTypeObject *type, PyObject *const *arguments, size_t count,
                                PyObject *names) {
    return Py_NewRef(type);
}

static PyMethodDef point_methods[] = {
    {"itself", receiver, METH_NOARGS},
    {"its_class", receiver, METH_NOARGS | METH_CLASS},
    {"nothing", receiver, METH_NOARGS | METH_STATIC},
    {"definer", (PyCFunction)defining_class, METH_METHOD | METH_FASTCALL | METH_KEYWORDS},
    {NULL},
};

static PyMemberDef point_members[] = {
    {"x", Py_T_DOUBLE, offsetof(Point, x), 0, "Across."},
    {"y", Py_T_SHORT, offsetof(Point, y)},
    {"fixed_y", Py_T_SHORT, offsetof(Point, y), Py_READONLY},
    {"label", Py_T_OBJECT_EX, offsetof(Point, label)},
    {NULL},
};

static int two = 2;
static PyGetSetDef point_getters[] = {
    {"doubled", (getter)point_get_scaled, (setter)point_set_scaled, "Twice x.", &two},
    {NULL},
};

static PyNumberMethods point_number = {.nb_add = point_add, .nb_subtract = point_subtract, .nb_power = point_power};
static PySequenceMethods point_sequence = {.sq_length = point_length, .sq_item = (ssizeargfunc)point_item};

static PyTypeObject point_type = {
    .ob_base = {PyObject_HEAD_INIT(NULL) 0},
    .tp_name = "kinds.Point",
    .tp_doc = "Point(x=0, y=0)\n--\n\nA place.",
    .tp_basicsize = sizeof(Point),
    .tp_flags = Py_TPFLAGS_BASETYPE,
    .tp_weaklistoffset = offsetof(Point, weak_list),
    .tp_new = point_new,
    .tp_init = (initproc)point_init,
    .tp_dealloc = (destructor)point_dealloc,
    .tp_repr = (reprfunc)point_repr,
    .tp_richcompare = (richcmpfunc)point_compare,
    .tp_as_number = &point_number,
    .tp_as_sequence = &point_sequence,
    .tp_methods = point_methods,
    .tp_members = point_members,
    .tp_getset = point_getters,
};

// Node: a heap type that the collector follows, with a dict, a finaliser and a vectorcall

typedef struct {
    PyObject_HEAD PyObject *next, *dict;
    vectorcallfunc call;
    _Alignas(16) char aligned;
} Node;

static PyObject *node_call(PyObject *self, PyObject *const *arguments, size_t count, PyObject *names) {
    return Py_BuildValue("nO", PyVectorcall_NARGS(count), names ? names : Py_None);
}

static PyObject *node_new(PyTypeObject *type, PyObject *tuple, PyObject *dict) {
    Node *self = (Node *)point_new(type, tuple, dict);
    if (self) self->call = node_call;
    return (PyObject *)self;
}

static int node_traverse(Node *self, visitproc visit, void *arg) {
    Py_VISIT(Py_TYPE(self));
    Py_VISIT(self->next);
    Py_VISIT(self->dict);
    return 0;
}

static int node_clear(Node *self) {
    Py_CLEAR(self->next);
    Py_CLEAR(self->dict);
    return 0;
}

static void node_finalize(Node *self) {
    if (self->next && PyList_Check(self->next) && PyList_Append(self->next, (PyObject *)self) < 0) PyErr_Clear();
}

static void node_dealloc(Node *self) {
    if (Py_TYPE(self)->tp_dealloc == (destructor)node_dealloc &&
        PyObject_CallFinalizerFromDealloc((PyObject *)self) < 0) {
        return;
    }
    PyTypeObject *type = Py_TYPE(self);
    PyObject_GC_UnTrack(self);
    // clang-format off
    Py_TRASHCAN_BEGIN(self, node_dealloc)
    living--;
    node_clear(self);
    type->tp_free(self);
    Py_DECREF(type);
    Py_TRASHCAN_END
    // clang-format on
}

static PyMemberDef node_members[] = {
    {"next", Py_T_OBJECT_EX, offsetof(Node, next)},
    {"__dictoffset__", Py_T_PYSSIZET, offsetof(Node, dict), Py_READONLY},
    {"__vectorcalloffset__", Py_T_PYSSIZET, offsetof(Node, call), Py_READONLY},
    {NULL},
};

static PyObject *node_repr(PyObject *self) { return PyUnicode_FromString("node"); }

static PyType_Slot node_slots[] = {
    {Py_tp_new, node_new},         {Py_tp_dealloc, node_dealloc},   {Py_tp_traverse, node_traverse},
    {Py_tp_clear, node_clear},     {Py_tp_finalize, node_finalize}, {Py_tp_call, PyVectorcall_Call},
    {Py_tp_members, node_members}, {Py_tp_repr, node_repr},         {0},
};

static PyType_Spec node_spec = {"kinds.Node", sizeof(Node), 0,
                                Py_TPFLAGS_BASETYPE | Py_TPFLAGS_HAVE_GC | Py_TPFLAGS_HAVE_VECTORCALL, node_slots};

// Derived: adds a number to any base, and calls on that base's slots

static PyObject *derived_repr(PyObject *self) {
    PyTypeObject *type = Py_TYPE(self);
    while (type->tp_base->tp_repr == derived_repr || type->tp_repr != derived_repr) type = type->tp_base;
    PyObject *inner = type->tp_base->tp_repr(self);
    PyObject *text = inner ? PyUnicode_FromFormat("<%U %d>", inner, *(int *)PyObject_GetTypeData(self, type)) : NULL;
    Py_XDECREF(inner);
    return text;
}

static PyObject *derive(PyObject *module, PyObject *base) {
    static PyMemberDef members[] = {{"extra", Py_T_INT, 0, Py_RELATIVE_OFFSET}, {NULL}};
    static PyType_Slot slots[] = {{Py_tp_repr, derived_repr}, {Py_tp_members, members}, {0}};
    static PyType_Spec spec = {"kinds.Derived", -(int)sizeof(int), 0, Py_TPFLAGS_BASETYPE, slots};
    return PyType_FromModuleAndSpec(module, &spec, base);
}

// A static subclass of list, whose length is its own

static PySequenceMethods pair_sequence = {.sq_length = point_length};
static PyTypeObject pair_type = {
    .ob_base = {PyObject_HEAD_INIT(NULL) 0},
    .tp_name = "kinds.Pair",
    .tp_as_sequence = &pair_sequence,
};

static PyTypeObject sealed_type = {.ob_base = {PyObject_HEAD_INIT(NULL) 0}, .tp_name = "kinds.Sealed"};

// The module

static PyObject *count_living(PyObject *module, PyObject *unused) { return PyLong_FromLong(living); }
static PyObject *address_of(PyObject *module, PyObject *object) { return PyLong_FromVoidPtr(object); }

static PyObject *module_of(PyObject *module, PyObject *type) {
    return Py_XNewRef(PyType_GetModuleByDef((PyTypeObject *)type, PyModule_GetDef(module)));
}

// slot(type, number, *arguments) calls a slot that takes and gives objects; it gives None if there is no such slot.
static PyObject *call_slot(PyObject *module, PyObject *const *arguments, Py_ssize_t count) {
    int number = (int)PyLong_AsLong(arguments[1]);
    void *slot = PyType_GetSlot((PyTypeObject *)arguments[0], number);
    if (!slot) Py_RETURN_NONE;
    if (number == Py_sq_item) return ((ssizeargfunc)slot)(arguments[2], PyLong_AsSsize_t(arguments[3]));
    if (count == 3) return ((unaryfunc)slot)(arguments[2]);
    if (count == 4) return ((binaryfunc)slot)(arguments[2], arguments[3]);
    return ((ternaryfunc)slot)(arguments[2], arguments[3], arguments[4]);
}

static PyObject *has_generic_attributes(PyObject *module, PyObject *type) {
    return PyBool_FromLong(((PyTypeObject *)type)->tp_getattro == PyObject_GenericGetAttr);
}

static PyObject *set_in_type(PyObject *module, PyObject *value) {
    if (PyDict_SetItemString(point_type.tp_dict, "constant", value) < 0) return NULL;
    PyType_Modified(&point_type);
    Py_RETURN_NONE;
}

// The float in the first of the __slots__ of an object's class, found and read without a call.
static PyObject *first_slot(PyObject *module, PyObject *object) {
    const PyMemberDef *member = (PyMemberDef *)((char *)Py_TYPE(object) + Py_TYPE(Py_TYPE(object))->tp_basicsize);
    if (member->type != Py_T_OBJECT_EX || (member->flags & Py_READONLY)) Py_RETURN_NONE;
    return PyFloat_FromDouble(PyFloat_AS_DOUBLE(*(PyObject **)((char *)object + member->offset)));
}

static PyObject *instance_method(PyObject *module, PyObject *function) { return PyInstanceMethod_New(function); }

static PyMethodDef functions[] = {
    {"living", count_living, METH_NOARGS},
    {"address_of", address_of, METH_O},
    {"derive", derive, METH_O},
    {"module_of", module_of, METH_O},
    {"slot", (PyCFunction)call_slot, METH_FASTCALL},
    {"has_generic_attributes", has_generic_attributes, METH_O},
    {"set_in_type", set_in_type, METH_O},
    {"first_slot", first_slot, METH_O},
    {"instance_method", instance_method, METH_O},
    {NULL},
};

static int fill(PyObject *module) {
    pair_type.tp_base = &PyList_Type;
    if (PyModule_AddType(module, &point_type) || PyModule_AddType(module, &pair_type) ||
        PyModule_AddType(module, &sealed_type)) {
        return -1;
    }
    if (PyModule_AddIntMacro(module, Py_nb_add) || PyModule_AddIntMacro(module, Py_nb_power) ||
        PyModule_AddIntMacro(module, Py_sq_item) || PyModule_AddIntMacro(module, Py_tp_repr) ||
        PyModule_AddIntMacro(module, Py_tp_new) || PyModule_AddIntMacro(module, Py_mp_subscript)) {
        return -1;
    }
    return PyModule_AddObject(module, "Node", PyType_FromSpec(&node_spec));
}

static PyModuleDef_Slot module_slots[] = {{Py_mod_exec, fill}, {0}};
static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "kinds", NULL, 0, functions, module_slots};

PyMODINIT_FUNC PyInit_kinds(void) { return PyModuleDef_Init(&definition); }
