// SipHash (Aumasson and Bernstein), with one round for each word and three to finish.
#include "object/hash.h"

#include <limits.h>
#include <sys/random.h>

uint64_t hash_key[2];

void hash_use_seed(uint32_t seed) {
    // A seed must give the hashes it gives in CPython, and so the same linear congruential generator fills the key.
    enum { MULTIPLIER = 214013, INCREMENT = 2531011, SHIFT = 16 };
    uint8_t bytes[sizeof hash_key] = {0};
    uint32_t state = seed;
    for (size_t i = 0; seed && i < sizeof bytes; i++) {
        state = state * MULTIPLIER + INCREMENT;
        bytes[i] = (uint8_t)(state >> SHIFT);
    }
    memcpy(hash_key, bytes, sizeof hash_key);
}

bool hash_use_random_key(void) { return getrandom(hash_key, sizeof hash_key, 0) == sizeof hash_key; }

typedef struct {
    uint64_t a, b, c, d;
} SipState;

enum { WORD_BITS = 64, HALF_WORD_BITS = 32 };

ALWAYS_INLINE uint64_t rotate(uint64_t word, int bits) { return word << bits | word >> (WORD_BITS - bits); }

ALWAYS_INLINE void sip_round(SipState *state) {
    enum { FIRST = 13, SECOND = 16, THIRD = 17, FOURTH = 21 };
    state->a += state->b;
    state->c += state->d;
    state->b = rotate(state->b, FIRST) ^ state->a;
    state->d = rotate(state->d, SECOND) ^ state->c;
    state->a = rotate(state->a, HALF_WORD_BITS);
    state->c += state->b;
    state->a += state->d;
    state->b = rotate(state->b, THIRD) ^ state->c;
    state->d = rotate(state->d, FOURTH) ^ state->a;
    state->c = rotate(state->c, HALF_WORD_BITS);
}

ALWAYS_INLINE void absorb(SipState *state, uint64_t word) {
    state->d ^= word;
    sip_round(state);
    state->a ^= word;
}

// Fewer than eight bytes as a little-endian word. Overlapping loads spare a loop.
ALWAYS_INLINE uint64_t load_tail(const uint8_t *bytes, size_t count) {
    if (count >= sizeof(uint32_t)) {
        uint32_t low, high;
        memcpy(&low, bytes, sizeof low);
        memcpy(&high, bytes + count - sizeof high, sizeof high);
        return low | (uint64_t)high << (count - sizeof high) * CHAR_BIT;
    }
    if (count == 0) return 0;
    size_t middle = count / 2;
    return bytes[0] | bytes[middle] << middle * CHAR_BIT | bytes[count - 1] << (count - 1) * CHAR_BIT;
}

uint64_t siphash13(uint64_t first_key, uint64_t second_key, const void *data, size_t size) {
    static const SipState initial = {0x736f6d6570736575, 0x646f72616e646f6d, 0x6c7967656e657261, 0x7465646279746573};
    SipState state = {initial.a ^ first_key, initial.b ^ second_key, initial.c ^ first_key, initial.d ^ second_key};
    const uint8_t *bytes = data;
    size_t left = size;
    for (uint64_t word; left >= sizeof word; left -= sizeof word, bytes += sizeof word) {
        memcpy(&word, bytes, sizeof word);
        absorb(&state, word);
    }
    absorb(&state, (uint64_t)size << (WORD_BITS - CHAR_BIT) | load_tail(bytes, left));
    state.c ^= UINT8_MAX;
    sip_round(&state);
    sip_round(&state);
    sip_round(&state);
    return state.a ^ state.b ^ state.c ^ state.d;
}

Hash hash_of_bytes(const void *data, size_t size) {
    if (size == 0) return 0;
    Hash hash = (Hash)siphash13(hash_key[0], hash_key[1], data, size);
    return hash == -1 ? -2 : hash;
}
