// One call of a C function: its arguments are converted, the global lock is given up, and the result is converted back.
#include <errno.h>

#include "modules/ctypes/ctypes.h"
#include "object/bytes.h"
#include "object/str.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "a narrow result starts where libffi's widened one does");

struct Libffi libffi;
_Thread_local int saved_errno;

void errno_swap(int flags) {
    if (!(flags & CALL_USES_ERRNO)) return;
    int actual = errno;
    errno = saved_errno;
    saved_errno = actual;
}

static Value invoke(Thread *t, ffi_cif *interface, void *code, int flags, void **arguments, void *result) {
    bool holds_lock = flags & CALL_KEEPS_LOCK;
    if (!holds_lock) global_lock_release(t);
    errno_swap(flags);
    libffi.ffi_call(interface, FFI_FN(code), result, arguments);
    errno_swap(flags);
    if (!holds_lock) global_lock_acquire(t);
    return error_is_pending(t) ? VALUE_ERROR : VALUE_NONE;
}

static Value convert_result(Thread *t, const Prototype *prototype, const void *result) {
    Value type = prototype->result_type;
    if (is_none(type)) return VALUE_NONE;
    if (!layout_of(type)) {
        Value number = TRY(scalar_load(t, scalar_find('i'), false, result));
        return is_empty(type) ? number : CALL(t, type, number);
    }
    OWNED Value value = TRY(value_copy(t, type, result));
    // A function that returns an object hands over a reference to it.
    if (scalar_code(layout_of(type)) == 'O' && converts_to_python(type)) release(*(const Value *)result);
    return is_empty(prototype->result_checker) ? take(&value) : CALL(t, prototype->result_checker, value);
}

static Value call_converted(Thread *t, void *code, const Prototype *prototype, int flags, Argument *arguments,
                            size_t count) {
    static ffi_type void_description = {1, 1, FFI_TYPE_VOID};
    ffi_type *descriptions[count + 1];
    void *addresses[count + 1];
    for (size_t i = 0; i < count; i++) {
        descriptions[i] = arguments[i].description;
        addresses[i] = arguments[i].at ? arguments[i].at : &arguments[i].storage;
    }
    ffi_type *returned =
        is_none(prototype->result_type) ? &void_description : class_description(t, prototype->result_type);
    if (!returned) return VALUE_ERROR;
    ffi_cif interface;
    if (libffi.ffi_prep_cif(&interface, FFI_DEFAULT_ABI, (unsigned)count, returned, descriptions) != FFI_OK) {
        return raise_error(t, &runtime_error_type, "ffi_prep_cif failed");
    }

    max_align_t small[2] = {0};
    const Layout *layout = layout_of(prototype->result_type);
    size_t size = layout ? (size_t)layout->size : 0;
    OWNED Value large = size > sizeof small ? TRY(bytes_new(t, size + sizeof small)) : VALUE_EMPTY;
    void *result = is_empty(large) ? small : (void *)ALIGN_UP((uintptr_t)bytes_data(large), _Alignof(max_align_t));
    TRY(invoke(t, &interface, code, flags, addresses, result));
    return convert_result(t, prototype, result);
}

static Value convert_arguments(Thread *t, Value converters, const Value *values, size_t count, Argument *arguments) {
    size_t declared_count = is_empty(converters) ? 0 : (size_t)tuple_length(converters);
    for (size_t i = 0; i < count; i++) {
        Value converter = i < declared_count ? tuple_items(converters)[i] : VALUE_EMPTY;
        if (!is_error(argument_convert(t, converter, values[i], i + 1, &arguments[i]))) continue;
        return raise_quoting_pending(t, argument_error_class, str_format(t, "argument %zu: ", i + 1));
    }
    return VALUE_NONE;
}

Value foreign_call(Thread *t, void *code, const Prototype *prototype, int flags, const Value *values, size_t count) {
    if (count > CALL_MAX_ARGUMENTS) {
        return raise_error(t, argument_error_class, "too many arguments (%zu), maximum is %d", count,
                           CALL_MAX_ARGUMENTS);
    }
    Argument arguments[count + 1];
    memset(arguments, 0, sizeof arguments);
    Value result = convert_arguments(t, prototype->converters, values, count, arguments);
    if (!is_error(result)) result = call_converted(t, code, prototype, flags, arguments, count);
    for (size_t i = 0; i < count; i++) release(arguments[i].kept);
    return result;
}
