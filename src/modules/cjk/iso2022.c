// ISO 2022: seven-bit text in which escape sequences designate character sets as G0, G1 or G2. Bytes are read in G0,
// in G1 between the shifts SO and SI, or in G2 for the one byte after ESC N.
#include "modules/cjk/codec.h"
#include "object/ascii.h"

enum { ESCAPE = 0x1B, SHIFT_OUT = 0x0E, SHIFT_IN = 0x0F, LONGEST_ESCAPE = 16 };
enum { IS_SHIFTED = 1, IS_IN_FOREIGN_ESCAPE = 2 };

// A set is known by the last byte of its escape sequence, with DOUBLE set if it has two bytes to a character.
enum {
    DOUBLE = 0x80,
    SET_ASCII = 'B',
    SET_LATIN1 = 'A',
    SET_GREEK = 'F',
    SET_KANA = 'I',
    SET_ROMAN = 'J',
    SET_JISX0208_1978 = DOUBLE | '@',
    SET_GB2312 = DOUBLE | 'A',
    SET_JISX0208 = DOUBLE | 'B',
    SET_KSX1001 = DOUBLE | 'C',
    SET_JISX0212 = DOUBLE | 'D',
    SET_JISX0213_2000 = DOUBLE | 'O',
    SET_JISX0213_SECOND = DOUBLE | 'P',
    SET_JISX0213_2004 = DOUBLE | 'Q',
};

enum { MAX_SETS = 8 };
typedef struct {
    uint8_t sets[MAX_SETS + 1];          // In the order in which the encoder tries them, up to a zero.
    bool uses_shifts, uses_g2, is_2000;  // Only Korea's uses shifts, and only Japan's know the mark of a revised set.
} Profile;

ALWAYS_INLINE bool has_set(const Profile *profile, uint8_t set) {
    const uint8_t *known = profile->sets;
    while (*known && *known != set) known++;
    return *known != 0;
}

// Zero if the set lacks the character. `extended` is its code in JIS X 0213.
ALWAYS_INLINE unsigned code_in(uint8_t set, uint32_t character, unsigned extended) {
    switch (set) {
        case SET_KANA: return jisx0201_kana_byte(character) & MAX_ASCII;
        case SET_ROMAN: return jisx0201_roman_byte(character);
        case SET_GB2312: return charset_code(&gb2312_charset, character);
        case SET_JISX0208: return charset_code(&jisx0208_charset, character);
        case SET_KSX1001: return ksx1001_code(character);
        case SET_JISX0212: return charset_code(&jisx0212_charset, character);
        case SET_JISX0213_2000:
        case SET_JISX0213_2004: return (extended & JISX0213_SECOND_PLANE) || extended == TILDE_CODE ? 0 : extended;
        case SET_JISX0213_SECOND: return extended & JISX0213_SECOND_PLANE ? extended ^ JISX0213_SECOND_PLANE : 0;
        default: return 0;
    }
}

ALWAYS_INLINE Meaning meaning_in(const Profile *profile, uint8_t set, unsigned code) {
    if (code & HIGH_BITS) return (Meaning){0};
    switch (set) {
        case SET_KANA: return (Meaning){jisx0201_kana_character(code | HIGH_BIT)};
        case SET_ROMAN: return (Meaning){jisx0201_roman_character(code)};
        case SET_GB2312: return charset_meaning(&gb2312_charset, code);
        case SET_JISX0208_1978:
        case SET_JISX0208: return charset_meaning(&jisx0208_charset, code);
        case SET_KSX1001: return ksx1001_meaning(code);
        case SET_JISX0212: return charset_meaning(&jisx0212_charset, code);
        case SET_JISX0213_2000:
        case SET_JISX0213_2004: return code == TILDE_CODE ? (Meaning){'~'} : jisx0213_meaning(profile->is_2000, code);
        case SET_JISX0213_SECOND: return jisx0213_meaning(false, code | JISX0213_SECOND_PLANE);
        default: return (Meaning){0};
    }
}

// An escape, a shift and a code.
enum { MOST_BYTES_FOR_A_CHARACTER = 7 };

// Writes what is needed to get from the state to `set`, which is G1 if `is_shifted`, and gives the end of that.
ALWAYS_INLINE uint8_t *enter_set(CodecState *state, uint8_t *out, uint8_t set, bool is_shifted) {
    if (!is_shifted && (state->flags & IS_SHIFTED)) *out++ = SHIFT_IN;
    uint8_t *slot = is_shifted ? &state->sets[1] : &state->sets[0];
    if (*slot != set) {
        *slot = set;
        *out++ = ESCAPE;
        if (set & DOUBLE) *out++ = '$';
        if (set != SET_JISX0208) *out++ = is_shifted ? ')' : '(';
        *out++ = set & MAX_ASCII;
    }
    if (is_shifted && !(state->flags & IS_SHIFTED)) *out++ = SHIFT_OUT;
    state->flags = (state->flags & ~IS_SHIFTED) | is_shifted;
    return out;
}

static void step_enter_set(const Step *step, uint8_t set, bool is_shifted) {
    uint8_t bytes[MOST_BYTES_FOR_A_CHARACTER];
    str_builder_append_chars(step->out, 1, bytes, enter_set(step->state, bytes, set, is_shifted) - bytes);
}

static void reset_encoder(const Step *step) { step_enter_set(step, SET_ASCII, false); }

static void reset_decoder(CodecState *state) {
    state->sets[0] = SET_ASCII;
    state->flags &= ~IS_SHIFTED;
}

static int encode(const Step *step, uint32_t character, uint32_t next) {
    const Profile *profile = step->codec->details;
    if (character <= MAX_ASCII) {
        reset_encoder(step);
        str_builder_append_char(step->out, character);
        return 1;
    }
    unsigned extended = 0;
    int taken =
        has_set(profile, SET_JISX0213_SECOND) ? jisx0213_find_code(profile->is_2000, character, next, &extended) : 1;
    if (taken == STEP_NEEDS_MORE) return taken;
    for (const uint8_t *set = profile->sets; *set; set++) {
        unsigned code = taken == 2 && *set == SET_JISX0208 ? 0 : code_in(*set, character, extended);
        if (!code) continue;
        step_enter_set(step, *set, profile->uses_shifts);
        return *set & DOUBLE ? step_write_code(step, code, taken) : step_write(step, code, taken);
    }
    return STEP_REFUSES_ONE;
}

// Encodes ASCII and the characters of `set`, the profile's first.
ALWAYS_INLINE size_t encode_in_set(int width, const Step *step, Chars chars, uint8_t set) {
    enum { STRETCH = 64 };
    size_t count = 0;
    uint8_t buffer[STRETCH * MOST_BYTES_FOR_A_CHARACTER];
    for (size_t stop = 0; count == stop && count < chars.length;) {
        uint8_t *out = buffer, current = 0;
        for (stop = MIN(count + STRETCH, chars.length); count < stop; count++) {
            uint32_t character = chars_get(width, chars.data, count);
            if (character <= MAX_ASCII) {
                if (current != SET_ASCII) out = enter_set(step->state, out, current = SET_ASCII, false);
                *out++ = character;
                continue;
            }
            unsigned code = code_in(set, character, 0);
            if (!code) break;
            if (current != set) out = enter_set(step->state, out, current = set, set == SET_KSX1001);
            *out++ = code >> CHAR_BIT;
            *out++ = code;
        }
        str_builder_append_chars(step->out, 1, buffer, out - buffer);
    }
    return count;
}

// In JIS X 0213 a character's code may depend on the next, so there each takes a step.
static size_t encode_run(const Step *step, Chars chars) {
    const Profile *profile = step->codec->details;
    if (has_set(profile, SET_JISX0213_SECOND)) return 0;
    return profile->uses_shifts ? BY_WIDTH(chars.width, encode_in_set, step, chars, SET_KSX1001)
                                : BY_WIDTH(chars.width, encode_in_set, step, chars, SET_JISX0208);
}

static bool ends_escape(uint8_t byte) { return ascii_is_upper(byte) || byte == '@'; }

// Stores the set that a whole escape sequence names, and gives the slot for it; or -1.
static int read_designation(const Profile *profile, const uint8_t *bytes, size_t size, uint8_t *set) {
    static const char REVISED_JISX0208[] = "\x1b&@\x1b$B";
    bool is_double = bytes[1] == '$';
    *set = bytes[size - 1] | (is_double ? DOUBLE : 0);
    if (size == strlen(REVISED_JISX0208) && !profile->uses_shifts) {
        *set = SET_JISX0208;
        return memcmp(bytes + 3, REVISED_JISX0208 + 3, 3) == 0 ? 0 : -1;
    }
    if (size == 3 && is_double) return 0;
    if (size != 3 + (size_t)is_double) return -1;
    uint8_t slot_mark = bytes[size - 2];
    if (slot_mark == '.' && profile->uses_g2 && !is_double) return 2;
    return slot_mark == '(' ? 0 : slot_mark == ')' ? 1 : -1;
}

static int decode_designation(const Step *step, const uint8_t *bytes, size_t size) {
    const Profile *profile = step->codec->details;
    for (size_t i = 1; i < LONGEST_ESCAPE; i++) {
        if (i >= size) return STEP_NEEDS_MORE;
        if (!profile->uses_shifts && i + 1 < size && bytes[i] == '&' && bytes[i + 1] == '@') {
            i += 2;
        } else if (ends_escape(bytes[i])) {
            uint8_t set;
            int slot = read_designation(profile, bytes, i + 1, &set);
            if (slot < 0 || (set != SET_ASCII && !has_set(profile, set))) return -(int)(i + 1);
            step->state->sets[slot] = set;
            return (int)(i + 1);
        }
    }
    return STEP_REFUSES_ONE;
}

// The upper half of ISO 8859-7, in its edition of 1987; or zero.
static uint32_t greek_character(uint8_t byte) {
    enum { FIRST_SIGN = 0xA0, FIRST_LETTER = 0xB4, LETTER_OFFSET = 0x2D0, LAST_LETTER = 0xFE, GAP = 0xD2 };
    static const uint16_t signs[] = {0xA0, 0x2018, 0x2019, 0xA3, 0, 0,      0xA6, 0xA7, 0xA8, 0xA9,
                                     0,    0xAB,   0xAC,   0xAD, 0, 0x2015, 0xB0, 0xB1, 0xB2, 0xB3};
    static const uint8_t signs_among_letters[] = {0xB7, 0xBB, 0xBD};
    if (byte < FIRST_SIGN || memchr(signs_among_letters, byte, sizeof signs_among_letters)) return byte;
    if (byte < FIRST_LETTER) return signs[byte - FIRST_SIGN];
    return byte > LAST_LETTER || byte == GAP ? 0 : byte + LETTER_OFFSET;
}

static int decode_single_shift(const Step *step, uint8_t byte) {
    enum { SIZE = 3 };
    uint8_t set = step->state->sets[2];
    uint32_t character = set == SET_GREEK    ? greek_character(byte ^ HIGH_BIT)
                         : set == SET_LATIN1 ? byte | HIGH_BIT
                                             : byte;
    bool is_known =
        set == SET_GREEK ? character || byte == HIGH_BIT : byte <= MAX_ASCII && (set == SET_LATIN1 || set == SET_ASCII);
    if (!is_known) return -SIZE;
    str_builder_append_char(step->out, character);
    return SIZE;
}

static int decode_escape(const Step *step, const uint8_t *bytes, size_t size) {
    const Profile *profile = step->codec->details;
    if (size < 2) return STEP_NEEDS_MORE;
    if (bytes[1] && strchr("()$.&", bytes[1])) return decode_designation(step, bytes, size);
    if (bytes[1] == 'N' && profile->uses_g2) return size < 3 ? STEP_NEEDS_MORE : decode_single_shift(step, bytes[2]);
    step->state->flags |= IS_IN_FOREIGN_ESCAPE;
    return step_write(step, ESCAPE, 1);
}

static int decode(const Step *step, const uint8_t *bytes, size_t size) {
    const Profile *profile = step->codec->details;
    CodecState *state = step->state;
    uint8_t byte = bytes[0];
    uint8_t set = state->sets[state->flags & IS_SHIFTED];
    if (state->flags & IS_IN_FOREIGN_ESCAPE) {
        if (ends_escape(byte)) state->flags ^= IS_IN_FOREIGN_ESCAPE;
    } else if (byte == ESCAPE) {
        return decode_escape(step, bytes, size);
    } else if (profile->uses_shifts && (byte == SHIFT_OUT || byte == SHIFT_IN)) {
        state->flags = (state->flags & ~IS_SHIFTED) | (byte == SHIFT_OUT);
        return 1;
    } else if (byte == '\n') {
        state->flags &= ~IS_SHIFTED;
    } else if (byte > MAX_ASCII) {
        return STEP_REFUSES_ONE;
    } else if (byte >= ' ' && set != SET_ASCII) {
        int width = set & DOUBLE ? 2 : 1;
        if (size < (size_t)width) return STEP_NEEDS_MORE;
        Meaning meaning = meaning_in(profile, set, width == 2 ? code_at(bytes) : byte);
        return meaning.first ? step_write_meaning(step, meaning, width) : -width;
    }
    str_builder_append_char(step->out, byte);
    return 1;
}

// Decodes printable characters, and the two escapes that Japanese text has between them.
static size_t decode_run(const Step *step, const uint8_t *start, size_t size) {
    enum { ESCAPE_SIZE = 3 };
    const Profile *profile = step->codec->details;
    CodecState *state = step->state;
    if (state->flags & IS_IN_FOREIGN_ESCAPE) return 0;
    uint16_t *out = chars_at(2, step->out->data, step->out->length);
    const uint8_t *bytes = start;
    uint8_t set = state->sets[state->flags & IS_SHIFTED];
    while (start + size - bytes >= ESCAPE_SIZE) {
        if (*bytes == ESCAPE) {
            if (bytes[2] != 'B' || (bytes[1] != '(' && bytes[1] != '$') || profile->uses_shifts || state->flags) break;
            set = state->sets[0] = bytes[1] == '$' ? SET_JISX0208 : SET_ASCII;
            bytes += ESCAPE_SIZE;
        } else if (*bytes < ' ' || *bytes > MAX_ASCII) {
            break;
        } else if (set == SET_ASCII) {
            *out++ = *bytes++;
        } else {
            Meaning meaning = set & DOUBLE ? meaning_in(profile, set, code_at(bytes)) : (Meaning){0};
            if (!meaning.first || meaning.first > MAX_BMP || meaning.second) break;
            *out++ = meaning.first;
            bytes += 2;
        }
    }
    step->out->length = out - (uint16_t *)step->out->data;
    return bytes - start;
}

#define ISO2022_CODEC(name, ...)                                                                      \
    {                                                                                                 \
        "iso2022_" name, encode, decode, &(const Profile){__VA_ARGS__}, reset_encoder, reset_decoder, \
            .encode_run = encode_run, .decode_run = decode_run,                                       \
            .first_encoder_state = {.sets = {SET_ASCII, SET_ASCII}}, .first_decoder_state = {         \
                .sets = {SET_ASCII, SET_ASCII, SET_ASCII}                                             \
            }                                                                                         \
    }

static const Codec codecs[] = {
    ISO2022_CODEC("kr", {SET_KSX1001}, .uses_shifts = true),
    ISO2022_CODEC("jp", {SET_JISX0208, SET_ROMAN, SET_JISX0208_1978}),
    ISO2022_CODEC("jp_1", {SET_JISX0208, SET_JISX0212, SET_ROMAN, SET_JISX0208_1978}),
    ISO2022_CODEC(
        "jp_2",
        {SET_JISX0208, SET_JISX0212, SET_KSX1001, SET_GB2312, SET_ROMAN, SET_JISX0208_1978, SET_LATIN1, SET_GREEK},
        .uses_g2 = true),
    ISO2022_CODEC("jp_3", {SET_JISX0208, SET_JISX0213_2000, SET_JISX0213_SECOND}, .is_2000 = true),
    ISO2022_CODEC("jp_2004", {SET_JISX0208, SET_JISX0213_2004, SET_JISX0213_SECOND}),
    ISO2022_CODEC("jp_ext", {SET_JISX0208, SET_JISX0212, SET_ROMAN, SET_KANA, SET_JISX0208_1978}),
};
CODEC_MODULE(iso2022, codecs, "The encodings of Japan and Korea that follow ISO 2022.");
