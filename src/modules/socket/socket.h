// What the files of the module _socket share.
//
// A socket with a timeout does not block as far as the system knows: each transfer is tried, and while the answer is
// EAGAIN it is tried again when poll says so, up to the deadline.
#pragma once
#include <linux/if_packet.h>
#include <linux/netlink.h>
#include <netdb.h>
#include <netinet/in.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/un.h>

#include "modules/posix/posix.h"
#include "modules/time.h"

enum { NO_TIMEOUT = -1 };

typedef struct {
    Object header;
    int descriptor;  // Negative while closed.
    int family, kind, protocol;
    int64_t timeout;  // In nanoseconds, or NO_TIMEOUT.
} Socket;

typedef struct {
    union {
        struct sockaddr any;
        struct sockaddr_un local;
        struct sockaddr_in version4;
        struct sockaddr_in6 version6;
        struct sockaddr_nl netlink;
        struct sockaddr_ll packet;
        struct sockaddr_storage storage;
    };
    socklen_t length;
} Address;
// For the system to fill.
#define BLANK_ADDRESS ((Address){.storage = {0}, .length = sizeof(struct sockaddr_storage)})

extern Type socket_type;
extern Type *host_error, *address_error;
extern int64_t socket_default_timeout;
extern const Method socket_name_functions[];
extern const IntConstant socket_constants[];

// Takes over the descriptor, closing it if this fails.
Value socket_from_descriptor(Thread *t, int descriptor, int family, int kind, int protocol);
Value socket_timeout_from_value(Thread *t, Value seconds, int64_t *timeout);
Value socket_timeout_to_value(Thread *t, int64_t timeout);

// The deadline of an operation that starts now, or NO_TIMEOUT if it has none or must not wait.
ALWAYS_INLINE int64_t socket_deadline(const Socket *socket) {
    return socket->timeout > 0 ? deadline_after(socket->timeout) : NO_TIMEOUT;
}

// Waits for one of poll's `events`, or raises TimeoutError.
Value socket_wait(Thread *t, const Socket *socket, short events, int64_t deadline);

// The result of `call`, made until it need not wait; if it fails, the enclosing function raises.
#define TRY_SOCKET_CALL(t, socket, events, deadline, call)                                         \
    ({                                                                                             \
        int64_t deadline_ = (deadline), outcome_;                                                  \
        while ((outcome_ = BLOCKING(t, call)) < 0 && errno == EAGAIN && deadline_ != NO_TIMEOUT && \
               !error_is_pending(t)) {                                                             \
            TRY(socket_wait(t, socket, events, deadline_));                                        \
        }                                                                                          \
        TRY_SYSTEM(t, outcome_);                                                                   \
    })

// `function` is the caller's name, for errors.
Value address_from_value(Thread *t, const Socket *socket, Value value, const char *function, Address *address);
Value address_to_value(Thread *t, const Address *address);
// The numeric form of an Internet address's host.
Value address_host(Thread *t, const Address *address);
// Finds an address of the `family`, which may be AF_UNSPEC, for a host's name or number.
Value address_resolve(Thread *t, const char *host, int family, Address *address);
// A host's name as bytes, in the IDNA encoding.
Value host_encode(Thread *t, Value host);
// Raises for the result of getaddrinfo or getnameinfo, unless it is zero.
Value check_lookup(Thread *t, int code);
// Raises `type(code, message)`.
Value raise_coded(Thread *t, Type *type, int code, const char *message);

// The methods that move data (transfer.c).
NativeFunction socket_recv, socket_recv_into, socket_recvfrom, socket_recvfrom_into, socket_recvmsg,
    socket_recvmsg_into;
NativeFunction socket_send, socket_sendall, socket_sendto, socket_sendmsg;
