// What can be asked of any object: its text, truth, hash, order, class and attributes; and weak references to it.
#include <stdio.h>

#include "capi/values/values.h"
#include "object/attribute.h"
#include "object/bytes.h"
#include "object/codec.h"
#include "object/equality.h"
#include "object/generic_alias.h"
#include "object/hash.h"
#include "object/name.h"
#include "object/namespace.h"
#include "object/type/internal.h"
#include "object/upcalls.h"
#include "object/weakref/registry.h"

// Identity

API int Py_Is(PyObject *left, PyObject *right) { return left == right; }
API int Py_IsNone(PyObject *object) { return is_none(value_of(object)); }
API int Py_IsTrue(PyObject *object) { return is_true(value_of(object)); }
API int Py_IsFalse(PyObject *object) { return is_false(value_of(object)); }

API PyObject *Py_NewRef(PyObject *object) { return as_object(retain(value_of(object))); }
API_ALIAS(Py_XNewRef, Py_NewRef);

// Text

static const char NULL_TEXT[] = "<NULL>";

static Value describe(Thread *t, UnaryFunction *how, PyObject *object) {
    return object ? how(t, from_c(object)) : str_from_c(t, NULL_TEXT);
}

API PyObject *PyObject_Repr(PyObject *object) { return to_c(describe(current_thread, repr_of, object)); }
API PyObject *PyObject_Str(PyObject *object) { return to_c(describe(current_thread, str_of, object)); }
API PyObject *PyObject_ASCII(PyObject *object) { return to_c(describe(current_thread, ascii_of, object)); }

API PyObject *PyObject_Bytes(PyObject *object) {
    return to_c(object ? bytes_of(current_thread, from_c(object)) : bytes_from_c(current_thread, NULL_TEXT));
}

API PyObject *PyObject_Format(PyObject *object, PyObject *specification) {
    return to_c(format_of(current_thread, from_c(object), from_c(specification)));
}

API int PyObject_Print(PyObject *object, FILE *file, int flags) {
    enum { PRINT_RAW = 1 };
    Thread *t = current_thread;
    OWNED Value text =
        TRY_OR(-1, object ? describe(t, flags & PRINT_RAW ? str_of : repr_of, object) : str_from_c(t, "<nil>"));
    OWNED Value encoded = TRY_OR(-1, str_to_utf8(t, text, "backslashreplace"));
    size_t size = bytes_length(encoded);
    if (fwrite(bytes_data(encoded), 1, size, file) == size) return 0;
    clearerr(file);
    return status_to_c(raise_os_error(t, VALUE_EMPTY, VALUE_EMPTY));
}

// Recursion

API int Py_ReprEnter(PyObject *container) { return answer_to_c(repr_enter(current_thread, value_of(container))); }
API void Py_ReprLeave(PyObject *container) { repr_leave(current_thread, value_of(container)); }

API int Py_EnterRecursiveCall(const char *where) { return status_to_c(stack_check(current_thread, where)); }
API int _Py_CheckRecursiveCall(PyThreadState *t, const char *where) { return Py_EnterRecursiveCall(where); }
// The limit is an address on the stack, so there is no depth to give back.
API void Py_LeaveRecursiveCall(void) {}

// Truth, order and hashes

API int PyObject_IsTrue(PyObject *object) { return answer_to_c(truth_of(current_thread, from_c(object))); }

API int PyObject_Not(PyObject *object) { return is_false(TRY_OR(-1, truth_of(current_thread, from_c(object)))); }

API PyObject *PyObject_RichCompare(PyObject *left, PyObject *right, int op) {
    EXPECT_GIVEN(NULL, left && right);
    Value first = from_c(left), second = from_c(right);
    bool are_numbers = !is_pointer(first) && !is_pointer(second);
    return to_c((are_numbers ? compare_test : compare_operation)(current_thread, op, first, second));
}

API int PyObject_RichCompareBool(PyObject *left, PyObject *right, int op) {
    EXPECT_GIVEN(-1, left && right);
    if (op == OP_EQUAL) return answer_to_c(values_equal(current_thread, from_c(left), from_c(right)));
    if (op == OP_NOT_EQUAL && left == right) return false;
    return answer_to_c(compare_test(current_thread, op, from_c(left), from_c(right)));
}

API const int _Py_SwappedOp[] = {OP_GREATER, OP_GREATER_EQUAL, OP_EQUAL, OP_NOT_EQUAL, OP_LESS, OP_LESS_EQUAL};

API Py_hash_t PyObject_Hash(PyObject *object) {
    Hash hash;
    TRY_OR(-1, hash_quickly(current_thread, from_c(object), &hash));
    return hash;
}

API Py_hash_t _Py_HashBytes(const void *data, Py_ssize_t size) { return hash_of_bytes(data, size); }
API Py_hash_t _Py_HashDouble(PyObject *owner, double number) { return double_hash(number, value_of(owner)); }
API Py_hash_t _Py_HashPointer(const void *address) { return hash_of_address(address); }

typedef struct {
    Py_hash_t (*hash)(const void *, Py_ssize_t);
    const char *name;
    int hash_bits, seed_bits;
} PyHash_FuncDef;

API const PyHash_FuncDef *PyHash_GetFuncDef(void) {
    static const PyHash_FuncDef definition = {_Py_HashBytes, "siphash13", .hash_bits = 64, .seed_bits = 128};
    return &definition;
}

// Classes

API PyObject *PyObject_Type(PyObject *object) {
    EXPECT_GIVEN(NULL, object);
    return new_reference(value_of(object->type));
}

API int PyCallable_Check(PyObject *object) { return object && is_callable(value_of(object)); }

#define CLASS_TEST(name, test)                                                          \
    API int name(PyObject *subject, PyObject *classes) {                                \
        return answer_to_c(test(current_thread, value_of(subject), value_of(classes))); \
    }
CLASS_TEST(PyObject_IsInstance, instance_check)
CLASS_TEST(PyObject_IsSubclass, subclass_check)
CLASS_TEST(_PyObject_RealIsInstance, instance_check_plainly)
CLASS_TEST(_PyObject_RealIsSubclass, subclass_check_plainly)

API PyObject *Py_GenericAlias(PyObject *origin, PyObject *arguments) {
    return to_c(generic_alias_new(current_thread, from_c(origin), from_c(arguments)));
}

API PyObject *_PyNamespace_New(PyObject *dict) { return to_c(namespace_new(current_thread, value_of(dict))); }

// Attributes

// Borrowed.
ALWAYS_INLINE Value name_from_c(Thread *t, PyObject *name) {
    TRY(attribute_check_name(t, value_of(name)));
    return value_of(name);
}

API PyObject *PyObject_GetAttr(PyObject *object, PyObject *name) {
    return to_c(attribute_get(current_thread, from_c(object), TRY_OR(NULL, name_from_c(current_thread, name))));
}

API int _PyObject_LookupAttr(PyObject *object, PyObject *name, PyObject **result) {
    *result = NULL;
    Value found = attribute_find(current_thread, from_c(object), TRY_OR(-1, name_from_c(current_thread, name)));
    if (is_empty(found)) return false;
    *result = to_c(found);
    return *result ? true : -1;
}

// Says whether `*method` is unbound, and so wants the object as its first argument.
API int _PyObject_GetMethod(PyObject *object, PyObject *name, PyObject **method) {
    *method = NULL;
    bool takes_self = false;
    Value checked = TRY_OR(false, name_from_c(current_thread, name));
    *method = to_c(attribute_get_method(current_thread, from_c(object), checked, &takes_self));
    return *method && takes_self;
}

API int PyObject_HasAttr(PyObject *object, PyObject *name) {
    OWNED Value found =
        is_str(value_of(name)) ? attribute_find(current_thread, from_c(object), value_of(name)) : VALUE_EMPTY;
    if (is_error(found)) error_clear(current_thread);
    return !is_error(found) && !is_empty(found);
}

API int PyObject_SetAttr(PyObject *object, PyObject *name, PyObject *value) {
    Value checked = TRY_OR(-1, name_from_c(current_thread, name));
    return status_to_c(attribute_set(current_thread, from_c(object), checked, stored_from_c(value)));
}

API PyObject *PyObject_GetAttrString(PyObject *object, const char *text) {
    OWNED Value name = TRY_OR(NULL, str_from_c(current_thread, text));
    return PyObject_GetAttr(object, as_object(name));
}

API int PyObject_HasAttrString(PyObject *object, const char *text) {
    OWNED Value name = str_from_c(current_thread, text);
    if (!is_error(name)) return PyObject_HasAttr(object, as_object(name));
    error_clear(current_thread);
    return false;
}

API int PyObject_SetAttrString(PyObject *object, const char *text, PyObject *value) {
    return PyObject_SetAttr(object, as_object(TRY_OR(-1, str_intern_c(current_thread, text))), value);
}

API PyObject *_PyObject_GetAttrId(PyObject *object, _Py_Identifier *identifier) {
    PyObject *name = _PyUnicode_FromId(identifier);
    return name ? PyObject_GetAttr(object, name) : NULL;
}

API int _PyObject_SetAttrId(PyObject *object, _Py_Identifier *identifier, PyObject *value) {
    PyObject *name = _PyUnicode_FromId(identifier);
    return name ? PyObject_SetAttr(object, name, value) : -1;
}

API int _PyObject_LookupAttrId(PyObject *object, _Py_Identifier *identifier, PyObject **result) {
    *result = NULL;
    PyObject *name = _PyUnicode_FromId(identifier);
    return name ? _PyObject_LookupAttr(object, name, result) : -1;
}

API PyObject *_PyObject_LookupSpecial(PyObject *object, PyObject *name) {
    return to_c(attribute_find_special(current_thread, from_c(object), value_of(name)));
}

API PyObject *PyObject_Dir(PyObject *object) {
    Thread *t = current_thread;
    if (object) return to_c(attribute_names(t, from_c(object)));
    OWNED Value dir = TRY_OR(NULL, import_attribute(t, "builtins", NAME(dir)));
    return to_c(call_vector(t, dir, NULL, 0, VALUE_EMPTY));
}

// Weak references

API PyObject *PyWeakref_NewRef(PyObject *referent, PyObject *callback) {
    return to_c(weakref_new(current_thread, from_c(referent), from_c(callback)));
}

API PyObject *PyWeakref_NewProxy(PyObject *referent, PyObject *callback) {
    return to_c(weak_proxy_new(current_thread, from_c(referent), from_c(callback)));
}

API PyObject *PyWeakref_GetObject(PyObject *reference) {
    EXPECT(NULL, reference && (is_weakref(value_of(reference)) || is_weak_proxy(value_of(reference))));
    return lend_value(weakref_referent(value_of(reference)));
}

API void _PyWeakref_ClearRef(WeakReference *reference) { weakref_detach(reference); }

// The list is only to be read, and at once: the runtime keeps its head in a table that moves.
API WeakReference **PyObject_GET_WEAKREFS_LISTPTR(PyObject *object) {
    static WeakReference *none;
    WeakReference **list = weak_reference_list(value_of(object));
    return list ? list : &none;
}

API Py_ssize_t _PyWeakref_GetWeakrefCount(const WeakReference *reference) {
    Py_ssize_t count = 0;
    for (; reference; reference = reference->next) count++;
    return count;
}
