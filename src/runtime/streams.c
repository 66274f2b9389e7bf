#include "runtime/streams.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "base/buffer.h"
#include "object/attribute.h"
#include "object/bytes.h"
#include "object/codec.h"
#include "object/dict.h"
#include "object/error.h"
#include "object/module.h"
#include "object/name.h"
#include "object/operations.h"
#include "object/str.h"
#include "object/upcalls.h"
#include "runtime/configuration.h"
#include "runtime/system.h"

static Value write_early(Thread *t, Value self, const Arg *args) {
    OWNED Value bytes = TRY(str_to_utf8(t, args[0].value, "backslashreplace"));
    fwrite(bytes_data(bytes), 1, bytes_length(bytes), stderr);
    return VALUE_NONE;
}

Value streams_open_early(Thread *t) {
    static const Method functions[] = {{"write(text: str, /)", write_early}, {0}};
    OWNED Value stream = TRY(module_new(t, NAME(stderr)));
    TRY(module_add_functions(t, stream, functions));
    return sys_set(t, NAME(stderr), take(&stream));
}

typedef struct {
    int descriptor;
    const char *label;
    Value name, original_name;
    const char *errors;
} StandardStream;

static Value open_text(Thread *t, Value io, const StandardStream *stream, Value encoding) {
    if (fcntl(stream->descriptor, F_GETFD) < 0) return VALUE_NONE;
    bool is_input = stream->descriptor == STDIN_FILENO;
    // Reading text needs a buffer, whatever -u says.
    bool is_buffered = is_input || !configuration.unbuffered;
    OWNED Value binary =
        TRY(CALL_METHOD(t, io, NAME(open), small_int(stream->descriptor), is_input ? NAME(rb) : NAME(wb),
                        small_int(is_buffered ? -1 : 0), VALUE_NONE, VALUE_NONE, VALUE_NONE, VALUE_FALSE));
    OWNED Value raw = is_buffered ? TRY(attribute_get(t, binary, NAME(raw))) : retain(binary);
    TRY(attribute_set(t, raw, NAME(name), TRY(str_intern_c(t, stream->label))));

    bool is_line_buffered =
        !configuration.unbuffered && (stream->descriptor == STDERR_FILENO || isatty(stream->descriptor));
    OWNED Value errors = TRY(file_system_decode_c(t, stream->errors));
    OWNED Value text = TRY(CALL_METHOD(t, io, NAME(TextIOWrapper), binary, encoding, errors, TRY(str_intern_c(t, "\n")),
                                       bool_from(is_line_buffered), bool_from(configuration.unbuffered)));
    TRY(attribute_set(t, text, NAME(mode), is_input ? NAME(r) : NAME(w)));
    return take(&text);
}

Value streams_open(Thread *t) {
    const StandardStream streams[] = {
        {STDIN_FILENO, "<stdin>", NAME(stdin), NAME(__stdin__), configuration.stdio_errors},
        {STDOUT_FILENO, "<stdout>", NAME(stdout), NAME(__stdout__), configuration.stdio_errors},
        {STDERR_FILENO, "<stderr>", NAME(stderr), NAME(__stderr__), "backslashreplace"},
    };
    OWNED Value codec = TRY(codec_lookup(t, configuration.stdio_encoding));
    OWNED Value encoding = TRY(attribute_get(t, codec, NAME(name)));
    OWNED Value io = TRY(import_module(t, "io"));
    for (size_t i = 0; i < COUNT_OF(streams); i++) {
        OWNED Value stream = TRY(open_text(t, io, &streams[i], encoding));
        TRY(sys_set(t, streams[i].original_name, retain(stream)));
        TRY(sys_set(t, streams[i].name, retain(stream)));
    }
    return dict_set_owned(t, builtins_dict, "open", attribute_get(t, io, NAME(open)));
}

static bool is_open(Thread *t, Value file) {
    if (!is_given(file)) return false;
    OWNED Value closed = attribute_get(t, file, NAME(closed));
    bool is_closed = !is_error(closed) && is_true(truth_of(t, closed));
    error_clear(t);
    return !is_closed;
}

static bool flush(Thread *t, Value name) {
    OWNED Value file = retain(sys_find(name));
    if (!is_open(t, file)) return true;
    OWNED Value result = CALL_METHOD(t, file, NAME(flush));
    if (is_error(result) && same(name, NAME(stdout))) report_unraisable(t, NULL, file);
    error_clear(t);
    return !is_error(result);
}

bool streams_flush(Thread *t) {
    bool output_is_flushed = flush(t, NAME(stdout));
    return flush(t, NAME(stderr)) && output_is_flushed;
}

// The console

ConsoleReader *console_line_editor;
ALIASED int (*console_input_hook)(void);

// Adds to `line` until it is complete or the input ends. False if a signal cut it short.
static bool read_rest_of_line(FILE *input, Buffer *line) {
    if (console_input_hook) console_input_hook();
    clearerr(input);
    for (int byte = 0; byte != '\n' && (byte = getc(input)) != EOF;) buffer_append_byte(line, byte);
    return !ferror(input) || errno != EINTR;
}

Value console_read_line(Thread *t, FILE *input, FILE *output, const char *prompt) {
    if (isatty(fileno(input)) && isatty(fileno(output))) {
        Value edited = foreign_edit_line(t, input, output, prompt);
        if (!is_empty(edited)) return edited;
        if (console_line_editor && input == stdin && output == stdout) return console_line_editor(t, prompt);
    }
    fputs(prompt, stderr);
    SCOPED_BUFFER Buffer line = {0};
    for (bool is_complete = false; !is_complete;) {
        TRY(signals_check(t));
        global_lock_release(t);
        is_complete = read_rest_of_line(input, &line);
        global_lock_acquire(t);
    }
    return line.failed ? raise_memory_error(t) : bytes_from(t, buffer_text(&line), line.length);
}
