// Arenas: many small allocations that are all freed together. A zeroed Arena is an empty one.
#pragma once
#include "base/attributes.h"

typedef struct ArenaBlock ArenaBlock;

typedef struct Arena {
    char *next;  // The unused part of the newest block is [next, limit).
    char *limit;
    ArenaBlock *blocks;
    size_t total;  // Bytes in all blocks.
} Arena;

enum { ARENA_ALIGNMENT = 8 };

void *arena_allocate_slowly(Arena *arena, size_t size);

// `size` bytes of zeros, aligned for pointers and doubles; NULL when memory runs out.
static inline void *arena_allocate(Arena *arena, size_t size) {
    // Both ends of the unused part are aligned, so rounding up cannot pass the limit.
    if (UNLIKELY(size >= (uintptr_t)arena->limit - (uintptr_t)arena->next)) {
        return arena_allocate_slowly(arena, size);
    }
    void *memory = arena->next;
    arena->next += ALIGN_UP(size, ARENA_ALIGNMENT);
    return memory;
}

// Like arena_allocate, and also NULL if the product overflows.
void *arena_allocate_array(Arena *arena, size_t count, size_t item_size);
// A copy of `size` bytes with a NUL after them; NULL when memory runs out.
void *arena_copy(Arena *arena, const void *data, size_t size);
// Frees every allocation and leaves the arena empty.
void arena_free(Arena *arena);

#define ARENA_NEW(arena, Type) ((Type *)arena_allocate(arena, sizeof(Type)))
#define ARENA_ARRAY(arena, Type, count) ((Type *)arena_allocate_array(arena, count, sizeof(Type)))
// `SCOPED_ARENA Arena arena = {0};` is freed when its scope ends.
#define SCOPED_ARENA __attribute__((cleanup(arena_free)))
