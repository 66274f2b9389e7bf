// PBKDF2 (RFC 8018). Each of its many rounds hashes a few bytes twice, starting from the same two states. OpenSSL 3.0
// allocates to restore a state, which takes longer than the hashing; its plain SHA states are restored by assignment.
#include <endian.h>
#include <string.h>

#include "modules/digest/openssl.h"

typedef union {
    SHA_CTX sha1;
    SHA256_CTX sha256;
    SHA512_CTX sha512;
} State;

// After the key's inner block and after its outer one. They are as secret as the password.
typedef struct {
    int size;  // Of a digest, which tells the three algorithms apart.
    State inner, outer, working;
} Hmac;

#define BY_ALGORITHM(size, sha1_call, sha256_call, sha512_call) \
    ((size) == SHA_DIGEST_LENGTH ? (sha1_call) : (size) == SHA256_DIGEST_LENGTH ? (sha256_call) : (sha512_call))

static void state_start(int size, State *state) {
    BY_ALGORITHM(size, crypto.SHA1_Init(&state->sha1), crypto.SHA256_Init(&state->sha256),
                 crypto.SHA512_Init(&state->sha512));
}

static void state_feed(int size, State *state, const void *data, size_t length) {
    BY_ALGORITHM(size, crypto.SHA1_Update(&state->sha1, data, length),
                 crypto.SHA256_Update(&state->sha256, data, length),
                 crypto.SHA512_Update(&state->sha512, data, length));
}

static void state_finish(int size, State *state, uint8_t *digest) {
    BY_ALGORITHM(size, crypto.SHA1_Final(digest, &state->sha1), crypto.SHA256_Final(digest, &state->sha256),
                 crypto.SHA512_Final(digest, &state->sha512));
}

static void start_padded(int size, State *state, const uint8_t *key, int block_size, uint8_t padding) {
    uint8_t block[SHA512_CBLOCK];
    for (size_t i = 0; i < sizeof block; i++) block[i] = key[i] ^ padding;
    state_start(size, state);
    state_feed(size, state, block, block_size);
    crypto.OPENSSL_cleanse(block, sizeof block);
}

static void hmac_start(Hmac *hmac, const Algorithm *algorithm, const BufferView *password) {
    enum { INNER_PADDING = 0x36, OUTER_PADDING = 0x5C };
    uint8_t key[SHA512_CBLOCK] = {0};
    int size = hmac->size = algorithm->digest_size;
    if (password->length > algorithm->block_size) {
        state_start(size, &hmac->working);
        state_feed(size, &hmac->working, password->data, password->length);
        state_finish(size, &hmac->working, key);
    } else if (password->length > 0) {
        memcpy(key, password->data, password->length);
    }
    start_padded(size, &hmac->inner, key, algorithm->block_size, INNER_PADDING);
    start_padded(size, &hmac->outer, key, algorithm->block_size, OUTER_PADDING);
    crypto.OPENSSL_cleanse(key, sizeof key);
}

// Ends the message that the working state has begun with `data`, and leaves that state ready for the next.
static void hmac_finish(Hmac *hmac, const void *data, size_t length, uint8_t *digest) {
    state_feed(hmac->size, &hmac->working, data, length);
    state_finish(hmac->size, &hmac->working, digest);
    hmac->working = hmac->outer;
    state_feed(hmac->size, &hmac->working, digest, hmac->size);
    state_finish(hmac->size, &hmac->working, digest);
    hmac->working = hmac->inner;
}

// Stores the first `length` bytes of the key's block with this number.
static void derive_block(Hmac *hmac, const BufferView *salt, int iterations, uint32_t number, uint8_t *key,
                         int length) {
    uint8_t digest[SHA512_DIGEST_LENGTH] = {0}, sum[SHA512_DIGEST_LENGTH];
    hmac->working = hmac->inner;
    state_feed(hmac->size, &hmac->working, salt->data, salt->length);
    hmac_finish(hmac, &(uint32_t){htobe32(number)}, sizeof number, digest);
    memcpy(sum, digest, sizeof sum);
    for (int round = 1; round < iterations; round++) {
        hmac_finish(hmac, digest, hmac->size, digest);
        for (size_t i = 0; i < sizeof sum; i++) sum[i] ^= digest[i];
    }
    memcpy(key, sum, length);
    crypto.OPENSSL_cleanse(digest, sizeof digest);
    crypto.OPENSSL_cleanse(sum, sizeof sum);
}

bool pbkdf2_derive(const Algorithm *algorithm, const BufferView *password, const BufferView *salt, int iterations,
                   uint8_t *key, int length) {
    int kind = crypto.EVP_MD_get_type(algorithm->implementation);
    // In FIPS mode all must go through the validated provider.
    if ((kind != NID_sha1 && kind != NID_sha256 && kind != NID_sha512) ||
        crypto.EVP_default_properties_is_fips_enabled(NULL)) {
        return crypto.PKCS5_PBKDF2_HMAC(password->data, (int)password->length, salt->data, (int)salt->length,
                                        iterations, algorithm->implementation, length, key);
    }
    Hmac hmac;
    hmac_start(&hmac, algorithm, password);
    for (int64_t done = 0, number = 1; done < length; done += hmac.size) {
        derive_block(&hmac, salt, iterations, number++, key + done, (int)MIN(length - done, hmac.size));
    }
    crypto.OPENSSL_cleanse(&hmac, sizeof hmac);
    return true;
}
