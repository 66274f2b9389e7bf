// The named methods of an array, and its pickled form.
#include <limits.h>

#include "base/integer.h"
#include "modules/array/array.h"
#include "object/attribute.h"
#include "object/bytes.h"
#include "object/codec.h"
#include "object/error.h"
#include "object/generic_alias.h"
#include "object/int.h"
#include "object/list.h"
#include "object/name.h"
#include "object/slice.h"
#include "object/str.h"
#include "object/text/lanes.h"
#include "object/tuple.h"
#include "object/upcalls.h"

enum { FILE_BLOCK_SIZE = 64 * 1024 };

// As a list.

static Value method_append(Thread *t, Value self, const Arg *args) {
    return array_insert(t, as_array(self), SSIZE_MAX, args[0].value);
}
static Value method_insert(Thread *t, Value self, const Arg *args) {
    return array_insert(t, as_array(self), args[0].index, args[1].value);
}
static Value method_extend(Thread *t, Value self, const Arg *args) {
    return array_extend(t, as_array(self), args[0].value);
}

static Value method_pop(Thread *t, Value self, const Arg *args) {
    Array *array = as_array(self);
    ssize_t index = args[0].index;
    if (array->length == 0) return raise_error(t, &index_error_type, "pop from empty array");
    if (!index_normalize(&index, array->length)) return raise_error(t, &index_error_type, "pop index out of range");
    OWNED Value item = TRY(array_item(t, array, index));
    TRY(array_splice(t, array, index, index + 1, 0));
    return take(&item);
}

static Value method_remove(Thread *t, Value self, const Arg *args) {
    Array *array = as_array(self);
    Value found = TRY(array_find(t, array, args[0].value, 0, SSIZE_MAX));
    if (is_none(found)) return raise_error(t, &value_error_type, "array.remove(x): x not in array");
    ssize_t index = small_int_value(found);
    return index < array->length ? array_splice(t, array, index, index + 1, 0) : VALUE_NONE;
}

static Value method_index(Thread *t, Value self, const Arg *args) {
    const Array *array = as_array(self);
    ssize_t stop = args[2].index < 0 ? args[2].index + array->length : args[2].index;
    Value found = TRY(array_find(t, array, args[0].value, slice_clamp(args[1].index, array->length), stop));
    return is_none(found) ? raise_error(t, &value_error_type, "array.index(x): x not in array") : found;
}

static Value method_count(Thread *t, Value self, const Arg *args) {
    for (ssize_t count = 0, start = 0;; count++) {
        Value found = TRY(array_find(t, as_array(self), args[0].value, start, SSIZE_MAX));
        if (is_none(found)) return small_int(count);
        start = small_int_value(found) + 1;
    }
}

static Value method_reverse(Thread *t, Value self, const Arg *args) {
    const Array *array = as_array(self);
    size_t size = array->type->size;
    for (ssize_t low = 0, high = array->length - 1; low < high; low++, high--) {
        uint64_t held = integer_load(array_item_at(array, low), size, true);
        integer_store(array_item_at(array, low), size, true, integer_load(array_item_at(array, high), size, true));
        integer_store(array_item_at(array, high), size, true, held);
    }
    return VALUE_NONE;
}

// Reverses each item of two or four bytes, with shifts because not every x86-64 can shuffle bytes.
ALWAYS_INLINE Lanes swap_lanes(Lanes lanes, size_t size) {
    enum { SHORT_BITS = 16 };
    ShortLanes shorts = (ShortLanes)lanes << CHAR_BIT | (ShortLanes)lanes >> CHAR_BIT;
    if (size == sizeof(uint16_t)) return (Lanes)shorts;
    return (Lanes)((WordLanes)shorts << SHORT_BITS | (WordLanes)shorts >> SHORT_BITS);
}

ALWAYS_INLINE void swap_bytes(char *items, size_t byte_count, size_t size) {
    size_t in_lanes = size < sizeof(uint64_t) ? byte_count - byte_count % LANES_SIZE : 0;
#pragma GCC unroll 4
    for (size_t at = 0; at < in_lanes; at += LANES_SIZE) {
        Lanes swapped = swap_lanes(lanes_load(items + at), size);
        memcpy(items + at, &swapped, sizeof swapped);
    }
    for (size_t at = in_lanes; at < byte_count; at += size) {
        integer_store(items + at, size, true, integer_load(items + at, size, false));
    }
}

static Value method_byteswap(Thread *t, Value self, const Arg *args) {
    const Array *array = as_array(self);
    switch (array->type->size) {
        case sizeof(uint16_t): swap_bytes(array->items, array_byte_count(array), sizeof(uint16_t)); break;
        case sizeof(uint32_t): swap_bytes(array->items, array_byte_count(array), sizeof(uint32_t)); break;
        case sizeof(uint64_t): swap_bytes(array->items, array_byte_count(array), sizeof(uint64_t)); break;
        default: break;
    }
    return VALUE_NONE;
}

static Value method_copy(Thread *t, Value self, const Arg *args) { return array_type.table->repeat(t, self, 1); }

static Value method_buffer_info(Thread *t, Value self, const Arg *args) {
    return TUPLE(t, small_int((int64_t)as_array(self)->items), small_int(as_array(self)->length));
}

static Value method_sizeof(Thread *t, Value self, const Arg *args) {
    return small_int(type_of(self)->basic_size + as_array(self)->capacity * as_array(self)->type->size);
}

// Conversions.

Value array_append_bytes(Thread *t, Array *array, Value source) {
    SCOPED_VIEW BufferView view = {0};
    TRY(buffer_view_acquire(t, source, &view, BUFFER_SIMPLE));
    if (view.item_size != 1) return raise_error(t, &type_error_type, "a bytes-like object is required");
    if (view.length % array->type->size != 0) {
        return raise_error(t, &value_error_type, "bytes length not a multiple of item size");
    }
    return array_append_items(t, array, view.data, view.length / array->type->size);
}

Value array_append_str(Thread *t, Array *array, Value text) {
    ssize_t start = array->length;
    TRY(array_splice(t, array, start, start, str_length(text)));
    for (ssize_t i = 0; i < str_length(text); i++) ((uint32_t *)array->items)[start + i] = str_char_at(text, (size_t)i);
    return VALUE_NONE;
}

static Value method_frombytes(Thread *t, Value self, const Arg *args) {
    return array_append_bytes(t, as_array(self), args[0].value);
}

static Value method_tobytes(Thread *t, Value self, const Arg *args) {
    const Array *array = as_array(self);
    return bytes_from(t, array->items ? array->items : "", array_byte_count(array));
}

static Value method_tolist(Thread *t, Value self, const Arg *args) { return array_to_list(t, as_array(self)); }

// All the items are converted before any is added, so a failure changes nothing.
static Value method_fromlist(Thread *t, Value self, const Arg *args) {
    Value list = args[0].value;
    if (!is_list(list)) return raise_error(t, &type_error_type, "arg must be list");
    ssize_t count = list_length(list);
    OWNED Value converted = TRY(array_new(t, &array_type, as_array(self)->type, 0));
    for (ssize_t i = 0; i < count; i++) {
        OWNED Value value = retain(list_items(list)[i]);
        TRY(array_insert(t, as_array(converted), i, value));
        if (list_length(list) != count) {
            return raise_error(t, &runtime_error_type, "list changed size during iteration");
        }
    }
    return array_extend(t, as_array(self), converted);
}

static Value demand_characters(Thread *t, Value self, const char *method) {
    if (as_array(self)->type->form == FORM_CHARACTER) return VALUE_NONE;
    return raise_error(t, &value_error_type, "%s() may only be called on unicode type arrays", method);
}

static Value method_fromunicode(Thread *t, Value self, const Arg *args) {
    TRY(demand_characters(t, self, "fromunicode"));
    return array_append_str(t, as_array(self), args[0].value);
}

static Value method_tounicode(Thread *t, Value self, const Arg *args) {
    TRY(demand_characters(t, self, "tounicode"));
    return array_to_str(t, as_array(self));
}

static Value method_fromfile(Thread *t, Value self, const Arg *args) {
    if (args[1].index < 0) return raise_error(t, &value_error_type, "negative count");
    ssize_t size;
    if (__builtin_mul_overflow(args[1].index, as_array(self)->type->size, &size)) return raise_memory_error(t);
    OWNED Value wanted = TRY(int_from(t, size));
    OWNED Value data = TRY(CALL_METHOD(t, args[0].value, NAME(read), wanted));
    if (!is_bytes(data)) return raise_error(t, &type_error_type, "read() didn't return bytes");
    TRY(array_append_bytes(t, as_array(self), data));
    return bytes_length(data) == size ? VALUE_NONE
                                      : raise_error(t, &eof_error_type, "read() didn't return enough bytes");
}

static Value method_tofile(Thread *t, Value self, const Arg *args) {
    const Array *array = as_array(self);
    size_t total = array_byte_count(array);
    for (size_t done = 0; done < MIN(total, array_byte_count(array)); done += FILE_BLOCK_SIZE) {
        OWNED Value block =
            TRY(bytes_from(t, array->items + done, MIN(array_byte_count(array) - done, FILE_BLOCK_SIZE)));
        TRY_DISCARD(CALL_METHOD(t, args[0].value, NAME(write), block));
    }
    return VALUE_NONE;
}

// Pickling. The bytes go as they are, with a number that says how another machine should read them.

typedef struct MachineFormat {
    ItemForm form;
    uint8_t size;
    bool is_little_endian;
} MachineFormat;

#define BOTH_ORDERS(form, size) \
    {form, size, true}, { form, size, false }

static const MachineFormat machine_formats[] = {
    {FORM_UNSIGNED, 1, HOST_IS_LITTLE_ENDIAN},
    {FORM_SIGNED, 1, HOST_IS_LITTLE_ENDIAN},
    BOTH_ORDERS(FORM_UNSIGNED, 2),
    BOTH_ORDERS(FORM_SIGNED, 2),
    BOTH_ORDERS(FORM_UNSIGNED, 4),
    BOTH_ORDERS(FORM_SIGNED, 4),
    BOTH_ORDERS(FORM_UNSIGNED, 8),
    BOTH_ORDERS(FORM_SIGNED, 8),
    BOTH_ORDERS(FORM_FLOAT, 4),
    BOTH_ORDERS(FORM_FLOAT, 8),
    BOTH_ORDERS(FORM_CHARACTER, 2),
    BOTH_ORDERS(FORM_CHARACTER, 4),
};

static bool is_stored_as(const ItemType *type, MachineFormat format) {
    return type->form == format.form && type->size == format.size && format.is_little_endian == HOST_IS_LITTLE_ENDIAN;
}

static Value method_reduce_ex(Thread *t, Value self, const Arg *args) {
    enum { FIRST_PROTOCOL_WITH_BYTES = 3 };
    const Array *array = as_array(self);
    if (!is_int(args[0].value)) return raise_error(t, &type_error_type, "__reduce_ex__ argument should be an integer");
    int64_t protocol;
    TRY(int_to_int64(t, args[0].value, &protocol));
    OWNED Value dict = TRY(attribute_find(t, self, NAME(__dict__)));
    Value class = value_of(type_of(self));
    OWNED Value code = TRY(str_from_c(t, array->type->code));
    if (protocol < FIRST_PROTOCOL_WITH_BYTES) {
        return TUPLE_OWNED(t, retain(class), TUPLE_OWNED(t, retain(code), array_to_list(t, array)),
                           retain_or_none(dict));
    }
    int format = 0;
    while (!is_stored_as(array->type, machine_formats[format])) format++;
    OWNED Value data = TRY(method_tobytes(t, self, NULL));
    OWNED Value arguments = TRY(TUPLE(t, class, code, small_int(format), data));
    return TUPLE_OWNED(t, import_attribute(t, "array", NAME(_array_reconstructor)), take(&arguments),
                       retain_or_none(dict));
}

static Value decode_foreign_items(Thread *t, MachineFormat format, Value data) {
    size_t length = (size_t)bytes_length(data);
    if (length % format.size != 0) {
        return raise_error(t, &value_error_type, "string length is not a multiple of itemsize");
    }
    if (format.form == FORM_CHARACTER) {
        ByteOrder order = format.is_little_endian ? ORDER_LITTLE : ORDER_BIG;
        return units_to_str(t, format.size, bytes_data(data), length, "surrogatepass", &order, NULL);
    }
    OWNED Value items = TRY(list_new(t));
    ItemType type = {.form = format.form, .size = format.size};
    for (size_t at = 0; at < length; at += format.size) {
        TRY(list_append_owned(t, items,
                              TRY(array_item_load(t, &type, bytes_data(data) + at, format.is_little_endian))));
    }
    return take(&items);
}

// Integers keep their width, even if that means another type code on this machine.
static char code_for_foreign_items(const ItemType *type, MachineFormat format) {
    static const char signed_codes[] = {[1] = 'b', [2] = 'h', [4] = 'i', [8] = 'q'};
    static const char unsigned_codes[] = {[1] = 'B', [2] = 'H', [4] = 'I', [8] = 'Q'};
    if (format.form == FORM_SIGNED) return signed_codes[format.size];
    if (format.form == FORM_UNSIGNED) return unsigned_codes[format.size];
    return *type->code;
}

Value array_reconstruct(Thread *t, Value module, const Arg *args) {
    Value class = args[0].value;
    Value code = args[1].value;
    Value data = args[3].value;
    if (!is_str(code) || str_length(code) != 1) {
        return raise_error(t, &type_error_type, "_array_reconstructor() argument 2 must be a unicode character, not %T",
                           code);
    }
    if (!is_type(class)) return raise_error(t, &type_error_type, "first argument must be a type object, not %T", class);
    if (!type_is_subtype(as_type(class), &array_type)) {
        return raise_error(t, &type_error_type, "%s is not a subtype of array.array", as_type(class)->name);
    }
    const ItemType *type = item_type_find(t, str_char_at(code, 0));
    if (!type) {
        error_clear(t);
        return raise_error(t, &value_error_type, "second argument must be a valid type code");
    }
    if ((size_t)args[2].integer >= COUNT_OF(machine_formats)) {
        return raise_error(t, &value_error_type, "third argument must be a valid machine format code.");
    }
    if (!is_bytes(data)) return raise_error(t, &type_error_type, "fourth argument should be bytes, not %T", data);
    MachineFormat format = machine_formats[args[2].integer];
    if (is_stored_as(type, format)) return array_type.table->create(t, class, VALUES(code, data), VALUE_EMPTY);
    OWNED Value items = TRY(decode_foreign_items(t, format, data));
    OWNED Value local_code = TRY(str_from_char(t, (uint32_t)code_for_foreign_items(type, format)));
    return array_type.table->create(t, class, VALUES(local_code, items), VALUE_EMPTY);
}

const Method array_methods[] = {
    {"append($self, v, /)", method_append, "Add an item at the end."},
    {"insert($self, i: index, v, /)", method_insert, "Add an item before position i."},
    {"extend($self, bb, /)", method_extend, "Add the items of an iterable, or of an array of the same type."},
    {"pop($self, i: index = -1, /)", method_pop, "Remove the item at position i and return it."},
    {"remove($self, v, /)", method_remove, "Remove the first item that equals v."},
    {"index($self, v, start: bound = 0, stop: bound = MAX, /)", method_index,
     "Return the position of the first item that equals v."},
    {"count($self, v, /)", method_count, "Return how many items equal v."},
    {"reverse($self, /)", method_reverse, "Put the items in the opposite order."},
    {"byteswap($self, /)", method_byteswap, "Reverse the bytes within each item."},
    {"buffer_info($self, /)", method_buffer_info, "Return the address of the items, and how many there are."},
    {"frombytes($self, buffer, /)", method_frombytes, "Add the items that these bytes represent."},
    {"tobytes($self, /)", method_tobytes, "Return the items as the machine stores them."},
    {"fromlist($self, list, /)", method_fromlist, "Add the items of a list: all of them, or none."},
    {"tolist($self, /)", method_tolist, "Return the items as a list."},
    {"fromunicode($self, ustr: str, /)", method_fromunicode, "Add the characters of a string to an array of type 'u'."},
    {"tounicode($self, /)", method_tounicode, "Return an array of type 'u' as a string."},
    {"fromfile($self, f, n: index, /)", method_fromfile, "Add n items read from a binary file."},
    {"tofile($self, f, /)", method_tofile, "Write the items to a binary file."},
    {"__copy__($self, /)", method_copy, "Return a copy."},
    {"__deepcopy__($self, unused, /)", method_copy, "Return a copy."},
    {"__reduce_ex__($self, value, /)", method_reduce_ex, "Describe the array for pickle."},
    {"__sizeof__($self, /)", method_sizeof, "Return the size in memory, in bytes."},
    CLASS_GETITEM_METHOD,
    {0},
};
