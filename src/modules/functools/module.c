// _functools: reduce and cmp_to_key. partial and the cache behind lru_cache have files of their own.
#include "object/module.h"

#include "modules/functools/functools.h"
#include "object/builtin_function.h"
#include "object/error.h"
#include "object/heap.h"
#include "object/iterators.h"
#include "object/str.h"

static Value functools_reduce(Thread *t, Value module, const Arg *args) {
    OWNED Value iterator = iter_open(t, args[1].value);
    if (is_error(iterator)) {
        if (!error_catch(t, &type_error_type)) return VALUE_ERROR;
        return raise_error(t, &type_error_type, "reduce() arg 2 must support iteration");
    }
    OWNED Value total = retain(args[2].value);
    FOR_EACH(t, item, iterator) {
        replace(&total, is_empty(total) ? retain(item) : TRY(CALL(t, args[0].value, total, item)));
    }
    if (is_empty(total)) return raise_error(t, &type_error_type, "reduce() of empty iterable with no initial value");
    return take(&total);
}

// What cmp_to_key gives has no object. Calling it gives a key, which has one.
typedef struct {
    Object header;
    Value comparison, object;
} Key;

extern Type comparison_key_type;

static Value key_new(Thread *t, Value comparison, Value object) {
    Key *key = TRY_ALLOCATE(t, object_allocate(SPACE_COLLECTED, &comparison_key_type, sizeof(Key)));
    key->comparison = retain(comparison);
    key->object = retain(object);
    return value_of(key);
}

static Value key_wrap(Thread *t, Value self, const Arg *args) {
    return key_new(t, AS(Key, self)->comparison, args[0].value);
}

static Value key_call(Thread *t, Value self, const Value *values, size_t count, Value names) {
    static const Method method = {"K(obj)", key_wrap};
    static const Signature *signature;
    return method_call(t, &method, &signature, self, values, count, names);
}

static Value key_compare(Thread *t, Value self, Value other, CompareOp op) {
    if (!has_type(other, &comparison_key_type)) {
        return raise_error(t, &type_error_type, "other argument must be K instance");
    }
    OWNED Value left = retain(AS(Key, self)->object);
    OWNED Value right = retain(AS(Key, other)->object);
    if (is_empty(left) || is_empty(right)) return raise_error(t, &attribute_error_type, "object");
    OWNED Value order = TRY(CALL(t, AS(Key, self)->comparison, left, right));
    if (is_small_int(order)) return compare_test(t, op, order, small_int(0));
    return compare_operation(t, op, order, small_int(0));
}

static Value key_get_text_signature(Thread *t, Value self) { return str_from_c(t, "(obj)"); }

static const Getter key_getters[] = {
    {"__text_signature__", key_get_text_signature},
    {0},
};

static const Member key_members[] = {
    {"obj", MEMBER_VALUE, offsetof(Key, object), WRITABLE, "The value that the key stands for."},
    {0},
};

static TypeTable key_table = {
    .fields = FIELDS(Key, comparison, object),
    .getters = key_getters,
    .members = key_members,
    .compare = key_compare,
    .call = key_call,
};

STATIC_TYPE(comparison_key_type, .name = "functools.KeyWrapper", .basic_size = sizeof(Key), .flags = TYPE_COLLECTED,
            .table = &key_table);

static Value functools_cmp_to_key(Thread *t, Value module, const Arg *args) {
    return key_new(t, args[0].value, VALUE_EMPTY);
}

static const Method functools_functions[] = {
    {"reduce(function, iterable, initial=?, /)", functools_reduce,
     "Combine the items from left to right with a function of two arguments, starting from initial if it is given."},
    {"cmp_to_key(mycmp)", functools_cmp_to_key,
     "Make a key function from one that compares two values and gives a negative number, zero or a positive one."},
    {0},
};

static Value functools_populate(Thread *t, Value module) {
    TRY(module_add_type(t, module, &partial_type));
    return module_add_type(t, module, &lru_cache_type);
}

NATIVE_MODULE(_functools, .doc = "The native parts of functools.", .functions = functools_functions,
              .populate = functools_populate);
