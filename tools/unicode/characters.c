// The classes and case mappings of characters, as Python defines them from the database's properties.
#include <stdlib.h>
#include <string.h>

#include "database.h"
#include "object/unicode.h"

typedef struct {
    uint32_t cases[CASE_COUNT][MAX_CASE_EXPANSION];  // All zero where the character maps to itself.
    uint16_t flags;
    int16_t digit;
} Character;

static Character characters[CODE_POINT_COUNT];

static unsigned flags_of_row(const Row *row) {
    const char *category = row->fields[FIELD_CATEGORY];
    const char *direction = row->fields[FIELD_BIDIRECTIONAL];
    unsigned flags = 0;
    if (category[0] == 'L') flags |= CHAR_ALPHA;
    if (equal(category, "Lt")) flags |= CHAR_TITLE;
    if (!strchr("CZ", category[0]) || row->first == ' ') flags |= CHAR_PRINTABLE;
    if (equal(category, "Zs") || equal(direction, "WS") || equal(direction, "S")) flags |= CHAR_SPACE;
    if (equal(direction, "B")) flags |= CHAR_SPACE | CHAR_LINE_BREAK;
    if (*row->fields[FIELD_DECIMAL]) flags |= CHAR_DECIMAL;
    if (*row->fields[FIELD_DIGIT]) flags |= CHAR_DIGIT;
    return flags;
}

static void set_case(uint32_t character, Case target, const char *text) {
    uint32_t *mapping = characters[character].cases[target];
    memset(mapping, 0, sizeof characters[character].cases[target]);
    read_characters(text, mapping, MAX_CASE_EXPANSION);
}

static void read_data(const Rows *data) {
    VECTOR_EACH(row, data) {
        unsigned flags = flags_of_row(row);
        EACH_CHARACTER(character, row) characters[character].flags = flags;
        characters[row->first].digit = (int16_t)strtol(row->fields[FIELD_DIGIT], NULL, DECIMAL);
        set_case(row->first, CASE_LOWER, row->fields[FIELD_LOWER]);
        set_case(row->first, CASE_UPPER, row->fields[FIELD_UPPER]);
        set_case(row->first, CASE_TITLE, row->fields[*row->fields[FIELD_TITLE] ? FIELD_TITLE : FIELD_UPPER]);
    }
}

// Gives `flag` to the characters whose second field is `value`, or to all that are listed if that is NULL.
static void add_flag(const Rows *rows, const char *value, unsigned flag) {
    VECTOR_EACH(row, rows) {
        if (value && !equal(row->fields[1], value)) continue;
        EACH_CHARACTER(character, row) characters[character].flags |= flag;
    }
}

static void read_flags(void) {
    Rows core = read_known_rows("DerivedCoreProperties.txt");
    add_flag(&core, "Lowercase", CHAR_LOWER);
    add_flag(&core, "Uppercase", CHAR_UPPER);
    add_flag(&core, "Cased", CHAR_CASED);
    add_flag(&core, "Case_Ignorable", CHAR_CASE_IGNORABLE);
    add_flag(&core, "XID_Start", CHAR_IDENTIFIER_START);
    add_flag(&core, "XID_Continue", CHAR_IDENTIFIER_CONTINUE);
    characters['_'].flags |= CHAR_IDENTIFIER_START;

    Rows breaks = read_known_rows("LineBreak.txt");
    add_flag(&breaks, "BK", CHAR_LINE_BREAK);
    Rows numbers = read_known_rows("extracted/DerivedNumericValues.txt");
    add_flag(&numbers, NULL, CHAR_NUMERIC);
}

static void read_full_cases(void) {
    enum { LOWER = 1, TITLE, UPPER, CONDITION };
    Rows special = read_known_rows("SpecialCasing.txt");
    VECTOR_EACH(row, &special) {
        if (*row->fields[CONDITION]) continue;
        set_case(row->first, CASE_LOWER, row->fields[LOWER]);
        set_case(row->first, CASE_TITLE, row->fields[TITLE]);
        set_case(row->first, CASE_UPPER, row->fields[UPPER]);
    }
    enum { STATUS = 1, FOLDED };
    Rows folds = read_known_rows("CaseFolding.txt");
    VECTOR_EACH(row, &folds) {
        if (strchr("CF", *row->fields[STATUS])) set_case(row->first, CASE_FOLD, row->fields[FOLDED]);
    }
}

static CharRecord record_of(uint32_t code_point, Pool *casings) {
    Character character = characters[code_point];
    CharRecord record = {.flags = character.flags, .digit = character.digit};
    for (int i = 0; i < CASE_COUNT; i++) {
        if (!character.cases[i][0]) character.cases[i][0] = code_point;
        if (character.cases[i][1]) record.flags |= CHAR_SPECIAL_CASING;
    }
    for (int i = 0; i < CASE_COUNT; i++) {
        const uint32_t *mapping = character.cases[i];
        bool is_special = record.flags & CHAR_SPECIAL_CASING;
        record.cases[i] = (int32_t)(is_special ? pool_add(casings, mapping) : mapping[0] - code_point);
    }
    return record;
}

static void write_records(FILE *output, const Pool *records, const Pool *casings) {
    fputs("const CharRecord char_records[] = {\n", output);
    for (size_t i = 0; i < records->count; i++) {
        const CharRecord *record = (const CharRecord *)records->items + i;
        fprintf(output, "{{%d,%d,%d,%d},%u,%d},\n", record->cases[CASE_LOWER], record->cases[CASE_UPPER],
                record->cases[CASE_TITLE], record->cases[CASE_FOLD], record->flags, record->digit);
    }
    fputs("};\nconst uint32_t special_casings[][CASE_MAPPING_SIZE] = {\n", output);
    for (size_t i = 0; i < casings->count; i++) {
        const uint32_t *mapping = (const uint32_t *)casings->items + i * MAX_CASE_EXPANSION;
        fprintf(output, "{%u,%u,%u},\n", mapping[0], mapping[1], mapping[2]);
    }
    fputs("};\n", output);
}

void write_characters(const Rows *data) {
    read_data(data);
    read_flags();
    read_full_cases();

    static uint32_t numbers[CODE_POINT_COUNT];
    uint32_t latin1_flags[LATIN1_COUNT];
    Pool records = {.item_size = sizeof(CharRecord)};
    Pool casings = {.item_size = sizeof(uint32_t[MAX_CASE_EXPANSION])};
    for (uint32_t character = 0; character < CODE_POINT_COUNT; character++) {
        CharRecord record = record_of(character, &casings);
        numbers[character] = pool_add(&records, &record);
        if (character < LATIN1_COUNT) latin1_flags[character] = record.flags;
    }

    FILE *output = open_output("unicode_characters.c");
    write_numbers(output, "const uint16_t latin1_char_flags[]", latin1_flags, LATIN1_COUNT);
    write_table(output, "char_record_table", numbers, CODE_POINT_COUNT);
    write_records(output, &records, &casings);
    close_output(output);
}
