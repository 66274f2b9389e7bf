// The _hashlib module: any of OpenSSL's digests by name, HMAC, and keys from passwords.
#include "modules/digest/openssl.h"
#include "modules/module_exception.h"
#include "modules/operator/compare_digest.h"
#include "object/bytes.h"
#include "object/dict.h"
#include "object/int.h"
#include "object/list.h"
#include "object/module.h"
#include "object/name.h"
#include "object/set.h"
#include "object/upcalls.h"

static Type *unsupported_error;

static Value hash_repr(Thread *t, Value self) {
    const Digest *digest = AS(Digest, self);
    return str_format(t, "<%s %s object @ %p>", digest->algorithm->name, digest->keyed ? "HMAC" : type_name_of(self),
                      digest);
}

static TypeTable hash_table = {
    .destroy = digest_destroy, .methods = digest_methods, .getters = digest_getters, .repr = hash_repr};
static TypeTable extendable_table = {.methods = extendable_digest_methods};
static TypeTable hmac_table = {
    .destroy = digest_destroy, .methods = digest_methods, .getters = digest_getters, .repr = hash_repr};

STATIC_TYPE(hash_type, .name = "_hashlib.HASH", .basic_size = sizeof(Digest), .flags = TYPE_SUBCLASSABLE,
            .table = &hash_table, .doc = "A digest under way.");
STATIC_TYPE(extendable_hash_type, .name = "_hashlib.HASHXOF", .base = &hash_type, .basic_size = sizeof(Digest),
            .flags = TYPE_SUBCLASSABLE, .table = &extendable_table, .doc = "A digest under way, of any length.");
STATIC_TYPE(hmac_type, .name = "_hashlib.HMAC", .basic_size = sizeof(Digest), .table = &hmac_table,
            .doc = "A keyed digest under way.");

// Plain digests. `args` are the data and whether the use is for security.

static Value start(Thread *t, const char *name, const Arg *args) {
    const Algorithm *algorithm;
    TRY(algorithm_find(t, name, args[1].flag, unsupported_error, &algorithm));
    return digest_new(t, algorithm->digest_size ? &hash_type : &extendable_hash_type, algorithm, NULL, args[0].value);
}

static Value hashlib_new(Thread *t, Value module, const Arg *args) {
    if (!is_str(args[0].value)) return raise_error(t, &type_error_type, "name must be a string");
    const char *name = str_to_c(t, args[0].value);
    return name ? start(t, name, args + 1) : VALUE_ERROR;
}

#define EACH_USUAL_ALGORITHM(X) \
    X(md5)                      \
    X(sha1)                     \
    X(sha224)                   \
    X(sha256)                   \
    X(sha384)                   \
    X(sha512)                   \
    X(sha3_224)                 \
    X(sha3_256)                 \
    X(sha3_384)                 \
    X(sha3_512)                 \
    X(shake_128)                \
    X(shake_256)
#define DEFINE_START(name) \
    static Value start_##name(Thread *t, Value module, const Arg *args) { return start(t, #name, args); }
EACH_USUAL_ALGORITHM(DEFINE_START)

// Keyed digests

// `given` is a name, or one of this module's functions.
static Value find_given(Thread *t, Value module, Value given, const Algorithm **algorithm) {
    if (is_empty(given)) return raise_error(t, &type_error_type, "Missing required parameter 'digestmod'.");
    Value constructors = dict_find_name(module_dict(module), NAME(_constructors));
    OWNED Value name = is_str(given)            ? retain(given)
                       : is_empty(constructors) ? VALUE_EMPTY
                                                : TRY(item_find(t, constructors, given));
    if (is_empty(name) || !is_str(name)) return raise_error(t, unsupported_error, "Unsupported digestmod %R", given);
    const char *text = str_to_c(t, name);
    return text ? algorithm_find(t, text, true, unsupported_error, algorithm) : VALUE_ERROR;
}

static Value hashlib_hmac_new(Thread *t, Value module, const Arg *args) {
    const Algorithm *algorithm = NULL;
    TRY(find_given(t, module, args[2].value, &algorithm));
    return digest_new(t, &hmac_type, algorithm, args[0].buffer, is_none(args[1].value) ? VALUE_EMPTY : args[1].value);
}

static Value hashlib_hmac_digest(Thread *t, Value module, const Arg *args) {
    if (is_none(args[1].value)) {
        return raise_error(t, &type_error_type, "a bytes-like object is required, not 'NoneType'");
    }
    OWNED Value hmac = TRY(hashlib_hmac_new(t, module, args));
    return digest_digest(t, hmac, NULL);
}

// Keys from passwords

static Value check_count(Thread *t, int64_t count, const char *name) {
    if (count < 1) return raise_error(t, &value_error_type, "%s must be greater than 0.", name);
    return count > INT_MAX ? raise_error(t, &overflow_error_type, "%s is too great.", name) : VALUE_NONE;
}

static Value check_lengths(Thread *t, const BufferView *password, const BufferView *salt) {
    if (password->length <= INT_MAX && salt->length <= INT_MAX) return VALUE_NONE;
    return raise_error(t, &overflow_error_type, "%s is too long.", password->length > INT_MAX ? "password" : "salt");
}

static Value hashlib_pbkdf2_hmac(Thread *t, Value module, const Arg *args) {
    enum { HASH_NAME, PASSWORD, SALT, ITERATIONS, KEY_LENGTH };
    const BufferView *password = args[PASSWORD].buffer;
    const BufferView *salt = args[SALT].buffer;
    const Algorithm *algorithm;
    TRY(algorithm_find(t, args[HASH_NAME].text, true, unsupported_error, &algorithm));
    TRY(check_lengths(t, password, salt));
    TRY(check_count(t, args[ITERATIONS].index, "iteration value"));
    int64_t length = algorithm->digest_size;
    if (!is_none(args[KEY_LENGTH].value)) TRY(int_to_int64(t, args[KEY_LENGTH].value, &length));
    TRY(check_count(t, length, "key length"));
    OWNED Value key = TRY(bytes_new(t, length));
    global_lock_release(t);
    bool is_done =
        pbkdf2_derive(algorithm, password, salt, (int)args[ITERATIONS].index, (uint8_t *)bytes_data(key), (int)length);
    global_lock_acquire(t);
    return is_done ? take(&key) : raise_crypto_error(t, &value_error_type);
}

static Value read_cost(Thread *t, Value v, const char *name, uint64_t *cost) {
    if (!is_empty(v) && is_int(v) && int_fits_uint64(v, cost)) return VALUE_NONE;
    return raise_error(t, &type_error_type, "%s is required and must be an unsigned int", name);
}

static Value hashlib_scrypt(Thread *t, Value module, const Arg *args) {
    enum { PASSWORD, SALT, WORK, BLOCK_SIZE, PARALLELISM, MEMORY_LIMIT, KEY_LENGTH };
    const BufferView *password = args[PASSWORD].buffer;
    if (is_empty(args[SALT].value)) return raise_error(t, &type_error_type, "salt is required");
    SCOPED_VIEW BufferView salt = {0};
    TRY(buffer_view_acquire(t, args[SALT].value, &salt, BUFFER_SIMPLE));
    TRY(check_lengths(t, password, &salt));
    uint64_t n = 0, r = 0, p = 0;
    TRY(read_cost(t, args[WORK].value, "n", &n));
    if (n < 2 || (n & (n - 1)) != 0) return raise_error(t, &value_error_type, "n must be a power of 2.");
    TRY(read_cost(t, args[BLOCK_SIZE].value, "r", &r));
    TRY(read_cost(t, args[PARALLELISM].value, "p", &p));
    ssize_t limit = args[MEMORY_LIMIT].index;
    ssize_t length = args[KEY_LENGTH].index;
    if (limit < 0 || limit > INT_MAX) {
        return raise_error(t, &value_error_type, "maxmem must be positive and smaller than %d", INT_MAX);
    }
    if (length < 1 || length > INT_MAX) {
        return raise_error(t, &value_error_type, "dklen must be greater than 0 and smaller than %d", INT_MAX);
    }
    if (!crypto.EVP_PBE_scrypt(NULL, 0, NULL, 0, n, r, p, limit, NULL, 0)) {
        crypto.ERR_clear_error();
        return raise_error(t, &value_error_type, "Invalid parameter combination for n, r, p, maxmem.");
    }
    OWNED Value key = TRY(bytes_new(t, length));
    global_lock_release(t);
    bool is_done = crypto.EVP_PBE_scrypt(password->data, password->length, salt.data, salt.length, n, r, p, limit,
                                         (unsigned char *)bytes_data(key), length);
    global_lock_acquire(t);
    return is_done ? take(&key) : raise_crypto_error(t, &value_error_type);
}

// The module

static Value hashlib_get_fips_mode(Thread *t, Value module, const Arg *args) {
    return small_int(crypto.EVP_default_properties_is_fips_enabled(NULL));
}

#define START_FUNCTION(name) {"openssl_" #name START_PARAMETERS, start_##name, START_DOC},

static const Method hashlib_functions[] = {
    {"new(name, string=b'', *, usedforsecurity: bool = True)", hashlib_new,
     "A new digest by the algorithm of that name."},
    {"hmac_new(key: buffer, msg=None, digestmod=?None)", hashlib_hmac_new, "A new keyed digest."},
    {"hmac_digest(key: buffer, msg, digest)", hashlib_hmac_digest, "The keyed digest of a whole message."},
    {"pbkdf2_hmac(hash_name: utf8, password: buffer, salt: buffer, iterations: index, dklen=None)", hashlib_pbkdf2_hmac,
     "A key from a password, by PBKDF2 with HMAC."},
    {"scrypt(password: buffer, *, salt=?None, n=?None, r=?None, p=?None, maxmem: index = 0, "
     "dklen: index = 64)",
     hashlib_scrypt, "A key from a password, by scrypt."},
    {"compare_digest(a, b, /)", compare_digest, "Whether a == b, in a time that does not tell where they differ."},
    {"get_fips_mode()", hashlib_get_fips_mode, "One if OpenSSL offers only what FIPS approves, and else zero."},
    EACH_USUAL_ALGORITHM(START_FUNCTION){0},
};

static void note_name(EVP_MD *implementation, void *names) {
    Thread *t = current_thread;
    if (error_is_pending(t) || crypto.EVP_MD_get_type(implementation) == NID_undef) return;
    OWNED Value name = str_from_c(t, algorithm_name(implementation));
    if (!is_error(name)) list_append(t, *(Value *)names, name);
}

static Value available_names(Thread *t) {
    OWNED Value names = TRY(list_new(t));
    crypto.EVP_MD_do_all_provided(NULL, note_name, &names);
    return error_is_pending(t) ? VALUE_ERROR : CALL(t, value_of(&frozenset_type), names);
}

// The name of each usual algorithm, by its function.
static Value constructor_names(Thread *t, Value module) {
#define QUOTE(name) #name,
    static const char *const usual[] = {EACH_USUAL_ALGORITHM(QUOTE)};
    OWNED Value names = TRY(dict_new(t));
    for (size_t i = 0; i < COUNT_OF(usual); i++) {
        OWNED Value name = TRY(str_from_c(t, usual[i]));
        OWNED Value function_name = TRY(str_format(t, "openssl_%U", name));
        TRY(dict_set(t, names, dict_find_name(module_dict(module), function_name), name));
    }
    return mapping_proxy_new(t, names);
}

static Value hashlib_populate(Thread *t, Value module) {
    TRY(crypto_load(t));
    TRY(module_add_exception(t, module, "_hashlib.UnsupportedDigestmodError", &value_error_type, &unsupported_error));
    TRY(module_add_type(t, module, &hash_type));
    TRY(module_add_type(t, module, &extendable_hash_type));
    TRY(module_add_type(t, module, &hmac_type));
    TRY(module_add(t, module, "openssl_md_meth_names", available_names(t)));
    return module_add(t, module, "_constructors", constructor_names(t, module));
}

NATIVE_MODULE(_hashlib, .doc = "OpenSSL's digests, for hashlib and hmac.", .functions = hashlib_functions,
              .populate = hashlib_populate);
