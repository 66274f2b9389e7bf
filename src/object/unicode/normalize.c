// The four normal forms of UAX #15: decompose, put the combining marks in order, and compose again if asked to.
#include <stdlib.h>

#include "base/vector.h"
#include "object/error.h"
#include "object/str.h"
#include "object/text/chars.h"
#include "object/unicode.h"
#include "object/unicode/tables.h"

typedef struct {
    VECTOR(uint32_t) characters;
    bool is_compatible;  // Compatibility decompositions apply too.
    bool is_version_3_2;
} Normalizer;

static void normalizer_free(Normalizer *normalizer) { vector_free(&normalizer->characters); }

static unsigned combining_class(uint32_t character) { return unicode_properties(character)->combining; }

static QuickCheck quick_check(const PropertyRecord *record, NormalForm form) {
    return (record->quick_checks >> form * QUICK_CHECK_BITS) % (1 << QUICK_CHECK_BITS);
}

static bool is_surely_normal(Value s, NormalForm form) {
    if (str_is_ascii(s)) return true;
    unsigned previous = 0;
    for (ssize_t i = 0; i < str_length(s); i++) {
        const PropertyRecord *record = unicode_properties(str_char_at(s, i));
        if (record->combining && previous > record->combining) return false;
        if (quick_check(record, form) != QUICK_CHECK_YES) return false;
        previous = record->combining;
    }
    return true;
}

ALWAYS_INLINE bool decompose_syllable(Normalizer *normalizer, uint32_t syllable) {
    uint32_t trailing = syllable % TRAILING_COUNT;
    return vector_push(&normalizer->characters, LEADING_START + syllable / TRAILING_COUNT / VOWEL_COUNT) &&
           vector_push(&normalizer->characters, VOWEL_START + syllable / TRAILING_COUNT % VOWEL_COUNT) &&
           (trailing == 0 || vector_push(&normalizer->characters, TRAILING_START + trailing));
}

// False if memory ran out.
static bool decompose(Normalizer *normalizer, uint32_t character) {
    if (character - SYLLABLE_START < SYLLABLE_COUNT) return decompose_syllable(normalizer, character - SYLLABLE_START);
    if (normalizer->is_version_3_2) {
        if (!unicode_properties(character)->is_in_version_3_2) return vector_push(&normalizer->characters, character);
        for (const Correction *correction = decomposition_corrections; correction->character; correction++) {
            if (correction->character == character) return decompose(normalizer, correction->original);
        }
    }
    const uint32_t *entry = &decompositions[code_point_table_get(&decomposition_table, character)];
    size_t count = *entry % (1 << DECOMPOSITION_TAG_SHIFT);
    bool is_canonical = *entry >> DECOMPOSITION_TAG_SHIFT == 0;
    if (count == 0 || !(is_canonical || normalizer->is_compatible)) {
        return vector_push(&normalizer->characters, character);
    }
    for (size_t i = 1; i <= count; i++) {
        if (!decompose(normalizer, entry[i])) return false;
    }
    return true;
}

ALWAYS_INLINE bool decompose_all(int width, Normalizer *normalizer, Chars chars) {
    bool is_sound = true;
    for (size_t i = 0; is_sound && i < chars.length; i++) {
        uint32_t character = chars_get(width, chars.data, i), syllable = character - SYLLABLE_START;
        is_sound = character <= MAX_ASCII      ? vector_push(&normalizer->characters, character)
                   : syllable < SYLLABLE_COUNT ? decompose_syllable(normalizer, syllable)
                                               : decompose(normalizer, character);
    }
    return is_sound;
}

// A stable sort by class. Counting keeps it linear, however long a run of marks is.
static bool sort_marks(uint32_t *marks, size_t count) {
    uint32_t *sorted = malloc(count * sizeof *sorted);
    if (!sorted) return false;
    size_t starts[UINT8_MAX + 2] = {0};
    for (size_t i = 0; i < count; i++) starts[combining_class(marks[i]) + 1]++;
    for (size_t i = 1; i < COUNT_OF(starts); i++) starts[i] += starts[i - 1];
    for (size_t i = 0; i < count; i++) sorted[starts[combining_class(marks[i])]++] = marks[i];
    memcpy(marks, sorted, count * sizeof *sorted);
    free(sorted);
    return true;
}

static bool order_marks(uint32_t *characters, size_t count) {
    for (size_t start = 0; start < count;) {
        size_t stop = start;
        bool is_sorted = true;
        for (unsigned previous = 0, class; stop < count && (class = combining_class(characters[stop])); stop++) {
            is_sorted &= previous <= class;
            previous = class;
        }
        if (!is_sorted && !sort_marks(characters + start, stop - start)) return false;
        start = stop + 1;
    }
    return true;
}

static int compare_pairs(const void *left, const void *right) {
    const Composition *a = left;
    const Composition *b = right;
    return a->first != b->first ? (int)a->first - (int)b->first : (int)a->second - (int)b->second;
}

// The character that the two make together, or zero.
static uint32_t compose_pair(const Normalizer *normalizer, uint32_t first, uint32_t second) {
    if (first - LEADING_START < LEADING_COUNT && second - VOWEL_START < VOWEL_COUNT) {
        return SYLLABLE_START + ((first - LEADING_START) * VOWEL_COUNT + second - VOWEL_START) * TRAILING_COUNT;
    }
    uint32_t syllable = first - SYLLABLE_START;
    if (syllable < SYLLABLE_COUNT && syllable % TRAILING_COUNT == 0 && second - TRAILING_START < TRAILING_COUNT) {
        return first + second - TRAILING_START;
    }
    const Composition *found =
        bsearch(&(Composition){first, second}, compositions, composition_count, sizeof *found, compare_pairs);
    if (!found || (normalizer->is_version_3_2 && !unicode_properties(found->composed)->is_in_version_3_2)) return 0;
    return found->composed;
}

static void compose(Normalizer *normalizer) {
    uint32_t *characters = normalizer->characters.items;
    uint32_t *starter = NULL;
    size_t kept = 0;
    for (size_t i = 0; i < normalizer->characters.count; i++) {
        uint32_t character = characters[i];
        const PropertyRecord *record = unicode_properties(character);
        unsigned class = record->combining;
        bool can_reach = starter && quick_check(record, FORM_NFC) == QUICK_CHECK_MAYBE &&
                         (starter == &characters[kept - 1] || combining_class(characters[kept - 1]) < class);
        uint32_t composed = can_reach ? compose_pair(normalizer, *starter, character) : 0;
        if (composed) {
            *starter = composed;
            continue;
        }
        if (class == 0) starter = &characters[kept];
        characters[kept++] = character;
    }
    normalizer->characters.count = kept;
}

static Value normalize(Thread *t, Value s, NormalForm form, bool is_version_3_2) {
    enum { FIRST_SPARE = 1024 };
    if (is_surely_normal(s, form)) return retain(s);
    __attribute__((cleanup(normalizer_free)))
    Normalizer normalizer = {.is_compatible = form == FORM_NFKC || form == FORM_NFKD, .is_version_3_2 = is_version_3_2};
    Chars chars = str_chars(s);
    if (!vector_reserve(&normalizer.characters, chars.length + MIN(2 * chars.length, FIRST_SPARE)) ||
        !BY_WIDTH(chars.width, decompose_all, &normalizer, chars)) {
        return raise_memory_error(t);
    }
    if (!order_marks(normalizer.characters.items, normalizer.characters.count)) return raise_memory_error(t);
    if (form == FORM_NFC || form == FORM_NFKC) compose(&normalizer);
    return str_from_chars(t, sizeof(uint32_t), normalizer.characters.items, normalizer.characters.count);
}

Value unicode_normalize(Thread *t, Value s, NormalForm form) { return normalize(t, s, form, false); }
Value unicode_normalize_as_version_3_2(Thread *t, Value s, NormalForm form) { return normalize(t, s, form, true); }
