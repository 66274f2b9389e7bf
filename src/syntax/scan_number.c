// Finds the end of a number and checks its form. Its value is worked out later, by the parser.
#include "syntax/scanning.h"

enum { BINARY_BASE = 2 };

static bool is_digit_of(int c, int base) { return (unsigned)ascii_hex_value(c) < (unsigned)base; }

static bool skip_byte(Tokenizer *tokenizer, char wanted) {
    bool is_there = scan_byte(tokenizer, 0) == wanted;
    tokenizer->cursor += is_there;
    return is_there;
}

// Takes groups of digits joined by single underscores. False if a digit is missing.
static bool skip_digits(Tokenizer *tokenizer, int base) {
    do {
        if (!is_digit_of(scan_byte(tokenizer, 0), base)) return false;
        while (is_digit_of(scan_byte(tokenizer, 0), base)) tokenizer->cursor++;
    } while (skip_byte(tokenizer, '_'));
    return true;
}

// Whether the text starts with a keyword that can follow a number in valid code, as in `1if x else 2`.
static bool starts_with_keyword(const char *text) {
    static const char *const whole_words[] = {"and", "else", "for", "not", "or"};
    if (text[0] == 'i') return text[1] == 'f' || text[1] == 'n' || text[1] == 's';
    for (size_t i = 0; i < COUNT_OF(whole_words); i++) {
        size_t length = strlen(whole_words[i]);
        if (strncmp(text, whole_words[i], length) == 0) return !continues_name((uint8_t)text[length]);
    }
    return false;
}

static const char invalid_literal[] = "invalid %s literal";

static TokenKind finish(Tokenizer *tokenizer, const char *form) {
    int next = scan_byte(tokenizer, 0);
    if (!continues_name(next) || next > INT8_MAX || tokenizer->options.wants_layout) return TOKEN_NUMBER;
    if (!starts_with_keyword(tokenizer_text_at(tokenizer, tokenizer->cursor))) {
        return scan_error(tokenizer, invalid_literal, form);
    }
    return scan_warn(tokenizer, invalid_literal, form) ? TOKEN_NUMBER : TOKEN_ERRORTOKEN;
}

static TokenKind scan_prefixed(Tokenizer *tokenizer, int base, const char *form) {
    tokenizer->cursor += strlen("0x");
    skip_byte(tokenizer, '_');
    bool is_complete = skip_digits(tokenizer, base);
    int next = scan_byte(tokenizer, 0);
    if (ascii_is_digit(next)) {
        tokenizer->cursor++;
        return scan_error(tokenizer, "invalid digit '%c' in %s literal", next, form);
    }
    return is_complete ? finish(tokenizer, form) : scan_error(tokenizer, invalid_literal, form);
}

// These three take their part of a decimal number if it is there, and are false if it is malformed.

static bool skip_optional_digits(Tokenizer *tokenizer) {
    return !ascii_is_digit(scan_byte(tokenizer, 0)) || skip_digits(tokenizer, DECIMAL_BASE);
}

static bool skip_fraction(Tokenizer *tokenizer) {
    return !skip_byte(tokenizer, '.') || skip_optional_digits(tokenizer);
}

static bool skip_exponent(Tokenizer *tokenizer) {
    if (ascii_to_lower(scan_byte(tokenizer, 0)) != 'e') return true;
    int next = scan_byte(tokenizer, 1);
    bool has_sign = next == '+' || next == '-';
    if (!has_sign && !ascii_is_digit(next)) return true;
    tokenizer->cursor += 1 + has_sign;
    return skip_digits(tokenizer, DECIMAL_BASE);
}

static TokenKind scan_decimal(Tokenizer *tokenizer) {
    uint32_t start = tokenizer->cursor;
    if (!skip_optional_digits(tokenizer)) return scan_error(tokenizer, invalid_literal, "decimal");
    uint32_t integer_end = tokenizer->cursor;
    if (!skip_fraction(tokenizer) || !skip_exponent(tokenizer)) {
        return scan_error(tokenizer, invalid_literal, "decimal");
    }
    if (skip_byte(tokenizer, 'j') || skip_byte(tokenizer, 'J')) return finish(tokenizer, "imaginary");
    const char *text = tokenizer_text_at(tokenizer, start);
    bool is_integer = tokenizer->cursor == integer_end && ascii_to_lower(scan_byte(tokenizer, 0)) != 'e';
    if (*text == '0' && is_integer && !tokenizer->options.wants_layout) {
        uint32_t zeros_end = start + (uint32_t)strspn(text, "0_");
        if (zeros_end < integer_end) {
            return scan_error_between(tokenizer, start, zeros_end + 1,
                                      "leading zeros in decimal integer literals are not permitted; "
                                      "use an 0o prefix for octal integers");
        }
    }
    return finish(tokenizer, "decimal");
}

TokenKind scan_number(Tokenizer *tokenizer) {
    switch (scan_byte(tokenizer, 0) == '0' ? ascii_to_lower(scan_byte(tokenizer, 1)) : 0) {
        case 'x': return scan_prefixed(tokenizer, HEX_BASE, "hexadecimal");
        case 'o': return scan_prefixed(tokenizer, OCTAL_BASE, "octal");
        case 'b': return scan_prefixed(tokenizer, BINARY_BASE, "binary");
        default: return scan_decimal(tokenizer);
    }
}
