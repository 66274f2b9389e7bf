// The type weakref.ref.
#include "object/arity.h"
#include "object/attribute.h"
#include "object/error.h"
#include "object/generic_alias.h"
#include "object/name.h"
#include "object/operations.h"
#include "object/str.h"
#include "object/weakref/registry.h"

Value weakref_new(Thread *t, Value referent, Value callback) {
    return weak_reference_make(t, &weakref_type, referent, callback);
}

// Keywords are left for a subclass's __init__.
static Value weakref_create(Thread *t, Value type, const Value *values, size_t count, Value names) {
    TRY(arity_check(t, "__new__", count, VALUE_EMPTY, 1, 2));
    return weak_reference_make(t, as_type(type), values[0], count > 1 ? values[1] : VALUE_EMPTY);
}

static Value weakref_initialize(Thread *t, Value self, const Value *values, size_t count, Value names) {
    if (has_keywords(names)) return raise_error(t, &type_error_type, "ref() takes no keyword arguments");
    return arity_check(t, "__init__", count, VALUE_EMPTY, 1, 2);
}

static Value weakref_call(Thread *t, Value self, const Value *values, size_t count, Value names) {
    TRY(arity_check(t, "weakref", count, names, 0, 0));
    return retain(weakref_referent(self));
}

static Value weakref_repr(Thread *t, Value self) {
    OWNED Value referent = retain(weakref_referent(self));
    if (is_none(referent)) return str_format(t, "<weakref at %p; dead>", as_object(self));
    OWNED Value name = TRY(attribute_find_special(t, referent, NAME(__name__)));
    if (is_empty(name) || !is_str(name)) {
        return str_format(t, "<weakref at %p; to '%T' at %p>", as_object(self), referent, as_object(referent));
    }
    return str_format(t, "<weakref at %p; to '%T' at %p (%U)>", as_object(self), referent, as_object(referent), name);
}

static Value weakref_hash(Thread *t, Value self, Hash *result) {
    WeakReference *reference = AS(WeakReference, self);
    if (reference->hash == HASH_UNKNOWN) {
        OWNED Value referent = retain(weakref_referent(self));
        if (is_none(referent)) return raise_error(t, &type_error_type, "weak object has gone away");
        TRY(stack_check(t, " while hashing"));  // The referent may be another reference.
        TRY(hash_of(t, referent, result));
        reference->hash = *result;
    }
    *result = reference->hash;
    return VALUE_NONE;
}

// Living references compare as their referents do, and dead ones by identity.
static Value weakref_compare(Thread *t, Value self, Value other, CompareOp op) {
    if ((op != OP_EQUAL && op != OP_NOT_EQUAL) || !is_weakref(other)) return VALUE_NOT_IMPLEMENTED;
    OWNED Value left = retain(weakref_referent(self));
    OWNED Value right = retain(weakref_referent(other));
    if (is_none(left) || is_none(right)) return bool_from(same(self, other) == (op == OP_EQUAL));
    return compare_operation(t, op, left, right);
}

static const Method weakref_methods[] = {CLASS_GETITEM_METHOD, {0}};

static const Member weakref_members[] = {
    {"__callback__", MEMBER_VALUE, offsetof(WeakReference, callback), READ_ONLY},
    {0},
};

static TypeTable weakref_table = {
    .traverse = weak_reference_traverse,
    .clear = weak_reference_clear,
    .destroy = weak_reference_clear,
    .create = weakref_create,
    .initialize = weakref_initialize,
    .methods = weakref_methods,
    .members = weakref_members,
    .repr = weakref_repr,
    .hash = weakref_hash,
    .compare = weakref_compare,
    .call = weakref_call,
};

STATIC_TYPE(weakref_type, .name = "weakref.ReferenceType", .basic_size = sizeof(WeakReference),
            .flags = TYPE_COLLECTED | TYPE_SUBCLASSABLE, .table = &weakref_table);
