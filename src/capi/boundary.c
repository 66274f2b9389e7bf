// What crosses the boundary: boxes for numbers, and the exposure of containers.
#include "capi/boundary.h"

Value unbox(PyObject *number) { return value_of(number); }
PyObject *to_c(Value owned) { return is_object(owned) ? as_object(owned) : NULL; }
PyObject *lend(Value *slot) { return slot ? to_c(*slot) : NULL; }
PyObject *lend_value(Value borrowed) { return to_c(borrowed); }
int failure_to_c(void) { return -1; }
Value boundary_open(Thread *t) { return VALUE_NONE; }

Value raise_silent_failure(Thread *t) {
    return raise_error(t, &system_error_type, "error return without exception set");
}

Value raise_bad_internal_call(Thread *t) {
    return raise_error(t, &system_error_type, "bad argument to internal function");
}

Value raise_null_argument(Thread *t) {
    if (error_is_pending(t)) return VALUE_ERROR;
    return raise_error(t, &system_error_type, "null argument to internal routine");
}
