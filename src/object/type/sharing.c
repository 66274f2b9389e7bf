// Most of the classes that a program defines never have an instance, and their tables come in a few kinds. So a class
// starts with a table that it shares with all that are like it, and gets its own before its first instance
// or a change to its special methods. A shared table is never changed or freed, and claims every ancestor.
#include <stdlib.h>

#include "object/type/special.h"

enum { PLACE_BITS = 9, PLACE_COUNT = 1 << PLACE_BITS, LONGEST_SEARCH = 4 };
enum { COMPARED_SIZE = offsetof(TypeTable, shapes) };

static TypeTable *shared_tables[PLACE_COUNT];

static size_t first_place(const TypeTable *table) {
    uint64_t sum = table->slot_count;
    for (size_t offset = 0; offset < COMPARED_SIZE; offset += sizeof(Entry)) {
        sum += (uintptr_t)table_entry(table, offset);
    }
    return sum * GOLDEN_MULTIPLIER >> (UINT64_BITS - PLACE_BITS);
}

static bool are_alike(const TypeTable *a, const TypeTable *b) {
    return a->slot_offset == b->slot_offset && a->slot_count == b->slot_count && memcmp(a, b, COMPARED_SIZE) == 0;
}

void class_share_table(Type *type) {
    TypeTable *table = type->table;
    // The boundary adapts the tables of some classes that it has just made.
    if (extensions_are_loaded || table->shape_count > 0 || table->instance_size > 0) return;
    for (size_t first = first_place(table), i = first; i < first + LONGEST_SEARCH; i++) {
        TypeTable **place = &shared_tables[i % PLACE_COUNT];
        if (!*place) {
            table->is_shared = true;
            table->ancestry = UINT64_MAX;
            *place = table;
            return;
        }
        if (are_alike(*place, table)) {
            type->table = *place;
            free(table);
            return;
        }
    }
}

uint64_t type_ancestry(const Type *type) {
    if (!type->table->is_shared) return type->table->ancestry;
    uint64_t ancestry = 0;
    for (const Type *base = type; base; base = base->base) ancestry |= ancestry_bit(base);
    for (ssize_t i = 0; !is_empty(type->mro) && i < tuple_length(type->mro); i++) {
        ancestry |= ancestry_bit(as_type(tuple_items(type->mro)[i]));
    }
    return ancestry;
}

bool class_own_table(Type *type) {
    if (!type->table->is_shared) return true;
    TypeTable *table = malloc(sizeof(TypeTable));
    if (!table) return false;
    *table = *type->table;
    table->is_shared = false;
    table->ancestry = type_ancestry(type);
    type->table = table;
    return true;
}
