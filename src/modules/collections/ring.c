// Resizing and emptying a ring buffer.
#include "modules/collections/ring.h"

#include "object/tuple.h"

static bool ring_move(Ring *ring, size_t capacity) {
    Value *items = memory_allocate(capacity * sizeof(Value));
    if (!items) return false;
    if (ring->items) {
        size_t before_wrap = MIN((size_t)ring->length, (size_t)(ring->items + ring->capacity - ring_at(ring, 0)));
        memcpy(items, ring_at(ring, 0), before_wrap * sizeof(Value));
        memcpy(items + before_wrap, ring->items, (ring->length - before_wrap) * sizeof(Value));
        memory_free(ring->items);
    }
    *ring = (Ring){ring->length, items, capacity};
    return true;
}

bool ring_grow(Ring *ring, size_t extra) {
    enum { LEAST_CAPACITY = 8 };
    if (extra > (size_t)(SEQUENCE_MAX_LENGTH - ring->length)) return false;
    size_t capacity = MAX(ring->capacity, LEAST_CAPACITY);
    while (capacity < ring->length + extra) capacity *= 2;
    return ring_move(ring, capacity);
}

// Failing to is harmless.
void ring_shrink(Ring *ring) { ring_move(ring, ring->capacity / 4); }

void ring_clear(Ring *ring) {
    Ring old = *ring;
    *ring = (Ring){0};
    for (ssize_t i = 0; i < old.length; i++) release(*ring_at(&old, i));
    if (old.items) memory_free(old.items);
}

void ring_traverse(const Ring *ring, Visitor *visitor) {
    for (ssize_t i = 0; i < ring->length; i++) visit(visitor, *ring_at(ring, i));
}
