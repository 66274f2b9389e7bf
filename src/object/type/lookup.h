// Finding a name in a type's MRO, through a global cache keyed by the type's version.
#pragma once
#include "object/attribute.h"

typedef struct {
    uint32_t version;
    uint32_t after;  // For super, the version of the class that the search starts after; otherwise zero.
    Value name;
    Value *cell;  // NULL if no class has the name.
} LookupEntry;

enum { LOOKUP_CACHE_SIZE = 4096 };
extern LookupEntry lookup_cache[LOOKUP_CACHE_SIZE];

ALWAYS_INLINE LookupEntry *lookup_entry(uint32_t version, uint32_t after, Value name) {
    return &lookup_cache[resolution_index(version, after, name) % LOOKUP_CACHE_SIZE];
}

ALWAYS_INLINE bool lookup_matches(const LookupEntry *entry, uint32_t version, uint32_t after, Value name) {
    return resolution_key(entry->version, entry->after) == resolution_key(version, after) && same(entry->name, name);
}

// type_lookup, for a name that is known to be interned.
ALWAYS_INLINE Value type_lookup_name(Type *type, Value name) {
    const LookupEntry *entry = lookup_entry(type->version, 0, name);
    bool is_hit = lookup_matches(entry, type->version, 0, name);
    const Value *cell = LIKELY(is_hit) ? entry->cell : type_lookup_cell(type, name);
    return cell ? *cell : VALUE_EMPTY;
}

// Where the MRO holds the str `name`, or NULL; without the cache.
Value *type_search_mro(Type *type, Value name);

bool static_type_prepare_quietly(Type *type);

// Whether the type's MRO can be searched, which makes it for a static type. A class has none while its metaclass is
// working it out, or once the collector has cleared it. Every class in an MRO has its dict.
ALWAYS_INLINE bool type_has_mro(Type *type) {
    return LIKELY(!is_empty(type->mro)) || (!(type->flags & TYPE_HEAP) && static_type_prepare_quietly(type));
}

// Takes the version from every class: for a change to a class that others' caches cannot be told of.
void types_modified_all(void);
