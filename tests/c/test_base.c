#include "base/address_map.h"
#include "base/arena.h"
#include "base/buffer.h"
#include "base/utf8.h"
#include "base/vector.h"
#include "test.h"

enum { MANY = 10000 };

TEST(arena_allocations_are_zeroed_aligned_and_apart) {
    SCOPED_ARENA Arena arena = {0};
    for (size_t size = 1; size < MANY; size += 37) {
        char *memory = arena_allocate(&arena, size);
        CHECK((uintptr_t)memory % ARENA_ALIGNMENT == 0);
        CHECK(memory[0] == 0 && memory[size - 1] == 0);
        memset(memory, 'x', size);
    }
}

TEST(arena_refuses_an_array_whose_size_overflows) {
    SCOPED_ARENA Arena arena = {0};
    CHECK(arena_allocate_array(&arena, SIZE_MAX / 2 + 2, 2) == NULL);
}

TEST(vector_keeps_its_items_as_it_grows) {
    SCOPED_VECTOR VECTOR(int) numbers = {0};
    for (int i = 0; i < MANY; i++) CHECK(vector_push(&numbers, i));
    for (int i = MANY - 1; i >= 0; i--) CHECK(vector_pop(&numbers) == i);
}

TEST(buffer_joins_text_numbers_and_code_points) {
    SCOPED_BUFFER Buffer text = {0};
    CHECK(strcmp(buffer_text(&text), "") == 0);
    buffer_format(&text, "%d ", 3);
    buffer_append_code_point(&text, U'용');
    buffer_append_repeated(&text, '!', 2);
    CHECK(strcmp(buffer_text(&text), "3 용!!") == 0);
}

TEST(buffer_remembers_a_failure) {
    SCOPED_BUFFER Buffer text = {0};
    CHECK(!buffer_reserve(&text, SIZE_MAX));
    buffer_append_text(&text, "more");
    CHECK(text.failed);
}

TEST(utf8_round_trips_every_code_point_but_surrogates) {
    for (uint32_t code_point = 0; code_point <= 0x10FFFF; code_point++) {
        char bytes[UTF8_MAX_LENGTH];
        uint32_t decoded = 0;
        size_t length = utf8_encode(code_point, bytes);
        size_t taken = utf8_decode(bytes, length, &decoded);
        bool is_surrogate = code_point >= 0xD800 && code_point <= 0xDFFF;
        CHECK(is_surrogate ? taken == 0 : taken == length && decoded == code_point);
    }
}

TEST(utf8_refuses_overlong_and_truncated_sequences) {
    CHECK(utf8_valid_prefix("a\xC0\x80", 3) == 1);
    CHECK(utf8_valid_prefix("a\xEC\x9A", 3) == 1);
}

TEST(an_address_map_keeps_what_was_not_removed) {
    enum { COUNT = 1000, STRIDE = 4096 };
    static int values[COUNT];
    AddressMap map = {0};
    for (uintptr_t i = 0; i < COUNT; i++) CHECK(address_map_add(&map, (i + 1) * STRIDE, &values[i]));
    for (uintptr_t i = 0; i < COUNT; i += 3) CHECK(address_map_remove(&map, (i + 1) * STRIDE) == &values[i]);
    for (uintptr_t i = 0; i < COUNT; i++) {
        CHECK(address_map_find(&map, (i + 1) * STRIDE) == (i % 3 ? &values[i] : NULL));
    }
    address_map_free(&map);
}
