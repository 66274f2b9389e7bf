// Descriptors: the objects in a class's dict that take charge of an attribute.
#pragma once
#include "object/type.h"

// How every descriptor of a native type starts.
typedef struct {
    Object header;
    Type *owner;
    Value name, qualified_name;
} Descriptor;

// In these two, an extension's descriptor has its own definition as `declared` or `member`. That has the name and the
// doc in the same places, and the `getter` does the work. The public sizes leave the getter out.

typedef struct {
    Descriptor common;
    const Getter *declared, *getter;
} GetterDescriptor;
PUBLIC_OFFSET(GetterDescriptor, getter, 48);

typedef struct {
    Descriptor common;
    const Member *member;
    const Getter *getter;  // NULL for our own.
} MemberDescriptor;
PUBLIC_OFFSET(MemberDescriptor, getter, 48);

// A slot wrapper: an entry of a native type's table under its special name, such as `int.__add__`.
typedef struct {
    Descriptor common;
    const struct SpecialMethod *special;
    void *entry;
} SlotWrapper;
PUBLIC_SIZE(SlotWrapper, 56);

// The three functions are VALUE_EMPTY where they are missing.
typedef struct {
    Object header;
    Value getter, setter, deleter;
    Value doc, name;
    bool has_getter_doc;
} Property;
PUBLIC_SIZE(Property, 64);

typedef struct {
    Object header;
    Value callable;  // VALUE_EMPTY until __init__ has run.
    Value dict;
} ClassMethod, StaticMethod;
PUBLIC_SIZE(ClassMethod, 32);

extern Type getter_descriptor_type, member_descriptor_type, slot_wrapper_type, method_wrapper_type;
extern Type property_type, class_method_type, static_method_type, super_type;

Value getter_descriptor_new(Thread *t, Type *owner, const Getter *getter);
// `member` must last as long as `owner`.
Value member_descriptor_new(Thread *t, Type *owner, const Member *member);
Value class_method_new(Thread *t, Value callable);
Value static_method_new(Thread *t, Value callable);

// What an attribute that was found in a class gives: the result of its __get__, or itself.
ALWAYS_INLINE Value descriptor_bind(Thread *t, Value found, Value instance, Type *owner) {
    __auto_type get = table_of(found)->descriptor_get;
    if (!get) return retain(found);
    // The class may drop the descriptor while it runs.
    OWNED Value held = retain(found);
    return get(t, held, instance, value_of(owner));
}

// Whether `v`, which may be VALUE_EMPTY, has a true __isabstractmethod__.
Value is_abstract_method(Thread *t, Value v);
