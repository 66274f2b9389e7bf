// What becomes of an exception that nothing catches: sys.excepthook sees it, or it sets the exit status.
#include <stdlib.h>

#include "object/attribute.h"
#include "object/exception.h"
#include "object/int.h"
#include "object/name.h"
#include "object/operations.h"
#include "runtime/display.h"
#include "runtime/system.h"

int take_exit_status(Thread *t) {
    OWNED Value exception = error_take(t);
    OWNED Value code = attribute_get(t, exception, NAME(code));
    error_clear(t);
    if (is_error(code)) code = retain(exception);
    if (is_none(code)) return EXIT_SUCCESS;
    int64_t status = 0;
    if (is_int(code)) return int_fits_int64(code, &status) ? (int)status : -1;
    stderr_write(t, "%S", code);
    stderr_write(t, "\n");
    return EXIT_FAILURE;
}

void exception_display_on_stderr(Thread *t, Value exception) {
    OWNED Value file = retain(sys_find(NAME(stderr)));
    if (!is_none(file)) exception_display(t, file, exception);
}

// For the post-mortem debugger.
static Value remember(Thread *t, Value exception, Value traceback) {
    TRY(sys_set(t, NAME(last_exc), retain(exception)));
    TRY(sys_set(t, NAME(last_type), retain(value_of(type_of(exception)))));
    TRY(sys_set(t, NAME(last_value), retain(exception)));
    return sys_set(t, NAME(last_traceback), retain(traceback));
}

void report_uncaught(Thread *t, bool remembers) {
    OWNED Value exception = error_take(t);
    OWNED Value type = retain(value_of(type_of(exception)));
    OWNED Value traceback = retain_or_none(as_exception(exception)->traceback);
    if (remembers && is_error(remember(t, exception, traceback))) error_clear(t);

    OWNED Value hook = retain(sys_find(NAME(excepthook)));
    if (is_error(AUDIT(t, "sys.excepthook", hook, type, exception, traceback))) {
        if (error_catch(t, &runtime_error_type)) return;
        report_unraisable(t, "in audit hook", VALUE_EMPTY);
    }
    if (is_empty(hook)) {
        stderr_write(t, "sys.excepthook is missing\n");
        exception_display_on_stderr(t, exception);
        return;
    }
    release(CALL(t, hook, type, exception, traceback));
    if (!error_is_pending(t) || error_matches(t, &system_exit_type)) return;
    OWNED Value failure = error_take(t);
    stderr_write(t, "Error in sys.excepthook:\n");
    exception_display_on_stderr(t, failure);
    stderr_write(t, "\nOriginal exception was:\n");
    exception_display_on_stderr(t, exception);
}
