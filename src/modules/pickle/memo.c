// The pickler's memo.
#include <stdlib.h>

#include "modules/pickle/writer.h"

enum { FIRST_CAPACITY = 32, GROWTH = 4, LARGE_CAPACITY = 1 << 18 };

static Value grow(Thread *t, Memo *memo) {
    Memo grown = {.count = memo->count, .capacity = FIRST_CAPACITY, .unlisted = memo->unlisted};
    if (memo->capacity > 0) grown.capacity = memo->capacity * (memo->capacity < LARGE_CAPACITY ? GROWTH : 2);
    grown.entries = TRY_ALLOCATE(t, calloc(grown.capacity, sizeof(MemoEntry)));
    for (size_t i = 0; i < memo->capacity; i++) {
        if (!is_empty(memo->entries[i].object)) *memo_slot(&grown, memo->entries[i].object) = memo->entries[i];
    }
    free(memo->entries);
    *memo = grown;
    return VALUE_NONE;
}

Value memo_add(Thread *t, Memo *memo, Value object, size_t number) {
    if (UNLIKELY(2 * memo->count >= memo->capacity)) TRY(grow(t, memo));
    MemoEntry *entry = memo_slot(memo, object);
    if (is_empty(entry->object)) {
        entry->object = retain(object);
        memo->count++;
    }
    entry->number = number;
    return VALUE_NONE;
}

// It is emptied first, since releasing an object may run code that uses it.
void memo_clear(Memo *memo) {
    Memo old = *memo;
    *memo = (Memo){0};
    for (size_t i = 0; i < old.capacity; i++) release(old.entries[i].object);
    free(old.entries);
}
