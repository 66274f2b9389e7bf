// The entries of a class that call its special methods. Each looks its method up afresh, through the cache, and passes
// `self` as the first argument, so no bound method is made.
#include "object/descriptor.h"
#include "object/int.h"
#include "object/name.h"
#include "object/type/special.h"

ALWAYS_INLINE Value find_method(Value self, Value name) { return type_lookup_name(type_of(self), name); }

// The method may be missing because it shares its entry with another, as __delitem__ does with __setitem__.
ALWAYS_INLINE Value call_required(Thread *t, Value name, const Value *values, size_t count) {
    Value method = find_method(values[0], name);
    if (UNLIKELY(is_empty(method))) return raise_with(t, &attribute_error_type, name);
    return call_found(t, method, values, count);
}

ALWAYS_INLINE Value call_operator(Thread *t, Value name, const Value *values, size_t count) {
    Value method = find_method(values[0], name);
    return is_empty(method) ? VALUE_NOT_IMPLEMENTED : call_found(t, method, values, count);
}

static Value call_with_arguments(Thread *t, Value self, Value name, const Value *values, size_t count, Value names) {
    Value found = find_method(self, name);
    if (is_empty(found)) return raise_with(t, &attribute_error_type, name);
    if (LIKELY(is_function(found))) return function_call_on(t, found, self, values, count, names);
    OWNED Value method = retain(found);
    if (has_type_flag(method, TYPE_METHOD_DESCRIPTOR)) return call_with_first(t, method, self, values, count, names);
    OWNED Value bound = TRY(descriptor_bind(t, method, self, type_of(self)));
    return call_vector(t, bound, values, count, names);
}

#define X(identifier, name, field, doc) \
    Value dispatch_##identifier(Thread *t, Value self) { return call_required(t, name, &self, 1); }
UNARY_METHODS(X)
#undef X

// Operators

// Whether the right operand's class has another method for `name` than the left one's.
static Value overrides(Thread *t, Value left, Value right, Value name) {
    OWNED Value right_class = retain(value_of(type_of(right)));
    OWNED Value theirs = TRY(attribute_find(t, right_class, name));
    if (is_empty(theirs)) return VALUE_FALSE;
    OWNED Value left_class = retain(value_of(type_of(left)));
    OWNED Value ours = TRY(attribute_find(t, left_class, name));
    if (is_empty(ours)) return VALUE_TRUE;
    return same(ours, theirs) ? VALUE_FALSE : compare_test(t, OP_NOT_EQUAL, ours, theirs);
}

// All classes have the same `dispatcher`, which an operation calls only once; so it must ask both operands.
static Value dispatch_binary(Thread *t, BinaryOp op, BinaryFunction *dispatcher, Value left, Value right) {
    bool asks_right = type_of(left) != type_of(right) && table_of(right)->binary[op] == dispatcher;
    if (table_of(left)->binary[op] == dispatcher) {
        if (asks_right && type_is_subtype(type_of(right), type_of(left)) &&
            TRY_TEST(overrides(t, left, right, reflected_names[op]))) {
            Value result = call_operator(t, reflected_names[op], VALUES(right, left));
            if (!is_not_implemented(result)) return result;
            asks_right = false;
        }
        Value result = call_operator(t, binary_names[op], VALUES(left, right));
        if (!is_not_implemented(result)) return result;
    }
    return asks_right ? call_operator(t, reflected_names[op], VALUES(right, left)) : VALUE_NOT_IMPLEMENTED;
}

#define X(identifier, op, ...)                                                 \
    Value dispatch_##identifier(Thread *t, Value left, Value right) {          \
        return dispatch_binary(t, op, dispatch_##identifier, left, right);     \
    }                                                                          \
    Value dispatch_in_place_##identifier(Thread *t, Value left, Value right) { \
        return call_required(t, in_place_names[op], VALUES(left, right));      \
    }
ARITHMETIC_METHODS(X)
#undef X

Value dispatch_divmod(Thread *t, Value left, Value right) {
    return dispatch_binary(t, OP_DIVMOD, dispatch_divmod, left, right);
}

Value dispatch_power_modulo(Thread *t, Value base, Value exponent, Value modulus) {
    if (table_of(base)->power_modulo != dispatch_power_modulo) return VALUE_NOT_IMPLEMENTED;
    return call_required(t, NAME(__pow__), VALUES(base, exponent, modulus));
}

Value dispatch_compare(Thread *t, Value self, Value other, CompareOp op) {
    Value method = find_method(self, comparison_names[op]);
    if (is_empty(method)) return VALUE_NOT_IMPLEMENTED;
    if (has_type(method, &slot_wrapper_type)) {
        // A class seldom defines all six, and inherits the rest.
        const SlotWrapper *wrapper = AS(SlotWrapper, method);
        if (wrapper->special->wrapping == WRAP_COMPARE && wrapper->common.owner == &object_type) {
            TRY(stack_check(t, " in comparison"));
            return object_type.table->compare(t, self, other, wrapper->special->op);
        }
    }
    if (has_type_flag(method, TYPE_METHOD_DESCRIPTOR)) return call_found(t, method, VALUES(self, other));
    // A descriptor that fails to give the method counts as no method.
    OWNED Value bound = descriptor_bind(t, method, self, type_of(self));
    if (!is_error(bound)) return CALL(t, bound, other);
    error_clear(t);
    return VALUE_NOT_IMPLEMENTED;
}

Value dispatch_hash(Thread *t, Value self, Hash *result) {
    Value method = find_method(self, NAME(__hash__));
    if (!is_given(method)) return hash_unsupported(t, self, result);
    OWNED Value hash = TRY(call_found(t, method, &self, 1));
    if (is_small_int(hash)) {
        *result = small_int_value(hash);
    } else if (!is_int(hash)) {
        return raise_error(t, &type_error_type, "__hash__ method should return an integer");
    } else if (!int_fits_int64(hash, result)) {
        *result = int_hash(hash);
    }
    if (*result == -1) *result = -2;
    return VALUE_NONE;
}

Value dispatch_truth(Thread *t, Value self) {
    return truth_from_answer(t, TRY(call_required(t, NAME(__bool__), &self, 1)));
}

Value truth_from_answer(Thread *t, Value truth) {
    if (LIKELY(is_bool(truth))) return truth;
    OWNED Value stranger = truth;
    return raise_error(t, &type_error_type, "__bool__ should return bool, returned %T", stranger);
}

// Containers

Value dispatch_length(Thread *t, Value self, ssize_t *result) {
    return length_from_answer(t, TRY(call_required(t, NAME(__len__), &self, 1)), result);
}

Value length_from_answer(Thread *t, Value returned, ssize_t *result) {
    if (LIKELY(is_small_int(returned) && small_int_value(returned) >= 0)) {
        *result = small_int_value(returned);
        return VALUE_NONE;
    }
    OWNED Value answer = returned;
    OWNED Value length = TRY(index_of(t, answer));
    bool is_negative = is_small_int(length) ? small_int_value(length) < 0 : int_sign(length) < 0;
    if (is_negative) return raise_error(t, &value_error_type, "__len__() should return >= 0");
    return index_to_size(t, length, &overflow_error_type, result);
}

Value dispatch_get_item(Thread *t, Value self, Value key) {
    return call_required(t, NAME(__getitem__), VALUES(self, key));
}

static Value set_or_delete(Thread *t, Value setter, Value deleter, Value self, Value key, Value value) {
    Value arguments[] = {self, key, value};
    TRY_DISCARD(call_required(t, is_empty(value) ? deleter : setter, arguments, COUNT_OF(arguments) - is_empty(value)));
    return VALUE_NONE;
}

Value dispatch_set_item(Thread *t, Value self, Value key, Value value) {
    return set_or_delete(t, NAME(__setitem__), NAME(__delitem__), self, key, value);
}

Value dispatch_contains(Thread *t, Value self, Value item) {
    Value method = find_method(self, NAME(__contains__));
    if (is_empty(method)) return iterable_has(t, self, item);
    if (is_none(method)) return raise_error(t, &type_error_type, "'%T' object is not a container", self);
    OWNED Value answer = TRY(call_found(t, method, VALUES(self, item)));
    return truth_of(t, answer);
}

Value dispatch_iter(Thread *t, Value self) {
    Value method = find_method(self, NAME(__iter__));
    if (is_empty(method)) return iter_open_by_index(t, self);
    if (is_none(method)) return raise_error(t, &type_error_type, "'%T' object is not iterable", self);
    return call_found(t, method, &self, 1);
}

Value dispatch_next(Thread *t, Value self) { return call_required(t, NAME(__next__), &self, 1); }

// Attributes

Value dispatch_get_attribute_or_fallback(Thread *t, Value self, Value name) {
    Value found = attribute_find_by(t, object_get_attribute, self, name);
    if (!is_empty(found)) return found;
    Value fallback = find_method(self, NAME(__getattr__));
    return is_empty(fallback) ? raise_no_attribute(t, self, name) : call_found(t, fallback, VALUES(self, name));
}

// The entry that `method` wraps, if it is a native __getattribute__ that suits `self`.
static BinaryFunction *native_getter(Value method, Value self) {
    if (is_empty(method)) return object_get_attribute;
    if (!has_type(method, &slot_wrapper_type)) return NULL;
    const SlotWrapper *wrapper = AS(SlotWrapper, method);
    bool suits = wrapper->special->wrapping == WRAP_GET_ATTRIBUTE && is_instance_of(self, wrapper->common.owner);
    return suits ? declared_table(wrapper->common.owner)->get_attribute : NULL;
}

Value dispatch_get_attribute(Thread *t, Value self, Value name) {
    OWNED Value fallback = retain(find_method(self, NAME(__getattr__)));
    Value method = find_method(self, NAME(__getattribute__));
    BinaryFunction *native = native_getter(method, self);
    if (is_empty(fallback)) return native ? native(t, self, name) : call_found(t, method, VALUES(self, name));
    Value found = native ? attribute_find_by(t, native, self, name) : call_found(t, method, VALUES(self, name));
    if (!is_empty(found) && !(is_error(found) && error_catch(t, &attribute_error_type))) return found;
    return call_found(t, fallback, VALUES(self, name));
}

Value dispatch_set_attribute(Thread *t, Value self, Value name, Value value) {
    return set_or_delete(t, NAME(__setattr__), NAME(__delattr__), self, name, value);
}

Value dispatch_descriptor_get(Thread *t, Value self, Value instance, Value owner) {
    OWNED Value method = retain(find_method(self, NAME(__get__)));
    if (is_empty(method)) return retain(self);
    // The owner is borrowed from the instance, whose class the method may change.
    OWNED Value held_owner = retain_or_none(owner);
    return CALL(t, method, self, is_empty(instance) ? VALUE_NONE : instance, held_owner);
}

Value dispatch_descriptor_set(Thread *t, Value self, Value instance, Value value) {
    return set_or_delete(t, NAME(__set__), NAME(__delete__), self, instance, value);
}

// Birth, calls and death

Value dispatch_call(Thread *t, Value self, const Value *values, size_t count, Value names) {
    return call_with_arguments(t, self, NAME(__call__), values, count, names);
}

Value type_python_creator(Type *type) {
    // Only a metaclass of its own kind could have another answer for `type.__new__`.
    Type *metaclass = type->header.type;
    if (metaclass != &type_type) {
        Value theirs = type_lookup_name(metaclass, NAME(__new__));
        if (metaclass->table->get_attribute != type_get_attribute) return VALUE_EMPTY;
        if (!is_empty(theirs) && table_of(theirs)->descriptor_set) return VALUE_EMPTY;
    }
    Value found = type_lookup_name(type, NAME(__new__));
    Value creator =
        !is_empty(found) && has_type(found, &static_method_type) ? AS(StaticMethod, found)->callable : found;
    return !is_empty(creator) && is_function(creator) ? creator : VALUE_EMPTY;
}

Value dispatch_create(Thread *t, Value type, const Value *values, size_t count, Value names) {
    Value creator = type_python_creator(as_type(type));
    if (LIKELY(!is_empty(creator))) return function_call_on(t, creator, type, values, count, names);
    OWNED Value function = TRY(attribute_get(t, type, NAME(__new__)));
    return call_with_first(t, function, type, values, count, names);
}

Value dispatch_initialize(Thread *t, Value self, const Value *values, size_t count, Value names) {
    OWNED Value result = TRY(call_with_arguments(t, self, NAME(__init__), values, count, names));
    if (is_none(result)) return VALUE_NONE;
    return raise_error(t, &type_error_type, "__init__() should return None, not '%T'", result);
}

void dispatch_finalize(Thread *t, Value self) {
    OWNED Value method = retain(find_method(self, NAME(__del__)));
    if (is_empty(method)) return;
    Value pending = error_take(t);
    Value result = call_found(t, method, &self, 1);
    if (is_error(result)) report_unraisable(t, NULL, method);
    release(result);
    error_restore(t, pending);
}
