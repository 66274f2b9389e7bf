// Message digests, for hashlib and hmac. All but BLAKE2 (blake2.c) are those of OpenSSL's libcrypto, which is loaded
// when the first algorithm is looked up.
#pragma once
#define OPENSSL_SUPPRESS_DEPRECATED  // The HMAC and SHA functions, whose successors are slower to start.
#include <openssl/err.h>
#include <openssl/evp.h>
#include <openssl/hmac.h>
#include <openssl/sha.h>
#include <pthread.h>

#include "modules/digest/input.h"
#include "modules/shared_library.h"

#define CRYPTO_SYMBOLS(X)      \
    X(ERR_clear_error)         \
    X(ERR_peek_last_error)     \
    X(ERR_lib_error_string)    \
    X(ERR_reason_error_string) \
    X(EVP_MD_fetch)            \
    X(EVP_MD_free)             \
    X(EVP_MD_do_all_provided)  \
    X(EVP_MD_get0_name)        \
    X(EVP_MD_get_type)         \
    X(EVP_MD_get_size)         \
    X(EVP_MD_get_block_size)   \
    X(EVP_MD_get_flags)        \
    X(OBJ_nid2ln)              \
    X(EVP_MD_CTX_new)          \
    X(EVP_MD_CTX_free)         \
    X(EVP_MD_CTX_copy_ex)      \
    X(EVP_DigestInit_ex)       \
    X(EVP_DigestUpdate)        \
    X(EVP_DigestFinal_ex)      \
    X(EVP_DigestFinalXOF)      \
    X(HMAC_CTX_new)            \
    X(HMAC_CTX_free)           \
    X(HMAC_CTX_copy)           \
    X(HMAC_Init_ex)            \
    X(HMAC_Update)             \
    X(HMAC_Final)              \
    X(SHA1_Init)               \
    X(SHA1_Update)             \
    X(SHA1_Final)              \
    X(SHA256_Init)             \
    X(SHA256_Update)           \
    X(SHA256_Final)            \
    X(SHA512_Init)             \
    X(SHA512_Update)           \
    X(SHA512_Final)            \
    X(OPENSSL_cleanse)         \
    X(PKCS5_PBKDF2_HMAC)       \
    X(EVP_PBE_scrypt)          \
    X(EVP_default_properties_is_fips_enabled)

extern struct Crypto { CRYPTO_SYMBOLS(SYMBOL_FIELD) } crypto;

Value crypto_load(Thread *t);
// Raises `type` with the reason for OpenSSL's last failure.
COLD Value raise_crypto_error(Thread *t, Type *type);

// Once found, an algorithm is kept for good.
typedef struct Algorithm {
    const char *name;  // As hashlib spells it.
    EVP_MD *implementation;
    int digest_size, block_size;  // A digest size of zero is the caller's to choose.
    bool is_for_security;
    struct Algorithm *next;
} Algorithm;

// By hashlib's name or OpenSSL's. Raises `error` if there is none.
Value algorithm_find(Thread *t, const char *name, bool is_for_security, Type *error, const Algorithm **result);
// hashlib's name for one of OpenSSL's.
const char *algorithm_name(const EVP_MD *implementation);

// PBKDF2 with HMAC (pbkdf2.c). It needs no global lock, and says whether it succeeded.
bool pbkdf2_derive(const Algorithm *algorithm, const BufferView *password, const BufferView *salt, int iterations,
                   uint8_t *key, int length);

// A digest under way, plain or keyed. Long inputs are fed to it without the global lock, so it has its own.
typedef struct {
    Object header;
    const Algorithm *algorithm;
    EVP_MD_CTX *plain;
    HMAC_CTX *keyed;
    pthread_mutex_t lock;
} Digest;

// `key` is NULL for a plain digest, and `data` may be VALUE_EMPTY.
Value digest_new(Thread *t, Type *type, const Algorithm *algorithm, const BufferView *key, Value data);
void digest_destroy(Object *self);
Value digest_digest(Thread *t, Value self, const Arg *args);
extern const Method digest_methods[], extendable_digest_methods[];
extern const Getter digest_getters[];

UnaryFunction digest_get_name, digest_get_size, digest_get_block_size;
#define DIGEST_GETTERS                                                                             \
    {"name", digest_get_name, NULL, "The algorithm's name."},                                      \
        {"digest_size", digest_get_size, NULL, "How many bytes the digest has."}, {                \
        "block_size", digest_get_block_size, NULL, "How many bytes the algorithm takes at a time." \
    }

// Of a function that starts a digest.
#define START_PARAMETERS "(string=b'', *, usedforsecurity: bool = True)"
#define START_DOC "A new digest, fed the bytes if any are given."
