// What keys(), values() and items() give: live views of a dict, of which the first and the last act as sets.
#include "object/collector.h"
#include "object/dict.h"
#include "object/equality.h"
#include "object/error.h"
#include "object/iterators.h"
#include "object/list.h"
#include "object/set.h"

Value dict_view_new(Thread *t, Type *type, Value dict) {
    DictView *view = TRY_ALLOCATE(t, object_allocate(SPACE_COLLECTED, type, sizeof(DictView)));
    view->dict = retain(dict);
    return value_of(view);
}

ALWAYS_INLINE Value viewed_dict(Value view) { return AS(DictView, view)->dict; }

static void view_traverse(Object *self, Visitor *visitor) { visit(visitor, ((DictView *)self)->dict); }
static void view_destroy(Object *self) { release(((DictView *)self)->dict); }

static void view_dispose(Object *self) {
    Value dict = ((DictView *)self)->dict;
    object_deallocate(SPACE_COLLECTED, self);
    release(dict);
}

static bool is_items_view(Value v) { return is_instance_of(v, &dict_items_type); }
static bool is_set_like_view(Value v) { return is_instance_of(v, &dict_keys_type) || is_items_view(v); }

// What every view does

static Value view_length(Thread *t, Value self, ssize_t *result) {
    *result = dict_length(viewed_dict(self));
    return VALUE_NONE;
}

static Value keys_iter(Thread *t, Value self) { return dict_iterator_new(t, viewed_dict(self), DICT_KEYS, false); }
static Value values_iter(Thread *t, Value self) { return dict_iterator_new(t, viewed_dict(self), DICT_VALUES, false); }
static Value items_iter(Thread *t, Value self) { return dict_iterator_new(t, viewed_dict(self), DICT_ITEMS, false); }

static Value view_reversed(Thread *t, Value self, const Arg *args) {
    DictPart part = is_items_view(self) ? DICT_ITEMS : is_set_like_view(self) ? DICT_KEYS : DICT_VALUES;
    return dict_iterator_new(t, viewed_dict(self), part, true);
}

static Value view_repr(Thread *t, Value self) {
    if (TRY_TEST(repr_enter(t, self))) return str_from_c(t, "...");
    OWNED Value items = list_from_iterable(t, self);
    Value text = is_error(items) ? VALUE_ERROR : str_format(t, "%T(%R)", self, items);
    repr_leave(t, self);
    return text;
}

static Value view_get_mapping(Thread *t, Value self) { return mapping_proxy_new(t, viewed_dict(self)); }

// Views as sets

static Value keys_contain(Thread *t, Value self, Value key) { return dict_contains(t, viewed_dict(self), key); }

static Value items_contain(Thread *t, Value self, Value item) {
    if (!is_tuple(item) || tuple_length(item) != 2) return VALUE_FALSE;
    Value found = TRY(dict_find(t, viewed_dict(self), tuple_items(item)[0]));
    return is_empty(found) ? VALUE_FALSE : equal_quickly(t, found, tuple_items(item)[1]);
}

// Whether `container` answers `expected` when asked for each item of `iterable`.
static Value membership_is_always(Thread *t, Value iterable, Value container, bool expected) {
    OWNED Value iterator = TRY(iter_open(t, iterable));
    FOR_EACH(t, item, iterator) {
        if (TRY_TEST(container_has(t, container, item)) != expected) return VALUE_FALSE;
    }
    return VALUE_TRUE;
}

static Value view_compare(Thread *t, Value self, Value other, CompareOp op) {
    if (!is_any_set(other) && !is_set_like_view(other)) return VALUE_NOT_IMPLEMENTED;
    ssize_t length = dict_length(viewed_dict(self)), other_length;
    TRY(length_of(t, other, &other_length));
    bool is_negated = op == OP_NOT_EQUAL;
    int order = (length > other_length) - (length < other_length);
    if (!order_satisfies(order, is_negated ? OP_EQUAL : op)) return bool_from(is_negated);
    bool is_superset = op == OP_GREATER || op == OP_GREATER_EQUAL;
    Value is_included = membership_is_always(t, is_superset ? other : self, is_superset ? self : other, true);
    return bool_from(TRY_TEST(is_included) != is_negated);
}

static Value view_is_disjoint(Thread *t, Value self, const Arg *args) {
    Value other = args[0].value;
    ssize_t length = dict_length(viewed_dict(self)), other_length = 0;
    if (same(self, other)) return bool_from(length == 0);
    if (is_exact_set(other) || is_exact_frozenset(other) || is_set_like_view(other)) {
        TRY(length_of(t, other, &other_length));
    }
    return other_length > length ? membership_is_always(t, self, other, false)
                                 : membership_is_always(t, other, self, false);
}

// A new set of `left`, changed by `update` with `right`.
static Value combine(Thread *t, Value left, Value right, BinaryFunction *update) {
    bool has_hashes = is_instance_of(left, &dict_keys_type) && is_exact_dict(viewed_dict(left));
    OWNED Value result = TRY(set_from_iterable(t, has_hashes ? viewed_dict(left) : left));
    TRY(update(t, result, right));
    return take(&result);
}

static Value view_or(Thread *t, Value left, Value right) { return combine(t, left, right, set_update); }
static Value view_subtract(Thread *t, Value left, Value right) { return combine(t, left, right, set_subtract); }

static Value view_and(Thread *t, Value left, Value right) {
    Value view = is_set_like_view(left) ? left : right, other = is_set_like_view(left) ? right : left;
    ssize_t length = dict_length(viewed_dict(view));
    if (is_exact_set(other) && length <= set_length(other)) return set_intersection(t, other, view);
    bool other_is_larger = is_set_like_view(other) && dict_length(viewed_dict(other)) > length;
    Value larger = other_is_larger ? other : view;
    OWNED Value iterator = TRY(iter_open(t, other_is_larger ? view : other));
    OWNED Value result = TRY(set_new(t));
    FOR_EACH(t, item, iterator) {
        if (TRY_TEST(container_has(t, larger, item))) TRY(set_add(t, result, item));
    }
    return take(&result);
}

// The items that two dicts share are never hashed, so their values need not be hashable.
static Value differing_items(Thread *t, Value left, Value right) {
    OWNED Value unmatched = TRY(dict_copy(t, left));
    OWNED Value result = TRY(set_new(t));
    Value key, value;
    for (size_t position = 0; dict_next(right, &position, &key, &value);) {
        Hash hash = dict_hash_before(right, position);
        OWNED Value item = TRY(TUPLE(t, key, value));
        Value found = TRY(dict_find_hashed(t, unmatched, key, hash));
        if (!is_empty(found) && TRY_TEST(equal_quickly(t, found, value))) {
            TRY_DISCARD(dict_pop_hashed(t, unmatched, key, hash));
        } else {
            TRY(set_add(t, result, item));
        }
    }
    OWNED Value rest = TRY(dict_items(t, unmatched));
    TRY(set_update(t, result, rest));
    return take(&result);
}

static Value view_xor(Thread *t, Value left, Value right) {
    if (is_items_view(left) && is_items_view(right)) return differing_items(t, viewed_dict(left), viewed_dict(right));
    return combine(t, left, right, set_toggle);
}

#define REVERSED_METHOD \
    { "__reversed__($self, /)", view_reversed, "Return an iterator from the newest to the oldest." }

static const Method values_methods[] = {REVERSED_METHOD, {0}};
static const Method set_like_methods[] = {
    {"isdisjoint($self, other, /)", view_is_disjoint,
     "Return whether the view and the iterable have nothing in common."},
    REVERSED_METHOD,
    {0},
};

static const Getter view_getters[] = {{"mapping", view_get_mapping, NULL, "A read-only proxy of the dict."}, {0}};

#define VIEW_OPERATIONS                                                                                   \
    .traverse = view_traverse, .destroy = view_destroy, .dispose = view_dispose, .getters = view_getters, \
    .repr = view_repr, .length = view_length
#define SET_LIKE_OPERATIONS                                   \
    VIEW_OPERATIONS,                                          \
        .methods = set_like_methods, .compare = view_compare, \
        .binary = {[OP_SUBTRACT] = view_subtract, [OP_AND] = view_and, [OP_OR] = view_or, [OP_XOR] = view_xor}

static TypeTable keys_table = {SET_LIKE_OPERATIONS, .iter = keys_iter, .contains = keys_contain};
static TypeTable items_table = {SET_LIKE_OPERATIONS, .iter = items_iter, .contains = items_contain};
static TypeTable values_table = {VIEW_OPERATIONS, .methods = values_methods, .iter = values_iter};

STATIC_TYPE(dict_keys_type, .name = "dict_keys", .basic_size = sizeof(DictView), .flags = TYPE_COLLECTED,
            .table = &keys_table);
STATIC_TYPE(dict_items_type, .name = "dict_items", .basic_size = sizeof(DictView), .flags = TYPE_COLLECTED,
            .table = &items_table);
STATIC_TYPE(dict_values_type, .name = "dict_values", .basic_size = sizeof(DictView), .flags = TYPE_COLLECTED,
            .table = &values_table);
