// The classes, values and case mappings of single characters.
#include "object/unicode.h"
#include "object/unicode/tables.h"

_Static_assert((int)CASE_COUNT == CASE_MAPPING_COUNT && (int)MAX_CASE_EXPANSION == CASE_MAPPING_SIZE,
               "the tables hold every case mapping");

static const CharRecord *record_of(uint32_t character) {
    // Code point zero stands in for what lies beyond Unicode: neither has any property.
    return char_record(character < CODE_POINT_COUNT ? character : 0);
}

unsigned unicode_lookup_flags(uint32_t character) { return record_of(character)->flags; }

int unicode_decimal_value(uint32_t character) {
    const CharRecord *record = record_of(character);
    return record->flags & CHAR_DECIMAL ? record->digit : -1;
}

int unicode_digit_value(uint32_t character) {
    const CharRecord *record = record_of(character);
    return record->flags & CHAR_DIGIT ? record->digit : -1;
}

int unicode_map_case(uint32_t character, Case target, uint32_t mapped[MAX_CASE_EXPANSION]) {
    const CharRecord *record = record_of(character);
    if (LIKELY(!(record->flags & CHAR_SPECIAL_CASING))) {
        mapped[0] = character + record->cases[target];
        return 1;
    }
    const uint32_t *mapping = special_casings[record->cases[target]];
    int count = 0;
    for (; count < MAX_CASE_EXPANSION && mapping[count]; count++) mapped[count] = mapping[count];
    return count;
}

static uint32_t map_first(uint32_t character, Case target) {
    const CharRecord *record = record_of(character);
    int32_t mapping = record->cases[target];
    return record->flags & CHAR_SPECIAL_CASING ? special_casings[mapping][0] : character + mapping;
}

uint32_t unicode_to_lower(uint32_t character) { return map_first(character, CASE_LOWER); }
uint32_t unicode_to_upper(uint32_t character) { return map_first(character, CASE_UPPER); }

int unicode_display_width(uint32_t character) {
    char class = *property_values[unicode_properties(character)->east_asian_width];
    return class == 'W' || class == 'F' ? 2 : 1;
}
