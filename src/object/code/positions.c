// The location table as programs see it: co_lines(), co_positions() and co_lnotab.
#include "object/bytes.h"
#include "object/code/tables.h"
#include "object/error.h"
#include "object/tuple.h"
#include "object/upcalls.h"

typedef struct {
    Object header;
    Value code;  // Keeps the table alive.
    LocationReader reader;
    int index;  // Of the next unit, for co_positions.
} LocationIterator;

static Value int_or_none(int number) { return number == -1 ? VALUE_NONE : small_int(number); }

static Value byte_offset(int index) { return small_int((int64_t)index * (int64_t)sizeof(CodeUnit)); }

static Value next_line(Thread *t, Value self) {
    LocationReader *reader = &AS(LocationIterator, self)->reader;
    if (!location_read(reader)) return VALUE_EXHAUSTED;
    int start = reader->start, line = reader->location.line;
    for (LocationReader ahead = *reader; location_read(&ahead) && ahead.location.line == line;) *reader = ahead;
    return TUPLE(t, byte_offset(start), byte_offset(reader->end), int_or_none(line));
}

static Value next_position(Thread *t, Value self) {
    LocationIterator *iterator = AS(LocationIterator, self);
    if (iterator->index >= iterator->reader.end && !location_read(&iterator->reader)) return VALUE_EXHAUSTED;
    iterator->index++;
    CodeLocation location = iterator->reader.location;
    return TUPLE(t, int_or_none(location.line), int_or_none(location.end_line), int_or_none(location.column),
                 int_or_none(location.end_column));
}

static TypeTable line_iterator_table = {
    .fields = FIELDS(LocationIterator, code, code),
    .iter = iter_self,
    .next = next_line,
};
STATIC_TYPE(line_iterator_type, .name = "line_iterator", .basic_size = sizeof(LocationIterator),
            .table = &line_iterator_table);

static TypeTable positions_iterator_table = {
    .fields = FIELDS(LocationIterator, code, code),
    .iter = iter_self,
    .next = next_position,
};
STATIC_TYPE(positions_iterator_type, .name = "positions_iterator", .basic_size = sizeof(LocationIterator),
            .table = &positions_iterator_table);

static Value iterator_new(Thread *t, Type *type, Value code) {
    TRY(code_wake(t, as_code(code)));
    Value self = TRY(object_new(t, type, 0));
    AS(LocationIterator, self)->code = retain(code);
    AS(LocationIterator, self)->reader = location_reader(as_code(code)->line_table, as_code(code)->first_line);
    return self;
}

Value code_lines(Thread *t, Value self, const Arg *args) { return iterator_new(t, &line_iterator_type, self); }

Value code_positions(Thread *t, Value self, const Arg *args) { return iterator_new(t, &positions_iterator_type, self); }

// Pairs of bytes: how far the offset moves, and then the line. A step too large for a byte takes several pairs.
static void append_step(Buffer *table, int64_t bytes, int64_t lines) {
    do {
        int64_t byte_step = MIN(bytes, UINT8_MAX);
        int64_t line_step = bytes > UINT8_MAX ? 0 : MAX(MIN(lines, INT8_MAX), INT8_MIN);
        buffer_append_byte(table, byte_step);
        buffer_append_byte(table, line_step);
        bytes -= byte_step;
        lines -= line_step;
    } while (bytes != 0 || lines != 0);
}

Value code_old_line_table(Thread *t, Value self) {
    TRY(warn(t, &deprecation_warning_type, 1, "co_lnotab is deprecated, use co_lines instead."));
    TRY(code_wake(t, as_code(self)));
    SCOPED_BUFFER Buffer table = {0};
    int64_t index = 0, line = as_code(self)->first_line;
    for (LocationReader reader = location_reader(as_code(self)->line_table, (int)line); location_read(&reader);) {
        if (reader.line == line) continue;
        append_step(&table, (reader.start - index) * (int64_t)sizeof(CodeUnit), reader.line - line);
        index = reader.start;
        line = reader.line;
    }
    return table.failed ? raise_memory_error(t) : bytes_from(t, table.data, table.length);
}
