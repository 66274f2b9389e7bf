// Bound methods: a callable with its first argument. Attributes that the method lacks are the callable's.
#include "object/attribute.h"
#include "object/collector.h"
#include "object/descriptor.h"
#include "object/error.h"
#include "object/function.h"
#include "object/iterators.h"
#include "object/name.h"
#include "object/str.h"
#include "object/tuple.h"
#include "object/weakref.h"

static BoundMethod *as_method(Value v) { return AS(BoundMethod, v); }

Value bound_method_new(Thread *t, Value function, Value self) {
    BoundMethod *method = TRY_ALLOCATE(t, object_allocate(SPACE_COLLECTED, &bound_method_type, sizeof(BoundMethod)));
    *method = (BoundMethod){method->header, retain(function), retain(self)};
    return value_of(method);
}

static void method_dispose(Object *self) {
    if (!destruction_enter(self)) return;
    if (UNLIKELY(prefix_of(self)->marks & MARK_WEAKLY_REFERENCED)) weakrefs_notify(self);
    release(((BoundMethod *)self)->function);
    release(((BoundMethod *)self)->self);
    object_deallocate(SPACE_COLLECTED, self);
    destruction_leave();
}

// A method is immutable, so any cycle through it has another link to break.
static void method_traverse(Object *self, Visitor *visitor) {
    visit(visitor, ((BoundMethod *)self)->function);
    visit(visitor, ((BoundMethod *)self)->self);
}

static Value method_create(Thread *t, Value type, const Arg *args) {
    if (!is_callable(args[0].value)) return raise_error(t, &type_error_type, "first argument must be callable");
    if (is_none(args[1].value)) return raise_error(t, &type_error_type, "instance must not be None");
    return bound_method_new(t, args[0].value, args[1].value);
}

static Value method_invoke(Thread *t, Value self, const Value *values, size_t count, Value names) {
    return call_with_first(t, as_method(self)->function, as_method(self)->self, values, count, names);
}

static Value method_get_attribute(Thread *t, Value self, Value name) {
    Value found = type_lookup(&bound_method_type, name);
    if (!is_empty(found)) return descriptor_bind(t, found, self, &bound_method_type);
    TRY(stack_check(t, " while getting an attribute of a method"));
    return attribute_get(t, as_method(self)->function, name);
}

static Value method_compare(Thread *t, Value self, Value other, CompareOp op) {
    if ((op != OP_EQUAL && op != OP_NOT_EQUAL) || !is_bound_method(other)) return VALUE_NOT_IMPLEMENTED;
    bool is_equal = TRY_TEST(values_equal(t, as_method(self)->function, as_method(other)->function)) &&
                    same(as_method(self)->self, as_method(other)->self);
    return bool_from(is_equal == (op == OP_EQUAL));
}

static Value method_hash(Thread *t, Value self, Hash *result) {
    TRY(stack_check(t, " while hashing a method"));
    TRY(hash_of(t, as_method(self)->function, result));
    *result ^= hash_of_address(as_object(as_method(self)->self));
    if (*result == -1) *result = -2;
    return VALUE_NONE;
}

static Value method_repr(Thread *t, Value self) {
    const BoundMethod *method = as_method(self);
    OWNED Value name = TRY(attribute_find(t, method->function, NAME(__qualname__)));
    if (is_empty(name)) name = TRY(attribute_find(t, method->function, NAME(__name__)));
    if (is_empty(name) || !is_str(name)) return str_format(t, "<bound method ? of %R>", method->self);
    return str_format(t, "<bound method %U of %R>", name, method->self);
}

static Value method_reduce(Thread *t, Value self, const Arg *args) {
    OWNED Value name = TRY(attribute_get(t, as_method(self)->function, NAME(__name__)));
    OWNED Value getattr = TRY(iterator_builtin(t, NAME(getattr)));
    return TUPLE_OWNED(t, retain(getattr), TUPLE(t, as_method(self)->self, name));
}

static Value method_get_doc(Thread *t, Value self) {
    TRY(stack_check(t, " while getting an attribute of a method"));
    return attribute_get(t, as_method(self)->function, NAME(__doc__));
}

static const Method method_methods[] = {{"__reduce__($self, /)", method_reduce, "How to pickle the method."}, {0}};
static const Getter method_getters[] = {{"__doc__", method_get_doc}, {0}};
static const Member method_members[] = {
    {"__func__", MEMBER_VALUE, offsetof(BoundMethod, function), READ_ONLY, "What the method calls."},
    {"__self__", MEMBER_VALUE, offsetof(BoundMethod, self), READ_ONLY, "What it passes as the first argument."},
    {0},
};

static TypeTable method_table = {
    .traverse = method_traverse,
    .dispose = method_dispose,
    .constructor = {"method(function, instance, /)", method_create},
    .methods = method_methods,
    .getters = method_getters,
    .members = method_members,
    .repr = method_repr,
    .hash = method_hash,
    .compare = method_compare,
    .call = method_invoke,
    .get_attribute = method_get_attribute,
};

STATIC_TYPE(bound_method_type, .name = "method", .basic_size = sizeof(BoundMethod),
            .weak_list_offset = offsetof(BoundMethod, public_weak_list),
            .flags = TYPE_COLLECTED | TYPE_WEAKLY_REFERABLE, .table = &method_table,
            .doc = "A function that is bound to an instance.");
