// Reading and writing the location table and the exception table.
//
// An entry of the location table covers one to eight units. Its first byte is 1FFFFLLL: the form and the length less
// one. Lines are counted from the entry before. In both tables only the first byte of an entry has its top bit set,
// and numbers are split into groups of six bits, with a seventh that says that more follow.
#include "object/code/tables.h"

#include "object/bytes.h"
#include "object/error.h"

enum { ENTRY_START = 0x80, MORE_FOLLOWS = 0x40, GROUP_BITS = 6, GROUP_MASK = 0x3F, NUMBER_BITS = 32 };
enum { FORM_SHIFT = 3, FORM_MASK = 0xF, LONGEST_ENTRY = 8 };

enum {
    // The forms below this are short: the same line, and the column's high bits as the form. One byte follows, with
    // the column's three low bits and then the width in four.
    FORM_ONE_LINE = 10,  // Plus up to two lines further. Two bytes follow: the columns.
    FORM_NO_COLUMNS = 13,
    FORM_LONG = 14,
    FORM_NONE = 15,
};
enum { SHORT_COLUMN_BITS = 3, SHORT_WIDTH_BITS = 4, ONE_LINE_COLUMN_LIMIT = 128 };

// Reading locations. The arithmetic is unsigned, so that a damaged table gives nonsense and no overflow.

ALWAYS_INLINE unsigned read_byte(LocationReader *reader) { return reader->next < reader->limit ? *reader->next++ : 0; }

// The least significant group comes first.
static unsigned read_unsigned(LocationReader *reader) {
    unsigned number = 0, byte = MORE_FOLLOWS;
    for (int shift = 0; byte & MORE_FOLLOWS && shift < NUMBER_BITS; shift += GROUP_BITS) {
        byte = read_byte(reader);
        number |= (byte & GROUP_MASK) << shift;
    }
    return number;
}

static void read_line_step(LocationReader *reader) {
    unsigned step = read_unsigned(reader);
    reader->line = (int)(reader->line + (step & 1 ? -(step >> 1) : step >> 1));
}

ALWAYS_INLINE CodeLocation read_location(LocationReader *reader, unsigned form) {
    if (form == FORM_NONE) return (CodeLocation){NO_LINE, -1, NO_LINE, -1};
    if (form >= FORM_NO_COLUMNS) {
        read_line_step(reader);
    } else if (form >= FORM_ONE_LINE) {
        reader->line = (int)(reader->line + form - FORM_ONE_LINE);
    }
    CodeLocation location = {reader->line, -1, reader->line, -1};
    if (form < FORM_ONE_LINE) {
        unsigned byte = read_byte(reader);
        location.column = (int)(form << SHORT_COLUMN_BITS | byte >> SHORT_WIDTH_BITS);
        location.end_column = location.column + (int)(byte % (1 << SHORT_WIDTH_BITS));
    } else if (form < FORM_NO_COLUMNS) {
        location.column = (int)read_byte(reader);
        location.end_column = (int)read_byte(reader);
    } else if (form == FORM_LONG) {
        location.end_line = (int)(reader->line + read_unsigned(reader));
        location.column = (int)(read_unsigned(reader) - 1);
        location.end_column = (int)(read_unsigned(reader) - 1);
    }
    return location;
}

LocationReader location_reader(Value table, int first_line) {
    const uint8_t *data = (const uint8_t *)bytes_data(table);
    return (LocationReader){data, data + bytes_length(table), first_line};
}

ALWAYS_INLINE bool read_entry(LocationReader *reader) {
    if (reader->next >= reader->limit) return false;
    unsigned first = *reader->next++;
    reader->start = reader->end;
    reader->end = (int)(reader->end + first % LONGEST_ENTRY + 1);
    reader->location = read_location(reader, first >> FORM_SHIFT & FORM_MASK);
    return true;
}

bool location_read(LocationReader *reader) { return read_entry(reader); }

CodeLocation code_location_at(const Code *code, int index) {
    if (index < 0) return (CodeLocation){code->first_line, 0, code->first_line, 0};
    for (LocationReader reader = location_reader(code->line_table, code->first_line); read_entry(&reader);) {
        if (index < reader.end) return reader.location;
    }
    return (CodeLocation){NO_LINE, -1, NO_LINE, -1};
}

int code_line_at(const Code *code, int index) { return code_location_at(code, index).line; }

// Logging asks about the same few places again and again, and a long function that keeps catching exceptions about
// each a little after the last. So a search starts from a recent one nearby.
int code_line_remembered(const Code *code, int index) {
    enum { MEMO_COUNT = 61, STRETCH_UNITS = 8, STRETCHES_SEARCHED = 12 };
    static struct Memo {
        Value table;
        int first_line;
        LocationReader reader;
    } memos[MEMO_COUNT];
    if (index < 0 || !is_exact_bytes(code->line_table)) return code_line_at(code, index);
    size_t slot = code->line_table.bits / sizeof(Object) + (size_t)index / STRETCH_UNITS;
    LocationReader reader = location_reader(code->line_table, code->first_line);
    for (size_t back = 0; back < STRETCHES_SEARCHED && reader.end == 0; back++) {
        const struct Memo *memo = &memos[(slot - back) % MEMO_COUNT];
        bool is_known = same(memo->table, code->line_table) && memo->first_line == code->first_line;
        if (is_known && memo->reader.start <= index) reader = memo->reader;
    }
    if (index < reader.end) return reader.location.line;
    while (index >= reader.end) {
        if (!read_entry(&reader)) return NO_LINE;
    }
    struct Memo *memo = &memos[slot % MEMO_COUNT];
    release(memo->table);
    *memo = (struct Memo){retain(code->line_table), code->first_line, reader};
    return reader.location.line;
}

void code_decode_lines(const Code *code, int *lines) {
    int index = 0;
    for (LocationReader reader = location_reader(code->line_table, code->first_line); read_entry(&reader);) {
        while (index < reader.end && index < code->unit_count) lines[index++] = reader.location.line;
    }
    while (index < code->unit_count) lines[index++] = NO_LINE;
}

// Writing locations

static void write_unsigned(Buffer *table, unsigned number) {
    for (; number > GROUP_MASK; number >>= GROUP_BITS) buffer_append_byte(table, MORE_FOLLOWS | (number & GROUP_MASK));
    buffer_append_byte(table, number);
}

static void write_signed(Buffer *table, int number) {
    write_unsigned(table, number < 0 ? -(unsigned)number << 1 | 1 : (unsigned)number << 1);
}

static int choose_form(CodeLocation location, int step) {
    if (location.line < 0) return FORM_NONE;
    if (location.column < 0 || location.end_column < 0) {
        return location.end_line == location.line || location.end_line == NO_LINE ? FORM_NO_COLUMNS : FORM_LONG;
    }
    if (location.end_line != location.line) return FORM_LONG;
    int width = location.end_column - location.column, short_form = location.column >> SHORT_COLUMN_BITS;
    if (step == 0 && short_form < FORM_ONE_LINE && width >= 0 && width < 1 << SHORT_WIDTH_BITS) return short_form;
    bool is_near = step >= 0 && step < FORM_NO_COLUMNS - FORM_ONE_LINE;
    return is_near && MAX(location.column, location.end_column) < ONE_LINE_COLUMN_LIMIT ? FORM_ONE_LINE + step
                                                                                        : FORM_LONG;
}

static void write_entry(Buffer *table, int *line, CodeLocation location, int size) {
    int step = (int)((unsigned)location.line - *line), form = choose_form(location, step);
    buffer_append_byte(table, ENTRY_START | form << FORM_SHIFT | (size - 1));
    if (form == FORM_NONE) return;
    *line = location.line;
    if (form < FORM_ONE_LINE) {
        int low_bits = location.column % (1 << SHORT_COLUMN_BITS);
        buffer_append_byte(table, low_bits << SHORT_WIDTH_BITS | (location.end_column - location.column));
    } else if (form < FORM_NO_COLUMNS) {
        buffer_append_byte(table, location.column);
        buffer_append_byte(table, location.end_column);
    } else {
        write_signed(table, step);
    }
    if (form == FORM_LONG) {
        write_unsigned(table, (unsigned)location.end_line - location.line);
        write_unsigned(table, (unsigned)location.column + 1);
        write_unsigned(table, (unsigned)location.end_column + 1);
    }
}

void location_table_append(Buffer *table, int *line, CodeLocation location, int size) {
    for (; size > 0; size -= LONGEST_ENTRY) write_entry(table, line, location, MIN(size, LONGEST_ENTRY));
}

Value location_table_without_columns(Thread *t, Value table) {
    enum { ANY_FIRST_LINE = INT32_MAX / 2 };  // Only differences are written, but a negative line would mean none.
    SCOPED_BUFFER Buffer plain = {0};
    int line = ANY_FIRST_LINE;
    for (LocationReader reader = location_reader(table, line); read_entry(&reader);) {
        CodeLocation location = {reader.location.line, -1, reader.location.line, -1};
        write_entry(&plain, &line, location, reader.end - reader.start);
    }
    return plain.failed ? raise_memory_error(t) : bytes_from(t, plain.data, plain.length);
}

// The exception table: start, length, target, and the depth with a flag in its lowest bit. Here the most significant
// group of a number comes first.

static void write_item(Buffer *table, int number, int mark) {
    int shift = 0;
    while (number >> shift > GROUP_MASK) shift += GROUP_BITS;
    for (; shift >= 0; shift -= GROUP_BITS, mark = 0) {
        buffer_append_byte(table, mark | (shift > 0 ? MORE_FOLLOWS : 0) | (number >> shift & GROUP_MASK));
    }
}

void exception_table_append(Buffer *table, Handler handler) {
    write_item(table, handler.start, ENTRY_START);
    write_item(table, handler.end - handler.start, 0);
    write_item(table, handler.target, 0);
    write_item(table, handler.depth << 1 | handler.pushes_offset, 0);
}

// Negative if the table ends too soon or the number is absurd.
ALWAYS_INLINE int read_item(Value table, size_t *position) {
    enum { LARGEST_BEFORE_SHIFT = INT32_MAX >> (GROUP_BITS + 1) };
    int number = 0;
    while (*position < (size_t)bytes_length(table) && number <= LARGEST_BEFORE_SHIFT) {
        uint8_t byte = bytes_data(table)[(*position)++];
        number = number << GROUP_BITS | (byte & GROUP_MASK);
        if (!(byte & MORE_FOLLOWS)) return number;
    }
    return -1;
}

bool code_next_handler(const Code *code, size_t *position, Handler *handler) {
    int start = read_item(code->exception_table, position);
    int length = read_item(code->exception_table, position);
    int target = read_item(code->exception_table, position);
    int depth = read_item(code->exception_table, position);
    if (start < 0 || length < 0 || target < 0 || depth < 0) return false;
    *handler = (Handler){start, start + length, target, depth >> 1, depth & 1};
    return true;
}
