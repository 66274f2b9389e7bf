// Private functions that hand-written extensions borrow, since the public headers declare them. Each is a short way to
// something that the runtime, or a module of the library, does.
#include <locale.h>

#include "capi/services/services.h"
#include "capi/values/values.h"
#include "modules/posix/posix.h"
#include "modules/sys/sys.h"
#include "object/attribute.h"
#include "object/bytes.h"
#include "object/dict.h"
#include "object/name.h"
#include "object/number_text.h"
#include "object/slice.h"
#include "object/str_builder.h"
#include "object/upcalls.h"
#include "runtime/clock.h"
#include "runtime/global_lock.h"
#include "runtime/import.h"
#include "runtime/threads.h"
#include "vm/call.h"

static Value call_in_sys(const char *name) {
    Thread *t = current_thread;
    OWNED Value function = TRY(import_attribute(t, "sys", TRY(str_intern_c(t, name))));
    return call_vector(t, function, NULL, 0, VALUE_EMPTY);
}

// Converters for the format O&

static Value read_unsigned(PyObject *object, uint64_t largest, const char *c_type, uint64_t *result) {
    Thread *t = current_thread;
    Value number = from_c(object);
    if (!is_int(number)) return raise_error(t, &type_error_type, "an integer is required");
    if (int_sign(number) < 0) return raise_error(t, &value_error_type, "value must be positive");
    if (int_fits_uint64(number, result) && *result <= largest) return VALUE_NONE;
    return raise_error(t, &overflow_error_type, "Python int too large for C %s", c_type);
}

#define UNSIGNED_CONVERTER(name, CType)                                      \
    API int _PyLong_##name##_Converter(PyObject *object, void *result) {     \
        uint64_t number = 0;                                                 \
        TRY_OR(false, read_unsigned(object, (CType)~0ULL, #CType, &number)); \
        *(CType *)result = (CType)number;                                    \
        return true;                                                         \
    }
UNSIGNED_CONVERTER(UnsignedShort, unsigned short)
UNSIGNED_CONVERTER(UnsignedInt, unsigned int)
UNSIGNED_CONVERTER(UnsignedLong, unsigned long)
UNSIGNED_CONVERTER(UnsignedLongLong, unsigned long long)
UNSIGNED_CONVERTER(Size_t, size_t)

API int _Py_convert_optional_to_ssize_t(PyObject *object, Py_ssize_t *result) {
    Thread *t = current_thread;
    Value v = from_c(object);
    if (is_none(v)) return true;
    if (!table_of(v)->to_index) {
        TRY_OR(false, raise_error(t, &type_error_type, "argument should be integer or None, not '%T'", v));
    }
    return status_to_c(index_to_size(t, v, &overflow_error_type, result)) == 0;
}

API int _PyEval_SliceIndexNotNone(PyObject *object, Py_ssize_t *result) {
    Thread *t = current_thread;
    Value v = from_c(object);
    if (!table_of(v)->to_index) {
        TRY_OR(false, raise_error(t, &type_error_type, "slice indices must be integers or have an __index__ method"));
    }
    return status_to_c(slice_convert_bound(t, v, result)) == 0;
}

// Objects

API int _PyObject_HasLen(PyObject *object) { return object->type->table->length != NULL; }
API PyObject *_PyObject_FunctionStr(PyObject *callable) {
    return to_c(call_describe(current_thread, from_c(callable)));
}
API PyObject *_PyObject_GetState(PyObject *object) {
    return to_c(CALL_METHOD(current_thread, from_c(object), NAME(__getstate__)));
}

API size_t _PySys_GetSizeOf(PyObject *object) {
    OWNED Value size = TRY_OR(SIZE_MAX, sys_size_of(current_thread, from_c(object)));
    uint64_t result = SIZE_MAX;
    int_fits_uint64(size, &result);
    return result;
}

API PyObject *_PyType_LookupId(Type *type, _Py_Identifier *identifier) {
    PyObject *name = _PyUnicode_FromId(identifier);
    return name ? lend_value(type_lookup(type, value_of(name))) : NULL;
}

API int _PyDict_SetItemId(PyObject *dict, _Py_Identifier *identifier, PyObject *value) {
    PyObject *name = _PyUnicode_FromId(identifier);
    return name ? status_to_c(dict_set(current_thread, value_of(dict), value_of(name), stored_from_c(value))) : -1;
}

API int _PyDict_DelItemId(PyObject *dict, _Py_Identifier *identifier) {
    PyObject *name = _PyUnicode_FromId(identifier);
    return name ? status_to_c(dict_delete(current_thread, value_of(dict), value_of(name))) : -1;
}

API int _PyDict_ContainsId(PyObject *dict, _Py_Identifier *identifier) {
    PyObject *name = _PyUnicode_FromId(identifier);
    return name ? answer_to_c(dict_contains(current_thread, value_of(dict), value_of(name))) : -1;
}

API int _PyDict_HasOnlyStringKeys(PyObject *dict) {
    Value key, value;
    for (size_t position = 0; dict_next(value_of(dict), &position, &key, &value);) {
        if (!is_str(key)) return false;
    }
    return true;
}

// What int() and float() would read. It ends with a question mark at the first character that they cannot.
API PyObject *_PyUnicode_TransformDecimalAndSpaceToASCII(PyObject *text) {
    Value s = TRY_OR(NULL, require_str(text));
    STR_BUILDER(out);
    for (ssize_t i = 0; i < str_length(s); i++) {
        uint32_t character = str_char_at(s, i), plain = (uint8_t)ascii_equivalent(character);
        str_builder_append_char(&out, plain);
        if (character > MAX_ASCII && plain == '?') break;
    }
    return to_c(str_builder_finish(current_thread, &out));
}

// Threads and importing

API int _PyOS_IsMainThread(void) { return current_thread == main_thread; }
API PyObject *_PyThread_CurrentFrames(void) { return to_c(call_in_sys("_current_frames")); }
API PyObject *_PyThread_CurrentExceptions(void) { return to_c(call_in_sys("_current_exceptions")); }
API PyObject *_PyErr_GetHandledException(PyThreadState *thread) { return new_reference(error_being_handled(thread)); }

API unsigned long _PyEval_GetSwitchInterval(void) { return global_lock_switch_interval / NANOSECONDS_PER_MICROSECOND; }
API void _PyEval_SetSwitchInterval(unsigned long microseconds) {
    global_lock_switch_interval = (int64_t)microseconds * NANOSECONDS_PER_MICROSECOND;
}

API void _PyImport_AcquireLock(void *interpreter) { import_lock_acquire(current_thread); }
API int _PyImport_ReleaseLock(void *interpreter) { return import_lock_release(current_thread) ? 1 : -1; }

API PyObject *_PyImport_GetModuleAttr(PyObject *module_name, PyObject *name) {
    OWNED Value module = TRY_OR(NULL, import_module_named(current_thread, TRY_OR(NULL, require_str(module_name))));
    return to_c(attribute_get(current_thread, module, from_c(name)));
}

// The process

API char *_Py_SetLocaleFromEnv(int category) { return setlocale(category, ""); }

API int _PyOS_URandom(void *buffer, Py_ssize_t size) {
    return status_to_c(posix_fill_randomly(current_thread, buffer, size));
}

API FILE *_Py_fopen_obj(PyObject *path, const char *mode) {
    Thread *t = current_thread;
    OWNED Value mode_text = TRY_OR(NULL, str_from_c(t, mode));
    TRY_OR(NULL, AUDIT(t, "open", from_c(path), mode_text, small_int(0)));
    OWNED Value encoded = TRY_OR(NULL, path_encode(t, from_c(path)));
    OWNED Value private_mode = TRY_OR(NULL, str_format(t, "%se", mode));
    global_lock_release(t);
    FILE *file = fopen(bytes_data(encoded), str_data(private_mode));
    global_lock_acquire(t);
    return file ? file : (FILE *)to_c(raise_os_error(t, from_c(path), VALUE_EMPTY));
}

API _Noreturn void _Py_FatalErrorFormat(const char *function, const char *format, ...) {
    char *message = NULL;
    _Py_FatalErrorFunc(function, WITH_REST(format, vasprintf(&message, format, rest)) < 0 ? format : message);
}
