// A small program is left with malloc's defaults, which spend the least memory. One whose size swings, or that has
// grown large, keeps what it frees for the next time and takes huge pages, each of which spares hundreds of faults.
#include "object/heap/tuning.h"

#include <malloc.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#include "object/heap/region.h"

enum {
    HUGE_PAGE = 2 << 20,
    SWINGING_FROM = 4 << 20,        // Bytes freed so far.
    HUGE_PAGES_FROM = 6 << 20,      // Bytes by which malloc's own heap has grown.
    LARGEST_KEPT_BLOCK = 32 << 20,  // As malloc would set for itself, once it had freed such a block.
};

static bool keeps_freed_memory;

void tuning_become_frugal(void) {
    enum { MALLOC_DEFAULT = 128 << 10 };
    if (!keeps_freed_memory || !address_space_is_limited()) return;
    keeps_freed_memory = false;
    mallopt(M_TRIM_THRESHOLD, MALLOC_DEFAULT);
    mallopt(M_TOP_PAD, MALLOC_DEFAULT);
    mallopt(M_MMAP_THRESHOLD, MALLOC_DEFAULT);
    malloc_trim(0);
}

// Each trim makes a system call for every hole in malloc's heap, even those that the last one gave back.
void tuning_trim(void) {
    enum { REST_PER_WORK = 20 };
    static clock_t last_start, last_end;
    clock_t now = clock();  // In a forked child it starts again.
    if (now >= last_end && now - last_end < (last_end - last_start) * REST_PER_WORK) return;
    malloc_trim(0);
    last_start = now;
    last_end = clock();
}

static void keep_freed_memory(void) {
    if (keeps_freed_memory || address_space_is_limited()) return;
    keeps_freed_memory = true;
    mallopt(M_MMAP_THRESHOLD, LARGEST_KEPT_BLOCK);
    mallopt(M_TRIM_THRESHOLD, 2 * LARGEST_KEPT_BLOCK);
    mallopt(M_TOP_PAD, 2 * HUGE_PAGE);
}

static void ask_for_huge_pages(uintptr_t start, uintptr_t end) {
    uintptr_t first = start & ~((uintptr_t)getpagesize() - 1);
    madvise((void *)first, end - first, MADV_HUGEPAGE);
}

// The padding leaves whole huge pages untouched at the top, each time that it moves.
static void follow_malloc_heap(void) {
    static uintptr_t advised_to;
    uintptr_t top = (uintptr_t)sbrk(0);
    if (!advised_to) advised_to = top + HUGE_PAGES_FROM;
    if (top <= advised_to) return;
    keep_freed_memory();
    ask_for_huge_pages(advised_to, top);
    advised_to = top;
}

void tuning_note_allocated(void *block, size_t filled) {
    // The advice covers the block's whole mapping, since one that it had split could not be moved by realloc.
    if (filled >= 2 * (size_t)HUGE_PAGE) {
        ask_for_huge_pages((uintptr_t)block, (uintptr_t)block + malloc_usable_size(block));
    }
    follow_malloc_heap();
}

void tuning_note_freed(size_t size) {
    static size_t freed;
    if (freed < SWINGING_FROM && (freed += size) >= SWINGING_FROM) keep_freed_memory();
}
