// _tracemalloc: an observer of the heap that notes, for each live block, its size and the Python stack that asked for
// it. Stacks are shared between blocks, and last until the traces are cleared.
#include "modules/tracemalloc.h"

#include <stdlib.h>

#include "base/address_map.h"
#include "object/code.h"
#include "object/collector.h"
#include "object/error.h"
#include "object/heap/observer.h"
#include "object/int.h"
#include "object/list.h"
#include "object/module.h"
#include "object/str.h"
#include "vm/bytecode.h"
#include "vm/eval.h"
#include "vm/trace.h"

enum { MOST_FRAMES = UINT16_MAX };

typedef struct {
    Value filename;
    int64_t line;
} Place;

typedef struct Stack {
    struct Stack *next;  // With the same hash.
    Value described;     // While the traces are being listed, the tuple that stands for it.
    int depth;           // Of the whole stack,
    int count;           // and how many of its innermost places are kept.
    Place places[];
} Stack;

typedef struct {
    size_t size;
    Stack *stack;
    unsigned domain;
} Trace;

static struct {
    bool is_on, is_paused;
    int frame_limit;
    Stack *scratch;  // Has room for `frame_limit` places.
    Value unknown_file;
    AddressMap traces, stacks;  // By block, and by hash.
    size_t total, peak, stack_bytes;
} tracing = {.frame_limit = 1};

// Observing

static size_t size_of_stack(int count) { return sizeof(Stack) + count * sizeof(Place); }

static void capture(Stack *stack) {
    stack->depth = stack->count = 0;
    const Frame *frame = frame_at_depth(current_thread, 0);
    // What a frame allocates while it is being set up is its caller's doing.
    if (frame && frame_unit(frame) < bytecode_first_visible(frame_code_of(frame))) frame = frame->caller;
    for (; frame && stack->depth < MOST_FRAMES; frame = frame->caller) {
        if (stack->depth++ >= tracing.frame_limit) continue;
        int line = frame_line_safely(frame);
        stack->places[stack->count++] = (Place){frame_code_of(frame)->filename, MAX(line, 0)};
    }
    if (stack->count > 0) return;
    stack->depth = stack->count = 1;
    stack->places[0] = (Place){tracing.unknown_file, 0};
}

static uintptr_t hash_of_stack(const Stack *stack) {
    enum { MULTIPLIER = 1000003 };
    uintptr_t hash = stack->depth;
    for (int i = 0; i < stack->count; i++) {
        hash = (hash * MULTIPLIER + stack->places[i].filename.bits) * MULTIPLIER + stack->places[i].line;
    }
    return hash ? hash : 1;
}

// The lasting copy of `wanted`, or NULL.
static Stack *share(const Stack *wanted) {
    uintptr_t hash = hash_of_stack(wanted);
    Stack *first = address_map_find(&tracing.stacks, hash);
    for (Stack *stack = first; stack; stack = stack->next) {
        bool is_alike = stack->depth == wanted->depth && stack->count == wanted->count;
        if (is_alike && memcmp(stack->places, wanted->places, wanted->count * sizeof(Place)) == 0) return stack;
    }
    Stack *stack = malloc(size_of_stack(wanted->count));
    if (!stack || (!first && !address_map_add(&tracing.stacks, hash, stack))) {
        free(stack);
        return NULL;
    }
    memcpy(stack, wanted, size_of_stack(wanted->count));
    for (int i = 0; i < stack->count; i++) retain(stack->places[i].filename);
    tracing.stack_bytes += size_of_stack(stack->count);
    stack->next = first ? first->next : NULL;
    if (first) first->next = stack;
    return stack;
}

static bool add_trace(unsigned domain, uintptr_t address, size_t size) {
    capture(tracing.scratch);
    Stack *stack = share(tracing.scratch);
    Trace *trace = stack ? malloc(sizeof(Trace)) : NULL;
    if (!trace || !address_map_add(&tracing.traces, address, trace)) {
        free(trace);
        return false;
    }
    *trace = (Trace){size, stack, domain};
    tracing.total += size;
    tracing.peak = MAX(tracing.peak, tracing.total);
    return true;
}

bool tracemalloc_is_on(void) { return tracing.is_on; }

void tracemalloc_remove(uintptr_t address) {
    Trace *trace = address_map_remove(&tracing.traces, address);
    if (trace) tracing.total -= trace->size;
    free(trace);
}

bool tracemalloc_add(unsigned domain, uintptr_t address, size_t size) {
    if (!address) return true;
    tracemalloc_remove(address);
    return add_trace(domain, address, size);
}

// With no memory for its trace, a block goes untraced.
static void on_allocated(Space space, void *block, size_t size) {
    if (!tracing.is_paused) add_trace(0, (uintptr_t)block, size);
}

static void on_freed(Space space, void *block) { tracemalloc_remove((uintptr_t)block); }

static HeapObserver observer = {on_allocated, on_freed};

// Starting and stopping

static void free_stacks(Stack *stack) {
    while (stack) {
        Stack *next = stack->next;
        for (int i = 0; i < stack->count; i++) release(stack->places[i].filename);
        free(stack);
        stack = next;
    }
}

static Value clear_traces(Thread *t, Value module, const Arg *args) {
    ADDRESS_MAP_EACH(entry, &tracing.traces) free(entry->value);
    address_map_free(&tracing.traces);
    AddressMap stacks = tracing.stacks;
    tracing.stacks = (AddressMap){0};
    tracing.total = tracing.peak = tracing.stack_bytes = 0;
    ADDRESS_MAP_EACH(entry, &stacks) free_stacks(entry->value);
    address_map_free(&stacks);
    return VALUE_NONE;
}

static Value start(Thread *t, Value module, const Arg *args) {
    int limit = args[0].integer;
    if (limit < 1 || limit > MOST_FRAMES) {
        return raise_error(t, &value_error_type, "the number of frames must be in range [1; %d]", MOST_FRAMES);
    }
    if (tracing.is_on) return VALUE_NONE;
    tracing.unknown_file = TRY(str_intern_c(t, "<unknown>"));
    tracing.scratch = TRY_ALLOCATE(t, calloc(1, size_of_stack(limit)));
    tracing.frame_limit = limit;
    tracing.is_on = true;
    // A watched interpreter keeps each frame's place up to date even in instructions that only allocate.
    trace_count_watchers(1);
    heap_add_observer(&observer);
    return VALUE_NONE;
}

static Value stop(Thread *t, Value module, const Arg *args) {
    if (!tracing.is_on) return VALUE_NONE;
    tracing.is_on = false;
    heap_remove_observer(&observer);
    trace_count_watchers(-1);
    free(tracing.scratch);
    return clear_traces(t, module, args);
}

// Reporting

static Value describe_stack(Thread *t, const Stack *stack) {
    OWNED Value places = TRY(tuple_new(t, stack->count));
    for (int i = 0; i < stack->count; i++) {
        tuple_items(places)[i] = TRY(TUPLE(t, stack->places[i].filename, small_int(stack->places[i].line)));
    }
    return take(&places);
}

// The list has its full length from the start, since growing it would free a block under the walk.
static Value list_traces(Thread *t) {
    OWNED Value list = TRY(list_with_length(t, tracing.traces.count));
    size_t count = 0;
    ADDRESS_MAP_EACH(entry, &tracing.traces) {
        const Trace *trace = entry->value;
        Stack *stack = trace->stack;
        if (is_empty(stack->described)) stack->described = TRY(describe_stack(t, stack));
        list_items(list)[count++] = TRY(TUPLE(t, small_int(trace->domain), small_int((int64_t)trace->size),
                                              stack->described, small_int(stack->depth)));
    }
    return take(&list);
}

static Value get_traces(Thread *t, Value module, const Arg *args) {
    tracing.is_paused = true;
    Value list = list_traces(t);
    tracing.is_paused = false;
    ADDRESS_MAP_EACH(entry, &tracing.stacks) {
        for (Stack *stack = entry->value; stack; stack = stack->next) clear(&stack->described);
    }
    return list;
}

Value tracemalloc_describe(Thread *t, unsigned domain, uintptr_t address) {
    const Trace *trace = address_map_find(&tracing.traces, address);
    return trace && trace->domain == domain ? describe_stack(t, trace->stack) : VALUE_NONE;
}

static Value get_object_traceback(Thread *t, Value module, const Arg *args) {
    Value object = args[0].value;
    Space space = has_type_flag(object, TYPE_COLLECTED) ? SPACE_COLLECTED : SPACE_PLAIN;
    if (has_type_flag(object, TYPE_SHAPED)) space = SPACE_SHAPED;
    return is_object(object) ? tracemalloc_describe(t, 0, object.bits - space * sizeof(Value)) : VALUE_NONE;
}

static Value is_tracing(Thread *t, Value module, const Arg *args) { return bool_from(tracing.is_on); }
static Value get_traceback_limit(Thread *t, Value module, const Arg *args) { return small_int(tracing.frame_limit); }

static Value get_traced_memory(Thread *t, Value module, const Arg *args) {
    return TUPLE(t, small_int((int64_t)tracing.total), small_int((int64_t)tracing.peak));
}

static Value reset_peak(Thread *t, Value module, const Arg *args) {
    tracing.peak = tracing.total;
    return VALUE_NONE;
}

static Value get_own_memory(Thread *t, Value module, const Arg *args) {
    size_t tables = (tracing.traces.capacity + tracing.stacks.capacity) * sizeof(AddressEntry);
    return int_from_unsigned(t, tables + tracing.traces.count * sizeof(Trace) + tracing.stack_bytes);
}

static const Method functions[] = {
    {"start(nframe: int = 1, /)", start, "Start tracing allocations, keeping nframe frames of each."},
    {"stop()", stop, "Stop tracing, and forget the traces."},
    {"is_tracing()", is_tracing, "Whether allocations are being traced."},
    {"clear_traces()", clear_traces, "Forget the traces."},
    {"get_traceback_limit()", get_traceback_limit, "How many frames a trace keeps."},
    {"get_traced_memory()", get_traced_memory, "The bytes in traced blocks, now and at their peak."},
    {"reset_peak()", reset_peak, "Make the present size the peak."},
    {"get_tracemalloc_memory()", get_own_memory, "The bytes that the traces themselves take."},
    {"_get_traces()", get_traces, "A list of (domain, size, frames, depth) for each traced block."},
    {"_get_object_traceback(obj, /)", get_object_traceback, "The frames that allocated the object, or None."},
    {0},
};

NATIVE_MODULE(_tracemalloc, .doc = "Where each block of memory was allocated.", .functions = functions);
