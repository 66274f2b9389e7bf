// Numbers as text: repr, the format mini-language, and the pieces that % formatting needs.
// The digits of an int come from int_append_digits (int.h).
#pragma once
#include "base/buffer.h"
#include "object/value.h"

enum {
    DOUBLE_SHOW_SIGN = 1 << 0,         // A + before what is not negative.
    DOUBLE_ADD_DOT_ZERO = 1 << 1,      // "1.0" for "1".
    DOUBLE_ALTERNATE = 1 << 2,         // The # flag.
    DOUBLE_NO_NEGATIVE_ZERO = 1 << 3,  // The z flag.
};

// Appends `number`, correctly rounded, as the conversion e, E, f, F, g or G gives it, with its sign;
// or, for r, in the fewest digits that read back the same. The locale plays no part.
void double_append(Buffer *text, double number, char conversion, int precision, unsigned flags);

enum { DOUBLE_REPR_SIZE = 32 };
// Writes repr(number) and a NUL, and returns its length.
size_t double_repr(double number, char text[DOUBLE_REPR_SIZE]);

// __format__, for an instance of the type and a str.
Value int_format(Thread *t, Value self, Value specification);
Value float_format(Thread *t, Value self, Value specification);
Value complex_format(Thread *t, Value self, Value specification);
