// The module _posixsubprocess: fork and exec for `subprocess`.
//
// Everything is converted first, into a Plan. The child then only makes system calls, as it must after vfork, or after
// fork in a process with threads. It reports a failure through a pipe, as "class:hexadecimal errno:message".
#include <grp.h>
#include <limits.h>
#include <pthread.h>
#include <signal.h>
#include <sys/stat.h>

#include "base/vector.h"
#include "modules/posix/arrays.h"
#include "modules/posix/fork.h"
#include "modules/posix/posix.h"
#include "object/ascii.h"
#include "runtime/lifecycle.h"

enum { STANDARD_STREAM_COUNT = 3, EXIT_NOT_STARTED = 255 };

// The parameters of fork_exec.
// clang-format off
enum {
    ARGUMENTS, EXECUTABLES, CLOSES_OTHERS, KEPT, FOLDER, ENVIRONMENT,
    INPUT_READ, INPUT_WRITE, OUTPUT_READ, OUTPUT_WRITE, ERRORS_READ, ERRORS_WRITE, REPORT_READ, REPORT_WRITE,
    RESTORES_SIGNALS, STARTS_SESSION, PROCESS_GROUP, GROUP, EXTRA_GROUPS, USER, UMASK, PREPARATION, ALLOWS_VFORK,
};
// clang-format on

typedef struct {
    const Arg *args;  // Only its numbers and flags are the child's to read.
    Texts executables, arguments, environment;
    Value folder;      // Bytes, or VALUE_EMPTY.
    VECTOR(int) kept;  // In rising order.
    VECTOR(gid_t) extra_groups;
    bool sets_extra_groups;
    gid_t group;  // These two are -1 to leave them.
    uid_t user;
} Plan;

static void plan_release(Plan *plan) {
    texts_release(&plan->executables);
    texts_release(&plan->arguments);
    texts_release(&plan->environment);
    clear(&plan->folder);
    vector_free(&plan->kept);
    vector_free(&plan->extra_groups);
}

// The child

static void send_report(const Plan *plan, const char *text) {
    // If this fails, there is nobody to tell.
    ssize_t written UNUSED = write(plan->args[REPORT_WRITE].integer, text, strlen(text));
}

static _Noreturn void report_errno(const Plan *plan, const char *stage) {
    char digits[2 * sizeof(int) + 1] = {0}, *first = &digits[sizeof digits - 1];
    for (unsigned number = errno; number > 0; number >>= HEX_DIGIT_BITS) *--first = ascii_hex_digit(number);
    send_report(plan, "OSError:");
    send_report(plan, first);
    send_report(plan, ":");
    send_report(plan, stage);
    _exit(EXIT_NOT_STARTED);
}

static int require(const Plan *plan, int result) {
    if (result < 0) report_errno(plan, "noexec");
    return result;
}

static void arrange_descriptors(const Plan *plan) {
    const Arg *args = plan->args;
    VECTOR_EACH(kept, &plan->kept) {
        if (*kept != args[REPORT_WRITE].integer) require(plan, fcntl(*kept, F_SETFD, 0));
    }
    static const int parents_ends[] = {INPUT_WRITE, OUTPUT_READ, ERRORS_READ, REPORT_READ};
    for (size_t i = 0; i < COUNT_OF(parents_ends); i++) {
        if (args[parents_ends[i]].integer != -1) require(plan, close(args[parents_ends[i]].integer));
    }

    int sources[STANDARD_STREAM_COUNT] = {args[INPUT_READ].integer, args[OUTPUT_WRITE].integer,
                                          args[ERRORS_WRITE].integer};
    // A source that is itself an earlier standard stream would be overwritten before its turn.
    for (int target = 0; target < STANDARD_STREAM_COUNT; target++) {
        if (sources[target] < 0 || sources[target] >= target) continue;
        sources[target] = require(plan, fcntl(sources[target], F_DUPFD_CLOEXEC, STANDARD_STREAM_COUNT));
    }
    for (int target = 0; target < STANDARD_STREAM_COUNT; target++) {
        if (sources[target] == -1) continue;
        require(plan, sources[target] == target ? fcntl(target, F_SETFD, 0) : dup2(sources[target], target));
    }
}

static void close_others(const Plan *plan) {
    int first = STANDARD_STREAM_COUNT;
    VECTOR_EACH(kept, &plan->kept) {
        descriptors_close_range(first, *kept - 1);
        first = MAX(first, *kept + 1);
    }
    descriptors_close_range(first, INT_MAX);
}

// After vfork a handler would run on the parent's memory, so signals stay blocked until none is left.
static void unblock_signals(const sigset_t *mask) {
    for (int number = 1; number < NSIG; number++) {
        struct sigaction action;
        if (sigismember(mask, number) || sigaction(number, NULL, &action) < 0) continue;
        if (action.sa_handler != SIG_IGN && action.sa_handler != SIG_DFL) signal(number, SIG_DFL);
    }
    pthread_sigmask(SIG_SETMASK, mask, NULL);
}

static void take_on_identity(const Plan *plan) {
    const Arg *args = plan->args;
    if (args[STARTS_SESSION].flag) require(plan, setsid());
    if (args[PROCESS_GROUP].integer >= 0) require(plan, setpgid(0, args[PROCESS_GROUP].integer));
    if (plan->sets_extra_groups) require(plan, setgroups(plan->extra_groups.count, plan->extra_groups.items));
    if (plan->group != (gid_t)-1) require(plan, setregid(plan->group, plan->group));
    if (plan->user != (uid_t)-1) require(plan, setreuid(plan->user, plan->user));
}

// Tries each candidate. The first error other than its absence is the one worth reporting.
static _Noreturn void execute(const Plan *plan) {
    int telling_error = 0;
    errno = ENOENT;
    for (char **path = plan->executables.texts; *path; path++) {
        execve(*path, plan->arguments.texts, plan->environment.texts ? plan->environment.texts : environ);
        if (!telling_error && errno != ENOENT && errno != ENOTDIR) telling_error = errno;
    }
    if (telling_error) errno = telling_error;
    report_errno(plan, "");
}

// `mask` is the signal mask to go back to, or NULL. `t` is used only to call the preparation, which rules out vfork.
static NOINLINE _Noreturn void become_child(Thread *t, const Plan *plan, const sigset_t *mask) {
    const Arg *args = plan->args;
    arrange_descriptors(plan);
    if (!is_empty(plan->folder) && chdir(bytes_data(plan->folder)) < 0) report_errno(plan, "noexec:chdir");
    if (args[UMASK].integer >= 0) umask(args[UMASK].integer);
    if (args[RESTORES_SIGNALS].flag) {
        signal(SIGPIPE, SIG_DFL);
        signal(SIGXFSZ, SIG_DFL);
    }
    if (mask) unblock_signals(mask);
    take_on_identity(plan);
    if (!is_none(args[PREPARATION].value) && is_error(call_vector(t, args[PREPARATION].value, NULL, 0, VALUE_EMPTY))) {
        send_report(plan, "SubprocessError:0:Exception occurred in preexec_fn.");
        _exit(EXIT_NOT_STARTED);
    }
    if (args[CLOSES_OTHERS].flag) close_others(plan);
    execute(plan);
}

// The parent

// The address sanitizer would take the child's frames, which never return, for the parent's.
#ifdef IMUGI_SANITIZE
#define vfork fork
#endif

// Copies no page tables, so it takes the same time however large this process is.
static NOINLINE pid_t start_sharing_memory(const Plan *plan) {
    sigset_t all, mask;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &mask);
    pid_t child = vfork();
    if (child == 0) become_child(NULL, plan, &mask);
    pthread_sigmask(SIG_SETMASK, &mask, NULL);
    return child;
}

static Value start(Thread *t, const Plan *plan) {
    bool runs_python = !is_none(plan->args[PREPARATION].value);
    // The C library changes a process's user by signalling all its threads, which after vfork would be the parent's.
    bool changes_user = plan->sets_extra_groups || plan->group != (gid_t)-1 || plan->user != (uid_t)-1;
    if (plan->args[ALLOWS_VFORK].flag && !runs_python && !changes_user) {
        return small_int(TRY_SYSTEM(t, WITHOUT_LOCK(t, start_sharing_memory(plan))));
    }
    if (runs_python) TRY(fork_prepare(t));
    pid_t child = fork();
    if (runs_python) (child == 0 ? fork_finish_in_child : fork_finish_in_parent)(t);
    if (child == 0) become_child(t, plan, NULL);
    return small_int(TRY_SYSTEM(t, child));
}

static Value plan_kept(Thread *t, Plan *plan, Value kept) {
    int64_t previous = -1, descriptor;
    for (ssize_t i = 0; i < tuple_length(kept); i++, previous = descriptor) {
        Value item = tuple_items(kept)[i];
        if (!is_int(item) || !int_fits_int64(item, &descriptor) || descriptor <= previous || descriptor >= INT_MAX) {
            return raise_error(t, &value_error_type, "bad value(s) in fds_to_keep");
        }
        if (!vector_push(&plan->kept, (int)descriptor)) return raise_memory_error(t);
    }
    return VALUE_NONE;
}

static Value plan_extra_groups(Thread *t, Plan *plan, Value list) {
    if (!is_list(list)) return raise_error(t, &type_error_type, "setgroups argument must be a list");
    if (list_length(list) > NGROUPS_MAX) return raise_error(t, &value_error_type, "too many extra_groups");
    plan->sets_extra_groups = true;
    for (ssize_t i = 0; i < list_length(list); i++) {
        gid_t group;
        if (!is_int(list_items(list)[i])) return raise_error(t, &type_error_type, "extra_groups must be integers");
        if (is_error(group_from_value(t, list_items(list)[i], &group))) {
            error_clear(t);
            return raise_error(t, &value_error_type, "invalid group id");
        }
        if (!vector_push(&plan->extra_groups, group)) return raise_memory_error(t);
    }
    return VALUE_NONE;
}

static Value subprocess_fork_exec(Thread *t, Value module, const Arg *args) {
    if (!is_none(args[PREPARATION].value) && runtime_is_finalizing()) {
        return raise_error(t, &runtime_error_type, "preexec_fn not supported at interpreter shutdown");
    }
    if (args[CLOSES_OTHERS].flag && args[REPORT_WRITE].integer < STANDARD_STREAM_COUNT) {
        return raise_error(t, &value_error_type, "errpipe_write must be >= 3");
    }
    __attribute__((cleanup(plan_release))) Plan plan = {args, .group = -1, .user = -1};
    TRY(plan_kept(t, &plan, args[KEPT].value));
    TRY(texts_encode(t, &plan.executables, args[EXECUTABLES].value));
    TRY(texts_encode(t, &plan.arguments, is_none(args[ARGUMENTS].value) ? EMPTY_TUPLE : args[ARGUMENTS].value));
    if (!is_none(args[ENVIRONMENT].value)) TRY(texts_encode(t, &plan.environment, args[ENVIRONMENT].value));
    if (!is_none(args[FOLDER].value)) plan.folder = TRY(path_encode(t, args[FOLDER].value));
    if (!is_none(args[EXTRA_GROUPS].value)) TRY(plan_extra_groups(t, &plan, args[EXTRA_GROUPS].value));
    if (!is_none(args[GROUP].value)) TRY(group_from_value(t, args[GROUP].value, &plan.group));
    if (!is_none(args[USER].value)) TRY(user_from_value(t, args[USER].value, &plan.user));
    return start(t, &plan);
}

static const Method subprocess_functions[] = {
    {"fork_exec(args, executable_list, close_fds: bool, pass_fds: tuple, cwd, env, p2cread: int, p2cwrite: int, "
     "c2pread: int, c2pwrite: int, errread: int, errwrite: int, errpipe_read: int, errpipe_write: int, "
     "restore_signals: bool, call_setsid: bool, pgid_to_set: int, gid, extra_groups, uid, child_umask: int, "
     "preexec_fn, allow_vfork: bool, /)",
     subprocess_fork_exec, "Start a program in a new process and return its number."},
    {0},
};

NATIVE_MODULE(_posixsubprocess, .doc = "The starting of processes, for subprocess.", .functions = subprocess_functions);
