// The built-in functions that drive an iterator.
#include "modules/builtins/builtins.h"
#include "object/attribute.h"
#include "object/equality.h"
#include "object/exception.h"
#include "object/iterators.h"
#include "object/list.h"
#include "object/name.h"
#include "object/reduce.h"
#include "object/str.h"
#include "object/upcalls.h"
#include "object/walk.h"
#include "vm/eval.h"

// any and all

static Value builtin_any(Thread *t, Value module, const Arg *args) {
    return iterable_find_truth(t, args[0].value, VALUE_TRUE);
}

static Value builtin_all(Thread *t, Value module, const Arg *args) {
    return iterable_find_truth(t, args[0].value, VALUE_FALSE);
}

// min and max

ALWAYS_INLINE int order_quickly(Value left, Value right) {
    int order = order_of_scalars(left, right);
    if (order != ORDER_UNDECIDED || comparing_of(left) == COMPARES_OTHERWISE) return order;
    return order_plainly(left, right);
}

ALWAYS_INLINE Value beats(Thread *t, CompareOp op, Value challenger, Value best) {
    int order = order_quickly(challenger, best);
    if (order == ORDER_UNDECIDED) return compare_test(t, op, challenger, best);
    return bool_from(op == OP_LESS ? order < 0 : order > 0);
}

// The first item that no other beats, or VALUE_EMPTY if there is none.
ALWAYS_INLINE Value best_item(Thread *t, CompareOp op, Value iterable, Value key) {
    SCOPED_WALK Walk walk = {0};
    TRY(walk_start(t, &walk, iterable));
    OWNED Value best = VALUE_EMPTY;
    OWNED Value best_rank = VALUE_EMPTY;
    for (;;) {
        OWNED Value item = TRY(walk_next(t, &walk));
        if (is_exhausted(item)) return take(&best);
        OWNED Value rank = is_none(key) ? retain(item) : TRY(CALL(t, key, item));
        if (is_empty(best) || TRY_TEST(beats(t, op, rank, best_rank))) {
            replace(&best, take(&item));
            replace(&best_rank, take(&rank));
        }
    }
}

// The same for a list or a tuple that is not empty, and no key. Only the best so far is held.
ALWAYS_INLINE Value best_in_sequence(Thread *t, CompareOp op, Value sequence) {
    OWNED Value best = retain(sequence_items(sequence)[0]);
    for (ssize_t i = 1; i < sequence_length(sequence); i++) {
        Value item = sequence_items(sequence)[i];
        int order = order_quickly(item, best);
        if (LIKELY(order != ORDER_UNDECIDED)) {
            if (op == OP_LESS ? order < 0 : order > 0) replace(&best, retain(item));
            continue;
        }
        OWNED Value held = retain(item);
        if (TRY_TEST(compare_test(t, op, held, best))) replace(&best, take(&held));
    }
    return take(&best);
}

ALWAYS_INLINE Value extreme(Thread *t, CompareOp op, const char *name, const Arg *args) {
    const Value *values = args[0].rest->values;
    size_t count = args[0].rest->count;
    Value key = args[1].value, fallback = args[2].value;
    if (count > 1 && is_none(key) && is_empty(fallback)) {
        Value best = values[0];
        for (size_t i = 1; i < count; i++) best = TRY_TEST(beats(t, op, values[i], best)) ? values[i] : best;
        return retain(best);
    }
    if (count == 0) return raise_error(t, &type_error_type, "%s expected at least 1 argument, got 0", name);
    if (count > 1 && !is_empty(fallback)) {
        return raise_error(t, &type_error_type, "Cannot specify a default for %s() with multiple positional arguments",
                           name);
    }
    OWNED Value candidates = count == 1 ? retain(values[0]) : TRY(tuple_from_values(t, values, count));
    bool is_sequence = is_exact_list(candidates) || is_exact_tuple(candidates);
    if (is_sequence && is_none(key) && sequence_length(candidates) > 0) return best_in_sequence(t, op, candidates);
    Value best = best_item(t, op, candidates, key);
    if (!is_empty(best)) return best;
    if (!is_empty(fallback)) return retain(fallback);
    return raise_error(t, &value_error_type, "%s() iterable argument is empty", name);
}

static Value builtin_min(Thread *t, Value module, const Arg *args) { return extreme(t, OP_LESS, "min", args); }
static Value builtin_max(Thread *t, Value module, const Arg *args) { return extreme(t, OP_GREATER, "max", args); }

// sum and sorted

static Value builtin_sum(Thread *t, Value module, const Arg *args) {
    return iterable_sum(t, args[0].value, args[1].value, VALUE_EMPTY);
}

static Value builtin_sorted(Thread *t, Value module, const Arg *args) {
    OWNED Value list = TRY(list_from_iterable(t, args[0].value));
    TRY(list_sort(t, list, args[1].value, args[2].flag));
    return take(&list);
}

// Iterators

static Value builtin_iter(Thread *t, Value module, const Arg *args) {
    Value source = args[0].value, sentinel = args[1].value;
    if (is_empty(sentinel)) return iter_open(t, source);
    if (!is_callable(source)) return raise_error(t, &type_error_type, "iter(v, w): v must be callable");
    return callable_iterator_new(t, source, sentinel);
}

static Value builtin_next(Thread *t, Value module, const Arg *args) {
    Value iterator = args[0].value, fallback = args[1].value;
    if (!is_iterator(iterator)) return raise_error(t, &type_error_type, "'%T' object is not an iterator", iterator);
    Value item = is_empty(fallback) ? table_of(iterator)->next(t, iterator) : iter_next(t, iterator);
    if (!is_exhausted(item)) return item;
    return is_empty(fallback) ? raise_stop_iteration(t, VALUE_NONE) : retain(fallback);
}

static Value builtin_aiter(Thread *t, Value module, const Arg *args) {
    Value iterable = args[0].value;
    if (!table_of(iterable)->async_iter) {
        return raise_error(t, &type_error_type, "'%T' object is not an async iterable", iterable);
    }
    OWNED Value iterator = TRY(table_of(iterable)->async_iter(t, iterable));
    if (table_of(iterator)->async_next) return take(&iterator);
    return raise_error(t, &type_error_type, "aiter() returned not an async iterator of type '%T'", iterator);
}

// anext(iterator, default): an awaitable that drives another, and gives the default in place of StopAsyncIteration.

typedef struct {
    Object header;
    Value awaitable, fallback;
} DefaultedAwaitable;

static Value substitute_default(Thread *t, Value self, Value outcome) {
    if (!is_error(outcome) || !error_catch(t, &stop_async_iteration_type)) return outcome;
    return raise_stop_iteration(t, AS(DefaultedAwaitable, self)->fallback);
}

static Value open_inner(Thread *t, Value self) {
    OWNED Value inner = TRY(awaitable_open(t, AS(DefaultedAwaitable, self)->awaitable));
    return is_iterator(inner) ? take(&inner) : table_of(inner)->await(t, inner);
}

static Value defaulted_next(Thread *t, Value self) {
    OWNED Value inner = TRY(open_inner(t, self));
    return substitute_default(t, self, table_of(inner)->next(t, inner));
}

static Value forward(Thread *t, Value self, Value name, const Value *values, size_t count) {
    OWNED Value inner = TRY(open_inner(t, self));
    OWNED Value method = TRY(attribute_get(t, inner, name));
    return substitute_default(t, self, call_vector(t, method, values, count, VALUE_EMPTY));
}

static Value defaulted_send(Thread *t, Value self, const Arg *args) {
    return forward(t, self, NAME(send), &args[0].value, 1);
}

static Value defaulted_throw(Thread *t, Value self, const Arg *args) {
    return forward(t, self, NAME(throw), args[0].rest->values, args[0].rest->count);
}

static Value defaulted_close(Thread *t, Value self, const Arg *args) { return forward(t, self, NAME(close), NULL, 0); }

static const Method defaulted_methods[] = {
    {"send($self, value, /)", defaulted_send, "Resume the awaitable with a value."},
    {"throw($self, /, *args)", defaulted_throw, "Raise an exception inside the awaitable."},
    {"close($self, /)", defaulted_close, "Raise GeneratorExit inside the awaitable."},
    {0},
};

static TypeTable defaulted_table = {
    .fields = FIELDS(DefaultedAwaitable, awaitable, fallback),
    .methods = defaulted_methods,
    .iter = iter_self,
    .await = iter_self,
    .next = defaulted_next,
};

STATIC_TYPE(defaulted_awaitable_type, .name = "anext_awaitable", .basic_size = sizeof(DefaultedAwaitable),
            .flags = TYPE_COLLECTED, .table = &defaulted_table);

static Value builtin_anext(Thread *t, Value module, const Arg *args) {
    Value iterator = args[0].value, fallback = args[1].value;
    if (!table_of(iterator)->async_next) {
        return raise_error(t, &type_error_type, "'%T' object is not an async iterator", iterator);
    }
    OWNED Value awaitable = TRY(table_of(iterator)->async_next(t, iterator));
    if (is_empty(fallback)) return take(&awaitable);
    DefaultedAwaitable *result = AS(DefaultedAwaitable, TRY(object_new(t, &defaulted_awaitable_type, 0)));
    result->awaitable = take(&awaitable);
    result->fallback = retain(fallback);
    return value_of(result);
}

const Method builtin_iteration_functions[] = {
    {"aiter(async_iterable, /)", builtin_aiter, "An asynchronous iterator over the argument."},
    {"all(iterable, /)", builtin_all, "Whether no item is false."},
    {"anext(aiterator, default=?, /)", builtin_anext,
     "An awaitable for the next item of an asynchronous iterator. A default stands in when there is none."},
    {"any(iterable, /)", builtin_any, "Whether some item is true."},
    {"iter(object, sentinel=?, /)", builtin_iter,
     "An iterator over the object; or, with a sentinel, one that calls the object until it returns that."},
    {"max(*args, key=None, default=?)", builtin_max,
     "max(iterable) or max(a, b, ...)\n\n"
     "The largest of an iterable's items, or of several arguments. A default stands in when there are none."},
    {"min(*args, key=None, default=?)", builtin_min,
     "min(iterable) or min(a, b, ...)\n\n"
     "The smallest of an iterable's items, or of several arguments. A default stands in when there are none."},
    {"next(iterator, default=?, /)", builtin_next, "The iterator's next item. A default stands in when there is none."},
    {"sorted(iterable, /, *, key=None, reverse: bool = False)", builtin_sorted,
     "A new list of the items in ascending order of key(item). Equal items keep their order.", WORDING_EXPECTED},
    {"sum(iterable, /, start=0)", builtin_sum, "start plus all the items, which are meant to be numbers."},
    {0},
};
