// Pointers to functions. The class gives a prototype, any part of which an instance may override.
#include "modules/ctypes/ctypes.h"
#include "object/bytes.h"
#include "object/dict.h"
#include "object/int.h"
#include "object/list.h"
#include "object/name.h"
#include "object/str.h"

typedef struct {
    Data data;
    Prototype prototype;
    Value error_check;
    Value directions;  // `paramflags`: for each parameter a tuple of its direction and perhaps its name and default.
} ForeignFunction;

enum { DIRECTION_IN = 1, DIRECTION_OUT = 2, DIRECTION_DEFAULTS_TO_ZERO = 4, DIRECTION_MASK = 7 };
enum { PART_DIRECTION, PART_NAME, PART_DEFAULT, PART_COUNT };

static ForeignFunction *as_foreign(Value v) { return AS(ForeignFunction, v); }

// Prototypes

static Value declare_arguments(Thread *t, Prototype *prototype, Value declared) {
    OWNED Value types = tuple_from_iterable(t, declared);
    if (is_error(types)) {
        error_clear(t);
        return raise_error(t, &type_error_type, "_argtypes_ must be a sequence of types");
    }
    ssize_t count = tuple_length(types);
    if (count > CALL_MAX_ARGUMENTS) {
        return raise_error(t, argument_error_class, "_argtypes_ has too many arguments (%zd), maximum is %d", count,
                           CALL_MAX_ARGUMENTS);
    }
    OWNED Value converters = TRY(tuple_new(t, (size_t)count));
    for (ssize_t i = 0; i < count; i++) {
        Value converter = TRY(attribute_find(t, tuple_items(types)[i], NAME(from_param)));
        if (is_empty(converter)) {
            return raise_error(t, &type_error_type, "item %zd in _argtypes_ has no from_param method", i + 1);
        }
        tuple_items(converters)[i] = converter;
    }
    replace(&prototype->converters, take(&converters));
    replace(&prototype->argument_types, take(&types));
    return VALUE_NONE;
}

static Value declare_result(Thread *t, Prototype *prototype, Value type, const char *attribute) {
    if (!is_none(type) && !is_callable(type)) {
        return raise_error(t, &type_error_type, "%s must be a type, a callable, or None", attribute);
    }
    replace(&prototype->result_checker, TRY(attribute_find(t, type, NAME(_check_retval_))));
    replace(&prototype->result_type, retain(type));
    return VALUE_NONE;
}

static Value describe_function(Thread *t, Value type, Layout *layout) {
    Value dict = as_type(type)->dict;
    Value flags = dict_find_name(dict, NAME(_flags_));
    if (is_empty(flags) || !is_int(flags)) {
        return raise_error(t, &type_error_type, "class must define _flags_ which must be an integer");
    }
    *layout = (Layout){KIND_FUNCTION,          .has_pointer = true,           .call_flags = (int)int_low_bits(flags),
                       .size = sizeof(void *), .alignment = _Alignof(void *), .length = 1};
    layout->format = TRY(bytes_from_c(t, "X{}"));
    OWNED Value arguments = retain(dict_find_name(dict, NAME(_argtypes_)));
    if (!is_empty(arguments)) TRY(declare_arguments(t, &layout->prototype, arguments));
    OWNED Value result = retain(dict_find_name(dict, NAME(_restype_)));
    return is_empty(result) ? VALUE_NONE : declare_result(t, &layout->prototype, result, "_restype_");
}

CTYPE_CREATOR(function_class_create, describe_function)
CTYPES_METATYPE(foreign_function_metatype, "PyCFuncPtrType", .create = function_class_create);

static const Prototype *arguments_source(Value self) {
    return is_empty(as_foreign(self)->prototype.converters) ? &data_layout(self)->prototype
                                                            : &as_foreign(self)->prototype;
}

static const Prototype *result_source(Value self) {
    return is_empty(as_foreign(self)->prototype.result_type) ? &data_layout(self)->prototype
                                                             : &as_foreign(self)->prototype;
}

static Value get_argument_types(Thread *t, Value self) {
    return retain_or_none(arguments_source(self)->argument_types);
}
static Value get_result_type(Thread *t, Value self) { return retain_or_none(result_source(self)->result_type); }
static Value get_error_check(Thread *t, Value self) { return retain_or_none(as_foreign(self)->error_check); }

static Value set_argument_types(Thread *t, Value self, Value value) {
    Prototype *prototype = &as_foreign(self)->prototype;
    if (!is_given(value)) {
        clear(&prototype->converters);
        clear(&prototype->argument_types);
        return VALUE_NONE;
    }
    TRY(declare_arguments(t, prototype, value));
    // The attribute reads back as the very sequence that was assigned.
    replace(&prototype->argument_types, retain(value));
    return VALUE_NONE;
}

static Value set_result_type(Thread *t, Value self, Value value) {
    Prototype *prototype = &as_foreign(self)->prototype;
    if (!is_empty(value)) return declare_result(t, prototype, value, "restype");
    clear(&prototype->result_type);
    clear(&prototype->result_checker);
    return VALUE_NONE;
}

static Value set_error_check(Thread *t, Value self, Value value) {
    if (!is_empty(value) && !is_callable(value)) {
        return raise_error(t, &type_error_type, "the errcheck attribute must be callable");
    }
    replace(&as_foreign(self)->error_check, retain(value));
    return VALUE_NONE;
}

// Directions

static Value part_of(Value directions, ssize_t parameter, ssize_t part) {
    Value entry = tuple_items(directions)[parameter];
    return part < tuple_length(entry) ? tuple_items(entry)[part] : VALUE_EMPTY;
}

static int direction_of(Value directions, ssize_t parameter) {
    return (int)(int_low_bits(part_of(directions, parameter, PART_DIRECTION)) & DIRECTION_MASK);
}

static Value check_direction(Thread *t, Value directions, ssize_t index, Value type) {
    Value entry = tuple_items(directions)[index];
    if (!is_tuple(entry) || tuple_length(entry) == 0 || tuple_length(entry) > PART_COUNT ||
        !is_int(part_of(directions, index, PART_DIRECTION)) ||
        (is_given(part_of(directions, index, PART_NAME)) && !is_str(part_of(directions, index, PART_NAME)))) {
        return raise_error(t, &type_error_type, "paramflags must be a sequence of (int [,string [,value]]) tuples");
    }
    int direction = direction_of(directions, index);
    if ((direction & DIRECTION_DEFAULTS_TO_ZERO) && direction != (DIRECTION_DEFAULTS_TO_ZERO | DIRECTION_IN)) {
        return raise_error(t, &type_error_type, "paramflag value %d not supported", direction);
    }
    const Layout *layout = layout_of(type);
    if (direction != DIRECTION_OUT || (layout && (layout->kind == KIND_POINTER || layout->kind == KIND_ARRAY))) {
        return VALUE_NONE;
    }
    if (scalar_code(layout) && strchr("PzZ", scalar_code(layout))) return VALUE_NONE;
    return raise_error(t, &type_error_type, "'out' parameter %zd must be a pointer type, not %s", index + 1,
                       is_type(type) ? as_type(type)->name : type_name_of(type));
}

static Value adopt_directions(Thread *t, Value self, Value directions) {
    Value types = data_layout(self)->prototype.argument_types;
    if (is_none(directions) || is_empty(types)) return VALUE_NONE;
    if (!is_tuple(directions)) return raise_error(t, &type_error_type, "paramflags must be a tuple or None");
    if (tuple_length(directions) != tuple_length(types)) {
        return raise_error(t, &value_error_type, "paramflags must have the same length as argtypes");
    }
    for (ssize_t i = 0; i < tuple_length(types); i++) TRY(check_direction(t, directions, i, tuple_items(types)[i]));
    as_foreign(self)->directions = retain(directions);
    return VALUE_NONE;
}

static Value make_output(Thread *t, Value type) {
    const Layout *layout = layout_of(type);
    if (layout->kind == KIND_ARRAY) return call_vector(t, type, NULL, 0, VALUE_EMPTY);
    if (!is_empty(layout->item)) return call_vector(t, layout->item, NULL, 0, VALUE_EMPTY);
    return raise_error(t, &type_error_type, "%s 'out' parameter must be passed as default value", as_type(type)->name);
}

// The next positional argument, or the keyword `name`, borrowed; or VALUE_EMPTY. Counts what it uses.
static Value find_input(const Arguments *given, Value name, size_t *used) {
    if (*used < given->count) return given->values[(*used)++];
    for (size_t i = 0; is_given(name) && i < keyword_count_of(given->names); i++) {
        if (!str_equal(tuple_items(given->names)[i], name)) continue;
        ++*used;
        return given->values[given->count + i];
    }
    return VALUE_EMPTY;
}

static Value bind_one(Thread *t, Value self, ssize_t index, const Arguments *given, size_t *used) {
    Value directions = as_foreign(self)->directions;
    Value name = part_of(directions, index, PART_NAME), fallback = part_of(directions, index, PART_DEFAULT);
    int direction = direction_of(directions, index);
    if (direction & DIRECTION_DEFAULTS_TO_ZERO) return is_empty(fallback) ? small_int(0) : retain(fallback);
    Value input = direction == DIRECTION_OUT ? VALUE_EMPTY : find_input(given, name, used);
    if (!is_empty(input) || !is_empty(fallback)) return retain(is_empty(input) ? fallback : input);
    if (direction == DIRECTION_OUT) {
        return make_output(t, tuple_items(data_layout(self)->prototype.argument_types)[index]);
    }
    if (is_given(name)) return raise_error(t, &type_error_type, "required argument '%S' missing", name);
    return raise_error(t, &type_error_type, "not enough arguments");
}

// A tuple with a value for each parameter.
static Value bind_by_directions(Thread *t, Value self, const Arguments *given) {
    ssize_t count = tuple_length(as_foreign(self)->directions);
    OWNED Value arguments = TRY(tuple_new(t, (size_t)count));
    size_t used = 0, total = given->count + keyword_count_of(given->names);
    for (ssize_t i = 0; i < count; i++) tuple_items(arguments)[i] = TRY(bind_one(t, self, i, given, &used));
    if (used == total) return take(&arguments);
    return raise_error(t, &type_error_type, "call takes exactly %zu arguments (%zu given)", used, total);
}

// What the call gives: its one output, a tuple of several, or `result` if it has none.
static Value gather_outputs(Thread *t, Value directions, Value arguments, Value result) {
    OWNED Value outputs = TRY(list_new(t));
    for (ssize_t i = 0; i < tuple_length(directions); i++) {
        int direction = direction_of(directions, i);
        Value argument = tuple_items(arguments)[i];
        if (direction == DIRECTION_OUT) {
            TRY(list_append_owned(t, outputs, TRY(CALL_METHOD(t, argument, NAME(__ctypes_from_outparam__)))));
        } else if (direction & DIRECTION_OUT) {
            TRY(list_append(t, outputs, argument));
        }
    }
    if (list_length(outputs) > 1) return list_to_tuple(t, outputs);
    return retain(list_length(outputs) == 1 ? list_items(outputs)[0] : result);
}

// Calls

static Value check_count(Thread *t, Value converters, int flags, size_t count) {
    size_t required = is_empty(converters) ? count : (size_t)tuple_length(converters);
    bool admits_more = flags & CALL_CDECL;
    if (count == required || (count > required && admits_more)) return VALUE_NONE;
    return raise_error(t, &type_error_type, "this function takes %s%zu argument%s (%zu given)",
                       admits_more ? "at least " : "", required, required == 1 ? "" : "s", count);
}

static Value call_with_values(Thread *t, Value self, const Value *values, size_t count) {
    // Another thread may change the prototype while the call lasts.
    OWNED Value converters = retain(arguments_source(self)->converters);
    OWNED Value result_type = retain(result_source(self)->result_type);
    OWNED Value result_checker = retain(result_source(self)->result_checker);
    int flags = data_layout(self)->call_flags;
    TRY(check_count(t, converters, flags, count));
    void *code = pointer_load(as_data(self)->memory);
    if (!code) return raise_error(t, &value_error_type, "NULL pointer access");
    return foreign_call(t, code, &(Prototype){VALUE_EMPTY, converters, result_type, result_checker}, flags, values,
                        count);
}

static Value foreign_function_call(Thread *t, Value self, const Value *values, size_t count, Value names) {
    Value directions = as_foreign(self)->directions;
    OWNED Value error_check = retain(as_foreign(self)->error_check);
    if (is_empty(directions) && is_empty(error_check)) return call_with_values(t, self, values, count);

    OWNED Value arguments = TRY(is_empty(directions) ? tuple_from_values(t, values, count)
                                                     : bind_by_directions(t, self, &(Arguments){values, count, names}));
    OWNED Value result = TRY(call_with_values(t, self, tuple_items(arguments), (size_t)tuple_length(arguments)));
    if (!is_empty(error_check)) {
        // By giving the arguments back, the check asks for the usual result.
        OWNED Value verdict = TRY(CALL(t, error_check, result, self, arguments));
        if (!same(verdict, arguments)) return take(&verdict);
    }
    return is_empty(directions) ? take(&result) : gather_outputs(t, directions, arguments, result);
}

// Instances

static Value bind_to_symbol(Thread *t, Value self, Value specification) {
    if (tuple_length(specification) != 2) return raise_error(t, &type_error_type, "illegal func_spec argument");
    Value name = tuple_items(specification)[0], library = tuple_items(specification)[1];
    if (!is_bytes(name) && !is_str(name)) {
        return raise_error(t, &type_error_type, "function name must be string, bytes object or integer");
    }
    const char *text = is_bytes(name) ? bytes_data(name) : str_utf8(t, name, NULL);
    if (!text) return VALUE_ERROR;
    TRY(AUDIT(t, "ctypes.dlsym", library, name));
    void *code = NULL;
    TRY(symbol_address(t, library, text, &attribute_error_type, &code));
    pointer_store(as_data(self)->memory, code);
    return data_keep(t, self, 0, retain(library));
}

static Value bind_to_callable(Thread *t, Value self, Value callable) {
    if (!is_callable(callable)) {
        return raise_error(t, &type_error_type, "argument must be callable or integer function address");
    }
    void *code = NULL;
    TRY(data_keep(t, self, 0, callback_new(t, callable, data_layout(self), &code)));
    pointer_store(as_data(self)->memory, code);
    return VALUE_NONE;
}

static Value foreign_function_create(Thread *t, Value type, const Value *values, size_t count, Value names) {
    OWNED Value self = TRY(data_new(t, type));
    if (count == 0) return take(&self);
    if (count > 1U + is_tuple(values[0])) {
        return raise_error(t, &type_error_type, "function takes %s (%zu given)",
                           is_tuple(values[0]) ? "at most 2 arguments" : "exactly 1 argument", count);
    }
    if (is_tuple(values[0])) {
        TRY(bind_to_symbol(t, self, values[0]));
        if (count > 1) TRY(adopt_directions(t, self, values[1]));
    } else if (is_int(values[0])) {
        pointer_store(as_data(self)->memory, (void *)int_low_bits(values[0]));
    } else {
        TRY(bind_to_callable(t, self, values[0]));
    }
    return take(&self);
}

static Value foreign_function_repr(Thread *t, Value self) {
    return str_format(t, "<%T object at %p>", self, as_object(self));
}
static Value foreign_function_truth(Thread *t, Value self) {
    return bool_from(pointer_load(as_data(self)->memory) != NULL);
}

// `fields` names those that Data has.
#define EACH_OWN_FIELD(field, self)                                             \
    for (Value *field = &((ForeignFunction *)(self))->prototype.argument_types; \
         (field) <= &((ForeignFunction *)(self))->directions; (field)++)

static void foreign_function_traverse(Object *self, Visitor *visitor) {
    EACH_OWN_FIELD(field, self) visit(visitor, *field);
}
static void foreign_function_clear(Object *self) { EACH_OWN_FIELD(field, self) clear(field); }

static void foreign_function_destroy(Object *self) {
    foreign_function_clear(self);
    data_type.table->destroy(self);
}

static const Getter foreign_function_getters[] = {
    {"errcheck", get_error_check, set_error_check,
     "Called with the result, the function and the arguments of each call."},
    {"restype", get_result_type, set_result_type, "The type of the result, or None if there is none."},
    {"argtypes", get_argument_types, set_argument_types, "The types of the arguments."},
    {0},
};

static TypeTable foreign_function_table = {
    .traverse = foreign_function_traverse,
    .clear = foreign_function_clear,
    .destroy = foreign_function_destroy,
    .create = foreign_function_create,
    .getters = foreign_function_getters,
    .repr = foreign_function_repr,
    .call = foreign_function_call,
    .truth = foreign_function_truth,
};

STATIC_TYPE(foreign_function_type, .name = "_ctypes.CFuncPtr", .base = &data_type,
            .basic_size = sizeof(ForeignFunction), .flags = TYPE_SUBCLASSABLE, .table = &foreign_function_table,
            .doc = "The base of pointers to C functions.");
