// The builtins module, and those of its functions that only hand their argument to a protocol.
#include <stdlib.h>

#include "modules/builtins/builtins.h"
#include "object/attribute.h"
#include "object/box.h"
#include "object/bytes.h"
#include "object/complex.h"
#include "object/descriptor.h"
#include "object/dict.h"
#include "object/exception.h"
#include "object/int.h"
#include "object/iterators.h"
#include "object/list.h"
#include "object/memoryview.h"
#include "object/module.h"
#include "object/name.h"
#include "object/range.h"
#include "object/set.h"
#include "object/slice.h"
#include "object/str.h"
#include "object/upcalls.h"
#include "runtime/configuration.h"
#include "runtime/import.h"
#include "runtime/system.h"
#include "vm/eval.h"

// Numbers and text

static Value builtin_abs(Thread *t, Value module, const Arg *args) {
    Value v = args[0].value;
    return is_small_int(v) ? int_from(t, llabs(small_int_value(v))) : unary_operation(t, OP_ABSOLUTE, v);
}

static Value builtin_divmod(Thread *t, Value module, const Arg *args) {
    return binary_operation(t, OP_DIVMOD, args[0].value, args[1].value);
}

static Value builtin_pow(Thread *t, Value module, const Arg *args) {
    return power_operation(t, args[0].value, args[1].value, args[2].value);
}

static Value builtin_round(Thread *t, Value module, const Arg *args) {
    Value number = args[0].value, digits = args[1].value;
    Value result = TRY(call_special_vector(t, NAME(__round__), (Value[]){number, digits}, is_none(digits) ? 1 : 2));
    if (!is_empty(result)) return result;
    return raise_error(t, &type_error_type, "type %T doesn't define __round__ method", number);
}

static Value builtin_bin(Thread *t, Value module, const Arg *args) { return int_to_text(t, args[0].value, 2); }
static Value builtin_oct(Thread *t, Value module, const Arg *args) { return int_to_text(t, args[0].value, 8); }
static Value builtin_hex(Thread *t, Value module, const Arg *args) { return int_to_text(t, args[0].value, 16); }

static Value builtin_chr(Thread *t, Value module, const Arg *args) {
    int code_point = (int)small_int_value(args[0].value);
    if (!same(small_int(code_point), args[0].value)) TRY(int_to_int(t, args[0].value, &code_point));
    if ((unsigned)code_point > MAX_CODE_POINT) {
        return raise_error(t, &value_error_type, "chr() arg not in range(0x110000)");
    }
    return str_from_char(t, code_point);
}

static Value builtin_ord(Thread *t, Value module, const Arg *args) {
    Value text = args[0].value;
    ssize_t length = 0;
    if (is_str(text)) {
        length = str_length(text);
        if (length == 1) return small_int(str_char_at(text, 0));
    } else if (is_bytes(text) || is_bytearray(text)) {
        length = is_bytes(text) ? bytes_length(text) : bytearray_length(text);
        if (length == 1) return small_int((uint8_t) * (is_bytes(text) ? bytes_data(text) : bytearray_data(text)));
    } else {
        return raise_error(t, &type_error_type, "ord() expected string of length 1, but %T found", text);
    }
    return raise_error(t, &type_error_type, "ord() expected a character, but string of length %zd found", length);
}

static Value builtin_repr(Thread *t, Value module, const Arg *args) { return repr_of(t, args[0].value); }
static Value builtin_ascii(Thread *t, Value module, const Arg *args) { return ascii_of(t, args[0].value); }

static Value builtin_format(Thread *t, Value module, const Arg *args) {
    return format_of(t, args[0].value, args[1].value);
}

// Any object

static Value builtin_len(Thread *t, Value module, const Arg *args) {
    ssize_t length = 0;
    TRY(length_of(t, args[0].value, &length));
    return int_from(t, length);
}

static Value builtin_hash(Thread *t, Value module, const Arg *args) {
    Hash hash = 0;
    TRY(hash_of(t, args[0].value, &hash));
    return int_from(t, hash);
}

// No two values share a word, whether it is an address or an immediate.
static Value builtin_id(Thread *t, Value module, const Arg *args) {
    OWNED Value identity = TRY(int_from_unsigned(t, box_original(without_box(args[0].value)).bits));
    TRY(AUDIT(t, "builtins.id", identity));
    return take(&identity);
}

static Value builtin_callable(Thread *t, Value module, const Arg *args) {
    return bool_from(is_callable(args[0].value));
}

static Value builtin_isinstance(Thread *t, Value module, const Arg *args) {
    return instance_check(t, args[0].value, args[1].value);
}

static Value builtin_issubclass(Thread *t, Value module, const Arg *args) {
    return subclass_check(t, args[0].value, args[1].value);
}

// Attributes

ALWAYS_INLINE Value check_name(Thread *t, Value name) {
    if (UNLIKELY(!is_str(name))) TRY(attribute_check_name(t, name));
    return name;
}

static Value builtin_getattr(Thread *t, Value module, const Arg *args) {
    Value object = args[0].value, name = TRY(check_name(t, args[1].value)), fallback = args[2].value;
    if (is_empty(fallback)) return attribute_get(t, object, name);
    Value value = attribute_find(t, object, name);
    return is_empty(value) ? retain(fallback) : value;
}

static Value builtin_hasattr(Thread *t, Value module, const Arg *args) {
    OWNED Value value = TRY(attribute_find(t, args[0].value, TRY(check_name(t, args[1].value))));
    return bool_from(!is_empty(value));
}

static Value builtin_setattr(Thread *t, Value module, const Arg *args) {
    TRY(attribute_set(t, args[0].value, TRY(check_name(t, args[1].value)), args[2].value));
    return VALUE_NONE;
}

static Value builtin_delattr(Thread *t, Value module, const Arg *args) {
    TRY(attribute_set(t, args[0].value, TRY(check_name(t, args[1].value)), VALUE_EMPTY));
    return VALUE_NONE;
}

// Namespaces

static Value builtin_globals(Thread *t, Value module, const Arg *args) {
    Value globals = running_globals(t);
    return is_empty(globals) ? raise_error(t, &system_error_type, "frame does not exist") : retain(globals);
}

static Value builtin_locals(Thread *t, Value module, const Arg *args) {
    Frame *frame = frame_at_depth(t, 0);
    return frame ? frame_locals(t, frame) : raise_error(t, &system_error_type, "frame does not exist");
}

static Value builtin_vars(Thread *t, Value module, const Arg *args) {
    if (is_empty(args[0].value)) return builtin_locals(t, module, args);
    Value dict = attribute_find(t, args[0].value, NAME(__dict__));
    return is_empty(dict) ? raise_error(t, &type_error_type, "vars() argument must have __dict__ attribute") : dict;
}

static Value builtin_dir(Thread *t, Value module, const Arg *args) {
    if (!is_empty(args[0].value)) return attribute_names(t, args[0].value);
    OWNED Value locals = TRY(builtin_locals(t, module, args));
    OWNED Value names = TRY(CALL_METHOD(t, locals, NAME(keys)));
    OWNED Value list = TRY(list_from_iterable(t, names));
    TRY(list_sort(t, list, VALUE_EMPTY, false));
    return take(&list);
}

static Value builtin_import(Thread *t, Value module, const Arg *args) {
    return import_at_level(t, args[0].value, args[1].value, args[3].value, args[4].integer);
}

static Value builtin_breakpoint(Thread *t, Value module, const Arg *args) {
    OWNED Value hook = TRY(sys_require(t, NAME(breakpointhook)));
    TRY(AUDIT(t, "builtins.breakpoint", hook));
    return call_vector(t, hook, args[0].rest->values, args[0].rest->count, args[0].rest->names);
}

static const Method functions[] = {
    {"__import__(name, globals=?None, locals=None, fromlist=(), level: int = 0)", builtin_import,
     "Import a module, as the import statement does. Programs are better served by importlib.import_module."},
    {"abs(x, /)", builtin_abs, "The magnitude of a number."},
    {"ascii(obj, /)", builtin_ascii, "Like repr, but with every character beyond ASCII escaped."},
    {"bin(number: integer, /)", builtin_bin, "An integer in binary.\n\n>>> bin(5)\n'0b101'"},
    {"breakpoint(*args, **kws: forward)", builtin_breakpoint, "Enter the debugger, by calling sys.breakpointhook."},
    {"callable(obj, /)", builtin_callable, "Whether the object can be called."},
    {"chr(i, /)", builtin_chr, "The character whose code point is i."},
    {"delattr(obj, name, /)", builtin_delattr, "Delete an attribute: delattr(x, 'y') is `del x.y`."},
    {"dir(object=?, /)", builtin_dir, "The sorted names of an object's attributes, or of the local variables."},
    {"divmod(x, y, /)", builtin_divmod, "The pair (x // y, x % y)."},
    {"format(value, format_spec: str = '', /)", builtin_format, "The value as text, laid out as format_spec says."},
    {"getattr(object, name, default=?, /)", builtin_getattr,
     "Read an attribute: getattr(x, 'y') is x.y. A default stands in for one that is missing."},
    {"globals()", builtin_globals, "The dict of the current module's variables."},
    {"hasattr(obj, name, /)", builtin_hasattr, "Whether the attribute can be read without AttributeError."},
    {"hash(obj, /)", builtin_hash, "The object's hash. Objects that are equal have the same one."},
    {"hex(number: integer, /)", builtin_hex, "An integer in hexadecimal.\n\n>>> hex(255)\n'0xff'"},
    {"id(obj, /)", builtin_id, "An integer that no other object has while this one lives."},
    {"isinstance(obj, class_or_tuple, /)", builtin_isinstance,
     "Whether the object is an instance of the class, or of any in a tuple or union."},
    {"issubclass(cls, class_or_tuple, /)", builtin_issubclass,
     "Whether cls is or derives from the class, or any in a tuple or union."},
    {"len(obj, /)", builtin_len, "How many items a container holds."},
    {"locals()", builtin_locals, "The current local variables, by name."},
    {"oct(number: integer, /)", builtin_oct, "An integer in octal.\n\n>>> oct(8)\n'0o10'"},
    {"ord(c, /)", builtin_ord, "The code point of a single character."},
    {"pow(base, exp, mod=None)", builtin_pow, "base ** exp; or that modulo mod, which is computed far more quickly."},
    {"repr(obj, /)", builtin_repr, "The object as a programmer would write it."},
    {"round(number, ndigits=None)", builtin_round,
     "Round to ndigits decimal places, or to an int. A tie goes to the even neighbour."},
    {"setattr(obj, name, value, /)", builtin_setattr, "Set an attribute: setattr(x, 'y', v) is `x.y = v`."},
    {"vars(object=?, /)", builtin_vars, "The object's __dict__, or the local variables."},
    {0},
};

static Type *const types[] = {
    &bool_type, &memoryview_type, &bytearray_type,     &bytes_type,  &class_method_type, &complex_type,
    &dict_type, &enumerate_type,  &filter_type,        &float_type,  &frozenset_type,    &property_type,
    &int_type,  &list_type,       &map_type,           &object_type, &range_type,        &reversed_type,
    &set_type,  &slice_type,      &static_method_type, &str_type,    &super_type,        &tuple_type,
    &type_type, &zip_type,
};

static Value populate(Thread *t, Value module) {
    TRY(module_add_functions(t, module, builtin_class_functions));
    TRY(module_add_functions(t, module, builtin_console_functions));
    TRY(module_add_functions(t, module, builtin_evaluation_functions));
    TRY(module_add_functions(t, module, builtin_iteration_functions));
    TRY(module_add(t, module, "None", VALUE_NONE));
    TRY(module_add(t, module, "Ellipsis", VALUE_ELLIPSIS));
    TRY(module_add(t, module, "NotImplemented", VALUE_NOT_IMPLEMENTED));
    TRY(module_add(t, module, "False", VALUE_FALSE));
    TRY(module_add(t, module, "True", VALUE_TRUE));
    for (size_t i = 0; i < COUNT_OF(types); i++) TRY(module_add_type(t, module, types[i]));
    TRY(module_add(t, module, "__debug__", bool_from(configuration.optimization_level == 0)));
    TRY(exceptions_add_classes(t, module_dict(module)));
    // A second import, after `builtins` was dropped from sys.modules, also finds what start-up has added since.
    return same(module_dict(module), builtins_dict) ? VALUE_NONE
                                                    : dict_merge(t, module_dict(module), builtins_dict, MERGE_KEEP);
}

NATIVE_MODULE(builtins,
              .doc = "The functions, types, exceptions and constants that every module sees without an import.",
              .functions = functions, .populate = populate);
