// The classes of C's fundamental types, such as c_int. A number's class has a twin in the other byte order.
#include "base/integer.h"
#include "modules/ctypes/ctypes.h"
#include "object/bytes.h"
#include "object/dict.h"
#include "object/name.h"
#include "object/str.h"

static Value describe_scalar(Thread *t, Layout *layout, const Scalar *scalar, bool is_swapped) {
    const char format[] = {HOST_IS_LITTLE_ENDIAN != is_swapped ? '<' : '>', scalar->format};
    layout->format = TRY(bytes_from(t, format, sizeof format));
    layout->kind = KIND_SIMPLE;
    layout->scalar = scalar;
    layout->is_swapped = is_swapped;
    layout->size = (ssize_t)scalar->ffi.size;
    layout->alignment = scalar->ffi.alignment;
    layout->has_pointer = scalar->ffi.type == FFI_TYPE_POINTER;
    return VALUE_NONE;
}

static Value name_byte_orders(Thread *t, Value type, Value native, Value swapped) {
    TRY(attribute_set(t, type, NAME(__ctype_le__), HOST_IS_LITTLE_ENDIAN ? native : swapped));
    return attribute_set(t, type, NAME(__ctype_be__), HOST_IS_LITTLE_ENDIAN ? swapped : native);
}

static Value add_twin(Thread *t, Value type, const Scalar *scalar) {
    OWNED Value name = TRY(str_format(t, "%s_%s", as_type(type)->name, HOST_IS_LITTLE_ENDIAN ? "be" : "le"));
    OWNED Value namespace = TRY(dict_copy(t, as_type(type)->dict));
    TRY_DISCARD(dict_pop(t, namespace, NAME(__dict__)));
    TRY_DISCARD(dict_pop(t, namespace, NAME(__weakref__)));
    OWNED Value twin =
        TRY(class_create(t, value_of(&simple_metatype), VALUES(name, as_type(type)->bases, namespace), VALUE_EMPTY));
    TRY(describe_scalar(t, &AS(CType, twin)->layout, scalar, true));
    TRY(name_byte_orders(t, type, type, twin));
    return name_byte_orders(t, twin, type, twin);
}

static Value describe_simple(Thread *t, Value type, Layout *layout) {
    OWNED Value code = TRY(attribute_find(t, type, NAME(_type_)));
    if (is_empty(code)) return raise_error(t, &attribute_error_type, "class must define a '_type_' attribute");
    if (!is_str(code)) return raise_error(t, &type_error_type, "class must define a '_type_' string attribute");
    if (str_length(code) != 1) {
        return raise_error(t, &value_error_type,
                           "class must define a '_type_' attribute which must be a string of length 1");
    }
    const Scalar *scalar = scalar_find(str_char_at(code, 0));
    if (!scalar) {
        return raise_error(t, &attribute_error_type,
                           "class must define a '_type_' attribute which must be\n"
                           "a single character string containing one of 'cbBhHiIlLdfuzZqQPXOv?g'.");
    }
    TRY(describe_scalar(t, layout, scalar, false));
    bool has_byte_order = scalar->ffi.size > 1 && (scalar->is_integer || scalar->code == 'f' || scalar->code == 'd');
    return has_byte_order && has_type(type, &simple_metatype) ? add_twin(t, type, scalar) : VALUE_NONE;
}

CTYPE_CREATOR(simple_class_create, describe_simple)
CTYPES_METATYPE(simple_metatype, "PyCSimpleType", .create = simple_class_create);

// Instances

static Value simple_get_value(Thread *t, Value self) {
    const Layout *layout = data_layout(self);
    return scalar_load(t, layout->scalar, layout->is_swapped, as_data(self)->memory);
}

static Value simple_set_value(Thread *t, Value self, Value value) {
    if (is_empty(value)) return raise_error(t, &type_error_type, "can't delete attribute");
    const Layout *layout = data_layout(self);
    return data_keep(t, self, 0, scalar_store(t, layout->scalar, layout->is_swapped, as_data(self)->memory, value));
}

static Value simple_initialize(Thread *t, Value self, const Value *values, size_t count, Value names) {
    TRY(arity_check(t, "__init__", count, VALUE_EMPTY, 0, 1));
    return count == 0 ? VALUE_NONE : simple_set_value(t, self, values[0]);
}

static Value simple_truth(Thread *t, Value self) {
    for (ssize_t i = 0; i < as_data(self)->size; i++) {
        if (as_data(self)->memory[i] != 0) return VALUE_TRUE;
    }
    return VALUE_FALSE;
}

static Value simple_repr(Thread *t, Value self) {
    if (!converts_to_python(value_of(type_of(self)))) return str_format(t, "<%T object at %p>", self, as_object(self));
    OWNED Value value = TRY(simple_get_value(t, self));
    return str_format(t, "%T(%R)", self, value);
}

static Value simple_from_out_parameter(Thread *t, Value self, const Arg *args) {
    return converts_to_python(value_of(type_of(self))) ? simple_get_value(t, self) : retain(self);
}

static const Method simple_methods[] = {
    {"__ctypes_from_outparam__($self, /)", simple_from_out_parameter, "Give what a call returns for this output."},
    {0},
};

static const Getter simple_getters[] = {
    {"value", simple_get_value, simple_set_value, "The contents, as a Python value."},
    {0},
};

static TypeTable simple_table = {
    .create = data_create,
    .initialize = simple_initialize,
    .methods = simple_methods,
    .getters = simple_getters,
    .repr = simple_repr,
    .truth = simple_truth,
};

STATIC_TYPE(simple_data_type, .name = "_ctypes._SimpleCData", .base = &data_type, .flags = TYPE_SUBCLASSABLE,
            .table = &simple_table,
            .doc = "The base of C's fundamental types. A subclass names one by its letter in _type_.");
