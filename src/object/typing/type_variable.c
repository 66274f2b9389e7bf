// TypeVar, ParamSpec and TypeVarTuple, which share one layout, and the `P.args` and `P.kwargs` of a ParamSpec.
#include "object/attribute.h"
#include "object/dict.h"
#include "object/error.h"
#include "object/name.h"
#include "object/str.h"
#include "object/tuple.h"
#include "object/type_parameter.h"
#include "object/typing/support.h"

typedef struct {
    bool is_covariant, is_contravariant, is_inferred;
} Variance;

typedef struct {
    Object header;
    Value name;
    // Each of these may be empty. `class C[T: Later]` evaluates the bound only when it is asked for.
    Value bound, evaluate_bound, constraints, evaluate_constraints;
    Value dict;
    Variance variance;
} Variable;

static Variable *as_variable(Value v) { return AS(Variable, v); }

// Making them

// The Values of `model` are borrowed.
static Value make_variable(Thread *t, Type *type, Variable model) {
    Value self = TRY(object_new(t, type, 0));
    Variable *variable = as_variable(self);
    variable->name = retain(model.name);
    variable->bound = retain(model.bound);
    variable->evaluate_bound = retain(model.evaluate_bound);
    variable->constraints = retain(model.constraints);
    variable->evaluate_constraints = retain(model.evaluate_constraints);
    variable->variance = model.variance;
    return self;
}

static Value make_declared(Thread *t, Type *type, Variable model) {
    model.variance.is_inferred = true;
    return make_variable(t, type, model);
}

Value type_variable_new(Thread *t, Value name) {
    return make_declared(t, &type_variable_type, (Variable){.name = name});
}

Value type_variable_with_bound(Thread *t, Value name, Value evaluate) {
    return make_declared(t, &type_variable_type, (Variable){.name = name, .evaluate_bound = evaluate});
}

Value type_variable_with_constraints(Thread *t, Value name, Value evaluate) {
    return make_declared(t, &type_variable_type, (Variable){.name = name, .evaluate_constraints = evaluate});
}

Value parameter_specification_new(Thread *t, Value name) {
    return make_declared(t, &parameter_specification_type, (Variable){.name = name});
}

Value type_variable_tuple_new(Thread *t, Value name) {
    return make_declared(t, &type_variable_tuple_type, (Variable){.name = name});
}

// One that is made by a call remembers its module, where pickle looks for it.
static Value make_called(Thread *t, Value type, Variable model) {
    OWNED Value self = TRY(make_variable(t, as_type(type), model));
    TRY(attribute_set(t, self, NAME(__module__), typing_calling_module(t)));
    return take(&self);
}

// From the arguments `covariant`, `contravariant` and `infer_variance`.
static Value read_variance(Thread *t, const Arg *args, Variance *variance) {
    *variance = (Variance){args[0].flag, args[1].flag, args[2].flag};
    if (variance->is_covariant && variance->is_contravariant) {
        return raise_error(t, &value_error_type, "Bivariant types are not supported.");
    }
    if (variance->is_inferred && (variance->is_covariant || variance->is_contravariant)) {
        return raise_error(t, &value_error_type, "Variance cannot be specified with infer_variance.");
    }
    return VALUE_NONE;
}

static Value check_bound(Thread *t, Value bound) {
    if (is_none(bound)) return value_of(&none_type);
    OWNED Value complaint = TRY(str_from_c(t, "Bound must be a type."));
    return TYPING_CALL(t, NAME(_type_check), bound, complaint);
}

static Value type_variable_construct(Thread *t, Value type, const Arg *args) {
    Variance variance;
    TRY(read_variance(t, &args[3], &variance));
    OWNED Value bound = is_none(args[2].value) ? VALUE_EMPTY : TRY(check_bound(t, args[2].value));
    const Arguments *given = args[1].rest;
    if (given->count == 1) return raise_error(t, &type_error_type, "A single constraint is not allowed");
    if (given->count > 0 && !is_empty(bound)) {
        return raise_error(t, &type_error_type, "Constraints cannot be combined with bound=...");
    }
    OWNED Value constraints = TRY(tuple_from_values(t, given->values, given->count));
    Variable model = {.name = args[0].value, .bound = bound, .constraints = constraints, .variance = variance};
    return make_called(t, type, model);
}

static Value parameter_specification_construct(Thread *t, Value type, const Arg *args) {
    Variance variance;
    TRY(read_variance(t, &args[2], &variance));
    OWNED Value bound = TRY(check_bound(t, args[1].value));
    return make_called(t, type, (Variable){.name = args[0].value, .bound = bound, .variance = variance});
}

static Value type_variable_tuple_construct(Thread *t, Value type, const Arg *args) {
    return make_called(t, type, (Variable){.name = args[0].value, .variance.is_inferred = true});
}

// What they do

static Value variable_repr(Thread *t, Value self) {
    const Variable *variable = as_variable(self);
    if (variable->variance.is_inferred) return retain(variable->name);
    char sign = '~';
    if (variable->variance.is_covariant) sign = '+';
    if (variable->variance.is_contravariant) sign = '-';
    return str_format(t, "%c%U", sign, variable->name);
}

static Value variable_bound(Thread *t, Value self) {
    Variable *variable = as_variable(self);
    if (is_empty(variable->evaluate_bound)) return retain_or_none(variable->bound);
    return typing_evaluate_once(t, &variable->bound, variable->evaluate_bound);
}

static Value variable_constraints(Thread *t, Value self) {
    Variable *variable = as_variable(self);
    if (is_empty(variable->constraints) && is_empty(variable->evaluate_constraints)) return EMPTY_TUPLE;
    return typing_evaluate_once(t, &variable->constraints, variable->evaluate_constraints);
}

static Value variable_or(Thread *t, Value left, Value right) { return TYPING_CALL(t, NAME(_make_union), left, right); }

static Value variable_reduce(Thread *t, Value self, const Arg *args) { return retain(as_variable(self)->name); }

static Value refuse_as_base(Thread *t, Value self, const Arg *args) {
    OWNED Value name = TRY(type_short_name(t, type_of(self)));
    return raise_error(t, &type_error_type, "Cannot subclass an instance of %U", name);
}

static Value variable_substitute(Thread *t, Value self, const Arg *args) {
    if (has_type(self, &type_variable_tuple_type)) {
        return raise_error(t, &type_error_type, "Substitution of bare TypeVarTuple is not supported");
    }
    Value helper = has_type(self, &type_variable_type) ? NAME(_typevar_subst) : NAME(_paramspec_subst);
    return TYPING_CALL(t, helper, self, args[0].value);
}

static Value variable_prepare_substitution(Thread *t, Value self, const Arg *args) {
    bool is_variadic = has_type(self, &type_variable_tuple_type);
    Value helper = is_variadic ? NAME(_typevartuple_prepare_subst) : NAME(_paramspec_prepare_subst);
    return TYPING_CALL(t, helper, self, args[0].value, args[1].value);
}

static Value type_variable_tuple_iter(Thread *t, Value self) {
    OWNED Value items = TRY(TUPLE_OWNED(t, typing_unpack(t, self)));
    return iter_open(t, items);
}

// An instance that names no module of its own shows its class's.
static Value add_module_name(Thread *t, Type *type, Value dict) {
    return dict_set(t, dict, NAME(__module__), NAME(typing));
}

// P.args and P.kwargs

typedef struct {
    Object header;
    Value origin;
} Component;

static Value make_component(Thread *t, Type *type, Value origin) {
    Value self = TRY(object_new(t, type, 0));
    AS(Component, self)->origin = retain(origin);
    return self;
}

static Value component_construct(Thread *t, Value type, const Arg *args) {
    return make_component(t, as_type(type), args[0].value);
}

static Value specification_args(Thread *t, Value self) { return make_component(t, &parameter_args_type, self); }
static Value specification_kwargs(Thread *t, Value self) { return make_component(t, &parameter_kwargs_type, self); }

static Value component_repr(Thread *t, Value self) {
    Value origin = AS(Component, self)->origin;
    const char *part = has_type(self, &parameter_args_type) ? "args" : "kwargs";
    if (has_type(origin, &parameter_specification_type)) return str_format(t, "%U.%s", as_variable(origin)->name, part);
    return str_format(t, "%R.%s", origin, part);
}

static Value component_compare(Thread *t, Value self, Value other, CompareOp op) {
    if (type_of(self) != type_of(other) || (op != OP_EQUAL && op != OP_NOT_EQUAL)) return VALUE_NOT_IMPLEMENTED;
    return compare_operation(t, op, AS(Component, self)->origin, AS(Component, other)->origin);
}

// The types

#define REFUSE_AS_BASE_METHOD \
    { "__mro_entries__($self, bases, /)", refuse_as_base, "Refuse to be a base class." }

static const Method component_methods[] = {REFUSE_AS_BASE_METHOD, {0}};

static const Member component_members[] = {
    {"__origin__", MEMBER_VALUE, offsetof(Component, origin)},
    {0},
};

#define COMPONENT_TYPE(variable, title, description)                                \
    static TypeTable variable##_table = {                                           \
        .fields = FIELDS(Component, origin, origin),                                \
        .constructor = {title "(origin)", component_construct},                     \
        .methods = component_methods,                                               \
        .members = component_members,                                               \
        .populate = add_module_name,                                                \
        .repr = component_repr,                                                     \
        .compare = component_compare,                                               \
    };                                                                              \
    STATIC_TYPE(variable, .name = "typing." title, .basic_size = sizeof(Component), \
                .flags = TYPE_COLLECTED | TYPE_WEAKLY_REFERABLE, .doc = (description), .table = &variable##_table)

COMPONENT_TYPE(parameter_args_type, "ParamSpecArgs",
               "The positional parameters of a ParamSpec."
               "\n\n    >>> ParamSpec('P').args\n    P.args\n");
COMPONENT_TYPE(parameter_kwargs_type, "ParamSpecKwargs",
               "The keyword parameters of a ParamSpec."
               "\n\n    >>> ParamSpec('P').kwargs\n    P.kwargs\n");

// A TypeVar has all but the first.
static const Method variable_methods[] = {
    {"__typing_prepare_subst__($self, alias, args, /)", variable_prepare_substitution,
     "Group the arguments of a subscript that belong to this variable."},
    {"__typing_subst__($self, arg, /)", variable_substitute, "Check and return what replaces this variable."},
    {"__reduce__($self, /)", variable_reduce, "Return the name, by which pickle finds the variable."},
    REFUSE_AS_BASE_METHOD,
    {0},
};

static const Member variable_members[] = {
    {"__name__", MEMBER_VALUE, offsetof(Variable, name)},
    {"__covariant__", MEMBER_BOOL, offsetof(Variable, variance.is_covariant)},
    {"__contravariant__", MEMBER_BOOL, offsetof(Variable, variance.is_contravariant)},
    {"__infer_variance__", MEMBER_BOOL, offsetof(Variable, variance.is_inferred)},
    {0},
};

static const Member type_variable_tuple_members[] = {
    {"__name__", MEMBER_VALUE, offsetof(Variable, name)},
    {0},
};

static const Getter type_variable_getters[] = {
    {"__bound__", variable_bound},
    {"__constraints__", variable_constraints},
    {0},
};

static const Getter parameter_specification_getters[] = {
    {"__bound__", variable_bound},
    {"args", specification_args, .doc = "The annotation for *args."},
    {"kwargs", specification_kwargs, .doc = "The annotation for **kwargs."},
    {0},
};

#define VARIABLE_TYPE(variable, title, description, ...)                                                          \
    static TypeTable variable##_table = {                                                                         \
        .fields = FIELDS(Variable, name, dict), .populate = add_module_name, .repr = variable_repr, __VA_ARGS__}; \
    STATIC_TYPE(variable, .name = "typing." title, .basic_size = sizeof(Variable),                                \
                .dict_offset = offsetof(Variable, dict), .flags = TYPE_COLLECTED | TYPE_WEAKLY_REFERABLE,         \
                .doc = (description), .table = &variable##_table)

#define VARIANCE_PARAMETERS "covariant: bool = False, contravariant: bool = False, infer_variance: bool = False"

VARIABLE_TYPE(type_variable_type, "TypeVar", "A variable that stands for one type: the T of `def first[T](...)`.",
              .constructor = {"typevar(name: str, *constraints, bound=None, " VARIANCE_PARAMETERS ")",
                              type_variable_construct},
              .methods = variable_methods + 1, .members = variable_members, .getters = type_variable_getters,
              .binary = {[OP_OR] = variable_or});

VARIABLE_TYPE(parameter_specification_type, "ParamSpec",
              "A variable that stands for a callable's parameters: the P of `def wrap[**P](...)`."
              "\n\n    >>> Callable[ParamSpec('P'), int]\n    typing.Callable[~P, int]\n",
              .constructor = {"paramspec(name: str, *, bound=None, " VARIANCE_PARAMETERS ")",
                              parameter_specification_construct},
              .methods = variable_methods, .members = variable_members, .getters = parameter_specification_getters,
              .binary = {[OP_OR] = variable_or});

VARIABLE_TYPE(type_variable_tuple_type, "TypeVarTuple",
              "A variable that stands for any number of types: the Ts of `class Array[*Ts]`.",
              .constructor = {"typevartuple(name: str)", type_variable_tuple_construct}, .methods = variable_methods,
              .members = type_variable_tuple_members, .iter = type_variable_tuple_iter);
