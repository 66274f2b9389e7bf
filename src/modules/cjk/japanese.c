// The encodings of Japan: EUC and Shift JIS, each over JIS X 0208 or JIS X 0213, and Microsoft's CP932.
#include "modules/cjk/codec.h"

enum { YEN_SIGN = 0xA5, OVERLINE = 0x203E, FIRST_KANA_BYTE = 0xA1, FIRST_KANA = 0xFF61, KANA_COUNT = 63 };

uint32_t jisx0201_roman_byte(uint32_t character) {
    return character == YEN_SIGN ? '\\' : character == OVERLINE ? '~' : 0;
}
uint32_t jisx0201_roman_character(uint8_t byte) { return byte == '\\' ? YEN_SIGN : byte == '~' ? OVERLINE : byte; }

uint32_t jisx0201_kana_byte(uint32_t character) {
    return character - FIRST_KANA < KANA_COUNT ? character - FIRST_KANA + FIRST_KANA_BYTE : 0;
}

uint32_t jisx0201_kana_character(uint8_t byte) {
    return (unsigned)(byte - FIRST_KANA_BYTE) < KANA_COUNT ? byte - FIRST_KANA_BYTE + FIRST_KANA : 0;
}

// The edition of 2004 added ten codes and changed what one means.
enum { CHANGED_CODE = JISX0213_SECOND_PLANE | 0x7D3B, CHANGED_CODE_IN_2000 = 0x9B1D };

static bool is_new_in_2004(unsigned code) {
    static const uint16_t added[] = {0x2E21, 0x2F7E, 0x4F54, 0x4F7E, 0x7427, 0x7E7A, 0x7E7B, 0x7E7C, 0x7E7D, 0x7E7E};
    for (size_t i = 0; i < COUNT_OF(added); i++) {
        if (code == added[i]) return true;
    }
    return code == CHANGED_CODE;
}

int jisx0213_find_code(bool is_2000, uint32_t character, uint32_t next, unsigned *code) {
    int taken = charset_find_code(&jisx0213_first_charset, character, next, code);
    unsigned second = *code ? 0 : charset_code(&jisx0213_second_charset, character);
    if (second) *code = second | JISX0213_SECOND_PLANE;
    if (is_2000 && is_new_in_2004(*code)) *code = 0;
    if (is_2000 && character == CHANGED_CODE_IN_2000) *code = CHANGED_CODE;
    return taken;
}

Meaning jisx0213_meaning(bool is_2000, unsigned code) {
    if (is_2000 && is_new_in_2004(code)) return (Meaning){code == CHANGED_CODE ? CHANGED_CODE_IN_2000 : 0};
    if (code & JISX0213_SECOND_PLANE) return charset_meaning(&jisx0213_second_charset, code ^ JISX0213_SECOND_PLANE);
    return charset_meaning(&jisx0213_first_charset, code);
}

// The `details` of these codecs.
typedef enum { EDITION_0208, EDITION_2000, EDITION_2004 } Edition;
static const Edition editions[] = {EDITION_0208, EDITION_2000, EDITION_2004};

static Edition edition_of(const Step *step) { return *(const Edition *)step->codec->details; }

static int find_code(Edition edition, uint32_t character, uint32_t next, unsigned *code) {
    if (edition != EDITION_0208) return jisx0213_find_code(edition == EDITION_2000, character, next, code);
    *code = charset_code(&jisx0208_charset, character);
    return 1;
}

static Meaning find_meaning(Edition edition, unsigned code) {
    return edition == EDITION_0208 ? charset_meaning(&jisx0208_charset, code)
                                   : jisx0213_meaning(edition == EDITION_2000, code);
}

static int write_meaning(const Step *step, unsigned code, int taken) {
    Meaning meaning = find_meaning(edition_of(step), code);
    if (!meaning.first && edition_of(step) == EDITION_2000 && is_new_in_2004(code)) return -taken;
    return step_write_meaning(step, meaning, taken);
}

// EUC: two bytes with their high bits set; or a prefix and a kana; or a prefix and a code of a second set.
enum { KANA_PREFIX = 0x8E, SECOND_SET_PREFIX = 0x8F };

static int euc_encode(const Step *step, uint32_t character, uint32_t next) {
    Edition edition = edition_of(step);
    unsigned kana = jisx0201_kana_byte(character);
    if (kana) return step_write_code(step, KANA_PREFIX << CHAR_BIT | kana, 1);
    unsigned code;
    int taken = find_code(edition, character, next, &code);
    if (taken == STEP_NEEDS_MORE) return taken;
    if (code && !(code & JISX0213_SECOND_PLANE)) return step_write_code(step, code | HIGH_BITS, taken);

    unsigned code_in_2004 = 0;
    if (!code && edition == EDITION_2000) find_code(EDITION_2004, character, NEXT_IS_NONE, &code_in_2004);
    if (!code && !code_in_2004) code = charset_code(&jisx0212_charset, character);
    if (!code) return step_write(step, edition == EDITION_0208 ? jisx0201_roman_byte(character) : 0, 1);
    str_builder_append_char(step->out, SECOND_SET_PREFIX);
    return step_write_code(step, code | HIGH_BITS, 1);
}

static int euc_decode(const Step *step, const uint8_t *bytes, size_t size) {
    size_t needed = bytes[0] == SECOND_SET_PREFIX ? 3 : 2;
    if (size < needed) return STEP_NEEDS_MORE;
    if (bytes[0] == KANA_PREFIX) return step_write(step, jisx0201_kana_character(bytes[1]), 2);
    unsigned code = code_at(bytes + needed - 2) ^ HIGH_BITS;
    if (code & HIGH_BITS) return STEP_REFUSES_ONE;
    if (needed == 2) return write_meaning(step, code, 2);
    Meaning meaning = find_meaning(edition_of(step), code | JISX0213_SECOND_PLANE);
    return step_write_meaning(step, meaning.first ? meaning : charset_meaning(&jisx0212_charset, code), (int)needed);
}

// Shift JIS: a lead byte stands for two rows, and the trail byte for one of their 188 cells. The rows that the second
// plane of JIS X 0213 uses follow those of the first.
enum {
    FIRST_CELL = 0x21,
    ROW_SIZE = 94,
    FIRST_LEAD = 0x81,
    LOW_LEAD_COUNT = 31,
    FIRST_HIGH_LEAD = 0xE0,
    FIRST_TRAIL = 0x40,
    SKIPPED_TRAIL = 0x7F,
    LAST_BYTE = 0xFC,
    LAST_JISX0208_LEAD = 0xEA,
};
static const uint8_t second_plane_rows[] = {1,  8,  3,  4,  5,  12, 13, 14, 15, 78, 79, 80, 81,
                                            82, 83, 84, 85, 86, 87, 88, 89, 90, 91, 92, 93, 94};

static unsigned shift_code(unsigned code) {
    unsigned row = ((code & ~JISX0213_SECOND_PLANE) >> CHAR_BIT) - FIRST_CELL;
    if (code & JISX0213_SECOND_PLANE) {
        row = ROW_SIZE +
              ((const uint8_t *)memchr(second_plane_rows, (int)row + 1, sizeof second_plane_rows) - second_plane_rows);
    }
    unsigned lead = row / 2 < LOW_LEAD_COUNT ? FIRST_LEAD + row / 2 : FIRST_HIGH_LEAD + row / 2 - LOW_LEAD_COUNT;
    unsigned trail = FIRST_TRAIL + row % 2 * ROW_SIZE + (uint8_t)code - FIRST_CELL;
    return lead << CHAR_BIT | (trail + (trail >= SKIPPED_TRAIL));
}

// Zero if the trail byte is not one.
static unsigned unshift_code(uint8_t lead, uint8_t trail) {
    if (trail < FIRST_TRAIL || trail == SKIPPED_TRAIL || trail > LAST_BYTE) return 0;
    unsigned cell = trail - FIRST_TRAIL - (trail > SKIPPED_TRAIL);
    unsigned row =
        (lead < FIRST_HIGH_LEAD ? lead - FIRST_LEAD : lead - FIRST_HIGH_LEAD + LOW_LEAD_COUNT) * 2 + cell / ROW_SIZE;
    unsigned plane = row < ROW_SIZE ? 0 : JISX0213_SECOND_PLANE;
    if (plane) row = second_plane_rows[row - ROW_SIZE] - 1;
    return plane | (FIRST_CELL + row) << CHAR_BIT | (FIRST_CELL + cell % ROW_SIZE);
}

static int shift_encode(const Step *step, uint32_t character, uint32_t next) {
    if (character == '\\' || character == '~') {
        return step_write_code(step, shift_code(character == '~' ? TILDE_CODE : BACKSLASH_CODE), 1);
    }
    uint32_t byte = character <= MAX_ASCII ? character : jisx0201_roman_byte(character) | jisx0201_kana_byte(character);
    if (byte || !character) {
        str_builder_append_char(step->out, byte);
        return 1;
    }
    unsigned code;
    int taken = find_code(edition_of(step), character, next, &code);
    if (edition_of(step) != EDITION_0208 && (code == BACKSLASH_CODE || code == TILDE_CODE)) code = 0;
    return taken == STEP_NEEDS_MORE ? taken : step_write_code(step, code ? shift_code(code) : 0, taken);
}

static int shift_decode(const Step *step, const uint8_t *bytes, size_t size) {
    bool is_0208 = edition_of(step) == EDITION_0208;
    uint8_t lead = bytes[0];
    if (lead <= MAX_ASCII) {
        str_builder_append_char(step->out, jisx0201_roman_character(lead));
        return 1;
    }
    bool is_lead = (lead >= FIRST_LEAD && lead < FIRST_LEAD + LOW_LEAD_COUNT) ||
                   (lead >= FIRST_HIGH_LEAD && lead <= (is_0208 ? LAST_JISX0208_LEAD : LAST_BYTE));
    if (!is_lead) return step_write(step, jisx0201_kana_character(lead), 1);
    if (size < 2) return STEP_NEEDS_MORE;
    unsigned code = unshift_code(lead, bytes[1]);
    if (!is_0208 && (code == BACKSLASH_CODE || code == TILDE_CODE)) {
        return step_write(step, code == TILDE_CODE ? '~' : '\\', 2);
    }
    return write_meaning(step, code, 2);
}

// The bytes that CP932 leaves without a meaning still have one in Windows.
static const struct {
    uint8_t byte;
    uint16_t character;
} stray_bytes[] = {{0x80, 0x0080}, {0xA0, 0xF8F0}, {0xFD, 0xF8F1}, {0xFE, 0xF8F2}, {0xFF, 0xF8F3}};

static int cp932_encode(const Step *step, uint32_t character, uint32_t next) {
    unsigned code = charset_code(&cp932_charset, character);
    if (code) return step_write_code(step, code, 1);
    for (size_t i = 0; i < COUNT_OF(stray_bytes); i++) {
        if (stray_bytes[i].character == character) return step_write(step, stray_bytes[i].byte, 1);
    }
    return step_write(step, jisx0201_kana_byte(character), 1);
}

static int cp932_decode(const Step *step, const uint8_t *bytes, size_t size) {
    for (size_t i = 0; i < COUNT_OF(stray_bytes); i++) {
        if (stray_bytes[i].byte == bytes[0]) return step_write(step, stray_bytes[i].character, 1);
    }
    uint32_t kana = jisx0201_kana_character(bytes[0]);
    return kana ? step_write(step, kana, 1) : double_byte_decode(step, bytes, size);
}

static const Codec codecs[] = {
    {"euc_jp", euc_encode, euc_decode, &editions[EDITION_0208]},
    {"euc_jisx0213", euc_encode, euc_decode, &editions[EDITION_2000]},
    {"euc_jis_2004", euc_encode, euc_decode, &editions[EDITION_2004]},
    {"shift_jis", shift_encode, shift_decode, &editions[EDITION_0208]},
    {"shift_jisx0213", shift_encode, shift_decode, &editions[EDITION_2000], .redefines_ascii = true},
    {"shift_jis_2004", shift_encode, shift_decode, &editions[EDITION_2004], .redefines_ascii = true},
    {"cp932", cp932_encode, cp932_decode, &cp932_charset},
};
CODEC_MODULE(jp, codecs, "The encodings of Japan.");
