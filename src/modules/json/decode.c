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
    bool is_strict;  // Control characters may not stand in strings.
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

ALWAYS_INLINE uint32_t char_at(const Decoder *decoder, size_t index) {
    return chars_get(decoder->width, decoder->data, index);
}
ALWAYS_INLINE uint32_t peek(const Decoder *decoder) { return char_at(decoder, decoder->at); }

ALWAYS_INLINE bool skip(Decoder *decoder, uint32_t wanted) {
    bool is_there = peek(decoder) == wanted;
    decoder->at += is_there;
    return is_there;
}

ALWAYS_INLINE void skip_space(Decoder *decoder) {
    for (uint32_t c; (c = peek(decoder)) <= ' ' && (c == ' ' || c == '\n' || c == '\r' || c == '\t');) decoder->at++;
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
ALWAYS_INLINE size_t plain_end(const Decoder *decoder) {
    size_t end = decoder->at;
    if (decoder->width == 1)
        return end + json_plain_prefix((const uint8_t *)decoder->data + end, decoder->length - end, false);
    for (uint32_t c; (c = char_at(decoder, end)) >= ' ' && c != '"' && c != '\\';) end++;
    return end;
}

// With the decoder at the `u`, reads the four digits after it. Something must follow them.
static bool read_code_unit(Decoder *decoder, uint32_t *unit) {
    enum { DIGITS = 4 };
    if (decoder->at + DIGITS + 1 >= decoder->length) return false;
    *unit = 0;
    for (size_t i = 1; i <= DIGITS; i++) {
        int digit = ascii_hex_value(char_at(decoder, decoder->at + i));
        if (digit < 0) return false;
        *unit = *unit << HEX_DIGIT_BITS | (uint32_t)digit;
    }
    decoder->at += DIGITS + 1;
    return true;
}

// With the decoder just after a backslash.
static Value read_escape(Decoder *decoder, uint32_t *character) {
    static const char letters[] = JSON_ESCAPE_LETTERS;
    uint32_t letter = peek(decoder);
    if (letter != 'u') {
        const char *found = letter > 0 && letter <= MAX_ASCII ? strchr(letters, (int)letter) : NULL;
        if (!found) return refuse(decoder, "Invalid \\escape", decoder->at - 1);
        *character = (uint8_t)JSON_ESCAPED_CHARACTERS[found - letters];
        decoder->at++;
        return VALUE_NONE;
    }
    if (!read_code_unit(decoder, character)) return refuse(decoder, "Invalid \\uXXXX escape", decoder->at);
    size_t end = decoder->at;
    uint32_t low;
    if (is_high_surrogate(*character) && skip(decoder, '\\') && peek(decoder) == 'u' && read_code_unit(decoder, &low) &&
        is_low_surrogate(low)) {
        *character = surrogates_join(*character, low);
    } else {
        decoder->at = end;
    }
    return VALUE_NONE;
}

static NOINLINE Value read_escaped_string(Decoder *decoder) {
    size_t opening = decoder->at - 1;
    STR_BUILDER(out);
    for (;;) {
        size_t end = plain_end(decoder);
        str_builder_append_slice(&out, decoder->text, decoder->at, end);
        uint32_t c = char_at(decoder, end);
        decoder->at = end + 1;
        if (c == '"') return str_builder_finish(decoder->t, &out);
        if (end + (c == '\\') >= decoder->length) return refuse(decoder, "Unterminated string starting at", opening);
        if (c == '\\') {
            TRY(read_escape(decoder, &c));
        } else if (decoder->is_strict) {
            return refuse(decoder, "Invalid control character at", end);
        }
        str_builder_append_char(&out, c);
    }
}

// With the decoder just after the opening quote, and `end` from plain_end.
static Value read_string(Decoder *decoder, size_t end) {
    if (char_at(decoder, end) != '"') return read_escaped_string(decoder);
    size_t start = decoder->at;
    decoder->at = end + 1;
    return str_slice(decoder->t, decoder->text, (ssize_t)start, (ssize_t)end);
}

static bool spells(const Decoder *decoder, Value key, size_t length) {
    if (is_empty(key) || (size_t)str_length(key) != length) return false;
    const char *text = str_data(key);
    if (decoder->width == 1) return memcmp(text, decoder->data + decoder->at, length) == 0;
    for (size_t i = 0; i < length; i++) {
        if (char_at(decoder, decoder->at + i) != (uint8_t)text[i]) return false;
    }
    return true;
}

static Value read_key(Decoder *decoder) {
    enum { SPREAD = 37 };
    Thread *t = decoder->t;
    size_t end = plain_end(decoder);
    size_t length = end - decoder->at;
    size_t hash = ((length * SPREAD + peek(decoder)) * SPREAD + char_at(decoder, decoder->at + length / 2)) * SPREAD +
                  char_at(decoder, end - 1);
    Value *recent = &recent_keys[hash % RECENT_KEY_COUNT];
    if (char_at(decoder, end) == '"' && spells(decoder, *recent, length)) {
        decoder->at = end + 1;
        return retain(*recent);
    }
    OWNED Value fresh = TRY(read_string(decoder, end));
    if (is_empty(decoder->keys)) decoder->keys = TRY(dict_new(t));
    Value key = TRY(dict_set_default(t, decoder->keys, fresh, fresh));
    if (str_is_ascii(key) && str_length(key) <= LONGEST_RECENT_KEY) replace(recent, retain(key));
    return key;
}

// Numbers and words.

// Takes the digits that start `distance` characters on, if there are any there.
static bool skip_digits(Decoder *decoder, size_t distance) {
    if (!ascii_is_digit(char_at(decoder, decoder->at + distance))) return false;
    for (decoder->at += distance; ascii_is_digit(peek(decoder));) decoder->at++;
    return true;
}

static Value convert_number(const Decoder *decoder, size_t start, bool is_real) {
    Thread *t = decoder->t;
    Value parse = is_real ? decoder->scanner->parse_float : decoder->scanner->parse_int;
    bool is_usual = same(parse, value_of(is_real ? &float_type : &int_type));
    const char *digits = decoder->data + start;
    OWNED Value text = VALUE_EMPTY;
    if (!is_usual || decoder->width > 1) {
        text = TRY(str_slice(t, decoder->text, (ssize_t)start, (ssize_t)decoder->at));
        if (!is_usual) return CALL(t, parse, text);
        digits = str_data(text);
    }
    enum { DECIMAL = 10 };
    if (!is_real) return int_from_text(t, digits, decoder->at - start, DECIMAL);
    double number;
    double_scan(digits, decoder->at - start, &number);
    return float_from(t, number);
}

static Value read_number(Decoder *decoder) {
    size_t start = decoder->at;
    skip(decoder, '-');
    if (!skip(decoder, '0') && !skip_digits(decoder, 0))
        return raise_stop_iteration(decoder->t, small_int((int64_t)start));
    bool is_real = peek(decoder) == '.' && skip_digits(decoder, 1);
    if (peek(decoder) == 'e' || peek(decoder) == 'E') {
        uint32_t sign = char_at(decoder, decoder->at + 1);
        is_real |= skip_digits(decoder, sign == '+' || sign == '-' ? 2 : 1);
    }
    return convert_number(decoder, start, is_real);
}

static bool skip_word(Decoder *decoder, const char *word) {
    size_t length = 0;
    for (; word[length]; length++) {
        if (char_at(decoder, decoder->at + length) != (uint8_t)word[length]) return false;
    }
    decoder->at += length;
    return true;
}

static Value read_word(Decoder *decoder) {
    static const char *const constants[] = {"NaN", "Infinity", "-Infinity"};
    if (skip_word(decoder, "null")) return VALUE_NONE;
    if (skip_word(decoder, "true")) return VALUE_TRUE;
    if (skip_word(decoder, "false")) return VALUE_FALSE;
    for (size_t i = 0; i < COUNT_OF(constants); i++) {
        if (!skip_word(decoder, constants[i])) continue;
        return CALL(decoder->t, decoder->scanner->parse_constant, TRY(str_intern_c(decoder->t, constants[i])));
    }
    return read_number(decoder);
}

// Containers.

static Value read_value(Decoder *decoder);

// After an item: true if another follows, or false if `closing` does.
static Value has_next_item(Decoder *decoder, uint32_t closing) {
    skip_space(decoder);
    if (skip(decoder, closing)) return VALUE_FALSE;
    if (!skip(decoder, ',')) return refuse(decoder, "Expecting ',' delimiter", decoder->at);
    skip_space(decoder);
    return VALUE_TRUE;
}

static Value read_array(Decoder *decoder) {
    Thread *t = decoder->t;
    TRY(json_check_depth(t, decoder->depth++, " while decoding a JSON array from a unicode string"));
    OWNED Value list = TRY(list_new(t));
    skip_space(decoder);
    for (bool has_item = !skip(decoder, ']'); has_item; has_item = TRY_TEST(has_next_item(decoder, ']'))) {
        TRY(list_append_owned(t, list, TRY(read_value(decoder))));
    }
    decoder->depth--;
    return take(&list);
}

// Adds to a dict, or to a list of pairs.
static Value read_member(Decoder *decoder, Value members) {
    Thread *t = decoder->t;
    if (!skip(decoder, '"')) return refuse(decoder, "Expecting property name enclosed in double quotes", decoder->at);
    OWNED Value key = TRY(read_key(decoder));
    skip_space(decoder);
    if (!skip(decoder, ':')) return refuse(decoder, "Expecting ':' delimiter", decoder->at);
    skip_space(decoder);
    OWNED Value value = TRY(read_value(decoder));
    return is_exact_dict(members) ? dict_set(t, members, key, value)
                                  : list_append_owned(t, members, TRY(TUPLE(t, key, value)));
}

static Value read_object(Decoder *decoder) {
    Thread *t = decoder->t;
    TRY(json_check_depth(t, decoder->depth++, " while decoding a JSON object from a unicode string"));
    bool wants_pairs = is_given(decoder->scanner->object_pairs_hook);
    OWNED Value members = TRY(wants_pairs ? list_new(t) : dict_new(t));
    skip_space(decoder);
    for (bool has_item = !skip(decoder, '}'); has_item; has_item = TRY_TEST(has_next_item(decoder, '}'))) {
        TRY(read_member(decoder, members));
    }
    decoder->depth--;
    Value hook = wants_pairs ? decoder->scanner->object_pairs_hook : decoder->scanner->object_hook;
    return is_given(hook) ? CALL(t, hook, members) : take(&members);
}

// Raises StopIteration, with the position, if no value starts here.
static Value read_value(Decoder *decoder) {
    switch (peek(decoder)) {
        case '"': decoder->at++; return read_string(decoder, plain_end(decoder));
        case '[': decoder->at++; return read_array(decoder);
        case '{': decoder->at++; return read_object(decoder);
        case '0' ... '9': return read_number(decoder);
        default: return read_word(decoder);
    }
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
    OWNED Value string = TRY(read_string(&decoder, plain_end(&decoder)));
    return TUPLE(t, string, small_int((int64_t)decoder.at));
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
    OWNED Value value = read_value(&decoder);
    release(decoder.keys);
    return TUPLE(t, TRY(value), small_int((int64_t)decoder.at));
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
