// There are two binders. The general one pushes the frame with every variable empty and fills it in place, so that
// a failure at any point needs only to pop it. The quick one serves calls that are right and need no comparison of
// names: it lays the arguments out uncounted, above the stack, and so can give up at any point with nothing to undo.
#include "vm/binding.h"

#include "object/dict.h"
#include "object/error.h"
#include "object/list.h"
#include "object/str_builder.h"
#include "object/type/calling.h"

static Value parameter_name(const Code *code, size_t index) { return tuple_items(code->variable_names)[index]; }
static size_t named_parameter_count(const Code *code) {
    return (size_t)code->argument_count + code->keyword_only_count;
}
static const char *plural(size_t count) { return count == 1 ? "" : "s"; }

static size_t default_count(const Function *function) {
    return is_empty(function->defaults) ? 0 : (size_t)tuple_length(function->defaults);
}

// Errors

static size_t count_bound(const Frame *frame, size_t from, size_t to) {
    size_t count = 0;
    for (size_t i = from; i < to; i++) count += !is_empty(frame->registers[i]);
    return count;
}

static COLD Value raise_too_many(Thread *t, const Frame *frame, size_t given) {
    const Code *code = frame_code_of(frame);
    size_t most = (size_t)code->argument_count, defaults = default_count(frame->function);
    size_t keywords = count_bound(frame, most, named_parameter_count(code));
    OWNED Value expected =
        TRY(defaults > 0 ? str_format(t, "from %zd to %zu positional arguments", (ssize_t)(most - defaults), most)
                         : str_format(t, "%zu positional argument%s", most, plural(most)));
    Value name = frame->function->qualified_name;
    if (keywords == 0) {
        return raise_error(t, &type_error_type, "%U() takes %U but %zu %s given", name, expected, given,
                           given == 1 ? "was" : "were");
    }
    return raise_error(t, &type_error_type,
                       "%U() takes %U but %zu positional argument%s (and %zu keyword-only argument%s) were given", name,
                       expected, given, plural(given), keywords, plural(keywords));
}

static COLD Value raise_missing(Thread *t, const Frame *frame, size_t from, size_t to, const char *kind) {
    size_t missing = to - from - count_bound(frame, from, to), listed = 0;
    STR_BUILDER(out);
    for (size_t i = from; i < to; i++) {
        if (!is_empty(frame->registers[i])) continue;
        if (listed > 0) str_builder_append_c(&out, missing > 2 ? ", " : " ");
        if (++listed == missing && missing > 1) str_builder_append_c(&out, "and ");
        TRY(str_builder_append_repr(t, &out, parameter_name(frame_code_of(frame), i)));
    }
    OWNED Value names = TRY(str_builder_finish(t, &out));
    return raise_error(t, &type_error_type, "%U() missing %zu required %s argument%s: %U",
                       frame->function->qualified_name, missing, kind, plural(missing), names);
}

static COLD Value raise_unexpected(Thread *t, const Frame *frame, Value names, Value name) {
    const Code *code = frame_code_of(frame);
    STR_BUILDER(out);
    for (int i = 0; i < code->positional_only_count; i++) {
        if (!TRY_TEST(container_has(t, names, parameter_name(code, i)))) continue;
        if (out.length > 0) str_builder_append_c(&out, ", ");
        str_builder_append(&out, parameter_name(code, i));
    }
    Value function = frame->function->qualified_name;
    if (out.length == 0) {
        return raise_error(t, &type_error_type, "%U() got an unexpected keyword argument '%S'", function, name);
    }
    OWNED Value misplaced = TRY(str_builder_finish(t, &out));
    return raise_error(t, &type_error_type, "%U() got some positional-only arguments passed as keyword arguments: '%U'",
                       function, misplaced);
}

// Binding

static Value bind_positional(Thread *t, Frame *frame, Value first, const Value *values, size_t count) {
    const Code *code = frame_code_of(frame);
    size_t room = (size_t)code->argument_count, filled = 0;
    if (!is_empty(first) && room > 0) frame->registers[filled++] = retain(take(&first));
    size_t used = MIN(count, room - filled);
    for (size_t i = 0; i < used; i++) frame->registers[filled + i] = retain(values[i]);
    if (!(code->flags & CODE_VARARGS)) return VALUE_NONE;

    size_t leading = !is_empty(first), rest = leading + count - used;
    Tuple *tuple = rest > 0 ? TRY_ALLOCATE(t, tuple_allocate(rest)) : as_tuple(EMPTY_TUPLE);
    if (leading) tuple->items[0] = retain(first);
    for (size_t i = used; i < count; i++) tuple->items[leading + i - used] = retain(values[i]);
    frame->registers[named_parameter_count(code)] = value_of(tuple);
    return VALUE_NONE;
}

// The index, as an int, of the parameter that a keyword names; or None.
static Value find_parameter(Thread *t, const Frame *frame, Value name) {
    const Code *code = frame_code_of(frame);
    size_t count = named_parameter_count(code);
    for (size_t i = (size_t)code->positional_only_count; i < count; i++) {
        if (same(parameter_name(code, i), name)) return small_int((int64_t)i);
    }
    if (!is_str(name)) {
        return raise_error(t, &type_error_type, "%U() keywords must be strings", frame->function->qualified_name);
    }
    if (str_is_interned(name)) return VALUE_NONE;
    for (size_t i = (size_t)code->positional_only_count; i < count; i++) {
        if (TRY_TEST(values_equal(t, name, parameter_name(code, i)))) return small_int((int64_t)i);
    }
    return VALUE_NONE;
}

static Value bind_keywords(Thread *t, Frame *frame, const Value *values, Value names, Value extras) {
    for (ssize_t i = 0; i < tuple_length(names); i++) {
        Value name = tuple_items(names)[i];
        Value index = TRY(find_parameter(t, frame, name));
        if (is_none(index)) {
            if (is_empty(extras)) return raise_unexpected(t, frame, names, name);
            TRY(dict_set(t, extras, name, values[i]));
            continue;
        }
        Value *variable = &frame->registers[small_int_value(index)];
        if (!is_empty(*variable)) {
            return raise_error(t, &type_error_type, "%U() got multiple values for argument '%S'",
                               frame->function->qualified_name, name);
        }
        *variable = retain(values[i]);
    }
    return VALUE_NONE;
}

static Value bind_defaults(Thread *t, Frame *frame, size_t given) {
    const Code *code = frame_code_of(frame);
    const Function *function = frame->function;
    size_t count = (size_t)code->argument_count, defaults = default_count(function);
    bool lacks_some = false;
    for (size_t i = given; i < count; i++) {
        if (!is_empty(frame->registers[i])) continue;
        if (count - i > defaults) {
            lacks_some = true;
        } else {
            frame->registers[i] = retain(tuple_items(function->defaults)[defaults - (count - i)]);
        }
    }
    if (lacks_some) return raise_missing(t, frame, 0, count, "positional");

    for (size_t i = count; i < named_parameter_count(code); i++) {
        if (is_empty(frame->registers[i]) && !is_empty(function->keyword_defaults)) {
            frame->registers[i] = retain(dict_find_name(function->keyword_defaults, parameter_name(code, i)));
        }
        lacks_some |= is_empty(frame->registers[i]);
    }
    return lacks_some ? raise_missing(t, frame, count, named_parameter_count(code), "keyword-only") : VALUE_NONE;
}

static Value bind_all(Thread *t, Frame *frame, Value first, Arguments arguments) {
    const Code *code = frame_code_of(frame);
    Value extras = VALUE_EMPTY;
    if (code->flags & CODE_VARKEYWORDS) {
        extras = TRY(dict_new(t));
        frame->registers[named_parameter_count(code) + (bool)(code->flags & CODE_VARARGS)] = extras;
    }
    TRY(bind_positional(t, frame, first, arguments.values, arguments.count));
    if (!is_empty(arguments.names)) {
        TRY(bind_keywords(t, frame, arguments.values + arguments.count, arguments.names, extras));
    }
    size_t given = arguments.count + !is_empty(first);
    if (given > (size_t)code->argument_count && !(code->flags & CODE_VARARGS)) return raise_too_many(t, frame, given);
    return bind_defaults(t, frame, given);
}

static NOINLINE Frame *bind_generally(Thread *t, Function *function, Value first, const Value *values, size_t count,
                                      Value names) {
    Routine *routine = routine_of(t, as_code(function->code));
    Frame *frame = routine ? frame_push(t, routine) : NULL;
    if (!frame) return NULL;
    object_retain(&function->header);
    frame->function = function;
    frame_unbind_from(frame, 0);
    if (!(routine->code->flags & CODE_OPTIMIZED)) frame_set_locals(frame, retain(function->globals));
    if (!is_error(bind_all(t, frame, first, (Arguments){values, count, names}))) return frame;
    frame_pop(t, frame);
    return NULL;
}

// The quick binder

enum { MOST_QUICK_PARAMETERS = 64 };

// Sets a bit of `*extras` for each keyword that names no parameter, and so is left for **kwargs.
ALWAYS_INLINE bool place_keywords(const Code *code, Value *variables, const Value *values, Value names,
                                  uint64_t *extras) {
    const Value *parameters = tuple_items(code->variable_names);
    size_t end = named_parameter_count(code);
    size_t start = (size_t)code->positional_only_count;
    for (ssize_t i = 0, count = tuple_length(names); i < count; i++) {
        Value name = tuple_items(names)[i];
        size_t index = start;
        while (index < end && !same(parameters[index], name)) index++;
        if (index < end) {
            if (!is_empty(variables[index])) return false;
            variables[index] = values[i];
        } else {
            bool is_extra = (code->flags & CODE_VARKEYWORDS) && is_exact_str(name) && str_is_interned(name);
            if (!is_extra || i >= MOST_QUICK_PARAMETERS) return false;
            *extras |= UINT64_C(1) << i;
        }
    }
    return true;
}

// The dict of those keywords.
static Value collect_extras(Thread *t, const Value *values, Value names, uint64_t extras) {
    OWNED Value dict = TRY(dict_new_sized(t, (size_t)tuple_length(names)));
    for (; extras; extras &= extras - 1) {
        int i = __builtin_ctzll(extras);
        TRY(dict_set(t, dict, tuple_items(names)[i], values[i]));
    }
    return take(&dict);
}

// Sets a bit of `*defaulted` for each default that it places.
ALWAYS_INLINE bool place_defaults(const Function *function, Value *variables, size_t filled, uint64_t *defaulted) {
    const Code *code = as_code(function->code);
    size_t positional = (size_t)code->argument_count, named = named_parameter_count(code);
    size_t count = default_count(function);
    for (size_t i = filled; i < positional; i++) {
        if (!is_empty(variables[i])) continue;
        if (positional - i > count) return false;
        variables[i] = tuple_items(function->defaults)[count - (positional - i)];
        *defaulted |= UINT64_C(1) << i;
    }
    for (size_t i = positional; i < named; i++) {
        if (!is_empty(variables[i])) continue;
        if (is_empty(function->keyword_defaults)) return false;
        variables[i] = dict_find_name(function->keyword_defaults, parameter_name(code, i));
        if (is_empty(variables[i])) return false;
        *defaulted |= UINT64_C(1) << i;
    }
    return true;
}

// Makes the tuple of `first`, unless that is empty, and the positional arguments in `left_over`; and the dict of its
// `keywords`. Either only if the code takes it.
ALWAYS_INLINE bool place_collectors(Thread *t, const Code *code, Value *variables, Value first, Arguments left_over,
                                    uint64_t keywords, bool consumes) {
    Value *collectors = variables + named_parameter_count(code);
    const Value *rest = left_over.values;
    size_t count = left_over.count, leading = !is_empty(first);
    Value extras = VALUE_EMPTY;
    if (code->flags & CODE_VARKEYWORDS) {
        extras = keywords ? collect_extras(t, rest + count, left_over.names, keywords) : dict_new(t);
    }
    Tuple *tuple = leading + count > 0 && !is_error(extras) ? tuple_allocate(leading + count) : as_tuple(EMPTY_TUPLE);
    if (is_error(extras) || UNLIKELY(!tuple)) {
        error_clear(t);
        release(extras);
        return false;
    }
    if (leading) tuple->items[0] = retain(first);
    for (size_t i = 0; i < count; i++) tuple->items[leading + i] = consumes ? rest[i] : retain(rest[i]);
    for (; consumes && keywords; keywords &= keywords - 1) release(rest[count + __builtin_ctzll(keywords)]);
    if (code->flags & CODE_VARARGS) *collectors++ = value_of(tuple);
    if (code->flags & CODE_VARKEYWORDS) *collectors = extras;
    return true;
}

// NULL, with nothing raised or consumed, if the call is one for the general binder.
ALWAYS_INLINE Frame *bind_quickly(Thread *t, Function *function, Value first, Arguments arguments, bool consumes) {
    const Code *code = as_code(function->code);
    Routine *routine = code->routine;
    size_t leading = !is_empty(first), given = leading + arguments.count, named = named_parameter_count(code);
    size_t filled = MIN(given, (size_t)code->argument_count);
    if (!routine || !frame_fits(t, routine) || !(code->flags & CODE_OPTIMIZED)) return NULL;
    if (named > MOST_QUICK_PARAMETERS || (given > filled && !(code->flags & CODE_VARARGS))) return NULL;

    Frame *frame = (Frame *)t->frames.top;
    Value *variables = frame->registers;
    frame->routine = routine;
    if (leading && filled > 0) variables[0] = take(&first);
    for (size_t i = leading; i < filled; i++) variables[i] = arguments.values[i - leading];
    frame_unbind_from(frame, filled);

    uint64_t defaulted = 0, extras = 0;
    const Value *keywords = arguments.values + arguments.count;
    if (!is_empty(arguments.names) && !place_keywords(code, variables, keywords, arguments.names, &extras)) return NULL;
    if (!place_defaults(function, variables, filled, &defaulted)) return NULL;
    if (code->flags & (CODE_VARARGS | CODE_VARKEYWORDS)) {
        size_t count = given - filled - !is_empty(first);
        Arguments left_over = {keywords - count, count, arguments.names};
        if (!place_collectors(t, code, variables, first, left_over, extras, consumes)) return NULL;
    }
    if (consumes) {
        for (; defaulted; defaulted &= defaulted - 1) retain(variables[__builtin_ctzll(defaulted)]);
    } else {
        for (size_t i = 0; i < named; i++) retain(variables[i]);
        object_retain(&function->header);
    }
    frame->function = function;
    return frame_push(t, routine);
}

Frame *frame_bind(Thread *t, Function *function, Value first, const Value *values, size_t count, Value names) {
    Arguments arguments = {values, count, names};
    Frame *frame = bind_quickly(t, function, first, arguments, false);
    return LIKELY(frame) ? frame : bind_generally(t, function, first, values, count, names);
}

Frame *frame_bind_owned(Thread *t, Function *function, const Value *values, size_t total, Value names) {
    Arguments arguments = {values, total - keyword_count_of(names), names};
    Frame *frame = bind_quickly(t, function, VALUE_EMPTY, arguments, true);
    if (LIKELY(frame)) return frame;
    frame = bind_generally(t, function, VALUE_EMPTY, values, arguments.count, names);
    for (size_t i = 0; i < total; i++) release(values[i]);
    object_release(&function->header);
    return frame;
}
