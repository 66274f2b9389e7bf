// The _pickle module.
#include "object/module.h"

#include "modules/module_exception.h"
#include "modules/pickle/shared.h"

Type *pickling_error, *unpickling_error;
Registries pickle_registries;

static Value fetch_registry(Thread *t, Value name, Value *registry) {
    OWNED Value found = TRY(import_attribute(t, "copyreg", name));
    if (!is_dict(found)) return raise_error(t, &runtime_error_type, "copyreg.%U should be a dict, not %T", name, found);
    replace(registry, take(&found));
    return VALUE_NONE;
}

static Value pickle_populate(Thread *t, Value module) {
    static Type *pickle_error;
    TRY(module_add_exception(t, module, "_pickle.PickleError", &exception_type, &pickle_error));
    TRY(module_add_exception(t, module, "_pickle.PicklingError", pickle_error, &pickling_error));
    TRY(module_add_exception(t, module, "_pickle.UnpicklingError", pickle_error, &unpickling_error));
    TRY(module_add_type(t, module, &pickler_type));
    TRY(module_add_type(t, module, &unpickler_type));
    TRY(module_add_type(t, module, &pickle_buffer_type));
    TRY(fetch_registry(t, NAME(dispatch_table), &pickle_registries.reducers));
    TRY(fetch_registry(t, NAME(_extension_registry), &pickle_registries.extension_codes));
    TRY(fetch_registry(t, NAME(_inverted_registry), &pickle_registries.extension_names));
    return fetch_registry(t, NAME(_extension_cache), &pickle_registries.extension_cache);
}

static const Method pickle_functions[] = {
    {"dump(obj, file, protocol=None, *, " PICKLER_OPTIONS ")", pickle_dump,
     "Write the object's pickle to a binary file."},
    {"dumps(obj, protocol=None, *, " PICKLER_OPTIONS ")", pickle_dumps, "Return the object's pickle as bytes."},
    {"load(file, *, " UNPICKLER_OPTIONS ")", pickle_load,
     "Read one pickle from a binary file and return its object. A pickle can run any code: load only trusted ones."},
    {"loads(data, /, *, " UNPICKLER_OPTIONS ")", pickle_loads,
     "Return the object of the first pickle in the data. A pickle can run any code: load only trusted ones."},
    {0},
};

NATIVE_MODULE(_pickle, .doc = "The native pickler and unpickler.", .functions = pickle_functions,
              .populate = pickle_populate);
