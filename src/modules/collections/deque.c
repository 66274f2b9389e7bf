// collections.deque, on a ring buffer: either end, and any index, is reached in constant time.
#include "modules/collections/collections.h"
#include "modules/collections/ring.h"
#include "object/equality.h"
#include "object/generic_alias.h"
#include "object/iterators/adapter.h"
#include "object/name.h"

#define UNBOUNDED SIZE_MAX

typedef struct {
    Object header;
    Ring ring;
    size_t limit;    // maxlen, or UNBOUNDED.
    size_t changes;  // Counts each addition, removal and move, so that a walk over the items can notice one.
} Deque;

ALWAYS_INLINE Deque *as_deque(Value v) { return AS(Deque, v); }
ALWAYS_INLINE ssize_t deque_length(Value v) { return as_deque(v)->ring.length; }
ALWAYS_INLINE RingEnd opposite(RingEnd end) { return end == RING_FRONT ? RING_BACK : RING_FRONT; }

static COLD Value raise_mutated(Thread *t, Type *type) {
    return raise_error(t, type, "deque mutated during iteration");
}

// The ends

// Consumes `owned`. A full deque loses an item at the other end.
ALWAYS_INLINE Value push(Thread *t, Deque *deque, RingEnd end, Value owned) {
    Value dropped = VALUE_EMPTY;
    if ((size_t)deque->ring.length >= deque->limit) {
        dropped = deque->limit == 0 ? take(&owned) : ring_pop(&deque->ring, opposite(end));
    } else if (UNLIKELY(!ring_reserve(&deque->ring, 1))) {
        release(owned);
        return raise_memory_error(t);
    }
    if (!is_empty(owned)) ring_push(&deque->ring, end, owned);
    deque->changes++;
    release(dropped);
    return VALUE_NONE;
}

ALWAYS_INLINE Value pop(Thread *t, Deque *deque, RingEnd end) {
    if (UNLIKELY(deque->ring.length == 0)) return raise_error(t, &index_error_type, "pop from an empty deque");
    deque->changes++;
    return ring_pop(&deque->ring, end);
}

static Value items_to_list(Thread *t, Value self) {
    List *list = TRY_ALLOCATE(t, list_allocate(deque_length(self)));
    for (ssize_t i = 0; i < list->length; i++) list->items[i] = retain(*ring_at(&as_deque(self)->ring, i));
    return value_of(list);
}

ALWAYS_INLINE Value extend_at(Thread *t, Value self, RingEnd end, Value iterable) {
    OWNED Value source = same(self, iterable) ? TRY(items_to_list(t, self)) : retain(iterable);
    OWNED Value iterator = TRY(iter_open(t, source));
    for (Value item; !is_exhausted(item = TRY(inner_next_or_end(t, iterator)));) {
        TRY(push(t, as_deque(self), end, item));
    }
    return VALUE_NONE;
}

static Value extend(Thread *t, Value self, Value iterable) { return extend_at(t, self, RING_BACK, iterable); }

static Value method_append(Thread *t, Value self, const Arg *args) {
    return push(t, as_deque(self), RING_BACK, retain(args[0].value));
}

static Value method_append_left(Thread *t, Value self, const Arg *args) {
    return push(t, as_deque(self), RING_FRONT, retain(args[0].value));
}

static Value method_pop(Thread *t, Value self, const Arg *args) { return pop(t, as_deque(self), RING_BACK); }
static Value method_pop_left(Thread *t, Value self, const Arg *args) { return pop(t, as_deque(self), RING_FRONT); }
static Value method_extend(Thread *t, Value self, const Arg *args) { return extend(t, self, args[0].value); }

static Value method_extend_left(Thread *t, Value self, const Arg *args) {
    return extend_at(t, self, RING_FRONT, args[0].value);
}

// Making and destroying

static Value deque_create(Thread *t, Value type, const Value *values, size_t count, Value names) {
    Value self = TRY(object_new(t, as_type(type), 0));
    as_deque(self)->limit = UNBOUNDED;
    return self;
}

static void deque_clear(Object *self) {
    Deque *deque = (Deque *)self;
    deque->changes += deque->ring.length > 0;
    ring_clear(&deque->ring);
}

static void deque_traverse(Object *self, Visitor *visitor) { ring_traverse(&((Deque *)self)->ring, visitor); }

static Value deque_initializer(Thread *t, Value self, const Arg *args) {
    ssize_t limit = (ssize_t)UNBOUNDED;
    if (!is_none(args[1].value)) {
        TRY(iterator_state_to_index(t, args[1].value, &limit));
        if (limit < 0) return raise_error(t, &value_error_type, "maxlen must be non-negative");
    }
    as_deque(self)->limit = limit;
    deque_clear(as_object(self));
    return is_empty(args[0].value) ? VALUE_NONE : extend(t, self, args[0].value);
}

static Value get_limit(Thread *t, Value self) {
    return as_deque(self)->limit == UNBOUNDED ? VALUE_NONE : int_from_unsigned(t, as_deque(self)->limit);
}

static Value method_copy(Thread *t, Value self, const Arg *args) {
    OWNED Value limit = TRY(get_limit(t, self));
    OWNED Value copy =
        TRY(call_vector(t, value_of(type_of(self)), (Value[]){self, limit}, is_none(limit) ? 1 : 2, VALUE_EMPTY));
    if (is_instance_of(copy, &deque_type)) return take(&copy);
    return raise_error(t, &type_error_type, "%T() must return a deque, not %T", self, copy);
}

static Value method_clear(Thread *t, Value self, const Arg *args) {
    deque_clear(as_object(self));
    return VALUE_NONE;
}

// The middle

// Carries the item at `from` to `to`, and those between them one place the other way.
static void carry(Ring *ring, ssize_t from, ssize_t to) {
    Value carried = *ring_at(ring, from);
    for (ssize_t step = from < to ? 1 : -1; from != to; from += step) {
        *ring_at(ring, from) = *ring_at(ring, from + step);
    }
    *ring_at(ring, to) = carried;
}

static Value remove_at(Thread *t, Deque *deque, ssize_t index) {
    bool is_near_front = index < deque->ring.length / 2;
    carry(&deque->ring, index, is_near_front ? 0 : deque->ring.length - 1);
    TRY_DISCARD(pop(t, deque, is_near_front ? RING_FRONT : RING_BACK));
    return VALUE_NONE;
}

static Value method_insert(Thread *t, Value self, const Arg *args) {
    Deque *deque = as_deque(self);
    ssize_t length = deque->ring.length, index = slice_clamp(args[0].index, length);
    if ((size_t)length >= deque->limit) return raise_error(t, &index_error_type, "deque already at its maximum size");
    bool is_near_front = index < length / 2;
    TRY(push(t, deque, is_near_front ? RING_FRONT : RING_BACK, retain(args[1].value)));
    carry(&deque->ring, is_near_front ? 0 : length, index);
    return VALUE_NONE;
}

ALWAYS_INLINE void move_values(Value *to, const Value *from, size_t count) {
    if (count == 1) {
        *to = *from;
    } else {
        memmove(to, from, count * sizeof(Value));
    }
}

static Value method_rotate(Thread *t, Value self, const Arg *args) {
    Ring copy = as_deque(self)->ring, *ring = &copy;
    ssize_t length = ring->length, steps = args[0].index;
    if (length <= 1) return VALUE_NONE;
    if (steps >= length || steps <= -length) steps %= length;
    if (steps > length / 2) steps -= length;
    if (steps < -(length / 2)) steps += length;
    // As much at a time as lies in one piece at both ends.
    for (ssize_t count; steps > 0; steps -= count, ring->head -= count) {
        Value *to = ring_at(ring, -1) + 1, *from = ring_at(ring, length - 1) + 1;
        count = MIN(steps, MIN(to, from) - ring->items);
        move_values(to - count, from - count, count);
    }
    for (ssize_t count; steps < 0; steps += count, ring->head += count) {
        Value *to = ring_at(ring, length), *from = ring_at(ring, 0);
        count = MIN(-steps, ring->items + ring->capacity - MAX(to, from));
        move_values(to, from, count);
    }
    as_deque(self)->ring.head = ring->head;
    as_deque(self)->changes++;
    return VALUE_NONE;
}

static Value method_reverse(Thread *t, Value self, const Arg *args) {
    const Ring *ring = &as_deque(self)->ring;
    // As much at a time as lies in one piece at both ends.
    for (ssize_t low = 0, high = ring->length - 1; low < high;) {
        Value *front = ring_at(ring, low), *back = ring_at(ring, high);
        ssize_t count = MIN((high - low + 1) / 2, MIN(ring->items + ring->capacity - front, back - ring->items + 1));
        for (ssize_t i = 0; i < count; i++) {
            Value moved = front[i];
            front[i] = back[-i];
            back[-i] = moved;
        }
        low += count;
        high -= count;
    }
    as_deque(self)->changes++;
    return VALUE_NONE;
}

static Value resolve_index(Thread *t, Value self, Value key, ssize_t *index) {
    if (!has_index(key)) return raise_error(t, &type_error_type, "sequence index must be integer, not '%T'", key);
    TRY(index_to_size(t, key, &index_error_type, index));
    return index_normalize(index, deque_length(self)) ? VALUE_NONE
                                                      : raise_error(t, &index_error_type, "deque index out of range");
}

static Value deque_get_item(Thread *t, Value self, Value key) {
    ssize_t index = 0;
    TRY(resolve_index(t, self, key, &index));
    return retain(*ring_at(&as_deque(self)->ring, index));
}

static Value deque_set_item(Thread *t, Value self, Value key, Value value) {
    ssize_t index = 0;
    TRY(resolve_index(t, self, key, &index));
    if (is_empty(value)) return remove_at(t, as_deque(self), index);
    replace(ring_at(&as_deque(self)->ring, index), retain(value));
    return VALUE_NONE;
}

// Searching

// The first index in [start, stop) whose item equals `wanted`, as an int; or -1. If comparing changes the deque,
// it raises `complaint`.
static Value find(Thread *t, const Deque *deque, Value wanted, ssize_t start, ssize_t stop, Type *complaint) {
    size_t changes = deque->changes;
    for (ssize_t i = start; i < stop; i++) {
        bool is_equal = TRY_TEST(equal_quickly(t, *ring_at(&deque->ring, i), wanted));
        if (deque->changes != changes) return raise_mutated(t, complaint);
        if (is_equal) return small_int(i);
    }
    return small_int(-1);
}

static Value find_present(Thread *t, Value self, Value wanted, ssize_t start, ssize_t stop, Type *complaint) {
    Value index = TRY(find(t, as_deque(self), wanted, start, stop, complaint));
    return small_int_value(index) >= 0 ? index : raise_error(t, &value_error_type, "%R is not in deque", wanted);
}

static Value deque_contains(Thread *t, Value self, Value wanted) {
    return bool_from(
        small_int_value(TRY(find(t, as_deque(self), wanted, 0, deque_length(self), &runtime_error_type))) >= 0);
}

static Value method_count(Thread *t, Value self, const Arg *args) {
    for (ssize_t count = 0, index = -1;; count++) {
        index = small_int_value(
            TRY(find(t, as_deque(self), args[0].value, index + 1, deque_length(self), &runtime_error_type)));
        if (index < 0) return small_int(count);
    }
}

static Value method_index(Thread *t, Value self, const Arg *args) {
    ssize_t start = slice_clamp(args[1].index, deque_length(self));
    ssize_t stop = slice_clamp(args[2].index, deque_length(self));
    return find_present(t, self, args[0].value, start, stop, &runtime_error_type);
}

static Value method_remove(Thread *t, Value self, const Arg *args) {
    Value index = TRY(find_present(t, self, args[0].value, 0, deque_length(self), &index_error_type));
    return remove_at(t, as_deque(self), small_int_value(index));
}

// Operators

static Value deque_get_length(Thread *t, Value self, ssize_t *result) {
    *result = deque_length(self);
    return VALUE_NONE;
}

static Value deque_concatenate_in_place(Thread *t, Value self, Value other) {
    TRY(extend(t, self, other));
    return retain(self);
}

static Value deque_concatenate(Thread *t, Value self, Value other) {
    if (!is_instance_of(other, &deque_type)) {
        return raise_error(t, &type_error_type, "can only concatenate deque (not \"%T\") to deque", other);
    }
    OWNED Value copy = TRY(method_copy(t, self, NULL));
    return deque_concatenate_in_place(t, copy, other);
}

static Value deque_repeat_in_place(Thread *t, Value self, ssize_t times) {
    Deque *deque = as_deque(self);
    if (times <= 0) deque_clear(as_object(self));
    size_t length = deque->ring.length;
    if (times <= 1 || length == 0) return retain(self);
    if (length > 1 && (size_t)times > INT64_MAX / length) return raise_memory_error(t);
    // Copies that would only fall off the front again are not made.
    if (deque->limit != UNBOUNDED) times = (ssize_t)MIN((size_t)times, deque->limit / length + 1);
    OWNED Value items = TRY(items_to_list(t, self));
    if (!ring_reserve(&deque->ring, length * (times - 1))) return raise_memory_error(t);
    for (ssize_t i = 1; i < times; i++) {
        for (size_t j = 0; j < length; j++) TRY(push(t, deque, RING_BACK, retain(list_items(items)[j])));
    }
    return retain(self);
}

static Value deque_repeat(Thread *t, Value self, ssize_t times) {
    OWNED Value copy = TRY(method_copy(t, self, NULL));
    return deque_repeat_in_place(t, copy, times);
}

static Value deque_compare(Thread *t, Value self, Value other, CompareOp op) {
    if (!is_instance_of(other, &deque_type)) return VALUE_NOT_IMPLEMENTED;
    bool is_equality = op == OP_EQUAL || op == OP_NOT_EQUAL;
    if (is_equality && (same(self, other) || deque_length(self) != deque_length(other))) {
        return bool_from(same(self, other) == (op == OP_EQUAL));
    }
    OWNED Value own_items = TRY(iter_open(t, self));
    OWNED Value other_items = TRY(iter_open(t, other));
    for (;;) {
        OWNED Value left = TRY(iter_next(t, own_items));
        OWNED Value right = TRY(iter_next(t, other_items));
        if (is_exhausted(left) || is_exhausted(right)) {
            return bool_from(order_satisfies(is_exhausted(right) - is_exhausted(left), op));
        }
        if (!TRY_TEST(equal_quickly(t, left, right))) return compare_test(t, op, left, right);
    }
}

static Value repr_items(Thread *t, Value self) {
    OWNED Value name = TRY(type_short_name(t, type_of(self)));
    OWNED Value items = TRY(list_from_iterable(t, self));
    if (as_deque(self)->limit == UNBOUNDED) return str_format(t, "%U(%R)", name, items);
    return str_format(t, "%U(%R, maxlen=%zu)", name, items, as_deque(self)->limit);
}

static Value deque_repr(Thread *t, Value self) {
    if (TRY_TEST(repr_enter(t, self))) return str_from_c(t, "[...]");
    Value text = repr_items(t, self);
    repr_leave(t, self);
    return text;
}

static Value method_reduce(Thread *t, Value self, const Arg *args) {
    OWNED Value state = TRY(CALL_METHOD(t, self, NAME(__getstate__)));
    OWNED Value items = TRY(iter_open(t, self));
    OWNED Value limit = TRY(get_limit(t, self));
    OWNED Value arguments = is_none(limit) ? EMPTY_TUPLE : TRY(TUPLE(t, EMPTY_TUPLE, limit));
    return TUPLE(t, value_of(type_of(self)), arguments, state, items);
}

static Value method_sizeof(Thread *t, Value self, const Arg *args) {
    return small_int(type_of(self)->basic_size + (ssize_t)(as_deque(self)->ring.capacity * sizeof(Value)));
}

// Iterators

typedef struct {
    Object header;
    Value deque;
    ssize_t remaining;
    size_t changes;
} DequeIterator;

static Value iterator_new(Thread *t, Type *type, Value deque, ssize_t skipped) {
    DequeIterator *iterator = TRY_ALLOCATE(t, object_allocate(SPACE_COLLECTED, type, sizeof(DequeIterator)));
    iterator->deque = retain(deque);
    iterator->remaining = deque_length(deque) - MIN(MAX(skipped, 0), deque_length(deque));
    iterator->changes = as_deque(deque)->changes;
    return value_of(iterator);
}

static Value deque_iter(Thread *t, Value self) { return iterator_new(t, &deque_iterator_type, self, 0); }

static Value method_reversed(Thread *t, Value self, const Arg *args) {
    return iterator_new(t, &deque_reverse_iterator_type, self, 0);
}

static Value iterator_constructor(Thread *t, Value type, const Arg *args) {
    if (is_instance_of(args[0].value, &deque_type)) return iterator_new(t, as_type(type), args[0].value, args[1].index);
    return raise_error(t, &type_error_type, "argument 1 must be collections.deque, not %T", args[0].value);
}

static Value iterator_next(Thread *t, Value self) {
    DequeIterator *iterator = AS(DequeIterator, self);
    const Deque *deque = as_deque(iterator->deque);
    bool is_forward = iterator->header.type == &deque_iterator_type;
    if (UNLIKELY(deque->changes != iterator->changes) && (is_forward || iterator->remaining > 0)) {
        iterator->remaining = 0;
        return raise_mutated(t, &runtime_error_type);
    }
    if (iterator->remaining == 0) return VALUE_EXHAUSTED;
    ssize_t remaining = iterator->remaining--;
    return retain(*ring_at(&deque->ring, is_forward ? deque->ring.length - remaining : remaining - 1));
}

static Value iterator_length_hint(Thread *t, Value self, const Arg *args) {
    return small_int(AS(DequeIterator, self)->remaining);
}

static Value iterator_reduce(Thread *t, Value self, const Arg *args) {
    const DequeIterator *iterator = AS(DequeIterator, self);
    Value skipped = small_int(deque_length(iterator->deque) - iterator->remaining);
    return reduction_of(t, self, TUPLE(t, iterator->deque, skipped), VALUE_EMPTY);
}

static const Method iterator_methods[] = {
    LENGTH_HINT_METHOD(iterator_length_hint), REDUCE_METHOD(iterator_reduce), {0}};

#define DEQUE_ITERATOR_TYPE(variable, short_name)                                                 \
    static TypeTable variable##_table = {                                                         \
        .fields = FIELDS(DequeIterator, deque, deque),                                            \
        .constructor = {short_name "(deque, index: index = 0, /)", iterator_constructor},         \
        .methods = iterator_methods,                                                              \
        .iter = iter_self,                                                                        \
        .next = iterator_next};                                                                   \
    STATIC_TYPE(variable, .name = "collections." short_name, .basic_size = sizeof(DequeIterator), \
                .flags = TYPE_COLLECTED, .table = &variable##_table)

DEQUE_ITERATOR_TYPE(deque_iterator_type, "_deque_iterator");
DEQUE_ITERATOR_TYPE(deque_reverse_iterator_type, "_deque_reverse_iterator");

// The type

static const Method deque_methods[] = {
    {"append($self, item, /)", method_append, "Add an item at the right end."},
    {"appendleft($self, item, /)", method_append_left, "Add an item at the left end."},
    {"clear($self, /)", method_clear, "Remove every item."},
    {"__copy__($self, /)", method_copy, "Return a new deque of the same items."},
    {"copy($self, /)", method_copy, "Return a new deque of the same items."},
    {"count($self, value, /)", method_count, "Return how many items equal value."},
    {"extend($self, iterable, /)", method_extend, "Add each item of iterable at the right end."},
    {"extendleft($self, iterable, /)", method_extend_left, "Add each item of iterable at the left end, in turn."},
    {"index($self, value, start: bound = 0, stop: bound = MAX, /)", method_index,
     "Return the position of the first item equal to value, or raise ValueError.", WORDING_TAKES},
    {"insert($self, index: index, value, /)", method_insert, "Put value before the item at index.", WORDING_TAKES},
    {"pop($self, /)", method_pop, "Remove the rightmost item and return it, or raise IndexError."},
    {"popleft($self, /)", method_pop_left, "Remove the leftmost item and return it, or raise IndexError."},
    REDUCE_METHOD(method_reduce),
    {"remove($self, value, /)", method_remove, "Remove the first item equal to value, or raise ValueError."},
    {"__reversed__($self, /)", method_reversed, "Return an iterator from right to left."},
    {"reverse($self, /)", method_reverse, "Reverse the items in place."},
    {"rotate($self, n: index = 1, /)", method_rotate,
     "Move n items from the right end to the left, or back if negative."},
    {"__sizeof__($self, /)", method_sizeof, "Return the bytes that the deque takes, not counting its items."},
    CLASS_GETITEM_METHOD,
    {0},
};

static const Getter deque_getters[] = {{"maxlen", get_limit, NULL, "The most items that it may hold, or None."}, {0}};

static TypeTable deque_table = {
    .traverse = deque_traverse,
    .clear = deque_clear,
    .destroy = deque_clear,
    .create = deque_create,
    .initializer = {"deque(iterable=?, maxlen=None)", deque_initializer},
    .methods = deque_methods,
    .getters = deque_getters,
    .repr = deque_repr,
    .compare = deque_compare,
    .iter = deque_iter,
    .concatenate = deque_concatenate,
    .concatenate_in_place = deque_concatenate_in_place,
    .repeat = deque_repeat,
    .repeat_in_place = deque_repeat_in_place,
    .length = deque_get_length,
    .get_item = deque_get_item,
    .set_item = deque_set_item,
    .contains = deque_contains,
};

STATIC_TYPE(
    deque_type, .name = "collections.deque", .basic_size = sizeof(Deque),
    .flags = TYPE_COLLECTED | TYPE_SUBCLASSABLE | TYPE_WEAKLY_REFERABLE | TYPE_SEQUENCE,
    .doc = "A sequence that is quick to change at both ends. At maxlen, adding at one end drops from the other.",
    .table = &deque_table);
