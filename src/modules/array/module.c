// The `array` module, and the iterator over an array.
#include "object/module.h"

#include "modules/array/array.h"
#include "object/int.h"
#include "object/iterators.h"
#include "object/name.h"
#include "object/str.h"
#include "object/tuple.h"
#include "object/upcalls.h"

static Value iterator_next(Thread *t, Value iterator) {
    SequenceIterator *self = AS(SequenceIterator, iterator);
    if (is_empty(self->sequence)) return VALUE_EXHAUSTED;
    if (self->index < as_array(self->sequence)->length) return array_item(t, as_array(self->sequence), self->index++);
    clear(&self->sequence);
    return VALUE_EXHAUSTED;
}

static Value iterator_reduce(Thread *t, Value iterator, const Arg *args) {
    const SequenceIterator *self = AS(SequenceIterator, iterator);
    return iterator_reduce_at(t, &self->sequence, &self->index);
}

static Value iterator_set_state(Thread *t, Value iterator, const Arg *args) {
    SequenceIterator *self = AS(SequenceIterator, iterator);
    if (!is_empty(self->sequence)) self->index = MIN(MAX(args[0].index, 0), as_array(self->sequence)->length);
    return VALUE_NONE;
}

static const Method iterator_methods[] = {
    {"__reduce__($self, /)", iterator_reduce, "Describe the iterator for pickle."},
    {"__setstate__($self, state: index, /)", iterator_set_state, "Move to a position, when being unpickled."},
    {0},
};

static TypeTable iterator_table = {
    .fields = FIELDS(SequenceIterator, sequence, sequence),
    .methods = iterator_methods,
    .iter = iter_self,
    .next = iterator_next,
};

STATIC_TYPE(array_iterator_type, .name = "array.arrayiterator", .basic_size = sizeof(SequenceIterator),
            .flags = TYPE_COLLECTED, .table = &iterator_table);

static const Method array_functions[] = {
    {"_array_reconstructor(arraytype, typecode, mformat_code: int, items, /)", array_reconstruct,
     "Rebuild a pickled array, which may come from a different kind of machine."},
    {0},
};

static Value array_populate(Thread *t, Value module) {
    TRY(module_add_type(t, module, &array_type));
    TRY(module_add(t, module, "ArrayType", value_of(&array_type)));
    TRY(module_add(t, module, "typecodes", str_from_c(t, "bBuhHiIlLqQfd")));
    OWNED Value mutable_sequence = TRY(import_attribute(t, "_collections_abc", NAME(MutableSequence)));
    TRY_DISCARD(CALL_METHOD(t, mutable_sequence, NAME(register), value_of(&array_type)));
    return VALUE_NONE;
}

NATIVE_MODULE(array, .doc = "Compact sequences of numbers of one C type.", .functions = array_functions,
              .populate = array_populate);
