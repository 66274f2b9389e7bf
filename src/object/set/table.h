// A set's table, for the files of this folder. See table.c for how keys are placed.
#pragma once
#ifdef __SSE2__
#include <emmintrin.h>
#endif

#include "object/set.h"

// The key of an entry whose key was removed. Its hash is -1, which no key has.
#define SET_KEY_REMOVED VALUE_EXHAUSTED

// No value has only that sentinel's bits.
ALWAYS_INLINE bool set_entry_is_live(const SetEntry *entry) { return (entry->key.bits & ~SET_KEY_REMOVED.bits) != 0; }

// Lends the next entry; `*position` starts at zero.
ALWAYS_INLINE bool set_walk(Value self, size_t *position, SetEntry *entry) {
    const Set *set = as_set(self);
    for (size_t index = *position; index <= set->mask; index++) {
        if (!set_entry_is_live(&set->entries[index])) continue;
        *entry = set->entries[index];
        *position = index + 1;
        return true;
    }
    return false;
}

// A walk over a table that looks at many entries at once, since a branch on each could not be predicted.
typedef struct {
    const SetEntry *entries;
    size_t size;
    size_t next;       // The first entry that has not been looked at.
    uint64_t pending;  // A bit for each live entry of the group before that.
} SetSweep;

enum { SWEEP_GROUP = 32, SWEEP_AHEAD = 2 * SWEEP_GROUP };

// A bit for each of eight entries, set if it is live.
ALWAYS_INLINE unsigned set_live_among(const SetEntry *eight) {
#ifdef __SSE2__
    // Narrowing with saturation keeps what is not zero from becoming so, until each entry is one byte.
    __m128i parts[SET_SMALL_SIZE], key_bits = _mm_set_epi64x(0, (int64_t)~SET_KEY_REMOVED.bits);
#pragma GCC unroll 8
    for (int i = 0; i < SET_SMALL_SIZE; i++) parts[i] = _mm_loadu_si128((const __m128i *)&eight[i]) & key_bits;
    __m128i low = _mm_packs_epi32(_mm_packs_epi32(parts[0], parts[1]), _mm_packs_epi32(parts[2], parts[3]));
    __m128i high = _mm_packs_epi32(_mm_packs_epi32(parts[4], parts[5]), _mm_packs_epi32(parts[6], parts[7]));
    __m128i zero = _mm_setzero_si128(), bytes = _mm_packs_epi16(_mm_packs_epi32(low, high), zero);
    return (uint8_t)~_mm_movemask_epi8(_mm_cmpeq_epi8(bytes, zero));
#else
    unsigned live = 0;
    for (int i = 0; i < SET_SMALL_SIZE; i++) live |= (unsigned)set_entry_is_live(&eight[i]) << i;
    return live;
#endif
}

// Stores the number of the next entry that was live.
ALWAYS_INLINE bool set_sweep_next(SetSweep *sweep, size_t *index) {
    for (; !sweep->pending; sweep->next += SWEEP_GROUP) {
        if (sweep->next >= sweep->size) return false;
        const SetEntry *group = sweep->entries + sweep->next;
        size_t count = MIN(sweep->size - sweep->next, SWEEP_GROUP);
        uint64_t live = 0;
#pragma GCC unroll 4
        for (size_t i = 0; i < count; i += SET_SMALL_SIZE) {
            __builtin_prefetch(group + i + SWEEP_AHEAD);
            __builtin_prefetch(group + i + SWEEP_AHEAD + SET_SMALL_SIZE / 2);
            live |= set_live_among(group + i) << i;
        }
        sweep->pending = live;
    }
    *index = sweep->next - SWEEP_GROUP + __builtin_ctzll(sweep->pending);
    sweep->pending &= sweep->pending - 1;
    return true;
}

// Runs the statement that follows with the number of each of the `live` entries of a table that nothing can change
// meanwhile.
#define EACH_LIVE_ENTRY(index, table, count, live)                       \
    for (SetSweep sweep_ = {table, count}; sweep_.size; sweep_.size = 0) \
        for (size_t index, left_ = (live); left_ > 0 && set_sweep_next(&sweep_, &index); left_--)

// An instance of `type` with the items of `iterable`, which may be VALUE_EMPTY.
Value set_new_of_type(Thread *t, Type *type, Value iterable);

// In these three the key may be only lent by another container.
Value set_contains_hashed(Thread *t, Value set, SetEntry entry);
Value set_add_hashed(Thread *t, Value set, SetEntry entry);
Value set_discard_hashed(Thread *t, Value set, SetEntry entry);

// Finds the keys of the set `walked` whose being in the set `searched` is as `wanted`, and adds them to `result`. If
// that is VALUE_EMPTY, it only says whether there is one.
Value set_select(Thread *t, Value result, Value walked, Value searched, bool wanted);
// set_toggle, for the keys of another set.
Value set_toggle_from_set(Thread *t, Value set, Value source);
// Rebuilds the table if many keys have been removed from it.
Value set_tidy(Thread *t, Value set);
void set_swap_tables(Value left, Value right);

// In algebra.c. `left` is a set or frozenset, whose kind the result takes, and `right` is any iterable.
Value set_copy(Thread *t, Value set);
Value set_difference(Thread *t, Value left, Value right);
Value set_symmetric_difference(Thread *t, Value left, Value right);
Value set_is_disjoint(Thread *t, Value left, Value right);
Value set_is_subset(Thread *t, Value left, Value right);
Value set_is_superset(Thread *t, Value left, Value right);
