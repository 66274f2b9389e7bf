// Making strs: from characters, from parts of other strs, and by adding to one in place.
#include "object/codec.h"
#include "object/str/allocate.h"

Value str_new(Thread *t, size_t length, uint32_t max_char) {
    if (length == 0) return retain(EMPTY_STR);
    if (length > TEXT_MAX_LENGTH) return raise_memory_error(t);
    return str_allocate(t, length, max_char);
}

// A text keeps to a few hundred characters, so the str of one is usually at hand, and already hashed.
Value str_from_wide_char(Thread *t, uint32_t character) {
    enum { RECENT_COUNT = 1024 };
    static struct {
        uint32_t character;
        Value str;
    } recents[RECENT_COUNT];
    __auto_type recent = &recents[character % RECENT_COUNT];
    if (recent->character != character) {
        Value made = TRY(str_allocate(t, 1, character));
        chars_set(char_width_for(character), (WideStr *)as_str(made) + 1, 0, character);
        recent->character = character;
        replace(&recent->str, made);
    }
    return retain(recent->str);
}

Value str_from_ascii(Thread *t, const char *text, size_t length) { return ascii_str_from(t, text, length); }

Value str_from_chars(Thread *t, int width, const void *data, size_t length) {
    if (length <= 1) return length ? str_from_char(t, chars_get(width, data, 0)) : retain(EMPTY_STR);
    Value result = TRY(str_allocate(t, length, chars_limit(width, data, length)));
    chars_copy(str_width(result), str_data(result), (Chars){data, length, width});
    return result;
}

Value str_from_word(Thread *t, int width, const void *data, size_t length) {
    enum { RECENT_COUNT = 256, LONGEST_RECENT = 32, SPREAD = 37 };
    static Value recents[RECENT_COUNT];
    if (width > 1 || length <= 1 || length > LONGEST_RECENT) return str_from_chars(t, width, data, length);
    const uint8_t *bytes = data;
    size_t hash =
        (((length * SPREAD + bytes[0]) * SPREAD + bytes[1]) * SPREAD + bytes[length / 2]) * SPREAD + bytes[length - 1];
    Value *recent = &recents[hash % RECENT_COUNT];
    if (is_empty(*recent) || (size_t)str_length(*recent) != length || !same_bytes(str_data(*recent), data, length)) {
        OWNED Value word = TRY(str_from_chars(t, width, data, length));
        Value interned = str_find_interned(word);
        replace(recent, is_empty(interned) ? take(&word) : retain(interned));
    }
    return retain(*recent);
}

Value str_from_utf8(Thread *t, const char *text, size_t size) { return utf8_to_str(t, text, size, NULL, NULL); }
Value str_from_c(Thread *t, const char *text) { return str_from_utf8(t, text, strlen(text)); }

Value str_exact(Thread *t, Value s) {
    return is_exact_str(s) ? retain(s) : str_from_chars(t, str_width(s), str_data(s), str_length(s));
}

Value str_slice(Thread *t, Value s, ssize_t start, ssize_t stop) {
    if (stop <= start) return retain(EMPTY_STR);
    if (stop - start == str_length(s) && is_exact_str(s)) return retain(s);
    if (LIKELY(str_is_ascii(s))) return ascii_str_from(t, (const char *)str_data(s) + start, stop - start);
    return str_from_chars(t, str_width(s), chars_at(str_width(s), str_data(s), start), stop - start);
}

Value str_concatenate(Thread *t, Value left, Value right) {
    size_t left_length = str_length(left);
    size_t right_length = str_length(right);
    if (left_length == 0) return str_exact(t, right);
    if (right_length == 0) return str_exact(t, left);
    if (LIKELY(str_is_ascii(left) && str_is_ascii(right))) {
        Value result = TRY(str_allocate(t, left_length + right_length, MAX_ASCII));
        copy_bytes(ascii_str_data(result), str_data(left), left_length);
        copy_bytes(ascii_str_data(result) + left_length, str_data(right), right_length);
        return result;
    }
    Value result = TRY(str_allocate(t, left_length + right_length, MAX(str_char_limit(left), str_char_limit(right))));
    int width = str_width(result);
    chars_copy(width, chars_copy(width, str_data(result), str_chars(left)), str_chars(right));
    return result;
}

// Whether nothing could tell if the str were changed, to hold `addition` as well.
static bool can_extend(Value s, Value addition) {
    if (as_object(s)->count != 1 || !is_exact_str(s) || same(s, addition)) return false;
    if (str_is_ascii(s)) return str_is_ascii(addition);
    return str_width(addition) <= str_width(s) && !AS(WideStr, s)->utf8;
}

Value str_lengthen(Thread *t, Value *s, size_t added) {
    enum { SPARE_FRACTION = 4 };
    Str *str = as_str(*s);
    size_t length = str->length + added;
    if (added > str->spare) {
        size_t spare = MIN(length / SPARE_FRACTION, UINT32_MAX);
        size_t size = str_header_size(str_char_limit(*s)) + (length + spare + 1) * str->width;
        str = TRY_ALLOCATE(t, memory_resize(str, size));
        str->spare = spare;
        *s = value_of(str);
    } else {
        str->spare -= added;
    }
    chars_set(str->width, str_data(*s), length, 0);
    str->length = (ssize_t)length;
    str->hash = HASH_UNKNOWN;
    return VALUE_NONE;
}

Value str_append(Thread *t, Value *left, Value right) {
    // A short str is copied: that is as quick, and most are extended only once.
    enum { SHORTEST_WITH_SPARE = 64 };
    size_t kept = str_length(*left), added = str_length(right);
    if (kept + added < SHORTEST_WITH_SPARE || !can_extend(*left, right)) {
        replace(left, TRY(str_concatenate(t, *left, right)));
        return VALUE_NONE;
    }
    TRY(str_lengthen(t, left, added));
    chars_copy(str_width(*left), chars_at(str_width(*left), str_data(*left), kept), str_chars(right));
    return VALUE_NONE;
}

Value str_repeat(Thread *t, Value s, ssize_t times) {
    if (times == 1) return str_exact(t, s);
    ssize_t length;
    if (__builtin_mul_overflow(str_length(s), MAX(times, 0), &length)) {
        return raise_error(t, &overflow_error_type, "repeated string is too long");
    }
    Value result = TRY(str_new(t, length, str_char_limit(s)));
    if (length == 0) return result;
    chars_copy(str_width(s), str_data(result), str_chars(s));
    bytes_replicate(str_data(result), str_length(s) * str_width(s), length * str_width(s));
    return result;
}

static Value join_ascii(Thread *t, Chars separator, const Value *values, size_t count, size_t length) {
    Value result = TRY(str_allocate(t, length, MAX_ASCII));
    char *end = ascii_str_data(result);
    for (size_t i = 0; i < count; i++) {
        if (i > 0 && separator.length) {
            copy_bytes(end, separator.data, separator.length);
            end += separator.length;
        }
        size_t size = str_length(values[i]);
        copy_bytes(end, str_data(values[i]), size);
        end += size;
    }
    return result;
}

Value str_join_values(Thread *t, Value separator, const Value *values, size_t count) {
    if (count == 1 && is_exact_str(values[0])) return retain(values[0]);
    if (is_empty(separator) || count <= 1) separator = EMPTY_STR;
    Chars between = str_chars(separator);
    uint32_t limit = str_char_limit(separator);
    size_t length = 0;
    for (size_t i = 0; i < count; i++) {
        if (UNLIKELY(!is_str(values[i]))) {
            return raise_error(t, &type_error_type, "sequence item %zu: expected str instance, %T found", i, values[i]);
        }
        length += str_length(values[i]) + between.length;
        if (UNLIKELY(length > TEXT_MAX_LENGTH)) return raise_memory_error(t);
        if (!str_is_ascii(values[i])) limit = MAX(limit, str_char_limit(values[i]));
    }
    length -= between.length;
    if (length == 0) return retain(EMPTY_STR);
    if (LIKELY(limit == MAX_ASCII)) return join_ascii(t, between, values, count, length);

    Value result = TRY(str_allocate(t, length, limit));
    int width = str_width(result);
    void *end = str_data(result);
    for (size_t i = 0; i < count; i++) {
        if (i > 0 && between.length) end = chars_copy(width, end, between);
        end = chars_copy(width, end, str_chars(values[i]));
    }
    return result;
}
