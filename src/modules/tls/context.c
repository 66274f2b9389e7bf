// _SSLContext: the settings that connections are made with.
#include <sys/stat.h>

#include "modules/tls/tls.h"

const char TLS_DEFAULT_CIPHERS[] =
    "@SECLEVEL=2:ECDH+AESGCM:ECDH+CHACHA20:ECDH+AES:DHE+AES:!aNULL:!eNULL:!aDSS:!SHA1:!AESCCM";

// Warnings point past the wrapper in the module ssl, at its caller.
enum { CALLER_OF_WRAPPER = 2 };

static SSL_CTX *native_of(Value self) { return AS(TlsContext, self)->native; }

static Value warn_of_old(Thread *t, const char *kind, const char *name) {
    return warn(t, &deprecation_warning_type, CALLER_OF_WRAPPER, "ssl.%s%s is deprecated", kind, name);
}

// Life

static Value find_method(Thread *t, int protocol, const SSL_METHOD **method) {
    static const struct {
        const char *symbol, *old_name;
    } protocols[] = {
        [PROTOCOL_TLS] = {"TLS_method\0", "TLS"},
        [PROTOCOL_TLSv1] = {"TLSv1_method\0", "TLSv1"},
        [PROTOCOL_TLSv1_1] = {"TLSv1_1_method\0", "TLSv1_1"},
        [PROTOCOL_TLSv1_2] = {"TLSv1_2_method\0", "TLSv1_2"},
        [PROTOCOL_TLS_CLIENT] = {"TLS_client_method\0"},
        [PROTOCOL_TLS_SERVER] = {"TLS_server_method\0"},
    };
    if ((size_t)protocol >= COUNT_OF(protocols) || !protocols[protocol].symbol) {
        return raise_error(t, &value_error_type, "invalid or unsupported protocol version %i", protocol);
    }
    if (protocols[protocol].old_name) TRY(warn_of_old(t, "PROTOCOL_", protocols[protocol].old_name));
    // Some systems build OpenSSL without the old ones, so each is looked for only when it is wanted.
    const SSL_METHOD *(*get)(void);
    TRY(shared_library_load(t, "libssl.so.3", protocols[protocol].symbol, &get));
    *method = get();
    return VALUE_NONE;
}

static bool negotiates_version(const TlsContext *context) {
    return context->protocol == PROTOCOL_TLS || context->protocol >= PROTOCOL_TLS_CLIENT;
}

static const int VERIFY_MODES[] = {
    [CERT_NONE] = SSL_VERIFY_NONE,
    [CERT_OPTIONAL] = SSL_VERIFY_PEER,
    [CERT_REQUIRED] = SSL_VERIFY_PEER | SSL_VERIFY_FAIL_IF_NO_PEER_CERT,
};

static Value apply_defaults(Thread *t, TlsContext *context) {
    static const unsigned char session_group[] = "Python";
    SSL_CTX *native = context->native;
    context->checks_hostname = context->protocol == PROTOCOL_TLS_CLIENT;
    tls.SSL_CTX_set_verify(native, VERIFY_MODES[context->checks_hostname ? CERT_REQUIRED : CERT_NONE], NULL);
    tls.SSL_CTX_set_options(native, (SSL_OP_ALL & ~SSL_OP_DONT_INSERT_EMPTY_FRAGMENTS) | SSL_OP_NO_SSLv3 |
                                        SSL_OP_NO_COMPRESSION | SSL_OP_CIPHER_SERVER_PREFERENCE);
    if (!tls.SSL_CTX_set_cipher_list(native, TLS_DEFAULT_CIPHERS)) {
        return raise_tls_error(t, "No cipher can be selected.");
    }
    if (negotiates_version(context) && !SSL_CTX_set_min_proto_version(native, TLS1_2_VERSION)) {
        return raise_tls_error(t, NULL);
    }
    SSL_CTX_set_mode(native, SSL_MODE_RELEASE_BUFFERS);
    tls.SSL_CTX_set_session_id_context(native, session_group, sizeof session_group);
    context->host_flags = X509_CHECK_FLAG_NO_PARTIAL_WILDCARDS;
    tls.X509_VERIFY_PARAM_set_flags(tls.SSL_CTX_get0_param(native), X509_V_FLAG_TRUSTED_FIRST);
    tls.X509_VERIFY_PARAM_set_hostflags(tls.SSL_CTX_get0_param(native), context->host_flags);
    return VALUE_NONE;
}

static Value context_construct(Thread *t, Value type, const Arg *args) {
    if (!tls.SSL_CTX_new) TRY_DISCARD(import_module(t, "_ssl"));
    const SSL_METHOD *method = NULL;
    TRY(find_method(t, args[0].integer, &method));
    OWNED Value self = TRY(object_new(t, as_type(type), 0));
    TlsContext *context = AS(TlsContext, self);
    context->protocol = args[0].integer;
    context->key_log = -1;
    context->native = tls.SSL_CTX_new(method);
    if (!context->native) return raise_tls_error(t, NULL);
    TRY(apply_defaults(t, context));
    return take(&self);
}

static void context_destroy(Object *self) {
    TlsContext *context = (TlsContext *)self;
    tls.SSL_CTX_free(context->native);
    if (context->key_log >= 0) close(context->key_log);
}

// Ciphers and protocols

static Value context_set_ciphers(Thread *t, Value self, const Arg *args) {
    return tls.SSL_CTX_set_cipher_list(native_of(self), args[0].text)
               ? VALUE_NONE
               : raise_tls_error(t, "No cipher can be selected.");
}

static Value algorithm_name(Thread *t, int identifier) {
    return identifier == NID_undef ? VALUE_NONE : str_from_c_or_none(t, tls.OBJ_nid2ln(identifier));
}

static Value describe_cipher(Thread *t, const SSL_CIPHER *cipher) {
    enum { DESCRIPTION_ROOM = 512 };
    char description[DESCRIPTION_ROOM] = "";
    tls.SSL_CIPHER_description(cipher, description, sizeof description);
    int algorithm_bits, strength = tls.SSL_CIPHER_get_bits(cipher, &algorithm_bits);
    OWNED Value facts = TRY(dict_new(t));
    TRY(dict_set_owned(t, facts, "id", small_int(tls.SSL_CIPHER_get_id(cipher))));
    TRY(dict_set_owned(t, facts, "name", str_from_c_or_none(t, tls.SSL_CIPHER_get_name(cipher))));
    TRY(dict_set_owned(t, facts, "protocol", str_from_c_or_none(t, tls.SSL_CIPHER_get_version(cipher))));
    TRY(dict_set_owned(t, facts, "description", str_from_utf8(t, description, strcspn(description, "\n"))));
    TRY(dict_set_owned(t, facts, "strength_bits", small_int(strength)));
    TRY(dict_set_owned(t, facts, "alg_bits", small_int(algorithm_bits)));
    TRY(dict_set_owned(t, facts, "aead", bool_from(tls.SSL_CIPHER_is_aead(cipher))));
    TRY(dict_set_owned(t, facts, "symmetric", algorithm_name(t, tls.SSL_CIPHER_get_cipher_nid(cipher))));
    TRY(dict_set_owned(t, facts, "digest", algorithm_name(t, tls.SSL_CIPHER_get_digest_nid(cipher))));
    TRY(dict_set_owned(t, facts, "kea", algorithm_name(t, tls.SSL_CIPHER_get_kx_nid(cipher))));
    TRY(dict_set_owned(t, facts, "auth", algorithm_name(t, tls.SSL_CIPHER_get_auth_nid(cipher))));
    return take(&facts);
}

static Value context_get_ciphers(Thread *t, Value self, const Arg *args) {
    STACK_OF(SSL_CIPHER) *ciphers = tls.SSL_CTX_get_ciphers(native_of(self));
    OWNED Value list = TRY(list_new(t));
    for (int i = 0; i < sk_SSL_CIPHER_num(ciphers); i++) {
        TRY(list_append_owned(t, list, TRY(describe_cipher(t, sk_SSL_CIPHER_value(ciphers, i)))));
    }
    return take(&list);
}

static Value context_set_ecdh_curve(Thread *t, Value self, const Arg *args) {
    OWNED Value name = TRY(path_encode(t, args[0].value));
    int curve = tls.OBJ_sn2nid(bytes_data(name));
    if (curve == NID_undef) return raise_error(t, &value_error_type, "unknown elliptic curve name %R", args[0].value);
    return SSL_CTX_set1_groups(native_of(self), &curve, 1) ? VALUE_NONE : raise_tls_error(t, NULL);
}

static Value context_set_alpn_protocols(Thread *t, Value self, const Arg *args) {
    const BufferView *names = args[0].buffer;
    if (names->length > UINT16_MAX) {
        return raise_error(t, &overflow_error_type, "protocols longer than %d bytes", UINT16_MAX);
    }
    if (tls.SSL_CTX_set_alpn_protos(native_of(self), names->data, names->length)) return raise_memory_error(t);
    replace(&AS(TlsContext, self)->protocols, TRY(bytes_from(t, names->data, names->length)));
    tls.SSL_CTX_set_alpn_select_cb(native_of(self), tls_on_protocols, NULL);
    return VALUE_NONE;
}

static Value context_session_stats(Thread *t, Value self, const Arg *args) {
    static const IntConstant counters[] = {
        {"number", SSL_CTRL_SESS_NUMBER},
        {"connect", SSL_CTRL_SESS_CONNECT},
        {"connect_good", SSL_CTRL_SESS_CONNECT_GOOD},
        {"connect_renegotiate", SSL_CTRL_SESS_CONNECT_RENEGOTIATE},
        {"accept", SSL_CTRL_SESS_ACCEPT},
        {"accept_good", SSL_CTRL_SESS_ACCEPT_GOOD},
        {"accept_renegotiate", SSL_CTRL_SESS_ACCEPT_RENEGOTIATE},
        {"hits", SSL_CTRL_SESS_HIT},
        {"misses", SSL_CTRL_SESS_MISSES},
        {"timeouts", SSL_CTRL_SESS_TIMEOUTS},
        {"cache_full", SSL_CTRL_SESS_CACHE_FULL},
    };
    OWNED Value counts = TRY(dict_new(t));
    for (size_t i = 0; i < COUNT_OF(counters); i++) {
        TRY(dict_set_owned(t, counts, counters[i].name,
                           small_int(SSL_CTX_ctrl(native_of(self), (int)counters[i].value, 0, NULL))));
    }
    return take(&counts);
}

// Verification

#define TRY_SETTING(t, value) (TRY(refuse_deletion(t, value)), TRY_OFFSET(t, value))
#define TRY_SWITCH(t, value) (TRY(refuse_deletion(t, value)), TRY_TEST(truth_of(t, value)))

static Value get_verify_mode(Thread *t, Value self) {
    int mode = tls.SSL_CTX_get_verify_mode(native_of(self));
    if (!(mode & SSL_VERIFY_PEER)) return small_int(CERT_NONE);
    return small_int(mode & SSL_VERIFY_FAIL_IF_NO_PEER_CERT ? CERT_REQUIRED : CERT_OPTIONAL);
}

static Value set_verify_mode(Thread *t, Value self, Value value) {
    size_t mode = TRY_SETTING(t, value);
    if (mode == CERT_NONE && AS(TlsContext, self)->checks_hostname) {
        return raise_error(t, &value_error_type, "Cannot set verify_mode to CERT_NONE when check_hostname is enabled.");
    }
    if (mode >= COUNT_OF(VERIFY_MODES)) return raise_error(t, &value_error_type, "invalid value for verify_mode");
    tls.SSL_CTX_set_verify(native_of(self), VERIFY_MODES[mode], NULL);
    return VALUE_NONE;
}

static Value get_check_hostname(Thread *t, Value self) { return bool_from(AS(TlsContext, self)->checks_hostname); }

static Value set_check_hostname(Thread *t, Value self, Value value) {
    AS(TlsContext, self)->checks_hostname = TRY_SWITCH(t, value);
    // A name means nothing in a certificate that has not been verified.
    bool must_verify = AS(TlsContext, self)->checks_hostname && same(get_verify_mode(t, self), small_int(CERT_NONE));
    return must_verify ? set_verify_mode(t, self, small_int(CERT_REQUIRED)) : VALUE_NONE;
}

static Value get_verify_flags(Thread *t, Value self) {
    return int_from_unsigned(t, tls.X509_VERIFY_PARAM_get_flags(tls.SSL_CTX_get0_param(native_of(self))));
}

static Value set_verify_flags(Thread *t, Value self, Value value) {
    unsigned long flags = TRY_SETTING(t, value);
    tls.X509_VERIFY_PARAM_clear_flags(tls.SSL_CTX_get0_param(native_of(self)), ~flags);
    tls.X509_VERIFY_PARAM_set_flags(tls.SSL_CTX_get0_param(native_of(self)), flags);
    return VALUE_NONE;
}

static Value get_host_flags(Thread *t, Value self) { return small_int(AS(TlsContext, self)->host_flags); }

static Value set_host_flags(Thread *t, Value self, Value value) {
    AS(TlsContext, self)->host_flags = (unsigned)TRY_SETTING(t, value);
    tls.X509_VERIFY_PARAM_set_hostflags(tls.SSL_CTX_get0_param(native_of(self)), AS(TlsContext, self)->host_flags);
    return VALUE_NONE;
}

static Value get_late_authentication(Thread *t, Value self) {
    return bool_from(AS(TlsContext, self)->allows_late_authentication);
}

static Value set_late_authentication(Thread *t, Value self, Value value) {
    AS(TlsContext, self)->allows_late_authentication = TRY_SWITCH(t, value);
    return VALUE_NONE;
}

// Versions and options

static Value get_minimum_version(Thread *t, Value self) {
    long version = SSL_CTX_get_min_proto_version(native_of(self));
    return small_int(version ? version : PROTO_MINIMUM_SUPPORTED);
}

static Value get_maximum_version(Thread *t, Value self) {
    long version = SSL_CTX_get_max_proto_version(native_of(self));
    return small_int(version ? version : PROTO_MAXIMUM_SUPPORTED);
}

static Value set_version_bound(Thread *t, Value self, Value value, bool is_minimum) {
    static const char *const old_names[] = {"SSLv3", "TLSv1", "TLSv1_1"};
    int64_t version = TRY_SETTING(t, value);
    if (!negotiates_version(AS(TlsContext, self))) {
        return raise_error(t, &value_error_type,
                           "The context's protocol doesn't support modification of highest and lowest version.");
    }
    if (version >= SSL3_VERSION && version <= TLS1_1_VERSION) {
        TRY(warn_of_old(t, "TLSVersion.", old_names[version - SSL3_VERSION]));
    }
    if (version == PROTO_MINIMUM_SUPPORTED) {
        version = is_minimum ? 0 : TLS1_VERSION;
    } else if (version == PROTO_MAXIMUM_SUPPORTED) {
        version = is_minimum ? TLS1_3_VERSION : 0;
    } else if (version < SSL3_VERSION || version > TLS1_3_VERSION) {
        return raise_error(t, &value_error_type, "Unsupported TLS/SSL version 0x%lx", version);
    }
    bool is_set = is_minimum ? SSL_CTX_set_min_proto_version(native_of(self), version)
                             : SSL_CTX_set_max_proto_version(native_of(self), version);
    return is_set ? VALUE_NONE : raise_error(t, &value_error_type, "Unsupported protocol version 0x%lx", version);
}

static Value set_minimum_version(Thread *t, Value self, Value value) { return set_version_bound(t, self, value, true); }
static Value set_maximum_version(Thread *t, Value self, Value value) {
    return set_version_bound(t, self, value, false);
}
static Value get_options(Thread *t, Value self) {
    return int_from_unsigned(t, tls.SSL_CTX_get_options(native_of(self)));
}

static Value set_options(Thread *t, Value self, Value value) {
    TRY(refuse_deletion(t, value));
    uint64_t options = TRY_CONVERT(t, uint64_t, int_to_uint64, value);
    if (options & ~tls.SSL_CTX_get_options(native_of(self)) & SSL_OP_NO_SSL_MASK) {
        TRY(warn(t, &deprecation_warning_type, CALLER_OF_WRAPPER,
                 "ssl.OP_NO_SSL*/ssl.OP_NO_TLS* options are deprecated"));
    }
    tls.SSL_CTX_clear_options(native_of(self), ~options);
    tls.SSL_CTX_set_options(native_of(self), options);
    return VALUE_NONE;
}

static Value get_ticket_count(Thread *t, Value self) {
    return int_from_unsigned(t, tls.SSL_CTX_get_num_tickets(native_of(self)));
}

static Value set_ticket_count(Thread *t, Value self, Value value) {
    int64_t count = TRY_SETTING(t, value);
    if (count < 0) return raise_error(t, &value_error_type, "value must be non-negative");
    if (AS(TlsContext, self)->protocol != PROTOCOL_TLS_SERVER) {
        return raise_error(t, &value_error_type, "SSLContext is not a server context.");
    }
    tls.SSL_CTX_set_num_tickets(native_of(self), count);
    return VALUE_NONE;
}

static Value get_protocol(Thread *t, Value self) { return small_int(AS(TlsContext, self)->protocol); }
static Value get_security_level(Thread *t, Value self) {
    return small_int(tls.SSL_CTX_get_security_level(native_of(self)));
}

// Callbacks

static Value store_callback(Thread *t, Value *slot, Value callback, const char *complaint) {
    TRY(refuse_deletion(t, callback));
    if (!is_none(callback) && !is_callable(callback)) return raise_error(t, &type_error_type, "%s", complaint);
    replace(slot, is_none(callback) ? VALUE_EMPTY : retain(callback));
    return VALUE_NONE;
}

static Value get_name_callback(Thread *t, Value self) { return retain_or_none(AS(TlsContext, self)->on_server_name); }

static Value set_name_callback(Thread *t, Value self, Value value) {
    if (AS(TlsContext, self)->protocol == PROTOCOL_TLS_CLIENT) {
        return raise_error(t, &value_error_type, "sni_callback cannot be set on TLS_CLIENT context");
    }
    TRY(store_callback(t, &AS(TlsContext, self)->on_server_name, value, "not a callable object"));
    SSL_CTX_set_tlsext_servername_callback(native_of(self), (is_none(value) ? NULL : tls_on_server_name));
    return VALUE_NONE;
}

static Value get_message_callback(Thread *t, Value self) { return retain_or_none(AS(TlsContext, self)->on_message); }

static Value set_message_callback(Thread *t, Value self, Value value) {
    TRY(store_callback(t, &AS(TlsContext, self)->on_message, value, "callback must be callable."));
    tls.SSL_CTX_set_msg_callback(native_of(self), is_none(value) ? NULL : tls_on_message);
    return VALUE_NONE;
}

static Value get_key_log(Thread *t, Value self) { return retain_or_none(AS(TlsContext, self)->key_log_path); }

// The file holds the keys to every connection, so only its owner may read it.
static Value open_key_log(Thread *t, Value path) {
    OWNED Value encoded = TRY(path_encode(t, path));
    int64_t result =
        BLOCKING(t, open(bytes_data(encoded), O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR));
    int log = (int)TRY_ON_FILES(t, result, path, VALUE_EMPTY);
    if (lseek(log, 0, SEEK_END) == 0) dprintf(log, "# TLS secrets log file, generated by OpenSSL / Python\n");
    return small_int(log);
}

static Value set_key_log(Thread *t, Value self, Value path) {
    TlsContext *context = AS(TlsContext, self);
    TRY(refuse_deletion(t, path));
    int log = is_none(path) ? -1 : (int)small_int_value(TRY(open_key_log(t, path)));
    if (context->key_log >= 0) close(context->key_log);
    context->key_log = log;
    tls.SSL_CTX_set_keylog_callback(context->native, is_none(path) ? NULL : tls_on_key);
    replace(&context->key_log_path, is_none(path) ? VALUE_EMPTY : retain(path));
    return VALUE_NONE;
}

static const Method context_methods[] = {
    {"_wrap_socket($self, /, sock, server_side: bool, server_hostname=None, *, owner=None, session=None)",
     context_wrap_socket},
    {"_wrap_bio($self, /, incoming, outgoing, server_side: bool, server_hostname=None, *, owner=None, session=None)",
     context_wrap_bio},
    {"_set_alpn_protocols($self, protos: buffer, /)", context_set_alpn_protocols},
    {"set_ciphers($self, cipherlist: utf8, /)", context_set_ciphers, "Choose the ciphers, in OpenSSL's notation."},
    {"get_ciphers($self, /)", context_get_ciphers, "Describe the ciphers that may be used, the best first."},
    {"set_ecdh_curve($self, name, /)", context_set_ecdh_curve, "Choose the curve on which keys are agreed."},
    {"load_dh_params($self, path, /)", context_load_dh_params, "Take Diffie-Hellman parameters from a PEM file."},
    {"load_cert_chain($self, /, certfile, keyfile=None, password=None)", context_load_cert_chain,
     "Take the certificate to show, and its private key, from PEM files."},
    {"load_verify_locations($self, /, cafile=None, capath=None, cadata=None)", context_load_verify_locations,
     "Trust the certificates in a file, in a folder, or in PEM text or DER bytes."},
    {"set_default_verify_paths($self, /)", context_set_default_verify_paths, "Trust the system's certificates."},
    {"cert_store_stats($self, /)", context_cert_store_stats,
     "Count the certificates and revocation lists loaded so far."},
    {"get_ca_certs($self, /, binary_form: bool = False)", context_get_ca_certs, "List the authorities loaded so far."},
    {"session_stats($self, /)", context_session_stats, "Count the sessions that were made and resumed."},
    {0},
};

static const Getter context_getters[] = {
    {"check_hostname", get_check_hostname, set_check_hostname},
    {"_host_flags", get_host_flags, set_host_flags},
    {"minimum_version", get_minimum_version, set_minimum_version},
    {"maximum_version", get_maximum_version, set_maximum_version},
    {"keylog_filename", get_key_log, set_key_log},
    {"_msg_callback", get_message_callback, set_message_callback},
    {"sni_callback", get_name_callback, set_name_callback, .doc = "Called with the host name that a client asks for."},
    {"num_tickets", get_ticket_count, set_ticket_count, .doc = "How many session tickets a TLS 1.3 server sends."},
    {"options", get_options, set_options},
    {"post_handshake_auth", get_late_authentication, set_late_authentication},
    {"protocol", get_protocol},
    {"verify_flags", get_verify_flags, set_verify_flags},
    {"verify_mode", get_verify_mode, set_verify_mode},
    {"security_level", get_security_level, .doc = "OpenSSL's level of strictness."},
    {0},
};

static TypeTable context_table = {
    .fields = FIELDS(TlsContext, on_server_name, key_log_path),
    .destroy = context_destroy,
    .constructor = {"_SSLContext(protocol: int, /)", context_construct},
    .methods = context_methods,
    .getters = context_getters,
};

STATIC_TYPE(tls_context_type, .name = "_ssl._SSLContext", .basic_size = sizeof(TlsContext),
            .flags = TYPE_COLLECTED | TYPE_SUBCLASSABLE, .table = &context_table);
