// A context's credentials: the certificate that it shows, and those that it trusts.
#include <limits.h>

#include "modules/tls/tls.h"

static SSL_CTX *native_of(Value self) { return AS(TlsContext, self)->native; }

// VALUE_EMPTY for None, if that is allowed.
static Value encode_path(Thread *t, Value path, const char *parameter, bool is_optional) {
    if (is_none(path) && is_optional) return VALUE_EMPTY;
    Value encoded = path_encode(t, path);
    if (!is_error(encoded) || !error_catch(t, &type_error_type)) return encoded;
    return raise_error(t, &type_error_type, "%s should be a valid filesystem path", parameter);
}

static bool load_own_files(SSL_CTX *native, const char *chain, const char *key) {
    errno = 0;
    return tls.SSL_CTX_use_certificate_chain_file(native, chain) == 1 &&
           tls.SSL_CTX_use_PrivateKey_file(native, key, SSL_FILETYPE_PEM) == 1 &&
           tls.SSL_CTX_check_private_key(native) == 1;
}

Value context_load_cert_chain(Thread *t, Value self, const Arg *args) {
    OWNED Value chain = TRY(encode_path(t, args[0].value, "certfile", false));
    OWNED Value key = TRY(encode_path(t, args[1].value, "keyfile", true));
    Value password = args[2].value;
    if (!is_none(password) && !is_callable(password)) {
        TRY_DISCARD(tls_encode_password(t, password, "password should be a string or callable"));
    }
    // With the global lock held, since the context keeps the address of a variable of this call's.
    SSL_CTX *native = native_of(self);
    tls.SSL_CTX_set_default_passwd_cb(native, is_none(password) ? NULL : tls_on_password);
    tls.SSL_CTX_set_default_passwd_cb_userdata(native, is_none(password) ? NULL : &password);
    bool is_loaded = load_own_files(native, bytes_data(chain), bytes_data(is_empty(key) ? chain : key));
    tls.SSL_CTX_set_default_passwd_cb(native, NULL);
    tls.SSL_CTX_set_default_passwd_cb_userdata(native, NULL);
    if (!error_is_pending(t)) return is_loaded ? VALUE_NONE : raise_tls_file_error(t);
    tls.ERR_clear_error();
    return VALUE_ERROR;
}

static Value trust_data(Thread *t, SSL_CTX *native, const void *data, size_t size, bool is_pem) {
    if (size == 0) return raise_error(t, &value_error_type, "Empty certificate data");
    if (size > INT_MAX) return raise_error(t, &overflow_error_type, "Certificate data is too long.");
    SCOPED_NATIVE(BIO, bio, BIO_free_all, tls.BIO_new_mem_buf(data, (int)size));
    if (!bio) return raise_memory_error(t);
    size_t count = 0;
    for (; is_pem || !BIO_eof(bio); count++) {
        SCOPED_NATIVE(X509, certificate, X509_free,
                      is_pem ? tls.PEM_read_bio_X509(bio, NULL, NULL, "") : tls.d2i_X509_bio(bio, NULL));
        if (!certificate || !tls.X509_STORE_add_cert(tls.SSL_CTX_get_cert_store(native), certificate)) break;
    }
    if (count == 0) {
        return raise_tls_error(t, is_pem ? "no start line: cadata does not contain a certificate"
                                         : "not enough data: cadata does not contain a certificate");
    }
    // This error is how the end of PEM text shows itself.
    unsigned long error = tls.ERR_peek_last_error();
    if (error && !(ERR_GET_LIB(error) == ERR_LIB_PEM && ERR_GET_REASON(error) == PEM_R_NO_START_LINE)) {
        return raise_tls_error(t, NULL);
    }
    tls.ERR_clear_error();
    return VALUE_NONE;
}

static Value trust_value(Thread *t, SSL_CTX *native, Value data) {
    if (is_str(data) && str_is_ascii(data)) return trust_data(t, native, str_data(data), str_length(data), true);
    if (!has_buffer(data)) {
        return raise_error(t, &type_error_type, "cadata should be an ASCII string or a bytes-like object");
    }
    SCOPED_VIEW BufferView view = {0};
    TRY(buffer_view_acquire(t, data, &view, BUFFER_SIMPLE));
    return trust_data(t, native, view.data, view.length, false);
}

static bool trust_files(SSL_CTX *native, Value file, Value folder) {
    errno = 0;
    return tls.SSL_CTX_load_verify_locations(native, is_empty(file) ? NULL : bytes_data(file),
                                             is_empty(folder) ? NULL : bytes_data(folder)) == 1;
}

Value context_load_verify_locations(Thread *t, Value self, const Arg *args) {
    OWNED Value file = TRY(encode_path(t, args[0].value, "cafile", true));
    OWNED Value folder = TRY(encode_path(t, args[1].value, "capath", true));
    bool has_files = !is_empty(file) || !is_empty(folder);
    if (!is_none(args[2].value)) {
        TRY(trust_value(t, native_of(self), args[2].value));
    } else if (!has_files) {
        return raise_error(t, &type_error_type, "cafile, capath and cadata cannot be all omitted");
    }
    return !has_files || WITHOUT_LOCK(t, trust_files(native_of(self), file, folder)) ? VALUE_NONE
                                                                                     : raise_tls_file_error(t);
}

Value context_set_default_verify_paths(Thread *t, Value self, const Arg *args) {
    return WITHOUT_LOCK(t, tls.SSL_CTX_set_default_verify_paths(native_of(self))) ? VALUE_NONE
                                                                                  : raise_tls_error(t, NULL);
}

Value context_load_dh_params(Thread *t, Value self, const Arg *args) {
    OWNED Value path = TRY(path_encode(t, args[0].value));
    TRY(AUDIT(t, "open", args[0].value, NAME(rb), small_int(0)));
    SCOPED_NATIVE(BIO, file, BIO_free_all, tls.BIO_new_file(bytes_data(path), "rb"));
    if (!file) {
        tls.ERR_clear_error();
        return raise_os_error(t, args[0].value, VALUE_EMPTY);
    }
    SCOPED_NATIVE(DH, parameters, DH_free, tls.PEM_read_bio_DHparams(file, NULL, NULL, NULL));
    return parameters && SSL_CTX_set_tmp_dh(native_of(self), parameters) ? VALUE_NONE : raise_tls_error(t, NULL);
}

// What the store holds

typedef struct {
    X509_STORE *store;
    STACK_OF(X509_OBJECT) * objects;
} Holdings;

static void unlock_holdings(const Holdings *holdings) { tls.X509_STORE_unlock(holdings->store); }

// A handshake on another thread may add to the store, so it is locked until the scope ends.
#define HOLDINGS(name, self)                                                                                 \
    __attribute__((cleanup(unlock_holdings))) Holdings name = {tls.SSL_CTX_get_cert_store(native_of(self))}; \
    tls.X509_STORE_lock((name).store);                                                                       \
    (name).objects = tls.X509_STORE_get0_objects((name).store)

Value context_cert_store_stats(Thread *t, Value self, const Arg *args) {
    int certificates = 0, authorities = 0, revocation_lists = 0;
    HOLDINGS(holdings, self);
    for (int i = 0; i < sk_X509_OBJECT_num(holdings.objects); i++) {
        const X509_OBJECT *object = sk_X509_OBJECT_value(holdings.objects, i);
        X509 *certificate = tls.X509_OBJECT_get0_X509(object);
        certificates += certificate != NULL;
        authorities += certificate && tls.X509_check_ca(certificate);
        revocation_lists += tls.X509_OBJECT_get_type(object) == X509_LU_CRL;
    }
    return dict_from_pairs(t, (Value[]){NAME(x509), NAME(crl), NAME(x509_ca)},
                           (Value[]){small_int(certificates), small_int(revocation_lists), small_int(authorities)}, 1,
                           3);
}

Value context_get_ca_certs(Thread *t, Value self, const Arg *args) {
    OWNED Value list = TRY(list_new(t));
    HOLDINGS(holdings, self);
    for (int i = 0; i < sk_X509_OBJECT_num(holdings.objects); i++) {
        X509 *certificate = tls.X509_OBJECT_get0_X509(sk_X509_OBJECT_value(holdings.objects, i));
        if (!certificate || !tls.X509_check_ca(certificate)) continue;
        TRY(list_append_owned(t, list, TRY(certificate_describe(t, certificate, args[0].flag))));
    }
    return take(&list);
}
