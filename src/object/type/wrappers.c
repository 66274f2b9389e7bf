// Slot wrappers, such as `int.__add__`, and the method-wrappers that binding them gives, such as `(1).__add__`.
// A wrapper calls the entry of the type that declared it, never that of the instance's class, so super() works.
#include "object/descriptor/common.h"
#include "object/int.h"
#include "object/memoryview.h"
#include "object/str.h"
#include "object/type/special.h"
#include "object/upcalls.h"

typedef struct {
    Object header;
    Value wrapper, self;
} MethodWrapper;

typedef Value Setter(Thread *t, Value self, Value key, Value value);
typedef Value Repeater(Thread *t, Value self, ssize_t times);

static SlotWrapper *as_wrapper(Value v) { return AS(SlotWrapper, v); }

Value slot_wrapper_new(Thread *t, Type *owner, const SpecialMethod *special) {
    Value self = TRY(descriptor_new(t, &slot_wrapper_type, sizeof(SlotWrapper), owner, special->name));
    as_wrapper(self)->special = special;
    as_wrapper(self)->entry = (void *)table_entry(owner->table, special->offset);
    return self;
}

// Calling an entry

static size_t most_arguments(Wrapping wrapping) { return (wrapping >= WRAP_BINARY) + (wrapping >= WRAP_POWER); }
static size_t least_arguments(Wrapping wrapping) {
    return (wrapping >= WRAP_BINARY) + (wrapping >= WRAP_SET_ATTRIBUTE);
}

COLD static Value raise_wrong_count(Thread *t, Wrapping wrapping, size_t count) {
    size_t least = least_arguments(wrapping), most = most_arguments(wrapping);
    size_t limit = count < least ? least : most;
    const char *bound = count < least ? "at least " : "at most ";
    // CPython starts some of these with the name of the function, which is empty.
    bool has_space =
        most > 1 || wrapping == WRAP_REPEAT || wrapping == WRAP_GET_BUFFER || wrapping == WRAP_RELEASE_BUFFER;
    return raise_error(t, &type_error_type, "%sexpected %s%zu argument%s, got %zu", has_space ? " " : "",
                       least == most ? "" : bound, limit, limit == 1 ? "" : "s", count);
}

// Going round a native base's own __setattr__, as object.__setattr__(int, ...) would, could corrupt the instance.
static Value set_attribute_safely(Thread *t, const SlotWrapper *wrapper, Value self, Value name, Value value) {
    Setter *setter = (Setter *)wrapper->entry;
    const Type *native = type_native_base(type_of(self));
    while (native->table->set_attribute == dispatch_set_attribute) native = native->base;
    if (native->table->set_attribute != setter) {
        return raise_error(t, &type_error_type, "can't apply this %U to %T object", wrapper->common.name, self);
    }
    TRY(attribute_check_name(t, name));
    TRY(setter(t, self, name, value));
    return VALUE_NONE;
}

static Value call_power(Thread *t, const TypeTable *table, Value base, Value exponent, Value modulus) {
    if (!is_given(modulus)) return table->binary[OP_POWER](t, base, exponent);
    return table->power_modulo ? table->power_modulo(t, base, exponent, modulus) : VALUE_NOT_IMPLEMENTED;
}

static Value call_descriptor_get(Thread *t, const TypeTable *table, Value self, Value instance, Value owner) {
    if (is_none(instance) && !is_given(owner)) {
        return raise_error(t, &type_error_type, "__get__(None, None) is invalid");
    }
    return table->descriptor_get(t, self, is_none(instance) ? VALUE_EMPTY : instance,
                                 is_given(owner) ? owner : VALUE_EMPTY);
}

static Value call_get_buffer(Thread *t, const TypeTable *table, Value self, Value flags) {
    ssize_t bits;
    TRY(index_to_size(t, flags, &overflow_error_type, &bits));
    if (bits != (int)bits) return raise_error(t, &overflow_error_type, "buffer flags out of range");
    return memoryview_from_entry(t, self, table->get_buffer, (int)bits);
}

static Value call_release_buffer(Thread *t, Value self, Value memory) {
    if (!is_memoryview(memory)) return raise_error(t, &type_error_type, "expected a memoryview object");
    Value owner = memoryview_buffer(memory)->owner;
    if (is_empty(owner)) return VALUE_NONE;
    if (!same(owner, self)) {
        return raise_error(t, &value_error_type, "memoryview's buffer does not point to this object");
    }
    if (memoryview_is_released(memory)) {
        return raise_error(t, &value_error_type, "memoryview's buffer has already been released");
    }
    return memoryview_release(t, memory);
}

// An argument that was not given is VALUE_EMPTY.
static Value call_entry(Thread *t, const SlotWrapper *wrapper, Value self, Value first, Value second) {
    const TypeTable *table = declared_table(wrapper->common.owner);
    Hash hash;
    ssize_t size;
    switch (wrapper->special->wrapping) {
        case WRAP_UNARY: return ((UnaryFunction *)wrapper->entry)(t, self);
        case WRAP_NEXT: {
            Value item = table->next(t, self);
            return is_exhausted(item) ? raise_with(t, &stop_iteration_type, VALUE_EMPTY) : item;
        }
        case WRAP_HASH: TRY(table->hash(t, self, &hash)); return int_from(t, hash);
        case WRAP_LENGTH: TRY(table->length(t, self, &size)); return int_from(t, size);
        case WRAP_FINALIZE: table->finalize(t, self); return error_is_pending(t) ? VALUE_ERROR : VALUE_NONE;
        case WRAP_BINARY: return ((BinaryFunction *)wrapper->entry)(t, self, first);
        case WRAP_REFLECTED: return ((BinaryFunction *)wrapper->entry)(t, first, self);
        case WRAP_COMPARE: return table->compare(t, self, first, wrapper->special->op);
        case WRAP_REPEAT:
            TRY(index_to_size(t, first, &overflow_error_type, &size));
            return ((Repeater *)wrapper->entry)(t, self, size);
        case WRAP_GET_ATTRIBUTE: TRY(attribute_check_name(t, first)); return table->get_attribute(t, self, first);
        case WRAP_SET_ATTRIBUTE:
        case WRAP_DELETE_ATTRIBUTE: return set_attribute_safely(t, wrapper, self, first, second);
        case WRAP_SET:
        case WRAP_DELETE: TRY(((Setter *)wrapper->entry)(t, self, first, second)); return VALUE_NONE;
        case WRAP_GET_BUFFER: return call_get_buffer(t, table, self, first);
        case WRAP_RELEASE_BUFFER: return call_release_buffer(t, self, first);
        case WRAP_POWER: return call_power(t, table, self, first, second);
        case WRAP_REFLECTED_POWER: return call_power(t, table, first, self, second);
        case WRAP_DESCRIPTOR_GET: return call_descriptor_get(t, table, self, first, second);
        default: UNREACHABLE();
    }
}

static Value call_wrapper_on(Thread *t, const SlotWrapper *wrapper, Value self, const Value *values, size_t count,
                             Value names) {
    TypeTable *table = declared_table(wrapper->common.owner);
    Wrapping wrapping = wrapper->special->wrapping;
    if (wrapping == WRAP_FOREIGN) return foreign_wrapper_call(t, wrapper, self, values, count, names);
    if (wrapping == WRAP_CALL) {
        TRY(stack_check(t, " while calling a Python object"));
        return table->call(t, self, values, count, names);
    }
    if (wrapping == WRAP_INITIALIZE) {
        TRY_DISCARD(table_initialize(t, table, self, values, count, names));
        return VALUE_NONE;
    }
    if (has_keywords(names)) {
        return raise_error(t, &type_error_type, "wrapper %U() takes no keyword arguments", wrapper->common.name);
    }
    if (count < least_arguments(wrapping) || count > most_arguments(wrapping)) {
        return raise_wrong_count(t, wrapping, count);
    }
    return call_entry(t, wrapper, self, count > 0 ? values[0] : VALUE_EMPTY, count > 1 ? values[1] : VALUE_EMPTY);
}

// Slot wrappers

static Value wrapper_call(Thread *t, Value self, const Value *values, size_t count, Value names) {
    const SlotWrapper *wrapper = as_wrapper(self);
    if (count == 0) return raise_descriptor_needs_argument(t, self);
    if (!is_instance_of(values[0], wrapper->common.owner)) {
        return raise_error(t, &type_error_type, "descriptor '%U' requires a '%s' object but received a '%T'",
                           wrapper->common.name, wrapper->common.owner->name, values[0]);
    }
    return call_wrapper_on(t, wrapper, values[0], values + 1, count - 1, names);
}

static Value wrapper_get(Thread *t, Value self, Value instance, Value owner) {
    if (is_empty(instance)) return retain(self);
    TRY(descriptor_check(t, self, instance));
    MethodWrapper *bound = TRY_ALLOCATE(t, object_allocate(SPACE_COLLECTED, &method_wrapper_type, sizeof *bound));
    bound->wrapper = retain(self);
    bound->self = retain(instance);
    return value_of(bound);
}

static Value wrapper_repr(Thread *t, Value self) { return descriptor_describe(t, self, "slot wrapper"); }
static Value wrapper_get_doc(Thread *t, Value self) { return doc_from(t, as_wrapper(self)->special->doc); }

static const char *parameters_of(const SpecialMethod *special) {
    bool is_descriptor = special->offset == ENTRY(descriptor_set);
    bool takes_key = special->offset == ENTRY(get_item) || special->offset == ENTRY(contains);
    switch (special->wrapping) {
        case WRAP_CALL:
        case WRAP_FOREIGN:
        case WRAP_INITIALIZE: return "/, *args, **kwargs";
        case WRAP_GET_ATTRIBUTE:
        case WRAP_DELETE_ATTRIBUTE: return "name, /";
        case WRAP_SET_ATTRIBUTE: return "name, value, /";
        case WRAP_SET: return is_descriptor ? "instance, value, /" : "key, value, /";
        case WRAP_DELETE: return is_descriptor ? "instance, /" : "key, /";
        case WRAP_GET_BUFFER: return "flags, /";
        case WRAP_RELEASE_BUFFER: return "buffer, /";
        case WRAP_POWER:
        case WRAP_REFLECTED_POWER: return "value, mod=None, /";
        case WRAP_DESCRIPTOR_GET: return "instance, owner=None, /";
        default: break;
    }
    if (most_arguments(special->wrapping) == 0) return "/";
    return takes_key ? "key, /" : "value, /";
}

static Value wrapper_get_text_signature(Thread *t, Value self) {
    return str_format(t, "($self, %s)", parameters_of(as_wrapper(self)->special));
}

static const Getter wrapper_getters[] = {
    {"__doc__", wrapper_get_doc},
    {"__qualname__", descriptor_get_qualified_name},
    {"__text_signature__", wrapper_get_text_signature},
    {0},
};

static TypeTable wrapper_table = {
    DESCRIPTOR_ENTRIES,   .methods = descriptor_methods, .getters = wrapper_getters,
    .repr = wrapper_repr, .call = wrapper_call,          .descriptor_get = wrapper_get,
};

STATIC_TYPE(slot_wrapper_type, .name = "wrapper_descriptor", .basic_size = sizeof(SlotWrapper),
            .flags = TYPE_COLLECTED | TYPE_METHOD_DESCRIPTOR, .table = &wrapper_table);

// Method-wrappers

static Value wrapper_of(Value bound) { return AS(MethodWrapper, bound)->wrapper; }
static Value receiver_of(Value bound) { return AS(MethodWrapper, bound)->self; }

static Value bound_call(Thread *t, Value self, const Value *values, size_t count, Value names) {
    return call_wrapper_on(t, as_wrapper(wrapper_of(self)), receiver_of(self), values, count, names);
}

static Value bound_get_name(Thread *t, Value self) { return as_descriptor(wrapper_of(self))->name; }
static Value bound_get_owner(Thread *t, Value self) { return retain(value_of(as_descriptor(wrapper_of(self))->owner)); }
static Value bound_get_doc(Thread *t, Value self) { return wrapper_get_doc(t, wrapper_of(self)); }
static Value bound_get_qualified_name(Thread *t, Value self) {
    return descriptor_get_qualified_name(t, wrapper_of(self));
}
static Value bound_get_text_signature(Thread *t, Value self) { return wrapper_get_text_signature(t, wrapper_of(self)); }

static Value bound_repr(Thread *t, Value self) {
    return str_format(t, "<method-wrapper '%U' of %T object at %p>", bound_get_name(t, self), receiver_of(self),
                      as_object(receiver_of(self)));
}

static Value bound_compare(Thread *t, Value self, Value other, CompareOp op) {
    if ((op != OP_EQUAL && op != OP_NOT_EQUAL) || !has_type(other, &method_wrapper_type)) return VALUE_NOT_IMPLEMENTED;
    bool is_equal = same(wrapper_of(self), wrapper_of(other)) && same(receiver_of(self), receiver_of(other));
    return bool_from(is_equal == (op == OP_EQUAL));
}

static Value bound_hash(Thread *t, Value self, Hash *result) {
    *result = hash_of_pair(as_object(wrapper_of(self)), as_object(receiver_of(self)));
    return VALUE_NONE;
}

static Value bound_reduce(Thread *t, Value self, const Arg *args) {
    return reduce_to_attribute(t, receiver_of(self), bound_get_name(t, self));
}

static const Method bound_methods[] = {
    {"__reduce__($self, /)", bound_reduce, "Tell pickle how to find the method again."},
    {0},
};

static const Getter bound_getters[] = {
    {"__objclass__", bound_get_owner},
    {"__name__", bound_get_name},
    {"__qualname__", bound_get_qualified_name},
    {"__doc__", bound_get_doc},
    {"__text_signature__", bound_get_text_signature},
    {0},
};

static const Member bound_members[] = {
    {"__self__", MEMBER_VALUE, offsetof(MethodWrapper, self)},
    {0},
};

static TypeTable bound_table = {
    .fields = FIELDS(MethodWrapper, wrapper, self),
    .methods = bound_methods,
    .getters = bound_getters,
    .members = bound_members,
    .repr = bound_repr,
    .hash = bound_hash,
    .compare = bound_compare,
    .call = bound_call,
};

STATIC_TYPE(method_wrapper_type, .name = "method-wrapper", .basic_size = sizeof(MethodWrapper), .flags = TYPE_COLLECTED,
            .table = &bound_table);
