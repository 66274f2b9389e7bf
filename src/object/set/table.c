// A set's open-addressed table. The order in which a set iterates is that of its entries, and programs print it,
// so the sequence of probes, the moments of growth and the sizes chosen all give the order that CPython shows.
//
// A search looks at a short run of neighbouring entries, then jumps to a place that more bits of the hash choose.
#include "object/set/table.h"

#include "object/box.h"
#include "object/dict/table.h"
#include "object/equality.h"
#include "object/error.h"
#include "object/hash.h"
#include "object/iterators.h"
#include "object/list.h"

enum { RUN_LENGTH = 10, JUMP_SHIFT = 5, JUMP_FACTOR = 5, REMOVED_HASH = -1 };

typedef struct {
    SetEntry *entry, *run_end;
    size_t run_start, unused_hash;
} SetProbe;

ALWAYS_INLINE void set_probe_run(SetProbe *probe, const Set *set, size_t start) {
    probe->run_start = start;
    probe->entry = &set->entries[start];
    probe->run_end = probe->entry + (start + RUN_LENGTH - 1 <= set->mask ? RUN_LENGTH : 1);
}

ALWAYS_INLINE SetProbe set_probe_start(const Set *set, Hash hash) {
    SetProbe probe = {.unused_hash = (size_t)hash};
    set_probe_run(&probe, set, (size_t)hash & set->mask);
    return probe;
}

ALWAYS_INLINE void set_probe_advance(SetProbe *probe, const Set *set) {
    if (++probe->entry < probe->run_end) return;
    probe->unused_hash >>= JUMP_SHIFT;
    set_probe_run(probe, set, (probe->run_start * JUMP_FACTOR + 1 + probe->unused_hash) & set->mask);
}

// Starts past the first few entries that hold keys of other hashes. How many there are is a toss-up, so it is counted
// without a branch. That pays where one search follows another, and the table is likely to be in the cache.
ALWAYS_INLINE SetProbe set_probe_leap(const Set *set, Hash hash, bool passes_removed) {
    enum { MOST_PASSED = 3 };
    SetProbe probe = set_probe_start(set, hash);
    if (UNLIKELY(probe.run_end - probe.entry <= MOST_PASSED)) return probe;
    size_t passed = 0, passes = 1;
#pragma GCC unroll 3
    for (int i = 0; i < MOST_PASSED; i++) {
        bool is_passable = passes_removed ? !is_empty(probe.entry[i].key) : set_entry_is_live(&probe.entry[i]);
        passes &= is_passable & (probe.entry[i].hash != hash);
        passed += passes;
    }
    probe.entry += passed;
    return probe;
}

// Searching

// Whether `entry` holds an equal key, by asking the keys; or VALUE_EMPTY if that changed the table under the search.
static NOINLINE Value ask_keys(Thread *t, const Set *set, const SetEntry *entry, Value key) {
    Verdict verdict = keys_equal_plainly(entry->key, key);
    if (verdict != VERDICT_UNDECIDED) return bool_from(verdict == VERDICT_EQUAL);
    const SetEntry *entries = set->entries;
    size_t mask = set->mask;
    Value candidate = entry->key;
    Value is_equal = TRY(lent_values_equal(t, candidate, key));
    return set->entries == entries && set->mask == mask && same(entry->key, candidate) ? is_equal : VALUE_EMPTY;
}

// Whether the key is present. Stores its entry, or else the one that it would take.
ALWAYS_INLINE Value search(Thread *t, const Set *set, SetEntry wanted, SetEntry **place) {
    SetEntry *removed = NULL;
    for (SetProbe probe = set_probe_start(set, wanted.hash);;) {
        SetEntry *entry = *place = probe.entry;
        if (same(entry->key, wanted.key)) return VALUE_TRUE;
        if (is_empty(entry->key)) {
            // Comparing keys may have filled the entry that was noted.
            if (removed && removed->hash == REMOVED_HASH) *place = removed;
            return VALUE_FALSE;
        }
        if (entry->hash == wanted.hash) {
            Value answer = ask_keys(t, set, entry, wanted.key);
            if (is_empty(answer)) {
                probe = set_probe_start(set, wanted.hash);
                removed = NULL;
                continue;
            }
            if (!is_false(answer)) return answer;
        } else if (entry->hash == REMOVED_HASH) {
            removed = entry;
        }
        set_probe_advance(&probe, set);
    }
}

// Two keys that have one hash but are not one object.
static NOINLINE Verdict compare_twins(Value left, Value right) { return keys_equal_plainly(left, right); }

// Whether the key is present, if that can be told without running Python code.
ALWAYS_INLINE Verdict search_plainly(const Set *set, SetEntry wanted, bool leaps) {
    for (SetProbe probe = leaps ? set_probe_leap(set, wanted.hash, true) : set_probe_start(set, wanted.hash);
         !is_empty(probe.entry->key); set_probe_advance(&probe, set)) {
        if (probe.entry->hash != wanted.hash) continue;
        if (LIKELY(same(probe.entry->key, wanted.key))) return VERDICT_EQUAL;
        Verdict verdict = compare_twins(probe.entry->key, wanted.key);
        if (verdict != VERDICT_UNEQUAL) return verdict;
    }
    return VERDICT_UNEQUAL;
}

// Sizes

ALWAYS_INLINE void set_reset(Set *set) {
    memset(set->small_entries, 0, sizeof set->small_entries);
    set->entries = set->small_entries;
    set->mask = SET_SMALL_SIZE - 1;
    set->filled = set->length = 0;
}

// Puts in an entry whose key is known to be absent, in a table that has had none removed.
ALWAYS_INLINE void place_entry(Set *set, SetEntry entry) {
    SetProbe probe = set_probe_start(set, entry.hash);
    while (!is_empty(probe.entry->key)) set_probe_advance(&probe, set);
    *probe.entry = entry;
}

// Moves the keys to the smallest table that has more than `least` entries.
static Value resize(Thread *t, Set *set, size_t least) {
    size_t size = SET_SMALL_SIZE, old_size = set->mask + 1;
    while (size <= least) size *= 2;
    SetEntry saved[SET_SMALL_SIZE], *old = set->entries;
    bool was_small = old == set->small_entries;
    if (size > SET_SMALL_SIZE) {
        set->entries = TRY_ALLOCATE(t, memory_allocate_zeroed(size * sizeof(SetEntry)));
    } else {
        if (was_small && set->filled == set->length) return VALUE_NONE;
        if (was_small) old = memcpy(saved, old, sizeof saved);
        set->entries = memset(set->small_entries, 0, sizeof set->small_entries);
    }
    set->mask = size - 1;
    set->filled = set->length;
    EACH_LIVE_ENTRY (i, old, old_size, set->length) place_entry(set, old[i]);
    if (!was_small) memory_free(old);
    return VALUE_NONE;
}

ALWAYS_INLINE bool is_crowded(const Set *set, size_t extra) { return (set->filled + extra) * 5 >= set->mask * 3; }

static Value grow(Thread *t, Set *set) {
    enum { LARGE = 50000 };
    return resize(t, set, set->length * (set->length > LARGE ? 2 : 4));
}

static Value reserve(Thread *t, Set *set, size_t extra) {
    return is_crowded(set, extra) ? resize(t, set, (set->length + extra) * 2) : VALUE_NONE;
}

Value set_tidy(Thread *t, Value self) {
    Set *set = as_set(self);
    return (size_t)(set->filled - set->length) > set->mask / 4 ? grow(t, set) : VALUE_NONE;
}

// Single keys

// Someone must hold the key.
ALWAYS_INLINE Value add(Thread *t, Set *set, SetEntry entry) {
    SetEntry *place;
    if (TRY_TEST(search(t, set, entry, &place))) return VALUE_NONE;
    bool is_fresh = is_empty(place->key);
    // A table that could not grow keeps one entry unused, at which searches end.
    if (UNLIKELY(is_fresh && (size_t)set->filled >= set->mask)) return raise_memory_error(t);
    *place = (SetEntry){retain(entry.key), entry.hash};
    set->length++;
    set->filled += is_fresh;
    return is_fresh && UNLIKELY(is_crowded(set, 0)) ? grow(t, set) : VALUE_NONE;
}

ALWAYS_INLINE Value remove_entry(Set *set, SetEntry *entry) {
    Value key = entry->key;
    *entry = (SetEntry){SET_KEY_REMOVED, REMOVED_HASH};
    set->length--;
    return key;
}

static NOINLINE Value add_holding(Thread *t, Set *set, SetEntry entry) {
    OWNED UNUSED Value key = retain(entry.key);
    return add(t, set, entry);
}

// Counting a key means touching it, so it is held only if its search may run Python code or must pass a removed one.
ALWAYS_INLINE Value add_lent_from(Thread *t, Set *set, SetEntry entry, SetProbe probe) {
    for (; !is_empty(probe.entry->key); set_probe_advance(&probe, set)) {
        if (LIKELY(probe.entry->hash != entry.hash && probe.entry->hash != REMOVED_HASH)) continue;
        return same(probe.entry->key, entry.key) ? VALUE_NONE : add_holding(t, set, entry);
    }
    if (UNLIKELY(is_crowded(set, 1))) return add_holding(t, set, entry);
    *probe.entry = (SetEntry){retain(entry.key), entry.hash};
    set->length++;
    set->filled++;
    return VALUE_NONE;
}

ALWAYS_INLINE Value add_lent(Thread *t, Set *set, SetEntry entry) {
    return add_lent_from(t, set, entry, set_probe_start(set, entry.hash));
}

Value set_add_hashed(Thread *t, Value set, SetEntry entry) { return add_lent(t, as_set(set), entry); }

Value set_contains_hashed(Thread *t, Value set, SetEntry entry) {
    OWNED UNUSED Value key = retain(entry.key);
    SetEntry *place;
    return search(t, as_set(set), entry, &place);
}

Value set_contains_plainly(Value self, Value key) {
    const Set *set = as_set(self);
    Hash hash;
    if (!hash_is_at_hand(key, &hash) && !hash_plainly(key, &hash)) return VALUE_NOT_PLAIN;
    for (SetProbe probe = set_probe_start(set, hash); !is_empty(probe.entry->key); set_probe_advance(&probe, set)) {
        Verdict verdict = probe.entry->hash == hash ? keys_equal_plainly(probe.entry->key, key) : VERDICT_UNEQUAL;
        if (verdict != VERDICT_UNEQUAL) return verdict == VERDICT_EQUAL ? VALUE_TRUE : VALUE_NOT_PLAIN;
    }
    return VALUE_FALSE;
}

Value set_discard_hashed(Thread *t, Value set, SetEntry entry) {
    OWNED UNUSED Value key = retain(entry.key);
    SetEntry *place;
    if (!TRY_TEST(search(t, as_set(set), entry, &place))) return VALUE_FALSE;
    release(remove_entry(as_set(set), place));
    return VALUE_TRUE;
}

static NOINLINE Value hash_and_add(Thread *t, Set *set, Value lent) {
    Hash hash;
    const TypeTable *table = table_of(lent);
    if (table->hash == int_type.table->hash) {
        Value number = int_shortened(lent);
        return add_lent(t, set, (SetEntry){lent, is_small_int(number) ? small_int_hash(number) : int_hash(lent)});
    }
    if (table->hash == object_type.table->hash) {
        return add_lent(t, set, (SetEntry){lent, hash_of_address(as_object(lent))});
    }
    OWNED Value key = retain(lent);
    TRY(hash_of(t, key, &hash));
    return add_lent(t, set, (SetEntry){key, hash});
}

Value set_add(Thread *t, Value set, Value key) {
    Hash hash;
    if (!hash_is_at_hand(key, &hash)) return hash_and_add(t, as_set(set), key);
    return add_lent(t, as_set(set), (SetEntry){key, hash});
}

// A set has no hash, but can be looked for all the same: as the frozenset that equals it.
static NOINLINE Value apply_to_any_key(Thread *t, Value set, Value key, Value (*action)(Thread *, Value, SetEntry)) {
    Hash hash;
    if (!is_error(hash_of(t, key, &hash))) return action(t, set, (SetEntry){key, hash});
    if (!is_set(key) || !error_catch(t, &type_error_type)) return VALUE_ERROR;
    OWNED Value frozen = TRY(frozenset_from_iterable(t, key));
    return apply_to_any_key(t, set, frozen, action);
}

Value set_contains(Thread *t, Value set, Value key) {
    Hash hash;
    if (!hash_is_at_hand(key, &hash)) return apply_to_any_key(t, set, key, set_contains_hashed);
    SetEntry *place;
    return search(t, as_set(set), (SetEntry){key, hash}, &place);
}

Value set_discard(Thread *t, Value set, Value key) {
    Hash hash;
    if (!hash_is_at_hand(key, &hash)) return apply_to_any_key(t, set, key, set_discard_hashed);
    return set_discard_hashed(t, set, (SetEntry){key, hash});
}

Value set_pop(Thread *t, Value self) {
    Set *set = as_set(self);
    if (set->length == 0) return raise_error(t, &key_error_type, "pop from an empty set");
    size_t index = set->finger & set->mask;
    while (!set_entry_is_live(&set->entries[index])) index = (index + 1) & set->mask;
    set->finger = index + 1;
    return remove_entry(set, &set->entries[index]);
}

// Whole sets

bool set_next(Value set, size_t *position, Value *key) {
    SetEntry entry;
    if (!set_walk(set, position, &entry)) return false;
    *key = entry.key;
    return true;
}

void set_clear(Value self) {
    Set *set = as_set(self);
    SetEntry saved[SET_SMALL_SIZE], *entries = set->entries;
    size_t size = set->mask + 1, length = set->length;
    if (entries == set->small_entries) entries = memcpy(saved, entries, sizeof saved);
    set_reset(set);
    EACH_LIVE_ENTRY (i, entries, size, length) release(entries[i].key);
    if (entries != saved) memory_free(entries);
}

static void copy_table(Set *set, const Set *from, bool is_small) {
    set->filled = from->filled;
    set->length = from->length;
    set->mask = from->mask;
    set->entries = is_small ? set->small_entries : from->entries;
    memcpy(set->small_entries, from->small_entries, sizeof set->small_entries);
}

void set_swap_tables(Value left, Value right) {
    Set saved = *as_set(left);
    bool left_is_small = saved.mask < SET_SMALL_SIZE, right_is_small = as_set(right)->mask < SET_SMALL_SIZE;
    copy_table(as_set(left), as_set(right), right_is_small);
    copy_table(as_set(right), &saved, left_is_small);
}

// Fills a table that has never had a key, so no key need be compared.
static void fill_from_set(Set *set, const Set *from) {
    bool keeps_places = set->mask == from->mask && from->filled == from->length;
    const SetEntry *entries = from->entries;
    SetEntry *places = set->entries;
    EACH_LIVE_ENTRY (i, entries, from->mask + 1, from->length) {
        retain(entries[i].key);
        if (keeps_places) {
            places[i] = entries[i];
        } else {
            place_entry(set, entries[i]);
        }
    }
    set->filled = set->length = from->length;
}

// The next key of a set that Python code may have changed since the last. A sweep may then miss keys, but stays safe.
ALWAYS_INLINE bool sweep_warily(const Set *set, SetSweep *sweep, SetEntry *entry) {
    sweep->entries = set->entries;
    sweep->size = set->mask + 1;
    for (size_t index; set_sweep_next(sweep, &index);) {
        if (index > set->mask || !set_entry_is_live(&set->entries[index])) continue;
        *entry = set->entries[index];
        return true;
    }
    return false;
}

// Whether a set that has never had a key would come to have the very table that `from` has.
ALWAYS_INLINE bool is_new_and_grows_like(const Set *set, const Set *from) {
    size_t least = (size_t)from->length * 2, size = from->mask + 1;
    bool is_new = set->filled == 0 && set->entries == set->small_entries;
    return is_new && from->filled == from->length && is_crowded(set, from->length) && least < size && least >= size / 2;
}

static Value copy_entries(Thread *t, Set *set, const Set *from) {
    size_t count = from->mask + 1;
    SetEntry *entries = TRY_ALLOCATE(t, memory_allocate(count * sizeof(SetEntry)));
    set->entries = memcpy(entries, from->entries, count * sizeof(SetEntry));
    set->mask = from->mask;
    set->filled = set->length = from->length;
    const SetEntry *originals = from->entries;
    EACH_LIVE_ENTRY (i, originals, count, from->length) retain(originals[i].key);
    return VALUE_NONE;
}

static Value update_from_set(Thread *t, Value self, Value source) {
    if (same(self, source) || set_length(source) == 0) return VALUE_NONE;
    if (is_new_and_grows_like(as_set(self), as_set(source))) return copy_entries(t, as_set(self), as_set(source));
    TRY(reserve(t, as_set(self), set_length(source)));
    if (as_set(self)->filled == 0) {
        fill_from_set(as_set(self), as_set(source));
        return VALUE_NONE;
    }
    SetEntry entry;
    for (SetSweep sweep = {0}; sweep_warily(as_set(source), &sweep, &entry);) TRY(add_lent(t, as_set(self), entry));
    return VALUE_NONE;
}

ALWAYS_INLINE Value select_keys(Thread *t, Value result, Value walked, Value searched, bool wanted, bool is_test) {
    SetEntry entry;
    for (SetSweep sweep = {0}; sweep_warily(as_set(walked), &sweep, &entry);) {
        Verdict verdict = search_plainly(as_set(searched), entry, !is_test);
        if (verdict == (wanted ? VERDICT_UNEQUAL : VERDICT_EQUAL)) continue;
        OWNED Value held = verdict == VERDICT_UNDECIDED ? retain(entry.key) : VALUE_EMPTY;
        if (verdict == VERDICT_UNDECIDED && TRY_TEST(set_contains_hashed(t, searched, entry)) != wanted) continue;
        if (is_test) return VALUE_TRUE;
        TRY(add_lent_from(t, as_set(result), entry, set_probe_leap(as_set(result), entry.hash, false)));
    }
    return VALUE_FALSE;
}

static NOINLINE Value has_selected_key(Thread *t, Value walked, Value searched, bool wanted) {
    return select_keys(t, VALUE_EMPTY, walked, searched, wanted, true);
}

static NOINLINE Value add_selected_keys(Thread *t, Value result, Value walked, Value searched, bool wanted) {
    return select_keys(t, result, walked, searched, wanted, false);
}

Value set_select(Thread *t, Value result, Value walked, Value searched, bool wanted) {
    return is_empty(result) ? has_selected_key(t, walked, searched, wanted)
                            : add_selected_keys(t, result, walked, searched, wanted);
}

Value set_toggle_from_set(Thread *t, Value set, Value source) {
    SetEntry entry;
    for (SetSweep sweep = {0}; sweep_warily(as_set(source), &sweep, &entry);) {
        OWNED Value key = retain(entry.key);
        SetEntry *place;
        if (TRY_TEST(search(t, as_set(set), entry, &place))) {
            release(remove_entry(as_set(set), place));
        } else {
            TRY(add_lent(t, as_set(set), entry));
        }
    }
    return VALUE_NONE;
}

static Value update_from_dict(Thread *t, Value self, Value source) {
    TRY(reserve(t, as_set(self), dict_length(source)));
    const Dict *dict = as_dict(source);
    DictEntry entry;
    for (size_t position = 0; dict_walk(dict, &position, &entry);) {
        Hash hash = dict->instance ? str_hash(entry.key) : table_hash_at(dict->table, position - 1);
        TRY(add_lent(t, as_set(self), (SetEntry){entry.key, hash}));
    }
    return VALUE_NONE;
}

// A character that has just been added is not looked up again.
static Value update_from_str(Thread *t, Value self, Value s) {
    uint32_t recent[MAX_LATIN1 + 1] = {1};  // Each under its low byte.
    for (ssize_t i = 0; i < str_length(s); i++) {
        uint32_t character = str_char_at(s, i);
        if (recent[(uint8_t)character] == character) continue;
        recent[(uint8_t)character] = character;
        OWNED Value key = TRY(str_from_char(t, character));
        TRY(add(t, as_set(self), (SetEntry){key, str_hash(key)}));
    }
    return VALUE_NONE;
}

static Value update_from_sequence(Thread *t, Value self, Value sequence) {
    for (ssize_t i = 0; i < sequence_length(sequence); i++) {
        Value key = sequence_items(sequence)[i];
        TRY(set_add(t, self, UNLIKELY(is_exposed(as_object(sequence))) ? without_box(key) : key));
    }
    return VALUE_NONE;
}

Value set_update(Thread *t, Value self, Value iterable) {
    if (is_exact_list(iterable) || is_exact_tuple(iterable)) return update_from_sequence(t, self, iterable);
    if (is_any_set(iterable)) return update_from_set(t, self, iterable);
    if (is_exact_dict(iterable)) return update_from_dict(t, self, iterable);
    if (is_exact_str(iterable)) return update_from_str(t, self, iterable);
    OWNED Value iterator = TRY(iter_open(t, iterable));
    FOR_EACH(t, key, iterator) TRY(set_add(t, self, key));
    return VALUE_NONE;
}

Value set_new_of_type(Thread *t, Type *type, Value iterable) {
    bool is_exact = type == &set_type || type == &frozenset_type;
    OWNED Value self = is_exact ? value_of(TRY_ALLOCATE(t, object_allocate(SPACE_COLLECTED, type, sizeof(Set))))
                                : TRY(object_new(t, type, 0));
    Set *set = as_set(self);
    set_reset(set);
    set->hash = HASH_UNKNOWN;
    set->finger = 0;
    set->public_weak_list = NULL;
    if (!is_empty(iterable)) TRY(set_update(t, self, iterable));
    return take(&self);
}

Value set_new(Thread *t) { return set_new_of_type(t, &set_type, VALUE_EMPTY); }
Value set_from_iterable(Thread *t, Value iterable) { return set_new_of_type(t, &set_type, iterable); }
Value frozenset_from_iterable(Thread *t, Value iterable) { return set_new_of_type(t, &frozenset_type, iterable); }
