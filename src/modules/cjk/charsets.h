// The double-byte character sets, which tools/unicode generates from the system's iconv.
//
// A code is its two bytes, the first one high. The JIS sets and GB 2312 use seven bits of each; the others, all eight.
#pragma once
#include "object/unicode/tables.h"

enum { CHARSET_CODE_COUNT = 0x10000, CHARSET_CHARACTER_COUNT = 0x30000 };

// What a code stands for: one character, or two if `second` is not zero.
typedef struct {
    uint32_t first, second;
} Meaning;

typedef struct {
    Meaning meaning;
    uint32_t code;
} CharsetEntry;

// In both tables zero is none. A meaning that does not fit 16 bits is given as a surrogate, which counts into `wide`.
// The entries of two characters come first there, and the list ends with {0}.
typedef struct {
    const CodePointTable *characters, *codes;
    const CharsetEntry *wide;
} Charset;
enum { CHARSET_WIDE_START = 0xD800, CHARSET_WIDE_COUNT = 0x800 };

extern const Charset cp949_charset, johab_charset;
extern const Charset gb2312_charset, gbk_charset, gb18030_charset;
extern const Charset big5_charset, cp950_charset, big5hkscs_charset;
extern const Charset jisx0208_charset, jisx0212_charset, jisx0213_first_charset, jisx0213_second_charset, cp932_charset;

// GB 18030 numbers, in order, the characters of the BMP that have no shorter code. These are their runs.
typedef struct {
    uint16_t character, number;
} NumberedRun;
extern const NumberedRun gb18030_runs[];
extern const size_t gb18030_run_count;

ALWAYS_INLINE Meaning charset_meaning(const Charset *charset, unsigned code) {
    uint32_t character = code_point_table_get(charset->characters, code);
    uint32_t wide = character - CHARSET_WIDE_START;
    return UNLIKELY(wide < CHARSET_WIDE_COUNT) ? charset->wide[wide].meaning : (Meaning){character};
}

ALWAYS_INLINE unsigned charset_code(const Charset *charset, uint32_t character) {
    return character < CHARSET_CHARACTER_COUNT ? code_point_table_get(charset->codes, character) : 0;
}
