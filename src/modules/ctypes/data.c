// What all instances of C's types share: their memory, the reading and writing of their parts, and what they keep
// alive.
#include <stdlib.h>

#include "modules/ctypes/ctypes.h"
#include "object/ascii.h"
#include "object/buffer_view.h"
#include "object/bytes.h"
#include "object/dict.h"
#include "object/name.h"
#include "object/str.h"

// Memory

Value data_at(Thread *t, Value type, void *at, Value base, ssize_t index) {
    Layout *layout = layout_of(type);
    if (!layout || !type_is_subtype(as_type(type), &data_type)) {
        return raise_error(t, &type_error_type, "abstract class");
    }
    layout->is_final = true;
    Data *data = as_data(TRY(object_new(t, as_type(type), 0)));
    data->memory = at;
    data->size = layout->size;
    data->base = retain(base);
    data->index = index;
    return value_of(data);
}

Value data_new(Thread *t, Value type) {
    OWNED Value self = TRY(data_at(t, type, NULL, VALUE_EMPTY, 0));
    Data *data = as_data(self);
    bool fits = (size_t)data->size <= sizeof(Storage) && (size_t)data_layout(self)->alignment <= _Alignof(Storage);
    data->memory = fits ? data->storage.bytes : TRY_ALLOCATE(t, calloc(1, (size_t)MAX(data->size, 1)));
    data->owns_memory = true;
    return take(&self);
}

Value data_create(Thread *t, Value type, const Value *values, size_t count, Value names) { return data_new(t, type); }

static void data_destroy(Object *self) {
    Data *data = (Data *)self;
    if (data->owns_memory && data->memory != data->storage.bytes) free(data->memory);
}

Value data_resize(Thread *t, Value self, ssize_t size) {
    Data *data = as_data(self);
    if (size < data_layout(self)->size) {
        return raise_error(t, &value_error_type, "minimum size is %zd", data_layout(self)->size);
    }
    if (!data->owns_memory) {
        return raise_error(t, &value_error_type, "Memory cannot be resized because this object doesn't own it");
    }
    if (size > data->size) {
        char *memory = TRY_ALLOCATE(t, calloc(1, (size_t)size));
        memcpy(memory, data->memory, (size_t)data->size);
        data_destroy(&data->header);
        data->memory = memory;
    }
    data->size = size;
    return VALUE_NONE;
}

// Keeping targets alive

static Value root_of(Value data) {
    while (!is_empty(as_data(data)->base)) data = as_data(data)->base;
    return data;
}

Value data_kept(Thread *t, Value data) {
    Value root = root_of(data);
    if (is_empty(as_data(root)->kept)) {
        as_data(root)->kept = data_layout(root)->length > 0 ? TRY(dict_new(t)) : VALUE_NONE;
    }
    return as_data(root)->kept;
}

static void append_hex(Buffer *text, unsigned number) {
    if (number >= HEX_BASE) append_hex(text, number / HEX_BASE);
    buffer_append_byte(text, ascii_hex_digit(number));
}

Value data_keep(Thread *t, Value data, ssize_t index, Value target) {
    OWNED Value held = TRY(target);
    if (is_none(held)) return VALUE_NONE;
    Value kept = TRY(data_kept(t, data));
    Value root = root_of(data);
    if (data_layout(root)->length == 0 || !is_exact_dict(kept)) {
        replace(&as_data(root)->kept, take(&held));
        return VALUE_NONE;
    }
    SMALL_BUFFER(path);
    append_hex(&path, (unsigned)index);
    for (Value part = data; !same(part, root); part = as_data(part)->base) {
        buffer_append_byte(&path, ':');
        append_hex(&path, (unsigned)as_data(part)->index);
    }
    if (path.failed) return raise_memory_error(t);
    OWNED Value key = TRY(str_from_ascii(t, path.data, path.length));
    return dict_set(t, kept, key, held);
}

// Parts

bool converts_to_python(Value type) { return as_type(type)->base == &simple_data_type && layout_of(type); }

Value part_load(Thread *t, Value data, ssize_t index, Value type, void *at) {
    if (!converts_to_python(type)) return data_at(t, type, at, data, index);
    const Layout *layout = &AS(CType, type)->layout;
    return scalar_load(t, layout->scalar, layout->is_swapped, at);
}

Value value_copy(Thread *t, Value type, const void *at) {
    if (converts_to_python(type)) return part_load(t, VALUE_EMPTY, 0, type, (void *)at);
    Value copy = TRY(data_new(t, type));
    memcpy(as_data(copy)->memory, at, (size_t)as_data(copy)->size);
    return copy;
}

Value raise_quoting_pending(Thread *t, Type *type, Value prefix) {
    OWNED Value text = TRY(prefix);
    OWNED Value exception = error_take(t);
    OWNED Value name = TRY(type_short_name(t, type_of(exception)));
    return raise_error(t, type, "%U%U: %S", text, name, exception);
}

static Value store_instance(Thread *t, Value type, void *at, Value value) {
    const Layout *layout = layout_of(type);
    if (TRY_TEST(instance_check(t, value, type))) {
        memmove(at, as_data(value)->memory, (size_t)MIN(layout->size, as_data(value)->size));
        return retain(data_kept(t, value));
    }
    if (layout->kind != KIND_POINTER || !is_data_of_kind(value, KIND_ARRAY) ||
        !same(data_layout(value)->item, layout->item)) {
        return raise_error(t, &type_error_type, "incompatible types, %T instance instead of %s instance", value,
                           as_type(type)->name);
    }
    pointer_store(at, as_data(value)->memory);
    Value kept = TRY(data_kept(t, value));
    return TUPLE(t, kept, value);
}

static Value store_value(Thread *t, Value type, void *at, Value value) {
    const Layout *layout = layout_of(type);
    if (is_data(value)) return store_instance(t, type, at, value);
    if (layout->scalar) return scalar_store(t, layout->scalar, layout->is_swapped, at, value);
    if (is_tuple(value)) {
        OWNED Value made = call_unpacking(t, type, value, VALUE_EMPTY);
        if (!is_error(made)) return store_value(t, type, at, made);
        return raise_quoting_pending(t, &runtime_error_type, str_format(t, "(%s) ", as_type(type)->name));
    }
    if (!is_none(value) || layout->kind != KIND_POINTER) {
        return raise_error(t, &type_error_type, "expected %s instance, got %T", as_type(type)->name, value);
    }
    pointer_store(at, NULL);
    return VALUE_NONE;
}

Value part_store(Thread *t, Value data, ssize_t index, Value type, void *at, Value value) {
    return data_keep(t, data, index, store_value(t, type, at, value));
}

// The base class

static Value data_get_buffer(Thread *t, Value self, BufferView *view, int flags) {
    const Layout *layout = data_layout(self), *item = layout;
    while (item->kind == KIND_ARRAY) item = layout_of(item->item);
    bool has_shape = !is_empty(layout->shape);
    *view = (BufferView){
        .data = as_data(self)->memory,
        .owner = retain(self),
        .length = as_data(self)->size,
        .item_size = item->size,
        .dimension_count = has_shape ? (int)((size_t)bytes_length(layout->shape) / sizeof(ssize_t)) : 0,
        .format = is_empty(layout->format) ? "B" : bytes_data(layout->format),
        .shape = has_shape ? (ssize_t *)bytes_data(layout->shape) : NULL,
    };
    return VALUE_NONE;
}

static Value data_hash(Thread *t, Value self, Hash *result) {
    return raise_error(t, &type_error_type, "unhashable type");
}
static Value data_from_out_parameter(Thread *t, Value self, const Arg *args) { return retain(self); }

static Value data_reduce(Thread *t, Value self, const Arg *args) {
    if (data_layout(self)->has_pointer) {
        return raise_error(t, &value_error_type, "ctypes objects containing pointers cannot be pickled");
    }
    OWNED Value dict = TRY(attribute_get(t, self, NAME(__dict__)));
    OWNED Value bytes = TRY(bytes_from(t, as_data(self)->memory, (size_t)as_data(self)->size));
    OWNED Value state = TRY(TUPLE(t, dict, bytes));
    OWNED Value maker = TRY(import_attribute(t, "_ctypes", NAME(_unpickle)));
    return TUPLE_OWNED(t, retain(maker), TUPLE(t, value_of(type_of(self)), state));
}

static Value data_set_state(Thread *t, Value self, const Arg *args) {
    memmove(as_data(self)->memory, args[1].buffer->data, (size_t)MIN(args[1].buffer->length, as_data(self)->size));
    OWNED Value dict = TRY(attribute_get(t, self, NAME(__dict__)));
    if (!is_dict(dict)) return raise_error(t, &type_error_type, "%T.__dict__ must be a dictionary, not %T", self, dict);
    return dict_merge(t, dict, args[0].value, MERGE_OVERRIDE);
}

static Value data_get_owns_memory(Thread *t, Value self) { return small_int(as_data(self)->owns_memory); }

static const Method data_methods[] = {
    {"__ctypes_from_outparam__($self, /)", data_from_out_parameter, "Give what a call returns for this output."},
    {"__reduce__($self, /)", data_reduce, "Tell pickle how to rebuild the instance."},
    {"__setstate__($self, attributes: dict, memory: buffer, /)", data_set_state,
     "Take on the state that __reduce__ gave."},
    {0},
};

static const Getter data_getters[] = {
    {"_b_needsfree_", data_get_owns_memory, NULL, "Whether the memory is the instance's own."},
    {0},
};

static const Member data_members[] = {
    {"_b_base_", MEMBER_VALUE, offsetof(Data, base), READ_ONLY, "The instance whose memory this one shares, or None."},
    {"_objects", MEMBER_VALUE, offsetof(Data, kept), READ_ONLY, "What the memory points into. It must not be changed."},
    {0},
};

static TypeTable data_table = {
    .fields = FIELDS(Data, base, kept),
    .destroy = data_destroy,
    .methods = data_methods,
    .getters = data_getters,
    .members = data_members,
    .hash = data_hash,
    .get_buffer = data_get_buffer,
};

STATIC_TYPE(data_type, .name = "_ctypes._CData", .basic_size = sizeof(Data),
            .flags = TYPE_COLLECTED | TYPE_SUBCLASSABLE, .table = &data_table, .doc = "The base of every C data type.");
