// isalpha, islower and their kin. In bytes, only ASCII is in any class.
#include "object/text/text.h"

ALWAYS_INLINE bool is_in_class(TextKind kind, uint32_t character, unsigned flags) {
    if (kind_is_str(kind)) return unicode_has(character, flags);
    return flags == CHAR_SPACE ? ascii_is_space(character) : character <= MAX_ASCII && unicode_has(character, flags);
}

// A bit for each of sixteen bytes that is ASCII and surely of the class.
ALWAYS_INLINE unsigned find_in_class(Lanes lanes, unsigned flags) {
    Lanes found = {0};
    if (flags & (CHAR_ALPHA | CHAR_LOWER)) found |= lanes_within(lanes, 'a', 'z');
    if (flags & (CHAR_ALPHA | CHAR_UPPER)) found |= lanes_within(lanes, 'A', 'Z');
    if (flags & (CHAR_DECIMAL | CHAR_DIGIT | CHAR_NUMERIC)) found |= lanes_within(lanes, '0', '9');
    if (flags & CHAR_SPACE) found |= lanes_within(lanes, '\t', '\r') | lanes_equal(1, lanes, ' ');
    return lanes_mask(found);
}

// Loads the next sixteen characters, if there are so many and nothing past ASCII among them can be in a class.
ALWAYS_INLINE bool load_plain(TextKind kind, const Text *text, size_t index, Lanes *lanes) {
    if ((kind != TEXT_ASCII && kind_is_str(kind)) || text->chars.length - index < LANES_SIZE) return false;
    *lanes = lanes_load(chars_at(1, text->chars.data, index));
    return true;
}

ALWAYS_INLINE bool all_in_class(TextKind kind, const Text *text, unsigned flags) {
    size_t i = 0;
    for (Lanes lanes; load_plain(kind, text, i, &lanes) && find_in_class(lanes, flags) == ALL_LANES;) i += LANES_SIZE;
    for (; i < text->chars.length; i++) {
        if (!is_in_class(kind, text_at(kind, text, i), flags)) return false;
    }
    return text->chars.length > 0;
}

Value text_is_all(Value self, unsigned flags) {
    Text text = text_view(self);
    return bool_from(BY_TEXT_KIND(text.kind, all_in_class, &text, flags));
}

ALWAYS_INLINE bool has_only_case(TextKind kind, const Text *text, unsigned wanted) {
    unsigned unwanted = (CHAR_LOWER | CHAR_UPPER | CHAR_TITLE) & ~wanted;
    bool has_wanted = false;
    size_t i = 0;
    for (Lanes lanes; load_plain(kind, text, i, &lanes); i += LANES_SIZE) {
        if (find_in_class(lanes, unwanted)) return false;
        has_wanted |= find_in_class(lanes, wanted) != 0;
    }
    for (; i < text->chars.length; i++) {
        uint32_t character = text_at(kind, text, i);
        if (is_in_class(kind, character, unwanted)) return false;
        has_wanted |= is_in_class(kind, character, wanted);
    }
    return has_wanted;
}

static Value is_in_case(Value self, unsigned wanted) {
    Text text = text_view(self);
    return bool_from(BY_TEXT_KIND(text.kind, has_only_case, &text, wanted));
}

ALWAYS_INLINE bool is_in_title_case(TextKind kind, const Text *text) {
    bool has_word = false;
    bool is_in_word = false;
    size_t i = 0;
    for (Lanes lanes; load_plain(kind, text, i, &lanes); i += LANES_SIZE) {
        unsigned letters = find_in_class(lanes, CHAR_ALPHA);
        if (find_in_class(lanes, CHAR_UPPER) != (letters & ~(letters << 1 | is_in_word))) return false;
        is_in_word = letters >> (LANES_SIZE - 1);
        has_word |= letters != 0;
    }
    for (; i < text->chars.length; i++) {
        uint32_t character = text_at(kind, text, i);
        bool is_capital = is_in_class(kind, character, CHAR_UPPER | CHAR_TITLE);
        bool is_lower = is_in_class(kind, character, CHAR_LOWER);
        if (is_in_word ? is_capital : is_lower) return false;
        is_in_word = is_capital || is_lower;
        has_word |= is_in_word;
    }
    return has_word;
}

static Value text_istitle(Thread *t, Value self, const Arg *args) {
    Text text = text_view(self);
    return bool_from(BY_TEXT_KIND(text.kind, is_in_title_case, &text));
}

static Value text_isascii(Thread *t, Value self, const Arg *args) {
    if (is_str(self)) return bool_from(str_is_ascii(self));
    Chars chars = text_view(self).chars;
    return bool_from(chars_limit(1, chars.data, chars.length) == MAX_ASCII);
}

static Value text_isalpha(Thread *t, Value self, const Arg *args) { return text_is_all(self, CHAR_ALPHA); }
static Value text_isalnum(Thread *t, Value self, const Arg *args) { return text_is_all(self, CHAR_ALPHANUMERIC); }
static Value text_isdigit(Thread *t, Value self, const Arg *args) { return text_is_all(self, CHAR_DIGIT); }
static Value text_isspace(Thread *t, Value self, const Arg *args) { return text_is_all(self, CHAR_SPACE); }
static Value text_islower(Thread *t, Value self, const Arg *args) { return is_in_case(self, CHAR_LOWER); }
static Value text_isupper(Thread *t, Value self, const Arg *args) { return is_in_case(self, CHAR_UPPER); }

const Method text_class_methods[] = {
    {"isalpha($self, /)", text_isalpha, "Whether it is all letters, and not empty."},
    {"isalnum($self, /)", text_isalnum, "Whether it is all letters and numerals, and not empty."},
    {"isdigit($self, /)", text_isdigit, "Whether it is all digits, and not empty."},
    {"isspace($self, /)", text_isspace, "Whether it is all whitespace, and not empty."},
    {"isascii($self, /)", text_isascii, "Whether it has nothing beyond ASCII."},
    {"islower($self, /)", text_islower, "Whether it has lower-case letters, and none of another case."},
    {"isupper($self, /)", text_isupper, "Whether it has upper-case letters, and none of another case."},
    {"istitle($self, /)", text_istitle, "Whether it has words, each a capital followed by lower case."},
    {0},
};
