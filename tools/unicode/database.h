// Reading the files of the Unicode Character Database and writing tables. Any failure ends the program.
#pragma once
#include <stdio.h>

#include "base/vector.h"
#include "object/unicode/tables.h"

enum { MAX_FIELDS = 16, HEXADECIMAL = 16, DECIMAL = 10 };

// A line of fields between semicolons. If the first is a code point or a range, it is also in `first` and `last`.
typedef struct {
    const char *fields[MAX_FIELDS];
    uint32_t first, last;
} Row;
typedef VECTOR(Row) Rows;

// The fields of UnicodeData.txt.
enum {
    FIELD_NAME = 1,
    FIELD_CATEGORY,
    FIELD_COMBINING,
    FIELD_BIDIRECTIONAL,
    FIELD_DECOMPOSITION,
    FIELD_DECIMAL,
    FIELD_DIGIT,
    FIELD_NUMERIC,
    FIELD_MIRRORED,
    FIELD_UPPER = 12,
    FIELD_LOWER,
    FIELD_TITLE,
};
// The field of extracted/DerivedNumericValues.txt that holds the exact value.
enum { FIELD_RATIONAL = 3 };

#define EACH_CHARACTER(character, row) for (uint32_t character = (row)->first; character <= (row)->last; character++)

extern const char *database_folder;

// Missing fields are empty. The two lines that open and close a range in UnicodeData.txt become one row.
Rows read_rows(const char *name);
// The same for a file whose rows start with code points, without those added after UNICODE_VERSION.
Rows read_known_rows(const char *name);
// Reads up to `capacity` hexadecimal code points and says how many there were.
size_t read_characters(const char *text, uint32_t *characters, size_t capacity);
bool equal(const char *a, const char *b);
void *checked(void *allocation);

// Numbers items in order of first appearance, equal ones alike.
typedef struct {
    size_t item_size, count;
    char *items;
    void *tree;
} Pool;
size_t pool_add(Pool *pool, const void *item);

FILE *open_output(const char *name);
void close_output(FILE *output);
void write_numbers(FILE *output, const char *declaration, const uint32_t *numbers, size_t count);
// A CodePointTable of `count` numbers, which must fill whole blocks.
void write_table(FILE *output, const char *name, const uint32_t *numbers, size_t count);

void write_characters(const Rows *data);
void write_properties(const Rows *data);
void write_names(const Rows *data);
void write_charsets(void);
