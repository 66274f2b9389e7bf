// Hashing, comparing and searching strs, for C callers.
#include "object/hash.h"
#include "object/text/chars.h"
#include "object/unicode.h"

Hash str_compute_hash(Value s) { return as_str(s)->hash = hash_of_bytes(str_data(s), str_length(s) * str_width(s)); }

bool str_chars_equal(Value a, Value b) {
    if (str_length(a) != str_length(b) || str_width(a) != str_width(b)) return false;
    return same_bytes(str_data(a), str_data(b), str_length(a) * str_width(a));
}

int str_compare(Value a, Value b) {
    Chars left = str_chars(a);
    Chars right = str_chars(b);
    // The first characters usually settle it. An empty str has its closing zero there, which sorts as it should.
    int order = (int)chars_get(left.width, left.data, 0) - (int)chars_get(right.width, right.data, 0);
    return order ? order : chars_compare(&left, &right);
}

static bool chars_start_with(Chars chars, Chars prefix) {
    return prefix.length <= chars.length && chars_match_at(chars, 0, prefix);
}

bool str_equals_ascii(Value s, const char *text) {
    return str_is_ascii(s) && (size_t)str_length(s) == strlen(text) && memcmp(str_data(s), text, str_length(s)) == 0;
}

bool str_starts_with_ascii(Value s, const char *prefix) {
    return chars_start_with(str_chars(s), (Chars){prefix, strlen(prefix), 1});
}

bool str_starts_with(Value s, Value prefix) { return chars_start_with(str_chars(s), str_chars(prefix)); }

bool str_ends_with(Value s, Value suffix) {
    ssize_t start = str_length(s) - str_length(suffix);
    return start >= 0 && chars_match_at(str_chars(s), start, str_chars(suffix));
}

bool str_contains(Value s, Value part) {
    Chars chars = str_chars(s);
    Chars wanted = str_chars(part);
    return chars_find(&chars, &wanted, 0, chars.length) >= 0;
}

ssize_t str_find_char(Value s, uint32_t character, ssize_t start, ssize_t stop) {
    Chars chars = str_chars(s);
    return start > stop ? -1 : chars_find_char(&chars, character, start, stop);
}

ssize_t str_find_last_char(Value s, uint32_t character, ssize_t start, ssize_t stop) {
    Chars chars = str_chars(s);
    return start > stop ? -1 : chars_find_last_char(&chars, character, start, stop);
}

bool str_is_identifier(Value s) {
    Chars chars = str_chars(s);
    if (!unicode_is_identifier_start(chars_get(chars.width, chars.data, 0))) return false;
    for (size_t i = 1; i < chars.length; i++) {
        if (!unicode_is_identifier_continue(chars_get(chars.width, chars.data, i))) return false;
    }
    return true;
}
