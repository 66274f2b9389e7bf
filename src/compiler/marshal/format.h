// The marshal format. A value is a tag byte and then its contents; numbers are little-endian and counts take four
// bytes, except in the short forms. A value whose tag has MARSHAL_REMEMBERED may be named later by a reference,
// which counts such values in the order in which their tags appear.
#pragma once
#include "compiler/marshal.h"

enum {
    MARSHAL_END_OF_DICT = '0',
    MARSHAL_NONE = 'N',
    MARSHAL_FALSE = 'F',
    MARSHAL_TRUE = 'T',
    MARSHAL_STOP_ITERATION = 'S',
    MARSHAL_ELLIPSIS = '.',
    MARSHAL_INT32 = 'i',
    MARSHAL_INT64 = 'I',    // No longer written.
    MARSHAL_BIG_INT = 'l',  // A signed count of digits, each of two bytes.
    MARSHAL_FLOAT_TEXT = 'f',
    MARSHAL_FLOAT = 'g',
    MARSHAL_COMPLEX_TEXT = 'x',
    MARSHAL_COMPLEX = 'y',
    MARSHAL_BYTES = 's',
    MARSHAL_UTF8 = 'u',
    MARSHAL_UTF8_INTERNED = 't',
    MARSHAL_ASCII = 'a',
    MARSHAL_ASCII_INTERNED = 'A',
    MARSHAL_SHORT_ASCII = 'z',
    MARSHAL_SHORT_ASCII_INTERNED = 'Z',
    MARSHAL_TUPLE = '(',
    MARSHAL_SHORT_TUPLE = ')',
    MARSHAL_LIST = '[',
    MARSHAL_DICT = '{',
    MARSHAL_SET = '<',
    MARSHAL_FROZENSET = '>',
    MARSHAL_CODE = 'c',
    MARSHAL_REFERENCE = 'r',
    MARSHAL_HELD = 'h',  // The next of the objects that dormant code holds. It is never in a file.
    MARSHAL_REMEMBERED = 0x80,
};

enum { MARSHAL_DIGIT_BITS = 15, MARSHAL_MOST_DEPTH = 2000 };
// The version that brought each feature.
enum { VERSION_BINARY_FLOATS = 2, VERSION_REFERENCES = 3, VERSION_SHORT_FORMS = 4 };
