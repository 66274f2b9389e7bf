// The parser asks for lines as it needs them, so it is the parser that knows when a statement is complete.
#include "cli/prompt.h"

#include <fcntl.h>
#include <stdio.h>

#include "cli/run.h"
#include "object/attribute.h"
#include "object/bytes.h"
#include "object/codec.h"
#include "object/dict.h"
#include "object/error.h"
#include "object/name.h"
#include "object/operations.h"
#include "object/str.h"
#include "object/upcalls.h"
#include "runtime/configuration.h"
#include "runtime/display.h"
#include "runtime/streams.h"
#include "runtime/system.h"
#include "runtime/version.h"

void prompt_show_banner(void) {
    fprintf(stderr, "Python %s on linux\n", version_text);
    if (!configuration.no_site) {
        fputs("Type \"help\", \"copyright\", \"credits\" or \"license\" for more information.\n", stderr);
    }
}

// Reports the pending exception, if any; but SystemExit is passed on.
static Value survive(Thread *t) {
    if (error_is_pending(t) && !error_matches(t, &system_exit_type)) report_uncaught(t, true);
    return error_is_pending(t) ? VALUE_ERROR : VALUE_NONE;
}

static Value run_startup_file(Thread *t, const char *path) {
    OWNED Value filename = TRY(file_system_decode_c(t, path));
    TRY(AUDIT(t, "cpython.run_startup", filename));
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor >= 0) return run_file(t, descriptor, filename, false);
    raise_os_error(t, filename, VALUE_EMPTY);
    stderr_write(t, "Could not open PYTHONSTARTUP\n");
    return VALUE_ERROR;
}

static Value run_hook(Thread *t, Value hook) {
    TRY(AUDIT(t, "cpython.run_interactivehook", hook));
    TRY_DISCARD(call_vector(t, hook, NULL, 0, VALUE_EMPTY));
    return VALUE_NONE;
}

Value prompt_prepare(Thread *t, bool with_startup_file) {
    const char *path = configuration_variable(&configuration, "PYTHONSTARTUP");
    if (with_startup_file && path) run_startup_file(t, path);
    TRY(survive(t));
    OWNED Value hook = retain(sys_find(NAME(__interactivehook__)));
    if (!is_empty(hook) && is_error(run_hook(t, hook))) stderr_write(t, "Failed calling sys.__interactivehook__\n");
    return survive(t);
}

// What str() gives for sys.ps1 or sys.ps2, encoded; nothing if that fails.
static Value encode_prompt(Thread *t, Value name) {
    OWNED Value prompt = retain(sys_find(name));
    OWNED Value text = is_empty(prompt) ? retain(EMPTY_STR) : str_of(t, prompt);
    Value bytes = is_error(text) ? VALUE_ERROR : str_encode(t, text, configuration.stdio_encoding, "replace");
    error_clear(t);
    return is_error(bytes) ? retain(EMPTY_BYTES) : bytes;
}

static Value read_line(Thread *t, void *input, bool is_first) {
    OWNED Value prompt = encode_prompt(t, is_first ? NAME(ps1) : NAME(ps2));
    OWNED Value line = console_read_line(t, input, stdout, bytes_data(prompt));
    if (is_error(line) || bytes_length(line) == 0) stderr_write(t, "\n");
    TRY(line);
    return str_decode(t, bytes_data(line), bytes_length(line), configuration.stdio_encoding, NULL);
}

Value prompt_run_statement(Thread *t, void *input, Value filename, int *flags) {
    CompileOptions options = run_compile_options(filename, PARSE_INTERACTIVE);
    options.flags = *flags;
    SCOPED_AST Ast tree = {0};
    ParseOptions parsing = {.filename = filename, .mode = options.mode, .flags = options.flags, .trace = options.trace};
    if (!TRY_TEST(parse_prompt(t, &tree, read_line, input, &parsing))) return VALUE_FALSE;
    OWNED Value code = TRY(compile_tree(t, &tree, &options));
    *flags = options.flags;
    TRY(run_code(t, code));
    return VALUE_TRUE;
}

Value prompt_run_file(Thread *t, void *input, Value filename, int *flags) {
    TRY_DISCARD(dict_set_default(t, sys_dict, NAME(ps1), TRY(str_intern_c(t, ">>> "))));
    TRY_DISCARD(dict_set_default(t, sys_dict, NAME(ps2), TRY(str_intern_c(t, "... "))));
    while (!is_false(prompt_run_statement(t, input, filename, flags))) TRY(survive(t));
    return VALUE_NONE;
}

Value prompt_run(Thread *t) { return prompt_run_file(t, stdin, TRY(str_intern_c(t, "<stdin>")), &(int){0}); }
