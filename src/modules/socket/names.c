// The names of hosts, services, protocols and interfaces, and addresses as text.
#include <arpa/inet.h>
#include <limits.h>
#include <net/if.h>

#include "base/buffer.h"
#include "modules/socket/socket.h"

static Value socket_gethostname(Thread *t, Value module, const Arg *args) {
    TRY(audit_bare(t, "socket.gethostname"));
    char name[HOST_NAME_MAX + 1];
    TRY_SYSTEM(t, gethostname(name, sizeof name));
    return file_system_decode_c(t, name);
}

static Value socket_sethostname(Thread *t, Value module, const Arg *args) {
    OWNED Value name = TRY(path_encode(t, args[0].value));
    TRY(AUDIT(t, "socket.sethostname", args[0].value));
    TRY_SYSTEM(t, sethostname(bytes_data(name), bytes_length(name)));
    return VALUE_NONE;
}

// Hosts

// Gives the host's name as bytes.
static Value resolve_argument(Thread *t, const char *event, Value host, int family, Address *address) {
    OWNED Value name = TRY(host_encode(t, host));
    TRY(AUDIT(t, event, host));
    TRY(address_resolve(t, bytes_data(name), family, address));
    return take(&name);
}

static Value socket_gethostbyname(Thread *t, Value module, const Arg *args) {
    Address address;
    TRY_DISCARD(resolve_argument(t, "socket.gethostbyname", args[0].value, AF_INET, &address));
    return address_host(t, &address);
}

static Value describe_host(Thread *t, const struct hostent *host) {
    OWNED Value aliases = TRY(list_new(t));
    OWNED Value addresses = TRY(list_new(t));
    for (char **alias = host->h_aliases; alias && *alias; alias++) {
        TRY(list_append_owned(t, aliases, TRY(str_from_c(t, *alias))));
    }
    for (char **address = host->h_addr_list; *address; address++) {
        char text[INET6_ADDRSTRLEN];
        if (!inet_ntop(host->h_addrtype, *address, text, sizeof text)) return raise_errno(t);
        TRY(list_append_owned(t, addresses, TRY(str_from_c(t, text))));
    }
    return TUPLE_OWNED(t, str_from_c(t, host->h_name), take(&aliases), take(&addresses));
}

// By `name`, or by `address` if that is NULL. Gives an error number.
static int find_host(const char *name, const Address *address, struct hostent *host, Buffer *space,
                     struct hostent **found, int *code) {
    if (name) return gethostbyname_r(name, host, space->data, space->capacity, found, code);
    if (address->any.sa_family == AF_INET) {
        return gethostbyaddr_r(&address->version4.sin_addr, sizeof(struct in_addr), AF_INET, host, space->data,
                               space->capacity, found, code);
    }
    return gethostbyaddr_r(&address->version6.sin6_addr, sizeof(struct in6_addr), AF_INET6, host, space->data,
                           space->capacity, found, code);
}

static Value look_up_host(Thread *t, const char *name, const Address *address) {
    enum { FIRST_SPACE = 16384 };
    SCOPED_BUFFER Buffer space = {0};
    struct hostent host, *found = NULL;
    int code = 0;
    do {
        if (!buffer_reserve(&space, space.capacity + FIRST_SPACE)) return raise_memory_error(t);
    } while (WITHOUT_LOCK(t, find_host(name, address, &host, &space, &found, &code)) == ERANGE);
    return found ? describe_host(t, found) : raise_coded(t, host_error, code, hstrerror(code));
}

static Value socket_gethostbyname_ex(Thread *t, Value module, const Arg *args) {
    Address address;
    OWNED Value name = TRY(resolve_argument(t, "socket.gethostbyname", args[0].value, AF_INET, &address));
    return look_up_host(t, bytes_data(name), NULL);
}

static Value socket_gethostbyaddr(Thread *t, Value module, const Arg *args) {
    Address address;
    TRY_DISCARD(resolve_argument(t, "socket.gethostbyaddr", args[0].value, AF_UNSPEC, &address));
    return look_up_host(t, NULL, &address);
}

static void free_answers(struct addrinfo *const *answers) {
    if (*answers) freeaddrinfo(*answers);
}

static Value describe_answer(Thread *t, const struct addrinfo *answer) {
    Address address = {.length = MIN(answer->ai_addrlen, sizeof address.storage)};
    memcpy(&address.storage, answer->ai_addr, address.length);
    return TUPLE_OWNED(t, small_int(answer->ai_family), small_int(answer->ai_socktype), small_int(answer->ai_protocol),
                       str_from_c(t, answer->ai_canonname ? answer->ai_canonname : ""), address_to_value(t, &address));
}

// These two give bytes or None.

static Value encode_node(Thread *t, Value host) {
    if (is_str(host)) return str_encode(t, host, "idna", NULL);
    if (is_none(host) || is_bytes(host)) return retain(host);
    return raise_error(t, &type_error_type, "getaddrinfo() argument 1 must be string or None");
}

static Value encode_service(Thread *t, Value port) {
    if (is_none(port) || is_bytes(port)) return retain(port);
    if (is_str(port)) return str_to_utf8(t, port, NULL);
    if (!has_index(port)) return raise_error(t, &os_error_type, "Int or String expected");
    OWNED Value number = TRY(index_of(t, port));
    OWNED Value text = TRY(str_of(t, number));
    return str_to_utf8(t, text, NULL);
}

static const char *text_or_null(Value bytes) { return is_none(bytes) ? NULL : bytes_data(bytes); }

static Value socket_getaddrinfo(Thread *t, Value module, const Arg *args) {
    OWNED Value node = TRY(encode_node(t, args[0].value));
    OWNED Value service = TRY(encode_service(t, args[1].value));
    struct addrinfo hints = {args[5].integer, args[2].integer, args[3].integer, args[4].integer};
    TRY(AUDIT(t, "socket.getaddrinfo", args[0].value, args[1].value, small_int(hints.ai_family),
              small_int(hints.ai_socktype), small_int(hints.ai_protocol)));
    __attribute__((cleanup(free_answers))) struct addrinfo *answers = NULL;
    TRY(check_lookup(t, WITHOUT_LOCK(t, getaddrinfo(text_or_null(node), text_or_null(service), &hints, &answers))));
    OWNED Value list = TRY(list_new(t));
    for (const struct addrinfo *answer = answers; answer; answer = answer->ai_next) {
        TRY(list_append_owned(t, list, TRY(describe_answer(t, answer))));
    }
    return take(&list);
}

// Only a host in numbers will do.
static Value parse_numeric_address(Thread *t, Value tuple, Address *address) {
    if (!is_tuple(tuple)) return raise_error(t, &type_error_type, "getnameinfo() argument 1 must be a tuple");
    if (tuple_length(tuple) < 2 || !is_str(tuple_items(tuple)[0])) {
        return raise_error(t, &type_error_type, "getnameinfo(): illegal sockaddr argument");
    }
    const char *host = str_to_c(t, tuple_items(tuple)[0]);
    if (!host) return VALUE_ERROR;
    __attribute__((cleanup(free_answers))) struct addrinfo *answer = NULL;
    TRY(check_lookup(t, getaddrinfo(host, NULL, &(struct addrinfo){.ai_flags = AI_NUMERICHOST}, &answer)));
    if (answer->ai_family == AF_INET && tuple_length(tuple) != 2) {
        return raise_error(t, &os_error_type, "IPv4 sockaddr must be 2 tuple");
    }
    return address_from_value(t, &(Socket){.family = answer->ai_family}, tuple, "getnameinfo", address);
}

static Value socket_getnameinfo(Thread *t, Value module, const Arg *args) {
    Address address;
    TRY(parse_numeric_address(t, args[0].value, &address));
    TRY(AUDIT(t, "socket.getnameinfo", args[0].value));
    char host[NI_MAXHOST], service[NI_MAXSERV];
    TRY(check_lookup(t, WITHOUT_LOCK(t, getnameinfo(&address.any, address.length, host, sizeof host, service,
                                                    sizeof service, args[1].integer))));
    return TUPLE_OWNED(t, str_from_c(t, host), str_from_c(t, service));
}

// Services and protocols. These answers lie in the C library's static storage, which the global lock guards.

// `protocol` is a str or None.
#define TRY_PROTOCOL(t, protocol)                                             \
    ({                                                                        \
        const char *text_ = is_none(protocol) ? NULL : str_to_c(t, protocol); \
        if (error_is_pending(t)) return VALUE_ERROR;                          \
        text_;                                                                \
    })

static Value socket_getservbyname(Thread *t, Value module, const Arg *args) {
    TRY(AUDIT(t, "socket.getservbyname", args[0].value, args[1].value));
    const char *name = str_to_c(t, args[0].value);
    if (!name) return VALUE_ERROR;
    const struct servent *service = getservbyname(name, TRY_PROTOCOL(t, args[1].value));
    return service ? small_int(ntohs(service->s_port)) : raise_error(t, &os_error_type, "service/proto not found");
}

static Value socket_getservbyport(Thread *t, Value module, const Arg *args) {
    int port = args[0].integer;
    if (port < 0 || port > UINT16_MAX) {
        return raise_error(t, &overflow_error_type, "getservbyport: port must be 0-65535.");
    }
    TRY(AUDIT(t, "socket.getservbyport", small_int(port), args[1].value));
    const struct servent *service = getservbyport(htons(port), TRY_PROTOCOL(t, args[1].value));
    return service ? str_from_c(t, service->s_name) : raise_error(t, &os_error_type, "port/proto not found");
}

static Value socket_getprotobyname(Thread *t, Value module, const Arg *args) {
    const struct protoent *protocol = getprotobyname(args[0].text);
    return protocol ? small_int(protocol->p_proto) : raise_error(t, &os_error_type, "protocol not found");
}

// Addresses as text

static Value socket_inet_aton(Thread *t, Value module, const Arg *args) {
    struct in_addr address;
    if (inet_aton(args[0].text, &address)) return bytes_from(t, &address, sizeof address);
    return raise_error(t, &os_error_type, "illegal IP address string passed to inet_aton");
}

static size_t packed_size(int family) { return family == AF_INET ? sizeof(struct in_addr) : sizeof(struct in6_addr); }

static Value socket_inet_pton(Thread *t, Value module, const Arg *args) {
    struct in6_addr address;
    if (TRY_SYSTEM(t, inet_pton(args[0].integer, args[1].text, &address))) {
        return bytes_from(t, &address, packed_size(args[0].integer));
    }
    return raise_error(t, &os_error_type, "illegal IP address string passed to inet_pton");
}

static Value unpack_address(Thread *t, int family, const BufferView *packed) {
    char text[INET6_ADDRSTRLEN];
    return str_from_c(t, inet_ntop(family, packed->data, text, sizeof text));
}

static Value socket_inet_ntoa(Thread *t, Value module, const Arg *args) {
    if ((size_t)args[0].buffer->length == packed_size(AF_INET)) return unpack_address(t, AF_INET, args[0].buffer);
    return raise_error(t, &os_error_type, "packed IP wrong length");
}

static Value socket_inet_ntop(Thread *t, Value module, const Arg *args) {
    int family = args[0].integer;
    if (family != AF_INET && family != AF_INET6) {
        return raise_error(t, &value_error_type, "unknown address family %d", family);
    }
    if ((size_t)args[1].buffer->length == packed_size(family)) return unpack_address(t, family, args[1].buffer);
    return raise_error(t, &value_error_type, "invalid length of packed IP address string");
}

// Interfaces

static void free_interfaces(struct if_nameindex *const *interfaces) {
    if (*interfaces) if_freenameindex(*interfaces);
}

static Value socket_if_nameindex(Thread *t, Value module, const Arg *args) {
    __attribute__((cleanup(free_interfaces))) struct if_nameindex *interfaces = if_nameindex();
    if (!interfaces) return raise_errno(t);
    OWNED Value list = TRY(list_new(t));
    for (const struct if_nameindex *entry = interfaces; entry->if_index; entry++) {
        TRY(list_append_owned(
            t, list, TRY(TUPLE_OWNED(t, small_int(entry->if_index), file_system_decode_c(t, entry->if_name)))));
    }
    return take(&list);
}

static Value socket_if_nametoindex(Thread *t, Value module, const Arg *args) {
    OWNED Value name = TRY(path_encode(t, args[0].value));
    unsigned index = if_nametoindex(bytes_data(name));
    return index ? small_int(index) : raise_error(t, &os_error_type, "no interface with this name");
}

static Value socket_if_indextoname(Thread *t, Value module, const Arg *args) {
    uint64_t index = TRY_CONVERT(t, uint64_t, int_to_uint64, args[0].value);
    if (index > UINT_MAX) return raise_error(t, &overflow_error_type, "index is too large");
    char name[IF_NAMESIZE];
    return if_indextoname(index, name) ? file_system_decode_c(t, name) : raise_errno(t);
}

const Method socket_name_functions[] = {
    {"gethostname()", socket_gethostname, "Return this machine's name."},
    {"sethostname(name, /)", socket_sethostname, "Set this machine's name."},
    {"gethostbyname(host, /)", socket_gethostbyname, "Return a host's IPv4 address."},
    {"gethostbyname_ex(host, /)", socket_gethostbyname_ex, "Return a host's name, other names and IPv4 addresses."},
    {"gethostbyaddr(host, /)", socket_gethostbyaddr, "Return the name, other names and addresses of an address."},
    {"getaddrinfo(host, port, family: int = 0, type: int = 0, proto: int = 0, flags: int = 0)", socket_getaddrinfo,
     "Return the ways to reach a service, each as (family, type, proto, canonname, sockaddr)."},
    {"getnameinfo(sockaddr, flags: int, /)", socket_getnameinfo, "Return the names of an address's host and service."},
    {"getservbyname(servicename: str, protocolname: str | None = None, /)", socket_getservbyname,
     "Return a service's port."},
    {"getservbyport(port: int, protocolname: str | None = None, /)", socket_getservbyport, "Return a port's service."},
    {"getprotobyname(name: utf8, /)", socket_getprotobyname, "Return a protocol's number."},
    {"inet_aton(ip_addr: utf8, /)", socket_inet_aton, "Return an IPv4 address as four bytes."},
    {"inet_ntoa(packed_ip: buffer, /)", socket_inet_ntoa, "Return four bytes as an IPv4 address."},
    {"inet_pton(af: int, ip: utf8, /)", socket_inet_pton, "Return an address of either family as bytes."},
    {"inet_ntop(af: int, packed_ip: buffer, /)", socket_inet_ntop, "Return bytes as an address of either family."},
    {"if_nameindex()", socket_if_nameindex, "Return the index and name of each network interface."},
    {"if_nametoindex(oname, /)", socket_if_nametoindex, "Return a network interface's index."},
    {"if_indextoname(if_index, /)", socket_if_indextoname, "Return a network interface's name."},
    {0},
};
