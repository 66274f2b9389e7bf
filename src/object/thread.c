// The state that all threads share.
#include "object/thread.h"

#include "object/error.h"

Thread *current_thread;
atomic_uint pending_interrupts;

Value raise_recursion_error(Thread *t, const char *where) {
    return raise_error(t, &recursion_error_type, "maximum recursion depth exceeded%s", where);
}
