// The module _ssl, on OpenSSL.
#include <limits.h>

#include "modules/tls/tls.h"

OpenSslLibrary tls;

static Value ssl_test_decode_cert(Thread *t, Value module, const Arg *args) {
    OWNED Value path = TRY(path_encode(t, args[0].value));
    SCOPED_NATIVE(BIO, file, BIO_free_all, tls.BIO_new_file(bytes_data(path), "rb"));
    if (!file) return raise_tls_error(t, "Can't open file");
    SCOPED_NATIVE(X509, certificate, X509_free, tls.PEM_read_bio_X509(file, NULL, NULL, NULL));
    return certificate ? certificate_describe(t, certificate, false)
                       : raise_tls_error(t, "Error decoding PEM-encoded file");
}

static Value ssl_rand_add(Thread *t, Value module, const Arg *args) {
    OWNED Value data = is_str(args[0].value) ? TRY(str_to_utf8(t, args[0].value, NULL)) : retain(args[0].value);
    SCOPED_VIEW BufferView view = {0};
    TRY(buffer_view_acquire(t, data, &view, BUFFER_SIMPLE));
    tls.RAND_add(view.data, (int)MIN(view.length, INT_MAX), args[1].real);
    return VALUE_NONE;
}

static Value ssl_rand_bytes(Thread *t, Value module, const Arg *args) {
    if (args[0].integer < 0) return raise_error(t, &value_error_type, "num must be positive");
    OWNED Value bytes = TRY(bytes_new(t, args[0].integer));
    return tls.RAND_bytes((unsigned char *)bytes_data(bytes), args[0].integer) == 1 ? take(&bytes)
                                                                                    : raise_tls_error(t, NULL);
}

static Value ssl_rand_status(Thread *t, Value module, const Arg *args) { return bool_from(tls.RAND_status()); }

static Value ssl_get_default_verify_paths(Thread *t, Value module, const Arg *args) {
    return TUPLE_OWNED(t, file_system_decode_c(t, tls.X509_get_default_cert_file_env()),
                       file_system_decode_c(t, tls.X509_get_default_cert_file()),
                       file_system_decode_c(t, tls.X509_get_default_cert_dir_env()),
                       file_system_decode_c(t, tls.X509_get_default_cert_dir()));
}

static Value describe_identifier(Thread *t, const ASN1_OBJECT *identifier) {
    enum { NUMBERS_ROOM = 256 };
    int number = tls.OBJ_obj2nid(identifier);
    if (number == NID_undef) return raise_error(t, &value_error_type, "Unknown object");
    char numbers[NUMBERS_ROOM];
    bool has_numbers = tls.OBJ_obj2txt(numbers, sizeof numbers, identifier, true) > 0;
    return TUPLE_OWNED(t, small_int(number), str_from_c_or_none(t, tls.OBJ_nid2sn(number)),
                       str_from_c_or_none(t, tls.OBJ_nid2ln(number)),
                       str_from_c_or_none(t, has_numbers ? numbers : NULL));
}

static Value ssl_txt2obj(Thread *t, Value module, const Arg *args) {
    SCOPED_NATIVE(ASN1_OBJECT, identifier, ASN1_OBJECT_free, tls.OBJ_txt2obj(args[0].text, !args[1].flag));
    tls.ERR_clear_error();
    return identifier ? describe_identifier(t, identifier)
                      : raise_error(t, &value_error_type, "unknown object '%.100s'", args[0].text);
}

static Value ssl_nid2obj(Thread *t, Value module, const Arg *args) {
    if (args[0].integer < NID_undef) return raise_error(t, &value_error_type, "NID must be positive.");
    const ASN1_OBJECT *identifier = tls.OBJ_nid2obj(args[0].integer);
    tls.ERR_clear_error();
    return identifier ? describe_identifier(t, identifier)
                      : raise_error(t, &value_error_type, "unknown NID %i", args[0].integer);
}

static const Method ssl_functions[] = {
    {"_test_decode_cert(path, /)", ssl_test_decode_cert, "Describe the first certificate in a PEM file."},
    {"RAND_add(string, entropy: float, /)", ssl_rand_add, "Stir bytes into OpenSSL's random generator."},
    {"RAND_bytes(n: int, /)", ssl_rand_bytes, "Return random bytes that are fit for secrets."},
    {"RAND_status()", ssl_rand_status, "Return whether the random generator has been seeded well enough."},
    {"get_default_verify_paths()", ssl_get_default_verify_paths,
     "Return the variable and default for the file of trusted certificates, then those for the folder."},
    {"txt2obj(txt: utf8, name: bool = False)", ssl_txt2obj,
     "Describe the ASN.1 object with these numbers, or this name."},
    {"nid2obj(nid: int, /)", ssl_nid2obj, "Describe the ASN.1 object that OpenSSL knows by this number."},
    {0},
};

// The number's hexadecimal digits are MNNFFPPS: major, minor, fix, patch and status.
static Value version_to_tuple(Thread *t, unsigned long number) {
    enum { MAJOR_SHIFT = 28, MINOR_SHIFT = 20, FIX_SHIFT = 12, PATCH_SHIFT = 4, STATUS_MASK = 0xF };
    return TUPLE(t, small_int(number >> MAJOR_SHIFT), small_int((uint8_t)(number >> MINOR_SHIFT)),
                 small_int((uint8_t)(number >> FIX_SHIFT)), small_int((uint8_t)(number >> PATCH_SHIFT)),
                 small_int(number & STATUS_MASK));
}

static Value add_abilities(Thread *t, Value module) {
    static const IntConstant abilities[] = {
        {"HAS_SNI", true},     {"HAS_TLS_UNIQUE", true}, {"HAS_ECDH", true},    {"HAS_ALPN", true},
        {"HAS_NPN", false},    {"HAS_SSLv2", false},     {"HAS_SSLv3", false},  {"HAS_TLSv1", true},
        {"HAS_TLSv1_1", true}, {"HAS_TLSv1_2", true},    {"HAS_TLSv1_3", true},
    };
    for (size_t i = 0; i < COUNT_OF(abilities); i++) {
        TRY(module_add(t, module, abilities[i].name, bool_from(abilities[i].value)));
    }
    TRY(module_add(t, module, "_DEFAULT_CIPHERS", str_from_c(t, TLS_DEFAULT_CIPHERS)));
    TRY(module_add(t, module, "OPENSSL_VERSION", str_from_c(t, tls.OpenSSL_version(OPENSSL_VERSION))));
    TRY(module_add(t, module, "OPENSSL_VERSION_NUMBER", small_int(tls.OpenSSL_version_num())));
    TRY(module_add(t, module, "OPENSSL_VERSION_INFO", version_to_tuple(t, tls.OpenSSL_version_num())));
    return module_add(t, module, "_OPENSSL_API_VERSION", version_to_tuple(t, OPENSSL_VERSION_NUMBER));
}

static Value ssl_populate(Thread *t, Value module) {
    static Type *const types[] = {&tls_context_type, &tls_connection_type, &memory_bio_type, &tls_session_type,
                                  &certificate_type};
    TRY(shared_library_load(t, "libssl.so.3", OPENSSL_SYMBOLS(SYMBOL_NAME), &tls));
    for (size_t i = 0; i < COUNT_OF(types); i++) TRY(module_add_type(t, module, types[i]));
    TRY(tls_add_errors(t, module));
    TRY(module_add_constants(t, module, tls_constants));
    return add_abilities(t, module);
}

NATIVE_MODULE(_ssl, .doc = "TLS, by OpenSSL. Use it through the ssl module.", .functions = ssl_functions,
              .populate = ssl_populate);
