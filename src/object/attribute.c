// Getting and setting attributes: first the general rules, then the entry points that follow a cached Resolution
// where there is one.
#include "object/attribute.h"

#include "object/descriptor.h"
#include "object/dict/table.h"
#include "object/exception.h"
#include "object/list.h"
#include "object/module.h"
#include "object/name.h"
#include "object/str.h"
#include "object/type/special.h"

ALWAYS_INLINE Value *field_at(Value object, size_t offset) { return (Value *)((char *)as_object(object) + offset); }

// The interned twin of `name` if it has one, which is what the caches know it by.
ALWAYS_INLINE Value canonical(Value name) {
    if (LIKELY(str_is_interned(name)) || !is_exact_str(name)) return name;
    Value interned = str_find_interned(name);
    return is_empty(interned) ? name : interned;
}

Value raise_unfit_attribute_name(Thread *t, Value name) {
    return raise_error(t, &type_error_type, "attribute name must be string, not '%T'", name);
}

// Errors

// Tells a pending AttributeError what was asked of whom, for the "Did you mean" hint.
static Value note_failed_access(Thread *t, Value object, Value name) {
    if (!error_matches(t, &attribute_error_type)) return VALUE_ERROR;
    AttributeError *error = AS(AttributeError, t->exception);
    if (is_empty(error->name) && is_empty(error->object)) {
        error->name = retain(name);
        error->object = retain(object);
    }
    return VALUE_ERROR;
}

Value raise_no_attribute(Thread *t, Value object, Value name) {
    raise_error(t, &attribute_error_type, "'%T' object has no attribute '%U'", object, name);
    return note_failed_access(t, object, name);
}

// The instance's own attributes

// The ordinary dict that holds them, borrowed; or VALUE_EMPTY.
ALWAYS_INLINE Value unshaped_dict(Value object) {
    const Type *type = type_of(object);
    if (type->dict_offset > 0) return *field_at(object, (size_t)type->dict_offset);
    const Annex *annex = type->flags & TYPE_SHAPED ? *annex_of(as_object(object)) : NULL;
    return annex ? annex->dict : VALUE_EMPTY;
}

ALWAYS_INLINE bool has_shape(Value object) { return is_pointer(object) && shape_of(as_object(object)) != SHAPE_DICT; }

Value object_get_dict(Thread *t, Value object) {
    const Type *type = type_of(object);
    if (type->flags & TYPE_SHAPED) return retain(instance_dict(t, as_object(object)));
    if (type->dict_offset <= 0) return raise_error(t, &attribute_error_type, "This object has no __dict__");
    Value *dict = field_at(object, (size_t)type->dict_offset);
    if (is_empty(*dict)) *dict = TRY(dict_new(t));
    return retain(*dict);
}

Value object_set_dict(Thread *t, Value object, Value dict) {
    const Type *type = type_of(object);
    if (type->dict_offset == 0) return raise_error(t, &attribute_error_type, "This object has no __dict__");
    if (is_empty(dict)) return raise_error(t, &type_error_type, "cannot delete __dict__");
    if (!is_dict(dict)) {
        return raise_error(t, &type_error_type, "__dict__ must be set to a dictionary, not a '%T'", dict);
    }
    if (type->flags & TYPE_SHAPED) return instance_set_dict(t, as_object(object), dict);
    replace(field_at(object, (size_t)type->dict_offset), retain(dict));
    return VALUE_NONE;
}

Value object_dict_unless_empty(Thread *t, Value object) {
    if (has_shape(object)) return instance_slot_count(as_object(object)) > 0 ? object_get_dict(t, object) : VALUE_NONE;
    Value dict = unshaped_dict(object);
    return is_empty(dict) || dict_length(dict) == 0 ? VALUE_NONE : retain(dict);
}

// The general rules

// If `takes_self` is not NULL, a method is left unbound and that is set.
ALWAYS_INLINE Value give_from_class(Thread *t, Value found, Value object, bool *takes_self) {
    if (is_empty(found)) return VALUE_EMPTY;
    if (!takes_self || !has_type_flag(found, TYPE_METHOD_DESCRIPTOR)) {
        return descriptor_bind(t, found, object, type_of(object));
    }
    *takes_self = true;
    return retain(found);
}

// For a search that may run some key's __eq__, which could drop the dict or what was found in the class.
NOINLINE static Value find_by_comparing(Thread *t, Value object, Value dict, Value name, Value found,
                                        bool *takes_self) {
    OWNED Value held_dict = retain(dict);
    OWNED Value held = retain(found);
    Value own = TRY(dict_find(t, held_dict, name));
    return is_empty(own) ? give_from_class(t, held, object, takes_self) : retain(own);
}

// What the object's ordinary dict holds, or else `found`, which is from its class.
ALWAYS_INLINE Value find_in_dict(Thread *t, Value object, Value name, Value found, bool *takes_self) {
    Value dict = unshaped_dict(object);
    if (is_empty(dict)) return give_from_class(t, found, object, takes_self);
    if (UNLIKELY(dict_may_ask_keys(dict) || !is_exact_str(name))) {
        return find_by_comparing(t, object, dict, name, found, takes_self);
    }
    const Value *own = dict_find_cell(dict, name);
    return own ? retain(*own) : give_from_class(t, found, object, takes_self);
}

Value object_find_attribute(Thread *t, Value object, Value name) {
    Type *type = type_of(object);
    Value found = type_lookup(type, name);
    bool overrides_instance = !is_empty(found) && table_of(found)->descriptor_set && table_of(found)->descriptor_get;
    if (overrides_instance || type->dict_offset == 0) return give_from_class(t, found, object, NULL);
    if (!has_shape(object)) return find_in_dict(t, object, name, found, NULL);
    const Value *own = instance_find_slot(as_object(object), name);
    return own ? retain(*own) : give_from_class(t, found, object, NULL);
}

Value object_get_attribute(Thread *t, Value object, Value name) {
    Value found = object_find_attribute(t, object, name);
    return is_empty(found) ? raise_no_attribute(t, object, name) : found;
}

static Value store_in_dict(Thread *t, Value object, Value name, Value value) {
    OWNED Value dict = TRY(object_get_dict(t, object));
    if (!is_empty(value)) return dict_set(t, dict, name, value);
    OWNED Value removed = TRY(dict_pop(t, dict, name));
    return is_empty(removed) ? raise_no_attribute(t, object, name) : VALUE_NONE;
}

Value object_set_attribute(Thread *t, Value object, Value name, Value value) {
    Type *type = type_of(object);
    Value interned = LIKELY(str_is_interned(name)) ? name : TRY(str_intern(t, name));
    Value found = type_lookup_name(type, interned);
    if (!is_empty(found) && table_of(found)->descriptor_set) {
        OWNED Value descriptor = retain(found);
        return table_of(descriptor)->descriptor_set(t, descriptor, object, value);
    }
    if (type->dict_offset == 0) {
        if (is_empty(found)) return raise_no_attribute(t, object, name);
        return raise_error(t, &attribute_error_type, "'%T' object attribute '%U' is read-only", object, name);
    }
    if (!is_exact_str(name)) return store_in_dict(t, object, name, value);
    if (!has_shape(object)) return store_in_dict(t, object, interned, value);
    if (!is_empty(value)) return instance_store(t, as_object(object), interned, value);
    return TRY_TEST(instance_delete(t, as_object(object), interned)) ? VALUE_NONE : raise_no_attribute(t, object, name);
}

Value attribute_find_special(Thread *t, Value object, Value name) {
    Value found = type_lookup(type_of(object), name);
    return is_empty(found) ? VALUE_EMPTY : descriptor_bind(t, found, object, type_of(object));
}

// Following a resolution
//
// Each entry point first probes the cache with the name as it stands, since only an interned one can match, and
// settles the commonest kinds itself, without so much as a stack frame.

// Stands for an attribute that only the type's table can get.
#define UNRESOLVED VALUE_EXHAUSTED

ALWAYS_INLINE Value held_by_type(const Resolution *resolution) {
    return resolution->cell ? *resolution->cell : VALUE_EMPTY;
}

static Value find_in_class(Thread *t, Value type, Value name, Value from_metaclass, bool *takes_self) {
    Value own = type_lookup_name(as_type(type), name);
    if (is_empty(own)) return give_from_class(t, from_metaclass, type, takes_self);
    Value unwrapped = has_type(own, &static_method_type) ? AS(StaticMethod, own)->callable : VALUE_EMPTY;
    if (!is_empty(unwrapped)) return retain(unwrapped);
    return is_function(own) ? retain(own) : descriptor_bind(t, own, VALUE_EMPTY, as_type(type));
}

// The attribute, or VALUE_EMPTY if it is missing, or UNRESOLVED. `takes_self` is as for give_from_class.
ALWAYS_INLINE Value follow(Thread *t, Value object, Value name, const Resolution *resolution, bool *takes_self) {
    switch (resolution->kind) {
        case RESOLVED_FIELD: {
            Value field = *field_at(object, resolution->offset);
            return LIKELY(!is_empty(field)) ? retain(field) : UNRESOLVED;
        }
        case RESOLVED_SPILLED: return retain((*annex_of(as_object(object)))->spilled[resolution->offset]);
        case RESOLVED_TUPLE_ITEM:
            return resolution->offset < tuple_length(object) ? retain(tuple_items(object)[resolution->offset])
                                                             : UNRESOLVED;
        case RESOLVED_CLASS_VALUE: return retain(*resolution->cell);
        case RESOLVED_GETTER: return resolution->getter->get(t, object);
        case RESOLVED_MISSING: return VALUE_EMPTY;
        case RESOLVED_METHOD:
            if (!takes_self && is_function(resolution->value)) return bound_method_new(t, resolution->value, object);
            return give_from_class(t, resolution->value, object, takes_self);
        case RESOLVED_PROPERTY:
        case RESOLVED_DESCRIPTOR: return descriptor_bind(t, resolution->value, object, type_of(object));
        case RESOLVED_IN_DICT: return find_in_dict(t, object, name, held_by_type(resolution), takes_self);
        case RESOLVED_IN_MODULE: {
            const Value *own = dict_find_cell(module_dict(object), name);
            return own ? retain(*own) : UNRESOLVED;
        }
        case RESOLVED_IN_CLASS: return find_in_class(t, object, name, held_by_type(resolution), takes_self);
        case RESOLVED_IN_FUNCTION: {
            Value function = AS(BoundMethod, object)->function;
            return is_function(function) ? attribute_find(t, function, name) : UNRESOLVED;
        }
        default: return UNRESOLVED;
    }
}

// The resolution of a name that missed the cache, which is replaced by its interned twin if it has one.
static const Resolution *resolve_any_name(Value object, Value *name) {
    static const Resolution generic = {.kind = RESOLVED_GENERIC};
    *name = canonical(*name);
    return str_is_interned(*name) ? resolve_load(object, *name) : &generic;
}

// Each kind of object words this in its own way.
COLD static Value raise_missing(Thread *t, Value object, Value name) {
    if (is_bound_method(object)) return raise_no_attribute(t, AS(BoundMethod, object)->function, name);
    if (!is_type(object)) return raise_no_attribute(t, object, name);
    raise_no_class_attribute(t, object, name);
    return note_failed_access(t, object, name);
}

ALWAYS_INLINE Value get(Thread *t, Value object, Value name, const Resolution *resolution, bool *takes_self) {
    if (UNLIKELY(!resolution)) resolution = resolve_any_name(object, &name);
    Value found = follow(t, object, name, resolution, takes_self);
    if (same(found, UNRESOLVED)) found = table_of(object)->get_attribute(t, object, name);
    if (UNLIKELY(is_empty(found))) return raise_missing(t, object, name);
    return is_error(found) ? note_failed_access(t, object, name) : found;
}

NOINLINE Value attribute_get_resolved(Thread *t, Value object, Value name, const Resolution *resolution) {
    return get(t, object, name, resolution, NULL);
}

Value attribute_get(Thread *t, Value object, Value name) {
    const Resolution *known = resolution_find(load_resolutions, object, name);
    Value plain = resolution_read(known, object);
    return is_empty(plain) ? attribute_get_resolved(t, object, name, known) : retain(plain);
}

Value attribute_get_method(Thread *t, Value object, Value name, bool *takes_self) {
    *takes_self = false;
    return get(t, object, name, resolution_find(load_resolutions, object, name), takes_self);
}

static Value forgive_absence(Thread *t, Value found) {
    return is_error(found) && error_catch(t, &attribute_error_type) ? VALUE_EMPTY : found;
}

Value attribute_find_by(Thread *t, BinaryFunction *entry, Value object, Value name) {
    if (entry == object_get_attribute) entry = object_find_attribute;
    if (entry == type_get_attribute) entry = type_find_attribute;
    if (entry == module_get_attribute) entry = module_find_attribute;
    return forgive_absence(t, entry(t, object, name));
}

NOINLINE static Value find_resolved(Thread *t, Value object, Value name, const Resolution *resolution) {
    if (UNLIKELY(!resolution)) resolution = resolve_any_name(object, &name);
    Value found = follow(t, object, name, resolution, NULL);
    if (same(found, UNRESOLVED)) return attribute_find_by(t, table_of(object)->get_attribute, object, name);
    return forgive_absence(t, found);
}

Value attribute_find(Thread *t, Value object, Value name) {
    const Resolution *known = resolution_find(load_resolutions, object, name);
    if (known && known->kind == RESOLVED_MISSING) return VALUE_EMPTY;
    Value plain = resolution_read(known, object);
    return is_empty(plain) ? find_resolved(t, object, name, known) : retain(plain);
}

NOINLINE static Value set_generally(Thread *t, Value object, Value name, Value value) {
    name = canonical(name);
    if (LIKELY(!is_empty(value) && str_is_interned(name))) {
        const Resolution *resolution = resolve_store(object, name);
        switch (resolution->kind) {
            case RESOLVED_FIELD: replace(field_at(object, resolution->offset), retain(value)); return VALUE_NONE;
            case RESOLVED_SPILLED:
                replace(&(*annex_of(as_object(object)))->spilled[resolution->offset], retain(value));
                return VALUE_NONE;
            case RESOLVED_NEW_FIELD:
            case RESOLVED_NEW_SLOT: return instance_append(t, as_object(object), resolution->next_shape, value);
            case RESOLVED_IN_DICT: return store_in_dict(t, object, name, value);
            default: break;
        }
    }
    return table_of(object)->set_attribute(t, object, name, value);
}

Value attribute_set(Thread *t, Value object, Value name, Value value) {
    const Resolution *known = resolution_find(store_resolutions, object, name);
    if (UNLIKELY(!known || is_empty(value))) return set_generally(t, object, name, value);
    if (known->kind == RESOLVED_FIELD) {
        replace(field_at(object, known->offset), retain(value));
    } else if (known->kind == RESOLVED_NEW_FIELD && !*annex_of(as_object(object))) {
        *field_at(object, known->offset) = retain(value);
        prefix_of(as_object(object))->shape = known->next_shape;
    } else {
        return set_generally(t, object, name, value);
    }
    return VALUE_NONE;
}

Value attribute_names(Thread *t, Value object) {
    OWNED Value names = TRY(CALL_SPECIAL(t, object, NAME(__dir__)));
    if (is_empty(names)) return raise_error(t, &type_error_type, "object does not provide __dir__");
    OWNED Value list = TRY(list_from_iterable(t, names));
    TRY(list_sort(t, list, VALUE_EMPTY, false));
    return take(&list);
}
