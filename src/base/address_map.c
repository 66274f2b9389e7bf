// Linear probing, at most half full. Removal moves later entries back into the gap, so there are no tombstones.
#include "base/address_map.h"

#include <stdlib.h>

enum { FIRST_CAPACITY = 4, MIXED_BITS = 32 };

static size_t home_of(const AddressMap *map, uintptr_t key) {
    return (key * GOLDEN_MULTIPLIER >> MIXED_BITS) & (map->capacity - 1);
}

// The entry of `key`, or the free one where it would go.
static AddressEntry *probe(const AddressMap *map, uintptr_t key) {
    size_t index = home_of(map, key);
    while (map->entries[index].key && map->entries[index].key != key) index = (index + 1) & (map->capacity - 1);
    return &map->entries[index];
}

void *address_map_find(const AddressMap *map, uintptr_t key) { return map->count ? probe(map, key)->value : NULL; }

static bool grow(AddressMap *map) {
    AddressMap larger = {.count = map->count, .capacity = MAX(map->capacity * 2, FIRST_CAPACITY)};
    larger.entries = calloc(larger.capacity, sizeof(AddressEntry));
    if (!larger.entries) return false;
    ADDRESS_MAP_EACH(entry, map) * probe(&larger, entry->key) = *entry;
    free(map->entries);
    *map = larger;
    return true;
}

bool address_map_add(AddressMap *map, uintptr_t key, void *value) {
    if (map->count * 2 >= map->capacity && !grow(map)) return false;
    *probe(map, key) = (AddressEntry){key, value};
    map->count++;
    return true;
}

void *address_map_remove(AddressMap *map, uintptr_t key) {
    AddressEntry *found = map->count ? probe(map, key) : NULL;
    if (!found || !found->key) return NULL;
    void *value = found->value;
    size_t mask = map->capacity - 1, gap = found - map->entries;
    for (size_t index = (gap + 1) & mask; map->entries[index].key; index = (index + 1) & mask) {
        size_t displacement = (index - home_of(map, map->entries[index].key)) & mask;
        if (displacement < ((index - gap) & mask)) continue;
        map->entries[gap] = map->entries[index];
        gap = index;
    }
    map->entries[gap] = (AddressEntry){0};
    map->count--;
    return value;
}

void address_map_free(AddressMap *map) {
    free(map->entries);
    *map = (AddressMap){0};
}
