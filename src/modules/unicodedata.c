// The unicodedata module. Its functions are also the methods of `ucd_3_2_0`, which IDNA uses: there, a character that
// Unicode 3.2 lacked is unassigned, and any other has today's properties.
#include <strings.h>

#include "object/bytes.h"
#include "object/error.h"
#include "object/float.h"
#include "object/heap.h"
#include "object/module.h"
#include "object/str_builder.h"
#include "object/unicode.h"
#include "object/unicode/tables.h"

extern Type old_database_type;

static bool is_old(Value self) { return has_type(self, &old_database_type); }

// `argument_name` is how an error refers to the argument.
static Value read_character(Thread *t, Value self, Value argument, const char *argument_name, uint32_t *character) {
    enum { NEVER_ASSIGNED = 0xFFFF };
    if (!is_str(argument) || str_length(argument) != 1) {
        raise_error(t, &type_error_type, "%s must be a unicode character, not %s", argument_name,
                    is_none(argument) ? "None" : type_name_of(argument));
        return VALUE_ERROR;
    }
    *character = str_char_at(argument, 0);
    if (is_old(self) && !unicode_properties(*character)->is_in_version_3_2) *character = NEVER_ASSIGNED;
    return VALUE_NONE;
}

static Value fall_back(Thread *t, Value fallback, const char *complaint) {
    return is_empty(fallback) ? raise_error(t, &value_error_type, "%s", complaint) : retain(fallback);
}

static Value data_decimal(Thread *t, Value self, const Arg *args) {
    uint32_t character;
    TRY(read_character(t, self, args[0].value, "decimal() argument 1", &character));
    int digit = unicode_decimal_value(character);
    return digit < 0 ? fall_back(t, args[1].value, "not a decimal") : small_int(digit);
}

static Value data_digit(Thread *t, Value self, const Arg *args) {
    uint32_t character;
    TRY(read_character(t, VALUE_NONE, args[0].value, "digit() argument 1", &character));
    int digit = unicode_digit_value(character);
    return digit < 0 ? fall_back(t, args[1].value, "not a digit") : small_int(digit);
}

static Value data_numeric(Thread *t, Value self, const Arg *args) {
    uint32_t character;
    TRY(read_character(t, self, args[0].value, "numeric() argument 1", &character));
    unsigned number = unicode_properties(character)->numeric;
    return number ? float_from(t, numeric_values[number]) : fall_back(t, args[1].value, "not a numeric character");
}

static Value data_name(Thread *t, Value self, const Arg *args) {
    uint32_t character;
    TRY(read_character(t, self, args[0].value, "name() argument 1", &character));
    char name[UNICODE_NAME_SIZE];
    return unicode_name(character, name) ? str_from_c(t, name) : fall_back(t, args[1].value, "no such name");
}

static Value value_name(Thread *t, uint8_t number) {
    static Value names[UINT8_MAX + 1];
    if (is_empty(names[number])) names[number] = TRY(str_intern_c(t, property_values[number]));
    return retain(names[number]);
}

#define PROPERTY(name, result)                                                        \
    static Value data_##name(Thread *t, Value self, const Arg *args) {                \
        uint32_t character;                                                           \
        TRY(read_character(t, self, args[0].value, #name "() argument", &character)); \
        const PropertyRecord *record = unicode_properties(character);                 \
        return result;                                                                \
    }

PROPERTY(category, value_name(t, record->category))
PROPERTY(bidirectional, value_name(t, record->bidirectional))
PROPERTY(east_asian_width, value_name(t, record->east_asian_width))
PROPERTY(combining, small_int(record->combining))
PROPERTY(mirrored, small_int(record->is_mirrored))

static Value data_decomposition(Thread *t, Value self, const Arg *args) {
    uint32_t character;
    TRY(read_character(t, self, args[0].value, "decomposition() argument", &character));
    const uint32_t *entry = &decompositions[code_point_table_get(&decomposition_table, character)];
    STR_BUILDER(out);
    str_builder_append_c(&out, property_values[*entry >> DECOMPOSITION_TAG_SHIFT]);
    for (size_t i = 1; i <= *entry % (1 << DECOMPOSITION_TAG_SHIFT); i++) {
        TRY(str_builder_format(t, &out, out.length ? " %04X" : "%04X", entry[i]));
    }
    return str_builder_finish(t, &out);
}

// Version 3.2 has no aliases: the name must be the character's own.
static bool is_old_name(uint32_t character, const char *name) {
    char own[UNICODE_NAME_SIZE];
    return unicode_name(character, own) && strcasecmp(own, name) == 0;
}

static Value data_lookup(Thread *t, Value self, const Arg *args) {
    enum { LONGEST_NAME = 256 };
    Value argument = args[0].value;
    if (!is_str(argument) && !is_bytes(argument)) {
        return raise_error(t, &type_error_type, "a bytes-like object is required, not '%T'", argument);
    }
    size_t length = is_str(argument) ? 0 : bytes_length(argument);
    const char *name = is_str(argument) ? str_utf8(t, argument, &length) : bytes_data(argument);
    if (!name) return VALUE_ERROR;
    if (length > LONGEST_NAME) return raise_error(t, &key_error_type, "name too long");

    uint32_t character;
    if (unicode_find_name(name, length, &character) && (!is_old(self) || is_old_name(character, name))) {
        return str_from_char(t, character);
    }
    const uint32_t *sequence;
    size_t count = is_old(self) ? 0 : unicode_find_sequence(name, length, &sequence);
    if (count > 0) return str_from_chars(t, sizeof *sequence, sequence, count);
    return raise_error(t, &key_error_type, "undefined character name '%s'", name);
}

static Value data_normalize(Thread *t, Value self, const Arg *args) {
    static const char *const names[] = {
        [FORM_NFC] = "NFC", [FORM_NFKC] = "NFKC", [FORM_NFD] = "NFD", [FORM_NFKD] = "NFKD"};
    Value s = args[1].value;
    if (str_length(s) == 0) return retain(s);
    for (NormalForm form = 0; form < COUNT_OF(names); form++) {
        if (!str_equals_ascii(args[0].value, names[form])) continue;
        return is_old(self) ? unicode_normalize_as_version_3_2(t, s, form) : unicode_normalize(t, s, form);
    }
    return raise_error(t, &value_error_type, "invalid normalization form");
}

static Value data_is_normalized(Thread *t, Value self, const Arg *args) {
    OWNED Value normal = TRY(data_normalize(t, self, args));
    return bool_from(str_equal(normal, args[1].value));
}

#define DATABASE_FUNCTIONS(self)                                                                                      \
    {"decimal(" self "chr, default=?, /)", data_decimal, "The character's value as a decimal digit, or `default`."},  \
        {"digit(" self "chr, default=?, /)", data_digit, "The character's value as a digit, or `default`."},          \
        {"numeric(" self "chr, default=?, /)", data_numeric, "The character's value as a float, or `default`."},      \
        {"name(" self "chr, default=?, /)", data_name, "The character's name, or `default`."},                        \
        {"category(" self "chr, /)", data_category, "The character's general category."},                             \
        {"bidirectional(" self "chr, /)", data_bidirectional, "The character's bidirectional class, if it has one."}, \
        {"east_asian_width(" self "chr, /)", data_east_asian_width, "The character's East Asian width."},             \
        {"combining(" self "chr, /)", data_combining, "The character's canonical combining class."},                  \
        {"mirrored(" self "chr, /)", data_mirrored,                                                                   \
         "1 if the character is mirrored in right-to-left text, or else 0."},                                         \
        {"decomposition(" self "chr, /)", data_decomposition,                                                         \
         "The character's decomposition, as the database spells it."},                                                \
        {"lookup(" self "name, /)", data_lookup, "The character or sequence of that name. Raises KeyError."},         \
        {"normalize(" self "form: str, unistr: str, /)", data_normalize, "The text in form NFC, NFKC, NFD or NFKD."}, \
    {                                                                                                                 \
        "is_normalized(" self "form: str, unistr: str, /)", data_is_normalized, "Whether the text is in that form."   \
    }

static const Method data_functions[] = {DATABASE_FUNCTIONS(""), {0}};
static const Method old_database_methods[] = {DATABASE_FUNCTIONS("$self, "), {0}};

static Value get_old_version(Thread *t, Value self) { return str_from_c(t, "3.2.0"); }

static const Getter old_database_getters[] = {{"unidata_version", get_old_version}, {0}};
static TypeTable old_database_table = {.methods = old_database_methods, .getters = old_database_getters};
STATIC_TYPE(old_database_type, .name = "unicodedata.UCD", .basic_size = sizeof(Object), .table = &old_database_table,
            .doc = "An earlier version of the database.");

static Value data_populate(Thread *t, Value module) {
    TRY(module_add(t, module, "unidata_version", str_from_c(t, UNICODE_VERSION)));
    TRY(module_add_type(t, module, &old_database_type));
    return module_add(t, module, "ucd_3_2_0", object_new(t, &old_database_type, 0));
}

NATIVE_MODULE(unicodedata, .doc = "The properties, names and normal forms of the Unicode Character Database.",
              .functions = data_functions, .populate = data_populate);
