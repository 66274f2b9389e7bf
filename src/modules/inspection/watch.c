// Waits for the memory of chosen objects to be freed, and says so at that very moment. The heap is observed only
// while some watched object is alive.
#include <stdio.h>
#include <stdlib.h>

#include "base/address_map.h"
#include "base/buffer.h"
#include "modules/inspection/lifetimes.h"
#include "object/codec.h"
#include "object/collector.h"
#include "object/error.h"
#include "object/heap/observer.h"
#include "object/str.h"
#include "object/tuple.h"
#include "vm/eval.h"
#include "vm/frame.h"
#include "vm/trace.h"

typedef struct Watch {
    Object *object;  // NULL once it has been freed.
    char *title;     // What to call it on standard error; NULL to say nothing.
    Buffer place;    // "file:line", where it was freed.
    size_t number;
    bool is_by_collector;
} Watch;

static VECTOR(Watch *) watches;  // Never shortened, since Python knows them by number.
static AddressMap living;        // From an object to its Watch.
static HeapObserver observer;

static void describe_place(Buffer *place, const Frame *frame) {
    if (!frame) {
        buffer_append_text(place, "the end of the program");
        return;
    }
    // Asking a str for its UTF-8 could allocate.
    Value filename = frame_code_of(frame)->filename;
    for (ssize_t i = 0; i < str_length(filename); i++) {
        buffer_append_code_point(place, str_char_at(filename, (size_t)i));
    }
    buffer_format(place, ":%d", frame_line_safely(frame));
}

static void note_free(Space space, void *block) {
    Watch *watch = address_map_remove(&living, (uintptr_t)heap_object_in(space, block));
    if (!watch) return;
    if (living.count == 0) heap_remove_observer(&observer);
    trace_count_watchers(-1);
    watch->object = NULL;
    watch->is_by_collector = collector.is_running;
    describe_place(&watch->place, current_thread->frames.frame);
    if (!watch->title) return;
    fprintf(stderr, "imugi.watch: %s was freed at %s: %s\n", watch->title, buffer_text(&watch->place),
            watch->is_by_collector ? "the collector broke a cycle" : "its count reached zero");
    free(watch->title);
    watch->title = NULL;
}

static Watch *add_watch(Object *object) {
    Watch *watch = vector_reserve(&watches, 1) ? malloc(sizeof(Watch)) : NULL;
    if (!watch || !address_map_add(&living, (uintptr_t)object, watch)) {
        free(watch);
        return NULL;
    }
    *watch = (Watch){object, .number = watches.count};
    watches.items[watches.count++] = watch;
    observer.freed = note_free;
    heap_add_observer(&observer);
    trace_count_watchers(1);  // Compiled code does not keep its frames up to date.
    return watch;
}

Value watch_start(Thread *t, Value module, const Arg *args) {
    Value value = args[0].value;
    if (!is_object(value) || is_immortal(as_object(value))) return VALUE_NONE;
    Watch *watch = address_map_find(&living, value.bits);
    if (!watch) watch = TRY_ALLOCATE(t, add_watch(as_object(value)));
    if (args[1].text && !watch->title) watch->title = TRY_ALLOCATE(t, strdup(args[1].text));
    return small_int((int64_t)watch->number);
}

static Watch *watch_numbered(Thread *t, ssize_t number) {
    if ((size_t)number < watches.count) return watches.items[number];
    raise_error(t, &index_error_type, "there is no watch with that number");
    return NULL;
}

Value watch_find(Thread *t, Value module, const Arg *args) {
    const Watch *watch = watch_numbered(t, args[0].index);
    if (!watch) return VALUE_ERROR;
    return watch->object && watch->object->count > 0 ? retain(value_of(watch->object)) : VALUE_NONE;
}

Value watch_fate(Thread *t, Value module, const Arg *args) {
    Watch *watch = watch_numbered(t, args[0].index);
    if (!watch || watch->object) return watch ? VALUE_NONE : VALUE_ERROR;
    Value is_by_collector = bool_from(watch->is_by_collector);
    return TUPLE_OWNED(t, utf8_to_str(t, buffer_text(&watch->place), watch->place.length, "surrogatepass", NULL),
                       is_by_collector);
}
