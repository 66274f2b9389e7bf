// Finding and translating line endings, in characters of any width. Nothing here runs Python code.
#include "modules/io/newlines.h"

#include "object/str_builder.h"

static const char *const ENDINGS[] = {
    [NEWLINE_ANY] = "", [NEWLINE_LF] = "\n", [NEWLINE_CR] = "\r", [NEWLINE_CRLF] = "\r\n"};

bool newline_mode_parse(const char *argument, NewlineMode *mode) {
    *mode = NEWLINE_TRANSLATED;
    if (!argument) return true;
    for (NewlineMode candidate = NEWLINE_ANY; candidate <= NEWLINE_CRLF; candidate++) {
        if (strcmp(argument, ENDINGS[candidate]) == 0) *mode = candidate;
    }
    return *mode != NEWLINE_TRANSLATED;
}

Value newline_mode_argument(Thread *t, NewlineMode mode) {
    return mode == NEWLINE_TRANSLATED ? VALUE_NONE : str_from_c(t, ENDINGS[mode]);
}

Value newlines_rewrite(Thread *t, NewlineMode mode, Value text) {
    if (!newline_mode_rewrites(mode)) return retain(text);
    OWNED Value line_feed = str_from_char(t, '\n');
    OWNED Value ending = TRY(newline_mode_argument(t, mode));
    return str_replace(t, text, line_feed, ending, -1);
}

// The index of `wanted`, a control character, or else `stop`.
ALWAYS_INLINE size_t find_control(int width, const void *chars, size_t start, size_t stop, char wanted) {
    // Its byte is found at memchr's speed in text of any width, and is rare within other characters.
    while (start < stop) {
        const char *byte = memchr((const char *)chars + start * width, wanted, (stop - start) * width);
        if (!byte) break;
        size_t index = (size_t)(byte - (const char *)chars) >> (width / 2);
        if (chars_get(width, chars, index) == (uint32_t)wanted) return index;
        start = index + 1;
    }
    return stop;
}

static size_t find_any_ending(int width, const void *chars, size_t start, size_t stop) {
    // By windows, so that text with only one kind of ending is not searched to its end for the other at every line.
    enum { WINDOW = 256 };
    for (; start < stop; start += WINDOW) {
        size_t limit = MIN(start + WINDOW, stop);
        size_t index = find_control(width, chars, start, find_control(width, chars, start, limit, '\n'), '\r');
        if (index == limit) continue;
        bool is_pair =
            chars_get(width, chars, index) == '\r' && index + 1 < stop && chars_get(width, chars, index + 1) == '\n';
        return index + 1 + is_pair;
    }
    return 0;
}

size_t newlines_find(NewlineMode mode, int width, const void *chars, size_t start, size_t stop) {
    if (mode == NEWLINE_ANY) return find_any_ending(width, chars, start, stop);
    for (size_t from = start;;) {
        size_t index = find_control(width, chars, from, stop, mode == NEWLINE_CR ? '\r' : '\n');
        if (index == stop) return 0;
        if (mode != NEWLINE_CRLF || (index > start && chars_get(width, chars, index - 1) == '\r')) return index + 1;
        from = index + 1;
    }
}

static bool has_seen(const NewlineReader *reader, NewlineMode kind) { return reader->kinds_seen & 1 << kind; }
static void note_kind(NewlineReader *reader, NewlineMode kind) { reader->kinds_seen |= 1 << kind; }

// Notes the endings among `length` characters. If there is an `output`, it gets them translated; returns its length.
ALWAYS_INLINE size_t scan_endings(int width, NewlineReader *reader, const char *chars, size_t length, char *output) {
    size_t count = 0;
    for (size_t start = 0;;) {
        size_t stop = find_control(width, chars, start, length, '\r');
        if (!has_seen(reader, NEWLINE_LF) && find_control(width, chars, start, stop, '\n') < stop) {
            note_kind(reader, NEWLINE_LF);
        }
        if (output) memcpy(output + count * width, chars + start * width, (stop - start) * width);
        count += stop - start;
        if (stop == length) return count;

        bool is_pair = stop + 1 < length && chars_get(width, chars, stop + 1) == '\n';
        note_kind(reader, is_pair ? NEWLINE_CRLF : NEWLINE_CR);
        if (output) chars_set(width, output, count++, '\n');
        start = stop + 1 + is_pair;
    }
}

// Gives the first `length` characters of `text`, translated if need be.
static Value read_endings(Thread *t, NewlineReader *reader, Value text, size_t length) {
    int width = str_width(text);
    const char *chars = str_data(text);
    if (find_control(width, chars, 0, length, '\r') == length) {
        if (find_control(width, chars, 0, length, '\n') < length) note_kind(reader, NEWLINE_LF);
        return str_slice(t, text, 0, length);
    }
    STR_BUILDER(translated);
    if (reader->translates && !str_builder_reserve(&translated, length, str_char_limit(text))) {
        return raise_memory_error(t);
    }
    char *output = reader->translates ? translated.data : NULL;
    size_t count = width == 1 ? scan_endings(1, reader, chars, length, output)
                              : scan_endings(width, reader, chars, length, output);
    if (!output) return str_slice(t, text, 0, length);
    translated.length = count;
    return str_builder_finish(t, &translated);
}

Value newline_reader_feed(Thread *t, NewlineReader *reader, Value text, bool is_final) {
    if (reader->holds_return) {
        OWNED Value held = str_from_char(t, '\r');
        OWNED Value joined = TRY(str_concatenate(t, held, text));
        reader->holds_return = false;
        return newline_reader_feed(t, reader, joined, is_final);
    }
    size_t length = str_length(text);
    reader->holds_return = !is_final && length > 0 && str_char_at(text, length - 1) == '\r';
    return read_endings(t, reader, text, length - reader->holds_return);
}

Value newline_reader_kinds(Thread *t, const NewlineReader *reader) {
    static const NewlineMode order[] = {NEWLINE_CR, NEWLINE_LF, NEWLINE_CRLF};
    Value kinds[COUNT_OF(order)];
    size_t count = 0;
    for (size_t i = 0; i < COUNT_OF(order); i++) {
        if (has_seen(reader, order[i])) kinds[count++] = newline_mode_argument(t, order[i]);
    }
    if (count == 0) return VALUE_NONE;
    return count == 1 ? kinds[0] : tuple_from_owned(t, kinds, count);
}
