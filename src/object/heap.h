// The heap. Small blocks come from pages of one size each, cut from a single region, so a
// block's address alone finds its page; larger ones come from malloc.
//
// Objects that the cycle collector follows have a Prefix before their header and pages to themselves.
// The collector finds them by walking those pages, so making and freeing one links nothing.
#pragma once
#include "object/value.h"

// Comes just before the header of every object whose type has TYPE_COLLECTED.
typedef struct {
    uint32_t shape;      // See instance.h; zero unless the type has TYPE_SHAPED.
    uint16_t collector;  // The collector's own.
    uint8_t marks;
    uint8_t generation;  // Overlaps the top byte of a free block's link, so a free block is untracked.
} Prefix;

enum { GENERATION_UNTRACKED, GENERATION_YOUNG };  // Older ones follow.
enum {
    MARK_FINALIZED = 1 << 0,          // Its finaliser has run, and never runs again.
    MARK_WEAKLY_REFERENCED = 1 << 1,  // It has an entry in the table of weak references.
    MARK_EXPOSED = 1 << 2,            // An extension may read its fields, so they hold no immediates.
    MARK_WATCHED = 1 << 3,            // A function that may have watchers (watch.h); a dict that reports (reports.h).
};

ALWAYS_INLINE Prefix *prefix_of(const void *object) { return (Prefix *)object - 1; }

// For a list or a tuple. What is stored in an exposed one must first go through expose_stored (upcalls.h).
ALWAYS_INLINE bool is_exposed(const void *object) { return UNLIKELY(prefix_of(object)->marks & MARK_EXPOSED); }

// A space's number is also how many words come before the header: none; the Prefix; the annex and the Prefix.
typedef enum { SPACE_PLAIN, SPACE_COLLECTED, SPACE_SHAPED, SPACE_COUNT } Space;

enum { HEAP_GRAIN = 8, HEAP_LARGEST_SMALL = 512, HEAP_CLASS_COUNT = HEAP_LARGEST_SMALL / HEAP_GRAIN + 1 };
enum { HEAP_PAGE_SHIFT = 13 };

typedef struct FreeBlock {
    struct FreeBlock *next;
} FreeBlock;

// Pages refer to each other by their numbers in the region, and zero is none.
typedef struct {
    FreeBlock *free;
    uint16_t frees_until_review;  // At zero the page has changed state: full to usable, or usable to empty.
    uint16_t block_size;
    uint16_t carved;   // How many blocks have been cut so far; the memory past them is untouched.
    uint16_t counted;  // How many of them the census takes to be in use.
    uint8_t space, state;
    uint8_t generations;  // A bit for each generation that its objects may have.
    bool is_recent;       // Whether it is on the list of pages that may hold objects not yet old.
    uint32_t previous, next, next_recent;
} Page;

typedef struct {
    Page *current[SPACE_COUNT][HEAP_CLASS_COUNT];  // Never NULL: a class starts with a page that has no blocks.
    uintptr_t start, size;                         // The region, which only grows.
    Page *pages;                                   // One for each page of the region.
} Heap;
extern Heap heap;

void *heap_allocate_slowly(Space space, size_t size);
void heap_review_page(Page *page);
void heap_free_large(Space space, void *block);
void heap_poison(const Page *page, void *block);

// An uninitialised block, or NULL. Raises nothing and never collects: it only requests a collection.
ALWAYS_INLINE void *heap_allocate(Space space, size_t size) {
    if (LIKELY(size <= HEAP_LARGEST_SMALL)) {
        Page *page = heap.current[space][(size + HEAP_GRAIN - 1) / HEAP_GRAIN];
        FreeBlock *block = page->free;
        if (LIKELY(block)) {
            page->free = block->next;
            page->frees_until_review++;
            return block;
        }
    }
    return heap_allocate_slowly(space, size);
}

ALWAYS_INLINE void heap_free(Space space, void *block) {
    uintptr_t offset = (uintptr_t)block - heap.start;
    if (UNLIKELY(offset >= heap.size)) {
        heap_free_large(space, block);
        return;
    }
    Page *page = &heap.pages[offset >> HEAP_PAGE_SHIFT];
#ifdef IMUGI_DEBUG
    heap_poison(page, block);
#endif
    ((FreeBlock *)block)->next = page->free;
    page->free = block;
    if (UNLIKELY(--page->frees_until_review == 0)) heap_review_page(page);
}

// Plain memory, with malloc's contract, for the holder of the global lock.
ALWAYS_INLINE void *memory_allocate(size_t size) { return heap_allocate(SPACE_PLAIN, size); }
ALWAYS_INLINE void memory_free(void *block) { heap_free(SPACE_PLAIN, block); }
void *memory_allocate_zeroed(size_t size);
void *memory_resize(void *block, size_t size);
// How many blocks of all spaces are in use, for sys.getallocatedblocks.
size_t heap_block_count(void);

// An object of a static `type` that lives in `space`, with a count of one and its fields uninitialised;
// or NULL, with nothing raised. It is tracked at once, so fill it before any Python code can run.
ALWAYS_INLINE void *object_allocate(Space space, Type *type, size_t size) {
    char *block = heap_allocate(space, space * sizeof(Value) + size);
    if (UNLIKELY(!block)) return NULL;
    Object *object = (Object *)(block + space * sizeof(Value));
    if (space != SPACE_PLAIN) *prefix_of(object) = (Prefix){.generation = GENERATION_YOUNG};
    *object = (Object){1, type};
    TALLY_REFERENCES(object, 1);
    return object;
}

// Gives back the memory of what object_allocate made.
ALWAYS_INLINE void object_deallocate(Space space, void *object) {
    if (space != SPACE_PLAIN) prefix_of(object)->generation = GENERATION_UNTRACKED;
    heap_free(space, (char *)object - space * sizeof(Value));
}

// A zeroed instance of any type, a Python subclass included, with room for `item_count` items if the
// type has an item size (storing the count is left to the caller). Raises MemoryError.
Value object_new(Thread *t, Type *type, size_t item_count);
// The same, even for a type that has an allocator of its own.
Value object_new_plainly(Thread *t, Type *type, size_t item_count);
