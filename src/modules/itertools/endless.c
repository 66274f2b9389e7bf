// The iterators that can go on for ever: count, cycle and repeat.
#include "modules/itertools/itertools.h"
#include "object/complex.h"

// count

typedef struct {
    Object header;
    Value next, step;
} Count;

static bool is_unit_step(Value step) { return is_int(step) && int_compare(step, small_int(1)) == 0; }

static Value count_constructor(Thread *t, Value type, const Arg *args) {
    Value start = args[0].value, step = args[1].value;
    if (!acts_as_number(start) || !acts_as_number(step)) {
        return raise_error(t, &type_error_type, "a number is required");
    }
    OWNED Value self = TRY(object_new(t, as_type(type), 0));
    AS(Count, self)->next = is_int(start) && is_unit_step(step) ? TRY(int_exact(t, start)) : retain(start);
    AS(Count, self)->step = retain(step);
    return take(&self);
}

static Value count_next(Thread *t, Value self) {
    Count *count = AS(Count, self);
    OWNED Value current = retain(count->next);
    bool is_small = is_small_int(current) && is_small_int(count->step);
    Value following = is_small ? int_from(t, small_int_value(current) + small_int_value(count->step))
                               : binary_operation(t, OP_ADD, current, count->step);
    replace(&count->next, TRY(following));
    return take(&current);
}

static Value count_repr(Thread *t, Value self) {
    OWNED Value name = TRY(type_short_name(t, type_of(self)));
    OWNED Value next = retain(AS(Count, self)->next);
    Value step = AS(Count, self)->step;
    return is_unit_step(step) ? str_format(t, "%U(%R)", name, next) : str_format(t, "%U(%R, %R)", name, next, step);
}

static Value count_reduce(Thread *t, Value self, const Arg *args) {
    TRY(warn_of_pickling(t));
    const Count *count = AS(Count, self);
    size_t argument_count = is_small_int(count->next) && is_unit_step(count->step) ? 1 : 2;
    return reduction_of(t, self, tuple_from_values(t, &count->next, argument_count), VALUE_EMPTY);
}

static const Method count_methods[] = {REDUCE_METHOD(count_reduce), {0}};

ADAPTER_TYPE(count_type, "itertools.count", Count, "An endless iterator of start, start + step, and so on.",
             .fields = FIELDS(Count, next, step), .constructor = {"count(start=0, step=1)", count_constructor},
             .methods = count_methods, .repr = count_repr, .next = count_next);

// cycle

typedef struct {
    Object header;
    Value iterator;  // Empty once the first round is over.
    Value saved;     // A list.
    ssize_t index;
    bool is_all_saved;  // What the iterator has left is in the list already; only unpickling brings this about.
} Cycle;

static Value cycle_constructor(Thread *t, Value type, const Arg *args) {
    OWNED Value self = TRY(ADAPTER_OPEN(t, type, Cycle, iterator, args[0].value));
    AS(Cycle, self)->saved = TRY(list_new(t));
    return take(&self);
}

ALWAYS_INLINE Value cycle_next_saved(Cycle *cycle) {
    if (LIKELY(cycle->index < list_length(cycle->saved))) return retain(list_items(cycle->saved)[cycle->index++]);
    if (list_length(cycle->saved) == 0) return VALUE_EXHAUSTED;
    cycle->index = 1;
    return retain(list_items(cycle->saved)[0]);
}

static NOINLINE Value cycle_next_in_first_round(Thread *t, Cycle *cycle) {
    OWNED Value item = NEXT_FROM_FIELD(t, cycle->iterator);
    if (!is_ending(item)) {
        if (!cycle->is_all_saved) TRY(list_append(t, cycle->saved, item));
        return take(&item);
    }
    if (is_error(item)) TRY(iter_absorb_stop(t));
    clear(&cycle->iterator);
    return cycle_next_saved(cycle);
}

static Value cycle_next(Thread *t, Value self) {
    Cycle *cycle = AS(Cycle, self);
    return is_empty(cycle->iterator) ? cycle_next_saved(cycle) : cycle_next_in_first_round(t, cycle);
}

static Value cycle_reduce(Thread *t, Value self, const Arg *args) {
    TRY(warn_of_pickling(t));
    const Cycle *cycle = AS(Cycle, self);
    bool is_repeating = is_empty(cycle->iterator);
    Value rest = is_repeating ? sequence_iterator_new(t, &list_iterator_type, cycle->saved, cycle->index)
                              : retain(cycle->iterator);
    return reduction_of(t, self, TUPLE_OWNED(t, rest),
                        TUPLE(t, cycle->saved, bool_from(is_repeating || cycle->is_all_saved)));
}

static Value cycle_set_state(Thread *t, Value self, const Arg *args) {
    TRY(expect_state_tuple(t, args[0].value, 2, 2));
    const Value *state = tuple_items(args[0].value);
    if (!is_list(state[0])) return raise_error(t, &type_error_type, "argument 1 must be list, not %T", state[0]);
    int is_all_saved;
    TRY(int_to_int(t, state[1], &is_all_saved));
    Cycle *cycle = AS(Cycle, self);
    cycle->is_all_saved = is_all_saved;
    cycle->index = 0;
    replace(&cycle->saved, retain(state[0]));
    return VALUE_NONE;
}

static const Method cycle_methods[] = {REDUCE_METHOD(cycle_reduce), SET_STATE_METHOD(cycle_set_state), {0}};

ADAPTER_TYPE(cycle_type, "itertools.cycle", Cycle, "An iterator that gives the items of the iterable over and over.",
             .fields = FIELDS(Cycle, iterator, saved), .constructor = {"cycle(iterable, /)", cycle_constructor},
             .methods = cycle_methods, .next = cycle_next);

// repeat

enum { FOR_EVER = -1 };

typedef struct {
    Object header;
    Value item;
    ssize_t remaining;  // Or FOR_EVER.
} Repeat;

static Value repeat_constructor(Thread *t, Value type, const Arg *args) {
    ssize_t times = FOR_EVER;
    if (!is_empty(args[1].value)) {
        TRY(int_to_size(t, args[1].value, &times));
        times = MAX(times, 0);
    }
    Value self = TRY(object_new(t, as_type(type), 0));
    AS(Repeat, self)->item = retain(args[0].value);
    AS(Repeat, self)->remaining = times;
    return self;
}

static Value repeat_next(Thread *t, Value self) {
    Repeat *repeat = AS(Repeat, self);
    if (repeat->remaining == 0) return VALUE_EXHAUSTED;
    if (repeat->remaining > 0) repeat->remaining--;
    return retain(repeat->item);
}

static Value repeat_repr(Thread *t, Value self) {
    const Repeat *repeat = AS(Repeat, self);
    OWNED Value name = TRY(type_short_name(t, type_of(self)));
    if (repeat->remaining == FOR_EVER) return str_format(t, "%U(%R)", name, repeat->item);
    return str_format(t, "%U(%R, %zd)", name, repeat->item, repeat->remaining);
}

static Value repeat_length_hint(Thread *t, Value self, const Arg *args) {
    ssize_t remaining = AS(Repeat, self)->remaining;
    return remaining == FOR_EVER ? raise_error(t, &type_error_type, "len() of unsized object") : int_from(t, remaining);
}

static Value repeat_reduce(Thread *t, Value self, const Arg *args) {
    TRY(warn_of_pickling(t));
    const Repeat *repeat = AS(Repeat, self);
    Value arguments = repeat->remaining == FOR_EVER
                          ? TUPLE(t, repeat->item)
                          : TUPLE_OWNED(t, retain(repeat->item), int_from(t, repeat->remaining));
    return reduction_of(t, self, arguments, VALUE_EMPTY);
}

static const Method repeat_methods[] = {LENGTH_HINT_METHOD(repeat_length_hint), REDUCE_METHOD(repeat_reduce), {0}};

ADAPTER_TYPE(repeat_type, "itertools.repeat", Repeat, "An iterator that gives the object so many times, or for ever.",
             .fields = FIELDS(Repeat, item, item), .constructor = {"repeat(object, times=?)", repeat_constructor},
             .methods = repeat_methods, .repr = repeat_repr, .next = repeat_next);
