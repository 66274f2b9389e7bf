// One region is reserved, low enough that a 32-bit displacement reaches the interpreter's own functions. It bounds how
// much code there can be. Freed pieces are kept in order of address and joined to their neighbours.
#include "jit/code_memory.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/vector.h"

enum { REGION_SIZE = 128 << 20, PIECE_ALIGNMENT = 64 };

#ifndef MAP_32BIT
#define MAP_32BIT 0
#endif

typedef struct {
    char *start;
    size_t size;
} Piece;

static VECTOR(Piece) free_pieces;

static void reserve_region(void) {
    static bool was_tried;
    if (was_tried) return;
    was_tried = true;
    char *region = mmap(NULL, REGION_SIZE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_32BIT, -1, 0);
    if (region != MAP_FAILED) code_memory_free(region, REGION_SIZE);
}

void *code_memory_allocate(size_t size) {
    reserve_region();
    size = ALIGN_UP(size, PIECE_ALIGNMENT);
    VECTOR_EACH(piece, &free_pieces) {
        if (piece->size < size) continue;
        piece->start += size;
        piece->size -= size;
        return piece->start - size;
    }
    return NULL;
}

// Other threads may be in the middle of code on these pages, but none can run it without the global lock.
bool code_memory_install(void *place, const void *bytes, size_t size) {
    size_t page_size = (size_t)sysconf(_SC_PAGESIZE);
    char *first = (char *)((uintptr_t)place & ~(page_size - 1));
    size_t length = (size_t)((char *)place + size - first);
    if (mprotect(first, length, PROT_READ | PROT_WRITE) != 0) return false;
    memcpy(place, bytes, size);
    return mprotect(first, length, PROT_READ | PROT_EXEC) == 0;
}

// If there is no memory to note the piece in, it is lost.
void code_memory_free(void *place, size_t size) {
    Piece freed = {place, ALIGN_UP(size, PIECE_ALIGNMENT)};
    if (!vector_reserve(&free_pieces, 1)) return;
    Piece *pieces = free_pieces.items;
    size_t after = 0;
    while (after < free_pieces.count && pieces[after].start <= freed.start) after++;
    size_t before = after;
    if (before > 0 && pieces[before - 1].start + pieces[before - 1].size == freed.start) {
        before--;
        freed = (Piece){pieces[before].start, pieces[before].size + freed.size};
    }
    if (after < free_pieces.count && freed.start + freed.size == pieces[after].start) {
        freed.size += pieces[after++].size;
    }
    memmove(pieces + before + 1, pieces + after, (free_pieces.count - after) * sizeof(Piece));
    free_pieces.count += before + 1 - after;
    pieces[before] = freed;
}
