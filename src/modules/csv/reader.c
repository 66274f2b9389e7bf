// Reads CSV a record at a time. A plain field is cut straight out of its line. One with quotes or escapes
// is built up piece by piece, and may go on over further lines.
#include "modules/csv/csv.h"
#include "object/error.h"
#include "object/float.h"
#include "object/heap.h"
#include "object/iterators/adapter.h"
#include "object/list.h"
#include "object/operations.h"
#include "object/str/allocate.h"
#include "object/str_builder.h"

typedef struct Reader {
    Object header;
    Value lines;  // An iterator.
    Value dialect;
    ssize_t line_number;
    size_t last_field_count;
} Reader;

// The reading of one record.
typedef struct Cursor {
    Thread *t;
    Reader *reader;
    const Dialect *dialect;
    uint32_t quote;  // NO_CHARACTER if quoting is off.
    Value line;      // Owned.
    size_t at;
    bool is_at_delimiter;  // Just after a closing quote, one counts even if it is also the escape or a line break.
} Cursor;

// What `peek` gives after a line's last character, be that a newline or not.
#define END_OF_LINE (NO_CHARACTER - 1)

ALWAYS_INLINE uint32_t peek(const Cursor *cursor) {
    return cursor->at < (size_t)str_length(cursor->line) ? str_char_at(cursor->line, cursor->at) : END_OF_LINE;
}

ALWAYS_INLINE bool ends_record(uint32_t c) { return c == '\n' || c == '\r' || c == END_OF_LINE; }

// False if there is none.
static Value next_line(Cursor *cursor) {
    OWNED Value line = TRY(inner_next_or_end(cursor->t, cursor->reader->lines));
    if (is_exhausted(line)) return VALUE_FALSE;
    if (!is_str(line)) {
        return raise_error(cursor->t, csv_error_type,
                           "iterator should return strings, not %T (the file should be opened in text mode)", line);
    }
    cursor->reader->line_number++;
    replace(&cursor->line, take(&line));
    cursor->at = 0;
    return VALUE_TRUE;
}

// Moves on within a field. The input may end there, unless the dialect is strict.
static Value continue_on_next_line(Cursor *cursor) {
    if (TRY_TEST(next_line(cursor))) return VALUE_TRUE;
    return cursor->dialect->is_strict ? raise_error(cursor->t, csv_error_type, "unexpected end of data") : VALUE_FALSE;
}

static Value check_length(const Cursor *cursor, size_t length) {
    if (LIKELY(length == 0 || (ssize_t)length <= csv_field_limit)) return VALUE_NONE;
    return raise_error(cursor->t, csv_error_type, "field larger than field limit (%zd)", csv_field_limit);
}

ALWAYS_INLINE size_t find_stop(int width, const Cursor *cursor, uint32_t stop, bool stops_at_newline) {
    const void *data = str_data(cursor->line);
    size_t length = (size_t)str_length(cursor->line);
    uint32_t escape = cursor->dialect->escape;
    size_t at = cursor->at;
    for (; at < length; at++) {
        uint32_t c = chars_get(width, data, at);
        if (c == stop || c == escape || (stops_at_newline && c <= '\r' && ends_record(c))) break;
    }
    return at;
}

// Moves to the next character that means something, and returns where it started from.
ALWAYS_INLINE size_t skip_plain(Cursor *cursor, bool is_quoted) {
    size_t start = cursor->at;
    uint32_t stop = is_quoted ? cursor->quote : cursor->dialect->delimiter;
    int width = str_width(cursor->line);
    cursor->at = width == 1 ? find_stop(1, cursor, stop, !is_quoted) : find_stop(width, cursor, stop, !is_quoted);
    return start;
}

ALWAYS_INLINE Value append_plain(Cursor *cursor, StrBuilder *field, bool is_quoted) {
    size_t start = skip_plain(cursor, is_quoted);
    str_builder_append_slice(field, cursor->line, start, cursor->at);
    return check_length(cursor, field->length);
}

ALWAYS_INLINE bool is_at_escape(const Cursor *cursor) {
    uint32_t c = peek(cursor);
    return c == cursor->dialect->escape && !ends_record(c);
}

// With the cursor at an escape character. Gives what that escapes, which may be END_OF_LINE.
static uint32_t append_escaped(Cursor *cursor, StrBuilder *field) {
    cursor->at++;
    uint32_t c = peek(cursor);
    str_builder_append_char(field, c == END_OF_LINE ? '\n' : c);
    if (c != END_OF_LINE) cursor->at++;
    return c;
}

// An escape at the very end of a line joins the next one to it. After an escaped line break, every line is joined
// until there is a plain line break, a delimiter or another escape.
static Value append_unquoted(Cursor *cursor, StrBuilder *field) {
    uint32_t escaped = NO_CHARACTER;
    for (;;) {
        TRY(append_plain(cursor, field, false));
        if (is_at_escape(cursor)) {
            escaped = append_escaped(cursor, field);
            continue;
        }
        bool goes_on = peek(cursor) == END_OF_LINE && ends_record(escaped);
        if (!goes_on || !TRY_TEST(continue_on_next_line(cursor))) return VALUE_NONE;
        if (escaped == END_OF_LINE) escaped = NO_CHARACTER;
    }
}

// With the cursor just after the opening quote. Stops after the closing one.
static Value append_quoted(Cursor *cursor, StrBuilder *field) {
    const Dialect *dialect = cursor->dialect;
    for (;;) {
        TRY(append_plain(cursor, field, true));
        uint32_t c = peek(cursor);
        if (c == dialect->escape) {
            append_escaped(cursor, field);
            continue;
        }
        if (c == END_OF_LINE) {
            if (TRY_TEST(continue_on_next_line(cursor))) continue;
            return VALUE_NONE;
        }
        cursor->at++;
        if (!dialect->doubles_quotes) return VALUE_NONE;
        c = peek(cursor);
        cursor->is_at_delimiter = c == dialect->delimiter && c != cursor->quote;
        if (cursor->is_at_delimiter || (ends_record(c) && c != cursor->quote)) return VALUE_NONE;
        if (c != cursor->quote && dialect->is_strict) {
            return raise_error(cursor->t, csv_error_type, "'%c' expected after '%c'", dialect->delimiter,
                               cursor->quote);
        }
        str_builder_append_char(field, c);
        cursor->at++;
        if (c != cursor->quote) return VALUE_NONE;
    }
}

static NOINLINE Value build_field(Cursor *cursor, bool is_quoted) {
    STR_BUILDER(field);
    cursor->at += is_quoted;
    if (is_quoted) TRY(append_quoted(cursor, &field));
    if (!cursor->is_at_delimiter) TRY(append_unquoted(cursor, &field));
    return str_builder_finish(cursor->t, &field);
}

static Value read_text(Cursor *cursor) {
    size_t start = skip_plain(cursor, false);
    if (is_at_escape(cursor)) {
        cursor->at = start;
        return build_field(cursor, false);
    }
    TRY(check_length(cursor, cursor->at - start));
    return str_slice(cursor->t, cursor->line, (ssize_t)start, (ssize_t)cursor->at);
}

// Stops at the delimiter or the line ending after the field.
static Value read_field(Cursor *cursor) {
    const Dialect *dialect = cursor->dialect;
    while (dialect->skips_initial_space && peek(cursor) == ' ' && cursor->quote != ' ' && dialect->escape != ' ') {
        cursor->at++;
    }
    if (peek(cursor) == cursor->quote && !ends_record(cursor->quote)) return build_field(cursor, true);
    OWNED Value text = TRY(read_text(cursor));
    return dialect->quoting == QUOTE_NONNUMERIC && str_length(text) > 0 ? float_from_value(cursor->t, text)
                                                                        : take(&text);
}

// The index of the first of those two characters, or of one from \n to \r, in a line of one byte a character.
ALWAYS_INLINE size_t find_either(const uint8_t *text, size_t at, size_t length, uint8_t first, uint8_t second) {
    for (; length >= LANES_SIZE && at < length; at += LANES_SIZE) {
        size_t index = MIN(at, length - LANES_SIZE);
        Lanes lanes = lanes_load(text + index);
        Lanes stops = lanes_equal(1, lanes, first) | lanes_equal(1, lanes, second) | lanes_within(lanes, '\n', '\r');
        unsigned mask = lanes_mask(stops) >> (at - index);
        if (mask) return at + __builtin_ctz(mask);
    }
    while (at < length && text[at] != first && text[at] != second && (text[at] < '\n' || text[at] > '\r')) at++;
    return MIN(at, length);
}

// Whether the fields that lie whole within this line need only be cut out of it.
static bool suits_cutting(const Cursor *cursor) {
    const Dialect *dialect = cursor->dialect;
    return str_width(cursor->line) == 1 && dialect->escape == NO_CHARACTER && !dialect->skips_initial_space &&
           dialect->quoting != QUOTE_NONNUMERIC && dialect->delimiter <= MAX_LATIN1 && cursor->quote <= MAX_LATIN1 &&
           dialect->delimiter != cursor->quote && !ends_record(dialect->delimiter) && !ends_record(cursor->quote) &&
           str_length(cursor->line) <= csv_field_limit;
}

// Adds such fields for as long as it meets them, and says whether the last of them ended the record.
static Value cut_fields(Cursor *cursor, Value fields) {
    const uint8_t *text = str_data(cursor->line);
    size_t length = str_length(cursor->line), at = cursor->at;
    uint8_t delimiter = cursor->dialect->delimiter, quote = cursor->quote;
    bool is_ascii = str_is_ascii(cursor->line), has_ended = false;
    while (!has_ended) {
        bool is_quoted = at < length && text[at] == quote;
        size_t start = at + is_quoted, stop = find_either(text, start, length, quote, is_quoted ? quote : delimiter);
        if (is_quoted && (stop == length || text[stop] != quote)) break;
        size_t after = stop + is_quoted;
        has_ended = after == length || ends_record(text[after]);
        if (!has_ended && text[after] != delimiter) break;
        Value field = is_ascii ? ascii_str_from(cursor->t, (const char *)text + start, stop - start)
                               : str_from_chars(cursor->t, 1, text + start, stop - start);
        TRY(list_append_owned(cursor->t, fields, TRY(field)));
        at = after + !has_ended;
    }
    cursor->at = at;
    return bool_from(has_ended);
}

static Value read_record(Cursor *cursor) {
    Thread *t = cursor->t;
    if (!TRY_TEST(next_line(cursor))) return VALUE_EXHAUSTED;
    // Most records have as many fields as the one before.
    OWNED Value fields = value_of(TRY_ALLOCATE(t, list_allocate(cursor->reader->last_field_count)));
    as_list(fields)->length = 0;
    for (bool has_field = !ends_record(peek(cursor)); has_field; cursor->at += has_field) {
        if (suits_cutting(cursor) && TRY_TEST(cut_fields(cursor, fields))) break;
        TRY(list_append_owned(t, fields, TRY(read_field(cursor))));
        has_field = !ends_record(peek(cursor)) || cursor->is_at_delimiter;
        cursor->is_at_delimiter = false;
    }
    cursor->reader->last_field_count = list_length(fields);
    for (uint32_t c; (c = peek(cursor)) != END_OF_LINE; cursor->at++) {
        if (ends_record(c)) continue;
        return raise_error(t, csv_error_type,
                           "new-line character seen in unquoted field - do you need to open the file with newline=''?");
    }
    return take(&fields);
}

static Value reader_next(Thread *t, Value self) {
    Reader *reader = AS(Reader, self);
    if (is_empty(reader->dialect)) return VALUE_EXHAUSTED;
    const Dialect *dialect = AS(Dialect, reader->dialect);
    Cursor cursor = {t, reader, dialect, dialect->quoting == QUOTE_NONE ? NO_CHARACTER : dialect->quote};
    Value record = read_record(&cursor);
    release(cursor.line);
    return record;
}

Value csv_reader_new(Thread *t, Value module, const Arg *args) {
    OWNED Value reader = TRY(object_new(t, &csv_reader_type, 0));
    AS(Reader, reader)->lines = TRY(iter_open(t, args[0].value));
    AS(Reader, reader)->dialect = TRY(csv_dialect_from(t, args[1].value, args[2].value));
    return take(&reader);
}

static const Member reader_members[] = {
    {"dialect", MEMBER_VALUE, offsetof(Reader, dialect)},
    {"line_num", MEMBER_SIZE, offsetof(Reader, line_number), READ_ONLY, "How many lines have been read."},
    {0},
};

static TypeTable reader_table = {
    .fields = FIELDS(Reader, lines, dialect),
    .members = reader_members,
    .iter = iter_self,
    .next = reader_next,
};

STATIC_TYPE(csv_reader_type, .name = "_csv.reader", .basic_size = sizeof(Reader), .flags = TYPE_COLLECTED,
            .table = &reader_table, .doc = "An iterator over the rows of CSV text.");
