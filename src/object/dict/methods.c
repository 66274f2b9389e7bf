// The dict type: its operations and methods.
#include "object/arity.h"
#include "object/collector.h"
#include "object/dict/table.h"
#include "object/generic_alias.h"
#include "object/iterators.h"
#include "object/set.h"

// Making and destroying

static Value dict_create(Thread *t, Value type, const Value *values, size_t count, Value names) {
    Value dict = TRY(object_new(t, as_type(type), 0));
    dict_reset(as_dict(dict));
    return dict;
}

static Value dict_initialize(Thread *t, Value self, const Value *values, size_t count, Value names) {
    TRY(arity_check(t, "dict", count, VALUE_EMPTY, 0, 1));
    if (count == 1) TRY(dict_update(t, self, values[0]));
    if (!has_keywords(names)) return VALUE_NONE;
    for (ssize_t i = 0; i < tuple_length(names); i++) TRY(dict_set(t, self, tuple_items(names)[i], values[count + i]));
    return VALUE_NONE;
}

static Value dict_construct(Thread *t, Value type, const Value *values, size_t count, Value names) {
    if (count == 0 && has_keywords(names)) {
        return dict_from_pairs(t, tuple_items(names), values, 1, tuple_length(names));
    }
    OWNED Value dict = TRY(dict_new(t));
    TRY(dict_initialize(t, dict, values, count, names));
    return take(&dict);
}

static void dict_traverse(Object *self, Visitor *visitor) {
    const Dict *dict = (Dict *)self;
    if (dict->instance) {
        for (size_t i = 0, count = dict_extent(dict); i < count; i++) {
            visit(visitor, *instance_slot_at(dict->instance, i));
        }
        return;
    }
    const DictTable *table = dict->table;
    for (size_t i = dict->first; i < table->used; i++) {
        // Without kept hashes the keys are ints and strs, which refer to nothing: the collector skips them.
        if (table->keeps_hashes || visitor->visit_number) visit(visitor, table->entries[i].key);
        visit(visitor, table->entries[i].value);
    }
}

// A view is garbage only if its instance is, and clearing the instance sees to the slots.
static void dict_break_cycles(Object *self) {
    if (!((Dict *)self)->instance) dict_release_entries((Dict *)self);
}

static void dict_dispose(Object *self) {
    if (!destruction_enter(self)) return;
    if (dict_release_entries((Dict *)self)) object_deallocate(SPACE_COLLECTED, self);
    destruction_leave();
}

// Operations

static Value dict_get_length(Thread *t, Value self, ssize_t *result) {
    *result = dict_length(self);
    return VALUE_NONE;
}

static Value dict_set_item(Thread *t, Value self, Value key, Value value) {
    return is_empty(value) ? dict_delete(t, self, key) : dict_set(t, self, key, value);
}

static Value dict_compare(Thread *t, Value self, Value other, CompareOp op) {
    if (!is_dict(other) || (op != OP_EQUAL && op != OP_NOT_EQUAL)) return VALUE_NOT_IMPLEMENTED;
    return bool_from(TRY_TEST(dict_equal(t, self, other)) == (op == OP_EQUAL));
}

static Value dict_iter(Thread *t, Value self) { return dict_iterator_new(t, self, DICT_KEYS, false); }

static Value method_copy(Thread *t, Value self, const Arg *args) {
    OWNED Value copy = TRY(dict_new(t));
    if (dict_length(self) > 0) TRY(dict_merge(t, copy, self, MERGE_OVERRIDE));
    return take(&copy);
}

static Value dict_or(Thread *t, Value left, Value right) {
    if (!is_dict(left) || !is_dict(right)) return VALUE_NOT_IMPLEMENTED;
    OWNED Value result = TRY(method_copy(t, left, NULL));
    TRY(dict_update(t, result, right));
    return take(&result);
}

static Value dict_or_in_place(Thread *t, Value self, Value other) {
    TRY(dict_update(t, self, other));
    return retain(self);
}

// Methods

static Value method_get(Thread *t, Value self, const Arg *args) {
    Value value = dict_find(t, self, args[0].value);
    return retain(is_empty(value) ? args[1].value : value);
}

static Value method_get_item(Thread *t, Value self, const Arg *args) { return dict_get_item(t, self, args[0].value); }
static Value method_contains(Thread *t, Value self, const Arg *args) { return dict_contains(t, self, args[0].value); }

static Value method_set_default(Thread *t, Value self, const Arg *args) {
    return dict_set_default(t, self, args[0].value, args[1].value);
}

static Value method_pop(Thread *t, Value self, const Arg *args) {
    // An empty dict does not even hash the key.
    Value value = dict_length(self) > 0 ? dict_pop(t, self, args[0].value) : VALUE_EMPTY;
    if (!is_empty(value)) return value;
    return is_empty(args[1].value) ? raise_with(t, &key_error_type, args[0].value) : retain(args[1].value);
}

static Value method_pop_item(Thread *t, Value self, const Arg *args) {
    if (dict_length(self) == 0) return raise_error(t, &key_error_type, "popitem(): dictionary is empty");
    return dict_pop_item(t, self, true);
}

static Value method_update(Thread *t, Value self, const Arg *args) {
    const Arguments *rest = args[0].rest;
    TRY(arity_check(t, "update", rest->count, VALUE_EMPTY, 0, 1));
    return dict_initialize(t, self, rest->values, rest->count, rest->names);
}

// Dicts and sets have their keys' hashes, which are not asked for again.
static Value fill_with_known_keys(Thread *t, Value dict, Value source, Value value) {
    Value key, ignored;
    TRY(dict_expect(t, dict, is_exact_dict(source) ? dict_length(source) : set_length(source)));
    if (is_exact_dict(source)) {
        for (size_t position = 0; dict_next(source, &position, &key, &ignored);) {
            TRY(dict_set_hashed(t, dict, key, dict_hash_before(source, position), value));
        }
        return VALUE_NONE;
    }
    for (size_t position = 0; set_next(source, &position, &key);) {
        TRY(dict_set_hashed(t, dict, key, as_set(source)->entries[position - 1].hash, value));
    }
    return VALUE_NONE;
}

Value dict_from_keys(Thread *t, Value type, const Arg *args) {
    Value source = args[0].value, value = args[1].value;
    OWNED Value result = TRY(call_vector(t, type, NULL, 0, VALUE_EMPTY));
    if (is_exact_dict(result) && (is_exact_dict(source) || is_exact_set(source) || is_exact_frozenset(source))) {
        TRY(fill_with_known_keys(t, result, source, value));
        return take(&result);
    }
    OWNED Value iterator = TRY(iter_open(t, source));
    FOR_EACH(t, key, iterator) TRY(item_set(t, result, key, value));
    return take(&result);
}

static Value method_keys(Thread *t, Value self, const Arg *args) { return dict_view_new(t, &dict_keys_type, self); }
static Value method_values(Thread *t, Value self, const Arg *args) { return dict_view_new(t, &dict_values_type, self); }
static Value method_items(Thread *t, Value self, const Arg *args) { return dict_view_new(t, &dict_items_type, self); }
static Value method_clear(Thread *t, Value self, const Arg *args) { return dict_clear(t, self); }

static Value method_reversed(Thread *t, Value self, const Arg *args) {
    return dict_iterator_new(t, self, DICT_KEYS, true);
}

static Value method_sizeof(Thread *t, Value self, const Arg *args) {
    return small_int(type_of(self)->basic_size + (ssize_t)table_size(as_dict(self)->table));
}

static const Method dict_methods[] = {
    {"__contains__($self, key, /)", method_contains, "Return whether the dict has the key."},
    {"__getitem__($self, key, /)", method_get_item, "Return self[key]."},
    {"__sizeof__($self, /)", method_sizeof, "Return the bytes that the dict takes, not counting its keys and values."},
    {"get($self, key, default=None, /)", method_get, "Return the value of key, or default if it is absent."},
    {"setdefault($self, key, default=None, /)", method_set_default,
     "Return the value of key, first setting it to default if it is absent."},
    {"pop($self, key, default=?, /)", method_pop,
     "Remove key and return its value. If it is absent, return default, or raise KeyError if none is given."},
    {"popitem($self, /)", method_pop_item, "Remove the newest item and return it as a pair, or raise KeyError."},
    {"keys($self, /)", method_keys, "Return a live, set-like view of the keys."},
    {"items($self, /)", method_items, "Return a live, set-like view of the (key, value) pairs."},
    {"values($self, /)", method_values, "Return a live view of the values."},
    {"update($self, /, *args, **kwargs: forward)", method_update,
     "Set the items of a mapping or of an iterable of pairs, and then those given as keywords."},
    {"fromkeys($type, iterable, value=None, /)", dict_from_keys,
     "Return a new dict in which every item of iterable is a key with the same value."},
    {"clear($self, /)", method_clear, "Remove every item."},
    {"copy($self, /)", method_copy, "Return a new dict of the same items."},
    {"__reversed__($self, /)", method_reversed, "Return an iterator from the newest key to the oldest."},
    CLASS_GETITEM_METHOD,
    {0},
};

static TypeTable dict_table = {
    .traverse = dict_traverse,
    .clear = dict_break_cycles,
    .destroy = dict_break_cycles,
    .dispose = dict_dispose,
    .create = dict_create,
    .initialize = dict_initialize,
    .construct = dict_construct,
    .methods = dict_methods,
    .repr = dict_repr,
    .compare = dict_compare,
    .iter = dict_iter,
    .binary = {[OP_OR] = dict_or},
    .in_place = {[OP_OR] = dict_or_in_place},
    .length = dict_get_length,
    .get_item = dict_get_item,
    .set_item = dict_set_item,
    .contains = dict_contains,
    .is_only_mapping = true,
};

STATIC_TYPE(dict_type, .name = "dict", .basic_size = sizeof(Dict),
            .flags = TYPE_COLLECTED | TYPE_SUBCLASSABLE | TYPE_DICT_SUBCLASS | TYPE_MAPPING | TYPE_MATCHES_SELF,
            .doc = "dict(mapping_or_pairs=(), /, **kwargs)\n\n"
                   "A mutable mapping from hashable keys to values, which keeps them in order of insertion.",
            .table = &dict_table);
