// What an extension's type inherits. The rules are those that 3.12 documents for each slot: most come from the first
// class in the MRO that defines them, a few only in pairs, and the layout from tp_base alone.
#include "capi/calls.h"
#include "capi/types/lifetime.h"
#include "capi/types/ready.h"
#include "capi/types/slots.h"
#include "object/dict.h"
#include "object/name.h"
#include "object/type/internal.h"

void type_inherit_layout(PyTypeObject *type) {
    const PyTypeObject *base = type->tp_base;
    if (base->tp_flags & TYPE_COLLECTED) {
        if (!type->tp_traverse && !type->tp_clear) type->tp_clear = base->tp_clear;
        if (!type->tp_traverse) type->tp_traverse = base->tp_traverse;
    }
    type->tp_flags |= base->tp_flags & (INHERITED_FLAGS | TYPE_ITEMS_AT_END);
    if (!type->tp_basicsize) type->tp_basicsize = base->tp_basicsize;
    if (!type->tp_itemsize) type->tp_itemsize = base->tp_itemsize;
    if (!type->tp_weaklistoffset) type->tp_weaklistoffset = base->tp_weaklistoffset;
    if (!type->tp_dictoffset) type->tp_dictoffset = base->tp_dictoffset;
    if (type->tp_flags & TYPE_SHAPED) type->tp_dictoffset = MANAGED_DICT_OFFSET;
    if (type->tp_flags & TYPE_MANAGED_WEAKREF && !type->tp_weaklistoffset) {
        type->tp_weaklistoffset = MANAGED_WEAK_LIST_OFFSET;
    }
    if (type->tp_weaklistoffset) type->tp_flags |= TYPE_WEAKLY_REFERABLE;
}

// A slot that `base` merely inherits is passed over, in case a later class in the MRO defines it.
static void inherit_slot(PyTypeObject *type, const PyTypeObject *base, SlotPlace place) {
    void **address = slot_address(type, place);
    if (!address || *address) return;
    void *slot = slot_read(base, place);
    if (slot && (!base->tp_base || slot != slot_read(base->tp_base, place))) *address = slot;
}

static const struct {
    uint16_t pointer, size;
} suites[] = {
    {offsetof(PyTypeObject, tp_as_async), sizeof(PyAsyncMethods)},
    {offsetof(PyTypeObject, tp_as_number), sizeof(PyNumberMethods)},
    {offsetof(PyTypeObject, tp_as_mapping), sizeof(PyMappingMethods)},
    {offsetof(PyTypeObject, tp_as_sequence), sizeof(PySequenceMethods)},
    {offsetof(PyTypeObject, tp_as_buffer), sizeof(PyBufferProcs)},
};

static void inherit_single_slots(PyTypeObject *type, const PyTypeObject *base) {
    static const SlotPlace places[] = {
        IN_TYPE(tp_dealloc),   IN_TYPE(tp_vectorcall_offset),
        IN_TYPE(tp_repr),      IN_TYPE(tp_call),
        IN_TYPE(tp_str),       IN_TYPE(tp_iter),
        IN_TYPE(tp_iternext),  IN_TYPE(tp_init),
        IN_TYPE(tp_alloc),     IN_TYPE(tp_is_gc),
        IN_TYPE(tp_descr_get), IN_TYPE(tp_descr_set),
        IN_TYPE(tp_finalize),
    };
    for (size_t i = 0; i < COUNT_OF(places); i++) inherit_slot(type, base, places[i]);
    for (size_t i = 0; i < COUNT_OF(suites); i++) {
        if (!slot_read(base, (SlotPlace){0, suites[i].pointer})) continue;
        for (size_t offset = 0; offset < suites[i].size; offset += sizeof(void *)) {
            inherit_slot(type, base, (SlotPlace){suites[i].pointer, offset});
        }
    }
}

static void inherit_pairs(PyTypeObject *type, const PyTypeObject *base) {
    if (!type->tp_getattr && !type->tp_getattro) {
        type->tp_getattr = base->tp_getattr;
        type->tp_getattro = base->tp_getattro;
    }
    if (!type->tp_setattr && !type->tp_setattro) {
        type->tp_setattr = base->tp_setattr;
        type->tp_setattro = base->tp_setattro;
    }
    Value dict = value_of(type->tp_dict);
    bool has_either = dict_find_cell(dict, NAME(__eq__)) || dict_find_cell(dict, NAME(__hash__));
    if (!type->tp_richcompare && !type->tp_hash && !has_either) {
        type->tp_richcompare = base->tp_richcompare;
        type->tp_hash = base->tp_hash;
    }
}

static void inherit_free(PyTypeObject *type, const PyTypeObject *base) {
    if (!((type->tp_flags ^ base->tp_flags) & TYPE_COLLECTED)) {
        inherit_slot(type, base, (SlotPlace)IN_TYPE(tp_free));
    } else if ((type->tp_flags & TYPE_COLLECTED) && !type->tp_free && base->tp_free == PyObject_Free) {
        type->tp_free = PyObject_GC_Del;
    }
}

static void inherit_from(PyTypeObject *type, const PyTypeObject *base) {
    if (!type->tp_call) type->tp_flags |= base->tp_flags & TYPE_HAS_VECTORCALL;
    inherit_single_slots(type, base);
    inherit_pairs(type, base);
    inherit_free(type, base);
    if (type->tp_descr_get == base->tp_descr_get && (type->tp_flags & TYPE_IMMUTABLE)) {
        type->tp_flags |= base->tp_flags & TYPE_METHOD_DESCRIPTOR;
    }
    if (!(type->tp_flags & COLLECTION_FLAGS)) type->tp_flags |= base->tp_flags & COLLECTION_FLAGS;
    // NumPy's float64 is laid out as a float, though that is not its tp_base.
    type->tp_flags |= base->tp_flags & (TYPE_FLOAT_SUBCLASS | TYPE_MODULE_SUBCLASS);
}

void type_inherit(PyTypeObject *type) {
    Value mro = value_of(type->tp_mro);
    for (ssize_t i = 1; i < tuple_length(mro); i++) inherit_from(type, public_type(as_type(tuple_items(mro)[i])));
    for (size_t i = 0; i < COUNT_OF(suites); i++) {
        SlotPlace place = {0, suites[i].pointer};
        if (!slot_read(type, place)) *slot_address(type, place) = slot_read(type->tp_base, place);
    }
    if (!type->tp_new && !(type->tp_flags & TYPE_NOT_INSTANTIABLE)) type->tp_new = type->tp_base->tp_new;
}
