// Works out how a name resolves on a type and a shape, for the caches that attribute.h describes.
#include "object/descriptor.h"
#include "object/module.h"
#include "object/shape.h"
#include "object/tuple_getter.h"
#include "object/type/special.h"

Resolution load_resolutions[RESOLUTION_CACHE_SIZE], store_resolutions[STORE_CACHE_SIZE];
size_t attribute_cache_mask = FIRST_CACHE_SIZE - 1;

void attribute_caches_note_miss(void) {
    enum { MISSES_PER_ENTRY = 12 };
    static size_t misses;
    if (++misses > MISSES_PER_ENTRY * attribute_cache_mask) {
        attribute_cache_mask = (2 * attribute_cache_mask + 1) % RESOLUTION_CACHE_SIZE;
    }
}

#define GENERIC ((Resolution){.kind = RESOLVED_GENERIC})

// The Member that `found` describes, if it is a Value that instances of `type` have; or NULL.
static const Member *value_member(const Type *type, Value found) {
    if (!has_type(found, &member_descriptor_type) || !type_is_subtype(type, AS(Descriptor, found)->owner)) return NULL;
    if (AS(MemberDescriptor, found)->getter) return NULL;
    const Member *member = AS(MemberDescriptor, found)->member;
    return member->kind == MEMBER_VALUE || member->kind == MEMBER_REQUIRED_VALUE ? member : NULL;
}

static Resolution resolve_slot(const Type *type, const Shape *shape, size_t index) {
    if (index >= shape->inline_count) {
        return (Resolution){.kind = RESOLVED_SPILLED, .offset = (uint32_t)index - shape->inline_count};
    }
    return (Resolution){.kind = RESOLVED_FIELD,
                        .offset = (uint32_t)(inline_slots_offset(type) + index * sizeof(Value))};
}

// For what the class holds, once it is known that the instance does not hide it.
static Resolution resolve_class_attribute(const Type *type, Value *cell, bool has_fallback) {
    Value found = *cell;
    const TypeTable *table = table_of(found);
    if (!table->descriptor_get) {
        return table->descriptor_set ? GENERIC : (Resolution){.kind = RESOLVED_CLASS_VALUE, .cell = cell};
    }
    if (has_type_flag(found, TYPE_METHOD_DESCRIPTOR)) return (Resolution){.kind = RESOLVED_METHOD, .value = found};
    const Member *member = value_member(type, found);
    if (member) return (Resolution){.kind = RESOLVED_FIELD, .offset = (uint32_t)member->offset};
    // The others run code, whose AttributeError would have to lead to __getattr__.
    if (has_fallback) return GENERIC;
    if (has_type(found, &property_type)) return (Resolution){.kind = RESOLVED_PROPERTY, .value = found};
    if (has_type(found, &tuple_getter_type) && (type->flags & TYPE_TUPLE_SUBCLASS)) {
        size_t index = (size_t)AS(TupleGetter, found)->index;
        if (index <= UINT16_MAX) return (Resolution){.kind = RESOLVED_TUPLE_ITEM, .offset = (uint32_t)index};
    }
    bool has_getter = has_type(found, &getter_descriptor_type) || has_type(found, &member_descriptor_type);
    if (has_getter && type_is_subtype(type, AS(Descriptor, found)->owner)) {
        const Getter *getter = AS(GetterDescriptor, found)->getter;
        if (getter && getter->get) return (Resolution){.kind = RESOLVED_GETTER, .getter = getter};
    }
    return (Resolution){.kind = RESOLVED_DESCRIPTOR, .value = found};
}

// For a name that the instance's own attributes may hold, when it has no shape to tell.
static Resolution resolve_unshaped(BinaryFunction *get, Value *cell) {
    if (get == object_get_attribute) return (Resolution){.kind = RESOLVED_IN_DICT, .cell = cell};
    if (get == type_get_attribute) return (Resolution){.kind = RESOLVED_IN_CLASS, .cell = cell};
    return get == module_get_attribute ? (Resolution){.kind = RESOLVED_IN_MODULE} : GENERIC;
}

static Resolution work_out_load(Type *type, uint32_t shape, Value name) {
    if (type != &bound_method_type && !attributes_are_plain(type->table)) return GENERIC;
    BinaryFunction *get = type->table->get_attribute;
    bool has_fallback = get == dispatch_get_attribute_or_fallback || get == module_get_attribute;
    Value *cell = type_lookup_cell(type, name);
    bool overrides_instance = cell && table_of(*cell)->descriptor_get && table_of(*cell)->descriptor_set;
    if (!overrides_instance && type->dict_offset != 0) {
        if (shape == SHAPE_DICT) return resolve_unshaped(get, cell);
        int index = shape_find(shape_in(type, shape), name);
        if (index != NO_SLOT) return resolve_slot(type, shape_in(type, shape), (size_t)index);
    }
    if (cell) return resolve_class_attribute(type, cell, has_fallback);
    if (type == &bound_method_type) return (Resolution){.kind = RESOLVED_IN_FUNCTION};
    return has_fallback ? GENERIC : (Resolution){.kind = RESOLVED_MISSING};
}

static Resolution work_out_store(Type *type, uint32_t shape, Value name) {
    if (type->table->set_attribute != object_set_attribute) return GENERIC;
    Value found = type_lookup_name(type, name);
    if (!is_empty(found) && table_of(found)->descriptor_set) {
        if (has_type(found, &property_type)) return (Resolution){.kind = RESOLVED_PROPERTY, .value = found};
        const Member *member = value_member(type, found);
        if (!member || member->access == READ_ONLY) return GENERIC;
        return (Resolution){.kind = RESOLVED_FIELD, .offset = (uint32_t)member->offset};
    }
    if (shape == SHAPE_DICT) return type->dict_offset != 0 ? (Resolution){.kind = RESOLVED_IN_DICT} : GENERIC;
    const Shape *current = shape_in(type, shape);
    int index = shape_find(current, name);
    if (index != NO_SLOT) return resolve_slot(type, current, (size_t)index);

    Resolution resolution = resolve_slot(type, current, current->count);
    resolution.kind = resolution.kind == RESOLVED_FIELD ? RESOLVED_NEW_FIELD : RESOLVED_NEW_SLOT;
    resolution.next_shape = shape_extend(type, shape, name);
    return resolution.next_shape == SHAPE_DICT ? GENERIC : resolution;
}

ALWAYS_INLINE const Resolution *remember(Resolution *cache, size_t size,
                                         Resolution (*work_out)(Type *, uint32_t, Value), Value object, Value name) {
    static const Resolution uncached = {.kind = RESOLVED_GENERIC};
    uint32_t version = type_version(type_of(object));
    if (!version) return &uncached;
    uint32_t shape = is_pointer(object) ? shape_of(as_object(object)) : SHAPE_DICT;
    attribute_caches_note_miss();
    Resolution *entry = &cache[resolution_index(version, shape, name) % size];
    *entry = work_out(type_of(object), shape, name);
    entry->key = resolution_key(version, shape);
    entry->name = name;
    return entry;
}

const Resolution *resolve_load_slowly(Value object, Value name) {
    return remember(load_resolutions, RESOLUTION_CACHE_SIZE, work_out_load, object, name);
}

const Resolution *resolve_store_slowly(Value object, Value name) {
    return remember(store_resolutions, STORE_CACHE_SIZE, work_out_store, object, name);
}
