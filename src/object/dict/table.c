// Making, copying and growing the tables of dicts.
#include "object/dict/table.h"

#include "object/error.h"
#include "object/type/lookup.h"
#include "object/upcalls.h"
#include "object/watch.h"

struct EmptyDictTable empty_dict_table;

#define LARGEST_MASK (SLOT_TAKEN - 1)
// Only a trimmed table has the tiny mask. A larger one is not trimmed, since its first new key would cost a rebuild.
enum { TINY_MASK = 3, MOST_TRIMMED = 21 };

ALWAYS_INLINE size_t slots_size(uint32_t mask) { return ((size_t)mask + 1) * sizeof(uint32_t); }

ALWAYS_INLINE size_t allocation_size(uint32_t mask, bool keeps_hashes) {
    size_t entry_size = sizeof(DictEntry) + (keeps_hashes ? sizeof(Hash) : 0);
    return slots_size(mask) + sizeof(DictTable) + capacity_for_mask(mask) * entry_size;
}

ALWAYS_INLINE size_t trimmed_size(uint32_t mask, size_t count) {
    return slots_size(mask) + sizeof(DictTable) + count * sizeof(DictEntry);
}

size_t table_size(const DictTable *table) {
    if (table == EMPTY_DICT_TABLE) return 0;
    if (table->is_trimmed) return trimmed_size(table->mask, table->used + table->room);
    return allocation_size(table->mask, table->keeps_hashes);
}

ALWAYS_INLINE DictTable *table_allocate(uint32_t mask, size_t room, bool keeps_hashes, bool is_trimmed) {
    char *block = memory_allocate(is_trimmed ? trimmed_size(mask, room) : allocation_size(mask, keeps_hashes));
    if (UNLIKELY(!block)) return NULL;
    memset(block, SLOT_FREE, slots_size(mask));
    DictTable *table = (DictTable *)(block + slots_size(mask));
    *table = (DictTable){.mask = mask, .room = (uint32_t)room, .keeps_hashes = keeps_hashes, .is_trimmed = is_trimmed};
    return table;
}

ALWAYS_INLINE DictTable *table_with_mask(uint32_t mask, bool keeps_hashes) {
    return table_allocate(mask, capacity_for_mask(mask), keeps_hashes, false);
}

ALWAYS_INLINE DictTable *trimmed_with_mask(uint32_t mask, size_t count) {
    return table_allocate(mask, count, false, true);
}

static uint32_t mask_for(size_t count) {
    uint32_t mask = SMALLEST_MASK;
    while (capacity_for_mask(mask) < count) mask = mask * 2 + 1;
    return mask;
}

DictTable *table_new(size_t count, bool keeps_hashes) {
    // Most tables are the smallest, whose sizes are constants here.
    if (LIKELY(count <= capacity_for_mask(SMALLEST_MASK))) return table_with_mask(SMALLEST_MASK, keeps_hashes);
    return count > capacity_for_mask(LARGEST_MASK) ? NULL : table_with_mask(mask_for(count), keeps_hashes);
}

DictTable *table_new_trimmed(size_t count) {
    if (count <= capacity_for_mask(TINY_MASK)) return trimmed_with_mask(TINY_MASK, count);
    if (count <= capacity_for_mask(SMALLEST_MASK)) return trimmed_with_mask(SMALLEST_MASK, count);
    return count <= MOST_TRIMMED ? trimmed_with_mask(mask_for(count), count) : table_new(count, false);
}

DictTable *table_clone(const DictTable *table) {
    bool trims = table->is_trimmed || (!table->keeps_hashes && table->used <= MOST_TRIMMED);
    size_t size = trims ? trimmed_size(table->mask, table->used) : allocation_size(table->mask, table->keeps_hashes);
    char *block = memory_allocate(size);
    if (UNLIKELY(!block)) return NULL;
    size_t slots = slots_size(table->mask);
    memcpy(block, (const char *)table - slots, slots + sizeof(DictTable));
    DictTable *clone = (DictTable *)(block + slots);
    clone->is_trimmed = trims;
    if (trims) clone->room = 0;
    for (size_t i = 0, used = table->used; i < used; i++) {
        clone->entries[i] = (DictEntry){retain(table->entries[i].key), retain(table->entries[i].value)};
    }
    if (table->keeps_hashes) memcpy(table_hashes(clone), table_hashes(table), table->used * sizeof(Hash));
    return clone;
}

void dict_alert_watchers(Dict *dict, Value key, bool ends_layout) {
    if (dict->layout == LAYOUT_WATCHED) {
        Type *owner = foreign_dict_owner(value_of(dict));
        dict_unwatch(value_of(dict));
        type_modified(owner ? owner : &object_type);
        return;
    }
    if (ends_layout) dict->layout = LAYOUT_LAPSED;
    if (is_none(key)) return;
    // A key of any other type might be equal to any name.
    if (is_empty(key) || !is_exact_str(key)) {
        watch_alert(dict, VALUE_EMPTY);
        return;
    }
    Value name = str_is_interned(key) ? key : str_find_interned(key);
    if (!is_empty(name)) watch_alert(dict, name);
}

void dict_announce_slowly(Dict *dict, DictEvent event, Value key, Value value) {
    if (dict_reports(value_of(dict))) reports.dict(event, value_of(dict), key, value);
    dict_alert_watchers(dict, event == DICT_CLONED ? VALUE_EMPTY : key, event != DICT_MODIFIED);
}

Value dict_rebuild(Thread *t, Dict *dict, size_t count, size_t gap, bool keeps_hashes) {
    DictTable *old = dict->table;
    DictTable *table = TRY_ALLOCATE(t, table_new(count, keeps_hashes));
    if (gap > 0) {
        memset(table->entries, 0, gap * sizeof(DictEntry));
        table->used = (uint32_t)gap;
        table->room -= (uint32_t)gap;
    }
    for (size_t i = dict->first, used = old->used; i < used; i++) {
        if (!is_empty(old->entries[i].key)) table_append(table, old->entries[i], table_hash_at(old, i));
    }
    table_free(old);
    dict->table = table;
    dict->first = (uint32_t)gap;
    dict_note_new_layout(dict, VALUE_NONE);
    return VALUE_NONE;
}

Value dict_keep_hashes(Thread *t, Dict *dict) {
    if (dict->table->keeps_hashes) return VALUE_NONE;
    size_t slots = slots_size(dict->table->mask);
    char *block = TRY_ALLOCATE(t, memory_resize((char *)dict->table - slots, allocation_size(dict->table->mask, true)));
    DictTable *table = dict->table = (DictTable *)(block + slots);
    for (size_t i = 0; i < table->used; i++) {
        table_hashes(table)[i] = is_empty(table->entries[i].key) ? 0 : table_hash_at(table, i);
    }
    table->keeps_hashes = true;
    table->is_trimmed = false;
    dict_note_new_layout(dict, VALUE_EMPTY);
    return VALUE_NONE;
}

void dict_trim(Value self) {
    Dict *dict = as_dict(self);
    DictTable *table = dict->table;
    if (dict->instance || table->keeps_hashes || table->room == 0) return;
    size_t slots = slots_size(table->mask);
    char *block = memory_resize((char *)table - slots, trimmed_size(table->mask, table->used));
    if (!block) return;
    table = dict->table = (DictTable *)(block + slots);
    table->is_trimmed = true;
    table->room = 0;
    dict_note_new_layout(dict, VALUE_NONE);
}

Value dict_untrim(Thread *t, Dict *dict, bool keeps_hashes) {
    DictTable *old = dict->table;
    DictTable *table = TRY_ALLOCATE(t, table_new(old->used + 1, keeps_hashes));
    for (size_t i = 0; i < old->used; i++) {
        if (is_empty(old->entries[i].key)) {
            table->entries[table->used++] = (DictEntry){0};
            table->room--;
        } else {
            table_append(table, old->entries[i], table_hash_at(old, i));
        }
    }
    table_free(old);
    dict->table = table;
    dict_note_new_layout(dict, VALUE_NONE);
    return VALUE_NONE;
}

ALWAYS_INLINE void release_entries(Dict *dict, uint32_t next_layout) {
    DictTable *table = dict->table;
    size_t first = dict->first;
    dict_reset(dict);
    dict->layout = next_layout;
    for (size_t i = first, used = table->used; i < used; i++) {
        release(table->entries[i].key);
        release(table->entries[i].value);
    }
    table_free(table);
}

static NOINLINE bool release_watched_entries(Dict *dict) {
    Value self = value_of(dict);
    bool was_dying = dict->header.count == 0;
    if (dict_reports(self)) {
        dict_announce_slowly(dict, was_dying ? DICT_DESTROYED : DICT_CLEARED, VALUE_EMPTY, VALUE_EMPTY);
    }
    if (was_dying && dict->header.count > 0) return false;
    watch_alert(dict, VALUE_EMPTY);
    release_entries(dict, dict_reports(self) ? LAYOUT_LAPSED : 0);
    return true;
}

bool dict_release_entries(Dict *dict) {
    if (UNLIKELY(dict->layout)) return release_watched_entries(dict);
    release_entries(dict, 0);
    return true;
}
