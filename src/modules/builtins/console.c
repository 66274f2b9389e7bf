// print and input.
#include <unistd.h>

#include "modules/builtins/builtins.h"
#include "object/attribute.h"
#include "object/bytes.h"
#include "object/codec.h"
#include "object/error.h"
#include "object/name.h"
#include "object/operations.h"
#include "object/str.h"
#include "runtime/streams.h"
#include "runtime/system.h"

// Each piece is one call of `write`.
static Value write_piece(Thread *t, Value file, Value piece) {
    OWNED Value text = TRY(str_of(t, piece));
    TRY_DISCARD(CALL_METHOD(t, file, NAME(write), text));
    return VALUE_NONE;
}

// The str that `sep` or `end` stands for, borrowed.
static Value choose_text(Thread *t, const char *parameter, Value given, char fallback) {
    if (is_none(given)) return value_of(&character_strs[(uint8_t)fallback]);
    if (is_str(given)) return given;
    return raise_error(t, &type_error_type, "%s must be None or a string, not %T", parameter, given);
}

static Value builtin_print(Thread *t, Value module, const Arg *args) {
    const Arguments *items = args[0].rest;
    bool flushes = args[4].flag;
    OWNED Value file = is_none(args[3].value) ? TRY(sys_require(t, NAME(stdout))) : retain(args[3].value);
    if (is_none(file)) return VALUE_NONE;
    Value separator = TRY(choose_text(t, "sep", args[1].value, ' '));
    Value ending = TRY(choose_text(t, "end", args[2].value, '\n'));

    for (size_t i = 0; i < items->count; i++) {
        if (i > 0) TRY(write_piece(t, file, separator));
        TRY(write_piece(t, file, items->values[i]));
    }
    TRY(write_piece(t, file, ending));
    if (flushes) TRY_DISCARD(CALL_METHOD(t, file, NAME(flush)));
    return VALUE_NONE;
}

// A standard stream that is the terminal, with how its text is encoded.
typedef struct {
    Value encoding, errors;
} Terminal;

static void terminal_release(Terminal *terminal) {
    release(terminal->encoding);
    release(terminal->errors);
}

static bool find_text(Thread *t, Value file, Value name, Value *text) {
    *text = attribute_get(t, file, name);
    return !is_error(*text) && is_str(*text) && str_to_c(t, *text);
}

static bool is_terminal(Thread *t, Value file, int descriptor, Terminal *terminal) {
    OWNED Value number = CALL_METHOD(t, file, NAME(fileno));
    bool result = same(number, small_int(descriptor)) && isatty(descriptor) &&
                  find_text(t, file, NAME(encoding), &terminal->encoding) &&
                  find_text(t, file, NAME(errors), &terminal->errors);
    error_clear(t);
    return result;
}

static Value read_from_terminal(Thread *t, Value prompt, const Terminal *input, const Terminal *output) {
    OWNED Value text = TRY(str_of(t, prompt));
    OWNED Value bytes = TRY(str_encode(t, text, str_to_c(t, output->encoding), str_to_c(t, output->errors)));
    if (strlen(bytes_data(bytes)) != (size_t)bytes_length(bytes)) {
        return raise_error(t, &value_error_type, "input: prompt string cannot contain null characters");
    }
    OWNED Value line = TRY(console_read_line(t, stdin, stdout, bytes_data(bytes)));
    size_t length = bytes_length(line);
    if (length == 0) return raise_with(t, &eof_error_type, VALUE_EMPTY);
    if (bytes_data(line)[length - 1] == '\n') length--;
    if (length > 0 && bytes_data(line)[length - 1] == '\r') length--;
    return str_decode(t, bytes_data(line), length, str_to_c(t, input->encoding), str_to_c(t, input->errors));
}

static Value read_from_file(Thread *t, Value file) {
    OWNED Value line = TRY(CALL_METHOD(t, file, NAME(readline)));
    if (!is_str(line) && !is_bytes(line)) {
        return raise_error(t, &type_error_type, "object.readline() returned non-string");
    }
    ssize_t length = is_str(line) ? str_length(line) : bytes_length(line);
    if (length == 0) return raise_error(t, &eof_error_type, "EOF when reading a line");
    if (is_bytes(line)) return bytes_from(t, bytes_data(line), length - (bytes_data(line)[length - 1] == '\n'));
    return str_slice(t, line, 0, length - (str_char_at(line, length - 1) == '\n'));
}

static Value require_stream(Thread *t, Value name) {
    Value file = sys_find(name);
    return is_given(file) ? retain(file) : raise_error(t, &runtime_error_type, "input(): lost sys.%U", name);
}

static Value builtin_input(Thread *t, Value module, const Arg *args) {
    Value prompt = args[0].value;
    OWNED Value input = TRY(require_stream(t, NAME(stdin)));
    OWNED Value output = TRY(require_stream(t, NAME(stdout)));
    OWNED Value errors = TRY(require_stream(t, NAME(stderr)));
    TRY(AUDIT(t, "builtins.input", prompt));
    file_flush_quietly(t, errors);

    __attribute__((cleanup(terminal_release))) Terminal keyboard = {0}, screen = {0};
    bool is_console = is_terminal(t, input, STDIN_FILENO, &keyboard) && is_terminal(t, output, STDOUT_FILENO, &screen);
    if (!is_console && !is_empty(prompt)) TRY(write_piece(t, output, prompt));
    file_flush_quietly(t, output);
    OWNED Value line = TRY(is_console ? read_from_terminal(t, is_empty(prompt) ? EMPTY_STR : prompt, &keyboard, &screen)
                                      : read_from_file(t, input));
    TRY(AUDIT(t, "builtins.input/result", line));
    return take(&line);
}

const Method builtin_console_functions[] = {
    {"print(*args, sep=' ', end='\\n', file=None, flush: bool = False)", builtin_print,
     "Write the values to file, or to sys.stdout, with sep between them and end after them."},
    {"input(prompt=?'', /)", builtin_input,
     "Show the prompt and read one line, without its newline. Raises EOFError at the end of input."},
    {0},
};
