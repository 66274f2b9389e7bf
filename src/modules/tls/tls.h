// The module _ssl, which is TLS on the system's OpenSSL: what it uses of that, and the objects that its files share.
#pragma once
#define OPENSSL_SUPPRESS_DEPRECATED
#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/rand.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>

#include "modules/posix/posix.h"
#include "modules/shared_library.h"
#include "object/dict.h"
#include "runtime/lock.h"

// clang-format off
#define OPENSSL_SYMBOLS(X) \
    X(ASN1_OBJECT_free) X(ASN1_OCTET_STRING_free) X(ASN1_STRING_get0_data) X(ASN1_STRING_length) \
    X(ASN1_STRING_to_UTF8) X(ASN1_TIME_print) X(AUTHORITY_INFO_ACCESS_free) X(BIO_clear_flags) X(BIO_ctrl) \
    X(BIO_ctrl_pending) X(BIO_free_all) X(BIO_new) X(BIO_new_file) X(BIO_new_mem_buf) X(BIO_read) X(BIO_s_mem) \
    X(BIO_set_flags) X(BIO_up_ref) X(BIO_write) X(CRL_DIST_POINTS_free) X(CRYPTO_free) X(DH_free) X(ERR_clear_error) \
    X(ERR_peek_last_error) X(ERR_reason_error_string) X(GENERAL_NAMES_free) X(GENERAL_NAME_print) X(OBJ_nid2ln) \
    X(OBJ_nid2obj) X(OBJ_nid2sn) X(OBJ_obj2nid) X(OBJ_obj2txt) X(OBJ_sn2nid) X(OBJ_txt2obj) X(OPENSSL_sk_num) \
    X(OPENSSL_sk_value) X(OpenSSL_version) X(OpenSSL_version_num) X(PEM_read_bio_DHparams) X(PEM_read_bio_X509) \
    X(PEM_write_bio_X509) X(RAND_add) X(RAND_bytes) X(RAND_status) X(SSL_CIPHER_description) \
    X(SSL_CIPHER_get_auth_nid) X(SSL_CIPHER_get_bits) X(SSL_CIPHER_get_cipher_nid) X(SSL_CIPHER_get_digest_nid) \
    X(SSL_CIPHER_get_id) X(SSL_CIPHER_get_kx_nid) X(SSL_CIPHER_get_name) X(SSL_CIPHER_get_version) \
    X(SSL_CIPHER_is_aead) X(SSL_COMP_get_name) X(SSL_CTX_callback_ctrl) X(SSL_CTX_check_private_key) \
    X(SSL_CTX_clear_options) X(SSL_CTX_ctrl) X(SSL_CTX_free) X(SSL_CTX_get0_param) X(SSL_CTX_get_cert_store) \
    X(SSL_CTX_get_ciphers) X(SSL_CTX_get_num_tickets) X(SSL_CTX_get_options) X(SSL_CTX_get_security_level) \
    X(SSL_CTX_get_verify_mode) X(SSL_CTX_load_verify_locations) X(SSL_CTX_new) X(SSL_CTX_set_alpn_protos) \
    X(SSL_CTX_set_alpn_select_cb) X(SSL_CTX_set_cipher_list) X(SSL_CTX_set_default_passwd_cb) \
    X(SSL_CTX_set_default_passwd_cb_userdata) X(SSL_CTX_set_default_verify_paths) X(SSL_CTX_set_keylog_callback) \
    X(SSL_CTX_set_msg_callback) X(SSL_CTX_set_num_tickets) X(SSL_CTX_set_options) X(SSL_CTX_set_session_id_context) \
    X(SSL_CTX_set_verify) X(SSL_CTX_use_PrivateKey_file) X(SSL_CTX_use_certificate_chain_file) X(SSL_SESSION_free) \
    X(SSL_SESSION_get_id) X(SSL_SESSION_get_ticket_lifetime_hint) X(SSL_SESSION_get_time) X(SSL_SESSION_get_timeout) \
    X(SSL_SESSION_has_ticket) X(SSL_ctrl) X(SSL_do_handshake) X(SSL_free) X(SSL_get0_alpn_selected) \
    X(SSL_get0_param) X(SSL_get0_peer_certificate) X(SSL_get0_verified_chain) X(SSL_get1_peer_certificate) \
    X(SSL_get1_session) X(SSL_get_SSL_CTX) X(SSL_get_ciphers) X(SSL_get_client_ciphers) X(SSL_get_current_cipher) \
    X(SSL_get_current_compression) X(SSL_get_error) X(SSL_get_ex_data) X(SSL_get_finished) \
    X(SSL_get_peer_cert_chain) X(SSL_get_peer_finished) X(SSL_get_servername) X(SSL_get_shutdown) \
    X(SSL_get_verify_mode) X(SSL_get_verify_result) X(SSL_get_version) X(SSL_is_init_finished) X(SSL_new) \
    X(SSL_pending) X(SSL_read_ex) X(SSL_session_reused) X(SSL_set0_rbio) X(SSL_set0_wbio) X(SSL_set_SSL_CTX) \
    X(SSL_set_accept_state) X(SSL_set_connect_state) X(SSL_set_ex_data) X(SSL_set_fd) X(SSL_set_msg_callback) \
    X(SSL_set_post_handshake_auth) X(SSL_set_session) X(SSL_set_shutdown) X(SSL_set_verify) X(SSL_shutdown) \
    X(SSL_verify_client_post_handshake) X(SSL_write_ex) X(X509_NAME_ENTRY_get_data) X(X509_NAME_ENTRY_get_object) \
    X(X509_NAME_ENTRY_set) X(X509_NAME_entry_count) X(X509_NAME_get_entry) X(X509_NAME_print_ex) \
    X(X509_OBJECT_get0_X509) X(X509_OBJECT_get_type) X(X509_STORE_add_cert) X(X509_STORE_get0_objects) \
    X(X509_STORE_lock) X(X509_STORE_unlock) X(X509_VERIFY_PARAM_clear_flags) X(X509_VERIFY_PARAM_get_flags) \
    X(X509_VERIFY_PARAM_set1_host) X(X509_VERIFY_PARAM_set1_ip_asc) X(X509_VERIFY_PARAM_set_flags) \
    X(X509_VERIFY_PARAM_set_hostflags) X(X509_check_ca) X(X509_cmp) X(X509_free) X(X509_get0_notAfter) \
    X(X509_get0_notBefore) X(X509_get_default_cert_dir) X(X509_get_default_cert_dir_env) \
    X(X509_get_default_cert_file) X(X509_get_default_cert_file_env) X(X509_get_ext_d2i) X(X509_get_issuer_name) \
    X(X509_get_serialNumber) X(X509_get_subject_name) X(X509_get_version) X(X509_subject_name_hash) X(X509_up_ref) \
    X(X509_verify_cert_error_string) X(a2i_IPADDRESS) X(d2i_X509_bio) X(i2a_ASN1_INTEGER) X(i2d_X509)
typedef struct { OPENSSL_SYMBOLS(SYMBOL_FIELD) } OpenSslLibrary;
// clang-format on
extern OpenSslLibrary tls;

// Much of OpenSSL's interface is macros, which come down to these.
#define BIO_ctrl tls.BIO_ctrl
#define BIO_set_flags tls.BIO_set_flags
#define BIO_clear_flags tls.BIO_clear_flags
#define CRYPTO_free tls.CRYPTO_free
#define OPENSSL_sk_num tls.OPENSSL_sk_num
#define OPENSSL_sk_value tls.OPENSSL_sk_value
#define SSL_ctrl tls.SSL_ctrl
#define SSL_CTX_ctrl tls.SSL_CTX_ctrl
#define SSL_CTX_callback_ctrl tls.SSL_CTX_callback_ctrl

// Declares a pointer to one of OpenSSL's objects, which the function `free` is given when the scope ends.
#define SCOPED_NATIVE(Native, name, free, made)                                                       \
    Native *name = (made);                                                                            \
    _Static_assert(__builtin_types_compatible_p(__typeof__(Native *), __typeof__(made)), "its type"); \
    __attribute__((cleanup(disposal_run))) Disposal name##_disposal UNUSED = {name, (void (*)(void))tls.free}
typedef struct {
    void *object;
    void (*free)(void);
} Disposal;
static inline void disposal_run(const Disposal *disposal) {
    if (disposal->object) ((void (*)(void *))disposal->free)(disposal->object);
}

enum {
    PROTOCOL_TLS = 2,
    PROTOCOL_TLSv1,
    PROTOCOL_TLSv1_1,
    PROTOCOL_TLSv1_2,
    PROTOCOL_TLS_CLIENT = 16,
    PROTOCOL_TLS_SERVER
};
enum { CERT_NONE, CERT_OPTIONAL, CERT_REQUIRED };
enum { PROTO_MINIMUM_SUPPORTED = -2, PROTO_MAXIMUM_SUPPORTED = -1 };
enum { ENCODING_PEM = X509_FILETYPE_PEM, ENCODING_DER = X509_FILETYPE_ASN1 };
// The errno of an SSLError. The first few are OpenSSL's own codes.
enum { ERROR_EOF = 8, ERROR_INVALID_CODE = 10 };

typedef struct {
    Object header;
    Value on_server_name, on_message;  // Callbacks, or VALUE_EMPTY.
    Value protocols;                   // Those offered by ALPN, as bytes; or VALUE_EMPTY.
    Value key_log_path;
    SSL_CTX *native;
    int key_log;  // A descriptor, while there is a path.
    int protocol;
    unsigned host_flags;
    bool checks_hostname, allows_late_authentication;
} TlsContext;

// Something that one thread at a time may do with a connection. See driving.c.
typedef struct {
    Lock lock;
    const Thread *holder;
} Turn;

typedef struct {
    Object header;
    Value socket, owner;  // Weak references, or VALUE_EMPTY.
    Value server_name;    // Or VALUE_EMPTY.
    Value context;        // Not among the `fields`, so that it is there for as long as `native` is.
    SSL *native;
    Turn reading, writing, calling;
    bool is_server, has_sent_notice;
} Connection;

typedef struct {
    Object header;
    BIO *native;
    bool has_ended;
} MemoryBio;

typedef struct {
    Object header;
    Value context;
    SSL_SESSION *native;
} Session;

extern Type tls_context_type, tls_connection_type, memory_bio_type, tls_session_type, certificate_type;
extern const IntConstant tls_constants[];
extern const char TLS_DEFAULT_CIPHERS[];

// Errors (errors.c). Raising one empties OpenSSL's queue of them.

Value tls_add_errors(Thread *t, Value module);
// An SSLError for the last error in the queue. `message` replaces OpenSSL's, unless it is NULL.
Value raise_tls_error(Thread *t, const char *message);
// The OSError for errno if that is set, or else the same. For the calls that read files.
Value raise_tls_file_error(Thread *t);
// For a call on a connection, of which SSL_get_error said `code`, and which left `system_error` in errno.
Value raise_connection_error(Thread *t, const Connection *connection, int code, int system_error);

// Callbacks (callbacks.c)

// The Python thread on whose behalf this system thread is in OpenSSL without the global lock; or NULL.
extern _Thread_local Thread *tls_unlocked_thread;
// WITHOUT_LOCK, for a call that may call back. An exception that a callback raised is pending afterwards.
#define CALLING_BACK(t, call)                          \
    ({                                                 \
        tls_unlocked_thread = (t);                     \
        __auto_type returned_ = WITHOUT_LOCK(t, call); \
        tls_unlocked_thread = NULL;                    \
        returned_;                                     \
    })

int tls_on_server_name(SSL *native, int *alert, void *unused);
void tls_on_message(int is_write, int version, int content_type, const void *data, size_t size, SSL *native,
                    void *unused);
int tls_on_protocols(SSL *native, const unsigned char **chosen, unsigned char *chosen_size,
                     const unsigned char *offered, unsigned offered_size, void *unused);
void tls_on_key(const SSL *native, const char *line);
// `source` points at the password, or at a callable that gives it.
int tls_on_password(char *password, int room, int is_write, void *source);
// A password as bytes.
Value tls_encode_password(Thread *t, Value password, const char *complaint);

// Certificates (certificate.c)

// As a dict, or else as DER.
Value certificate_describe(Thread *t, X509 *certificate, bool as_der);
// A list of Certificates, after `first` unless that is NULL.
Value certificate_list(Thread *t, X509 *first, STACK_OF(X509) * rest);

// Filling a context's store and choosing its own certificate (credentials.c).
NativeFunction context_load_cert_chain, context_load_verify_locations, context_set_default_verify_paths;
NativeFunction context_load_dh_params, context_cert_store_stats, context_get_ca_certs;

// Driving a connection (driving.c). Reading and writing give a count of bytes.

// The socket, or None for a connection in memory.
Value connection_socket(Thread *t, const Connection *self);
Value connection_shake_hands(Thread *t, Connection *self);
Value connection_receive(Thread *t, Connection *self, void *data, size_t size);
Value connection_send(Thread *t, Connection *self, void *data, size_t size);
Value connection_take_leave(Thread *t, Connection *self);

// Connections (connection.c): the two methods of a context that make one.
NativeFunction context_wrap_socket, context_wrap_bio;
// Takes over `native`.
Value session_new(Thread *t, Value context, SSL_SESSION *native);
