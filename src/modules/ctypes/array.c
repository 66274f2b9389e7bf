// Arrays, whose classes are made by multiplying the class of their items.
#include <wchar.h>

#include "modules/ctypes/ctypes.h"
#include "object/buffer_view.h"
#include "object/bytes.h"
#include "object/descriptor.h"
#include "object/dict.h"
#include "object/generic_alias.h"
#include "object/int.h"
#include "object/list.h"
#include "object/name.h"
#include "object/slice.h"
#include "object/str.h"
#include "object/weakref.h"

// Arrays of characters

static Value get_raw(Thread *t, Value self) {
    return bytes_from(t, as_data(self)->memory, (size_t)as_data(self)->size);
}

static Value store_bytes(Thread *t, Value self, const void *bytes, ssize_t length) {
    if (length > as_data(self)->size) return raise_error(t, &value_error_type, "byte string too long");
    memmove(as_data(self)->memory, bytes, (size_t)length);
    return VALUE_NONE;
}

static Value set_raw(Thread *t, Value self, Value value) {
    TRY(refuse_deletion(t, value));
    SCOPED_VIEW BufferView view = {0};
    TRY(buffer_view_acquire(t, value, &view, BUFFER_SIMPLE));
    return store_bytes(t, self, view.data, view.length);
}

static char item_code(Value self) { return scalar_code(layout_of(data_layout(self)->item)); }
static Value get_text(Thread *t, Value self) {
    return text_load(t, item_code(self), as_data(self)->memory, (size_t)as_data(self)->size);
}

static Value set_text(Thread *t, Value self, Value value) {
    if (is_empty(value)) return raise_error(t, &type_error_type, "can't delete attribute");
    Data *data = as_data(self);
    if (item_code(self) == 'c') {
        if (!is_bytes(value)) return raise_error(t, &type_error_type, "bytes expected instead of %T instance", value);
        return store_bytes(t, self, bytes_data(value), bytes_length(value) + (bytes_length(value) < data->size));
    }
    if (!is_str(value)) {
        return raise_error(t, &type_error_type, "unicode string expected instead of %T instance", value);
    }
    ssize_t size = str_length(value) * (ssize_t)sizeof(wchar_t);
    if (size > data->size) return raise_error(t, &value_error_type, "string too long");
    wide_store(data->memory, value);
    memset(data->memory + size, 0, MIN(sizeof(wchar_t), (size_t)(data->size - size)));
    return VALUE_NONE;
}

static const Getter raw_getter = {"raw", get_raw, set_raw, "All the bytes of the array."};
static const Getter text_getter = {"value", get_text, set_text, "The text, as far as its first zero."};

static Value add_getter(Thread *t, Type *type, const Getter *getter) {
    OWNED Value descriptor = TRY(getter_descriptor_new(t, type, getter));
    Value name = AS(Descriptor, descriptor)->name;
    if (!dict_find_cell(type->dict, name)) TRY(class_store(t, type, name, descriptor));
    return VALUE_NONE;
}

// Classes

static Value read_length(Thread *t, Value type, ssize_t *length) {
    OWNED Value declared = TRY(attribute_find(t, type, NAME(_length_)));
    if (is_empty(declared)) return raise_error(t, &attribute_error_type, "class must define a '_length_' attribute");
    if (!is_int(declared)) return raise_error(t, &type_error_type, "The '_length_' attribute must be an integer");
    if (int_sign(declared) < 0) {
        return raise_error(t, &value_error_type, "The '_length_' attribute must not be negative");
    }
    if (int_fits_int64(declared, length)) return VALUE_NONE;
    return raise_error(t, &overflow_error_type, "The '_length_' attribute is too large");
}

static Value describe_array(Thread *t, Value type, Layout *layout) {
    TRY(read_length(t, type, &layout->length));
    layout->item = TRY(attribute_find(t, type, NAME(_type_)));
    if (is_empty(layout->item)) return raise_error(t, &attribute_error_type, "class must define a '_type_' attribute");
    Layout *item = layout_of(layout->item);
    if (!item) return raise_error(t, &type_error_type, "_type_ must have storage info");
    if (__builtin_mul_overflow(item->size, layout->length, &layout->size)) {
        return raise_error(t, &overflow_error_type, "array too large");
    }
    // The item is not made final, since a structure's own fields may point at an array of it.
    layout->alignment = item->alignment;
    layout->has_pointer = item->has_pointer;

    TRY(layout_set_format(t, layout, "", item, false));
    OWNED Value outermost = TRY(bytes_from(t, &layout->length, sizeof layout->length));
    layout->shape = is_empty(item->shape) ? take(&outermost)
                                          : TRY(bytes_join_values(t, VALUE_EMPTY, VALUES(outermost, item->shape)));
    layout->kind = KIND_ARRAY;
    if (scalar_code(item) == 'c') TRY(add_getter(t, as_type(type), &raw_getter));
    if (scalar_code(item) == 'c' || scalar_code(item) == 'u') TRY(add_getter(t, as_type(type), &text_getter));
    return VALUE_NONE;
}

CTYPE_CREATOR(array_class_create, describe_array)
CTYPES_METATYPE(array_metatype, "PyCArrayType", .create = array_class_create);

// A program may use any number of lengths, so the entries of dead classes are dropped each time the count doubles.
static Value remember_class(Thread *t, Layout *item, Value length, Value type) {
    ssize_t count = is_empty(item->arrays) ? 0 : dict_length(item->arrays);
    if ((count & (count - 1)) == 0) {
        OWNED Value living = TRY(dict_new(t));
        Value key, reference;
        for (size_t position = 0; count > 0 && dict_next(item->arrays, &position, &key, &reference);) {
            if (!is_none(weakref_referent(reference))) TRY(dict_set(t, living, key, reference));
        }
        replace(&item->arrays, take(&living));
    }
    OWNED Value reference = TRY(weakref_new(t, type, VALUE_EMPTY));
    return dict_set(t, item->arrays, length, reference);
}

Value array_class(Thread *t, Value item, ssize_t length) {
    if (length < 0) return raise_error(t, &value_error_type, "Array length must be >= 0, not %zd", length);
    Layout *layout = layout_of(item);
    if (!layout) return raise_error(t, &type_error_type, "_type_ must have storage info");
    OWNED Value count = TRY(int_from(t, length));
    Value known = is_empty(layout->arrays) ? VALUE_EMPTY : TRY(dict_find(t, layout->arrays, count));
    if (!is_empty(known) && !is_none(weakref_referent(known))) return retain(weakref_referent(known));

    OWNED Value name = TRY(str_format(t, "%s_Array_%zd", as_type(item)->name, length));
    OWNED Value bases = TRY(TUPLE(t, value_of(&array_data_type)));
    OWNED Value namespace =
        TRY(dict_from_pairs(t, (Value[]){NAME(_length_), NAME(_type_)}, (Value[]){count, item}, 1, 2));
    OWNED Value type = TRY(CALL(t, value_of(&array_metatype), name, bases, namespace));
    TRY(remember_class(t, layout, count, type));
    return take(&type);
}

// Items

Value items_load(Thread *t, Value self, char *memory, ssize_t start, ssize_t step, ssize_t count) {
    OWNED Value type = retain(data_layout(self)->item);
    ssize_t size = layout_of(type)->size;
    if (item_code(self) == 'c' || item_code(self) == 'u') {
        if (count > SEQUENCE_MAX_LENGTH) return raise_memory_error(t);
        OWNED Value bytes = TRY(bytes_new(t, (size_t)(count * size)));
        if (step == 1 && count > 0) memcpy(bytes_data(bytes), memory + start * size, (size_t)(count * size));
        for (ssize_t i = 0; step != 1 && i < count; i++) {
            memcpy(bytes_data(bytes) + i * size, memory + (start + i * step) * size, (size_t)size);
        }
        return item_code(self) == 'c' ? take(&bytes) : wide_to_str(t, bytes_data(bytes), (size_t)count);
    }
    OWNED Value items = TRY(list_new(t));
    const Layout *plain = converts_to_python(type) ? layout_of(type) : NULL;
    for (ssize_t i = 0; i < count; i++) {
        ssize_t index = start + i * step;
        char *at = memory + index * size;
        Value item = plain ? scalar_load(t, plain->scalar, plain->is_swapped, at) : part_load(t, self, index, type, at);
        TRY(list_append_owned(t, items, TRY(item)));
    }
    return take(&items);
}

static Value check_index(Thread *t, Value self, ssize_t index) {
    return (size_t)index < (size_t)data_layout(self)->length ? VALUE_NONE
                                                             : raise_error(t, &index_error_type, "invalid index");
}

static Value read_index(Thread *t, Value self, Value key, ssize_t *index) {
    TRY(index_to_size(t, key, &index_error_type, index));
    if (*index < 0) *index += data_layout(self)->length;
    return check_index(t, self, *index);
}

static char *item_at(Value self, ssize_t index) {
    return as_data(self)->memory + index * AS(CType, data_layout(self)->item)->layout.size;
}

static Value store_item(Thread *t, Value self, ssize_t index, Value value) {
    return part_store(t, self, index, data_layout(self)->item, item_at(self, index), value);
}

static Value array_get_item(Thread *t, Value self, Value key) {
    if (has_index(key)) {
        ssize_t index;
        TRY(read_index(t, self, key, &index));
        return part_load(t, self, index, data_layout(self)->item, item_at(self, index));
    }
    if (!is_slice(key)) return raise_error(t, &type_error_type, "indices must be integers");
    SliceRange range;
    TRY(slice_resolve(t, key, data_layout(self)->length, &range));
    return items_load(t, self, as_data(self)->memory, range.start, range.step, range.count);
}

static Value array_set_item(Thread *t, Value self, Value key, Value value) {
    if (is_empty(value)) return raise_error(t, &type_error_type, "Array does not support item deletion");
    if (has_index(key)) {
        ssize_t index;
        TRY(read_index(t, self, key, &index));
        return store_item(t, self, index, value);
    }
    if (!is_slice(key)) return raise_error(t, &type_error_type, "indices must be integer");
    SliceRange range;
    TRY(slice_resolve(t, key, data_layout(self)->length, &range));
    ssize_t count;
    if (is_error(length_of(t, value, &count)) || count != range.count) {
        error_clear(t);
        return raise_error(t, &value_error_type, "Can only assign sequence of same size");
    }
    for (ssize_t i = 0; i < count; i++) {
        OWNED Value item = TRY(item_get(t, value, small_int(i)));
        TRY(store_item(t, self, range.start + i * range.step, item));
    }
    return VALUE_NONE;
}

static Value array_initialize(Thread *t, Value self, const Value *values, size_t count, Value names) {
    for (size_t i = 0; i < count; i++) TRY(item_set(t, self, small_int((int64_t)i), values[i]));
    return VALUE_NONE;
}

static Value array_length(Thread *t, Value self, ssize_t *result) {
    *result = data_layout(self)->length;
    return VALUE_NONE;
}

static const Method array_methods[] = {
    CLASS_GETITEM_METHOD,
    {0},
};

static TypeTable array_table = {
    .create = data_create,
    .initialize = array_initialize,
    .methods = array_methods,
    .length = array_length,
    .get_item = array_get_item,
    .set_item = array_set_item,
};

STATIC_TYPE(
    array_data_type, .name = "_ctypes.Array", .base = &data_type, .flags = TYPE_SUBCLASSABLE, .table = &array_table,
    .doc = "The base of C arrays. `c_int * 4` makes such a class, as does a subclass with _type_ and _length_.");
