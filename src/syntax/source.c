// Source is UTF-8 unless a comment in its first two lines names another encoding (PEP 263).
#include "syntax/source.h"

#include <ctype.h>
#include <stdio.h>
#include <sys/stat.h>

#include "base/utf8.h"
#include "object/bytes.h"
#include "object/codec.h"
#include "object/error.h"
#include "object/operations.h"
#include "object/str.h"
#include "object/tuple.h"

static const char byte_order_mark[] = "\xEF\xBB\xBF";
static const char default_encoding[] = "utf-8";

static size_t mark_length(const char *text, size_t size) {
    size_t length = strlen(byte_order_mark);
    return size >= length && memcmp(text, byte_order_mark, length) == 0 ? length : 0;
}

void source_append_lines(Buffer *text, const char *lines, size_t size, bool ends_last_line) {
    if (size == 0) return;
    const char *end = lines + size;
    buffer_reserve(text, size + 1);
    for (const char *carriage_return; (carriage_return = memchr(lines, '\r', (size_t)(end - lines)));) {
        buffer_append(text, lines, (size_t)(carriage_return - lines));
        lines = carriage_return + 1;
        if (lines == end || *lines != '\n') buffer_append_byte(text, '\n');
    }
    buffer_append(text, lines, (size_t)(end - lines));
    if (ends_last_line && end[-1] != '\n' && end[-1] != '\r') buffer_append_byte(text, '\n');
}

// Columns are ints.
static Value check_size(Thread *t, size_t size) {
    return size > INT32_MAX ? raise_error(t, &overflow_error_type, "source code is longer than 2 GiB") : VALUE_NONE;
}

Value source_finish_text(Thread *t, Buffer *text) {
    if (!buffer_reserve(text, 0) || text->failed) return raise_memory_error(t);
    TRY(check_size(t, text->length));
    buffer_text(text);
    return VALUE_NONE;
}

// The coding line.

static bool is_encoding_character(char c) { return isalnum((uint8_t)c) || c == '-' || c == '_' || c == '.'; }

// Copies the NAME of `coding: NAME` or `coding=NAME`, if the comment has one.
static bool read_encoding(const char *comment, Buffer *encoding) {
    static const char marker[] = "coding";
    const char *end = strchrnul(comment, '\n');
    for (const char *at = comment; (at = memmem(at, (size_t)(end - at), marker, strlen(marker)));) {
        at += strlen(marker);
        if (*at != ':' && *at != '=') continue;
        const char *name = at + 1 + strspn(at + 1, " \t");
        while (is_encoding_character(*name)) buffer_append_byte(encoding, (uint8_t)*name++);
        if (encoding->length > 0) return true;
    }
    return false;
}

// The second line counts only if the first holds no code.
static bool find_encoding(const char *text, Buffer *encoding) {
    for (int line = 1; line <= 2; line++) {
        text += strspn(text, " \t\f");
        if (*text == '#' && read_encoding(text, encoding)) return true;
        if (*text != '#' && *text != '\n') return false;
        text = source_find_line(text, 2);
    }
    return false;
}

// Whether the encoding is `name`, perhaps with a suffix such as Emacs's "-unix".
static bool is_variant_of(const char *encoding, const char *name) {
    for (; *name; name++, encoding++) {
        if ((*encoding == '_' ? '-' : tolower((uint8_t)*encoding)) != *name) return false;
    }
    return *encoding == '\0' || *encoding == '-' || *encoding == '_';
}

static const char *usual_name(const char *encoding) {
    static const char latin1[] = "iso-8859-1";
    if (is_variant_of(encoding, default_encoding)) return default_encoding;
    bool is_latin1 =
        is_variant_of(encoding, "latin-1") || is_variant_of(encoding, "iso-latin-1") || is_variant_of(encoding, latin1);
    return is_latin1 ? latin1 : encoding;
}

// Decoding.

// Words the pending exception as a SyntaxError that has no place in the file.
static Value raise_undecodable(Thread *t, const ParseOptions *options) {
    bool is_about_text = error_matches(t, &lookup_error_type) || error_matches(t, &value_error_type) ||
                         error_matches(t, &syntax_error_type);
    if (!is_about_text) return VALUE_ERROR;
    OWNED Value cause = error_take(t);
    OWNED Value message = TRY(str_of(t, cause));
    OWNED Value place = TRY(TUPLE(t, options->filename, small_int(0), small_int(-1), VALUE_NONE));
    OWNED Value error = TRY(CALL(t, value_of(&syntax_error_type), message, place));
    return raise_instance(t, error);
}

static Value transcode(Thread *t, Buffer *text, const char *encoding) {
    OWNED Value decoded = TRY(str_decode(t, text->data, text->length, encoding, NULL));
    size_t size;
    const char *utf8 = str_utf8(t, decoded, &size);
    if (!utf8) return VALUE_ERROR;
    text->length = 0;
    source_append_lines(text, utf8, size, false);
    return source_finish_text(t, text);
}

static Value apply_encoding(Thread *t, Buffer *text, const char *encoding, bool has_mark, const ParseOptions *options) {
    if (encoding == default_encoding) return VALUE_NONE;
    if (has_mark) {
        raise_error(t, &syntax_error_type, "encoding problem: %s with BOM", encoding);
    } else if (!is_error(transcode(t, text, encoding))) {
        return VALUE_NONE;
    } else if (options->is_script) {
        error_clear(t);
        raise_error(t, &syntax_error_type, "encoding problem: %s", encoding);
    }
    return options->is_script ? VALUE_ERROR : raise_undecodable(t, options);
}

// Elsewhere malformed UTF-8 is found only in the names and strings that get decoded.
static Value check_script_is_utf8(Thread *t, const Buffer *text, Value filename) {
    size_t valid = utf8_valid_prefix(text->data, text->length);
    // A NUL that comes earlier is the first fault, and the tokenizer reports it.
    if (valid == text->length || memchr(text->data, '\0', valid)) return VALUE_NONE;
    int line = 1;
    for (size_t i = 0; i < valid; i++) line += text->data[i] == '\n';
    return raise_error(t, &syntax_error_type,
                       "Non-UTF-8 code starting with '\\x%02x' in file %U on line %d, but no encoding declared; "
                       "see https://peps.python.org/pep-0263/ for details",
                       (uint8_t)text->data[valid], filename, line);
}

Value source_decode(Thread *t, Buffer *text, const char *source, size_t size, const ParseOptions *options) {
    TRY(check_size(t, size));
    if (!options->is_script && size > 0 && memchr(source, '\0', size)) {
        return raise_error(t, &syntax_error_type, "source code string cannot contain null bytes");
    }
    bool is_decoded = options->flags & PARSE_IGNORE_CODING;
    size_t mark = is_decoded ? 0 : mark_length(source, size);
    source_append_lines(text, source + mark, size - mark, options->mode == PARSE_MODULE);
    TRY(source_finish_text(t, text));
    if (is_decoded) return VALUE_NONE;
    SCOPED_BUFFER Buffer encoding = {0};
    if (find_encoding(text->data, &encoding)) {
        return apply_encoding(t, text, usual_name(buffer_text(&encoding)), mark > 0, options);
    }
    if (encoding.failed) return raise_memory_error(t);
    return options->is_script && mark == 0 ? check_script_is_utf8(t, text, options->filename) : VALUE_NONE;
}

// Lines for messages.

const char *source_find_line(const char *text, int number) {
    for (; number > 1 && *text; number--) {
        text = strchrnul(text, '\n');
        text += *text == '\n';
    }
    return text;
}

Value source_line_text(Thread *t, const char *line, size_t size) { return utf8_to_str(t, line, size, "replace", NULL); }

static void read_line_of(FILE *file, int number, Buffer *line) {
    for (int current = 1, c; current <= number && (c = getc_unlocked(file)) != EOF;) {
        if (c == '\r') {
            c = getc_unlocked(file);
            if (c != '\n') ungetc(c, file);
            c = '\n';
        }
        if (current == number) buffer_append_byte(line, (uint8_t)c);
        current += c == '\n';
    }
}

// Brings a line of the file to UTF-8, if the file's coding line names something else.
static Value decode_as_declared(Thread *t, FILE *file, Buffer *line) {
    SCOPED_BUFFER Buffer opening = {0};
    for (int number = 1; number <= 2; number++) {
        rewind(file);
        read_line_of(file, number, &opening);
    }
    TRY(source_finish_text(t, &opening));
    SCOPED_BUFFER Buffer declared = {0};
    if (!find_encoding(opening.data, &declared)) return VALUE_NONE;
    const char *encoding = usual_name(buffer_text(&declared));
    return encoding == default_encoding ? VALUE_NONE : transcode(t, line, encoding);
}

Value source_read_line(Thread *t, Value filename, int number) {
    OWNED Value path = file_system_encode(t, filename);
    if (is_error(path)) return error_catch(t, &unicode_error_type) ? VALUE_NONE : VALUE_ERROR;
    // Reading a pipe or a terminal again would wait, or would take input meant for the program.
    struct stat status;
    bool is_regular = stat(bytes_data(path), &status) == 0 && S_ISREG(status.st_mode);
    FILE *file = is_regular ? fopen(bytes_data(path), "rbe") : NULL;
    if (!file) return VALUE_NONE;
    SCOPED_BUFFER Buffer line = {0};
    read_line_of(file, number, &line);
    bool is_decoded = line.length > 0 && !is_error(decode_as_declared(t, file, &line));
    fclose(file);
    if (!is_decoded) error_clear(t);
    if (!is_decoded || utf8_valid_prefix(line.data, line.length) < line.length) return VALUE_NONE;
    size_t mark = number == 1 ? mark_length(line.data, line.length) : 0;
    return str_from_utf8(t, line.data + mark, line.length - mark);
}
