#include <string.h>

#include "object/heap.h"
#include "object/heap/census.h"
#include "test.h"

enum { MANY = 50000 };
static unsigned char *blocks[MANY];

static size_t size_for(size_t index) { return index * 7 % (2 * HEAP_LARGEST_SMALL); }

static bool is_filled_with(const unsigned char *block, size_t size, unsigned char byte) {
    for (size_t i = 0; i < size; i++) {
        if (block[i] != byte) return false;
    }
    return true;
}

static void fill_block(size_t index) {
    blocks[index] = memory_allocate(size_for(index));
    memset(blocks[index], (unsigned char)index, size_for(index));
}

TEST(blocks_never_overlap_as_pages_are_reused) {
    size_t before = heap_block_count();
    for (size_t i = 0; i < MANY; i++) fill_block(i);
    for (size_t i = 0; i < MANY; i += 3) memory_free(blocks[i]);
    for (size_t i = 0; i < MANY; i += 3) fill_block(i);
    CHECK(heap_block_count() == before + MANY);
    size_t intact = 0;
    for (size_t i = 0; i < MANY; i++) {
        intact += is_filled_with(blocks[i], size_for(i), (unsigned char)i);
        memory_free(blocks[i]);
    }
    CHECK(intact == MANY);
    CHECK(heap_block_count() == before);
}

TEST(emptied_pages_serve_another_size) {
    enum { SMALL = 64, LARGE = 128 };
    for (size_t i = 0; i < MANY; i++) blocks[i] = memory_allocate(LARGE);
    for (size_t i = 0; i < MANY; i++) memory_free(blocks[i]);
    uint32_t frontier = region_frontier();
    for (size_t i = 0; i < MANY; i++) blocks[i] = memory_allocate(SMALL);
    CHECK(region_frontier() == frontier);
    for (size_t i = 0; i < MANY; i++) memory_free(blocks[i]);
}

TEST(resizing_keeps_the_contents_across_the_largest_small_size) {
    enum { KEPT = 24, MARK = 0x5A };
    unsigned char *block = memset(memory_allocate(KEPT), MARK, KEPT);
    const size_t sizes[] = {HEAP_LARGEST_SMALL, KEPT, HEAP_LARGEST_SMALL + 1, MANY, KEPT};
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        block = memory_resize(block, sizes[i]);
        CHECK(is_filled_with(block, KEPT, MARK));
    }
    memory_free(block);
}

TEST(zeroed_memory_is_zero_even_if_it_was_used) {
    memory_free(memset(memory_allocate(HEAP_LARGEST_SMALL), 1, HEAP_LARGEST_SMALL));
    unsigned char *block = memory_allocate_zeroed(HEAP_LARGEST_SMALL);
    CHECK(is_filled_with(block, HEAP_LARGEST_SMALL, 0));
    memory_free(block);
}

TEST(an_absurd_size_is_refused) {
    CHECK(!memory_allocate(SIZE_MAX));
    CHECK(!heap_allocate(SPACE_COLLECTED, SIZE_MAX - 1));
}

static void count_object(void *count, Object *object) { ++*(size_t *)count; }

static size_t young_count(void) {
    size_t count = 0;
    heap_walk(ONLY(GENERATION_YOUNG), count_object, &count);
    return count;
}

TEST(a_walk_finds_the_living_objects_and_no_others) {
    static Type type;
    for (Space space = SPACE_COLLECTED; space < SPACE_COUNT; space++) {
        size_t before = young_count();
        for (size_t i = 0; i < MANY; i++) blocks[i] = object_allocate(space, &type, sizeof(Object) + size_for(i));
        for (size_t i = 0; i < MANY; i += 2) object_deallocate(space, blocks[i]);
        CHECK(young_count() == before + MANY / 2);
        for (size_t i = 1; i < MANY; i += 2) object_deallocate(space, blocks[i]);
        CHECK(young_count() == before);
    }
}
