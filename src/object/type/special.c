// The list of special methods, and the choice of each entry of a class's table from what its MRO holds.
#include "object/type/special.h"

#include "object/dict.h"
#include "object/module.h"
#include "object/name.h"

enum { SPECIAL_METHOD_COUNT = 87 };
// Ends with a zeroed row.
static SpecialMethod special_methods[SPECIAL_METHOD_COUNT + 1];

// A filter, by address, that most other names do not pass.
enum { FILTER_SIZE = 1024 };
static bool may_be_special[FILTER_SIZE];
static size_t place_of_name(Value name) { return name.bits / sizeof(Value) % FILTER_SIZE; }

Value binary_names[BINARY_OP_COUNT], reflected_names[BINARY_OP_COUNT], in_place_names[BINARY_OP_COUNT];
Value comparison_names[OP_GREATER_EQUAL + 1];

#define ROW(name, field, wrapping, dispatcher, doc) {name, ENTRY(field), wrapping, (Entry)(dispatcher), 0, doc},
#define COMPARISON_ROW(name, op, symbol) \
    {name, ENTRY(compare), WRAP_COMPARE, (Entry)dispatch_compare, op, "Give self " symbol " value."},
#define UNARY_ROW(identifier, name, field, doc) ROW(name, field, WRAP_UNARY, dispatch_##identifier, doc)
#define ARITHMETIC_ROWS(identifier, op, name, reflected, in_place_name, symbol)                                 \
    ROW(name, binary[op], (op) == OP_POWER ? WRAP_POWER : WRAP_BINARY, dispatch_##identifier,                   \
        "Give self " symbol " value.")                                                                          \
    ROW(reflected, binary[op], (op) == OP_POWER ? WRAP_REFLECTED_POWER : WRAP_REFLECTED, dispatch_##identifier, \
        "Give value " symbol " self.")                                                                          \
    ROW(in_place_name, in_place[op], WRAP_BINARY, dispatch_in_place_##identifier, "Do self " symbol "= value.")

static const SpecialMethod *first_row_of_entry(const SpecialMethod *row) {
    while (row > special_methods && row[-1].offset == row->offset) row--;
    return row;
}

static void index_operator_names(void) {
    for (const SpecialMethod *row = special_methods; row->offset; row++) {
        size_t binary_op = (row->offset - ENTRY(binary)) / sizeof(Entry);
        size_t in_place_op = (row->offset - ENTRY(in_place)) / sizeof(Entry);
        Value *names = row == first_row_of_entry(row) ? binary_names : reflected_names;
        if (binary_op < BINARY_OP_COUNT) names[binary_op] = row->name;
        if (in_place_op < BINARY_OP_COUNT) in_place_names[in_place_op] = row->name;
        if (row->wrapping == WRAP_COMPARE) comparison_names[row->op] = row->name;
    }
}

// A function, since a NAME cannot stand in static data.
void special_methods_initialize(void) {
    // clang-format off
    const SpecialMethod rows[] = {
        UNARY_METHODS(UNARY_ROW)
        ROW(NAME(__hash__), hash, WRAP_HASH, dispatch_hash, "Give hash(self).")
        ROW(NAME(__call__), call, WRAP_CALL, dispatch_call, "Call self.")
        ROW(NAME(__getattribute__), get_attribute, WRAP_GET_ATTRIBUTE, dispatch_get_attribute, "Get an attribute.")
        ROW(NAME(__getattr__), get_attribute, WRAP_NONE, dispatch_get_attribute, NULL)
        ROW(NAME(__setattr__), set_attribute, WRAP_SET_ATTRIBUTE, dispatch_set_attribute, "Set an attribute.")
        ROW(NAME(__delattr__), set_attribute, WRAP_DELETE_ATTRIBUTE, dispatch_set_attribute, "Delete an attribute.")
        COMPARISON_ROW(NAME(__lt__), OP_LESS, "<")
        COMPARISON_ROW(NAME(__le__), OP_LESS_EQUAL, "<=")
        COMPARISON_ROW(NAME(__eq__), OP_EQUAL, "==")
        COMPARISON_ROW(NAME(__ne__), OP_NOT_EQUAL, "!=")
        COMPARISON_ROW(NAME(__gt__), OP_GREATER, ">")
        COMPARISON_ROW(NAME(__ge__), OP_GREATER_EQUAL, ">=")
        ROW(NAME(__iter__), iter, WRAP_UNARY, dispatch_iter, "Give iter(self).")
        ROW(NAME(__next__), next, WRAP_NEXT, dispatch_next, "Give next(self).")
        ROW(NAME(__get__), descriptor_get, WRAP_DESCRIPTOR_GET, dispatch_descriptor_get,
            "Get the attribute that self describes, from instance or from the class owner.")
        ROW(NAME(__set__), descriptor_set, WRAP_SET, dispatch_descriptor_set, "Set the attribute that self describes.")
        ROW(NAME(__delete__), descriptor_set, WRAP_DELETE, dispatch_descriptor_set,
            "Delete the attribute that self describes.")
        ROW(NAME(__init__), initialize, WRAP_INITIALIZE, dispatch_initialize,
            "Set up a new instance. The class's own documentation gives the arguments.")
        ROW(NAME(__new__), create, WRAP_NONE, dispatch_create, NULL)
        ROW(NAME(__del__), finalize, WRAP_FINALIZE, dispatch_finalize, "Tidy up before self is destroyed.")
        ROW(NAME(__buffer__), get_buffer, WRAP_GET_BUFFER, dispatch_get_buffer, "Give a memoryview of self's memory.")
        ROW(NAME(__release_buffer__), release_buffer, WRAP_RELEASE_BUFFER, dispatch_release_buffer,
            "Release a memoryview that __buffer__ gave.")
        ARITHMETIC_METHODS(ARITHMETIC_ROWS)
        ROW(NAME(__divmod__), binary[OP_DIVMOD], WRAP_BINARY, dispatch_divmod, "Give divmod(self, value).")
        ROW(NAME(__rdivmod__), binary[OP_DIVMOD], WRAP_REFLECTED, dispatch_divmod, "Give divmod(value, self).")
        ROW(NAME(__pow__), power_modulo, WRAP_NONE, dispatch_power_modulo, NULL)
        ROW(NAME(__bool__), truth, WRAP_UNARY, dispatch_truth, "Give bool(self).")
        ROW(NAME(__len__), length, WRAP_LENGTH, dispatch_length, "Give len(self).")
        ROW(NAME(__getitem__), get_item, WRAP_BINARY, dispatch_get_item, "Give self[key].")
        ROW(NAME(__setitem__), set_item, WRAP_SET, dispatch_set_item, "Do self[key] = value.")
        ROW(NAME(__delitem__), set_item, WRAP_DELETE, dispatch_set_item, "Do del self[key].")
        ROW(NAME(__add__), concatenate, WRAP_BINARY, NULL, "Give self + value.")
        ROW(NAME(__mul__), repeat, WRAP_REPEAT, NULL, "Give self * value.")
        ROW(NAME(__rmul__), repeat, WRAP_REPEAT, NULL, "Give value * self.")
        ROW(NAME(__contains__), contains, WRAP_BINARY, dispatch_contains, "Tell whether key is in self.")
        ROW(NAME(__iadd__), concatenate_in_place, WRAP_BINARY, NULL, "Do self += value.")
        ROW(NAME(__imul__), repeat_in_place, WRAP_REPEAT, NULL, "Do self *= value.")
    };
    // clang-format on
    _Static_assert(COUNT_OF(rows) == SPECIAL_METHOD_COUNT, "SPECIAL_METHOD_COUNT counts the rows");
    memcpy(special_methods, rows, sizeof rows);
    index_operator_names();
    for (size_t i = 0; i < SPECIAL_METHOD_COUNT; i++) may_be_special[place_of_name(rows[i].name)] = true;
}

// From a static type's entries to its dict

bool type_declares(const Type *type, size_t offset) {
    if (type->base && type->base->table == type->table) return false;
    size_t index = offset / sizeof(Entry);
    return type->table->own_entries[index / UINT64_BITS] >> index % UINT64_BITS & 1;
}

Value special_methods_add_wrappers(Thread *t, Type *type, Value dict) {
    for (const SpecialMethod *row = special_methods; row->offset; row++) {
        if (row->wrapping == WRAP_NONE || !type_declares(type, row->offset)) continue;
        bool is_unhashable = table_entry(type->table, row->offset) == (Entry)hash_unsupported;
        OWNED Value wrapper = is_unhashable ? VALUE_NONE : TRY(slot_wrapper_new(t, type, row));
        TRY_DISCARD(dict_set_default(t, dict, row->name, wrapper));
    }
    return VALUE_NONE;
}

// From a class's MRO to its entries

static Value search(Type *type, Value name) {
    Value *cell = type_search_mro(type, name);
    return cell ? *cell : VALUE_EMPTY;
}

// The static type whose own implementation of the row's method `found` is, if it suits instances of `type`.
static Type *native_owner(Type *type, const SpecialMethod *row, Value found) {
    bool is_wrapper = has_type(found, &slot_wrapper_type) && AS(SlotWrapper, found)->special->wrapping != WRAP_FOREIGN;
    if (!is_wrapper && !is_method_descriptor(found)) return NULL;
    const Descriptor *descriptor = AS(Descriptor, found);
    if (!same(descriptor->name, row->name) || !type_is_subtype(type, descriptor->owner)) return NULL;
    bool stands_for_entry = is_wrapper || (row->wrapping != WRAP_NONE && type_declares(descriptor->owner, row->offset));
    return stands_for_entry ? descriptor->owner : NULL;
}

static Entry native_entry(const Type *owner, size_t offset) {
    Entry entry = table_entry(declared_table(owner), offset);
    // So that += stays in place for a subclass of list that defines __add__.
    return !entry && offset == ENTRY(in_place[OP_ADD]) ? (Entry)owner->table->concatenate_in_place : entry;
}

// The native entry that all the rows of one offset agree on, or else their dispatcher.
static Entry choose_entry(Type *type, const SpecialMethod *first) {
    Entry chosen = NULL;
    for (const SpecialMethod *row = first; row->offset == first->offset; row++) {
        Value found = search(type, row->name);
        if (is_empty(found)) continue;
        if (row->offset == ENTRY(hash) && is_none(found)) return (Entry)hash_unsupported;
        const Type *owner = native_owner(type, row, found);
        if (!owner) return row->dispatcher;
        Entry entry = native_entry(owner, row->offset);
        if (entry && chosen && entry != chosen) return row->dispatcher;
        if (entry) chosen = entry;
    }
    return chosen;
}

// The table of the static type whose method the MRO holds for this row, or NULL.
static const TypeTable *native_table(Type *type, const SpecialMethod *row) {
    Value found = search(type, row->name);
    const Type *owner = is_empty(found) ? NULL : native_owner(type, row, found);
    return owner ? declared_table(owner) : NULL;
}

static void choose_initializer(Type *type, const SpecialMethod *row) {
    const TypeTable *source = native_table(type, row);
    type->table->initialize = source ? source->initialize : dispatch_initialize;
    type->table->initializer = source ? source->initializer : (Method){0};
    type->table->initializer_signature = NULL;
}

// Instances must be made by the base that gives them their layout, whichever native __new__ comes first in the MRO.
static void choose_constructor(Type *type, const SpecialMethod *row) {
    Value found = search(type, row->name);
    const TypeTable *source = NULL;
    if (!is_empty(found) && is_builtin_function(found) && AS(BuiltinFunction, found)->method == &native_new_method) {
        const TypeTable *native = declared_table(type_native_base(type));
        bool is_suitable = tables_create_alike(declared_table(as_type(AS(BuiltinFunction, found)->self)), native);
        source = is_suitable ? native : type->base->table;
    }
    type->table->create = source ? source->create : dispatch_create;
    type->table->constructor = source ? source->constructor : (Method){0};
    type->table->constructor_signature = NULL;
}

static void choose_again(Type *type, const SpecialMethod *first) {
    if (first->offset == ENTRY(initialize)) {
        choose_initializer(type, first);
        return;
    }
    if (first->offset == ENTRY(create)) {
        choose_constructor(type, first);
        return;
    }
    Entry entry = choose_entry(type, first);
    if (entry == (Entry)dispatch_get_attribute) {
        const TypeTable *native = native_table(type, first);
        if (native && native->get_attribute == object_get_attribute) entry = (Entry)dispatch_get_attribute_or_fallback;
    }
    if (!entry && first->offset == ENTRY(next) && type->table->next) entry = (Entry)iter_next_unsupported;
    // Callers count on the entries that object has, even if a metaclass has left it out of the MRO.
    if (!entry) entry = table_entry(object_type.table, first->offset);
    table_set_entry(type->table, first->offset, entry);
}

static void update_entry(Type *type, const SpecialMethod *first) {
    Entry before = table_entry(type->table, first->offset);
    choose_again(type, first);
    bool is_public = UNLIKELY(extensions_are_loaded) && (type->flags & TYPE_READY);
    if (is_public && table_entry(type->table, first->offset) != before) public_slots_update(type, first->offset);
}

bool attributes_are_plain(const TypeTable *table) {
    BinaryFunction *get = table->get_attribute;
    return get == object_get_attribute || get == dispatch_get_attribute_or_fallback || get == type_get_attribute ||
           get == module_get_attribute;
}

static bool inherits_from(Type *type, Type *base, Value name) { return same(search(type, name), search(base, name)); }

void special_methods_conclude(Type *type) {
    TypeTable *table = type->table;
    Type *native = type_native_base(type);
    table->is_only_mapping = table->get_item != dispatch_get_item && native->table->is_only_mapping;
    table->dispose = native == &object_type && !table->finalize ? instance_dispose : NULL;
    if (type->flags & TYPE_FOREIGN_LAYOUT) table->dispose = foreign_object_dispose;
    type->flags &= ~(TYPE_MAY_CLAIM_CLASS | TYPE_CHECKS_PLAINLY);
    if (!inherits_from(type, &object_type, NAME(__class__)) || !attributes_are_plain(table)) {
        type->flags |= TYPE_MAY_CLAIM_CLASS;
    }
    if (!(type->flags & TYPE_TYPE_SUBCLASS) || !inherits_from(type, &type_type, NAME(__instancecheck__))) return;
    if (inherits_from(type, &type_type, NAME(__subclasscheck__))) type->flags |= TYPE_CHECKS_PLAINLY;
}

static void update_all_entries(Type *type) {
    for (const SpecialMethod *row = special_methods; row->offset; row++) {
        if (row == first_row_of_entry(row)) update_entry(type, row);
    }
}

// Whether the type's entries are those that would be chosen from its MRO. See native_entry for the one that is not.
static bool table_follows_mro(const Type *type) {
    return is_heap_type(type) || (!(type->flags & TYPE_FOREIGN) && !type->table->concatenate_in_place);
}

// Whether the class's MRO is its base's with other classes put in, so that only their dicts can make a difference.
static bool only_extends_base(const Type *type) {
    const Type *base = type->base;
    if (!table_follows_mro(base) || is_empty(base->mro)) return false;
    ssize_t matched = 0;
    for (ssize_t i = 0; i < tuple_length(type->mro) && matched < tuple_length(base->mro); i++) {
        matched += same(tuple_items(type->mro)[i], tuple_items(base->mro)[matched]);
    }
    return matched == tuple_length(base->mro);
}

// Updates the entries for the special methods that `source`, a class in the MRO, defines.
static void update_entries_from(Type *type, const Type *source) {
    Value key, value;
    for (size_t position = 0; dict_next(source->dict, &position, &key, &value);) {
        if (!is_str(key) || str_length(key) == 0 || str_char_at(key, 0) != '_') continue;
        Value name = str_is_interned(key) ? key : str_find_interned(key);
        if (is_empty(name) || !as_str(name)->is_static || !may_be_special[place_of_name(name)]) continue;
        for (const SpecialMethod *row = special_methods; row->offset; row++) {
            if (same(row->name, name)) update_entry(type, first_row_of_entry(row));
        }
    }
}

void special_methods_adopt(Type *type) {
    if (only_extends_base(type)) {
        const Value *inherited = tuple_items(type->base->mro), *end = inherited + tuple_length(type->base->mro);
        for (ssize_t i = 0; i < tuple_length(type->mro); i++) {
            Value ancestor = tuple_items(type->mro)[i];
            if (inherited < end && same(ancestor, *inherited)) {
                inherited++;
            } else {
                update_entries_from(type, as_type(ancestor));
            }
        }
    } else {
        update_all_entries(type);
    }
    special_methods_conclude(type);
}

// Other classes' caches rest on whether the values in their dicts are descriptors, and on how they are called.
static unsigned outside_reliance(const Type *type) {
    const TypeTable *table = type->table;
    bool is_plain_metaclass = table->call == type_call;
    return (table->descriptor_get != NULL) | (table->descriptor_set != NULL) << 1 | is_plain_metaclass << 2;
}

static void update_class(Type *type, const SpecialMethod *row) {
    unsigned reliance = outside_reliance(type);
    if (row) {
        update_entry(type, first_row_of_entry(row));
    } else {
        update_all_entries(type);
    }
    special_methods_conclude(type);
    if (outside_reliance(type) != reliance) types_modified_all();
}

static bool update_family(Type *type, const SpecialMethod *row) {
    if (is_empty(type->mro)) return true;
    bool is_done = class_own_table(type);
    if (is_done) update_class(type, row);
    FOR_EACH_SUBCLASS(link, type) {
        if (!row || !dict_find_cell(link->subclass->dict, row->name)) is_done &= update_family(link->subclass, row);
    }
    return is_done;
}

bool special_methods_update(Type *type, Value name) {
    bool is_check = same(name, NAME(__instancecheck__)) || same(name, NAME(__subclasscheck__));
    if (is_check || is_empty(name) || same(name, NAME(__class__))) return update_family(type, NULL);
    bool is_done = true;
    for (const SpecialMethod *row = special_methods; row->offset; row++) {
        if (same(row->name, name)) is_done &= update_family(type, row);
    }
    return is_done;
}
