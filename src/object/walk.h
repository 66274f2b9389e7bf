// A walk over an iterable. That of an exact list or tuple needs no iterator and no call for each item.
#pragma once
#include "object/iterators.h"
#include "object/list.h"
#include "object/upcalls.h"

typedef struct {
    Value source;   // The sequence, or an iterator.
    ssize_t index;  // Negative for an iterator.
} Walk;

static void walk_end(const Walk *walk) { release(walk->source); }
#define SCOPED_WALK __attribute__((cleanup(walk_end)))

ALWAYS_INLINE Value walk_start(Thread *t, Walk *walk, Value iterable) {
    bool is_indexed = is_exact_list(iterable) || is_exact_tuple(iterable);
    *walk = (Walk){is_indexed ? retain(iterable) : TRY(iter_open(t, iterable)), is_indexed ? 0 : -1};
    return VALUE_NONE;
}

ALWAYS_INLINE Value walk_next(Thread *t, Walk *walk) {
    if (walk->index < 0) {
        // An endless native iterator runs no Python code, so it would never notice Ctrl-C.
        if (interrupt_is_pending()) TRY(signals_check(t));
        return iter_next(t, walk->source);
    }
    if (walk->index >= sequence_length(walk->source)) return VALUE_EXHAUSTED;
    const Value *items = is_exact_list(walk->source) ? list_items(walk->source) : tuple_items(walk->source);
    return retain(items[walk->index++]);
}

// Lends the items that a walk over a sequence has yet to give, and says how many. Add to `index` those dealt with.
ALWAYS_INLINE ssize_t walk_look_ahead(const Walk *walk, const Value **items) {
    if (walk->index < 0 || walk->index >= sequence_length(walk->source)) return 0;
    *items = sequence_items(walk->source) + walk->index;
    return sequence_length(walk->source) - walk->index;
}
