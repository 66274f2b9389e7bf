// Watching the heap. While there is an observer, every allocation and every free takes the slow path, which tells
// it; while there is none, the fast paths test for nothing.
#pragma once
#include "object/heap.h"

// Its functions may be NULL. They are called with the global lock held, and must neither use this heap nor run
// Python code.
typedef struct HeapObserver {
    void (*allocated)(Space space, void *block, size_t size);
    // For any block, whenever it was allocated. It may be gone already, so only its address is of use. Resizing, if it
    // succeeds, counts as a free and an allocation.
    void (*freed)(Space space, void *block);
    struct HeapObserver *next;
} HeapObserver;

// Each does nothing if it has been done already. An observer may remove itself while it is being called.
void heap_add_observer(HeapObserver *observer);
void heap_remove_observer(HeapObserver *observer);

// Where the blocks that are not in pages come from, with the contract of the C library's functions.
typedef struct {
    void *(*allocate)(size_t size);
    void *(*allocate_zeroed)(size_t count, size_t size);
    void *(*resize)(void *block, size_t size);
    void (*free)(void *block);
} HeapSupplier;

// From now on all new blocks come from `supplier`, which is also given the large ones from before to resize and free.
// NULL brings back the pages and the C library.
void heap_set_supplier(const HeapSupplier *supplier);

// Where the header of the object in a block would be. A block of SPACE_PLAIN need not hold one.
ALWAYS_INLINE Object *heap_object_in(Space space, void *block) { return (Object *)((Value *)block + space); }
