// The functions of imugi.h that let a host run Python a piece at a time. The global lock is held only within them.
#include <fcntl.h>
#include <pthread.h>

#include "cli/imugi.h"
#include "cli/run.h"
#include "object/codec.h"
#include "object/error.h"
#include "object/upcalls.h"
#include "runtime/display.h"
#include "runtime/lifecycle.h"
#include "runtime/paths.h"

static Thread *host_thread;  // Between initialisation and finalisation.

static ImugiStatus publish(Status status) {
    static const ImugiStatusKind kinds[] = {
        [STATUS_OK] = IMUGI_OK, [STATUS_ERROR] = IMUGI_ERROR, [STATUS_EXIT] = IMUGI_EXIT};
    return (ImugiStatus){kinds[status.kind], status.function, status.message, status.exit_code};
}

static Status initialize(const ImugiConfiguration *given) {
    if (current_thread) return STATUS_FAILURE("Imugi has already been started in this process");
    static char *default_arguments[] = {"imugi"};
    Configuration settings = {.home = given->home ? given->home : path_of_own_folder()};
    bool has_arguments = given->argument_count > 0;
    TRY_STATUS(options_parse(&settings, has_arguments ? given->argument_count : 1,
                             has_arguments ? given->arguments : default_arguments));
    TRY_STATUS(configuration_complete(&settings));
    TRY_STATUS(runtime_initialize(&settings));
    host_thread = current_thread;
    global_lock_release(host_thread);
    return STATUS_SUCCESS;
}

ImugiStatus imugi_initialize(const ImugiConfiguration *given) { return publish(initialize(given)); }

static Status enter(void) {
    if (!host_thread) return STATUS_FAILURE("Imugi is not running");
    if (host_thread->identifier != pthread_self()) return STATUS_FAILURE("Imugi was started by another thread");
    global_lock_acquire(host_thread);
    return STATUS_SUCCESS;
}

static Status run(Value (*runner)(Thread *t, const char *text), const char *text) {
    TRY_STATUS(enter());
    Thread *t = host_thread;
    Status status = STATUS_SUCCESS;
    if (is_error(runner(t, text)) && !error_matches(t, &system_exit_type)) {
        report_uncaught(t, true);
        status = STATUS_FAILURE("the program raised an exception");
    }
    if (error_is_pending(t)) status = STATUS_EXITING(take_exit_status(t));
    run_flush_streams(t);
    global_lock_release(t);
    return status;
}

static Value run_path(Thread *t, const char *path) {
    OWNED Value filename = TRY(file_system_decode_c(t, path));
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    return descriptor < 0 ? raise_os_error(t, filename, VALUE_EMPTY) : run_file(t, descriptor, filename, false);
}

ImugiStatus imugi_run_string(const char *source) { return publish(run(run_command, source)); }
ImugiStatus imugi_run_file(const char *path) { return publish(run(run_path, path)); }

static Status finalize(void) {
    TRY_STATUS(enter());
    bool is_flushed = runtime_finalize(host_thread, false);
    host_thread = NULL;
    return is_flushed ? STATUS_SUCCESS : STATUS_FAILURE("the standard streams could not be flushed");
}

ImugiStatus imugi_finalize(void) { return publish(finalize()); }
