// Writes CSV. Each row is put together in full and then handed to the file in one call.
#include "modules/csv/csv.h"
#include "object/attribute.h"
#include "object/complex.h"
#include "object/error.h"
#include "object/float.h"
#include "object/int.h"
#include "object/iterators.h"
#include "object/name.h"
#include "object/number_format.h"
#include "object/number_text.h"
#include "object/str_builder.h"
#include "object/text/chars.h"
#include "object/unicode.h"

typedef struct Writer {
    Object header;
    Value write;
    Value dialect;
    bool specials[LATIN1_COUNT];  // What is_special says of the first characters.
} Writer;

// Whether a field that holds this character must be quoted, or have it escaped.
static bool is_special(const Dialect *dialect, uint32_t c) {
    return c == dialect->delimiter || c == dialect->escape || c == dialect->quote || c == '\n' || c == '\r' ||
           str_find_char(dialect->line_terminator, c, 0, str_length(dialect->line_terminator)) >= 0;
}

static size_t find_special(const Writer *writer, Value text, size_t at) {
    const void *data = str_data(text);
    int width = str_width(text);
    for (size_t length = (size_t)str_length(text); at < length; at++) {
        uint32_t c = chars_get(width, data, at);
        if (c < LATIN1_COUNT ? writer->specials[c] : is_special(AS(Dialect, writer->dialect), c)) break;
    }
    return at;
}

// As opposed to being made safe by quoting the field.
static bool needs_escape(const Dialect *dialect, uint32_t special) {
    if (dialect->quoting == QUOTE_NONE) return true;
    return special == dialect->quote ? !dialect->doubles_quotes : special == dialect->escape;
}

static bool is_always_quoted(const Dialect *dialect, Value field) {
    switch (dialect->quoting) {
        case QUOTE_ALL: return true;
        case QUOTE_NONNUMERIC: return !acts_as_number(field);
        case QUOTE_STRINGS: return is_str(field);
        case QUOTE_NOTNULL: return !is_none(field);
        default: return false;
    }
}

// Whether quotes can be put around an empty field without changing its meaning.
static bool can_quote_empty(const Dialect *dialect, Value field) {
    if (dialect->quoting == QUOTE_NONE) return false;
    return !is_none(field) || (dialect->quoting != QUOTE_STRINGS && dialect->quoting != QUOTE_NOTNULL);
}

static Value append_text(Thread *t, const Writer *writer, StrBuilder *row, Value text, bool is_quoted) {
    const Dialect *dialect = AS(Dialect, writer->dialect);
    size_t length = (size_t)str_length(text);
    size_t first = find_special(writer, text, 0);
    for (size_t at = first; at < length && !is_quoted; at = find_special(writer, text, at + 1)) {
        is_quoted = !needs_escape(dialect, str_char_at(text, at));
    }
    if (is_quoted) str_builder_append_char(row, dialect->quote);
    size_t written = 0;
    for (size_t at = first; at < length; at = find_special(writer, text, at + 1)) {
        uint32_t c = str_char_at(text, at);
        bool is_escaped = needs_escape(dialect, c);
        if (!is_escaped && c != dialect->quote) continue;
        if (is_escaped && dialect->escape == NO_CHARACTER) {
            return raise_error(t, csv_error_type, "need to escape, but no escapechar set");
        }
        str_builder_append_slice(row, text, written, at);
        str_builder_append_char(row, is_escaped ? dialect->escape : dialect->quote);
        written = at;
    }
    str_builder_append_slice(row, text, written, length);
    if (is_quoted) str_builder_append_char(row, dialect->quote);
    return VALUE_NONE;
}

// Most fields have no special character, and are copied as they are checked. False if this one needs more care.
ALWAYS_INLINE bool append_plain(const Writer *writer, StrBuilder *row, Chars text, uint32_t max_char, bool is_quoted) {
    uint32_t quote = is_quoted ? AS(Dialect, writer->dialect)->quote : 0;
    if (text.width > 1 || quote > MAX_ASCII || row->width > 1) return false;
    if (!str_builder_reserve(row, text.length + 2, max_char)) return false;
    uint8_t *out = chars_at(1, row->data, row->length);
    *out = quote;
    out += is_quoted;
    for (size_t i = 0; i < text.length; i++) {
        uint8_t c = chars_get(1, text.data, i);
        if (writer->specials[c]) return false;
        out[i] = c;
    }
    out[text.length] = quote;
    row->length += text.length + (is_quoted ? 2 : 0);
    return true;
}

// The text of a usual number, somewhere in `buffer`; or else an empty one.
static Chars spell_number(Value field, char buffer[DOUBLE_REPR_SIZE]) {
    if (is_small_float(field)) return (Chars){buffer, double_repr(small_float_value(field), buffer), 1};
    if (!is_small_int(field) || small_int_value(field) < 0) return (Chars){0};
    char *start = write_decimal_backward(buffer + DOUBLE_REPR_SIZE, small_int_value(field));
    return (Chars){start, buffer + DOUBLE_REPR_SIZE - start, 1};
}

static Value append_field(Thread *t, const Writer *writer, StrBuilder *row, Value field) {
    char digits[DOUBLE_REPR_SIZE];
    Chars plain = is_str(field) ? str_chars(field) : spell_number(field, digits);
    uint32_t max_char = is_str(field) ? str_char_limit(field) : MAX_ASCII;
    const Dialect *dialect = AS(Dialect, writer->dialect);
    bool is_quoted = is_always_quoted(dialect, field);
    if (plain.length > 0 && append_plain(writer, row, plain, max_char, is_quoted)) return VALUE_NONE;
    OWNED Value text = is_none(field) ? EMPTY_STR : TRY(is_str(field) ? retain(field) : str_of(t, field));
    // A reader would skip a leading space, and with it an empty field between two of them.
    if (dialect->skips_initial_space && dialect->delimiter == ' ' && str_length(text) == 0) {
        if (!can_quote_empty(dialect, field)) {
            return raise_error(t, csv_error_type,
                               "empty field must be quoted if delimiter is a space and skipinitialspace is true");
        }
        is_quoted = true;
    }
    return append_text(t, writer, row, text, is_quoted);
}

static Value write_row(Thread *t, const Writer *writer, Value fields) {
    const Dialect *dialect = AS(Dialect, writer->dialect);
    OWNED Value iterator = iter_open(t, fields);
    if (is_error(iterator)) {
        return error_catch(t, &type_error_type) ? raise_error(t, csv_error_type, "iterable expected, not %T", fields)
                                                : VALUE_ERROR;
    }
    STR_BUILDER(row);
    size_t count = 0;
    bool can_quote = true;
    FOR_EACH(t, field, iterator) {
        if (count++ > 0) str_builder_append_char(&row, dialect->delimiter);
        TRY(append_field(t, writer, &row, field));
        can_quote = can_quote_empty(dialect, field);
    }
    // An empty line would be read back as a row with no fields.
    if (count > 0 && row.length == 0) {
        if (!can_quote) return raise_error(t, csv_error_type, "single empty field record must be quoted");
        str_builder_append_repeated(&row, dialect->quote, 2);
    }
    str_builder_append(&row, dialect->line_terminator);
    OWNED Value line = TRY(str_builder_finish(t, &row));
    return CALL(t, writer->write, line);
}

static Value writer_write_row(Thread *t, Value self, const Arg *args) {
    return write_row(t, AS(Writer, self), args[0].value);
}

static Value writer_write_rows(Thread *t, Value self, const Arg *args) {
    OWNED Value rows = TRY(iter_open(t, args[0].value));
    FOR_EACH(t, row, rows) TRY_DISCARD(write_row(t, AS(Writer, self), row));
    return VALUE_NONE;
}

static void note_specials(Writer *writer, const Dialect *dialect) {
    const uint32_t marks[] = {dialect->delimiter, dialect->escape, dialect->quote, '\n', '\r'};
    for (size_t i = 0; i < COUNT_OF(marks) + str_length(dialect->line_terminator); i++) {
        uint32_t c = i < COUNT_OF(marks) ? marks[i] : str_char_at(dialect->line_terminator, i - COUNT_OF(marks));
        if (c < LATIN1_COUNT) writer->specials[c] = true;
    }
}

Value csv_writer_new(Thread *t, Value module, const Arg *args) {
    OWNED Value writer = TRY(object_new(t, &csv_writer_type, 0));
    Writer *self = AS(Writer, writer);
    self->write = TRY(attribute_find(t, args[0].value, NAME(write)));
    if (is_empty(self->write) || !is_callable(self->write)) {
        return raise_error(t, &type_error_type, "argument 1 must have a \"write\" method");
    }
    self->dialect = TRY(csv_dialect_from(t, args[1].value, args[2].value));
    note_specials(self, AS(Dialect, self->dialect));
    return take(&writer);
}

static const Method writer_methods[] = {
    {"writerow($self, row, /)", writer_write_row,
     "Write an iterable of fields as a row, and return what the file's write() does."},
    {"writerows($self, rows, /)", writer_write_rows, "Write each of the rows."},
    {0},
};

static const Member writer_members[] = {
    {"dialect", MEMBER_VALUE, offsetof(Writer, dialect)},
    {0},
};

static TypeTable writer_table = {
    .fields = FIELDS(Writer, write, dialect),
    .methods = writer_methods,
    .members = writer_members,
};

STATIC_TYPE(csv_writer_type, .name = "_csv.writer", .basic_size = sizeof(Writer), .flags = TYPE_COLLECTED,
            .table = &writer_table, .doc = "Writes rows to a file as CSV text.");
