// _ctypes: its functions, and the few C functions that the ctypes package reaches by address.
#include "object/module.h"

#include <dlfcn.h>
#include <time.h>
#include <wchar.h>

#include "modules/ctypes/ctypes.h"
#include "modules/module_exception.h"
#include "modules/posix/path.h"
#include "object/bytes.h"
#include "object/codec.h"
#include "object/dict.h"
#include "object/int.h"
#include "object/name.h"
#include "object/str.h"

Type *argument_error_class;

// Functions called by address. They hold the global lock, and give VALUE_EMPTY, which is NULL, if they raise.

static Value null_if_error(Value result) { return is_error(result) ? VALUE_EMPTY : result; }

static Value cast(Thread *t, void *address, Value source, Value type) {
    const Layout *layout = layout_of(type);
    bool is_address = layout && (layout->kind == KIND_POINTER || layout->kind == KIND_FUNCTION ||
                                 (layout->scalar && layout->has_pointer));
    if (!is_address) {
        return raise_error(t, &type_error_type, "cast() argument 2 must be a pointer type, not %s",
                           is_type(type) ? as_type(type)->name : type_name_of(type));
    }
    OWNED Value result = TRY(call_vector(t, type, NULL, 0, VALUE_EMPTY));
    if (!is_data(result)) return raise_error(t, &type_error_type, "not a ctype instance");
    pointer_store(as_data(result)->memory, address);
    if (!is_data(source)) return take(&result);

    // The result keeps alive the source, and whatever that does now or later.
    TRY(data_kept(t, source));
    if (is_none(as_data(source)->kept)) as_data(source)->kept = TRY(dict_new(t));
    Value kept = as_data(source)->kept;
    replace(&as_data(result)->kept, retain(kept));
    if (!is_empty(kept) && is_exact_dict(kept)) TRY(dict_set(t, kept, small_int((int64_t)source.bits), source));
    return take(&result);
}

static Value cast_from_c(void *address, Value source, Value type) {
    return null_if_error(cast(current_thread, address, source, type));
}

static Value text_at(Thread *t, const void *address, int size, bool is_wide) {
    TRY(AUDIT(t, is_wide ? "ctypes.wstring_at" : "ctypes.string_at", small_int((intptr_t)address), small_int(size)));
    if (size < -1) return raise_error(t, &system_error_type, "Negative size passed to string_at");
    if (is_wide) return wide_to_str(t, address, size < 0 ? wcslen(address) : (size_t)size);
    return bytes_from(t, address, size < 0 ? strlen(address) : (size_t)size);
}

static Value string_at(const void *address, int size) {
    return null_if_error(text_at(current_thread, address, size, false));
}
static Value wide_string_at(const void *address, int size) {
    return null_if_error(text_at(current_thread, address, size, true));
}

// Sizes and addresses

static const Layout *layout_of_class_or_instance(Value v) { return is_data(v) ? data_layout(v) : layout_of(v); }

static Value ctypes_sizeof(Thread *t, Value module, const Arg *args) {
    Value subject = args[0].value;
    if (is_data(subject)) return int_from(t, as_data(subject)->size);
    return layout_of(subject) ? int_from(t, layout_of(subject)->size)
                              : raise_error(t, &type_error_type, "this type has no size");
}

static Value ctypes_alignment(Thread *t, Value module, const Arg *args) {
    const Layout *layout = layout_of_class_or_instance(args[0].value);
    return layout ? small_int(layout->alignment) : raise_error(t, &type_error_type, "no alignment info");
}

static Value require_data(Thread *t, const char *function, Value v) {
    if (is_data(v)) return VALUE_NONE;
    return raise_error(t, &type_error_type, "%s() argument must be a ctypes instance, not '%T'", function, v);
}

static Value ctypes_byref(Thread *t, Value module, const Arg *args) {
    TRY(require_data(t, "byref", args[0].value));
    return parameter_by_reference(t, args[0].value, args[1].index);
}

static Value ctypes_addressof(Thread *t, Value module, const Arg *args) {
    TRY(require_data(t, "addressof", args[0].value));
    TRY(AUDIT(t, "ctypes.addressof", args[0].value));
    return address_to_int(t, as_data(args[0].value)->memory);
}

static Value ctypes_object_at(Thread *t, Value module, const Arg *args) {
    if (!is_int(args[0].value)) return raise_error(t, &type_error_type, "an integer is required");
    Object *address = (Object *)int_low_bits(args[0].value);
    if (!address) return raise_error(t, &value_error_type, "PyObject is NULL");
    OWNED Value object = retain(foreign_value_of(address));
    TRY(AUDIT(t, "ctypes.PyObj_FromPtr", object));
    return take(&object);
}

static Value ctypes_resize(Thread *t, Value module, const Arg *args) {
    TRY(require_data(t, "resize", args[0].value));
    return data_resize(t, args[0].value, args[1].index);
}

static Value ctypes_pointer_class(Thread *t, Value module, const Arg *args) { return pointer_class(t, args[0].value); }

static Value ctypes_pointer(Thread *t, Value module, const Arg *args) {
    OWNED Value type = TRY(pointer_class(t, value_of(type_of(args[0].value))));
    return CALL(t, type, args[0].value);
}

static Value ctypes_buffer_info(Thread *t, Value module, const Arg *args) {
    const Layout *layout = layout_of_class_or_instance(args[0].value);
    if (!layout) return raise_error(t, &type_error_type, "not a ctypes type or object");
    size_t count = is_empty(layout->shape) ? 0 : (size_t)bytes_length(layout->shape) / sizeof(ssize_t);
    OWNED Value shape = TRY(tuple_new(t, count));
    for (size_t i = 0; i < count; i++) {
        tuple_items(shape)[i] = TRY(int_from(t, ((ssize_t *)bytes_data(layout->shape))[i]));
    }
    Value format = str_from_c(t, is_empty(layout->format) ? "B" : bytes_data(layout->format));
    return TUPLE_OWNED(t, format, small_int((int64_t)count), take(&shape));
}

static Value ctypes_unpickle(Thread *t, Value module, const Arg *args) {
    OWNED Value self = TRY(CALL_METHOD(t, args[0].value, NAME(__new__), args[0].value));
    OWNED Value restore = TRY(attribute_get(t, self, NAME(__setstate__)));
    TRY_DISCARD(call_unpacking(t, restore, args[1].value, VALUE_EMPTY));
    return take(&self);
}

// Libraries

COLD static Value raise_loader_error(Thread *t) {
    const char *complaint = dlerror();
    OWNED Value message = TRY(file_system_decode_c(t, complaint ? complaint : "unknown error in the dynamic loader"));
    return raise_with(t, &os_error_type, message);
}

static Value ctypes_dlopen(Thread *t, Value module, const Arg *args) {
    OWNED Value path = is_none(args[0].value) ? VALUE_EMPTY : TRY(path_encode(t, args[0].value));
    TRY(AUDIT(t, "ctypes.dlopen", args[0].value));
    void *handle = dlopen(is_empty(path) ? NULL : bytes_data(path), args[1].integer | RTLD_NOW);
    return handle ? address_to_int(t, handle) : raise_loader_error(t);
}

static Value ctypes_dlclose(Thread *t, Value module, const Arg *args) {
    return dlclose((void *)int_low_bits(args[0].value)) == 0 ? VALUE_NONE : raise_loader_error(t);
}

static Value ctypes_dlsym(Thread *t, Value module, const Arg *args) {
    const char *name = str_to_c(t, args[1].value);
    if (!name) return VALUE_ERROR;
    TRY(AUDIT(t, "ctypes.dlsym/handle", args[0].value, args[1].value));
    void *address = dlsym((void *)int_low_bits(args[0].value), name);
    return address ? address_to_int(t, address) : raise_loader_error(t);
}

static Value ctypes_call_function(Thread *t, Value module, const Arg *args) {
    Value arguments = args[1].value;
    TRY(AUDIT(t, "ctypes.call_function", args[0].value, arguments));
    return foreign_call(t, (void *)int_low_bits(args[0].value), &(Prototype){0}, CALL_CDECL, tuple_items(arguments),
                        (size_t)tuple_length(arguments));
}

static Value ctypes_get_errno(Thread *t, Value module, const Arg *args) {
    TRY(audit_bare(t, "ctypes.get_errno"));
    return small_int(saved_errno);
}

static Value ctypes_set_errno(Thread *t, Value module, const Arg *args) {
    TRY(AUDIT(t, "ctypes.set_errno", small_int(args[0].integer)));
    int previous = saved_errno;
    saved_errno = args[0].integer;
    return small_int(previous);
}

static const Method ctypes_functions[] = {
    {"sizeof(obj, /)", ctypes_sizeof, "Give the size in bytes of a C type or of an instance."},
    {"alignment(obj, /)", ctypes_alignment, "Give the alignment in bytes of a C type or of an instance."},
    {"byref(obj, offset: bound = 0, /)", ctypes_byref,
     "Give the address of an instance, in a form that serves only as an argument."},
    {"addressof(obj, /)", ctypes_addressof, "Give the address of an instance's memory, as an int."},
    {"PyObj_FromPtr(address, /)", ctypes_object_at, "Give the living object whose id is this."},
    {"resize(obj, size: index, /)", ctypes_resize, "Change the size of an instance's memory, which may move."},
    {"POINTER(type, /)", ctypes_pointer_class, "Give the class of pointers to a C type."},
    {"pointer(obj, /)", ctypes_pointer, "Make a pointer to an instance."},
    {"buffer_info(obj, /)", ctypes_buffer_info, "Give the format, the number of dimensions and the shape of a buffer."},
    {"_unpickle(type, state: tuple, /)", ctypes_unpickle, "Rebuild a pickled instance."},
    {"dlopen(name, mode: int = 0, /)", ctypes_dlopen, "Load a shared library and give its handle."},
    {"dlclose(handle: integer, /)", ctypes_dlclose, "Unload a shared library."},
    {"dlsym(handle: integer, name: str, /)", ctypes_dlsym, "Give the address of a symbol in a shared library."},
    {"call_function(address: integer, arguments: tuple, /)", ctypes_call_function,
     "Call a C function that returns an int."},
    {"call_cdeclfunction(address: integer, arguments: tuple, /)", ctypes_call_function,
     "Call a C function that returns an int."},
    {"get_errno()", ctypes_get_errno, "Give errno as the thread's last call with use_errno left it."},
    {"set_errno(value: int, /)", ctypes_set_errno,
     "Set errno for the next call with use_errno, and give the old value."},
    {0},
};

static const IntConstant ctypes_constants[] = {
    {"FUNCFLAG_CDECL", CALL_CDECL},
    {"FUNCFLAG_PYTHONAPI", CALL_KEEPS_LOCK},
    {"FUNCFLAG_USE_ERRNO", CALL_USES_ERRNO},
    {"FUNCFLAG_USE_LASTERROR", CALL_USES_LAST_ERROR},
    {"CTYPES_MAX_ARGCOUNT", CALL_MAX_ARGUMENTS},
    {"SIZEOF_TIME_T", sizeof(time_t)},
    INT_CONSTANT(RTLD_LOCAL),
    INT_CONSTANT(RTLD_GLOBAL),
    {0},
};

static Value add_classes(Thread *t, Value module) {
    static const struct {
        Type *base, *metaclass;
    } classes[] = {
        {&simple_data_type, &simple_metatype},       {&array_data_type, &array_metatype},
        {&pointer_data_type, &pointer_metatype},     {&union_data_type, &union_metatype},
        {&structure_data_type, &structure_metatype}, {&foreign_function_type, &foreign_function_metatype},
    };
    for (size_t i = 0; i < COUNT_OF(classes); i++) {
        classes[i].base->header.type = classes[i].metaclass;
        TRY(module_add_type(t, module, classes[i].base));
    }
    return module_add_exception(t, module, "ctypes.ArgumentError", &exception_type, &argument_error_class);
}

static Value ctypes_populate(Thread *t, Value module) {
    TRY(shared_library_load(t, "libffi.so.8", LIBFFI_SYMBOLS(SYMBOL_NAME), &libffi));
    TRY(add_classes(t, module));
    TRY(module_add(t, module, "__version__", str_from_c(t, "1.1.0")));
    TRY(module_add(t, module, "_pointer_type_cache", retain(pointer_class_cache(t))));
    TRY(module_add(t, module, "_memmove_addr", address_to_int(t, memmove)));
    TRY(module_add(t, module, "_memset_addr", address_to_int(t, memset)));
    TRY(module_add(t, module, "_string_at_addr", address_to_int(t, string_at)));
    TRY(module_add(t, module, "_wstring_at_addr", address_to_int(t, wide_string_at)));
    TRY(module_add(t, module, "_cast_addr", address_to_int(t, cast_from_c)));
    return module_add_constants(t, module, ctypes_constants);
}

NATIVE_MODULE(_ctypes, .doc = "C's data types, and calls to and from C: the native half of ctypes.",
              .functions = ctypes_functions, .populate = ctypes_populate);
