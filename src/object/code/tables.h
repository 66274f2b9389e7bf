// The two tables of a code object, in 3.12's formats. Reading is safe whatever bytes they hold.
#pragma once
#include "base/buffer.h"
#include "object/code.h"

// Walks a location table, one range of units at a time.
typedef struct {
    const uint8_t *next, *limit;
    int line;        // From which the next entry counts.
    int start, end;  // The range that was read last, in units.
    CodeLocation location;
} LocationReader;

LocationReader location_reader(Value table, int first_line);
// False at the end of the table.
bool location_read(LocationReader *reader);
// Adds `size` units at `location`. `*line` starts as the first line, and is kept up to date.
void location_table_append(Buffer *table, int *line, CodeLocation location, int size);
// The same table with only its lines.
Value location_table_without_columns(Thread *t, Value table);

void exception_table_append(Buffer *table, Handler handler);

// The methods co_lines and co_positions, and the attribute co_lnotab.
Value code_lines(Thread *t, Value self, const Arg *args);
Value code_positions(Thread *t, Value self, const Arg *args);
Value code_old_line_table(Thread *t, Value self);
