// Calls of C functions that may do anything.
#include "jit/lowering/lowering.h"
#include "object/type/calling.h"

void lower_runtime_call(Builder *b, const void *function, const Operand *first, const Operand *second) {
    prepare_call(b);
    Ref arguments[] = {thread_pointer(b), operand_boxed(b, *first), operand_boxed(b, *second)};
    take_result(b, call_prepared(b, NODE_CALL, ADDRESS(b, function), arguments, COUNT_OF(arguments)), COMPLETES_PLAINLY,
                false);
    if (instruction_delivery(b->ip) == TO_BRANCH || function == instance_check) {
        known_as(b, b->result.value, MAY_BE_BOOL);
    }
}

// Puts the listed arguments side by side in the call's slots, and gives their address. Stack code would count each, but
// only a function that looks at counts can tell.
static Ref lay_out_arguments(Builder *b, bool counts_all) {
    Slot laid_out[MOST_LAID_OUT_ARGUMENTS];
    Ref values[MOST_LAID_OUT_ARGUMENTS], frame = frame_address(b, b->scope);
    int first = b->ip->d + 2;
    for (int i = 0; i < b->listed_count; i++) values[i] = operand_boxed(b, b->listed[i]);
    for (int i = 0; i < b->listed_count; i++) {
        bool is_counted = counts_all || b->listed[i].is_consumed;
        laid_out[i] = is_counted ? framed(facts_of(b, operand_take(b, &b->listed[i]))) : (Slot){0};
    }
    for (int i = 0; i < b->listed_count; i++) {
        store_unshared(b, frame, register_offset(first + i), sizeof(Value), values[i]);
        b->listed[i] = register_operand(b, first + i, slot_is_live(&laid_out[i]));
        *slot_at(b, b->listed[i].slot) = laid_out[i];
    }
    return plus(b, frame, register_offset(first));
}

static void call_and_poll(Builder *b, Ref function, const Ref *arguments, int count) {
    take_result(b, call_prepared(b, NODE_CALL, function, arguments, count), COMPLETES_PLAINLY, true);
}

void call_with_vector(Builder *b, Ref function, Ref first, Ref second) {
    call_and_poll(b, function, REFS(first, second, lay_out_arguments(b, true), word(b, b->listed_count)));
}

// Constants

// Whether it is one of the runtime's own functions, other than the one that reports a count.
static bool ignores_counts(const NativeTarget *target, const Method *method) {
    static const char counting[] = "getrefcount(";
    return target->signature && strncmp(method->signature, counting, strlen(counting)) != 0;
}

static Ref positional_count(Builder *b, const Call *call) {
    return word(b, b->listed_count - (int64_t)keyword_count_of(call->names));
}

static Value call_descriptor(Value method, Value self, const Value *values, size_t count, Value names) {
    return method_descriptor_call_on(current_thread, method, self, values, count, names);
}

static Value call_class_descriptor(Value method, Value class, const Value *values, size_t count, Value names) {
    return class_method_descriptor_call_on(current_thread, method, class, values, count, names);
}

static bool call_method_constant(Builder *b, Value callee, const Call *call) {
    const MethodDescriptor *method = AS(MethodDescriptor, callee);
    if (call->count != b->listed_count + 1) return false;
    const Type *type = known_type(b, right(b));
    bool is_direct = type && type_is_subtype(type, method->owner) && method->direct_count == b->listed_count &&
                     is_empty(call->names) && is_method_descriptor(callee);
    prepare_call(b);
    Ref self = operand_boxed(b, b->right),
        vector = lay_out_arguments(b, !ignores_counts(&method->target, method->method));
    if (is_direct) {
        call_and_poll(b, ADDRESS(b, method->function), REFS(thread_pointer(b), self, vector));
    } else {
        call_and_poll(b, ADDRESS(b, is_method_descriptor(callee) ? call_descriptor : call_class_descriptor),
                      REFS(literal(b, callee), self, vector, positional_count(b, call), literal(b, call->names)));
    }
    return true;
}

// No other code can run during a leaf, so one place serves for all.
Ref lend_arguments(Builder *b) {
    static Value vector[MOST_LAID_OUT_ARGUMENTS];
    Ref place = ADDRESS(b, vector);
    for (int i = 0; i < b->listed_count; i++) {
        store_unshared(b, place, i * (int64_t)sizeof(Value), sizeof(Value), operand_boxed(b, b->listed[i]));
    }
    return place;
}

void call_method_as_leaf(Builder *b, Value callee) {
    const MethodDescriptor *method = AS(MethodDescriptor, callee);
    Ref place = lend_arguments(b), self = right(b);
    Ref result = method->direct_count == b->listed_count
                     ? call_leaf(b, method->function, REFS(thread_pointer(b), self, place))
                     : call_leaf(b, call_descriptor,
                                 REFS(literal(b, callee), self, place, word(b, b->listed_count), word(b, 0)));
    take_leaf_result(b, result);
}

static VectorFunction *vector_function_of(Value callee) {
    if (is_builtin_function(callee)) return builtin_function_call;
    if (!is_type(callee) || !(as_type(callee)->flags & TYPE_STATIC_BUILTIN)) return NULL;
    return as_type(callee)->table->construct ? as_type(callee)->table->construct : table_of(callee)->call;
}

bool call_native_constant(Builder *b, Value callee, Call *call) {
    if (is_method_descriptor(callee) || has_type(callee, &class_method_descriptor_type)) {
        return call_method_constant(b, callee, call);
    }
    VectorFunction *function = vector_function_of(callee);
    if (!function || call->count != b->listed_count) return false;
    const BuiltinFunction *builtin = is_builtin_function(callee) ? AS(BuiltinFunction, callee) : NULL;
    prepare_call(b);
    Ref vector = lay_out_arguments(b, builtin && !ignores_counts(&builtin->target, builtin->method));
    if (builtin && builtin->direct_count == call->count && is_empty(call->names)) {
        call_and_poll(b, ADDRESS(b, builtin->function), REFS(thread_pointer(b), literal(b, builtin->self), vector));
    } else {
        call_and_poll(
            b, ADDRESS(b, function),
            REFS(thread_pointer(b), literal(b, callee), vector, positional_count(b, call), literal(b, call->names)));
    }
    return true;
}
