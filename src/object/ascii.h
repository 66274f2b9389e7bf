// The classes of ASCII characters, whatever the locale. Nothing beyond ASCII is in any of them.
#pragma once
#include "base/attributes.h"

enum { ASCII_CASE_BIT = 'a' - 'A', OCTAL_BASE = 8, DECIMAL_BASE = 10, HEX_BASE = 16, HEX_DIGIT_BITS = 4 };

ALWAYS_INLINE bool ascii_is_lower(uint32_t character) { return character - 'a' <= 'z' - 'a'; }
ALWAYS_INLINE bool ascii_is_upper(uint32_t character) { return character - 'A' <= 'Z' - 'A'; }
ALWAYS_INLINE bool ascii_is_alpha(uint32_t character) { return ascii_is_lower(character | ASCII_CASE_BIT); }
ALWAYS_INLINE bool ascii_is_digit(uint32_t character) { return character - '0' <= '9' - '0'; }
ALWAYS_INLINE bool ascii_is_octal(uint32_t character) { return character - '0' <= '7' - '0'; }
ALWAYS_INLINE bool ascii_is_alphanumeric(uint32_t character) {
    return ascii_is_alpha(character) || ascii_is_digit(character);
}
ALWAYS_INLINE bool ascii_is_space(uint32_t character) { return character == ' ' || character - '\t' <= '\r' - '\t'; }
ALWAYS_INLINE bool ascii_is_printable(uint32_t character) { return character - ' ' <= '~' - ' '; }

ALWAYS_INLINE uint32_t ascii_to_lower(uint32_t character) {
    return ascii_is_upper(character) ? character + ASCII_CASE_BIT : character;
}
ALWAYS_INLINE uint32_t ascii_to_upper(uint32_t character) {
    return ascii_is_lower(character) ? character - ASCII_CASE_BIT : character;
}

// One more than the value of each hexadecimal digit, and zero for other bytes. A table costs no mispredicted branches.
extern const uint8_t ascii_hex_ranks[UINT8_MAX + 1];

// From 0 to 15, or -1.
ALWAYS_INLINE int ascii_hex_value(uint32_t character) {
    return character <= UINT8_MAX ? ascii_hex_ranks[character] - 1 : -1;
}

// The lower-case digit for the low four bits.
ALWAYS_INLINE char ascii_hex_digit(uint32_t bits) { return "0123456789abcdef"[bits % HEX_BASE]; }
