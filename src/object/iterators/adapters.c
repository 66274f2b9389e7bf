// enumerate, zip, map and filter.
#include "object/collector.h"
#include "object/equality.h"
#include "object/generic_alias.h"
#include "object/iterators/adapter.h"
#include "object/name.h"
#include "object/sequence.h"

Value iterators_open(Thread *t, const Value *iterables, size_t count) {
    OWNED Value iterators = TRY(tuple_new(t, count));
    for (size_t i = 0; i < count; i++) tuple_items(iterators)[i] = VALUE_NONE;
    for (size_t i = 0; i < count; i++) tuple_items(iterators)[i] = TRY(iter_open(t, iterables[i]));
    // A collection during an __iter__ takes a tuple of Nones for one that can be part of no cycle.
    if (count > 0 && !is_tracked(iterators)) object_track(as_object(iterators));
    return take(&iterators);
}

// The truth of predicate(item), or of the item itself if the predicate is None.
static Value predicate_accepts(Thread *t, Value predicate, Value item) {
    if (is_none(predicate) || same(predicate, value_of(&bool_type))) return truth_of(t, item);
    return truth_of_owned(t, CALL(t, predicate, item));
}

// enumerate

static Value enumerate_new(Thread *t, Type *type, Value iterable, Value start) {
    OWNED Value index = TRY(index_of(t, start));
    OWNED Value iterator = TRY(iter_open(t, iterable));
    Value self = TRY(object_new(t, type, 0));
    AS(Enumerate, self)->iterator = take(&iterator);
    AS(Enumerate, self)->index = take(&index);
    return self;
}

static Value enumerate_constructor(Thread *t, Value type, const Arg *args) {
    return enumerate_new(t, as_type(type), args[0].value, args[1].value);
}

static Value enumerate_construct(Thread *t, Value type, const Value *values, size_t count, Value names) {
    if (count == 1 && is_empty(names)) return enumerate_new(t, &enumerate_type, values[0], small_int(0));
    size_t total = count + (has_keywords(names) ? tuple_length(names) : 0);
    if (total == 0) return raise_error(t, &type_error_type, "enumerate() missing required argument 'iterable'");
    return table_create(t, enumerate_type.table, type, values, count, names);
}

// Gives the count so far, and adds one to it.
ALWAYS_INLINE Value take_index(Thread *t, Enumerate *enumerate) {
    Value index = enumerate->index;
    bool is_small = is_small_int(index) && small_int_value(index) < SMALL_INT_MAX;
    enumerate->index = LIKELY(is_small) ? small_int(small_int_value(index) + 1) : TRY(int_add(t, index, small_int(1)));
    return index;
}

Value enumerate_next_pair(Thread *t, Value self, Value *index, Value *item) {
    OWNED Value next = TRY(inner_next_or_end(t, AS(Enumerate, self)->iterator));
    if (is_exhausted(next)) return VALUE_EXHAUSTED;
    *index = TRY(take_index(t, AS(Enumerate, self)));
    *item = take(&next);
    return VALUE_NONE;
}

static Value enumerate_next(Thread *t, Value self) {
    Value item = NEXT_OR_RETURN(t, AS(Enumerate, self)->iterator);
    return TUPLE_OWNED(t, take_index(t, AS(Enumerate, self)), item);
}

static Value enumerate_reduce(Thread *t, Value self, const Arg *args) {
    return reduction_of(t, self, TUPLE(t, AS(Enumerate, self)->iterator, AS(Enumerate, self)->index), VALUE_EMPTY);
}

static const Method enumerate_methods[] = {REDUCE_METHOD(enumerate_reduce), CLASS_GETITEM_METHOD, {0}};

ADAPTER_TYPE(enumerate_type, "enumerate", Enumerate,
             "An iterator of pairs: a count that begins at start, and each item of the iterable.",
             .fields = FIELDS(Enumerate, iterator, index),
             .constructor = {"enumerate(iterable, start=0)", enumerate_constructor}, .construct = enumerate_construct,
             .methods = enumerate_methods, .next = enumerate_next);

// zip

static Value zip_new(Thread *t, Type *type, const Value *iterables, size_t count, bool is_strict) {
    OWNED Value iterators = TRY(iterators_open(t, iterables, count));
    Value self = TRY(object_new(t, type, 0));
    AS(Zip, self)->iterators = take(&iterators);
    AS(Zip, self)->is_strict = is_strict;
    return self;
}

static Value zip_create(Thread *t, Value type, const Value *values, size_t count, Value names) {
    if (!has_keywords(names)) return zip_new(t, as_type(type), values, count, false);
    if (tuple_length(names) > 1) {
        return raise_error(t, &type_error_type, "zip() takes at most 1 keyword argument (%zd given)",
                           tuple_length(names));
    }
    if (!str_equal(tuple_items(names)[0], NAME(strict))) {
        return raise_error(t, &type_error_type, "'%U' is an invalid keyword argument for zip()", tuple_items(names)[0]);
    }
    return zip_new(t, as_type(type), values, count, TRY_TEST(truth_of(t, values[count])));
}

static Value raise_uneven(Thread *t, ssize_t position, const char *comparison) {
    return raise_error(t, &value_error_type, "zip() argument %zd is %s than argument%s%zd", position + 1, comparison,
                       position == 1 ? " " : "s 1-", position);
}

// The iterator at `position` has ended, as `ending` says. A strict zip requires the others to end with it.
static NOINLINE Value zip_finish(Thread *t, const Zip *zip, ssize_t position, Value ending) {
    if (!zip->is_strict) return ending;
    if (is_error(ending)) TRY(iter_absorb_stop(t));
    if (position > 0) return raise_uneven(t, position, "shorter");
    for (ssize_t i = 1; i < tuple_length(zip->iterators); i++) {
        OWNED Value surplus = TRY(inner_next_or_end(t, tuple_items(zip->iterators)[i]));
        if (!is_exhausted(surplus)) return raise_uneven(t, i, "longer");
    }
    return VALUE_EXHAUSTED;
}

// Takes an item from each iterator. Says how many it got, and leaves after them the ending of any that had none.
ALWAYS_INLINE ssize_t draw_from_each(Thread *t, Value iterators, Value *items) {
    ssize_t count = tuple_length(iterators), drawn = 0;
    while (drawn < count && !is_ending(items[drawn] = inner_next(t, tuple_items(iterators)[drawn]))) drawn++;
    return drawn;
}

ALWAYS_INLINE Value zip_draw(Thread *t, const Zip *zip, Value *items) {
    ssize_t drawn = draw_from_each(t, zip->iterators, items);
    if (drawn == tuple_length(zip->iterators)) return drawn > 0 ? VALUE_NONE : VALUE_EXHAUSTED;
    Value ending = take(&items[drawn]);
    for (ssize_t i = 0; i < drawn; i++) clear(&items[i]);
    return zip_finish(t, zip, drawn, ending);
}

Value zip_next_items(Thread *t, Value self, Value *items) {
    Value outcome = zip_draw(t, AS(Zip, self), items);
    return is_error(outcome) ? iter_absorb_stop(t) : outcome;
}

static Value zip_next(Thread *t, Value self) {
    ssize_t count = tuple_length(AS(Zip, self)->iterators);
    ROW(t, row, count);
    Value outcome = zip_draw(t, AS(Zip, self), row.items);
    return is_none(outcome) ? tuple_from_owned(t, row.items, count) : outcome;
}

static Value zip_reduce(Thread *t, Value self, const Arg *args) {
    return reduction_of(t, self, retain(AS(Zip, self)->iterators), AS(Zip, self)->is_strict ? VALUE_TRUE : VALUE_EMPTY);
}

static Value zip_set_state(Thread *t, Value self, const Arg *args) {
    AS(Zip, self)->is_strict = TRY_TEST(truth_of(t, args[0].value));
    return VALUE_NONE;
}

static const Method zip_methods[] = {REDUCE_METHOD(zip_reduce), SET_STATE_METHOD(zip_set_state), {0}};

ADAPTER_TYPE(zip_type, "zip", Zip,
             "zip(*iterables, strict=False)\n\n"
             "An iterator of tuples, each with the next item of every iterable. It ends with the shortest;\n"
             "if strict is true, it raises ValueError unless they all end together.\n\n"
             ">>> list(zip('ab', range(9)))\n[('a', 0), ('b', 1)]",
             .fields = FIELDS(Zip, iterators, iterators), .create = zip_create, .construct = zip_create,
             .methods = zip_methods, .next = zip_next);

// map

typedef struct {
    Object header;
    Value iterators, function;
} Map;

static Value map_create(Thread *t, Value type, const Value *values, size_t count, Value names) {
    TRY(refuse_keywords(t, type, &map_type, "map", names));
    if (count < 2) return raise_error(t, &type_error_type, "map() must have at least two arguments.");
    OWNED Value iterators = TRY(iterators_open(t, values + 1, count - 1));
    Value self = TRY(object_new(t, as_type(type), 0));
    AS(Map, self)->iterators = take(&iterators);
    AS(Map, self)->function = retain(values[0]);
    return self;
}

static NOINLINE Value map_next_of_several(Thread *t, const Map *map) {
    ssize_t count = tuple_length(map->iterators);
    ROW(t, row, count);
    ssize_t drawn = draw_from_each(t, map->iterators, row.items);
    Value result = drawn == count ? call_vector(t, map->function, row.items, count, VALUE_EMPTY) : row.items[drawn];
    values_release(row.items, drawn);
    return result;
}

static Value map_next(Thread *t, Value self) {
    const Map *map = AS(Map, self);
    if (tuple_length(map->iterators) > 1) return map_next_of_several(t, map);
    OWNED Value item = NEXT_OR_RETURN(t, tuple_items(map->iterators)[0]);
    return CALL(t, map->function, item);
}

static Value map_reduce(Thread *t, Value self, const Arg *args) {
    OWNED Value function = TRY(TUPLE(t, AS(Map, self)->function));
    return reduction_of(t, self, tuple_concatenate(t, function, AS(Map, self)->iterators), VALUE_EMPTY);
}

static const Method map_methods[] = {REDUCE_METHOD(map_reduce), {0}};

ADAPTER_TYPE(map_type, "map", Map,
             "map(function, iterable, /, *iterables)\n\n"
             "An iterator of the results of calling the function with the next item of every iterable.",
             .fields = FIELDS(Map, iterators, function), .create = map_create, .construct = map_create,
             .methods = map_methods, .next = map_next);

// filter

Value filter_constructor(Thread *t, Value type, const Arg *args) {
    OWNED Value iterator = TRY(iter_open(t, args[1].value));
    Value self = TRY(object_new(t, as_type(type), 0));
    AS(Filter, self)->function = retain(args[0].value);
    AS(Filter, self)->iterator = take(&iterator);
    return self;
}

Value filter_next_where(Thread *t, Value self, bool wanted) {
    for (const Filter *filter = AS(Filter, self);;) {
        OWNED Value item = NEXT_OR_RETURN(t, filter->iterator);
        if (TRY_TEST(predicate_accepts(t, filter->function, item)) == wanted) return take(&item);
    }
}

static Value filter_next(Thread *t, Value self) { return filter_next_where(t, self, true); }

static Value filter_reduce(Thread *t, Value self, const Arg *args) {
    return reduction_of(t, self, TUPLE(t, AS(Filter, self)->function, AS(Filter, self)->iterator), VALUE_EMPTY);
}

static const Method filter_methods[] = {REDUCE_METHOD(filter_reduce), {0}};

ADAPTER_TYPE(filter_type, "filter", Filter,
             "An iterator of the items for which the function is true; or, if it is None, that are true themselves.",
             .fields = FIELDS(Filter, function, iterator),
             .constructor = {"filter(function, iterable, /)", filter_constructor}, .methods = filter_methods,
             .next = filter_next);
