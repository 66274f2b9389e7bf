// The region from which pages are cut, and the pages that hold nothing.
#pragma once
#include "object/heap.h"

enum { PAGE_BYTES = 1 << HEAP_PAGE_SHIFT, NO_PAGE = 0 };

typedef enum {
    PAGE_RETURNED,  // Empty, and its memory is the system's.
    PAGE_SPARE,     // Empty.
    PAGE_CURRENT,   // Its size class allocates from it.
    PAGE_FULL,      // Too few of its blocks are free to be worth coming back for.
    PAGE_USABLE,    // Waiting to become current.
} PageState;

ALWAYS_INLINE Page *page_at(uint32_t number) { return &heap.pages[number]; }
ALWAYS_INLINE uint32_t page_number(const Page *page) { return (uint32_t)(page - heap.pages); }
ALWAYS_INLINE char *page_memory(const Page *page) {
    return (char *)heap.start + (size_t)page_number(page) * PAGE_BYTES;
}

// The same as `heap.size`, except that an observer makes that zero, to send every free down the slow path.
extern uintptr_t region_size;

// The page that holds `address`, or NULL if that lies outside the region.
ALWAYS_INLINE Page *page_of(const void *address) {
    uintptr_t offset = (uintptr_t)address - heap.start;
    return offset < region_size ? &heap.pages[offset >> HEAP_PAGE_SHIFT] : NULL;
}

// A list of pages is the number of its first.
void page_list_push(uint32_t *list, Page *page);
void page_list_remove(uint32_t *list, Page *page);

// An empty page, or NULL if the region cannot grow.
Page *region_take_page(void);
void region_give_page(Page *page);
// Pages from this number on have never been used.
uint32_t region_frontier(void);
bool address_space_is_limited(void);
// Frees some address space that was kept back, so that a program that has run out can still handle its MemoryError.
void region_spend_reserve(void);
