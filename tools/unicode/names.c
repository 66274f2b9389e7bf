// The names of characters. They repeat a small vocabulary, so each is stored as the numbers of its words.
#include <err.h>
#include <stdlib.h>
#include <string.h>

#include "database.h"

enum { WORD_SIZE = 48, MAX_NAMES = UINT16_MAX, MAX_WORDS_IN_ALL = 1 << 19 };

static const Row *named[MAX_NAMES];
static size_t named_count;

static void write_words(FILE *output, const Pool *words) {
    uint32_t *starts = checked(calloc(words->count, sizeof *starts));
    uint32_t start = 0;
    fputs("SELDOM_READ const char word_texts[] =\n", output);
    for (size_t i = 0; i < words->count; i++) {
        const char *word = words->items + i * WORD_SIZE;
        fprintf(output, "\"%s\\0\"\n", word);
        starts[i] = start;
        start += strlen(word) + 1;
    }
    fputs(";\n", output);
    write_numbers(output, "SELDOM_READ const uint32_t word_starts[]", starts, words->count);
    free(starts);
}

static void write_named_characters(FILE *output) {
    static uint32_t numbers[MAX_WORDS_IN_ALL];
    size_t used = 0;
    Pool words = {.item_size = WORD_SIZE};
    fputs("SELDOM_READ const NamedCharacter named_characters[] = {\n", output);
    for (size_t i = 0; i < named_count; i++) {
        fprintf(output, "{%u,%zu},\n", named[i]->first, used);
        for (const char *rest = named[i]->fields[FIELD_NAME]; *rest; rest += *rest == ' ') {
            char word[WORD_SIZE] = {0};
            size_t length = strcspn(rest, " ");
            if (length >= WORD_SIZE || used == COUNT_OF(numbers)) errx(EXIT_FAILURE, "no room for '%s'", rest);
            numbers[used++] = pool_add(&words, memcpy(word, rest, length));
            rest += length;
        }
    }
    fprintf(output, "{0,%zu}};\nconst size_t named_character_count = %zu;\n", used, named_count);
    write_numbers(output, "SELDOM_READ const uint16_t name_words[]", numbers, used);
    write_words(output, &words);
}

static int compare_by_name(const void *left, const void *right) {
    const Row *a = named[*(const uint32_t *)left];
    const Row *b = named[*(const uint32_t *)right];
    return strcmp(a->fields[FIELD_NAME], b->fields[FIELD_NAME]);
}

static void write_order(FILE *output) {
    static uint32_t order[MAX_NAMES];
    for (size_t i = 0; i < named_count; i++) order[i] = i;
    qsort(order, named_count, sizeof *order, compare_by_name);
    write_numbers(output, "SELDOM_READ const uint16_t characters_by_name[]", order, named_count);
}

static void write_sequences(FILE *output, const char *table, Rows rows, size_t name_field) {
    fprintf(output, "const NamedSequence %s[] = {\n", table);
    VECTOR_EACH(row, &rows) {
        uint32_t characters[NAMED_SEQUENCE_SIZE];
        size_t count = read_characters(row->fields[1 - name_field], characters, NAMED_SEQUENCE_SIZE);
        fprintf(output, "{\"%s\",{", row->fields[name_field]);
        for (size_t i = 0; i < count; i++) fprintf(output, "%u,", characters[i]);
        fputs("}},\n", output);
    }
    fputs("{0}};\n", output);
}

// What the names that follow from a code point by rule are made of.
static void write_derived_names(FILE *output, const Rows *data) {
    fputs("const CodePointRange unified_ideographs[] = {\n", output);
    VECTOR_EACH(row, data) {
        if (strstr(row->fields[FIELD_NAME], "<CJK Ideograph")) fprintf(output, "{%u,%u},\n", row->first, row->last);
    }
    fputs("{0}};\nconst char *const jamo_names[] = {\n[TRAILING_START - LEADING_START] = \"\",\n", output);
    Rows letters = read_rows("Jamo.txt");
    VECTOR_EACH(row, &letters) fprintf(output, "[%u] = \"%s\",\n", row->first - LEADING_START, row->fields[1]);
    fputs("};\n", output);
}

void write_names(const Rows *data) {
    VECTOR_EACH(row, data) {
        if (named_count == MAX_NAMES) errx(EXIT_FAILURE, "too many names");
        if (*row->fields[FIELD_NAME] != '<') named[named_count++] = row;
    }
    FILE *output = open_output("unicode_names.c");
    write_named_characters(output);
    write_order(output);
    write_sequences(output, "name_aliases", read_known_rows("NameAliases.txt"), 1);
    write_sequences(output, "named_sequences", read_rows("NamedSequences.txt"), 0);
    write_derived_names(output, data);
    close_output(output);
}
