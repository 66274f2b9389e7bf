// The modules _md5, _sha1, _sha2 and _sha3, on OpenSSL's libcrypto. The library is loaded when the first digest
// is started and not at import, since `random` imports _sha2 and seldom uses it.
#include <openssl/evp.h>

#include "modules/digest/input.h"
#include "modules/shared_library.h"
#include "object/bytes.h"
#include "object/error.h"
#include "object/heap.h"
#include "object/module.h"
#include "object/str.h"

#define EACH_CRYPTO_FUNCTION(X) \
    X(EVP_MD_fetch)             \
    X(EVP_MD_CTX_new)           \
    X(EVP_MD_CTX_free)          \
    X(EVP_MD_CTX_copy_ex)       \
    X(EVP_DigestInit_ex)        \
    X(EVP_DigestUpdate)         \
    X(EVP_DigestFinal_ex)       \
    X(EVP_DigestFinalXOF)

static struct { EACH_CRYPTO_FUNCTION(SYMBOL_FIELD) } crypto;

typedef struct {
    const char *name, *openssl_name;
    int digest_size, block_size;  // A digest size of zero is the caller's to choose.
    EVP_MD *implementation;
} Algorithm;

typedef struct {
    Object header;
    const Algorithm *algorithm;
    EVP_MD_CTX *context;
} Digest;

static Digest *as_digest(Value v) { return AS(Digest, v); }
static void digest_destroy(Object *self) { crypto.EVP_MD_CTX_free(((Digest *)self)->context); }

// A digest whose context is yet to be started.
static Value digest_allocate(Thread *t, Type *type, const Algorithm *algorithm) {
    OWNED Value self = TRY(object_new(t, type, 0));
    as_digest(self)->algorithm = algorithm;
    as_digest(self)->context = TRY_ALLOCATE(t, crypto.EVP_MD_CTX_new());
    return take(&self);
}

static Value digest_update(Thread *t, Value self, const Arg *args) {
    SCOPED_VIEW BufferView view = {0};
    TRY(digest_input_open(t, args[0].value, &view));
    return crypto.EVP_DigestUpdate(as_digest(self)->context, view.data, view.length) ? VALUE_NONE
                                                                                     : raise_memory_error(t);
}

static Value digest_start(Thread *t, Type *type, Algorithm *algorithm, const Arg *args) {
    if (!algorithm->implementation) {
        TRY(shared_library_load(t, "libcrypto.so.3", EACH_CRYPTO_FUNCTION(SYMBOL_NAME), &crypto));
        algorithm->implementation = crypto.EVP_MD_fetch(NULL, algorithm->openssl_name, NULL);
    }
    if (!algorithm->implementation)
        return raise_error(t, &value_error_type, "unsupported hash type %s", algorithm->name);
    OWNED Value self = TRY(digest_allocate(t, type, algorithm));
    if (!crypto.EVP_DigestInit_ex(as_digest(self)->context, algorithm->implementation, NULL))
        return raise_memory_error(t);
    if (!is_empty(args[0].value)) TRY(digest_update(t, self, args));
    return take(&self);
}

static Value digest_copy(Thread *t, Value self, const Arg *args) {
    OWNED Value copy = TRY(digest_allocate(t, type_of(self), as_digest(self)->algorithm));
    return crypto.EVP_MD_CTX_copy_ex(as_digest(copy)->context, as_digest(self)->context) ? take(&copy)
                                                                                         : raise_memory_error(t);
}

// Finishes a copy, so that the digest can go on. `args` holds the length if the algorithm has none of its own.
static Value digest_digest(Thread *t, Value self, const Arg *args) {
    enum { LENGTH_LIMIT = 1 << 29 };
    ssize_t size = as_digest(self)->algorithm->digest_size;
    bool is_extendable = size == 0;
    if (is_extendable) size = args[0].index;
    if (size < 0) return raise_error(t, &value_error_type, "value must be positive");
    if (size >= LENGTH_LIMIT) return raise_error(t, &value_error_type, "length is too large");
    OWNED Value copy = TRY(digest_copy(t, self, NULL));
    OWNED Value bytes = TRY(bytes_new(t, size));
    EVP_MD_CTX *context = as_digest(copy)->context;
    unsigned char *out = (unsigned char *)bytes_data(bytes);
    bool is_done = is_extendable ? size == 0 || crypto.EVP_DigestFinalXOF(context, out, size)
                                 : crypto.EVP_DigestFinal_ex(context, out, NULL);
    return is_done ? take(&bytes) : raise_memory_error(t);
}

static Value digest_hexdigest(Thread *t, Value self, const Arg *args) {
    OWNED Value bytes = TRY(digest_digest(t, self, args));
    return bytes_to_hex(t, bytes_data(bytes), bytes_length(bytes), VALUE_EMPTY, 1);
}

#define DIGEST_METHODS(length)                                                                                    \
    {"copy($self, /)", digest_copy, "A separate digest that has been fed the same bytes."},                       \
        {"update($self, data, /)", digest_update, "Feed the digest more bytes."},                                 \
        {"digest($self" length ", /)", digest_digest, "The digest of the bytes so far."},                         \
        {"hexdigest($self" length ", /)", digest_hexdigest, "The digest of the bytes so far, in hexadecimal."}, { \
        0                                                                                                         \
    }

static const Method fixed_methods[] = {DIGEST_METHODS("")};
static const Method extendable_methods[] = {DIGEST_METHODS(", length: index")};

static Value digest_get_name(Thread *t, Value self) { return str_from_c(t, as_digest(self)->algorithm->name); }
static Value digest_get_size(Thread *t, Value self) { return small_int(as_digest(self)->algorithm->digest_size); }
static Value digest_get_block_size(Thread *t, Value self) { return small_int(as_digest(self)->algorithm->block_size); }

static const Getter digest_getters[] = {
    {"name", digest_get_name, NULL, "The algorithm's name, as hashlib.new takes it."},
    {"digest_size", digest_get_size, NULL, "How many bytes the digest has."},
    {"block_size", digest_get_block_size, NULL, "How many bytes the algorithm takes at a time."},
    {0},
};

// Defines NAME_type, and NAME_start to make one.
#define ALGORITHM(identifier, type_name, openssl_name, digest_size, block_size, ...)                      \
    extern Type identifier##_type;                                                                        \
    static Value identifier##_start(Thread *t, Value self, const Arg *args) {                             \
        static Algorithm algorithm = {#identifier, openssl_name, digest_size, block_size};                \
        return digest_start(t, &identifier##_type, &algorithm, args);                                     \
    }                                                                                                     \
    static TypeTable identifier##_table = {.destroy = digest_destroy,                                     \
                                           .methods = (digest_size) ? fixed_methods : extendable_methods, \
                                           .getters = digest_getters,                                     \
                                           __VA_ARGS__};                                                  \
    STATIC_TYPE(identifier##_type, .name = type_name, .basic_size = sizeof(Digest), .table = &identifier##_table)

// The types of _sha3 are called themselves; the other modules have functions.
#define KECCAK(identifier, ...)                              \
    ALGORITHM(identifier, "_sha3." #identifier, __VA_ARGS__, \
              .constructor = {#identifier "(data=?, /, *, usedforsecurity: bool = True)", identifier##_start})
#define START_FUNCTION(identifier)                                                     \
    {                                                                                  \
#identifier "(string=b'', *, usedforsecurity: bool = True)", identifier##_start, \
            "A new digest, fed the bytes if any are given."                            \
    }

ALGORITHM(md5, "_md5.md5", "MD5", 16, 64);
ALGORITHM(sha1, "_sha1.sha1", "SHA1", 20, 64);
ALGORITHM(sha224, "_sha2.SHA224Type", "SHA224", 28, 64);
ALGORITHM(sha256, "_sha2.SHA256Type", "SHA256", 32, 64);
ALGORITHM(sha384, "_sha2.SHA384Type", "SHA384", 48, 128);
ALGORITHM(sha512, "_sha2.SHA512Type", "SHA512", 64, 128);
KECCAK(sha3_224, "SHA3-224", 28, 144);
KECCAK(sha3_256, "SHA3-256", 32, 136);
KECCAK(sha3_384, "SHA3-384", 48, 104);
KECCAK(sha3_512, "SHA3-512", 64, 72);
KECCAK(shake_128, "SHAKE128", 0, 168);
KECCAK(shake_256, "SHAKE256", 0, 136);

static Value add_types(Thread *t, Value module, Type *const *types) {
    for (; *types; types++) TRY(module_add_type(t, module, *types));
    return VALUE_NONE;
}

static Value md5_populate(Thread *t, Value module) { return module_add(t, module, "MD5Type", value_of(&md5_type)); }
static Value sha1_populate(Thread *t, Value module) { return module_add(t, module, "SHA1Type", value_of(&sha1_type)); }

static Value sha2_populate(Thread *t, Value module) {
    return add_types(t, module, (Type *const[]){&sha224_type, &sha256_type, &sha384_type, &sha512_type, NULL});
}

static Value sha3_populate(Thread *t, Value module) {
    return add_types(t, module,
                     (Type *const[]){&sha3_224_type, &sha3_256_type, &sha3_384_type, &sha3_512_type, &shake_128_type,
                                     &shake_256_type, NULL});
}

static const Method md5_functions[] = {START_FUNCTION(md5), {0}};
static const Method sha1_functions[] = {START_FUNCTION(sha1), {0}};
static const Method sha2_functions[] = {
    START_FUNCTION(sha224), START_FUNCTION(sha256), START_FUNCTION(sha384), START_FUNCTION(sha512), {0}};

NATIVE_MODULE(_md5, .doc = "The MD5 digest.", .functions = md5_functions, .populate = md5_populate);
NATIVE_MODULE(_sha1, .doc = "The SHA-1 digest.", .functions = sha1_functions, .populate = sha1_populate);
NATIVE_MODULE(_sha2, .doc = "The SHA-2 digests.", .functions = sha2_functions, .populate = sha2_populate);
NATIVE_MODULE(_sha3, .doc = "The SHA-3 and SHAKE digests.", .populate = sha3_populate);
