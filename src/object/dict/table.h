// A dict's table: one allocation, with the entries in order of insertion and a hashed index into them.
//
//     [ ... slot 1 | slot 0 | DictTable | entry 0 | entry 1 ... | hash 0 | hash 1 ... ]
//
// A slot is 32 bits: an entry's number in the bits that `mask` covers, and in the others a tag drawn from the key's
// hash. So a probe passes over other keys without touching their entries, and one exclusive-or both tests the tag
// and yields the number. A search starts at the hash's own low bits, which keeps consecutive ints side by side, and
// goes on by a stride drawn from all of its bits. A third of the slots are always free, so every search ends.
//
// Hashes are kept only once the table has a key other than a small int or an exact str, whose hashes are at hand.
// A removed entry stays as a hole, with an empty key, until the table is rebuilt.
#pragma once
#include "object/dict.h"
#include "object/equality.h"
#include "object/error.h"
#include "object/instance.h"
#include "object/reports.h"

typedef struct {
    Value key, value;
} DictEntry;

typedef struct DictTable {
    uint32_t mask;  // The number of slots, less one.
    uint32_t used;  // Entries so far, holes included.
    uint32_t room;  // How many more may be added.
    bool keeps_hashes;
    bool is_trimmed;  // It was given fewer entries than its slots allow. Such a table keeps no hashes.
    DictEntry entries[];
} DictTable;

enum { SMALLEST_MASK = 7 };
enum { SLOT_FREE = 0, SLOT_VACATED = 1 };
#define SLOT_TAKEN (UINT32_C(1) << 31)  // Set in every tag.

extern struct EmptyDictTable {
    uint32_t slots[2];
    DictTable table;
} empty_dict_table;
#define EMPTY_DICT_TABLE (&empty_dict_table.table)

ALWAYS_INLINE size_t capacity_for_mask(uint32_t mask) { return ((size_t)mask + 1) * 2 / 3; }

ALWAYS_INLINE Hash *table_hashes(const DictTable *table) {
    return (Hash *)(table->entries + capacity_for_mask(table->mask));
}

ALWAYS_INLINE bool key_needs_kept_hash(Value key) { return !is_small_int(key) && !is_exact_str(key); }

// Whether a search for an exact str might run the __eq__ of some key.
ALWAYS_INLINE bool dict_may_ask_keys(Value dict) { return as_dict(dict)->table->keeps_hashes; }

ALWAYS_INLINE Hash table_hash_at(const DictTable *table, size_t index) {
    if (table->keeps_hashes) return table_hashes(table)[index];
    Value key = table->entries[index].key;
    return is_small_int(key) ? small_int_hash(key) : str_hash(key);
}

// Probing

typedef struct {
    uint32_t position, stride, tag, mask;
} Probe;

ALWAYS_INLINE Probe probe_start(const DictTable *table, Hash hash) {
    unsigned __int128 product = (unsigned __int128)(uint64_t)hash * GOLDEN_MULTIPLIER;
    uint32_t mixed = (uint32_t)(product >> 64) ^ (uint32_t)product, mask = table->mask;
    return (Probe){(uint32_t)hash & mask, mixed | 1, (mixed | SLOT_TAKEN) & ~mask, mask};
}

ALWAYS_INLINE void probe_advance(Probe *probe) { probe->position = (probe->position + probe->stride) & probe->mask; }

ALWAYS_INLINE uint32_t *probe_slot(const Probe *probe, const DictTable *table) {
    return (uint32_t *)table - 1 - probe->position;
}

// Moves on to the next slot that has the probe's tag and stores its entry's number; false if the key is absent.
ALWAYS_INLINE bool probe_find_candidate(Probe *probe, const DictTable *table, uint32_t *index) {
    for (;; probe_advance(probe)) {
        uint32_t slot = *probe_slot(probe, table);
        *index = slot ^ probe->tag;
        if (*index <= probe->mask) return true;
        if (slot == SLOT_FREE) return false;
    }
}

// Enters entry `index` in the slots.
ALWAYS_INLINE void table_link(DictTable *table, Hash hash, uint32_t index) {
    Probe probe = probe_start(table, hash);
    while (*probe_slot(&probe, table) & SLOT_TAKEN) probe_advance(&probe);
    *probe_slot(&probe, table) = probe.tag | index;
}

// Takes it out again.
ALWAYS_INLINE void table_unlink(DictTable *table, Hash hash, uint32_t index) {
    Probe probe = probe_start(table, hash);
    while (*probe_slot(&probe, table) != (probe.tag | index)) probe_advance(&probe);
    *probe_slot(&probe, table) = SLOT_VACATED;
}

// Adds an entry, which it comes to own. The table must have room, lack the key, and keep hashes if the key needs it.
ALWAYS_INLINE void table_store(DictTable *table, uint32_t index, DictEntry entry, Hash hash) {
    table->room--;
    table->entries[index] = entry;
    if (table->keeps_hashes) table_hashes(table)[index] = hash;
    table_link(table, hash, index);
}

ALWAYS_INLINE void table_append(DictTable *table, DictEntry entry, Hash hash) {
    table_store(table, table->used++, entry, hash);
}

// Changes

// In place of a layout, marks the dict of a class that has a version. A program can get hold of such a dict, from the
// collector or from a mappingproxy's operators; if it then changes anything there, every class loses its version.
#define LAYOUT_WATCHED UINT32_MAX
// In place of a layout that has come to an end. The dict is still a namespace, whose changes someone may be watching.
#define LAYOUT_LAPSED (LAYOUT_WATCHED - 1)

ALWAYS_INLINE void dict_watch(Value dict) { as_dict(dict)->layout = LAYOUT_WATCHED; }
ALWAYS_INLINE void dict_unwatch(Value dict) { as_dict(dict)->layout = dict_reports(dict) ? LAYOUT_LAPSED : 0; }
void dict_alert_watchers(Dict *dict, Value key, bool ends_layout);
void dict_announce_slowly(Dict *dict, DictEvent event, Value key, Value value);

// To be called just before each change to the items, with what reports.h says of the event. The table may move
// meanwhile, but its entries keep their numbers.
ALWAYS_INLINE void dict_announce(Dict *dict, DictEvent event, Value key, Value value) {
    if (UNLIKELY(dict->layout)) dict_announce_slowly(dict, event, key, value);
}

// These two are for a change that is no event, and come before any Python code can run. `key` is the one whose value
// takes another form; VALUE_EMPTY if any may; or None if entries only move.
ALWAYS_INLINE void dict_note_new_value(Dict *dict, Value key) {
    if (UNLIKELY(dict->layout)) dict_alert_watchers(dict, key, false);
}

ALWAYS_INLINE void dict_note_new_layout(Dict *dict, Value key) {
    if (UNLIKELY(dict->layout)) dict_alert_watchers(dict, key, true);
}

// Whole tables (table.c)

// An empty table with room for `count` entries or more; NULL if memory ran out.
DictTable *table_new(size_t count, bool keeps_hashes);
// The same for keys that need no hashes kept, and with no room to spare if they are few. Most dicts that are made
// with their items, as literals, copies and keyword arguments are, never gain another.
DictTable *table_new_trimmed(size_t count);
// A copy that has its own references to the keys and values, trimmed if it can be; NULL if memory ran out.
DictTable *table_clone(const DictTable *table);
size_t table_size(const DictTable *table);

// Frees the memory alone.
ALWAYS_INLINE void table_free(DictTable *table) {
    if (table != EMPTY_DICT_TABLE) memory_free((uint32_t *)table - 1 - table->mask);
}

// Moves the dict's entries to a new table with room for `count` in all, the first `gap` of them left as holes.
Value dict_rebuild(Thread *t, Dict *dict, size_t count, size_t gap, bool keeps_hashes);

// Makes the table keep hashes, so that it can hold any key. Every entry keeps its number.
Value dict_keep_hashes(Thread *t, Dict *dict);

// Gives a trimmed table room for another key. Its holes stay, so that an iterator finds what it would have found.
Value dict_untrim(Thread *t, Dict *dict, bool keeps_hashes);

// Walking a dict, whether it has a table or is a view

ALWAYS_INLINE size_t dict_extent(const Dict *dict) {
    return UNLIKELY(dict->instance) ? instance_slot_count(dict->instance) : dict->table->used;
}

ALWAYS_INLINE DictEntry dict_entry_at(const Dict *dict, size_t index) {
    if (LIKELY(!dict->instance)) return dict->table->entries[index];
    return (DictEntry){instance_name_at(dict->instance, index), *instance_slot_at(dict->instance, index)};
}

// Lends the first entry from `*position` on, and moves past it.
ALWAYS_INLINE bool dict_walk(const Dict *dict, size_t *position, DictEntry *entry) {
    for (size_t index = MAX(*position, dict->first), extent = dict_extent(dict); index < extent; index++) {
        *entry = dict_entry_at(dict, index);
        if (is_empty(entry->key)) continue;
        *position = index + 1;
        return true;
    }
    return false;
}

// Lends the last entry before `*position`, and moves to it.
ALWAYS_INLINE bool dict_walk_backwards(const Dict *dict, size_t *position, DictEntry *entry) {
    size_t extent = dict_extent(dict);
    for (size_t index = MIN(*position, extent); index > dict->first;) {
        *entry = dict_entry_at(dict, --index);
        if (is_empty(entry->key)) continue;
        *position = index;
        return true;
    }
    return false;
}

// A new reference to the key, the value, or a pair of them.
ALWAYS_INLINE Value dict_entry_part(Thread *t, DictEntry entry, DictPart part) {
    if (part != DICT_ITEMS) return retain(part == DICT_KEYS ? entry.key : entry.value);
    Tuple *pair = TRY_ALLOCATE(t, tuple_allocate(2));
    pair->items[0] = retain(entry.key);
    pair->items[1] = retain(entry.value);
    return value_of(pair);
}

// Gives a dict no entries, forgetting any that it had.
ALWAYS_INLINE void dict_reset(Dict *dict) {
    dict->length = 0;
    dict->table = EMPTY_DICT_TABLE;
    dict->instance = NULL;
    dict->layout = dict->first = 0;
}

// Empties a dict that is not a view. False, with nothing done, if it was dying and the report of that has revived it.
bool dict_release_entries(Dict *dict);
