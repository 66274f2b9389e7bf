// What OpenSSL calls in the middle of its work, with or without the global lock.
#include "modules/tls/tls.h"
#include "object/weakref.h"

_Thread_local Thread *tls_unlocked_thread;

// Gives the thread that had to take the lock, or NULL if it was held already.
static Thread *enter_python(void) {
    Thread *t = tls_unlocked_thread;
    tls_unlocked_thread = NULL;
    if (t) global_lock_acquire(t);
    return t;
}

static void leave_python(Thread *const *entered) {
    tls_unlocked_thread = *entered;
    if (*entered) global_lock_release(*entered);
}

// Holds the global lock until the scope ends, and declares the thread `t`.
#define IN_PYTHON(t)                                                                       \
    __attribute__((cleanup(leave_python))) Thread *const entered_ UNUSED = enter_python(); \
    Thread *t UNUSED = current_thread

static Connection *connection_of(const SSL *native) { return tls.SSL_get_ex_data(native, 0); }
static TlsContext *context_of(const SSL *native) { return AS(TlsContext, connection_of(native)->context); }

// What Python code knows the connection as.
static Value public_face(const SSL *native) {
    const Connection *connection = connection_of(native);
    Value reference = is_empty(connection->owner) ? connection->socket : connection->owner;
    return retain(is_empty(reference) ? value_of(connection) : weakref_referent(reference));
}

static Value ask_about_server_name(Thread *t, SSL *native, Value callback) {
    const char *name = tls.SSL_get_servername(native, TLSEXT_NAMETYPE_host_name);
    OWNED Value text = name ? TRY(ascii_to_str(t, name, strlen(name), NULL)) : VALUE_NONE;
    OWNED Value face = public_face(native), context = retain(connection_of(native)->context);
    return CALL(t, callback, face, text, context);
}

int tls_on_server_name(SSL *native, int *alert, void *unused) {
    IN_PYTHON(t);
    OWNED Value callback = retain(context_of(native)->on_server_name);
    if (is_empty(callback)) return SSL_TLSEXT_ERR_OK;
    *alert = SSL_AD_INTERNAL_ERROR;
    if (error_is_pending(t)) return SSL_TLSEXT_ERR_ALERT_FATAL;
    OWNED Value answer = ask_about_server_name(t, native, callback);
    if (is_none(answer)) return SSL_TLSEXT_ERR_OK;
    if (is_error(answer)) {
        *alert = SSL_AD_HANDSHAKE_FAILURE;
        report_unraisable(t, NULL, callback);
    } else if (is_error(int_to_int(t, answer, alert))) {
        *alert = SSL_AD_INTERNAL_ERROR;
        report_unraisable(t, NULL, answer);
    }
    return SSL_TLSEXT_ERR_ALERT_FATAL;
}

static int message_type(int content_type, const uint8_t *data, size_t size) {
    if (content_type == SSL3_RT_CHANGE_CIPHER_SPEC) return SSL3_MT_CHANGE_CIPHER_SPEC;
    if (content_type == SSL3_RT_ALERT) return size > 1 ? data[1] : -1;
    bool starts_with_type = content_type == SSL3_RT_HANDSHAKE || content_type == SSL3_RT_HEADER ||
                            content_type == SSL3_RT_INNER_CONTENT_TYPE;
    return starts_with_type && size > 0 ? data[0] : -1;
}

void tls_on_message(int is_write, int version, int content_type, const void *data, size_t size, SSL *native,
                    void *unused) {
    IN_PYTHON(t);
    OWNED Value callback = retain(context_of(native)->on_message);
    if (is_empty(callback) || error_is_pending(t)) return;
    const uint8_t *bytes = data;
    if (content_type == SSL3_RT_HEADER && size > 2) version = bytes[1] << CHAR_BIT | bytes[2];
    OWNED Value face = public_face(native), message = bytes_from(t, data, size);
    if (is_error(message)) return;
    Value direction = is_write ? NAME(write) : NAME(read);
    int kind = message_type(content_type, bytes, size);
    release(CALL(t, callback, face, direction, small_int(version), small_int(content_type), small_int(kind), message));
}

int tls_on_protocols(SSL *native, const unsigned char **chosen, unsigned char *chosen_size,
                     const unsigned char *offered, unsigned offered_size, void *unused) {
    IN_PYTHON(t);
    Value own = context_of(native)->protocols;
    if (is_empty(own)) return SSL_TLSEXT_ERR_NOACK;
    // Each name comes after a byte of its length. Ours are in order of preference.
    const uint8_t *name = (const uint8_t *)bytes_data(own), *end = name + bytes_length(own);
    for (; name < end && *name < end - name; name += *name + 1) {
        for (size_t i = 0; i + *name < offered_size; i += offered[i] + 1) {
            if (memcmp(&offered[i], name, *name + 1) != 0) continue;
            *chosen = &offered[i + 1];
            *chosen_size = *name;
            return SSL_TLSEXT_ERR_OK;
        }
    }
    return SSL_TLSEXT_ERR_NOACK;
}

void tls_on_key(const SSL *native, const char *line) {
    IN_PYTHON(t);
    const TlsContext *context = context_of(native);
    if (is_empty(context->key_log_path) || error_is_pending(t)) return;
    if (dprintf(context->key_log, "%s\n", line) < 0) raise_os_error(t, context->key_log_path, VALUE_EMPTY);
}

Value tls_encode_password(Thread *t, Value password, const char *complaint) {
    if (is_str(password)) return str_to_utf8(t, password, NULL);
    if (is_bytes(password) || is_bytearray(password)) return bytes_from_object(t, password);
    return raise_error(t, &type_error_type, "%s", complaint);
}

static Value obtain_password(Thread *t, Value source, int room) {
    OWNED Value given = is_callable(source) ? TRY(call_vector(t, source, NULL, 0, VALUE_EMPTY)) : retain(source);
    OWNED Value password = TRY(tls_encode_password(t, given, "password callback must return a string"));
    if (bytes_length(password) <= room) return take(&password);
    return raise_error(t, &value_error_type, "password cannot be longer than %d bytes", room);
}

int tls_on_password(char *password, int room, int is_write, void *source) {
    IN_PYTHON(t);
    OWNED Value bytes = error_is_pending(t) ? VALUE_ERROR : obtain_password(t, *(const Value *)source, room);
    if (is_error(bytes)) return -1;
    memcpy(password, bytes_data(bytes), bytes_length(bytes));
    return (int)bytes_length(bytes);
}
