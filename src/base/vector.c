// Every VECTOR has one layout whatever its item type, so these functions serve them all. They copy
// that header in and out, since C forbids reading one struct type through a pointer to another.
#include "base/vector.h"

#include <stdlib.h>
#include <string.h>

typedef VECTOR(void) AnyVector;

enum { FIRST_CAPACITY = 8 };

bool vector_grow(void *vector, size_t extra, size_t item_size) {
    AnyVector header;
    memcpy(&header, vector, sizeof header);
    size_t needed;
    if (__builtin_add_overflow(header.count, extra, &needed)) return false;
    size_t capacity = MAX(needed, MAX(2 * header.capacity, (size_t)FIRST_CAPACITY));
    size_t size;
    if (__builtin_mul_overflow(capacity, item_size, &size)) return false;
    header.items = realloc(header.items, size);
    if (!header.items) return false;
    header.capacity = capacity;
    memcpy(vector, &header, sizeof header);
    return true;
}

void vector_free(void *vector) {
    AnyVector header;
    memcpy(&header, vector, sizeof header);
    free(header.items);
    memset(vector, 0, sizeof header);
}
