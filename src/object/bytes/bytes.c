// The type bytes.
#include <limits.h>

#include "object/bytes/shared.h"
#include "object/hash.h"
#include "object/iterators.h"
#include "object/list.h"
#include "object/name.h"

// The public size counts the closing zero.
enum { BYTES_BASIC_SIZE = sizeof(Bytes) + 1 };

ShortBytes empty_bytes = {STATIC_HEADER(&bytes_type), 0, HASH_UNKNOWN};
static ShortBytes single_bytes[LATIN1_COUNT];

static Value raise_too_large(Thread *t, size_t length) {
    if (length <= INT64_MAX - BYTES_BASIC_SIZE) return raise_memory_error(t);
    return raise_error(t, &overflow_error_type, "byte string is too large");
}

static Value set_length(Bytes *bytes, size_t length) {
    bytes->length = (ssize_t)length;
    bytes->hash = HASH_UNKNOWN;
    bytes->data[length] = '\0';
    return value_of(bytes);
}

ALWAYS_INLINE Value allocate(Thread *t, size_t length) {
    if (length == 0) return retain(EMPTY_BYTES);
    if (length > TEXT_MAX_LENGTH) return raise_too_large(t, length);
    return set_length(TRY_ALLOCATE(t, object_allocate(SPACE_PLAIN, &bytes_type, BYTES_BASIC_SIZE + length)), length);
}

Value bytes_new(Thread *t, size_t length) { return allocate(t, length); }

Value bytes_from(Thread *t, const void *data, size_t length) {
    if (length == 1) {
        ShortBytes *single = &single_bytes[*(const uint8_t *)data];
        if (!single->length) *single = (ShortBytes){STATIC_HEADER(&bytes_type), 1, HASH_UNKNOWN, {*(const char *)data}};
        return retain(value_of(single));
    }
    Value result = TRY(allocate(t, length));
    copy_bytes(bytes_data(result), data, length);
    return result;
}

Value bytes_from_c(Thread *t, const char *text) { return bytes_from(t, text, strlen(text)); }

Value bytes_resize(Thread *t, Value *bytes, size_t length) {
    size_t old_length = bytes_length(*bytes);
    if (length == old_length) return VALUE_NONE;
    if (length == 0 || as_object(*bytes)->count != 1) {
        Value result = TRY(bytes_new(t, length));
        copy_bytes(bytes_data(result), bytes_data(*bytes), MIN(length, old_length));
        replace(bytes, result);
        return VALUE_NONE;
    }
    if (length > TEXT_MAX_LENGTH) return raise_too_large(t, length);
    *bytes = set_length(TRY_ALLOCATE(t, memory_resize(as_bytes(*bytes), BYTES_BASIC_SIZE + length)), length);
    return VALUE_NONE;
}

static Value bytes_from_buffer(Thread *t, Value source) {
    SCOPED_VIEW BufferView view = {0};
    TRY(buffer_view_acquire(t, source, &view, BUFFER_FULL_READ_ONLY));
    Value result = TRY(bytes_new(t, view.length));
    buffer_view_copy_out(&view, bytes_data(result));
    return result;
}

ALWAYS_INLINE Value append_item(Thread *t, StrBuilder *out, Value item, const char *complaint) {
    uint8_t byte = small_int_value(item);
    if (UNLIKELY(!same(item, small_int(byte)))) {
        OWNED Value held = retain(item);
        TRY(byte_from_value(t, held, complaint, &byte));
    }
    str_builder_append_char(out, byte);
    return UNLIKELY(out->failed) ? raise_memory_error(t) : VALUE_NONE;
}

Value bytes_slice(Thread *t, Value bytes, ssize_t start, ssize_t stop) {
    if (start == 0 && stop == bytes_length(bytes)) return retain(bytes);
    return bytes_from(t, bytes_data(bytes) + start, (size_t)MAX(stop - start, 0));
}

Value bytes_concatenate(Thread *t, Value left, Value right) {
    size_t length = bytes_length(left), added = bytes_length(right);
    if (length == 0 || added == 0) return retain(length == 0 ? right : left);
    Value result = TRY(bytes_new(t, length + added));
    copy_bytes(bytes_data(result), bytes_data(left), length);
    copy_bytes(bytes_data(result) + length, bytes_data(right), added);
    return result;
}

Value bytes_append(Thread *t, Value *left, Value right) {
    enum { SHORTEST_WITH_SPARE = 256, SIZE_BITS = 3 };
    size_t length = bytes_length(*left), added = bytes_length(right);
    if (length < SHORTEST_WITH_SPARE || as_object(*left)->count != 1 || same(*left, right)) {
        replace(left, TRY(bytes_concatenate(t, *left, right)));
        return VALUE_NONE;
    }
    // There is no field for a capacity. Sizes are rounded up to a few leading bits, so most requests are for the same.
    size_t size = sizeof(Bytes) + length + added + 1;
    size_t grain = (size_t)1 << (sizeof size * CHAR_BIT - __builtin_clzl(size) - SIZE_BITS);
    Bytes *bytes = TRY_ALLOCATE(t, memory_resize(as_bytes(*left), ALIGN_UP(size, grain)));
    memcpy(bytes->data + length, bytes_data(right), added + 1);
    bytes->length += (ssize_t)added;
    bytes->hash = HASH_UNKNOWN;
    *left = value_of(bytes);
    return VALUE_NONE;
}

// Fills an empty builder for as long as the items are immediate bytes, and says how many were.
static ssize_t append_plain_bytes(StrBuilder *out, Value sequence) {
    ssize_t count = 0, length = sequence_length(sequence);
    if (!str_builder_reserve(out, length, 0)) return 0;
    uint8_t *bytes = out->data;
    const Value *items = sequence_items(sequence);
    for (; count < length && is_small_int(items[count]) && (uint64_t)small_int_value(items[count]) <= UINT8_MAX;
         count++) {
        bytes[count] = small_int_value(items[count]);
    }
    out->length = count;
    return count;
}

Value bytes_from_items(Thread *t, Value items, const char *complaint) {
    BYTES_BUILDER(out);
    if (is_exact_list(items) || is_exact_tuple(items)) {
        for (ssize_t i = append_plain_bytes(&out, items); i < sequence_length(items); i++) {
            TRY(append_item(t, &out, sequence_items(items)[i], complaint));
        }
    } else {
        FOR_EACH(t, item, items) TRY(append_item(t, &out, item, complaint));
    }
    return str_builder_finish(t, &out);
}

Value bytes_open_items(Thread *t, Value source, const char *complaint) {
    if (is_exact_list(source) || is_exact_tuple(source)) return retain(source);
    Value iterator = iter_open(t, source);
    return is_error(iterator) && error_catch(t, &type_error_type) ? raise_wrong_operand(t, complaint, source)
                                                                  : iterator;
}

Value bytes_from_object(Thread *t, Value source) {
    const char *complaint = "cannot convert '%s' object to bytes";
    if (is_exact_bytes(source)) return retain(source);
    if (has_buffer(source)) return bytes_from_buffer(t, source);
    if (is_str(source)) return raise_wrong_operand(t, complaint, source);
    OWNED Value items = TRY(bytes_open_items(t, source, complaint));
    ssize_t hint;
    TRY(length_hint(t, source, 0, &hint));
    return bytes_from_items(t, items, "bytes must be in range(0, 256)");
}

// What __bytes__ gives, or VALUE_EMPTY if there is no such method.
static Value call_bytes_method(Thread *t, Value source) {
    if (is_exact_bytes(source)) return retain(source);
    OWNED Value result = TRY(CALL_SPECIAL(t, source, NAME(__bytes__)));
    if (is_empty(result) || is_bytes(result)) return take(&result);
    return raise_error(t, &type_error_type, "__bytes__ returned non-bytes (type %T)", result);
}

Value bytes_of(Thread *t, Value source) {
    Value result = call_bytes_method(t, source);
    return is_empty(result) ? bytes_from_object(t, source) : result;
}

static Value bytes_of_zeros(Thread *t, size_t length) {
    if (length == 0 || length > TEXT_MAX_LENGTH) return bytes_new(t, length);
    // The system's fresh pages are zero already, and cost nothing until they are touched.
    Bytes *bytes = TRY_ALLOCATE(t, memory_allocate_zeroed(BYTES_BASIC_SIZE + length));
    bytes->header = (Object){1, &bytes_type};
    TALLY_REFERENCES(&bytes->header, 1);
    return set_length(bytes, length);
}

static Value bytes_from_arguments(Thread *t, const Arg *args) {
    Value source = args[0].value;
    bool is_alone = !is_empty(source) && is_empty(args[1].value) && is_empty(args[2].value);
    Value result = is_alone ? call_bytes_method(t, source) : VALUE_EMPTY;
    if (is_empty(result)) result = binary_from_text_source(t, args);
    if (!is_empty(result)) return result;

    ssize_t count;
    TRY(binary_read_count(t, source, &count));
    return count < 0 ? bytes_from_object(t, source) : bytes_of_zeros(t, count);
}

static Value bytes_create(Thread *t, Value type, const Arg *args) {
    OWNED Value source = TRY(bytes_from_arguments(t, args));
    if (as_type(type) == &bytes_type) return take(&source);
    Value result = TRY(object_new(t, as_type(type), bytes_length(source)));
    memcpy(bytes_data(result), bytes_data(source), bytes_length(source));
    return set_length(as_bytes(result), bytes_length(source));
}

static void bytes_dispose(Object *self) { object_deallocate(SPACE_PLAIN, self); }

Hash bytes_hash(Value bytes) {
    if (as_bytes(bytes)->hash == HASH_UNKNOWN) {
        as_bytes(bytes)->hash = hash_of_bytes(bytes_data(bytes), bytes_length(bytes));
    }
    return as_bytes(bytes)->hash;
}

bool bytes_equal(Value a, Value b) {
    return bytes_length(a) == bytes_length(b) && same_bytes(bytes_data(a), bytes_data(b), bytes_length(a));
}

static Value bytes_hash_entry(Thread *t, Value self, Hash *result) {
    *result = bytes_hash(self);
    return VALUE_NONE;
}

static Value bytes_repr(Thread *t, Value self) {
    Value plain = text_quote_plainly(t, self);
    if (!is_empty(plain)) return plain;
    Text text = text_view(self);
    STR_BUILDER(out);
    str_builder_append_char(&out, 'b');
    text_append_quoted(&out, &text);
    return str_builder_finish(t, &out);
}

static Value bytes_str(Thread *t, Value self) {
    TRY(binary_warn_of_str(t, "bytes"));
    return bytes_repr(t, self);
}

static Value bytes_remainder(Thread *t, Value format, Value arguments) {
    return is_bytes(format) ? str_interpolate(t, format, arguments) : VALUE_NOT_IMPLEMENTED;
}

static Value bytes_get_buffer(Thread *t, Value self, BufferView *view, int flags) {
    return buffer_view_fill(t, view, self, bytes_data(self), bytes_length(self), true, flags);
}

static Value bytes_as_exact(Thread *t, Value self, const Arg *args) {
    Text text = text_view(self);
    return text_unchanged(t, &text);
}

static Value bytes_getnewargs(Thread *t, Value self, const Arg *args) {
    return TUPLE_OWNED(t, bytes_from(t, bytes_data(self), bytes_length(self)));
}

static const Method bytes_methods[] = {
    {"__bytes__($self, /)", bytes_as_exact, "The same bytes, as an exact bytes."},
    {"__getnewargs__($self, /)", bytes_getnewargs, "The arguments with which pickle makes it again."},
    {0},
};

static TypeTable bytes_table = {
    .dispose = bytes_dispose,
    .constructor = {"bytes(" BINARY_SOURCE, bytes_create},
    .methods = bytes_methods,
    .populate = binary_populate,
    .repr = bytes_repr,
    .str = bytes_str,
    .hash = bytes_hash_entry,
    .compare = binary_compare,
    .iter = text_iter,
    .binary[OP_REMAINDER] = bytes_remainder,
    .concatenate = binary_concatenate,
    .repeat = binary_repeat,
    .length = text_length,
    .get_item = text_get_item,
    .contains = binary_contains,
    .get_buffer = bytes_get_buffer,
};

STATIC_TYPE(bytes_type, .name = "bytes", .basic_size = BYTES_BASIC_SIZE, .item_size = 1,
            .flags = TYPE_SUBCLASSABLE | TYPE_BYTES_SUBCLASS | TYPE_MATCHES_SELF, .table = &bytes_table,
            .doc = "bytes(source=b'') -> bytes\nbytes(string, encoding[, errors]) -> bytes\n\n"
                   "An immutable run of bytes. `source` is a buffer to copy, an iterable of ints from 0 to 255, or a\n"
                   "count of zeros; a str is encoded.");
