// lower, upper, title and their kin. In bytes, only the ASCII letters have a case.
#include "object/str/methods.h"
#include "object/text/lanes.h"
#include "object/text/text.h"
#include "object/unicode/tables.h"

typedef enum { TO_LOWER, TO_UPPER, TO_FOLDED, TO_SWAPPED, TO_TITLE, TO_CAPITALIZED } Recasing;

// The case that a character takes, given whether it starts the text or a word, and its own case.
ALWAYS_INLINE Case target_case(Recasing recasing, bool starts_text, bool starts_word, bool is_upper) {
    switch (recasing) {
        case TO_LOWER: return CASE_LOWER;
        case TO_UPPER: return CASE_UPPER;
        case TO_FOLDED: return CASE_FOLD;
        case TO_SWAPPED: return is_upper ? CASE_LOWER : CASE_UPPER;
        case TO_TITLE: return starts_word ? CASE_TITLE : CASE_LOWER;
        default: return starts_text ? CASE_TITLE : CASE_LOWER;
    }
}

ALWAYS_INLINE uint32_t ascii_in_case(uint32_t character, Case target) {
    return target == CASE_UPPER || target == CASE_TITLE ? ascii_to_upper(character) : ascii_to_lower(character);
}

// Those of the sixteen bytes at `in` whose case must change. For a title or a capital, they must not start the text.
ALWAYS_INLINE Lanes find_changes(Recasing recasing, const uint8_t *in) {
    Lanes lanes = lanes_load(in), lower = lanes_within(lanes, 'a', 'z'), upper = lanes_within(lanes, 'A', 'Z');
    if (recasing != TO_TITLE) return recasing == TO_UPPER ? lower : recasing == TO_SWAPPED ? lower | upper : upper;
    Lanes follows_letter = lanes_within(lanes_load(in - 1) | ASCII_CASE_BIT, 'a', 'z');
    return (upper & follows_letter) | (lower & ~follows_letter);
}

ALWAYS_INLINE void recase_singly(Recasing recasing, uint8_t *out, const uint8_t *in, size_t length) {
    bool starts_word = true;
    for (size_t i = 0; i < length; i++) {
        uint8_t byte = in[i];
        out[i] = ascii_in_case(byte, target_case(recasing, i == 0, starts_word, ascii_is_upper(byte)));
        starts_word = !ascii_is_alpha(byte);
    }
}

ALWAYS_INLINE Value recase_ascii(Recasing recasing, Thread *t, const Text *text) {
    const uint8_t *in = text->chars.data;
    size_t length = text->chars.length;
    uint8_t *out;
    Value result = TRY(text_new(t, text->kind, length, MAX_ASCII, (void **)&out));
    size_t done = length <= LANES_SIZE ? length : recasing == TO_TITLE || recasing == TO_CAPITALIZED;
    recase_singly(recasing, out, in, done);
    for (; done < length; done += LANES_SIZE) {
        size_t index = MIN(done, length - LANES_SIZE);
        Lanes lanes = lanes_load(in + index) ^ (find_changes(recasing, in + index) & ASCII_CASE_BIT);
        memcpy(out + index, &lanes, sizeof lanes);
    }
    return result;
}

// Whether the nearest character from `index` in the direction of `step`, ignorable ones aside, has a case.
static bool is_next_to_cased(Chars chars, size_t index, int step) {
    for (index += step; index < chars.length; index += step) {
        uint32_t character = chars_get(chars.width, chars.data, index);
        if (!unicode_has(character, CHAR_CASE_IGNORABLE)) return unicode_has(character, CHAR_CASED);
    }
    return false;
}

ALWAYS_INLINE Value recase_unicode(Recasing recasing, Thread *t, Chars chars) {
    enum { CAPITAL_SIGMA = 0x3A3, FINAL_SIGMA = 0x3C2 };
    STR_BUILDER(out);
    str_builder_reserve(&out, chars.length, 0);
    bool starts_word = true;
    for (size_t i = 0; i < chars.length; i++) {
        uint32_t character = chars_get(chars.width, chars.data, i);
        bool is_upper = recasing == TO_SWAPPED && unicode_has(character, CHAR_UPPER);
        Case target = target_case(recasing, i == 0, starts_word, is_upper);
        if (recasing == TO_TITLE) starts_word = !unicode_has(character, CHAR_CASED);

        if (character <= MAX_ASCII) {
            str_builder_append_char(&out, ascii_in_case(character, target));
            continue;
        }
        // Nothing without a case has a mapping, and a swap leaves title case alone.
        if (!(char_record(character)->flags & (recasing == TO_SWAPPED ? CHAR_UPPER | CHAR_LOWER : CHAR_CASED))) {
            str_builder_append_char(&out, character);
            continue;
        }
        uint32_t mapped[MAX_CASE_EXPANSION];
        int count = unicode_map_case(character, target, mapped);
        if (character == CAPITAL_SIGMA && target == CASE_LOWER) {
            if (is_next_to_cased(chars, i, -1) && !is_next_to_cased(chars, i, 1)) mapped[0] = FINAL_SIGMA;
        }
        for (int j = 0; j < count; j++) str_builder_append_char(&out, mapped[j]);
    }
    return str_builder_finish(t, &out);
}

ALWAYS_INLINE Value recase(Recasing recasing, Thread *t, Value self) {
    Text text = text_view(self);
    if (kind_is_str(text.kind) && text.kind != TEXT_ASCII) return recase_unicode(recasing, t, text.chars);
    return recase_ascii(recasing, t, &text);
}

Value str_lower(Thread *t, Value s) { return recase(TO_LOWER, t, s); }

Value str_casefold(Thread *t, Value self, const Arg *args) {
    return str_is_ascii(self) ? str_lower(t, self) : recase_unicode(TO_FOLDED, t, str_chars(self));
}

static Value text_lower(Thread *t, Value self, const Arg *args) { return str_lower(t, self); }
static Value text_upper(Thread *t, Value self, const Arg *args) { return recase(TO_UPPER, t, self); }
static Value text_swapcase(Thread *t, Value self, const Arg *args) { return recase(TO_SWAPPED, t, self); }
static Value text_title(Thread *t, Value self, const Arg *args) { return recase(TO_TITLE, t, self); }
static Value text_capitalize(Thread *t, Value self, const Arg *args) { return recase(TO_CAPITALIZED, t, self); }

const Method text_case_methods[] = {
    {"lower($self, /)", text_lower, "A copy in lower case."},
    {"upper($self, /)", text_upper, "A copy in upper case."},
    {"swapcase($self, /)", text_swapcase, "A copy in which upper and lower case have changed places."},
    {"title($self, /)", text_title, "A copy in which each word starts with a capital and goes on in lower case."},
    {"capitalize($self, /)", text_capitalize, "A copy that starts with a capital and goes on in lower case."},
    {0},
};
