// The structures that extensions declare or read, under 3.12's names. Where the runtime's own structure has the public
// layout already (a tuple, a list, a buffer), that one serves, and it is not repeated here.
#pragma once
#include "object/buffer_view.h"
#include "object/thread.h"
#include "object/type.h"

typedef Object PyObject;
typedef Thread PyThreadState;
typedef BufferView Py_buffer;
typedef ssize_t Py_ssize_t;
typedef Hash Py_hash_t;
typedef struct PyTypeObject PyTypeObject;

typedef struct {
    PyObject ob_base;
    Py_ssize_t ob_size;
} PyVarObject;

// Slots

typedef PyObject *(*unaryfunc)(PyObject *);
typedef PyObject *(*binaryfunc)(PyObject *, PyObject *);
typedef PyObject *(*ternaryfunc)(PyObject *, PyObject *, PyObject *);
typedef int (*inquiry)(PyObject *);
typedef Py_ssize_t (*lenfunc)(PyObject *);
typedef PyObject *(*ssizeargfunc)(PyObject *, Py_ssize_t);
typedef int (*ssizeobjargproc)(PyObject *, Py_ssize_t, PyObject *);
typedef int (*objobjproc)(PyObject *, PyObject *);
typedef int (*objobjargproc)(PyObject *, PyObject *, PyObject *);
typedef void (*destructor)(PyObject *);
typedef void (*freefunc)(void *);
typedef int (*visitproc)(PyObject *, void *);
typedef int (*traverseproc)(PyObject *, visitproc, void *);
typedef PyObject *(*richcmpfunc)(PyObject *, PyObject *, int);
typedef PyObject *(*newfunc)(PyTypeObject *, PyObject *, PyObject *);
typedef PyObject *(*allocfunc)(PyTypeObject *, Py_ssize_t);
typedef PyObject *(*vectorcallfunc)(PyObject *, PyObject *const *, size_t, PyObject *);

// Set in a vector call's count if the callee may overwrite the word before the arguments for a while.
#define PY_VECTORCALL_ARGUMENTS_OFFSET ((size_t)1 << 63)

typedef enum { PYGEN_ERROR = -1, PYGEN_RETURN, PYGEN_NEXT } PySendResult;

typedef struct {
    unaryfunc am_await, am_aiter, am_anext;
    PySendResult (*am_send)(PyObject *, PyObject *, PyObject **);
} PyAsyncMethods;

typedef struct {
    binaryfunc nb_add, nb_subtract, nb_multiply, nb_remainder, nb_divmod;
    ternaryfunc nb_power;
    unaryfunc nb_negative, nb_positive, nb_absolute;
    inquiry nb_bool;
    unaryfunc nb_invert;
    binaryfunc nb_lshift, nb_rshift, nb_and, nb_xor, nb_or;
    unaryfunc nb_int;
    void *nb_reserved;
    unaryfunc nb_float;
    binaryfunc nb_inplace_add, nb_inplace_subtract, nb_inplace_multiply, nb_inplace_remainder;
    ternaryfunc nb_inplace_power;
    binaryfunc nb_inplace_lshift, nb_inplace_rshift, nb_inplace_and, nb_inplace_xor, nb_inplace_or;
    binaryfunc nb_floor_divide, nb_true_divide, nb_inplace_floor_divide, nb_inplace_true_divide;
    unaryfunc nb_index;
    binaryfunc nb_matrix_multiply, nb_inplace_matrix_multiply;
} PyNumberMethods;
PUBLIC_SIZE(PyNumberMethods, 288);

typedef struct {
    lenfunc sq_length;
    binaryfunc sq_concat;
    ssizeargfunc sq_repeat, sq_item;
    void *sq_unused_slice;
    ssizeobjargproc sq_ass_item;
    void *sq_unused_assign_slice;
    objobjproc sq_contains;
    binaryfunc sq_inplace_concat;
    ssizeargfunc sq_inplace_repeat;
} PySequenceMethods;

typedef struct {
    lenfunc mp_length;
    binaryfunc mp_subscript;
    objobjargproc mp_ass_subscript;
} PyMappingMethods;

typedef struct {
    int (*bf_getbuffer)(PyObject *, Py_buffer *, int);
    void (*bf_releasebuffer)(PyObject *, Py_buffer *);
} PyBufferProcs;

// Methods, members and computed attributes. Each table ends with a row that has no name.

enum {
    METH_VARARGS = 1 << 0,
    METH_KEYWORDS = 1 << 1,
    METH_NOARGS = 1 << 2,
    METH_O = 1 << 3,
    METH_CLASS = 1 << 4,
    METH_STATIC = 1 << 5,
    METH_COEXIST = 1 << 6,
    METH_FASTCALL = 1 << 7,
    METH_METHOD = 1 << 9,
};

typedef struct PyMethodDef {
    const char *ml_name;
    void *ml_meth;  // Its type depends on the flags.
    int ml_flags;
    const char *ml_doc;
} PyMethodDef;

typedef struct PyMemberDef {
    const char *name;
    int type;
    Py_ssize_t offset;
    int flags;
    const char *doc;
} PyMemberDef;

typedef struct PyGetSetDef {
    const char *name;
    PyObject *(*get)(PyObject *, void *);
    int (*set)(PyObject *, PyObject *, void *);
    const char *doc;
    void *closure;
} PyGetSetDef;

// Types

// The same memory as a Type, with names for the slots that the runtime itself never reads.
struct PyTypeObject {
    PyVarObject ob_base;
    const char *tp_name;
    Py_ssize_t tp_basicsize, tp_itemsize;
    destructor tp_dealloc;
    Py_ssize_t tp_vectorcall_offset;
    PyObject *(*tp_getattr)(PyObject *, const char *);
    int (*tp_setattr)(PyObject *, const char *, PyObject *);
    PyAsyncMethods *tp_as_async;
    unaryfunc tp_repr;
    PyNumberMethods *tp_as_number;
    PySequenceMethods *tp_as_sequence;
    PyMappingMethods *tp_as_mapping;
    lenfunc tp_hash;
    ternaryfunc tp_call;
    unaryfunc tp_str;
    binaryfunc tp_getattro;
    objobjargproc tp_setattro;
    PyBufferProcs *tp_as_buffer;
    unsigned long tp_flags;
    const char *tp_doc;
    traverseproc tp_traverse;
    inquiry tp_clear;
    richcmpfunc tp_richcompare;
    Py_ssize_t tp_weaklistoffset;
    unaryfunc tp_iter, tp_iternext;
    PyMethodDef *tp_methods;
    PyMemberDef *tp_members;
    PyGetSetDef *tp_getset;
    PyTypeObject *tp_base;
    PyObject *tp_dict;
    ternaryfunc tp_descr_get;
    objobjargproc tp_descr_set;
    Py_ssize_t tp_dictoffset;
    objobjargproc tp_init;
    allocfunc tp_alloc;
    newfunc tp_new;
    freefunc tp_free;
    inquiry tp_is_gc;
    PyObject *tp_bases, *tp_mro;
    void *tp_cache, *tp_subclasses;
    PyObject *tp_weaklist;
    destructor tp_del;
    unsigned int tp_version_tag;
    destructor tp_finalize;
    vectorcallfunc tp_vectorcall;
    unsigned char tp_watched;
};
PUBLIC_SIZE(PyTypeObject, sizeof(Type));
PUBLIC_OFFSET(PyTypeObject, tp_flags, offsetof(Type, flags));
PUBLIC_OFFSET(PyTypeObject, tp_cache, offsetof(Type, table));

ALWAYS_INLINE PyTypeObject *public_type(const Type *type) { return (PyTypeObject *)type; }
ALWAYS_INLINE Type *runtime_type(const PyTypeObject *type) { return (Type *)type; }
ALWAYS_INLINE PyTypeObject *public_type_of(const PyObject *object) { return public_type(object->type); }

typedef struct {
    int slot;
    void *pfunc;
} PyType_Slot;

typedef struct {
    const char *name;
    int basicsize, itemsize;
    unsigned int flags;
    PyType_Slot *slots;
} PyType_Spec;

// Modules

typedef struct {
    int slot;
    void *value;
} PyModuleDef_Slot;

typedef struct PyModuleDef {
    PyObject ob_base;
    PyObject *(*m_init)(void);
    Py_ssize_t m_index;
    PyObject *m_copy;
    const char *m_name, *m_doc;
    Py_ssize_t m_size;
    PyMethodDef *m_methods;
    PyModuleDef_Slot *m_slots;
    traverseproc m_traverse;
    inquiry m_clear;
    freefunc m_free;
} PyModuleDef;
PUBLIC_SIZE(PyModuleDef, 104);
