// Rosters: an array, indexed by an open-addressed table once it is long.
#include "compiler/roster.h"

#include <limits.h>

enum { FIRST_CAPACITY = 8, LONGEST_UNINDEXED = 8, GROWTH = 4 };

// The slot that holds `value`, or the free one where it belongs.
static int *slot_of(const Roster *roster, Value value) {
    size_t mask = 2 * (size_t)roster->capacity - 1;
    for (size_t i = scramble(value.bits) >> 32;; i++) {
        int *slot = &roster->slots[i & mask];
        if (*slot == 0 || same(roster->items[*slot - 1], value)) return slot;
    }
}

int roster_find(const Roster *roster, Value value) {
    if (roster->slots) return *slot_of(roster, value) - 1;
    for (int i = 0; i < roster->count; i++) {
        if (same(roster->items[i], value)) return i;
    }
    return NOT_LISTED;
}

static void grow(Job *job, Roster *roster) {
    if (roster->capacity > INT_MAX / GROWTH) job_fail_for_memory(job);
    roster->capacity = roster->capacity ? GROWTH * roster->capacity : FIRST_CAPACITY;
    roster->items = JOB_REGROW(job, roster->items, roster->count, roster->capacity);
    if (roster->capacity <= LONGEST_UNINDEXED) return;
    roster->slots = JOB_ARRAY(job, int, 2 * (size_t)roster->capacity);
    for (int i = 0; i < roster->count; i++) *slot_of(roster, roster->items[i]) = i + 1;
}

int roster_add(Job *job, Roster *roster, Value value) {
    int index = roster_find(roster, value);
    if (index != NOT_LISTED) return index;
    if (roster->count == roster->capacity) grow(job, roster);
    if (roster->slots) *slot_of(roster, value) = roster->count + 1;
    roster->items[roster->count] = value;
    return roster->count++;
}
