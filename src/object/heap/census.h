// What the heap tells the collector: how many collected objects there are, and where each generation lies.
#pragma once
#include "object/heap/region.h"
#include "object/type.h"

// The rest of the values of Prefix.generation. A full collection moves its survivors from one OLD to the other.
enum {
    GENERATION_MIDDLE = GENERATION_YOUNG + 1,
    GENERATION_OLD_EVEN,
    GENERATION_OLD_ODD,
    GENERATION_DOOMED,  // Found unreachable by the collection under way.
    GENERATION_FROZEN,
};

typedef unsigned GenerationSet;
#define ONLY(generation) (1U << (generation))
enum {
    RECENT_GENERATIONS = ONLY(GENERATION_YOUNG) | ONLY(GENERATION_MIDDLE),
    LIVING_GENERATIONS = RECENT_GENERATIONS | ONLY(GENERATION_OLD_EVEN) | ONLY(GENERATION_OLD_ODD),
};

ALWAYS_INLINE bool is_in_generations(const Object *object, GenerationSet set) {
    return set >> prefix_of(object)->generation & 1;
}

// Comes before a collected object's block if that is from malloc.
typedef struct LargeBlock {
    struct LargeBlock *previous, *next;
    _Alignas(max_align_t) size_t space;  // Which keeps malloc's alignment for what follows.
} LargeBlock;

// A cycle of a few objects may hold megabytes, so a large block counts in the census as an object for each so many
// bytes.
enum { BYTES_PER_OBJECT = 2048 };

// The population is brought up to date only when a page changes state, so the fast paths count nothing more.
typedef struct {
    ssize_t population;    // Collected objects, and a share for the bytes of each large block.
    ssize_t low_water;     // The least population since the last collection.
    ssize_t growth_limit;  // Growing by this much above it requests a collection.
    bool may_have_young;   // If not, no page of collected objects is being allocated from either.
    uint32_t recent_pages;
    LargeBlock recent_blocks, old_blocks;  // Rings.
} Census;
extern Census census;

// Counts the pages being allocated from, too.
void census_update(void);
// Records that every object of `from` has died or has joined `generation`.
void census_note_promotion(GenerationSet from, int generation);

// Walking. The action must neither allocate from the heap nor free. Objects being destroyed are left out.

typedef void ObjectAction(void *context, Object *object);

ALWAYS_INLINE void walk_page(const Page *page, GenerationSet set, ObjectAction *action, void *context) {
    if (!(page->generations & set)) return;
    enum { PREFETCH_DISTANCE = 1024 };
    size_t step = page->block_size;
    char *first = page_memory(page) + page->space * sizeof(Value);
    char *end = first + page->carved * step;
    for (char *object = first; object < end; object += step) {
        __builtin_prefetch(object + PREFETCH_DISTANCE);
        if (is_in_generations((Object *)object, set) && ((Object *)object)->count > 0) {
            action(context, (Object *)object);
        }
    }
}

ALWAYS_INLINE void walk_ring(LargeBlock *ring, GenerationSet set, ObjectAction *action, void *context) {
    for (LargeBlock *block = ring->next; block != ring; block = block->next) {
        Object *object = (Object *)((Value *)(block + 1) + block->space);
        if (is_in_generations(object, set) && object->count > 0) action(context, object);
    }
}

// The pages that may hold objects of `set` run from first_page to NO_PAGE.
ALWAYS_INLINE uint32_t next_page(uint32_t number, GenerationSet set) {
    if (!(set & ~RECENT_GENERATIONS)) return number == NO_PAGE ? census.recent_pages : page_at(number)->next_recent;
    return number + 1 < region_frontier() ? number + 1 : NO_PAGE;
}
ALWAYS_INLINE uint32_t first_page(GenerationSet set) { return next_page(NO_PAGE, set); }

ALWAYS_INLINE void heap_walk(GenerationSet set, ObjectAction *action, void *context) {
    for (uint32_t number = first_page(set); number != NO_PAGE; number = next_page(number, set)) {
        walk_page(page_at(number), set, action, context);
    }
    walk_ring(&census.recent_blocks, set, action, context);
    if (set & ~RECENT_GENERATIONS) walk_ring(&census.old_blocks, set, action, context);
}
