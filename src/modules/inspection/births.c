// Notes the line at which each block of the heap is allocated. Most blocks are the interpreter's own business and
// are forgotten when they are freed; one that the tracer has claimed, having seen the program hold an object in it,
// has its end recorded too. Objects are known by address alone, so none is kept alive.
#include "modules/inspection/lifetimes.h"

#include "base/address_map.h"
#include "object/collector.h"
#include "object/error.h"
#include "object/heap/observer.h"
#include "object/int.h"
#include "object/list.h"
#include "object/tuple.h"

typedef union Birth {
    struct {
        uint64_t size : 38;
        uint64_t line : 24;
        uint64_t is_claimed : 1;
        uint64_t is_from_collection : 1;  // Made by a finaliser that the collector ran.
    };
    void *word;  // As the map keeps it.
} Birth;

typedef struct Death {
    uintptr_t address;
    int line;
    bool is_by_collector;
} Death;

static AddressMap births;
static VECTOR(Death) deaths;
static _Thread_local int current_line;
static bool has_lost_records;

static Birth birth_at(uintptr_t address) { return (Birth){.word = address_map_find(&births, address)}; }

static void note_birth(uintptr_t address, Birth birth) {
    address_map_remove(&births, address);
    has_lost_records |= !address_map_add(&births, address, birth.word);
}

static void note_allocation(Space space, void *block, size_t size) {
    if (current_thread->tracing_depth > 0) return;
    Birth birth = {{.size = size, .line = (uint64_t)current_line, .is_from_collection = collector.is_running}};
    note_birth((uintptr_t)heap_object_in(space, block), birth);
}

static void note_free(Space space, void *block) {
    uintptr_t address = (uintptr_t)heap_object_in(space, block);
    Birth birth = {.word = address_map_remove(&births, address)};
    if (!birth.is_claimed) return;
    bool is_by_collector = collector.is_running && !birth.is_from_collection;
    has_lost_records |= !vector_push(&deaths, (Death){address, current_line, is_by_collector});
}

static HeapObserver observer = {note_allocation, note_free};

Value births_start(Thread *t, Value module, const Arg *args) {
    heap_add_observer(&observer);
    return VALUE_NONE;
}

Value births_stop(Thread *t, Value module, const Arg *args) {
    heap_remove_observer(&observer);
    address_map_free(&births);
    vector_free(&deaths);
    has_lost_records = false;
    return VALUE_NONE;
}

Value births_set_line(Thread *t, Value module, const Arg *args) {
    current_line = args[0].integer;
    return VALUE_NONE;
}

Value births_claim(Thread *t, Value module, const Arg *args) {
    Value object = args[0].value;
    if (!is_object(object) || is_immortal(as_object(object))) return VALUE_NONE;
    Birth birth = birth_at(object.bits);
    if (!birth.word || birth.is_claimed) return VALUE_NONE;
    birth.is_claimed = true;
    note_birth(object.bits, birth);
    return TUPLE(t, small_int(birth.line), small_int((int64_t)birth.size));
}

Value births_find(Thread *t, Value module, const Arg *args) {
    if (args[0].index == 0 || !birth_at((uintptr_t)args[0].index).is_claimed) return VALUE_NONE;
    const Object *object = (const Object *)args[0].index;
    return object->count > 0 ? retain(value_of(object)) : VALUE_NONE;
}

Value births_take_deaths(Thread *t, Value module, const Arg *args) {
    if (has_lost_records) return raise_memory_error(t);
    OWNED Value list = TRY(list_new(t));
    for (size_t i = 0; i < deaths.count; i++) {
        Death death = deaths.items[i];
        Value address = small_int((intptr_t)death.address);
        TRY(list_append_owned(t, list,
                              TRY(TUPLE(t, address, small_int(death.line), bool_from(death.is_by_collector)))));
    }
    deaths.count = 0;
    return take(&list);
}
