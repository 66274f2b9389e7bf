// product, combinations, combinations_with_replacement and permutations. Each is a counter whose digits are indices
// into a pool of items, and they differ only in how the counter moves on.
#include "modules/itertools/itertools.h"

typedef enum { PRODUCT, COMBINATIONS, REPLACING_COMBINATIONS, PERMUTATIONS } Scheme;

typedef struct {
    Object header;
    Value pool;     // A tuple of items; for a product, a tuple of such tuples, one for each position.
    ssize_t width;  // Of the tuples given.
    // The indices of the last tuple given. A permutation has the unused ones after those, and then, for each position,
    // how many choices it has left.
    ssize_t *digits;
    ssize_t digit_count;
    Scheme scheme;
    enum { FRESH, RUNNING, FINISHED } phase;
} Counter;

ALWAYS_INLINE ssize_t pool_size(const Counter *counter) { return tuple_length(counter->pool); }

ALWAYS_INLINE Value pool_at(const Counter *counter, Scheme scheme, ssize_t position) {
    return scheme == PRODUCT ? tuple_items(counter->pool)[position] : counter->pool;
}

// Making

static bool gives_nothing(const Counter *counter) {
    if (counter->scheme == REPLACING_COMBINATIONS) return counter->width > 0 && pool_size(counter) == 0;
    if (counter->scheme != PRODUCT) return counter->width > pool_size(counter);
    for (ssize_t i = 0; i < counter->width; i++) {
        if (tuple_length(pool_at(counter, PRODUCT, i)) == 0) return true;
    }
    return false;
}

static Value counter_new(Thread *t, Value type, Scheme scheme, Value pool, ssize_t width) {
    if (width < 0) return raise_error(t, &value_error_type, "r must be non-negative");
    OWNED Value self = TRY(object_new(t, as_type(type), 0));
    Counter *counter = AS(Counter, self);
    *counter = (Counter){counter->header, retain(pool), width, .scheme = scheme};
    if (gives_nothing(counter)) {
        counter->phase = FINISHED;
        return take(&self);
    }
    if (width > SEQUENCE_MAX_LENGTH) return raise_memory_error(t);
    ssize_t size = pool_size(counter), index_count = scheme == PERMUTATIONS ? size : width;
    counter->digit_count = scheme == PERMUTATIONS ? size + width : width;
    counter->digits = TRY_ALLOCATE(t, memory_allocate_zeroed((counter->digit_count + 1) * sizeof(ssize_t)));
    if (scheme == COMBINATIONS || scheme == PERMUTATIONS) {
        for (ssize_t i = 0; i < index_count; i++) counter->digits[i] = i;
    }
    for (ssize_t i = index_count; i < counter->digit_count; i++) counter->digits[i] = size - (i - index_count);
    return take(&self);
}

static void counter_destroy(Object *self) { memory_free(((Counter *)self)->digits); }

static Value product_constructor(Thread *t, Value type, const Arg *args) {
    const Arguments *iterables = args[0].rest;
    ssize_t times = args[1].index;
    if (times < 0) return raise_error(t, &value_error_type, "repeat argument cannot be negative");
    if (times > 0 && (ssize_t)iterables->count > SEQUENCE_MAX_LENGTH / times) {
        return raise_error(t, &overflow_error_type, "repeat argument too large");
    }
    OWNED Value pools = TRY(list_new(t));
    for (size_t i = 0; i < iterables->count && times > 0; i++) {
        TRY(list_append_owned(t, pools, TRY(tuple_from_iterable(t, iterables->values[i]))));
    }
    TRY_DISCARD(list_repeat_in_place(t, pools, times));
    OWNED Value pool = TRY(list_to_tuple(t, pools));
    return counter_new(t, type, PRODUCT, pool, tuple_length(pool));
}

static Value combinations_constructor(Thread *t, Value type, const Arg *args) {
    OWNED Value pool = TRY(tuple_from_iterable(t, args[0].value));
    bool replaces = type_is_subtype(as_type(type), &replacing_combinations_type);
    return counter_new(t, type, replaces ? REPLACING_COMBINATIONS : COMBINATIONS, pool, args[1].index);
}

static Value permutations_constructor(Thread *t, Value type, const Arg *args) {
    OWNED Value pool = TRY(tuple_from_iterable(t, args[0].value));
    ssize_t width = tuple_length(pool);
    if (!is_none(args[1].value)) {
        if (!is_int(args[1].value)) return raise_error(t, &type_error_type, "Expected int as r");
        TRY(int_to_size(t, args[1].value, &width));
    }
    return counter_new(t, type, PERMUTATIONS, pool, width);
}

// Counting. Each of these moves on to the next tuple, or says that there is none.

ALWAYS_INLINE ssize_t highest_digit(const Counter *counter, Scheme scheme, ssize_t position) {
    if (scheme == COMBINATIONS) return pool_size(counter) - counter->width + position;
    return tuple_length(pool_at(counter, scheme, position)) - 1;
}

ALWAYS_INLINE bool advance_odometer(Counter *counter, Scheme scheme) {
    ssize_t *digits = counter->digits, position = counter->width - 1;
    while (position >= 0 && digits[position] >= highest_digit(counter, scheme, position)) position--;
    if (position < 0) return false;
    digits[position]++;
    for (position++; position < counter->width; position++) {
        digits[position] = scheme == PRODUCT ? 0 : digits[position - 1] + (scheme == COMBINATIONS);
    }
    return true;
}

ALWAYS_INLINE bool advance_permutation(Counter *counter) {
    ssize_t size = pool_size(counter), *indices = counter->digits, *choices = indices + size;
    for (ssize_t position = counter->width - 1; position >= 0; position--) {
        ssize_t moved = indices[position];
        if (--choices[position] > 0) {
            indices[position] = indices[size - choices[position]];
            indices[size - choices[position]] = moved;
            return true;
        }
        // Every index has had its turn here, which leaves them one step from their first order.
        for (ssize_t i = position; i < size - 1; i++) {
            indices[i] = indices[i + 1];
        }
        indices[size - 1] = moved;
        choices[position] = size - position;
    }
    return false;
}

ALWAYS_INLINE Value counter_next(Thread *t, Counter *counter, Scheme scheme) {
    if (counter->phase == FINISHED) return VALUE_EXHAUSTED;
    bool has_next = counter->phase == FRESH ||
                    (scheme == PERMUTATIONS ? advance_permutation(counter) : advance_odometer(counter, scheme));
    counter->phase = has_next ? RUNNING : FINISHED;
    if (!has_next) return VALUE_EXHAUSTED;
    ssize_t width = counter->width;
    if (width == 0) return EMPTY_TUPLE;
    Tuple *tuple = TRY_ALLOCATE(t, tuple_allocate(width));
    for (ssize_t i = 0; i < width; i++) {
        tuple->items[i] = retain(tuple_items(pool_at(counter, scheme, i))[counter->digits[i]]);
    }
    return value_of(tuple);
}

// Pickling

static Value digits_to_tuple(Thread *t, const ssize_t *digits, ssize_t count) {
    Value tuple = TRY(tuple_new(t, count));
    for (ssize_t i = 0; i < count; i++) tuple_items(tuple)[i] = small_int(digits[i]);
    return tuple;
}

static Value counter_state(Thread *t, const Counter *counter) {
    if (counter->phase != RUNNING) return VALUE_EMPTY;
    if (counter->scheme != PERMUTATIONS) return digits_to_tuple(t, counter->digits, counter->width);
    ssize_t size = pool_size(counter);
    return TUPLE_OWNED(t, digits_to_tuple(t, counter->digits, size),
                       digits_to_tuple(t, counter->digits + size, counter->width));
}

static Value counter_reduce(Thread *t, Value self, const Arg *args) {
    TRY(warn_of_pickling(t));
    const Counter *counter = AS(Counter, self);
    bool is_finished = counter->phase == FINISHED;
    if (counter->scheme == PRODUCT) {
        return reduction_of(t, self, is_finished ? TUPLE(t, EMPTY_TUPLE) : retain(counter->pool),
                            counter_state(t, counter));
    }
    // An empty pool still has one tuple of no items.
    Value width = int_from(t, is_finished ? MAX(counter->width, 1) : counter->width);
    Value pool = is_finished ? EMPTY_TUPLE : retain(counter->pool);
    return reduction_of(t, self, TUPLE_OWNED(t, pool, width), counter_state(t, counter));
}

// Reads `count` digits, from `first` on. Each is brought within its range, so that no state can lead outside the pool.
static Value restore_digits(Thread *t, Counter *counter, Value state, ssize_t first, ssize_t count) {
    if (!is_tuple(state) || tuple_length(state) != count) return raise_error(t, &value_error_type, "invalid arguments");
    bool are_choices = first > 0;
    for (ssize_t i = 0; i < count && counter->digits; i++) {
        ssize_t digit, highest = are_choices ? pool_size(counter) - i : highest_digit(counter, counter->scheme, i);
        TRY(iterator_state_to_index(t, tuple_items(state)[i], &digit));
        counter->digits[first + i] = MAX(MIN(digit, highest), are_choices ? 1 : 0);
    }
    return VALUE_NONE;
}

static Value counter_set_state(Thread *t, Value self, const Arg *args) {
    Counter *counter = AS(Counter, self);
    Value state = args[0].value;
    if (counter->scheme == PERMUTATIONS) {
        TRY(expect_state_tuple(t, state, 2, 2));
        TRY(restore_digits(t, counter, tuple_items(state)[0], 0, pool_size(counter)));
        TRY(restore_digits(t, counter, tuple_items(state)[1], pool_size(counter), counter->width));
    } else {
        TRY(warn_of_pickling(t));
        TRY(restore_digits(t, counter, state, 0, counter->width));
    }
    if (counter->phase == FRESH) counter->phase = RUNNING;
    return VALUE_NONE;
}

static Value counter_sizeof(Thread *t, Value self, const Arg *args) {
    return small_int(type_of(self)->basic_size + AS(Counter, self)->digit_count * (ssize_t)sizeof(ssize_t));
}

static const Method counter_methods[] = {
    REDUCE_METHOD(counter_reduce),
    SET_STATE_METHOD(counter_set_state),
    {"__sizeof__($self, /)", counter_sizeof, "Return the bytes that the iterator takes, not counting its pool."},
    {0},
};

#define COUNTER_TYPE(variable, name, scheme, signature, constructor_function, doc)                                \
    static Value variable##_next(Thread *t, Value self) { return counter_next(t, AS(Counter, self), scheme); }    \
    ADAPTER_TYPE(variable, name, Counter, doc, .fields = FIELDS(Counter, pool, pool), .destroy = counter_destroy, \
                 .constructor = {signature, constructor_function}, .methods = counter_methods,                    \
                 .next = variable##_next)

COUNTER_TYPE(product_type, "itertools.product", PRODUCT, "product(*iterables, repeat: index = 1)", product_constructor,
             "An iterator of every tuple with one item from each iterable, as nested loops would give them.");
COUNTER_TYPE(combinations_type, "itertools.combinations", COMBINATIONS, "combinations(iterable, r: index)",
             combinations_constructor, "An iterator of every choice of r of the items, each kept in their order.");
COUNTER_TYPE(replacing_combinations_type, "itertools.combinations_with_replacement", REPLACING_COMBINATIONS,
             "combinations_with_replacement(iterable, r: index)", combinations_constructor,
             "Like combinations, but an item may be chosen more than once.");
COUNTER_TYPE(permutations_type, "itertools.permutations", PERMUTATIONS, "permutations(iterable, r=None)",
             permutations_constructor, "An iterator of every ordering of r of the items, or of all of them.");
