// Calling any value. Every call is a vector of arguments; these functions only arrange them into one.
#include "object/attribute.h"
#include "object/builtin_function.h"
#include "object/descriptor.h"
#include "object/dict/table.h"
#include "object/error.h"
#include "object/function.h"
#include "object/str.h"
#include "object/tuple.h"
#include "object/type/calling.h"
#include "object/upcalls.h"

enum { FEW_ARGUMENTS = 12 };

Value call_vector(Thread *t, Value callable, const Value *values, size_t count, Value names) {
    VectorFunction *call = table_of(callable)->call;
    if (UNLIKELY(!call)) return raise_error(t, &type_error_type, "'%T' object is not callable", callable);
    TRY(stack_check(t, " while calling a Python object"));
    return call(t, callable, values, count, names);
}

Value call_with_first(Thread *t, Value callable, Value first, const Value *values, size_t count, Value names) {
    if (is_function(callable)) return function_call_on(t, callable, first, values, count, names);
    size_t total = count + keyword_count_of(names);
    if (total == 0) return call_vector(t, callable, &first, 1, VALUE_EMPTY);
    Value few[FEW_ARGUMENTS];
    Value *arguments = total < FEW_ARGUMENTS ? few : TRY_ALLOCATE(t, memory_allocate((total + 1) * sizeof(Value)));
    arguments[0] = first;
    for (size_t i = 0; i < total; i++) arguments[i + 1] = values[i];
    Value result = call_vector(t, callable, arguments, count + 1, names);
    if (arguments != few) memory_free(arguments);
    return result;
}

Value call_spreading(Thread *t, VectorFunction *call, Value callable, Value tuple, Value dict) {
    size_t count = (size_t)tuple_length(tuple), total = count + (size_t)dict_length(dict), filled = count;
    OWNED Value names = TRY(tuple_new(t, total - count));
    Value few[FEW_ARGUMENTS];
    Value *values = total <= FEW_ARGUMENTS ? few : TRY_ALLOCATE(t, memory_allocate(total * sizeof(Value)));
    for (size_t i = 0; i < count; i++) values[i] = tuple_items(tuple)[i];
    // The callee may change the dict, so its values are held meanwhile.
    DictEntry entry;
    for (size_t position = 0; dict_walk(as_dict(dict), &position, &entry) && is_str(entry.key); filled++) {
        tuple_items(names)[filled - count] = retain(entry.key);
        values[filled] = retain(entry.value);
    }
    Value result = filled == total ? call(t, callable, values, count, names)
                                   : raise_error(t, &type_error_type, "keywords must be strings");
    for (size_t i = count; i < filled; i++) release(values[i]);
    if (values != few) memory_free(values);
    return result;
}

Value call_unpacking(Thread *t, Value callable, Value tuple, Value dict) {
    if (!is_empty(dict) && dict_length(dict) > 0) return call_spreading(t, call_vector, callable, tuple, dict);
    return call_vector(t, callable, tuple_items(tuple), (size_t)tuple_length(tuple), VALUE_EMPTY);
}

Value call_method_vector(Thread *t, Value name, const Value *values, size_t count) {
    bool takes_self;
    OWNED Value method = TRY(attribute_get_method(t, values[0], name, &takes_self));
    return call_vector(t, method, values + !takes_self, count - !takes_self, VALUE_EMPTY);
}

Value call_found_slowly(Thread *t, Value method, const Value *values, size_t count) {
    // The class may drop the method while it runs.
    OWNED Value held = retain(method);
    if (has_type_flag(method, TYPE_METHOD_DESCRIPTOR)) return call_vector(t, method, values, count, VALUE_EMPTY);
    OWNED Value bound = TRY(descriptor_bind(t, method, values[0], type_of(values[0])));
    return call_vector(t, bound, values + 1, count - 1, VALUE_EMPTY);
}

Value call_special_vector(Thread *t, Value name, const Value *values, size_t count) {
    Value method = type_lookup(type_of(values[0]), name);
    return is_empty(method) ? VALUE_EMPTY : call_found(t, method, values, count);
}

Value keywords_to_dict(Thread *t, const Value *values, Value names) {
    if (is_empty(names)) return dict_new(t);
    return dict_from_pairs(t, tuple_items(names), values, 1, (size_t)tuple_length(names));
}
