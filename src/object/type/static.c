// Static types. At first only their tables are completed; most never need a dict, so that waits until it is asked for.
#include <stdlib.h>

#include "object/descriptor/common.h"
#include "object/dict.h"
#include "object/list.h"
#include "object/name.h"
#include "object/native/signature.h"
#include "object/type/special.h"

// The linker gathers what STATIC_TYPE enrols between these two.
extern const TypeEntry first_type_entry[] __asm__("__start_imugi_types");
extern const TypeEntry end_of_type_entries[] __asm__("__stop_imugi_types");

// Tables

static void inherit_entries(TypeTable *table, const TypeTable *base, size_t first, size_t last) {
    for (size_t offset = first; offset <= last; offset += sizeof(Entry)) {
        if (table_entry(table, offset)) {
            table_mark_own(table, offset);
        } else {
            table_set_entry(table, offset, table_entry(base, offset));
        }
    }
}

static void inherit_construction(TypeTable *table, const Type *base) {
    bool initializes = table->initialize || table->initializer.function;
    if (initializes) {
        table_mark_own(table, ENTRY(initialize));
    } else {
        table->initialize = base->table->initialize;
        table->initializer = base->table->initializer;
    }
    if (initializes && !table_can_create(table) && base == &object_type) table->create = type_create_zeroed;
    if (table_can_create(table)) {
        table_mark_own(table, ENTRY(create));
    } else if (base != &object_type) {
        table->create = base->table->create;
        table->constructor = base->table->constructor;
    }
}

static void complete_table(TypeTable *table, const Type *base) {
    const TypeTable *inherited = base->table;
    if (table->compare && !table->hash) table->hash = hash_unsupported;
    if (!table->get_item) table->is_only_mapping = inherited->is_only_mapping;
    if (table->fields.count == 0) table->fields = inherited->fields;
    inherit_construction(table, base);
    inherit_entries(table, inherited, ENTRY(traverse), ENTRY(finalize));
    inherit_entries(table, inherited, ENTRY(repr), ENTRY(contains));
    inherit_entries(table, inherited, ENTRY(get_buffer), ENTRY(release_buffer));
}

void static_type_complete(Type *type) {
    if (type->flags & TYPE_STATIC_BUILTIN) return;
    type->flags |= TYPE_STATIC_BUILTIN | TYPE_IMMUTABLE;
    if (!type->base && type != &object_type) type->base = &object_type;
    Type *base = type->base ? type->base : type;
    static_type_complete(base);

    if (!type->table) type->table = calloc(1, sizeof(TypeTable));
    if (!type->table) abort();
    // Types may share a table, which is then completed for the first of them.
    if (!type->table->ancestry) complete_table(type->table, base);
    type->table->ancestry |= base->table->ancestry | ancestry_bit(type);

    type->flags |= base->flags & INHERITED_FLAGS;
    if (!(type->flags & COLLECTION_FLAGS)) type->flags |= base->flags & COLLECTION_FLAGS;
    if (!table_can_create(type->table) && !type->table->construct) type->flags |= TYPE_NOT_INSTANTIABLE;
    if (!attributes_are_plain(type->table)) type->flags |= TYPE_MAY_CLAIM_CLASS;
    if (!type->basic_size) type->basic_size = base->basic_size;
    if (!type->item_size) type->item_size = base->item_size;
    if (!type->dict_offset) type->dict_offset = type->flags & TYPE_SHAPED ? MANAGED_DICT_OFFSET : base->dict_offset;
    if (!type->weak_list_offset) type->weak_list_offset = base->weak_list_offset;
}

void types_complete_group(int group) {
    for (const TypeEntry *entry = first_type_entry; entry < end_of_type_entries; entry++) {
        if (entry->group == group || group == EVERY_GROUP) static_type_complete(entry->type);
    }
}

void types_initialize(void) {
    special_methods_initialize();
    types_complete_group(START_UP_GROUP);
}

Value static_subclasses_append(Thread *t, Type *base, Value list) {
    for (const TypeEntry *entry = first_type_entry; entry < end_of_type_entries; entry++) {
        bool is_complete = entry->type->flags & TYPE_STATIC_BUILTIN;
        if (is_complete && entry->type->base == base) TRY(list_append(t, list, value_of(entry->type)));
    }
    return VALUE_NONE;
}

// Dicts

// Consumes `value`.
static Value enter(Thread *t, Value dict, Value name, Value value) {
    OWNED Value held = TRY(value);
    return dict_set(t, dict, name, held);
}

static Value add_declared(Thread *t, Type *type, Value dict) {
    const TypeTable *table = type->table;
    for (const Method *method = table->methods; method && method->signature; method++) {
        Value name = TRY(method_name(t, method));
        TRY(enter(t, dict, name, method_descriptor_new(t, type, method)));
    }
    for (const Member *member = table->members; member && member->name; member++) {
        Value descriptor = TRY(member_descriptor_new(t, type, member));
        TRY(enter(t, dict, as_descriptor(descriptor)->name, descriptor));
    }
    for (const Getter *getter = table->getters; getter && getter->name; getter++) {
        Value descriptor = TRY(getter_descriptor_new(t, type, getter));
        TRY(enter(t, dict, as_descriptor(descriptor)->name, descriptor));
    }
    return VALUE_NONE;
}

// CPython 3.12 makes most of its modules' types at run time, so their instances have a __module__. These it does not.
static bool shows_module(const Type *type) {
    static const char *const exceptions[] = {"types.",        "sys.",     "weakref.",
                                             "datetime.",     "decimal.", "_ctypes.",
                                             "_contextvars.", "pickle.",  "collections.OrderedDict"};
    for (size_t i = 0; i < COUNT_OF(exceptions); i++) {
        if (strncmp(type->name, exceptions[i], strlen(exceptions[i])) == 0) return false;
    }
    return strchr(type->name, '.') != NULL;
}

// Near enough for the dict not to grow again and again.
static size_t estimate_entry_count(const TypeTable *table) {
    size_t count = (size_t)(__builtin_popcountll(table->own_entries[0]) + __builtin_popcountll(table->own_entries[1]));
    for (const Method *method = table->methods; method && method->signature; method++) count++;
    for (const Member *member = table->members; member && member->name; member++) count++;
    for (const Getter *getter = table->getters; getter && getter->name; getter++) count++;
    return count;
}

static Value make_dict(Thread *t, Type *type) {
    OWNED Value dict = TRY(dict_new(t));
    TRY(dict_expect(t, dict, estimate_entry_count(type->table) + 2));
    if (type_declares(type, ENTRY(create)) && table_can_create(type->table)) {
        TRY(enter(t, dict, NAME(__new__), builtin_function_new(t, &native_new_method, value_of(type), VALUE_EMPTY)));
    }
    TRY(special_methods_add_wrappers(t, type, dict));
    if (shows_module(type)) TRY(enter(t, dict, NAME(__module__), type_module_name(t, type)));
    if (!type->base || type->table != type->base->table) TRY(add_declared(t, type, dict));
    if (is_empty(dict_find_name(dict, NAME(__doc__)))) {
        TRY(enter(t, dict, NAME(__doc__), doc_from(t, doc_body(type->doc))));
    }
    return take(&dict);
}

Value type_prepare(Thread *t, Type *type) {
    if (LIKELY(!is_empty(type->dict)) || is_heap_type(type)) return VALUE_NONE;
    assert(type->flags & (TYPE_STATIC_BUILTIN | TYPE_FOREIGN));
    Type *base = type->base;
    if (base) TRY(type_prepare(t, base));
    // Populating the base may have called for this type.
    if (!is_empty(type->dict)) return VALUE_NONE;
    OWNED Value dict = TRY(make_dict(t, type));
    OWNED Value bases = base ? TRY(TUPLE(t, value_of(base))) : EMPTY_TUPLE;
    OWNED Value self = TRY(TUPLE(t, value_of(type)));
    OWNED Value mro = TRY(tuple_concatenate(t, self, base ? base->mro : EMPTY_TUPLE));
    if (base) subclass_link_insert(TRY_ALLOCATE(t, malloc(sizeof(SubclassLink))), base, type);
    type->dict = take(&dict);
    type->bases = take(&bases);
    type->mro = take(&mro);

    // Until it is ready the type has no version, so nothing is remembered of a dict that is still being filled.
    Value outcome = type->table->populate ? type->table->populate(t, type, type->dict) : VALUE_NONE;
    type->flags |= TYPE_READY;
    return is_error(outcome) ? VALUE_ERROR : VALUE_NONE;
}

bool static_type_prepare_quietly(Type *type) {
    Thread *t = current_thread;
    Value pending = error_take(t);
    type_prepare(t, type);
    error_restore(t, pending);
    return !is_empty(type->mro);
}

Value type_dict(Thread *t, Type *type) {
    TRY(type_prepare(t, type));
    return type->dict;
}
