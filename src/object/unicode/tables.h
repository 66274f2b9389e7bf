// The form of the tables that tools/unicode generates.
//
// A CodePointTable gives each code point a number, usually the index of a record that many share. It is cut into
// blocks, and equal blocks are stored once, so a lookup is two loads.
#pragma once
#include "base/attributes.h"

#define UNICODE_VERSION "15.0.0"
enum { CODE_POINT_COUNT = 0x110000, TABLE_BLOCK_SIZE = 128 };

typedef struct {
    const uint16_t *blocks, *numbers;
} CodePointTable;

ALWAYS_INLINE unsigned code_point_table_get(const CodePointTable *table, uint32_t character) {
    size_t block = table->blocks[character / TABLE_BLOCK_SIZE];
    return table->numbers[block * TABLE_BLOCK_SIZE + character % TABLE_BLOCK_SIZE];
}

// What str's methods need (unicode_characters.c)

enum { CASE_MAPPING_COUNT = 4, CASE_MAPPING_SIZE = 3 };

typedef struct {
    // For each Case, the distance to the character it maps to. With CHAR_SPECIAL_CASING, an index of special_casings.
    int32_t cases[CASE_MAPPING_COUNT];
    uint16_t flags;
    int16_t digit;
} CharRecord;

extern const CodePointTable char_record_table;
extern const CharRecord char_records[];
extern const uint32_t special_casings[][CASE_MAPPING_SIZE];  // Padded with zeros.

ALWAYS_INLINE const CharRecord *char_record(uint32_t character) {
    return &char_records[code_point_table_get(&char_record_table, character)];
}

// What unicodedata needs (unicode_properties.c)

// Two bits for each NormalForm.
typedef enum { QUICK_CHECK_YES, QUICK_CHECK_MAYBE, QUICK_CHECK_NO } QuickCheck;
enum { QUICK_CHECK_BITS = 2 };

typedef struct {
    uint8_t category, bidirectional, east_asian_width;  // Indexes of property_values.
    uint8_t combining, quick_checks;
    uint8_t numeric;  // An index of numeric_values; zero for none.
    bool is_mirrored, is_in_version_3_2;
} PropertyRecord;

extern const CodePointTable property_record_table;
extern const PropertyRecord property_records[];
extern const char *const property_values[];
extern const double numeric_values[];

ALWAYS_INLINE const PropertyRecord *unicode_properties(uint32_t character) {
    return &property_records[code_point_table_get(&property_record_table, character)];
}

// An index of `decompositions`, where a header precedes the characters. The header holds their count and, above that,
// the tag's index of property_values, which is zero for a canonical decomposition. Index zero has no characters.
extern const CodePointTable decomposition_table;
extern const uint32_t decompositions[];
enum { DECOMPOSITION_TAG_SHIFT = 8 };

// Sorted by the pair.
typedef struct {
    uint32_t first, second, composed;
} Composition;
extern const Composition compositions[];
extern const size_t composition_count;

// Decompositions that were corrected after version 3.2. The table ends with {0}.
typedef struct {
    uint32_t character, original;
} Correction;
extern const Correction decomposition_corrections[];

// Names (unicode_names.c)

// A name is a run of `name_words`, up to the next one's `first_word`. Each word is an index of `word_starts`, which
// gives the place of its text in `word_texts`.
typedef struct {
    uint32_t character, first_word;
} NamedCharacter;
extern const NamedCharacter named_characters[];  // Sorted by character, with one more to end the last.
extern const size_t named_character_count;
extern const uint16_t characters_by_name[];  // Indexes of named_characters, sorted by name.
extern const uint16_t name_words[];
extern const uint32_t word_starts[];
extern const char word_texts[];

// These tables end with {0}.
enum { NAMED_SEQUENCE_SIZE = 4 };
typedef struct {
    const char *name;
    uint32_t characters[NAMED_SEQUENCE_SIZE];  // Padded with zeros.
} NamedSequence;
extern const NamedSequence name_aliases[], named_sequences[];

typedef struct {
    uint32_t first, last;
} CodePointRange;
extern const CodePointRange unified_ideographs[];

// Hangul syllables are made of a leading consonant, a vowel and perhaps a trailing consonant, by arithmetic.
enum {
    SYLLABLE_START = 0xAC00,
    LEADING_START = 0x1100,
    VOWEL_START = 0x1161,
    TRAILING_START = 0x11A7,  // Which stands for none.
    LEADING_COUNT = 19,
    VOWEL_COUNT = 21,
    TRAILING_COUNT = 28,
    SYLLABLE_COUNT = LEADING_COUNT * VOWEL_COUNT * TRAILING_COUNT,
};
// The short names of the letters, from LEADING_START on; NULL where there is none.
extern const char *const jamo_names[TRAILING_START + TRAILING_COUNT - LEADING_START];
