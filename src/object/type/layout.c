// The layout of a class's instances: the fields of one base, then its __slots__. A dict and weak references take no
// room there (instance.h, weakref.h), so they never make two bases conflict.
#include "object/descriptor/common.h"
#include "object/dict.h"
#include "object/list.h"
#include "object/name.h"
#include "object/str.h"
#include "object/type/internal.h"
#include "object/weakref.h"

static bool have_same_size(const Type *first, const Type *second) {
    return first->basic_size == second->basic_size && first->item_size == second->item_size;
}

Type *layout_owner(Type *type) {
    while (type->base && have_same_size(type, type->base)) type = type->base;
    return type;
}

bool layout_extends(const Type *type, const Type *base) {
    while (type && type != base) type = type->base;
    return type != NULL;
}

Value layout_choose_base(Thread *t, Value bases) {
    Type *best = NULL;
    for (ssize_t i = 0; i < tuple_length(bases); i++) {
        if (!is_type(tuple_items(bases)[i])) return raise_error(t, &type_error_type, "bases must be types");
        Type *base = as_type(tuple_items(bases)[i]);
        if (!(base->flags & TYPE_SUBCLASSABLE)) {
            return raise_error(t, &type_error_type, "type '%s' is not an acceptable base type", base->name);
        }
        TRY(type_prepare(t, base));
        if (best && layout_extends(best, layout_owner(base))) continue;
        if (best && !layout_extends(base, layout_owner(best))) {
            return raise_error(t, &type_error_type, "multiple bases have instance lay-out conflict");
        }
        best = base;
    }
    return value_of(best);
}

// __slots__

Value name_mangle(Thread *t, Value class_name, Value name) {
    ssize_t length = str_length(name);
    if (is_empty(class_name) || !str_starts_with_ascii(name, "__")) return retain(name);
    bool is_special = str_char_at(name, length - 1) == '_' && str_char_at(name, length - 2) == '_';
    if (is_special || str_find_char(name, '.', 0, length) >= 0) return retain(name);
    ssize_t start = 0;
    while (start < str_length(class_name) && str_char_at(class_name, start) == '_') start++;
    if (start == str_length(class_name)) return retain(name);
    OWNED Value stem = TRY(str_slice(t, class_name, start, str_length(class_name)));
    return str_format(t, "_%U%U", stem, name);
}

static bool can_add_dict(const Type *base) { return base->dict_offset == 0; }
static bool can_add_weak_references(const Type *base) {
    return !(base->flags & TYPE_WEAKLY_REFERABLE) && base->item_size == 0;
}

// Whether `slot` is one of the two names that ask for an ability and not for a field.
static Value read_special_slot(Thread *t, Value slot, const Type *base, Additions *additions) {
    if (!is_str(slot)) return raise_error(t, &type_error_type, "__slots__ items must be strings, not '%T'", slot);
    if (!str_is_identifier(slot)) return raise_error(t, &type_error_type, "__slots__ must be identifiers");
    if (str_equal(slot, NAME(__dict__))) {
        if (!can_add_dict(base) || additions->adds_dict) {
            return raise_error(t, &type_error_type, "__dict__ slot disallowed: we already got one");
        }
        additions->adds_dict = true;
        return VALUE_TRUE;
    }
    if (!str_equal(slot, NAME(__weakref__))) return VALUE_FALSE;
    if (!can_add_weak_references(base) || additions->adds_weak_references) {
        return raise_error(t, &type_error_type, "__weakref__ slot disallowed: we already got one");
    }
    additions->adds_weak_references = true;
    return VALUE_TRUE;
}

// These leave the namespace before the class is complete.
static bool is_transient(Value name) {
    return same(name, NAME(__qualname__)) || same(name, NAME(__classcell__)) || same(name, NAME(__classdictcell__));
}

static Value read_slots(Thread *t, Value class_name, Value declared, Type *base, Value dict, Additions *additions) {
    OWNED Value slots = TRY(is_str(declared) ? TUPLE(t, declared) : tuple_from_iterable(t, declared));
    if (tuple_length(slots) > 0 && base->item_size != 0) {
        return raise_error(t, &type_error_type, "nonempty __slots__ not supported for subtype of '%s'", base->name);
    }
    OWNED Value names = TRY(list_new(t));
    for (ssize_t i = 0; i < tuple_length(slots); i++) {
        Value slot = tuple_items(slots)[i];
        if (TRY_TEST(read_special_slot(t, slot, base, additions))) continue;
        OWNED Value mangled = TRY(name_mangle(t, class_name, slot));
        Value name = TRY(str_intern(t, mangled));
        if (dict_find_cell(dict, name) && !is_transient(name)) {
            return raise_error(t, &value_error_type, "%R in __slots__ conflicts with class variable", name);
        }
        TRY(list_append(t, names, name));
    }
    TRY(list_sort(t, names, VALUE_NONE, false));
    return list_to_tuple(t, names);
}

Value layout_plan(Thread *t, Value name, Value bases, Type *base, Value dict, Additions *additions) {
    OWNED Value declared = retain(dict_find_name(dict, NAME(__slots__)));
    if (is_empty(declared)) {
        *additions = (Additions){VALUE_EMPTY, can_add_dict(base), can_add_weak_references(base)};
        return VALUE_NONE;
    }
    additions->slot_names = TRY(read_slots(t, name, declared, base, dict, additions));
    for (ssize_t i = 0; i < tuple_length(bases); i++) {
        const Type *other = as_type(tuple_items(bases)[i]);
        additions->adds_dict |= can_add_dict(base) && other->dict_offset != 0;
        additions->adds_weak_references |= can_add_weak_references(base) && (other->flags & TYPE_WEAKLY_REFERABLE);
    }
    return VALUE_NONE;
}

// The descriptor of a native base that keeps the dict itself, such as `type`; or VALUE_EMPTY. A plain class that
// comes before that base in the MRO must not hand out what the base guards.
static Value native_dict_descriptor(Value instance) {
    Type *native = type_native_base(type_of(instance));
    return native->dict_offset > 0 ? type_lookup_name(native, NAME(__dict__)) : VALUE_EMPTY;
}

static Value get_dict(Thread *t, Value self) {
    Value native = native_dict_descriptor(self);
    return is_empty(native) ? object_get_dict(t, self) : descriptor_bind(t, native, self, type_of(self));
}

static Value set_dict(Thread *t, Value self, Value dict) {
    if (is_type(self)) {
        return raise_error(t, &attribute_error_type, "attribute '__dict__' of 'type' objects is not writable");
    }
    OWNED Value native = retain(native_dict_descriptor(self));
    if (!is_empty(native) && table_of(native)->descriptor_set) {
        return table_of(native)->descriptor_set(t, native, self, dict);
    }
    if (is_empty(dict) && has_type_flag(self, TYPE_SHAPED)) return instance_set_dict(t, as_object(self), VALUE_EMPTY);
    return object_set_dict(t, self, dict);
}

static const Getter dict_getter = {"__dict__", get_dict, set_dict, "The instance's own attributes."};
static const Getter weak_reference_getter = {"__weakref__", weakref_get_first, NULL,
                                             "The first weak reference to the instance, or None."};

// Consumes `descriptor`.
static Value enter_descriptor(Thread *t, Type *type, Value descriptor) {
    OWNED Value held = TRY(descriptor);
    TRY_DISCARD(dict_set_default(t, type->dict, as_descriptor(held)->name, held));
    return VALUE_NONE;
}

static Value add_slots(Thread *t, Type *type, Value names) {
    Member *members = (Member *)((char *)type + type->header.type->basic_size);
    for (ssize_t i = 0; i < tuple_length(names); i++) {
        const char *name = str_utf8(t, tuple_items(names)[i], NULL);
        if (!name) return VALUE_ERROR;
        size_t offset = ALIGN_UP((size_t)type->basic_size, sizeof(Value));
        members[i] = (Member){name, MEMBER_REQUIRED_VALUE, offset, WRITABLE};
        if (type->table->slot_count++ == 0) type->table->slot_offset = (uint32_t)offset;
        type->basic_size = (ssize_t)(offset + sizeof(Value));
        // An extension's metaclass may read the slots of its classes' instances directly.
        bool is_public = type->header.type->flags & TYPE_FOREIGN_LAYOUT;
        TRY(enter_descriptor(t, type, (is_public ? foreign_slot_new : member_descriptor_new)(t, type, &members[i])));
    }
    return VALUE_NONE;
}

Value layout_apply(Thread *t, Type *type, const Additions *additions) {
    as_heap_type(type)->slot_names = retain(additions->slot_names);
    if (!is_empty(additions->slot_names)) TRY(add_slots(t, type, additions->slot_names));
    if (additions->adds_dict) {
        type->flags |= TYPE_SHAPED;
        type->dict_offset = MANAGED_DICT_OFFSET;
        TRY(enter_descriptor(t, type, getter_descriptor_new(t, type, &dict_getter)));
    }
    if (additions->adds_weak_references) {
        type->flags |= TYPE_WEAKLY_REFERABLE | TYPE_MANAGED_WEAKREF;
        type->weak_list_offset = MANAGED_WEAK_LIST_OFFSET;
        TRY(enter_descriptor(t, type, getter_descriptor_new(t, type, &weak_reference_getter)));
    }
    return VALUE_NONE;
}

// Changing class

static bool have_same_abilities(const Type *first, const Type *second) {
    return first->dict_offset == second->dict_offset && !((first->flags ^ second->flags) & INHERITED_FLAGS);
}

// The furthest base whose instances are laid out and destroyed just as those of `type` are.
static Type *furthest_alike(Type *type) {
    while (type->base && !(type->flags & TYPE_FOREIGN) && have_same_size(type, type->base) &&
           have_same_abilities(type, type->base) && type->table->destroy == type->base->table->destroy) {
        type = type->base;
    }
    return type;
}

static bool add_same_slots(const Type *first, const Type *second) {
    if (first->base != second->base || !is_heap_type(first) || !is_heap_type(second)) return false;
    if (!have_same_size(first, second)) return false;
    // There is no telling what an extension keeps in the fields that it adds.
    if (((first->flags | second->flags) & TYPE_FOREIGN) && !have_same_size(first, first->base)) return false;
    Value ours = as_heap_type(first)->slot_names, theirs = as_heap_type(second)->slot_names;
    if (is_empty(ours) || is_empty(theirs)) return true;
    return memcmp(tuple_items(ours), tuple_items(theirs), (size_t)tuple_length(ours) * sizeof(Value)) == 0;
}

Value layout_check_change(Thread *t, Type *old, Type *new, const char *attribute) {
    if ((old->flags ^ new->flags) & TYPE_COLLECTED) {
        return raise_error(t, &type_error_type, "%s assignment: '%s' deallocator differs from '%s'", attribute,
                           new->name, old->name);
    }
    Type *old_source = furthest_alike(old), *new_source = furthest_alike(new);
    if (have_same_abilities(old, new) && (old_source == new_source || add_same_slots(old_source, new_source))) {
        return VALUE_NONE;
    }
    return raise_error(t, &type_error_type, "%s assignment: '%s' object layout differs from '%s'", attribute, new->name,
                       old->name);
}
