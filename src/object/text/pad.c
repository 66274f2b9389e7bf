// center, ljust, rjust, zfill and expandtabs.
#include "object/text/text.h"

static Value read_fill(Thread *t, Value self, Value argument, const char *complaint, uint32_t *fill) {
    *fill = ' ';
    if (is_empty(argument)) return VALUE_NONE;
    if (!is_str(self)) {
        bool is_byte = (is_bytes(argument) || is_bytearray(argument)) && text_view(argument).chars.length == 1;
        if (!is_byte) return raise_wrong_operand(t, complaint, argument);
    } else if (!is_str(argument)) {
        return raise_wrong_operand(t, "The fill character must be a unicode character, not %s", argument);
    } else if (str_length(argument) != 1) {
        return raise_error(t, &type_error_type, "The fill character must be exactly one character long");
    }
    Text text = text_view(argument);
    *fill = text_at(text.kind, &text, 0);
    return VALUE_NONE;
}

static size_t margin_for(const Text *text, ssize_t width) {
    return width > (ssize_t)text->chars.length ? width - text->chars.length : 0;
}

static Value pad(Thread *t, const Text *text, size_t before, size_t after, uint32_t fill) {
    if (before + after == 0) return text_unchanged(t, text);
    uint32_t max_char = MAX(text_char_limit(text), fill);
    int width = char_width_for(max_char);
    void *data;
    Value result = TRY(text_new(t, text->kind, before + text->chars.length + after, max_char, &data));
    chars_fill(width, data, fill, before);
    chars_fill(width, chars_copy(width, chars_at(width, data, before), text->chars), fill, after);
    return result;
}

static Value justify(Thread *t, Value self, const Arg *args, char align, const char *complaint) {
    uint32_t fill;
    TRY(read_fill(t, self, args[1].value, complaint, &fill));
    Text text = text_view(self);
    size_t margin = margin_for(&text, args[0].index);
    // An odd margin leaves its extra character on the left if the width is odd too.
    size_t before = align == '<' ? 0 : align == '>' ? margin : margin / 2 + (margin & args[0].index & 1);
    return pad(t, &text, before, margin - before, fill);
}

#define FILL_COMPLAINT(method) method "() argument 2 must be a byte string of length 1, not %s"

static Value text_ljust(Thread *t, Value self, const Arg *args) {
    return justify(t, self, args, '<', FILL_COMPLAINT("ljust"));
}

static Value text_rjust(Thread *t, Value self, const Arg *args) {
    return justify(t, self, args, '>', FILL_COMPLAINT("rjust"));
}

static Value text_center(Thread *t, Value self, const Arg *args) {
    return justify(t, self, args, '^', FILL_COMPLAINT("center"));
}

static Value text_zfill(Thread *t, Value self, const Arg *args) {
    Text text = text_view(self);
    size_t margin = margin_for(&text, args[0].index);
    Value result = TRY(pad(t, &text, margin, 0, '0'));
    uint32_t sign = text_at(text.kind, &text, 0);
    if (margin > 0 && (sign == '+' || sign == '-')) {
        void *data = (void *)text_view(result).chars.data;
        chars_set(text.chars.width, data, margin, '0');
        chars_set(text.chars.width, data, 0, sign);
    }
    return result;
}

// Gives the length of the expanded text, and writes it to `out` unless that is NULL.
static size_t expand_tabs(const Text *text, int tab_size, void *out) {
    int width = text->chars.width;
    size_t length = 0;
    size_t line_start = 0;
    for (size_t i = 0; i < text->chars.length && length <= TEXT_MAX_LENGTH; i++) {
        uint32_t character = chars_get(width, text->chars.data, i);
        if (character == '\t') {
            size_t spaces = tab_size > 0 ? tab_size - (length - line_start) % tab_size : 0;
            if (out) chars_fill(width, chars_at(width, out, length), ' ', spaces);
            length += spaces;
            continue;
        }
        if (out) chars_set(width, out, length, character);
        length++;
        if (character == '\n' || character == '\r') line_start = length;
    }
    return length;
}

static Value text_expandtabs(Thread *t, Value self, const Arg *args) {
    Text text = text_view(self);
    if (chars_find_char(&text.chars, '\t', 0, text.chars.length) < 0) return text_unchanged(t, &text);
    void *data;
    Value result =
        TRY(text_new(t, text.kind, expand_tabs(&text, args[0].integer, NULL), text_char_limit(&text), &data));
    expand_tabs(&text, args[0].integer, data);
    return result;
}

// clang-format off
#define JUSTIFY_METHODS(space)                                           \
    {"ljust($self, width: index, fillchar=?" space ", /)", text_ljust,   \
     "Pad on the right to `width`, with `fillchar` or spaces."},         \
    {"rjust($self, width: index, fillchar=?" space ", /)", text_rjust,   \
     "Pad on the left to `width`, with `fillchar` or spaces."},          \
    {"center($self, width: index, fillchar=?" space ", /)", text_center, \
     "Pad both sides to `width`, with `fillchar` or spaces."}
// clang-format on

const Method binary_justify_methods[] = {JUSTIFY_METHODS("b' '"), {0}};

const Method text_pad_methods[] = {
    JUSTIFY_METHODS("' '"),
    {"zfill($self, width: index, /)", text_zfill, "Pad on the left to `width` with zeros, which go after any sign."},
    {"expandtabs($self, /, tabsize: int = 8)", text_expandtabs,
     "A copy in which each tab is spaces up to the next multiple of `tabsize` columns."},
    {0},
};
