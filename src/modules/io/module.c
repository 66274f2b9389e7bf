// The module _io, and open(), which stacks the layers that a mode calls for.
#include "object/module.h"

#include <unistd.h>

#include "modules/io/text.h"
#include "modules/posix/path.h"
#include "object/attribute.h"
#include "object/complex.h"
#include "runtime/configuration.h"

typedef struct {
    char kind;  // One of "rwxa".
    bool is_updating, is_binary;
} Mode;

// The arguments of open().
typedef struct {
    Value mode_text;
    Mode mode;
    int buffering;
    const char *encoding, *errors, *newline;
} Request;

static Value parse_mode(Thread *t, const char *text, Mode *mode) {
    for (const char *letter = text; *letter; letter++) {
        if (!strchr("rwxa+tb", *letter) || strchr(letter + 1, *letter)) {
            return raise_error(t, &value_error_type, "invalid mode: '%s'", text);
        }
    }
    const char *kind = strpbrk(text, "rwxa");
    *mode = (Mode){kind ? *kind : '\0', strchr(text, '+'), strchr(text, 'b')};
    if (mode->is_binary && strchr(text, 't')) {
        return raise_error(t, &value_error_type, "can't have text and binary mode at once");
    }
    if (kind && strpbrk(kind + 1, "rwxa")) {
        return raise_error(t, &value_error_type, "must have exactly one of create/read/write/append mode");
    }
    return VALUE_NONE;
}

static Value check_binary_request(Thread *t, const Request *request) {
    if (request->encoding) return raise_error(t, &value_error_type, "binary mode doesn't take an encoding argument");
    if (request->errors) return raise_error(t, &value_error_type, "binary mode doesn't take an errors argument");
    if (request->newline) return raise_error(t, &value_error_type, "binary mode doesn't take a newline argument");
    if (request->buffering != 1) return VALUE_NONE;
    return warn(t, &runtime_warning_type, 1,
                "line buffering (buffering=1) isn't supported in binary mode, the default buffer size will be used");
}

// Replaces `*stream`, a raw file, with each further layer in turn.
static Value add_layers(Thread *t, Value *stream, const Request *request) {
    Mode mode = request->mode;
    if (request->buffering == 0) {
        return mode.is_binary ? VALUE_NONE : raise_error(t, &value_error_type, "can't have unbuffered text I/O");
    }
    const File *file = AS(File, *stream);
    bool buffers_lines =
        request->buffering == 1 || (request->buffering < 0 && file->is_device && isatty(file->descriptor));
    Type *type = mode.kind == 'r' ? &buffered_reader_type : &buffered_writer_type;
    if (mode.is_updating) type = &buffered_random_type;
    replace(stream,
            TRY(buffered_new(t, type, *stream, request->buffering > 1 ? request->buffering : file->block_size)));
    if (mode.is_binary) return VALUE_NONE;
    replace(stream,
            TRY(text_stream_new(t, *stream, request->encoding, request->errors, request->newline, buffers_lines)));
    return attribute_set(t, *stream, NAME(mode), request->mode_text);
}

static Value io_open(Thread *t, Value module, const Arg *args) {
    Request request = {args[1].value, {0}, args[2].integer, args[3].text, args[4].text, args[5].text};
    const char *mode_text = str_to_c(t, request.mode_text);
    if (!mode_text) return VALUE_ERROR;
    Value file = args[0].value;
    OWNED Value name = acts_as_number(file) ? retain(file) : TRY(fspath(t, file));
    TRY(parse_mode(t, mode_text, &request.mode));
    if (request.mode.is_binary) TRY(check_binary_request(t, &request));

    const char raw_mode[] = {request.mode.kind, request.mode.is_updating ? '+' : '\0', '\0'};
    OWNED Value stream = TRY(file_open(t, name, raw_mode, args[6].flag, args[7].value));
    if (is_error(add_layers(t, &stream, &request))) return stream_close_after_flush(t, stream);
    return take(&stream);
}

static Value io_open_code(Thread *t, Value module, const Arg *args) {
    Value hooked = foreign_open_code(t, args[0].value);
    if (!is_empty(hooked)) return hooked;
    // Through the module, so that a program that replaces io.open sees these files too.
    return CALL_METHOD(t, module, NAME(open), args[0].value, NAME(rb));
}

static Value io_text_encoding(Thread *t, Value module, const Arg *args) {
    if (!is_none(args[0].value)) return retain(args[0].value);
    TRY(text_warn_of_default_encoding(t, args[1].integer));
    return configuration.utf8_mode ? str_from_c(t, "utf-8") : NAME(locale);
}

static const Method io_functions[] = {
    {"open(file, mode: str = 'r', buffering: int = -1, encoding: utf8 | None = None, errors: utf8 | None = None, "
     "newline: utf8 | None = None, closefd: bool = True, opener=None)",
     io_open,
     "Open a file, by its path or descriptor, and return a stream.\n\n"
     "The mode has one of r (read), w (empty, then write), x (create, then write) and a (append).\n"
     "Add + to both read and write, and b for bytes in place of text.\n\n"
     "buffering is the size of the buffer; 0 is none (binary only) and 1 flushes at each line (text only).\n"
     "encoding, by default the locale's, and errors are those of str.encode.\n"
     "newline=None reads any line ending as \\n, '' leaves endings as they are, and any other is the only ending.\n"
     "With closefd=False a given descriptor outlives the stream. opener(file, flags) stands in for os.open."},
    {"open_code(path: str)", io_open_code, "Open a file whose contents are to be run, for reading as bytes."},
    {"text_encoding(encoding, stacklevel: int = 2, /)", io_text_encoding,
     "Return the encoding, or the name of the default one if it is None."},
    {0},
};

static Value io_populate(Thread *t, Value module) {
    static Type *const types[] = {
        &stream_base_type,   &raw_base_type,        &buffered_base_type,     &text_base_type,
        &file_type,          &buffered_reader_type, &buffered_writer_type,   &buffered_random_type,
        &buffered_pair_type, &bytes_io_type,        &bytes_io_exporter_type, &string_io_type,
        &text_wrapper_type,  &newline_decoder_type, &blocking_io_error_type,
    };
    for (size_t i = 0; i < COUNT_OF(types); i++) TRY(module_add_type(t, module, types[i]));
    TRY(module_add(t, module, "UnsupportedOperation", retain(unsupported_operation_class(t))));
    return module_add(t, module, "DEFAULT_BUFFER_SIZE", small_int(DEFAULT_BUFFER_SIZE));
}

NATIVE_MODULE(_io, .doc = "The streams behind the io module.", .functions = io_functions, .populate = io_populate);
