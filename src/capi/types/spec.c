// Heap types made from a specification, and slots by their numbers in the stable ABI.
#include "capi/modules.h"
#include "capi/types/descriptors.h"
#include "capi/types/lifetime.h"
#include "capi/types/ready.h"
#include "capi/types/slots.h"
#include "object/dict.h"
#include "object/name.h"
#include "object/str.h"
#include "object/type/internal.h"

// Indexed by the slot's number, which starts at one.
static const SlotPlace places[] = {
    {0},
    IN_BUFFER(bf_getbuffer),
    IN_BUFFER(bf_releasebuffer),
    IN_MAPPING(mp_ass_subscript),
    IN_MAPPING(mp_length),
    IN_MAPPING(mp_subscript),
    IN_NUMBER(nb_absolute),
    IN_NUMBER(nb_add),
    IN_NUMBER(nb_and),
    IN_NUMBER(nb_bool),
    IN_NUMBER(nb_divmod),
    IN_NUMBER(nb_float),
    IN_NUMBER(nb_floor_divide),
    IN_NUMBER(nb_index),
    IN_NUMBER(nb_inplace_add),
    IN_NUMBER(nb_inplace_and),
    IN_NUMBER(nb_inplace_floor_divide),
    IN_NUMBER(nb_inplace_lshift),
    IN_NUMBER(nb_inplace_multiply),
    IN_NUMBER(nb_inplace_or),
    IN_NUMBER(nb_inplace_power),
    IN_NUMBER(nb_inplace_remainder),
    IN_NUMBER(nb_inplace_rshift),
    IN_NUMBER(nb_inplace_subtract),
    IN_NUMBER(nb_inplace_true_divide),
    IN_NUMBER(nb_inplace_xor),
    IN_NUMBER(nb_int),
    IN_NUMBER(nb_invert),
    IN_NUMBER(nb_lshift),
    IN_NUMBER(nb_multiply),
    IN_NUMBER(nb_negative),
    IN_NUMBER(nb_or),
    IN_NUMBER(nb_positive),
    IN_NUMBER(nb_power),
    IN_NUMBER(nb_remainder),
    IN_NUMBER(nb_rshift),
    IN_NUMBER(nb_subtract),
    IN_NUMBER(nb_true_divide),
    IN_NUMBER(nb_xor),
    IN_SEQUENCE(sq_ass_item),
    IN_SEQUENCE(sq_concat),
    IN_SEQUENCE(sq_contains),
    IN_SEQUENCE(sq_inplace_concat),
    IN_SEQUENCE(sq_inplace_repeat),
    IN_SEQUENCE(sq_item),
    IN_SEQUENCE(sq_length),
    IN_SEQUENCE(sq_repeat),
    IN_TYPE(tp_alloc),
    IN_TYPE(tp_base),
    IN_TYPE(tp_bases),
    IN_TYPE(tp_call),
    IN_TYPE(tp_clear),
    IN_TYPE(tp_dealloc),
    IN_TYPE(tp_del),
    IN_TYPE(tp_descr_get),
    IN_TYPE(tp_descr_set),
    IN_TYPE(tp_doc),
    IN_TYPE(tp_getattr),
    IN_TYPE(tp_getattro),
    IN_TYPE(tp_hash),
    IN_TYPE(tp_init),
    IN_TYPE(tp_is_gc),
    IN_TYPE(tp_iter),
    IN_TYPE(tp_iternext),
    IN_TYPE(tp_methods),
    IN_TYPE(tp_new),
    IN_TYPE(tp_repr),
    IN_TYPE(tp_richcompare),
    IN_TYPE(tp_setattr),
    IN_TYPE(tp_setattro),
    IN_TYPE(tp_str),
    IN_TYPE(tp_traverse),
    IN_TYPE(tp_members),
    IN_TYPE(tp_getset),
    IN_TYPE(tp_free),
    IN_NUMBER(nb_matrix_multiply),
    IN_NUMBER(nb_inplace_matrix_multiply),
    IN_ASYNC(am_await),
    IN_ASYNC(am_aiter),
    IN_ASYNC(am_anext),
    IN_TYPE(tp_finalize),
    IN_ASYNC(am_send),
};
enum { SLOT_BASE = 48, SLOT_BASES = 49, SLOT_DOC = 56, SLOT_MEMBERS = 72, SLOT_COUNT = 82 };
_Static_assert(COUNT_OF(places) == SLOT_COUNT, "every slot has its place");

API void *PyType_GetSlot(PyTypeObject *type, int number) {
    if (number <= 0 || number >= SLOT_COUNT) return to_c(raise_bad_internal_call(current_thread));
    if (number == SLOT_BASES) TRY_OR(NULL, type_prepare(current_thread, runtime_type(type)));
    return slot_read(type, places[number]);
}

static void *find_slot(const PyType_Spec *spec, int number) {
    for (const PyType_Slot *slot = spec->slots; slot->slot; slot++) {
        if (slot->slot == number) return slot->pfunc;
    }
    return NULL;
}

static Value choose_bases(Thread *t, const PyType_Spec *spec, Value given) {
    if (is_empty(given)) given = value_of(find_slot(spec, SLOT_BASES));
    if (is_empty(given)) given = value_of(find_slot(spec, SLOT_BASE));
    if (is_empty(given)) given = value_of(&object_type);
    // A static type has no type of its own until it is ready.
    OWNED Value bases = as_object(given)->type && is_tuple(given) ? retain(given) : TRY(TUPLE(t, given));
    for (ssize_t i = 0; i < tuple_length(bases); i++) {
        Value base = tuple_items(bases)[i];
        if (is_pointer(base) && (!as_object(base)->type || is_type(base))) TRY(type_make_ready(t, as_type(base)));
    }
    return tuple_length(bases) > 0 ? take(&bases) : TUPLE(t, value_of(&object_type));
}

// The older functions only warn.
static Value check_metaclass(Thread *t, Type *metaclass, const PyType_Spec *spec, bool is_strict) {
    newfunc create = public_type(metaclass)->tp_new;
    if (!create || create == public_type(&type_type)->tp_new) return VALUE_NONE;
    if (is_strict) return raise_error(t, &type_error_type, "Metaclasses with custom tp_new are not supported.");
    return warn(t, &deprecation_warning_type, 1,
                "Type %s uses PyType_Spec with a metaclass that has custom tp_new. This is deprecated and will no "
                "longer be allowed in Python 3.14.",
                spec->name);
}

static Py_ssize_t start_of_own_data(const PyTypeObject *type) {
    return (Py_ssize_t)ALIGN_UP(type->tp_base->tp_basicsize, _Alignof(max_align_t));
}

static char *copy_text(const char *text) {
    char *copy = memory_allocate(strlen(text) + 1);
    return copy ? memcpy(copy, text, strlen(text) + 1) : NULL;
}

static Value set_names(Thread *t, Type *type, const PyType_Spec *spec) {
    HeapType *heap_type = as_heap_type(type);
    type->name = heap_type->owned_name = TRY_ALLOCATE(t, copy_text(spec->name));
    const char *dot = strrchr(spec->name, '.');
    heap_type->name = TRY(str_from_c(t, dot ? dot + 1 : spec->name));
    heap_type->qualified_name = retain(heap_type->name);
    const char *doc = find_slot(spec, SLOT_DOC);
    if (doc) type->doc = TRY_ALLOCATE(t, copy_text(doc));
    return VALUE_NONE;
}

static Value set_module_name(Thread *t, Type *type) {
    if (dict_find_cell(type->dict, NAME(__module__))) return VALUE_NONE;
    const char *dot = strrchr(type->name, '.');
    if (!dot) return warn(t, &deprecation_warning_type, 1, "builtin type %s has no __module__ attribute", type->name);
    return dict_set_owned(t, type->dict, "__module__", str_from_utf8(t, type->name, dot - type->name));
}

// Three members stand for fields of the type, and the first two of them are no attributes.
static Py_ssize_t *offset_named(PyTypeObject *type, const char *name) {
    if (strcmp(name, "__weaklistoffset__") == 0) return &type->tp_weaklistoffset;
    if (strcmp(name, "__dictoffset__") == 0) return &type->tp_dictoffset;
    return strcmp(name, "__vectorcalloffset__") == 0 ? &type->tp_vectorcall_offset : NULL;
}

// The copies lie after the fields of the metaclass.
static void copy_members(PyTypeObject *type, const PyMemberDef *members, size_t count) {
    if (count == 0) return;
    PyMemberDef *copy = type->tp_members = (PyMemberDef *)((char *)type + type->ob_base.ob_base.type->basic_size);
    for (const PyMemberDef *member = members; member < members + count; member++) {
        Py_ssize_t offset = member->offset + (member->flags & MEMBER_IS_RELATIVE ? start_of_own_data(type) : 0);
        Py_ssize_t *field = offset_named(type, member->name);
        if (field) *field = offset;
        if (!field || field == &type->tp_vectorcall_offset) {
            *copy++ =
                (PyMemberDef){member->name, member->type, offset, member->flags & ~MEMBER_IS_RELATIVE, member->doc};
        }
    }
}

static Value copy_slots(Thread *t, PyTypeObject *type, const PyType_Spec *spec) {
    suites_attach(type);
    for (const PyType_Slot *slot = spec->slots; slot->slot; slot++) {
        int number = slot->slot;
        if (number < 0 || number >= SLOT_COUNT) return raise_error(t, &runtime_error_type, "invalid slot offset");
        bool is_apart = number == SLOT_BASE || number == SLOT_BASES || number == SLOT_DOC || number == SLOT_MEMBERS;
        if (!is_apart) *slot_address(type, places[number]) = slot->pfunc;
    }
    if (!type->tp_dealloc) type->tp_dealloc = class_deallocate;
    return VALUE_NONE;
}

static Value set_sizes(Thread *t, PyTypeObject *type, const PyType_Spec *spec) {
    type->tp_itemsize = spec->itemsize;
    type->tp_basicsize = spec->basicsize;
    // A negative size is that of what the type adds to its base, whose items must not be in the way.
    bool has_room = (type->tp_flags | type->tp_base->tp_flags) & (TYPE_ITEMS_AT_END | TYPE_TYPE_SUBCLASS);
    if (spec->basicsize < 0 && type->tp_base->tp_itemsize != 0 && !has_room) {
        return raise_error(t, &system_error_type, "Cannot extend variable-size class without Py_TPFLAGS_ITEMS_AT_END.");
    }
    if (spec->basicsize < 0) {
        type->tp_basicsize = start_of_own_data(type) + (Py_ssize_t)ALIGN_UP(-spec->basicsize, _Alignof(max_align_t));
    }
    if (type->tp_basicsize == 0 || type->tp_basicsize >= type->tp_base->tp_basicsize) return VALUE_NONE;
    return raise_error(t, &type_error_type, "tp_basicsize for type '%s' (%d) is too small for base '%s' (%zd)",
                       spec->name, spec->basicsize, type->tp_base->tp_name, type->tp_base->tp_basicsize);
}

static Value type_from_spec(Thread *t, Type *metaclass, Value module, const PyType_Spec *spec, Value given_bases,
                            bool is_strict) {
    TRY(boundary_open(t));
    if (!spec->name) return raise_error(t, &system_error_type, "Type spec does not define the name field.");
    OWNED Value bases = TRY(choose_bases(t, spec, given_bases));
    metaclass = as_type(TRY(type_choose_metaclass(t, metaclass ? metaclass : &type_type, bases)));
    TRY(check_metaclass(t, metaclass, spec, is_strict));
    Value base = TRY(layout_choose_base(t, bases));
    const PyMemberDef *members = find_slot(spec, SLOT_MEMBERS);
    size_t member_count = 0;
    while (members && members[member_count].name) member_count++;

    OWNED Value self =
        TRY(result_from_c(t, public_type(metaclass)->tp_alloc(public_type(metaclass), (ssize_t)member_count)));
    Type *type = as_type(self);
    type->flags = spec->flags | TYPE_HEAP;
    type->base = as_type(retain(base));
    type->bases = take(&bases);
    as_heap_type(type)->module = retain(module);
    TRY(set_names(t, type, spec));
    TRY(set_sizes(t, public_type(type), spec));
    TRY(copy_slots(t, public_type(type), spec));
    copy_members(public_type(type), members, member_count);
    TRY(type_make_ready(t, type));
    TRY(set_module_name(t, type));
    return take(&self);
}

API PyObject *PyType_FromMetaclass(PyTypeObject *metaclass, PyObject *module, PyType_Spec *spec, PyObject *bases) {
    return to_c(type_from_spec(current_thread, runtime_type(metaclass), value_of(module), spec, value_of(bases), true));
}

API PyObject *PyType_FromModuleAndSpec(PyObject *module, PyType_Spec *spec, PyObject *bases) {
    return to_c(type_from_spec(current_thread, NULL, value_of(module), spec, value_of(bases), false));
}

API PyObject *PyType_FromSpecWithBases(PyType_Spec *spec, PyObject *bases) {
    return PyType_FromModuleAndSpec(NULL, spec, bases);
}

API PyObject *PyType_FromSpec(PyType_Spec *spec) { return PyType_FromModuleAndSpec(NULL, spec, NULL); }

// What a type adds to its base

API void *PyObject_GetTypeData(PyObject *object, PyTypeObject *type) {
    return (char *)object + start_of_own_data(type);
}
API Py_ssize_t PyType_GetTypeDataSize(PyTypeObject *type) {
    return MAX(type->tp_basicsize - start_of_own_data(type), 0);
}
API void *PyObject_GetItemData(PyObject *object) { return (char *)object + object->type->basic_size; }

// A type's module

API PyObject *PyType_GetModule(PyTypeObject *type) {
    bool is_heap = type->tp_flags & TYPE_HEAP;
    Value module = is_heap ? as_heap_type(runtime_type(type))->module : VALUE_EMPTY;
    if (!is_empty(module)) return as_object(module);
    return to_c(raise_error(current_thread, &type_error_type, "PyType_GetModule: Type '%s' %s", type->tp_name,
                            is_heap ? "has no associated module" : "is not a heap type"));
}

API void *PyType_GetModuleState(PyTypeObject *type) {
    PyObject *module = PyType_GetModule(type);
    return module ? PyModule_GetState(module) : NULL;
}

API PyObject *PyType_GetModuleByDef(PyTypeObject *type, PyModuleDef *definition) {
    Value mro = value_of(type->tp_mro);
    for (ssize_t i = 0; !is_empty(mro) && i < tuple_length(mro); i++) {
        const Type *ancestor = as_type(tuple_items(mro)[i]);
        Value module = is_heap_type(ancestor) ? as_heap_type(ancestor)->module : VALUE_EMPTY;
        if (!is_empty(module) && module_definition(module) == definition) return as_object(module);
    }
    return to_c(raise_error(current_thread, &type_error_type,
                            "PyType_GetModuleByDef: No superclass of '%s' has the given module", type->tp_name));
}
