// General instructions that build functions, containers and strs, and that take sequences apart.
#include "object/dict.h"
#include "object/exception.h"
#include "object/list.h"
#include "object/opcode.h"
#include "object/set.h"
#include "object/slice.h"
#include "object/str.h"
#include "vm/call.h"
#include "vm/general.h"

GENERAL_FUNCTION(general_make_function) {
    Value code = slots[(bool)(argument & MAKE_FUNCTION_DEFAULTS) + (bool)(argument & MAKE_FUNCTION_KEYWORD_DEFAULTS) +
                       (bool)(argument & MAKE_FUNCTION_ANNOTATIONS) + (bool)(argument & MAKE_FUNCTION_CLOSURE)];
    Function *function = as_function(TRY(function_new(t, code, frame->function->globals)));
    if (argument & MAKE_FUNCTION_DEFAULTS) function->defaults = retain(*slots++);
    if (argument & MAKE_FUNCTION_KEYWORD_DEFAULTS) function->keyword_defaults = retain(*slots++);
    if (argument & MAKE_FUNCTION_ANNOTATIONS) function->annotations = retain(*slots++);
    if (argument & MAKE_FUNCTION_CLOSURE) function->closure = retain(*slots);
    return value_of(function);
}

GENERAL_FUNCTION(general_build_set) {
    OWNED Value set = TRY(set_new(t));
    for (int i = 0; i < argument; i++) TRY(set_add(t, set, slots[i]));
    return take(&set);
}

GENERAL_FUNCTION(general_build_dict) {
    return argument == 0 ? dict_new(t) : dict_from_pairs(t, slots, slots + 1, 2, (size_t)argument);
}

GENERAL_FUNCTION(general_build_keyed_dict) {
    return dict_from_pairs(t, tuple_items(slots[argument]), slots, 1, (size_t)argument);
}

GENERAL_FUNCTION(general_build_slice) {
    return slice_new(t, slots[0], slots[1], argument == 3 ? slots[2] : VALUE_NONE);
}
GENERAL_FUNCTION(general_build_string) { return str_join_values(t, VALUE_EMPTY, slots, (size_t)argument); }

static Value convert(Thread *t, Value value, int conversion) {
    switch (conversion) {
        case CONVERT_STR: return str_of(t, value);
        case CONVERT_REPR: return repr_of(t, value);
        case CONVERT_ASCII: return ascii_of(t, value);
        default: return retain(value);
    }
}

GENERAL_FUNCTION(general_format_value) {
    OWNED Value value = TRY(convert(t, slots[0], argument & CONVERT_MASK));
    if (argument & FORMAT_HAS_SPECIFICATION) return format_of(t, value, slots[1]);
    return is_exact_str(value) ? take(&value) : format_of(t, value, VALUE_EMPTY);
}

// In these, the container lies `argument` slots below the inputs.

GENERAL_FUNCTION(general_extend_list) {
    if (!is_iterable(slots[0])) {
        return raise_error(t, &type_error_type, "Value after * must be an iterable, not %T", slots[0]);
    }
    return list_extend(t, slots[-argument], slots[0]);
}

GENERAL_FUNCTION(general_add_to_set) { return set_add(t, slots[-argument], slots[0]); }
GENERAL_FUNCTION(general_update_set) { return set_update(t, slots[-argument], slots[0]); }
GENERAL_FUNCTION(general_add_to_dict) { return dict_set(t, slots[-argument], slots[0], slots[1]); }

GENERAL_FUNCTION(general_update_dict) {
    if (!is_error(dict_merge(t, slots[-argument], slots[0], MERGE_OVERRIDE))) return VALUE_NONE;
    if (!error_catch(t, &attribute_error_type)) return VALUE_ERROR;
    return raise_error(t, &type_error_type, "'%T' object is not a mapping", slots[0]);
}

// Under the keywords lie the positional arguments, and under those the callable.
GENERAL_FUNCTION(general_merge_keywords) {
    if (is_exact_dict(slots[0]) && dict_length(slots[0]) == 0) return VALUE_NONE;
    if (!is_error(dict_merge(t, slots[-argument], slots[0], MERGE_REFUSE))) return VALUE_NONE;
    Value details = as_exception(t->exception)->args;
    bool is_repeated = error_matches(t, &key_error_type) && tuple_length(details) == 1;
    if (!is_repeated && !error_matches(t, &attribute_error_type)) return VALUE_ERROR;

    OWNED Value key = is_repeated ? retain(tuple_items(details)[0]) : VALUE_EMPTY;
    error_clear(t);
    OWNED Value callable = TRY(call_describe(t, slots[-argument - 2]));
    if (is_repeated) {
        return raise_error(t, &type_error_type, "%U got multiple values for keyword argument '%S'", callable, key);
    }
    return raise_error(t, &type_error_type, "%U argument after ** must be a mapping, not %T", callable, slots[0]);
}

// Unpacking. The items are stored last first, which leaves the first on top of the stack.

enum { NOT_STARRED = -1 };

typedef struct {
    Value *next, *end;
} Unpacked;

static void unpacked_release(const Unpacked *items) {
    for (const Value *item = items->next; item < items->end; item++) release(*item);
}

static Value unpack_rest(Thread *t, Value iterator, Unpacked *items, int before, int after) {
    Value rest = TRY(list_from_iterable(t, iterator));
    *--items->next = rest;
    if (list_length(rest) < after) {
        return raise_error(t, &value_error_type, "not enough values to unpack (expected at least %d, got %zd)",
                           before + after, before + list_length(rest));
    }
    as_list(rest)->length -= after;
    for (int i = 0; i < after; i++) *--items->next = list_items(rest)[list_length(rest) + i];
    return VALUE_NONE;
}

static Value unpack_items(Thread *t, Value iterator, Unpacked *items, int before, int after) {
    for (int i = 0; i < before; i++) {
        Value item = TRY(iter_next(t, iterator));
        if (is_exhausted(item)) {
            return raise_error(t, &value_error_type, "not enough values to unpack (expected %s%d, got %d)",
                               after == NOT_STARRED ? "" : "at least ", before + MAX(after, 0), i);
        }
        *--items->next = item;
    }
    if (after != NOT_STARRED) return unpack_rest(t, iterator, items, before, after);
    OWNED Value extra = TRY(iter_next(t, iterator));
    if (is_exhausted(extra)) return VALUE_NONE;
    return raise_error(t, &value_error_type, "too many values to unpack (expected %d)", before);
}

static Value unpack_iterable(Thread *t, Value iterable, Value *reversed_items, int before, int after) {
    if (!is_iterable(iterable)) {
        return raise_error(t, &type_error_type, "cannot unpack non-iterable %T object", iterable);
    }
    OWNED Value iterator = TRY(iter_open(t, iterable));
    Value *end = reversed_items + before + after + 1;
    __attribute__((cleanup(unpacked_release))) Unpacked items = {end, end};
    TRY(unpack_items(t, iterator, &items, before, after));
    items.next = end;
    return VALUE_NONE;
}

Value unpack_exactly(Thread *t, Value iterable, Value *reversed_items, int count) {
    if ((!is_exact_tuple(iterable) && !is_exact_list(iterable)) || sequence_length(iterable) != count) {
        return unpack_iterable(t, iterable, reversed_items, count, NOT_STARRED);
    }
    const Value *items = sequence_items(iterable);
    for (int i = 0; i < count; i++) reversed_items[count - 1 - i] = retain(items[i]);
    return VALUE_NONE;
}

// The items overwrite the source, which must be back in its slot if they could not all be had.
static Value finish_unpacking(Value *slots, Value source, Value outcome) {
    if (is_error(outcome)) {
        slots[0] = source;
    } else {
        release(source);
    }
    return outcome;
}

GENERAL_FUNCTION(general_unpack) {
    Value source = slots[0];
    return finish_unpacking(slots, source, unpack_exactly(t, source, slots, argument));
}

GENERAL_FUNCTION(general_unpack_starred) {
    Value source = slots[0];
    return finish_unpacking(slots, source, unpack_iterable(t, source, slots, argument & UINT8_MAX, argument >> 8));
}
