// A hash table from non-zero words, such as addresses, to pointers. It takes its memory from malloc, so code that
// watches the heap can use it. A zeroed AddressMap is an empty one.
#pragma once
#include "base/attributes.h"

typedef struct {
    uintptr_t key;  // Zero in a free entry.
    void *value;
} AddressEntry;

typedef struct {
    AddressEntry *entries;
    size_t count, capacity;
} AddressMap;

// NULL if the key is absent.
void *address_map_find(const AddressMap *map, uintptr_t key);
// Adds a key that is absent. False if memory ran out.
bool address_map_add(AddressMap *map, uintptr_t key, void *value);
// Gives what the key had, or NULL.
void *address_map_remove(AddressMap *map, uintptr_t key);
// Leaves the map empty. The values are the caller's to free.
void address_map_free(AddressMap *map);

// Loops with `entry` pointing at each entry in use. The body must not add or remove any.
#define ADDRESS_MAP_EACH(entry, map)                                                                             \
    for (AddressEntry *entry = (map)->entries; (entry) && (entry) < (map)->entries + (map)->capacity; (entry)++) \
        if ((entry)->key)
