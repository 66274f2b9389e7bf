// _imp: what importlib needs from the interpreter.
#include "compiler/marshal.h"
#include "object/attribute.h"
#include "object/buffer_view.h"
#include "object/bytes.h"
#include "object/code.h"
#include "object/exception.h"
#include "object/hash.h"
#include "object/int.h"
#include "object/list.h"
#include "object/memoryview.h"
#include "object/name.h"
#include "object/str.h"
#include "object/upcalls.h"
#include "runtime/configuration.h"
#include "runtime/import.h"
#include "runtime/version.h"

static Value imp_acquire_lock(Thread *t, Value module, const Arg *args) {
    import_lock_acquire(t);
    return VALUE_NONE;
}

static Value imp_release_lock(Thread *t, Value module, const Arg *args) {
    return import_lock_release(t) ? VALUE_NONE : raise_error(t, &runtime_error_type, "not holding the import lock");
}

static Value imp_lock_held(Thread *t, Value module, const Arg *args) { return bool_from(import_lock_is_held()); }

// Native modules

// -1 marks the two that cannot be made afresh.
static Value imp_is_builtin(Thread *t, Value module, const Arg *args) {
    Value name = args[0].value;
    if (str_equal(name, NAME(sys)) || str_equal(name, NAME(builtins))) return small_int(-1);
    return small_int(native_module_find(name) || host_module_find(name));
}

static Value imp_create_builtin(Thread *t, Value module, const Arg *args) {
    OWNED Value name = TRY(attribute_get(t, args[0].value, NAME(name)));
    if (!is_str(name)) return raise_error(t, &type_error_type, "name must be string, not %T", name);
    if (host_module_find(name)) return extension_create(t, args[0].value, 0);
    const NativeModule *native = native_module_find(name);
    return native ? native_module_create(t, native) : VALUE_NONE;
}

static Value imp_exec_builtin(Thread *t, Value module, const Arg *args) {
    if (is_module(args[0].value)) TRY(native_module_populate(t, args[0].value));
    TRY(extension_execute(t, args[0].value));
    return small_int(0);
}

// Binary extensions

static Value imp_extension_suffixes(Thread *t, Value module, const Arg *args) {
    static const char *const suffixes[] = {".cpython-" LANGUAGE_TAG "-" PLATFORM_TRIPLET ".so", ".abi3.so", ".so"};
    OWNED Value list = TRY(list_new(t));
    for (size_t i = 0; i < COUNT_OF(suffixes); i++) TRY(list_append_owned(t, list, TRY(str_from_c(t, suffixes[i]))));
    return take(&list);
}

static Value imp_create_dynamic(Thread *t, Value module, const Arg *args) {
    return extension_create(t, args[0].value, extension_open_flags);
}

static Value imp_exec_dynamic(Thread *t, Value module, const Arg *args) {
    TRY(extension_execute(t, args[0].value));
    return small_int(0);
}

// Frozen modules

static Value raise_frozen_error(Thread *t, const char *format, Value name) {
    OWNED Value message = TRY(str_format(t, format, name));
    return raise_import_error(t, &import_error_type, message, name, VALUE_EMPTY, VALUE_EMPTY);
}

static Value raise_not_frozen(Thread *t, Value name) {
    return raise_frozen_error(t, "No such frozen object named %R", name);
}

static Value imp_is_frozen(Thread *t, Value module, const Arg *args) {
    return bool_from(frozen_module_find(args[0].value) != NULL);
}

static Value imp_is_frozen_package(Thread *t, Value module, const Arg *args) {
    const FrozenModule *frozen = frozen_module_find(args[0].value);
    return frozen ? bool_from(frozen->is_package) : raise_not_frozen(t, args[0].value);
}

static Value imp_find_frozen(Thread *t, Value module, const Arg *args) {
    const FrozenModule *frozen = frozen_module_find(args[0].value);
    if (!frozen) return VALUE_NONE;
    Value data = args[1].flag ? memoryview_from_memory(t, (void *)frozen->code, frozen->size, false) : VALUE_NONE;
    return TUPLE_OWNED(t, data, bool_from(frozen->is_package), str_from_c(t, frozen->name));
}

static Value imp_get_frozen_object(Thread *t, Value module, const Arg *args) {
    Value name = args[0].value, data = args[1].value;
    if (is_none(data)) {
        const FrozenModule *frozen = frozen_module_find(name);
        return frozen ? frozen_module_code(t, frozen) : raise_not_frozen(t, name);
    }
    SCOPED_VIEW BufferView view = {0};
    TRY(buffer_view_acquire(t, data, &view, BUFFER_SIMPLE));
    OWNED Value code = marshal_load(t, view.data, view.length);
    error_clear(t);
    if (is_error(code)) return raise_frozen_error(t, "Frozen object named %R is invalid", name);
    return is_code(code) ? take(&code)
                         : raise_error(t, &type_error_type, "frozen object %R is not a code object", name);
}

static Value imp_init_frozen(Thread *t, Value module, const Arg *args) {
    const FrozenModule *frozen = frozen_module_find(args[0].value);
    return frozen ? frozen_module_run(t, frozen, args[0].value) : VALUE_NONE;
}

static Value imp_frozen_module_names(Thread *t, Value module, const Arg *args) { return frozen_module_names(t); }

static Value imp_override_frozen_modules(Thread *t, Value module, const Arg *args) {
    frozen_modules_override = args[0].integer;
    return VALUE_NONE;
}

// Bytecode files

static Value imp_fix_co_filename(Thread *t, Value module, const Arg *args) {
    code_rename_file(as_code(args[0].value), args[1].value);
    return VALUE_NONE;
}

static Value imp_source_hash(Thread *t, Value module, const Arg *args) {
    uint64_t hash = siphash13(args[0].index, 0, args[1].buffer->data, args[1].buffer->length);
    return bytes_from(t, &hash, sizeof hash);
}

static const Method functions[] = {
    {"acquire_lock()", imp_acquire_lock, "Take the import lock, which its owner may take again."},
    {"release_lock()", imp_release_lock, "Release the import lock once."},
    {"lock_held()", imp_lock_held, "Whether some thread holds the import lock."},
    {"is_builtin(name: str, /)", imp_is_builtin, "Whether there is a native module of that name."},
    {"create_builtin(spec, /)", imp_create_builtin, "Make a native module."},
    {"exec_builtin(mod, /)", imp_exec_builtin, "Fill a native module."},
    {"extension_suffixes()", imp_extension_suffixes, "The endings of the file names of extension modules."},
    {"create_dynamic(spec, file=?, /)", imp_create_dynamic, "Make an extension module."},
    {"exec_dynamic(mod, /)", imp_exec_dynamic, "Fill an extension module."},
    {"is_frozen(name: str, /)", imp_is_frozen, "Whether there is a frozen module of that name."},
    {"is_frozen_package(name: str, /)", imp_is_frozen_package, "Whether the frozen module is a package."},
    {"find_frozen(name: str, /, *, withdata: bool = False)", imp_find_frozen,
     "(data, is a package, original name) for a frozen module, or None."},
    {"get_frozen_object(name: str, data=None, /)", imp_get_frozen_object, "The code of a frozen module."},
    {"init_frozen(name: str, /)", imp_init_frozen, "Run a frozen module."},
    {"_frozen_module_names()", imp_frozen_module_names, "The names of the frozen modules."},
    {"_override_frozen_modules_for_tests(override: int, /)", imp_override_frozen_modules,
     "Use frozen modules (1), avoid them (-1), or follow the configuration (0)."},
    {"_fix_co_filename(code: code, path: str, /)", imp_fix_co_filename, "Point code that has moved at its new file."},
    {"source_hash(key: index, source: buffer)", imp_source_hash,
     "The hash of source that a hash-based .pyc file records."},
    {0},
};

static Value populate(Thread *t, Value module) {
    return module_add(t, module, "check_hash_based_pycs", str_from_c(t, configuration.check_hash_based_pycs));
}

NATIVE_MODULE(_imp, .doc = "What importlib needs from the interpreter.", .functions = functions, .populate = populate);
