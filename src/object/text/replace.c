// replace. Matches are counted first, so that the result is made at its final size.
#include "object/text/lanes.h"
#include "object/text/text.h"

// Places are found a batch at a time. The first batch is kept from the count, and only later ones are found again.
enum { BATCH_SIZE = 1024 };

typedef struct {
    Chars old, new;
    size_t count;
    size_t places[BATCH_SIZE];
} Replacement;

// One character is replaced by another, wherever it is.
static bool is_one_for_one(const Replacement *job, const Chars *chars, size_t limit) {
    return job->old.length == 1 && job->new.length == 1 && job->new.width <= chars->width &&limit >= chars->length;
}

static size_t count_matches(Replacement *job, const Chars *chars, size_t limit) {
    if (job->old.length == 0 || limit == 0) return MIN(chars->length + 1, limit);
    size_t count = chars_find_all(chars, &job->old, 0, chars->length, job->places, MIN(limit, BATCH_SIZE));
    if (count < BATCH_SIZE) return count;
    return count +
           chars_count(chars, &job->old, job->places[count - 1] + job->old.length, chars->length, limit - count);
}

ALWAYS_INLINE size_t place_of_match(Replacement *job, const Chars *chars, size_t number, size_t start) {
    if (job->old.length == 0) return number;
    if (number % BATCH_SIZE == 0 && number > 0) {
        chars_find_all(chars, &job->old, start, chars->length, job->places, BATCH_SIZE);
    }
    return job->places[number % BATCH_SIZE];
}

ALWAYS_INLINE void replace_every(int width, void *out, const void *in, size_t length, uint32_t old, uint32_t new) {
    size_t i = 0;
    for (size_t step = LANES_SIZE / width; length - i >= step; i += step) {
        Lanes lanes = lanes_load(chars_at(width, in, i));
        lanes ^= lanes_equal(width, lanes, old) & lanes_filled(width, old ^ new);
        memcpy(chars_at(width, out, i), &lanes, sizeof lanes);
    }
    for (; i < length; i++) chars_set(width, out, i, chars_get(width, in, i) == old ? new : chars_get(width, in, i));
}

ALWAYS_INLINE void write_replaced(int width, void *out, const Chars *chars, Replacement *replacement) {
    Chars text = *chars, new = replacement->new;
    size_t start = 0;
    for (size_t i = 0, count = replacement->count; i < count; i++) {
        size_t found = place_of_match(replacement, chars, i, start);
        out = chars_copy(width, chars_copy(width, out, chars_slice(text, start, found)), new);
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
    // If the length stays as it is, all that matters is whether there are any.
    bool keeps_places = is_one_for_one(&job, &text.chars, limit);
    size_t count = job.count = keeps_places ? chars_find(&text.chars, &job.old, 0, text.chars.length) >= 0
                                            : count_matches(&job, &text.chars, limit);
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
    if (keeps_places) {
        BY_WIDTH(width, replace_every, data, text.chars.data, length, chars_get(job.old.width, job.old.data, 0),
                 chars_get(job.new.width, job.new.data, 0));
    } else {
        BY_WIDTH(width, write_replaced, data, &text.chars, &job);
    }
    bool may_narrow = is_str(self) && str_char_limit(old) == max_char && str_char_limit(new) < max_char;
    bool is_too_wide = may_narrow && (length <= 1 || chars_limit(width, data, length) < max_char);
    return is_too_wide ? str_from_chars(t, width, data, length) : take(&result);
}

Value str_replace(Thread *t, Value s, Value old, Value new, ssize_t limit) {
    return replace_text(t, s, old, new, limit);
}

// Escaping a text asks for one character after another, and most of them are not there.
static bool lacks_character(Value self, Value old, Value new) {
    if (!is_exact_str(self) || !is_exact_str(old) || !is_str(new)) return false;
    if (str_length(old) != 1 || !str_is_ascii(self) || !str_is_ascii(old)) return false;
    return !ascii_str_has(self, *ascii_str_data(old));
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
