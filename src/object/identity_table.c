// Growing and emptying an identity table.
#include "object/identity_table.h"

#include <stdlib.h>

#include "object/error.h"

enum { FIRST_CAPACITY = 32, GROWTH = 4, LARGE_CAPACITY = 1 << 18 };

static Value grow(Thread *t, IdentityTable *table) {
    IdentityTable grown = {.count = table->count, .capacity = FIRST_CAPACITY};
    bool is_middling = table->capacity > FIRST_CAPACITY && table->capacity < LARGE_CAPACITY;
    if (table->capacity > 0) grown.capacity = table->capacity * (is_middling ? GROWTH : 2);
    grown.entries = TRY_ALLOCATE(t, calloc(grown.capacity, sizeof(IdentityEntry)));
    for (size_t i = 0; i < table->capacity; i++) {
        if (!is_empty(table->entries[i].object)) {
            *identity_table_slot(&grown, table->entries[i].object) = table->entries[i];
        }
    }
    free(table->entries);
    *table = grown;
    return VALUE_NONE;
}

Value identity_table_set(Thread *t, IdentityTable *table, Value object, size_t number) {
    if (UNLIKELY(2 * table->count >= table->capacity)) TRY(grow(t, table));
    IdentityEntry *entry = identity_table_slot(table, object);
    if (is_empty(entry->object)) {
        entry->object = retain(object);
        table->count++;
    }
    entry->number = number;
    return VALUE_NONE;
}

// It is emptied first, since releasing an object may run code that uses it.
void identity_table_clear(IdentityTable *table) {
    IdentityTable old = *table;
    *table = (IdentityTable){0};
    // Whether an entry is in use cannot be predicted, so the objects are first packed together with no branch.
    size_t count = 0;
    for (size_t i = 0; i < old.capacity; i++) {
        Value object = old.entries[i].object;
        old.entries[count].object = object;
        count += !is_empty(object);
    }
    for (size_t i = 0; i < count; i++) release(old.entries[i].object);
    free(old.entries);
}
