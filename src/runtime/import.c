// A module that is already loaded is found here, with no Python code run; importlib is called for the rest.
#include "runtime/import.h"

#include <dlfcn.h>
#include "base/utf8.h"

#include <stdio.h>

#include "object/attribute.h"
#include "object/code.h"
#include "object/collector.h"
#include "object/dict.h"
#include "object/exception.h"
#include "object/int.h"
#include "object/iterators.h"
#include "object/list.h"
#include "object/name.h"
#include "object/str.h"
#include "runtime/clock.h"
#include "runtime/configuration.h"
#include "runtime/lock.h"
#include "runtime/system.h"
#include "vm/eval.h"

int extension_open_flags = RTLD_NOW;

static Value importlib;        // The module _frozen_importlib.
static Value original_import;  // builtins.__import__, as start-up made it.

// The import lock

static Lock import_lock;
static Thread *import_lock_owner;
static int import_lock_depth;

void import_lock_acquire(Thread *t) {
    if (import_lock_owner != t) lock_acquire_uninterrupted(t, &import_lock, LOCK_WAIT_FOREVER);
    import_lock_owner = t;
    import_lock_depth++;
}

bool import_lock_release(Thread *t) {
    if (import_lock_owner != t) return false;
    if (--import_lock_depth == 0) {
        import_lock_owner = NULL;
        lock_release(&import_lock);
    }
    return true;
}

bool import_lock_is_held(void) { return import_lock_owner; }

// Loading

Value import_find_loaded(Thread *t, Value name) { return retain(dict_find(t, loaded_modules, name)); }

Value import_add_module(Thread *t, Value name) {
    OWNED Value module = TRY(import_find_loaded(t, name));
    if (!is_empty(module) && is_module(module)) return take(&module);
    replace(&module, TRY(module_new(t, name)));
    TRY(dict_set(t, loaded_modules, name, module));
    return take(&module);
}

static Value require_importlib(Thread *t) {
    if (!is_empty(importlib)) return importlib;
    return raise_error(t, &import_error_type, "the import system is not running");
}

// Runs no risk of failing: whatever goes wrong means that the module is taken to be complete.
static bool is_initializing(Thread *t, Value module) {
    OWNED Value spec = attribute_find(t, module, NAME(__spec__));
    OWNED Value flag = is_object(spec) ? attribute_find(t, spec, NAME(_initializing)) : VALUE_EMPTY;
    bool result = !is_empty(flag) && !is_error(flag) && !is_false(flag) && is_true(truth_of(t, flag));
    error_clear(t);
    return result;
}

// For -X importtime. `nested` is the time that the imports within the current one have taken so far.
static Value load_and_report_time(Thread *t, Value name) {
    static int depth;
    static int64_t nested;
    static bool has_heading;
    if (!has_heading) fputs("import time: self [us] | cumulative | imported package\n", stderr);
    has_heading = true;

    int64_t earlier_siblings = nested, start = monotonic_now();
    nested = 0;
    depth++;
    Value module = CALL_METHOD(t, importlib, NAME(_find_and_load), name, original_import);
    depth--;
    int64_t total = (monotonic_now() - start) / NANOSECONDS_PER_MICROSECOND;
    fprintf(stderr, "import time: %9ld | %10ld | %*s%s\n", total - nested, total, depth * 2, "",
            str_is_ascii(name) ? (const char *)str_data(name) : "?");
    nested = earlier_siblings + total;
    return module;
}

static Value load(Thread *t, Value name) {
    OWNED Value module = TRY(import_find_loaded(t, name));
    if (is_given(module)) {
        // Another thread may be running its code.
        if (is_initializing(t, module)) {
            TRY_DISCARD(CALL_METHOD(t, TRY(require_importlib(t)), NAME(_lock_unlock_module), name));
        }
        return take(&module);
    }
    TRY(require_importlib(t));
    TRY(AUDIT(t, "import", name, VALUE_NONE, sys_find(NAME(path)), sys_find(NAME(meta_path)),
              sys_find(NAME(path_hooks))));
    collector.modules_loading++;
    Value loaded = configuration.import_time ? load_and_report_time(t, name)
                                             : CALL_METHOD(t, importlib, NAME(_find_and_load), name, original_import);
    collector.modules_loading--;
    if (!is_error(loaded) && has_type(loaded, &module_type) && !is_empty(module_dict(loaded))) {
        dict_trim(module_dict(loaded));
    }
    return loaded;
}

// Relative names

static Value package_from_name(Thread *t, Value globals) {
    TRY(warn(t, &import_warning_type, 1,
             "can't resolve package from __spec__ or __package__, falling back on __name__ and __path__"));
    Value name = dict_find_name(globals, NAME(__name__));
    if (is_empty(name)) return raise_error(t, &key_error_type, "'__name__' not in globals");
    if (!is_str(name)) return raise_error(t, &type_error_type, "__name__ must be a string");
    if (!is_empty(dict_find_name(globals, NAME(__path__)))) return retain(name);
    return str_slice(t, name, 0, MAX(str_find_last_char(name, '.', 0, str_length(name)), 0));
}

// Whether `spec` is importlib's own kind, and its `parent` would be `package`. Runs no Python code.
static bool plainly_lies_in(Thread *t, Value spec, Value package) {
    Value spec_class = is_empty(importlib) ? VALUE_EMPTY : dict_find_name(module_dict(importlib), NAME(ModuleSpec));
    if (!same(value_of(type_of(spec)), spec_class) || !is_exact_str(package)) return false;
    Value name = resolution_read(resolve_load(spec, NAME(name)), spec);
    Value locations = resolution_read(resolve_load(spec, NAME(submodule_search_locations)), spec);
    if (is_empty(name) || is_empty(locations) || !is_exact_str(name)) return false;
    if (!is_none(locations)) return str_equal(name, package);
    ssize_t length = str_length(package);
    return str_is_ascii(name) && str_is_ascii(package) &&
           str_find_last_char(name, '.', 0, str_length(name)) == length &&
           memcmp(str_data(name), str_data(package), (size_t)length) == 0;
}

static Value package_of(Thread *t, Value globals) {
    if (is_empty(globals)) return raise_error(t, &key_error_type, "'__name__' not in globals");
    if (!is_dict(globals)) return raise_error(t, &type_error_type, "globals must be a dict");
    OWNED Value package = retain(dict_find_name(globals, NAME(__package__)));
    OWNED Value spec = retain(dict_find_name(globals, NAME(__spec__)));
    if (is_given(package) && !is_str(package)) return raise_error(t, &type_error_type, "package must be a string");
    if (!is_given(spec)) return is_given(package) ? take(&package) : package_from_name(t, globals);
    if (is_given(package) && plainly_lies_in(t, spec, package)) return take(&package);

    OWNED Value parent = TRY(attribute_get(t, spec, NAME(parent)));
    if (!is_given(package)) {
        return is_str(parent) ? take(&parent) : raise_error(t, &type_error_type, "__spec__.parent must be a string");
    }
    if (!TRY_TEST(values_equal(t, package, parent))) {
        TRY(warn(t, &deprecation_warning_type, 1, "__package__ != __spec__.parent"));
    }
    return take(&package);
}

static Value join_names(Thread *t, Value package, Value name, int level) {
    ssize_t end = str_length(package);
    if (end == 0) return raise_error(t, &import_error_type, "attempted relative import with no known parent package");
    for (int i = 1; i < level; i++) {
        end = str_find_last_char(package, '.', 0, end);
        if (end < 0) return raise_error(t, &import_error_type, "attempted relative import beyond top-level package");
    }
    OWNED Value base = TRY(str_slice(t, package, 0, end));
    return str_length(name) == 0 ? take(&base) : str_format(t, "%U.%U", base, name);
}

// A function may import on every call, so the last few answers are kept. Only strs that are immortal are referred to.
static Value resolve_name(Thread *t, Value name, Value globals, int level) {
    enum { REMEMBERED = 256 };
    static struct {
        Value package, name, absolute_name;
        int level;
    } answers[REMEMBERED];
    OWNED Value given = TRY(package_of(t, globals));
    if (!is_exact_str(given) || !str_is_interned(name)) return join_names(t, given, name, level);
    __auto_type answer = &answers[(size_t)(str_hash(given) ^ str_hash(name)) % REMEMBERED];
    if (!same(answer->name, name) || answer->level != level || !str_equal(answer->package, given)) {
        OWNED Value joined = TRY(join_names(t, given, name, level));
        *answer = (__typeof__(*answer)){TRY(str_intern(t, given)), name, TRY(str_intern(t, joined)), level};
    }
    return answer->absolute_name;
}

// What an import statement gives

// `import a.b.c` binds `a`.
static Value outermost_package(Thread *t, Value module, Value name, Value absolute_name) {
    ssize_t dot = str_find_char(name, '.', 0, str_length(name));
    if (dot < 0) return retain(module);
    OWNED Value front = TRY(str_slice(t, absolute_name, 0, str_length(absolute_name) - (str_length(name) - dot)));
    if (same(name, absolute_name)) return import_at_level(t, front, VALUE_EMPTY, VALUE_EMPTY, 0);
    Value package = TRY(import_find_loaded(t, front));
    return is_empty(package) ? raise_error(t, &key_error_type, "%R not in sys.modules as expected", front) : package;
}

static bool holds_all(Value module, Value names) {
    if (!has_type(module, &module_type) || !is_exact_tuple(names)) return false;
    for (ssize_t i = 0; i < tuple_length(names); i++) {
        Value name = tuple_items(names)[i];
        if (!is_exact_str(name) || is_empty(dict_find_name(module_dict(module), name))) return false;
    }
    return true;
}

// `from package import name` loads the submodules that are not attributes yet.
static Value load_from_list(Thread *t, Value module, Value from_list) {
    if (holds_all(module, from_list)) return retain(module);
    OWNED Value path = TRY(attribute_find(t, module, NAME(__path__)));
    if (is_empty(path)) return retain(module);
    return CALL_METHOD(t, TRY(require_importlib(t)), NAME(_handle_fromlist), module, from_list, original_import);
}

static Value import_untrimmed(Thread *t, Value name, Value globals, Value from_list, int level) {
    if (!is_str(name)) return raise_error(t, &type_error_type, "module name must be a string");
    if (level < 0) return raise_error(t, &value_error_type, "level must be >= 0");
    if (level == 0 && str_length(name) == 0) return raise_error(t, &value_error_type, "Empty module name");
    OWNED Value absolute_name = level > 0 ? TRY(resolve_name(t, name, globals, level)) : retain(name);
    OWNED Value module = TRY(load(t, absolute_name));
    if (is_given(from_list) && TRY_TEST(truth_of(t, from_list))) return load_from_list(t, module, from_list);
    return outermost_package(t, module, name, absolute_name);
}

// Drops importlib's frames from the pending exception's traceback: all of them for an ImportError, and otherwise
// each run of them that ends by calling the code being imported.
static Value trim_traceback(Thread *t) {
    OWNED Value exception = error_take(t);
    bool trims_all = is_instance_of(exception, &import_error_type);
    // Freeing a frame runs finalisers, which could cut the chain, so the dropped entries outlive the walk.
    OWNED Value dropped = list_new(t);
    Value *link = &as_exception(exception)->traceback, *run_start = NULL;
    while (!is_error(dropped) && is_given(*link)) {
        Traceback *entry = AS(Traceback, *link);
        const Code *code = as_code(frame_code(frame_of_object(entry->frame)));
        if (!str_starts_with_ascii(code->filename, "<frozen importlib._bootstrap")) {
            run_start = NULL;
        } else if (!run_start) {
            run_start = link;
        }
        if (run_start && (trims_all || str_equals_ascii(code->name, "_call_with_frames_removed"))) {
            if (is_error(list_append(t, dropped, *run_start))) break;
            replace(run_start, retain(entry->next));
            link = run_start;
        } else {
            link = &entry->next;
        }
    }
    clear(&dropped);
    return error_restore(t, take(&exception));
}

Value import_at_level(Thread *t, Value name, Value globals, Value from_list, int level) {
    Value module = import_untrimmed(t, name, globals, from_list, level);
    return is_error(module) && !configuration.verbose ? trim_traceback(t) : module;
}

// For the interpreter

Value import_name(Thread *t, Value name, Value globals, Value locals, Value from_list, Value level) {
    Value builtins = running_builtins(t);
    if (is_empty(builtins)) builtins = builtins_dict;
    OWNED Value function = TRY(item_find(t, builtins, NAME(__import__)));
    if (is_empty(function)) return raise_error(t, &import_error_type, "__import__ not found");
    if (!same(function, original_import)) {
        return CALL(t, function, name, globals, is_empty(locals) ? VALUE_NONE : locals, from_list, level);
    }
    int depth = 0;
    TRY(int_to_int(t, level, &depth));
    return import_at_level(t, name, globals, from_list, depth);
}

static Value text_attribute(Thread *t, Value object, Value name) {
    OWNED Value text = attribute_get(t, object, name);
    error_clear(t);
    return !is_error(text) && is_str(text) ? take(&text) : VALUE_EMPTY;
}

static Value raise_missing_name(Thread *t, Value module, Value module_name, Value name) {
    OWNED Value shown = is_empty(module_name) ? TRY(str_from_c(t, "<unknown module name>")) : retain(module_name);
    Value file = is_module(module) ? dict_find_name(module_dict(module), NAME(__file__)) : VALUE_EMPTY;
    OWNED Value path = !is_empty(file) && is_str(file) ? retain(file) : VALUE_EMPTY;
    const char *format = "cannot import name %R from %R (%U)";
    if (is_empty(path)) {
        format = "cannot import name %R from %R (unknown location)";
    } else if (is_initializing(t, module)) {
        format =
            "cannot import name %R from partially initialized module %R (most likely due to a circular import) (%U)";
    }
    OWNED Value message = TRY(str_format(t, format, name, shown, path));
    return raise_import_error(t, &import_error_type, message, module_name, path, name);
}

Value import_from(Thread *t, Value module, Value name) {
    Value value = TRY(attribute_find(t, module, name));
    if (!is_empty(value)) return value;
    // In a circular import, a submodule is in sys.modules before it is an attribute of its package.
    OWNED Value module_name = text_attribute(t, module, NAME(__name__));
    if (!is_empty(module_name)) {
        OWNED Value full_name = TRY(str_format(t, "%U.%U", module_name, name));
        value = TRY(import_find_loaded(t, full_name));
    }
    return is_empty(value) ? raise_missing_name(t, module, module_name, name) : value;
}

static Value raise_bad_export(Thread *t, Value module, Value name, bool is_listed) {
    OWNED Value module_name = TRY(attribute_get(t, module, NAME(__name__)));
    if (!is_str(module_name)) {
        return raise_error(t, &type_error_type, "module __name__ must be a string, not %T", module_name);
    }
    const char *format =
        is_listed ? "Item in %U.__all__ must be str, not %T" : "Key in %U.__dict__ must be str, not %T";
    return raise_error(t, &type_error_type, format, module_name, name);
}

// Each name is asked for only once, so it would merely crowd the cache of attributes.
static Value exported_value(Thread *t, Value module, Value name) {
    bool is_plain = has_type(module, &module_type) && is_exact_str(name) && !str_starts_with_ascii(name, "_");
    Value value =
        is_plain && !is_empty(module_dict(module)) ? TRY(dict_find(t, module_dict(module), name)) : VALUE_EMPTY;
    return is_empty(value) ? attribute_get(t, module, name) : retain(value);
}

Value import_star(Thread *t, Value module, Value locals) {
    OWNED Value names = TRY(attribute_find(t, module, NAME(__all__)));
    bool is_listed = !is_empty(names);
    if (!is_listed) {
        OWNED Value dict = TRY(attribute_find(t, module, NAME(__dict__)));
        if (is_empty(dict)) {
            return raise_error(t, &import_error_type, "from-import-* object has no __dict__ and no __all__");
        }
        names = TRY(list_from_iterable(t, dict));
    }
    if (!is_sequence(names)) return raise_error(t, &type_error_type, "'%T' object does not support indexing", names);
    OWNED Value iterator = TRY(index_iterator_new(t, names));
    FOR_EACH(t, name, iterator) {
        if (!is_str(name)) return raise_bad_export(t, module, name, is_listed);
        if (!is_listed && str_starts_with_ascii(name, "_")) continue;
        OWNED Value value = TRY(exported_value(t, module, name));
        TRY(item_set(t, locals, name, value));
    }
    return VALUE_NONE;
}

// For native code

Value import_module_named(Thread *t, Value name) {
    if (!is_str(name)) return raise_error(t, &type_error_type, "module name must be a string");
    Value module = load(t, name);
    return is_error(module) ? trim_traceback(t) : module;
}

Value import_module(Thread *t, const char *name) {
    size_t size = strlen(name);
    OWNED Value text =
        TRY(utf8_ascii_prefix(name, size) == size ? str_from_word(t, 1, name, size) : str_from_c(t, name));
    return import_module_named(t, text);
}

Value import_attribute(Thread *t, const char *module, Value name) {
    OWNED Value loaded = TRY(import_module(t, module));
    return attribute_get(t, loaded, name);
}

Value import_external_attribute(Thread *t, Value name) {
    OWNED Value external = TRY(attribute_get(t, TRY(require_importlib(t)), NAME(_bootstrap_external)));
    return attribute_get(t, external, name);
}

// Start-up and shutdown

static Value install_zip_importer(Thread *t) {
    OWNED Value importer = TRY(import_attribute(t, "zipimport", NAME(zipimporter)));
    return list_insert(t, sys_find(NAME(path_hooks)), 0, importer);
}

Value import_initialize(Thread *t) {
    original_import = retain(builtins_find(NAME(__import__)));
    const FrozenModule *frozen = frozen_module_find(NAME(_frozen_importlib));
    if (!frozen) return raise_error(t, &import_error_type, "this executable holds no frozen importlib");
    importlib = TRY(frozen_module_run(t, frozen, NAME(_frozen_importlib)));

    OWNED Value imp = TRY(native_module_create(t, native_module_find(NAME(_imp))));
    TRY(native_module_populate(t, imp));
    TRY(dict_set(t, loaded_modules, NAME(_imp), imp));
    TRY_DISCARD(CALL_METHOD(t, importlib, NAME(_install), dict_find_name(loaded_modules, NAME(sys)), imp));
    TRY_DISCARD(CALL_METHOD(t, importlib, NAME(_install_external_importers)));
    return install_zip_importer(t);
}

void import_finalize(void) {
    clear(&importlib);
    clear(&original_import);
}
