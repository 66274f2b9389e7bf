// PyType_Ready: from the slots that an extension has filled in, a type like any other. Also the questions that
// extensions ask of types.
#include "capi/types/ready.h"

#include <stdlib.h>

#include "base/address_map.h"
#include "capi/types/adapters.h"
#include "capi/types/descriptors.h"
#include "capi/types/generic.h"
#include "capi/types/lifetime.h"
#include "capi/types/slots.h"
#include "object/descriptor/common.h"
#include "object/dict.h"
#include "object/name.h"
#include "object/native/signature.h"
#include "object/type/special.h"

enum { TYPE_READYING = 1 << 13 };

// Extensions write straight into their types' dicts, which would otherwise cost every class its version.
static AddressMap dict_owners;

Type *foreign_dict_owner(Value dict) { return address_map_find(&dict_owners, dict.bits); }

// Cython calls a static type a heap type for as long as this takes; but a real one has its metaclass from the start.
static void settle_kind(Type *type) {
    if (type->header.type && is_heap_type(type)) {
        suites_attach(public_type(type));
    } else {
        type->flags = (type->flags & ~(unsigned long)TYPE_HEAP) | TYPE_IMMUTABLE;
        type->header.count = IMMORTAL_COUNT;
    }
    type->flags |= TYPE_FOREIGN | TYPE_FOREIGN_LAYOUT;
}

static Value settle_bases(Thread *t, Type *type) {
    if (!type->base) type->base = &object_type;
    TRY(type_make_ready(t, type->base));
    if (!type->header.type) type->header.type = type->base->header.type;
    if (!(type->header.type->flags & TYPE_READYING)) TRY(type_make_ready(t, type->header.type));
    if (is_empty(type->bases)) type->bases = TRY(TUPLE(t, value_of(type->base)));
    for (ssize_t i = 0; i < tuple_length(type->bases); i++) {
        TRY(type_make_ready(t, as_type(tuple_items(type->bases)[i])));
    }
    return VALUE_NONE;
}

// Consumes `value`.
static Value enter_if_absent(Thread *t, Type *type, Value name, Value value) {
    OWNED Value held = TRY(value);
    TRY_DISCARD(dict_set_default(t, type->dict, name, held));
    return VALUE_NONE;
}

static Value enter_descriptor(Thread *t, Type *type, Value descriptor) {
    return is_error(descriptor) ? VALUE_ERROR : enter_if_absent(t, type, as_descriptor(descriptor)->name, descriptor);
}

static Value enter_method(Thread *t, Type *type, PyMethodDef *definition) {
    OWNED Value method = TRY(foreign_method_new(t, type, definition));
    Value name = TRY(method_name(t, (const Method *)definition));
    if (definition->ml_flags & METH_COEXIST) return dict_set(t, type->dict, name, method);
    return enter_if_absent(t, type, name, take(&method));
}

static Value fill_dict(Thread *t, Type *type) {
    PyTypeObject *public = public_type(type);
    TRY(special_methods_add_wrappers(t, type, type->dict));
    if (public->tp_new) {
        TRY(enter_if_absent(t, type, NAME(__new__),
                            builtin_function_new(t, &native_new_method, value_of(type), VALUE_EMPTY)));
    }
    for (PyMethodDef *method = public->tp_methods; method && method->ml_name; method++) {
        TRY(enter_method(t, type, method));
    }
    for (PyMemberDef *member = public->tp_members; member && member->name; member++) {
        TRY(enter_descriptor(t, type, foreign_member_new(t, type, member)));
    }
    for (PyGetSetDef *getter = public->tp_getset; getter && getter->name; getter++) {
        TRY(enter_descriptor(t, type, foreign_getter_new(t, type, getter)));
    }
    return enter_if_absent(t, type, NAME(__doc__), doc_from(t, doc_body(type->doc)));
}

static Value settle_hash(Thread *t, Type *type) {
    if (public_type(type)->tp_hash) return VALUE_NONE;
    public_type(type)->tp_hash = PyObject_HashNotImplemented;
    return enter_if_absent(t, type, NAME(__hash__), VALUE_NONE);
}

static Value finish_table(Thread *t, Type *type) {
    table_draw_from_slots(type, false);
    lifetime_entries_draw(type);
    type->table->construct = foreign_construct;
    special_methods_conclude(type);
    type_note_exposure(type);
    // The special methods of its bases can be changed even if its own cannot.
    type->table->original = TRY_ALLOCATE(t, malloc(sizeof(TypeTable)));
    *type->table->original = *type->table;
    return VALUE_NONE;
}

static Value complete(Thread *t, Type *type) {
    PyTypeObject *public = public_type(type);
    if (!type->name) return raise_error(t, &system_error_type, "Type does not define the tp_name field.");
    settle_kind(type);
    TRY(settle_bases(t, type));
    type_inherit_layout(public);
    if ((type->flags & TYPE_COLLECTED) && !public->tp_traverse) {
        return raise_error(t, &system_error_type,
                           "type %s has the Py_TPFLAGS_HAVE_GC flag but has no traverse function", type->name);
    }
    if (!public->tp_new && type->base == &object_type && !is_heap_type(type)) type->flags |= TYPE_NOT_INSTANTIABLE;
    if (type->flags & TYPE_NOT_INSTANTIABLE) public->tp_new = NULL;
    if (is_empty(type->dict)) type->dict = TRY(dict_new(t));
    if (!type->table) type->table = TRY_ALLOCATE(t, table_derive(type->base, type));
    TRY(mro_update(t, type));
    table_draw_from_slots(type, true);
    TRY(fill_dict(t, type));
    type_inherit(public);
    TRY(settle_hash(t, type));
    TRY(finish_table(t, type));
    if (!is_heap_type(type) && !foreign_dict_owner(type->dict) &&
        !address_map_add(&dict_owners, retain(type->dict).bits, type)) {
        return raise_memory_error(t);
    }
    return class_link(t, type);
}

Value type_make_ready(Thread *t, Type *type) {
    if (type->flags & TYPE_STATIC_BUILTIN) return type_prepare(t, type);
    if (type->flags & (TYPE_READY | TYPE_READYING)) return VALUE_NONE;
    TRY(boundary_open(t));
    type->flags |= TYPE_READYING;
    Value outcome = complete(t, type);
    type->flags = (type->flags & ~(unsigned long)TYPE_READYING) | (is_error(outcome) ? 0 : TYPE_READY);
    return outcome;
}

API int PyType_Ready(PyTypeObject *type) { return status_to_c(type_make_ready(current_thread, runtime_type(type))); }

// Questions

API void PyType_Modified(PyTypeObject *type) { type_modified(runtime_type(type)); }
API unsigned long PyType_GetFlags(PyTypeObject *type) { return (uint32_t)type->tp_flags; }
API int PyType_SUPPORTS_WEAKREFS(PyTypeObject *type) { return (type->tp_flags & TYPE_WEAKLY_REFERABLE) != 0; }
API int PyUnstable_Type_AssignVersionTag(PyTypeObject *type) { return type_version(runtime_type(type)) != 0; }

API unsigned PyType_ClearCache(void) {
    unsigned version = type_version(&object_type);
    types_modified_all();
    return version;
}

API int PyType_IsSubtype(PyTypeObject *type, PyTypeObject *base) {
    if (type == base) return true;
    if (LIKELY(type->tp_cache)) return type_is_subtype(runtime_type(type), runtime_type(base));
    return layout_extends(runtime_type(type), runtime_type(base)) || runtime_type(base) == &object_type;
}

API PyObject *PyType_GetName(PyTypeObject *type) { return to_c(type_short_name(current_thread, runtime_type(type))); }

API PyObject *PyType_GetQualName(PyTypeObject *type) {
    return to_c(type_qualified_name(current_thread, runtime_type(type)));
}

API PyObject *PyType_GetDict(PyTypeObject *type) {
    return new_reference(type_dict(current_thread, runtime_type(type)));
}

API const char *_PyType_Name(PyTypeObject *type) {
    const char *dot = strrchr(type->tp_name, '.');
    return dot ? dot + 1 : type->tp_name;
}

API PyObject *_PyType_Lookup(PyTypeObject *type, PyObject *name) {
    if (!type->tp_cache) return NULL;
    Value found = type_lookup(runtime_type(type), value_of(name));
    if (is_empty(found) || crosses_freely(found)) return as_object(found);
    if (is_pointer(found)) return lend_value(found);
    return lend(type_search_mro(runtime_type(type), value_of(name)));
}

API PyTypeObject *_PyType_CalculateMetaclass(PyTypeObject *metaclass, PyObject *bases) {
    return (PyTypeObject *)lend_value(type_choose_metaclass(current_thread, runtime_type(metaclass), value_of(bases)));
}
