// Unmarshalling. Every import runs through here, and the data may be damaged: each read is checked against the end,
// and no count is believed before the bytes that it promises are known to be there.
#include <limits.h>

#include "base/vector.h"
#include "compiler/marshal/format.h"
#include "object/bytes.h"
#include "object/code.h"
#include "object/codec.h"
#include "object/complex.h"
#include "object/dict.h"
#include "object/error.h"
#include "object/float.h"
#include "object/int.h"
#include "object/list.h"
#include "object/name.h"
#include "object/set.h"
#include "object/str.h"
#include "object/upcalls.h"

typedef struct {
    Thread *t;
    const uint8_t *next, *limit;
    Value file;                // Or VALUE_EMPTY. It is read piece by piece, so `next` is always at `limit`.
    Value piece;               // The bytes read from it last.
    VECTOR(Value) remembered;  // Owned. One that cannot be referred to until it is complete is empty till then.
    size_t mutable_from;       // How many were remembered when the innermost mutable container was opened.
    int depth;
    VECTOR(Value) held;  // Owned. These two gather the parts of dormant code.
    Buffer deferred;
    const Value *next_held;  // While such parts are being read; otherwise NULL.
} Reader;

static Value read_value(Reader *reader);

static COLD Value raise_bad_data(Reader *reader, const char *reason) {
    return raise_error(reader->t, &value_error_type, "bad marshal data (%s)", reason);
}

// Bytes and numbers

static Value read_piece(Reader *reader, size_t size) {
    Thread *t = reader->t;
    if (is_empty(reader->file)) return raise_error(t, &eof_error_type, "marshal data too short");
    OWNED Value buffer = TRY(bytearray_from(t, NULL, size));
    OWNED Value result = TRY(CALL_METHOD(t, reader->file, NAME(readinto), buffer));
    ssize_t count;
    TRY(index_to_size(t, result, &value_error_type, &count));
    if (count > (ssize_t)size) {
        return raise_error(t, &value_error_type, "read() returned too much data: %zd bytes requested, %zd returned",
                           (ssize_t)size, count);
    }
    if (count < (ssize_t)size || bytearray_length(buffer) < count) {
        return raise_error(t, &eof_error_type, "EOF read where not expected");
    }
    // A copy, since the file may have kept the bytearray.
    replace(&reader->piece, TRY(bytes_from(t, bytearray_data(buffer), size)));
    return VALUE_NONE;
}

// The next `size` bytes, good until the next read; or NULL, with an exception raised.
ALWAYS_INLINE const uint8_t *read_bytes(Reader *reader, size_t size) {
    const uint8_t *bytes = reader->next;
    if (UNLIKELY(size > (size_t)(reader->limit - bytes))) {
        return is_error(read_piece(reader, size)) ? NULL : (const uint8_t *)bytes_data(reader->piece);
    }
    reader->next += size;
    return bytes;
}

#define TRY_BYTES(reader, size)                           \
    ({                                                    \
        const uint8_t *bytes_ = read_bytes(reader, size); \
        if (UNLIKELY(!bytes_)) return VALUE_ERROR;        \
        bytes_;                                           \
    })

ALWAYS_INLINE int32_t int32_at(const uint8_t *bytes) {
    return (int32_t)(bytes[0] | bytes[1] << 8 | bytes[2] << 16 | (uint32_t)bytes[3] << 24);
}

#define TRY_INT32(reader) int32_at(TRY_BYTES(reader, sizeof(int32_t)))

static COLD Value raise_missing_object(Reader *reader) {
    if (!error_catch(reader->t, &eof_error_type)) return VALUE_ERROR;
    return raise_error(reader->t, &eof_error_type, "EOF read where object expected");
}

#define TRY_TAG(reader)                                            \
    ({                                                             \
        const uint8_t *byte_ = read_bytes(reader, 1);              \
        if (UNLIKELY(!byte_)) return raise_missing_object(reader); \
        *byte_;                                                    \
    })

// A short count.
#define TRY_BYTE(reader)                                                                     \
    ({                                                                                       \
        if (UNLIKELY((reader)->next == (reader)->limit) && is_empty((reader)->file)) {       \
            return raise_error((reader)->t, &eof_error_type, "EOF read where not expected"); \
        }                                                                                    \
        *TRY_BYTES(reader, 1);                                                               \
    })

#define TRY_COUNT(reader, what)                                                             \
    ({                                                                                      \
        int32_t count_ = TRY_INT32(reader);                                                 \
        if (UNLIKELY(count_ < 0)) return raise_bad_data(reader, what " size out of range"); \
        (size_t) count_;                                                                    \
    })

static Value read_big_int(Reader *reader) {
    int32_t signed_count = TRY_INT32(reader);
    if (signed_count == INT32_MIN) return raise_bad_data(reader, "long size out of range");
    size_t count = signed_count < 0 ? -signed_count : signed_count;
    const uint8_t *digits = TRY_BYTES(reader, 2 * count);
    SCOPED_BUFFER Buffer bytes = {0};
    uint32_t pending = 0;
    int pending_bits = 0;
    for (size_t i = 0; i < count; i++) {
        uint32_t digit = digits[2 * i] | digits[2 * i + 1] << CHAR_BIT;
        if (digit >> MARSHAL_DIGIT_BITS) return raise_bad_data(reader, "digit out of range in long");
        if (digit == 0 && i == count - 1) return raise_bad_data(reader, "unnormalized long data");
        pending |= digit << pending_bits;
        for (pending_bits += MARSHAL_DIGIT_BITS; pending_bits >= CHAR_BIT; pending_bits -= CHAR_BIT) {
            buffer_append_byte(&bytes, pending);
            pending >>= CHAR_BIT;
        }
    }
    buffer_append_byte(&bytes, pending);
    if (bytes.failed) return raise_memory_error(reader->t);
    OWNED Value magnitude = TRY(int_from_bytes(reader->t, bytes.data, bytes.length, true, false));
    return signed_count < 0 ? int_negate(reader->t, magnitude) : take(&magnitude);
}

static Value read_double(Reader *reader, bool is_text, double *number) {
    if (!is_text) {
        *number = double_unpack(TRY_BYTES(reader, sizeof(double)), sizeof(double), true);
        return VALUE_NONE;
    }
    size_t length = TRY_BYTE(reader);
    const char *text = (const char *)TRY_BYTES(reader, length);
    length = strnlen(text, length);
    if (length > 0 && double_scan(text, length, number) == length) return VALUE_NONE;
    OWNED Value quoted = TRY(utf8_to_str(reader->t, text, length, "replace", NULL));
    return raise_error(reader->t, &value_error_type, "could not convert string to float: '%U'", quoted);
}

static Value read_float(Reader *reader, bool is_text, bool is_complex) {
    double real, imaginary;
    TRY(read_double(reader, is_text, &real));
    if (!is_complex) return float_from(reader->t, real);
    TRY(read_double(reader, is_text, &imaginary));
    return complex_from(reader->t, real, imaginary);
}

// Text

// Damage may have left bytes in it that are not ASCII, which count as Latin-1.
ALWAYS_INLINE Value read_ascii(Reader *reader, size_t length, bool is_interned) {
    const char *text = (const char *)TRY_BYTES(reader, length);
    return is_interned ? retain(str_intern_latin1(reader->t, text, length))
                       : str_from_chars(reader->t, 1, text, length);
}

static Value read_utf8(Reader *reader, bool is_interned) {
    size_t size = TRY_COUNT(reader, "string");
    OWNED Value text = TRY(utf8_to_str(reader->t, (const char *)TRY_BYTES(reader, size), size, "surrogatepass", NULL));
    return is_interned ? retain(str_intern(reader->t, text)) : take(&text);
}

static Value read_bytes_object(Reader *reader) {
    size_t size = TRY_COUNT(reader, "bytes object");
    return bytes_from(reader->t, TRY_BYTES(reader, size), size);
}

// References

#define NOT_REMEMBERED SIZE_MAX

ALWAYS_INLINE Value remember(Reader *reader, size_t place, Value value) {
    if (place != NOT_REMEMBERED) reader->remembered.items[place] = retain(value);
    return value;
}

static Value read_reference(Reader *reader) {
    size_t place = (uint32_t)TRY_INT32(reader);
    Value value = place < reader->remembered.count ? reader->remembered.items[place] : VALUE_EMPTY;
    if (UNLIKELY(is_empty(value))) return raise_bad_data(reader, "invalid reference");
    ssize_t length = is_exact_tuple(value) ? tuple_length(value) : 0;
    if (UNLIKELY(length > 0 && is_empty(tuple_items(value)[length - 1]))) {
        // A tuple can contain itself only by way of something mutable. It gets no holes for that to stumble on.
        if (place >= reader->mutable_from) return raise_bad_data(reader, "invalid reference");
        while (length > 0 && is_empty(tuple_items(value)[length - 1])) tuple_items(value)[--length] = VALUE_NONE;
    }
    return retain(value);
}

// Containers

static COLD Value raise_missing_item(Reader *reader, const char *container) {
    return raise_error(reader->t, &type_error_type, "NULL object in marshal data for %s", container);
}

ALWAYS_INLINE Value read_item(Reader *reader, const char *container) {
    Value item = read_value(reader);
    return UNLIKELY(is_empty(item)) ? raise_missing_item(reader, container) : item;
}

static Value read_tuple(Reader *reader, size_t count, size_t place) {
    if (count > (size_t)(reader->limit - reader->next) && is_empty(reader->file)) {
        return raise_error(reader->t, &eof_error_type, "EOF read where object expected");
    }
    OWNED Value tuple = remember(reader, place, TRY(tuple_new(reader->t, count)));
    for (size_t i = 0; i < count; i++) {
        Value item = TRY(read_item(reader, "tuple"));
        tuple_items(tuple)[i] = item;
    }
    return take(&tuple);
}

static Value fill_list(Reader *reader, Value list) {
    for (size_t count = TRY_COUNT(reader, "list"); count > 0; count--) {
        TRY(list_append_owned(reader->t, list, TRY(read_item(reader, "list"))));
    }
    return VALUE_NONE;
}

static Value fill_dict(Reader *reader, Value dict) {
    for (;;) {
        OWNED Value key = TRY(read_value(reader));
        if (is_empty(key)) return VALUE_NONE;
        OWNED Value value = TRY(read_value(reader));
        if (is_empty(value)) return VALUE_NONE;
        TRY(dict_set(reader->t, dict, key, value));
    }
}

static Value fill_set(Reader *reader, Value set) {
    for (size_t count = TRY_COUNT(reader, "set"); count > 0; count--) {
        OWNED Value item = TRY(read_item(reader, "set"));
        TRY(set_add(reader->t, set, item));
    }
    return VALUE_NONE;
}

// Consumes `empty`, a new container that its own items may refer to.
static Value read_mutable(Reader *reader, size_t place, Value empty, Value (*fill)(Reader *reader, Value container)) {
    OWNED Value container = remember(reader, place, TRY(empty));
    size_t outer = reader->mutable_from;
    reader->mutable_from = reader->remembered.count;
    TRY(fill(reader, container));
    reader->mutable_from = outer;
    return take(&container);
}

static Value read_frozenset(Reader *reader) {
    OWNED Value set = TRY(frozenset_from_iterable(reader->t, VALUE_EMPTY));
    TRY(fill_set(reader, set));
    return take(&set);
}

// Code

// The bytecode is copied into the code object, so where it can it is left in the data until then.
static Value read_bytecode(Reader *reader, CodeParts *parts) {
    if (reader->next < reader->limit && *reader->next == MARSHAL_BYTES) {
        reader->next++;
        parts->bytecode_size = TRY_COUNT(reader, "bytes object");
        parts->bytecode = TRY_BYTES(reader, parts->bytecode_size);
        return VALUE_NONE;
    }
    OWNED Value bytes = TRY(read_item(reader, "code"));
    if (!is_bytes(bytes)) return raise_bad_data(reader, "malformed code object");
    parts->bytecode = bytes_data(bytes);
    parts->bytecode_size = bytes_length(bytes);
    return take(&bytes);
}

// The parts of a function's code that can be dormant are not made but copied. They must not depend on the rest of the
// data, so whatever in them is remembered or refers back is made after all, and held; and so is anything that could
// turn out to be damaged. Nested code is among that, and uses the same two stacks meanwhile.

// How many bytes the next value takes, if it can be left as it is; or else zero.
ALWAYS_INLINE size_t deferrable_size(const Reader *reader) {
    enum { SHORT_HEAD = 2, HEAD = 1 + sizeof(int32_t) };
    const uint8_t *next = reader->next;
    size_t left = (size_t)(reader->limit - next), size;
    if (left < HEAD) return 0;
    switch (next[0]) {
        case MARSHAL_SHORT_ASCII_INTERNED:
        case MARSHAL_SHORT_ASCII: size = SHORT_HEAD + (size_t)next[1]; break;
        case MARSHAL_ASCII:
        case MARSHAL_BYTES: size = HEAD + (size_t)(uint32_t)int32_at(next + 1); break;
        case MARSHAL_INT32: size = HEAD; break;
        default: return 0;
    }
    return size <= MIN(left, INT32_MAX) ? size : 0;
}

ALWAYS_INLINE void defer_bytes(Reader *reader, size_t size) {
    buffer_append(&reader->deferred, reader->next, size);
    reader->next += size;
}

ALWAYS_INLINE Value hold_value(Reader *reader, const char *container) {
    Value value = TRY(read_item(reader, container));
    buffer_append_byte(&reader->deferred, MARSHAL_HELD);
    if (vector_push(&reader->held, value)) return VALUE_NONE;
    release(value);
    return raise_memory_error(reader->t);
}

ALWAYS_INLINE Value defer_value(Reader *reader, const char *container) {
    size_t size = deferrable_size(reader);
    if (size == 0) return hold_value(reader, container);
    defer_bytes(reader, size);
    return VALUE_NONE;
}

// Gives VALUE_EMPTY if it has deferred the part. A function takes its docstring from the first constant, so that is
// held.
static Value read_tuple_part(Reader *reader, bool defers, bool holds_first) {
    const uint8_t *head = reader->next;
    if (!defers || reader->limit - head < 2 || head[0] != MARSHAL_SHORT_TUPLE || head[1] == 0) {
        return read_item(reader, "code");
    }
    size_t count = head[1];
    defer_bytes(reader, 2);
    for (size_t i = 0; i < count; i++) {
        TRY(i == 0 && holds_first ? hold_value(reader, "tuple") : defer_value(reader, "tuple"));
    }
    return VALUE_EMPTY;
}

static Value read_line_table(Reader *reader, bool defers) {
    if (!defers) return read_item(reader, "code");
    TRY(defer_value(reader, "code"));
    return VALUE_EMPTY;
}

// Moves what the two stacks have gained, past these heights, into one block. NULL if memory ran out.
static DormantParts *take_deferred(Reader *reader, size_t held_start, size_t data_start) {
    size_t held_count = reader->held.count - held_start, size = reader->deferred.length - data_start;
    if (reader->deferred.failed || size > UINT32_MAX) return NULL;
    DormantParts *parts = memory_allocate(sizeof(DormantParts) + held_count * sizeof(Value) + size);
    if (!parts) return NULL;
    *parts = (DormantParts){(uint32_t)held_count, (uint32_t)size};
    for (size_t i = 0; i < held_count; i++) parts->held[i] = reader->held.items[held_start + i];
    memcpy(parts->held + held_count, reader->deferred.data + data_start, size);
    reader->held.count = held_start;
    reader->deferred.length = data_start;
    return parts;
}

static Value read_code(Reader *reader) {
    CodeParts parts;
    parts.argument_count = TRY_INT32(reader);
    parts.positional_only_count = TRY_INT32(reader);
    parts.keyword_only_count = TRY_INT32(reader);
    parts.stack_size = TRY_INT32(reader);
    parts.flags = TRY_INT32(reader);
    // Code that is read by itself is about to be used.
    bool defers = (parts.flags & CODE_OPTIMIZED) && reader->depth > 1 && is_empty(reader->file);
    size_t held_start = reader->held.count, data_start = reader->deferred.length;
    UNUSED OWNED Value bytecode = TRY(read_bytecode(reader, &parts));
    UNUSED OWNED Value constants = parts.constants = TRY(read_tuple_part(reader, defers, true));
    UNUSED OWNED Value names = parts.names = TRY(read_tuple_part(reader, defers, false));
    UNUSED OWNED Value variable_names = parts.variable_names = TRY(read_tuple_part(reader, defers, false));
    UNUSED OWNED Value variable_kinds = parts.variable_kinds = TRY(read_item(reader, "code"));
    UNUSED OWNED Value filename = parts.filename = TRY(read_item(reader, "code"));
    UNUSED OWNED Value name = parts.name = TRY(read_item(reader, "code"));
    UNUSED OWNED Value qualified_name = parts.qualified_name = TRY(read_item(reader, "code"));
    parts.first_line = TRY_INT32(reader);
    UNUSED OWNED Value line_table = parts.line_table = TRY(read_line_table(reader, defers));
    UNUSED OWNED Value exception_table = parts.exception_table = TRY(read_item(reader, "code"));
    parts.dormant = defers ? TRY_ALLOCATE(reader->t, take_deferred(reader, held_start, data_start)) : NULL;
    Value code = code_new(reader->t, &parts);
    if (!is_error(code)) return code;
    dormant_parts_free(parts.dormant);
    return error_catch(reader->t, &system_error_type) ? raise_bad_data(reader, "malformed code object") : VALUE_ERROR;
}

// Any value

// One that holds others.
static Value read_container(Reader *reader, int tag, size_t place) {
    Thread *t = reader->t;
    TRY(stack_check(t, " while unmarshalling"));
    switch (tag) {
        case MARSHAL_SHORT_TUPLE: return read_tuple(reader, TRY_BYTE(reader), place);
        case MARSHAL_TUPLE: return read_tuple(reader, TRY_COUNT(reader, "tuple"), place);
        case MARSHAL_LIST: return read_mutable(reader, place, list_new(t), fill_list);
        case MARSHAL_DICT: return read_mutable(reader, place, dict_new(t), fill_dict);
        case MARSHAL_SET: return read_mutable(reader, place, set_new(t), fill_set);
        case MARSHAL_FROZENSET: return remember(reader, place, read_frozenset(reader));
        case MARSHAL_CODE: return remember(reader, place, read_code(reader));
        default: return raise_bad_data(reader, "unknown type code");
    }
}

// VALUE_EXHAUSTED if `tag` is not that of a number, a str or a bytes.
ALWAYS_INLINE Value read_atom(Reader *reader, int tag) {
    switch (tag) {
        case MARSHAL_SHORT_ASCII_INTERNED: return read_ascii(reader, TRY_BYTE(reader), true);
        case MARSHAL_SHORT_ASCII: return read_ascii(reader, TRY_BYTE(reader), false);
        case MARSHAL_ASCII_INTERNED: return read_ascii(reader, TRY_COUNT(reader, "string"), true);
        case MARSHAL_ASCII: return read_ascii(reader, TRY_COUNT(reader, "string"), false);
        case MARSHAL_UTF8_INTERNED: return read_utf8(reader, true);
        case MARSHAL_UTF8: return read_utf8(reader, false);
        case MARSHAL_BYTES: return read_bytes_object(reader);
        case MARSHAL_INT32: return small_int(TRY_INT32(reader));
        case MARSHAL_INT64:
            return int_from_bytes(reader->t, TRY_BYTES(reader, sizeof(int64_t)), sizeof(int64_t), true, true);
        case MARSHAL_BIG_INT: return read_big_int(reader);
        case MARSHAL_FLOAT: return read_float(reader, false, false);
        case MARSHAL_FLOAT_TEXT: return read_float(reader, true, false);
        case MARSHAL_COMPLEX: return read_float(reader, false, true);
        case MARSHAL_COMPLEX_TEXT: return read_float(reader, true, true);
        default: return VALUE_EXHAUSTED;
    }
}

// VALUE_EMPTY for the mark that ends a dict.
static Value read_value(Reader *reader) {
    int marked_tag = TRY_TAG(reader), tag = marked_tag & ~MARSHAL_REMEMBERED;
    if (UNLIKELY(reader->depth >= MARSHAL_MOST_DEPTH)) {
        return raise_error(reader->t, &value_error_type, "recursion limit exceeded");
    }
    switch (tag) {
        case MARSHAL_REFERENCE: return read_reference(reader);
        case MARSHAL_HELD:
            return reader->next_held ? retain(*reader->next_held++) : raise_bad_data(reader, "unknown type code");
        case MARSHAL_END_OF_DICT: return VALUE_EMPTY;
        case MARSHAL_NONE: return VALUE_NONE;
        case MARSHAL_FALSE: return VALUE_FALSE;
        case MARSHAL_TRUE: return VALUE_TRUE;
        case MARSHAL_ELLIPSIS: return VALUE_ELLIPSIS;
        case MARSHAL_STOP_ITERATION: return value_of(&stop_iteration_type);
        default: break;
    }
    size_t place = NOT_REMEMBERED;
    if (marked_tag & MARSHAL_REMEMBERED) {
        place = reader->remembered.count;
        if (!vector_push(&reader->remembered, VALUE_EMPTY)) return raise_memory_error(reader->t);
    }
    Value value = read_atom(reader, tag);
    if (!is_exhausted(value)) return remember(reader, place, value);
    reader->depth++;
    value = read_container(reader, tag, place);
    reader->depth--;
    return value;
}

static Value read_all(Reader *reader) {
    Value value = read_item(reader, "object");
    VECTOR_EACH(remembered, &reader->remembered) release(*remembered);
    vector_free(&reader->remembered);
    VECTOR_EACH(held, &reader->held) release(*held);
    vector_free(&reader->held);
    buffer_free(&reader->deferred);
    release(reader->piece);
    return value;
}

Value marshal_load(Thread *t, const void *data, size_t size) {
    return read_all(&(Reader){t, data, (const uint8_t *)data + size});
}

Value marshal_load_dormant(Thread *t, const void *data, size_t size, const Value *held, Value *const *places) {
    Reader reader = {t, data, (const uint8_t *)data + size, .next_held = held};
    for (; *places; places++) {
        if (is_empty(**places)) **places = TRY(read_value(&reader));
    }
    return VALUE_NONE;
}

Value marshal_load_file(Thread *t, Value file) {
    const uint8_t *nothing = (const uint8_t *)"";
    return read_all(&(Reader){t, nothing, nothing, file});
}
