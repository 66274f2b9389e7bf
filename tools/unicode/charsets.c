// The double-byte character sets. iconv is asked what every code means; Python's codecs follow older editions of some
// standards, and each set's amendments list where that shows. A character is encoded as the first code that means it.
#include "modules/cjk/charsets.h"

#include <err.h>
#include <iconv.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "database.h"

// The codes from `first` to `last` mean `character` and those after it, or nothing if that is zero.
typedef struct {
    unsigned first, last;
    uint32_t character;
} Amendment;

// `character` is encoded as `code`, whatever that means.
typedef struct {
    uint32_t character;
    unsigned code;
} Preference;

enum { HIGH_BITS = 0x8080, THIRD_SET_PREFIX = 0x8F, MAX_AMENDMENT_LISTS = 2 };

// The lists end with {0}.
typedef struct {
    const char *name, *iconv_name;
    bool has_seven_bits;
    uint8_t prefix;
    const Amendment *amendments[MAX_AMENDMENT_LISTS];
    const Preference *preferences;
} Source;

#define ONE(code, character) \
    { code, code, character }
#define AMENDMENTS(...) ((const Amendment[]){__VA_ARGS__, {0}})
#define PREFERENCES(...) ((const Preference[]){__VA_ARGS__, {0}})

// Kana, Cyrillic and numbered circles, where iconv has private use.
static const Amendment big5_additions[] = {
    {0xC6A1, 0xC8FE, 0},
    ONE(0xC6A1, 0x30FE),
    {0xC6A2, 0xC6A3, 0x309D},
    ONE(0xC6A4, 0x3005),
    {0xC6A5, 0xC6F7, 0x3041},
    {0xC6F8, 0xC6FE, 0x30A1},
    {0xC740, 0xC77E, 0x30A8},
    {0xC7A1, 0xC7B0, 0x30E7},
    {0xC7B1, 0xC7B2, 0x0414},
    ONE(0xC7B3, 0x0401),
    {0xC7B4, 0xC7BA, 0x0416},
    {0xC7BB, 0xC7CD, 0x0423},
    ONE(0xC7CE, 0x0451),
    {0xC7CF, 0xC7E8, 0x0436},
    {0xC7E9, 0xC7F2, 0x2460},
    {0xC7F3, 0xC7FC, 0x2474},
    {0},
};

// Where plain Big5 differs from Microsoft's.
static const Amendment big5_symbols[] = {
    ONE(0xA145, 0x2022),
    ONE(0xA14E, 0xFF64),
    ONE(0xA1C2, 0x203E),
    ONE(0xA1E3, 0x223C),
    ONE(0xA1F2, 0x2641),
    ONE(0xA1F3, 0x2609),
    ONE(0xA241, 0xFF0F),
    ONE(0xA242, 0xFF3C),
    ONE(0xA244, 0x00A5),
    {0xA246, 0xA247, 0x00A2},
    ONE(0xA3E1, 0),
    {0xF9D6, 0xF9FE, 0},
    {0},
};

#define BIG5_DUPLICATES \
    {0x5341, 0xA451}, { 0x5345, 0xA4CA }
#define BIG5_SLASHES \
    {0xFF0F, 0xA241}, { 0xFF3C, 0xA242 }

static const Source sources[] = {
    {"cp949", "CP949"},
    // A final consonant by itself reads as the letter, which is written as an initial one.
    {"johab", "JOHAB",
     .amendments = {AMENDMENTS(ONE(0x8441, 0x3000), {0x8442, 0x8443, 0x3131}, ONE(0x8445, 0x3134), ONE(0x8448, 0x3137),
                               ONE(0x8449, 0x3139), ONE(0x8451, 0x3141), ONE(0x8453, 0x3142), {0x8455, 0x8458, 0x3145},
                               {0x8459, 0x845D, 0x314A}, ONE(0xD9E8, 0))},
     .preferences = PREFERENCES(
         {0x3000, 0xD931}, {0x3131, 0x8841}, {0x3132, 0x8C41}, {0x3134, 0x9041}, {0x3137, 0x9441}, {0x3139, 0x9C41},
         {0x3141, 0xA041}, {0x3142, 0xA441}, {0x3145, 0xAC41}, {0x3146, 0xB041}, {0x3147, 0xB441}, {0x3148, 0xB841},
         {0x314A, 0xC041}, {0x314B, 0xC441}, {0x314C, 0xC841}, {0x314D, 0xCC41}, {0x314E, 0xD041})},
    {"gb2312", "EUC-CN", true},
    {"gbk", "GBK"},
    // The edition of 2000 had these in private use.
    {"gb18030", "GB18030",
     .amendments = {AMENDMENTS({0xA6D9, 0xA6DF, 0xE78D}, {0xA6EC, 0xA6ED, 0xE794}, ONE(0xA6F3, 0xE796),
                               ONE(0xA8BC, 0xE7C7), {0xFE51, 0xFE53, 0xE816}, ONE(0xFE59, 0xE81E), ONE(0xFE61, 0xE826),
                               {0xFE66, 0xFE67, 0xE82B}, {0xFE6C, 0xFE6D, 0xE831}, ONE(0xFE76, 0xE83B),
                               ONE(0xFE7E, 0xE843), {0xFE90, 0xFE91, 0xE854}, ONE(0xFEA0, 0xE864))}},
    {"big5", "BIG5", .amendments = {big5_additions, big5_symbols},
     .preferences = PREFERENCES(BIG5_DUPLICATES, BIG5_SLASHES)},
    {"cp950", "BIG5", .amendments = {big5_additions},
     .preferences =
         PREFERENCES(BIG5_DUPLICATES, {0x00A2, 0xA246}, {0x00A3, 0xA247}, {0x00A5, 0xA244}, {0x2022, 0xA145},
                     {0x203E, 0xA1C2}, {0x223C, 0xA1E3}, {0x2609, 0xA1F3}, {0x2641, 0xA1F2}, {0xFF64, 0xA14E})},
    // The edition of 2004.
    {"big5hkscs", "BIG5-HKSCS",
     .amendments = {AMENDMENTS({0x877A, 0x87DF, 0}, ONE(0xA15A, 0x2574), ONE(0xA1C3, 0xFFE3), ONE(0xA1C5, 0x02CD),
                               ONE(0xA1FE, 0xFF0F), ONE(0xA240, 0xFF3C), ONE(0xA2CC, 0x5341), ONE(0xA2CE, 0x5345))},
     .preferences =
         PREFERENCES(BIG5_DUPLICATES, BIG5_SLASHES, {0x2550, 0xF9F9}, {0x255E, 0xF9E9}, {0x2561, 0xF9EB},
                     {0x256A, 0xF9EA}, {0x256D, 0xF9FA}, {0x256E, 0xF9FB}, {0x256F, 0xF9FD}, {0x2570, 0xF9FC})},
    {"jisx0208", "EUC-JP", true},
    {"jisx0212", "EUC-JP", true, THIRD_SET_PREFIX, {AMENDMENTS(ONE(0x2237, '~'))}},
    {"jisx0213_first", "EUC-JISX0213", true, .amendments = {AMENDMENTS(ONE(0x213D, 0x2015), {0x2256, 0x2257, 0x2985})}},
    {"jisx0213_second", "EUC-JISX0213", true, THIRD_SET_PREFIX},
    {"cp932", "CP932",
     .preferences = PREFERENCES({0x00A2, 0x8191}, {0x00A3, 0x8192}, {0x00AC, 0x81CA}, {0x2016, 0x8161},
                                {0x2212, 0x817C}, {0x301C, 0x8160})},
};

// Nothing, if iconv refuses the bytes.
static Meaning convert(iconv_t converter, const uint8_t *bytes, size_t size) {
    Meaning meaning = {0};
    char *in = (char *)bytes;
    char *out = (char *)&meaning;
    size_t room = sizeof meaning;
    iconv(converter, NULL, NULL, NULL, NULL);
    if (iconv(converter, &in, &size, &out, &room) != 0 || iconv(converter, NULL, NULL, &out, &room) != 0) {
        return (Meaning){0};
    }
    return meaning;
}

static void ask_iconv(const Source *source, Meaning *meanings) {
    enum { FIRST_EUC_BYTE = 0xA1 };
    iconv_t converter = iconv_open("WCHAR_T", source->iconv_name);
    if ((intptr_t)converter == -1) err(EXIT_FAILURE, "iconv cannot read %s", source->iconv_name);
    for (unsigned code = 0; code < CHARSET_CODE_COUNT; code++) {
        uint8_t bytes[] = {source->prefix, code >> CHAR_BIT, (uint8_t)code};
        if (source->has_seven_bits && (bytes[1] < FIRST_EUC_BYTE || bytes[2] < FIRST_EUC_BYTE)) continue;
        bool is_lead = source->prefix || (bytes[1] && !convert(converter, bytes + 1, 1).first);
        if (!is_lead) continue;
        meanings[source->has_seven_bits ? code ^ HIGH_BITS : code] =
            convert(converter, bytes + !source->prefix, sizeof bytes - !source->prefix);
    }
    iconv_close(converter);
}

static void amend(Meaning *meanings, const Amendment *amendment) {
    for (; amendment && amendment->first; amendment++) {
        for (unsigned code = amendment->first; code <= amendment->last; code++) {
            meanings[code] = (Meaning){amendment->character ? amendment->character + code - amendment->first : 0};
        }
    }
}

// Writes the entries that are pairs, or else those beyond the BMP, and puts their numbers in `characters`.
static void write_wide(FILE *output, const Meaning *meanings, bool pairs, uint32_t *characters, unsigned *count) {
    for (unsigned code = 0; code < CHARSET_CODE_COUNT; code++) {
        Meaning meaning = meanings[code];
        if (pairs ? !meaning.second : meaning.first <= UINT16_MAX) continue;
        if (*count == CHARSET_WIDE_COUNT) errx(EXIT_FAILURE, "too many wide characters");
        fprintf(output, "{{%u,%u},%u},\n", meaning.first, meaning.second, code);
        characters[code] = CHARSET_WIDE_START + (*count)++;
    }
}

static void write_numbered_runs(FILE *output, const uint32_t *codes) {
    enum { FIRST_NUMBERED = 0x80 };
    size_t count = 0;
    bool is_in_run = false;
    fputs("const NumberedRun gb18030_runs[] = {\n", output);
    for (unsigned character = FIRST_NUMBERED, number = 0; character <= UINT16_MAX; character++) {
        bool is_numbered = !codes[character] && character - CHARSET_WIDE_START >= CHARSET_WIDE_COUNT;
        if (is_numbered && !is_in_run) count += fprintf(output, "{%u,%u},\n", character, number) > 0;
        number += is_numbered;
        is_in_run = is_numbered;
    }
    fprintf(output, "};\nconst size_t gb18030_run_count = %zu;\n", count);
}

static void write_named_table(FILE *output, const char *charset, const char *part, const uint32_t *numbers,
                              size_t count) {
    char name[NAME_MAX];
    snprintf(name, sizeof name, "%s_%s", charset, part);
    write_table(output, name, numbers, count);
}

static void write_charset(FILE *output, const Source *source) {
    struct {
        Meaning meanings[CHARSET_CODE_COUNT];
        uint32_t characters[CHARSET_CODE_COUNT], codes[CHARSET_CHARACTER_COUNT];
    } *set = checked(calloc(1, sizeof *set));
    ask_iconv(source, set->meanings);
    for (size_t i = 0; i < MAX_AMENDMENT_LISTS; i++) amend(set->meanings, source->amendments[i]);

    for (unsigned code = CHARSET_CODE_COUNT; code-- > 0;) {
        Meaning meaning = set->meanings[code];
        if (meaning.first >= CHARSET_CHARACTER_COUNT) errx(EXIT_FAILURE, "%s has too high a character", source->name);
        set->characters[code] = meaning.first;
        if (meaning.first && !meaning.second) set->codes[meaning.first] = code;
    }
    for (const Preference *preference = source->preferences; preference && preference->code; preference++) {
        set->codes[preference->character] = preference->code;
    }

    const char *name = source->name;
    unsigned wide_count = 0;
    fprintf(output, "SELDOM_READ static const CharsetEntry %s_wide[] = {\n", name);
    write_wide(output, set->meanings, true, set->characters, &wide_count);
    write_wide(output, set->meanings, false, set->characters, &wide_count);
    fputs("{{0}}};\n", output);
    write_named_table(output, name, "characters", set->characters, CHARSET_CODE_COUNT);
    write_named_table(output, name, "codes", set->codes, CHARSET_CHARACTER_COUNT);
    fprintf(output, "const Charset %s_charset = {&%s_characters, &%s_codes, %s_wide};\n", name, name, name, name);
    if (equal(name, "gb18030")) write_numbered_runs(output, set->codes);
    free(set);
}

void write_charsets(void) {
    FILE *output = open_output("cjk_charsets.c");
    fputs("#include \"modules/cjk/charsets.h\"\n", output);
    for (size_t i = 0; i < COUNT_OF(sources); i++) write_charset(output, &sources[i]);
    close_output(output);
}
