// Getting and setting attributes. How a name resolves on a given type version and shape is worked out
// once and kept in a global cache, which serves getattr and sites that see many types, and from which
// the interpreter fills its inline caches. A Resolution owns nothing: the version vouches for it.
#pragma once
#include "object/instance.h"

COLD Value raise_unfit_attribute_name(Thread *t, Value name);
// Raises unless `name` is a str, as it must be in all that follow.
ALWAYS_INLINE Value attribute_check_name(Thread *t, Value name) {
    return LIKELY(has_type_flag(name, TYPE_STR_SUBCLASS)) ? VALUE_NONE : raise_unfit_attribute_name(t, name);
}
Value attribute_get(Thread *t, Value object, Value name);
// VALUE_EMPTY in place of AttributeError, which is not even made if that can be avoided.
Value attribute_find(Thread *t, Value object, Value name);
// Deletes if `value` is VALUE_EMPTY.
Value attribute_set(Thread *t, Value object, Value name, Value value);
// For a call: the attribute, but a method is left unbound and `*takes_self` is set.
Value attribute_get_method(Thread *t, Value object, Value name, bool *takes_self);
// A special method, looked up in the type alone and bound; or VALUE_EMPTY.
Value attribute_find_special(Thread *t, Value object, Value name);
// dir(object).
Value attribute_names(Thread *t, Value object);

// object.__getattribute__ and object.__setattr__.
Value object_get_attribute(Thread *t, Value object, Value name);
Value object_set_attribute(Thread *t, Value object, Value name, Value value);
// The first, with VALUE_EMPTY in place of the AttributeError for a name that is nowhere to be found.
Value object_find_attribute(Thread *t, Value object, Value name);
// That AttributeError.
COLD Value raise_no_attribute(Thread *t, Value object, Value name);
// The Getter of __dict__, for a type with a dict_offset or TYPE_SHAPED.
Value object_get_dict(Thread *t, Value object);
Value object_set_dict(Thread *t, Value object, Value dict);
// The __dict__ of any object, or None if it has no attributes of its own.
Value object_dict_unless_empty(Thread *t, Value object);

// super(type, self).name, as attribute_get_method gives it; or bound, if `takes_self` is NULL.
Value super_get_method(Thread *t, Value type, Value self, Value name, bool *takes_self);
// What follows `type` in the MRO of `start` under `name`, borrowed; or VALUE_EMPTY.
Value super_lookup(Type *type, Type *start, Value name);

typedef enum {
    RESOLVED_GENERIC,  // No short cut: ask the type's table.
    // Loads and stores:
    RESOLVED_FIELD,     // The Value at `offset` bytes into the object. If it is empty, a load goes the generic way.
    RESOLVED_SPILLED,   // The annex's spilled[offset].
    RESOLVED_PROPERTY,  // `value` is an exact property.
    // Loads only:
    RESOLVED_METHOD,       // `value` has TYPE_METHOD_DESCRIPTOR, and the instance cannot be hiding it.
    RESOLVED_CLASS_VALUE,  // `*cell`, in a class's dict, is no descriptor, and the instance cannot be hiding it.
    RESOLVED_GETTER,       // `getter` computes it.
    RESOLVED_MISSING,      // There is no such attribute, and no __getattr__.
    RESOLVED_DESCRIPTOR,   // `value` is any other descriptor, and the instance cannot be hiding it.
    RESOLVED_TUPLE_ITEM,   // A named tuple's field: the item at index `offset`, if the tuple is long enough.
    // In these three, `cell` is what the type holds, which gives way to what the object has; or NULL.
    RESOLVED_IN_DICT,      // The object has an ordinary dict. This one is for stores too.
    RESOLVED_IN_MODULE,    // The same, but a miss goes the generic way.
    RESOLVED_IN_CLASS,     // The object is a class.
    RESOLVED_IN_FUNCTION,  // The object is a bound method, and passes the name on.
    // Stores only:
    RESOLVED_NEW_FIELD,  // If the instance has no annex: initialise the field at `offset` and take `next_shape`.
    RESOLVED_NEW_SLOT,   // Any other new attribute: `next_shape` has it.
} ResolutionKind;

// Rewriting a class attribute that is no descriptor with another such keeps the type's version, so
// `Node.count += 1` spoils no cache: that is why caches hold the cell and not the value.
typedef struct {
    uint64_t key;  // See resolution_key.
    Value name;
    uint32_t kind, offset;
    union {
        Value value;
        Value *cell;
        const Getter *getter;
        uint32_t next_shape;
    };
} Resolution;

enum { RESOLUTION_CACHE_SIZE = 8192, STORE_CACHE_SIZE = 2048 };
extern Resolution load_resolutions[RESOLUTION_CACHE_SIZE], store_resolutions[STORE_CACHE_SIZE];

// These two caches and that of lookups use only their first entries until they have missed often, so that a short
// program touches few of their pages.
enum { FIRST_CACHE_SIZE = 1024 };
extern size_t attribute_cache_mask;
void attribute_caches_note_miss(void);

ALWAYS_INLINE uint64_t resolution_key(uint32_t version, uint32_t shape) { return (uint64_t)shape << 32 | version; }

ALWAYS_INLINE size_t resolution_index(uint32_t version, uint32_t shape, Value name) {
    enum { VERSION_SPREAD = 73, SHAPE_SPREAD = 521 };
    return (version * VERSION_SPREAD + shape * SHAPE_SPREAD + (name.bits >> 3)) & attribute_cache_mask;
}

// These fill the cache on a miss. A type that cannot have a version resolves as RESOLVED_GENERIC, uncached.
const Resolution *resolve_load_slowly(Value object, Value name);
const Resolution *resolve_store_slowly(Value object, Value name);

ALWAYS_INLINE const Resolution *resolution_find_in(const Resolution *cache, size_t size, Value object, Value name) {
    uint32_t version = type_of(object)->version;
    uint32_t shape = is_pointer(object) ? shape_of(as_object(object)) : SHAPE_DICT;
    const Resolution *entry = &cache[resolution_index(version, shape, name) % size];
    return LIKELY(entry->key == resolution_key(version, shape) && same(entry->name, name)) ? entry : NULL;
}

// The entry of `load_resolutions` or `store_resolutions`, or NULL.
#define resolution_find(cache, object, name) resolution_find_in(cache, COUNT_OF(cache), object, name)

// How the interned `name` resolves on `object`. Runs no Python code; the answer lasts until some runs.
ALWAYS_INLINE const Resolution *resolve_load(Value object, Value name) {
    const Resolution *entry = resolution_find(load_resolutions, object, name);
    return LIKELY(entry) ? entry : resolve_load_slowly(object, name);
}

ALWAYS_INLINE const Resolution *resolve_store(Value object, Value name) {
    const Resolution *entry = resolution_find(store_resolutions, object, name);
    return LIKELY(entry) ? entry : resolve_store_slowly(object, name);
}

// The attribute, borrowed, if `resolution` says that it need only be read; or else VALUE_EMPTY. It may be NULL.
ALWAYS_INLINE Value resolution_read(const Resolution *resolution, Value object) {
    if (UNLIKELY(!resolution)) return VALUE_EMPTY;
    if (resolution->kind == RESOLVED_FIELD) return *(Value *)((char *)as_object(object) + resolution->offset);
    return resolution->kind == RESOLVED_CLASS_VALUE ? *resolution->cell : VALUE_EMPTY;
}

// attribute_get, for a caller that has what resolution_find gave.
Value attribute_get_resolved(Thread *t, Value object, Value name, const Resolution *resolution);

// Where the MRO of `type` holds the interned `name`, or NULL. The cell lasts as long as the type's version.
Value *type_lookup_cell(Type *type, Value name);
