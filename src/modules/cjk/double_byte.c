// The encodings that are ASCII and one table of two-byte codes.
#include "modules/cjk/codec.h"

int charset_find_code(const Charset *charset, uint32_t character, uint32_t next, unsigned *code) {
    // Every pair is a letter and a mark, and neither is an ideograph.
    enum { FIRST_IDEOGRAPH = 0x3400 };
    for (const CharsetEntry *entry = charset->wide; character < FIRST_IDEOGRAPH && entry->meaning.second; entry++) {
        if (entry->meaning.first != character) continue;
        *code = entry->code;
        if (next == NEXT_IS_UNKNOWN) return STEP_NEEDS_MORE;
        if (next == entry->meaning.second) return 2;
    }
    *code = charset_code(charset, character);
    return 1;
}

int double_byte_encode(const Step *step, uint32_t character, uint32_t next) {
    unsigned code;
    int taken = charset_find_code(step->codec->details, character, next, &code);
    return taken == STEP_NEEDS_MORE ? taken : step_write_code(step, code, taken);
}

int double_byte_decode(const Step *step, const uint8_t *bytes, size_t size) {
    if (size < 2) return STEP_NEEDS_MORE;
    return step_write_meaning(step, charset_meaning(step->codec->details, code_at(bytes)), 2);
}

static const Codec taiwan_codecs[] = {DOUBLE_BYTE_CODEC(big5), DOUBLE_BYTE_CODEC(cp950)};
CODEC_MODULE(tw, taiwan_codecs, "The encodings of Taiwan.");

static const Codec hong_kong_codecs[] = {DOUBLE_BYTE_CODEC(big5hkscs)};
CODEC_MODULE(hk, hong_kong_codecs, "The encoding of Hong Kong.");
