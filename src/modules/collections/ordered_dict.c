// collections.OrderedDict. A dict's own table can move a key to either end in amortised constant time, so the order
// is kept there and nowhere else. What this type adds is a stricter watch on iteration, and the use of a subclass's
// __setitem__ in every bulk operation.
#include "modules/collections/collections.h"
#include "object/attribute.h"
#include "object/dict.h"
#include "object/equality.h"
#include "object/error.h"
#include "object/iterators.h"
#include "object/name.h"

typedef struct {
    Dict dict;
    Value attributes;
    size_t changes;  // Counts the additions, removals and moves of keys.
} OrderedDict;

ALWAYS_INLINE OrderedDict *as_ordered(Value v) { return AS(OrderedDict, v); }
ALWAYS_INLINE bool is_ordered(Value v) { return is_instance_of(v, &ordered_dict_type); }

static COLD Value raise_mutated(Thread *t) {
    return raise_error(t, &runtime_error_type, "OrderedDict mutated during iteration");
}

// The iterator

typedef struct {
    Object header;
    Value dict;  // Empty once exhausted.
    size_t position, changes;
    ssize_t expected_length, remaining;
    DictPart part;
    bool is_reversed;
} OrderedIterator;

extern Type ordered_iterator_type;

static Value iterator_from(Thread *t, OrderedIterator model) {
    OrderedIterator *iterator = TRY_ALLOCATE(t, object_allocate(SPACE_COLLECTED, &ordered_iterator_type, sizeof model));
    model.header = iterator->header;
    *iterator = model;
    retain(iterator->dict);
    return value_of(iterator);
}

static Value iterator_new(Thread *t, Value dict, DictPart part, bool is_reversed) {
    if (is_reversed) dict_forget_last_holes(dict);
    return iterator_from(t, (OrderedIterator){.dict = dict,
                                              .position = is_reversed ? SIZE_MAX : 0,
                                              .changes = as_ordered(dict)->changes,
                                              .expected_length = dict_length(dict),
                                              .remaining = dict_length(dict),
                                              .part = part,
                                              .is_reversed = is_reversed});
}

static Value iterator_advance(Thread *t, OrderedIterator *iterator) {
    // A change made after the last item has been given goes unremarked.
    if (iterator->remaining == 0) return VALUE_EXHAUSTED;
    if (as_ordered(iterator->dict)->changes != iterator->changes) return raise_mutated(t);
    if (dict_length(iterator->dict) != iterator->expected_length) {
        return raise_error(t, &runtime_error_type, "OrderedDict changed size during iteration");
    }
    Value key, value;
    if (!(iterator->is_reversed ? dict_previous : dict_next)(iterator->dict, &iterator->position, &key, &value)) {
        return VALUE_EXHAUSTED;
    }
    iterator->remaining--;
    return iterator->part == DICT_ITEMS ? TUPLE(t, key, value) : retain(iterator->part == DICT_KEYS ? key : value);
}

static Value iterator_next(Thread *t, Value self) {
    OrderedIterator *iterator = AS(OrderedIterator, self);
    Value item = iterator_advance(t, iterator);
    if (is_error(item) || is_exhausted(item)) {
        iterator->remaining = 0;
        clear(&iterator->dict);
    }
    return item;
}

static Value iterator_reduce(Thread *t, Value self, const Arg *args) {
    return iterator_reduce_to_list(t, iterator_from(t, *AS(OrderedIterator, self)));
}

static const Method iterator_methods[] = {REDUCE_METHOD(iterator_reduce), {0}};

static TypeTable iterator_table = {
    .fields = FIELDS(OrderedIterator, dict, dict),
    .methods = iterator_methods,
    .iter = iter_self,
    .next = iterator_next,
};

STATIC_TYPE(ordered_iterator_type, .name = "odict_iterator", .basic_size = sizeof(OrderedIterator),
            .flags = TYPE_COLLECTED, .table = &iterator_table);

// Views, and the method that gives each

#define ORDERED_VIEW(part_name, part)                                                                             \
    static Value part_name##_iter(Thread *t, Value self) {                                                        \
        return iterator_new(t, AS(DictView, self)->dict, part, false);                                            \
    }                                                                                                             \
    static Value part_name##_reversed(Thread *t, Value self, const Arg *args) {                                   \
        return iterator_new(t, AS(DictView, self)->dict, part, true);                                             \
    }                                                                                                             \
    static const Method part_name##_methods[] = {                                                                 \
        {"__reversed__($self, /)", part_name##_reversed, "Return an iterator from the last to the first."}, {0}}; \
    static TypeTable part_name##_table = {.methods = part_name##_methods, .iter = part_name##_iter};              \
    STATIC_TYPE(ordered_##part_name##_type, .name = "odict_" #part_name, .base = &dict_##part_name##_type,        \
                .basic_size = sizeof(DictView), .flags = TYPE_COLLECTED, .table = &part_name##_table);            \
    static Value method_##part_name(Thread *t, Value self, const Arg *args) {                                     \
        return dict_view_new(t, &ordered_##part_name##_type, self);                                               \
    }

ORDERED_VIEW(keys, DICT_KEYS)
ORDERED_VIEW(values, DICT_VALUES)
ORDERED_VIEW(items, DICT_ITEMS)

static Value ordered_iter(Thread *t, Value self) { return iterator_new(t, self, DICT_KEYS, false); }
static Value method_reversed(Thread *t, Value self, const Arg *args) { return iterator_new(t, self, DICT_KEYS, true); }

// Single keys

// Passes on the outcome of an operation, noting a change if it has left the dict at other than `old_length`.
static Value noting_change(Value self, ssize_t old_length, Value outcome) {
    as_ordered(self)->changes += dict_length(self) != old_length;
    return outcome;
}

static Value ordered_set_item(Thread *t, Value self, Value key, Value value) {
    ssize_t length = dict_length(self);
    return noting_change(self, length, is_empty(value) ? dict_delete(t, self, key) : dict_set(t, self, key, value));
}

static Value method_set_default(Thread *t, Value self, const Arg *args) {
    Value key = args[0].value, fallback = args[1].value;
    ssize_t length = dict_length(self);
    if (has_type(self, &ordered_dict_type)) {
        return noting_change(self, length, dict_set_default(t, self, key, fallback));
    }
    if (TRY_TEST(container_has(t, self, key))) return item_get(t, self, key);
    TRY(item_set(t, self, key, fallback));
    return retain(fallback);
}

static Value method_pop(Thread *t, Value self, const Arg *args) {
    ssize_t length = dict_length(self);
    Value value = noting_change(self, length, dict_pop(t, self, args[0].value));
    if (!is_empty(value)) return value;
    return is_empty(args[1].value) ? raise_with(t, &key_error_type, args[0].value) : retain(args[1].value);
}

static Value method_pop_item(Thread *t, Value self, const Arg *args) {
    if (dict_length(self) == 0) return raise_error(t, &key_error_type, "dictionary is empty");
    as_ordered(self)->changes++;
    return dict_pop_item(t, self, args[0].flag);
}

static Value method_move_to_end(Thread *t, Value self, const Arg *args) {
    bool has_moved = TRY_TEST(dict_move_to_end(t, self, args[0].value, args[1].flag));
    as_ordered(self)->changes += has_moved;
    return VALUE_NONE;
}

static Value method_clear(Thread *t, Value self, const Arg *args) {
    as_ordered(self)->changes++;
    return dict_clear(t, self);
}

// Many keys

static Value add_pair(Thread *t, Value self, Value pair) {
    if (is_exact_tuple(pair) && tuple_length(pair) == 2) {
        return item_set(t, self, tuple_items(pair)[0], tuple_items(pair)[1]);
    }
    OWNED Value parts = TRY(iter_open(t, pair));
    OWNED Value key = TRY(iter_next(t, parts));
    if (is_exhausted(key)) return raise_error(t, &value_error_type, "need more than 0 values to unpack");
    OWNED Value value = TRY(iter_next(t, parts));
    if (is_exhausted(value)) return raise_error(t, &value_error_type, "need more than 1 value to unpack");
    OWNED Value surplus = TRY(iter_next(t, parts));
    if (!is_exhausted(surplus)) return raise_error(t, &value_error_type, "too many values to unpack (expected 2)");
    return item_set(t, self, key, value);
}

// Consumes `pairs`, and passes on an error.
static Value add_pairs(Thread *t, Value self, Value pairs) {
    OWNED Value held = TRY(pairs);
    OWNED Value iterator = TRY(iter_open(t, held));
    FOR_EACH(t, pair, iterator) TRY(add_pair(t, self, pair));
    return VALUE_NONE;
}

// Consumes `keys` likewise.
static Value add_by_keys(Thread *t, Value self, Value mapping, Value keys) {
    OWNED Value held = TRY(keys);
    OWNED Value iterator = TRY(iter_open(t, held));
    FOR_EACH(t, key, iterator) {
        OWNED Value value = TRY(item_get(t, mapping, key));
        TRY(item_set(t, self, key, value));
    }
    return VALUE_NONE;
}

static Value update_from(Thread *t, Value self, Value source) {
    if (is_exact_dict(source)) return add_pairs(t, self, dict_items(t, source));
    OWNED Value keys = TRY(attribute_find(t, source, NAME(keys)));
    if (!is_empty(keys)) return add_by_keys(t, self, source, call_vector(t, keys, NULL, 0, VALUE_EMPTY));
    OWNED Value items = TRY(attribute_find(t, source, NAME(items)));
    return add_pairs(t, self, is_empty(items) ? retain(source) : call_vector(t, items, NULL, 0, VALUE_EMPTY));
}

static Value ordered_initialize(Thread *t, Value self, const Value *values, size_t count, Value names) {
    if (count > 1) return raise_error(t, &type_error_type, "expected at most 1 arguments, got %zu", count);
    if (count == 1) TRY(update_from(t, self, values[0]));
    for (ssize_t i = 0; !is_empty(names) && i < tuple_length(names); i++) {
        TRY(item_set(t, self, tuple_items(names)[i], values[count + i]));
    }
    return VALUE_NONE;
}

static Value method_update(Thread *t, Value self, const Arg *args) {
    const Arguments *rest = args[0].rest;
    if (rest->count <= 1) return ordered_initialize(t, self, rest->values, rest->count, rest->names);
    return raise_error(t, &type_error_type, "update() takes at most 1 positional argument (%zu given)", rest->count);
}

static Value method_copy(Thread *t, Value self, const Arg *args) {
    OWNED Value copy = TRY(call_vector(t, value_of(type_of(self)), NULL, 0, VALUE_EMPTY));
    bool is_exact = has_type(self, &ordered_dict_type);
    TRY(is_exact ? add_pairs(t, copy, dict_items(t, self)) : add_by_keys(t, copy, self, ordered_iter(t, self)));
    return take(&copy);
}

static Value ordered_or(Thread *t, Value left, Value right) {
    if (!is_dict(left) || !is_dict(right)) return VALUE_NOT_IMPLEMENTED;
    OWNED Value result = TRY(CALL(t, value_of(type_of(is_ordered(left) ? left : right)), left));
    TRY(update_from(t, result, right));
    return take(&result);
}

static Value ordered_or_in_place(Thread *t, Value self, Value other) {
    TRY(update_from(t, self, other));
    return retain(self);
}

// Comparing, showing and pickling

static Value have_same_order(Thread *t, Value left, Value right) {
    size_t left_changes = as_ordered(left)->changes, right_changes = as_ordered(right)->changes;
    Value left_key, right_key, value;
    for (size_t left_position = 0, right_position = 0;;) {
        bool has_left = dict_next(left, &left_position, &left_key, &value);
        bool has_right = dict_next(right, &right_position, &right_key, &value);
        if (!has_left || !has_right) return bool_from(has_left == has_right);
        bool is_equal = TRY_TEST(equal_quickly(t, left_key, right_key));
        if (as_ordered(left)->changes != left_changes || as_ordered(right)->changes != right_changes) {
            return raise_mutated(t);
        }
        if (!is_equal) return VALUE_FALSE;
    }
}

static Value ordered_compare(Thread *t, Value self, Value other, CompareOp op) {
    if (!is_dict(other) || (op != OP_EQUAL && op != OP_NOT_EQUAL)) return VALUE_NOT_IMPLEMENTED;
    bool is_equal =
        TRY_TEST(dict_equal(t, self, other)) && (!is_ordered(other) || TRY_TEST(have_same_order(t, self, other)));
    return bool_from(is_equal == (op == OP_EQUAL));
}

static Value repr_items(Thread *t, Value self, Value name) {
    OWNED Value items = TRY(dict_new(t));
    TRY(dict_merge(t, items, self, MERGE_OVERRIDE));
    return str_format(t, "%U(%R)", name, items);
}

static Value ordered_repr(Thread *t, Value self) {
    OWNED Value name = TRY(type_short_name(t, type_of(self)));
    if (dict_length(self) == 0) return str_format(t, "%U()", name);
    if (TRY_TEST(repr_enter(t, self))) return str_from_c(t, "...");
    Value text = repr_items(t, self, name);
    repr_leave(t, self);
    return text;
}

static Value method_reduce(Thread *t, Value self, const Arg *args) {
    OWNED Value state = TRY(CALL_METHOD(t, self, NAME(__getstate__)));
    OWNED Value items = TRY(CALL_METHOD(t, self, NAME(items)));
    OWNED Value iterator = TRY(iter_open(t, items));
    return TUPLE(t, value_of(type_of(self)), EMPTY_TUPLE, state, VALUE_NONE, iterator);
}

static const Method ordered_methods[] = {
    {"fromkeys($type, /, iterable, value=None)", dict_from_keys,
     "Return a new OrderedDict in which every item of iterable is a key with the same value."},
    REDUCE_METHOD(method_reduce),
    {"setdefault($self, /, key, default=None)", method_set_default,
     "Return the value of key, first setting it to default if it is absent."},
    {"pop($self, /, key, default=?)", method_pop,
     "Remove key and return its value. If it is absent, return default, or raise KeyError if none is given."},
    {"popitem($self, /, last: bool = True)", method_pop_item,
     "Remove the last item, or the first, and return it as a pair."},
    {"keys($self, /)", method_keys, "Return a live, set-like view of the keys."},
    {"values($self, /)", method_values, "Return a live view of the values."},
    {"items($self, /)", method_items, "Return a live, set-like view of the (key, value) pairs."},
    {"update($self, /, *args, **kwargs: forward)", method_update,
     "Set the items of a mapping or of an iterable of pairs, and then those given as keywords."},
    {"clear($self, /)", method_clear, "Remove every item."},
    {"copy($self, /)", method_copy, "Return a new OrderedDict of the same items."},
    {"__reversed__($self, /)", method_reversed, "Return an iterator from the last key to the first."},
    {"move_to_end($self, /, key, last: bool = True)", method_move_to_end,
     "Make key the last, or the first. Raise KeyError if it is absent."},
    {0},
};

static const Getter ordered_getters[] = {{"__dict__", object_get_dict, object_set_dict}, {0}};

static TypeTable ordered_table = {
    .fields = FIELDS(OrderedDict, attributes, attributes),
    .initialize = ordered_initialize,
    .methods = ordered_methods,
    .getters = ordered_getters,
    .repr = ordered_repr,
    .compare = ordered_compare,
    .iter = ordered_iter,
    .binary = {[OP_OR] = ordered_or},
    .in_place = {[OP_OR] = ordered_or_in_place},
    .set_item = ordered_set_item,
};

STATIC_TYPE(ordered_dict_type, .name = "collections.OrderedDict", .base = &dict_type, .basic_size = sizeof(OrderedDict),
            .flags = TYPE_COLLECTED | TYPE_SUBCLASSABLE | TYPE_WEAKLY_REFERABLE,
            .dict_offset = offsetof(OrderedDict, attributes),
            .doc = "A dict whose keys can be reordered, and whose order counts when two of them are compared.",
            .table = &ordered_table);
