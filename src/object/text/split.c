// split, rsplit, splitlines and partition. No Python code runs while a list is being filled.
#include "object/list.h"
#include "object/text/lanes.h"
#include "object/text/text.h"

ALWAYS_INLINE Value add_piece(TextKind kind, Thread *t, Value pieces, const Text *text, size_t start, size_t stop) {
    return list_append_owned(t, pieces, TRY(text_slice(kind, t, text, start, stop)));
}

// An empty list with room for the pieces of most texts.
static Value new_pieces(Thread *t) {
    enum { USUAL_PIECES = 8 };
    List *list = TRY_ALLOCATE(t, list_allocate(USUAL_PIECES));
    list->length = 0;
    return value_of(list);
}

// Marks every space, or every line break, and a few other characters.
ALWAYS_INLINE Lanes find_separators(int width, Lanes lanes, bool only_line_breaks) {
    enum { NEXT_LINE = 0x85, NO_BREAK_SPACE = 0xA0, OGHAM_SPACE = 0x1680, IDEOGRAPHIC_SPACE = 0x3000 };
    enum { EN_QUAD = 0x2000, LINE_SEPARATOR = 0x2028, PARAGRAPH_SEPARATOR, MATHEMATICAL_SPACE = 0x205F };
    Lanes found = lanes_equal(width, lanes, NEXT_LINE);
    if (only_line_breaks) {
        if (width > 1) found |= lanes_between(width, lanes, LINE_SEPARATOR, PARAGRAPH_SEPARATOR);
        return found | lanes_between(width, lanes, '\n', ' ' - 1);
    }
    if (width > 1) {
        found |= lanes_equal(width, lanes, OGHAM_SPACE) | lanes_equal(width, lanes, IDEOGRAPHIC_SPACE) |
                 lanes_between(width, lanes, EN_QUAD, MATHEMATICAL_SPACE);
    }
    return found | lanes_equal(width, lanes, NO_BREAK_SPACE) | lanes_between(width, lanes, 0, ' ');
}

// Skips to the next of those; but it may stop short.
ALWAYS_INLINE size_t skip_to_separator(TextKind kind, const Text *text, size_t index, bool only_line_breaks) {
    int width = kind_width(kind);
    for (size_t step = LANES_SIZE / width; text->chars.length - index >= step; index += step) {
        Lanes lanes = lanes_load(chars_at(width, text->chars.data, index));
        unsigned mask = lanes_mask(find_separators(width, lanes, only_line_breaks));
        if (mask) return index + (size_t)__builtin_ctz(mask) / width;
    }
    return index;
}

ALWAYS_INLINE Value split_words(TextKind kind, Thread *t, Value pieces, const Text *text, size_t limit) {
    size_t length = text->chars.length;
    for (size_t start = 0;; limit--) {
        while (start < length && text_is_space(kind, text_at(kind, text, start))) start++;
        if (start == length) return VALUE_NONE;
        size_t stop = limit ? skip_to_separator(kind, text, start, false) : length;
        while (stop < length && !text_is_space(kind, text_at(kind, text, stop))) stop++;
        TRY(add_piece(kind, t, pieces, text, start, stop));
        start = stop;
    }
}

ALWAYS_INLINE Value split_at(TextKind kind, Thread *t, Value pieces, const Text *text, const Chars *separator,
                             size_t limit) {
    enum { BATCH_SIZE = 64 };
    size_t length = text->chars.length, start = 0, places[BATCH_SIZE];
    for (size_t count = BATCH_SIZE; count == BATCH_SIZE && limit > 0; limit -= count) {
        count = chars_find_all(&text->chars, separator, start, length, places, MIN(limit, BATCH_SIZE));
        for (size_t i = 0; i < count; i++) {
            TRY(add_piece(kind, t, pieces, text, start, places[i]));
            start = places[i] + separator->length;
        }
    }
    return add_piece(kind, t, pieces, text, start, length);
}

static Value split_words_backwards(Thread *t, Value pieces, const Text *text, size_t limit) {
    TextKind kind = text->kind;
    for (size_t stop = text->chars.length;; limit--) {
        while (stop > 0 && text_is_space(kind, text_at(kind, text, stop - 1))) stop--;
        if (stop == 0) return VALUE_NONE;
        size_t start = limit ? stop : 0;
        while (start > 0 && !text_is_space(kind, text_at(kind, text, start - 1))) start--;
        TRY(add_piece(kind, t, pieces, text, start, stop));
        stop = start;
    }
}

static Value split_backwards_at(Thread *t, Value pieces, const Text *text, const Chars *separator, size_t limit) {
    for (size_t stop = text->chars.length;; limit--) {
        ssize_t found = limit ? chars_find_last(&text->chars, separator, 0, stop) : -1;
        TRY(add_piece(text->kind, t, pieces, text, found < 0 ? 0 : found + separator->length, stop));
        if (found < 0) return VALUE_NONE;
        stop = found;
    }
}

static Value read_separator(Thread *t, Value self, Value argument, const char *complaint, Operand *separator) {
    TRY(operand_read(t, self, argument, complaint, separator));
    return separator->chars.length ? VALUE_NONE : raise_error(t, &value_error_type, "empty separator");
}

// A negative limit, made unsigned, is never reached.
ALWAYS_INLINE Value split(bool is_backwards, Thread *t, Value self, Value argument, size_t limit) {
    OPERAND(separator);
    if (!is_none(argument)) TRY(read_separator(t, self, argument, "must be str or None, not %s", &separator));
    Text text = text_view(self);
    OWNED Value pieces = TRY(new_pieces(t));
    if (is_backwards) {
        TRY(is_none(argument) ? split_words_backwards(t, pieces, &text, limit)
                              : split_backwards_at(t, pieces, &text, &separator.chars, limit));
        list_reverse(pieces);
    } else if (is_none(argument)) {
        TRY(BY_TEXT_KIND(text.kind, split_words, t, pieces, &text, limit));
    } else {
        TRY(BY_TEXT_KIND(text.kind, split_at, t, pieces, &text, &separator.chars, limit));
    }
    return take(&pieces);
}

Value str_split(Thread *t, Value s, Value separator, ssize_t limit) { return split(false, t, s, separator, limit); }

static Value text_split(Thread *t, Value self, const Arg *args) {
    return str_split(t, self, args[0].value, args[1].index);
}

static Value text_rsplit(Thread *t, Value self, const Arg *args) {
    return split(true, t, self, args[0].value, args[1].index);
}

ALWAYS_INLINE bool is_line_break(TextKind kind, uint32_t character) {
    return kind_is_str(kind) ? unicode_has(character, CHAR_LINE_BREAK) : character == '\n' || character == '\r';
}

ALWAYS_INLINE Value split_lines(TextKind kind, Thread *t, const Text *text, bool keep_ends) {
    OWNED Value lines = TRY(new_pieces(t));
    size_t length = text->chars.length;
    for (size_t start = 0; start < length;) {
        size_t stop = skip_to_separator(kind, text, start, true);
        while (stop < length && !is_line_break(kind, text_at(kind, text, stop))) {
            stop = skip_to_separator(kind, text, stop + 1, true);
        }
        size_t next = MIN(stop + 1, length);
        if (next < length && text_at(kind, text, stop) == '\r' && text_at(kind, text, next) == '\n') next++;
        TRY(add_piece(kind, t, lines, text, start, keep_ends ? next : stop));
        start = next;
    }
    return take(&lines);
}

static Value text_splitlines(Thread *t, Value self, const Arg *args) {
    Text text = text_view(self);
    return BY_TEXT_KIND(text.kind, split_lines, t, &text, args[0].flag);
}

static Value partition(bool is_backwards, Thread *t, Value self, Value argument) {
    OPERAND(separator);
    TRY(read_separator(t, self, argument, "must be str, not %s", &separator));
    Text text = text_view(self);
    size_t length = text.chars.length;
    bool is_mutable = text.kind == TEXT_BYTEARRAY;
    ssize_t found = (is_backwards ? chars_find_last : chars_find)(&text.chars, &separator.chars, 0, length);
    if (found >= 0) {
        size_t after = found + separator.chars.length;
        return TUPLE_OWNED(t, text_part(t, &text, 0, found),
                           is_mutable ? text_part(t, &text, found, after) : retain(argument),
                           text_part(t, &text, after, length));
    }
    Value whole = is_mutable ? text_unchanged(t, &text) : retain(self);
    Value nothing = text_part(t, &text, 0, 0);
    return TUPLE_OWNED(t, is_backwards ? nothing : whole, text_part(t, &text, 0, 0), is_backwards ? whole : nothing);
}

static Value text_partition(Thread *t, Value self, const Arg *args) { return partition(false, t, self, args[0].value); }
static Value text_rpartition(Thread *t, Value self, const Arg *args) { return partition(true, t, self, args[0].value); }

const Method text_split_methods[] = {
    {"split($self, /, sep=None, maxsplit: index = -1)", text_split,
     "The pieces between each `sep`, as a list; with no `sep`, the words between runs of whitespace.\n\n"
     "At most `maxsplit` cuts are made, from the left, unless it is negative."},
    {"rsplit($self, /, sep=None, maxsplit: index = -1)", text_rsplit, "Like split, but cut from the right."},
    {"splitlines($self, /, keepends: bool = False)", text_splitlines,
     "The lines, as a list, with their endings if `keepends` is true."},
    {"partition($self, sep, /)", text_partition,
     "What comes before the first `sep`, that, and what follows; if there is none, the whole and two empty parts."},
    {"rpartition($self, sep, /)", text_rpartition,
     "What comes before the last `sep`, that, and what follows; if there is none, two empty parts and the whole."},
    {0},
};
