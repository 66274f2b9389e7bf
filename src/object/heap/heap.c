// The heap's slow paths. Each size class allocates from its current page until that is full. A full page is
// forgotten until a fair share of it has been freed, then waits its turn to be current again, and goes back to
// the region as soon as it is empty. One counter in the page counts down to whichever change comes next.
#include <malloc.h>
#include <stdlib.h>

#include "object/collector.h"
#include "object/heap/census.h"
#include "object/heap/observer.h"
#include "object/heap/tuning.h"
#include "object/thread.h"

enum {
    CARVING_BYTES = 4096,  // A page is cut a little at a time, so a rare size touches little memory.
    USABLE_SHARE = 8,      // A full page is usable once one block in this many is free.
    CURRENT_BIAS = 1,      // Keeps the counter of a current page from reaching zero.
    POISON = 0xDD,
};

static Page no_page;
Heap heap = {.current = {[0 ... SPACE_COUNT - 1] = {[0 ... HEAP_CLASS_COUNT - 1] = &no_page}}};

enum { FIRST_GROWTH_LIMIT = 20000 };  // Start-up makes no garbage to speak of.
Census census = {
    .growth_limit = FIRST_GROWTH_LIMIT,
    .recent_blocks = {&census.recent_blocks, &census.recent_blocks},
    .old_blocks = {&census.old_blocks, &census.old_blocks},
};

static uint32_t usable_pages[SPACE_COUNT][HEAP_CLASS_COUNT];
static size_t large_block_count;

// Blocks of no size and of one grain are the same size, and share their usable pages.
static uint32_t *usable_list(Space space, size_t size_class) { return &usable_pages[space][MAX(size_class, 1)]; }

// The census

static unsigned frees_until_usable(const Page *page) { return page->carved / USABLE_SHARE; }

static unsigned blocks_in_use(const Page *page) {
    switch (page->state) {
        case PAGE_CURRENT: return page->frees_until_review - CURRENT_BIAS;
        case PAGE_FULL: return page->carved - frees_until_usable(page) + page->frees_until_review;
        case PAGE_USABLE: return page->frees_until_review;
        default: return 0;
    }
}

static void change_population(ssize_t change) {
    census.population += change;
    census.low_water = MIN(census.low_water, census.population);
}

static void count_page(Page *page) {
    if (page->space == SPACE_PLAIN) return;
    unsigned in_use = blocks_in_use(page);
    change_population((ssize_t)in_use - page->counted);
    page->counted = in_use;
}

static void request_collection_if_due(void) {
    if (census.population - census.low_water >= census.growth_limit) interrupt_request(INTERRUPT_COLLECT);
}

static void note_young_page(Page *page) {
    census.may_have_young = true;
    page->generations |= ONLY(GENERATION_YOUNG);
    if (page->is_recent) return;
    page->is_recent = true;
    page->next_recent = census.recent_pages;
    census.recent_pages = page_number(page);
}

static void ring_add(LargeBlock *ring, LargeBlock *block) {
    block->next = ring;
    block->previous = ring->previous;
    ring->previous->next = block;
    ring->previous = block;
}

static void ring_remove(LargeBlock *block) {
    block->previous->next = block->next;
    block->next->previous = block->previous;
}

static void note_young_block(LargeBlock *block) {
    census.may_have_young = true;
    ring_add(&census.recent_blocks, block);
}

void object_track(Object *object) {
    prefix_of(object)->generation = GENERATION_YOUNG;
    Page *page = page_of(object);
    if (page) {
        note_young_page(page);
        return;
    }
    LargeBlock *block = (LargeBlock *)((Value *)object - space_of(object->type)) - 1;
    ring_remove(block);
    note_young_block(block);
}

void census_update(void) {
    if (!census.may_have_young) return;
    for (Space space = SPACE_COLLECTED; space < SPACE_COUNT; space++) {
        for (size_t size_class = 0; size_class < HEAP_CLASS_COUNT; size_class++) {
            count_page(heap.current[space][size_class]);
        }
    }
}

static void forget_old_pages(void) {
    for (uint32_t *link = &census.recent_pages; *link != NO_PAGE;) {
        Page *page = page_at(*link);
        page->is_recent = page->generations & RECENT_GENERATIONS;
        if (page->is_recent) {
            link = &page->next_recent;
        } else {
            *link = page->next_recent;
        }
    }
}

// A current page may gain young objects at any time, unnoticed. One that waits its turn again can be passed over by
// collections for as long as its size is not wanted.
static void retire_current_page(Page *page) {
    Page **current = &heap.current[page->space][page->block_size / HEAP_GRAIN];
    if (*current != page) {  // An observer has set it aside.
        note_young_page(page);
        return;
    }
    *current = &no_page;
    count_page(page);
    page->frees_until_review -= CURRENT_BIAS;
    page->state = PAGE_USABLE;
    page_list_push(usable_list(page->space, page->block_size / HEAP_GRAIN), page);
    if (page->frees_until_review == 0) heap_review_page(page);
}

void census_note_promotion(GenerationSet from, int generation) {
    if (from & ONLY(GENERATION_YOUNG)) census.may_have_young = false;
    for (uint32_t number = first_page(from); number != NO_PAGE; number = next_page(number, from)) {
        Page *page = page_at(number);
        if (!(page->generations & from)) continue;
        page->generations = (page->generations & ~from) | ONLY(generation);
        if (page->state == PAGE_CURRENT && (from & ONLY(GENERATION_YOUNG))) retire_current_page(page);
    }
    forget_old_pages();
    if ((from & RECENT_GENERATIONS) != RECENT_GENERATIONS) return;
    while (census.recent_blocks.next != &census.recent_blocks) {
        LargeBlock *block = census.recent_blocks.next;
        ring_remove(block);
        ring_add(&census.old_blocks, block);
    }
}

size_t heap_block_count(void) {
    size_t count = large_block_count;
    for (uint32_t number = NO_PAGE + 1; number < region_frontier(); number++) count += blocks_in_use(page_at(number));
    return count;
}

// Observers. While there are any, the current pages are set aside, so that all new blocks come from malloc.

static HeapObserver *observers;
static Page *pages_set_aside[SPACE_COUNT][HEAP_CLASS_COUNT];

static HeapObserver **link_to(const HeapObserver *observer) {
    HeapObserver **link = &observers;
    while (*link && *link != observer) link = &(*link)->next;
    return link;
}

void heap_add_observer(HeapObserver *observer) {
    if (*link_to(observer)) return;
    observer->next = observers;
    observers = observer;
    if (observer->next) return;
    memcpy(pages_set_aside, heap.current, sizeof heap.current);
    for (Space space = SPACE_PLAIN; space < SPACE_COUNT; space++) {
        for (size_t size_class = 0; size_class < HEAP_CLASS_COUNT; size_class++) {
            heap.current[space][size_class] = &no_page;
        }
    }
    heap.size = 0;
}

void heap_remove_observer(HeapObserver *observer) {
    HeapObserver **link = link_to(observer);
    if (!*link) return;
    *link = observer->next;
    if (observers) return;
    memcpy(heap.current, pages_set_aside, sizeof heap.current);
    heap.size = region_size;
}

static const HeapSupplier *supplier;
#define SUPPLY(function, usual, ...) (UNLIKELY(supplier) ? supplier->function(__VA_ARGS__) : usual(__VA_ARGS__))

void heap_set_supplier(const HeapSupplier *wanted) {
    static HeapObserver observer;
    supplier = wanted;
    (wanted ? heap_add_observer : heap_remove_observer)(&observer);
}

static void *tell_allocated(Space space, void *block, size_t size) {
    for (const HeapObserver *observer = observers; observer && block; observer = observer->next) {
        if (observer->allocated) observer->allocated(space, block, size);
    }
    return block;
}

static void tell_freed(Space space, void *block) {
    for (const HeapObserver *observer = observers; observer; observer = observer->next) {
        if (observer->freed) observer->freed(space, block);
    }
}

// False if the block is a large one, which is still to be freed.
static NOINLINE bool free_observed(Space space, void *block) {
    tell_freed(space, block);
    if (!page_of(block)) return false;
    heap.size = region_size;
    heap_free(space, block);
    if (observers) heap.size = 0;
    return true;
}

// Large blocks

static ssize_t weight_of(void *block) {
    return UNLIKELY(supplier) ? 0 : (ssize_t)(malloc_usable_size(block) / BYTES_PER_OBJECT);
}

static void grow_population(ssize_t change) {
    change_population(change);
    if (change > 0) request_collection_if_due();
}

static void *allocate_large(Space space, size_t size) {
    if (size > PTRDIFF_MAX / 2) return NULL;
    LargeBlock *block = SUPPLY(allocate, malloc, space == SPACE_PLAIN ? MAX(size, 1) : sizeof(LargeBlock) + size);
    if (!block) return NULL;
    large_block_count++;
    if (!supplier) tuning_note_allocated(block, size);
    grow_population(weight_of(block) + (space != SPACE_PLAIN));
    if (space == SPACE_PLAIN) return tell_allocated(space, block, size);
    block->space = space;
    note_young_block(block);
    return tell_allocated(space, block + 1, size);
}

void heap_free_large(Space space, void *block) {
    if (!block || (UNLIKELY(observers) && free_observed(space, block))) return;
    large_block_count--;
    if (space != SPACE_PLAIN) {
        block = (LargeBlock *)block - 1;
        ring_remove(block);
    }
    ssize_t weight = weight_of(block);
    change_population(-weight - (space != SPACE_PLAIN));
    tuning_note_freed((size_t)weight * BYTES_PER_OBJECT);
    SUPPLY(free, free, block);
}

// Small blocks

// Gives the page more free blocks, in the order of their addresses. False if it has no room for any.
static bool carve(Page *page) {
    size_t size = page->block_size;
    size_t offset = page->carved * size;
    if (offset + size > PAGE_BYTES) return false;
    size_t stop = ALIGN_UP(offset + size, CARVING_BYTES);
    char *memory = page_memory(page);
    bool is_shaped = page->space == SPACE_SHAPED;
    unsigned carved = page->carved;
    FreeBlock **link = &page->free;
    for (; offset + size <= stop; offset += size, carved++) {
        FreeBlock *block = (FreeBlock *)(memory + offset);
        if (is_shaped) *(Prefix *)(block + 1) = (Prefix){.generation = GENERATION_UNTRACKED};
        *link = block;
        link = &block->next;
    }
    *link = NULL;
    page->carved = carved;
    return true;
}

static Page *take_empty_page(Space space, size_t size_class) {
    Page *page = region_take_page();
    if (!page) return NULL;
    page->space = space;
    page->block_size = MAX(size_class, 1) * HEAP_GRAIN;
    page->carved = page->frees_until_review = 0;
    carve(page);
    return page;
}

// The page to allocate from now that the current one is full; or NULL.
static Page *replace_current_page(Space space, size_t size_class) {
    uint32_t *usable = usable_list(space, size_class);
    Page *page;
    if (*usable != NO_PAGE) {
        page = page_at(*usable);
        page_list_remove(usable, page);
    } else {
        page = take_empty_page(space, size_class);
        if (!page) return NULL;
    }
    page->state = PAGE_CURRENT;
    page->frees_until_review += CURRENT_BIAS;
    count_page(page);
    if (space != SPACE_PLAIN) note_young_page(page);

    Page *full = heap.current[space][size_class];
    if (full != &no_page) {
        full->state = PAGE_FULL;
        full->frees_until_review = frees_until_usable(full);
    }
    heap.current[space][size_class] = page;
    return page;
}

void *heap_allocate_slowly(Space space, size_t size) {
#ifdef IMUGI_SANITIZE
    return allocate_large(space, size);  // The sanitizer watches only what malloc gives.
#endif
    if (size > HEAP_LARGEST_SMALL || UNLIKELY(observers)) return allocate_large(space, size);
    size_t size_class = (size + HEAP_GRAIN - 1) / HEAP_GRAIN;
    Page *page = heap.current[space][size_class];
    count_page(page);
    // A page that was retired may have nothing free.
    while (page && !page->free && (page == &no_page || !carve(page))) page = replace_current_page(space, size_class);
    if (!page) return allocate_large(space, size);
    if (space != SPACE_PLAIN) request_collection_if_due();
    FreeBlock *block = page->free;
    page->free = block->next;
    page->frees_until_review++;
    return block;
}

void heap_review_page(Page *page) {
    uint32_t *usable = usable_list(page->space, page->block_size / HEAP_GRAIN);
    if (page->state == PAGE_FULL) {
        page->state = PAGE_USABLE;
        page->frees_until_review = page->carved - frees_until_usable(page);
        page_list_push(usable, page);
        count_page(page);
        return;
    }
    assert(page->state == PAGE_USABLE);
    page_list_remove(usable, page);
    count_page(page);
    page->generations = 0;
    region_give_page(page);
}

// Spares the Prefix, which must go on saying that the block is untracked.
void heap_poison(const Page *page, void *block) {
    size_t spared = page->space * sizeof(Value);
    memset((char *)block + spared, POISON, page->block_size - spared);
}

// Plain memory

void *memory_allocate_zeroed(size_t size) {
    if (size > HEAP_LARGEST_SMALL || UNLIKELY(supplier)) {
        void *block = size > PTRDIFF_MAX / 2 ? NULL : SUPPLY(allocate_zeroed, calloc, MAX(size, 1), 1);
        large_block_count += block != NULL;
        if (!supplier) tuning_note_allocated(block, 0);  // It may never be filled.
        grow_population(weight_of(block));
        return tell_allocated(SPACE_PLAIN, block, size);
    }
    void *block = memory_allocate(size);
    return block ? memset(block, 0, size) : NULL;
}

static void *resize_large(void *block, size_t size) {
    if (size > PTRDIFF_MAX / 2) return NULL;
    ssize_t old_weight = weight_of(block);
    void *moved = SUPPLY(resize, realloc, block, MAX(size, 1));
    if (!moved) return NULL;
    tell_freed(SPACE_PLAIN, block);
    if (!supplier) tuning_note_allocated(moved, size);
    grow_population(weight_of(moved) - old_weight);
    return tell_allocated(SPACE_PLAIN, moved, size);
}

void *memory_resize(void *block, size_t size) {
    if (!block) return memory_allocate(size);
    const Page *page = page_of(block);
    if (!page) return resize_large(block, size);
    size_t old_size = page->block_size;
    bool fits = size <= old_size;
    if (fits && size >= old_size - old_size / 4) return block;
    void *moved = memory_allocate(size);
    if (!moved) return fits ? block : NULL;
    memcpy(moved, block, MIN(size, old_size));
    memory_free(block);
    return moved;
}
