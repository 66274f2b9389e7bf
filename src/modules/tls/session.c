// SSLSession: what a client keeps in order to resume without a full handshake.
#include "modules/tls/tls.h"

static SSL_SESSION *native_of(Value self) { return AS(Session, self)->native; }

Value session_new(Thread *t, Value context, SSL_SESSION *native) {
    Value self = object_new(t, &tls_session_type, 0);
    if (is_error(self)) tls.SSL_SESSION_free(native);
    AS(Session, TRY(self))->context = retain(context);
    AS(Session, self)->native = native;
    return self;
}

static void session_destroy(Object *self) { tls.SSL_SESSION_free(((Session *)self)->native); }

static Value session_get_id(Thread *t, Value self) {
    unsigned size;
    const unsigned char *id = tls.SSL_SESSION_get_id(native_of(self), &size);
    return bytes_from(t, id, size);
}

static Value session_compare(Thread *t, Value self, Value other, CompareOp op) {
    if (!has_type(other, &tls_session_type) || (op != OP_EQUAL && op != OP_NOT_EQUAL)) return VALUE_NOT_IMPLEMENTED;
    OWNED Value own_id = TRY(session_get_id(t, self));
    OWNED Value other_id = TRY(session_get_id(t, other));
    return compare_operation(t, op, own_id, other_id);
}

static Value session_get_time(Thread *t, Value self) { return int_from(t, tls.SSL_SESSION_get_time(native_of(self))); }
static Value session_get_timeout(Thread *t, Value self) {
    return int_from(t, tls.SSL_SESSION_get_timeout(native_of(self)));
}
static Value session_has_ticket(Thread *t, Value self) {
    return bool_from(tls.SSL_SESSION_has_ticket(native_of(self)));
}

static Value session_get_lifetime(Thread *t, Value self) {
    return int_from_unsigned(t, tls.SSL_SESSION_get_ticket_lifetime_hint(native_of(self)));
}

static const Getter session_getters[] = {
    {"id", session_get_id, .doc = "The bytes that name it."},
    {"time", session_get_time, .doc = "When it began, in seconds since 1970 did."},
    {"timeout", session_get_timeout, .doc = "For how many seconds it lasts."},
    {"has_ticket", session_has_ticket, .doc = "Whether the server gave a ticket for it."},
    {"ticket_lifetime_hint", session_get_lifetime,
     .doc = "For how many seconds the server means to honour the ticket."},
    {0},
};

static TypeTable session_table = {
    .fields = FIELDS(Session, context, context),
    .destroy = session_destroy,
    .getters = session_getters,
    .compare = session_compare,
};

STATIC_TYPE(tls_session_type, .name = "_ssl.SSLSession", .basic_size = sizeof(Session), .flags = TYPE_COLLECTED,
            .table = &session_table);
