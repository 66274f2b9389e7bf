// collections._tuplegetter.
#include "object/tuple_getter.h"

#include "object/int.h"
#include "object/iterators/adapter.h"
#include "object/str.h"

static Value getter_constructor(Thread *t, Value type, const Arg *args) {
    Value self = TRY(object_new(t, as_type(type), 0));
    AS(TupleGetter, self)->index = args[0].index;
    AS(TupleGetter, self)->doc = retain(args[1].value);
    return self;
}

static Value getter_get(Thread *t, Value self, Value instance, Value owner) {
    ssize_t index = AS(TupleGetter, self)->index;
    if (!is_given(instance)) return retain(self);
    if (UNLIKELY(!is_tuple(instance))) {
        return raise_error(t, &type_error_type,
                           "descriptor for index '%zd' for tuple subclasses doesn't apply to '%T' object", index,
                           instance);
    }
    if ((size_t)index >= (size_t)tuple_length(instance)) {
        return raise_error(t, &index_error_type, "tuple index out of range");
    }
    return retain(tuple_items(instance)[index]);
}

static Value getter_set(Thread *t, Value self, Value instance, Value value) {
    return raise_error(t, &attribute_error_type, "can't %s attribute", is_empty(value) ? "delete" : "set");
}

static Value getter_arguments(Thread *t, Value self) {
    return TUPLE_OWNED(t, int_from(t, AS(TupleGetter, self)->index), retain_or_none(AS(TupleGetter, self)->doc));
}

static Value getter_repr(Thread *t, Value self) {
    OWNED Value arguments = TRY(getter_arguments(t, self));
    return str_format(t, "_tuplegetter%R", arguments);
}

static Value getter_reduce(Thread *t, Value self, const Arg *args) {
    return reduction_of(t, self, getter_arguments(t, self), VALUE_EMPTY);
}

static const Method getter_methods[] = {REDUCE_METHOD(getter_reduce), {0}};
static const Member getter_members[] = {{"__doc__", MEMBER_VALUE, offsetof(TupleGetter, doc), WRITABLE}, {0}};

static TypeTable getter_table = {
    .fields = FIELDS(TupleGetter, doc, doc),
    .constructor = {"_tuplegetter(index: index, doc, /)", getter_constructor},
    .methods = getter_methods,
    .members = getter_members,
    .repr = getter_repr,
    .descriptor_get = getter_get,
    .descriptor_set = getter_set,
};

STATIC_TYPE(tuple_getter_type, .name = "collections._tuplegetter", .basic_size = sizeof(TupleGetter),
            .flags = TYPE_COLLECTED, .table = &getter_table);
