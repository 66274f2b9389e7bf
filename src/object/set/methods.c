// The types set and frozenset, and their iterator.
#include "object/arity.h"
#include "object/collector.h"
#include "object/error.h"
#include "object/generic_alias.h"
#include "object/iterators.h"
#include "object/list.h"
#include "object/name.h"
#include "object/set/table.h"
#include "object/str.h"

// The iterator

typedef struct {
    Object header;
    Value set;  // Empty once exhausted.
    size_t position;
    ssize_t expected_length;  // Of the set; -1 once it has been seen to differ, so that the error is repeated.
    ssize_t remaining;
} SetIterator;

static Value iterator_from(Thread *t, SetIterator model) {
    SetIterator *iterator = TRY_ALLOCATE(t, object_allocate(SPACE_COLLECTED, &set_iterator_type, sizeof(SetIterator)));
    model.header = iterator->header;
    *iterator = model;
    retain(iterator->set);
    return value_of(iterator);
}

static Value set_iter(Thread *t, Value self) {
    return iterator_from(
        t, (SetIterator){.set = self, .expected_length = set_length(self), .remaining = set_length(self)});
}

static Value iterator_next(Thread *t, Value self) {
    SetIterator *iterator = AS(SetIterator, self);
    if (is_empty(iterator->set)) return VALUE_EXHAUSTED;
    if (UNLIKELY(set_length(iterator->set) != iterator->expected_length)) {
        iterator->expected_length = -1;
        return raise_error(t, &runtime_error_type, "Set changed size during iteration");
    }
    SetEntry entry;
    if (!set_walk(iterator->set, &iterator->position, &entry)) {
        clear(&iterator->set);
        return VALUE_EXHAUSTED;
    }
    iterator->remaining--;
    return retain(entry.key);
}

static Value iterator_length_hint(Thread *t, Value self, const Arg *args) {
    const SetIterator *iterator = AS(SetIterator, self);
    bool is_valid = !is_empty(iterator->set) && set_length(iterator->set) == iterator->expected_length;
    return small_int(is_valid ? MAX(iterator->remaining, 0) : 0);
}

static Value iterator_reduce(Thread *t, Value self, const Arg *args) {
    return iterator_reduce_to_list(t, iterator_from(t, *AS(SetIterator, self)));
}

static const Method iterator_methods[] = {
    LENGTH_HINT_METHOD(iterator_length_hint), REDUCE_METHOD(iterator_reduce), {0}};

static TypeTable iterator_table = {
    .fields = FIELDS(SetIterator, set, set),
    .methods = iterator_methods,
    .iter = iter_self,
    .next = iterator_next,
};

STATIC_TYPE(set_iterator_type, .name = "set_iterator", .basic_size = sizeof(SetIterator), .flags = TYPE_COLLECTED,
            .table = &iterator_table);

// Making and destroying

static Value set_create(Thread *t, Value type, const Value *values, size_t count, Value names) {
    return set_new_of_type(t, as_type(type), VALUE_EMPTY);
}

static Value set_initialize(Thread *t, Value self, const Value *values, size_t count, Value names) {
    TRY(arity_check(t, has_keywords(names) ? "set" : type_name_of(self), count, names, 0, 1));
    if (as_set(self)->filled > 0) set_clear(self);
    return count == 0 ? VALUE_NONE : set_update(t, self, values[0]);
}

static Value set_construct(Thread *t, Value type, const Value *values, size_t count, Value names) {
    TRY(arity_check(t, "set", count, names, 0, 1));
    return set_from_iterable(t, count == 0 ? VALUE_EMPTY : values[0]);
}

static Value frozenset_constructor(Thread *t, Value type, const Arg *args) {
    Value iterable = args[0].value;
    if (as_type(type) == &frozenset_type && is_exact_frozenset(iterable)) return retain(iterable);
    return set_new_of_type(t, as_type(type), iterable);
}

static void set_traverse(Object *self, Visitor *visitor) {
    const Set *set = (Set *)self;
    for (size_t i = 0; i <= set->mask; i++) visit(visitor, set->entries[i].key);
}

static void set_break_cycles(Object *self) { set_clear(value_of(self)); }

static void set_destroy(Object *self) {
    Set *set = (Set *)self;
    const SetEntry *entries = set->entries;
    EACH_LIVE_ENTRY (i, entries, entries ? set->mask + 1 : 0, set->length) release(entries[i].key);
    if (set->entries != set->small_entries) memory_free(set->entries);
}

// Operations

static Value set_get_length(Thread *t, Value self, ssize_t *result) {
    *result = set_length(self);
    return VALUE_NONE;
}

static Value repr_keys(Thread *t, Value self) {
    OWNED Value keys = TRY(list_from_iterable(t, self));
    OWNED Value listed = TRY(repr_of(t, keys));
    OWNED Value inside = TRY(str_slice(t, listed, 1, str_length(listed) - 1));
    return is_exact_set(self) ? str_format(t, "{%U}", inside) : str_format(t, "%T({%U})", self, inside);
}

static Value set_repr(Thread *t, Value self) {
    if (set_length(self) == 0) return str_format(t, "%T()", self);
    if (TRY_TEST(repr_enter(t, self))) return str_format(t, "%T(...)", self);
    Value text = repr_keys(t, self);
    repr_leave(t, self);
    return text;
}

// A set of frozensets prints in an order that depends on these constants, so they are CPython's.
static Value frozenset_hash(Thread *t, Value self, Hash *result) {
    enum { KEY_SALT = 89869747, LENGTH_FACTOR = 1927868237, FINAL_FACTOR = 69069, FINAL_TERM = 907133923 };
    enum { KEY_SHIFT = 16, FIRST_FOLD = 11, SECOND_FOLD = 25, IN_PLACE_OF_ERROR = 590923713 };
    const uint64_t key_factor = 3644798167;
    Set *set = as_set(self);
    if (set->hash == HASH_UNKNOWN) {
        uint64_t state = ((uint64_t)set->length + 1) * LENGTH_FACTOR;
        EACH_LIVE_ENTRY (i, set->entries, set->mask + 1, set->length) {
            uint64_t hash = set->entries[i].hash;
            state ^= (hash ^ KEY_SALT ^ hash << KEY_SHIFT) * key_factor;
        }
        state ^= state >> FIRST_FOLD ^ state >> SECOND_FOLD;
        state = state * FINAL_FACTOR + FINAL_TERM;
        set->hash = (Hash)state == HASH_UNKNOWN ? IN_PLACE_OF_ERROR : (Hash)state;
    }
    *result = set->hash;
    return VALUE_NONE;
}

static Value set_compare(Thread *t, Value self, Value other, CompareOp op) {
    if (!is_any_set(other)) return VALUE_NOT_IMPLEMENTED;
    const Set *left = as_set(self), *right = as_set(other);
    bool is_negated = op == OP_NOT_EQUAL;
    if (is_negated) op = OP_EQUAL;
    bool hashes_differ = left->hash != HASH_UNKNOWN && right->hash != HASH_UNKNOWN && left->hash != right->hash;
    int order = (left->length > right->length) - (left->length < right->length);
    if (!order_satisfies(order, op) || (op == OP_EQUAL && hashes_differ)) return bool_from(is_negated);
    bool asks_superset = op == OP_GREATER || op == OP_GREATER_EQUAL;
    bool has_stranger =
        TRY_TEST(set_select(t, VALUE_EMPTY, asks_superset ? other : self, asks_superset ? self : other, false));
    return bool_from(has_stranger == is_negated);
}

static Value set_union(Thread *t, Value left, Value right) {
    OWNED Value result = TRY(set_copy(t, left));
    if (!same(left, right)) TRY(set_update(t, result, right));
    return take(&result);
}

static Value set_keep_shared(Thread *t, Value self, Value other) {
    OWNED Value shared = TRY(set_intersection(t, self, other));
    set_swap_tables(self, shared);
    return VALUE_NONE;
}

// Operators, unlike methods, take only sets.
#define SET_OPERATOR(name, combine, update)                                                             \
    static Value name(Thread *t, Value left, Value right) {                                             \
        return is_any_set(left) && is_any_set(right) ? combine(t, left, right) : VALUE_NOT_IMPLEMENTED; \
    }                                                                                                   \
    static Value name##_in_place(Thread *t, Value self, Value other) {                                  \
        if (!is_any_set(other)) return VALUE_NOT_IMPLEMENTED;                                           \
        TRY(update(t, self, other));                                                                    \
        return retain(self);                                                                            \
    }

SET_OPERATOR(operator_or, set_union, set_update)
SET_OPERATOR(operator_and, set_intersection, set_keep_shared)
SET_OPERATOR(operator_subtract, set_difference, set_subtract)
SET_OPERATOR(operator_xor, set_symmetric_difference, set_toggle)

// Methods

// A method that hands its one argument to `function`.
#define FORWARDING_METHOD(name, function) \
    static Value name(Thread *t, Value self, const Arg *args) { return function(t, self, args[0].value); }

FORWARDING_METHOD(method_contains, set_contains)
FORWARDING_METHOD(method_add, set_add)
FORWARDING_METHOD(method_is_disjoint, set_is_disjoint)
FORWARDING_METHOD(method_is_subset, set_is_subset)
FORWARDING_METHOD(method_is_superset, set_is_superset)
FORWARDING_METHOD(method_symmetric_difference, set_symmetric_difference)
FORWARDING_METHOD(method_symmetric_difference_update, set_toggle)

static Value update_with_each(Thread *t, Value self, const Value *others, size_t count, BinaryFunction *update) {
    for (size_t i = 0; i < count; i++) TRY(update(t, self, others[i]));
    return VALUE_NONE;
}

static Value method_update(Thread *t, Value self, const Arg *args) {
    return update_with_each(t, self, args[0].rest->values, args[0].rest->count, set_update);
}

static Value method_difference_update(Thread *t, Value self, const Arg *args) {
    return update_with_each(t, self, args[0].rest->values, args[0].rest->count, set_subtract);
}

static Value method_union(Thread *t, Value self, const Arg *args) {
    const Arguments *others = args[0].rest;
    OWNED Value result = TRY(set_copy(t, self));
    for (size_t i = 0; i < others->count; i++) {
        if (!same(self, others->values[i])) TRY(set_update(t, result, others->values[i]));
    }
    return take(&result);
}

static Value method_difference(Thread *t, Value self, const Arg *args) {
    const Arguments *others = args[0].rest;
    if (others->count == 0) return set_copy(t, self);
    OWNED Value result = TRY(set_difference(t, self, others->values[0]));
    TRY(update_with_each(t, result, others->values + 1, others->count - 1, set_subtract));
    return take(&result);
}

static Value method_intersection(Thread *t, Value self, const Arg *args) {
    const Arguments *others = args[0].rest;
    if (others->count == 0) return set_copy(t, self);
    OWNED Value result = retain(self);
    for (size_t i = 0; i < others->count; i++) replace(&result, TRY(set_intersection(t, result, others->values[i])));
    return take(&result);
}

static Value method_intersection_update(Thread *t, Value self, const Arg *args) {
    OWNED Value shared = TRY(method_intersection(t, self, args));
    set_swap_tables(self, shared);
    return VALUE_NONE;
}

static Value method_discard(Thread *t, Value self, const Arg *args) {
    TRY(set_discard(t, self, args[0].value));
    return VALUE_NONE;
}

static Value method_remove(Thread *t, Value self, const Arg *args) {
    return TRY_TEST(set_discard(t, self, args[0].value)) ? VALUE_NONE : raise_with(t, &key_error_type, args[0].value);
}

static Value method_pop(Thread *t, Value self, const Arg *args) { return set_pop(t, self); }

static Value method_clear(Thread *t, Value self, const Arg *args) {
    set_clear(self);
    return VALUE_NONE;
}

static Value method_copy(Thread *t, Value self, const Arg *args) {
    return is_exact_frozenset(self) ? retain(self) : set_copy(t, self);
}

static Value method_reduce(Thread *t, Value self, const Arg *args) {
    OWNED Value arguments = TRY(TUPLE_OWNED(t, list_from_iterable(t, self)));
    OWNED Value state = TRY(CALL_METHOD(t, self, NAME(__getstate__)));
    return TUPLE(t, value_of(type_of(self)), arguments, state);
}

static Value method_sizeof(Thread *t, Value self, const Arg *args) {
    const Set *set = as_set(self);
    size_t outside = set->entries == set->small_entries ? 0 : (set->mask + 1) * sizeof(SetEntry);
    return small_int(type_of(self)->basic_size + (ssize_t)outside);
}

// clang-format off
#define SHARED_METHODS \
    {"__contains__($self, object, /)", method_contains, "Return whether object is in the set."}, \
    {"__sizeof__($self, /)", method_sizeof, "Return the bytes that the set takes, not counting its elements."}, \
    {"copy($self, /)", method_copy, "Return a set of the same elements."}, \
    {"union($self, /, *others)", method_union, "Return the elements that are in the set or in any of the others."}, \
    {"intersection($self, /, *others)", method_intersection, "Return the elements that are in all the others too."}, \
    {"difference($self, /, *others)", method_difference, "Return the elements that are in none of the others."}, \
    {"symmetric_difference($self, other, /)", method_symmetric_difference, \
     "Return the elements that are in the set or in other, but not in both."}, \
    {"isdisjoint($self, other, /)", method_is_disjoint, "Return whether no element is in other too."}, \
    {"issubset($self, other, /)", method_is_subset, "Return whether every element is in other too."}, \
    {"issuperset($self, other, /)", method_is_superset, "Return whether every item of other is in the set."}, \
    REDUCE_METHOD(method_reduce), \
    CLASS_GETITEM_METHOD
// clang-format on

static const Method frozenset_methods[] = {SHARED_METHODS, {0}};

static const Method set_methods[] = {
    SHARED_METHODS,
    {"add($self, object, /)", method_add, "Add an element, unless an equal one is there."},
    {"discard($self, object, /)", method_discard, "Remove an element if it is there."},
    {"remove($self, object, /)", method_remove, "Remove an element, or raise KeyError."},
    {"pop($self, /)", method_pop, "Remove some element and return it, or raise KeyError."},
    {"clear($self, /)", method_clear, "Remove every element."},
    {"update($self, /, *others)", method_update, "Add the items of the others."},
    {"intersection_update($self, /, *others)", method_intersection_update,
     "Keep only the elements that are in all the others too."},
    {"difference_update($self, /, *others)", method_difference_update, "Remove the items of the others."},
    {"symmetric_difference_update($self, other, /)", method_symmetric_difference_update,
     "Remove the items of other that are in the set, and add the rest."},
    {0},
};

#define SHARED_OPERATIONS                                                                          \
    .traverse = set_traverse, .clear = set_break_cycles, .destroy = set_destroy, .repr = set_repr, \
    .compare = set_compare, .iter = set_iter, .length = set_get_length, .contains = set_contains,  \
    .binary = {                                                                                    \
        [OP_OR] = operator_or, [OP_AND] = operator_and, [OP_SUBTRACT] = operator_subtract, [OP_XOR] = operator_xor}

static TypeTable set_table = {
    SHARED_OPERATIONS,
    .create = set_create,
    .initialize = set_initialize,
    .construct = set_construct,
    .methods = set_methods,
    .in_place = {[OP_OR] = operator_or_in_place,
                 [OP_AND] = operator_and_in_place,
                 [OP_SUBTRACT] = operator_subtract_in_place,
                 [OP_XOR] = operator_xor_in_place},
};

static TypeTable frozenset_table = {
    SHARED_OPERATIONS,
    .constructor = {"frozenset(iterable=(), /)", frozenset_constructor},
    .methods = frozenset_methods,
    .hash = frozenset_hash,
};

#define SET_FLAGS (TYPE_COLLECTED | TYPE_SUBCLASSABLE | TYPE_WEAKLY_REFERABLE | TYPE_MATCHES_SELF)

STATIC_TYPE(set_type, .name = "set", .basic_size = sizeof(Set), .flags = SET_FLAGS,
            .weak_list_offset = offsetof(Set, public_weak_list),
            .doc = "A mutable collection of distinct, hashable elements in no particular order.", .table = &set_table);
STATIC_TYPE(frozenset_type, .name = "frozenset", .basic_size = sizeof(Set), .flags = SET_FLAGS,
            .weak_list_offset = offsetof(Set, public_weak_list),
            .doc = "A set that cannot change, and so can be hashed.", .table = &frozenset_table);
