// The _typing module: the classes that the language's own syntax makes, for `typing` to publish.
#include "object/module.h"
#include "object/type_parameter.h"

static Value typing_identity(Thread *t, Value module, const Arg *args) { return retain(args[0].value); }

static Value typing_populate(Thread *t, Value module) {
    Type *const types[] = {&type_variable_type,  &type_variable_tuple_type, &parameter_specification_type,
                           &parameter_args_type, &parameter_kwargs_type,    &type_alias_type};
    for (size_t i = 0; i < COUNT_OF(types); i++) TRY(module_add_type(t, module, types[i]));
    return module_add(t, module, "Generic", retain(generic_class(t)));
}

static const Method typing_functions[] = {
    {"_idfunc(x, /)", typing_identity, "Return the argument."},
    {0},
};

NATIVE_MODULE(_typing, .doc = "The native half of typing.", .functions = typing_functions, .populate = typing_populate);
