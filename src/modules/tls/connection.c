// _SSLSocket: one connection, over a socket or over two buffers in memory.
#include "modules/socket/socket.h"
#include "modules/tls/tls.h"
#include "object/weakref.h"

static SSL *native_of(Value self) { return AS(Connection, self)->native; }

// Transfers

static Value connection_do_handshake(Thread *t, Value self, const Arg *args) {
    TRY(connection_shake_hands(t, AS(Connection, self)));
    return VALUE_NONE;
}

static Value connection_shutdown(Thread *t, Value self, const Arg *args) {
    TRY(connection_take_leave(t, AS(Connection, self)));
    return connection_socket(t, AS(Connection, self));
}

static Value connection_write(Thread *t, Value self, const Arg *args) {
    return connection_send(t, AS(Connection, self), args[0].buffer->data, args[0].buffer->length);
}

static Value connection_read(Thread *t, Value self, const Arg *args) {
    ssize_t size = args[0].index;
    if (!is_empty(args[1].value)) {
        SCOPED_VIEW BufferView view = {0};
        if (is_error(buffer_view_acquire(t, args[1].value, &view, BUFFER_WRITABLE))) {
            error_clear(t);
            return raise_error(t, &type_error_type, "read() argument 2 must be read-write bytes-like object, not %T",
                               args[1].value);
        }
        if (size <= 0 || size > view.length) size = view.length;
        return size == 0 ? small_int(0) : connection_receive(t, AS(Connection, self), view.data, size);
    }
    if (size < 0) return raise_error(t, &value_error_type, "size should not be negative");
    if (size == 0) return EMPTY_BYTES;
    // One call never gives more than a record.
    OWNED Value bytes = TRY(bytes_new(t, MIN(size, SSL3_RT_MAX_PLAIN_LENGTH)));
    Value count = TRY(connection_receive(t, AS(Connection, self), bytes_data(bytes), bytes_length(bytes)));
    TRY(bytes_resize(t, &bytes, small_int_value(count)));
    return take(&bytes);
}

static Value connection_pending(Thread *t, Value self, const Arg *args) {
    return small_int(tls.SSL_pending(native_of(self)));
}

static Value connection_verify_client(Thread *t, Value self, const Arg *args) {
    return tls.SSL_verify_client_post_handshake(native_of(self)) ? VALUE_NONE : raise_tls_error(t, NULL);
}

// What was agreed

static Value connection_getpeercert(Thread *t, Value self, const Arg *args) {
    SSL *native = native_of(self);
    if (!tls.SSL_is_init_finished(native)) return raise_error(t, &value_error_type, "handshake not done yet");
    SCOPED_NATIVE(X509, certificate, X509_free, tls.SSL_get1_peer_certificate(native));
    if (!certificate) return VALUE_NONE;
    // What has not been verified is not worth describing.
    bool is_verified = tls.SSL_CTX_get_verify_mode(tls.SSL_get_SSL_CTX(native)) & SSL_VERIFY_PEER;
    return args[0].flag || is_verified ? certificate_describe(t, certificate, args[0].flag) : dict_new(t);
}

static Value connection_get_unverified_chain(Thread *t, Value self, const Arg *args) {
    STACK_OF(X509) *chain = tls.SSL_get_peer_cert_chain(native_of(self));
    if (!chain) return VALUE_NONE;
    // On a server the chain lacks the client's own certificate.
    return certificate_list(t, AS(Connection, self)->is_server ? tls.SSL_get0_peer_certificate(native_of(self)) : NULL,
                            chain);
}

static Value connection_get_verified_chain(Thread *t, Value self, const Arg *args) {
    STACK_OF(X509) *chain = tls.SSL_get0_verified_chain(native_of(self));
    return chain ? certificate_list(t, NULL, chain) : VALUE_NONE;
}

static Value cipher_to_tuple(Thread *t, const SSL_CIPHER *cipher) {
    return TUPLE_OWNED(t, str_from_c_or_none(t, tls.SSL_CIPHER_get_name(cipher)),
                       str_from_c_or_none(t, tls.SSL_CIPHER_get_version(cipher)),
                       small_int(tls.SSL_CIPHER_get_bits(cipher, NULL)));
}

static Value connection_cipher(Thread *t, Value self, const Arg *args) {
    const SSL_CIPHER *cipher = tls.SSL_get_current_cipher(native_of(self));
    return cipher ? cipher_to_tuple(t, cipher) : VALUE_NONE;
}

static Value connection_shared_ciphers(Thread *t, Value self, const Arg *args) {
    STACK_OF(SSL_CIPHER) *own = tls.SSL_get_ciphers(native_of(self)),
                         *offered = tls.SSL_get_client_ciphers(native_of(self));
    if (!own || !offered) return VALUE_NONE;
    OWNED Value list = TRY(list_new(t));
    for (int i = 0; i < sk_SSL_CIPHER_num(own); i++) {
        for (int j = 0; j < sk_SSL_CIPHER_num(offered); j++) {
            if (sk_SSL_CIPHER_value(own, i) != sk_SSL_CIPHER_value(offered, j)) continue;
            TRY(list_append_owned(t, list, TRY(cipher_to_tuple(t, sk_SSL_CIPHER_value(own, i)))));
            break;
        }
    }
    return take(&list);
}

static Value connection_version(Thread *t, Value self, const Arg *args) {
    return tls.SSL_is_init_finished(native_of(self)) ? str_from_c(t, tls.SSL_get_version(native_of(self))) : VALUE_NONE;
}

static Value connection_selected_alpn_protocol(Thread *t, Value self, const Arg *args) {
    const unsigned char *name;
    unsigned size;
    tls.SSL_get0_alpn_selected(native_of(self), &name, &size);
    return name ? str_from_utf8(t, (const char *)name, size) : VALUE_NONE;
}

static Value connection_compression(Thread *t, Value self, const Arg *args) {
    const COMP_METHOD *method = tls.SSL_get_current_compression(native_of(self));
    return method ? str_from_c_or_none(t, tls.SSL_COMP_get_name(method)) : VALUE_NONE;
}

static Value connection_get_channel_binding(Thread *t, Value self, const Arg *args) {
    if (strcmp(args[0].text, "tls-unique") != 0) {
        return raise_error(t, &value_error_type, "'%s' channel binding type not implemented", args[0].text);
    }
    // It is the first Finished message, which is the client's unless the session was resumed.
    bool is_own = tls.SSL_session_reused(native_of(self)) == AS(Connection, self)->is_server;
    char message[2 * EVP_MAX_MD_SIZE];
    size_t size = (is_own ? tls.SSL_get_finished : tls.SSL_get_peer_finished)(native_of(self), message, sizeof message);
    return size ? bytes_from(t, message, MIN(size, sizeof message)) : VALUE_NONE;
}

// Attributes

static Value get_context(Thread *t, Value self) { return retain(AS(Connection, self)->context); }

static Value set_context(Thread *t, Value self, Value context) {
    TRY(refuse_deletion(t, context));
    if (!is_instance_of(context, &tls_context_type)) {
        return raise_error(t, &type_error_type, "The value must be a SSLContext");
    }
    if (!tls.SSL_set_SSL_CTX(native_of(self), AS(TlsContext, context)->native)) return raise_tls_error(t, NULL);
    tls.SSL_set_msg_callback(native_of(self), is_empty(AS(TlsContext, context)->on_message) ? NULL : tls_on_message);
    replace(&AS(Connection, self)->context, retain(context));
    return VALUE_NONE;
}

static Value get_owner(Thread *t, Value self) {
    Value owner = AS(Connection, self)->owner;
    return is_empty(owner) ? VALUE_NONE : retain(weakref_referent(owner));
}

static Value set_owner(Thread *t, Value self, Value owner) {
    TRY(refuse_deletion(t, owner));
    replace(&AS(Connection, self)->owner, TRY(weakref_new(t, owner, VALUE_EMPTY)));
    return VALUE_NONE;
}

static Value get_session(Thread *t, Value self) {
    SSL_SESSION *session = tls.SSL_get1_session(native_of(self));
    return session ? session_new(t, AS(Connection, self)->context, session) : VALUE_NONE;
}

static Value set_session(Thread *t, Value self, Value session) {
    TRY(refuse_deletion(t, session));
    if (!has_type(session, &tls_session_type)) return raise_error(t, &type_error_type, "Value is not a SSLSession.");
    if (!same(AS(Session, session)->context, AS(Connection, self)->context)) {
        return raise_error(t, &value_error_type, "Session refers to a different SSLContext.");
    }
    if (AS(Connection, self)->is_server) {
        return raise_error(t, &value_error_type, "Cannot set session for server-side SSLSocket.");
    }
    if (tls.SSL_is_init_finished(native_of(self))) {
        return raise_error(t, &value_error_type, "Cannot set session after handshake.");
    }
    return tls.SSL_set_session(native_of(self), AS(Session, session)->native) ? VALUE_NONE : raise_tls_error(t, NULL);
}

static Value get_session_reused(Thread *t, Value self) { return bool_from(tls.SSL_session_reused(native_of(self))); }

// Life

// An address is checked against the certificate as an address, and is never sent as a name.
static Value set_server_name(Thread *t, Connection *self, Value given) {
    OWNED Value encoded = TRY(is_str(given) ? str_to_ascii(t, given, NULL) : bytes_from_object(t, given));
    char *name = bytes_data(encoded);
    if (strlen(name) != (size_t)bytes_length(encoded)) {
        return raise_error(t, &type_error_type, "server_hostname must be encoded string without null bytes");
    }
    if (name[0] == '\0' || name[0] == '.') {
        return raise_error(t, &value_error_type,
                           "server_hostname cannot be an empty string or start with a leading dot.");
    }
    self->server_name = TRY(ascii_to_str(t, name, strlen(name), NULL));
    SCOPED_NATIVE(ASN1_OCTET_STRING, address, ASN1_OCTET_STRING_free, tls.a2i_IPADDRESS(name));
    tls.ERR_clear_error();
    if (!address && !SSL_set_tlsext_host_name(self->native, name)) return raise_tls_error(t, NULL);
    if (!AS(TlsContext, self->context)->checks_hostname) return VALUE_NONE;
    X509_VERIFY_PARAM *checks = tls.SSL_get0_param(self->native);
    bool is_set = address ? tls.X509_VERIFY_PARAM_set1_ip_asc(checks, name)
                          : tls.X509_VERIFY_PARAM_set1_host(checks, name, strlen(name));
    return is_set ? VALUE_NONE : raise_tls_error(t, NULL);
}

static void allow_late_authentication(const Connection *self) {
    int mode = tls.SSL_get_verify_mode(self->native);
    if (!self->is_server) tls.SSL_set_post_handshake_auth(self->native, true);
    if (self->is_server && (mode & SSL_VERIFY_PEER)) {
        tls.SSL_set_verify(self->native, mode | SSL_VERIFY_POST_HANDSHAKE, NULL);
    }
}

enum { IS_SERVER, SERVER_NAME, OWNER, SESSION };

// `args` starts at server_side.
static Value connection_new(Thread *t, Value context, const Arg *args) {
    const TlsContext *settings = AS(TlsContext, context);
    bool is_server = args[IS_SERVER].flag;
    if (settings->protocol == (is_server ? PROTOCOL_TLS_CLIENT : PROTOCOL_TLS_SERVER)) {
        return raise_tls_error(t, is_server ? "Cannot create a server socket with a PROTOCOL_TLS_CLIENT context"
                                            : "Cannot create a client socket with a PROTOCOL_TLS_SERVER context");
    }
    OWNED Value result = TRY(object_new(t, &tls_connection_type, 0));
    Connection *self = AS(Connection, result);
    self->context = retain(context);
    self->is_server = is_server;
    tls.ERR_clear_error();
    self->native = tls.SSL_new(settings->native);
    if (!self->native || !tls.SSL_set_ex_data(self->native, 0, self)) return raise_tls_error(t, NULL);
    // No partial writes: programs count on one `send` taking all of their data.
    SSL_set_mode(self->native, SSL_MODE_ACCEPT_MOVING_WRITE_BUFFER | SSL_MODE_AUTO_RETRY);
    if (settings->allows_late_authentication) allow_late_authentication(self);
    if (!is_none(args[SERVER_NAME].value)) TRY(set_server_name(t, self, args[SERVER_NAME].value));
    (is_server ? tls.SSL_set_accept_state : tls.SSL_set_connect_state)(self->native);
    if (!is_none(args[OWNER].value)) TRY(set_owner(t, result, args[OWNER].value));
    if (!is_none(args[SESSION].value)) TRY(set_session(t, result, args[SESSION].value));
    return take(&result);
}

static Value require_argument(Thread *t, Value argument, const char *description, const Type *type) {
    if (is_instance_of(argument, type)) return VALUE_NONE;
    return raise_error(t, &type_error_type, "%s must be %s, not %T", description, type->name, argument);
}

Value context_wrap_socket(Thread *t, Value context, const Arg *args) {
    TRY(require_argument(t, args[0].value, "_wrap_socket() argument 'sock'", &socket_type));
    OWNED Value self = TRY(connection_new(t, context, args + 1));
    AS(Connection, self)->socket = TRY(weakref_new(t, args[0].value, VALUE_EMPTY));
    return tls.SSL_set_fd(native_of(self), AS(Socket, args[0].value)->descriptor) ? take(&self)
                                                                                  : raise_tls_error(t, NULL);
}

Value context_wrap_bio(Thread *t, Value context, const Arg *args) {
    TRY(require_argument(t, args[0].value, "_wrap_bio() argument 'incoming'", &memory_bio_type));
    TRY(require_argument(t, args[1].value, "_wrap_bio() argument 'outgoing'", &memory_bio_type));
    Value self = TRY(connection_new(t, context, args + 2));
    BIO *incoming = AS(MemoryBio, args[0].value)->native, *outgoing = AS(MemoryBio, args[1].value)->native;
    tls.BIO_up_ref(incoming);
    tls.BIO_up_ref(outgoing);
    tls.SSL_set0_rbio(native_of(self), incoming);
    tls.SSL_set0_wbio(native_of(self), outgoing);
    return self;
}

static void connection_traverse(Object *self, Visitor *visitor) { visit(visitor, ((Connection *)self)->context); }

static void connection_destroy(Object *object) {
    Connection *self = (Connection *)object;
    // Otherwise OpenSSL takes the session for a bad one, and it could not be resumed.
    if (self->native) tls.SSL_set_shutdown(self->native, SSL_SENT_SHUTDOWN | tls.SSL_get_shutdown(self->native));
    tls.SSL_free(self->native);
    clear(&self->context);
}

static const Method connection_methods[] = {
    {"do_handshake($self, /)", connection_do_handshake, "Agree on keys with the peer, and check who it is."},
    {"write($self, b: buffer, /)", connection_write, "Send bytes and return how many went."},
    {"read($self, size: index, buffer=?, /)", connection_read, "Receive up to size bytes, or put them in a buffer."},
    {"pending($self, /)", connection_pending, "Return how many bytes have been decrypted but not read."},
    {"shutdown($self, /)", connection_shutdown, "End the encryption, and return the socket."},
    {"getpeercert($self, der: bool = False, /)", connection_getpeercert,
     "Return the peer's certificate, if it has one."},
    {"get_unverified_chain($self, /)", connection_get_unverified_chain, "Return the certificates that the peer sent."},
    {"get_verified_chain($self, /)", connection_get_verified_chain, "Return the certificates up to a trusted one."},
    {"get_channel_binding($self, /, cb_type: utf8 = 'tls-unique')", connection_get_channel_binding,
     "Return bytes that only this connection has."},
    {"cipher($self, /)", connection_cipher, "Return the cipher's name, protocol and strength."},
    {"shared_ciphers($self, /)", connection_shared_ciphers, "On a server, list the ciphers that both ends have."},
    {"version($self, /)", connection_version, "Return the version of TLS that was agreed on."},
    {"selected_alpn_protocol($self, /)", connection_selected_alpn_protocol, "Return the protocol that was agreed on."},
    {"compression($self, /)", connection_compression, "Return the compression that was agreed on."},
    {"verify_client_post_handshake($self, /)", connection_verify_client, "Ask the client for its certificate."},
    {0},
};

static const Getter connection_getters[] = {
    {"context", get_context, set_context, .doc = "The context whose settings are in use."},
    {"owner", get_owner, set_owner, .doc = "The Python object that wraps this connection."},
    {"session", get_session, set_session, .doc = "The session, which a later connection can resume."},
    {"session_reused", get_session_reused, .doc = "Whether an earlier session was resumed."},
    {0},
};

static const Member connection_members[] = {
    {"server_side", MEMBER_BOOL, offsetof(Connection, is_server), .doc = "Whether this is the server's end."},
    {"server_hostname", MEMBER_VALUE, offsetof(Connection, server_name),
     .doc = "The host name that the client expects."},
    {0},
};

static TypeTable connection_table = {
    .fields = FIELDS(Connection, socket, server_name),
    .traverse = connection_traverse,
    .destroy = connection_destroy,
    .methods = connection_methods,
    .getters = connection_getters,
    .members = connection_members,
};

STATIC_TYPE(tls_connection_type, .name = "_ssl._SSLSocket", .basic_size = sizeof(Connection), .flags = TYPE_COLLECTED,
            .table = &connection_table);
