// Importing. The deeper work is importlib's.
#include "runtime/import.h"

#include <stdlib.h>

#include "capi/services/services.h"
#include "compiler/marshal.h"
#include "object/attribute.h"
#include "object/codec.h"
#include "object/dict.h"
#include "object/list.h"
#include "object/name.h"
#include "object/upcalls.h"
#include "runtime/system.h"
#include "vm/eval.h"

// Declares the twin of a function whose first argument is a name, which takes that name as a C string.
#define WITH_C_NAME(result, twin, failure, function)                          \
    API result twin(const char *name) {                                       \
        OWNED Value text = TRY_OR(failure, str_from_c(current_thread, name)); \
        return function(as_object(text));                                     \
    }

// Goes through the running code's __import__, and gives the module itself and not its top package.
API PyObject *PyImport_Import(PyObject *name) {
    Thread *t = current_thread;
    if (!name) return to_c(raise_null_argument(t));
    OWNED Value globals = is_empty(running_globals(t)) ? TRY_OR(NULL, dict_new(t)) : retain(running_globals(t));
    OWNED Value no_names = TRY_OR(NULL, list_new(t));
    release(TRY_OR(NULL, import_name(t, from_c(name), globals, globals, no_names, small_int(0))));
    Value module = import_find_loaded(t, from_c(name));
    return to_c(is_empty(module) ? raise_with(t, &key_error_type, from_c(name)) : module);
}

WITH_C_NAME(PyObject *, PyImport_ImportModule, NULL, PyImport_Import)
WITH_C_NAME(PyObject *, PyImport_ImportModuleNoBlock, NULL, PyImport_Import)

API PyObject *PyImport_ImportModuleLevelObject(PyObject *name, PyObject *globals, PyObject *locals, PyObject *from_list,
                                               int level) {
    Thread *t = current_thread;
    if (!name) return to_c(raise_error(t, &value_error_type, "Empty module name"));
    return to_c(import_at_level(t, from_c(name), from_c(globals), from_c(from_list), level));
}

API PyObject *PyImport_ImportModuleLevel(const char *name, PyObject *globals, PyObject *locals, PyObject *from_list,
                                         int level) {
    OWNED Value text = TRY_OR(NULL, str_from_c(current_thread, name));
    return PyImport_ImportModuleLevelObject(as_object(text), globals, locals, from_list, level);
}

API PyObject *_PyImport_GetModuleAttrString(const char *module, const char *name) {
    return to_c(import_attribute(current_thread, module, TRY_OR(NULL, str_intern_c(current_thread, name))));
}

API PyObject *PyImport_ReloadModule(PyObject *module) {
    OWNED Value reload = TRY_OR(NULL, import_attribute(current_thread, "importlib", NAME(reload)));
    return to_c(CALL(current_thread, reload, from_c(module)));
}

// sys.modules

API PyObject *PyImport_GetModuleDict(void) { return as_object(loaded_modules); }

API PyObject *PyImport_GetModule(PyObject *name) {
    Value module = import_find_loaded(current_thread, from_c(name));
    return is_empty(module) ? NULL : to_c(module);
}

API PyObject *PyImport_AddModuleObject(PyObject *name) {
    OWNED Value module = TRY_OR(NULL, import_add_module(current_thread, from_c(name)));
    return lend_value(module);
}

WITH_C_NAME(PyObject *, PyImport_AddModule, NULL, PyImport_AddModuleObject)

// Modules made from code

static Value run_as_module(Thread *t, Value name, Value code, Value path, Value cached_path) {
    OWNED Value module = TRY(import_add_module(t, name));
    OWNED Value globals = retain(module_dict(module));
    TRY_DISCARD(dict_set_default(t, globals, NAME(__builtins__), builtins_dict));
    OWNED Value describe = TRY(import_external_attribute(t, NAME(_fix_up_module)));
    if (is_empty(path)) path = as_code(code)->filename;
    TRY_DISCARD(CALL(t, describe, globals, name, path, is_empty(cached_path) ? VALUE_NONE : cached_path));
    TRY_DISCARD(eval_code(t, code, globals, globals, VALUE_EMPTY));
    Value result = TRY(import_find_loaded(t, name));
    return is_empty(result) ? raise_error(t, &import_error_type, "Loaded module %R not found in sys.modules", name)
                            : result;
}

API PyObject *PyImport_ExecCodeModuleObject(PyObject *name, PyObject *code, PyObject *path, PyObject *cached_path) {
    Thread *t = current_thread;
    Value module = run_as_module(t, from_c(name), from_c(code), from_c(path), from_c(cached_path));
    if (!is_error(module)) return to_c(module);
    Value failure = error_take(t);
    release(dict_pop(t, loaded_modules, from_c(name)));
    return to_c(error_chain(t, failure));
}

static Value decode_optional_path(Thread *t, const char *path) {
    return path ? file_system_decode_c(t, path) : VALUE_EMPTY;
}

API PyObject *PyImport_ExecCodeModuleWithPathnames(const char *name, PyObject *code, const char *path,
                                                   const char *cached_path) {
    Thread *t = current_thread;
    OWNED Value text = TRY_OR(NULL, str_from_c(t, name));
    OWNED Value source = TRY_OR(NULL, decode_optional_path(t, path));
    OWNED Value cached = TRY_OR(NULL, decode_optional_path(t, cached_path));
    if (!path && cached_path) {
        OWNED Value find_source = TRY_OR(NULL, import_external_attribute(t, NAME(_get_sourcefile)));
        source = TRY_OR(NULL, CALL(t, find_source, cached));
    }
    return PyImport_ExecCodeModuleObject(as_object(text), code, as_object(source), as_object(cached));
}

API PyObject *PyImport_ExecCodeModuleEx(const char *name, PyObject *code, const char *path) {
    return PyImport_ExecCodeModuleWithPathnames(name, code, path, NULL);
}

API PyObject *PyImport_ExecCodeModule(const char *name, PyObject *code) {
    return PyImport_ExecCodeModuleEx(name, code, NULL);
}

// 1 if it ran, and 0 if there is no such module.
int PyImport_ImportFrozenModuleObject(PyObject *name) {
    const FrozenModule *frozen = is_str(from_c(name)) ? frozen_module_find(from_c(name)) : NULL;
    if (frozen) release(TRY_OR(-1, frozen_module_run(current_thread, frozen, from_c(name))));
    return frozen != NULL;
}

WITH_C_NAME(int, PyImport_ImportFrozenModule, -1, PyImport_ImportFrozenModuleObject)

// The machinery

// A host may also point these at tables of its own. The runtime's modules are in neither: they have no such functions.
static const HostModule no_modules[] = {{0}};
API const HostModule *PyImport_Inittab = no_modules;
API const FrozenModule *PyImport_FrozenModules;

const HostModule *host_modules(void) { return PyImport_Inittab; }
const FrozenModule *host_frozen_modules(void) { return PyImport_FrozenModules; }

static size_t row_count(const HostModule *table) {
    size_t count = 0;
    while (table[count].name) count++;
    return count;
}

API int PyImport_ExtendInittab(const HostModule *added) {
    static HostModule *own_table;
    size_t old_count = row_count(PyImport_Inittab), added_count = row_count(added);
    HostModule *table = calloc(old_count + added_count + 1, sizeof *table);
    if (!table) return -1;
    memcpy(table, PyImport_Inittab, old_count * sizeof *table);
    memcpy(table + old_count, added, added_count * sizeof *table);
    free(own_table);
    PyImport_Inittab = own_table = table;
    return 0;
}

API int PyImport_AppendInittab(const char *name, void *initializer) {
    return PyImport_ExtendInittab((HostModule[]){{name, initializer}, {0}});
}

API PyObject *PyInit__imp(void) { return to_c(import_module(current_thread, "_imp")); }

static Value ask_path_hooks(Thread *t, Value path) {
    OWNED Value hooks = TRY(tuple_from_iterable(t, TRY(sys_require(t, NAME(path_hooks)))));
    for (ssize_t i = 0; i < tuple_length(hooks); i++) {
        Value finder = CALL(t, tuple_items(hooks)[i], path);
        if (!error_catch(t, &import_error_type)) return finder;
    }
    return VALUE_NONE;
}

API PyObject *PyImport_GetImporter(PyObject *path) {
    Thread *t = current_thread;
    OWNED Value cache = retain(TRY_OR(NULL, sys_require(t, NAME(path_importer_cache))));
    OWNED Value finder = TRY_OR(NULL, item_find(t, cache, from_c(path)));
    if (is_empty(finder)) {
        finder = TRY_OR(NULL, ask_path_hooks(t, from_c(path)));
        TRY_OR(NULL, item_set(t, cache, from_c(path), finder));
    }
    return to_c(take(&finder));
}

API long PyImport_GetMagicNumber(void) { return BYTECODE_MAGIC; }

API const char *PyImport_GetMagicTag(void) {
    Thread *t = current_thread;
    OWNED Value tag =
        TRY_OR(NULL, attribute_get(t, TRY_OR(NULL, sys_require(t, NAME(implementation))), NAME(cache_tag)));
    return is_str(tag) ? str_utf8(t, TRY_OR(NULL, str_intern(t, tag)), NULL) : NULL;
}
