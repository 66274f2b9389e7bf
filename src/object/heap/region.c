// The region is not reserved: it starts in the empty middle of the address space and is mapped as it grows, as is
// the table of pages just below it. So it takes no more of RLIMIT_AS than it uses. If it ever meets another
// mapping it stops growing, and the heap goes to malloc.
//
// Under a limit on address space, pages that are given back are unmapped too, so that malloc can have their share. The
// system places mappings from one end of the address space, and under such a limit never gets as far as these holes.
#include "object/heap/region.h"

#include <malloc.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include "object/heap/tuning.h"

enum {
    GROWTH_BYTES = 2 << 20,  // The size of a huge page.
    TABLE_GROWTH_BYTES = 64 << 10,
    HUGE_PAGES_FROM = 32 << 20,            // Below this size, a huge page would waste too great a share of memory.
    RESERVE_BYTES = 3 * GROWTH_BYTES / 4,  // Too little for the region to take, so it goes to malloc, for any size.
    TRIM_SHARE = 16,
    FIRST_TRIM = (3 << 20) / PAGE_BYTES,
    LEAST_SPARE_LIMIT = (4 << 20) / PAGE_BYTES,
    GREATEST_SPARE_LIMIT = (64 << 20) / PAGE_BYTES,
};
#define REGION_LIMIT ((size_t)1 << 40)
#define TABLE_LIMIT (REGION_LIMIT / PAGE_BYTES * sizeof(Page))

static struct {
    size_t table_size;
    uint32_t frontier;
    uint32_t spare, returned;  // Lists.
    uint32_t spare_count, used_count;
    // Rises each time a returned page is needed again, so that a program whose size swings stops paying for faults.
    uint32_t spare_limit;
    uint32_t next_trim;  // A value of the frontier.
    bool has_holes;      // Whether a returned page may be unmapped.
    void *reserve;       // Address space that is never touched; or NULL.
} region = {.frontier = NO_PAGE + 1, .spare_limit = LEAST_SPARE_LIMIT, .next_trim = FIRST_TRIM};

uintptr_t region_size;

void page_list_push(uint32_t *list, Page *page) {
    page->previous = NO_PAGE;
    page->next = *list;
    if (*list != NO_PAGE) page_at(*list)->previous = page_number(page);
    *list = page_number(page);
}

void page_list_remove(uint32_t *list, Page *page) {
    *(page->previous == NO_PAGE ? list : &page_at(page->previous)->next) = page->next;
    if (page->next != NO_PAGE) page_at(page->next)->previous = page->previous;
}

uint32_t region_frontier(void) { return region.frontier; }

static void *map(void *address, size_t size, int flags) {
    void *mapped = mmap(address, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | flags, -1, 0);
    return mapped == MAP_FAILED ? NULL : mapped;
}

static bool map_at(uintptr_t address, size_t size) {
    void *mapped = map((void *)address, size, 0);
    if (mapped == (void *)address) return true;
    if (mapped) munmap(mapped, size);
    return false;
}

static void secure_reserve(void) {
    if (!region.reserve) region.reserve = map(NULL, RESERVE_BYTES, 0);
}

void region_spend_reserve(void) {
    if (region.reserve) munmap(region.reserve, RESERVE_BYTES);
    region.reserve = NULL;
    tuning_become_frugal();
}

// The stack is near the top of the address space, and its address is random, so the region's is too.
static void choose_place(void) {
    heap.start = ALIGN_UP((uintptr_t)__builtin_frame_address(0) / 2, GROWTH_BYTES);
    heap.pages = (Page *)(heap.start - TABLE_LIMIT);
}

static bool region_grow(void) {
    if (heap.size == 0) choose_place();
    if (heap.size == REGION_LIMIT) return false;
    if ((heap.size + GROWTH_BYTES) / PAGE_BYTES * sizeof(Page) > region.table_size) {
        if (!map_at((uintptr_t)heap.pages + region.table_size, TABLE_GROWTH_BYTES)) return false;
        region.table_size += TABLE_GROWTH_BYTES;
    }
    uintptr_t end = heap.start + heap.size;
    if (!map_at(end, GROWTH_BYTES)) return false;
    // Start-up alone fills most of the first, and one fault for it is a tenth of a short program's time less.
    if (heap.size == 0 || heap.size >= HUGE_PAGES_FROM) madvise((void *)end, GROWTH_BYTES, MADV_HUGEPAGE);
    region_size = heap.size += GROWTH_BYTES;
    secure_reserve();
    return true;
}

// What malloc holds free is of no use to small objects. So each time that they have grown by a share, it is given back.
static void trim_large_blocks(void) {
    malloc_trim(0);
    region.next_trim += region.next_trim / TRIM_SHARE;
}

Page *region_take_page(void) {
    Page *page;
    if (region.spare != NO_PAGE) {
        page = page_at(region.spare);
        page_list_remove(&region.spare, page);
        region.spare_count--;
    } else if (region.returned != NO_PAGE) {
        page = page_at(region.returned);
        if (region.has_holes && !map(page_memory(page), PAGE_BYTES, MAP_FIXED)) return NULL;
        page_list_remove(&region.returned, page);
        region.spare_limit = MIN(region.spare_limit + 2, GREATEST_SPARE_LIMIT);
    } else {
        if (region.frontier >= heap.size / PAGE_BYTES && !region_grow()) return NULL;
        page = page_at(region.frontier++);
        if (region.frontier == region.next_trim) trim_large_blocks();
    }
    region.used_count++;
    return page;
}

static bool is_limited(int resource) {
    struct rlimit limit;
    return getrlimit(resource, &limit) == 0 && limit.rlim_cur < REGION_LIMIT;
}

bool address_space_is_limited(void) { return is_limited(RLIMIT_AS) || is_limited(RLIMIT_DATA); }

// The system would round the size up to its own pages. Where those are larger than ours, that would wipe a neighbour.
static void give_back(void *memory, size_t size) {
    uintptr_t mask = (uintptr_t)getpagesize() - 1;
    uintptr_t start = ((uintptr_t)memory + mask) & ~mask, end = ((uintptr_t)memory + size) & ~mask;
    if (start >= end) return;
    if (!region.has_holes || munmap((void *)start, end - start) != 0) {
        madvise((void *)start, end - start, MADV_DONTNEED);
    }
}

// Goes by address, from the top, so that neighbours are returned in one call.
static void return_spare_pages(uint32_t kept) {
    // A hole is filled a page at a time, which the system can do only if its own pages are no larger.
    if (getpagesize() <= PAGE_BYTES && address_space_is_limited()) region.has_holes = true;
    uint32_t number = region.frontier - 1;
    while (region.spare_count > kept) {
        while (page_at(number)->state != PAGE_SPARE) number--;
        size_t run = 0;
        for (; region.spare_count > kept && page_at(number)->state == PAGE_SPARE; number--, run++) {
            page_list_remove(&region.spare, page_at(number));
            page_list_push(&region.returned, page_at(number));
            page_at(number)->state = PAGE_RETURNED;
            region.spare_count--;
        }
        give_back(page_memory(page_at(number + 1)), run * PAGE_BYTES);
    }
    secure_reserve();
}

void region_give_page(Page *page) {
    page->state = PAGE_SPARE;
    page_list_push(&region.spare, page);
    region.used_count--;
    uint32_t limit = MAX(region.spare_limit, region.used_count / 2);
    if (++region.spare_count > limit) return_spare_pages(limit / 2);
}
