// Decodes JSON by recursive descent. A str ends in a zero, which no rule accepts, so looking at the next
// character needs no test of bounds.
#include "modules/json/json.h"
#include "object/ascii.h"
#include "object/attribute.h"
#include "object/builtin_function.h"
#include "object/dict.h"
#include "object/exception.h"
#include "object/float.h"
#include "object/int.h"
#include "object/list.h"
#include "object/name.h"
#include "object/operations.h"
#include "object/str_builder.h"
#include "object/tuple.h"
#include "object/unicode.h"
#include "object/upcalls.h"

enum { RECENT_KEY_COUNT = 512, LONGEST_RECENT_KEY = 64 };

// The same keys come again and again. One found here costs no allocation and has been hashed already.
static Value recent_keys[RECENT_KEY_COUNT];

typedef struct Scanner {
    Object header;
    Value object_hook;
    Value object_pairs_hook;
    Value parse_float;
    Value parse_int;
    Value parse_constant;
    bool is_strict;          // Control characters may not stand in strings.
    bool has_usual_numbers;  // It parses them with `int` and `float`.
} Scanner;

typedef struct Decoder {
    Thread *t;
    const Scanner *scanner;
    Value text;
    const char *data;
    int width;
    size_t length;
    size_t at;
    bool is_strict;
    int depth;
    Value keys;  // A dict that makes equal keys one object; empty until it is needed.
} Decoder;

// The place that has been reached. It is a local variable, so that it stays in registers; `decoder->at` carries the
// index from one function to another.
typedef struct {
    const void *data;
    int width;
    size_t at;
} Cursor;

ALWAYS_INLINE Cursor cursor_of(int width, const Decoder *decoder) {
    return (Cursor){decoder->data, width, decoder->at};
}
ALWAYS_INLINE uint32_t char_at(const Cursor *c, size_t index) { return chars_get(c->width, c->data, index); }
ALWAYS_INLINE uint32_t peek(const Cursor *c) { return char_at(c, c->at); }

ALWAYS_INLINE bool skip(Cursor *c, uint32_t wanted) {
    if (peek(c) != wanted) return false;
    c->at++;
    return true;
}

ALWAYS_INLINE void skip_space(Cursor *c) {
    for (uint32_t next; (next = peek(c)) <= ' ' && (next == ' ' || next == '\n' || next == '\r' || next == '\t');) {
        c->at++;
    }
}

// Calls a function that is not inline, which reads on from `decoder->at`.
ALWAYS_INLINE Value delegate(Decoder *decoder, Cursor *c, Value (*read)(Decoder *decoder)) {
    decoder->at = c->at;
    Value result = read(decoder);
    c->at = decoder->at;
    return result;
}

static COLD Value refuse(const Decoder *decoder, const char *message, size_t position) {
    Thread *t = decoder->t;
    OWNED Value class = TRY(import_attribute(t, "json.decoder", NAME(JSONDecodeError)));
    OWNED Value text = TRY(str_from_c(t, message));
    OWNED Value error = TRY(CALL(t, class, text, decoder->text, small_int((int64_t)position)));
    return is_exception(error) ? raise_instance(t, error) : raise_with(t, &value_error_type, text);
}

// Strings.

// The index of the next quote, backslash or control character.
ALWAYS_INLINE size_t plain_end(const Decoder *decoder, const Cursor *c) {
    return json_skip_plain(c->width, c->data, c->at, decoder->length, false);
}

// With the cursor at the `u`, reads the four digits after it. Something must follow them.
ALWAYS_INLINE bool read_code_unit(const Decoder *decoder, Cursor *c, uint32_t *unit) {
    enum { DIGITS = 4 };
    if (c->at + DIGITS + 1 >= decoder->length) return false;
    int number = 0;  // Negative from the first character that is no digit.
#pragma GCC unroll 4
    for (size_t i = 1; i <= DIGITS; i++) number = number * HEX_BASE | ascii_hex_value(char_at(c, c->at + i));
    if (number < 0) return false;
    *unit = (uint32_t)number;
    c->at += DIGITS + 1;
    return true;
}

// With the cursor just after a backslash.
ALWAYS_INLINE Value read_escape(const Decoder *decoder, Cursor *c, uint32_t *character) {
#define CHARACTER_OF(letter, escaped) [letter] = (escaped),
    static const uint8_t characters[MAX_ASCII + 1] = {JSON_ESCAPES(CHARACTER_OF)['/'] = '/'};
    uint32_t letter = peek(c);
    if (letter != 'u') {
        *character = letter <= MAX_ASCII ? characters[letter] : 0;
        c->at++;
        return *character ? VALUE_NONE : refuse(decoder, "Invalid \\escape", c->at - 2);
    }
    if (!read_code_unit(decoder, c, character)) return refuse(decoder, "Invalid \\uXXXX escape", c->at);
    size_t end = c->at;
    uint32_t low;
    if (is_high_surrogate(*character) && skip(c, '\\') && peek(c) == 'u' && read_code_unit(decoder, c, &low) &&
        is_low_surrogate(low)) {
        *character = surrogates_join(*character, low);
    } else {
        c->at = end;
    }
    return VALUE_NONE;
}

// Reads up to `*count` characters of a string, and stores how many. Says whether it has passed the closing quote.
ALWAYS_INLINE Value read_characters(const Decoder *decoder, Cursor *c, size_t opening, uint32_t *out, size_t *count) {
    for (size_t i = 0, most = *count; i < most; i++) {
        uint32_t character = peek(c);
        c->at++;
        if (!json_is_plain(character, false)) {
            if (character == '"') {
                *count = i;
                return VALUE_TRUE;
            }
            if (c->at + (character == '\\') > decoder->length) {
                return refuse(decoder, "Unterminated string starting at", opening);
            }
            if (character == '\\') {
                TRY(read_escape(decoder, c, &character));
            } else if (decoder->is_strict) {
                return refuse(decoder, "Invalid control character at", c->at - 1);
            }
        }
        out[i] = character;
    }
    return VALUE_FALSE;
}

// Long plain stretches are appended as they are. What lies between them goes through a buffer.
ALWAYS_INLINE Value read_escaped(int width, Decoder *decoder) {
    enum { STRETCH = 64 };
    Cursor c = cursor_of(width, decoder);
    size_t opening = c.at - 1;
    STR_BUILDER(out);
    for (bool is_closed = false; !is_closed;) {
        size_t end = plain_end(decoder, &c), count = STRETCH;
        if (end - c.at >= LANES_SIZE) {
            str_builder_append_slice(&out, decoder->text, c.at, end);
            c.at = end;
        }
        uint32_t buffer[STRETCH];
        is_closed = TRY_TEST(read_characters(decoder, &c, opening, buffer, &count));
        str_builder_append_chars(&out, sizeof *buffer, buffer, count);
    }
    decoder->at = c.at;
    return str_builder_finish(decoder->t, &out);
}

static NOINLINE Value read_escaped_string(Decoder *decoder) { return BY_WIDTH(decoder->width, read_escaped, decoder); }

// With the cursor just after the opening quote, and `end` from plain_end.
ALWAYS_INLINE Value read_string(Decoder *decoder, Cursor *c, size_t end) {
    if (char_at(c, end) != '"') return delegate(decoder, c, read_escaped_string);
    size_t start = c->at;
    c->at = end + 1;
    const void *data = chars_at(c->width, c->data, start);
    if (c->width == 1 && str_is_ascii(decoder->text)) return ascii_str_from(decoder->t, data, end - start);
    return str_from_chars(decoder->t, c->width, data, end - start);
}

ALWAYS_INLINE bool spells(const Cursor *c, Value key, size_t length) {
    if (is_empty(key) || (size_t)str_length(key) != length) return false;
    const char *text = ascii_str_data(key);
    if (c->width == 1) return same_bytes(text, chars_at(1, c->data, c->at), length);
    for (size_t i = 0; i < length; i++) {
        if (char_at(c, c->at + i) != (uint8_t)text[i]) return false;
    }
    return true;
}

// Consumes `owned`, and gives the document's one str that equals it.
static NOINLINE Value share_key(Decoder *decoder, Value owned, Value *recent) {
    OWNED Value fresh = owned;
    if (is_empty(decoder->keys)) decoder->keys = TRY(dict_new(decoder->t));
    Value key = TRY(dict_set_default(decoder->t, decoder->keys, fresh, fresh));
    if (str_is_ascii(key) && str_length(key) <= LONGEST_RECENT_KEY) replace(recent, retain(key));
    return key;
}

ALWAYS_INLINE Value read_key(Decoder *decoder, Cursor *c) {
    enum { SPREAD = 37 };
    size_t end = plain_end(decoder, c);
    size_t length = end - c->at;
    size_t hash =
        ((length * SPREAD + peek(c)) * SPREAD + char_at(c, c->at + length / 2)) * SPREAD + char_at(c, end - 1);
    Value *recent = &recent_keys[hash % RECENT_KEY_COUNT];
    if (char_at(c, end) != '"' || !spells(c, *recent, length)) {
        return share_key(decoder, TRY(read_string(decoder, c, end)), recent);
    }
    c->at = end + 1;
    return retain(*recent);
}

// Numbers and words.

// Takes the digits that start `distance` characters on, if there are any there, and adds them to the end of `*number`.
ALWAYS_INLINE bool take_digits(Cursor *c, size_t distance, uint64_t *number) {
    if (!ascii_is_digit(char_at(c, c->at + distance))) return false;
    for (c->at += distance; ascii_is_digit(peek(c)); c->at++) *number = *number * DECIMAL_BASE + (peek(c) - '0');
    return true;
}

static NOINLINE Value convert_number(const Decoder *decoder, size_t start, size_t end, bool is_real) {
    Thread *t = decoder->t;
    Value parse = is_real ? decoder->scanner->parse_float : decoder->scanner->parse_int;
    bool is_usual = same(parse, value_of(is_real ? &float_type : &int_type));
    const char *digits = decoder->data + start;
    OWNED Value text = VALUE_EMPTY;
    if (!is_usual || decoder->width > 1) {
        text = TRY(str_slice(t, decoder->text, (ssize_t)start, (ssize_t)end));
        if (!is_usual) return CALL(t, parse, text);
        digits = str_data(text);
    }
    if (!is_real) return int_from_text(t, digits, end - start, DECIMAL_BASE);
    double number;
    double_scan(digits, end - start, &number);
    return float_from(t, number);
}

// There must be a digit, after any sign.
ALWAYS_INLINE Value read_number(const Decoder *decoder, Cursor *c) {
    // A float holds so many digits exactly, and these powers too, so their quotient is rounded correctly.
    static const double powers_of_ten[] = {1e0, 1e1, 1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                           1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15};
    size_t start = c->at;
    bool is_negative = skip(c, '-');
    uint64_t digits = 0;
    if (!skip(c, '0')) take_digits(c, 0, &digits);
    size_t point = c->at;
    bool is_real = peek(c) == '.' && take_digits(c, 1, &digits);
    if (peek(c) == 'e' || peek(c) == 'E') {
        uint32_t sign = char_at(c, c->at + 1);
        if (take_digits(c, sign == '+' || sign == '-' ? 2 : 1, &digits)) {
            return convert_number(decoder, start, c->at, true);
        }
    }
    if (c->at - start >= COUNT_OF(powers_of_ten) || !decoder->scanner->has_usual_numbers) {
        return convert_number(decoder, start, c->at, is_real);
    }
    if (!is_real) return small_int(is_negative ? -(int64_t)digits : (int64_t)digits);
    double size = (double)(int64_t)digits / powers_of_ten[c->at - point - 1];
    return float_from(decoder->t, is_negative ? -size : size);
}

ALWAYS_INLINE bool skip_word(Cursor *c, const char *word) {
    size_t length = 0;
    for (; word[length]; length++) {
        if (char_at(c, c->at + length) != (uint8_t)word[length]) return false;
    }
    c->at += length;
    return true;
}

static NOINLINE Value read_constant(Decoder *decoder) {
    static const char *const constants[] = {"NaN", "Infinity", "-Infinity"};
    Cursor c = cursor_of(decoder->width, decoder);
    for (size_t i = 0; i < COUNT_OF(constants); i++) {
        if (!skip_word(&c, constants[i])) continue;
        decoder->at = c.at;
        return CALL(decoder->t, decoder->scanner->parse_constant, TRY(str_intern_c(decoder->t, constants[i])));
    }
    return raise_stop_iteration(decoder->t, small_int((int64_t)c.at));
}

// Containers.

static Value read_array(Decoder *decoder);
static Value read_object(Decoder *decoder);

// Raises StopIteration, with the position, if no value starts here.
ALWAYS_INLINE Value read_value(Decoder *decoder, Cursor *c) {
    if (skip(c, '"')) return read_string(decoder, c, plain_end(decoder, c));
    if (ascii_is_digit(char_at(c, c->at + (peek(c) == '-')))) return read_number(decoder, c);
    if (skip(c, '{')) return delegate(decoder, c, read_object);
    if (skip(c, '[')) return delegate(decoder, c, read_array);
    if (skip_word(c, "null")) return VALUE_NONE;
    if (skip_word(c, "true")) return VALUE_TRUE;
    if (skip_word(c, "false")) return VALUE_FALSE;
    return delegate(decoder, c, read_constant);
}

// After an item: true if another follows, or false if `closing` does.
ALWAYS_INLINE Value has_next_item(const Decoder *decoder, Cursor *c, uint32_t closing) {
    skip_space(c);
    if (skip(c, closing)) return VALUE_FALSE;
    if (!skip(c, ',')) return refuse(decoder, "Expecting ',' delimiter", c->at);
    skip_space(c);
    return VALUE_TRUE;
}

ALWAYS_INLINE Value read_items(int width, Decoder *decoder, Value list) {
    Cursor c = cursor_of(width, decoder);
    skip_space(&c);
    for (bool has_item = !skip(&c, ']'); has_item; has_item = TRY_TEST(has_next_item(decoder, &c, ']'))) {
        TRY(list_append_owned(decoder->t, list, TRY(read_value(decoder, &c))));
    }
    decoder->at = c.at;
    return VALUE_NONE;
}

static Value read_array(Decoder *decoder) {
    Thread *t = decoder->t;
    TRY(json_check_depth(t, decoder->depth++, " while decoding a JSON array from a unicode string"));
    OWNED Value list = TRY(list_new(t));
    TRY(BY_WIDTH(decoder->width, read_items, decoder, list));
    decoder->depth--;
    return take(&list);
}

// Adds to a dict, or to a list of pairs.
ALWAYS_INLINE Value read_member(Decoder *decoder, Cursor *c, Value members) {
    Thread *t = decoder->t;
    if (!skip(c, '"')) return refuse(decoder, "Expecting property name enclosed in double quotes", c->at);
    OWNED Value key = TRY(read_key(decoder, c));
    skip_space(c);
    if (!skip(c, ':')) return refuse(decoder, "Expecting ':' delimiter", c->at);
    skip_space(c);
    OWNED Value value = TRY(read_value(decoder, c));
    return is_exact_dict(members) ? dict_set_hashed(t, members, key, str_hash(key), value)
                                  : list_append_owned(t, members, TRY(TUPLE(t, key, value)));
}

ALWAYS_INLINE Value read_members(int width, Decoder *decoder, Value members) {
    Cursor c = cursor_of(width, decoder);
    skip_space(&c);
    for (bool has_item = !skip(&c, '}'); has_item; has_item = TRY_TEST(has_next_item(decoder, &c, '}'))) {
        TRY(read_member(decoder, &c, members));
    }
    decoder->at = c.at;
    return VALUE_NONE;
}

static Value read_object(Decoder *decoder) {
    Thread *t = decoder->t;
    TRY(json_check_depth(t, decoder->depth++, " while decoding a JSON object from a unicode string"));
    bool wants_pairs = is_given(decoder->scanner->object_pairs_hook);
    OWNED Value members = TRY(wants_pairs ? list_new(t) : dict_new(t));
    TRY(BY_WIDTH(decoder->width, read_members, decoder, members));
    decoder->depth--;
    Value hook = wants_pairs ? decoder->scanner->object_pairs_hook : decoder->scanner->object_hook;
    return is_given(hook) ? CALL(t, hook, members) : take(&members);
}

// The interface.

static Value start_decoder(Thread *t, Decoder *decoder, Value text, ssize_t at) {
    if (!is_str(text)) return raise_error(t, &type_error_type, "first argument must be a string, not %T", text);
    *decoder = (Decoder){t,
                         .text = text,
                         .data = str_data(text),
                         .width = str_width(text),
                         .length = (size_t)str_length(text),
                         .at = (size_t)at};
    return VALUE_NONE;
}

Value json_scan_string(Thread *t, Value module, const Arg *args) {
    Decoder decoder;
    TRY(start_decoder(t, &decoder, args[0].value, args[1].index));
    if (decoder.at > decoder.length) return raise_error(t, &value_error_type, "end is out of bounds");
    decoder.is_strict = args[2].flag;
    Cursor c = cursor_of(decoder.width, &decoder);
    OWNED Value string = TRY(read_string(&decoder, &c, plain_end(&decoder, &c)));
    return TUPLE(t, string, small_int((int64_t)c.at));
}

static Value scanner_scan(Thread *t, Value self, const Arg *args) {
    Decoder decoder;
    TRY(start_decoder(t, &decoder, args[0].value, args[1].index));
    if (args[1].index < 0) return raise_error(t, &value_error_type, "idx cannot be negative");
    if (decoder.at >= decoder.length) {
        OWNED Value position = TRY(int_from(t, args[1].index));
        return raise_stop_iteration(t, position);
    }
    decoder.scanner = AS(Scanner, self);
    decoder.is_strict = decoder.scanner->is_strict;
    Cursor c = cursor_of(decoder.width, &decoder);
    OWNED Value value = read_value(&decoder, &c);
    release(decoder.keys);
    return TUPLE(t, TRY(value), small_int((int64_t)c.at));
}

static Value scanner_call(Thread *t, Value self, const Value *values, size_t count, Value names) {
    static const Method scan = {"scan_once(string, idx: index)", scanner_scan};
    static const Signature *signature;
    return method_call(t, &scan, &signature, self, values, count, names);
}

static Value scanner_new(Thread *t, Value type, const Arg *args) {
    Value context = args[0].value;
    OWNED Value scanner = TRY(object_new(t, as_type(type), 0));
    Scanner *self = AS(Scanner, scanner);
    OWNED Value strict = TRY(attribute_get(t, context, NAME(strict)));
    self->is_strict = TRY_TEST(truth_of(t, strict));
    self->object_hook = TRY(attribute_get(t, context, NAME(object_hook)));
    self->object_pairs_hook = TRY(attribute_get(t, context, NAME(object_pairs_hook)));
    self->parse_float = TRY(attribute_get(t, context, NAME(parse_float)));
    self->parse_int = TRY(attribute_get(t, context, NAME(parse_int)));
    self->parse_constant = TRY(attribute_get(t, context, NAME(parse_constant)));
    self->has_usual_numbers =
        same(self->parse_float, value_of(&float_type)) && same(self->parse_int, value_of(&int_type));
    return take(&scanner);
}

static const Member scanner_members[] = {
    {"strict", MEMBER_BOOL, offsetof(Scanner, is_strict)},
    {"object_hook", MEMBER_VALUE, offsetof(Scanner, object_hook)},
    {"object_pairs_hook", MEMBER_VALUE, offsetof(Scanner, object_pairs_hook)},
    {"parse_float", MEMBER_VALUE, offsetof(Scanner, parse_float)},
    {"parse_int", MEMBER_VALUE, offsetof(Scanner, parse_int)},
    {"parse_constant", MEMBER_VALUE, offsetof(Scanner, parse_constant)},
    {0},
};

static TypeTable scanner_table = {
    .fields = FIELDS(Scanner, object_hook, parse_constant),
    .constructor = {"make_scanner(context)", scanner_new},
    .members = scanner_members,
    .call = scanner_call,
};

STATIC_TYPE(json_scanner_type, .name = "_json.Scanner", .basic_size = sizeof(Scanner), .flags = TYPE_COLLECTED,
            .table = &scanner_table, .doc = "Decodes one JSON value, as a JSONDecoder's settings say.");
