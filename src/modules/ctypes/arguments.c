// Python values as arguments of C functions. A declared type's from_param first accepts or converts the value; what
// that gives, or the value itself if no type is declared, is then passed in the way that its own type implies.
#include <limits.h>

#include "modules/ctypes/ctypes.h"
#include "object/bytes.h"
#include "object/int.h"
#include "object/name.h"
#include "object/str.h"

static ForeignParameter *as_parameter(Value v) { return AS(ForeignParameter, v); }
static bool is_parameter(Value v) { return has_type(v, &parameter_type); }

static Value argument_store(Thread *t, const Scalar *scalar, Value value, Argument *argument) {
    argument->description = (ffi_type *)&scalar->ffi;
    argument->kept = TRY(scalar_store(t, scalar, false, &argument->storage, value));
    return VALUE_NONE;
}

static Value parameter_new(Thread *t, char code, Value value) {
    OWNED Value self = TRY(object_new(t, &parameter_type, 0));
    as_parameter(self)->code = code;
    TRY(argument_store(t, scalar_find((uint32_t)code), value, &as_parameter(self)->argument));
    return take(&self);
}

Value parameter_by_reference(Thread *t, Value data, ssize_t offset) {
    Value self = TRY(parameter_new(t, 'P', VALUE_NONE));
    as_parameter(self)->argument.storage.pointer = as_data(data)->memory + offset;
    as_parameter(self)->argument.kept = retain(data);
    return self;
}

static Value parameter_repr(Thread *t, Value self) {
    const ForeignParameter *parameter = as_parameter(self);
    const Storage *storage = &parameter->argument.storage;
    char code = parameter->code, first = storage->bytes[0];
    if (strchr("zZP", code)) {
        return storage->pointer ? str_format(t, "<cparam '%c' (%p)>", code, storage->pointer)
                                : str_format(t, "<cparam '%c' (0x(nil))>", code);
    }
    if (code == 'c') {
        bool is_literal = first >= ' ' && first <= '~' && first != '\\' && first != '\'';
        return str_format(t, is_literal ? "<cparam 'c' ('%c')>" : "<cparam 'c' ('\\x%02x')>", (uint8_t)first);
    }
    const Scalar *scalar = scalar_find((uint32_t)code);
    if (!scalar->is_integer && code != 'f' && code != 'd') return str_format(t, "<cparam '%c' at %p>", code, parameter);
    OWNED Value number = TRY(scalar_load(t, scalar, false, storage));
    return str_format(t, "<cparam '%c' (%R)>", code, number);
}

static const Member parameter_members[] = {
    {"_obj", MEMBER_VALUE, offsetof(ForeignParameter, argument.kept), READ_ONLY, "What the argument refers to."},
    {0},
};

static TypeTable parameter_table = {
    .fields = FIELDS(ForeignParameter, argument.kept, argument.kept),
    .members = parameter_members,
    .repr = parameter_repr,
};

STATIC_TYPE(parameter_type, .name = "_ctypes.CArgObject", .basic_size = sizeof(ForeignParameter),
            .flags = TYPE_COLLECTED, .table = &parameter_table);

// from_param. Each of these gives VALUE_EMPTY for a value that it has no way with.

static bool is_array_or_pointer(Value v) { return is_data_of_kind(v, KIND_ARRAY) || is_data_of_kind(v, KIND_POINTER); }

// The instance that byref was given, or VALUE_EMPTY.
static Value referent_of(Value v) {
    Value kept = is_parameter(v) ? as_parameter(v)->argument.kept : VALUE_EMPTY;
    return !is_empty(kept) && is_data(kept) ? kept : VALUE_EMPTY;
}

static Value accept_as_string(Thread *t, char code, Value value) {
    if (is_none(value)) return value;
    if (code == 'z' ? is_bytes(value) : is_str(value)) return parameter_new(t, code, value);
    const Layout *target = is_array_or_pointer(value) ? layout_of(data_layout(value)->item) : NULL;
    if (!is_empty(referent_of(value))) target = data_layout(referent_of(value));
    return scalar_code(target) == (code == 'z' ? 'c' : 'u') ? retain(value) : VALUE_EMPTY;
}

static Value accept_as_address(Thread *t, Value value) {
    if (is_none(value)) return value;
    if (is_int(value)) return parameter_new(t, 'P', value);
    if (is_bytes(value) || is_str(value)) return parameter_new(t, is_str(value) ? 'Z' : 'z', value);
    char code = is_data(value) ? scalar_code(data_layout(value)) : '\0';
    bool is_address = is_array_or_pointer(value) || is_data_of_kind(value, KIND_FUNCTION) || code == 'z' ||
                      code == 'Z' || (is_parameter(value) && as_parameter(value)->code == 'P');
    return is_address ? retain(value) : VALUE_EMPTY;
}

static Value accept_as_pointer(Thread *t, Value target, Value value) {
    if (is_none(value)) return value;
    if (is_empty(target)) return VALUE_EMPTY;
    if (is_data(value) && TRY_TEST(instance_check(t, value, target))) return parameter_by_reference(t, value, 0);
    bool has_items = is_array_or_pointer(value) && !is_empty(data_layout(value)->item);
    return has_items && TRY_TEST(subclass_check(t, data_layout(value)->item, target)) ? retain(value) : VALUE_EMPTY;
}

static Value accept_reference(Thread *t, Value type, Value value) {
    const Layout *layout = layout_of(type);
    Value referent = as_parameter(value)->argument.kept;
    if (!is_empty(layout->item) && TRY_TEST(instance_check(t, referent, layout->item))) return retain(value);
    return raise_error(t, &type_error_type, "expected %s instance instead of pointer to %T", as_type(type)->name,
                       referent);
}

static Value accept(Thread *t, Value type, Value value) {
    const Layout *layout = layout_of(type);
    if (!layout) return raise_error(t, &type_error_type, "abstract class");
    char code = scalar_code(layout);
    if (code == 'z' || code == 'Z') return accept_as_string(t, code, value);
    if (code == 'P') return accept_as_address(t, value);
    if (code) return parameter_new(t, code, value);
    Value accepted = layout->kind == KIND_POINTER ? accept_as_pointer(t, layout->item, value) : VALUE_EMPTY;
    return is_empty(accepted) && is_parameter(value) ? accept_reference(t, type, value) : accepted;
}

COLD static Value raise_unacceptable(Thread *t, Value type, Value value) {
    char code = scalar_code(layout_of(type));
    if (!code) {
        return raise_error(t, &type_error_type, "expected %s instance instead of %T", as_type(type)->name, value);
    }
    const char *name = code == 'z' ? "c_char_p" : code == 'Z' ? "c_wchar_p" : "c_void_p";
    return raise_error(t, &type_error_type, "'%T' object cannot be interpreted as ctypes.%s", value, name);
}

Value ctype_from_param(Thread *t, Value type, const Arg *args) {
    Value value = args[0].value;
    TRY(stack_check(t, " while processing _as_parameter_"));
    if (TRY_TEST(instance_check(t, value, type))) return retain(value);
    Value accepted = accept(t, type, value);
    if (!is_empty(accepted) && !is_error(accepted)) return accepted;

    OWNED Value complaint = error_take(t);
    OWNED Value substitute = TRY(attribute_find(t, value, NAME(_as_parameter_)));
    if (!is_empty(substitute)) return ctype_from_param(t, type, &(Arg){substitute});
    return is_empty(complaint) ? raise_unacceptable(t, type, value) : error_restore(t, take(&complaint));
}

// Passing

ffi_type *class_description(Thread *t, Value type) {
    Layout *layout = layout_of(type);
    if (!layout) return (ffi_type *)&scalar_find('i')->ffi;
    if (layout->scalar) return (ffi_type *)&layout->scalar->ffi;
    bool is_aggregate = layout->kind == KIND_STRUCTURE || layout->kind == KIND_UNION;
    return is_aggregate ? aggregate_description(t, layout) : pointer_description();
}

static Value pass_data(Thread *t, Value data, Argument *argument) {
    argument->description = class_description(t, value_of(type_of(data)));
    if (!argument->description) return VALUE_ERROR;
    argument->kept = retain(data);
    if (data_layout(data)->kind == KIND_ARRAY) {
        argument->storage.pointer = as_data(data)->memory;
    } else if (argument->description->type == FFI_TYPE_STRUCT) {
        argument->at = as_data(data)->memory;
    } else {
        memcpy(&argument->storage, as_data(data)->memory, argument->description->size);
    }
    return VALUE_NONE;
}

static Value pass(Thread *t, Value value, size_t position, Argument *argument) {
    if (is_int(value)) {
        int64_t as_signed;
        uint64_t as_unsigned;
        if (int_fits_int64(value, &as_signed) || int_fits_uint64(value, &as_unsigned)) {
            return argument_store(t, scalar_find('i'), value, argument);
        }
        return raise_error(t, &overflow_error_type, "int too long to convert");
    }
    if (is_data(value)) return pass_data(t, value, argument);
    if (is_parameter(value)) {
        *argument = as_parameter(value)->argument;
        retain(argument->kept);
        return VALUE_NONE;
    }
    if (is_none(value) || is_bytes(value)) return argument_store(t, scalar_find('z'), value, argument);
    if (is_str(value)) {
        if (str_find_char(value, '\0', 0, str_length(value)) >= 0) {
            return raise_error(t, &value_error_type, "embedded null character");
        }
        return argument_store(t, scalar_find('Z'), value, argument);
    }
    TRY(stack_check(t, " while processing _as_parameter_"));
    OWNED Value substitute = TRY(attribute_find(t, value, NAME(_as_parameter_)));
    if (!is_empty(substitute)) return pass(t, substitute, position, argument);
    return raise_error(t, &type_error_type, "Don't know how to convert parameter %zu", position);
}

// The scalar that `converter` would make of a plain number, if it is the built-in from_param of a number's class.
static const Scalar *direct_scalar(Value converter) {
    if (!is_builtin_function(converter) || AS(BuiltinFunction, converter)->function != ctype_from_param) return NULL;
    const Layout *layout = layout_of(AS(BuiltinFunction, converter)->self);
    return layout && !layout->has_pointer ? layout->scalar : NULL;
}

Value argument_convert(Thread *t, Value converter, Value value, size_t position, Argument *argument) {
    if (is_empty(converter)) return pass(t, value, position, argument);
    const Scalar *scalar = is_pointer(value) ? NULL : direct_scalar(converter);
    if (scalar) return argument_store(t, scalar, value, argument);
    OWNED Value converted = TRY(CALL(t, converter, value));
    return pass(t, converted, position, argument);
}
