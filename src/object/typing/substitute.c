// Finding and replacing the type variables in the arguments of an alias or a union. The variables do most of the work
// themselves, through hooks that `typing` defines on them.
#include "object/attribute.h"
#include "object/error.h"
#include "object/generic_alias.h"
#include "object/list.h"
#include "object/name.h"
#include "object/str.h"

enum { ABSENT = -1 };

static ssize_t index_of_identical(Value sequence, Value item) {
    for (ssize_t i = 0; i < sequence_length(sequence); i++) {
        if (same(sequence_items(sequence)[i], item)) return i;
    }
    return ABSENT;
}

static Value has_attribute(Thread *t, Value object, Value name) {
    OWNED Value found = TRY(attribute_find(t, object, name));
    return bool_from(!is_empty(found));
}

// The attribute if it is a tuple, or else VALUE_EMPTY. Those of a class belong to its instances.
static Value find_tuple(Thread *t, Value object, Value name) {
    if (is_type(object)) return VALUE_EMPTY;
    OWNED Value found = TRY(attribute_find(t, object, name));
    return !is_empty(found) && is_tuple(found) ? take(&found) : VALUE_EMPTY;
}

static Value append_once(Thread *t, Value list, Value item) {
    return index_of_identical(list, item) == ABSENT ? list_append(t, list, item) : VALUE_NONE;
}

static Value collect_parameters(Thread *t, Value arguments) {
    TRY(stack_check(t, " in __parameters__"));
    OWNED Value parameters = TRY(list_new(t));
    for (ssize_t i = 0; i < tuple_length(arguments); i++) {
        Value argument = tuple_items(arguments)[i];
        if (!is_type(argument) && TRY_TEST(has_attribute(t, argument, NAME(__typing_subst__)))) {
            TRY(append_once(t, parameters, argument));
            continue;
        }
        OWNED Value inner = TRY(find_tuple(t, argument, NAME(__parameters__)));
        for (ssize_t j = 0; !is_empty(inner) && j < tuple_length(inner); j++) {
            TRY(append_once(t, parameters, tuple_items(inner)[j]));
        }
    }
    return list_to_tuple(t, parameters);
}

static Value as_arguments(Thread *t, Value item) { return is_tuple(item) ? retain(item) : TUPLE(t, item); }

// Spreads each `*tuple[int, str]` of fixed length among the other items.
static Value spread_items(Thread *t, Value item) {
    OWNED Value items = TRY(as_arguments(t, item));
    OWNED Value spread = TRY(list_new(t));
    for (ssize_t i = 0; i < tuple_length(items); i++) {
        OWNED Value inner = TRY(find_tuple(t, tuple_items(items)[i], NAME(__typing_unpacked_tuple_args__)));
        bool is_fixed = !is_empty(inner) && (tuple_length(inner) == 0 ||
                                             !same(tuple_items(inner)[tuple_length(inner) - 1], VALUE_ELLIPSIS));
        TRY(is_fixed ? list_extend(t, spread, inner) : list_append(t, spread, tuple_items(items)[i]));
    }
    return list_to_tuple(t, spread);
}

// A tuple with exactly one replacement for each parameter; that of a TypeVarTuple is a tuple itself.
static Value match_parameters(Thread *t, Value generic, Value parameters, Value item) {
    OWNED Value replacements = TRY(spread_items(t, item));
    for (ssize_t i = 0; i < tuple_length(parameters); i++) {
        OWNED Value prepare = TRY(attribute_find(t, tuple_items(parameters)[i], NAME(__typing_prepare_subst__)));
        if (!is_given(prepare)) continue;
        OWNED Value prepared = TRY(CALL(t, prepare, generic, replacements));
        replace(&replacements, TRY(as_arguments(t, prepared)));
    }
    ssize_t given = tuple_length(replacements), wanted = tuple_length(parameters);
    if (given == wanted) return take(&replacements);
    return raise_error(t, &type_error_type, "Too %s arguments for %R; actual %zd, expected %zd",
                       given > wanted ? "many" : "few", generic, given, wanted);
}

// `argument[...]`, if it is generic itself.
static Value substitute_within(Thread *t, Value argument, Value parameters, Value replacements) {
    OWNED Value inner = TRY(find_tuple(t, argument, NAME(__parameters__)));
    if (is_empty(inner) || tuple_length(inner) == 0) return retain(argument);
    OWNED Value items = TRY(list_new(t));
    for (ssize_t i = 0; i < tuple_length(inner); i++) {
        Value parameter = tuple_items(inner)[i];
        ssize_t index = index_of_identical(parameters, parameter);
        Value replacement = index == ABSENT ? parameter : tuple_items(replacements)[index];
        bool is_variadic = index != ABSENT && table_of(parameter)->iter && is_tuple(replacement);
        TRY(is_variadic ? list_extend(t, items, replacement) : list_append(t, items, replacement));
    }
    OWNED Value key = TRY(list_to_tuple(t, items));
    return item_get(t, argument, key);
}

static Value substitute_argument(Thread *t, Value results, Value argument, Value parameters, Value replacements) {
    if (is_type(argument)) return list_append(t, results, argument);
    OWNED Value mark = TRY(attribute_find(t, argument, NAME(__typing_is_unpacked_typevartuple__)));
    bool is_unpacked = !is_empty(mark) && TRY_TEST(truth_of(t, mark));
    OWNED Value hook = TRY(attribute_find(t, argument, NAME(__typing_subst__)));
    ssize_t index = is_empty(hook) ? ABSENT : index_of_identical(parameters, argument);
    OWNED Value result = TRY(index == ABSENT ? substitute_within(t, argument, parameters, replacements)
                                             : CALL(t, hook, tuple_items(replacements)[index]));
    if (!is_unpacked) return list_append(t, results, result);
    if (is_tuple(result)) return list_extend(t, results, result);
    return raise_error(t, &type_error_type, "expected __typing_subst__ of %T objects to return a tuple, not %T",
                       argument, result);
}

Value generic_substitute(Thread *t, Value generic, Value arguments, Value parameters, Value item) {
    TRY(stack_check(t, " in substitution"));
    if (tuple_length(parameters) == 0) return raise_error(t, &type_error_type, "%R is not a generic class", generic);
    OWNED Value replacements = TRY(match_parameters(t, generic, parameters, item));
    OWNED Value results = TRY(list_new(t));
    for (ssize_t i = 0; i < tuple_length(arguments); i++) {
        TRY(substitute_argument(t, results, tuple_items(arguments)[i], parameters, replacements));
    }
    return list_to_tuple(t, results);
}

Value generic_cached_parameters(Thread *t, Value arguments, Value *cache) {
    if (is_empty(*cache)) replace(cache, TRY(collect_parameters(t, arguments)));
    return retain(*cache);
}

Value generic_describe_argument(Thread *t, Value argument) {
    bool has_origin = TRY_TEST(has_attribute(t, argument, NAME(__origin__)));
    if (has_origin && TRY_TEST(has_attribute(t, argument, NAME(__args__)))) return repr_of(t, argument);
    OWNED Value name = TRY(attribute_find(t, argument, NAME(__qualname__)));
    OWNED Value module = is_empty(name) ? VALUE_EMPTY : TRY(attribute_find(t, argument, NAME(__module__)));
    if (!is_given(module)) return repr_of(t, argument);
    return is_str(module) && str_equal(module, NAME(builtins)) ? str_of(t, name) : str_format(t, "%S.%S", module, name);
}
