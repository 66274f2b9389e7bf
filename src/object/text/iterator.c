// The iterators of str, bytes and bytearray. Each is a SequenceIterator.
#include "object/int.h"
#include "object/iterators.h"
#include "object/text/text.h"
#include "object/tuple.h"

// Each type's length is in the same place, and a bytearray's may have changed since the last step.
ALWAYS_INLINE bool is_at_end(SequenceIterator *iterator) {
    if (LIKELY(!is_empty(iterator->sequence) && iterator->index < str_length(iterator->sequence))) return false;
    clear(&iterator->sequence);
    return true;
}

static Value next_char(Thread *t, Value self) {
    SequenceIterator *iterator = AS(SequenceIterator, self);
    return is_at_end(iterator) ? VALUE_EXHAUSTED : str_from_char(t, str_char_at(iterator->sequence, iterator->index++));
}

static Value next_ascii_char(Thread *t, Value self) {
    SequenceIterator *iterator = AS(SequenceIterator, self);
    if (is_at_end(iterator)) return VALUE_EXHAUSTED;
    return str_from_char(t, (uint8_t)ascii_str_data(iterator->sequence)[iterator->index++]);
}

static Value next_byte(Thread *t, Value self) {
    SequenceIterator *iterator = AS(SequenceIterator, self);
    if (is_at_end(iterator)) return VALUE_EXHAUSTED;
    Value sequence = iterator->sequence;
    const char *data = is_bytes(sequence) ? bytes_data(sequence) : bytearray_data(sequence);
    return small_int((uint8_t)data[iterator->index++]);
}

static Value iterator_length_hint(Thread *t, Value self, const Arg *args) {
    SequenceIterator *iterator = AS(SequenceIterator, self);
    return small_int(is_empty(iterator->sequence) ? 0 : MAX(str_length(iterator->sequence) - iterator->index, 0));
}

static Value iterator_reduce(Thread *t, Value self, const Arg *args) {
    SequenceIterator *iterator = AS(SequenceIterator, self);
    OWNED Value reduced = TRY(iterator_reduce_at(t, &iterator->sequence, &iterator->index));
    if (!is_empty(iterator->sequence) || table_of(self)->next == next_byte) return take(&reduced);
    return TUPLE_OWNED(t, retain(tuple_items(reduced)[0]), TUPLE(t, EMPTY_STR));
}

static Value iterator_set_state(Thread *t, Value self, const Arg *args) {
    ssize_t index;
    TRY(iterator_state_to_index(t, args[0].value, &index));
    SequenceIterator *iterator = AS(SequenceIterator, self);
    if (!is_empty(iterator->sequence)) iterator->index = MAX(0, MIN(index, str_length(iterator->sequence)));
    return VALUE_NONE;
}

static const Method iterator_methods[] = {
    LENGTH_HINT_METHOD(iterator_length_hint),
    REDUCE_METHOD(iterator_reduce),
    SET_STATE_METHOD(iterator_set_state),
    {0},
};

#define TEXT_ITERATOR(identifier, next_item)                                                       \
    static TypeTable identifier##_table = {.fields = FIELDS(SequenceIterator, sequence, sequence), \
                                           .methods = iterator_methods,                            \
                                           .iter = iter_self,                                      \
                                           .next = (next_item)};                                   \
    STATIC_TYPE(identifier##_type, .name = #identifier, .basic_size = sizeof(SequenceIterator),    \
                .flags = TYPE_COLLECTED, .table = &identifier##_table)

TEXT_ITERATOR(str_ascii_iterator, next_ascii_char);
TEXT_ITERATOR(str_iterator, next_char);
TEXT_ITERATOR(bytes_iterator, next_byte);
TEXT_ITERATOR(bytearray_iterator, next_byte);

Value text_iter(Thread *t, Value self) {
    Type *type;
    if (is_str(self)) {
        type = str_is_ascii(self) && as_str(self)->is_compact ? &str_ascii_iterator_type : &str_iterator_type;
    } else {
        type = is_bytes(self) ? &bytes_iterator_type : &bytearray_iterator_type;
    }
    return value_of(TRY_ALLOCATE(t, sequence_iterator_allocate(type, self)));
}
