// Finding, adding and removing a dict's keys.
//
// Each operation first glances at the table, which settles the usual cases with no call: the very same key is
// there, or no entry has its tag. Only otherwise are keys compared, and since __eq__ may do anything to the dict,
// that search starts again if the entry it was looking at has changed.
#include "object/dict.h"

#include "object/box.h"
#include "object/dict/table.h"
#include "object/error.h"
#include "object/name.h"

// Searching

enum { KEY_ABSENT = -1, KEY_UNCERTAIN = -2 };

// The number of the key's entry, KEY_ABSENT or KEY_UNCERTAIN.
ALWAYS_INLINE ssize_t glance(const Dict *dict, Value key, Hash hash) {
    const DictTable *table = dict->table;
    Probe probe = probe_start(table, hash);
    uint32_t index;
    if (!probe_find_candidate(&probe, table, &index)) return UNLIKELY(dict->instance) ? KEY_UNCERTAIN : KEY_ABSENT;
    return LIKELY(same(table->entries[index].key, key)) ? (ssize_t)index : KEY_UNCERTAIN;
}

// Whether entry `index` holds an equal key, by asking the keys; or VALUE_EMPTY if the search must start again.
static Value ask_keys(Thread *t, const Dict *dict, uint32_t index, Value key) {
    const DictTable *table = dict->table;
    uint32_t mask = table->mask;
    Value candidate = table->entries[index].key;
    Value is_equal = TRY(lent_values_equal(t, candidate, key));
    // A new table may have the old one's address.
    bool is_same_table = dict->table == table && table->mask == mask && index < table->used;
    return is_same_table && same(table->entries[index].key, candidate) ? is_equal : VALUE_EMPTY;
}

// The number of the key's entry or KEY_ABSENT, as an int. The dict must not be a view.
static Value search_table(Thread *t, const Dict *dict, Value key, Hash hash) {
    Probe probe = probe_start(dict->table, hash);
    for (uint32_t index; probe_find_candidate(&probe, dict->table, &index);) {
        Verdict verdict = keys_equal_plainly(dict->table->entries[index].key, key);
        if (verdict == VERDICT_EQUAL) return small_int(index);
        if (verdict == VERDICT_UNDECIDED && table_hash_at(dict->table, index) == hash) {
            Value answer = TRY(ask_keys(t, dict, index, key));
            if (is_true(answer)) return small_int(index);
            if (is_empty(answer)) {
                probe = probe_start(dict->table, hash);
                continue;
            }
        }
        probe_advance(&probe);
    }
    return small_int(KEY_ABSENT);
}

ALWAYS_INLINE Value make_ordinary(Thread *t, Dict *dict) {
    return UNLIKELY(dict->instance) ? instance_abandon_shape(t, dict->instance) : VALUE_NONE;
}

// Stores where the key's value is kept, or NULL. A view stays one only if the key is an exact str.
ALWAYS_INLINE Value search(Thread *t, Dict *dict, Value key, Hash hash, Value **cell) {
    if (UNLIKELY(dict->instance) && is_exact_str(key)) {
        *cell = instance_find_slot(dict->instance, key);
        return VALUE_NONE;
    }
    TRY(make_ordinary(t, dict));
    ssize_t index = small_int_value(TRY(search_table(t, dict, key, hash)));
    *cell = index == KEY_ABSENT ? NULL : &dict->table->entries[index].value;
    return VALUE_NONE;
}

static NOINLINE Value find_by_comparing(Thread *t, Dict *dict, Value key, Hash hash) {
    Value *cell;
    TRY(search(t, dict, key, hash, &cell));
    return cell ? *cell : VALUE_EMPTY;
}

ALWAYS_INLINE Value find(Thread *t, Dict *dict, Value key, Hash hash) {
    ssize_t index = glance(dict, key, hash);
    if (index >= 0) return dict->table->entries[index].value;
    return index == KEY_ABSENT ? VALUE_EMPTY : find_by_comparing(t, dict, key, hash);
}

Value dict_find_hashed(Thread *t, Value dict, Value key, Hash hash) { return find(t, as_dict(dict), key, hash); }

Value dict_locate(Thread *t, Value self, Value key, Hash hash, Value **cell) {
    Dict *dict = as_dict(self);
    ssize_t index = glance(dict, key, hash);
    *cell = index >= 0 ? &dict->table->entries[index].value : NULL;
    return index == KEY_UNCERTAIN ? search(t, dict, key, hash, cell) : VALUE_NONE;
}

static NOINLINE Value hash_and_find(Thread *t, Dict *dict, Value key) {
    key = without_box(key);
    Hash hash;
    TRY(hash_of(t, key, &hash));
    return find(t, dict, key, hash);
}

ALWAYS_INLINE Value find_key(Thread *t, Dict *dict, Value key) {
    Hash hash;
    return LIKELY(hash_is_at_hand(key, &hash)) ? find(t, dict, key, hash) : hash_and_find(t, dict, key);
}

Value dict_find(Thread *t, Value dict, Value key) { return find_key(t, as_dict(dict), key); }

Value dict_contains(Thread *t, Value dict, Value key) {
    return bool_from(!is_empty(TRY(find_key(t, as_dict(dict), key))));
}

static NOINLINE Value answer_missing_key(Thread *t, Value dict, Value key) {
    if (!is_exact_dict(dict)) {
        Value answer = CALL_SPECIAL(t, dict, NAME(__missing__), key);
        if (!is_empty(answer)) return answer;
    }
    return raise_with(t, &key_error_type, key);
}

Value dict_get_item(Thread *t, Value dict, Value key) {
    Value value = find_key(t, as_dict(dict), key);
    return LIKELY(!is_empty(value)) ? retain(value) : answer_missing_key(t, dict, key);
}

Value *dict_find_cell(Value self, Value name) {
    Dict *dict = as_dict(self);
    DictTable *table = dict->table;
    Probe probe = probe_start(table, str_hash(name));
    for (uint32_t index; probe_find_candidate(&probe, table, &index); probe_advance(&probe)) {
        DictEntry *entry = &table->entries[index];
        if (LIKELY(same(entry->key, name)) || (is_str(entry->key) && str_equal(entry->key, name))) return &entry->value;
    }
    if (LIKELY(!dict->instance)) return NULL;
    if (!is_exact_str(name)) name = str_find_interned(name);
    return is_empty(name) ? NULL : instance_find_slot(dict->instance, name);
}

Value dict_find_name(Value dict, Value name) {
    const Value *cell = dict_find_cell(dict, name);
    return cell ? *cell : VALUE_EMPTY;
}

uint32_t dict_layout(Value self) {
    static uint32_t last_layout;
    Dict *dict = as_dict(self);
    if (dict->layout == LAYOUT_WATCHED) return 0;
    if (dict->layout != 0 && dict->layout != LAYOUT_LAPSED) return dict->layout;
    if (dict->instance || last_layout + 1 == LAYOUT_LAPSED) return 0;
    dict->layout = ++last_layout;
    return dict->layout;
}

// Adding

static NOINLINE Value make_room(Thread *t, Dict *dict, Value key) {
    const DictTable *table = dict->table;
    bool keeps_hashes = table->keeps_hashes || key_needs_kept_hash(key);
    if (table == EMPTY_DICT_TABLE) {
        enum { FIRST_ROOM = 2 };  // Many dicts never have more keys, and this is half of the smallest full table.
        dict->table = TRY_ALLOCATE(t, keeps_hashes ? table_new(1, true) : table_new_trimmed(FIRST_ROOM));
        return VALUE_NONE;
    }
    if (table->is_trimmed && table->room == 0) return dict_untrim(t, dict, keeps_hashes);
    size_t count = table->room == 0 ? (size_t)dict->length * 2 : (size_t)dict->length + table->room;
    return dict_rebuild(t, dict, count, 0, keeps_hashes);
}

// The key must be absent, and the dict not a view.
ALWAYS_INLINE Value add_entry(Thread *t, Dict *dict, Value key, Hash hash, Value value) {
    dict_announce(dict, DICT_ADDED, key, value);
    const DictTable *table = dict->table;
    if (UNLIKELY(table->room == 0 || (key_needs_kept_hash(key) && !table->keeps_hashes))) TRY(make_room(t, dict, key));
    table_append(dict->table, (DictEntry){retain(key), retain(value)}, hash);
    dict->length++;
    return VALUE_NONE;
}

// The key must have just been searched for, and be absent.
static NOINLINE Value add_key(Thread *t, Dict *dict, Value key, Hash hash, Value value) {
    if (UNLIKELY(dict->instance)) {
        if (!is_false(TRY(instance_add_slot(t, dict->instance, key, value)))) return VALUE_NONE;
        TRY(make_ordinary(t, dict));
    }
    return add_entry(t, dict, key, hash, value);
}

ALWAYS_INLINE void set_entry(Dict *dict, ssize_t index, Value key, Value value) {
    dict_announce(dict, DICT_MODIFIED, key, value);
    replace(&dict->table->entries[index].value, retain(value));
}

static NOINLINE Value set_by_comparing(Thread *t, Dict *dict, Value key, Hash hash, Value value) {
    // These may only be lent by another container, which comparing can empty.
    OWNED Value held_key = retain(key);
    OWNED Value held_value = retain(value);
    Value *cell;
    TRY(search(t, dict, held_key, hash, &cell));
    if (!cell) return add_key(t, dict, key, hash, value);
    if (dict->instance) {
        replace(cell, take(&held_value));
    } else {
        set_entry(dict, (DictEntry *)(cell - 1) - dict->table->entries, key, held_value);
    }
    return VALUE_NONE;
}

Value dict_set_hashed(Thread *t, Value self, Value key, Hash hash, Value value) {
    Dict *dict = as_dict(self);
    ssize_t index = glance(dict, key, hash);
    if (index == KEY_ABSENT) return add_entry(t, dict, key, hash, value);
    if (index == KEY_UNCERTAIN) return set_by_comparing(t, dict, key, hash, value);
    set_entry(dict, index, key, value);
    return VALUE_NONE;
}

static NOINLINE Value hash_and_set(Thread *t, Value dict, Value key, Value value) {
    Hash hash;
    TRY(hash_of(t, key, &hash));
    return dict_set_hashed(t, dict, key, hash, value);
}

Value dict_set(Thread *t, Value dict, Value key, Value value) {
    Hash hash;
    if (UNLIKELY(!hash_is_at_hand(key, &hash))) return hash_and_set(t, dict, key, value);
    return dict_set_hashed(t, dict, key, hash, value);
}

Value dict_set_owned(Thread *t, Value dict, const char *name, Value value) {
    OWNED Value held = TRY(value);
    return dict_set(t, dict, TRY(str_intern_c(t, name)), held);
}

Value dict_set_default(Thread *t, Value dict, Value key, Value fallback) {
    Hash hash;
    TRY(hash_quickly(t, key, &hash));
    Value found = find(t, as_dict(dict), key, hash);
    if (!is_empty(found)) return retain(found);
    TRY(add_key(t, as_dict(dict), key, hash, fallback));
    return retain(fallback);
}

// Without Python code

// The number of the key's entry, KEY_ABSENT or KEY_UNCERTAIN.
static ssize_t search_plainly(const Dict *dict, Value key, Hash hash) {
    const DictTable *table = dict->table;
    Probe probe = probe_start(table, hash);
    for (uint32_t index; probe_find_candidate(&probe, table, &index); probe_advance(&probe)) {
        Verdict verdict = keys_equal_plainly(table->entries[index].key, key);
        if (verdict == VERDICT_EQUAL) return index;
        if (verdict == VERDICT_UNDECIDED && table_hash_at(table, index) == hash) return KEY_UNCERTAIN;
    }
    return dict->instance ? KEY_UNCERTAIN : KEY_ABSENT;
}

static NOINLINE Value find_plainly_by_comparing(const Dict *dict, Value key) {
    if (dict->instance && is_exact_str(key)) {
        const Value *slot = instance_find_slot(dict->instance, key);
        return slot ? *slot : VALUE_EMPTY;
    }
    Hash hash;
    ssize_t index =
        hash_is_at_hand(key, &hash) || hash_plainly(key, &hash) ? search_plainly(dict, key, hash) : KEY_UNCERTAIN;
    if (index >= 0) return dict->table->entries[index].value;
    return index == KEY_ABSENT ? VALUE_EMPTY : VALUE_NOT_PLAIN;
}

Value dict_find_plainly(Value self, Value key) {
    const Dict *dict = as_dict(self);
    Hash hash;
    ssize_t index = LIKELY(hash_is_at_hand(key, &hash)) ? glance(dict, key, hash) : KEY_UNCERTAIN;
    if (index >= 0) return dict->table->entries[index].value;
    return index == KEY_ABSENT ? VALUE_EMPTY : find_plainly_by_comparing(dict, key);
}

Value dict_set_plainly(Value self, Value key, Value value) {
    Dict *dict = as_dict(self);
    Hash hash;
    if (UNLIKELY(dict->layout || !(hash_is_at_hand(key, &hash) || hash_plainly(key, &hash)))) return VALUE_NOT_PLAIN;
    ssize_t index = glance(dict, key, hash);
    if (index == KEY_UNCERTAIN) index = search_plainly(dict, key, hash);
    if (index >= 0) {
        Value *cell = &dict->table->entries[index].value, old = *cell;
        *cell = retain(value);
        return old;
    }
    if (index == KEY_UNCERTAIN) return VALUE_NOT_PLAIN;
    if (LIKELY(!is_error(add_entry(current_thread, dict, key, hash, value)))) return VALUE_EMPTY;
    error_clear(current_thread);
    return VALUE_NOT_PLAIN;
}

// Removing and moving

// Leaves a hole, and gives what the entry owned.
ALWAYS_INLINE DictEntry remove_entry(Dict *dict, uint32_t index) {
    dict_announce(dict, DICT_DELETED, dict->table->entries[index].key, VALUE_EMPTY);
    DictTable *table = dict->table;
    DictEntry entry = table->entries[index];
    table_unlink(table, table_hash_at(table, index), index);
    table->entries[index] = (DictEntry){0};
    while (dict->first < table->used && is_empty(table->entries[dict->first].key)) dict->first++;
    dict->length--;
    return entry;
}

// The number of the key's entry or KEY_ABSENT, as an int. A view that has the key becomes an ordinary dict.
ALWAYS_INLINE Value find_entry(Thread *t, Dict *dict, Value key, Hash hash) {
    ssize_t index = glance(dict, key, hash);
    if (index != KEY_UNCERTAIN) return small_int(index);
    if (dict->instance && is_exact_str(key) && !instance_find_slot(dict->instance, key)) return small_int(KEY_ABSENT);
    TRY(make_ordinary(t, dict));
    return search_table(t, dict, key, hash);
}

Value dict_pop_hashed(Thread *t, Value dict, Value key, Hash hash) {
    ssize_t index = small_int_value(TRY(find_entry(t, as_dict(dict), key, hash)));
    if (index == KEY_ABSENT) return VALUE_EMPTY;
    DictEntry entry = remove_entry(as_dict(dict), (uint32_t)index);
    release(entry.key);
    return entry.value;
}

Value dict_pop(Thread *t, Value dict, Value key) {
    Hash hash;
    TRY(hash_quickly(t, key, &hash));
    return dict_pop_hashed(t, dict, key, hash);
}

Value dict_delete(Thread *t, Value dict, Value key) {
    OWNED Value value = TRY(dict_pop(t, dict, key));
    return is_empty(value) ? raise_with(t, &key_error_type, key) : VALUE_NONE;
}

Value dict_pop_item(Thread *t, Value self, bool from_end) {
    Dict *dict = as_dict(self);
    TRY(make_ordinary(t, dict));
    Tuple *pair = TRY_ALLOCATE(t, tuple_allocate(2));
    // Announcing the removal may run the collector, which would stop tracking a pair of Nones.
    pair->items[0] = pair->items[1] = VALUE_EMPTY;
    DictTable *table = dict->table;
    uint32_t index = from_end ? table->used - 1 : dict->first;
    while (is_empty(table->entries[index].key)) index--;
    DictEntry entry = remove_entry(dict, index);
    if (from_end) {
        // The holes are forgotten, so that the next pop need not pass them again.
        dict->table->used = index;
        dict->first = MIN(dict->first, index);
    }
    pair->items[0] = entry.key;
    pair->items[1] = entry.value;
    return value_of(pair);
}

// Where entry `index` will be once the holes before it are gone.
static size_t rank_of_entry(const Dict *dict, size_t index) {
    size_t rank = 0;
    for (size_t i = dict->first; i < index; i++) rank += !is_empty(dict->table->entries[i].key);
    return rank;
}

// Moves an entry to an unused place. It keeps its slot, which only learns the new number.
ALWAYS_INLINE void move_entry(Dict *dict, uint32_t from, uint32_t to) {
    DictTable *table = dict->table;
    Hash hash = table_hash_at(table, from);
    Probe probe = probe_start(table, hash);
    while (*probe_slot(&probe, table) != (probe.tag | from)) probe_advance(&probe);
    *probe_slot(&probe, table) = probe.tag | to;
    table->entries[to] = table->entries[from];
    table->entries[from] = (DictEntry){0};
    if (table->keeps_hashes) table_hashes(table)[to] = hash;
    while (is_empty(table->entries[dict->first].key)) dict->first++;
    dict_note_new_layout(dict, VALUE_NONE);
}

void dict_forget_last_holes(Value self) {
    Dict *dict = as_dict(self);
    DictTable *table = dict->table;
    while (table->used > dict->first && is_empty(table->entries[table->used - 1].key)) table->used--;
}

Value dict_move_to_end(Thread *t, Value self, Value key, bool to_last) {
    Dict *dict = as_dict(self);
    Hash hash;
    TRY(hash_quickly(t, key, &hash));
    ssize_t index = small_int_value(TRY(find_entry(t, dict, key, hash)));
    if (index == KEY_ABSENT) return raise_with(t, &key_error_type, key);
    if (index == (to_last ? dict->table->used - 1 : dict->first)) return VALUE_FALSE;
    if (to_last ? dict->table->room == 0 : dict->first == 0) {
        enum { LEAST_SPARE = 8 };
        size_t spare = MAX((size_t)dict->length, LEAST_SPARE);
        size_t gap = to_last ? 0 : spare / 2 + 1, rank = rank_of_entry(dict, index);
        TRY(dict_rebuild(t, dict, dict->length + spare, gap, dict->table->keeps_hashes));
        index = (ssize_t)(gap + rank);
    }
    dict->table->room -= to_last;
    move_entry(dict, (uint32_t)index, to_last ? dict->table->used++ : --dict->first);
    return VALUE_TRUE;
}

Value dict_clear(Thread *t, Value dict) {
    TRY(make_ordinary(t, as_dict(dict)));
    dict_note_new_layout(as_dict(dict), VALUE_EMPTY);
    dict_release_entries(as_dict(dict));
    return VALUE_NONE;
}

// Making dicts

ALWAYS_INLINE Dict *dict_allocate(void) {
    Dict *dict = object_allocate(SPACE_COLLECTED, &dict_type, sizeof(Dict));
    if (LIKELY(dict)) dict_reset(dict);
    return dict;
}

Value dict_new(Thread *t) { return value_of(TRY_ALLOCATE(t, dict_allocate())); }

ALWAYS_INLINE Value dict_with_room(Thread *t, size_t count, bool keeps_hashes) {
    OWNED Value dict = value_of(TRY_ALLOCATE(t, dict_allocate()));
    if (count > 0) {
        as_dict(dict)->table = TRY_ALLOCATE(t, keeps_hashes ? table_new(count, true) : table_new_trimmed(count));
    }
    return take(&dict);
}

Value dict_new_sized(Thread *t, size_t count) { return dict_with_room(t, count, false); }

Value dict_expect(Thread *t, Value self, size_t count) {
    Dict *dict = as_dict(self);
    bool is_fresh = dict->table == EMPTY_DICT_TABLE && !dict->instance;
    return is_fresh && count > 0 ? dict_rebuild(t, dict, count, 0, false) : VALUE_NONE;
}

Value dict_from_pairs(Thread *t, const Value *keys, const Value *values, size_t stride, size_t count) {
    OWNED Value dict = TRY(dict_with_room(t, count, count > 0 && key_needs_kept_hash(keys[0])));
    for (size_t i = 0; i < count; i++) {
        Value key = keys[i * stride], value = values[i * stride];
        Hash hash;
        bool is_new = hash_is_at_hand(key, &hash) && glance(as_dict(dict), key, hash) == KEY_ABSENT;
        TRY(is_new ? add_entry(t, as_dict(dict), key, hash, value) : dict_set(t, dict, key, value));
    }
    return take(&dict);
}

Value dict_new_view(Thread *t, Object *instance) {
    Dict *dict = TRY_ALLOCATE(t, dict_allocate());
    dict->instance = instance;
    dict->length = (ssize_t)instance_slot_count(instance);
    return value_of(dict);
}

Value dict_end_view(Thread *t, Value self) {
    Dict *dict = as_dict(self);
    size_t count = dict_extent(dict);
    if (count > 0) dict->table = TRY_ALLOCATE(t, table_new(count, false));
    for (size_t i = 0; i < count; i++) {
        DictEntry entry = dict_entry_at(dict, i);
        table_append(dict->table, (DictEntry){retain(entry.key), entry.value}, str_hash(entry.key));
    }
    dict->length = (ssize_t)count;
    dict->instance = NULL;
    return VALUE_NONE;
}
