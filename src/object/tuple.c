// The tuple type. What it shares with list is in sequence.c.
#include "object/tuple.h"

#include "object/collector.h"
#include "object/equality.h"
#include "object/error.h"
#include "object/generic_alias.h"
#include "object/sequence.h"

struct EmptyTuple empty_tuple = {.header = STATIC_HEADER(&tuple_type)};

// Making tuples

ALWAYS_INLINE Tuple *tuple_allocate_checked(size_t length) {
    return LIKELY(length <= SEQUENCE_MAX_LENGTH) ? tuple_allocate(length) : NULL;
}

Value tuple_new(Thread *t, size_t length) {
    if (length == 0) return EMPTY_TUPLE;
    Tuple *tuple = TRY_ALLOCATE(t, tuple_allocate_checked(length));
    memset(tuple->items, 0, length * sizeof(Value));
    return value_of(tuple);
}

Value tuple_from_values(Thread *t, const Value *values, size_t count) {
    if (count == 0) return EMPTY_TUPLE;
    Tuple *tuple = TRY_ALLOCATE(t, tuple_allocate(count));
    values_copy(tuple->items, values, count);
    return value_of(tuple);
}

Value tuple_from_owned(Thread *t, const Value *values, size_t count) {
    if (count == 0) return EMPTY_TUPLE;
    Tuple *tuple = tuple_allocate(count);
    if (UNLIKELY(!tuple)) {
        values_release(values, count);
        return raise_memory_error(t);
    }
    bool has_failed = false;
    for (size_t i = 0; i < count; i++) {
        tuple->items[i] = values[i];
        has_failed |= is_error(values[i]);
    }
    if (LIKELY(!has_failed)) return value_of(tuple);
    release(value_of(tuple));
    return VALUE_ERROR;
}

Value tuple_new_of_type(Thread *t, Type *type, const Value *values, size_t count) {
    if (type == &tuple_type) return tuple_from_values(t, values, count);
    Value tuple = TRY(object_new(t, type, count));
    as_tuple(tuple)->length = (ssize_t)count;
    values_copy(tuple_items(tuple), values, count);
    return tuple;
}

Value tuple_from_iterable(Thread *t, Value iterable) {
    if (is_exact_tuple(iterable)) return retain(iterable);
    if (is_exact_list(iterable)) return list_to_tuple(t, iterable);
    OWNED Value list = TRY(list_from_iterable(t, iterable));
    ssize_t length = list_length(list);
    as_list(list)->length = 0;
    return tuple_from_owned(t, list_items(list), length);
}

Value tuple_slice(Thread *t, Value tuple, ssize_t start, ssize_t stop) {
    start = MAX(start, 0);
    stop = MIN(stop, tuple_length(tuple));
    if (stop <= start) return EMPTY_TUPLE;
    if (stop - start == tuple_length(tuple) && is_exact_tuple(tuple)) return retain(tuple);
    return tuple_from_values(t, tuple_items(tuple) + start, stop - start);
}

Value tuple_concatenate(Thread *t, Value left, Value right) {
    if (!is_tuple(right)) {
        return raise_error(t, &type_error_type, "can only concatenate tuple (not \"%T\") to tuple", right);
    }
    ssize_t left_length = tuple_length(left), right_length = tuple_length(right);
    if (left_length == 0) return tuple_slice(t, right, 0, right_length);
    if (right_length == 0) return tuple_slice(t, left, 0, left_length);
    Tuple *tuple = TRY_ALLOCATE(t, tuple_allocate_checked(left_length + right_length));
    values_copy(tuple->items, tuple_items(left), left_length);
    values_copy(tuple->items + left_length, tuple_items(right), right_length);
    return value_of(tuple);
}

static Value tuple_repeat(Thread *t, Value self, ssize_t times) {
    ssize_t length = tuple_length(self);
    if (length == 0 || times <= 0) return EMPTY_TUPLE;
    if (times == 1) return tuple_slice(t, self, 0, length);
    if (times > SEQUENCE_MAX_LENGTH / length) return raise_memory_error(t);
    Tuple *tuple = TRY_ALLOCATE(t, tuple_allocate(length * times));
    values_copy(tuple->items, tuple_items(self), length);
    values_repeat(tuple->items, length, times);
    return value_of(tuple);
}

static Value tuple_constructor(Thread *t, Value type, const Arg *args) {
    if (as_type(type) == &tuple_type) return tuple_from_iterable(t, args[0].value);
    OWNED Value items = TRY(tuple_from_iterable(t, args[0].value));
    return tuple_new_of_type(t, as_type(type), tuple_items(items), tuple_length(items));
}

// Their end

static void tuple_traverse(Object *self, Visitor *visitor) {
    values_visit(visitor, ((Tuple *)self)->items, ((Tuple *)self)->length);
}

static void tuple_destroy(Object *self) { values_release(((Tuple *)self)->items, ((Tuple *)self)->length); }

static NOINLINE void tuple_dispose_with_items(Object *self) {
    if (!destruction_enter(self)) return;
    tuple_destroy(self);
    object_deallocate(SPACE_COLLECTED, self);
    destruction_leave();
}

static void tuple_dispose(Object *self) {
    Tuple *tuple = (Tuple *)self;
    tuple->length = values_release_shared(tuple->items, tuple->length);
    if (tuple->length > 0) {
        tuple_dispose_with_items(self);
    } else {
        object_deallocate(SPACE_COLLECTED, self);
    }
}

// Operations

// The order of a set of tuples depends on these being CPython's hashes, which take their round from xxHash.
#define HASH_PRIME_1 UINT64_C(11400714785074694791)
#define HASH_PRIME_2 UINT64_C(14029467366897019727)
#define HASH_PRIME_5 UINT64_C(2870177450012600261)
enum { HASH_ROTATION = 31, HASH_LENGTH_SALT = 3527539, HASH_IN_PLACE_OF_ERROR = 1546275796 };

static NOINLINE Value hash_nested(Thread *t, Value item, Hash *result) {
    TRY(stack_check(t, " while hashing"));
    return is_exact_tuple(item) ? tuple_hash(t, item, result) : hash_of(t, item, result);
}

ALWAYS_INLINE uint64_t mix_in(uint64_t state, Hash hash) {
    state += (uint64_t)hash * HASH_PRIME_2;
    return (state << HASH_ROTATION | state >> (64 - HASH_ROTATION)) * HASH_PRIME_1;
}

ALWAYS_INLINE Hash finish_hash(uint64_t state) { return (Hash)state == -1 ? HASH_IN_PLACE_OF_ERROR : (Hash)state; }
ALWAYS_INLINE uint64_t salt_of(Value tuple) { return (size_t)tuple_length(tuple) ^ (HASH_PRIME_5 ^ HASH_LENGTH_SALT); }

ALWAYS_INLINE Value hash_values(Thread *t, const Value *values, size_t count, uint64_t salt, Hash *result) {
    uint64_t state = HASH_PRIME_5;
    for (size_t i = 0; i < count; i++) {
        Hash hash;
        if (!hash_is_at_hand(values[i], &hash)) TRY(hash_nested(t, values[i], &hash));
        state = mix_in(state, hash);
    }
    *result = finish_hash(state + salt);
    return VALUE_NONE;
}

Value values_hash(Thread *t, const Value *values, size_t count, Hash *result) {
    return hash_values(t, values, count, 0, result);
}

bool tuple_hash_at_hand(Value tuple, Hash *result) {
    uint64_t state = HASH_PRIME_5;
    for (ssize_t i = 0; i < tuple_length(tuple); i++) {
        Hash hash;
        if (!hash_is_at_hand(tuple_items(tuple)[i], &hash)) return false;
        state = mix_in(state, hash);
    }
    *result = finish_hash(state + salt_of(tuple));
    return true;
}

Value tuple_hash(Thread *t, Value tuple, Hash *result) {
    return hash_values(t, tuple_items(tuple), (size_t)tuple_length(tuple), salt_of(tuple), result);
}

static Value tuple_get_slice(Thread *t, Value self, Value slice) {
    SliceRange range;
    TRY(slice_resolve(t, slice, tuple_length(self), &range));
    if (range.step == 1) return tuple_slice(t, self, range.start, range.stop);
    if (range.count == 0) return EMPTY_TUPLE;
    Tuple *tuple = TRY_ALLOCATE(t, tuple_allocate(range.count));
    values_copy_range(tuple->items, tuple_items(self), &range);
    return value_of(tuple);
}

static Value tuple_get_item(Thread *t, Value self, Value key) {
    if (is_slice(key)) return tuple_get_slice(t, self, key);
    ssize_t index = small_int_value(key);
    if (!is_small_int(key)) TRY(sequence_index_of_key(t, key, "tuple", &index));
    if (!index_normalize(&index, tuple_length(self))) {
        return raise_error(t, &index_error_type, "tuple index out of range");
    }
    return retain(tuple_items(self)[index]);
}

static Value tuple_compare(Thread *t, Value self, Value other, CompareOp op) {
    return is_tuple(other) ? sequence_compare(t, self, other, op) : VALUE_NOT_IMPLEMENTED;
}

static Value tuple_repr(Thread *t, Value self) { return sequence_repr(t, self, "()"); }
static Value tuple_iter(Thread *t, Value self) { return sequence_iterator_new(t, &tuple_iterator_type, self, 0); }

static Value tuple_index(Thread *t, Value self, const Arg *args) {
    Value index = TRY(sequence_find_within(t, self, args));
    return small_int_value(index) >= 0 ? index : raise_error(t, &value_error_type, "tuple.index(x): x not in tuple");
}

static Value tuple_get_new_arguments(Thread *t, Value self, const Arg *args) {
    return TUPLE_OWNED(t, tuple_slice(t, self, 0, tuple_length(self)));
}

static const Method tuple_methods[] = {
    {"__getnewargs__($self, /)", tuple_get_new_arguments},
    {"index($self, value, start: bound = 0, stop: bound = MAX, /)", tuple_index,
     "Return the position of the first item equal to value, or raise ValueError."},
    {"count($self, value, /)", sequence_count, "Return how many items equal value."},
    CLASS_GETITEM_METHOD,
    {0},
};

static Value tuple_construct(Thread *t, Value type, const Value *values, size_t count, Value names) {
    if (count == 1 && is_empty(names)) return tuple_from_iterable(t, values[0]);
    return table_create(t, tuple_type.table, type, values, count, names);
}

static TypeTable tuple_table = {
    .traverse = tuple_traverse,
    .destroy = tuple_destroy,
    .dispose = tuple_dispose,
    .constructor = {"tuple(iterable=(), /)", tuple_constructor},
    .construct = tuple_construct,
    .methods = tuple_methods,
    .repr = tuple_repr,
    .hash = tuple_hash,
    .compare = tuple_compare,
    .iter = tuple_iter,
    .concatenate = tuple_concatenate,
    .repeat = tuple_repeat,
    .length = sequence_get_length,
    .get_item = tuple_get_item,
    .contains = sequence_contains,
};

STATIC_TYPE(tuple_type, .name = "tuple", .basic_size = sizeof(Tuple), .item_size = sizeof(Value),
            .flags = TYPE_COLLECTED | TYPE_SUBCLASSABLE | TYPE_TUPLE_SUBCLASS | TYPE_SEQUENCE | TYPE_MATCHES_SELF,
            .doc = "An immutable sequence, holding the items of the iterable if one is given.", .table = &tuple_table);
