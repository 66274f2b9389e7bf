// Forking, signalling, waiting for and ending processes.
#include <pty.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "modules/posix/fork.h"
#include "modules/posix/posix.h"
#include "modules/resource.h"
#include "runtime/fork.h"
#include "runtime/lifecycle.h"
#include "runtime/threads.h"

// In the order of register_at_fork's parameters. Each has a list, or VALUE_EMPTY.
typedef enum { HOOK_BEFORE, HOOK_IN_CHILD, HOOK_IN_PARENT, HOOK_COUNT } Hook;
static Value hooks[HOOK_COUNT];

static void run_hooks(Thread *t, Hook hook) {
    if (is_empty(hooks[hook])) return;
    // The list only grows, and what is added meanwhile waits for the next fork.
    for (ssize_t i = 0, count = list_length(hooks[hook]); i < count; i++) {
        Value function = list_items(hooks[hook])[hook == HOOK_BEFORE ? count - 1 - i : i];
        OWNED Value result = call_vector(t, function, NULL, 0, VALUE_EMPTY);
        if (is_error(result)) report_unraisable(t, NULL, function);
    }
}

static Value posix_register_at_fork(Thread *t, Value module, const Arg *args) {
    static const char *const names[] = {"before", "after_in_child", "after_in_parent"};
    bool is_any_given = false;
    for (Hook hook = 0; hook < HOOK_COUNT; hook++) {
        if (is_empty(args[hook].value)) continue;
        if (!is_callable(args[hook].value)) {
            return raise_error(t, &type_error_type, "'%s' must be callable, not %T", names[hook], args[hook].value);
        }
        is_any_given = true;
    }
    if (!is_any_given) return raise_error(t, &type_error_type, "At least one argument is required.");
    for (Hook hook = 0; hook < HOOK_COUNT; hook++) {
        if (is_empty(hooks[hook])) hooks[hook] = TRY(list_new(t));
        if (!is_empty(args[hook].value)) TRY(list_append(t, hooks[hook], args[hook].value));
    }
    return VALUE_NONE;
}

Value fork_prepare(Thread *t) {
    if (runtime_is_finalizing()) return raise_error(t, &runtime_error_type, "can't fork at interpreter shutdown");
    run_hooks(t, HOOK_BEFORE);
    fork_before(t);
    return VALUE_NONE;
}

void fork_finish_in_parent(Thread *t) {
    int saved = errno;
    fork_after_in_parent(t);
    run_hooks(t, HOOK_IN_PARENT);
    errno = saved;
}

void fork_finish_in_child(Thread *t) {
    fork_after_in_child(t);
    run_hooks(t, HOOK_IN_CHILD);
}

// Takes what the fork returned.
static Value finish_fork(Thread *t, pid_t child, const char *function) {
    if (child == 0) {
        fork_finish_in_child(t);
        return small_int(0);
    }
    bool has_threads = thread_count() > 1;
    fork_finish_in_parent(t);
    TRY_SYSTEM(t, child);
    // The child exists, so its number must be returned even where warnings are errors.
    if (has_threads && is_error(warn(t, &deprecation_warning_type, 1,
                                     "This process (pid=%d) is multi-threaded, use of %s() may lead to deadlocks in "
                                     "the child.",
                                     getpid(), function))) {
        error_clear(t);
    }
    return small_int(child);
}

static Value posix_fork(Thread *t, Value module, const Arg *args) {
    TRY(audit_bare(t, "os.fork"));
    TRY(fork_prepare(t));
    return finish_fork(t, fork(), "fork");
}

static Value posix_forkpty(Thread *t, Value module, const Arg *args) {
    TRY(audit_bare(t, "os.forkpty"));
    TRY(fork_prepare(t));
    int controller = -1;
    Value child = TRY(finish_fork(t, forkpty(&controller, NULL, NULL, NULL), "forkpty"));
    return TUPLE(t, child, small_int(controller));
}

static Value posix_exit(Thread *t, Value module, const Arg *args) { _exit(args[0].integer); }
static Value posix_abort(Thread *t, Value module, const Arg *args) { abort(); }

static Value posix_system(Thread *t, Value module, const Arg *args) {
    OWNED Value command = TRY(path_encode(t, args[0].value));
    TRY(AUDIT(t, "os.system", command));
    return small_int(WITHOUT_LOCK(t, system(bytes_data(command))));
}

// Signals

static Value send_signal(Thread *t, const Arg *args, const char *event, int (*send)(pid_t target, int signal)) {
    TRY(AUDIT(t, event, small_int(args[0].integer), small_int(args[1].integer)));
    TRY_SYSTEM(t, send(args[0].integer, args[1].integer));
    // One sent to this process is handled before the call returns.
    TRY(signals_check(t));
    return VALUE_NONE;
}

static Value posix_kill(Thread *t, Value module, const Arg *args) { return send_signal(t, args, "os.kill", kill); }
static Value posix_killpg(Thread *t, Value module, const Arg *args) {
    return send_signal(t, args, "os.killpg", killpg);
}

static Value posix_pidfd_open(Thread *t, Value module, const Arg *args) {
    return small_int(TRY_SYSTEM(t, syscall(SYS_pidfd_open, args[0].integer, args[1].integer)));
}

// Waiting

static Value wait_for(Thread *t, pid_t target, int options) {
    int status = 0;
    int64_t child = TRY_BLOCKING(t, waitpid(target, &status, options));
    return TUPLE(t, small_int(child), small_int(status));
}

static Value posix_wait(Thread *t, Value module, const Arg *args) { return wait_for(t, -1, 0); }
static Value posix_waitpid(Thread *t, Value module, const Arg *args) {
    return wait_for(t, args[0].integer, args[1].integer);
}

static Value wait_with_usage(Thread *t, pid_t target, int options) {
    int status = 0;
    struct rusage usage = {0};
    int64_t child = TRY_BLOCKING(t, wait4(target, &status, options, &usage));
    return TUPLE_OWNED(t, small_int(child), small_int(status), resource_usage_new(t, &usage));
}

static Value posix_wait3(Thread *t, Value module, const Arg *args) { return wait_with_usage(t, -1, args[0].integer); }

static Value posix_wait4(Thread *t, Value module, const Arg *args) {
    return wait_with_usage(t, args[0].integer, args[1].integer);
}

static const StructField waitid_fields[] = {{"si_pid"}, {"si_uid"}, {"si_signo"}, {"si_status"}, {"si_code"}};
STRUCT_SEQUENCE_TYPE(waitid_result_type, "posix.waitid_result", "What became of a child process.", waitid_fields,
                     COUNT_OF(waitid_fields), 0);

static Value posix_waitid(Thread *t, Value module, const Arg *args) {
    siginfo_t info = {0};
    TRY_BLOCKING(t, waitid(args[0].integer, args[1].integer, &info, args[2].integer));
    if (info.si_pid == 0) return VALUE_NONE;
    return STRUCT_SEQUENCE(t, &waitid_result_type, small_int(info.si_pid), identity_to_value(info.si_uid),
                           small_int(info.si_signo), small_int(info.si_status), small_int(info.si_code));
}

static Value posix_waitstatus_to_exitcode(Thread *t, Value module, const Arg *args) {
    int status = args[0].integer;
    if (WIFEXITED(status)) return small_int(WEXITSTATUS(status));
    if (WIFSIGNALED(status)) return small_int(-WTERMSIG(status));
    if (WIFSTOPPED(status)) {
        return raise_error(t, &value_error_type, "process stopped by delivery of signal %i", WSTOPSIG(status));
    }
    return raise_error(t, &value_error_type, "unknown wait status: %i", status);
}

#define STATUS_READER(macro, to_value) \
    static Value posix_##macro(Thread *t, Value module, const Arg *args) { return to_value(macro(args[0].integer)); }

STATUS_READER(WCOREDUMP, bool_from)
STATUS_READER(WIFCONTINUED, bool_from)
STATUS_READER(WIFSTOPPED, bool_from)
STATUS_READER(WIFSIGNALED, bool_from)
STATUS_READER(WIFEXITED, bool_from)
STATUS_READER(WEXITSTATUS, small_int)
STATUS_READER(WTERMSIG, small_int)
STATUS_READER(WSTOPSIG, small_int)

// Namespaces

static Value posix_setns(Thread *t, Value module, const Arg *args) {
    int descriptor = TRY_CONVERT(t, int, descriptor_of, args[0].value);
    TRY_BLOCKING(t, setns(descriptor, args[1].integer));
    return VALUE_NONE;
}

static Value posix_unshare(Thread *t, Value module, const Arg *args) {
    TRY_BLOCKING(t, unshare(args[0].integer));
    return VALUE_NONE;
}

const Method posix_process_functions[] = {
    {"fork()", posix_fork, "Copy this process. Return the child's number in the parent, and 0 in the child."},
    {"forkpty()", posix_forkpty, "Fork into a new pseudo-terminal. Return fork's result and the controlling end."},
    {"register_at_fork(*, before=?, after_in_child=?, after_in_parent=?)", posix_register_at_fork,
     "Have functions called at each fork: those before it from the newest, those after it from the oldest."},
    {"_exit(status: int)", posix_exit, "End the process at once, with no clean-up."},
    {"abort()", posix_abort, "End the process with SIGABRT."},
    {"system(command)", posix_system, "Run a command in the shell and return its wait status."},
    {"kill(pid: int, signal: int, /)", posix_kill, "Send a signal to a process."},
    {"killpg(pgid: int, signal: int, /)", posix_killpg, "Send a signal to a process group."},
    {"pidfd_open(pid: int, flags: int = 0)", posix_pidfd_open, "Return a descriptor that stands for a process."},
    {"wait()", posix_wait, "Wait for any child to end. Return its number and status."},
    {"waitpid(pid: int, options: int, /)", posix_waitpid, "Wait for a child. Return its number and status."},
    {"wait3(options: int)", posix_wait3, "Wait for any child. Return its number, status and use of resources."},
    {"wait4(pid: int, options: int)", posix_wait4, "Wait for a child. Return its number, status and use of resources."},
    {"waitid(idtype: int, id: int, options: int, /)", posix_waitid, "Wait for a child to change state."},
    {"waitstatus_to_exitcode(status: int)", posix_waitstatus_to_exitcode,
     "Return the exit code in a wait status, or the negative of the signal that ended the process."},
    {"WCOREDUMP(status: int, /)", posix_WCOREDUMP, "Return whether the process left a core file."},
    {"WIFCONTINUED(status: int)", posix_WIFCONTINUED, "Return whether the process went on after a stop."},
    {"WIFSTOPPED(status: int)", posix_WIFSTOPPED, "Return whether the process was stopped."},
    {"WIFSIGNALED(status: int)", posix_WIFSIGNALED, "Return whether a signal ended the process."},
    {"WIFEXITED(status: int)", posix_WIFEXITED, "Return whether the process ended by itself."},
    {"WEXITSTATUS(status: int)", posix_WEXITSTATUS, "Return the process's exit code."},
    {"WTERMSIG(status: int)", posix_WTERMSIG, "Return the signal that ended the process."},
    {"WSTOPSIG(status: int)", posix_WSTOPSIG, "Return the signal that stopped the process."},
    {"setns(fd, nstype: int = 0)", posix_setns, "Move this thread into a namespace."},
    {"unshare(flags: int)", posix_unshare, "Stop sharing parts of this process's surroundings with others."},
    {0},
};
