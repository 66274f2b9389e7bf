// The sys module, and its functions about objects and memory.

#include "object/module.h"
#include "modules/sys/sys.h"
#include "object/codec.h"
#include "object/collector.h"
#include "object/dict.h"
#include "object/exception.h"
#include "object/int.h"
#include "object/list.h"
#include "object/name.h"
#include "object/str.h"
#include "runtime/import.h"
#include "runtime/lifecycle.h"
#include "runtime/system.h"

static Value sys_exit(Thread *t, Value module, const Arg *args) {
    Value status = args[0].value;
    if (is_instance_of(status, &system_exit_type)) return raise_instance(t, status);
    if (!is_tuple(status)) return raise_with(t, &system_exit_type, is_none(status) ? VALUE_EMPTY : status);
    OWNED Value exception = TRY(exception_new(t, &system_exit_type, tuple_items(status), tuple_length(status)));
    return raise_instance(t, exception);
}

static Value sys_is_finalizing(Thread *t, Value module, const Arg *args) { return bool_from(runtime_is_finalizing()); }

// Text

static Value sys_intern(Thread *t, Value module, const Arg *args) {
    if (!is_exact_str(args[0].value)) return raise_error(t, &type_error_type, "can't intern subclass of string");
    return retain(str_intern(t, args[0].value));
}

static Value sys_interned_size(Thread *t, Value module, const Arg *args) {
    return small_int((int64_t)str_interned_count());
}
static Value sys_getdefaultencoding(Thread *t, Value module, const Arg *args) { return str_from_c(t, "utf-8"); }

static Value sys_getfilesystemencoding(Thread *t, Value module, const Arg *args) {
    return str_from_c(t, file_system_codec.encoding ? file_system_codec.encoding : "utf-8");
}

static Value sys_getfilesystemencodeerrors(Thread *t, Value module, const Arg *args) {
    return str_from_c(t, file_system_codec.errors);
}

static Value sys_get_digit_limit(Thread *t, Value module, const Arg *args) { return small_int(int_max_str_digits); }

static Value sys_set_digit_limit(Thread *t, Value module, const Arg *args) {
    int limit = args[0].integer;
    if (limit != 0 && limit < INT_LEAST_MAX_STR_DIGITS) {
        return raise_error(t, &value_error_type, "maxdigits must be 0 or larger than %d", INT_LEAST_MAX_STR_DIGITS);
    }
    int_max_str_digits = limit;
    return VALUE_NONE;
}

// Memory

// Immediates have no count, so they answer as immortal objects do.
static Value sys_getrefcount(Thread *t, Value module, const Arg *args) {
    Value v = args[0].value;
    return small_int(is_object(v) && !is_immortal(as_object(v)) ? as_object(v)->count : UINT32_MAX);
}

static Value sys_getallocatedblocks(Thread *t, Value module, const Arg *args) {
    return int_from_unsigned(t, heap_block_count());
}

#ifdef IMUGI_DEBUG
static Value sys_gettotalrefcount(Thread *t, Value module, const Arg *args) { return small_int(reference_total); }
#endif

Value sys_size_of(Thread *t, Value object) {
    OWNED Value answer = TRY(CALL_SPECIAL(t, object, NAME(__sizeof__)));
    if (is_empty(answer)) return raise_error(t, &type_error_type, "Type %T doesn't define __sizeof__", object);
    if (!is_int(answer)) return raise_error(t, &type_error_type, "an integer is required");
    ssize_t size = 0;
    TRY(int_to_size(t, answer, &size));
    if (size < 0) return raise_error(t, &value_error_type, "__sizeof__() should return >= 0");
    // What 3.12 keeps before the header: two words for the collector, and two for attributes and weak references.
    enum { PAIR = 2 * sizeof(void *) };
    size_t overhead = has_type_flag(object, TYPE_COLLECTED) ? PAIR : 0;
    if (has_type_flag(object, TYPE_SHAPED | TYPE_MANAGED_WEAKREF)) overhead += PAIR;
    return int_from_unsigned(t, size + overhead);
}

static Value sys_getsizeof(Thread *t, Value module, const Arg *args) {
    Value size = sys_size_of(t, args[0].value), fallback = args[1].value;
    return is_error(size) && !is_empty(fallback) && error_catch(t, &type_error_type) ? retain(fallback) : size;
}

// The caches own nothing, so emptying them could free nothing.
static Value sys_clear_type_cache(Thread *t, Value module, const Arg *args) { return VALUE_NONE; }

// Extensions

static Value sys_getdlopenflags(Thread *t, Value module, const Arg *args) { return small_int(extension_open_flags); }

static Value sys_setdlopenflags(Thread *t, Value module, const Arg *args) {
    extension_open_flags = args[0].integer;
    return VALUE_NONE;
}

static const Method functions[] = {
    {"exit(status=None, /)", sys_exit,
     "Raise SystemExit. None means success, an int is the exit status, and anything else is printed and means "
     "failure."},
    {"is_finalizing()", sys_is_finalizing, "Whether the interpreter is shutting down."},
    {"intern(string: str, /)", sys_intern, "The one shared copy of this string."},
    {"getunicodeinternedsize()", sys_interned_size, "How many strings are interned."},
    {"getdefaultencoding()", sys_getdefaultencoding, "The encoding that str.encode uses unless told otherwise."},
    {"getfilesystemencoding()", sys_getfilesystemencoding, "The encoding of file names."},
    {"getfilesystemencodeerrors()", sys_getfilesystemencodeerrors, "The error handler for file names."},
    {"get_int_max_str_digits()", sys_get_digit_limit, "The most digits that an int may have as decimal text."},
    {"set_int_max_str_digits(maxdigits: int)", sys_set_digit_limit,
     "Set the most digits that an int may have as decimal text; 0 for no limit."},
    {"getrefcount(object, /)", sys_getrefcount, "How many references the object has, this call's own included."},
#ifdef IMUGI_DEBUG
    {"gettotalrefcount()", sys_gettotalrefcount, "The sum of all objects' reference counts."},
#endif
    {"getallocatedblocks()", sys_getallocatedblocks, "How many blocks of memory are in use."},
    {"getsizeof(object, default=?)", sys_getsizeof, "The object's size in bytes, without what it refers to."},
    {"_clear_type_cache()", sys_clear_type_cache, "Make sure that no lookup cache keeps an object alive."},
    {"getdlopenflags()", sys_getdlopenflags, "The flags with which extension modules are opened."},
    {"setdlopenflags(flags: int, /)", sys_setdlopenflags, "Set the flags with which extension modules are opened."},
    {0},
};

static Value populate(Thread *t, Value module) {
    TRY(module_add_functions(t, module, sys_frame_functions));
    TRY(module_add_functions(t, module, sys_hook_functions));
    TRY(sys_add_facts(t, module));
    // A second import, after `sys` was dropped from sys.modules, finds the state of the first.
    if (!same(module_dict(module), sys_dict)) return dict_merge(t, module_dict(module), sys_dict, MERGE_OVERRIDE);

    TRY(sys_set(t, NAME(__displayhook__), retain(sys_find(NAME(displayhook)))));
    TRY(sys_set(t, NAME(__excepthook__), retain(sys_find(NAME(excepthook)))));
    TRY(sys_set(t, NAME(__unraisablehook__), retain(sys_find(NAME(unraisablehook)))));
    TRY(sys_set(t, NAME(__breakpointhook__), retain(sys_find(NAME(breakpointhook)))));
    TRY(sys_set(t, NAME(monitoring), sys_create_monitoring(t)));
    TRY(sys_set(t, NAME(modules), retain(loaded_modules)));
    TRY(sys_set(t, NAME(meta_path), list_new(t)));
    TRY(sys_set(t, NAME(path_hooks), list_new(t)));
    TRY(sys_set(t, NAME(path_importer_cache), dict_new(t)));
    return sys_publish_texts(t);
}

NATIVE_MODULE(sys, .doc = "The interpreter's own state: arguments, paths, streams, hooks and limits.",
              .functions = functions, .populate = populate);
