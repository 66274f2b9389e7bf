// __build_class__, which a class statement calls with its body as a function.
#include "modules/builtins/builtins.h"
#include "object/attribute.h"
#include "object/dict.h"
#include "object/error.h"
#include "object/function.h"
#include "object/list.h"
#include "object/name.h"
#include "object/str.h"
#include "vm/eval.h"

// A base that is no class may name the classes that it stands for. Gives `bases` itself if none does.
static Value resolve_bases(Thread *t, Value bases) {
    OWNED Value resolved = VALUE_EMPTY;
    for (ssize_t i = 0; i < tuple_length(bases); i++) {
        Value base = tuple_items(bases)[i];
        OWNED Value hook = is_type(base) ? VALUE_EMPTY : TRY(attribute_find(t, base, NAME(__mro_entries__)));
        if (is_empty(hook)) {
            if (!is_empty(resolved)) TRY(list_append(t, resolved, base));
            continue;
        }
        OWNED Value entries = TRY(CALL(t, hook, bases));
        if (!is_tuple(entries)) return raise_error(t, &type_error_type, "__mro_entries__ must return a tuple");
        if (is_empty(resolved)) resolved = TRY(list_from_values(t, tuple_items(bases), i));
        TRY(list_extend(t, resolved, entries));
    }
    return is_empty(resolved) ? retain(bases) : list_to_tuple(t, resolved);
}

// Takes `metaclass` out of the keywords, if it is there.
static Value choose_metaclass(Thread *t, Value bases, Value keywords) {
    OWNED Value given = is_empty(keywords) ? VALUE_EMPTY : TRY(dict_pop(t, keywords, NAME(metaclass)));
    if (!is_empty(given) && !is_type(given)) return take(&given);
    Type *start = tuple_length(bases) > 0 ? type_of(tuple_items(bases)[0]) : &type_type;
    return retain(type_choose_metaclass(t, is_empty(given) ? start : as_type(given), bases));
}

static Value prepare_namespace(Thread *t, Value metaclass, Value name, Value bases, Value keywords) {
    if (same(metaclass, value_of(&type_type))) return dict_new(t);
    OWNED Value prepare = TRY(attribute_find(t, metaclass, NAME(__prepare__)));
    if (is_empty(prepare)) return dict_new(t);
    OWNED Value arguments = TRY(TUPLE(t, name, bases));
    OWNED Value namespace = TRY(call_unpacking(t, prepare, arguments, keywords));
    if (is_mapping(namespace)) return take(&namespace);
    return raise_error(t, &type_error_type, "%s.__prepare__() must return a mapping, not %T",
                       is_type(metaclass) ? as_type(metaclass)->name : "<metaclass>", namespace);
}

// The body returns the cell of `__class__` if its methods use one, and making the class must have filled that.
static Value check_class_cell(Thread *t, Value cell, Value name, Value class) {
    if (!is_type(class) || !is_cell(cell) || same(as_cell(cell)->value, class)) return VALUE_NONE;
    if (is_empty(as_cell(cell)->value)) {
        return raise_error(t, &runtime_error_type,
                           "__class__ not set defining %R as %R. Was __classcell__ propagated to type.__new__?", name,
                           class);
    }
    OWNED Value other = retain(as_cell(cell)->value);
    return raise_error(t, &type_error_type, "__class__ set to %R defining %R as %R", other, name, class);
}

static Value builtin_build_class(Thread *t, Value module, const Arg *args) {
    const Arguments *given = args[0].rest;
    Value keywords = args[1].value;
    if (given->count < 2) return raise_error(t, &type_error_type, "__build_class__: not enough arguments");
    Value body = given->values[0], name = given->values[1];
    if (!is_function(body)) return raise_error(t, &type_error_type, "__build_class__: func must be a function");
    if (!is_str(name)) return raise_error(t, &type_error_type, "__build_class__: name is not a string");

    OWNED Value written_bases = TRY(tuple_from_values(t, given->values + 2, given->count - 2));
    OWNED Value bases = TRY(resolve_bases(t, written_bases));
    OWNED Value metaclass = TRY(choose_metaclass(t, bases, keywords));
    OWNED Value namespace = TRY(prepare_namespace(t, metaclass, name, bases, keywords));
    OWNED Value cell = TRY(eval_class_body(t, body, namespace));
    if (!same(bases, written_bases)) TRY(item_set(t, namespace, NAME(__orig_bases__), written_bases));

    OWNED Value arguments = TRY(TUPLE(t, name, bases, namespace));
    OWNED Value class = TRY(call_unpacking(t, metaclass, arguments, keywords));
    TRY(check_class_cell(t, cell, name, class));
    return take(&class);
}

const Method builtin_class_functions[] = {
    {"__build_class__(*args, **kwargs)", builtin_build_class,
     "Make a class, given its body as a function, its name, its bases and the keywords of the class statement."},
    {0},
};
