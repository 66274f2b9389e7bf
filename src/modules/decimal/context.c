// Context, and the current one, which a context variable holds.
#include "modules/decimal/context.h"

#include "modules/contextvars.h"
#include "object/builtin_function.h"
#include "object/dict.h"
#include "object/list.h"
#include "object/module.h"
#include "object/name.h"
#include "object/str.h"
#include "object/tuple.h"

enum { DEFAULT_PRECISION = 28, BASIC_PRECISION = 9, DEFAULT_GREATEST_POWER = 999999 };
enum { DEFAULT_TRAPS = ANY_INVALID | DIVISION_BY_ZERO | OVERFLOWED };

#define TEMPLATE(precision, rounding, traps)                                                                          \
    {                                                                                                                 \
        STATIC_HEADER(&decimal_context_type), {precision, -DEFAULT_GREATEST_POWER, DEFAULT_GREATEST_POWER, rounding}, \
            0, traps, true                                                                                            \
    }
static Context default_context = TEMPLATE(DEFAULT_PRECISION, ROUND_HALF_EVEN, DEFAULT_TRAPS);
static Context basic_context = TEMPLATE(BASIC_PRECISION, ROUND_HALF_UP, DEFAULT_TRAPS | UNDERFLOWED | CLAMPED);
static Context extended_context = TEMPLATE(BASIC_PRECISION, ROUND_HALF_EVEN, 0);

static Value current_variable;

static bool is_context(Value v) { return is_instance_of(v, &decimal_context_type); }

static Value context_like(Thread *t, Type *type, const Context *model) {
    Context *context = as_context(TRY(object_new(t, type, 0)));
    *context = (Context){context->header, model->limits, model->flags, model->traps, model->has_capitals};
    return value_of(context);
}

Value context_copy(Thread *t, Value self, const Arg *args) {
    return context_like(t, &decimal_context_type, as_context(self));
}

// The current context

// A template, which is static, is copied and not used itself.
static Value make_current(Thread *t, Value context) {
    if (!is_context(context)) return raise_error(t, &type_error_type, "argument must be a context");
    OWNED Value current = is_immortal(as_object(context)) ? TRY(context_copy(t, context, NULL)) : retain(context);
    if (!same(current, context)) as_context(current)->flags = 0;
    TRY_DISCARD(context_variable_set(t, current_variable, current));
    return take(&current);
}

Value context_or_current(Thread *t, Value given) {
    if (is_given(given)) {
        return is_context(given) ? retain(given)
                                 : raise_error(t, &type_error_type, "optional argument must be a context");
    }
    Value current = TRY(context_variable_find(t, current_variable));
    if (UNLIKELY(is_empty(current))) return make_current(t, value_of(&default_context));
    return is_context(current) ? retain(current) : raise_error(t, &type_error_type, "argument must be a context");
}

// Attributes

static Value rounding_name(Rounding rounding) {
    const Value names[ROUNDING_COUNT] = {
        NAME(ROUND_UP),      NAME(ROUND_DOWN),      NAME(ROUND_CEILING),   NAME(ROUND_FLOOR),
        NAME(ROUND_HALF_UP), NAME(ROUND_HALF_DOWN), NAME(ROUND_HALF_EVEN), NAME(ROUND_05UP),
    };
    return names[rounding];
}

static Value find_rounding(Thread *t, Value name, Rounding *rounding) {
    for (Rounding candidate = 0; is_str(name) && candidate < ROUNDING_COUNT; candidate++) {
        if (!str_equal(name, rounding_name(candidate))) continue;
        *rounding = candidate;
        return VALUE_NONE;
    }
    return raise_error(t, &type_error_type,
                       "valid values for rounding are:\n  [ROUND_CEILING, ROUND_FLOOR, ROUND_UP, ROUND_DOWN,\n"
                       "   ROUND_HALF_UP, ROUND_HALF_DOWN, ROUND_HALF_EVEN,\n   ROUND_05UP]");
}

Value rounding_read(Thread *t, Value name, Rounding *rounding) {
    return is_none(name) ? VALUE_NONE : find_rounding(t, name, rounding);
}

static Value read_bounded(Thread *t, Value v, int64_t least, int64_t greatest, const char *complaint) {
    if (!is_int(v)) return raise_error(t, &type_error_type, "an integer is required");
    ssize_t number;
    TRY(int_to_size(t, v, &number));
    return number < least || number > greatest ? raise_error(t, &value_error_type, "%s", complaint) : small_int(number);
}

#define BOUNDED_ATTRIBUTE(name, field, least, greatest, complaint)                                          \
    static Value get_##name(Thread *t, Value self) { return small_int(as_context(self)->field); }           \
    static Value set_##name(Thread *t, Value self, Value value) {                                           \
        if (is_empty(value)) return raise_undeletable(t);                                                   \
        as_context(self)->field = small_int_value(TRY(read_bounded(t, value, least, greatest, complaint))); \
        return VALUE_NONE;                                                                                  \
    }

static Value raise_undeletable(Thread *t) {
    return raise_error(t, &attribute_error_type, "context attributes cannot be deleted");
}

BOUNDED_ATTRIBUTE(precision, limits.precision, 1, MAX_PRECISION, "valid range for prec is [1, MAX_PREC]")
BOUNDED_ATTRIBUTE(least_power, limits.least_power, -MAX_EXPONENT, 0, "valid range for Emin is [MIN_EMIN, 0]")
BOUNDED_ATTRIBUTE(greatest_power, limits.greatest_power, 0, MAX_EXPONENT, "valid range for Emax is [0, MAX_EMAX]")
BOUNDED_ATTRIBUTE(capitals, has_capitals, 0, 1, "valid values for capitals are 0 or 1")
BOUNDED_ATTRIBUTE(clamp, limits.clamps, 0, 1, "valid values for clamp are 0 or 1")

static Value get_rounding(Thread *t, Value self) { return rounding_name(as_context(self)->limits.rounding); }

static Value get_view(Thread *t, Value *view, Conditions *signals) {
    if (is_empty(*view)) *view = TRY(signal_view_new(t, signals));
    return retain(*view);
}

static Value get_flags(Thread *t, Value self) {
    return get_view(t, &as_context(self)->flag_view, &as_context(self)->flags);
}
static Value get_traps(Thread *t, Value self) {
    return get_view(t, &as_context(self)->trap_view, &as_context(self)->traps);
}

static Value set_rounding(Thread *t, Value self, Value value) {
    return is_empty(value) ? raise_undeletable(t) : find_rounding(t, value, &as_context(self)->limits.rounding);
}

static Value set_flags(Thread *t, Value self, Value value) {
    return is_empty(value) ? raise_undeletable(t) : signals_from_mapping(t, value, &as_context(self)->flags);
}

static Value set_traps(Thread *t, Value self, Value value) {
    return is_empty(value) ? raise_undeletable(t) : signals_from_mapping(t, value, &as_context(self)->traps);
}

// In the order of the constructor's parameters.
enum { FLAGS_POSITION = 6, TRAPS_POSITION };
static const Getter context_getters[] = {
    {"prec", get_precision, set_precision, "How many digits a result may have."},
    {"rounding", get_rounding, set_rounding, "Which way results are rounded."},
    {"Emin", get_least_power, set_least_power, "The least power of ten of a normal number's first digit."},
    {"Emax", get_greatest_power, set_greatest_power, "The greatest power of ten of a number's first digit."},
    {"capitals", get_capitals, set_capitals, "Whether an exponent is written with a capital E."},
    {"clamp", get_clamp, set_clamp, "Whether great exponents are lowered by adding zeros, as in IEEE 754's formats."},
    {"flags", get_flags, set_flags, "Which signals have occurred."},
    {"traps", get_traps, set_traps, "Which signals raise an exception."},
    {0},
};

// The type

#define SETTINGS "prec=None, rounding=None, Emin=None, Emax=None, capitals=None, clamp=None, flags=None, traps=None"

static Value context_initialize(Thread *t, Value self, const Arg *args) {
    for (size_t i = 0; context_getters[i].name; i++) {
        Value value = args[i].value;
        if (i >= FLAGS_POSITION && is_list(value)) {
            TRY(signals_from_list(t, value, i == TRAPS_POSITION ? &as_context(self)->traps : &as_context(self)->flags));
        } else if (!is_none(value)) {
            TRY(context_getters[i].set(t, self, value));
        }
    }
    return VALUE_NONE;
}

static Value context_create(Thread *t, Value type, const Value *values, size_t count, Value names) {
    Value context = TRY(context_like(t, as_type(type), &default_context));
    as_context(context)->flags = 0;
    return context;
}

static void context_destroy(Object *self) {
    signal_view_abandon(((Context *)self)->flag_view);
    signal_view_abandon(((Context *)self)->trap_view);
}

static Value context_repr(Thread *t, Value self) {
    const Context *context = as_context(self);
    const Limits *limits = &context->limits;
    OWNED Value flags = TRY(signals_to_text(t, context->flags));
    OWNED Value traps = TRY(signals_to_text(t, context->traps));
    return str_format(t,
                      "Context(prec=%ld, rounding=%U, Emin=%ld, Emax=%ld, capitals=%d, clamp=%d, flags=%U, traps=%U)",
                      limits->precision, rounding_name(limits->rounding), limits->least_power, limits->greatest_power,
                      context->has_capitals, limits->clamps, flags, traps);
}

Value context_reduce(Thread *t, Value self, const Arg *args) {
    Value settings =
        TUPLE_OWNED(t, get_precision(t, self), get_rounding(t, self), get_least_power(t, self),
                    get_greatest_power(t, self), get_capitals(t, self), get_clamp(t, self),
                    signals_to_list(t, as_context(self)->flags), signals_to_list(t, as_context(self)->traps));
    return TUPLE_OWNED(t, retain(value_of(type_of(self))), settings);
}

static TypeTable context_table = {
    .destroy = context_destroy,
    .create = context_create,
    .initializer = {"Context(" SETTINGS ")", context_initialize},
    .methods = context_methods,
    .getters = context_getters,
    .repr = context_repr,
};

STATIC_TYPE(decimal_context_type, .name = "decimal.Context", .basic_size = sizeof(Context), .flags = TYPE_SUBCLASSABLE,
            .table = &context_table,
            .doc = "Context(" SETTINGS
                   ")\n--\n\nThe precision, rounding, limits and traps that arithmetic is done with.\n\n"
                   ">>> Context(prec=3).divide(2, 3)\nDecimal('0.667')");

// localcontext

typedef struct {
    Object header;
    Value inside, outside;
} Scope;

static Value scope_enter(Thread *t, Value self, const Arg *args) { return make_current(t, AS(Scope, self)->inside); }

static Value scope_exit(Thread *t, Value self, const Arg *args) {
    TRY_DISCARD(make_current(t, AS(Scope, self)->outside));
    return VALUE_NONE;
}

static const Method scope_methods[] = {
    {"__enter__($self, /)", scope_enter, "Make the local context current."},
    {"__exit__($self, /, *args)", scope_exit, "Go back to the context from before."},
    {0},
};

static TypeTable scope_table = {.fields = FIELDS(Scope, inside, outside), .methods = scope_methods};
STATIC_TYPE(decimal_scope_type, .name = "decimal.ContextManager", .basic_size = sizeof(Scope), .table = &scope_table);

static Value local_context(Thread *t, Value module, const Arg *args) {
    OWNED Value self = TRY(object_new(t, &decimal_scope_type, 0));
    Scope *scope = AS(Scope, self);
    scope->outside = TRY(context_or_current(t, VALUE_NONE));
    OWNED Value model = TRY(context_or_current(t, args[0].value));
    scope->inside = TRY(context_copy(t, model, NULL));
    static const Method configure = {"localcontext(" SETTINGS ")", context_initialize};
    static const Signature *signature;
    Value settings = args[1].value;
    if (is_empty(settings)) return take(&self);
    OWNED Value keys = TRY(dict_keys(t, settings));
    OWNED Value names = TRY(list_to_tuple(t, keys));
    OWNED Value values = TRY(dict_values(t, settings));
    TRY(method_call(t, &configure, &signature, scope->inside, list_items(values), 0, names));
    return take(&self);
}

static Value get_context(Thread *t, Value module, const Arg *args) { return context_or_current(t, VALUE_NONE); }

static Value set_context(Thread *t, Value module, const Arg *args) {
    TRY_DISCARD(make_current(t, args[0].value));
    return VALUE_NONE;
}

const Method context_functions[] = {
    {"getcontext()", get_context, "The current context."},
    {"setcontext(context, /)", set_context, "Make this the current context."},
    {"localcontext(ctx=None, **kwargs)", local_context,
     "For a with statement, within which the current context is a copy of ctx, with these settings changed."},
    {0},
};

Value contexts_populate(Thread *t, Value module) {
    if (is_empty(current_variable)) current_variable = TRY(context_variable_new(t, NAME(current_context)));
    for (Rounding rounding = 0; rounding < ROUNDING_COUNT; rounding++) {
        TRY(module_add(t, module, str_data(rounding_name(rounding)), rounding_name(rounding)));
    }
    TRY(module_add(t, module, "DefaultContext", value_of(&default_context)));
    TRY(module_add(t, module, "BasicContext", value_of(&basic_context)));
    TRY(module_add(t, module, "ExtendedContext", value_of(&extended_context)));
    return module_add_type(t, module, &decimal_context_type);
}
