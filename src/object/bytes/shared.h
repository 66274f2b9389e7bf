// What bytes and bytearray have in common, beyond what they share with str.
#pragma once
#include "object/text/text.h"

// The `populate`, `compare`, `concatenate`, `repeat` and `contains` of both types.
Value binary_populate(Thread *t, Type *type, Value dict);
Value binary_compare(Thread *t, Value self, Value other, CompareOp op);
Value binary_concatenate(Thread *t, Value self, Value other);
Value binary_repeat(Thread *t, Value self, ssize_t times);
Value binary_contains(Thread *t, Value self, Value part);

NativeFunction binary_hex, binary_fromhex;

// The constructors' parameters.
#define BINARY_SOURCE "source=?, encoding: str = ?, errors: str = ?)"
// Their handling of a source that is missing or is a str: a bytes, or VALUE_EMPTY if the source is anything else.
Value binary_from_text_source(Thread *t, const Arg *args);
// Stores the source's value if it is a count of zero bytes, and -1 if it is not an integer.
Value binary_read_count(Thread *t, Value source, ssize_t *count);
// Under -b, warns that str() of a `type_name` gives its repr.
Value binary_warn_of_str(Thread *t, const char *type_name);

// An exact list or tuple itself, or else an iterator. `complaint` is for what is not iterable; see raise_wrong_operand.
Value bytes_open_items(Thread *t, Value source, const char *complaint);
// A bytes of the ints that the former gave. `complaint` is for one that is not a byte.
Value bytes_from_items(Thread *t, Value items, const char *complaint);
