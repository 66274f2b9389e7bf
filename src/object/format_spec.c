// Parsing the format specification mini-language, and what it means for a str.
#include "object/format_spec.h"

#include "object/error.h"
#include "object/operations.h"
#include "object/str/markup.h"
#include "object/text/chars.h"

typedef struct {
    Chars chars;
    size_t position;
} Cursor;

// Zero past the end.
static uint32_t peek(const Cursor *cursor, size_t ahead) {
    size_t index = cursor->position + ahead;
    return index < cursor->chars.length ? chars_get(cursor->chars.width, cursor->chars.data, index) : 0;
}

static bool accept(Cursor *cursor, char character) {
    if (peek(cursor, 0) != (uint32_t)character) return false;
    cursor->position++;
    return true;
}

static bool is_alignment(uint32_t character) {
    return character == '<' || character == '>' || character == '^' || character == '=';
}

static void read_alignment_and_flags(Cursor *cursor, FormatSpec *spec) {
    bool has_fill = is_alignment(peek(cursor, 1));
    if (has_fill) {
        spec->fill = peek(cursor, 0);
        cursor->position++;
    }
    bool has_alignment = is_alignment(peek(cursor, 0));
    if (has_alignment) {
        spec->align = (char)peek(cursor, 0);
        cursor->position++;
    }
    uint32_t sign = peek(cursor, 0);
    if (accept(cursor, '+') || accept(cursor, '-') || accept(cursor, ' ')) spec->sign = (char)sign;
    spec->no_negative_zero = accept(cursor, 'z');
    spec->alternate = accept(cursor, '#');
    if (!has_fill && accept(cursor, '0')) {
        spec->fill = '0';
        if (!has_alignment && spec->align == '>') spec->align = '=';
    }
}

static Value read_grouping(Thread *t, Cursor *cursor, FormatSpec *spec) {
    bool has_comma = accept(cursor, ',');
    bool has_underscore = accept(cursor, '_');
    if (has_underscore && (has_comma || peek(cursor, 0) == ',')) {
        return raise_error(t, &value_error_type, "Cannot specify both ',' and '_'.");
    }
    spec->grouping = has_comma ? ',' : has_underscore ? '_' : '\0';
    return VALUE_NONE;
}

static bool is_shown_plainly(uint32_t type) { return type > ' ' && type <= MAX_ASCII; }

static Value check_grouping(Thread *t, const FormatSpec *spec) {
    const char *allowed = spec->grouping == '_' ? "deEfFgG%boxX" : "deEfFgG%";
    if (spec->type <= MAX_ASCII && strchr(allowed, (int)spec->type)) return VALUE_NONE;
    return raise_error(
        t, &value_error_type,
        is_shown_plainly(spec->type) ? "Cannot specify '%c' with '%c'." : "Cannot specify '%c' with '\\x%x'.",
        spec->grouping, spec->type);
}

static NOINLINE Value parse(Thread *t, Value subject, Value specification, uint32_t default_type, char default_align,
                            FormatSpec *spec) {
    *spec = (FormatSpec){.fill = ' ', .align = default_align, .precision = -1, .type = default_type};
    Cursor cursor = {str_chars(specification)};
    read_alignment_and_flags(&cursor, spec);
    TRY(markup_read_number(t, &cursor.chars, &cursor.position, &spec->width));
    TRY(read_grouping(t, &cursor, spec));
    if (accept(&cursor, '.')) {
        TRY(markup_read_number(t, &cursor.chars, &cursor.position, &spec->precision));
        if (spec->precision < 0) return raise_error(t, &value_error_type, "Format specifier missing precision");
    }
    size_t left = cursor.chars.length - cursor.position;
    if (left > 1) {
        return raise_error(t, &value_error_type, "Invalid format specifier '%U' for object of type '%T'", specification,
                           subject);
    }
    if (left == 1) spec->type = peek(&cursor, 0);
    return spec->grouping ? check_grouping(t, spec) : VALUE_NONE;
}

// A program has few specifications, and most are constants, so the recent ones are known by their identity.
Value format_spec_parse(Thread *t, Value subject, Value specification, uint32_t default_type, char default_align,
                        FormatSpec *spec) {
    enum { RECENT_COUNT = 31, LONGEST_RECENT = 16 };
    static struct Recent {
        Value text;
        uint32_t default_type;
        char default_align;
        FormatSpec spec;
    } recents[RECENT_COUNT];
    struct Recent *recent = &recents[(uint32_t)(specification.bits + default_type) % RECENT_COUNT];
    if (same(recent->text, specification) && recent->default_type == default_type &&
        recent->default_align == default_align) {
        *spec = recent->spec;
        return VALUE_NONE;
    }
    TRY(parse(t, subject, specification, default_type, default_align, spec));
    if (!is_exact_str(specification) || str_length(specification) > LONGEST_RECENT) return VALUE_NONE;
    release(recent->text);
    *recent = (struct Recent){retain(specification), default_type, default_align, *spec};
    return VALUE_NONE;
}

Value format_spec_raise_unknown_type(Thread *t, const FormatSpec *spec, Value subject) {
    return raise_error(t, &value_error_type,
                       is_shown_plainly(spec->type) ? "Unknown format code '%c' for object of type '%T'"
                                                    : "Unknown format code '\\x%x' for object of type '%T'",
                       spec->type, subject);
}

Padding format_spec_padding(const FormatSpec *spec, size_t length) {
    size_t margin = MAX(spec->width - (ssize_t)length, 0);
    size_t before = spec->align == '<' ? 0 : spec->align == '^' ? margin / 2 : margin;
    return (Padding){before, margin - before};
}

// The part of the specification that makes no sense for a str, or NULL.
static const char *find_numeric_part(const FormatSpec *spec) {
    if (spec->sign) return spec->sign == ' ' ? "Space" : "Sign";
    if (spec->no_negative_zero) return "Negative zero coercion (z)";
    if (spec->alternate) return "Alternate form (#)";
    return spec->align == '=' ? "'=' alignment" : NULL;
}

Value str_apply_format(Thread *t, Value s, Value specification) {
    if (is_empty(specification) || str_length(specification) == 0) return str_of(t, s);
    FormatSpec spec;
    TRY(format_spec_parse(t, s, specification, 's', '<', &spec));
    if (spec.type != 's') return format_spec_raise_unknown_type(t, &spec, s);
    const char *misfit = find_numeric_part(&spec);
    if (misfit) return raise_error(t, &value_error_type, "%s not allowed in string format specifier", misfit);

    ssize_t length = spec.precision < 0 ? str_length(s) : MIN(str_length(s), spec.precision);
    if (spec.width <= length) return str_slice(t, s, 0, length);
    Padding padding = format_spec_padding(&spec, length);
    STR_BUILDER(out);
    str_builder_append_repeated(&out, spec.fill, padding.before);
    str_builder_append_slice(&out, s, 0, length);
    str_builder_append_repeated(&out, spec.fill, padding.after);
    return str_builder_finish(t, &out);
}
