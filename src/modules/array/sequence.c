// The array type: its storage, and what the operators do with it.
#include "base/integer.h"
#include "modules/array/array.h"
#include "object/builtin_function.h"
#include "object/bytes.h"
#include "object/error.h"
#include "object/int.h"
#include "object/iterators.h"
#include "object/list.h"
#include "object/name.h"
#include "object/slice.h"
#include "object/str.h"
#include "object/tuple.h"
#include "object/upcalls.h"

// Storage.

static Value refuse_if_exported(Thread *t, const Array *array) {
    if (array->export_count == 0) return VALUE_NONE;
    return raise_error(t, &buffer_error_type, "cannot resize an array that is exporting buffers");
}

static bool set_capacity(Array *array, ssize_t capacity) {
    ssize_t size;
    if (__builtin_mul_overflow(capacity, array->type->size, &size)) return false;
    char *items = size > 0 ? memory_resize(array->items, (size_t)size) : NULL;
    if (size > 0 && !items) return false;
    if (size == 0) memory_free(array->items);
    array->items = items;
    array->capacity = capacity;
    return true;
}

Value array_new(Thread *t, Type *class, const ItemType *type, ssize_t length) {
    OWNED Value array = TRY(object_new(t, class, 0));
    as_array(array)->type = type;
    if (!set_capacity(as_array(array), length)) return raise_memory_error(t);
    as_array(array)->length = length;
    return take(&array);
}

static void array_destroy(Object *self) { memory_free(((Array *)self)->items); }

static void move_items(const Array *to, ssize_t index, const void *items, ssize_t count) {
    if (count > 0) memmove(array_item_at(to, index), items, (size_t)count * to->type->size);
}

ALWAYS_INLINE void store_item(const Array *array, ssize_t index, const void *item) {
    size_t size = array->type->size;
    integer_store(array_item_at(array, index), size, HOST_IS_LITTLE_ENDIAN,
                  integer_load(item, size, HOST_IS_LITTLE_ENDIAN));
}

Value array_splice(Thread *t, Array *array, ssize_t start, ssize_t stop, ssize_t count) {
    enum { SLACK_SHARE = 8, LEAST_SLACK = 4 };
    if (count == stop - start) return VALUE_NONE;
    TRY(refuse_if_exported(t, array));
    ssize_t length;
    if (__builtin_add_overflow(array->length - (stop - start), count, &length) || length > SSIZE_MAX / 2) {
        return raise_memory_error(t);
    }
    ssize_t roomy = length == 0 ? 0 : length + MAX(array->length / SLACK_SHARE, LEAST_SLACK);
    if (length > array->capacity && !set_capacity(array, roomy)) return raise_memory_error(t);
    if (stop < array->length) move_items(array, start + count, array_item_at(array, stop), array->length - stop);
    array->length = length;
    if (roomy < array->capacity / 2) set_capacity(array, roomy);
    return VALUE_NONE;
}

Value array_append_items(Thread *t, Array *array, const void *items, ssize_t count) {
    TRY(array_splice(t, array, array->length, array->length, count));
    move_items(array, array->length - count, items, count);
    return VALUE_NONE;
}

Value array_insert(Thread *t, Array *array, ssize_t index, Value value) {
    Item item;
    TRY(item_convert(t, array->type, value, &item));
    index = slice_clamp(index, array->length);
    if (LIKELY(index == array->length && index < array->capacity && array->export_count == 0)) {
        array->length++;
    } else {
        TRY(array_splice(t, array, index, index, 1));
    }
    store_item(array, index, &item);
    return VALUE_NONE;
}

static Value array_append_all(Thread *t, Array *array, Value iterable) {
    OWNED Value iterator = TRY(iter_open(t, iterable));
    FOR_EACH(t, value, iterator) TRY(array_insert(t, array, SSIZE_MAX, value));
    return VALUE_NONE;
}

Value array_extend(Thread *t, Array *array, Value iterable) {
    if (!is_array(iterable)) return array_append_all(t, array, iterable);
    const Array *other = as_array(iterable);
    if (other->type != array->type) return raise_error(t, &type_error_type, "can only extend with array of same kind");
    ssize_t count = other->length;
    TRY(array_splice(t, array, array->length, array->length, count));
    move_items(array, array->length - count, other->items, count);
    return VALUE_NONE;
}

// Reading.

Value array_find(Thread *t, const Array *array, Value value, ssize_t start, ssize_t stop) {
    for (ssize_t i = start; i < stop && i < array->length; i++) {
        OWNED Value item = TRY(array_item(t, array, i));
        if (TRY_TEST(values_equal(t, item, value))) return small_int(i);
    }
    return VALUE_NONE;
}

Value array_to_list(Thread *t, const Array *array) {
    OWNED Value list = TRY(list_with_length(t, (size_t)array->length));
    for (ssize_t i = 0; i < array->length; i++) list_items(list)[i] = TRY(array_item(t, array, i));
    return take(&list);
}

Value array_to_str(Thread *t, const Array *array) {
    const uint32_t *characters = (const uint32_t *)array->items;
    for (ssize_t i = 0; i < array->length; i++) {
        if (characters[i] > MAX_CODE_POINT) return array_item(t, array, i);
    }
    return array->length == 0 ? EMPTY_STR : str_from_chars(t, sizeof *characters, characters, (size_t)array->length);
}

static Value array_length(Thread *t, Value self, ssize_t *result) {
    *result = as_array(self)->length;
    return VALUE_NONE;
}

static Value array_contains(Thread *t, Value self, Value value) {
    return bool_from(!is_none(TRY(array_find(t, as_array(self), value, 0, SSIZE_MAX))));
}

static Value array_repr(Thread *t, Value self) {
    const Array *array = as_array(self);
    OWNED Value name = TRY(type_short_name(t, type_of(self)));
    if (array->length == 0) return str_format(t, "%U('%s')", name, array->type->code);
    OWNED Value items = TRY(array->type->form == FORM_CHARACTER ? array_to_str(t, array) : array_to_list(t, array));
    return str_format(t, "%U('%s', %R)", name, array->type->code, items);
}

// How many items, counted in whole blocks, are sure to be equal. The bytes of floats prove nothing, because of NaN.
static ssize_t skip_identical(const Array *left, const Array *right) {
    enum { BLOCK_LENGTH = 256 };
    if (left->type != right->type || left->type->form == FORM_FLOAT) return 0;
    ssize_t length = MIN(left->length, right->length);
    for (ssize_t i = 0; i < length; i += BLOCK_LENGTH) {
        size_t size = (size_t)MIN(length - i, BLOCK_LENGTH) * left->type->size;
        if (memcmp(array_item_at(left, i), array_item_at(right, i), size) != 0) return i;
    }
    return length;
}

static Value array_compare(Thread *t, Value self, Value other, CompareOp op) {
    if (!is_array(other)) return VALUE_NOT_IMPLEMENTED;
    const Array *left = as_array(self);
    const Array *right = as_array(other);
    if ((op == OP_EQUAL || op == OP_NOT_EQUAL) && left->length != right->length) return bool_from(op == OP_NOT_EQUAL);
    for (ssize_t i = skip_identical(left, right); i < left->length && i < right->length; i++) {
        OWNED Value first = TRY(array_item(t, left, i));
        OWNED Value second = TRY(array_item(t, right, i));
        if (!TRY_TEST(values_equal(t, first, second))) return compare_operation(t, op, first, second);
    }
    return bool_from(order_satisfies((left->length > right->length) - (left->length < right->length), op));
}

// Indexing.

static Value unpack_slice(Thread *t, const Array *array, Value key, SliceRange *range) {
    if (!is_slice(key)) return raise_error(t, &type_error_type, "array indices must be integers");
    TRY(slice_unpack(t, key, range));
    slice_adjust(range, array->length);
    return VALUE_NONE;
}

static Value copy_range(Thread *t, const Array *array, SliceRange range) {
    Value copy = TRY(array_new(t, &array_type, array->type, range.count));
    if (range.step == 1) {
        if (range.count > 0) move_items(as_array(copy), 0, array_item_at(array, range.start), range.count);
        return copy;
    }
    for (ssize_t i = 0; i < range.count; i++) {
        store_item(as_array(copy), i, array_item_at(array, range.start + i * range.step));
    }
    return copy;
}

static Value array_get_item(Thread *t, Value self, Value key) {
    const Array *array = as_array(self);
    if (LIKELY(has_index(key))) {
        ssize_t index;
        TRY(index_to_size(t, key, &index_error_type, &index));
        if (!index_normalize(&index, array->length)) {
            return raise_error(t, &index_error_type, "array index out of range");
        }
        return array_item(t, array, index);
    }
    SliceRange range;
    TRY(unpack_slice(t, array, key, &range));
    return copy_range(t, array, range);
}

static Value delete_range(Thread *t, Array *array, SliceRange range) {
    if (range.count == 0) return VALUE_NONE;
    TRY(refuse_if_exported(t, array));
    if (range.step < 0) range = (SliceRange){range.start + (range.count - 1) * range.step, 0, -range.step, range.count};
    // Close each gap but the last, which takes the tail with it.
    ssize_t kept = range.start;
    for (ssize_t i = 0; i + 1 < range.count; i++, kept += range.step - 1) {
        move_items(array, kept, array_item_at(array, range.start + i * range.step + 1), range.step - 1);
    }
    return array_splice(t, array, kept, kept + range.count, 0);
}

static Value assign_range(Thread *t, Array *array, SliceRange range, Value value) {
    if (!is_array(value)) {
        return raise_error(t, &type_error_type, "can only assign array (not \"%T\") to array slice", value);
    }
    if (as_array(value)->type != array->type) {
        return raise_error(t, &type_error_type, "bad argument type for built-in operation");
    }
    ssize_t count = as_array(value)->length;
    if (count == 0) return delete_range(t, array, range);
    OWNED Value source =
        as_array(value) == array ? TRY(copy_range(t, array, (SliceRange){0, count, 1, count})) : retain(value);
    if (range.step == 1) {
        TRY(array_splice(t, array, range.start, range.start + range.count, count));
        move_items(array, range.start, as_array(source)->items, count);
        return VALUE_NONE;
    }
    if (count != range.count) {
        return raise_error(t, &value_error_type, "attempt to assign array of size %zd to extended slice of size %zd",
                           count, range.count);
    }
    for (ssize_t i = 0; i < count; i++) {
        store_item(array, range.start + i * range.step, array_item_at(as_array(source), i));
    }
    return VALUE_NONE;
}

static Value assign_index(Thread *t, Array *array, Value key, Value value) {
    ssize_t index;
    TRY(index_to_size(t, key, &index_error_type, &index));
    if (index_normalize(&index, array->length)) {
        if (is_empty(value)) return array_splice(t, array, index, index + 1, 0);
        Item item;
        TRY(item_convert(t, array->type, value, &item));
        if (LIKELY(index < array->length)) {
            store_item(array, index, &item);
            return VALUE_NONE;
        }
    }
    return raise_error(t, &index_error_type, "array assignment index out of range");
}

static Value array_set_item(Thread *t, Value self, Value key, Value value) {
    Array *array = as_array(self);
    if (LIKELY(has_index(key))) return assign_index(t, array, key, value);
    SliceRange range;
    TRY(unpack_slice(t, array, key, &range));
    return is_empty(value) ? delete_range(t, array, range) : assign_range(t, array, range, value);
}

// + and *.

static Value array_concatenate(Thread *t, Value self, Value other) {
    if (!is_array(other)) return raise_error(t, &type_error_type, "can only append array (not \"%T\") to array", other);
    const Array *left = as_array(self);
    const Array *right = as_array(other);
    if (left->type != right->type) return raise_error(t, &type_error_type, "bad argument type for built-in operation");
    Value sum = TRY(array_new(t, &array_type, left->type, left->length + right->length));
    move_items(as_array(sum), 0, left->items, left->length);
    move_items(as_array(sum), left->length, right->items, right->length);
    return sum;
}

static Value array_concatenate_in_place(Thread *t, Value self, Value other) {
    if (!is_array(other)) {
        return raise_error(t, &type_error_type, "can only extend array with array (not \"%T\")", other);
    }
    TRY(array_extend(t, as_array(self), other));
    return retain(self);
}

// Fills the array with copies of its first `count` items.
static void fill_by_doubling(const Array *array, ssize_t count) {
    for (; count < array->length; count *= 2) move_items(array, count, array->items, MIN(count, array->length - count));
}

static Value array_repeat(Thread *t, Value self, ssize_t times) {
    const Array *array = as_array(self);
    ssize_t length;
    if (__builtin_mul_overflow(array->length, MAX(times, 0), &length)) return raise_memory_error(t);
    Value product = TRY(array_new(t, &array_type, array->type, length));
    move_items(as_array(product), 0, array->items, MIN(array->length, length));
    fill_by_doubling(as_array(product), array->length);
    return product;
}

static Value array_repeat_in_place(Thread *t, Value self, ssize_t times) {
    Array *array = as_array(self);
    ssize_t count = array->length;
    ssize_t length;
    if (__builtin_mul_overflow(count, MAX(times, 0), &length)) return raise_memory_error(t);
    ssize_t kept = MIN(count, length);
    TRY(array_splice(t, array, kept, count, length - kept));
    fill_by_doubling(array, count);
    return retain(self);
}

// The buffer.

static Value array_get_buffer(Thread *t, Value self, BufferView *view, int flags) {
    static Item nothing;
    Array *array = as_array(self);
    TRY(buffer_view_fill(t, view, self, array->items ? array->items : nothing.bytes, (ssize_t)array_byte_count(array),
                         false, flags));
    view->item_size = array->type->size;
    if (view->shape) view->shape = &array->length;
    if (view->strides) view->strides = &view->item_size;
    if (flags & BUFFER_FORMAT) view->format = array->type->form == FORM_CHARACTER ? "w" : array->type->code;
    array->export_count++;
    return VALUE_NONE;
}

static void array_release_buffer(Value self, BufferView *view) { as_array(self)->export_count--; }

// Making one.

static Value fill_new_array(Thread *t, Array *array, Value source) {
    bool holds_text = array->type->form == FORM_CHARACTER;
    if (is_bytes(source) || is_bytearray(source)) return array_append_bytes(t, array, source);
    if (is_str(source) && holds_text) return array_append_str(t, array, source);
    if (is_array(source) && as_array(source)->type == array->type) return array_extend(t, array, source);
    if (is_str(source) || (is_array(source) && as_array(source)->type->form == FORM_CHARACTER)) {
        return raise_error(t, &type_error_type, "cannot use a %s to initialize an array with typecode '%s'",
                           is_str(source) ? "str" : "unicode array", array->type->code);
    }
    if ((is_list(source) || is_tuple(source)) && !set_capacity(array, sequence_length(source))) {
        return raise_memory_error(t);
    }
    return array_append_all(t, array, source);
}

static Value array_from_arguments(Thread *t, Value class, const Arg *args) {
    Value code = args[0].value;
    if (!is_str(code) || str_length(code) != 1) {
        return raise_error(t, &type_error_type, "array() argument 1 must be a unicode character, not %T", code);
    }
    TRY(AUDIT(t, "array.__new__", code, is_empty(args[1].value) ? VALUE_NONE : args[1].value));
    const ItemType *type = item_type_find(t, str_char_at(code, 0));
    if (!type) return VALUE_ERROR;
    OWNED Value array = TRY(array_new(t, as_type(class), type, 0));
    if (!is_empty(args[1].value)) TRY(fill_new_array(t, as_array(array), args[1].value));
    return take(&array);
}

static Value array_create(Thread *t, Value class, const Value *values, size_t count, Value names) {
    static const Method constructor = {"array(typecode, initializer=?, /)", array_from_arguments,
                                       .wording = WORDING_TAKES};
    // Keywords are for the __init__ of a subclass that has one.
    if (!is_empty(names) &&
        same(type_lookup(as_type(class), NAME(__init__)), type_lookup(&array_type, NAME(__init__)))) {
        return raise_error(t, &type_error_type, "array.array() takes no keyword arguments");
    }
    static const Signature *signature;
    return method_call(t, &constructor, &signature, class, values, count, VALUE_EMPTY);
}

static Value array_iter(Thread *t, Value self) {
    return value_of(TRY_ALLOCATE(t, sequence_iterator_allocate(&array_iterator_type, self)));
}

static Value array_typecode(Thread *t, Value self) { return str_from_c(t, as_array(self)->type->code); }
static Value array_item_size(Thread *t, Value self) { return small_int(as_array(self)->type->size); }

static const Getter array_getters[] = {
    {"typecode", array_typecode, NULL, "The letter that names the items' type."},
    {"itemsize", array_item_size, NULL, "How many bytes each item takes."},
    {0},
};

static TypeTable array_table = {
    .destroy = array_destroy,
    .create = array_create,
    .methods = array_methods,
    .getters = array_getters,
    .repr = array_repr,
    .compare = array_compare,
    .iter = array_iter,
    .concatenate = array_concatenate,
    .concatenate_in_place = array_concatenate_in_place,
    .repeat = array_repeat,
    .repeat_in_place = array_repeat_in_place,
    .length = array_length,
    .get_item = array_get_item,
    .set_item = array_set_item,
    .contains = array_contains,
    .get_buffer = array_get_buffer,
    .release_buffer = array_release_buffer,
};

STATIC_TYPE(array_type, .name = "array.array", .basic_size = sizeof(Array), .table = &array_table,
            .flags = TYPE_SUBCLASSABLE | TYPE_COLLECTED | TYPE_WEAKLY_REFERABLE | TYPE_SEQUENCE,
            .doc = "array(typecode[, initializer])\n\nA sequence of numbers of one C type, stored compactly. The type "
                   "codes are b, h, i, l and q\nfor signed integers, their capitals for unsigned ones, f and d for "
                   "floats, and u for characters.");
