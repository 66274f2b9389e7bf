// The iterators that gather items together: batched, pairwise, zip_longest and groupby.
#include "modules/itertools/itertools.h"

// batched

typedef struct {
    Object header;
    Value iterator;  // Empty once exhausted.
    ssize_t size;
} Batched;

static Value batched_constructor(Thread *t, Value type, const Arg *args) {
    if (args[1].index < 1) return raise_error(t, &value_error_type, "n must be at least one");
    Value self = TRY(ADAPTER_OPEN(t, type, Batched, iterator, args[0].value));
    AS(Batched, self)->size = args[1].index;
    return self;
}

static Value next_batch(Thread *t, Value iterator, ssize_t size) {
    ROW(t, row, size);
    ssize_t count = 0;
    while (count < size && !is_ending(row.items[count] = inner_next_or_end(t, iterator))) count++;
    if (count < size && is_error(row.items[count])) {
        values_release(row.items, count);
        return VALUE_ERROR;
    }
    return count > 0 ? tuple_from_owned(t, row.items, count) : VALUE_EXHAUSTED;
}

static Value batched_next(Thread *t, Value self) {
    Batched *batched = AS(Batched, self);
    if (is_empty(batched->iterator)) return VALUE_EXHAUSTED;
    if (batched->size > SEQUENCE_MAX_LENGTH) return raise_memory_error(t);
    OWNED Value iterator = retain(batched->iterator);
    Value batch = next_batch(t, iterator, batched->size);
    if (is_ending(batch)) clear(&batched->iterator);
    return batch;
}

ADAPTER_TYPE(batched_type, "itertools.batched", Batched,
             "An iterator of tuples of n items each, of which the last may have fewer.",
             .fields = FIELDS(Batched, iterator, iterator),
             .constructor = {"batched(iterable, n: index)", batched_constructor}, .next = batched_next);

// pairwise

typedef struct {
    Object header;
    Value iterator;  // Empty once exhausted.
    Value previous;  // Empty at first.
} Pairwise;

static Value pairwise_constructor(Thread *t, Value type, const Arg *args) {
    return ADAPTER_OPEN(t, type, Pairwise, iterator, args[0].value);
}

static Value pairwise_draw(Thread *t, Pairwise *state) {
    Value item = is_empty(state->iterator) ? VALUE_EXHAUSTED : NEXT_FROM_FIELD(t, state->iterator);
    if (is_ending(item)) {
        clear(&state->iterator);
        clear(&state->previous);
    }
    return item;
}

static Value pairwise_next(Thread *t, Value self) {
    Pairwise *state = AS(Pairwise, self);
    OWNED Value first = retain(state->previous);
    if (is_empty(first)) {
        first = pairwise_draw(t, state);
        if (is_ending(first)) return first;
        replace(&state->previous, retain(first));
    }
    Value second = pairwise_draw(t, state);
    if (is_ending(second)) return second;
    replace(&state->previous, retain(second));
    return TUPLE_OWNED(t, take(&first), second);
}

ADAPTER_TYPE(pairwise_type, "itertools.pairwise", Pairwise, "An iterator of each item paired with the one after it.",
             .fields = FIELDS(Pairwise, iterator, previous),
             .constructor = {"pairwise(iterable, /)", pairwise_constructor}, .next = pairwise_next);

// zip_longest

typedef struct {
    Object header;
    Value iterators;  // A tuple that nothing else holds, with None in place of each that has ended.
    Value filler;
    ssize_t active_count;
} ZipLongest;

static Value zip_longest_create(Thread *t, Value type, const Value *values, size_t count, Value names) {
    if (has_keywords(names) && (tuple_length(names) > 1 || !str_equal(tuple_items(names)[0], NAME(fillvalue)))) {
        return raise_error(t, &type_error_type, "zip_longest() got an unexpected keyword argument");
    }
    OWNED Value iterators = TRY(iterators_open(t, values, count));
    Value self = TRY(object_new(t, as_type(type), 0));
    AS(ZipLongest, self)->iterators = take(&iterators);
    AS(ZipLongest, self)->filler = has_keywords(names) ? retain(values[count]) : VALUE_NONE;
    AS(ZipLongest, self)->active_count = (ssize_t)count;
    return self;
}

static Value zip_longest_draw(Thread *t, ZipLongest *zip, Value *source) {
    if (is_none(*source)) return retain(zip->filler);
    Value item = NEXT_FROM_FIELD(t, *source);
    if (!is_ending(item)) return item;
    if (is_error(item) && is_error(iter_absorb_stop(t))) {
        zip->active_count = 0;
        return VALUE_ERROR;
    }
    if (--zip->active_count <= 0) return VALUE_EXHAUSTED;
    replace(source, VALUE_NONE);
    return retain(zip->filler);
}

static Value zip_longest_next(Thread *t, Value self) {
    ZipLongest *zip = AS(ZipLongest, self);
    if (zip->active_count <= 0) return VALUE_EXHAUSTED;
    ssize_t count = tuple_length(zip->iterators);
    ROW(t, row, count);
    for (ssize_t i = 0; i < count; i++) {
        row.items[i] = zip_longest_draw(t, zip, &tuple_items(zip->iterators)[i]);
        if (!is_ending(row.items[i])) continue;
        values_release(row.items, i);
        return row.items[i];
    }
    return tuple_from_owned(t, row.items, count);
}

static Value zip_longest_reduce(Thread *t, Value self, const Arg *args) {
    TRY(warn_of_pickling(t));
    const ZipLongest *zip = AS(ZipLongest, self);
    Value sources = TRY(tuple_from_values(t, tuple_items(zip->iterators), tuple_length(zip->iterators)));
    for (ssize_t i = 0; i < tuple_length(sources); i++) {
        if (is_none(tuple_items(sources)[i])) tuple_items(sources)[i] = EMPTY_TUPLE;
    }
    return reduction_of(t, self, sources, retain(zip->filler));
}

static Value zip_longest_set_state(Thread *t, Value self, const Arg *args) {
    TRY(warn_of_pickling(t));
    replace(&AS(ZipLongest, self)->filler, retain(args[0].value));
    return VALUE_NONE;
}

static const Method zip_longest_methods[] = {
    REDUCE_METHOD(zip_longest_reduce), SET_STATE_METHOD(zip_longest_set_state), {0}};

ADAPTER_TYPE(zip_longest_type, "itertools.zip_longest", ZipLongest,
             "zip_longest(*iterables, fillvalue=None)\n\n"
             "Like zip, but it ends with the longest iterable, and fillvalue stands in for those that have ended.",
             .fields = FIELDS(ZipLongest, iterators, filler), .create = zip_longest_create,
             .methods = zip_longest_methods, .next = zip_longest_next);

// groupby. It reads one item ahead, which it or its latest group then gives out.

typedef struct {
    Object header;
    Value iterator, key_function;
    Value key, item;      // Read ahead; or both empty.
    Value group_key;      // Of the latest group; empty before the first.
    const Object *group;  // The one grouper that may still give items. Only compared, so not owned.
} GroupBy;

typedef struct {
    Object header;
    Value parent, key;
} Grouper;

static Value group_by_constructor(Thread *t, Value type, const Arg *args) {
    Value self = TRY(ADAPTER_OPEN(t, type, GroupBy, iterator, args[0].value));
    AS(GroupBy, self)->key_function = retain(args[1].value);
    return self;
}

// Gives None, VALUE_EXHAUSTED or VALUE_ERROR.
static Value read_ahead(Thread *t, GroupBy *state) {
    OWNED Value item = TRY(inner_next_or_end(t, state->iterator));
    if (is_exhausted(item)) return VALUE_EXHAUSTED;
    Value key = is_none(state->key_function) ? retain(item) : TRY(CALL(t, state->key_function, item));
    OWNED Value old_item = take(&state->item);
    state->item = take(&item);
    replace(&state->key, key);
    return VALUE_NONE;
}

static Value grouper_new(Thread *t, Value parent, Value key) {
    Grouper *grouper = TRY_ALLOCATE(t, object_allocate(SPACE_COLLECTED, &grouper_type, sizeof(Grouper)));
    grouper->parent = retain(parent);
    grouper->key = retain(key);
    AS(GroupBy, parent)->group = &grouper->header;
    return value_of(grouper);
}

static Value group_by_next(Thread *t, Value self) {
    GroupBy *state = AS(GroupBy, self);
    state->group = NULL;
    for (;;) {
        OWNED Value key = retain(state->key);
        if (!is_empty(key) && (is_empty(state->group_key) || !TRY_TEST(equal_quickly(t, state->group_key, key)))) {
            replace(&state->group_key, retain(key));
            return TUPLE_OWNED(t, retain(key), grouper_new(t, self, key));
        }
        if (is_exhausted(TRY(read_ahead(t, state)))) return VALUE_EXHAUSTED;
    }
}

static Value group_by_reduce(Thread *t, Value self, const Arg *args) {
    TRY(warn_of_pickling(t));
    const GroupBy *state = AS(GroupBy, self);
    bool is_under_way = !is_empty(state->group_key) && !is_empty(state->key);
    Value progress = is_under_way ? TUPLE(t, state->key, state->item, state->group_key) : VALUE_EMPTY;
    return reduction_of(t, self, TUPLE(t, state->iterator, state->key_function), progress);
}

static Value group_by_set_state(Thread *t, Value self, const Arg *args) {
    enum { FIELD_COUNT = 3 };
    TRY(expect_state_tuple(t, args[0].value, FIELD_COUNT, FIELD_COUNT));
    Value *fields = &AS(GroupBy, self)->key, old[FIELD_COUNT];
    memcpy(old, fields, sizeof old);
    values_copy(fields, tuple_items(args[0].value), FIELD_COUNT);
    values_release(old, FIELD_COUNT);
    return VALUE_NONE;
}

static const Method group_by_methods[] = {REDUCE_METHOD(group_by_reduce), SET_STATE_METHOD(group_by_set_state), {0}};

ADAPTER_TYPE(group_by_type, "itertools.groupby", GroupBy,
             "An iterator of (key, group) for each run of neighbouring items that have equal keys.\n\n"
             "A group is an iterator that shares the source, so it is emptied by moving on to the next.",
             .fields = FIELDS(GroupBy, iterator, group_key),
             .constructor = {"groupby(iterable, key=None)", group_by_constructor}, .methods = group_by_methods,
             .next = group_by_next);

static Value grouper_constructor(Thread *t, Value type, const Arg *args) {
    if (is_instance_of(args[0].value, &group_by_type)) return grouper_new(t, args[0].value, args[1].value);
    return raise_error(t, &type_error_type, "_grouper() argument 1 must be itertools.groupby, not %T", args[0].value);
}

static Value grouper_next(Thread *t, Value self) {
    const Grouper *grouper = AS(Grouper, self);
    GroupBy *state = AS(GroupBy, grouper->parent);
    if (state->group != &grouper->header) return VALUE_EXHAUSTED;
    if (is_empty(state->item) && is_exhausted(TRY(read_ahead(t, state)))) return VALUE_EXHAUSTED;
    // Python code that ran meanwhile may have taken the item.
    if (is_empty(state->item) || !TRY_TEST(equal_quickly(t, grouper->key, state->key))) return VALUE_EXHAUSTED;
    Value item = take(&state->item);
    clear(&state->key);
    return is_empty(item) ? VALUE_EXHAUSTED : item;
}

static Value grouper_reduce(Thread *t, Value self, const Arg *args) {
    TRY(warn_of_pickling(t));
    const Grouper *grouper = AS(Grouper, self);
    if (AS(GroupBy, grouper->parent)->group != &grouper->header) {
        return TUPLE_OWNED(t, iterator_builtin(t, NAME(iter)), TUPLE(t, EMPTY_TUPLE));
    }
    return reduction_of(t, self, TUPLE(t, grouper->parent, grouper->key), VALUE_EMPTY);
}

static const Method grouper_methods[] = {REDUCE_METHOD(grouper_reduce), {0}};

static TypeTable grouper_table = {
    .fields = FIELDS(Grouper, parent, key),
    .constructor = {"_grouper(parent, key, /)", grouper_constructor},
    .methods = grouper_methods,
    .iter = iter_self,
    .next = grouper_next,
};

STATIC_TYPE(grouper_type, .name = "itertools._grouper", .basic_size = sizeof(Grouper), .flags = TYPE_COLLECTED,
            .table = &grouper_table);
