// The encodings of Korea. EUC-KR has codes for 2,350 syllables, and spells any other as a filler and three letters.
#include "modules/cjk/codec.h"

enum { LETTER_ROW = 0xA4, FILLER = 0xD4, FIRST_VOWEL = 0xBF, FIRST_CELL = 0xA1, SPELLED_SIZE = 8 };

// The cells of LETTER_ROW for the consonants, in the order of a syllable's arithmetic.
static const uint8_t leading_cells[LEADING_COUNT] = {0xA1, 0xA2, 0xA4, 0xA7, 0xA8, 0xA9, 0xB1, 0xB2, 0xB3, 0xB5,
                                                     0xB6, 0xB7, 0xB8, 0xB9, 0xBA, 0xBB, 0xBC, 0xBD, 0xBE};
static const uint8_t trailing_cells[TRAILING_COUNT] = {FILLER, 0xA1, 0xA2, 0xA3, 0xA4, 0xA5, 0xA6, 0xA7, 0xA9, 0xAA,
                                                       0xAB,   0xAC, 0xAD, 0xAE, 0xAF, 0xB0, 0xB1, 0xB2, 0xB4, 0xB5,
                                                       0xB6,   0xB7, 0xB8, 0xBA, 0xBB, 0xBC, 0xBD, 0xBE};

static bool is_in_ksx1001(unsigned code) { return code >> CHAR_BIT >= FIRST_CELL && (uint8_t)code >= FIRST_CELL; }

unsigned ksx1001_code(uint32_t character) {
    unsigned code = charset_code(&cp949_charset, character);
    return is_in_ksx1001(code) ? code ^ HIGH_BITS : 0;
}

Meaning ksx1001_meaning(unsigned code) {
    return is_in_ksx1001(code ^ HIGH_BITS) ? charset_meaning(&cp949_charset, code ^ HIGH_BITS) : (Meaning){0};
}

static int euc_kr_encode(const Step *step, uint32_t character, uint32_t next) {
    unsigned code = ksx1001_code(character);
    if (code) return step_write_code(step, code | HIGH_BITS, 1);
    uint32_t syllable = character - SYLLABLE_START;
    if (syllable >= SYLLABLE_COUNT) return STEP_REFUSES_ONE;
    uint8_t spelled[SPELLED_SIZE] = {LETTER_ROW, FILLER,
                                     LETTER_ROW, leading_cells[syllable / TRAILING_COUNT / VOWEL_COUNT],
                                     LETTER_ROW, FIRST_VOWEL + syllable / TRAILING_COUNT % VOWEL_COUNT,
                                     LETTER_ROW, trailing_cells[syllable % TRAILING_COUNT]};
    str_builder_append_chars(step->out, 1, spelled, sizeof spelled);
    return 1;
}

// The syllable that three letters spell, or zero.
static uint32_t read_spelled(const uint8_t letters[][2]) {
    if (letters[0][0] != LETTER_ROW || letters[1][0] != LETTER_ROW || letters[2][0] != LETTER_ROW) return 0;
    const uint8_t *leading = memchr(leading_cells, letters[0][1], LEADING_COUNT);
    unsigned vowel = letters[1][1] - FIRST_VOWEL;
    const uint8_t *trailing = memchr(trailing_cells, letters[2][1], TRAILING_COUNT);
    if (!leading || vowel >= VOWEL_COUNT || !trailing) return 0;
    return SYLLABLE_START + ((leading - leading_cells) * VOWEL_COUNT + vowel) * TRAILING_COUNT +
           (trailing - trailing_cells);
}

static int euc_kr_decode(const Step *step, const uint8_t *bytes, size_t size) {
    if (size < 2) return STEP_NEEDS_MORE;
    if (bytes[0] != LETTER_ROW || bytes[1] != FILLER) {
        return step_write_meaning(step, ksx1001_meaning(code_at(bytes) ^ HIGH_BITS), 2);
    }
    if (size < SPELLED_SIZE) return STEP_NEEDS_MORE;
    return step_write(step, read_spelled((const uint8_t(*)[2])(bytes + 2)), SPELLED_SIZE);
}

static const Codec codecs[] = {
    {"euc_kr", euc_kr_encode, euc_kr_decode}, DOUBLE_BYTE_CODEC(cp949), DOUBLE_BYTE_CODEC(johab)};
CODEC_MODULE(kr, codecs, "The encodings of Korea.");
