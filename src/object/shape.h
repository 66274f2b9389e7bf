// Shapes: which slot of an instance holds which attribute. None of these functions raises or runs Python code.
#pragma once
#include "object/instance.h"

enum { NO_SLOT = -1, SHAPE_MAX_NAMES = 128 };

typedef struct Shape {
    Value *names;  // Interned; the first `count` are this shape's.
    uint16_t count;
    uint16_t inline_count;  // How many slots lie within the instance.
    uint16_t root;
    uint16_t first_child, next_sibling;     // Numbers of shapes, or SHAPE_DICT for none. Roots are siblings too.
    uint16_t last_deleted, after_deletion;  // The slot last deleted from this shape, and the shape that it left.
    bool owns_names;
    bool has_spilled;  // Some instance has left its inline slots by way of this shape.
    bool is_barren;    // It has as many children as a search may pass.
} Shape;

ALWAYS_INLINE Shape *shape_in(const Type *type, uint32_t number) { return type->table->shapes[number]; }
// The instance's shape must not be SHAPE_DICT.
ALWAYS_INLINE Shape *instance_shape(const Object *instance) {
    return shape_in(instance->type, prefix_of(instance)->shape);
}
// Where the inline slots start.
ALWAYS_INLINE size_t inline_slots_offset(const Type *type) { return ALIGN_UP((size_t)type->basic_size, sizeof(Value)); }

// The slot that holds the interned `name`, or NO_SLOT.
ALWAYS_INLINE int shape_find(const Shape *shape, Value name) {
    for (int i = 0; i < shape->count; i++) {
        if (same(shape->names[i], name)) return i;
    }
    return NO_SLOT;
}

// These give the number of a shape, or SHAPE_DICT if the instance should use a dict.

// The shape with no names and that many inline slots.
uint32_t shape_root(Type *type, size_t inline_count);
// Shape `number` plus the interned `name`, which it must lack.
uint32_t shape_extend(Type *type, uint32_t number, Value name);
// Whether shape `number` could be given a name that no shape has yet.
bool shape_has_room(const Type *type, uint32_t number);

// Tells the class that an instance is outgrowing its inline slots as it takes `shape`.
void shape_note_spill(Type *type, Shape *shape);
void shapes_free(TypeTable *table);
