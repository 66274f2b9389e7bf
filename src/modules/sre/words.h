// The form in which `re` hands over a compiled pattern: a list of 32-bit words, as 3.12's re._compiler writes them.
#pragma once
#include "base/attributes.h"

typedef uint32_t Word;

enum { WORDS_VERSION = 20221023 };
#define UNBOUNDED_REPEAT UINT32_MAX

typedef enum {
    RE_FAILURE,
    RE_SUCCESS,
    RE_ANY,
    RE_ANY_ALL,
    RE_ASSERT,
    RE_ASSERT_NOT,
    RE_AT,
    RE_BRANCH,
    RE_CATEGORY,
    RE_CHARSET,
    RE_BIG_CHARSET,
    RE_GROUP_REFERENCE,
    RE_GROUP_EXISTS,
    RE_IN,
    RE_INFO,
    RE_JUMP,
    RE_LITERAL,
    RE_MARK,
    RE_MAX_UNTIL,
    RE_MIN_UNTIL,
    RE_NOT_LITERAL,
    RE_NEGATE,
    RE_RANGE,
    RE_REPEAT,
    RE_REPEAT_ONE,
    RE_SUBPATTERN,
    RE_MIN_REPEAT_ONE,
    RE_ATOMIC_GROUP,
    RE_POSSESSIVE_REPEAT,
    RE_POSSESSIVE_REPEAT_ONE,
    // Then three rows of four, one row for each Folding but FOLD_NOTHING: a group reference, a set, a literal and a
    // negated literal.
    RE_FIRST_FOLDED,
    RE_RANGE_FOLDED = RE_FIRST_FOLDED + 12,
} Operation;

// How case is ignored.
typedef enum { FOLD_NOTHING, FOLD_ASCII, FOLD_LOCALE, FOLD_UNICODE } Folding;

// The argument of RE_AT.
typedef enum {
    AT_BEGINNING,
    AT_BEGINNING_OF_LINE,
    AT_BEGINNING_OF_STRING,
    AT_BOUNDARY,
    AT_NON_BOUNDARY,
    AT_END,
    AT_END_OF_LINE,
    AT_END_OF_STRING,
    AT_LOCALE_BOUNDARY,
    AT_LOCALE_NON_BOUNDARY,
    AT_UNICODE_BOUNDARY,
    AT_UNICODE_NON_BOUNDARY,
    ANCHOR_COUNT,
} Anchor;

// The argument of RE_CATEGORY is twice one of these, plus one if it is negated.
typedef enum {
    CATEGORY_DIGIT,
    CATEGORY_SPACE,
    CATEGORY_WORD,
    CATEGORY_LINE_BREAK,
    CATEGORY_LOCALE_WORD,
    CATEGORY_UNICODE_DIGIT,
    CATEGORY_UNICODE_SPACE,
    CATEGORY_UNICODE_WORD,
    CATEGORY_UNICODE_LINE_BREAK,
    CATEGORY_COUNT,
} Category;

// The operation that `word` is a case-ignoring form of, with how it ignores case; or else `word` itself.
static inline Word operation_unfold(Word word, Folding *folding) {
    static const Operation row[] = {RE_GROUP_REFERENCE, RE_IN, RE_LITERAL, RE_NOT_LITERAL};
    *folding = FOLD_NOTHING;
    if (word < RE_FIRST_FOLDED || word >= RE_RANGE_FOLDED) return word;
    *folding = FOLD_ASCII + (word - RE_FIRST_FOLDED) / COUNT_OF(row);
    return row[(word - RE_FIRST_FOLDED) % COUNT_OF(row)];
}
