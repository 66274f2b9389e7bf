// The encodings of mainland China.
#include "modules/cjk/codec.h"
#include "object/ascii.h"
#include "object/unicode.h"

static int gb2312_encode(const Step *step, uint32_t character, uint32_t next) {
    unsigned code = charset_code(&gb2312_charset, character);
    return step_write_code(step, code ? code | HIGH_BITS : 0, 1);
}

static int gb2312_decode(const Step *step, const uint8_t *bytes, size_t size) {
    if (size < 2) return STEP_NEEDS_MORE;
    return step_write_meaning(step, charset_meaning(&gb2312_charset, code_at(bytes) ^ HIGH_BITS), 2);
}

// GB 18030 writes a character's number in four bytes, which are by turns one of 126 leads and a digit.
enum { FIRST_LEAD = 0x81, LEAD_COUNT = 126, LONG_CODE_SIZE = 4, FIRST_SUPPLEMENTARY_NUMBER = 189000 };

// The last run that starts at or before a character, or else a number.
static const NumberedRun *find_run(bool by_character, uint32_t key) {
    const NumberedRun *run = gb18030_runs;
    for (size_t count = gb18030_run_count; count > 1; count -= count / 2) {
        const NumberedRun *middle = run + count / 2;
        if ((by_character ? middle->character : middle->number) <= key) run = middle;
    }
    return run;
}

static int gb18030_encode(const Step *step, uint32_t character, uint32_t next) {
    unsigned code = charset_code(&gb18030_charset, character);
    if (code || is_surrogate(character)) return step_write_code(step, code, 1);
    uint32_t number = FIRST_SUPPLEMENTARY_NUMBER + character - SUPPLEMENTARY_START;
    if (character <= MAX_BMP) {
        const NumberedRun *run = find_run(true, character);
        number = run->number + character - run->character;
    }
    uint8_t bytes[LONG_CODE_SIZE];
    for (int i = LONG_CODE_SIZE - 2; i >= 0; i -= 2, number /= DECIMAL_BASE * LEAD_COUNT) {
        bytes[i] = FIRST_LEAD + number / DECIMAL_BASE % LEAD_COUNT;
        bytes[i + 1] = '0' + number % DECIMAL_BASE;
    }
    str_builder_append_chars(step->out, 1, bytes, sizeof bytes);
    return 1;
}

static int gb18030_decode(const Step *step, const uint8_t *bytes, size_t size) {
    if (size < 2 || !ascii_is_digit(bytes[1])) return double_byte_decode(step, bytes, size);
    if (size < LONG_CODE_SIZE) return STEP_NEEDS_MORE;
    uint32_t number = 0;
    for (int i = 0; i < LONG_CODE_SIZE; i += 2) {
        unsigned lead = bytes[i] - FIRST_LEAD;
        if (lead >= LEAD_COUNT || !ascii_is_digit(bytes[i + 1])) return STEP_REFUSES_ONE;
        number = (number * LEAD_COUNT + lead) * DECIMAL_BASE + bytes[i + 1] - '0';
    }
    if (number >= FIRST_SUPPLEMENTARY_NUMBER) {
        uint32_t character = SUPPLEMENTARY_START + number - FIRST_SUPPLEMENTARY_NUMBER;
        return step_write(step, character <= MAX_CODE_POINT ? character : 0, LONG_CODE_SIZE);
    }
    const NumberedRun *run = find_run(false, number);
    uint32_t character = run->character + number - run->number;
    return step_write(step, character <= MAX_BMP ? character : 0, LONG_CODE_SIZE);
}

// HZ (RFC 1843) puts GB 2312, in seven bits, between ~{ and ~}.

static void hz_shift(const Step *step, bool is_shifted) {
    if (step->state->is_shifted != is_shifted) str_builder_append_ascii(step->out, is_shifted ? "~{" : "~}", 2);
    step->state->is_shifted = is_shifted;
}

static void hz_reset_encoder(const Step *step) { hz_shift(step, false); }
static void hz_reset_decoder(CodecState *state) { state->is_shifted = false; }

static int hz_encode(const Step *step, uint32_t character, uint32_t next) {
    if (character <= MAX_ASCII) {
        hz_shift(step, false);
        str_builder_append_repeated(step->out, character, character == '~' ? 2 : 1);
        return 1;
    }
    unsigned code = charset_code(&gb2312_charset, character);
    if (code) hz_shift(step, true);
    return step_write_code(step, code, 1);
}

static int hz_decode(const Step *step, const uint8_t *bytes, size_t size) {
    bool is_shifted = step->state->is_shifted;
    if (bytes[0] > MAX_ASCII) return STEP_REFUSES_ONE;
    if (bytes[0] != '~' && !is_shifted) {
        str_builder_append_char(step->out, bytes[0]);
        return 1;
    }
    if (bytes[0] != '~' || size < 2) return double_byte_decode(step, bytes, size);
    if (bytes[1] == (is_shifted ? '}' : '{')) {
        step->state->is_shifted = !is_shifted;
        return 2;
    }
    if (is_shifted) return STEP_REFUSES_ONE;
    return bytes[1] == '\n' ? 2 : step_write(step, bytes[1] == '~' ? '~' : 0, 2);
}

static const Codec codecs[] = {
    {"gb2312", gb2312_encode, gb2312_decode},
    DOUBLE_BYTE_CODEC(gbk),
    {"gb18030", gb18030_encode, gb18030_decode, &gb18030_charset},
    {"hz", hz_encode, hz_decode, &gb2312_charset, hz_reset_encoder, hz_reset_decoder},
};
CODEC_MODULE(cn, codecs, "The encodings of mainland China.");
