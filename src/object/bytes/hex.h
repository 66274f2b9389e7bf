// Bytes as hexadecimal digits, for a caller that has the room ready.
#pragma once
#include "base/attributes.h"

// Writes two digits for each byte, and returns where they end.
char *hex_write_digits(char *out, const uint8_t *bytes, size_t length);
// Reads up to `most` pairs of digits, and says how many there were before something else.
size_t hex_read_digits(uint8_t *out, const uint8_t *text, size_t most);
