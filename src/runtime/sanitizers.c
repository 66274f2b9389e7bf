// How the sanitizers of a --with-sanitizers build behave, so that no environment variable need say it.
#include "base/attributes.h"
#include "runtime/fork.h"

#ifdef IMUGI_SANITIZE
#define READ_BY_SANITIZER __attribute__((visibility("default")))

// A finding aborts, since an exit status of 1 could pass for an uncaught exception. An absurd size is a MemoryError.
// Fatal signals stay faulthandler's, and the recursion guard needs frames to be on the real stack.
// Tests preload stand-ins for system libraries, which come before the sanitizer's own.
// The sanitizer guesses the extent of a loaded library's thread-local block, and at some addresses guesses so badly
// that the leak check crashes on it. The check finds those blocks anyway, as the loader's allocations.
READ_BY_SANITIZER const char *__asan_default_options(void) {
    return "abort_on_error=1:allocator_may_return_null=1:allow_user_segv_handler=1:detect_stack_use_after_return=0:"
           "verify_asan_link_order=0:print_suppressions=0:intercept_tls_get_addr=0";
}

// When initscr follows setupterm, ncurses abandons its first description of the terminal.
READ_BY_SANITIZER const char *__lsan_default_suppressions(void) { return "leak:libtinfo.so"; }

READ_BY_SANITIZER int __lsan_is_turned_off(void) { return fork_has_lost_threads; }

READ_BY_SANITIZER const char *__ubsan_default_options(void) { return "abort_on_error=1:print_stacktrace=1"; }
#endif
