// Socket addresses, between Python's forms and the system's.
#include <arpa/inet.h>
#include <net/if.h>

#include "modules/socket/socket.h"
#include "object/exception.h"

enum { MOST_FLOW_LABEL = 0xFFFFF };

Value raise_coded(Thread *t, Type *type, int code, const char *message) {
    OWNED Value text = TRY(file_system_decode_c(t, message));
    OWNED Value error = TRY(exception_new(t, type, VALUES(small_int(code), text)));
    return raise_instance(t, error);
}

Value check_lookup(Thread *t, int code) {
    if (code == 0) return VALUE_NONE;
    return code == EAI_SYSTEM ? raise_errno(t) : raise_coded(t, address_error, code, gai_strerror(code));
}

Value host_encode(Thread *t, Value host) {
    if (!is_str(host) && !is_bytes(host) && !is_bytearray(host)) {
        return raise_error(t, &type_error_type, "str, bytes or bytearray expected, not %T", host);
    }
    OWNED Value encoded =
        is_str(host) ? str_encode(t, host, str_is_ascii(host) ? NULL : "idna", NULL) : bytes_from_object(t, host);
    if (is_error(encoded)) {
        error_clear(t);
        return raise_error(t, &type_error_type, "encoding of hostname failed");
    }
    if (strlen(bytes_data(encoded)) == (size_t)bytes_length(encoded)) return take(&encoded);
    return raise_error(t, &type_error_type, "host name must not contain null character");
}

Value address_resolve(Thread *t, const char *host, int family, Address *address) {
    if (strcmp(host, "<broadcast>") == 0) {
        if (family == AF_INET6) return raise_error(t, &os_error_type, "address family mismatched");
        host = "255.255.255.255";
    }
    // A number, or the empty name of the address that is all zeros, needs no resolver.
    *address = (Address){.version4.sin_family = AF_INET, .length = sizeof address->version4};
    if (family != AF_INET6 && (!*host || inet_pton(AF_INET, host, &address->version4.sin_addr) > 0)) return VALUE_NONE;
    *address = (Address){.version6.sin6_family = AF_INET6, .length = sizeof address->version6};
    if (family != AF_INET && (!*host || inet_pton(AF_INET6, host, &address->version6.sin6_addr) > 0)) return VALUE_NONE;

    struct addrinfo hints = {.ai_family = family}, *found;
    TRY(check_lookup(t, WITHOUT_LOCK(t, getaddrinfo(host, NULL, &hints, &found))));
    address->length = MIN(found->ai_addrlen, sizeof address->storage);
    memcpy(&address->storage, found->ai_addr, address->length);
    freeaddrinfo(found);
    return VALUE_NONE;
}

// From Python

static Value check_shape(Thread *t, Value value, const char *function, const char *family, const char *shape,
                         ssize_t least, ssize_t most) {
    if (!is_tuple(value)) {
        return raise_error(t, &type_error_type, "%s(): %s address must be tuple, not %T", function, family, value);
    }
    if (tuple_length(value) >= least && tuple_length(value) <= most) return VALUE_NONE;
    return raise_error(t, &type_error_type, "%s address must be a %s", family, shape);
}

// The item of a tuple, or zero if there are too few. `name` is for the error if it is more than `most`.
static Value parse_field(Thread *t, Value tuple, ssize_t index, const char *function, const char *name, uint32_t most,
                         uint32_t *field) {
    ssize_t number = 0;
    if (index < tuple_length(tuple)) TRY(index_to_size(t, tuple_items(tuple)[index], NULL, &number));
    *field = (uint32_t)number;
    if (number >= 0 && number <= most) return VALUE_NONE;
    return raise_error(t, &overflow_error_type, "%s(): %s must be 0-%u.", function, name, most);
}

#define TRY_FIELD(t, tuple, index, function, name, most)                  \
    ({                                                                    \
        uint32_t field_;                                                  \
        TRY(parse_field(t, tuple, index, function, name, most, &field_)); \
        field_;                                                           \
    })

static Value parse_internet(Thread *t, int family, Value value, const char *function, Address *address) {
    TRY(family == AF_INET
            ? check_shape(t, value, function, "AF_INET", "pair (host, port)", 2, 2)
            : check_shape(t, value, function, "AF_INET6", "tuple (host, port[, flowinfo[, scopeid]])", 2, 4));
    OWNED Value host = TRY(host_encode(t, tuple_items(value)[0]));
    uint16_t port = htons(TRY_FIELD(t, value, 1, function, "port", UINT16_MAX));
    uint32_t flow = htonl(TRY_FIELD(t, value, 2, function, "flowinfo", MOST_FLOW_LABEL));
    uint32_t scope = TRY_FIELD(t, value, 3, function, "scopeid", UINT32_MAX);
    TRY(address_resolve(t, bytes_data(host), family, address));
    if (family == AF_INET) {
        address->version4.sin_port = port;
    } else {
        address->version6.sin6_port = port;
        address->version6.sin6_flowinfo = flow;
        address->version6.sin6_scope_id = scope;
    }
    return VALUE_NONE;
}

static Value parse_local(Thread *t, Value value, Address *address) {
    OWNED Value encoded = is_str(value) ? TRY(file_system_encode(t, value)) : retain(value);
    SCOPED_VIEW BufferView path = {0};
    TRY(buffer_view_acquire(t, encoded, &path, BUFFER_SIMPLE));
    // A name in the abstract namespace starts with a NUL, and has none at its end.
    bool is_abstract = path.length == 0 || *(const char *)path.data == '\0';
    size_t size = path.length + !is_abstract;
    if (size > sizeof address->local.sun_path) return raise_error(t, &os_error_type, "AF_UNIX path too long");
    *address = (Address){.local.sun_family = AF_UNIX, .length = offsetof(struct sockaddr_un, sun_path) + size};
    if (path.length > 0) memcpy(address->local.sun_path, path.data, path.length);
    return VALUE_NONE;
}

static Value parse_netlink(Thread *t, Value value, const char *function, Address *address) {
    TRY(check_shape(t, value, function, "AF_NETLINK", "pair (pid, groups)", 2, 2));
    *address = (Address){.netlink.nl_family = AF_NETLINK, .length = sizeof address->netlink};
    address->netlink.nl_pid = TRY_FIELD(t, value, 0, function, "pid", UINT32_MAX);
    address->netlink.nl_groups = TRY_FIELD(t, value, 1, function, "groups", UINT32_MAX);
    return VALUE_NONE;
}

static Value parse_packet(Thread *t, Value value, const char *function, Address *address) {
    enum { INTERFACE, PROTOCOL, PACKET_KIND, HARDWARE_KIND, HARDWARE_ADDRESS, FIELD_COUNT };
    TRY(check_shape(t, value, function, "AF_PACKET", "tuple of two to five elements", PACKET_KIND, FIELD_COUNT));
    OWNED Value name = TRY(path_encode(t, tuple_items(value)[INTERFACE]));
    *address = (Address){.packet.sll_family = AF_PACKET, .length = sizeof address->packet};
    struct sockaddr_ll *packet = &address->packet;
    packet->sll_ifindex = (int)if_nametoindex(bytes_data(name));
    if (packet->sll_ifindex == 0) return raise_errno(t);
    packet->sll_protocol = htons(TRY_FIELD(t, value, PROTOCOL, function, "proto", UINT16_MAX));
    packet->sll_pkttype = TRY_FIELD(t, value, PACKET_KIND, function, "pkttype", UINT8_MAX);
    packet->sll_hatype = TRY_FIELD(t, value, HARDWARE_KIND, function, "hatype", UINT16_MAX);
    if (tuple_length(value) <= HARDWARE_ADDRESS) return VALUE_NONE;

    SCOPED_VIEW BufferView hardware = {0};
    TRY(buffer_view_acquire(t, tuple_items(value)[HARDWARE_ADDRESS], &hardware, BUFFER_SIMPLE));
    if ((size_t)hardware.length > sizeof packet->sll_addr) {
        return raise_error(t, &value_error_type, "Hardware address must be 8 bytes or less");
    }
    packet->sll_halen = hardware.length;
    if (hardware.length > 0) memcpy(packet->sll_addr, hardware.data, hardware.length);
    return VALUE_NONE;
}

Value address_from_value(Thread *t, const Socket *socket, Value value, const char *function, Address *address) {
    switch (socket->family) {
        case AF_INET:
        case AF_INET6: return parse_internet(t, socket->family, value, function, address);
        case AF_UNIX: return parse_local(t, value, address);
        case AF_NETLINK: return parse_netlink(t, value, function, address);
        case AF_PACKET: return parse_packet(t, value, function, address);
        default: return raise_error(t, &os_error_type, "%s(): bad family", function);
    }
}

// To Python

Value address_host(Thread *t, const Address *address) {
    char text[INET6_ADDRSTRLEN];
    int family = address->any.sa_family;
    const void *host = family == AF_INET ? (const void *)&address->version4.sin_addr : &address->version6.sin6_addr;
    return inet_ntop(family, host, text, sizeof text) ? str_from_c(t, text) : raise_errno(t);
}

static Value describe_local(Thread *t, const Address *address) {
    const char *path = address->local.sun_path;
    size_t size = MIN(address->length - offsetof(struct sockaddr_un, sun_path), sizeof address->local.sun_path);
    return size > 0 && path[0] == '\0' ? bytes_from(t, path, size) : file_system_decode(t, path, strnlen(path, size));
}

static Value describe_packet(Thread *t, const struct sockaddr_ll *packet) {
    char name[IF_NAMESIZE];
    return TUPLE_OWNED(t, file_system_decode_c(t, if_indextoname(packet->sll_ifindex, name) ? name : ""),
                       small_int(ntohs(packet->sll_protocol)), small_int(packet->sll_pkttype),
                       small_int(packet->sll_hatype),
                       bytes_from(t, packet->sll_addr, MIN(packet->sll_halen, sizeof packet->sll_addr)));
}

Value address_to_value(Thread *t, const Address *address) {
    if (address->length == 0) return VALUE_NONE;
    const struct sockaddr_in6 *version6 = &address->version6;
    switch (address->any.sa_family) {
        case AF_INET: return TUPLE_OWNED(t, address_host(t, address), small_int(ntohs(address->version4.sin_port)));
        case AF_INET6:
            return TUPLE_OWNED(t, address_host(t, address), small_int(ntohs(version6->sin6_port)),
                               small_int(ntohl(version6->sin6_flowinfo)), small_int(version6->sin6_scope_id));
        case AF_UNIX: return describe_local(t, address);
        case AF_NETLINK: return TUPLE(t, small_int(address->netlink.nl_pid), small_int(address->netlink.nl_groups));
        case AF_PACKET: return describe_packet(t, &address->packet);
        default:
            return TUPLE_OWNED(t, small_int(address->any.sa_family),
                               bytes_from(t, address->any.sa_data, sizeof address->any.sa_data));
    }
}
