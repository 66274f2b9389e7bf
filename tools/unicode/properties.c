// The properties that unicodedata reports, and the decompositions and compositions behind normalisation.
#include <err.h>
#include <stdlib.h>
#include <string.h>

#include "database.h"
#include "object/unicode.h"

enum { VALUE_SIZE = 32, MAX_DECOMPOSITION = 18 };

static PropertyRecord records[CODE_POINT_COUNT];
static bool is_excluded_from_composition[CODE_POINT_COUNT];
static Pool values = {.item_size = VALUE_SIZE};
static Pool numerics = {.item_size = VALUE_SIZE};

// The number in `pool` of the first word of `text`.
static uint8_t number_of(Pool *pool, const char *text) {
    char word[VALUE_SIZE] = {0};
    snprintf(word, sizeof word, "%.*s", (int)strcspn(text, " "), text);
    size_t number = pool_add(pool, word);
    if (number > UINT8_MAX) errx(EXIT_FAILURE, "too many values of properties");
    return (uint8_t)number;
}

static void read_data(const Rows *data) {
    PropertyRecord unassigned = {.bidirectional = number_of(&values, "")};
    unassigned.category = number_of(&values, "Cn");
    unassigned.east_asian_width = number_of(&values, "N");
    for (size_t i = 0; i < CODE_POINT_COUNT; i++) records[i] = unassigned;

    VECTOR_EACH(row, data) {
        PropertyRecord record = unassigned;
        record.category = number_of(&values, row->fields[FIELD_CATEGORY]);
        record.bidirectional = number_of(&values, row->fields[FIELD_BIDIRECTIONAL]);
        record.combining = (uint8_t)strtol(row->fields[FIELD_COMBINING], NULL, DECIMAL);
        record.is_mirrored = equal(row->fields[FIELD_MIRRORED], "Y");
        EACH_CHARACTER(character, row) records[character] = record;
    }
}

static void read_other_properties(void) {
    Rows widths = read_known_rows("EastAsianWidth.txt");
    VECTOR_EACH(row, &widths) {
        uint8_t width = number_of(&values, row->fields[1]);
        EACH_CHARACTER(character, row) records[character].east_asian_width = width;
    }
    Rows numbers = read_known_rows("extracted/DerivedNumericValues.txt");
    number_of(&numerics, "-1");
    VECTOR_EACH(row, &numbers) {
        EACH_CHARACTER(character, row) records[character].numeric = number_of(&numerics, row->fields[FIELD_RATIONAL]);
    }
    Rows ages = read_known_rows("DerivedAge.txt");
    VECTOR_EACH(row, &ages) {
        bool is_old = strtod(row->fields[1], NULL) <= strtod("3.2", NULL);
        EACH_CHARACTER(character, row) records[character].is_in_version_3_2 = is_old;
    }
}

static void read_normalization(void) {
    static const char *const checks[] = {
        [FORM_NFC] = "NFC_QC", [FORM_NFKC] = "NFKC_QC", [FORM_NFD] = "NFD_QC", [FORM_NFKD] = "NFKD_QC"};
    Rows rows = read_known_rows("DerivedNormalizationProps.txt");
    VECTOR_EACH(row, &rows) {
        if (equal(row->fields[1], "Full_Composition_Exclusion")) {
            EACH_CHARACTER(character, row) is_excluded_from_composition[character] = true;
        }
        for (size_t form = 0; form < COUNT_OF(checks); form++) {
            if (!equal(row->fields[1], checks[form])) continue;
            QuickCheck answer = equal(row->fields[2], "M") ? QUICK_CHECK_MAYBE : QUICK_CHECK_NO;
            EACH_CHARACTER(character, row) records[character].quick_checks |= answer << form * QUICK_CHECK_BITS;
        }
    }
}

static void write_records(FILE *output) {
    static uint32_t numbers[CODE_POINT_COUNT];
    Pool pool = {.item_size = sizeof(PropertyRecord)};
    for (size_t i = 0; i < CODE_POINT_COUNT; i++) numbers[i] = pool_add(&pool, &records[i]);
    write_table(output, "property_record_table", numbers, CODE_POINT_COUNT);

    fputs("const PropertyRecord property_records[] = {\n", output);
    for (size_t i = 0; i < pool.count; i++) {
        const PropertyRecord *record = (const PropertyRecord *)pool.items + i;
        fprintf(output, "{%u,%u,%u,%u,%u,%u,%d,%d},\n", record->category, record->bidirectional,
                record->east_asian_width, record->combining, record->quick_checks, record->numeric, record->is_mirrored,
                record->is_in_version_3_2);
    }
    fputs("};\n", output);
}

static int compare_compositions(const void *left, const void *right) {
    const Composition *a = left;
    const Composition *b = right;
    return a->first != b->first ? (int)a->first - (int)b->first : (int)a->second - (int)b->second;
}

static void write_compositions(FILE *output, Composition *pairs, size_t count) {
    qsort(pairs, count, sizeof *pairs, compare_compositions);
    fputs("const Composition compositions[] = {\n", output);
    for (size_t i = 0; i < count; i++) {
        fprintf(output, "{%u,%u,%u},\n", pairs[i].first, pairs[i].second, pairs[i].composed);
    }
    fprintf(output, "};\nconst size_t composition_count = %zu;\n", count);
}

static void write_decompositions(FILE *output, const Rows *data) {
    static uint32_t starts[CODE_POINT_COUNT];
    static uint32_t parts[UINT16_MAX];
    static Composition pairs[UINT16_MAX];
    size_t used = 1;
    size_t pair_count = 0;
    VECTOR_EACH(row, data) {
        const char *text = row->fields[FIELD_DECOMPOSITION];
        if (!*text) continue;
        if (used + 1 + MAX_DECOMPOSITION > COUNT_OF(parts)) errx(EXIT_FAILURE, "too many decompositions");
        unsigned tag = *text == '<' ? number_of(&values, text) : 0;
        uint32_t *characters = &parts[used + 1];
        size_t count = read_characters(tag ? strchr(text, ' ') : text, characters, MAX_DECOMPOSITION);
        starts[row->first] = used;
        parts[used] = tag << DECOMPOSITION_TAG_SHIFT | count;
        used += 1 + count;
        if (tag || count != 2 || is_excluded_from_composition[row->first]) continue;
        pairs[pair_count++] = (Composition){characters[0], characters[1], row->first};
    }
    write_table(output, "decomposition_table", starts, CODE_POINT_COUNT);
    write_numbers(output, "SELDOM_READ const uint32_t decompositions[]", parts, used);
    write_compositions(output, pairs, pair_count);
}

static void write_corrections(FILE *output) {
    enum { ORIGINAL = 1, VERSION = 3 };
    Rows rows = read_rows("NormalizationCorrections.txt");
    fputs("const Correction decomposition_corrections[] = {\n", output);
    VECTOR_EACH(row, &rows) {
        if (!equal(row->fields[VERSION], "3.2.0")) fprintf(output, "{%u,0x%s},\n", row->first, row->fields[ORIGINAL]);
    }
    fputs("{0}};\n", output);
}

static void write_values(FILE *output) {
    fputs("const char *const property_values[] = {\n", output);
    for (size_t i = 0; i < values.count; i++) fprintf(output, "\"%s\",\n", values.items + i * VALUE_SIZE);
    fputs("};\nconst double numeric_values[] = {\n", output);
    for (size_t i = 0; i < numerics.count; i++) fprintf(output, "(double)%s,\n", numerics.items + i * VALUE_SIZE);
    fputs("};\n", output);
}

void write_properties(const Rows *data) {
    read_data(data);
    read_other_properties();
    read_normalization();

    FILE *output = open_output("unicode_properties.c");
    write_records(output);
    write_decompositions(output, data);
    write_corrections(output);
    write_values(output);
    close_output(output);
}
