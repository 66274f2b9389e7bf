// Pickling the built-in kinds of value. Any call to `save` may run Python code that changes the container being
// written, so each item is held while it is saved, and lengths are read afresh.
#include "modules/pickle/writer.h"
#include "object/codec.h"
#include "object/float.h"
#include "object/int.h"
#include "object/number_format.h"
#include "object/set.h"

// How many items the unpickler is made to hold on its stack at once.
enum { BATCH_SIZE = 1000 };

// The memo

// `opcodes` are for a line of text, one byte and four.
ALWAYS_INLINE void write_memo_number(Writer *w, const uint8_t opcodes[3], size_t number) {
    if (w->protocol < PROTOCOL_BINARY) {
        write_formatted(w, "%c%zu\n", opcodes[0], number);
    } else if (number <= UINT8_MAX) {
        write_numbered(w, opcodes[1], 1, number);
    } else {
        write_numbered(w, opcodes[2], sizeof(uint32_t), number);
    }
}

Value save_remember(Writer *w, Value object) {
    if (w->is_fast) return VALUE_NONE;
    size_t number = w->memo->count + w->unlisted_count;
    if (number > UINT32_MAX) return raise_error(w->t, pickling_error, "memo id too large for LONG_BINPUT");
    if (w->protocol >= PROTOCOL_FRAMES) {
        write_byte(w, PICKLE_PUT_NEXT);
    } else {
        write_memo_number(w, (const uint8_t[]){PICKLE_PUT_TEXT, PICKLE_PUT_1, PICKLE_PUT_4}, number);
    }
    if (!is_empty(object)) return identity_table_set(w->t, w->memo, object, number);
    w->unlisted_count++;
    return VALUE_NONE;
}

bool save_reference(Writer *w, Value object) {
    const IdentityEntry *entry = identity_table_find(w->memo, object);
    if (entry) write_memo_number(w, (const uint8_t[]){PICKLE_GET_TEXT, PICKLE_GET_1, PICKLE_GET_4}, entry->number);
    return entry != NULL;
}

// Numbers

static void save_bool(Writer *w, bool flag) {
    if (w->protocol >= PROTOCOL_NEW_OBJECT) {
        write_byte(w, flag ? PICKLE_TRUE : PICKLE_FALSE);
    } else {
        write_line(w, PICKLE_INT_TEXT, flag ? "01" : "00", 2);
    }
}

// In two's complement, in as few bytes as hold it.
static Value save_big_int(Writer *w, Value number) {
    Thread *t = w->t;
    if (w->protocol < PROTOCOL_NEW_OBJECT) {
        OWNED Value text = TRY(str_format(t, "%RL", number));
        write_line(w, PICKLE_BIG_INT_TEXT, str_data(text), str_length(text));
        return VALUE_NONE;
    }
    OWNED Value magnitude = int_sign(number) < 0 ? TRY(int_invert(t, number)) : retain(number);
    size_t size = int_bit_length(magnitude) / CHAR_BIT + 1;
    if (size > INT32_MAX) return raise_error(t, &overflow_error_type, "int too large to pickle");
    if (size <= UINT8_MAX) {
        write_numbered(w, PICKLE_BIG_INT_1, 1, size);
    } else {
        write_numbered(w, PICKLE_BIG_INT_4, sizeof(uint32_t), size);
    }
    if (!str_builder_reserve(w->out, size, 0)) return raise_memory_error(t);
    w->out->length += size;
    return int_to_bytes(t, number, writer_end(w) - size, size, true, true);
}

ALWAYS_INLINE Value save_int(Writer *w, Value value) {
    int64_t number = small_int_value(value);
    if ((!is_small_int(value) && !int_fits_int64(value, &number)) || number != (int32_t)number) {
        return save_big_int(w, value);
    }
    if (w->protocol < PROTOCOL_BINARY) {
        write_formatted(w, "%c%d\n", PICKLE_INT_TEXT, (int)number);
    } else if (number == (uint8_t)number) {
        write_numbered(w, PICKLE_INT_1, 1, number);
    } else if (number == (uint16_t)number) {
        write_numbered(w, PICKLE_INT_2, sizeof(uint16_t), number);
    } else {
        write_numbered(w, PICKLE_INT_4, sizeof(uint32_t), number);
    }
    return VALUE_NONE;
}

static void save_float(Writer *w, double number) {
    if (w->protocol < PROTOCOL_BINARY) {
        char text[DOUBLE_REPR_SIZE];
        write_line(w, PICKLE_FLOAT_TEXT, text, double_repr(number, text));
        return;
    }
    uint64_t bits;
    memcpy(&bits, &number, sizeof bits);
    write_numbered(w, PICKLE_FLOAT, sizeof bits, __builtin_bswap64(bits));
}

// Text and bytes

static void write_escaped(Writer *w, Value text) {
    enum { END_OF_FILE_ON_DOS = 0x1A };
    write_byte(w, PICKLE_STR_TEXT);
    for (ssize_t i = 0; i < str_length(text); i++) {
        uint32_t character = str_char_at(text, i);
        if (character > MAX_BMP) {
            write_formatted(w, "\\U%08x", character);
        } else if (character > MAX_LATIN1 || character == '\\' || character == '\0' || character == '\n' ||
                   character == '\r' || character == END_OF_FILE_ON_DOS) {
            write_formatted(w, "\\u%04x", character);
        } else {
            write_byte(w, character);
        }
    }
    write_byte(w, '\n');
}

static Value write_utf8(Writer *w, const char *data, size_t length, Value source) {
    bool has_all_sizes = w->protocol >= PROTOCOL_FRAMES;
    if (length <= UINT8_MAX && has_all_sizes) {
        write_numbered(w, PICKLE_STR_1, 1, length);
        write_data(w, data, length);
        return VALUE_NONE;
    }
    if (length <= UINT32_MAX) return write_sized(w, PICKLE_STR_4, sizeof(uint32_t), data, length, source);
    if (has_all_sizes) return write_sized(w, PICKLE_STR_8, sizeof(uint64_t), data, length, source);
    return raise_error(w->t, &overflow_error_type,
                       "serializing a string larger than 4 GiB requires pickle protocol 4 or higher");
}

static Value save_str(Writer *w, Value text) {
    if (w->protocol < PROTOCOL_BINARY) {
        write_escaped(w, text);
    } else if (str_is_ascii(text)) {
        TRY(write_utf8(w, str_data(text), str_length(text), VALUE_EMPTY));
    } else {
        OWNED Value utf8 = TRY(str_to_utf8(w->t, text, "surrogatepass"));
        TRY(write_utf8(w, bytes_data(utf8), bytes_length(utf8), utf8));
    }
    return save_remember(w, text);
}

// `object` is what holds the data.
static Value save_bytes_data(Writer *w, Value object, const void *data, size_t length) {
    if (length <= UINT8_MAX) {
        TRY(write_sized(w, PICKLE_BYTES_1, 1, data, length, object));
    } else if (length <= UINT32_MAX) {
        TRY(write_sized(w, PICKLE_BYTES_4, sizeof(uint32_t), data, length, object));
    } else if (w->protocol >= PROTOCOL_FRAMES) {
        TRY(write_sized(w, PICKLE_BYTES_8, sizeof(uint64_t), data, length, object));
    } else {
        return raise_error(w->t, &overflow_error_type,
                           "serializing a bytes object larger than 4 GiB requires pickle protocol 4 or higher");
    }
    return save_remember(w, object);
}

static Value save_bytearray_data(Writer *w, Value object, const void *data, size_t length) {
    TRY(write_sized(w, PICKLE_BYTEARRAY_8, sizeof(uint64_t), data, length, object));
    return save_remember(w, object);
}

// Before protocol 3, bytes travel as a str that is encoded on arrival.
static Value save_bytes(Writer *w, Value bytes) {
    Thread *t = w->t;
    if (w->protocol >= PROTOCOL_BYTES) return save_bytes_data(w, bytes, bytes_data(bytes), bytes_length(bytes));
    if (bytes_length(bytes) == 0) return save_as_call(w, bytes, value_of(&bytes_type), EMPTY_TUPLE);
    OWNED Value encode = TRY(import_attribute(t, "_codecs", NAME(encode)));
    return save_as_call(w, bytes, encode,
                        TUPLE_OWNED(t, str_from_chars(t, 1, bytes_data(bytes), bytes_length(bytes)), NAME(latin1)));
}

static Value save_bytearray(Writer *w, Value array) {
    size_t length = bytearray_length(array);
    if (w->protocol >= PROTOCOL_BUFFERS) return save_bytearray_data(w, array, bytearray_data(array), length);
    Value arguments = length == 0 ? EMPTY_TUPLE : TUPLE_OWNED(w->t, bytes_from(w->t, bytearray_data(array), length));
    return save_as_call(w, array, value_of(&bytearray_type), arguments);
}

static Value save_pickle_buffer(Writer *w, Value buffer) {
    Thread *t = w->t;
    if (w->protocol < PROTOCOL_BUFFERS) {
        return raise_error(t, pickling_error, "PickleBuffer can only be pickled with protocol >= 5");
    }
    // A view of its own, since the callback may release the PickleBuffer.
    SCOPED_VIEW BufferView view = {0};
    TRY(buffer_view_acquire(t, buffer, &view, BUFFER_FULL_READ_ONLY));
    if (view.suboffsets || !buffer_view_is_contiguous(&view, 'A')) {
        return raise_error(t, pickling_error,
                           "PickleBuffer can not be pickled when pointing to a non-contiguous buffer");
    }
    OWNED Value is_in_band = is_empty(w->buffer_callback) ? VALUE_TRUE : TRY(CALL(t, w->buffer_callback, buffer));
    if (TRY_TEST(truth_of(t, is_in_band))) {
        return (view.is_read_only ? save_bytes_data : save_bytearray_data)(w, buffer, view.data, view.length);
    }
    write_byte(w, PICKLE_NEXT_BUFFER);
    if (view.is_read_only) write_byte(w, PICKLE_READ_ONLY_BUFFER);
    return VALUE_NONE;
}

// Containers

ALWAYS_INLINE Value save_held(Writer *w, Value item) {
    OWNED Value held = retain(item);
    return save(w, held);
}

// A tuple or frozenset is built after its items. If one of them led back to it, it has been built already, and the
// items are dropped: all at once if they stand on a mark, or else `pop_count` of them.
static Value finish_immutable(Writer *w, Value object, int opcode, size_t pop_count) {
    if (!identity_table_find(w->memo, object)) {
        write_byte(w, opcode);
        return save_remember(w, object);
    }
    if (pop_count == 0) write_byte(w, PICKLE_POP_TO_MARK);
    str_builder_append_repeated(w->out, PICKLE_POP, pop_count);
    save_reference(w, object);
    return VALUE_NONE;
}

static Value save_tuple(Writer *w, Value tuple) {
    enum { LONGEST_SHORT_TUPLE = 3 };
    size_t length = tuple_length(tuple);
    bool is_binary = w->protocol >= PROTOCOL_BINARY;
    if (length == 0) {
        if (!is_binary) write_byte(w, PICKLE_MARK);
        write_byte(w, is_binary ? PICKLE_EMPTY_TUPLE : PICKLE_TUPLE);
        return VALUE_NONE;
    }
    bool is_short = length <= LONGEST_SHORT_TUPLE && w->protocol >= PROTOCOL_NEW_OBJECT;
    if (!is_short) write_byte(w, PICKLE_MARK);
    for (size_t i = 0; i < length; i++) TRY(save(w, tuple_items(tuple)[i]));
    if (is_short) return finish_immutable(w, tuple, PICKLE_TUPLE_OF_ONE + (int)length - 1, length);
    return finish_immutable(w, tuple, PICKLE_TUPLE, is_binary ? 0 : length + 1);
}

static Value save_iterated_item(Writer *w, Value item, bool is_pair) {
    if (!is_pair) return save(w, item);
    if (!is_tuple(item) || tuple_length(item) != 2) {
        return raise_error(w->t, &type_error_type, "dict items iterator must return 2-tuples");
    }
    TRY(save(w, tuple_items(item)[0]));
    return save(w, tuple_items(item)[1]);
}

// It reads one item ahead, since a batch of one needs no mark.
Value save_iterated(Writer *w, Value iterator, bool has_pairs) {
    size_t batch_size = w->protocol >= PROTOCOL_BINARY ? BATCH_SIZE : 1;
    for (size_t count = batch_size; count == batch_size;) {
        OWNED Value item = TRY(iter_next(w->t, iterator));
        if (is_exhausted(item)) break;
        OWNED Value next = batch_size > 1 ? TRY(iter_next(w->t, iterator)) : VALUE_EXHAUSTED;
        if (!is_exhausted(next)) write_byte(w, PICKLE_MARK);
        TRY(save_iterated_item(w, item, has_pairs));
        for (count = 1; !is_exhausted(next);) {
            TRY(save_iterated_item(w, next, has_pairs));
            replace(&next, ++count < batch_size ? TRY(iter_next(w->t, iterator)) : VALUE_EXHAUSTED);
        }
        if (has_pairs) {
            write_byte(w, count == 1 ? PICKLE_SET_ITEM : PICKLE_SET_ITEMS);
        } else {
            write_byte(w, count == 1 ? PICKLE_APPEND : PICKLE_APPEND_MANY);
        }
    }
    return VALUE_NONE;
}

static Value save_list_items(Writer *w, Value list) {
    if (w->protocol < PROTOCOL_BINARY || list_length(list) == 1) {
        for (ssize_t i = 0; i < list_length(list); i++) {
            TRY(save_held(w, list_items(list)[i]));
            write_byte(w, PICKLE_APPEND);
        }
        return VALUE_NONE;
    }
    for (ssize_t i = 0; i < list_length(list);) {
        write_byte(w, PICKLE_MARK);
        for (ssize_t end = i + BATCH_SIZE; i < end && i < list_length(list); i++) {
            TRY(save_held(w, list_items(list)[i]));
        }
        write_byte(w, PICKLE_APPEND_MANY);
    }
    return VALUE_NONE;
}

// A full batch is always followed by another, even an empty one.
static Value save_dict_items(Writer *w, Value dict) {
    ssize_t length = dict_length(dict);
    bool is_batched = w->protocol >= PROTOCOL_BINARY && length > 1;
    size_t position = 0;
    for (size_t count = BATCH_SIZE; count == BATCH_SIZE;) {
        if (is_batched) write_byte(w, PICKLE_MARK);
        Value key, value;
        for (count = 0; count < BATCH_SIZE && dict_next(dict, &position, &key, &value); count++) {
            OWNED Value held = retain(value);
            TRY(save_held(w, key));
            TRY(save(w, held));
            if (!is_batched) write_byte(w, PICKLE_SET_ITEM);
        }
        if (is_batched) write_byte(w, PICKLE_SET_ITEMS);
        if (dict_length(dict) != length) {
            return raise_error(w->t, &runtime_error_type, "dictionary changed size during iteration");
        }
    }
    return VALUE_NONE;
}

static Value save_list_or_dict(Writer *w, Value container, bool is_list) {
    if (w->protocol < PROTOCOL_BINARY) {
        write_byte(w, PICKLE_MARK);
        write_byte(w, is_list ? PICKLE_LIST : PICKLE_DICT);
    } else {
        write_byte(w, is_list ? PICKLE_EMPTY_LIST : PICKLE_EMPTY_DICT);
    }
    TRY(save_remember(w, container));
    return is_list ? save_list_items(w, container) : save_dict_items(w, container);
}

static NOINLINE Value save_unless_cyclic(Writer *w, Value container, bool is_list) {
    for (const Nesting *open = w->nesting; open; open = open->outer) {
        if (!same(open->container, container)) continue;
        return raise_error(w->t, &value_error_type,
                           "fast mode: can't pickle cyclic objects including object type %T at %p", container,
                           as_object(container));
    }
    Nesting nesting = {container, w->nesting};
    w->nesting = &nesting;
    Value result = save_list_or_dict(w, container, is_list);
    w->nesting = nesting.outer;
    return result;
}

// Saves up to `most` items from `*position` on, and counts them.
static Value save_set_items(Writer *w, Value set, size_t *position, size_t most, size_t *count) {
    write_byte(w, PICKLE_MARK);
    Value item;
    for (*count = 0; *count < most && set_next(set, position, &item); ++*count) TRY(save_held(w, item));
    return VALUE_NONE;
}

static Value save_set(Writer *w, Value set) {
    if (w->protocol < PROTOCOL_FRAMES) {
        return save_as_call(w, set, value_of(type_of(set)), TUPLE_OWNED(w->t, list_from_iterable(w->t, set)));
    }
    size_t position = 0, count;
    if (is_exact_frozenset(set)) {
        TRY(save_set_items(w, set, &position, SIZE_MAX, &count));
        return finish_immutable(w, set, PICKLE_FROZENSET, 0);
    }
    write_byte(w, PICKLE_EMPTY_SET);
    TRY(save_remember(w, set));
    ssize_t length = set_length(set);
    for (count = BATCH_SIZE; length > 0 && count == BATCH_SIZE;) {
        TRY(save_set_items(w, set, &position, BATCH_SIZE, &count));
        write_byte(w, PICKLE_ADD_ITEMS);
        if (set_length(set) != length) {
            return raise_error(w->t, &runtime_error_type, "set changed size during iteration");
        }
    }
    return VALUE_NONE;
}

// Any value

static NOINLINE Value save_compound(Writer *w, Value object, const Type *type) {
    TRY(stack_check(w->t, " while pickling an object"));
    if (type == &list_type || type == &dict_type) {
        return (UNLIKELY(w->is_fast) ? save_unless_cyclic : save_list_or_dict)(w, object, type == &list_type);
    }
    if (type == &tuple_type) return save_tuple(w, object);
    if (type == &bytes_type) return save_bytes(w, object);
    if (type == &set_type || type == &frozenset_type) return save_set(w, object);
    if (type == &bytearray_type) return save_bytearray(w, object);
    return type == &pickle_buffer_type ? save_pickle_buffer(w, object) : save_instance(w, object);
}

ALWAYS_INLINE Value save_itself(Writer *w, Value object) {
    const Type *type = type_of(object);
    if (type == &int_type) return save_int(w, object);
    if (type == &float_type) {
        save_float(w, float_value(object));
    } else if (is_none(object)) {
        write_byte(w, PICKLE_NONE);
    } else if (type == &bool_type) {
        save_bool(w, is_true(object));
    } else if (!save_reference(w, object)) {
        return type == &str_type ? save_str(w, object) : save_compound(w, object, type);
    }
    return VALUE_NONE;
}

// Asks whether the object lives outside the pickle, and if so saves only the name for it.
static NOINLINE Value save_maybe_persistent(Writer *w, Value object) {
    OWNED Value identifier = TRY(CALL(w->t, w->persistent_id, object));
    if (is_none(identifier) || w->protocol >= PROTOCOL_BINARY) {
        TRY(save_itself(w, is_none(identifier) ? object : identifier));
        if (!is_none(identifier)) write_byte(w, PICKLE_PERSISTENT);
        return VALUE_NONE;
    }
    OWNED Value text = TRY(str_of(w->t, identifier));
    if (!str_is_ascii(text)) {
        return raise_error(w->t, pickling_error, "persistent IDs in protocol 0 must be ASCII strings");
    }
    write_line(w, PICKLE_PERSISTENT_TEXT, str_data(text), str_length(text));
    return VALUE_NONE;
}

Value save(Writer *w, Value object) {
    if (UNLIKELY(w->is_framing && w->out->length - w->frame_start >= FRAME_HEADER_SIZE + FRAME_TARGET_SIZE)) {
        TRY(write_frame_break(w));
    }
    return UNLIKELY(!is_empty(w->persistent_id)) ? save_maybe_persistent(w, object) : save_itself(w, object);
}
