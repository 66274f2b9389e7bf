// The exception classes of the conditions, and the mappings through which a context's flags and traps are seen.
#include "modules/decimal/context.h"
#include "object/attribute.h"
#include "object/dict.h"
#include "object/list.h"
#include "object/module.h"
#include "object/name.h"
#include "object/str_builder.h"
#include "object/upcalls.h"

// By the number of each condition's bit.
static const char *const NAMES[CONDITION_COUNT] = {
    "InvalidOperation",  "ConversionSyntax", "DivisionImpossible",
    "DivisionUndefined", "InvalidContext",   "FloatOperation",
    "DivisionByZero",    "Overflow",         "Underflow",
    "Subnormal",         "Inexact",          "Rounded",
    "Clamped",
};
static Value classes[CONDITION_COUNT];
static Value base_class, view_class;

// The signals, in the order of the mappings and in that of a context's repr.
static const Conditions SIGNALS[] = {ANY_INVALID, FLOAT_OPERATION, DIVISION_BY_ZERO, OVERFLOWED, UNDERFLOWED,
                                     SUBNORMAL,   INEXACT,         ROUNDED,          CLAMPED};
static const Conditions SHOWN_SIGNALS[] = {CLAMPED,    ANY_INVALID, DIVISION_BY_ZERO, INEXACT,    FLOAT_OPERATION,
                                           OVERFLOWED, ROUNDED,     SUBNORMAL,        UNDERFLOWED};
enum { SIGNAL_COUNT = COUNT_OF(SIGNALS) };

// Of the first of the conditions.
static Value class_of(Conditions conditions) { return classes[__builtin_ctz(conditions)]; }

Value raise_trapped(Thread *t, Conditions trapped) {
    OWNED Value causes = TRY(list_new(t));
    for (Conditions rest = trapped; rest; rest &= rest - 1) TRY(list_append(t, causes, class_of(rest)));
    return raise_with(t, as_type(class_of(trapped & ANY_INVALID ? ANY_INVALID : trapped)), causes);
}

// Sets of signals

// As an int.
static Value signal_of(Thread *t, Value class) {
    for (size_t i = 0; i < SIGNAL_COUNT; i++) {
        if (same(class, class_of(SIGNALS[i]))) return small_int(SIGNALS[i]);
    }
    return raise_error(t, &key_error_type,
                       "valid values for signals are:\n  [InvalidOperation, FloatOperation, DivisionByZero,\n"
                       "   Overflow, Underflow, Subnormal, Inexact, Rounded,\n   Clamped]");
}

Value signals_from_list(Thread *t, Value list, Conditions *result) {
    Conditions signals = 0;
    for (ssize_t i = 0; i < list_length(list); i++) signals |= small_int_value(TRY(signal_of(t, list_items(list)[i])));
    *result = signals;
    return VALUE_NONE;
}

Value signals_to_list(Thread *t, Conditions signals) {
    OWNED Value list = TRY(list_new(t));
    for (size_t i = 0; i < SIGNAL_COUNT; i++) {
        if (signals & SIGNALS[i]) TRY(list_append(t, list, class_of(SIGNALS[i])));
    }
    return take(&list);
}

Value signals_to_text(Thread *t, Conditions signals) {
    STR_BUILDER(out);
    str_builder_append_char(&out, '[');
    for (size_t i = 0; i < SIGNAL_COUNT; i++) {
        if (!(signals & SHOWN_SIGNALS[i])) continue;
        if (out.length > 1) str_builder_append_c(&out, ", ");
        str_builder_append_c(&out, NAMES[__builtin_ctz(SHOWN_SIGNALS[i])]);
    }
    str_builder_append_char(&out, ']');
    return str_builder_finish(t, &out);
}

// Views

typedef struct {
    Object header;
    Conditions *signals;  // A context's, or else `own`. NULL in a view that a program has made itself.
    Conditions own;
} SignalView;

extern Type signal_view_type;

Value signal_view_new(Thread *t, Conditions *signals) {
    Value view = TRY(object_new(t, as_type(view_class), 0));
    AS(SignalView, view)->signals = signals;
    return view;
}

void signal_view_abandon(Value self) {
    if (is_empty(self)) return;
    SignalView *view = AS(SignalView, self);
    view->own = *view->signals;
    view->signals = &view->own;
    release(self);
}

#define TRY_VIEW(t, self)                                                                                    \
    ({                                                                                                       \
        if (!AS(SignalView, self)->signals) return raise_error(t, &value_error_type, "invalid signal dict"); \
        AS(SignalView, self)->signals;                                                                       \
    })

Value signals_from_mapping(Thread *t, Value mapping, Conditions *result) {
    if (is_instance_of(mapping, &signal_view_type)) {
        *result = *TRY_VIEW(t, mapping);
        return VALUE_NONE;
    }
    if (!is_dict(mapping)) return raise_error(t, &type_error_type, "argument must be a signal dict");
    Conditions signals = 0;
    for (size_t i = 0; i < SIGNAL_COUNT; i++) {
        OWNED Value flag = retain(TRY(dict_find(t, mapping, class_of(SIGNALS[i]))));
        if (is_empty(flag) || dict_length(mapping) != SIGNAL_COUNT) {
            return raise_error(t, &key_error_type, "invalid signal dict");
        }
        if (TRY_TEST(truth_of(t, flag))) signals |= SIGNALS[i];
    }
    *result = signals;
    return VALUE_NONE;
}

static Value view_length(Thread *t, Value self, ssize_t *result) {
    TRY_VIEW(t, self);
    *result = SIGNAL_COUNT;
    return VALUE_NONE;
}

static Value view_get_item(Thread *t, Value self, Value key) {
    Conditions signals = *TRY_VIEW(t, self);
    return bool_from(signals & small_int_value(TRY(signal_of(t, key))));
}

static Value view_set_item(Thread *t, Value self, Value key, Value value) {
    Conditions *signals = TRY_VIEW(t, self);
    if (is_empty(value)) return raise_error(t, &value_error_type, "signal keys cannot be deleted");
    Conditions signal = small_int_value(TRY(signal_of(t, key)));
    bool is_set = TRY_TEST(truth_of(t, value));
    *signals = is_set ? *signals | signal : *signals & ~signal;
    return VALUE_NONE;
}

static Value view_copy(Thread *t, Value self, const Arg *args) {
    Conditions signals = *TRY_VIEW(t, self);
    OWNED Value dict = TRY(dict_new(t));
    for (size_t i = 0; i < SIGNAL_COUNT; i++) {
        TRY(dict_set(t, dict, class_of(SIGNALS[i]), bool_from(signals & SIGNALS[i])));
    }
    return take(&dict);
}

static Value view_iter(Thread *t, Value self) {
    OWNED Value dict = TRY(view_copy(t, self, NULL));
    return iter_open(t, dict);
}

static Value view_repr(Thread *t, Value self) {
    Conditions signals = *TRY_VIEW(t, self);
    STR_BUILDER(out);
    for (size_t i = 0; i < SIGNAL_COUNT; i++) {
        TRY(str_builder_format(t, &out, "%s%R:%R", i == 0 ? "{" : ", ", class_of(SIGNALS[i]),
                               bool_from(signals & SIGNALS[i])));
    }
    str_builder_append_char(&out, '}');
    return str_builder_finish(t, &out);
}

static Conditions merge_invalid(Conditions signals) { return signals & ANY_INVALID ? signals | ANY_INVALID : signals; }

static Value view_compare(Thread *t, Value self, Value other, CompareOp op) {
    Conditions signals = *TRY_VIEW(t, self);
    if ((op != OP_EQUAL && op != OP_NOT_EQUAL) || !(is_dict(other) || is_instance_of(other, &signal_view_type))) {
        return VALUE_NOT_IMPLEMENTED;
    }
    Conditions others = 0;
    if (is_error(signals_from_mapping(t, other, &others))) {
        return error_catch(t, &key_error_type) ? VALUE_NOT_IMPLEMENTED : VALUE_ERROR;
    }
    return bool_from((merge_invalid(signals) == merge_invalid(others)) == (op == OP_EQUAL));
}

static const Method view_methods[] = {{"copy($self, /)", view_copy, "A dict of the same signals."}, {0}};

static TypeTable view_table = {
    .create = type_create_zeroed,
    .methods = view_methods,
    .repr = view_repr,
    .compare = view_compare,
    .iter = view_iter,
    .length = view_length,
    .get_item = view_get_item,
    .set_item = view_set_item,
    .is_only_mapping = true,
};

STATIC_TYPE(signal_view_type, .name = "decimal.SignalDictMixin", .basic_size = sizeof(SignalView),
            .flags = TYPE_SUBCLASSABLE, .table = &view_table);

// The classes

// Consumes `bases`, and passes on an error.
static Value make_class(Thread *t, const char *module, const char *name, Value bases) {
    OWNED Value held = TRY(bases);
    OWNED Value namespace = TRY(dict_new(t));
    TRY(dict_set_owned(t, namespace, "__module__", str_from_c(t, module)));
    OWNED Value text = TRY(str_from_c(t, name));
    return CALL(t, value_of(&type_type), text, held, namespace);
}

static Value bases_for(Thread *t, Conditions condition) {
    Value zero_division = value_of(&zero_division_error_type);
    switch (condition) {
        case CONVERSION_SYNTAX:
        case DIVISION_IMPOSSIBLE:
        case INVALID_CONTEXT: return TUPLE(t, class_of(INVALID_OPERATION));
        case DIVISION_UNDEFINED: return TUPLE(t, class_of(INVALID_OPERATION), zero_division);
        case FLOAT_OPERATION: return TUPLE(t, base_class, value_of(&type_error_type));
        case DIVISION_BY_ZERO: return TUPLE(t, base_class, zero_division);
        case OVERFLOWED: return TUPLE(t, class_of(INEXACT), class_of(ROUNDED));
        case UNDERFLOWED: return TUPLE(t, class_of(INEXACT), class_of(ROUNDED), class_of(SUBNORMAL));
        default: return TUPLE(t, base_class);
    }
}

static Value make_classes(Thread *t) {
    base_class = TRY(make_class(t, "decimal", "DecimalException", TUPLE(t, value_of(&arithmetic_error_type))));
    // Starting from Subnormal and going round, each comes after its bases.
    for (int step = 0; step < CONDITION_COUNT; step++) {
        int number = (__builtin_ctz(SUBNORMAL) + step) % CONDITION_COUNT;
        classes[number] = TRY(make_class(t, "decimal", NAMES[number], bases_for(t, 1U << number)));
    }
    OWNED Value mapping = TRY(import_attribute(t, "collections.abc", NAME(MutableMapping)));
    view_class = TRY(make_class(t, "abc", "SignalDict", TUPLE(t, value_of(&signal_view_type), mapping)));
    return VALUE_NONE;
}

Value signals_populate(Thread *t, Value module) {
    if (is_empty(view_class)) TRY(make_classes(t));
    for (int i = 0; i < CONDITION_COUNT; i++) TRY(module_add(t, module, NAMES[i], retain(classes[i])));
    return module_add(t, module, "DecimalException", retain(base_class));
}
