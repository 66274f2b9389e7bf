// Spelling one character with a backslash. Each function gives the end of what it wrote.
#pragma once
#include "object/ascii.h"
#include "object/text/chars.h"

enum { LONGEST_ESCAPE = sizeof "\\U0010ffff" - 1 };

ALWAYS_INLINE char *escape_write_sized(int size, char *out, uint32_t character) {
    *out++ = '\\';
    *out++ = "xuU"[size / 2];
#pragma GCC unroll 8
    for (int digit = size * 2 - 1; digit >= 0; digit--) *out++ = ascii_hex_digit(character >> digit * HEX_DIGIT_BITS);
    return out;
}

// As \xhh, \uhhhh or \Uhhhhhhhh, whichever is the shortest to fit.
ALWAYS_INLINE char *escape_write(char *out, uint32_t character) {
    return BY_WIDTH(char_width_for(character), escape_write_sized, out, character);
}

// A backslash, then the character if it is printable ASCII, or else its letter or its number.
ALWAYS_INLINE char *escape_write_briefly(char *out, uint32_t character) {
    if (character >= MAX_ASCII) return escape_write(out, character);
    uint32_t letter = character == '\n' ? 'n' : character == '\r' ? 'r' : character == '\t' ? 't' : character;
    if (letter < ' ') return escape_write(out, character);
    *out++ = '\\';
    *out++ = (char)letter;
    return out;
}
