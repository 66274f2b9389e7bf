// Encodes a value as JSON on one line, into a single growing string.
#include <math.h>

#include "modules/json/json.h"
#include "object/ascii.h"
#include "object/builtin_function.h"
#include "object/dict.h"
#include "object/float.h"
#include "object/int.h"
#include "object/list.h"
#include "object/name.h"
#include "object/number_format.h"
#include "object/number_text.h"
#include "object/operations.h"
#include "object/str_builder.h"
#include "object/tuple.h"
#include "object/unicode.h"

typedef struct Encoder {
    Object header;
    Value markers;  // None if cycles are not looked for.
    Value fallback;
    Value quote;
    Value indent;
    Value key_separator;
    Value item_separator;
    bool sorts_keys;
    bool skips_keys;
    bool allows_nan;
    NativeFunction *own_quote;  // What `quote` runs, if it is one of this module's functions.
} Encoder;

// A container or other object that is being encoded, on the C stack.
typedef struct Open {
    Value value;
    int depth;
    const struct Open *outer;
    const struct Open *landmark;  // The nearest of it and those outside it whose depth is a power of two.
} Open;

typedef struct Writer {
    Thread *t;
    const Encoder *encoder;
    StrBuilder *out;
} Writer;

ALWAYS_INLINE void append_ascii(StrBuilder *out, const char *text, size_t length) {
    if (!str_builder_reserve(out, length, 0)) return;
    void *end = chars_at(out->width, out->data, out->length);
    out->length += length;
    chars_copy(out->width, end, (Chars){text, length, 1});
}

ALWAYS_INLINE void append_text(StrBuilder *out, const char *text) { append_ascii(out, text, strlen(text)); }

ALWAYS_INLINE void append_separator(StrBuilder *out, Value separator) {
    if (LIKELY(str_is_ascii(separator))) {
        append_ascii(out, str_data(separator), str_length(separator));
    } else {
        str_builder_append(out, separator);
    }
}

// Strings.

enum { UNIT_DIGITS = 4, LONGEST_JSON_ESCAPE = sizeof "\\ud83d\\ude00" - 1 };

// These two write characters of `width` bytes at `index`, and give the index after them.

ALWAYS_INLINE size_t write_code_unit(int width, void *out, size_t index, uint32_t unit) {
    chars_set(width, out, index++, '\\');
    chars_set(width, out, index++, 'u');
#pragma GCC unroll 4
    for (int i = UNIT_DIGITS - 1; i >= 0; i--) {
        chars_set(width, out, index++, ascii_hex_digit(unit >> i * HEX_DIGIT_BITS));
    }
    return index;
}

ALWAYS_INLINE size_t write_escape(int width, void *out, size_t index, uint32_t character) {
#define LETTER_OF(letter, escaped) [escaped] = (letter),
    static const char letters[MAX_ASCII + 1] = {JSON_ESCAPES(LETTER_OF)};
    if (character <= MAX_ASCII && letters[character]) {
        chars_set(width, out, index, '\\');
        chars_set(width, out, index + 1, letters[character]);
        return index + 2;
    }
    if (character <= MAX_BMP) return write_code_unit(width, out, index, character);
    index = write_code_unit(width, out, index, high_surrogate_of(character));
    return write_code_unit(width, out, index, low_surrogate_of(character));
}

// Long plain stretches are appended as they are. What lies between them is spelled out in a buffer first.
ALWAYS_INLINE void append_escaped(int width, StrBuilder *out, Value string, bool only_ascii) {
    enum { STRETCH = 32 };
    const void *data = str_data(string);
    int out_width = only_ascii ? 1 : width;
    uint32_t buffer[STRETCH * LONGEST_JSON_ESCAPE];
    for (size_t at = 0, length = str_length(string); at < length;) {
        size_t end = json_skip_plain(width, data, at, length, only_ascii), count = 0;
        if (end - at >= STRETCH || end == length) {
            str_builder_append_slice(out, string, at, end);
            at = end;
        }
        for (size_t stop = MIN(at + STRETCH, length); at < stop; at++) {
            uint32_t character = chars_get(width, data, at);
            if (json_is_plain(character, only_ascii)) {
                chars_set(out_width, buffer, count++, character);
            } else {
                count = write_escape(out_width, buffer, count, character);
            }
        }
        if (only_ascii) {
            append_ascii(out, (const char *)buffer, count);
        } else if (count > 0) {
            str_builder_append_chars(out, out_width, buffer, count);
        }
    }
}

static NOINLINE void append_quoted_slowly(StrBuilder *out, Value string, bool only_ascii) {
    str_builder_append_char(out, '"');
    if (only_ascii) {
        BY_WIDTH(str_width(string), append_escaped, out, string, true);
    } else {
        BY_WIDTH(str_width(string), append_escaped, out, string, false);
    }
    str_builder_append_char(out, '"');
}

// Most strings are short and need no escape.
static void append_quoted(StrBuilder *out, Value string, bool only_ascii) {
    size_t length = str_length(string);
    bool is_short = length <= LANES_SIZE && str_is_ascii(string) && as_str(string)->is_compact;
    if (!is_short || json_find_special(1, ascii_str_tail(string), true) >> (LANES_SIZE - length)) {
        append_quoted_slowly(out, string, only_ascii);
    } else if (str_builder_reserve(out, length + 2, 0)) {
        int width = out->width;
        void *end = chars_at(width, out->data, out->length);
        out->length += length + 2;
        chars_set(width, end, 0, '"');
        chars_set(width, chars_copy(width, chars_at(width, end, 1), (Chars){ascii_str_data(string), length, 1}), 0,
                  '"');
    }
}

static Value quote(Thread *t, Value string, bool only_ascii) {
    if (!is_str(string)) return raise_error(t, &type_error_type, "first argument must be a string, not %T", string);
    STR_BUILDER(out);
    append_quoted(&out, string, only_ascii);
    return str_builder_finish(t, &out);
}

Value json_quote(Thread *t, Value module, const Arg *args) { return quote(t, args[0].value, false); }
Value json_quote_ascii(Thread *t, Value module, const Arg *args) { return quote(t, args[0].value, true); }

ALWAYS_INLINE Value write_string(const Writer *writer, Value string) {
    const Encoder *encoder = writer->encoder;
    if (encoder->own_quote) {
        append_quoted(writer->out, string, encoder->own_quote == json_quote_ascii);
        return VALUE_NONE;
    }
    OWNED Value quoted = TRY(CALL(writer->t, encoder->quote, string));
    if (!is_str(quoted)) {
        return raise_error(writer->t, &type_error_type, "encoder() must return a string, not %T", quoted);
    }
    str_builder_append(writer->out, quoted);
    return VALUE_NONE;
}

// Numbers and constants.

static bool is_scalar(Value value) { return is_int(value) || is_float(value) || is_none(value); }

static void append_small_int(StrBuilder *out, int64_t number) {
    char digits[UINT64_DECIMAL_DIGITS + 1];
    char *end = digits + sizeof digits;
    char *start = write_decimal_backward(end, (uint64_t)(number < 0 ? -number : number));
    if (number < 0) *--start = '-';
    append_ascii(out, start, (size_t)(end - start));
}

static Value append_float(Thread *t, StrBuilder *out, Value value, bool allows_nan) {
    double number = float_value(value);
    char text[DOUBLE_REPR_SIZE];
    if (isfinite(number)) {
        str_builder_append_ascii(out, text, double_repr(number, text));
    } else if (!allows_nan) {
        return raise_error(t, &value_error_type, "Out of range float values are not JSON compliant: %R", value);
    } else if (isnan(number)) {
        append_text(out, "NaN");
    } else {
        append_text(out, number > 0 ? "Infinity" : "-Infinity");
    }
    return VALUE_NONE;
}

// A subclass is written as its base would be, whatever its repr.
static Value append_scalar(Thread *t, StrBuilder *out, Value value, bool allows_nan) {
    if (is_small_int(value)) {
        append_small_int(out, small_int_value(value));
    } else if (is_float(value)) {
        return append_float(t, out, value, allows_nan);
    } else if (is_none(value)) {
        append_text(out, "null");
    } else if (is_bool(value)) {
        append_text(out, is_true(value) ? "true" : "false");
    } else {
        OWNED Value digits = TRY(int_to_text(t, value, DECIMAL_BASE));
        str_builder_append(out, digits);
    }
    return VALUE_NONE;
}

// Containers.

static Value write_compound(const Writer *writer, Value value, const Open *outer);

ALWAYS_INLINE Value write_value(const Writer *writer, Value value, const Open *outer) {
    if (is_str(value)) return write_string(writer, value);
    if (is_scalar(value)) return append_scalar(writer->t, writer->out, value, writer->encoder->allows_nan);
    return write_compound(writer, value, outer);
}

static Value write_array(const Writer *writer, const Open *open) {
    OWNED Value items = TRY(sequence_from_iterable(writer->t, open->value, NULL));
    str_builder_append_char(writer->out, '[');
    for (ssize_t i = 0; i < sequence_length(items); i++) {
        if (i > 0) append_separator(writer->out, writer->encoder->item_separator);
        OWNED Value item = retain(sequence_items(items)[i]);
        TRY(write_value(writer, item, open));
    }
    str_builder_append_char(writer->out, ']');
    return VALUE_NONE;
}

static NOINLINE Value write_scalar_key(const Writer *writer, Value key) {
    Thread *t = writer->t;
    if (!is_scalar(key)) {
        OWNED Value found = TRY(type_short_name(t, type_of(key)));
        return raise_error(t, &type_error_type, "keys must be str, int, float, bool or None, not %U", found);
    }
    STR_BUILDER(spelling);
    TRY(append_scalar(t, &spelling, key, writer->encoder->allows_nan));
    OWNED Value text = TRY(str_builder_finish(t, &spelling));
    return write_string(writer, text);
}

// The key and value are borrowed from a container that the encoding of either may change.
static Value write_member(const Writer *writer, Value lent_key, Value lent_value, const Open *open, bool *is_first) {
    const Encoder *encoder = writer->encoder;
    OWNED Value key = retain(lent_key);
    OWNED Value value = retain(lent_value);
    if (encoder->skips_keys && !is_str(key) && !is_scalar(key)) return VALUE_NONE;
    if (!*is_first) append_separator(writer->out, encoder->item_separator);
    *is_first = false;
    TRY(is_str(key) ? write_string(writer, key) : write_scalar_key(writer, key));
    append_separator(writer->out, encoder->key_separator);
    return write_value(writer, value, open);
}

static Value list_members(Thread *t, Value dict) {
    if (is_exact_dict(dict)) return dict_items(t, dict);
    OWNED Value view = TRY(CALL_METHOD(t, dict, NAME(items)));
    return list_from_iterable(t, view);
}

static Value write_listed_members(const Writer *writer, const Open *open) {
    Thread *t = writer->t;
    OWNED Value items = TRY(list_members(t, open->value));
    if (writer->encoder->sorts_keys) TRY(list_sort(t, items, VALUE_EMPTY, false));
    bool is_first = true;
    for (ssize_t i = 0; i < list_length(items); i++) {
        Value item = list_items(items)[i];
        if (!is_tuple(item) || tuple_length(item) != 2) {
            return raise_error(t, &value_error_type, "items must return 2-tuples");
        }
        TRY(write_member(writer, tuple_items(item)[0], tuple_items(item)[1], open, &is_first));
    }
    return VALUE_NONE;
}

// Sorts and writes the members of a small exact dict whose keys are all exact strs; or gives VALUE_EMPTY for another.
static NOINLINE Value write_few_sorted(const Writer *writer, const Open *open) {
    enum { FEW = 16 };
    if (!is_exact_dict(open->value) || dict_length(open->value) > FEW) return VALUE_EMPTY;
    Value members[FEW][2], key, value;
    size_t count = 0;
    for (size_t position = 0; dict_next(open->value, &position, &key, &value); count++) {
        if (!is_exact_str(key)) return VALUE_EMPTY;
        size_t place = count;
        for (; place > 0 && str_compare(key, members[place - 1][0]) < 0; place--) {
            memcpy(members[place], members[place - 1], sizeof *members);
        }
        members[place][0] = key;
        members[place][1] = value;
    }
    OWNED Value held = TRY(tuple_from_values(writer->t, (const Value *)members, 2 * count));
    bool is_first = true;
    for (size_t i = 0; i < count; i++) TRY(write_member(writer, members[i][0], members[i][1], open, &is_first));
    return VALUE_NONE;
}

static Value write_object(const Writer *writer, const Open *open) {
    str_builder_append_char(writer->out, '{');
    if (dict_length(open->value) > 0 && (writer->encoder->sorts_keys || !is_exact_dict(open->value))) {
        if (is_empty(TRY(write_few_sorted(writer, open)))) TRY(write_listed_members(writer, open));
    } else {
        bool is_first = true;
        Value key, value;
        for (size_t position = 0; dict_next(open->value, &position, &key, &value);) {
            TRY(write_member(writer, key, value, open, &is_first));
        }
    }
    str_builder_append_char(writer->out, '}');
    return VALUE_NONE;
}

// A short cycle is found at once. A long one comes back to a landmark within a few turns (Brent's method),
// so deep nesting need not be searched in full.
static bool is_already_open(Value value, const Open *open) {
    enum { NEAR = 32 };
    if (open && same(open->landmark->value, value)) return true;
    for (int i = 0; open && i < NEAR; i++, open = open->outer) {
        if (same(open->value, value)) return true;
    }
    return false;
}

static Value write_compound(const Writer *writer, Value value, const Open *outer) {
    Thread *t = writer->t;
    if (!is_none(writer->encoder->markers) && is_already_open(value, outer)) {
        return raise_error(t, &value_error_type, "Circular reference detected");
    }
    Open open = {value, outer ? outer->depth + 1 : 0, outer};
    open.landmark = outer && (open.depth & outer->depth) ? outer->landmark : &open;
    TRY(json_check_depth(t, open.depth, " while encoding a JSON object"));
    if (is_list(value) || is_tuple(value)) return write_array(writer, &open);
    if (is_dict(value)) return write_object(writer, &open);
    OWNED Value substitute = TRY(CALL(t, writer->encoder->fallback, value));
    return write_value(writer, substitute, &open);
}

// The interface.

static Value encoder_encode(Thread *t, Value self, const Arg *args) {
    STR_BUILDER(out);
    TRY(write_value(&(Writer){t, AS(Encoder, self), &out}, args[0].value, NULL));
    return TUPLE_OWNED(t, str_builder_finish(t, &out));
}

static Value encoder_call(Thread *t, Value self, const Value *values, size_t count, Value names) {
    static const Method encode = {"_iterencode(obj, _current_indent_level: index)", encoder_encode};
    static const Signature *signature;
    return method_call(t, &encode, &signature, self, values, count, names);
}

static Value encoder_new(Thread *t, Value type, const Arg *args) {
    enum { MARKERS, FALLBACK, QUOTE, INDENT, KEY_SEPARATOR, ITEM_SEPARATOR, SORT_KEYS, SKIP_KEYS, ALLOW_NAN };
    Value markers = args[MARKERS].value;
    if (!is_none(markers) && !is_dict(markers)) {
        return raise_error(t, &type_error_type, "make_encoder() argument 1 must be dict or None, not %T", markers);
    }
    Value encoder = TRY(object_new(t, as_type(type), 0));
    Encoder *self = AS(Encoder, encoder);
    self->markers = retain(markers);
    self->fallback = retain(args[FALLBACK].value);
    self->quote = retain(args[QUOTE].value);
    self->indent = retain(args[INDENT].value);
    self->key_separator = retain(args[KEY_SEPARATOR].value);
    self->item_separator = retain(args[ITEM_SEPARATOR].value);
    self->sorts_keys = args[SORT_KEYS].flag;
    self->skips_keys = args[SKIP_KEYS].flag;
    self->allows_nan = args[ALLOW_NAN].flag;
    NativeFunction *function =
        has_type(self->quote, &builtin_function_type) ? AS(BuiltinFunction, self->quote)->function : NULL;
    if (function == json_quote || function == json_quote_ascii) self->own_quote = function;
    return encoder;
}

static const Member encoder_members[] = {
    {"markers", MEMBER_VALUE, offsetof(Encoder, markers)},
    {"default", MEMBER_VALUE, offsetof(Encoder, fallback)},
    {"encoder", MEMBER_VALUE, offsetof(Encoder, quote)},
    {"indent", MEMBER_VALUE, offsetof(Encoder, indent)},
    {"key_separator", MEMBER_VALUE, offsetof(Encoder, key_separator)},
    {"item_separator", MEMBER_VALUE, offsetof(Encoder, item_separator)},
    {"sort_keys", MEMBER_BOOL, offsetof(Encoder, sorts_keys)},
    {"skipkeys", MEMBER_BOOL, offsetof(Encoder, skips_keys)},
    {0},
};

static TypeTable encoder_table = {
    .fields = FIELDS(Encoder, markers, item_separator),
    .constructor = {"make_encoder(markers, default, encoder, indent, key_separator: str, item_separator: str, "
                    "sort_keys: bool, skipkeys: bool, allow_nan: bool)",
                    encoder_new},
    .members = encoder_members,
    .call = encoder_call,
};

STATIC_TYPE(json_encoder_type, .name = "_json.Encoder", .basic_size = sizeof(Encoder), .flags = TYPE_COLLECTED,
            .table = &encoder_table, .doc = "Encodes a value as a tuple of pieces of JSON text.");
