// collections.defaultdict.
#include "modules/collections/collections.h"
#include "object/dict.h"
#include "object/error.h"
#include "object/generic_alias.h"
#include "object/iterators.h"
#include "object/name.h"
#include "object/str.h"
#include "object/tuple.h"

typedef struct {
    Dict dict;
    Value factory;  // None or empty if there is none.
} DefaultDict;

static Value factory_of(Value self) { return retain_or_none(AS(DefaultDict, self)->factory); }

static Value default_dict_initialize(Thread *t, Value self, const Value *values, size_t count, Value names) {
    size_t own_count = MIN(count, 1);
    Value factory = own_count > 0 ? values[0] : VALUE_NONE;
    if (!is_none(factory) && !is_callable(factory)) {
        return raise_error(t, &type_error_type, "first argument must be callable or None");
    }
    replace(&AS(DefaultDict, self)->factory, retain(factory));
    if (count == own_count && is_empty(names)) return VALUE_NONE;
    return dict_type.table->initialize(t, self, values + own_count, count - own_count, names);
}

static Value method_missing(Thread *t, Value self, const Arg *args) {
    OWNED Value factory = factory_of(self);
    if (is_none(factory)) return raise_with(t, &key_error_type, args[0].value);
    OWNED Value value = TRY(call_vector(t, factory, NULL, 0, VALUE_EMPTY));
    TRY(item_set(t, self, args[0].value, value));
    return take(&value);
}

// One of the same class and with the same factory as `model`.
static Value new_like(Thread *t, Value model, Value items) {
    OWNED Value factory = factory_of(model);
    return CALL(t, value_of(type_of(model)), factory, items);
}

static Value method_copy(Thread *t, Value self, const Arg *args) { return new_like(t, self, self); }

static Value default_dict_or(Thread *t, Value left, Value right) {
    if (!is_dict(left) || !is_dict(right)) return VALUE_NOT_IMPLEMENTED;
    OWNED Value result = TRY(new_like(t, is_instance_of(left, &default_dict_type) ? left : right, left));
    if (!is_dict(result)) return raise_error(t, &type_error_type, "a defaultdict was expected, not %T", result);
    TRY(dict_merge(t, result, right, MERGE_OVERRIDE));
    return take(&result);
}

static Value method_reduce(Thread *t, Value self, const Arg *args) {
    OWNED Value factory = factory_of(self);
    OWNED Value arguments = is_none(factory) ? EMPTY_TUPLE : TRY(TUPLE(t, factory));
    OWNED Value items = TRY(CALL_METHOD(t, self, NAME(items)));
    OWNED Value iterator = TRY(iter_open(t, items));
    return TUPLE(t, value_of(type_of(self)), arguments, VALUE_NONE, VALUE_NONE, iterator);
}

// The factory may be a method of the dict itself.
static Value repr_factory(Thread *t, Value self) {
    OWNED Value factory = factory_of(self);
    if (TRY_TEST(repr_enter(t, factory))) return str_from_c(t, "...");
    Value text = repr_of(t, factory);
    repr_leave(t, factory);
    return text;
}

static Value default_dict_repr(Thread *t, Value self) {
    OWNED Value items = TRY(dict_repr(t, self));
    OWNED Value factory = TRY(repr_factory(t, self));
    OWNED Value name = TRY(type_short_name(t, type_of(self)));
    return str_format(t, "%U(%U, %U)", name, factory, items);
}

static const Method default_dict_methods[] = {
    {"__missing__($self, key, /)", method_missing, "Store what the factory makes under key, and return it."},
    {"copy($self, /)", method_copy, "Return a new defaultdict with the same factory and items."},
    {"__copy__($self, /)", method_copy, "Return a new defaultdict with the same factory and items."},
    REDUCE_METHOD(method_reduce),
    CLASS_GETITEM_METHOD,
    {0},
};

static const Member default_dict_members[] = {
    {"default_factory", MEMBER_VALUE, offsetof(DefaultDict, factory), WRITABLE, "What makes the missing values."},
    {0},
};

static TypeTable default_dict_table = {
    .fields = FIELDS(DefaultDict, factory, factory),
    .initialize = default_dict_initialize,
    .methods = default_dict_methods,
    .members = default_dict_members,
    .repr = default_dict_repr,
    .binary = {[OP_OR] = default_dict_or},
};

STATIC_TYPE(default_dict_type, .name = "collections.defaultdict", .base = &dict_type, .basic_size = sizeof(DefaultDict),
            .flags = TYPE_COLLECTED | TYPE_SUBCLASSABLE,
            .doc = "defaultdict(default_factory=None, /, ...)\n\n"
                   "A dict in which reading a missing key stores default_factory() under it.\n"
                   "The other arguments are those of dict.",
            .table = &default_dict_table);
