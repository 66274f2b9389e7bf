// strip, removeprefix and their kin.
#include "object/text/text.h"

typedef enum { TRIM_LEFT = 1, TRIM_RIGHT = 2, TRIM_BOTH = TRIM_LEFT | TRIM_RIGHT } Sides;

// A NULL `unwanted` stands for whitespace.
ALWAYS_INLINE bool is_unwanted(TextKind kind, uint32_t character, const Chars *unwanted) {
    if (!unwanted) return text_is_space(kind, character);
    if (unwanted->length == 1) return character == chars_get(unwanted->width, unwanted->data, 0);
    return chars_find_char(unwanted, character, 0, unwanted->length) >= 0;
}

ALWAYS_INLINE Value trim(TextKind kind, Thread *t, const Text *text, Sides sides, const Chars *unwanted) {
    size_t start = 0;
    size_t stop = text->chars.length;
    while ((sides & TRIM_LEFT) && start < stop && is_unwanted(kind, text_at(kind, text, start), unwanted)) start++;
    while ((sides & TRIM_RIGHT) && start < stop && is_unwanted(kind, text_at(kind, text, stop - 1), unwanted)) stop--;
    return text_slice(kind, t, text, start, stop);
}

static Value strip(Thread *t, Value self, Value argument, Sides sides, const char *complaint) {
    if (is_none(argument)) {
        Text text = text_view(self);
        return BY_TEXT_KIND(text.kind, trim, t, &text, sides, NULL);
    }
    OPERAND(unwanted);
    TRY(operand_read(t, self, argument, complaint, &unwanted));
    Text text = text_view(self);
    return BY_TEXT_KIND(text.kind, trim, t, &text, sides, &unwanted.chars);
}

static Value text_strip(Thread *t, Value self, const Arg *args) {
    return strip(t, self, args[0].value, TRIM_BOTH, "strip arg must be None or str");
}

static Value text_lstrip(Thread *t, Value self, const Arg *args) {
    return strip(t, self, args[0].value, TRIM_LEFT, "lstrip arg must be None or str");
}

static Value text_rstrip(Thread *t, Value self, const Arg *args) {
    return strip(t, self, args[0].value, TRIM_RIGHT, "rstrip arg must be None or str");
}

static Value remove_affix(Thread *t, Value self, Value argument, Sides side, const char *complaint) {
    OPERAND(affix);
    TRY(operand_read(t, self, argument, complaint, &affix));
    Text text = text_view(self);
    if (affix.chars.length > text.chars.length) return text_unchanged(t, &text);
    size_t rest = text.chars.length - affix.chars.length;
    if (!chars_match_at(text.chars, side == TRIM_LEFT ? 0 : rest, affix.chars)) return text_unchanged(t, &text);
    return side == TRIM_LEFT ? text_part(t, &text, affix.chars.length, text.chars.length)
                             : text_part(t, &text, 0, rest);
}

static Value text_removeprefix(Thread *t, Value self, const Arg *args) {
    return remove_affix(t, self, args[0].value, TRIM_LEFT, "removeprefix() argument must be str, not %s");
}

static Value text_removesuffix(Thread *t, Value self, const Arg *args) {
    return remove_affix(t, self, args[0].value, TRIM_RIGHT, "removesuffix() argument must be str, not %s");
}

const Method text_trim_methods[] = {
    {"strip($self, chars=None, /)", text_strip, "A copy without whitespace, or any of `chars`, at either end."},
    {"lstrip($self, chars=None, /)", text_lstrip, "A copy without whitespace, or any of `chars`, at its start."},
    {"rstrip($self, chars=None, /)", text_rstrip, "A copy without whitespace, or any of `chars`, at its end."},
    {"removeprefix($self, prefix, /)", text_removeprefix, "A copy without `prefix`, if it begins with that."},
    {"removesuffix($self, suffix, /)", text_removesuffix, "A copy without `suffix`, if it ends with that."},
    {0},
};
