// An arena is a list of zeroed blocks, of which only the newest still has room. Each block is half as large
// as all before it, up to a limit, so a small job touches little memory and a large one rarely allocates.
#include "base/arena.h"

#include <stdlib.h>
#include <string.h>

struct ArenaBlock {
    ArenaBlock *older;
    _Alignas(ARENA_ALIGNMENT) char data[];
};

enum { SMALLEST_BLOCK = 1024, LARGEST_BLOCK = 64 * 1024, GROWTH_SHARE = 2 };

void *arena_allocate_slowly(Arena *arena, size_t size) {
    if (size > PTRDIFF_MAX - LARGEST_BLOCK) return NULL;
    size = ALIGN_UP(size, ARENA_ALIGNMENT);
    size_t usual =
        MIN(MAX(ALIGN_UP(arena->total / GROWTH_SHARE, ARENA_ALIGNMENT), (size_t)SMALLEST_BLOCK), (size_t)LARGEST_BLOCK);
    // A large request gets a block to itself, so the room left in the current one is not lost.
    bool is_large = size > usual / 4;
    size_t capacity = is_large ? size : usual;
    ArenaBlock *block = calloc(1, sizeof(ArenaBlock) + capacity);
    if (!block) return NULL;
    block->older = arena->blocks;
    arena->blocks = block;
    arena->total += capacity;
    if (!is_large) {
        arena->next = block->data + size;
        arena->limit = block->data + capacity;
    }
    return block->data;
}

void *arena_allocate_array(Arena *arena, size_t count, size_t item_size) {
    size_t size;
    if (__builtin_mul_overflow(count, item_size, &size)) return NULL;
    return arena_allocate(arena, size);
}

void *arena_copy(Arena *arena, const void *data, size_t size) {
    void *copy = arena_allocate(arena, size + 1);
    if (copy && size > 0) memcpy(copy, data, size);
    return copy;
}

void arena_free(Arena *arena) {
    for (ArenaBlock *block = arena->blocks; block;) {
        ArenaBlock *older = block->older;
        free(block);
        block = older;
    }
    *arena = (Arena){0};
}
