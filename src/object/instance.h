// The attributes of an instance whose class has TYPE_SHAPED.
//
//     [ annex | Prefix (shape) | header | the base's fields and __slots__ | inline slots ... ]
//
// The shape says which slot holds which name. Shapes are numbered within their class, so a type's
// version and a shape's number together prove where an attribute lives. Each root shape has a fixed
// number of inline slots; the first slots are those, and the rest spill into the annex. Only the slots
// that the shape counts are initialised, and none of them is empty.
//
// __dict__ is made on demand as a view: a real dict that reads and writes the slots, so the shape is kept.
// While it exists, it is the view that shows the values to the collector. What a shape cannot express
// (a deletion through the view, a key that is not a str, too many names) moves the values into the dict for good.
#pragma once
#include "object/heap.h"
#include "object/type.h"

// The attributes are in annex->dict, an ordinary dict; or there are none, if that is missing.
enum { SHAPE_DICT = 0 };

typedef struct {
    Value dict;  // Or VALUE_EMPTY.
    size_t capacity;
    Value spilled[];
} Annex;

// The word before the Prefix, which is NULL until the instance spills or is asked for its dict.
ALWAYS_INLINE Annex **annex_of(const Object *instance) { return (Annex **)prefix_of(instance) - 1; }

ALWAYS_INLINE uint32_t shape_of(const Object *object) {
    return object->type->flags & TYPE_SHAPED ? prefix_of(object)->shape : SHAPE_DICT;
}

// An instance with no attributes, of a class that adds no field to object's and has its instance_size.
// NULL if memory ran out.
ALWAYS_INLINE Object *instance_allocate(Type *type) {
    Object *instance = object_allocate(SPACE_SHAPED, type, type->table->instance_size);
    if (UNLIKELY(!instance)) return NULL;
    object_retain(&type->header);
    *annex_of(instance) = NULL;
    prefix_of(instance)->shape = type->table->root_shape;
    return instance;
}

// For object_new: chooses the class's root_shape and instance_size.
void instance_prepare_class(Type *type);
// For the collector and object_destroy, on an instance of a heap or shaped type: this sees to its __slots__ and, if
// it is shaped, to its attributes and its annex. The reference to the class is left to the caller.
void instance_clear(Object *instance);
// The same for an instance that is about to be freed, which leaves its slots dangling.
void instance_release(Object *instance);

// The `dispose` of a class that has no finaliser and no native base but object.
void instance_dispose(Object *instance);

// The instance's __dict__, borrowed, and made first if need be.
Value instance_dict(Thread *t, Object *instance);
// Makes `dict` the instance's __dict__; VALUE_EMPTY leaves it with no attributes.
Value instance_set_dict(Thread *t, Object *instance, Value dict);
// These take an instance whose shape is not SHAPE_DICT, and an interned name.
Value instance_store(Thread *t, Object *instance, Value name, Value value);
// False if there was no such attribute.
Value instance_delete(Thread *t, Object *instance, Value name);
// Stores the attribute that `next_shape` adds to the instance's shape.
Value instance_append(Thread *t, Object *instance, uint32_t next_shape, Value value);
// Gives the instance the shape that it would have in `type`, which the caller must then make its class.
Value instance_reshape(Thread *t, Object *instance, Type *type);

// For a dict that is a view of `instance`. None of these runs Python code.

// How many attributes there are, and the name and the slot of one, in the order of their insertion.
size_t instance_slot_count(const Object *instance);
Value instance_name_at(const Object *instance, size_t index);
Value *instance_slot_at(Object *instance, size_t index);
// The slot of `name`, an exact str that need not be interned; or NULL.
Value *instance_find_slot(Object *instance, Value name);
// Adds `name`, an exact str that is absent, and brings the view's length up to date. VALUE_FALSE if the
// shape cannot grow, and nothing was done.
Value instance_add_slot(Thread *t, Object *instance, Value name, Value value);
// Moves the attributes into the dict, which becomes an ordinary one.
Value instance_abandon_shape(Thread *t, Object *instance);
