// The modules _md5, _sha1, _sha2 and _sha3, in which each algorithm has a type. Importing one loads nothing:
// `random` imports _sha2 and seldom uses it.
#include <limits.h>

#include "modules/digest/openssl.h"
#include "object/bytes.h"
#include "object/module.h"

static Value start(Thread *t, Type *type, const char *name, const Arg *args) {
    const Algorithm *algorithm;
    TRY(algorithm_find(t, name, args[1].flag, &value_error_type, &algorithm));
    return digest_new(t, type, algorithm, NULL, args[0].value);
}

// Defines NAME_type, and NAME_start to make one.
#define FAMILY_MEMBER(identifier, type_name, ...)                                   \
    extern Type identifier##_type;                                                  \
    static Value identifier##_start(Thread *t, Value self, const Arg *args) {       \
        return start(t, &identifier##_type, #identifier, args);                     \
    }                                                                               \
    static TypeTable identifier##_table = {.destroy = digest_destroy, __VA_ARGS__}; \
    STATIC_TYPE(identifier##_type, .name = type_name, .basic_size = sizeof(Digest), \
                .doc = "A " #identifier " digest in progress.", .table = &identifier##_table)

#define STARTED_BY_FUNCTION(identifier, type_name) \
    FAMILY_MEMBER(identifier, type_name, .methods = digest_methods, .getters = digest_getters)
STARTED_BY_FUNCTION(md5, "_md5.md5");
STARTED_BY_FUNCTION(sha1, "_sha1.sha1");
STARTED_BY_FUNCTION(sha224, "_sha2.SHA224Type");
STARTED_BY_FUNCTION(sha256, "_sha2.SHA256Type");
STARTED_BY_FUNCTION(sha384, "_sha2.SHA384Type");
STARTED_BY_FUNCTION(sha512, "_sha2.SHA512Type");

// The types of _sha3 are called themselves, and tell the parameters of their sponge.
#define KECCAK(identifier, own_methods)                                                                \
    FAMILY_MEMBER(identifier, "_sha3." #identifier, .methods = own_methods, .getters = keccak_getters, \
                  .constructor = {#identifier "(data=b'', /, *, usedforsecurity: bool = True)", identifier##_start})

enum { SPONGE_BITS = 1600 };
static const Algorithm *algorithm_of(Value self) { return AS(Digest, self)->algorithm; }
static int64_t rate_of(Value self) { return (int64_t)algorithm_of(self)->block_size * CHAR_BIT; }
static Value keccak_get_rate(Thread *t, Value self) { return small_int(rate_of(self)); }
static Value keccak_get_capacity(Thread *t, Value self) { return small_int(SPONGE_BITS - rate_of(self)); }
static Value keccak_get_suffix(Thread *t, Value self) {
    return bytes_from_c(t, algorithm_of(self)->digest_size ? "\x06" : "\x1f");
}

static const Getter keccak_getters[] = {
    DIGEST_GETTERS,
    {"_rate_bits", keccak_get_rate},
    {"_capacity_bits", keccak_get_capacity},
    {"_suffix", keccak_get_suffix},
    {0},
};

KECCAK(sha3_224, digest_methods);
KECCAK(sha3_256, digest_methods);
KECCAK(sha3_384, digest_methods);
KECCAK(sha3_512, digest_methods);
KECCAK(shake_128, extendable_digest_methods);
KECCAK(shake_256, extendable_digest_methods);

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

#define START_FUNCTION(identifier) \
    { #identifier START_PARAMETERS, identifier##_start, START_DOC }
static const Method md5_functions[] = {START_FUNCTION(md5), {0}};
static const Method sha1_functions[] = {START_FUNCTION(sha1), {0}};
static const Method sha2_functions[] = {
    START_FUNCTION(sha224), START_FUNCTION(sha256), START_FUNCTION(sha384), START_FUNCTION(sha512), {0}};

NATIVE_MODULE(_md5, .doc = "The MD5 digest.", .functions = md5_functions, .populate = md5_populate);
NATIVE_MODULE(_sha1, .doc = "The SHA-1 digest.", .functions = sha1_functions, .populate = sha1_populate);
NATIVE_MODULE(_sha2, .doc = "The SHA-2 digests.", .functions = sha2_functions, .populate = sha2_populate);
NATIVE_MODULE(_sha3, .doc = "The SHA-3 and SHAKE digests.", .populate = sha3_populate);
