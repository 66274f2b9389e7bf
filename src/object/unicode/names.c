// The names of characters, both ways. Those of Hangul syllables and unified ideographs follow from the code point.
#include <stdio.h>
#include <stdlib.h>

#include "object/ascii.h"
#include "object/unicode.h"
#include "object/unicode/tables.h"

static const char SYLLABLE_PREFIX[] = "HANGUL SYLLABLE ";
static const char IDEOGRAPH_PREFIX[] = "CJK UNIFIED IDEOGRAPH-";

static bool is_unified_ideograph(uint32_t character) {
    for (const CodePointRange *range = unified_ideographs; range->first; range++) {
        if (character >= range->first && character <= range->last) return true;
    }
    return false;
}

static const char *jamo_name(uint32_t letter) { return jamo_names[letter - LEADING_START]; }

static void spell(const NamedCharacter *named, char name[UNICODE_NAME_SIZE]) {
    for (size_t word = named->first_word; word < named[1].first_word; word++) {
        if (word > named->first_word) *name++ = ' ';
        name = stpcpy(name, word_texts + word_starts[name_words[word]]);
    }
}

static int compare_by_character(const void *character, const void *named) {
    return (int)*(const uint32_t *)character - (int)((const NamedCharacter *)named)->character;
}

bool unicode_name(uint32_t character, char name[UNICODE_NAME_SIZE]) {
    uint32_t syllable = character - SYLLABLE_START;
    if (syllable < SYLLABLE_COUNT) {
        snprintf(name, UNICODE_NAME_SIZE, "%s%s%s%s", SYLLABLE_PREFIX,
                 jamo_name(LEADING_START + syllable / TRAILING_COUNT / VOWEL_COUNT),
                 jamo_name(VOWEL_START + syllable / TRAILING_COUNT % VOWEL_COUNT),
                 jamo_name(TRAILING_START + syllable % TRAILING_COUNT));
        return true;
    }
    if (is_unified_ideograph(character)) {
        snprintf(name, UNICODE_NAME_SIZE, "%s%X", IDEOGRAPH_PREFIX, character);
        return true;
    }
    const NamedCharacter *named =
        bsearch(&character, named_characters, named_character_count, sizeof *named, compare_by_character);
    if (named) spell(named, name);
    return named != NULL;
}

// Passes over the longest name of one of `count` letters that `*text` starts with, and says which it is; or -1.
static int read_jamo(const char **text, uint32_t first, int count) {
    int best = -1;
    size_t best_length = 0;
    for (int i = 0; i < count; i++) {
        const char *name = jamo_name(first + i);
        size_t length = strlen(name);
        if ((best >= 0 && length <= best_length) || strncmp(*text, name, length) != 0) continue;
        best = i;
        best_length = length;
    }
    *text += best_length;
    return best;
}

static bool find_syllable(const char *text, uint32_t *character) {
    int leading = read_jamo(&text, LEADING_START, LEADING_COUNT);
    int vowel = read_jamo(&text, VOWEL_START, VOWEL_COUNT);
    int trailing = read_jamo(&text, TRAILING_START, TRAILING_COUNT);
    *character = SYLLABLE_START + (leading * VOWEL_COUNT + vowel) * TRAILING_COUNT + trailing;
    return vowel >= 0 && !*text;
}

static bool find_ideograph(const char *text, uint32_t *character) {
    enum { FEWEST_DIGITS = 4, MOST_DIGITS = 5 };
    size_t length = strspn(text, "0123456789ABCDEF");
    if (text[length] || length < FEWEST_DIGITS || length > MOST_DIGITS) return false;
    *character = strtoul(text, NULL, HEX_BASE);
    return is_unified_ideograph(*character);
}

static int compare_by_name(const void *name, const void *index) {
    const NamedCharacter *named = &named_characters[*(const uint16_t *)index];
    const char *wanted = name;
    for (size_t word = named->first_word;; wanted++) {
        for (const char *letter = word_texts + word_starts[name_words[word]]; *letter; letter++, wanted++) {
            if (*wanted != *letter) return (uint8_t)*wanted - (uint8_t)*letter;
        }
        if (++word == named[1].first_word) return (uint8_t)*wanted;
        if (*wanted != ' ') return (uint8_t)*wanted - ' ';
    }
}

static bool copy_name(char copy[UNICODE_NAME_SIZE], const char *name, size_t length) {
    if (length >= UNICODE_NAME_SIZE || memchr(name, '\0', length)) return false;
    for (size_t i = 0; i < length; i++) copy[i] = (char)ascii_to_upper((uint8_t)name[i]);
    copy[length] = '\0';
    return true;
}

static const uint32_t *find_sequence(const NamedSequence *table, const char *name) {
    for (; table->name; table++) {
        if (strcmp(table->name, name) == 0) return table->characters;
    }
    return NULL;
}

bool unicode_find_name(const char *name, size_t length, uint32_t *character) {
    char upper[UNICODE_NAME_SIZE];
    if (!copy_name(upper, name, length)) return false;

    // Only the listed names may be in lower case.
    bool is_upper = memcmp(upper, name, length) == 0;
    if (strncmp(upper, SYLLABLE_PREFIX, strlen(SYLLABLE_PREFIX)) == 0) {
        return is_upper && find_syllable(upper + strlen(SYLLABLE_PREFIX), character);
    }
    if (strncmp(upper, IDEOGRAPH_PREFIX, strlen(IDEOGRAPH_PREFIX)) == 0) {
        return is_upper && find_ideograph(upper + strlen(IDEOGRAPH_PREFIX), character);
    }
    const uint16_t *index = bsearch(upper, characters_by_name, named_character_count, sizeof *index, compare_by_name);
    const uint32_t *found = index ? &named_characters[*index].character : find_sequence(name_aliases, upper);
    if (found) *character = *found;
    return found != NULL;
}

size_t unicode_find_sequence(const char *name, size_t length, const uint32_t **characters) {
    char upper[UNICODE_NAME_SIZE];
    *characters = copy_name(upper, name, length) ? find_sequence(named_sequences, upper) : NULL;
    size_t count = 0;
    while (*characters && count < NAMED_SEQUENCE_SIZE && (*characters)[count]) count++;
    return count;
}
