// The socket type: its life, options and connections.
#include "modules/socket/socket.h"

#include <limits.h>
#include <sys/ioctl.h>

#include "object/float.h"

int64_t socket_default_timeout = NO_TIMEOUT;

// Timeouts

Value socket_timeout_from_value(Thread *t, Value seconds, int64_t *timeout) {
    int64_t nanoseconds = NO_TIMEOUT;
    if (!is_none(seconds)) {
        TRY(timeout_from_value(t, seconds, NANOSECONDS_PER_SECOND, &nanoseconds));
        if (nanoseconds < 0) return raise_error(t, &value_error_type, "Timeout value out of range");
    }
    *timeout = nanoseconds;
    return VALUE_NONE;
}

Value socket_timeout_to_value(Thread *t, int64_t timeout) {
    return timeout < 0 ? VALUE_NONE : float_from(t, (double)timeout / NANOSECONDS_PER_SECOND);
}

static int poll_until(struct pollfd *watched, int64_t deadline) {
    struct timespec remaining = time_until(deadline);
    return ppoll(watched, 1, deadline == NO_TIMEOUT ? NULL : &remaining, NULL);
}

Value socket_wait(Thread *t, const Socket *socket, short events, int64_t deadline) {
    struct pollfd watched = {socket->descriptor, events};
    // A socket that has been closed meanwhile is left for the next call to complain of.
    if (watched.fd < 0 || TRY_BLOCKING(t, poll_until(&watched, deadline)) > 0) return VALUE_NONE;
    return raise_error(t, &timeout_error_type, "timed out");
}

static Value set_timeout(Thread *t, Socket *socket, int64_t timeout) {
    socket->timeout = timeout;
    TRY_SYSTEM(t, ioctl(socket->descriptor, FIONBIO, &(int){timeout != NO_TIMEOUT}));
    return VALUE_NONE;
}

static Value socket_settimeout(Thread *t, Value self, const Arg *args) {
    return set_timeout(t, AS(Socket, self), TRY_CONVERT(t, int64_t, socket_timeout_from_value, args[0].value));
}

static Value socket_setblocking(Thread *t, Value self, const Arg *args) {
    return set_timeout(t, AS(Socket, self), args[0].flag ? NO_TIMEOUT : 0);
}

static Value socket_get_timeout(Thread *t, Value self) { return socket_timeout_to_value(t, AS(Socket, self)->timeout); }
static Value socket_gettimeout(Thread *t, Value self, const Arg *args) { return socket_get_timeout(t, self); }
static Value socket_getblocking(Thread *t, Value self, const Arg *args) {
    return bool_from(AS(Socket, self)->timeout != 0);
}

// Life

static Value socket_create(Thread *t, Value type, const Value *values, size_t count, Value names) {
    Value self = TRY(object_new(t, as_type(type), 0));
    AS(Socket, self)->descriptor = -1;
    AS(Socket, self)->timeout = NO_TIMEOUT;
    return self;
}

static Value adopt(Thread *t, Socket *self, int descriptor, int family, int kind, int protocol) {
    self->descriptor = descriptor;
    self->family = family;
    self->kind = kind & ~(SOCK_NONBLOCK | SOCK_CLOEXEC);
    self->protocol = protocol;
    self->timeout = kind & SOCK_NONBLOCK ? 0 : NO_TIMEOUT;
    if (self->timeout == 0 || socket_default_timeout == NO_TIMEOUT) return VALUE_NONE;
    return set_timeout(t, self, socket_default_timeout);
}

Value socket_from_descriptor(Thread *t, int descriptor, int family, int kind, int protocol) {
    OWNED Value self = socket_create(t, value_of(&socket_type), NULL, 0, VALUE_EMPTY);
    if (is_error(self)) close(descriptor);
    TRY(adopt(t, AS(Socket, TRY(self)), descriptor, family, kind, protocol));
    return take(&self);
}

static int get_int_option(int descriptor, int level, int option, int *value) {
    return getsockopt(descriptor, level, option, value, &(socklen_t){sizeof *value});
}

// What is given as -1 is asked of the socket.
static Value adopt_existing(Thread *t, Socket *self, Value number, int family, int kind, int protocol) {
    int descriptor = TRY_CONVERT(t, int, int_to_int, number), actual_family;
    if (descriptor < 0) return raise_error(t, &value_error_type, "negative file descriptor");
    TRY_SYSTEM(t, get_int_option(descriptor, SOL_SOCKET, SO_DOMAIN, &actual_family));
    if (kind == -1) TRY_SYSTEM(t, get_int_option(descriptor, SOL_SOCKET, SO_TYPE, &kind));
    if (protocol == -1) TRY_SYSTEM(t, get_int_option(descriptor, SOL_SOCKET, SO_PROTOCOL, &protocol));
    return adopt(t, self, descriptor, family == -1 ? actual_family : family, kind, protocol);
}

static Value socket_initialize(Thread *t, Value self, const Arg *args) {
    int family = args[0].integer, kind = args[1].integer, protocol = args[2].integer;
    TRY(AUDIT(t, "socket.__new__", self, small_int(family), small_int(kind), small_int(protocol)));
    if (!is_none(args[3].value)) return adopt_existing(t, AS(Socket, self), args[3].value, family, kind, protocol);
    if (family == -1) family = AF_INET;
    if (kind == -1) kind = SOCK_STREAM;
    if (protocol == -1) protocol = 0;
    int descriptor = (int)TRY_SYSTEM(t, socket(family, kind | SOCK_CLOEXEC, protocol));
    return adopt(t, AS(Socket, self), descriptor, family, kind, protocol);
}

static Value socket_fileno(Thread *t, Value self, const Arg *args) { return small_int(AS(Socket, self)->descriptor); }

static Value socket_detach(Thread *t, Value self, const Arg *args) {
    int descriptor = AS(Socket, self)->descriptor;
    AS(Socket, self)->descriptor = -1;
    return small_int(descriptor);
}

static Value socket_close(Thread *t, Value self, const Arg *args) {
    int descriptor = (int)small_int_value(socket_detach(t, self, NULL));
    // That the peer has gone is no news to one who is leaving too.
    if (descriptor < 0 || WITHOUT_LOCK(t, close(descriptor)) == 0 || errno == ECONNRESET) return VALUE_NONE;
    return raise_errno(t);
}

static void socket_finalize(Thread *t, Value self) {
    if (AS(Socket, self)->descriptor < 0) return;
    if (is_error(warn_resource(t, self, "unclosed %R", self)) && error_matches(t, &warning_type)) {
        report_unraisable(t, NULL, self);
    }
    error_clear(t);
    if (is_error(socket_close(t, self, NULL))) error_clear(t);
}

// Connections

static Value socket_bind(Thread *t, Value self, const Arg *args) {
    Address address;
    TRY(address_from_value(t, AS(Socket, self), args[0].value, "bind", &address));
    TRY(AUDIT(t, "socket.bind", self, args[0].value));
    TRY_BLOCKING(t, bind(AS(Socket, self)->descriptor, &address.any, address.length));
    return VALUE_NONE;
}

static Value socket_listen(Thread *t, Value self, const Arg *args) {
    TRY_SYSTEM(t, listen(AS(Socket, self)->descriptor, MAX(args[0].integer, 0)));
    return VALUE_NONE;
}

static Value socket_accept(Thread *t, Value self, const Arg *args) {
    const Socket *socket = AS(Socket, self);
    Address peer = BLANK_ADDRESS;
    int64_t deadline = socket_deadline(socket);
    // A duplicate may have made the descriptor block, and this call has no flag against that.
    if (deadline != NO_TIMEOUT) TRY(socket_wait(t, socket, POLLIN, deadline));
    int descriptor = (int)TRY_SOCKET_CALL(t, socket, POLLIN, deadline,
                                          accept4(socket->descriptor, &peer.any, &peer.length, SOCK_CLOEXEC));
    Value result = TUPLE_OWNED(t, small_int(descriptor), address_to_value(t, &peer));
    if (is_error(result)) close(descriptor);
    return result;
}

// Stores the error number, which is zero on success. Only a bad address, a timeout or a signal handler raises.
static Value try_to_connect(Thread *t, Socket *socket, Value target, const char *function, int *error) {
    Address address;
    TRY(address_from_value(t, socket, target, function, &address));
    TRY(AUDIT(t, "socket.connect", value_of(socket), target));
    int64_t deadline = socket_deadline(socket);
    *error = WITHOUT_LOCK(t, connect(socket->descriptor, &address.any, address.length)) == 0 ? 0 : errno;
    if (*error == EINTR) TRY(signals_check(t));
    // An interrupted attempt goes on by itself, as one that does not block does.
    bool must_wait = *error == EINTR ? socket->timeout != 0 : *error == EINPROGRESS && socket->timeout > 0;
    if (!must_wait) return VALUE_NONE;
    *error = EAGAIN;
    TRY(socket_wait(t, socket, POLLOUT, deadline));
    if (get_int_option(socket->descriptor, SOL_SOCKET, SO_ERROR, error) < 0) *error = errno;
    if (*error == EISCONN) *error = 0;
    return VALUE_NONE;
}

static Value socket_connect(Thread *t, Value self, const Arg *args) {
    int error = 0;
    TRY(try_to_connect(t, AS(Socket, self), args[0].value, "connect", &error));
    return check_error_number(t, error);
}

static Value socket_connect_ex(Thread *t, Value self, const Arg *args) {
    int error = 0;
    Value result = try_to_connect(t, AS(Socket, self), args[0].value, "connect_ex", &error);
    return !is_error(result) || (error == EAGAIN && error_catch(t, &timeout_error_type)) ? small_int(error)
                                                                                         : VALUE_ERROR;
}

static Value socket_shutdown(Thread *t, Value self, const Arg *args) {
    TRY_BLOCKING(t, shutdown(AS(Socket, self)->descriptor, args[0].integer));
    return VALUE_NONE;
}

static Value socket_getsockname(Thread *t, Value self, const Arg *args) {
    Address address = BLANK_ADDRESS;
    TRY_SYSTEM(t, getsockname(AS(Socket, self)->descriptor, &address.any, &address.length));
    return address_to_value(t, &address);
}

static Value socket_getpeername(Thread *t, Value self, const Arg *args) {
    Address address = BLANK_ADDRESS;
    TRY_SYSTEM(t, getpeername(AS(Socket, self)->descriptor, &address.any, &address.length));
    return address_to_value(t, &address);
}

// Options

static Value socket_getsockopt(Thread *t, Value self, const Arg *args) {
    enum { LARGEST_OPTION = 1024 };
    int descriptor = AS(Socket, self)->descriptor, level = args[0].integer, option = args[1].integer, number = 0;
    socklen_t size = args[2].integer;
    if (size == 0) {
        TRY_SYSTEM(t, get_int_option(descriptor, level, option, &number));
        return small_int(number);
    }
    if (size > LARGEST_OPTION) return raise_error(t, &os_error_type, "getsockopt buflen out of range");
    char data[LARGEST_OPTION] = {0};
    TRY_SYSTEM(t, getsockopt(descriptor, level, option, data, &size));
    return bytes_from(t, data, MIN(size, LARGEST_OPTION));
}

static Value socket_setsockopt(Thread *t, Value self, const Arg *args) {
    Value value = args[2].value;
    SCOPED_VIEW BufferView view = {0};
    int number;
    const void *data = &number;
    socklen_t size = sizeof number;
    if (!is_empty(args[3].value)) {
        if (!is_none(value)) {
            return raise_error(t, &type_error_type, "setsockopt() takes exactly 3 arguments (4 given)");
        }
        data = NULL;
        size = TRY_CONVERT(t, int, int_to_int, args[3].value);
    } else if (!has_index(value) || is_error(int_to_int(t, value, &number))) {
        error_clear(t);
        TRY(buffer_view_acquire(t, value, &view, BUFFER_SIMPLE));
        data = view.data;
        size = MIN(view.length, INT_MAX);
    }
    TRY_SYSTEM(t, setsockopt(AS(Socket, self)->descriptor, args[0].integer, args[1].integer, data, size));
    return VALUE_NONE;
}

// The type

static Value socket_repr(Thread *t, Value self) {
    const Socket *socket = AS(Socket, self);
    return str_format(t, "<socket object, fd=%d, family=%d, type=%d, proto=%d>", socket->descriptor, socket->family,
                      socket->kind, socket->protocol);
}

static const Method socket_methods[] = {
    {"_accept($self, /)", socket_accept, "Wait for a connection. Return its descriptor and the peer's address."},
    {"bind($self, address, /)", socket_bind, "Give the socket its own address."},
    {"close($self, /)", socket_close, "Close the socket."},
    {"connect($self, address, /)", socket_connect, "Connect to an address."},
    {"connect_ex($self, address, /)", socket_connect_ex, "Like connect, but return the error number, or 0."},
    {"detach($self, /)", socket_detach, "Give up the descriptor, still open, and return it."},
    {"fileno($self, /)", socket_fileno, "Return the descriptor, or -1 once it is closed."},
    {"getpeername($self, /)", socket_getpeername, "Return the peer's address."},
    {"getsockname($self, /)", socket_getsockname, "Return the socket's own address."},
    {"getsockopt($self, level: int, option: int, buffersize: int = 0, /)", socket_getsockopt,
     "Return an option: as an int, or as bytes if their size is given.", WORDING_TAKES},
    {"setsockopt($self, level: int, option: int, value, optlen=?, /)", socket_setsockopt,
     "Set an option to an int, to bytes, or to None with a length."},
    {"listen($self, backlog: int = 128, /)", socket_listen, "Let connections queue up to be accepted.", WORDING_TAKES},
    {"shutdown($self, how: int, /)", socket_shutdown, "End reading, writing or both."},
    {"setblocking($self, flag: bool, /)", socket_setblocking, "Wait without limit, or never wait."},
    {"getblocking($self, /)", socket_getblocking, "Return whether operations wait at all."},
    {"settimeout($self, timeout, /)", socket_settimeout,
     "Limit each operation to these seconds, or None for no limit."},
    {"gettimeout($self, /)", socket_gettimeout, "Return the limit that settimeout set."},
    {"recv($self, buffersize: index, flags: int = 0, /)", socket_recv, "Receive up to buffersize bytes.",
     WORDING_TAKES},
    {"recv_into($self, /, buffer: writable, nbytes: index = 0, flags: int = 0)", socket_recv_into,
     "Receive into a buffer and return the count."},
    {"recvfrom($self, buffersize: index, flags: int = 0, /)", socket_recvfrom,
     "Like recv, but also return the sender's address.", WORDING_TAKES},
    {"recvfrom_into($self, /, buffer: writable, nbytes: index = 0, flags: int = 0)", socket_recvfrom_into,
     "Like recv_into, but also return the sender's address."},
    {"recvmsg($self, bufsize: index, ancbufsize: index = 0, flags: int = 0, /)", socket_recvmsg,
     "Receive a message. Return its bytes, its ancillary data, its flags and its sender's address.", WORDING_TAKES},
    {"recvmsg_into($self, buffers, ancbufsize: index = 0, flags: int = 0, /)", socket_recvmsg_into,
     "Like recvmsg, but into buffers, with the count in place of the bytes.", WORDING_TAKES},
    {"send($self, data: buffer, flags: int = 0, /)", socket_send, "Send bytes and return how many went.",
     WORDING_TAKES},
    {"sendall($self, data: buffer, flags: int = 0, /)", socket_sendall, "Send all of the bytes.", WORDING_TAKES},
    {"sendto($self, /, *args)", socket_sendto, "sendto(data[, flags], address): send bytes to an address."},
    {"sendmsg($self, buffers, ancdata=(), flags: int = 0, address=None, /)", socket_sendmsg,
     "Send buffers as one message, with ancillary (level, type, data) items.", WORDING_TAKES},
    {0},
};

static const Getter socket_getters[] = {{"timeout", socket_get_timeout, .doc = "As gettimeout returns."}, {0}};

static const Member socket_members[] = {
    {"family", MEMBER_INT, offsetof(Socket, family), .doc = "Its family of addresses."},
    {"type", MEMBER_INT, offsetof(Socket, kind), .doc = "Its type, such as SOCK_STREAM."},
    {"proto", MEMBER_INT, offsetof(Socket, protocol), .doc = "Its protocol."},
    {0},
};

static TypeTable socket_table = {
    .finalize = socket_finalize,
    .create = socket_create,
    .initializer = {"socket(family: int = -1, type: int = -1, proto: int = -1, fileno=None)", socket_initialize},
    .methods = socket_methods,
    .getters = socket_getters,
    .members = socket_members,
    .repr = socket_repr,
};

STATIC_TYPE(socket_type, .name = "_socket.socket", .basic_size = sizeof(Socket),
            .flags = TYPE_COLLECTED | TYPE_SUBCLASSABLE, .table = &socket_table,
            .doc = "One end of a connection, or a place to send and receive datagrams.");
