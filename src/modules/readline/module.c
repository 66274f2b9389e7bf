// readline: line editing for the prompt and for input(). The library is fed one key at a time, under the global lock;
// only the wait for a key releases that. So its callbacks may run Python code, and Ctrl-C is seen between keys.
#include <poll.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "modules/posix/system_call.h"
#include "modules/readline/library.h"
#include "object/bytes.h"
#include "object/codec.h"
#include "object/list.h"
#include "object/module.h"
#include "object/str.h"
#include "runtime/streams.h"

ReadlineLibrary gnu;

static Value completer, startup_hook, pre_input_hook, display_hook;  // Each is VALUE_EMPTY while unset.
static Value delimiters;                                             // The bytes that the library points into.
static int completion_start, completion_end;

Value readline_encode_path(Thread *t, Value path) { return is_none(path) ? VALUE_EMPTY : path_encode(t, path); }
char *readline_text(Value encoded) { return is_empty(encoded) ? NULL : bytes_data(encoded); }

// Reading a line

static bool is_reading, is_complete;
static char *completed_line;  // NULL at the end of input.

static void on_line(char *line) {
    completed_line = line;
    is_complete = true;
    gnu.rl_callback_handler_remove();
}

static int await_key(void) {
    enum { MILLISECONDS_BETWEEN_HOOKS = 100 };
    struct pollfd keyboard = {STDIN_FILENO, POLLIN};
    int outcome = 0;
    while ((outcome = poll(&keyboard, 1, console_input_hook ? MILLISECONDS_BETWEEN_HOOKS : -1)) == 0) {
        if (console_input_hook) console_input_hook();
    }
    return outcome;
}

// The library hears SIGWINCH only while it handles a key, so a change in between has to be looked for.
static bool has_window_changed(void) {
    static struct winsize known;
    struct winsize now;
    if (ioctl(STDIN_FILENO, TIOCGWINSZ, &now) < 0) return false;
    bool has_changed = now.ws_col != known.ws_col || now.ws_row != known.ws_row;
    known = now;
    return has_changed;
}

static Value feed_keys(Thread *t) {
    for (is_complete = false; !is_complete; gnu.rl_callback_read_char()) {
        TRY(signals_check(t));
        TRY_BLOCKING(t, await_key());
        if (has_window_changed()) gnu.rl_resize_terminal();
    }
    return VALUE_NONE;
}

static Value edit_line(Thread *t, const char *prompt) {
    if (is_reading) return raise_error(t, &runtime_error_type, "can't re-enter readline");
    is_reading = true;
    if (has_window_changed()) gnu.rl_reset_screen_size();
    gnu.rl_callback_handler_install(prompt, on_line);
    Value outcome = feed_keys(t);
    is_reading = false;
    if (is_error(outcome)) {
        gnu.rl_free_line_state();
        gnu.rl_callback_sigcleanup();
        gnu.rl_cleanup_after_signal();
        gnu.rl_callback_handler_remove();
        return VALUE_ERROR;
    }
    if (!completed_line) return retain(EMPTY_BYTES);
    readline_remember(completed_line);
    size_t length = strlen(completed_line);
    completed_line[length] = '\n';
    Value line = bytes_from(t, completed_line, length + 1);
    free(completed_line);
    return line;
}

// Callbacks. The library has no way to pass on an exception, so they drop it.

static Value call_hook(Value hook, const Value *values, size_t count) {
    OWNED Value held = retain(hook);
    return is_empty(held) ? VALUE_NONE : call_vector(current_thread, held, values, count, VALUE_EMPTY);
}

static int run_plain_hook(Value hook) {
    release(call_hook(hook, NULL, 0));
    error_clear(current_thread);
    return 0;
}

static int on_startup(void) { return run_plain_hook(startup_hook); }
static int on_pre_input(void) { return run_plain_hook(pre_input_hook); }

static Value ask_completer(Thread *t, const char *text, int state) {
    OWNED Value prefix = TRY(file_system_decode_c(t, text));
    OWNED Value match = TRY(call_hook(completer, VALUES(prefix, small_int(state))));
    return is_str(match) ? path_encode(t, match) : VALUE_EMPTY;
}

static char *on_next_match(const char *text, int state) {
    OWNED Value match = ask_completer(current_thread, text, state);
    error_clear(current_thread);
    return is_object(match) ? strdup(bytes_data(match)) : NULL;
}

// How many characters the first `size` bytes of the line hold.
static int characters_before(int size) {
    OWNED Value text = file_system_decode(current_thread, *gnu.rl_line_buffer, size);
    error_clear(current_thread);
    return is_error(text) ? size : (int)str_length(text);
}

static char **on_completion(const char *text, int start, int end) {
    completion_start = characters_before(start);
    completion_end = characters_before(end);
    *gnu.rl_completion_append_character = '\0';
    *gnu.rl_attempted_completion_over = !is_empty(completer);
    return gnu.rl_completion_matches(text, on_next_match);
}

static Value display_matches(Thread *t, char **matches, int count, int longest) {
    OWNED Value common = TRY(file_system_decode_c(t, matches[0]));
    OWNED Value list = TRY(list_new(t));
    for (int i = 1; i <= count; i++) TRY(list_append_owned(t, list, TRY(file_system_decode_c(t, matches[i]))));
    return call_hook(display_hook, VALUES(common, list, small_int(longest)));
}

static void on_display(char **matches, int count, int longest) {
    release(display_matches(current_thread, matches, count, longest));
    error_clear(current_thread);
}

// The module's functions

static Value set_hook(Thread *t, const char *name, Value *field, Value function) {
    if (!is_none(function) && !is_callable(function)) {
        return raise_error(t, &type_error_type, "set_%s(func): argument not callable", name);
    }
    replace(field, is_none(function) ? VALUE_EMPTY : retain(function));
    *gnu.rl_completion_display_matches_hook = is_empty(display_hook) ? NULL : on_display;
    return VALUE_NONE;
}

static Value set_completer(Thread *t, Value module, const Arg *args) {
    return set_hook(t, "completer", &completer, args[0].value);
}
static Value set_startup_hook(Thread *t, Value module, const Arg *args) {
    return set_hook(t, "startup_hook", &startup_hook, args[0].value);
}
static Value set_pre_input_hook(Thread *t, Value module, const Arg *args) {
    return set_hook(t, "pre_input_hook", &pre_input_hook, args[0].value);
}

static Value set_display_hook(Thread *t, Value module, const Arg *args) {
    return set_hook(t, "completion_display_matches_hook", &display_hook, args[0].value);
}

static Value get_completer(Thread *t, Value module, const Arg *args) { return retain_or_none(completer); }
static Value get_begidx(Thread *t, Value module, const Arg *args) { return small_int(completion_start); }
static Value get_endidx(Thread *t, Value module, const Arg *args) { return small_int(completion_end); }
static Value get_completion_type(Thread *t, Value module, const Arg *args) {
    return small_int(*gnu.rl_completion_type);
}
static Value get_line_buffer(Thread *t, Value module, const Arg *args) {
    return file_system_decode_c(t, *gnu.rl_line_buffer);
}
static Value get_delimiters(Thread *t, Value module, const Arg *args) {
    return file_system_decode_c(t, bytes_data(delimiters));
}

// Consumes `encoded`.
static Value use_delimiters(Value encoded) {
    replace(&delimiters, TRY(encoded));
    *gnu.rl_completer_word_break_characters = bytes_data(delimiters);
    return VALUE_NONE;
}

static Value set_delimiters(Thread *t, Value module, const Arg *args) {
    return use_delimiters(path_encode(t, args[0].value));
}

static Value parse_and_bind(Thread *t, Value module, const Arg *args) {
    OWNED Value line = TRY(path_encode(t, args[0].value));
    // The library writes into the line.
    char *copy = TRY_ALLOCATE(t, strdup(readline_text(line)));
    gnu.rl_parse_and_bind(copy);
    free(copy);
    return VALUE_NONE;
}

static Value read_init_file(Thread *t, Value module, const Arg *args) {
    OWNED Value path = TRY(readline_encode_path(t, args[0].value));
    return check_error_number(t, gnu.rl_read_init_file(readline_text(path)));
}

static Value insert_text(Thread *t, Value module, const Arg *args) {
    OWNED Value text = TRY(path_encode(t, args[0].value));
    gnu.rl_insert_text(readline_text(text));
    return VALUE_NONE;
}

static Value redisplay(Thread *t, Value module, const Arg *args) {
    gnu.rl_redisplay();
    return VALUE_NONE;
}

static const Method functions[] = {
    {"parse_and_bind(string: str, /)", parse_and_bind, "Carry out one line of an inputrc file."},
    {"read_init_file(filename=None, /)", read_init_file, "Carry out an inputrc file; by default the last one read."},
    {"get_line_buffer()", get_line_buffer, "The line being edited."},
    {"insert_text(string: str, /)", insert_text, "Insert text at the cursor."},
    {"redisplay()", redisplay, "Bring the screen up to date with the line."},
    {"set_completer(function=None, /)", set_completer,
     "Have function(text, n) give the nth completion of text, or None."},
    {"get_completer()", get_completer, "What set_completer was given."},
    {"get_completion_type()", get_completion_type, "The kind of completion that was asked for."},
    {"get_begidx()", get_begidx, "Where the word being completed starts."},
    {"get_endidx()", get_endidx, "Where the word being completed ends."},
    {"set_completer_delims(string: str, /)", set_delimiters, "Set the characters that end a word for completion."},
    {"get_completer_delims()", get_delimiters, "The characters that end a word for completion."},
    {"set_completion_display_matches_hook(function=None, /)", set_display_hook,
     "Have function(common prefix, matches, longest length) show the completions."},
    {"set_startup_hook(function=None, /)", set_startup_hook, "Have function called before each prompt is shown."},
    {"set_pre_input_hook(function=None, /)", set_pre_input_hook, "Have function called after each prompt is shown."},
    {0},
};

static Value start_library(Thread *t) {
    TRY(shared_library_load(t, "libreadline.so.8", READLINE_SYMBOLS(SYMBOL_NAME), &gnu));
    TRY(use_delimiters(bytes_from_c(t, " \t\n`~!@#$%^&*()-=+[{]}\\|;:'\",<>/?")));
    *gnu.rl_readline_name = "python";
    *gnu.rl_catch_signals = false;
    *gnu.rl_change_environment = false;
    *gnu.rl_startup_hook = on_startup;
    *gnu.rl_pre_input_hook = on_pre_input;
    *gnu.rl_attempted_completion_function = on_completion;
    gnu.using_history();
    gnu.rl_bind_key('\t', gnu.rl_insert);
    // Either of these would write escape sequences into the program's output.
    if (!isatty(STDOUT_FILENO)) gnu.rl_variable_bind("enable-meta-key", "off");
    gnu.rl_initialize();
    gnu.rl_variable_bind("enable-bracketed-paste", "off");
    console_line_editor = edit_line;
    return VALUE_NONE;
}

static Value populate(Thread *t, Value module) {
    if (!console_line_editor) TRY(start_library(t));
    TRY(module_add_functions(t, module, readline_history_functions));
    TRY(module_add(t, module, "_READLINE_VERSION", small_int(RL_READLINE_VERSION)));
    TRY(module_add(t, module, "_READLINE_RUNTIME_VERSION", small_int(*gnu.rl_readline_version)));
    return module_add(t, module, "_READLINE_LIBRARY_VERSION", str_from_c(t, *gnu.rl_library_version));
}

NATIVE_MODULE(readline, .doc = "Line editing, history and completion, by GNU readline.", .functions = functions,
              .populate = populate);
