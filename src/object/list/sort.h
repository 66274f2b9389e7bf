// The two sorts behind list.sort, which sort.c chooses between and combines. Both are stable.
#pragma once
#include "object/list.h"

// An item beside what it is sorted by. It owns neither.
typedef struct {
    union {
        Value key;
        int64_t rank;
    };
    Value item;
} SortElement;

// In both, `spare` has room for as many elements again.

// By rank. Runs no Python code.
void sort_by_rank(SortElement *elements, size_t count, SortElement *spare);
// By `<` on the keys. If that raises, the elements are left in some order, with none lost.
Value sort_by_key(Thread *t, SortElement *elements, size_t count, SortElement *spare);

ALWAYS_INLINE void sort_elements_reverse(SortElement *elements, size_t count) {
    for (size_t low = 0, high = count; low + 1 < high; low++, high--) {
        SortElement moved = elements[low];
        elements[low] = elements[high - 1];
        elements[high - 1] = moved;
    }
}
