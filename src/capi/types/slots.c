// Which slot answers to which entry. Translating one that is itself a translation gives back the original, so a call
// passes through at most one adapter, and types that share an implementation share its pointer on both sides.
#include "capi/types/slots.h"

#include <stdlib.h>

#include "capi/calls.h"
#include "capi/types/adapters.h"
#include "capi/types/generic.h"
#include "capi/types/lifetime.h"
#include "capi/types/thunks.h"
#include "capi/values/values.h"
#include "modules/collections/collections.h"
#include "object/type/special.h"
#include "vm/eval.h"

typedef struct {
    uint16_t entry;
    SlotPlace place;
    void *use, *serve;  // With no `serve`, the slot is only read.
} Correspondence;

#define OPERATOR(op, name)                                                            \
    {ENTRY(binary[op]), IN_NUMBER(nb_##name), use_operator, serve_binary}, {          \
        ENTRY(in_place[op]), IN_NUMBER(nb_inplace_##name), use_operator, serve_binary \
    }

// Where two slots answer to one entry, their rows are adjacent and the first is preferred.
static const Correspondence correspondences[] = {
    {ENTRY(create), IN_TYPE(tp_new), use_new, serve_call},
    {ENTRY(initialize), IN_TYPE(tp_init), use_init, serve_init},
    {ENTRY(finalize), IN_TYPE(tp_finalize), use_finalize, serve_finalize},
    {ENTRY(repr), IN_TYPE(tp_repr), use_text, serve_unary},
    {ENTRY(str), IN_TYPE(tp_str), use_text, serve_unary},
    {ENTRY(hash), IN_TYPE(tp_hash), use_hash, serve_size},
    {ENTRY(compare), IN_TYPE(tp_richcompare), use_compare, serve_compare},
    {ENTRY(call), IN_TYPE(tp_call), use_call, serve_call},
    {ENTRY(get_attribute), IN_TYPE(tp_getattro), use_binary, serve_get_attribute},
    {ENTRY(get_attribute), IN_TYPE(tp_getattr), use_get_by_text},
    {ENTRY(set_attribute), IN_TYPE(tp_setattro), use_store, serve_set_attribute},
    {ENTRY(set_attribute), IN_TYPE(tp_setattr), use_set_by_text},
    {ENTRY(descriptor_get), IN_TYPE(tp_descr_get), use_ternary, serve_descriptor_get},
    {ENTRY(descriptor_set), IN_TYPE(tp_descr_set), use_store, serve_store},
    {ENTRY(iter), IN_TYPE(tp_iter), use_unary, serve_unary},
    {ENTRY(next), IN_TYPE(tp_iternext), use_next, serve_unary},
    {ENTRY(await), IN_ASYNC(am_await), use_unary, serve_unary},
    {ENTRY(async_iter), IN_ASYNC(am_aiter), use_unary, serve_unary},
    {ENTRY(async_next), IN_ASYNC(am_anext), use_unary, serve_unary},
    OPERATOR(OP_ADD, add),
    OPERATOR(OP_SUBTRACT, subtract),
    OPERATOR(OP_MULTIPLY, multiply),
    OPERATOR(OP_REMAINDER, remainder),
    OPERATOR(OP_LEFT_SHIFT, lshift),
    OPERATOR(OP_RIGHT_SHIFT, rshift),
    OPERATOR(OP_AND, and),
    OPERATOR(OP_XOR, xor),
    OPERATOR(OP_OR, or),
    OPERATOR(OP_FLOOR_DIVIDE, floor_divide),
    OPERATOR(OP_TRUE_DIVIDE, true_divide),
    OPERATOR(OP_MATRIX_MULTIPLY, matrix_multiply),
    {ENTRY(binary[OP_DIVMOD]), IN_NUMBER(nb_divmod), use_binary, serve_binary},
    {ENTRY(binary[OP_POWER]), IN_NUMBER(nb_power), use_power, serve_power},
    {ENTRY(power_modulo), IN_NUMBER(nb_power), use_power_modulo},
    {ENTRY(in_place[OP_POWER]), IN_NUMBER(nb_inplace_power), use_power, serve_binary},
    {ENTRY(unary[OP_NEGATIVE]), IN_NUMBER(nb_negative), use_unary_operator, serve_unary},
    {ENTRY(unary[OP_POSITIVE]), IN_NUMBER(nb_positive), use_unary_operator, serve_unary},
    {ENTRY(unary[OP_INVERT]), IN_NUMBER(nb_invert), use_unary_operator, serve_unary},
    {ENTRY(unary[OP_ABSOLUTE]), IN_NUMBER(nb_absolute), use_unary_operator, serve_unary},
    {ENTRY(truth), IN_NUMBER(nb_bool), use_truth, serve_truth},
    {ENTRY(to_int), IN_NUMBER(nb_int), use_unary, serve_unary},
    {ENTRY(to_float), IN_NUMBER(nb_float), use_unary, serve_unary},
    {ENTRY(to_index), IN_NUMBER(nb_index), use_unary, serve_unary},
    {ENTRY(concatenate), IN_SEQUENCE(sq_concat), use_binary, serve_binary},
    {ENTRY(concatenate_in_place), IN_SEQUENCE(sq_inplace_concat), use_binary, serve_binary},
    {ENTRY(repeat), IN_SEQUENCE(sq_repeat), use_repeat, serve_repeat},
    {ENTRY(repeat_in_place), IN_SEQUENCE(sq_inplace_repeat), use_repeat, serve_repeat},
    {ENTRY(length), IN_SEQUENCE(sq_length), use_size, serve_size},
    {ENTRY(length), IN_MAPPING(mp_length), use_size, serve_size},
    {ENTRY(get_item), IN_MAPPING(mp_subscript), use_binary, serve_binary},
    {ENTRY(get_item), IN_SEQUENCE(sq_item), use_item, serve_item},
    {ENTRY(set_item), IN_MAPPING(mp_ass_subscript), use_store, serve_store},
    {ENTRY(set_item), IN_SEQUENCE(sq_ass_item), use_store_item, serve_store_item},
    {ENTRY(contains), IN_SEQUENCE(sq_contains), use_contains, serve_contains},
    {ENTRY(get_buffer), IN_BUFFER(bf_getbuffer), use_get_buffer, serve_get_buffer},
    {ENTRY(release_buffer), IN_BUFFER(bf_releasebuffer), use_release_buffer, serve_release_buffer},
};

#define FOR_EACH_ROW(row) \
    for (const Correspondence *row = correspondences; (row) < correspondences + COUNT_OF(correspondences); (row)++)

// Entries whose slots have names, by which extensions recognise them.
static const struct {
    void *entry, *slot;
} named_pairs[] = {
    {object_get_attribute, PyObject_GenericGetAttr},       {object_set_attribute, PyObject_GenericSetAttr},
    {hash_unsupported, PyObject_HashNotImplemented},       {iter_self, PyObject_SelfIter},
    {iter_next_unsupported, _PyObject_NextNotImplemented},
};

// From slots to entries

static void *entry_for(const Correspondence *row, void *slot) {
    for (size_t i = 0; i < COUNT_OF(named_pairs); i++) {
        if (slot == named_pairs[i].slot) return named_pairs[i].entry;
    }
    bool is_modulo = row->entry == ENTRY(power_modulo);
    const Binding *served = thunk_examine(slot, is_modulo ? (void *)serve_power : row->serve);
    if (served) return is_modulo ? served->extra : served->target;
    return thunk_bind(row->use, slot, NULL);
}

static void draw_declared_construction(TypeTable *table, const PyTypeObject *type) {
    const Binding *constructor = thunk_examine(type->tp_new, serve_constructor);
    table->constructor = constructor ? ((TypeTable *)constructor->target)->constructor : (Method){0};
    if (constructor) table->create = NULL;
    const Binding *initializer = thunk_examine(type->tp_init, serve_initializer);
    table->initializer = initializer ? ((TypeTable *)initializer->target)->initializer : (Method){0};
    if (initializer) table->initialize = NULL;
}

void table_draw_from_slots(Type *type, bool are_own) {
    TypeTable *table = type->table;
    const Correspondence *chosen = NULL;
    FOR_EACH_ROW(row) {
        if (chosen && chosen->entry == row->entry) continue;
        void *slot = slot_read(public_type(type), row->place);
        table_set_entry(table, row->entry, slot ? (Entry)entry_for(row, slot) : NULL);
        if (slot) chosen = row;
        if (slot && are_own) table_mark_own(table, row->entry);
    }
    draw_declared_construction(table, public_type(type));
    table->is_only_mapping = !slot_read(public_type(type), (SlotPlace)IN_SEQUENCE(sq_item));
    // The runtime counts on every type having these, and a type that defines only a hash inherits no comparison.
    if (!table->compare) table->compare = object_type.table->compare;
}

// From entries to slots

// Python classes are sequences and mappings at once, but a built-in type is one or the other.
static bool is_offered(const Correspondence *row, const Type *type) {
    const TypeTable *table = type->table;
    // The other sequences have the slots of a mapping for the sake of slices, which a deque does not take.
    if (type == &deque_type && row->place.suite == offsetof(PyTypeObject, tp_as_mapping)) return false;
    if (row->serve == serve_item) return table->get_item == dispatch_get_item || !table->is_only_mapping;
    if (row->serve == serve_store_item) return table->set_item == dispatch_set_item || !table->is_only_mapping;
    if (row->entry != ENTRY(length) || table->length == dispatch_length) return true;
    return row->place.suite == offsetof(PyTypeObject, tp_as_mapping) ? table->get_item != NULL
                                                                     : !table->is_only_mapping;
}

// The table of the built-in type from which `type` has what `offset` declares. It lasts for good, as thunks do.
static TypeTable *declaring_table(const Type *type, size_t offset) {
    const Method *wanted = (const Method *)((const char *)type->table + offset);
    if (!wanted->function || (type->flags & TYPE_STATIC_BUILTIN)) return wanted->function ? type->table : NULL;
    for (ssize_t i = tuple_length(type->mro) - 1; i >= 0; i--) {
        const Type *ancestor = as_type(tuple_items(type->mro)[i]);
        const Method *method = (const Method *)((const char *)ancestor->table + offset);
        if ((ancestor->flags & TYPE_STATIC_BUILTIN) && method->function == wanted->function) return ancestor->table;
    }
    return NULL;
}

static void *slot_for_declared(const Correspondence *row, const Type *type) {
    bool is_new = row->entry == ENTRY(create);
    if (!is_new && row->entry != ENTRY(initialize)) return NULL;
    TypeTable *table = declaring_table(type, is_new ? ENTRY(constructor) : ENTRY(initializer));
    return table ? thunk_bind(is_new ? (void *)serve_constructor : (void *)serve_initializer, table, NULL) : NULL;
}

static void *slot_for(const Correspondence *row, const Type *type) {
    void *entry = (void *)table_entry(type->table, row->entry);
    if (!entry) return slot_for_declared(row, type);
    const Binding *used = thunk_examine(entry, row->use);
    if (used) return used->target;
    if (!row->serve || !is_offered(row, type)) return NULL;
    for (size_t i = 0; i < COUNT_OF(named_pairs); i++) {
        if (entry == named_pairs[i].entry) return named_pairs[i].slot;
    }
    return thunk_bind(row->serve, entry, row->serve == serve_power ? type->table->power_modulo : NULL);
}

static void fill_slot(const Correspondence *row, Type *type) {
    if (row->entry == ENTRY(power_modulo)) return;
    void **address = slot_address(public_type(type), row->place);
    Entry entry = table_entry(type->table, row->entry);
    bool is_inherited = entry && type->base && entry == table_entry(type->base->table, row->entry);
    if (is_inherited && is_heap_type(type)) {
        *address = slot_read(public_type(type->base), row->place);
    } else {
        *address = slot_for(row, type);
    }
}

static void attach(PyTypeObject *type, Suites *suites) {
    if (!type->tp_as_async) type->tp_as_async = &suites->async;
    if (!type->tp_as_number) type->tp_as_number = &suites->number;
    if (!type->tp_as_mapping) type->tp_as_mapping = &suites->mapping;
    if (!type->tp_as_sequence) type->tp_as_sequence = &suites->sequence;
    if (!type->tp_as_buffer) type->tp_as_buffer = &suites->buffer;
}

void suites_attach(PyTypeObject *type) { attach(type, (Suites *)as_heap_type(runtime_type(type))->public_operations); }

// A copy that lasts, or NULL if the group has no slots.
static void *keep_suite(const void *suite, size_t size) {
    static const Suites blank;
    if (memcmp(suite, &blank, size) == 0) return NULL;
    void *copy = malloc(size);
    if (!copy) abort_for_lack_of_memory();
    return memcpy(copy, suite, size);
}

static void fill_static(PyTypeObject *type) {
    Suites suites = {0};
    attach(type, &suites);
    FOR_EACH_ROW(row) fill_slot(row, runtime_type(type));
    if (runtime_type(type) == &generator_type || runtime_type(type) == &coroutine_type) {
        suites.async.am_send = PyIter_Send;
    }
    type->tp_as_async = keep_suite(&suites.async, sizeof suites.async);
    type->tp_as_number = keep_suite(&suites.number, sizeof suites.number);
    type->tp_as_mapping = keep_suite(&suites.mapping, sizeof suites.mapping);
    type->tp_as_sequence = keep_suite(&suites.sequence, sizeof suites.sequence);
    type->tp_as_buffer = keep_suite(&suites.buffer, sizeof suites.buffer);
}

static Py_ssize_t own_vectorcall_offset(const Type *type) {
    if (type == &type_type) return offsetof(PyTypeObject, tp_vectorcall);
    if (type == &function_type) return offsetof(Function, public_call);
    if (type == &bound_method_type) return offsetof(BoundMethod, public_call);
    if (type == &builtin_function_type) return offsetof(BuiltinFunction, public_call);
    return type == &method_descriptor_type ? offsetof(MethodDescriptor, public_call) : 0;
}

// Instances have a vectorcall only as long as they are called as the base's are.
static void fill_vectorcall(Type *type) {
    PyTypeObject *public = public_type(type);
    bool has_vectorcall = own_vectorcall_offset(type) > 0;
    if (has_vectorcall) {
        public->tp_vectorcall_offset = own_vectorcall_offset(type);
    } else if (type->base) {
        public->tp_vectorcall_offset = public_type(type->base)->tp_vectorcall_offset;
        has_vectorcall = (type->base->flags & TYPE_HAS_VECTORCALL) && type->table->call == type->base->table->call;
    }
    if (has_vectorcall) type->flags |= TYPE_HAS_VECTORCALL;
    if (!(type->header.type->flags & TYPE_FOREIGN_LAYOUT)) public->tp_vectorcall = vectorcall_runtime;
}

void type_note_exposure(Type *type) {
    bool has_public_fields = (type->flags & (TYPE_LIST_SUBCLASS | TYPE_TUPLE_SUBCLASS | TYPE_EXCEPTION_SUBCLASS)) ||
                             type == &int_type || type == &slice_type || type == &cell_type || type == &code_type;
    if (has_public_fields || (own_vectorcall_offset(type) > 0 && type != &type_type)) type->flags |= TYPE_EXPOSABLE;
}

void public_slots_fill(Type *type) {
    if (public_type(type)->tp_dealloc) return;
    if (type->base) public_slots_fill(type->base);
    if (is_heap_type(type)) {
        suites_attach(public_type(type));
        FOR_EACH_ROW(row) fill_slot(row, type);
    } else {
        fill_static(public_type(type));
    }
    fill_vectorcall(type);
    type_note_exposure(type);
    lifetime_slots_fill(type);
}

Value public_slots_fill_family(Thread *t, Type *type) {
    public_slots_fill(type);
    OWNED Value subclasses = TRY(type_subclasses(t, type));
    for (ssize_t i = 0; i < list_length(subclasses); i++) {
        Type *subclass = as_type(list_items(subclasses)[i]);
        if (subclass->base == type) TRY(public_slots_fill_family(t, subclass));
    }
    return VALUE_NONE;
}

void public_slots_update(Type *type, size_t offset) {
    // A static type cannot be changed itself, and it may share its groups of slots with its base.
    if (!is_heap_type(type)) return;
    if (offset == ENTRY(call)) type->flags &= ~(unsigned long)TYPE_HAS_VECTORCALL;
    if (offset == ENTRY(power_modulo)) offset = ENTRY(binary[OP_POWER]);
    FOR_EACH_ROW(row) {
        if (row->entry == offset) fill_slot(row, type);
    }
}
