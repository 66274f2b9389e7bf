// Reading a class from its words. A set is a list of members that ends with RE_FAILURE.
#include "modules/sre/class.h"

#include <ctype.h>

#include "object/str.h"

enum {
    WORD_BITS = 32,
    BITMAP_WORDS = LATIN1_COUNT / WORD_BITS,
    // A big set has a count of bitmaps, a byte for each 256 characters that says which is theirs, and the bitmaps.
    DIRECTORY_WORDS = LATIN1_COUNT / sizeof(Word),
};

bool category_has(Category category, uint32_t character) {
    bool is_ascii = character <= MAX_ASCII;
    switch (category) {
        case CATEGORY_DIGIT: return character >= '0' && character <= '9';
        case CATEGORY_SPACE: return character == ' ' || (character >= '\t' && character <= '\r');
        case CATEGORY_WORD: return character == '_' || (is_ascii && unicode_is_alphanumeric(character));
        case CATEGORY_LINE_BREAK: return character == '\n';
        case CATEGORY_LOCALE_WORD: return character == '_' || (character <= MAX_LATIN1 && isalnum((int)character));
        case CATEGORY_UNICODE_DIGIT: return unicode_is_decimal(character);
        case CATEGORY_UNICODE_SPACE: return unicode_is_space(character);
        case CATEGORY_UNICODE_WORD: return character == '_' || unicode_is_alphanumeric(character);
        default: return unicode_has(character, CHAR_LINE_BREAK);
    }
}

uint32_t fold_case(Folding folding, uint32_t character) {
    if (folding == FOLD_NOTHING) return character;
    if (folding == FOLD_LOCALE) return character <= MAX_LATIN1 ? (uint32_t)tolower((int)character) : character;
    if (character >= 'A' && character <= 'Z') return character + ('a' - 'A');
    return folding == FOLD_UNICODE && character > MAX_ASCII ? unicode_to_lower(character) : character;
}

static uint32_t locale_upper(uint32_t character) {
    return character <= MAX_LATIN1 ? (uint32_t)toupper((int)character) : character;
}

// Sets

// Zero for what is no member. At least two words must be there to read.
static size_t member_size(const Word *member) {
    switch (member[0]) {
        case RE_NEGATE: return 1;
        case RE_LITERAL:
        case RE_CATEGORY: return 2;
        case RE_RANGE:
        case RE_RANGE_FOLDED: return 3;
        case RE_CHARSET: return 1 + BITMAP_WORDS;
        case RE_BIG_CHARSET: return 2 + DIRECTORY_WORDS + (size_t)member[1] * BITMAP_WORDS;
        default: return 0;
    }
}

static const uint8_t *directory_of(const Word *big_set) { return (const uint8_t *)(big_set + 2); }

static bool is_valid_member(const Word *member) {
    if (member[0] == RE_CATEGORY) return member[1] < 2 * CATEGORY_COUNT;
    for (int i = 0; member[0] == RE_BIG_CHARSET && i < LATIN1_COUNT; i++) {
        if (directory_of(member)[i] >= member[1]) return false;
    }
    return true;
}

// `last` is where its RE_FAILURE should be.
static bool is_valid_set(const Word *member, const Word *last) {
    while (member < last) {
        size_t size = member_size(member);
        if (size == 0 || size > (size_t)(last - member) || !is_valid_member(member)) return false;
        member += size;
    }
    return *last == RE_FAILURE;
}

static bool bitmap_has(const Word *bitmap, uint32_t index) {
    return bitmap[index / WORD_BITS] >> index % WORD_BITS & 1;
}

static bool range_has(const Word *range, uint32_t character) { return character >= range[1] && character <= range[2]; }

static bool member_has(const Word *member, uint32_t character) {
    switch (member[0]) {
        case RE_LITERAL: return character == member[1];
        case RE_CATEGORY: return category_has(member[1] / 2, character) != member[1] % 2;
        case RE_RANGE: return range_has(member, character);
        case RE_RANGE_FOLDED: return range_has(member, character) || range_has(member, unicode_to_upper(character));
        case RE_CHARSET: return character < LATIN1_COUNT && bitmap_has(member + 1, character);
        case RE_BIG_CHARSET: {
            if (character > MAX_BMP) return false;
            size_t block = directory_of(member)[character / LATIN1_COUNT];
            return bitmap_has(member + 2 + DIRECTORY_WORDS + block * BITMAP_WORDS, character % LATIN1_COUNT);
        }
        default: return false;
    }
}

static bool set_has(const Word *member, uint32_t character) {
    bool is_negated = false;
    for (; *member != RE_FAILURE; member += member_size(member)) {
        if (*member == RE_NEGATE) is_negated = !is_negated;
        if (member_has(member, character)) return !is_negated;
    }
    return is_negated;
}

static bool set_follows_locale(const Word *member) {
    for (; *member != RE_FAILURE; member += member_size(member)) {
        if (member[0] == RE_CATEGORY && member[1] / 2 == CATEGORY_LOCALE_WORD) return true;
    }
    return false;
}

// Whether the member has all of the characters from 256 on, or none; if that can be seen at a glance.
typedef enum { WIDE_NONE, WIDE_SOME, WIDE_ALL } WideShare;

static WideShare member_wide_share(const Word *member) {
    switch (member[0]) {
        case RE_NEGATE:
        case RE_CHARSET: return WIDE_NONE;
        case RE_LITERAL: return member[1] < LATIN1_COUNT ? WIDE_NONE : WIDE_SOME;
        case RE_RANGE: return member[2] < LATIN1_COUNT ? WIDE_NONE : WIDE_SOME;
        case RE_CATEGORY:
            if (member[1] / 2 >= CATEGORY_UNICODE_DIGIT) return WIDE_SOME;
            return member[1] % 2 ? WIDE_ALL : WIDE_NONE;
        default: return WIDE_SOME;
    }
}

static WideShare set_wide_share(const Word *member) {
    bool is_negated = false;
    for (; *member != RE_FAILURE; member += member_size(member)) {
        WideShare share = member_wide_share(member);
        if (share == WIDE_SOME) return WIDE_SOME;
        if (share == WIDE_ALL) return is_negated ? WIDE_NONE : WIDE_ALL;
        if (*member == RE_NEGATE) is_negated = !is_negated;
    }
    return is_negated ? WIDE_ALL : WIDE_NONE;
}

// Classes

static WideShare class_wide_share(const Word *words) {
    Folding folding;
    Word operation = operation_unfold(words[0], &folding);
    // A few wide characters, such as the Kelvin sign, fold to narrow ones.
    if (folding == FOLD_UNICODE) return WIDE_SOME;
    switch (operation) {
        case RE_ANY:
        case RE_ANY_ALL: return WIDE_ALL;
        case RE_LITERAL: return words[1] < LATIN1_COUNT ? WIDE_NONE : WIDE_SOME;
        case RE_NOT_LITERAL: return words[1] < LATIN1_COUNT ? WIDE_ALL : WIDE_SOME;
        case RE_CATEGORY: return member_wide_share(words);
        default: return set_wide_share(words + 2);
    }
}

size_t class_measure(const Word *words, const Word *limit) {
    Folding folding;
    size_t available = limit - words;
    switch (available == 0 ? RE_FAILURE : operation_unfold(words[0], &folding)) {
        case RE_ANY:
        case RE_ANY_ALL: return 1;
        case RE_LITERAL:
        case RE_NOT_LITERAL: return available >= 2 ? 2 : 0;
        case RE_CATEGORY: return available >= 2 && is_valid_member(words) ? 2 : 0;
        case RE_IN:
            if (available < 3 || words[1] < 2 || words[1] >= available) return 0;
            return is_valid_set(words + 2, words + words[1]) ? 1 + words[1] : 0;
        default: return 0;
    }
}

static bool literal_matches(Word literal, Folding folding, uint32_t character) {
    if (fold_case(folding, character) == literal) return true;
    return folding == FOLD_LOCALE && (character == literal || locale_upper(character) == literal);
}

bool class_has_slowly(const Class *class, uint32_t character) {
    const Word *words = class->words;
    Folding folding;
    switch (operation_unfold(words[0], &folding)) {
        case RE_ANY: return character != '\n';
        case RE_ANY_ALL: return true;
        case RE_LITERAL: return literal_matches(words[1], folding, character);
        case RE_NOT_LITERAL: return !literal_matches(words[1], folding, character);
        case RE_CATEGORY: return member_has(words, character);
        default:
            if (set_has(words + 2, fold_case(folding, character))) return true;
            return folding == FOLD_LOCALE && set_has(words + 2, locale_upper(character));
    }
}

// Which characters below 256 the set has, a member at a time.
static void tabulate_set(bool table[LATIN1_COUNT], const Word *member) {
    bool is_decided[LATIN1_COUNT] = {0}, is_negated = false;
    for (; *member != RE_FAILURE; member += member_size(member)) {
        bool is_range = *member == RE_LITERAL || *member == RE_RANGE;
        Word first = is_range ? member[1] : 0, last = is_range ? member[member_size(member) - 1] : MAX_LATIN1;
        if (*member == RE_NEGATE) is_negated = !is_negated;
        for (Word character = first; *member != RE_NEGATE && character <= MIN(last, MAX_LATIN1); character++) {
            if (is_decided[character] || !member_has(member, character)) continue;
            is_decided[character] = true;
            table[character] = !is_negated;
        }
    }
    for (int character = 0; character < LATIN1_COUNT; character++) {
        table[character] = is_decided[character] ? table[character] : is_negated;
    }
}

static void tabulate(Class *class, Word operation, Folding folding) {
    bool folded[LATIN1_COUNT];
    if (operation == RE_IN) {
        tabulate_set(folded, class->words + 2);
    } else if (operation == RE_CATEGORY) {
        tabulate_set(folded, (Word[]){RE_CATEGORY, class->words[1], RE_FAILURE});
    } else {
        Word exception = operation == RE_ANY ? '\n' : operation == RE_ANY_ALL ? LATIN1_COUNT : class->words[1];
        memset(folded, operation != RE_LITERAL, sizeof folded);
        if (exception < LATIN1_COUNT) folded[exception] = operation == RE_LITERAL;
    }
    // No character below 256 folds to a greater one.
    for (int character = 0; character < LATIN1_COUNT; character++) {
        class->table[character] = folded[fold_case(folding, character)];
    }
}

static void initialize(Class *class, const Word *words) {
    Folding folding;
    Word operation = operation_unfold(words[0], &folding);
    *class = (Class){.words = words, .sole_exception = -1, .has_everything = operation == RE_ANY_ALL};
    class->follows_locale = folding == FOLD_LOCALE || (operation == RE_IN && set_follows_locale(words + 2)) ||
                            (operation == RE_CATEGORY && words[1] / 2 == CATEGORY_LOCALE_WORD);
    WideShare share = class_wide_share(words);
    class->has_all_wide = share == WIDE_ALL;
    class->has_no_wide = share == WIDE_NONE;
    if (class->follows_locale) return;
    tabulate(class, operation, folding);
    const bool *first = memchr(class->table, false, LATIN1_COUNT);
    if (first && first == memrchr(class->table, false, LATIN1_COUNT)) {
        class->sole_exception = (int)(first - class->table);
    }
}

// Most classes are the same few, so the first short ones that are met are kept for good.
const Class *class_for(Arena *arena, const Word *words, size_t size) {
    enum { SHARED_COUNT = 512, MOST_PROBES = 8, LONGEST_SHARED = 24, SPREAD = 31 };
    static Arena shared_arena;
    static Class *shared[SHARED_COUNT];
    Class **place = NULL;
    size_t hash = 0;
    for (size_t i = 0; i < MIN(size, LONGEST_SHARED); i++) hash = hash * SPREAD + words[i];
    for (size_t probe = 0; !place && size <= LONGEST_SHARED && probe < MOST_PROBES; probe++) {
        Class **entry = &shared[(hash + probe) % SHARED_COUNT];
        if (!*entry) place = entry;
        if (*entry && (*entry)->size == size && memcmp((*entry)->words, words, size * sizeof(Word)) == 0) return *entry;
    }
    if (place) words = arena_copy(&shared_arena, words, size * sizeof(Word));
    Class *class = words ? ARENA_NEW(place ? &shared_arena : arena, Class) : NULL;
    if (!class) return NULL;
    initialize(class, words);
    class->size = size;
    if (place) *place = class;
    return class;
}
