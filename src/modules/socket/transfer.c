// Sending and receiving.
#include <limits.h>

#include "base/buffer.h"
#include "modules/posix/arrays.h"
#include "modules/socket/socket.h"

// Whether a descriptor blocks is shared with its duplicates, so a timeout cannot count on that.
static int flags_for(const Socket *socket, int flags) { return socket->timeout > 0 ? flags | MSG_DONTWAIT : flags; }

// Gives the count. `sender` may be NULL.
static Value receive(Thread *t, const Socket *socket, void *data, size_t size, int flags, Address *sender) {
    if (size == 0 && !sender) return small_int(0);
    if (sender) *sender = BLANK_ADDRESS;
    flags = flags_for(socket, flags);
    return small_int(TRY_SOCKET_CALL(t, socket, POLLIN, socket_deadline(socket),
                                     recvfrom(socket->descriptor, data, size, flags, sender ? &sender->any : NULL,
                                              sender ? &sender->length : NULL)));
}

// With MSG_TRUNC the count is the datagram's, which may be more than was stored.
static Value trim(Thread *t, Value *bytes, Value count) {
    TRY(bytes_resize(t, bytes, MIN(small_int_value(count), bytes_length(*bytes))));
    return take(bytes);
}

static Value receive_bytes(Thread *t, Value self, const Arg *args, const char *function, Address *sender) {
    if (args[0].index < 0) return raise_error(t, &value_error_type, "negative buffersize in %s", function);
    OWNED Value bytes = TRY(bytes_new(t, args[0].index));
    return trim(t, &bytes,
                TRY(receive(t, AS(Socket, self), bytes_data(bytes), args[0].index, args[1].integer, sender)));
}

static Value receive_into(Thread *t, Value self, const Arg *args, const char *function, Address *sender) {
    const BufferView *view = args[0].buffer;
    ssize_t size = args[1].index;
    if (size < 0) return raise_error(t, &value_error_type, "negative buffersize in %s", function);
    if (size > view->length) {
        return raise_error(
            t, &value_error_type,
            sender ? "nbytes is greater than the length of the buffer" : "buffer too small for requested bytes");
    }
    return receive(t, AS(Socket, self), view->data, size ? size : view->length, args[2].integer, sender);
}

Value socket_recv(Thread *t, Value self, const Arg *args) { return receive_bytes(t, self, args, "recv", NULL); }
Value socket_recv_into(Thread *t, Value self, const Arg *args) {
    return receive_into(t, self, args, "recv_into", NULL);
}

Value socket_recvfrom(Thread *t, Value self, const Arg *args) {
    Address sender;
    Value bytes = TRY(receive_bytes(t, self, args, "recvfrom", &sender));
    return TUPLE_OWNED(t, bytes, address_to_value(t, &sender));
}

Value socket_recvfrom_into(Thread *t, Value self, const Arg *args) {
    Address sender;
    Value count = TRY(receive_into(t, self, args, "recvfrom_into", &sender));
    return TUPLE_OWNED(t, count, address_to_value(t, &sender));
}

Value socket_send(Thread *t, Value self, const Arg *args) {
    const Socket *socket = AS(Socket, self);
    const BufferView *view = args[0].buffer;
    int flags = flags_for(socket, args[1].integer);
    return small_int(TRY_SOCKET_CALL(t, socket, POLLOUT, socket_deadline(socket),
                                     send(socket->descriptor, view->data, view->length, flags)));
}

Value socket_sendall(Thread *t, Value self, const Arg *args) {
    const Socket *socket = AS(Socket, self);
    const char *data = args[0].buffer->data;
    size_t size = args[0].buffer->length;
    int flags = flags_for(socket, args[1].integer);
    for (int64_t deadline = socket_deadline(socket);;) {
        size_t count = TRY_SOCKET_CALL(t, socket, POLLOUT, deadline, send(socket->descriptor, data, size, flags));
        if (count == size) return VALUE_NONE;
        data += count;
        size -= count;
        // A signal may be what cut the call short.
        TRY(signals_check(t));
    }
}

Value socket_sendto(Thread *t, Value self, const Arg *args) {
    const Socket *socket = AS(Socket, self);
    const Value *values = args[0].rest->values;
    size_t count = args[0].rest->count;
    if (count != 2 && count != 3) {
        return raise_error(t, &type_error_type, "sendto() takes 2 or 3 arguments (%zu given)", count);
    }
    SCOPED_VIEW BufferView view = {0};
    TRY(buffer_view_acquire(t, values[0], &view, BUFFER_SIMPLE));
    int flags = flags_for(socket, count == 3 ? TRY_CONVERT(t, int, int_to_int, values[1]) : 0);
    Address target;
    TRY(address_from_value(t, socket, values[count - 1], "sendto", &target));
    TRY(AUDIT(t, "socket.sendto", self, values[count - 1]));
    return small_int(
        TRY_SOCKET_CALL(t, socket, POLLOUT, socket_deadline(socket),
                        sendto(socket->descriptor, view.data, view.length, flags, &target.any, target.length)));
}

// Messages with ancillary data

static Value list_ancillary(Thread *t, struct msghdr *message) {
    OWNED Value items = TRY(list_new(t));
    const unsigned char *end = (unsigned char *)message->msg_control + message->msg_controllen;
    for (struct cmsghdr *item = CMSG_FIRSTHDR(message); item; item = CMSG_NXTHDR(message, item)) {
        size_t size = MIN(item->cmsg_len - CMSG_LEN(0), (size_t)(end - CMSG_DATA(item)));
        TRY(list_append_owned(t, items,
                              TRY(TUPLE_OWNED(t, small_int(item->cmsg_level), small_int(item->cmsg_type),
                                              bytes_from(t, CMSG_DATA(item), size)))));
    }
    return take(&items);
}

// `bytes` is the object that the one piece lies in, to be returned in place of the count; or NULL.
static Value receive_message(Thread *t, Value self, const Arg *args, struct iovec *pieces, size_t count, Value *bytes) {
    const Socket *socket = AS(Socket, self);
    size_t room = args[1].index;
    if (room > INT_MAX) return raise_error(t, &value_error_type, "invalid ancillary data buffer length");
    SCOPED_BUFFER Buffer ancillary = {0};
    if (!buffer_reserve(&ancillary, room)) return raise_memory_error(t);
    Address sender = BLANK_ADDRESS;
    struct msghdr message = {&sender.any, sender.length, pieces, count, ancillary.data, room};
    Value size = small_int(TRY_SOCKET_CALL(t, socket, POLLIN, socket_deadline(socket),
                                           recvmsg(socket->descriptor, &message, flags_for(socket, args[2].integer))));
    sender.length = message.msg_namelen;
    return TUPLE_OWNED(t, bytes ? trim(t, bytes, size) : size, list_ancillary(t, &message),
                       small_int(message.msg_flags), address_to_value(t, &sender));
}

Value socket_recvmsg(Thread *t, Value self, const Arg *args) {
    if (args[0].index < 0) return raise_error(t, &value_error_type, "negative buffer size in recvmsg()");
    OWNED Value bytes = TRY(bytes_new(t, args[0].index));
    return receive_message(t, self, args, &(struct iovec){bytes_data(bytes), args[0].index}, 1, &bytes);
}

Value socket_recvmsg_into(Thread *t, Value self, const Arg *args) {
    SCOPED_VIEWS Views views = {0};
    if (is_error(views_acquire(t, &views, args[0].value, BUFFER_WRITABLE))) {
        if (!error_catch(t, &buffer_error_type)) return VALUE_ERROR;
        return raise_error(t, &type_error_type,
                           "recvmsg_into() argument 1 must be an iterable of single-segment read-write buffers");
    }
    return receive_message(t, self, args, views.pieces, views.count, NULL);
}

static Value append_ancillary(Thread *t, Buffer *ancillary, Value item) {
    OWNED Value fields = TRY(tuple_from_iterable(t, item));
    if (tuple_length(fields) != 3) {
        return raise_error(t, &type_error_type, "[sendmsg ancillary data items]() argument must be 3-item sequence");
    }
    struct cmsghdr header = {0};
    TRY(int_to_int(t, tuple_items(fields)[0], &header.cmsg_level));
    TRY(int_to_int(t, tuple_items(fields)[1], &header.cmsg_type));
    SCOPED_VIEW BufferView data = {0};
    TRY(buffer_view_acquire(t, tuple_items(fields)[2], &data, BUFFER_SIMPLE));
    header.cmsg_len = CMSG_LEN(data.length);
    buffer_append(ancillary, &header, sizeof header);
    buffer_append(ancillary, data.data, data.length);
    buffer_append_repeated(ancillary, 0, CMSG_SPACE(data.length) - CMSG_LEN(data.length));
    return ancillary->failed ? raise_memory_error(t) : VALUE_NONE;
}

Value socket_sendmsg(Thread *t, Value self, const Arg *args) {
    const Socket *socket = AS(Socket, self);
    Address target = {0};
    if (!is_none(args[3].value)) TRY(address_from_value(t, socket, args[3].value, "sendmsg", &target));
    TRY(AUDIT(t, "socket.sendmsg", self, args[3].value));
    SCOPED_VIEWS Views views = {0};
    TRY(views_acquire(t, &views, args[0].value, BUFFER_SIMPLE));
    OWNED Value items = TRY(tuple_from_iterable(t, args[1].value));
    SCOPED_BUFFER Buffer ancillary = {0};
    for (ssize_t i = 0; i < tuple_length(items); i++) TRY(append_ancillary(t, &ancillary, tuple_items(items)[i]));

    struct msghdr message = {
        target.length ? &target.any : NULL, target.length, views.pieces, views.count, ancillary.data, ancillary.length,
    };
    return small_int(TRY_SOCKET_CALL(t, socket, POLLOUT, socket_deadline(socket),
                                     sendmsg(socket->descriptor, &message, flags_for(socket, args[2].integer))));
}
