// The boundary between the runtime and binary extensions. An exported function takes pointers to objects, turns them
// into Values, calls the runtime, and turns the answer back:
//
//     API PyObject *PyNumber_Negative(PyObject *operand) {
//         return to_c(unary_operation(current_thread, OP_NEGATIVE, from_c(operand)));
//     }
//
// The invariant: whatever C can reach through a pointer or a public field is a real object in 3.12's layout. So numbers
// are boxed as they cross, and a container with public fields is exposed: it is marked, its items are boxed and exposed
// in turn, and the runtime does the same to whatever it stores there later.
#pragma once
#include "capi/layouts.h"
#include "object/box.h"
#include "object/error.h"
#include "object/float.h"
#include "object/heap.h"
#include "object/int.h"
#include "object/operations.h"

// Exports a function or a variable. The runtime's own objects get their public names in aliases.ld.
#define API __attribute__((visibility("default"), used))

// From C to the runtime. NULL becomes VALUE_EMPTY.

// An argument, borrowed.
ALWAYS_INLINE Value from_c(PyObject *object) { return without_box(value_of(object)); }

// An argument that will be stored, borrowed. A box stays one, since C may count on the container to keep it alive.
ALWAYS_INLINE Value kept_from_c(PyObject *object) { return value_of(object); }

// A reference that C gives up, as an owned Value.
ALWAYS_INLINE Value owned_from_c(PyObject *object) {
    Value v = from_c(object);
    if (!is_pointer(v)) object_release(object);
    return v;
}

// Raises SystemError for a C function that failed without saying why.
COLD Value raise_silent_failure(Thread *t);

// What a C function returned: a new reference, or NULL with an exception pending.
ALWAYS_INLINE Value result_from_c(Thread *t, PyObject *result) {
    if (LIKELY(result)) return owned_from_c(result);
    return error_is_pending(t) ? VALUE_ERROR : raise_silent_failure(t);
}

// The same for one that returns a negative number on failure. Gives VALUE_NONE otherwise.
ALWAYS_INLINE Value status_from_c(Thread *t, ssize_t status) {
    if (LIKELY(status >= 0)) return VALUE_NONE;
    return error_is_pending(t) ? VALUE_ERROR : raise_silent_failure(t);
}

// From the runtime to C

// Whether C can be given `v`, which is not empty, just as it is.
ALWAYS_INLINE bool crosses_freely(Value v) { return is_pointer(v) && !(as_object(v)->type->flags & TYPE_EXPOSABLE); }

// A box for an immediate. NULL if that raised.
PyObject *number_to_c(Value immediate);

PyObject *to_c_slowly(Value owned);
// A new reference, consuming `owned`. NULL for VALUE_ERROR, VALUE_EMPTY and VALUE_EXHAUSTED, and if memory runs out.
ALWAYS_INLINE PyObject *to_c(Value owned) {
    if (owned.bits & TAG_NUMBER_MASK) return number_to_c(owned);
    return is_object(owned) && crosses_freely(owned) ? as_object(owned) : to_c_slowly(owned);
}
ALWAYS_INLINE PyObject *new_reference(Value borrowed) { return to_c(retain(borrowed)); }

// For a value that does not cross freely: itself, borrowed and now exposed; or else a new box. NULL if that raised.
PyObject *exposed_or_boxed(Value v);

PyObject *lend_slowly(Value *slot);
// A borrowed reference to what a field or cell holds, which is boxed in place. NULL if `slot` is NULL or empty.
ALWAYS_INLINE PyObject *lend(Value *slot) {
    if (!slot || is_empty(*slot)) return NULL;
    return crosses_freely(*slot) ? as_object(*slot) : lend_slowly(slot);
}

// A borrowed reference where there is no slot to hold a box; VALUE_ERROR and VALUE_EMPTY give NULL. The box of a number
// is kept for good, so this is for what is seldom one: a module, a class attribute, a frame's globals.
PyObject *lend_value(Value borrowed);

// Exposes the pending exception, whose fields C may read, and gives -1. The functions here call it when they fail.
COLD int failure_to_c(void);

// 0, or -1 for VALUE_ERROR. Consumes `owned`.
ALWAYS_INLINE int status_to_c(Value owned) {
    if (is_error(owned)) return failure_to_c();
    release(owned);
    return 0;
}

// 1 or 0 for a predicate's answer, or -1.
ALWAYS_INLINE int answer_to_c(Value answer) { return is_error(answer) ? failure_to_c() : is_true(answer); }

// TRY, for an exported function: `OWNED Value name = TRY_OR(NULL, str_from_c(t, text));`.
#define TRY_OR(failure, call)   \
    ({                          \
        Value tried_ = (call);  \
        if (is_error(tried_)) { \
            failure_to_c();     \
            return failure;     \
        }                       \
        tried_;                 \
    })

// A reference to pass to C that is released when its scope ends: `HELD PyObject *key = new_reference(name);`.
ALWAYS_INLINE void release_held(PyObject *const *object) { release(value_of(*object)); }
#define HELD __attribute__((cleanup(release_held), unused))

// For a list or a tuple that holds only what C has seen already, or nothing yet.
ALWAYS_INLINE PyObject *born_exposed(Value container) {
    prefix_of(as_object(container))->marks |= MARK_EXPOSED;
    return as_object(container);
}

// A new tuple of the `values`, exposed. NULL if that raised.
PyObject *tuple_to_c(Thread *t, const Value *values, size_t count);

// The reverse of exposure, for a list or a tuple that C has made and given up: its numbers become immediates again.
void reclaim(Value container);

// For where a failure can be neither raised nor survived.
COLD _Noreturn void abort_for_lack_of_memory(void);

// Misuse by an extension

// TypeError: "bad argument type for built-in operation".
COLD Value raise_unsuitable_argument(Thread *t);
// SystemError: "bad argument to internal function".
COLD Value raise_bad_internal_call(Thread *t);
// SystemError: "null argument to internal routine", unless an exception is already pending.
COLD Value raise_null_argument(Thread *t);

// Fills in the public side of every type, present and future. Whatever first lets C code in must call it.
Value boundary_open(Thread *t);
