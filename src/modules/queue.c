// The _queue module: SimpleQueue. The global lock guards the items, so `put` never waits and may be called from
// __del__ or a signal handler. The queue's own lock is only something to wait on: a getter that finds no item
// takes it, and it is released whenever there may be an item.
#include "modules/collections/ring.h"
#include "modules/module_exception.h"
#include "modules/time.h"
#include "object/error.h"
#include "object/generic_alias.h"
#include "object/iterators/adapter.h"
#include "object/module.h"
#include "runtime/lock.h"

typedef struct {
    Object header;
    Ring items;
    Lock gate;
} SimpleQueue;

static Type *empty_error;
extern Type simple_queue_type;

static Value queue_create(Thread *t, Value type, const Value *values, size_t count, Value names) {
    TRY(refuse_keywords(t, type, &simple_queue_type, "SimpleQueue", names));
    if (count > 0 && as_type(type)->table->initialize == simple_queue_type.table->initialize) {
        return raise_error(t, &type_error_type, "SimpleQueue() takes no positional arguments");
    }
    return object_new(t, as_type(type), 0);
}

static void queue_traverse(Object *self, Visitor *visitor) { ring_traverse(&((SimpleQueue *)self)->items, visitor); }
static void queue_clear(Object *self) { ring_clear(&((SimpleQueue *)self)->items); }

static Value method_put(Thread *t, Value self, const Arg *args) {
    SimpleQueue *queue = AS(SimpleQueue, self);
    if (!ring_reserve(&queue->items, 1)) return raise_memory_error(t);
    ring_push(&queue->items, RING_BACK, retain(args[0].value));
    lock_release(&queue->gate);
    return VALUE_NONE;
}

// `timeout` is in nanoseconds, or LOCK_WAIT_FOREVER.
static Value take_item(Thread *t, SimpleQueue *queue, int64_t timeout) {
    int64_t deadline = timeout > 0 ? deadline_after(timeout) : 0;
    while (queue->items.length == 0) {
        if (timeout == 0 || !TRY_TEST(lock_acquire(t, &queue->gate, timeout))) {
            return raise_with(t, empty_error, VALUE_EMPTY);
        }
        if (timeout > 0) timeout = deadline - monotonic_now();
        if (deadline > 0) timeout = MAX(timeout, 0);
    }
    Value item = ring_pop(&queue->items, RING_FRONT);
    // Another getter may be waiting for one of the rest.
    if (queue->items.length > 0) lock_release(&queue->gate);
    return item;
}

static Value method_get(Thread *t, Value self, const Arg *args) {
    int64_t timeout = args[0].flag ? LOCK_WAIT_FOREVER : 0;
    if (args[0].flag && !is_none(args[1].value)) {
        TRY(timeout_from_value(t, args[1].value, NANOSECONDS_PER_SECOND, &timeout));
        if (timeout < 0) return raise_error(t, &value_error_type, "'timeout' must be a non-negative number");
    }
    return take_item(t, AS(SimpleQueue, self), timeout);
}

static Value method_get_nowait(Thread *t, Value self, const Arg *args) {
    return take_item(t, AS(SimpleQueue, self), 0);
}
static Value method_size(Thread *t, Value self, const Arg *args) {
    return small_int(AS(SimpleQueue, self)->items.length);
}

static Value method_is_empty(Thread *t, Value self, const Arg *args) {
    return bool_from(AS(SimpleQueue, self)->items.length == 0);
}

static const Method queue_methods[] = {
    {"put($self, /, item, block: bool = True, timeout=None)", method_put,
     "Add an item. It never waits, so block and timeout are ignored."},
    {"put_nowait($self, /, item)", method_put, "Add an item."},
    {"get($self, /, block: bool = True, timeout=None)", method_get,
     "Remove the oldest item and return it.\n\n"
     "If block is true, wait for one, for up to timeout seconds. Raise Empty if none comes."},
    {"get_nowait($self, /)", method_get_nowait, "Remove the oldest item and return it, or raise Empty."},
    {"empty($self, /)", method_is_empty, "Return whether there is no item just now."},
    {"qsize($self, /)", method_size, "Return how many items there are just now."},
    CLASS_GETITEM_METHOD,
    {0},
};

static TypeTable queue_table = {
    .traverse = queue_traverse,
    .clear = queue_clear,
    .destroy = queue_clear,
    .create = queue_create,
    .methods = queue_methods,
};

STATIC_TYPE(simple_queue_type, .name = "_queue.SimpleQueue", .basic_size = sizeof(SimpleQueue),
            .flags = TYPE_COLLECTED | TYPE_SUBCLASSABLE | TYPE_WEAKLY_REFERABLE,
            .doc = "SimpleQueue()\n--\n\nAn unbounded first-in, first-out queue for passing items between threads.",
            .table = &queue_table);

static Value queue_populate(Thread *t, Value module) {
    TRY(module_add_type(t, module, &simple_queue_type));
    TRY(module_add_exception(t, module, "_queue.Empty", &exception_type, &empty_error));
    return exception_document(t, empty_error, "The queue had no item in the time allowed.");
}

NATIVE_MODULE(_queue, .doc = "The part of the queue module that is written in C.", .populate = queue_populate);
