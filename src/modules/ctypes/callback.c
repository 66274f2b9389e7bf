// Python callables as C functions. C may call one on any system thread, which then becomes a Python thread for as long
// as the call lasts. An exception cannot cross into C, so it is reported and the result is zero.
#include "base/integer.h"
#include "modules/ctypes/ctypes.h"
#include "runtime/threads.h"

typedef struct {
    Object header;
    Value callable, argument_types, result_type;
    int flags;
    ffi_closure *closure;
    ffi_cif interface;
    ffi_type *descriptions[];
} Callback;

static Value store_result(Thread *t, const Callback *callback, Value value, void *result) {
    const Scalar *scalar = layout_of(callback->result_type)->scalar;
    // C is handed the reference to whatever its result points into, which is never released.
    Value kept = TRY(scalar_store(t, scalar, layout_of(callback->result_type)->is_swapped, result, value));
    if (scalar->is_signed) *(ffi_sarg *)result = integer_load_signed(result, scalar->ffi.size, HOST_IS_LITTLE_ENDIAN);
    if (is_none(kept) || scalar->code == 'O') return VALUE_NONE;
    return warn(t, &runtime_warning_type, 1, "memory leak in callback function.");
}

static Value call_python(Thread *t, const Callback *callback, void **addresses) {
    ssize_t count = tuple_length(callback->argument_types);
    OWNED Value arguments = TRY(tuple_new(t, (size_t)count));
    for (ssize_t i = 0; i < count; i++) {
        Value type = tuple_items(callback->argument_types)[i];
        if (!layout_of(type)) return raise_error(t, &type_error_type, "cannot build parameter of type %R", type);
        // C passes an array as its address.
        void *at = layout_of(type)->kind == KIND_ARRAY ? pointer_load(addresses[i]) : addresses[i];
        tuple_items(arguments)[i] = TRY(value_copy(t, type, at));
    }
    return call_unpacking(t, callback->callable, arguments, VALUE_EMPTY);
}

static void run(Thread *t, Callback *callback, void *result, void **addresses) {
    OWNED Value held = retain(value_of(callback));
    Value pending = error_take(t);
    OWNED Value value = call_python(t, callback, addresses);
    if (is_error(value)) {
        report_unraisable(t, "on calling ctypes callback function", callback->callable);
    } else if (!is_none(callback->result_type) && is_error(store_result(t, callback, value, result))) {
        report_unraisable(t, "on converting result of ctypes callback function", callback->callable);
    }
    error_restore(t, pending);
}

static void enter_from_c(ffi_cif *interface, void *result, void **addresses, void *data) {
    Callback *callback = data;
    if (interface->rtype->type != FFI_TYPE_VOID) memset(result, 0, MAX(interface->rtype->size, sizeof(ffi_arg)));
    int flags = callback->flags;
    Thread *t = attached_thread ? attached_thread : bound_thread;
    bool must_lock = !attached_thread;
    errno_swap(flags);
    if (!t) {
        t = thread_adopt();
        if (!t) return;
        run(t, callback, result, addresses);
        thread_retire(t);
    } else {
        if (must_lock) global_lock_acquire(t);
        run(t, callback, result, addresses);
        if (must_lock) global_lock_release(t);
    }
    errno_swap(flags);
}

static void callback_destroy(Object *self) {
    if (((Callback *)self)->closure) libffi.ffi_closure_free(((Callback *)self)->closure);
}

static TypeTable callback_table = {.fields = FIELDS(Callback, callable, result_type), .destroy = callback_destroy};
STATIC_TYPE(callback_type, .name = "_ctypes.CThunkObject", .basic_size = sizeof(Callback),
            .item_size = sizeof(ffi_type *), .flags = TYPE_COLLECTED, .table = &callback_table);

Value callback_new(Thread *t, Value callable, const Layout *layout, void **code) {
    const Prototype *prototype = &layout->prototype;
    if (is_empty(prototype->argument_types)) {
        return raise_error(t, &type_error_type, "cannot construct instance of this class: no argtypes");
    }
    if (!is_none(prototype->result_type) && !scalar_code(layout_of(prototype->result_type))) {
        return raise_error(t, &type_error_type, "invalid result type for callback function");
    }
    size_t count = (size_t)tuple_length(prototype->argument_types);
    OWNED Value self = TRY(object_new(t, &callback_type, count));
    Callback *callback = AS(Callback, self);
    callback->callable = retain(callable);
    callback->argument_types = retain(prototype->argument_types);
    callback->result_type = retain(prototype->result_type);
    callback->flags = layout->call_flags;
    for (size_t i = 0; i < count; i++) {
        callback->descriptions[i] = class_description(t, tuple_items(callback->argument_types)[i]);
        if (!callback->descriptions[i]) return VALUE_ERROR;
    }
    callback->closure = TRY_ALLOCATE(t, libffi.ffi_closure_alloc(sizeof(ffi_closure), code));
    ffi_type *returned = class_description(t, callback->result_type);
    if (libffi.ffi_prep_cif(&callback->interface, FFI_DEFAULT_ABI, (unsigned)count, returned, callback->descriptions) !=
            FFI_OK ||
        libffi.ffi_prep_closure_loc(callback->closure, &callback->interface, enter_from_c, callback, *code) != FFI_OK) {
        return raise_error(t, &runtime_error_type, "ffi_prep_closure failed");
    }
    return take(&self);
}
