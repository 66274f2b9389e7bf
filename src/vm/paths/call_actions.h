// The actions of paths.def that call. Arguments go straight from wherever they are into the callee's frame, or
// for a native function into the call's stack slots. Either way each is counted once, as stack code would
// count it, which sys.getrefcount and extensions can tell.
#pragma once
#include "vm/binding.h"
#include "vm/paths/actions.h"

ALWAYS_INLINE void take_arguments(const Step *step, Value *into, int count) {
#pragma GCC unroll 4
    for (int i = 0; i < LISTED_OPERANDS && i < count; i++) into[i] = take_listed(step->frame, step->ip, i);
}

ALWAYS_INLINE void drop_listed(const Step *step, int count) {
    for (int i = 0; i < count; i++) {
        drop_operand(step->frame, step->ip, i, step->frame->registers[step->ip->operands[i]]);
    }
}

ALWAYS_INLINE void drop_callee(const Step *step) { drop_operand(step->frame, step->ip, LISTED_OPERANDS, step->left); }
ALWAYS_INLINE Value take_callee(const Step *step) { return take_operand(step->ip, LISTED_OPERANDS, step->left); }
ALWAYS_INLINE Value *call_slots_of(const Step *step) { return &step->frame->registers[step->ip->d]; }

// Python functions. Each of these gives NULL if there was no room for a frame.

// A frame for `function` with `first`, if it has one, and then `count` listed arguments. Consumes them all.
// The variables after them are left for the caller to fill.
ALWAYS_INLINE Frame *push_arguments(Step *step, Value function, bool has_first, Value first, int count) {
    Frame *callee = frame_push(step->t, as_code(as_function(function)->code)->routine);
    if (UNLIKELY(!callee)) {
        release(function);
        release(first);
        drop_listed(step, count);
        return NULL;
    }
    callee->function = as_function(function);
    if (has_first) callee->registers[0] = first;
    take_arguments(step, callee->registers + has_first, count);
    return callee;
}

ALWAYS_INLINE Frame *enter_function(Step *step, Value function, bool has_first, Value first, int count) {
    Frame *callee = push_arguments(step, function, has_first, first, count);
    if (LIKELY(callee)) frame_unbind_from(callee, has_first + count);
    return callee;
}

ALWAYS_INLINE Frame *enter_filling_defaults(Step *step, Value function, bool has_first, Value first) {
    Frame *callee = push_arguments(step, function, has_first, first, step->ip->c);
    if (LIKELY(callee)) frame_fill_defaults(callee, has_first + step->ip->c);
    return callee;
}

ALWAYS_INLINE Frame *enter_with_defaults(Step *step) {
    return enter_filling_defaults(step, take_callee(step), false, VALUE_EMPTY);
}

ALWAYS_INLINE Frame *enter_method_with_defaults(Step *step) {
    return enter_filling_defaults(step, step->left, true, step->right);
}

ALWAYS_INLINE Frame *enter_function_attribute(Step *step) {
    return enter_filling_defaults(step, step->right, false, VALUE_EMPTY);
}

ALWAYS_INLINE Frame *enter_bound_method(Step *step) {
    const BoundMethod *method = AS(BoundMethod, step->left);
    Frame *callee = enter_filling_defaults(step, hold(method->function), true, hold(method->self));
    drop_callee(step);
    return callee;
}

#define DEFINE_ENTRIES(count)                                                        \
    ALWAYS_INLINE Frame *enter_with_##count(Step *step) {                            \
        return enter_function(step, take_callee(step), false, VALUE_EMPTY, (count)); \
    }                                                                                \
    ALWAYS_INLINE Frame *enter_method_with_##count(Step *step) {                     \
        return enter_function(step, step->left, true, step->right, (count));         \
    }
DEFINE_ENTRIES(0)
DEFINE_ENTRIES(1)
DEFINE_ENTRIES(2)
DEFINE_ENTRIES(3)
DEFINE_ENTRIES(4)

ALWAYS_INLINE Frame *enter_getter(Step *step) {
    Value getter = hold(AS(Property, step->ip->cached)->getter);
    return enter_function(step, getter, true, take_operand(step->ip, LEFT, step->left), 0);
}

// The method borrows the operands' references; its caller sees to the instruction's own.
ALWAYS_INLINE Frame *enter_binary_method(Step *step) {
    Frame *callee = push_arguments(step, hold(step->ip->cached), true, hold(step->left), 0);
    if (UNLIKELY(!callee)) return NULL;
    callee->registers[1] = hold(step->right);
    frame_unbind_from(callee, 2);
    return callee;
}

ALWAYS_INLINE Frame *enter_item_method(Step *step) {
    Frame *callee = enter_binary_method(step);
    step_drop_operands(step, READS_B_C);
    return callee;
}

// The operands wait in the caller's registers, in case the method answers NotImplemented.
ALWAYS_INLINE Frame *enter_operator_method(Step *step) {
    Frame *callee = enter_binary_method(step);
    if (UNLIKELY(!callee)) {
        step_drop_operands(step, READS_B_C);
        return NULL;
    }
    callee->traits |= FRAME_OPERATES;
    call_slots_of(step)[0] = take_operand(step->ip, LEFT, step->left);
    call_slots_of(step)[1] = take_operand(step->ip, RIGHT, step->right);
    return callee;
}

ALWAYS_INLINE Frame *enter_initializer(Step *step) {
    Value instance = instance_new(step->t, as_type(step->left));
    Frame *callee = NULL;
    if (is_error(instance)) {
        drop_listed(step, step->ip->c);
    } else {
        callee = enter_filling_defaults(step, hold(step->ip->cached), true, instance);
    }
    drop_callee(step);
    if (UNLIKELY(!callee)) return NULL;
    callee->traits |= FRAME_INITIALIZES;
    *call_slots_of(step) = hold(instance);
    return callee;
}

// Native functions

ALWAYS_INLINE Value listed_argument(const Step *step, int index) {
    return step->frame->registers[step->ip->operands[index]];
}

ALWAYS_INLINE Value finish_builtin(Step *step, int count, Value result) {
    drop_callee(step);
    drop_listed(step, count);
    return result;
}

ALWAYS_INLINE Value call_length(Step *step) {
    return finish_builtin(step, 1, small_int(sequence_length(listed_argument(step, 0))));
}

ALWAYS_INLINE Value call_isinstance(Step *step) {
    Value instance = listed_argument(step, 0), classes = listed_argument(step, 1);
    bool is_exact = same(value_of(type_of(instance)), classes);
    return finish_builtin(step, 2, is_exact ? VALUE_TRUE : instance_check(step->t, instance, classes));
}

ALWAYS_INLINE Value call_type(Step *step) {
    return finish_builtin(step, 1, hold(value_of(type_of(listed_argument(step, 0)))));
}

// What `call` gives, with `arguments` naming the listed ones, side by side.
#define WITH_ARGUMENTS(step, call)                                                                            \
    ({                                                                                                        \
        Value *arguments = call_slots_of(step) + 2;                                                           \
        int count = (step)->ip->c;                                                                            \
        take_arguments(step, arguments, count);                                                               \
        Value returned = (call);                                                                              \
        for (int i = 0; i < LISTED_OPERANDS && i < count; i++) drop((step)->frame, (step)->ip, arguments[i]); \
        returned;                                                                                             \
    })

ALWAYS_INLINE Value call_directly(Step *step, NativeFunction *function, Value self) {
    return WITH_ARGUMENTS(step, function(step->t, self, (const Arg *)arguments));
}

ALWAYS_INLINE Value call_by_vector(Step *step, VectorFunction *function) {
    Value result = WITH_ARGUMENTS(step, function(step->t, step->left, arguments, count, VALUE_EMPTY));
    drop_callee(step);
    return result;
}

ALWAYS_INLINE Value call_native_class(Step *step) {
    return call_by_vector(step, as_type(step->left)->table->construct);
}
ALWAYS_INLINE Value call_any_native(Step *step) { return call_by_vector(step, builtin_function_call); }

ALWAYS_INLINE Value call_native(Step *step) {
    const BuiltinFunction *callee = AS(BuiltinFunction, step->left);
    Value result = call_directly(step, callee->function, callee->self);
    drop_callee(step);
    return result;
}

ALWAYS_INLINE Value finish_native_method(Step *step, Value result) {
    drop(step->frame, step->ip, step->right);
    drop_object(step->frame, step->ip, as_object(step->left));
    return result;
}

ALWAYS_INLINE Value call_native_method(Step *step) {
    return finish_native_method(step, call_directly(step, AS(MethodDescriptor, step->left)->function, step->right));
}

ALWAYS_INLINE Value call_any_native_method(Step *step) {
    Value result = WITH_ARGUMENTS(
        step, method_descriptor_call_on(step->t, step->left, step->right, arguments, count, VALUE_EMPTY));
    return finish_native_method(step, result);
}

ALWAYS_INLINE Value call_append(Step *step) {
    return finish_native_method(step, list_append_owned(step->t, step->right, take_listed(step->frame, step->ip, 0)));
}

// Extensions' objects

ALWAYS_INLINE Value call_foreign(Step *step) { return call_by_vector(step, table_of(step->left)->call); }

ALWAYS_INLINE Value call_foreign_method(Step *step) {
    // If there is a method, its receiver is in the slot just before the arguments.
    int has_self = !is_empty(step->left);
    Value callee = has_self ? step->left : step->right;
    Value result = WITH_ARGUMENTS(
        step, table_of(callee)->call(step->t, callee, arguments - has_self, count + has_self, VALUE_EMPTY));
    release(step->right);
    release(step->left);
    return result;
}

// Anything else

ALWAYS_INLINE Value call_any_method(Step *step) {
    Value *slots = call_slots_of(step);
    take_arguments(step, slots + 2, step->ip->c);
    return call_slots(step->t, slots, step->ip->c, VALUE_EMPTY);
}

ALWAYS_INLINE Value call_any(Step *step) {
    Value *slots = call_slots_of(step);
    slots[0] = VALUE_EMPTY;
    slots[1] = take_callee(step);
    return call_any_method(step);
}
