// The wrapper that functools.lru_cache puts around a function.
//
// An unbounded cache is a dict from keys to results. A bounded one maps keys to Entries, which also form a ring from
// the least to the most recently used. The ring owns nothing, and an Entry leaves it as it dies; so the ring stays
// sound whatever the function, or a key's __eq__, does to the cache meanwhile.
#include "modules/functools/functools.h"
#include "object/dict.h"
#include "object/int.h"
#include "object/name.h"
#include "object/str.h"
#include "object/type/calling.h"

typedef struct Link {
    struct Link *older, *newer;
} Link;

typedef struct {
    Object header;
    Link link;
    Hash hash;
    Value key, result;
} Entry;

enum { UNBOUNDED = -1 };

typedef struct {
    Object header;
    Value function, entries, info_type, dict;
    Link ring;  // Lies between the newest entry and the oldest.
    ssize_t limit, hits, misses;
    bool is_typed;
} Cache;

static Cache *as_cache(Value v) { return AS(Cache, v); }

// The ring

static void link_remove(Link *link) {
    link->older->newer = link->newer;
    link->newer->older = link->older;
    *link = (Link){link, link};
}

static void link_as_newest(Cache *cache, Link *link) {
    *link = (Link){cache->ring.older, &cache->ring};
    link->older->newer = link;
    cache->ring.older = link;
}

static void entry_destroy(Object *self) { link_remove(&((Entry *)self)->link); }
static void cache_destroy(Object *self) { link_remove(&((Cache *)self)->ring); }

static TypeTable entry_table = {.fields = FIELDS(Entry, key, result), .destroy = entry_destroy};
STATIC_TYPE(lru_entry_type, .name = "functools._lru_list_elem", .basic_size = sizeof(Entry), .flags = TYPE_COLLECTED,
            .table = &entry_table);

// Calls

// The arguments, then a mark and the keywords with their values, then all their types if those matter.
static Value make_key(Thread *t, const Cache *cache, const Value *values, size_t count, Value names) {
    static Object keyword_mark = STATIC_HEADER(&object_type);
    size_t keyword_count = keyword_count_of(names);
    if (!cache->is_typed && keyword_count == 0) {
        bool is_own_key = count == 1 && (is_exact_int(values[0]) || is_exact_str(values[0]));
        return is_own_key ? retain(values[0]) : tuple_from_values(t, values, count);
    }
    size_t type_count = cache->is_typed ? count + keyword_count : 0;
    Value key = TRY(tuple_new(t, count + (keyword_count > 0) + 2 * keyword_count + type_count));
    Value *next = tuple_items(key);
    for (size_t i = 0; i < count; i++) *next++ = retain(values[i]);
    if (keyword_count > 0) *next++ = retain(value_of(&keyword_mark));
    for (size_t i = 0; i < keyword_count; i++) {
        *next++ = retain(tuple_items(names)[i]);
        *next++ = retain(values[count + i]);
    }
    for (size_t i = 0; i < type_count; i++) *next++ = retain(value_of(type_of(values[i])));
    return key;
}

static Value evict_oldest(Thread *t, Cache *cache) {
    Link *link = cache->ring.newer;
    Entry *entry = (Entry *)((char *)link - offsetof(Entry, link));
    if (link == &cache->ring || entry->header.count <= 0) return VALUE_NONE;
    OWNED Value key = retain(entry->key);
    link_remove(link);
    TRY_DISCARD(dict_pop_hashed(t, cache->entries, key, entry->hash));
    return VALUE_NONE;
}

static Value remember(Thread *t, Cache *cache, Value key, Hash hash, Value result) {
    if (cache->limit == UNBOUNDED) return dict_set_hashed(t, cache->entries, key, hash, result);
    // The function may have made the same call itself.
    if (!is_empty(TRY(dict_find_hashed(t, cache->entries, key, hash)))) return VALUE_NONE;
    if (dict_length(cache->entries) >= cache->limit) TRY(evict_oldest(t, cache));
    Entry *entry = TRY_ALLOCATE(t, object_allocate(SPACE_COLLECTED, &lru_entry_type, sizeof(Entry)));
    OWNED Value held = value_of(entry);
    entry->hash = hash;
    entry->key = retain(key);
    entry->result = retain(result);
    link_as_newest(cache, &entry->link);
    return dict_set_hashed(t, cache->entries, key, hash, held);
}

static Value recall(Cache *cache, Value found) {
    cache->hits++;
    if (cache->limit == UNBOUNDED) return retain(found);
    Entry *entry = AS(Entry, found);
    link_remove(&entry->link);
    link_as_newest(cache, &entry->link);
    return retain(entry->result);
}

static Value cache_call(Thread *t, Value self, const Value *values, size_t count, Value names) {
    Cache *cache = as_cache(self);
    if (cache->limit == 0) {
        cache->misses++;
        return call_vector(t, cache->function, values, count, names);
    }
    OWNED Value key = TRY(make_key(t, cache, values, count, names));
    Hash hash;
    TRY(hash_of(t, key, &hash));
    Value found = TRY(dict_find_hashed(t, cache->entries, key, hash));
    if (!is_empty(found)) return recall(cache, found);
    cache->misses++;
    OWNED Value result = TRY(call_vector(t, cache->function, values, count, names));
    TRY(remember(t, cache, key, hash, result));
    return take(&result);
}

// The type

static Value cache_new(Thread *t, Value type, const Arg *args) {
    if (!is_callable(args[0].value)) return raise_error(t, &type_error_type, "the first argument must be callable");
    ssize_t limit = UNBOUNDED;
    if (!is_none(args[1].value)) {
        if (!has_index(args[1].value)) return raise_error(t, &type_error_type, "maxsize should be integer or None");
        TRY(index_to_size(t, args[1].value, &overflow_error_type, &limit));
        limit = MAX(limit, 0);
    }
    OWNED Value entries = TRY(dict_new(t));
    Cache *cache = as_cache(TRY(object_new(t, as_type(type), 0)));
    cache->function = retain(args[0].value);
    cache->entries = take(&entries);
    cache->info_type = retain(args[3].value);
    cache->ring = (Link){&cache->ring, &cache->ring};
    cache->limit = limit;
    cache->is_typed = args[2].flag;
    return value_of(cache);
}

static Value cache_get(Thread *t, Value self, Value instance, Value owner) {
    return is_given(instance) ? bound_method_new(t, self, instance) : retain(self);
}

static Value cache_info(Thread *t, Value self, const Arg *args) {
    const Cache *cache = as_cache(self);
    OWNED Value limit = cache->limit == UNBOUNDED ? VALUE_NONE : TRY(int_from(t, cache->limit));
    return CALL(t, cache->info_type, small_int(cache->hits), small_int(cache->misses), limit,
                small_int(dict_length(cache->entries)));
}

static Value cache_clear(Thread *t, Value self, const Arg *args) {
    Cache *cache = as_cache(self);
    cache->hits = cache->misses = 0;
    link_remove(&cache->ring);
    return dict_clear(t, cache->entries);
}

static Value cache_reduce(Thread *t, Value self, const Arg *args) { return attribute_get(t, self, NAME(__qualname__)); }
static Value cache_copy(Thread *t, Value self, const Arg *args) { return retain(self); }

static const Method cache_methods[] = {
    {"cache_info($self, /)", cache_info, "Give the counts of hits and misses, the limit and the current size."},
    {"cache_clear($self, /)", cache_clear, "Forget every result, and the counts."},
    {"__reduce__($self, /)", cache_reduce, "Give the name by which pickle finds the function again."},
    {"__copy__($self, /)", cache_copy, "Give the function itself."},
    {"__deepcopy__($self, memo, /)", cache_copy, "Give the function itself."},
    {0},
};

static const Getter cache_getters[] = {
    {"__dict__", object_get_dict, object_set_dict},
    {0},
};

static TypeTable cache_table = {
    .fields = FIELDS(Cache, function, dict),
    .destroy = cache_destroy,
    .constructor = {"lru_cache(user_function, maxsize, typed: bool, cache_info_type)", cache_new},
    .methods = cache_methods,
    .getters = cache_getters,
    .call = cache_call,
    .descriptor_get = cache_get,
};

STATIC_TYPE(lru_cache_type, .name = "functools._lru_cache_wrapper", .basic_size = sizeof(Cache),
            .flags = TYPE_COLLECTED | TYPE_WEAKLY_REFERABLE | TYPE_METHOD_DESCRIPTOR,
            .dict_offset = offsetof(Cache, dict), .table = &cache_table,
            .doc = "A function that remembers its results; see functools.lru_cache.");
