// The _collections module, and the loop that fills a Counter.
#include "object/module.h"

#include "modules/collections/collections.h"
#include "object/attribute.h"
#include "object/dict.h"
#include "object/equality.h"
#include "object/iterators/adapter.h"
#include "object/name.h"
#include "object/tuple_getter.h"

static bool inherits_from_dict(Value mapping, Value name) {
    return same(type_lookup(type_of(mapping), name), type_lookup(&dict_type, name));
}

// Consumes `count`, which is VALUE_EMPTY for an item not seen before.
static Value one_more_than(Thread *t, Value count) {
    OWNED Value held = TRY(count);
    if (is_empty(held)) return small_int(1);
    return is_small_int(held) ? int_from(t, small_int_value(held) + 1)
                              : binary_operation(t, OP_ADD, held, small_int(1));
}

static Value count_into_dict(Thread *t, Value dict, Value iterator) {
    FOR_EACH(t, item, iterator) {
        Hash hash;
        TRY(hash_quickly(t, item, &hash));
        Value *cell;
        TRY(dict_locate(t, dict, item, hash, &cell));
        if (cell && !as_dict(dict)->layout && is_small_int(*cell) && small_int_value(*cell) < SMALL_INT_MAX) {
            *cell = small_int(small_int_value(*cell) + 1);
            continue;
        }
        OWNED Value count = TRY(one_more_than(t, cell ? retain(*cell) : VALUE_EMPTY));
        TRY(dict_set_hashed(t, dict, item, hash, count));
    }
    return VALUE_NONE;
}

static Value count_elements(Thread *t, Value module, const Arg *args) {
    Value mapping = args[0].value;
    OWNED Value iterator = TRY(iter_open(t, args[1].value));
    if (is_dict(mapping) && inherits_from_dict(mapping, NAME(get)) && inherits_from_dict(mapping, NAME(__setitem__))) {
        return count_into_dict(t, mapping, iterator);
    }
    OWNED Value get = TRY(attribute_get(t, mapping, NAME(get)));
    FOR_EACH(t, item, iterator) {
        OWNED Value count = TRY(one_more_than(t, CALL(t, get, item, small_int(0))));
        TRY(item_set(t, mapping, item, count));
    }
    return VALUE_NONE;
}

static Value collections_populate(Thread *t, Value module) {
    static Type *const types[] = {&deque_type,        &deque_iterator_type, &deque_reverse_iterator_type,
                                  &default_dict_type, &ordered_dict_type,   &tuple_getter_type};
    for (size_t i = 0; i < COUNT_OF(types); i++) TRY(module_add_type(t, module, types[i]));
    return VALUE_NONE;
}

static const Method collections_functions[] = {
    {"_count_elements(mapping, iterable, /)", count_elements, "Add one to mapping[item] for each item of iterable."},
    {0},
};

NATIVE_MODULE(_collections, .doc = "The containers of the collections module that are written in C.",
              .functions = collections_functions, .populate = collections_populate);
