// Turns the arguments of a call into the Args of a native function.
//
// Most calls have only arguments whose conversion can neither fail nor run code: those are bound in one
// pass. Anything else starts again the general way, which converts in the order of the parameters, as CPython does.
#include <stdlib.h>

#include "object/buffer_view.h"
#include "object/bytes.h"
#include "object/dict.h"
#include "object/error.h"
#include "object/float.h"
#include "object/int.h"
#include "object/native/signature.h"
#include "object/str.h"
#include "object/tuple.h"

enum { MAX_VIEWS = 6 };

// What conversions have made, to be let go when the call returns.
typedef struct {
    size_t value_count, view_count;
    Value values[MAX_PARAMETERS];
    BufferView views[MAX_VIEWS];
} Holdings;

static void holdings_release(Holdings *holdings) {
    for (size_t i = 0; i < holdings->view_count; i++) buffer_view_release(&holdings->views[i]);
    for (size_t i = 0; i < holdings->value_count; i++) release(holdings->values[i]);
}

static Value hold(Holdings *holdings, Value owned) { return holdings->values[holdings->value_count++] = owned; }

// Conversion

// Converts `v` if that takes no more than a test.
ALWAYS_INLINE bool convert_quickly(const Parameter *parameter, Value v, Arg *arg) {
    // Not a switch, whose one indirect jump would be shared by every native function and so be hard to predict.
    Conversion conversion = parameter->conversion;
    arg->value = v;
    if (LIKELY(conversion == CONVERT_NOTHING)) return true;
    if (is_small_int(v)) {
        int64_t number = small_int_value(v);
        if (conversion == CONVERT_INDEX || conversion == CONVERT_BOUND) {
            arg->index = number;
            return true;
        }
        if (conversion == CONVERT_INT) {
            arg->integer = (int)number;
            return arg->integer == number;
        }
        if (conversion != CONVERT_FLOAT) return conversion == CONVERT_INTEGER;
        arg->real = (double)number;
        return true;
    }
    if (conversion == CONVERT_INSTANCE) return has_type(v, parameter->type) || (is_none(v) && parameter->admits_none);
    if (conversion == CONVERT_BOOL) {
        arg->flag = is_true(v);
        return is_bool(v);
    }
    if (conversion == CONVERT_UTF8) {
        if (!is_exact_str(v) || !str_is_ascii(v)) return false;
        arg->text = str_data(v);
        return strlen(arg->text) == (size_t)str_length(v);
    }
    arg->real = small_float_value(v);
    return conversion == CONVERT_FLOAT && is_small_float(v);
}

static Value convert_index(Thread *t, const Parameter *parameter, Value v, Arg *arg) {
    if (parameter->admits_none) {
        if (!has_index(v)) return raise_error(t, &type_error_type, "argument should be integer or None, not '%T'", v);
        return index_to_size(t, v, &overflow_error_type, &arg->index);
    }
    return int_to_size(t, v, &arg->index);
}

static Value convert_bound(Thread *t, const Parameter *parameter, Value v, Arg *arg) {
    if (has_index(v)) return index_to_size(t, v, NULL, &arg->index);
    return raise_error(t, &type_error_type, "slice indices must be integers or %shave an __index__ method",
                       parameter->admits_none ? "None or " : "");
}

static Value convert_buffer(Thread *t, const Signature *signature, const Parameter *parameter, Value v,
                            BufferView *view) {
    bool is_writable = parameter->conversion == CONVERT_WRITABLE;
    *view = (BufferView){0};
    if (!is_error(buffer_view_acquire(t, v, view, is_writable ? BUFFER_WRITABLE : BUFFER_SIMPLE))) return VALUE_NONE;
    if (!is_writable) return VALUE_ERROR;
    error_clear(t);
    return raise_bad_argument(t, signature, parameter, "read-write bytes-like object", v);
}

static Value convert_none(const Parameter *parameter, Arg *arg) {
    switch (parameter->conversion) {
        case CONVERT_INSTANCE:
        case CONVERT_INTEGER: arg->value = VALUE_NONE; break;
        case CONVERT_UTF8:
        case CONVERT_BUFFER:
        case CONVERT_WRITABLE: *arg = (Arg){0}; break;
        default: *arg = parameter->fallback;
    }
    return VALUE_NONE;
}

static Value convert(Thread *t, const Signature *signature, const Parameter *parameter, Value v, Arg *arg,
                     Holdings *holdings) {
    if (is_none(v) && parameter->admits_none) return convert_none(parameter, arg);
    switch (parameter->conversion) {
        case CONVERT_INSTANCE:
            arg->value = v;
            if (is_instance_of(v, parameter->type)) return VALUE_NONE;
            return raise_bad_argument(t, signature, parameter, parameter->type->name, v);
        case CONVERT_INTEGER: arg->value = hold(holdings, TRY(index_of(t, v))); return VALUE_NONE;
        case CONVERT_BOOL: arg->flag = TRY_TEST(truth_of(t, v)); return VALUE_NONE;
        case CONVERT_INT: return int_to_int(t, v, &arg->integer);
        case CONVERT_INDEX: return convert_index(t, parameter, v, arg);
        case CONVERT_BOUND: return convert_bound(t, parameter, v, arg);
        case CONVERT_FLOAT: return number_to_double(t, v, &arg->real);
        case CONVERT_UTF8:
            if (!is_str(v)) return raise_bad_argument(t, signature, parameter, "str", v);
            arg->text = str_to_c(t, v);
            return arg->text ? VALUE_NONE : VALUE_ERROR;
        case CONVERT_BUFFER:
        case CONVERT_WRITABLE:
            assert(holdings->view_count < MAX_VIEWS);
            TRY(convert_buffer(t, signature, parameter, v, &holdings->views[holdings->view_count]));
            arg->buffer = &holdings->views[holdings->view_count++];
            return VALUE_NONE;
        default: arg->value = v; return VALUE_NONE;
    }
}

Value parameter_set_default(Thread *t, const Signature *signature, Parameter *parameter, Value value) {
    Conversion conversion = parameter->conversion;
    parameter->written_fallback = value;
    if (is_empty(value)) return VALUE_NONE;
    if (is_none(value) && conversion == CONVERT_INDEX) value = small_int(-1);
    if (is_none(value) && conversion != CONVERT_NOTHING) return convert_none(parameter, &parameter->fallback);
    if (conversion == CONVERT_BUFFER) {
        BufferView *view = TRY_ALLOCATE(t, malloc(sizeof(BufferView)));
        parameter->fallback.buffer = view;
        return convert_buffer(t, signature, parameter, value, view);
    }
    Holdings kept = {0};
    return convert(t, signature, parameter, value, &parameter->fallback, &kept);
}

// Keywords

// The index of the parameter that takes the keyword `name`, or -1.
static int find_parameter(const Signature *signature, Value name) {
    for (int i = signature->positional_only_count; i < signature->count; i++) {
        if (same(signature->parameters[i].name, name)) return i;
    }
    if (str_is_interned(name)) return -1;
    for (int i = signature->positional_only_count; i < signature->count; i++) {
        Value candidate = signature->parameters[i].name;
        if (!is_empty(candidate) && str_equal(candidate, name)) return i;
    }
    return -1;
}

// Puts each keyword's value in `given`, or else in the dict of **kwargs. Gives the first keyword that has no
// place, or VALUE_EMPTY; a missing argument is complained of first.
static Value place_keywords(Thread *t, const Signature *signature, const Value *values, Value names, Value *given,
                            Holdings *holdings) {
    Value stray = VALUE_EMPTY;
    for (ssize_t i = 0; i < tuple_length(names); i++) {
        Value name = tuple_items(names)[i];
        int index = find_parameter(signature, name);
        if (index >= 0 && is_empty(given[index])) {
            given[index] = values[i];
        } else if (index < 0 && signature->has_keyword_dict) {
            Value *keywords = &given[signature->count - 1];
            if (is_empty(*keywords)) *keywords = hold(holdings, TRY(dict_new(t)));
            TRY(dict_set(t, *keywords, name, values[i]));
        } else if (is_empty(stray) && (index >= 0 || !signature->forwards_keywords)) {
            stray = name;
        }
    }
    return stray;
}

COLD static Value raise_stray_keyword(Thread *t, const Signature *signature, Value name) {
    int index = find_parameter(signature, name);
    if (index < 0) {
        OWNED Value callee = TRY(signature_callee(t, signature, "this function"));
        return raise_error(t, &type_error_type, "'%S' is an invalid keyword argument for %U", name, callee);
    }
    OWNED Value callee = TRY(signature_callee(t, signature, "function"));
    return raise_error(t, &type_error_type, "argument for %U given by name ('%U') and position (%d)", callee, name,
                       index + 1);
}

// Calls

static bool counts_fit(const Signature *signature, size_t count, size_t keyword_count) {
    if (count < MIN(signature->required_count, signature->positional_only_count)) return false;
    if (signature->has_rest) return true;
    if (count > signature->positional_count) return false;
    return signature->has_keyword_dict || count + keyword_count <= signature->count;
}

NOINLINE static Value call_generally(Thread *t, const Signature *signature, Value self, const Value *values,
                                     size_t count, Value names) {
    size_t keyword_count = is_empty(names) ? 0 : (size_t)tuple_length(names);
    if (keyword_count > 0 && !signature->takes_keywords) return raise_unwanted_keywords(t, signature, self);
    if (!counts_fit(signature, count, keyword_count)) {
        return raise_wrong_count(t, signature, self, count, keyword_count);
    }

    __attribute__((cleanup(holdings_release))) Holdings holdings;
    holdings.value_count = holdings.view_count = 0;
    size_t placed = MIN(count, signature->positional_count);
    Value given[MAX_PARAMETERS];
    for (size_t i = 0; i < signature->count; i++) given[i] = i < placed ? values[i] : VALUE_EMPTY;
    Value stray = VALUE_EMPTY;
    if (keyword_count > 0) stray = TRY(place_keywords(t, signature, values + count, names, given, &holdings));

    for (size_t i = placed; i < signature->count; i++) {
        const Parameter *parameter = &signature->parameters[i];
        if (parameter->is_required && is_empty(given[i])) return raise_missing_argument(t, signature, parameter);
    }
    if (!is_empty(stray)) return raise_stray_keyword(t, signature, stray);

    Arg args[MAX_PARAMETERS];
    for (size_t i = 0; i < signature->count; i++) {
        const Parameter *parameter = &signature->parameters[i];
        if (is_empty(given[i])) {
            args[i] = parameter->fallback;
        } else if (!convert_quickly(parameter, given[i], &args[i])) {
            TRY(convert(t, signature, parameter, given[i], &args[i], &holdings));
        }
    }
    bool forwards = signature->forwards_keywords && keyword_count > 0;
    Arguments rest = {values + placed, count - placed, forwards ? names : VALUE_EMPTY};
    if (signature->has_rest) args[signature->positional_count].rest = &rest;
    return signature->method.function(t, self, args);
}

// The one pass, for a call that has keywords or that fills *args.
NOINLINE static Value call_placing(Thread *t, const Signature *signature, Value self, const Value *values, size_t count,
                                   Value names) {
    size_t placed = MIN(count, signature->positional_count), keyword_count = is_empty(names) ? 0 : tuple_length(names);
    bool fits = placed == count || signature->has_rest;
    Arg args[MAX_PARAMETERS];
    for (size_t i = placed; i < signature->count; i++) args[i] = signature->parameters[i].fallback;
    for (size_t i = 0; fits && i < placed; i++) fits = convert_quickly(&signature->parameters[i], values[i], &args[i]);
    uint64_t given = (UINT64_C(1) << placed) - 1;
    for (size_t i = 0; fits && i < keyword_count; i++) {
        int index = find_parameter(signature, tuple_items(names)[i]);
        fits = index >= 0 && !(given >> index & 1) &&
               convert_quickly(&signature->parameters[index], values[count + i], &args[index]);
        if (fits) given |= UINT64_C(1) << index;
    }
    if (!fits || (signature->required & ~given)) return call_generally(t, signature, self, values, count, names);
    Arguments rest = {values + placed, count - placed};
    if (signature->has_rest) args[signature->positional_count].rest = &rest;
    return signature->method.function(t, self, args);
}

NOINLINE static Value call_passing_on(Thread *t, const Signature *signature, Value self, const Value *values,
                                      size_t count, Value names) {
    size_t required = signature->required_count;
    bool suits_keywords = is_empty(names) || (signature->forwards_keywords && tuple_length(names) > 0);
    if (!signature->only_passes_on || count < required || !suits_keywords) {
        bool forwards = signature->forwards_keywords;
        return (forwards ? call_generally : call_placing)(t, signature, self, values, count, names);
    }
    Arg args[MAX_PARAMETERS];
    for (size_t i = 0; i < required; i++) args[i].value = values[i];
    Arguments rest = {values + required, count - required, names};
    args[required].rest = &rest;
    return signature->method.function(t, self, args);
}

Value signature_call(Thread *t, const Signature *signature, Value self, const Value *values, size_t count,
                     Value names) {
    if (UNLIKELY(!is_empty(names) || count < signature->required_count || count >= signature->plain_limit)) {
        return call_passing_on(t, signature, self, values, count, names);
    }
    // Copying a fixed number of defaults, wanted or not, is quicker than a loop whose end cannot be foreseen.
    Arg args[MAX_PARAMETERS];
    memcpy(args, signature->first_defaults, sizeof signature->first_defaults);
    for (size_t i = COUNT_OF(signature->first_defaults); UNLIKELY(i < signature->count); i++) {
        args[i] = signature->parameters[i].fallback;
    }
    BufferView view;
    bool is_view_free = true;
    for (size_t i = 0; i < count; i++) {
        if (LIKELY(convert_quickly(&signature->parameters[i], values[i], &args[i]))) continue;
        if (!is_view_free || signature->parameters[i].conversion != CONVERT_BUFFER || !is_exact_bytes(values[i])) {
            return call_generally(t, signature, self, values, count, VALUE_EMPTY);
        }
        // A bytes cannot change, and the caller holds it, so this view need not be acquired.
        view = (BufferView){.data = bytes_data(values[i]),
                            .owner = values[i],
                            .length = bytes_length(values[i]),
                            .item_size = 1,
                            .is_read_only = true,
                            .dimension_count = 1};
        args[i].buffer = &view;
        is_view_free = false;
    }
    return signature->method.function(t, self, args);
}

Value method_call(Thread *t, const Method *method, const Signature **signature, Value self, const Value *values,
                  size_t count, Value names) {
    if (UNLIKELY(!*signature)) {
        *signature = signature_of(t, method);
        if (!*signature) return VALUE_ERROR;
    }
    return signature_call(t, *signature, self, values, count, names);
}
