// The module select: waiting until descriptors are ready. A wait that a signal interrupts goes on to the same deadline.
#include "modules/select/select.h"

#include <limits.h>
#include <poll.h>
#include <sys/epoll.h>
#include <sys/select.h>

#include "base/vector.h"
#include "object/dict.h"

static Value parse_timeout(Thread *t, Value timeout, int64_t unit, const char *complaint, int64_t *nanoseconds) {
    if (!is_error(timeout_from_value(t, timeout, unit, nanoseconds))) return VALUE_NONE;
    return error_catch(t, &type_error_type) ? raise_error(t, &type_error_type, "%s", complaint) : VALUE_ERROR;
}

Value select_deadline(Thread *t, Value timeout, int64_t unit, int64_t *deadline) {
    *deadline = NO_DEADLINE;
    if (is_none(timeout)) return VALUE_NONE;
    int64_t nanoseconds;
    TRY(parse_timeout(t, timeout, unit, "timeout must be an integer or None", &nanoseconds));
    int64_t milliseconds = nanoseconds / NANOSECONDS_PER_MILLISECOND;
    if (milliseconds < INT_MIN || milliseconds > INT_MAX) {
        return raise_error(t, &overflow_error_type, "timeout is too large");
    }
    if (nanoseconds >= 0) *deadline = deadline_after(nanoseconds);
    return VALUE_NONE;
}

int select_milliseconds_until(int64_t deadline) {
    if (deadline == NO_DEADLINE) return -1;
    int64_t remaining = deadline - monotonic_now();
    return remaining <= 0 ? 0 : (int)MIN((remaining - 1) / NANOSECONDS_PER_MILLISECOND + 1, INT_MAX);
}

// select

typedef struct {
    Value files;  // A list of each file followed by its descriptor.
    fd_set ready;
} Watch;

enum { WATCH_COUNT = 3 };

static void release_watches(Watch (*watches)[WATCH_COUNT]) {
    for (size_t i = 0; i < WATCH_COUNT; i++) clear(&(*watches)[i].files);
}

static Value watch_files(Thread *t, Watch *watch, Value iterable, int *limit) {
    OWNED Value files = TRY(sequence_from_iterable(t, iterable, "arguments 1-3 must be sequences"));
    watch->files = TRY(list_new(t));
    for (ssize_t i = 0; i < sequence_length(files); i++) {
        OWNED Value file = retain(sequence_items(files)[i]);
        int descriptor = TRY_CONVERT(t, int, descriptor_of, file);
        if (descriptor >= FD_SETSIZE) {
            return raise_error(t, &value_error_type, "filedescriptor out of range in select()");
        }
        if (i >= FD_SETSIZE) return raise_error(t, &value_error_type, "too many file descriptors in select()");
        FD_SET(descriptor, &watch->ready);
        *limit = MAX(*limit, descriptor + 1);
        TRY(list_append(t, watch->files, file));
        TRY(list_append(t, watch->files, small_int(descriptor)));
    }
    return VALUE_NONE;
}

static Value list_ready(Thread *t, const Watch *watch) {
    OWNED Value ready = TRY(list_new(t));
    for (ssize_t i = 0; i + 1 < list_length(watch->files); i += 2) {
        const Value *pair = list_items(watch->files) + i;
        if (FD_ISSET(small_int_value(pair[1]), &watch->ready)) TRY(list_append(t, ready, pair[0]));
    }
    return take(&ready);
}

static int select_until(Watch watches[WATCH_COUNT], int limit, int64_t deadline) {
    struct timespec remaining = time_until(deadline);
    return pselect(limit, &watches[0].ready, &watches[1].ready, &watches[2].ready,
                   deadline == NO_DEADLINE ? NULL : &remaining, NULL);
}

static Value select_select(Thread *t, Value module, const Arg *args) {
    int64_t timeout = 0;
    bool has_timeout = !is_none(args[WATCH_COUNT].value);
    if (has_timeout) {
        TRY(parse_timeout(t, args[WATCH_COUNT].value, NANOSECONDS_PER_SECOND, "timeout must be a float or None",
                          &timeout));
        if (timeout < 0) return raise_error(t, &value_error_type, "timeout must be non-negative");
    }
    __attribute__((cleanup(release_watches))) Watch watches[WATCH_COUNT] = {0};
    int limit = 0;
    for (size_t i = 0; i < WATCH_COUNT; i++) TRY(watch_files(t, &watches[i], args[i].value, &limit));
    int64_t deadline = has_timeout ? deadline_after(timeout) : NO_DEADLINE;
    TRY_BLOCKING(t, select_until(watches, limit, deadline));
    return TUPLE_OWNED(t, list_ready(t, &watches[0]), list_ready(t, &watches[1]), list_ready(t, &watches[2]));
}

// poll

typedef struct {
    Object header;
    Value masks;  // A dict from each descriptor to its events.
    bool is_polling;
} Poller;

static Value set_mask(Thread *t, Value self, const Arg *args, bool must_exist) {
    Value descriptor = small_int(TRY_CONVERT(t, int, descriptor_of, args[0].value));
    if (int_sign(args[1].value) < 0) return raise_error(t, &value_error_type, "value must be positive");
    uint64_t mask = TRY_CONVERT(t, uint64_t, int_to_uint64, args[1].value);
    if (mask > USHRT_MAX) return raise_error(t, &overflow_error_type, "Python int too large for C unsigned short");
    Value masks = AS(Poller, self)->masks;
    if (must_exist && !TRY_TEST(dict_contains(t, masks, descriptor))) return check_error_number(t, ENOENT);
    return dict_set(t, masks, descriptor, small_int(mask));
}

static Value poller_register(Thread *t, Value self, const Arg *args) { return set_mask(t, self, args, false); }
static Value poller_modify(Thread *t, Value self, const Arg *args) { return set_mask(t, self, args, true); }

static Value poller_unregister(Thread *t, Value self, const Arg *args) {
    return dict_delete(t, AS(Poller, self)->masks, small_int(TRY_CONVERT(t, int, descriptor_of, args[0].value)));
}

static Value poller_poll(Thread *t, Value self, const Arg *args) {
    Poller *poller = AS(Poller, self);
    int64_t deadline;
    TRY(select_deadline(t, args[0].value, NANOSECONDS_PER_MILLISECOND, &deadline));
    if (poller->is_polling) return raise_error(t, &runtime_error_type, "concurrent poll() invocation");
    SCOPED_VECTOR VECTOR(struct pollfd) watched = {0};
    Value descriptor, mask;
    for (size_t position = 0; dict_next(poller->masks, &position, &descriptor, &mask);) {
        struct pollfd entry = {(int)small_int_value(descriptor), (short)small_int_value(mask)};
        if (!vector_push(&watched, entry)) return raise_memory_error(t);
    }

    poller->is_polling = true;
    int64_t result = BLOCKING(t, poll(watched.items, watched.count, select_milliseconds_until(deadline)));
    poller->is_polling = false;
    TRY_SYSTEM(t, result);
    OWNED Value events = TRY(list_new(t));
    VECTOR_EACH(entry, &watched) {
        if (!entry->revents) continue;
        TRY(list_append_owned(t, events, TRY(TUPLE(t, small_int(entry->fd), small_int((uint16_t)entry->revents)))));
    }
    return take(&events);
}

_Static_assert((POLLIN | POLLPRI | POLLOUT) == 7, "the signature of register gives this as its default");

static const Method poller_methods[] = {
    {"register($self, fd, eventmask: integer = 7, /)", poller_register, "Watch a descriptor for these events."},
    {"modify($self, fd, eventmask: integer, /)", poller_modify, "Change the events that a descriptor is watched for."},
    {"unregister($self, fd, /)", poller_unregister, "Stop watching a descriptor."},
    {"poll($self, timeout=None, /)", poller_poll,
     "Wait up to timeout milliseconds. Return (descriptor, events) pairs."},
    {0},
};

static TypeTable poller_table = {.fields = FIELDS(Poller, masks, masks), .methods = poller_methods};
STATIC_TYPE(poller_type, .name = "select.poll", .basic_size = sizeof(Poller), .table = &poller_table);

static Value select_poll(Thread *t, Value module, const Arg *args) {
    OWNED Value self = TRY(object_new(t, &poller_type, 0));
    AS(Poller, self)->masks = TRY(dict_new(t));
    return take(&self);
}

static const Method select_functions[] = {
    {"select(rlist, wlist, xlist, timeout=None, /)", select_select,
     "Wait until files are ready to read, ready to write, or have urgent news. Return the three lists of those that "
     "are."},
    {"poll()", select_poll, "Return a new object with which to wait for descriptors."},
    {0},
};

// clang-format off
static const IntConstant select_constants[] = {
    INT_CONSTANT(PIPE_BUF), INT_CONSTANT(POLLIN), INT_CONSTANT(POLLPRI), INT_CONSTANT(POLLOUT), INT_CONSTANT(POLLERR),
    INT_CONSTANT(POLLHUP), INT_CONSTANT(POLLNVAL), INT_CONSTANT(POLLRDNORM), INT_CONSTANT(POLLRDBAND),
    INT_CONSTANT(POLLWRNORM), INT_CONSTANT(POLLWRBAND), INT_CONSTANT(POLLMSG), INT_CONSTANT(POLLRDHUP),
    INT_CONSTANT(EPOLLIN), INT_CONSTANT(EPOLLOUT), INT_CONSTANT(EPOLLPRI), INT_CONSTANT(EPOLLERR),
    INT_CONSTANT(EPOLLHUP), INT_CONSTANT(EPOLLRDHUP), INT_CONSTANT(EPOLLET), INT_CONSTANT(EPOLLONESHOT),
    INT_CONSTANT(EPOLLRDNORM), INT_CONSTANT(EPOLLRDBAND), INT_CONSTANT(EPOLLWRNORM), INT_CONSTANT(EPOLLWRBAND),
    INT_CONSTANT(EPOLLMSG), INT_CONSTANT(EPOLL_CLOEXEC), INT_CONSTANT(EPOLLEXCLUSIVE),
    {0},
};
// clang-format on

static Value select_populate(Thread *t, Value module) {
    TRY(module_add(t, module, "error", retain(value_of(&os_error_type))));
    TRY(module_add_type(t, module, &epoll_type));
    return module_add_constants(t, module, select_constants);
}

NATIVE_MODULE(select, .doc = "Waiting until files are ready.", .functions = select_functions,
              .populate = select_populate);
