// Making a class, which is type.__new__, and the end of one.
#include <stdlib.h>

#include "object/dict.h"
#include "object/exception.h"
#include "object/list.h"
#include "object/name.h"
#include "object/shape.h"
#include "object/str.h"
#include "object/type/special.h"

Value type_choose_metaclass(Thread *t, Type *metaclass, Value bases) {
    Type *winner = metaclass;
    for (ssize_t i = 0; i < tuple_length(bases); i++) {
        Type *candidate = type_of(tuple_items(bases)[i]);
        if (winner == candidate || type_is_subtype(winner, candidate)) continue;
        if (!type_is_subtype(candidate, winner)) {
            return raise_error(t, &type_error_type,
                               "metaclass conflict: the metaclass of a derived class must be a (non-strict) subclass "
                               "of the metaclasses of all its bases");
        }
        winner = candidate;
    }
    return value_of(winner);
}

Value class_set_name(Thread *t, Type *type, Value name) {
    size_t size;
    const char *text = str_utf8(t, name, &size);
    if (!text) return VALUE_ERROR;
    if (strlen(text) != size) return raise_error(t, &value_error_type, "type name must not contain null characters");
    type->name = text;
    replace(&as_heap_type(type)->name, retain(name));
    return VALUE_NONE;
}

// The object

TypeTable *table_derive(const Type *base, const Type *type) {
    TypeTable *table = calloc(1, sizeof(TypeTable));
    if (!table) return NULL;
    memcpy(table, base->table, offsetof(TypeTable, shapes));
    table->dispose = NULL;
    table->construct = NULL;
    table->methods = NULL;
    table->getters = NULL;
    table->members = NULL;
    table->populate = NULL;
    table->slot_offset = base->table->slot_offset;
    table->slot_count = base->table->slot_count;
    table->ancestry = type_ancestry(base) | ancestry_bit(type);
    return table;
}

// A class that behaves as its base does. It cannot be instantiated until it is ready.
static Value class_allocate(Thread *t, Type *metaclass, Value bases, Type *base, Value dict, size_t slot_count) {
    OWNED Value self = TRY(object_new(t, metaclass, slot_count));
    Type *type = as_type(self);
    type->flags = TYPE_HEAP | TYPE_SUBCLASSABLE | TYPE_COLLECTED | TYPE_NOT_INSTANTIABLE | TYPE_MAY_CLAIM_CLASS |
                  (base->flags & INHERITED_FLAGS);
    type->public_size = (ssize_t)slot_count;
    // A metaclass's __del__ sees the class even if naming it fails.
    type->name = "";
    as_heap_type(type)->name = as_heap_type(type)->qualified_name = EMPTY_STR;
    type->basic_size = base->basic_size;
    type->item_size = base->item_size;
    type->dict_offset = base->dict_offset;
    type->weak_list_offset = base->weak_list_offset;
    type->base = as_type(retain(value_of(base)));
    type->bases = retain(bases);
    type->dict = retain(dict);
    type->table = TRY_ALLOCATE(t, table_derive(base, type));
    return take(&self);
}

// A cycle through a class also runs through its dict or its MRO, so the rest stays for any instance still to be freed.
void class_clear(Object *self) {
    Type *type = (Type *)self;
    type_modified(type);
    clear(&type->mro);
}

void class_traverse(Object *self, Visitor *visitor) {
    const Type *type = (const Type *)self;
    if (!is_heap_type(type)) return;
    visit(visitor, type->dict);
    visit(visitor, type->mro);
    visit(visitor, type->bases);
    visit(visitor, value_of(type->base));
    visit(visitor, as_heap_type(type)->module);
}

void class_destroy(Object *self) {
    Type *type = (Type *)self;
    HeapType *heap_type = as_heap_type(type);
    class_unlink(type);
    if (type->table && !type->table->is_shared) {
        shapes_free(type->table);
        free(type->table->original);
        free(type->table);
    }
    release(type->dict);
    release(type->mro);
    release(type->bases);
    release(value_of(type->base));
    release(heap_type->name);
    release(heap_type->slot_names);
    release(heap_type->qualified_name);
    release(heap_type->module);
    memory_free(heap_type->owned_name);
    memory_free((char *)type->doc);
}

// The namespace

// Removes `name` from the class's dict and gives its value, or VALUE_EMPTY.
static Value extract(Thread *t, Type *type, Value name) { return dict_pop(t, type->dict, name); }

static Value set_if_absent(Thread *t, Type *type, Value name, Value value) {
    return dict_find_cell(type->dict, name) ? VALUE_NONE : dict_set(t, type->dict, name, value);
}

static Value name_class(Thread *t, Type *type, Value name) {
    TRY(class_set_name(t, type, name));
    as_heap_type(type)->qualified_name = retain(name);
    Value globals = running_globals(t);
    Value module = is_empty(globals) ? VALUE_EMPTY : dict_find_name(globals, NAME(__name__));
    if (!is_empty(module)) TRY(set_if_absent(t, type, NAME(__module__), module));

    OWNED Value qualified_name = TRY(extract(t, type, NAME(__qualname__)));
    if (is_empty(qualified_name)) return VALUE_NONE;
    if (!is_str(qualified_name)) {
        return raise_error(t, &type_error_type, "type __qualname__ must be a str, not %T", qualified_name);
    }
    replace(&as_heap_type(type)->qualified_name, take(&qualified_name));
    return VALUE_NONE;
}

static Value decorate(Thread *t, Type *type, Value name, Value (*decorator)(Thread *, Value)) {
    Value function = dict_find_name(type->dict, name);
    if (is_empty(function) || !is_function(function)) return VALUE_NONE;
    OWNED Value decorated = TRY(decorator(t, function));
    return dict_set(t, type->dict, name, decorated);
}

static Value fill_cell(Thread *t, Type *type, Value name, Value value) {
    OWNED Value cell = TRY(extract(t, type, name));
    if (is_empty(cell)) return VALUE_NONE;
    if (!is_cell(cell)) {
        return raise_error(t, &type_error_type, "%U must be a nonlocal cell, not %R", name, value_of(type_of(cell)));
    }
    replace(&as_cell(cell)->value, retain(value));
    return VALUE_NONE;
}

static Value complete_dict(Thread *t, Type *type) {
    Value doc = dict_find_name(type->dict, NAME(__doc__));
    if (!is_empty(doc) && is_str(doc) && !str_utf8(t, doc, NULL)) return VALUE_ERROR;
    TRY(decorate(t, type, NAME(__new__), static_method_new));
    TRY(decorate(t, type, NAME(__init_subclass__), class_method_new));
    TRY(decorate(t, type, NAME(__class_getitem__), class_method_new));
    TRY(set_if_absent(t, type, NAME(__doc__), VALUE_NONE));
    if (dict_find_cell(type->dict, NAME(__eq__))) TRY(set_if_absent(t, type, NAME(__hash__), VALUE_NONE));
    return VALUE_NONE;
}

static Value make_ready(Thread *t, Type *type) {
    TRY(mro_update(t, type));
    TRY(class_link(t, type));
    for (ssize_t i = 1; i < tuple_length(type->mro) && !(type->flags & COLLECTION_FLAGS); i++) {
        type->flags |= as_type(tuple_items(type->mro)[i])->flags & COLLECTION_FLAGS;
    }
    special_methods_adopt(type);
    class_share_table(type);
    type->flags = (type->flags & ~(unsigned long)TYPE_NOT_INSTANTIABLE) | TYPE_READY;
    if (UNLIKELY(extensions_are_loaded)) public_slots_fill(type);
    return VALUE_NONE;
}

// The hooks

COLD static Value note_failed_naming(Thread *t, Type *type, Value name, Value value) {
    Value exception = error_take(t);
    // Held, since the repr of `name` could rename the class.
    OWNED Value owner = retain(as_heap_type(type)->name);
    OWNED Value note = str_format(t, "Error calling __set_name__ on '%T' instance %R in '%U'", value, name, owner);
    if (!is_error(note)) release(exception_add_note(t, exception, note));
    return error_chain(t, exception);
}

static Value announce_names(Thread *t, Type *type) {
    // Gathered first, since a hook may change the dict.
    OWNED Value pairs = TRY(list_new(t));
    Value name, value;
    for (size_t position = 0; dict_next(type->dict, &position, &name, &value);) {
        if (is_function(value) || is_empty(type_lookup_name(type_of(value), NAME(__set_name__)))) continue;
        TRY(list_append(t, pairs, name));
        TRY(list_append(t, pairs, value));
    }
    for (ssize_t i = 0; i < list_length(pairs); i += 2) {
        name = list_items(pairs)[i];
        value = list_items(pairs)[i + 1];
        OWNED Value result = CALL_SPECIAL(t, value, NAME(__set_name__), value_of(type), name);
        if (is_error(result)) return note_failed_naming(t, type, name, value);
    }
    return VALUE_NONE;
}

static Value announce_subclass(Thread *t, Value type, const Value *keyword_values, Value names) {
    bool takes_self;
    OWNED Value hook = TRY(super_get_method(t, type, type, NAME(__init_subclass__), &takes_self));
    TRY_DISCARD(call_vector(t, hook, keyword_values, 0, names));
    return VALUE_NONE;
}

// type.__new__

enum { CLASS_ARGUMENT_COUNT = 3 };

static Value check_arguments(Thread *t, const Value *values, size_t count) {
    if (count != CLASS_ARGUMENT_COUNT) {
        return raise_error(t, &type_error_type, "type.__new__() takes exactly 3 arguments (%zu given)", count);
    }
    static const Type *const expected[CLASS_ARGUMENT_COUNT] = {&str_type, &tuple_type, &dict_type};
    for (size_t i = 0; i < count; i++) {
        if (is_instance_of(values[i], expected[i])) continue;
        return raise_error(t, &type_error_type, "type.__new__() argument %zu must be %s, not %s", i + 1,
                           expected[i]->name, is_none(values[i]) ? "None" : type_name_of(values[i]));
    }
    for (ssize_t i = 0; i < tuple_length(values[1]); i++) {
        Value base = tuple_items(values[1])[i];
        OWNED Value resolver = is_type(base) ? VALUE_EMPTY : TRY(attribute_find(t, base, NAME(__mro_entries__)));
        if (is_empty(resolver)) continue;
        return raise_error(t, &type_error_type, "type() doesn't support MRO entry resolution; use types.new_class()");
    }
    return VALUE_NONE;
}

static void additions_release(Additions *additions) { release(additions->slot_names); }

static Value build(Thread *t, Type *metaclass, Value name, Value bases, Value namespace) {
    OWNED Value base = retain(TRY(layout_choose_base(t, bases)));
    OWNED Value dict = TRY(dict_copy(t, namespace));
    __attribute__((cleanup(additions_release))) Additions additions = {0};
    TRY(layout_plan(t, name, bases, as_type(base), dict, &additions));
    size_t slot_count = is_empty(additions.slot_names) ? 0 : (size_t)tuple_length(additions.slot_names);

    OWNED Value self = TRY(class_allocate(t, metaclass, bases, as_type(base), dict, slot_count));
    TRY(name_class(t, as_type(self), name));
    TRY(fill_cell(t, as_type(self), NAME(__classcell__), self));
    TRY(fill_cell(t, as_type(self), NAME(__classdictcell__), dict));
    TRY(layout_apply(t, as_type(self), &additions));
    TRY(complete_dict(t, as_type(self)));
    dict_trim(dict);
    TRY(make_ready(t, as_type(self)));
    return take(&self);
}

Value class_create(Thread *t, Value metaclass, const Value *values, size_t count, Value names) {
    TRY(check_arguments(t, values, count));
    OWNED Value bases = tuple_length(values[1]) > 0 ? retain(values[1]) : TRY(TUPLE(t, value_of(&object_type)));
    OWNED Value winner = retain(TRY(type_choose_metaclass(t, as_type(metaclass), values[1])));
    if (!same(winner, metaclass) && as_type(winner)->table->create != class_create) {
        return table_create(t, as_type(winner)->table, winner, values, count, names);
    }
    OWNED Value type = TRY(build(t, as_type(winner), values[0], bases, values[2]));
    TRY(announce_names(t, as_type(type)));
    TRY(announce_subclass(t, type, values + count, names));
    return take(&type);
}

Value class_new(Thread *t, const char *name, Value bases, Value namespace) {
    OWNED Value text = TRY(str_from_c(t, name));
    Value metaclass = TRY(type_choose_metaclass(t, &type_type, bases));
    return CALL(t, metaclass, text, bases, namespace);
}
