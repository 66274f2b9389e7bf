// What the descriptors of native types have in common: methods, getters, members and slot wrappers.
#pragma once
#include "object/descriptor.h"
#include "object/operations.h"

ALWAYS_INLINE Descriptor *as_descriptor(Value v) { return AS(Descriptor, v); }

// A descriptor of `type`, zeroed past the common part. `name` is interned.
Value descriptor_new(Thread *t, Type *type, size_t size, Type *owner, Value name);

COLD Value raise_descriptor_mismatch(Thread *t, Value descriptor, Value instance);
COLD Value raise_descriptor_needs_argument(Thread *t, Value descriptor);

// Native code may be given only instances of the type that it was written for.
ALWAYS_INLINE Value descriptor_check(Thread *t, Value descriptor, Value instance) {
    if (LIKELY(is_instance_of(instance, as_descriptor(descriptor)->owner))) return VALUE_NONE;
    return raise_descriptor_mismatch(t, descriptor, instance);
}

// "<kind 'name' of 'owner' objects>"
Value descriptor_describe(Thread *t, Value self, const char *kind);
Value descriptor_get_qualified_name(Thread *t, Value self);
// A str, or None for NULL.
Value doc_from(Thread *t, const char *doc);
// The result of a __reduce__ that stands for getattr(object, name).
Value reduce_to_attribute(Thread *t, Value object, Value name);

ALWAYS_INLINE Hash hash_of_pair(const void *first, const void *second) {
    Hash hash = hash_of_address(first) ^ hash_of_address(second);
    return hash == -1 ? -2 : hash;
}

void descriptor_traverse(Object *self, Visitor *visitor);
void descriptor_destroy(Object *self);
extern const Method descriptor_methods[];
extern const Member descriptor_members[];
#define DESCRIPTOR_ENTRIES .traverse = descriptor_traverse, .destroy = descriptor_destroy, .members = descriptor_members
