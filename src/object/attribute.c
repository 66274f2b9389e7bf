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

Value attribute_check_name(Thread *t, Value name) {
    if (LIKELY(is_str(name))) return VALUE_NONE;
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
    if (!is_dict(dict))
        return raise_error(t, &type_error_type, "__dict__ must be set to a dictionary, not a '%T'", dict);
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
    if (!takes_self || !has_type_flag(found, TYPE_METHOD_DESCRIPTOR)) return descriptor_bind(t, found, object, type_of(object));
    *takes_self = true;
    return retain(found);
}

// For a search that may run some key's __eq__, which could drop the dict or what was found in the class.
NOINLINE static Value find_by_comparing(Thread *t, Value object, Value dict, Value name, Value found, bool *takes_self) {
    OWNED Value held_dict = retain(dict);
    OWNED Value held = retain(found);
    Value own = TRY(dict_find(t, held_dict, name));
    return is_empty(own) ? give_from_class(t, held, object, takes_self) : retain(own);
}

ALWAYS_INLINE Value find_generally(Thread *t, Value object, Value name, bool *takes_self) {
    Type *type = type_of(object);
    Value found = LIKELY(str_is_interned(name)) ? type_lookup_name(type, name) : type_lookup(type, name);
    bool overrides_instance = !is_empty(found) && table_of(found)->descriptor_set && table_of(found)->descriptor_get;
    if (overrides_instance || type->dict_offset == 0) return give_from_class(t, found, object, takes_self);
    const Value *own = NULL;
    if (has_shape(object)) {
        own = instance_find_slot(as_object(object), name);
    } else {
        Value dict = unshaped_dict(object);
        if (!is_empty(dict) && UNLIKELY(dict_may_ask_keys(dict) || !is_exact_str(name))) {
            return find_by_comparing(t, object, dict, name, found, takes_self);
        }
        if (!is_empty(dict)) own = dict_find_cell(dict, name);
    }
    return own ? retain(*own) : give_from_class(t, found, object, takes_self);
}

Value object_find_attribute(Thread *t, Value object, Value name) { return find_generally(t, object, name, NULL); }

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

// Stands for an attribute that only the type's table can get.
#define UNRESOLVED VALUE_EXHAUSTED

// The attribute, or VALUE_EMPTY if it is missing, or UNRESOLVED. `takes_self` is as for find_generally.
ALWAYS_INLINE Value load(Thread *t, Value object, Value name, bool *takes_self) {
    if (UNLIKELY(!str_is_interned(name))) return UNRESOLVED;
    const Resolution *resolution = resolve_load(object, name);
    switch (resolution->kind) {
        case RESOLVED_FIELD: {
            Value field = *field_at(object, resolution->offset);
            return LIKELY(!is_empty(field)) ? retain(field) : UNRESOLVED;
        }
        case RESOLVED_SPILLED: return retain((*annex_of(as_object(object)))->spilled[resolution->offset]);
        case RESOLVED_CLASS_VALUE: return retain(*resolution->cell);
        case RESOLVED_GETTER: return resolution->getter->get(t, object);
        case RESOLVED_MISSING: return VALUE_EMPTY;
        case RESOLVED_METHOD:
            if (takes_self) {
                *takes_self = true;
                return retain(resolution->value);
            }
            FALLTHROUGH;
        case RESOLVED_PROPERTY:
        case RESOLVED_DESCRIPTOR: return descriptor_bind(t, resolution->value, object, type_of(object));
        default: return UNRESOLVED;
    }
}

ALWAYS_INLINE Value get(Thread *t, Value object, Value name, bool *takes_self) {
    name = canonical(name);
    Value found = load(t, object, name, takes_self);
    if (same(found, UNRESOLVED)) {
        BinaryFunction *entry = table_of(object)->get_attribute;
        found = takes_self && entry == object_get_attribute ? find_generally(t, object, name, takes_self)
                                                            : entry(t, object, name);
    }
    if (UNLIKELY(is_empty(found))) return raise_no_attribute(t, object, name);
    return is_error(found) ? note_failed_access(t, object, name) : found;
}

Value attribute_get(Thread *t, Value object, Value name) { return get(t, object, name, NULL); }

Value attribute_get_method(Thread *t, Value object, Value name, bool *takes_self) {
    *takes_self = false;
    return get(t, object, name, takes_self);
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

Value attribute_find(Thread *t, Value object, Value name) {
    name = canonical(name);
    Value found = load(t, object, name, NULL);
    if (same(found, UNRESOLVED)) return attribute_find_by(t, table_of(object)->get_attribute, object, name);
    return forgive_absence(t, found);
}

Value attribute_set(Thread *t, Value object, Value name, Value value) {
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
            default: break;
        }
    }
    return table_of(object)->set_attribute(t, object, name, value);
}

Value attribute_names(Thread *t, Value object) {
    OWNED Value names = TRY(CALL_SPECIAL(t, object, NAME(__dir__)));
    if (is_empty(names)) return raise_error(t, &type_error_type, "object does not provide __dir__");
    OWNED Value list = TRY(list_from_iterable(t, names));
    TRY(list_sort(t, list, VALUE_EMPTY, false));
    return take(&list);
}
