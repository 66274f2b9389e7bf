// The module _socket.
#include <limits.h>

#include "modules/module_exception.h"
#include "modules/socket/socket.h"

Type *host_error, *address_error;

static Value socket_socketpair(Thread *t, Value module, const Arg *args) {
    int family = args[0].integer, kind = args[1].integer, protocol = args[2].integer, ends[2];
    TRY_SYSTEM(t, socketpair(family, kind | SOCK_CLOEXEC, protocol, ends));
    return TUPLE_OWNED(t, socket_from_descriptor(t, ends[0], family, kind, protocol),
                       socket_from_descriptor(t, ends[1], family, kind, protocol));
}

static Value socket_close_descriptor(Thread *t, Value module, const Arg *args) {
    if (WITHOUT_LOCK(t, close(args[0].integer)) == 0 || errno == ECONNRESET) return VALUE_NONE;
    return raise_errno(t);
}

static Value socket_dup(Thread *t, Value module, const Arg *args) {
    return small_int(TRY_SYSTEM(t, fcntl(args[0].integer, F_DUPFD_CLOEXEC, 0)));
}

static Value socket_getdefaulttimeout(Thread *t, Value module, const Arg *args) {
    return socket_timeout_to_value(t, socket_default_timeout);
}

static Value socket_setdefaulttimeout(Thread *t, Value module, const Arg *args) {
    return socket_timeout_from_value(t, args[0].value, &socket_default_timeout);
}

// Byte order. Going to the network's and coming from it are the same swap.

static Value swap_short(Thread *t, const char *function, int number) {
    if (number >= 0 && number <= UINT16_MAX) return small_int(htons(number));
    return raise_error(t, &overflow_error_type, "%s: %s to C 16-bit unsigned integer", function,
                       number < 0 ? "can't convert negative Python int" : "Python int too large to convert");
}

static Value socket_htons(Thread *t, Value module, const Arg *args) { return swap_short(t, "htons", args[0].integer); }
static Value socket_ntohs(Thread *t, Value module, const Arg *args) { return swap_short(t, "ntohs", args[0].integer); }

static Value socket_swap_long(Thread *t, Value module, const Arg *args) {
    if (!is_int(args[0].value)) return raise_error(t, &type_error_type, "expected int, %T found", args[0].value);
    uint64_t number = TRY_CONVERT(t, uint64_t, int_to_uint64, args[0].value);
    return number > UINT32_MAX ? raise_error(t, &overflow_error_type, "int larger than 32 bits")
                               : small_int(htonl(number));
}

// The sizes of ancillary data

static Value socket_cmsg_len(Thread *t, Value module, const Arg *args) {
    if ((size_t)args[0].index <= INT_MAX - CMSG_LEN(0)) return small_int(CMSG_LEN(args[0].index));
    return raise_error(t, &overflow_error_type, "CMSG_LEN() argument out of range");
}

static Value socket_cmsg_space(Thread *t, Value module, const Arg *args) {
    if ((size_t)args[0].index <= INT_MAX - CMSG_SPACE(1)) return small_int(CMSG_SPACE(args[0].index));
    return raise_error(t, &overflow_error_type, "CMSG_SPACE() argument out of range");
}

_Static_assert(AF_UNIX == 1 && SOCK_STREAM == 1, "the signature of socketpair gives these as its defaults");

static const Method socket_functions[] = {
    {"socketpair(family: int = 1, type: int = 1, proto: int = 0, /)", socket_socketpair,
     "Return two connected sockets."},
    {"close(fd: int, /)", socket_close_descriptor, "Close a socket's descriptor."},
    {"dup(fd: int, /)", socket_dup, "Return a new descriptor of the same socket."},
    {"getdefaulttimeout()", socket_getdefaulttimeout, "Return the timeout that new sockets start with."},
    {"setdefaulttimeout(timeout, /)", socket_setdefaulttimeout, "Set the timeout that new sockets start with."},
    {"htons(x: int, /)", socket_htons, "Put a 16-bit number in the network's byte order."},
    {"ntohs(x: int, /)", socket_ntohs, "Put a 16-bit number in this machine's byte order."},
    {"htonl(x, /)", socket_swap_long, "Put a 32-bit number in the network's byte order."},
    {"ntohl(x, /)", socket_swap_long, "Put a 32-bit number in this machine's byte order."},
    {"CMSG_LEN(length: index, /)", socket_cmsg_len, "Return the size of an ancillary item with this much data."},
    {"CMSG_SPACE(length: index, /)", socket_cmsg_space, "Return that size with the padding after it."},
    {0},
};

static Value socket_populate(Thread *t, Value module) {
    TRY(module_add_functions(t, module, socket_name_functions));
    TRY(module_add_exception(t, module, "socket.herror", &os_error_type, &host_error));
    TRY(module_add_exception(t, module, "socket.gaierror", &os_error_type, &address_error));
    TRY(module_add(t, module, "error", retain(value_of(&os_error_type))));
    TRY(module_add(t, module, "timeout", retain(value_of(&timeout_error_type))));
    TRY(module_add(t, module, "SocketType", retain(value_of(&socket_type))));
    TRY(module_add_type(t, module, &socket_type));
    TRY(module_add(t, module, "has_ipv6", VALUE_TRUE));
    return module_add_constants(t, module, socket_constants);
}

NATIVE_MODULE(_socket, .doc = "The system's sockets. Use them through the socket module.",
              .functions = socket_functions, .populate = socket_populate);
