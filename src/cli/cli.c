// From the command line to the exit status: configure, initialise, run, shut down.
#include "cli/imugi.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "capi/services/allocators.h"
#include "cli/prompt.h"
#include "cli/run.h"
#include "object/codec.h"
#include "object/dict.h"
#include "object/error.h"
#include "object/iterators.h"
#include "object/list.h"
#include "object/name.h"
#include "object/str.h"
#include "runtime/display.h"
#include "runtime/import.h"
#include "runtime/lifecycle.h"
#include "runtime/milestones.h"
#include "runtime/paths.h"
#include "runtime/signals.h"
#include "runtime/system.h"

enum { EXIT_CANNOT_OPEN = 2, EXIT_CANNOT_FLUSH = 120, EXIT_BY_SIGNAL = 128 };

typedef struct {
    int status;
    bool asked_to_exit;    // By SystemExit.
    bool was_interrupted;  // By a KeyboardInterrupt that nothing caught.
} Ending;

static bool input_is_interactive(void) { return configuration.interactive || isatty(STDIN_FILENO); }
static bool has_program(void) { return configuration.command || configuration.module || configuration.script; }

// sys.path[0]

// Whether a path hook accepts `path`, as it does a folder or a zip file.
static Value is_importable(Thread *t, Value path) {
    OWNED Value finder = TRY(import_external_attribute(t, NAME(PathFinder)));
    OWNED Value importer = TRY(CALL_METHOD(t, finder, NAME(_path_importer_cache), path));
    return bool_from(!is_none(importer));
}

static Value prepend_to_path(Thread *t, Value folder) {
    OWNED Value path = TRY(sys_require(t, NAME(path)));
    TRY_DISCARD(CALL_METHOD(t, path, NAME(insert), small_int(0), folder));
    return VALUE_NONE;
}

// The folder of the real script, the working folder for -m, and otherwise '', which follows the working folder.
static Value add_program_folder(Thread *t) {
    if (configuration.safe_path) return VALUE_NONE;
    char folder[PATH_MAX] = "";
    if (configuration.module && !getcwd(folder, sizeof folder)) return VALUE_NONE;
    if (configuration.script) {
        if (!realpath(configuration.script, folder)) snprintf(folder, sizeof folder, "%s", configuration.script);
        char *slash = strrchr(folder, '/');
        *(slash ? slash + (slash == folder) : folder) = '\0';
    }
    OWNED Value text = TRY(file_system_decode_c(t, folder));
    return prepend_to_path(t, text);
}

// Running

static Value refuse_script(Thread *t, Value filename, Ending *ending) {
    int error = errno;
    OWNED Value program = TRY(file_system_decode_c(t, configuration.original_arguments.items[0]));
    stderr_write(t, "%U: can't open file %R: [Errno %d] %s\n", program, filename, error, strerror(error));
    ending->status = EXIT_CANNOT_OPEN;
    return VALUE_NONE;
}

static Value run_script(Thread *t, Ending *ending) {
    const char *path = TRY_ALLOCATE(t, path_make_absolute(configuration.script));
    OWNED Value filename = TRY(file_system_decode_c(t, path));
    if (TRY_TEST(is_importable(t, filename))) {
        TRY(prepend_to_path(t, filename));
        return run_module(t, NAME(__main__), false);
    }
    TRY(add_program_folder(t));
    TRY(AUDIT(t, "cpython.run_file", filename));
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0) return refuse_script(t, filename, ending);
    return run_file(t, descriptor, filename, configuration.skips_first_line);
}

static Value run_standard_input(Thread *t) {
    TRY(audit_bare(t, "cpython.run_stdin"));
    if (!input_is_interactive()) return run_file(t, STDIN_FILENO, TRY(str_intern_c(t, "<stdin>")), false);
    configuration.inspect = 0;
    TRY(prompt_prepare(t, true));
    return prompt_run(t);
}

// It comes before the program's folder is in sys.path, where a file could stand in for it.
static void load_line_editor(Thread *t) {
    if (configuration.isolated || (has_program() && !configuration.inspect) || !isatty(STDIN_FILENO)) return;
    release(import_module(t, "readline"));
    error_clear(t);
    release(import_module(t, "rlcompleter"));
    error_clear(t);
}

static Value run_program(Thread *t, Ending *ending) {
    load_line_editor(t);
    bool wants_banner = configuration.verbose || (!has_program() && input_is_interactive());
    if (wants_banner && !configuration.quiet) prompt_show_banner();
    if (configuration.script) return run_script(t, ending);
    TRY(add_program_folder(t));
    if (configuration.command) return run_command(t, configuration.command);
    if (!configuration.module) return run_standard_input(t);
    OWNED Value name = TRY(file_system_decode_c(t, configuration.module));
    return run_module(t, name, true);
}

// Deals with the pending exception, if there is one. Under -i, SystemExit is shown like any other.
static void conclude(Thread *t, Ending *ending) {
    if (!error_is_pending(t)) return;
    if (configuration.inspect || !error_matches(t, &system_exit_type)) {
        ending->status = EXIT_FAILURE;
        ending->was_interrupted = has_type(t->exception, &keyboard_interrupt_type);
        report_uncaught(t, true);
    }
    if (error_is_pending(t)) *ending = (Ending){take_exit_status(t), .asked_to_exit = true};
}

// The variable is read only now, so that a program can set it.
static bool wants_inspection(const Ending *ending) {
    bool is_asked = configuration.inspect || configuration_variable(&configuration, "PYTHONINSPECT");
    return is_asked && !ending->asked_to_exit && has_program() && input_is_interactive();
}

static Ending run(Thread *t) {
    Ending ending = {0};
    run_program(t, &ending);
    conclude(t, &ending);
    if (wants_inspection(&ending)) {
        configuration.inspect = 0;
        ending = (Ending){0};
        if (!is_error(prompt_prepare(t, false))) prompt_run(t);
        conclude(t, &ending);
    }
    return ending;
}

// The shell stops a script whose command died of SIGINT, but not one whose command merely failed.
static int die_of_interrupt(void) {
    signal_install(SIGINT, SIG_DFL);
    kill(getpid(), SIGINT);
    return EXIT_BY_SIGNAL + SIGINT;
}

static Status start(int count, char **arguments) {
    static Configuration settings;  // Its lists last as long as the process, even if start-up fails.
    MILESTONE("enter the library from main");
    TRY_STATUS(options_parse(&settings, count, arguments));
    MILESTONE("read the command line");
    TRY_STATUS(configuration_complete(&settings));
    MILESTONE("complete the configuration and find the library");
    TRY_STATUS(allocators_heed_environment(&settings));
    return runtime_initialize(&settings);
}

static int report_failed_start(Status status) {
    if (status.kind == STATUS_EXIT) return status.exit_code;
    fprintf(stderr, "Fatal Python error: %s: %s\n", status.function, status.message);
    Thread *t = current_thread;
    if (t && error_is_pending(t)) {
        OWNED Value exception = error_take(t);
        exception_display(t, sys_find(NAME(stderr)), exception);
    }
    return EXIT_FAILURE;
}

int run_configured_program(void) {
    Thread *t = current_thread;
    Ending ending = run(t);
    if (!runtime_finalize(t, true)) ending.status = EXIT_CANNOT_FLUSH;
#ifdef IMUGI_DEBUG
    if (configuration.show_reference_count) {
        fprintf(stderr, "[%zd refs, %zu blocks]\n", reference_total, heap_block_count());
    }
#endif
    return ending.was_interrupted ? die_of_interrupt() : ending.status;
}

int run_command_line(int count, char **arguments) {
    Status status = start(count, arguments);
    return status.kind == STATUS_OK ? run_configured_program() : report_failed_start(status);
}

int imugi_main(int count, char **arguments) { return run_command_line(count, arguments); }
