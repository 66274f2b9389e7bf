// The descriptors of Getters and Members, and the parts that all descriptors of native types share.
#include "object/descriptor/common.h"

#include "object/attribute.h"
#include "object/error.h"
#include "object/float.h"
#include "object/int.h"
#include "object/iterators.h"
#include "object/name.h"
#include "object/str.h"
#include "object/tuple.h"
#include "object/upcalls.h"

Value descriptor_new(Thread *t, Type *type, size_t size, Type *owner, Value name) {
    Descriptor *descriptor = TRY_ALLOCATE(t, object_allocate(SPACE_COLLECTED, type, size));
    memset(&descriptor->owner, 0, size - sizeof(Object));
    descriptor->owner = as_type(retain(value_of(owner)));
    descriptor->name = name;
    return value_of(descriptor);
}

void descriptor_traverse(Object *self, Visitor *visitor) { visit(visitor, value_of(((Descriptor *)self)->owner)); }

void descriptor_destroy(Object *self) {
    release(((Descriptor *)self)->qualified_name);
    release(value_of(((Descriptor *)self)->owner));
}

Value raise_descriptor_mismatch(Thread *t, Value descriptor, Value instance) {
    return raise_error(t, &type_error_type, "descriptor '%U' for '%s' objects doesn't apply to a '%T' object",
                       as_descriptor(descriptor)->name, as_descriptor(descriptor)->owner->name, instance);
}

Value raise_descriptor_needs_argument(Thread *t, Value descriptor) {
    return raise_error(t, &type_error_type, "descriptor '%U' of '%s' object needs an argument",
                       as_descriptor(descriptor)->name, as_descriptor(descriptor)->owner->name);
}

Value descriptor_describe(Thread *t, Value self, const char *kind) {
    return str_format(t, "<%s '%U' of '%s' objects>", kind, as_descriptor(self)->name,
                      as_descriptor(self)->owner->name);
}

Value descriptor_get_qualified_name(Thread *t, Value self) {
    Descriptor *descriptor = as_descriptor(self);
    if (is_empty(descriptor->qualified_name)) {
        OWNED Value owner = TRY(attribute_get(t, value_of(descriptor->owner), NAME(__qualname__)));
        if (!is_str(owner)) {
            return raise_error(t, &type_error_type, "<descriptor>.__objclass__.__qualname__ is not a unicode object");
        }
        replace(&descriptor->qualified_name, TRY(str_format(t, "%S.%U", owner, descriptor->name)));
    }
    return retain(descriptor->qualified_name);
}

Value doc_from(Thread *t, const char *doc) { return doc ? str_from_c(t, doc) : VALUE_NONE; }

Value reduce_to_attribute(Thread *t, Value object, Value name) {
    return TUPLE_OWNED(t, iterator_builtin(t, NAME(getattr)), TUPLE(t, object, name));
}

static Value descriptor_reduce(Thread *t, Value self, const Arg *args) {
    return reduce_to_attribute(t, value_of(as_descriptor(self)->owner), as_descriptor(self)->name);
}

const Method descriptor_methods[] = {
    {"__reduce__($self, /)", descriptor_reduce, "Tell pickle how to find the descriptor again."},
    {0},
};

const Member descriptor_members[] = {
    {"__objclass__", MEMBER_VALUE, offsetof(Descriptor, owner)},
    {"__name__", MEMBER_VALUE, offsetof(Descriptor, name)},
    {0},
};

// Getters

static const Getter *getter_of(Value self) { return AS(GetterDescriptor, self)->getter; }

Value getter_descriptor_new(Thread *t, Type *owner, const Getter *getter) {
    Value self = TRY(descriptor_new(t, &getter_descriptor_type, sizeof(GetterDescriptor), owner,
                                    TRY(str_intern_c(t, getter->name))));
    AS(GetterDescriptor, self)->declared = AS(GetterDescriptor, self)->getter = getter;
    return self;
}

COLD static Value raise_getter_lacks(Thread *t, Value self, const char *ability) {
    return raise_error(t, &attribute_error_type, "attribute '%U' of '%s' objects is not %s", as_descriptor(self)->name,
                       as_descriptor(self)->owner->name, ability);
}

static Value getter_get(Thread *t, Value self, Value instance, Value owner) {
    if (is_empty(instance)) return retain(self);
    TRY(descriptor_check(t, self, instance));
    if (!getter_of(self)->get) return raise_getter_lacks(t, self, "readable");
    return getter_of(self)->get(t, instance);
}

static Value getter_set(Thread *t, Value self, Value instance, Value value) {
    TRY(descriptor_check(t, self, instance));
    if (!getter_of(self)->set) return raise_getter_lacks(t, self, "writable");
    return getter_of(self)->set(t, instance, value);
}

static Value getter_repr(Thread *t, Value self) { return descriptor_describe(t, self, "attribute"); }
static Value getter_get_doc(Thread *t, Value self) { return doc_from(t, AS(GetterDescriptor, self)->declared->doc); }

static const Getter getter_getters[] = {
    {"__doc__", getter_get_doc},
    {"__qualname__", descriptor_get_qualified_name},
    {0},
};

static TypeTable getter_table = {
    DESCRIPTOR_ENTRIES,           .getters = getter_getters,    .repr = getter_repr,
    .descriptor_get = getter_get, .descriptor_set = getter_set,
};

STATIC_TYPE(getter_descriptor_type, .name = "getset_descriptor", .basic_size = offsetof(GetterDescriptor, getter),
            .flags = TYPE_COLLECTED, .table = &getter_table);

// Members

static const Member *member_of(Value self) { return AS(MemberDescriptor, self)->member; }

Value member_descriptor_new(Thread *t, Type *owner, const Member *member) {
    Value self = TRY(descriptor_new(t, &member_descriptor_type, sizeof(MemberDescriptor), owner,
                                    TRY(str_intern_c(t, member->name))));
    AS(MemberDescriptor, self)->member = member;
    return self;
}

static Value member_get(Thread *t, Value self, Value instance, Value owner) {
    if (is_empty(instance)) return retain(self);
    TRY(descriptor_check(t, self, instance));
    if (UNLIKELY(getter_of(self))) return getter_of(self)->get(t, instance);
    const Member *member = member_of(self);
    void *field = (char *)as_object(instance) + member->offset;
    switch (member->kind) {
        case MEMBER_VALUE: return retain_or_none(*(Value *)field);
        case MEMBER_REQUIRED_VALUE:
            if (is_empty(*(Value *)field)) return raise_no_attribute(t, instance, as_descriptor(self)->name);
            return retain(*(Value *)field);
        case MEMBER_INT: return small_int(*(int *)field);
        case MEMBER_SIZE: return int_from(t, *(ssize_t *)field);
        case MEMBER_BOOL: return bool_from(*(bool *)field);
        default: return float_from(t, *(double *)field);
    }
}

static Value store_number(Thread *t, MemberKind kind, void *field, Value value) {
    if (is_empty(value)) return raise_error(t, &type_error_type, "can't delete numeric/char attribute");
    switch (kind) {
        case MEMBER_INT: return int_to_int(t, value, field);
        case MEMBER_SIZE:
            if (!is_int(value)) return raise_error(t, &type_error_type, "an integer is required");
            return int_to_size(t, value, field);
        case MEMBER_BOOL:
            if (!is_bool(value)) return raise_error(t, &type_error_type, "attribute value type must be bool");
            *(bool *)field = is_true(value);
            return VALUE_NONE;
        default: return number_to_double(t, value, field);
    }
}

static Value member_set(Thread *t, Value self, Value instance, Value value) {
    TRY(descriptor_check(t, self, instance));
    if (UNLIKELY(getter_of(self))) return getter_of(self)->set(t, instance, value);
    const Member *member = member_of(self);
    if (member->access == READ_ONLY) return raise_error(t, &attribute_error_type, "readonly attribute");
    void *field = (char *)as_object(instance) + member->offset;
    if (member->kind != MEMBER_VALUE && member->kind != MEMBER_REQUIRED_VALUE) {
        return store_number(t, member->kind, field, value);
    }
    if (member->kind == MEMBER_REQUIRED_VALUE && is_empty(value) && is_empty(*(Value *)field)) {
        return raise_with(t, &attribute_error_type, as_descriptor(self)->name);
    }
    replace(field, retain(value));
    return VALUE_NONE;
}

static Value member_repr(Thread *t, Value self) { return descriptor_describe(t, self, "member"); }
static Value member_get_doc(Thread *t, Value self) { return doc_from(t, member_of(self)->doc); }

static const Getter member_getters[] = {
    {"__doc__", member_get_doc},
    {"__qualname__", descriptor_get_qualified_name},
    {0},
};

static TypeTable member_table = {
    DESCRIPTOR_ENTRIES,  .methods = descriptor_methods, .getters = member_getters,
    .repr = member_repr, .descriptor_get = member_get,  .descriptor_set = member_set,
};

STATIC_TYPE(member_descriptor_type, .name = "member_descriptor", .basic_size = offsetof(MemberDescriptor, getter),
            .flags = TYPE_COLLECTED, .table = &member_table);
