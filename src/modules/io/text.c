// TextIOWrapper's life and settings, and its type.
#include "modules/io/text.h"

#include <langinfo.h>

#include "object/attribute.h"
#include "object/codec.h"
#include "object/str_builder.h"
#include "runtime/configuration.h"

Value text_require_attached(Thread *t, const TextStream *self) {
    if (!is_empty(self->binary)) return VALUE_NONE;
    return raise_error(
        t, &value_error_type,
        self->is_detached ? "underlying buffer has been detached" : "I/O operation on uninitialized object");
}

static Value require_initialized(Thread *t, const TextStream *self) {
    return self->is_detached ? VALUE_NONE : text_require_attached(t, self);
}

Value text_require_open_slowly(Thread *t, TextStream *self) {
    TRY(text_require_attached(t, self));
    return stream_require_open(t, value_of(self));
}

Value text_warn_of_default_encoding(Thread *t, int stack_level) {
    if (!configuration.warn_default_encoding) return VALUE_NONE;
    return warn(t, &encoding_warning_type, stack_level, "'encoding' argument not specified");
}

// The codec

static Value identify_codec(Thread *t, Value codec, Encoding *encoding) {
    OWNED Value name = TRY(attribute_find(t, codec, NAME(name)));
    *encoding = ENCODING_OTHER;
    if (is_empty(name) || !is_str(name)) return VALUE_NONE;
    if (str_equals_ascii(name, "utf-8")) *encoding = ENCODING_UTF8;
    if (str_equals_ascii(name, "ascii")) *encoding = ENCODING_ASCII;
    if (str_equals_ascii(name, "iso8859-1")) *encoding = ENCODING_LATIN1;
    return VALUE_NONE;
}

// Changes nothing unless it succeeds.
static Value set_codec(Thread *t, TextStream *self, const char *encoding_name, const char *errors_name,
                       NewlineMode mode) {
    if (strcmp(encoding_name, "locale") == 0) encoding_name = nl_langinfo(CODESET);
    OWNED Value name = TRY(str_from_c(t, encoding_name));
    OWNED Value errors = TRY(str_from_c(t, errors_name));
    if (!str_utf8(t, errors, NULL)) return VALUE_ERROR;
    OWNED Value codec = TRY(codec_lookup_text(t, encoding_name, "codecs.open()"));
    Encoding encoding;
    TRY(identify_codec(t, codec, &encoding));
    OWNED Value decoder = VALUE_EMPTY, encoder = VALUE_EMPTY;
    if (encoding == ENCODING_OTHER) {
        if (self->is_readable) decoder = TRY(CALL_METHOD(t, codec, NAME(incrementaldecoder), errors));
        // None, not empty, so that a write overtaken by a second __init__ fails cleanly.
        encoder = self->is_writable ? TRY(CALL_METHOD(t, codec, NAME(incrementalencoder), errors)) : VALUE_NONE;
    }

    OWNED Value old_decoder = self->decoder.object, old_errors = self->decoder.errors;
    self->decoder = (Decoder){take(&decoder), take(&errors), encoding, newline_mode_is_universal(mode),
                              .newlines.translates = mode == NEWLINE_TRANSLATED};
    self->newline_mode = mode;
    replace(&self->encoder, take(&encoder));
    replace(&self->encoding, take(&name));
    return VALUE_NONE;
}

// Text added to a file must not start with another byte order mark.
static Value skip_byte_order_mark(Thread *t, TextStream *self, Value binary) {
    if (!self->is_seekable || !is_given(self->encoder)) return VALUE_NONE;
    OWNED Value position = TRY(STREAM_CALL(t, binary, NAME(tell)));
    return TRY_TEST(values_equal(t, position, small_int(0))) ? VALUE_NONE : text_position_encoder(t, self, false);
}

static Value parse_newline(Thread *t, const char *newline, NewlineMode *mode) {
    if (newline_mode_parse(newline, mode)) return VALUE_NONE;
    return raise_error(t, &value_error_type, "illegal newline value: %s", newline);
}

// Life

static Value learn_abilities(Thread *t, TextStream *self, Value binary) {
    self->is_readable = TRY_TEST(stream_ask(t, binary, NAME(readable)));
    self->is_writable = TRY_TEST(stream_ask(t, binary, NAME(writable)));
    self->is_seekable = self->can_tell = TRY_TEST(stream_ask(t, binary, NAME(seekable)));
    OWNED Value read1 = TRY(attribute_find(t, binary, NAME(read1)));
    self->has_read1 = !is_empty(read1);
    return VALUE_NONE;
}

static Value set_up(Thread *t, TextStream *self, Value binary, const char *encoding, const char *errors,
                    const char *newline) {
    self->is_detached = false;
    self->pending.length = 0;
    self->chunk_size = DEFAULT_BUFFER_SIZE;
    clear(&self->binary);
    clear(&self->snapshot);
    text_set_decoded(self, VALUE_EMPTY);

    if (!encoding) {
        TRY(text_warn_of_default_encoding(t, 1));
        encoding = configuration.utf8_mode ? "utf-8" : "locale";
    }
    if (errors && configuration.dev_mode) TRY_DISCARD(codec_lookup_error_handler(t, errors));
    NewlineMode mode;
    TRY(parse_newline(t, newline, &mode));
    TRY(learn_abilities(t, self, binary));
    TRY(set_codec(t, self, encoding, errors ? errors : "strict", mode));
    TRY(skip_byte_order_mark(t, self, binary));
    replace(&self->binary, retain(binary));
    return VALUE_NONE;
}

static Value text_initialize(Thread *t, Value stream, const Arg *args) {
    TextStream *self = AS(TextStream, stream);
    self->buffers_lines = args[4].flag;
    self->writes_through = args[5].flag;
    return set_up(t, self, args[0].value, args[1].text, args[2].text, args[3].text);
}

Value text_stream_new(Thread *t, Value binary, const char *encoding, const char *errors, const char *newline,
                      bool buffers_lines) {
    OWNED Value self = TRY(object_new(t, &text_wrapper_type, 0));
    AS(TextStream, self)->buffers_lines = buffers_lines;
    TRY(set_up(t, AS(TextStream, self), binary, encoding, errors, newline));
    return take(&self);
}

static void text_destroy(Object *self) { buffer_free(&((TextStream *)self)->pending); }

// Leaves `*setting` as it is for None.
static Value parse_setting(Thread *t, Value argument, bool *setting) {
    if (is_none(argument)) return VALUE_NONE;
    int64_t number;
    TRY(int_to_int64(t, argument, &number));
    *setting = number != 0;
    return VALUE_NONE;
}

// The texts are NULL to keep what there is, except that a new encoding brings strict errors.
static Value change_codec(Thread *t, TextStream *self, const char *encoding, const char *errors, NewlineMode mode) {
    OWNED Value old_encoding = retain(self->encoding), old_errors = retain(self->decoder.errors);
    if (!errors) errors = encoding ? "strict" : str_utf8(t, old_errors, NULL);
    if (!encoding && !(encoding = str_utf8(t, old_encoding, NULL))) return VALUE_ERROR;
    TRY(set_codec(t, self, encoding, errors, mode));
    TRY(text_require_attached(t, self));
    return skip_byte_order_mark(t, self, self->binary);
}

static const char *encoding_to_c(Thread *t, Value name) {
    if (str_find_char(name, '\0', 0, str_length(name)) < 0) return str_utf8(t, name, NULL);
    raise_error(t, &lookup_error_type, "unknown encoding: %U", name);
    return NULL;
}

static Value text_reconfigure(Thread *t, Value stream, const Arg *args) {
    TextStream *self = AS(TextStream, stream);
    const char *encoding = NULL, *errors = args[1].text;
    if (!is_none(args[0].value) && !(encoding = encoding_to_c(t, args[0].value))) return VALUE_ERROR;
    Value newline = args[2].value;
    TRY(text_require_attached(t, self));
    bool changes_codec = encoding || errors || !is_empty(newline);
    if (changes_codec && !is_empty(self->decoded)) {
        return raise_unsupported(t, "It is not possible to set the encoding or newline of stream after the first read");
    }
    NewlineMode mode = self->newline_mode;
    if (!is_empty(newline)) {
        const char *text = NULL;
        if (is_str(newline) && !(text = str_to_c(t, newline))) return VALUE_ERROR;
        TRY(parse_newline(t, text, &mode));
    }
    bool buffers_lines = self->buffers_lines, writes_through = self->writes_through;
    TRY(parse_setting(t, args[3].value, &buffers_lines));
    TRY(parse_setting(t, args[4].value, &writes_through));

    TRY_DISCARD(CALL_METHOD(t, stream, NAME(flush)));
    if (changes_codec) TRY(change_codec(t, self, encoding, errors, mode));
    self->buffers_lines = buffers_lines;
    self->writes_through = writes_through;
    return VALUE_NONE;
}

static Value text_flush(Thread *t, Value stream, const Arg *args) {
    TextStream *self = AS(TextStream, stream);
    TRY(text_require_open(t, self));
    self->can_tell = self->is_seekable;
    TRY(text_pass_on(t, self));
    return TEXT_CALL(t, self, NAME(flush));
}

static Value text_close(Thread *t, Value stream, const Arg *args) {
    TextStream *self = AS(TextStream, stream);
    TRY(text_require_attached(t, self));
    OWNED Value binary = retain(self->binary);
    if (TRY_TEST(stream_is_closed(t, binary))) return VALUE_NONE;
    if (self->is_finalizing) stream_warn_unclosed(t, binary, stream);
    release(CALL_METHOD(t, stream, NAME(flush)));
    return stream_close_after_flush(t, binary);
}

static Value text_detach(Thread *t, Value stream, const Arg *args) {
    TextStream *self = AS(TextStream, stream);
    TRY(text_require_attached(t, self));
    TRY_DISCARD(CALL_METHOD(t, stream, NAME(flush)));
    TRY(text_require_attached(t, self));
    self->is_detached = true;
    return take(&self->binary);
}

static Value text_truncate(Thread *t, Value stream, const Arg *args) {
    TRY(text_require_attached(t, AS(TextStream, stream)));
    TRY_DISCARD(CALL_METHOD(t, stream, NAME(flush)));
    return TEXT_CALL(t, AS(TextStream, stream), NAME(truncate), args[0].value);
}

// What the binary stream answers for

static Value call_binary(Thread *t, Value self, Value name) { return TEXT_CALL(t, AS(TextStream, self), name); }

static Value get_from_binary(Thread *t, Value self, Value name) {
    TRY(text_require_attached(t, AS(TextStream, self)));
    TRY(stack_check(t, " while calling a Python object"));
    OWNED Value binary = retain(AS(TextStream, self)->binary);
    return attribute_get(t, binary, name);
}

static Value text_fileno(Thread *t, Value self, const Arg *args) { return call_binary(t, self, NAME(fileno)); }
static Value text_seekable(Thread *t, Value self, const Arg *args) { return call_binary(t, self, NAME(seekable)); }
static Value text_readable(Thread *t, Value self, const Arg *args) { return call_binary(t, self, NAME(readable)); }
static Value text_writable(Thread *t, Value self, const Arg *args) { return call_binary(t, self, NAME(writable)); }
static Value text_isatty(Thread *t, Value self, const Arg *args) { return call_binary(t, self, NAME(isatty)); }
static Value text_get_name(Thread *t, Value self) { return get_from_binary(t, self, NAME(name)); }
static Value text_get_closed(Thread *t, Value self) { return get_from_binary(t, self, NAME(closed)); }

// The type

static Value text_get_newlines(Thread *t, Value self) {
    TRY(require_initialized(t, AS(TextStream, self)));
    return newline_reader_kinds(t, &AS(TextStream, self)->decoder.newlines);
}

static Value text_get_errors(Thread *t, Value self) {
    TRY(require_initialized(t, AS(TextStream, self)));
    return retain_or_none(AS(TextStream, self)->decoder.errors);
}

static Value text_get_chunk_size(Thread *t, Value self) {
    TRY(text_require_attached(t, AS(TextStream, self)));
    return int_from(t, AS(TextStream, self)->chunk_size);
}

static Value text_set_chunk_size(Thread *t, Value self, Value value) {
    TRY(text_require_attached(t, AS(TextStream, self)));
    TRY(refuse_deletion(t, value));
    ssize_t size;
    TRY(index_to_size(t, value, &value_error_type, &size));
    if (size <= 0) return raise_error(t, &value_error_type, "a strictly positive integer is required");
    AS(TextStream, self)->chunk_size = size;
    return VALUE_NONE;
}

static Value describe(Thread *t, Value self) {
    TRY(require_initialized(t, AS(TextStream, self)));
    STR_BUILDER(text);
    str_builder_append_c(&text, "<_io.TextIOWrapper");
    OWNED Value name = TRY(stream_find_detail(t, self, NAME(name)));
    if (!is_empty(name)) TRY(str_builder_format(t, &text, " name=%R", name));
    OWNED Value mode = TRY(attribute_find(t, self, NAME(mode)));
    if (!is_empty(mode)) TRY(str_builder_format(t, &text, " mode=%R", mode));
    TRY(str_builder_format(t, &text, " encoding=%R>", AS(TextStream, self)->encoding));
    return str_builder_finish(t, &text);
}

static Value text_repr(Thread *t, Value self) { return stream_guard_repr(t, self, describe); }

static const Method text_methods[] = {
    {"detach($self, /)", text_detach, "Give up the binary stream and return it. This one is then unusable."},
    {"reconfigure($self, /, *, encoding: str | None = None, errors: utf8 | None = None, newline: str | None = ?None, "
     "line_buffering=None, write_through=None)",
     text_reconfigure, "Flush the stream and change the settings that are given."},
    {"write($self, text, /)", text_write, "Write a str and return its length."},
    {"read($self, size: index | None = -1, /)", text_read,
     "Read size characters, fewer at the end, or by default all."},
    {"readline($self, size: index = -1, /)", text_readline, "Read one line, or at most size characters of it."},
    {"flush($self, /)", text_flush, "Pass on what has been written, and flush the binary stream."},
    {"close($self, /)", text_close, "Flush the stream and close the binary one."},
    {"fileno($self, /)", text_fileno, "Return the binary stream's file descriptor."},
    {"seekable($self, /)", text_seekable, "Return whether the position can be changed."},
    {"readable($self, /)", text_readable, "Return whether the stream can be read."},
    {"writable($self, /)", text_writable, "Return whether the stream can be written."},
    {"isatty($self, /)", text_isatty, "Return whether the stream is a terminal."},
    {"seek($self, cookie, whence: int = 0, /)", text_seek, "Move to the start, the end, or where tell said."},
    {"tell($self, /)", text_tell, "Return a number that stands for the present position."},
    {"truncate($self, pos=None, /)", text_truncate, "Cut the file to a size, by default the present position."},
    UNPICKLABLE_METHODS,
    {0},
};

static const Getter text_getters[] = {
    {"name", text_get_name},
    {"closed", text_get_closed},
    {"newlines", text_get_newlines},
    {"errors", text_get_errors},
    {"_CHUNK_SIZE", text_get_chunk_size, text_set_chunk_size},
    {0},
};

static const Member text_members[] = {
    {"encoding", MEMBER_VALUE, offsetof(TextStream, encoding)},
    {"buffer", MEMBER_VALUE, offsetof(TextStream, binary)},
    {"line_buffering", MEMBER_BOOL, offsetof(TextStream, buffers_lines)},
    {"write_through", MEMBER_BOOL, offsetof(TextStream, writes_through)},
    {"_finalizing", MEMBER_BOOL, offsetof(TextStream, is_finalizing), WRITABLE},
    {0},
};

static TypeTable text_table = {
    .fields = FIELDS(TextStream, stream.dict, decoder.errors),
    .destroy = text_destroy,
    .initializer = {"TextIOWrapper(buffer, encoding: utf8 | None = None, errors: utf8 | None = None, "
                    "newline: utf8 | None = None, line_buffering: bool = False, write_through: bool = False)",
                    text_initialize},
    .methods = text_methods,
    .getters = text_getters,
    .members = text_members,
    .repr = text_repr,
    .next = text_next,
};

STREAM_TYPE(text_wrapper_type, TextStream, .name = "_io.TextIOWrapper", .base = &text_base_type, .table = &text_table,
            .doc = "A text stream over a binary one, which encodes, decodes and sees to line endings.");
