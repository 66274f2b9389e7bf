// The `_csv` module: a reader and a writer of rows, each of which follows a Dialect.
#pragma once
#include "object/type.h"

typedef enum Quoting { QUOTE_MINIMAL, QUOTE_ALL, QUOTE_NONNUMERIC, QUOTE_NONE, QUOTE_STRINGS, QUOTE_NOTNULL } Quoting;

// Beyond Unicode, so it equals no character of any text.
#define NO_CHARACTER UINT32_MAX

// Checked when it is made, and never changed.
typedef struct Dialect {
    Object header;
    Value line_terminator;
    uint32_t delimiter;
    uint32_t quote;   // Or NO_CHARACTER.
    uint32_t escape;  // Or NO_CHARACTER.
    int quoting;
    bool doubles_quotes;
    bool skips_initial_space;
    bool is_strict;
} Dialect;

extern Type *csv_error_type;
extern Type csv_dialect_type, csv_reader_type, csv_writer_type;
extern ssize_t csv_field_limit;

// The Dialect that an optional argument and the keywords after it describe. Either may be VALUE_EMPTY.
Value csv_dialect_from(Thread *t, Value base, Value keywords);
NativeFunction csv_reader_new, csv_writer_new;
