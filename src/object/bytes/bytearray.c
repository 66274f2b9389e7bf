// The type bytearray. Any Python code may resize one, so its length and data are read after converting arguments.
#include "object/bytes/shared.h"
#include "object/complex.h"
#include "object/int.h"
#include "object/iterators.h"
#include "object/name.h"
#include "object/operations.h"
#include "object/slice.h"
#include "object/tuple.h"

// The data of a bytearray that has no block.
static char no_bytes[1];

static Value check_resizable(Thread *t, const ByteArray *array) {
    if (array->exports == 0) return VALUE_NONE;
    return raise_error(t, &buffer_error_type, "Existing exports of data: object cannot be re-sized");
}

// Room to spare goes only to an array that grows by small steps, as CPython's __alloc__ reports.
static size_t choose_capacity(const ByteArray *array, size_t length) {
    enum { GROWTH_FRACTION = 8, SHORT = 9, SHORT_SPARE = 3, LONG_SPARE = 6 };
    size_t capacity = array->capacity;
    bool fits = array->block && length + (array->data - array->block) < capacity;
    if (fits || length > capacity + capacity / GROWTH_FRACTION) return length + 1;
    return length + length / GROWTH_FRACTION + (length < SHORT ? SHORT_SPARE : LONG_SPARE);
}

static bool reallocate(ByteArray *array, size_t length) {
    if (length > TEXT_MAX_LENGTH) return false;
    size_t capacity = choose_capacity(array, length);
    bool is_in_place = array->block == array->data;
    char *block = is_in_place ? memory_resize(array->block, capacity) : memory_allocate(capacity);
    if (!block) return false;
    if (!is_in_place && array->block) {
        memcpy(block, array->data, MIN(length, (size_t)array->length));
        memory_free(array->block);
    }
    array->block = array->data = block;
    array->capacity = (ssize_t)capacity;
    return true;
}

Value bytearray_resize(Thread *t, Value bytearray, size_t length) {
    ByteArray *array = as_bytearray(bytearray);
    if (length == (size_t)array->length) return VALUE_NONE;
    TRY(check_resizable(t, array));
    size_t room = array->block ? array->block + array->capacity - array->data : 0;
    bool suits = length < room && length >= (size_t)array->capacity / 2;
    if (!suits && !reallocate(array, length) && length >= room) return raise_memory_error(t);
    array->length = (ssize_t)length;
    array->data[length] = '\0';
    return VALUE_NONE;
}

Value bytearray_from(Thread *t, const void *data, size_t length) {
    if (length > TEXT_MAX_LENGTH) return raise_memory_error(t);
    ByteArray *array = TRY_ALLOCATE(t, object_allocate(SPACE_PLAIN, &bytearray_type, sizeof(ByteArray)));
    *array = (ByteArray){array->header, .data = no_bytes};
    OWNED Value result = value_of(array);
    if (length == 0) return take(&result);
    array->block = array->data = TRY_ALLOCATE(t, memory_allocate(length + 1));
    array->length = (ssize_t)length;
    array->capacity = array->length + 1;
    if (data) copy_bytes(array->data, data, length);
    array->data[length] = '\0';
    return take(&result);
}

static void bytearray_destroy(Object *self) {
    if (((ByteArray *)self)->block) memory_free(((ByteArray *)self)->block);
}

static void bytearray_dispose(Object *self) {
    bytearray_destroy(self);
    object_deallocate(SPACE_PLAIN, self);
}

// Puts `bytes`, which must lie outside the array, in place of [start, stop).
static Value splice(Thread *t, Value self, size_t start, size_t stop, Chars bytes) {
    ByteArray *array = as_bytearray(self);
    size_t tail = array->length - stop;
    size_t length = start + bytes.length + tail;
    if (length < (size_t)array->length) {
        TRY(check_resizable(t, array));
        if (start == 0) {
            array->data += stop - bytes.length;
        } else {
            memmove(array->data + start + bytes.length, array->data + stop, tail);
        }
        TRY(bytearray_resize(t, self, length));
    } else if (length > (size_t)array->length) {
        TRY(bytearray_resize(t, self, length));
        if (tail > 0) memmove(array->data + start + bytes.length, array->data + stop, tail);
    }
    copy_bytes(array->data + start, bytes.data, bytes.length);
    return VALUE_NONE;
}

static Value append_bytes(Thread *t, Value self, Chars bytes) {
    return splice(t, self, bytearray_length(self), bytearray_length(self), bytes);
}

static const Chars NO_CHARS = {no_bytes, 0, 1};

static Value bytearray_create(Thread *t, Value type, const Value *values, size_t count, Value names) {
    Value result = TRY(object_new(t, as_type(type), 0));
    as_bytearray(result)->data = no_bytes;
    return result;
}

static Value fill_from_source(Thread *t, Value self, Value source) {
    ssize_t count;
    TRY(binary_read_count(t, source, &count));
    if (count >= 0) {
        TRY(bytearray_resize(t, self, count));
        memset(bytearray_data(self), 0, count);
    } else if (has_buffer(source)) {
        SCOPED_VIEW BufferView view = {0};
        TRY(buffer_view_acquire(t, source, &view, BUFFER_FULL_READ_ONLY));
        TRY(bytearray_resize(t, self, view.length));
        buffer_view_copy_out(&view, bytearray_data(self));
    } else {
        OWNED Value items = TRY(bytes_open_items(t, source, "cannot convert '%s' object to bytearray"));
        if (!is_iterator(items)) {
            OWNED Value bytes = TRY(bytes_from_items(t, items, BYTE_RANGE_COMPLAINT));
            return append_bytes(t, self, text_view(bytes).chars);
        }
        // An iterator can watch the array grow.
        FOR_EACH(t, item, items) {
            uint8_t byte;
            TRY(byte_from_value(t, item, BYTE_RANGE_COMPLAINT, &byte));
            TRY(append_bytes(t, self, (Chars){&byte, 1, 1}));
        }
    }
    return VALUE_NONE;
}

static Value bytearray_initialize(Thread *t, Value self, const Arg *args) {
    TRY(bytearray_resize(t, self, 0));
    OWNED Value encoded = TRY(binary_from_text_source(t, args));
    return is_empty(encoded) ? fill_from_source(t, self, args[0].value)
                             : append_bytes(t, self, text_view(encoded).chars);
}

static NOINLINE Value delete_with_step(Thread *t, Value self, SliceRange range) {
    TRY(check_resizable(t, as_bytearray(self)));
    if (range.count == 0) return VALUE_NONE;
    size_t first = range.step > 0 ? range.start : range.start + (range.count - 1) * range.step;
    size_t step = range.step > 0 ? range.step : -range.step;
    char *data = bytearray_data(self);
    size_t kept = first;
    for (ssize_t i = 0; i < range.count; i++) {
        size_t start = first + i * step + 1;
        size_t stop = i + 1 < range.count ? start + step - 1 : (size_t)bytearray_length(self);
        if (stop - start == 1) {
            data[kept] = data[start];
        } else {
            memmove(data + kept, data + start, stop - start);
        }
        kept += stop - start;
    }
    return bytearray_resize(t, self, kept);
}

// The value of a slice assignment, as a bytes or a bytearray other than `self`.
static Value read_slice_value(Thread *t, Value self, Value value) {
    if (is_empty(value)) return retain(EMPTY_BYTES);
    if (is_exact_bytes(value) || (is_bytearray(value) && !same(value, self))) return retain(value);
    if (acts_as_number(value) || is_str(value)) {
        return raise_error(t, &type_error_type,
                           "can assign only bytes, buffers, or iterables of ints in range(0, 256)");
    }
    return CALL(t, value_of(&bytearray_type), value);
}

static Value set_slice(Thread *t, Value self, Value slice, Value value) {
    SliceRange range;
    TRY(slice_unpack(t, slice, &range));
    OWNED Value source = TRY(read_slice_value(t, self, value));
    Chars bytes = text_view(source).chars;
    slice_adjust(&range, bytearray_length(self));
    if (range.step == 1) return splice(t, self, range.start, range.start + range.count, bytes);
    if (bytes.length == 0) return delete_with_step(t, self, range);
    if (bytes.length != (size_t)range.count) {
        return raise_error(t, &value_error_type, "attempt to assign bytes of size %zu to extended slice of size %zd",
                           bytes.length, range.count);
    }
    for (ssize_t i = 0; i < range.count; i++) {
        bytearray_data(self)[range.start + i * range.step] = ((const char *)bytes.data)[i];
    }
    return VALUE_NONE;
}

static Value bytearray_set_item(Thread *t, Value self, Value key, Value value) {
    if (is_slice(key)) return set_slice(t, self, key, value);
    if (!has_index(key)) {
        return raise_error(t, &type_error_type, "bytearray indices must be integers or slices, not %T", key);
    }
    ssize_t index;
    uint8_t byte = 0;
    TRY(index_to_size(t, key, &index_error_type, &index));
    if (!is_empty(value)) TRY(byte_from_value(t, value, BYTE_RANGE_COMPLAINT, &byte));
    if (!index_normalize(&index, bytearray_length(self))) {
        return raise_error(t, &index_error_type, "bytearray index out of range");
    }
    if (is_empty(value)) return splice(t, self, index, index + 1, NO_CHARS);
    bytearray_data(self)[index] = (char)byte;
    return VALUE_NONE;
}

static Value bytearray_add_in_place(Thread *t, Value self, Value other) {
    OPERAND(added);
    if (is_error(operand_read_buffer(t, other, &added))) {
        error_clear(t);
        return raise_error(t, &type_error_type, "can't concat %T to %T", other, self);
    }
    TRY(append_bytes(t, self, added.chars));
    return retain(self);
}

static Value bytearray_repeat_in_place(Thread *t, Value self, ssize_t times) {
    ssize_t size = bytearray_length(self);
    ssize_t length;
    if (__builtin_mul_overflow(size, MAX(times, 0), &length)) return raise_memory_error(t);
    TRY(bytearray_resize(t, self, length));
    bytes_replicate(bytearray_data(self), size, length);
    return retain(self);
}

static Value bytearray_remainder(Thread *t, Value format, Value arguments) {
    if (!is_bytearray(format)) return VALUE_NOT_IMPLEMENTED;
    // An argument's methods could change the bytearray.
    OWNED Value copy = TRY(bytes_from(t, bytearray_data(format), bytearray_length(format)));
    OWNED Value result = TRY(str_interpolate(t, copy, arguments));
    return bytearray_from(t, bytes_data(result), bytes_length(result));
}

static Value bytearray_repr(Thread *t, Value self) {
    const char *dot = strrchr(type_name_of(self), '.');
    Text text = text_view(self);
    STR_BUILDER(out);
    str_builder_append_c(&out, dot ? dot + 1 : type_name_of(self));
    str_builder_append_c(&out, "(b");
    text_append_quoted(&out, &text);
    str_builder_append_char(&out, ')');
    return str_builder_finish(t, &out);
}

static Value bytearray_str(Thread *t, Value self) {
    TRY(binary_warn_of_str(t, "bytearray"));
    return bytearray_repr(t, self);
}

static Value bytearray_get_buffer(Thread *t, Value self, BufferView *view, int flags) {
    as_bytearray(self)->exports++;
    return buffer_view_fill(t, view, self, bytearray_data(self), bytearray_length(self), false, flags);
}

static void bytearray_release_buffer(Value self, BufferView *view) { as_bytearray(self)->exports--; }

static Value bytearray_append(Thread *t, Value self, const Arg *args) {
    uint8_t byte;
    TRY(byte_from_value(t, args[0].value, BYTE_RANGE_COMPLAINT, &byte));
    ssize_t length = bytearray_length(self);
    TRY(bytearray_resize(t, self, length + 1));
    bytearray_data(self)[length] = (char)byte;
    return VALUE_NONE;
}

static Value bytearray_extend(Thread *t, Value self, const Arg *args) {
    Value source = args[0].value;
    if (same(source, self)) {
        TRY_DISCARD(bytearray_repeat_in_place(t, self, 2));
        return VALUE_NONE;
    }
    if (has_buffer(source)) {
        OPERAND(added);
        if (!is_error(operand_read_buffer(t, source, &added))) return append_bytes(t, self, added.chars);
        error_clear(t);
        return raise_error(t, &type_error_type, "can't set bytearray slice from %T", source);
    }
    OWNED Value items = TRY(bytes_open_items(t, source, "can't extend bytearray with %s"));
    ssize_t hint;
    TRY(length_hint(t, source, 0, &hint));
    OWNED Value bytes = TRY(bytes_from_items(t, items, BYTE_RANGE_COMPLAINT));
    return append_bytes(t, self, text_view(bytes).chars);
}

static Value bytearray_insert(Thread *t, Value self, const Arg *args) {
    uint8_t byte;
    TRY(byte_from_value(t, args[1].value, BYTE_RANGE_COMPLAINT, &byte));
    ssize_t index = slice_clamp(args[0].index, bytearray_length(self));
    return splice(t, self, index, index, (Chars){&byte, 1, 1});
}

static Value bytearray_pop(Thread *t, Value self, const Arg *args) {
    ssize_t index = args[0].index;
    if (bytearray_length(self) == 0) return raise_error(t, &index_error_type, "pop from empty bytearray");
    if (!index_normalize(&index, bytearray_length(self))) {
        return raise_error(t, &index_error_type, "pop index out of range");
    }
    uint8_t byte = bytearray_data(self)[index];
    TRY(splice(t, self, index, index + 1, NO_CHARS));
    return small_int(byte);
}

static Value bytearray_remove(Thread *t, Value self, const Arg *args) {
    uint8_t byte;
    TRY(byte_from_value(t, args[0].value, BYTE_RANGE_COMPLAINT, &byte));
    Chars chars = text_view(self).chars;
    ssize_t index = chars_find_char(&chars, byte, 0, chars.length);
    if (index < 0) return raise_error(t, &value_error_type, "value not found in bytearray");
    return splice(t, self, index, index + 1, NO_CHARS);
}

static Value bytearray_reverse(Thread *t, Value self, const Arg *args) {
    char *data = bytearray_data(self);
    for (ssize_t low = 0, high = bytearray_length(self) - 1; low < high; low++, high--) {
        char byte = data[low];
        data[low] = data[high];
        data[high] = byte;
    }
    return VALUE_NONE;
}

static Value bytearray_clear(Thread *t, Value self, const Arg *args) { return bytearray_resize(t, self, 0); }

static Value bytearray_copy(Thread *t, Value self, const Arg *args) {
    return bytearray_from(t, bytearray_data(self), bytearray_length(self));
}

static Value bytearray_alloc(Thread *t, Value self, const Arg *args) { return small_int(as_bytearray(self)->capacity); }

static Value bytearray_sizeof(Thread *t, Value self, const Arg *args) {
    return small_int(type_of(self)->basic_size + as_bytearray(self)->capacity);
}

static Value reduce(Thread *t, Value self, int protocol) {
    enum { FIRST_PROTOCOL_WITH_BYTES = 3 };
    OWNED Value state = TRY(CALL_METHOD(t, self, NAME(__getstate__)));
    Chars chars = text_view(self).chars;
    OWNED Value arguments = VALUE_EMPTY;
    if (chars.length == 0) {
        arguments = retain(EMPTY_TUPLE);
    } else if (protocol < FIRST_PROTOCOL_WITH_BYTES) {
        arguments = TRY(TUPLE_OWNED(t, str_from_chars(t, 1, chars.data, chars.length), str_from_c(t, "latin-1")));
    } else {
        arguments = TRY(TUPLE_OWNED(t, bytes_from(t, chars.data, chars.length)));
    }
    return TUPLE(t, value_of(type_of(self)), arguments, state);
}

static Value bytearray_reduce(Thread *t, Value self, const Arg *args) { return reduce(t, self, 0); }
static Value bytearray_reduce_ex(Thread *t, Value self, const Arg *args) { return reduce(t, self, args[0].integer); }

static const Method bytearray_methods[] = {
    {"append($self, item, /)", bytearray_append, "Add one byte at the end."},
    {"extend($self, iterable_of_ints, /)", bytearray_extend, "Add the bytes of a buffer or an iterable at the end."},
    {"insert($self, index: index, item, /)", bytearray_insert, "Put one byte before `index`."},
    {"pop($self, index: index = -1, /)", bytearray_pop, "Take out the byte at `index` and return it."},
    {"remove($self, value, /)", bytearray_remove, "Take out the first byte that equals `value`."},
    {"reverse($self, /)", bytearray_reverse, "Turn the bytes round, in place."},
    {"clear($self, /)", bytearray_clear, "Take out every byte."},
    {"copy($self, /)", bytearray_copy, "A new bytearray with the same bytes."},
    {"__alloc__($self, /)", bytearray_alloc, "How many bytes it has room for."},
    {"__sizeof__($self, /)", bytearray_sizeof, "Its size in memory, in bytes."},
    {"__reduce__($self, /)", bytearray_reduce, "What pickle needs to make it again."},
    {"__reduce_ex__($self, proto: int = 0, /)", bytearray_reduce_ex,
     "What that pickle protocol needs to make it again."},
    {0},
};

static TypeTable bytearray_table = {
    .destroy = bytearray_destroy,
    .dispose = bytearray_dispose,
    .create = bytearray_create,
    .initializer = {"bytearray(" BINARY_SOURCE, bytearray_initialize},
    .methods = bytearray_methods,
    .populate = binary_populate,
    .repr = bytearray_repr,
    .str = bytearray_str,
    .compare = binary_compare,
    .iter = text_iter,
    .binary[OP_REMAINDER] = bytearray_remainder,
    .concatenate = binary_concatenate,
    .concatenate_in_place = bytearray_add_in_place,
    .repeat = binary_repeat,
    .repeat_in_place = bytearray_repeat_in_place,
    .length = text_length,
    .get_item = text_get_item,
    .set_item = bytearray_set_item,
    .contains = binary_contains,
    .get_buffer = bytearray_get_buffer,
    .release_buffer = bytearray_release_buffer,
};

STATIC_TYPE(bytearray_type, .name = "bytearray", .basic_size = sizeof(ByteArray),
            .flags = TYPE_SUBCLASSABLE | TYPE_MATCHES_SELF, .table = &bytearray_table,
            .doc = "bytearray(source=b'') -> bytearray\nbytearray(string, encoding[, errors]) -> bytearray\n\n"
                   "A mutable run of bytes. `source` is a buffer to copy, an iterable of ints from 0 to 255, or a\n"
                   "count of zeros; a str is encoded.");
