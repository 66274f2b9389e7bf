// Character classes: everything in a pattern that matches exactly one character.
#pragma once
#include "base/arena.h"
#include "modules/sre/words.h"
#include "object/unicode.h"

typedef struct {
    // The answer for each character below 256. Under re.LOCALE it may change at any time, so these are all false.
    bool table[LATIN1_COUNT];
    bool follows_locale;
    bool has_everything;
    int sole_exception;  // The one character below 256 that it lacks, or -1.
    bool has_all_wide;   // Whether it is known to have every character from 256 on.
    bool has_no_wide;    // Whether it is known to have none of them.
    const Word *words;   // Which answer for any character.
    size_t size;         // Of the words.
} Class;

// How many words the class at `words` takes; or zero if there is no well-formed one before `limit`.
size_t class_measure(const Word *words, const Word *limit);
// `size` is its measure. The class may be one that all patterns share, or else is made in `arena`. NULL if memory ran
// out.
const Class *class_for(Arena *arena, const Word *words, size_t size);
bool class_has_slowly(const Class *class, uint32_t character);

ALWAYS_INLINE bool class_has(const Class *class, uint32_t character) {
    if (character < LATIN1_COUNT && class->table[character]) return true;
    if (character < LATIN1_COUNT ? LIKELY(!class->follows_locale) : class->has_no_wide) return false;
    return class_has_slowly(class, character);
}

bool category_has(Category category, uint32_t character);
// The character in lower case.
uint32_t fold_case(Folding folding, uint32_t character);
