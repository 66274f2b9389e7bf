// A ring buffer of owned Values, whose capacity is zero or a power of two. A zeroed Ring is an empty one.
// Nothing here raises or runs Python code, but for ring_clear.
#pragma once
#include "object/heap.h"
#include "object/type.h"

typedef struct {
    ssize_t length;
    Value *items;
    size_t capacity;
    size_t head;  // Taken modulo the capacity, so it may wrap around freely.
} Ring;

// False if memory ran out.
bool ring_grow(Ring *ring, size_t extra);
void ring_shrink(Ring *ring);
// Releases the items once the ring is empty, since that can run __del__.
void ring_clear(Ring *ring);
void ring_traverse(const Ring *ring, Visitor *visitor);

ALWAYS_INLINE Value *ring_at(const Ring *ring, size_t index) {
    return &ring->items[(ring->head + index) & (ring->capacity - 1)];
}

ALWAYS_INLINE bool ring_reserve(Ring *ring, size_t extra) {
    return LIKELY(extra <= ring->capacity - ring->length) || ring_grow(ring, extra);
}

typedef enum { RING_FRONT, RING_BACK } RingEnd;

// There must be room.
ALWAYS_INLINE void ring_push(Ring *ring, RingEnd end, Value owned) {
    if (end == RING_FRONT) ring->head--;
    *ring_at(ring, end == RING_FRONT ? 0 : ring->length) = owned;
    ring->length++;
}

// There must be an item. Leaves room for at least one.
ALWAYS_INLINE Value ring_pop(Ring *ring, RingEnd end) {
    enum { WORTH_SHRINKING = 1024 };
    ring->length--;
    Value item = *ring_at(ring, end == RING_FRONT ? 0 : ring->length);
    if (end == RING_FRONT) ring->head++;
    if (UNLIKELY(ring->capacity >= WORTH_SHRINKING && (size_t)ring->length < ring->capacity / 8)) ring_shrink(ring);
    return item;
}
