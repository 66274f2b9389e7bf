// The iterators that pass on items one at a time, picking among them or changing them.
#include "modules/itertools/itertools.h"
#include "object/generic_alias.h"

// chain

typedef struct {
    Object header;
    Value sources;  // An iterator of iterables; empty once it has ended or failed.
    Value current;  // An iterator, or empty between two.
} Chain;

static Value chain_over(Thread *t, Value type, Value iterables) {
    return ADAPTER_OPEN(t, type, Chain, sources, iterables);
}

static Value chain_create(Thread *t, Value type, const Value *values, size_t count, Value names) {
    TRY(refuse_keywords(t, type, &chain_type, "chain", names));
    OWNED Value iterables = TRY(tuple_from_values(t, values, count));
    return chain_over(t, type, iterables);
}

static Value chain_from_iterable(Thread *t, Value type, const Arg *args) { return chain_over(t, type, args[0].value); }

static NOINLINE Value chain_open_next_source(Thread *t, Chain *chain) {
    OWNED Value iterable = NEXT_FROM_FIELD(t, chain->sources);
    Value iterator = is_ending(iterable) ? iterable : iter_open(t, iterable);
    if (is_ending(iterator)) {
        clear(&chain->sources);
        return iterator;
    }
    replace(&chain->current, iterator);
    return VALUE_NONE;
}

static Value chain_next(Thread *t, Value self) {
    for (Chain *chain = AS(Chain, self); !is_empty(chain->sources);) {
        if (is_empty(chain->current)) {
            TRY(chain_open_next_source(t, chain));
            continue;
        }
        Value item = NEXT_FROM_FIELD(t, chain->current);
        if (!is_ending(item)) return item;
        if (is_error(item)) TRY(iter_absorb_stop(t));
        clear(&chain->current);
    }
    return VALUE_EXHAUSTED;
}

// Once one item has come from a list or a tuple, the rest are copied together.
static Value chain_pour(Thread *t, Value self, Value list) {
    for (Value item; !is_exhausted(item = TRY(chain_next(t, self)));) {
        TRY(list_append_owned(t, list, item));
        Value current = AS(Chain, self)->current;
        if (is_empty(current) || !(has_type(current, &list_iterator_type) || has_type(current, &tuple_iterator_type))) {
            continue;
        }
        SequenceIterator *rest = AS(SequenceIterator, current);
        if (is_empty(rest->sequence) || same(rest->sequence, list) || rest->index >= sequence_length(rest->sequence)) {
            continue;
        }
        ssize_t count = sequence_length(rest->sequence) - rest->index;
        TRY(list_append_values(t, list, sequence_items(rest->sequence) + rest->index, count));
        rest->index += count;
    }
    return VALUE_NONE;
}

static Value chain_reduce(Thread *t, Value self, const Arg *args) {
    TRY(warn_of_pickling(t));
    const Chain *chain = AS(Chain, self);
    if (is_empty(chain->sources)) return reduction_of(t, self, EMPTY_TUPLE, VALUE_EMPTY);
    return reduction_of(t, self, EMPTY_TUPLE, tuple_from_values(t, &chain->sources, is_empty(chain->current) ? 1 : 2));
}

static Value chain_set_state(Thread *t, Value self, const Arg *args) {
    Value state = args[0].value;
    TRY(expect_state_tuple(t, state, 1, 2));
    Value sources = tuple_items(state)[0], current = tuple_length(state) == 2 ? tuple_items(state)[1] : VALUE_EMPTY;
    if (!is_iterator(sources) || (!is_empty(current) && !is_iterator(current))) {
        return raise_error(t, &type_error_type, "Arguments must be iterators.");
    }
    replace(&AS(Chain, self)->sources, retain(sources));
    replace(&AS(Chain, self)->current, retain(current));
    return VALUE_NONE;
}

static const Method chain_methods[] = {
    {"from_iterable($type, iterable, /)", chain_from_iterable, "Chain the iterables that one iterable gives, lazily."},
    REDUCE_METHOD(chain_reduce),
    SET_STATE_METHOD(chain_set_state),
    CLASS_GETITEM_METHOD,
    {0},
};

ADAPTER_TYPE(chain_type, "itertools.chain", Chain,
             "chain(*iterables)\n\nAn iterator of the items of each iterable in turn.",
             .fields = FIELDS(Chain, sources, current), .create = chain_create, .methods = chain_methods,
             .next = chain_next, .pour = chain_pour);

// islice

enum { NO_STOP = -1 };

typedef struct {
    Object header;
    Value iterator;  // Empty once exhausted.
    ssize_t consumed, wanted, stop, step;
} Islice;

// Stores a negative number for anything that is neither None nor an index.
static void convert_position(Thread *t, Value position, ssize_t *result) {
    if (is_none(position) || !is_error(index_to_size(t, position, &overflow_error_type, result))) return;
    error_clear(t);
    *result = -1;
}

static Value islice_create(Thread *t, Value type, const Value *values, size_t count, Value names) {
    enum { ITERABLE, START, STOP, STEP, MOST };
    TRY(refuse_keywords(t, type, &islice_type, "islice", names));
    TRY(arity_check(t, "islice", count, VALUE_EMPTY, 2, MOST));
    ssize_t start = 0, stop = NO_STOP, step = 1;
    Value given_stop = values[count > STOP ? STOP : START];
    if (count > STOP) convert_position(t, values[START], &start);
    convert_position(t, given_stop, &stop);
    if (start < 0 || (stop < 0 && !is_none(given_stop))) {
        return raise_error(t, &value_error_type, "%s for islice() must be None or an integer: 0 <= x <= sys.maxsize.",
                           stop == -1 && !is_none(given_stop) ? "Stop argument" : "Indices");
    }
    if (count > STEP) convert_position(t, values[STEP], &step);
    if (step < 1) return raise_error(t, &value_error_type, "Step for islice() must be a positive integer or None.");
    Value self = TRY(ADAPTER_OPEN(t, type, Islice, iterator, values[ITERABLE]));
    AS(Islice, self)->wanted = start;
    AS(Islice, self)->stop = stop;
    AS(Islice, self)->step = step;
    return self;
}

static NOINLINE Value islice_skip(Thread *t, Islice *slice, Value iterator) {
    for (; slice->consumed < slice->wanted; slice->consumed++) release(NEXT_OR_RETURN(t, iterator));
    return VALUE_NONE;
}

ALWAYS_INLINE Value islice_advance(Thread *t, Islice *slice, Value iterator) {
    if (UNLIKELY(slice->consumed < slice->wanted)) {
        Value outcome = islice_skip(t, slice, iterator);
        if (is_ending(outcome)) return outcome;
    }
    if (slice->stop != NO_STOP && slice->consumed >= slice->stop) return VALUE_EXHAUSTED;
    Value item = NEXT_OR_RETURN(t, iterator);
    slice->consumed++;
    // As unsigned numbers these cannot overflow, and NO_STOP is the greatest.
    size_t wanted = (size_t)slice->wanted + (size_t)slice->step, limit = (size_t)slice->stop & INT64_MAX;
    if (UNLIKELY(wanted > limit)) wanted = limit;
    slice->wanted = (ssize_t)wanted;
    return item;
}

static NOINLINE Value islice_next_skipping(Thread *t, Islice *slice) {
    if (is_empty(slice->iterator)) return VALUE_EXHAUSTED;
    OWNED Value iterator = retain(slice->iterator);
    Value item = islice_advance(t, slice, iterator);
    if (is_ending(item)) clear(&slice->iterator);
    return item;
}

// Most slices have no step, and then the item that is wanted is the one that comes.
static Value islice_next(Thread *t, Value self) {
    Islice *slice = AS(Islice, self);
    bool is_next = slice->step == 1 && slice->consumed == slice->wanted &&
                   (size_t)slice->consumed < MIN((size_t)slice->stop, INT64_MAX);
    if (UNLIKELY(!is_next || is_empty(slice->iterator))) return islice_next_skipping(t, slice);
    Value item = NEXT_FROM_FIELD(t, slice->iterator);
    if (UNLIKELY(is_ending(item))) {
        clear(&slice->iterator);
    } else {
        slice->wanted = ++slice->consumed;
    }
    return item;
}

static Value islice_pour(Thread *t, Value self, Value list) {
    Islice *slice = AS(Islice, self);
    OWNED Value iterator = retain(slice->iterator);
    while (!is_empty(slice->iterator)) {
        Value item = islice_advance(t, slice, iterator);
        if (is_ending(item)) {
            clear(&slice->iterator);
            return is_error(item) ? item : VALUE_NONE;
        }
        TRY(list_append_owned(t, list, item));
    }
    return VALUE_NONE;
}

static Value islice_reduce(Thread *t, Value self, const Arg *args) {
    TRY(warn_of_pickling(t));
    const Islice *slice = AS(Islice, self);
    if (is_empty(slice->iterator)) {
        return reduction_of(t, self, TUPLE_OWNED(t, iter_open(t, EMPTY_TUPLE), small_int(0)), small_int(0));
    }
    Value stop = slice->stop == NO_STOP ? VALUE_NONE : int_from(t, slice->stop);
    Value arguments =
        TUPLE_OWNED(t, retain(slice->iterator), int_from(t, slice->wanted), stop, int_from(t, slice->step));
    return reduction_of(t, self, arguments, int_from(t, slice->consumed));
}

static Value islice_set_state(Thread *t, Value self, const Arg *args) {
    TRY(warn_of_pickling(t));
    return iterator_state_to_index(t, args[0].value, &AS(Islice, self)->consumed);
}

static const Method islice_methods[] = {REDUCE_METHOD(islice_reduce), SET_STATE_METHOD(islice_set_state), {0}};

ADAPTER_TYPE(islice_type, "itertools.islice", Islice,
             "islice(iterable, stop)\nislice(iterable, start, stop[, step])\n\n"
             "An iterator of the items that the slice picks from the iterable. No part may be negative.",
             .fields = FIELDS(Islice, iterator, iterator), .create = islice_create, .methods = islice_methods,
             .next = islice_next, .pour = islice_pour);

// accumulate

typedef struct {
    Object header;
    Value iterator, function;
    Value total;    // Empty at first.
    Value initial;  // Empty if there is none, and once it has been given.
} Accumulate;

static Value accumulate_constructor(Thread *t, Value type, const Arg *args) {
    Value self = TRY(ADAPTER_OPEN(t, type, Accumulate, iterator, args[0].value));
    AS(Accumulate, self)->function = retain(args[1].value);
    if (!is_none(args[2].value)) AS(Accumulate, self)->initial = retain(args[2].value);
    return self;
}

static Value accumulate_next(Thread *t, Value self) {
    Accumulate *state = AS(Accumulate, self);
    OWNED Value result = take(&state->initial);
    if (is_empty(result)) {
        result = NEXT_OR_RETURN(t, state->iterator);
        OWNED Value total = retain(state->total);
        if (!is_empty(total)) {
            replace(&result, is_none(state->function) ? TRY(binary_operation(t, OP_ADD, total, result))
                                                      : TRY(CALL(t, state->function, total, result)));
        }
    }
    replace(&state->total, retain(result));
    return take(&result);
}

// A total of None cannot be told from no total, so it is put back before the items, and then skipped.
static Value accumulate_reduce(Thread *t, Value self, const Arg *args) {
    TRY(warn_of_pickling(t));
    const Accumulate *state = AS(Accumulate, self);
    bool has_initial = !is_empty(state->initial);
    if (!has_initial && !is_none(state->total)) {
        return reduction_of(t, self, TUPLE(t, state->iterator, state->function), retain_or_none(state->total));
    }
    OWNED Value parts =
        TRY(TUPLE_OWNED(t, TUPLE(t, has_initial ? state->initial : VALUE_NONE), retain(state->iterator)));
    OWNED Value items = TRY(chain_over(t, value_of(&chain_type), parts));
    if (has_initial) return reduction_of(t, self, TUPLE(t, items, state->function), VALUE_NONE);
    OWNED Value restarted = TRY(CALL(t, value_of(type_of(self)), items, state->function));
    return TUPLE_OWNED(t, retain(value_of(&islice_type)), TUPLE(t, restarted, small_int(1), VALUE_NONE));
}

static Value accumulate_set_state(Thread *t, Value self, const Arg *args) {
    TRY(warn_of_pickling(t));
    replace(&AS(Accumulate, self)->total, retain(args[0].value));
    return VALUE_NONE;
}

static const Method accumulate_methods[] = {
    REDUCE_METHOD(accumulate_reduce), SET_STATE_METHOD(accumulate_set_state), {0}};

ADAPTER_TYPE(accumulate_type, "itertools.accumulate", Accumulate,
             "An iterator of the running totals of the items, added up by func or else by +.",
             .fields = FIELDS(Accumulate, iterator, initial),
             .constructor = {"accumulate(iterable, func=None, *, initial=None)", accumulate_constructor},
             .methods = accumulate_methods, .next = accumulate_next);

// compress

typedef struct {
    Object header;
    Value data, selectors;
} Compress;

static Value compress_constructor(Thread *t, Value type, const Arg *args) {
    OWNED Value self = TRY(ADAPTER_OPEN(t, type, Compress, data, args[0].value));
    AS(Compress, self)->selectors = TRY(iter_open(t, args[1].value));
    return take(&self);
}

static Value compress_next(Thread *t, Value self) {
    for (;;) {
        OWNED Value item = NEXT_OR_RETURN(t, AS(Compress, self)->data);
        if (TRY_TEST(truth_of_owned(t, NEXT_OR_RETURN(t, AS(Compress, self)->selectors)))) return take(&item);
    }
}

static Value compress_reduce(Thread *t, Value self, const Arg *args) {
    TRY(warn_of_pickling(t));
    return reduction_of(t, self, TUPLE(t, AS(Compress, self)->data, AS(Compress, self)->selectors), VALUE_EMPTY);
}

static const Method compress_methods[] = {REDUCE_METHOD(compress_reduce), {0}};

ADAPTER_TYPE(compress_type, "itertools.compress", Compress, "An iterator of the data whose selectors are true.",
             .fields = FIELDS(Compress, data, selectors),
             .constructor = {"compress(data, selectors)", compress_constructor}, .methods = compress_methods,
             .next = compress_next);

// filterfalse and starmap

static Value reduce_filter_with(Thread *t, Value self, Value state) {
    TRY(warn_of_pickling(t));
    return reduction_of(t, self, TUPLE(t, AS(Filter, self)->function, AS(Filter, self)->iterator), state);
}

static Value filter_reduce(Thread *t, Value self, const Arg *args) { return reduce_filter_with(t, self, VALUE_EMPTY); }
static Value filter_false_next(Thread *t, Value self) { return filter_next_where(t, self, false); }

static Value starmap_next(Thread *t, Value self) {
    OWNED Value item = NEXT_OR_RETURN(t, AS(Filter, self)->iterator);
    OWNED Value arguments = TRY(tuple_from_iterable(t, item));
    return call_vector(t, AS(Filter, self)->function, tuple_items(arguments), tuple_length(arguments), VALUE_EMPTY);
}

static const Method filter_methods[] = {REDUCE_METHOD(filter_reduce), {0}};

ADAPTER_TYPE(filter_false_type, "itertools.filterfalse", Filter,
             "An iterator of the items for which the function is false; or, if it is None, that are false themselves.",
             .fields = FIELDS(Filter, function, iterator),
             .constructor = {"filterfalse(function, iterable, /)", filter_constructor}, .methods = filter_methods,
             .next = filter_false_next);

ADAPTER_TYPE(starmap_type, "itertools.starmap", Filter, "An iterator of function(*item) for each item.",
             .fields = FIELDS(Filter, function, iterator),
             .constructor = {"starmap(function, iterable, /)", filter_constructor}, .methods = filter_methods,
             .next = starmap_next);

// dropwhile and takewhile

typedef struct {
    Filter filter;
    bool has_turned;  // The predicate has been false.
} While;

static Value while_holds(Thread *t, While *state, Value item) {
    Value holds = TRY(truth_of_owned(t, CALL(t, state->filter.function, item)));
    if (is_false(holds)) state->has_turned = true;
    return holds;
}

static Value drop_while_next(Thread *t, Value self) {
    for (While *state = AS(While, self);;) {
        OWNED Value item = NEXT_OR_RETURN(t, state->filter.iterator);
        if (state->has_turned || !TRY_TEST(while_holds(t, state, item))) return take(&item);
    }
}

static Value take_while_next(Thread *t, Value self) {
    While *state = AS(While, self);
    if (state->has_turned) return VALUE_EXHAUSTED;
    OWNED Value item = NEXT_OR_RETURN(t, state->filter.iterator);
    return TRY_TEST(while_holds(t, state, item)) ? take(&item) : VALUE_EXHAUSTED;
}

static Value while_reduce(Thread *t, Value self, const Arg *args) {
    return reduce_filter_with(t, self, small_int(AS(While, self)->has_turned));
}

static Value while_set_state(Thread *t, Value self, const Arg *args) {
    TRY(warn_of_pickling(t));
    AS(While, self)->has_turned = TRY_TEST(truth_of(t, args[0].value));
    return VALUE_NONE;
}

static const Method while_methods[] = {REDUCE_METHOD(while_reduce), SET_STATE_METHOD(while_set_state), {0}};

ADAPTER_TYPE(drop_while_type, "itertools.dropwhile", While,
             "An iterator of the items from the first for which the predicate is false.",
             .fields = FIELDS(Filter, function, iterator),
             .constructor = {"dropwhile(predicate, iterable, /)", filter_constructor}, .methods = while_methods,
             .next = drop_while_next);

ADAPTER_TYPE(take_while_type, "itertools.takewhile", While,
             "An iterator of the items before the first for which the predicate is false.",
             .fields = FIELDS(Filter, function, iterator),
             .constructor = {"takewhile(predicate, iterable, /)", filter_constructor}, .methods = while_methods,
             .next = take_while_next);
