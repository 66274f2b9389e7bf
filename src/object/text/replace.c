// replace. Matches are counted first, so that the result is made at its final size.
#include "object/text/lanes.h"
#include "object/text/text.h"

// The places of the first few matches are kept from the count, and only later ones are searched for again.
enum { KEPT_PLACES = 1024 };

typedef struct {
    Chars old, new;
    size_t count, kept;
    size_t places[KEPT_PLACES];
} Replacement;

static void find_matches(Replacement *job, const Chars *chars, size_t limit) {
    size_t start = 0;
    job->count = job->kept = 0;
    // Single characters are counted faster than they are found.
    for (size_t most = job->old.length > 1 ? MIN(limit, KEPT_PLACES) : 0; job->kept < most; job->count++) {
        ssize_t found = chars_find(chars, &job->old, start, chars->length);
        if (found < 0) return;
        job->places[job->kept++] = found;
        start = found + job->old.length;
    }
    job->count += chars_count(chars, &job->old, start, chars->length, limit - job->kept);
}

ALWAYS_INLINE size_t place_of_match(const Replacement *job, const Chars *chars, size_t number, size_t start) {
    if (number < job->kept) return job->places[number];
    return job->old.length ? (size_t)chars_find(chars, &job->old, start, chars->length) : number;
}

static void replace_every_byte(uint8_t *out, const uint8_t *in, size_t length, uint8_t old, uint8_t new) {
    size_t i = 0;
    for (; length - i >= LANES_SIZE; i += LANES_SIZE) {
        Lanes lanes = lanes_load(in + i);
        lanes ^= lanes_equal(1, lanes, old) & (char)(old ^ new);
        memcpy(out + i, &lanes, sizeof lanes);
    }
    for (; i < length; i++) out[i] = in[i] == old ? new : in[i];
}

ALWAYS_INLINE void write_replaced(int width, void *out, const Chars *chars, const Replacement *replacement) {
    size_t start = 0;
    for (size_t i = 0; i < replacement->count; i++) {
        size_t found = place_of_match(replacement, chars, i, start);
        out = chars_copy(width, chars_copy(width, out, chars_slice(*chars, start, found)), replacement->new);
        start = found + replacement->old.length;
    }
    chars_copy(width, out, chars_slice(*chars, start, chars->length));
}

// A negative limit, made unsigned, is never reached.
static Value replace_text(Thread *t, Value self, Value old, Value new, size_t limit) {
    OPERAND(before);
    OPERAND(after);
    TRY(operand_read(t, self, old, "replace() argument 1 must be str, not %s", &before));
    TRY(operand_read(t, self, new, "replace() argument 2 must be str, not %s", &after));
    Text text = text_view(self);
    Replacement job;
    job.old = before.chars;
    job.new = after.chars;
    find_matches(&job, &text.chars, limit);
    size_t count = job.count;
    if (count == 0 || same(old, new)) return text_unchanged(t, &text);

    ssize_t length;
    if (__builtin_mul_overflow(count, after.chars.length, &length) ||
        __builtin_add_overflow(length, text.chars.length - count * before.chars.length, &length)) {
        return raise_error(t, &overflow_error_type, "replace %s is too long", is_str(self) ? "string" : "bytes");
    }
    uint32_t max_char = MAX(text_char_limit(&text), is_str(self) ? str_char_limit(new) : 0);
    int width = char_width_for(max_char);
    void *data;
    OWNED Value result = TRY(text_new(t, text.kind, length, max_char, &data));
    if (width == 1 && before.chars.length == 1 && after.chars.length == 1 && count < limit) {
        replace_every_byte(data, text.chars.data, length, *(const uint8_t *)before.chars.data,
                           *(const uint8_t *)after.chars.data);
    } else {
        BY_WIDTH(width, write_replaced, data, &text.chars, &job);
    }
    bool may_narrow = is_str(self) && str_char_limit(old) == max_char && str_char_limit(new) < max_char;
    return may_narrow ? str_from_chars(t, width, data, length) : take(&result);
}

Value str_replace(Thread *t, Value s, Value old, Value new, ssize_t limit) {
    return replace_text(t, s, old, new, limit);
}

// Escaping a text asks for one character after another, and most of them are not there.
static bool lacks_character(Value self, Value old, Value new) {
    if (!is_exact_str(self) || !is_exact_str(old) || !is_str(new)) return false;
    if (str_length(old) != 1 || !str_is_ascii(self) || !str_is_ascii(old)) return false;
    return !memchr(str_data(self), *(const char *)str_data(old), (size_t)str_length(self));
}

static Value text_replace(Thread *t, Value self, const Arg *args) {
    if (lacks_character(self, args[0].value, args[1].value)) return retain(self);
    return replace_text(t, self, args[0].value, args[1].value, args[2].index);
}

const Method text_replace_methods[] = {
    {"replace($self, old, new, count: index = -1, /)", text_replace,
     "A copy with `new` in place of each `old`; of only the first `count`, unless that is negative."},
    {0},
};
