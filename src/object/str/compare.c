// Hashing, comparing and searching strs, for C callers.
#include <limits.h>

#include "object/hash.h"
#include "object/str/allocate.h"
#include "object/unicode.h"

Hash str_compute_hash(Value s) { return as_str(s)->hash = hash_of_bytes(str_data(s), str_length(s) * str_width(s)); }

ALWAYS_INLINE bool are_exact_ascii(Value a, Value b) {
    return as_str(a)->is_ascii & as_str(a)->is_compact & as_str(b)->is_ascii & as_str(b)->is_compact;
}

// The bits in which two exact ASCII strs differ, among the eight bytes from `start`. That may lie among their fields,
// which are shifted out.
ALWAYS_INLINE uint64_t difference_at(Value a, Value b, ssize_t start) {
    uint64_t left, right;
    memcpy(&left, ascii_str_data(a) + start, sizeof left);
    memcpy(&right, ascii_str_data(b) + start, sizeof right);
    return __builtin_bswap64(left ^ right) << (MAX(-start, 0) * CHAR_BIT);
}

bool str_chars_equal(Value a, Value b) {
    enum { WORD = sizeof(uint64_t) };
    if (str_length(a) != str_length(b)) return false;
    // The lengths of keys are hard to predict, so short ones are all compared alike. The closing zero counts.
    ssize_t last = str_length(a) + 1 - WORD;
    if (LIKELY(are_exact_ascii(a, b) && last <= WORD)) {
        return !(difference_at(a, b, MIN(last, 0)) | difference_at(a, b, last));
    }
    if (str_width(a) != str_width(b)) return false;
    return same_bytes(str_data(a), str_data(b), str_length(a) * str_width(a));
}

// Eight bytes, as a number that sorts as they do.
ALWAYS_INLINE uint64_t sorting_word(const char *bytes) {
    uint64_t word;
    memcpy(&word, bytes, sizeof word);
    return __builtin_bswap64(word);
}

// For two exact ASCII strs. The last word may start among their fields, which are shifted out of it.
ALWAYS_INLINE int compare_ascii(Value a, Value b) {
    enum { WORD = sizeof(uint64_t), MOST_BY_WORDS = 4 * WORD };
    const char *left = ascii_str_data(a), *right = ascii_str_data(b);
    ssize_t length = MIN(str_length(a), str_length(b));
    int by_length = (str_length(a) > length) - (str_length(b) > length);
    for (ssize_t done = 0; done < length; done += WORD) {
        if (done == MOST_BY_WORDS) return memcmp(left + done, right + done, length - done) ?: by_length;
        ssize_t start = MIN(done, length - WORD), shift = (done - start) * CHAR_BIT;
        uint64_t left_word = sorting_word(left + start) << shift, right_word = sorting_word(right + start) << shift;
        if (left_word != right_word) return left_word < right_word ? -1 : 1;
    }
    return by_length;
}

enum { SHORT_TEXT = 16 };

ALWAYS_INLINE int compare_short_ucs2(Chars left, Chars right) {
    const uint16_t *first = left.data, *second = right.data;
    for (size_t i = 1; i < MIN(left.length, right.length); i++) {
        if (first[i] != second[i]) return first[i] - second[i];
    }
    return (left.length > right.length) - (left.length < right.length);
}

int str_compare(Value a, Value b) {
    if (LIKELY(are_exact_ascii(a, b))) return compare_ascii(a, b);
    Chars left = str_chars(a);
    Chars right = str_chars(b);
    // The first characters usually settle it. An empty str has its closing zero there, which sorts as it should.
    int order = (int)chars_get(left.width, left.data, 0) - (int)chars_get(right.width, right.data, 0);
    if (order) return order;
    if (left.width == 2 && right.width == 2 && MIN(left.length, right.length) < SHORT_TEXT) {
        return compare_short_ucs2(left, right);
    }
    return chars_compare(&left, &right);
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
    if (str_length(part) == 1 && str_is_ascii(part) && is_exact_str(s) && str_is_ascii(s)) {
        return ascii_str_has(s, *(const char *)str_data(part));
    }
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

ALWAYS_INLINE bool continues_identifier(int width, const void *data, size_t length) {
    for (size_t i = 1; i < length; i++) {
        if (!unicode_is_identifier_continue(chars_get(width, data, i))) return false;
    }
    return true;
}

bool str_is_identifier(Value s) {
    Chars chars = str_chars(s);
    return unicode_is_identifier_start(chars_get(chars.width, chars.data, 0)) &&
           BY_WIDTH(chars.width, continues_identifier, chars.data, chars.length);
}
