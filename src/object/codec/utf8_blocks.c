// Each lane of a block is converted as if it began a character, with no branch on its kind. The bytes that are wanted
// are then packed together by one shuffle, which a table gives for each mask of eight.
#include "object/codec/utf8_blocks.h"

#ifdef __x86_64__
#include <emmintrin.h>
#include <limits.h>

#include "base/processor.h"
#include "object/codec/utf8.h"
#include "object/text/lanes.h"
#include "object/unicode.h"

#define VECTORISED __attribute__((target("avx2,popcnt")))

enum { HALF = LANES_SIZE / 2, PAYLOAD = (1 << UTF8_PAYLOAD_BITS) - 1 };
typedef uint32_t EightWords __attribute__((vector_size(HALF * sizeof(uint32_t))));
typedef int32_t SignedWords __attribute__((vector_size(sizeof(EightWords))));
typedef char WideLanes __attribute__((vector_size(sizeof(EightWords))));
typedef uint64_t Halves __attribute__((vector_size(LANES_SIZE)));

// For each mask, the places of its bits, a byte each.
static uint64_t places[UINT8_MAX + 1];

static bool blocks_are_available(void) {
    if (LIKELY(places[UINT8_MAX])) return true;
    if (!PROCESSOR_HAS(AVX2)) return false;
    for (unsigned mask = 0; mask <= UINT8_MAX; mask++) {
        for (int place = HALF - 1; place >= 0; place--) {
            if (mask >> place & 1) places[mask] = places[mask] << CHAR_BIT | place;
        }
    }
    return true;
}

// Moves the bytes that `mask` picks to the start of their own half.
VECTORISED ALWAYS_INLINE Lanes pack_halves(Lanes lanes, unsigned mask) {
    const uint64_t second_half = UINT64_MAX / UINT8_MAX * HALF;
    Halves order = (Halves){places[(uint8_t)mask], places[mask >> HALF]} + (Halves){0, second_half};
    return __builtin_ia32_pshufb128(lanes, (Lanes)order);
}

// Writes those bytes, and up to eight more that mean nothing. Gives their end.
VECTORISED ALWAYS_INLINE uint8_t *write_picked(uint8_t *out, Lanes lanes, unsigned mask) {
    Halves packed = (Halves)pack_halves(lanes, mask);
    memcpy(out, &(uint64_t){packed[0]}, HALF);
    memcpy(out + __builtin_popcount((uint8_t)mask), &(uint64_t){packed[1]}, HALF);
    return out + __builtin_popcount(mask);
}

// The top bit of each byte.
VECTORISED ALWAYS_INLINE unsigned words_mask(EightWords words) { return __builtin_ia32_pmovmskb256((WideLanes)words); }

#define CHOOSE(mask, chosen, otherwise) (((mask) & (chosen)) | (~(mask) & (otherwise)))

// Decoding

VECTORISED ALWAYS_INLINE void write_eight(int width, void *out, ShortLanes characters) {
    EightWords words = __builtin_convertvector(characters, EightWords);
    memcpy(out, width == 2 ? (void *)&characters : (void *)&words, (size_t)HALF * width);
}

// The same as write_picked, for characters that are given as their low bytes and their high ones.
VECTORISED ALWAYS_INLINE void write_characters(int width, void *out, Lanes low, Lanes high, unsigned mask) {
    if (width == 1) {
        write_picked(out, low, mask);
        return;
    }
    low = pack_halves(low, mask);
    high = pack_halves(high, mask);
    write_eight(width, out, (ShortLanes)_mm_unpacklo_epi8((__m128i)low, (__m128i)high));
    write_eight(width, chars_at(width, out, __builtin_popcount((uint8_t)mask)),
                (ShortLanes)_mm_unpackhi_epi8((__m128i)low, (__m128i)high));
}

ALWAYS_INLINE unsigned continuations_in(ByteLanes lanes) {
    return lanes_mask(lanes_within((Lanes)lanes, UTF8_CONTINUATION, UTF8_LEAD_OF_TWO - 1));
}

// The leads of three bytes that begin an overlong form or a surrogate.
ALWAYS_INLINE unsigned unfit_triples_in(ByteLanes first, ByteLanes second) {
    enum { SURROGATE_LEAD = 0xED, SPLIT = 0xA0 };
    return lanes_mask((Lanes)CHOOSE(second >= SPLIT, first == SURROGATE_LEAD, first == UTF8_LEAD_OF_THREE));
}

VECTORISED ALWAYS_INLINE Progress decode(int width, void *out, size_t room, const uint8_t *bytes, size_t size) {
    enum { NIBBLE = 4 };
    size_t read = 0, written = 0;
    unsigned owed = 0;  // The continuations with which the next block begins.
    for (; size - read >= LANES_SIZE + 2 && room - written >= LANES_SIZE; read += LANES_SIZE) {
        ByteLanes first = (ByteLanes)lanes_load(bytes + read);
        if (!lanes_mask((Lanes)first)) {
            for (int i = 0; i < LANES_SIZE; i++) chars_set(width, out, written + i, first[i]);
            written += LANES_SIZE;
            continue;
        }
        ByteLanes second = (ByteLanes)lanes_load(bytes + read + 1), third = (ByteLanes)lanes_load(bytes + read + 2);
        ByteLanes twos = (ByteLanes)lanes_within((Lanes)first, FIRST_LEAD, UTF8_LEAD_OF_THREE - 1);
        ByteLanes threes = width == 1
                               ? (ByteLanes){0}
                               : (ByteLanes)lanes_within((Lanes)first, UTF8_LEAD_OF_THREE, UTF8_LEAD_OF_FOUR - 1);
        unsigned leads = lanes_mask((Lanes)(twos | threes)), follows = continuations_in(first);
        unsigned expected = owed | leads << 1 | lanes_mask((Lanes)threes) << 2;
        unsigned faults = (lanes_mask((Lanes)first) ^ (leads | follows)) | ((expected & ALL_LANES) ^ follows) |
                          (expected >> 2 & ~continuations_in(third));
        if (faults || (width > 1 && unfit_triples_in(first, second))) break;
        ByteLanes last = CHOOSE(threes, third, second),
                  middle = CHOOSE(threes, second & PAYLOAD, first & PAYLOAD & twos);
        ByteLanes low = CHOOSE(twos | threes, middle << UTF8_PAYLOAD_BITS | (last & PAYLOAD), first);
        ByteLanes high = (first << NIBBLE & threes) | middle >> (CHAR_BIT - UTF8_PAYLOAD_BITS);
        write_characters(width, chars_at(width, out, written), (Lanes)low, (Lanes)high, follows ^ ALL_LANES);
        written += LANES_SIZE - __builtin_popcount(follows);
        owed = expected >> LANES_SIZE;
    }
    return (Progress){read + __builtin_popcount(owed), written};
}

VECTORISED static Progress decode_any(int width, void *out, size_t room, const uint8_t *bytes, size_t size) {
    return BY_WIDTH(width, decode, out, room, bytes, size);
}

Progress utf8_decode_blocks(int width, void *out, size_t room, const uint8_t *bytes, size_t size) {
    return blocks_are_available() ? decode_any(width, out, room, bytes, size) : (Progress){0};
}

// Encoding. In each sequence the first byte is the lowest, and all the others have their top bit set.

#define CONTINUATIONS(bits) (((bits)&PAYLOAD) | UTF8_CONTINUATION)

VECTORISED ALWAYS_INLINE uint8_t *encode_shorts(uint8_t *out, ShortLanes characters) {
    enum { FIRST_BYTES = 0x5555 };
    ShortLanes pairs = (characters >> UTF8_PAYLOAD_BITS | UTF8_LEAD_OF_TWO) | CONTINUATIONS(characters) << CHAR_BIT;
    Lanes sequences = (Lanes)CHOOSE((ShortLanes)(characters > MAX_ASCII), pairs, characters);
    return write_picked(out, sequences, lanes_mask(sequences) | FIRST_BYTES);
}

VECTORISED ALWAYS_INLINE uint8_t *encode_words(int width, uint8_t *out, EightWords characters) {
    enum { FIRST_BYTES = 0x11111111 };
    static const int32_t limits[] = {MAX_ASCII, MAX_OF_TWO_BYTES, MAX_BMP};
    static const uint32_t leads[] = {UTF8_LEAD_OF_TWO, UTF8_LEAD_OF_THREE, UTF8_LEAD_OF_FOUR};
    int most_continuations = width == 2 ? 2 : 3;
    EightWords sequences = characters, tail = {0}, head = characters;
#pragma GCC unroll 3
    for (int i = 0; i < most_continuations; i++) {
        tail = (tail | CONTINUATIONS(head)) << CHAR_BIT;
        head >>= UTF8_PAYLOAD_BITS;
        sequences = CHOOSE((EightWords)((SignedWords)characters > limits[i]), tail | head | leads[i], sequences);
    }
    Lanes halves[2];
    memcpy(halves, &sequences, sizeof halves);
    unsigned mask = words_mask(sequences) | FIRST_BYTES;
    return write_picked(write_picked(out, halves[0], mask & ALL_LANES), halves[1], mask >> LANES_SIZE);
}

// Copies the next sixteen characters, if they are all ASCII.
ALWAYS_INLINE bool copy_ascii(int width, uint8_t *restrict out, const void *restrict text) {
    Lanes merged = {0};
    for (int i = 0; i < width; i++) merged |= lanes_load(chars_at(LANES_SIZE, text, i));
    if (lanes_mask(lanes_between(width, merged, 0, MAX_ASCII)) != ALL_LANES) return false;
    for (int i = 0; i < LANES_SIZE; i++) out[i] = chars_get(width, text, i);
    return true;
}

// Encodes eight characters. NULL if one is a surrogate.
VECTORISED ALWAYS_INLINE uint8_t *encode_eight(int width, uint8_t *out, const void *data) {
    Lanes lanes = lanes_load(data);
    if (width == 1) {
        return encode_shorts(out, (ShortLanes)_mm_unpacklo_epi8((__m128i)lanes, (__m128i){0}));
    }
    if (width == 2 && !lanes_mask(lanes_between(2, lanes, MAX_OF_TWO_BYTES + 1, MAX_BMP))) {
        return encode_shorts(out, (ShortLanes)lanes);
    }
    EightWords characters = __builtin_convertvector((ShortLanes)lanes, EightWords);
    if (width == 4) memcpy(&characters, data, sizeof characters);
    if (UNLIKELY(words_mask(
            (EightWords)((characters & ~(SURROGATE_END - HIGH_SURROGATE_START - 1)) == HIGH_SURROGATE_START)))) {
        return NULL;
    }
    return encode_words(width, out, characters);
}

VECTORISED ALWAYS_INLINE Progress encode(int width, uint8_t *start, const void *data, size_t length) {
    uint8_t *out = start;
    size_t read = 0;
    while (length - read >= LANES_SIZE) {
        if (copy_ascii(width, out, chars_at(width, data, read))) {
            out += LANES_SIZE;
            read += LANES_SIZE;
            continue;
        }
        // The room for the eight characters after each block takes what is written past its end.
        for (int i = 0; i < 4 && length - read >= LANES_SIZE; i++, read += HALF) {
            uint8_t *end = encode_eight(width, out, chars_at(width, data, read));
            if (!end) return (Progress){read, out - start};
            out = end;
        }
    }
    return (Progress){read, out - start};
}

VECTORISED static Progress encode_any(uint8_t *out, Chars chars) {
    return BY_WIDTH(chars.width, encode, out, chars.data, chars.length);
}

Progress utf8_encode_blocks(uint8_t *out, Chars chars) {
    return blocks_are_available() ? encode_any(out, chars) : (Progress){0};
}

#else

Progress utf8_decode_blocks(int width, void *out, size_t room, const uint8_t *bytes, size_t size) {
    return (Progress){0};
}
Progress utf8_encode_blocks(uint8_t *out, Chars chars) { return (Progress){0}; }

#endif
