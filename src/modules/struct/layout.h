// A `struct` format, compiled: where each value lies in the bytes, and how it is encoded there.
#pragma once
#include "object/bytes.h"

typedef enum Encoding {
    ENCODING_NONE,  // The letter is no format.
    ENCODING_PADDING,
    ENCODING_SIGNED,
    ENCODING_UNSIGNED,
    ENCODING_POINTER,
    ENCODING_BOOL,
    ENCODING_FLOAT,
    ENCODING_CHARACTER,
    ENCODING_STRING,
    ENCODING_PASCAL_STRING,
} Encoding;

// `count` values side by side. A string is one value, however long.
typedef struct Run {
    Encoding encoding;
    char letter;
    size_t offset;
    size_t size;
    size_t count;
} Run;

// It lives in a bytes object, whose user holds a reference: packing can run code that replaces a Struct's format.
typedef struct Layout {
    ssize_t size;
    size_t value_count;
    bool is_native;
    bool is_little_endian;
    size_t run_count;
    Run runs[];
} Layout;

extern Type *struct_error_type;

ALWAYS_INLINE const Layout *as_layout(Value compiled) { return (const Layout *)bytes_data(compiled); }

// Of a format given as a bytes.
Value layout_compile(Thread *t, Value format);
// Fills the layout's `size` bytes at `out` from its `value_count` values.
Value layout_pack(Thread *t, const Layout *layout, const Value *values, char *out);
// A tuple of the values in the layout's `size` bytes at `data`.
Value layout_unpack(Thread *t, const Layout *layout, const char *data);
