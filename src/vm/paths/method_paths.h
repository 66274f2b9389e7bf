// The guards and actions of paths.def that call a class's special methods and descriptors. The inline cache has the
// class's version and the Python function. Where the instruction wants just what that returns, its frame is entered;
// where the answer must be checked first, it is called from C.
#pragma once
#include "object/equality.h"
#include "object/type/calling.h"
#include "vm/paths/call_actions.h"

// Guards

ALWAYS_INLINE bool has_cached_method(const Step *step, Value owner, int argument_count) {
    return is_pointer(owner) && as_object(owner)->type->version == step->ip->version &&
           takes_plainly(step->ip->cached, argument_count);
}

ALWAYS_INLINE bool left_method_of_1_holds(const Step *step) { return has_cached_method(step, step->left, 1); }
ALWAYS_INLINE bool left_method_of_2_holds(const Step *step) { return has_cached_method(step, step->left, 2); }
ALWAYS_INLINE bool left_method_of_3_holds(const Step *step) { return has_cached_method(step, step->left, 3); }
ALWAYS_INLINE bool right_method_of_2_holds(const Step *step) { return has_cached_method(step, step->right, 2); }

ALWAYS_INLINE bool plain_setter_holds(const Step *step) {
    Value setter = AS(Property, step->ip->cached)->setter;
    return !is_empty(setter) && takes_plainly(setter, 2);
}

ALWAYS_INLINE bool plain_class_method_holds(const Step *step) {
    if (!has_type(step->ip->cached, &class_method_type)) return false;
    Value callable = AS(ClassMethod, step->ip->cached)->callable;
    return !is_empty(callable) && is_function(callable);
}

ALWAYS_INLINE bool is_member_without_fallback(const Step *step) {
    return has_type(step->ip->cached, &member_descriptor_type) &&
           is_empty(type_lookup(type_of(step->left), NAME(__getattr__)));
}

// As super_version, where self is a class and it is its own MRO that is searched.
ALWAYS_INLINE bool super_class_version_holds(const Step *step) {
    return is_type(step->left) && as_type(step->left)->version == step->ip->version &&
           same(step->right, value_of(&super_type)) && is_type(step->third) &&
           as_type(step->third)->version == step->ip->detail;
}

// A call keeps the version in `number`. The class's __new__ is cached, as a staticmethod.
ALWAYS_INLINE bool class_creator_holds(const Step *step) {
    return has_type(step->left, &type_type) && as_type(step->left)->version == (uint32_t)step->ip->number &&
           is_function(AS(StaticMethod, step->ip->cached)->callable);
}

ALWAYS_INLINE bool callable_instance_holds(const Step *step) {
    return is_pointer(step->left) && as_object(step->left)->type->version == (uint32_t)step->ip->number &&
           takes_with_defaults(step->ip->cached, step->ip->c + 1);
}

// `with` calls its bound __exit__ as if that were a method, and the first None its self.
ALWAYS_INLINE bool bound_exit_holds(const Step *step) {
    return !is_empty(step->left) && is_bound_method(step->left) &&
           takes_plainly(AS(BoundMethod, step->left)->function, 4);
}

// Entering

ALWAYS_INLINE Value entered(Step *step, Frame *callee) {
    if (UNLIKELY(!callee)) return VALUE_ERROR;
    frame_link(step->t, callee);
    return VALUE_ENTERED;
}

// Borrows the function and the first `count` of the step's operands.
ALWAYS_INLINE Value enter_on_operands(Step *step, Value function, int count) {
    Frame *callee = push_arguments(step, hold(function), true, hold(step->left), 0);
    if (UNLIKELY(!callee)) return VALUE_ERROR;
    if (count > RIGHT) callee->registers[RIGHT] = hold(step->right);
    frame_unbind_from(callee, count);
    return entered(step, callee);
}

ALWAYS_INLINE Value enter_setter(Step *step) {
    return enter_on_operands(step, AS(Property, step->ip->cached)->setter, 2);
}

// The operands wait in the caller's registers as on 3.12's stack, since a method may tell a temporary by its count.
ALWAYS_INLINE Frame *enter_item_setter(Step *step) {
    Frame *callee = push_arguments(step, hold(step->ip->cached), true, hold(step->left), 0);
    if (UNLIKELY(!callee)) {
        step_drop_operands(step, READS_B_C_D);
        return NULL;
    }
    callee->registers[RIGHT] = hold(step->right);
    callee->registers[THIRD] = hold(step->third);
    frame_unbind_from(callee, 3);
    callee->traits |= FRAME_OPERATES;
    Value *waiting = &step->frame->registers[step->ip->a];
    waiting[0] = take_operand(step->ip, THIRD, step->third);
    waiting[1] = take_operand(step->ip, LEFT, step->left);
    waiting[2] = take_operand(step->ip, RIGHT, step->right);
    return callee;
}

ALWAYS_INLINE Value enter_instance(Step *step) {
    return entered(step, enter_filling_defaults(step, hold(step->ip->cached), true, take_callee(step)));
}

ALWAYS_INLINE Value enter_exit(Step *step) {
    const BoundMethod *method = AS(BoundMethod, step->left);
    Frame *callee = push_arguments(step, hold(method->function), true, hold(method->self), 0);
    if (LIKELY(callee)) {
        callee->registers[1] = step->right;
        take_arguments(step, callee->registers + 2, 2);
        frame_unbind_from(callee, 4);
    } else {
        release(step->right);
        drop_listed(step, 2);
    }
    drop_object(step->frame, step->ip, as_object(step->left));
    return entered(step, callee);
}

// Attributes

ALWAYS_INLINE Value load_attribute(Step *step) {
    Value name = attribute_name(step, DO_LOAD_ATTRIBUTE_ANY);
    const Resolution *known = resolution_find(load_resolutions, step->left, name);
    Value plain = resolution_read(known, step->left);
    if (LIKELY(!is_empty(plain))) return hold(plain);
    Value getter = known && known->kind == RESOLVED_PROPERTY ? AS(Property, known->value)->getter : VALUE_EMPTY;
    if (!is_empty(getter) && takes_plainly(getter, 1)) return enter_on_operands(step, getter, 1);
    return attribute_get_resolved(step->t, step->left, name, known);
}

ALWAYS_INLINE Value bind_cached(Step *step) { return bound_method_new(step->t, step->ip->cached, step->left); }

// For a descriptor of one of the runtime's own types.
ALWAYS_INLINE Value ask_descriptor(Step *step) {
    Value descriptor = step->ip->cached;
    return table_of(descriptor)->descriptor_get(step->t, descriptor, step->left, value_of(as_object(step->left)->type));
}

ALWAYS_INLINE Value load_class_method(Step *step) {
    step->method = hold(AS(ClassMethod, step->ip->cached)->callable);
    Value owner = hold(value_of(as_object(step->left)->type));
    drop_operand(step->frame, step->ip, LEFT, step->left);
    return owner;
}

ALWAYS_INLINE Value load_inherited(Step *step) {
    Value found = descriptor_bind(step->t, step->ip->cached, VALUE_EMPTY, as_type(step->left));
    step_drop_operands(step, READS_B_C_D);
    return found;
}

// Calling from C

ALWAYS_INLINE Value call_cached(Step *step, Value self, Value argument) {
    return function_call(step->t, step->ip->cached, VALUES(self, argument), VALUE_EMPTY);
}

ALWAYS_INLINE Value ask_comparison_method(Step *step, CompareOp op) {
    Value answer = call_cached(step, step->left, step->right);
    return is_not_implemented(answer) ? compare_reflected(step->t, op, step->left, step->right) : answer;
}

ALWAYS_INLINE Value compare_by_method(Step *step) { return ask_comparison_method(step, step->ip->number); }

ALWAYS_INLINE Value test_comparison_by_method(Step *step) {
    return truth_of_owned(step->t, ask_comparison_method(step, step->ip->d));
}

ALWAYS_INLINE Value contains_by_method(Step *step) {
    return truth_of_owned(step->t, call_cached(step, step->right, step->left));
}

ALWAYS_INLINE Value contains_or_lacks_by_method(Step *step) {
    return negated_if(step->ip->number, contains_by_method(step));
}

ALWAYS_INLINE Value ask_left(Step *step) {
    return function_call_on(step->t, step->ip->cached, step->left, NULL, 0, VALUE_EMPTY);
}

ALWAYS_INLINE Value test_by_method(Step *step) { return truth_from_answer(step->t, TRY(ask_left(step))); }

ALWAYS_INLINE Value test_by_length_method(Step *step) {
    ssize_t length;
    TRY(length_from_answer(step->t, TRY(ask_left(step)), &length));
    return bool_from(length > 0);
}

ALWAYS_INLINE Value create_and_initialize(Step *step, const Value *arguments, size_t count) {
    Value creator = AS(StaticMethod, step->ip->cached)->callable;
    Value made = TRY(function_call_on(step->t, creator, step->left, arguments, count, VALUE_EMPTY));
    return type_finish_call(step->t, as_type(step->left), made, arguments, count, VALUE_EMPTY);
}

ALWAYS_INLINE Value call_creator(Step *step) {
    Value result = WITH_ARGUMENTS(step, create_and_initialize(step, arguments, count));
    drop_callee(step);
    return result;
}
