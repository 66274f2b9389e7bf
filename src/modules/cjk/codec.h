// A multibyte codec is two functions that each convert one character, and eight bytes of state between characters.
// Errors, buffering and streams are the same for all of them (convert.c, classes.c).
#pragma once
#include <limits.h>

#include "modules/cjk/charsets.h"
#include "object/module.h"
#include "object/str_builder.h"
#include "object/text/chars.h"

// Its bytes are public, through getstate().
typedef union {
    uint8_t bytes[sizeof(uint64_t)];
    uint8_t is_shifted;  // For HZ.
    struct {
        uint8_t sets[4];  // What G0 to G3 designate.
        uint8_t flags;
    };
} CodecState;

typedef struct Codec Codec;

// What a step has to work with.
typedef struct {
    const Codec *codec;
    CodecState *state;
    StrBuilder *out;
} Step;

// A step says how many characters or bytes it took. A negative count is of those that it refuses.
enum { STEP_NEEDS_MORE = 0, STEP_REFUSES_ONE = -1 };
// In place of the character after the one to encode.
enum { NEXT_IS_NONE = 0, NEXT_IS_UNKNOWN = MAX_CODE_POINT + 1 };

struct Codec {
    const char *name;
    int (*encode)(const Step *step, uint32_t character, uint32_t next);
    int (*decode)(const Step *step, const uint8_t *bytes, size_t size);
    const void *details;  // The codec's own.
    // A codec with none of the following has no state, and leaves ASCII as it is unless `redefines_ascii`.
    void (*reset_encoder)(const Step *step);  // Writes what returns to the first state.
    void (*reset_decoder)(CodecState *state);
    CodecState first_encoder_state, first_decoder_state;
    bool redefines_ascii;
    // A codec with a state may have these, which do the work of many ordinary steps and say how much they took. The
    // second is given a builder whose characters have two bytes, with room for one from each byte.
    size_t (*encode_run)(const Step *step, Chars chars);
    size_t (*decode_run)(const Step *step, const uint8_t *bytes, size_t size);
};

enum { HIGH_BIT = 0x80, HIGH_BITS = 0x8080 };

ALWAYS_INLINE unsigned code_at(const uint8_t *bytes) { return bytes[0] << CHAR_BIT | bytes[1]; }

// These write their argument, and give `taken`; or they refuse if it is zero.

ALWAYS_INLINE int step_write(const Step *step, uint32_t character_or_byte, int taken) {
    if (!character_or_byte) return STEP_REFUSES_ONE;
    str_builder_append_char(step->out, character_or_byte);
    return taken;
}

ALWAYS_INLINE int step_write_code(const Step *step, unsigned code, int taken) {
    if (!code) return STEP_REFUSES_ONE;
    str_builder_append_char(step->out, code >> CHAR_BIT);
    str_builder_append_char(step->out, (uint8_t)code);
    return taken;
}

ALWAYS_INLINE int step_write_meaning(const Step *step, Meaning meaning, int taken) {
    taken = step_write(step, meaning.first, taken);
    if (UNLIKELY(meaning.second)) str_builder_append_char(step->out, meaning.second);
    return taken;
}

// The code for the character, or for it and the next. Gives how many it stands for, or STEP_NEEDS_MORE.
int charset_find_code(const Charset *charset, uint32_t character, uint32_t next, unsigned *code);

// The steps of a codec whose `details` is the Charset of all but ASCII.
int double_byte_encode(const Step *step, uint32_t character, uint32_t next);
int double_byte_decode(const Step *step, const uint8_t *bytes, size_t size);
#define DOUBLE_BYTE_CODEC(name) \
    { #name, double_byte_encode, double_byte_decode, &name##_charset }

// KS X 1001 is the part of CP949 that has both high bits; these take and give codes without them.
unsigned ksx1001_code(uint32_t character);
Meaning ksx1001_meaning(unsigned code);

// JIS X 0201, both ways: zero is none. The Roman half is ASCII with a yen sign and an overline.
uint32_t jisx0201_roman_byte(uint32_t character);
uint32_t jisx0201_roman_character(uint8_t byte);
uint32_t jisx0201_kana_byte(uint32_t character);
uint32_t jisx0201_kana_character(uint8_t byte);

// JIS X 0213, in its edition of 2004 or of 2000. A code of the second plane has JISX0213_SECOND_PLANE set.
enum { JISX0213_SECOND_PLANE = 0x8000 };
// These codes mean the full-width signs in EUC, but in some other encodings those of ASCII.
enum { BACKSLASH_CODE = 0x2140, TILDE_CODE = 0x2232 };
int jisx0213_find_code(bool is_2000, uint32_t character, uint32_t next, unsigned *code);
Meaning jisx0213_meaning(bool is_2000, unsigned code);

// Declares the module _codecs_`region`, whose getcodec() offers `codecs`.
Value multibyte_get_codec(Thread *t, const Codec *codecs, size_t count, Value name);
#define CODEC_MODULE(region, codecs, description)                                         \
    static Value get_##region##_codec(Thread *t, Value module, const Arg *args) {         \
        return multibyte_get_codec(t, codecs, COUNT_OF(codecs), args[0].value);           \
    }                                                                                     \
    static const Method region##_functions[] = {                                          \
        {"getcodec(encoding, /)", get_##region##_codec, "The codec of that name."}, {0}}; \
    NATIVE_MODULE(_codecs_##region, .doc = description, .functions = region##_functions)
