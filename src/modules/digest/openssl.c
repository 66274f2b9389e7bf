// Finding OpenSSL's algorithms, and the methods of a digest under way. A result is taken from a copy of the context, so
// a digest can always be fed more.
#include "modules/digest/openssl.h"

#include "object/bytes.h"
#include "object/heap.h"
#include "object/upcalls.h"

struct Crypto crypto;

Value crypto_load(Thread *t) {
    static bool is_loaded;
    if (!is_loaded) TRY(shared_library_load(t, "libcrypto.so.3", CRYPTO_SYMBOLS(SYMBOL_NAME), &crypto));
    is_loaded = true;
    return VALUE_NONE;
}

Value raise_crypto_error(Thread *t, Type *type) {
    unsigned long code = crypto.ERR_peek_last_error();
    crypto.ERR_clear_error();
    const char *library = crypto.ERR_lib_error_string(code);
    const char *reason = crypto.ERR_reason_error_string(code);
    return code && library && reason ? raise_error(t, type, "[%s] %s", library, reason)
                                     : raise_error(t, type, "no reason supplied");
}

// Algorithms

// Those that hashlib spells in its own way.
static const struct {
    const char *name, *openssl_name;
    int identifier;
} SPELLINGS[] = {
    {"sha512_224", "SHA512-224", NID_sha512_224}, {"sha512_256", "SHA512-256", NID_sha512_256},
    {"sha3_224", "SHA3-224", NID_sha3_224},       {"sha3_256", "SHA3-256", NID_sha3_256},
    {"sha3_384", "SHA3-384", NID_sha3_384},       {"sha3_512", "SHA3-512", NID_sha3_512},
    {"shake_128", "SHAKE128", NID_shake128},      {"shake_256", "SHAKE256", NID_shake256},
    {"blake2s", "BLAKE2S256", NID_blake2s256},    {"blake2b", "BLAKE2B512", NID_blake2b512},
};

const char *algorithm_name(const EVP_MD *implementation) {
    int identifier = crypto.EVP_MD_get_type(implementation);
    for (size_t i = 0; i < COUNT_OF(SPELLINGS); i++) {
        if (SPELLINGS[i].identifier == identifier) return SPELLINGS[i].name;
    }
    return identifier == NID_undef ? crypto.EVP_MD_get0_name(implementation) : crypto.OBJ_nid2ln(identifier);
}

static Algorithm *known_algorithms;

static const Algorithm *find_known(const char *name, bool is_for_security) {
    const Algorithm *known = known_algorithms;
    while (known && (known->is_for_security != is_for_security || strcmp(known->name, name) != 0)) known = known->next;
    return known;
}

static EVP_MD *fetch(const char *name, bool is_for_security) {
    for (size_t i = 0; i < COUNT_OF(SPELLINGS); i++) {
        if (strcmp(SPELLINGS[i].name, name) == 0) name = SPELLINGS[i].openssl_name;
    }
    return crypto.EVP_MD_fetch(NULL, name, is_for_security ? NULL : "-fips");
}

Value algorithm_find(Thread *t, const char *name, bool is_for_security, Type *error, const Algorithm **result) {
    *result = find_known(name, is_for_security);
    if (*result) return VALUE_NONE;
    TRY(crypto_load(t));
    EVP_MD *found = fetch(name, is_for_security);
    if (!found) return raise_crypto_error(t, error);
    *result = find_known(algorithm_name(found), is_for_security);
    Algorithm *algorithm = *result ? NULL : memory_allocate(sizeof(Algorithm));
    if (!algorithm) {
        crypto.EVP_MD_free(found);
        return *result ? VALUE_NONE : raise_memory_error(t);
    }
    int size = crypto.EVP_MD_get_flags(found) & EVP_MD_FLAG_XOF ? 0 : crypto.EVP_MD_get_size(found);
    *algorithm = (Algorithm){algorithm_name(found), found,           size, crypto.EVP_MD_get_block_size(found),
                             is_for_security,       known_algorithms};
    *result = known_algorithms = algorithm;
    return VALUE_NONE;
}

// Digests

static Digest *as_digest(Value v) { return AS(Digest, v); }
static Value check(Thread *t, bool has_succeeded) {
    return has_succeeded ? VALUE_NONE : raise_crypto_error(t, &value_error_type);
}

void digest_destroy(Object *self) {
    crypto.EVP_MD_CTX_free(((Digest *)self)->plain);
    crypto.HMAC_CTX_free(((Digest *)self)->keyed);
}

// A digest whose context is yet to be started.
static Value digest_allocate(Thread *t, Type *type, const Algorithm *algorithm, bool is_keyed) {
    OWNED Value self = TRY(object_new(t, type, 0));
    Digest *digest = as_digest(self);
    digest->algorithm = algorithm;
    digest->lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    if (is_keyed) {
        digest->keyed = TRY_ALLOCATE(t, crypto.HMAC_CTX_new());
    } else {
        digest->plain = TRY_ALLOCATE(t, crypto.EVP_MD_CTX_new());
    }
    return take(&self);
}

static Value digest_update(Thread *t, Value self, const Arg *args) {
    Digest *digest = as_digest(self);
    SCOPED_VIEW BufferView view = {0};
    TRY(digest_input_open(t, args[0].value, &view));
    digest_begin_feeding(t, &digest->lock, &view);
    bool is_done = digest->keyed ? crypto.HMAC_Update(digest->keyed, view.data, view.length)
                                 : crypto.EVP_DigestUpdate(digest->plain, view.data, view.length);
    digest_end_feeding(t, &digest->lock, &view);
    return check(t, is_done);
}

Value digest_new(Thread *t, Type *type, const Algorithm *algorithm, const BufferView *key, Value data) {
    if (key && key->length > INT_MAX) return raise_error(t, &overflow_error_type, "key is too long.");
    OWNED Value self = TRY(digest_allocate(t, type, algorithm, key));
    const Digest *digest = as_digest(self);
    TRY(check(t, key ? crypto.HMAC_Init_ex(digest->keyed, key->length ? key->data : "", (int)key->length,
                                           algorithm->implementation, NULL)
                     : crypto.EVP_DigestInit_ex(digest->plain, algorithm->implementation, NULL)));
    if (!is_empty(data)) TRY(digest_update(t, self, &(Arg){data}));
    return take(&self);
}

static Value digest_copy(Thread *t, Value self, const Arg *args) {
    Digest *digest = as_digest(self);
    OWNED Value copy = TRY(digest_allocate(t, type_of(self), digest->algorithm, digest->keyed));
    digest_lock(t, &digest->lock);
    bool is_done = digest->keyed ? crypto.HMAC_CTX_copy(as_digest(copy)->keyed, digest->keyed)
                                 : crypto.EVP_MD_CTX_copy_ex(as_digest(copy)->plain, digest->plain);
    pthread_mutex_unlock(&digest->lock);
    TRY(check(t, is_done));
    return take(&copy);
}

static bool finish(const Digest *digest, unsigned char *out, size_t size) {
    if (size == 0) return true;
    if (digest->keyed) return crypto.HMAC_Final(digest->keyed, out, NULL);
    if (digest->algorithm->digest_size == 0) return crypto.EVP_DigestFinalXOF(digest->plain, out, size);
    return crypto.EVP_DigestFinal_ex(digest->plain, out, NULL);
}

// Finishes a copy, so that the digest can go on.
static Value digest_of_size(Thread *t, Value self, ssize_t size) {
    enum { LENGTH_LIMIT = 1 << 29 };
    if (size < 0) return raise_error(t, &value_error_type, "value must be positive");
    if (size >= LENGTH_LIMIT) return raise_error(t, &value_error_type, "length is too large");
    OWNED Value copy = TRY(digest_copy(t, self, NULL));
    OWNED Value bytes = TRY(bytes_new(t, size));
    TRY(check(t, finish(as_digest(copy), (unsigned char *)bytes_data(bytes), size)));
    return take(&bytes);
}

Value digest_digest(Thread *t, Value self, const Arg *args) {
    return digest_of_size(t, self, as_digest(self)->algorithm->digest_size);
}

static Value extendable_digest(Thread *t, Value self, const Arg *args) {
    return digest_of_size(t, self, args[0].index);
}

// Consumes `bytes`, and passes on an error.
static Value to_hex(Thread *t, Value bytes) {
    OWNED Value held = TRY(bytes);
    return bytes_to_hex(t, bytes_data(held), bytes_length(held), VALUE_EMPTY, 1);
}

static Value digest_hexdigest(Thread *t, Value self, const Arg *args) {
    return to_hex(t, digest_digest(t, self, args));
}
static Value extendable_hexdigest(Thread *t, Value self, const Arg *args) {
    return to_hex(t, extendable_digest(t, self, args));
}

#define DIGEST_METHODS(prefix, parameters)                                                                         \
    {"copy($self, /)", digest_copy, "A separate digest that has been fed the same bytes."},                        \
        {"update($self, data, /)", digest_update, "Feed the digest more bytes."},                                  \
        {"digest($self, /" parameters ")", prefix##_digest, "The digest of the bytes so far."}, {                  \
        "hexdigest($self, /" parameters ")", prefix##_hexdigest, "The digest of the bytes so far, in hexadecimal." \
    }

const Method digest_methods[] = {DIGEST_METHODS(digest, ""), {0}};
const Method extendable_digest_methods[] = {DIGEST_METHODS(extendable, ", length: index"), {0}};

Value digest_get_name(Thread *t, Value self) {
    return str_format(t, as_digest(self)->keyed ? "hmac-%s" : "%s", as_digest(self)->algorithm->name);
}

Value digest_get_size(Thread *t, Value self) { return small_int(as_digest(self)->algorithm->digest_size); }
Value digest_get_block_size(Thread *t, Value self) { return small_int(as_digest(self)->algorithm->block_size); }

const Getter digest_getters[] = {DIGEST_GETTERS, {0}};
