// Typed growable arrays. A zeroed vector is an empty one:
//
//     SCOPED_VECTOR VECTOR(int) numbers = {0};
//     if (!vector_push(&numbers, 7)) return out_of_memory();
//     VECTOR_EACH(number, &numbers) printf("%d\n", *number);
//
// The macros evaluate their `vector` argument more than once. Growth moves the items.
#pragma once
#include "base/attributes.h"

#define VECTOR(Type)     \
    struct {             \
        Type *items;     \
        size_t count;    \
        size_t capacity; \
    }

// These two take the address of any VECTOR.
bool vector_grow(void *vector, size_t extra, size_t item_size);
// Frees the items and leaves the vector empty.
void vector_free(void *vector);

#define SCOPED_VECTOR __attribute__((cleanup(vector_free)))

// Makes room for `extra` more items. False, with the vector unchanged, when memory runs out.
#define vector_reserve(vector, extra)                           \
    (LIKELY((vector)->capacity - (vector)->count >= (extra)) || \
     vector_grow(vector, extra, sizeof(__typeof__(*(vector)->items))))

// Appends an item, which may be a compound literal. False, with the vector unchanged, when memory runs out.
#define vector_push(vector, ...)                                     \
    ({                                                               \
        __typeof__(*(vector)->items) pushed_ = (__VA_ARGS__);        \
        bool has_room_ = vector_reserve(vector, 1);                  \
        if (has_room_) (vector)->items[(vector)->count++] = pushed_; \
        has_room_;                                                   \
    })

// These two need a vector that is not empty.
#define vector_pop(vector) ((vector)->items[--(vector)->count])
#define vector_last(vector) ((vector)->items[(vector)->count - 1])

// Loops with `item` pointing at each item in turn. The body must not grow the vector.
#define VECTOR_EACH(item, vector) \
    for (__auto_type item = (vector)->items; (item) && (item) < (vector)->items + (vector)->count; (item)++)
