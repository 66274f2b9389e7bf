// Calling OpenSSL until a transfer is done. Only a socket can block, so only then is the global lock given up.
//
// Two threads that read at once, or that write at once, would corrupt OpenSSL's buffers, so each direction has a turn,
// which is kept while waiting for the peer. A reader and a writer still share the record of why a call failed, so a
// third turn covers each call. A blocking socket must do without that one, since its calls themselves wait for the
// peer; but for the same reason they do not fail in the ordinary way of things. That leaves one race there: a
// reader that meets a late handshake message, such as a session ticket, disturbs a writer.
#include "modules/socket/socket.h"
#include "modules/tls/tls.h"
#include "object/weakref.h"
#include "runtime/threads.h"

typedef struct {
    // One call of OpenSSL's, which has succeeded if it returns a positive number.
    int (*call)(SSL *native, void *data, size_t size, size_t *count);
    bool is_reading;  // Which turn it needs.
    const char *timeout_message;
} Operation;

typedef struct {
    const Operation *operation;
    void *data;
    size_t size;
    size_t count;            // These three are what came of the last attempt.
    int code, system_error;  // From SSL_get_error and errno.
} Job;

Value connection_socket(Thread *t, const Connection *self) {
    if (is_empty(self->socket)) return VALUE_NONE;
    Value socket = weakref_referent(self->socket);
    if (is_none(socket)) return raise_tls_error(t, "Underlying socket connection gone");
    return AS(Socket, socket)->descriptor < 0 ? raise_tls_error(t, "Underlying socket has been closed.")
                                              : retain(socket);
}

// Turns

// Says whether the turn came in time. `taken` is left alone if this thread had it already, as a signal handler or a
// callback may.
static Value take_turn(Thread *t, Turn *turn, int64_t timeout, Turn **taken) {
    if (turn->holder == t) return VALUE_TRUE;
    // After a fork, and at shutdown, the holder is no longer there to give it up.
    if (turn->holder && !thread_is_listed(turn->holder)) *turn = (Turn){0};
    if (!lock_try_acquire(&turn->lock) && !TRY_TEST(lock_acquire(t, &turn->lock, timeout))) return VALUE_FALSE;
    turn->holder = t;
    *taken = turn;
    return VALUE_TRUE;
}

static void end_turn(Turn *const *taken) {
    if (!*taken) return;
    (*taken)->holder = NULL;
    lock_release(&(*taken)->lock);
}

#define SCOPED_TURN __attribute__((cleanup(end_turn)))

// Attempts

static int call_read(SSL *native, void *data, size_t size, size_t *count) {
    return tls.SSL_read_ex(native, data, size, count);
}

static bool call_once(SSL *native, Job *job) {
    job->count = 0;
    errno = 0;
    int result = job->operation->call(native, job->data, job->size, &job->count);
    job->system_error = errno;
    job->code = result > 0 ? SSL_ERROR_NONE : tls.SSL_get_error(native, result);
    return result > 0;
}

// Says whether the job is done. `socket` is NULL for a connection in memory.
static Value attempt(Thread *t, Connection *self, const Socket *socket, Job *job) {
    SCOPED_TURN Turn *taken = NULL;
    if (!socket || socket->timeout != NO_TIMEOUT) TRY(take_turn(t, &self->calling, LOCK_WAIT_FOREVER, &taken));
    bool is_done = socket ? CALLING_BACK(t, call_once(self->native, job)) : call_once(self->native, job);
    if (error_is_pending(t)) {
        tls.ERR_clear_error();
        return VALUE_ERROR;
    }
    if (is_done || job->operation->call != call_read) return bool_from(is_done);
    // To 3.12 a reset is one more way for the peer to leave without notice, which `recv` reports as the end.
    if (job->system_error == ECONNRESET) job->system_error = 0;
    return bool_from(job->code == SSL_ERROR_ZERO_RETURN && tls.SSL_get_shutdown(self->native) == SSL_RECEIVED_SHUTDOWN);
}

static Value raise_timeout(Thread *t, const Job *job) {
    return raise_error(t, &timeout_error_type, "%s", job->operation->timeout_message);
}

static Value keep_attempting(Thread *t, Connection *self, Job *job, int64_t deadline) {
    for (;;) {
        OWNED Value held = TRY(connection_socket(t, self));
        const Socket *socket = is_none(held) ? NULL : AS(Socket, held);
        if (TRY_TEST(attempt(t, self, socket, job))) return small_int(job->count);
        bool is_early = job->code == SSL_ERROR_WANT_READ || job->code == SSL_ERROR_WANT_WRITE;
        if (!is_early || !socket || socket->timeout == 0) {
            return raise_connection_error(t, self, job->code, job->system_error);
        }
        TRY(signals_check(t));
        if (is_error(socket_wait(t, socket, job->code == SSL_ERROR_WANT_READ ? POLLIN : POLLOUT, deadline))) {
            return error_catch(t, &timeout_error_type) ? raise_timeout(t, job) : VALUE_ERROR;
        }
    }
}

static Value perform(Thread *t, Connection *self, Job job) {
    OWNED Value socket = TRY(connection_socket(t, self));
    int64_t deadline = is_none(socket) ? NO_TIMEOUT : socket_deadline(AS(Socket, socket));
    int64_t timeout = is_none(socket) ? NO_TIMEOUT : AS(Socket, socket)->timeout;
    bool is_reading = job.operation->is_reading;
    SCOPED_TURN Turn *taken = NULL;
    Turn *turn = is_reading ? &self->reading : &self->writing;
    if (TRY_TEST(take_turn(t, turn, timeout == NO_TIMEOUT ? LOCK_WAIT_FOREVER : timeout, &taken))) {
        return keep_attempting(t, self, &job, deadline);
    }
    if (timeout != 0) return raise_timeout(t, &job);
    return raise_connection_error(t, self, is_reading ? SSL_ERROR_WANT_READ : SSL_ERROR_WANT_WRITE, 0);
}

// Operations

static int call_handshake(SSL *native, void *data, size_t size, size_t *count) { return tls.SSL_do_handshake(native); }

static int call_write(SSL *native, void *data, size_t size, size_t *count) {
    return tls.SSL_write_ex(native, data, size, count);
}

static int call_shutdown(SSL *native, void *data, size_t size, size_t *count) {
    int result = tls.SSL_shutdown(native);
    return result < 0 ? result : 1;
}

Value connection_shake_hands(Thread *t, Connection *self) {
    static const Operation handshake = {call_handshake, false, "The handshake operation timed out"};
    return perform(t, self, (Job){&handshake});
}

Value connection_receive(Thread *t, Connection *self, void *data, size_t size) {
    static const Operation reading = {call_read, true, "The read operation timed out"};
    return perform(t, self, (Job){&reading, data, size});
}

Value connection_send(Thread *t, Connection *self, void *data, size_t size) {
    static const Operation writing = {call_write, false, "The write operation timed out"};
    return perform(t, self, (Job){&writing, data, size});
}

// The first call sends our notice, and the second waits for the peer's, unless a reader has met that meanwhile.
Value connection_take_leave(Thread *t, Connection *self) {
    static const Operation notifying = {call_shutdown, false, "The write operation timed out"};
    static const Operation listening = {call_shutdown, true, "The read operation timed out"};
    if (!self->has_sent_notice) TRY(perform(t, self, (Job){&notifying}));
    self->has_sent_notice = true;
    return perform(t, self, (Job){&listening});
}
