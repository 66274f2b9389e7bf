// select.epoll: a set of watched descriptors that the kernel keeps.
#include <sys/epoll.h>

#include "base/vector.h"
#include "modules/select/select.h"

typedef struct {
    Object header;
    int descriptor;  // Negative once closed.
} Epoll;

#define TRY_OPEN(t, self)                                                                                \
    ({                                                                                                   \
        int open_ = AS(Epoll, self)->descriptor;                                                         \
        if (open_ < 0) return raise_error(t, &value_error_type, "I/O operation on closed epoll object"); \
        open_;                                                                                           \
    })

static Value epoll_fromfd(Thread *t, Value type, const Arg *args) {
    Value self = TRY(object_new(t, &epoll_type, 0));
    AS(Epoll, self)->descriptor = args[0].integer;
    return self;
}

static Value epoll_construct(Thread *t, Value type, const Arg *args) {
    if (args[0].integer != -1 && args[0].integer <= 0) return raise_error(t, &value_error_type, "negative sizehint");
    if (args[1].integer & ~EPOLL_CLOEXEC) return raise_error(t, &os_error_type, "invalid flags");
    OWNED Value self = TRY(epoll_fromfd(t, type, &(Arg){.integer = -1}));
    AS(Epoll, self)->descriptor = (int)TRY_SYSTEM(t, epoll_create1(EPOLL_CLOEXEC));
    return take(&self);
}

static void epoll_destroy(Object *object) {
    Epoll *self = (Epoll *)object;
    if (self->descriptor >= 0) close(self->descriptor);
    self->descriptor = -1;
}

static Value epoll_close(Thread *t, Value self, const Arg *args) {
    epoll_destroy(as_object(self));
    return VALUE_NONE;
}

static Value epoll_fileno(Thread *t, Value self, const Arg *args) { return small_int(TRY_OPEN(t, self)); }
static Value epoll_get_closed(Thread *t, Value self) { return bool_from(AS(Epoll, self)->descriptor < 0); }

static Value epoll_enter(Thread *t, Value self, const Arg *args) {
    TRY(epoll_fileno(t, self, args));
    return retain(self);
}

static Value control(Thread *t, Value self, int operation, Value file, Value mask) {
    int descriptor = TRY_CONVERT(t, int, descriptor_of, file);
    struct epoll_event event = {(uint32_t)int_low_bits(mask), .data.fd = descriptor};
    TRY_SYSTEM(t, epoll_ctl(TRY_OPEN(t, self), operation, descriptor, &event));
    return VALUE_NONE;
}

static Value epoll_register(Thread *t, Value self, const Arg *args) {
    return control(t, self, EPOLL_CTL_ADD, args[0].value, args[1].value);
}

static Value epoll_modify(Thread *t, Value self, const Arg *args) {
    return control(t, self, EPOLL_CTL_MOD, args[0].value, args[1].value);
}

static Value epoll_unregister(Thread *t, Value self, const Arg *args) {
    return control(t, self, EPOLL_CTL_DEL, args[0].value, small_int(0));
}

static Value epoll_poll(Thread *t, Value self, const Arg *args) {
    int descriptor = TRY_OPEN(t, self);
    int64_t deadline;
    TRY(select_deadline(t, args[0].value, NANOSECONDS_PER_SECOND, &deadline));
    int room = args[1].integer == -1 ? FD_SETSIZE - 1 : args[1].integer;
    if (room < 1) return raise_error(t, &value_error_type, "maxevents must be greater than 0, got %d", room);
    SCOPED_VECTOR VECTOR(struct epoll_event) ready = {0};
    if (!vector_reserve(&ready, (size_t)room)) return raise_memory_error(t);
    ready.count = TRY_BLOCKING(t, epoll_wait(descriptor, ready.items, room, select_milliseconds_until(deadline)));
    OWNED Value events = TRY(list_new(t));
    VECTOR_EACH(event, &ready) {
        TRY(list_append_owned(t, events, TRY(TUPLE(t, small_int(event->data.fd), small_int(event->events)))));
    }
    return take(&events);
}

_Static_assert((EPOLLIN | EPOLLPRI | EPOLLOUT) == 7, "the signature of register gives this as its default");

static const Method epoll_methods[] = {
    {"fromfd($type, fd: int, /)", epoll_fromfd, "Return an epoll that takes over an open descriptor."},
    {"close($self, /)", epoll_close, "Close its descriptor."},
    {"fileno($self, /)", epoll_fileno, "Return its descriptor."},
    {"register($self, /, fd, eventmask: integer = 7)", epoll_register, "Watch a descriptor for these events."},
    {"modify($self, /, fd, eventmask: integer)", epoll_modify, "Change the events that a descriptor is watched for."},
    {"unregister($self, /, fd)", epoll_unregister, "Stop watching a descriptor."},
    {"poll($self, /, timeout=None, maxevents: int = -1)", epoll_poll,
     "Wait up to timeout seconds. Return (descriptor, events) pairs."},
    {"__enter__($self, /)", epoll_enter},
    {"__exit__($self, exc_type=None, exc_value=None, exc_tb=None, /)", epoll_close},
    {0},
};

static const Getter epoll_getters[] = {{"closed", epoll_get_closed, .doc = "Whether it is closed."}, {0}};

static TypeTable epoll_table = {
    .destroy = epoll_destroy,
    .constructor = {"epoll(sizehint: int = -1, flags: int = 0)", epoll_construct},
    .methods = epoll_methods,
    .getters = epoll_getters,
};

STATIC_TYPE(epoll_type, .name = "select.epoll", .basic_size = sizeof(Epoll), .table = &epoll_table,
            .doc = "A set of watched descriptors, whose waits cost no more as it grows.");
