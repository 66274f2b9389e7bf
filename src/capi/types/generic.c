// What `object` does with attributes, and the other slots that any type may borrow.
#include "capi/types/generic.h"

#include "capi/types/lifetime.h"
#include "object/attribute.h"
#include "object/collector.h"
#include "object/descriptor.h"
#include "object/dict.h"

// The cache of resolutions serves a type that has no other way of its own.
static Value find_generically(Thread *t, Value object, Value name) {
    TRY(attribute_check_name(t, name));
    if (table_of(object)->get_attribute == object_get_attribute) {
        Value plain = resolution_read(resolution_find(load_resolutions, object, name), object);
        if (!is_empty(plain)) return retain(plain);
    }
    return object_find_attribute(t, object, name);
}

PyObject *PyObject_GenericGetAttr(PyObject *object, PyObject *name) {
    Thread *t = current_thread;
    Value self = from_c(object), key = value_of(name);
    TRY_OR(NULL, attribute_check_name(t, key));
    bool is_cached = table_of(self)->get_attribute == object_get_attribute;
    return to_c(is_cached ? attribute_get(t, self, key) : object_get_attribute(t, self, key));
}

static Value find_with_dict(Thread *t, Value object, Value name, Value dict) {
    TRY(attribute_check_name(t, name));
    OWNED Value found = retain(type_lookup(type_of(object), name));
    if (is_empty(found) || !table_of(found)->descriptor_get || !table_of(found)->descriptor_set) {
        Value own = TRY(dict_find(t, dict, name));
        if (!is_empty(own)) return retain(own);
    }
    return is_empty(found) ? VALUE_EMPTY : descriptor_bind(t, found, object, type_of(object));
}

API PyObject *_PyObject_GenericGetAttrWithDict(PyObject *object, PyObject *name, PyObject *dict, int is_quiet) {
    Thread *t = current_thread;
    Value self = from_c(object), key = value_of(name);
    Value found = dict ? find_with_dict(t, self, key, value_of(dict)) : find_generically(t, self, key);
    if (!is_quiet) return to_c(is_empty(found) ? raise_no_attribute(t, self, key) : found);
    return is_error(found) && error_catch(t, &attribute_error_type) ? NULL : to_c(found);
}

int PyObject_GenericSetAttr(PyObject *object, PyObject *name, PyObject *value) {
    TRY_OR(-1, attribute_check_name(current_thread, value_of(name)));
    return status_to_c(object_set_attribute(current_thread, from_c(object), value_of(name), kept_from_c(value)));
}

API PyObject *PyObject_GenericGetDict(PyObject *object, void *closure) {
    return to_c(object_get_dict(current_thread, value_of(object)));
}

API int PyObject_GenericSetDict(PyObject *object, PyObject *dict, void *closure) {
    return status_to_c(object_set_dict(current_thread, value_of(object), from_c(dict)));
}

API PyObject **_PyObject_GetDictPtr(PyObject *object) {
    const Type *type = object->type;
    if (!(type->flags & TYPE_SHAPED)) {
        return type->dict_offset > 0 ? (PyObject **)((char *)object + type->dict_offset) : NULL;
    }
    // The runtime itself traverses and releases attributes that are kept by shape, so for that there are none.
    static PyObject *no_dict;
    if (object->count <= 0 || collector_is_in_extension) return &no_dict;
    if (!is_error(instance_dict(current_thread, object))) return (PyObject **)&(*annex_of(object))->dict;
    error_clear(current_thread);
    return NULL;
}

Py_hash_t PyObject_HashNotImplemented(PyObject *object) {
    Hash hash;
    return status_to_c(hash_unsupported(current_thread, value_of(object), &hash));
}

PyObject *PyObject_SelfIter(PyObject *object) { return as_object(retain(value_of(object))); }

PyObject *_PyObject_NextNotImplemented(PyObject *object) {
    return to_c(iter_next_unsupported(current_thread, value_of(object)));
}
