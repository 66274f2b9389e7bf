// Calls and returns. Compiled functions call each other with the machine's own call and return. The caller only lays
// the function and the arguments out at the top of the frame stack; the callee, which knows its own size and
// parameters, checks them and pushes its frame. So a call needs to know nothing about whom it calls.
#include "jit/lowering.h"
#include "vm/call.h"
#include "vm/interpreter.h"

void read_listed(Builder *b, Operand *operands) {
    for (int i = 0; i < b->ip->c; i++) {
        operands[i] = operand_read(b, b->ip->operands[i], owns_operand(b->ip, i));
        operands[i].value = boxed(b, known_as(b, operands[i].value, MAY_BE_PRESENT));
    }
}

static void drop_listed(Builder *b, Operand *operands) {
    for (int i = 0; i < b->ip->c; i++) operand_drop(b, &operands[i]);
}

static void give_checked(Builder *b, Ref result) {
    guard_no_error(b, result);
    b->result = owned(result);
}

// Python functions

typedef struct {
    Ref function;
    Ref arguments[LISTED_OPERANDS + 1];
    int count;
} Call;

static Ref routine_pointer(Builder *b, Ref function) {
    return LOAD(b, LOAD(b, function, Function, code), Code, routine);
}

static void guard_has_run(Builder *b, Ref function) {
    guard(b, IF_NOT_EQUAL, routine_pointer(b, function), word(b, 0));
}

static void guard_function(Builder *b, Ref function) {
    guard_type(b, function, &function_type);
    guard_has_run(b, function);
}

static Ref cached_function(Builder *b) {
    Ref function = known_as(b, word(b, (int64_t)b->ip->cached.bits), MAY_BE_OBJECT);
    guard_has_run(b, function);
    return function;
}

static Ref counted(Builder *b, Ref value) {
    add_retain(b, value);
    return value;
}

static void take_listed_arguments(Builder *b, Call *call, Operand *listed) {
    for (int i = 0; i < b->ip->c; i++) call->arguments[call->count++] = operand_take(b, &listed[i]);
}

// Consumes the function and the arguments. Nothing may have run since the function was guarded but what cannot
// give it other code.
static Ref enter(Builder *b, const Call *call) {
    Ref callee = LOAD(b, thread_pointer(b), Thread, frames.top);
    Ref entry = LOAD(b, routine_pointer(b, call->function), Routine, call_entry);
    STORE(b, callee, Frame, function, call->function);
    for (int i = 0; i < call->count; i++) {
        store(b, callee, register_offset(i), sizeof(Value), call->arguments[i]);
    }
    return call_prepared(b, NODE_CALL_ROUTINE, entry, REFS(callee, word(b, call->count)));
}

static void call_operand(Builder *b, Operand *function, Operand *self) {
    Operand listed[LISTED_OPERANDS];
    read_listed(b, listed);
    guard_function(b, function->value);
    prepare_call(b);
    Call call = {operand_take(b, function)};
    if (self) call.arguments[call.count++] = operand_take(b, self);
    take_listed_arguments(b, &call, listed);
    operand_drop(b, &b->left);
    give_checked(b, enter(b, &call));
}

void lower_function_call(Builder *b) { call_operand(b, &b->left, NULL); }
void lower_method_call(Builder *b) { call_operand(b, &b->left, &b->right); }

void lower_attribute_call(Builder *b) {
    guard(b, IF_EQUAL, b->left.value, word(b, 0));
    known_as(b, b->left.value, MAY_BE_EMPTY);
    call_operand(b, &b->right, NULL);
}

// What the instruction holds besides the arguments is dropped after the call, since releasing it may run anything.
static void enter_and_drop(Builder *b, const Call *call) {
    Ref result = enter(b, call);
    operand_drop(b, &b->left);
    operand_drop(b, &b->right);
    give_checked(b, result);
}

void lower_bound_method_call(Builder *b) {
    Operand listed[LISTED_OPERANDS];
    read_listed(b, listed);
    guard_type(b, b->left.value, &bound_method_type);
    Ref function = load_value(b, b->left.value, offsetof(BoundMethod, function), MAY_BE_PRESENT);
    guard_function(b, function);
    prepare_call(b);
    Ref self = load_value(b, b->left.value, offsetof(BoundMethod, self), MAY_BE_PRESENT);
    Call call = {counted(b, function), {counted(b, self)}, 1};
    take_listed_arguments(b, &call, listed);
    enter_and_drop(b, &call);
}

void lower_enter_getter(Builder *b) {
    Ref getter = load_value(b, word(b, (int64_t)b->ip->cached.bits), offsetof(Property, getter), MAY_BE_ANYTHING);
    guard_function(b, getter);
    prepare_call(b);
    enter_and_drop(b, &(Call){counted(b, getter), {operand_take(b, &b->left)}, 1});
}

static Call binary_call(Builder *b) {
    Ref method = cached_function(b);
    prepare_call(b);
    return (Call){counted(b, method), {counted(b, b->left.value), counted(b, b->right.value)}, 2};
}

void lower_enter_item_method(Builder *b) {
    Call call = binary_call(b);
    enter_and_drop(b, &call);
}

// Leaves `value` where call_complete will look for it.
static void leave_waiting(Builder *b, int index, Ref value) {
    store(b, frame_pointer(b), register_offset(b->ip->d + index), sizeof(Value), value);
    register_forget(b, b->ip->d + index);
}

static Ref waiting(Builder *b, int index, Facts facts) {
    Ref value = load(b, frame_pointer(b), register_offset(b->ip->d + index), sizeof(Value));
    node_of(b, value)->facts = facts;
    return value;
}

void lower_enter_operator_method(Builder *b) {
    Call call = binary_call(b);
    Ref left = operand_take(b, &b->left), right = operand_take(b, &b->right);
    leave_waiting(b, 0, left);
    leave_waiting(b, 1, right);
    Ref result = enter(b, &call);
    guard_completion(b, EXIT_OPERATOR, IF_NOT_EQUAL, result, literal(b, VALUE_NOT_IMPLEMENTED));
    add_release(b, waiting(b, 0, node_of(b, left)->facts));
    add_release(b, waiting(b, 1, node_of(b, right)->facts));
    give_checked(b, result);
}

// Gives VALUE_EMPTY if memory ran out, so that the interpreter can try again and raise.
static Value try_instance_new(Type *type) {
    Value instance = instance_new(current_thread, type);
    if (!is_error(instance)) return instance;
    error_clear(current_thread);
    return VALUE_EMPTY;
}

void lower_enter_initializer(Builder *b) {
    Operand listed[LISTED_OPERANDS];
    read_listed(b, listed);
    Ref initializer = cached_function(b);
    prepare_call(b);
    Ref instance = call_leaf(b, ADDRESS(b, try_instance_new), REFS(b->left.value));
    guard_for(b, EXIT_PLANNED, IF_NOT_EQUAL, instance, word(b, 0));
    known_as(b, instance, MAY_BE_OBJECT);

    Call call = {counted(b, initializer), {counted(b, instance)}, 1};
    take_listed_arguments(b, &call, listed);
    // The instance holds its class, so this frees nothing.
    operand_drop(b, &b->left);
    leave_waiting(b, 0, instance);
    guard_completion(b, EXIT_INITIALIZER, IF_EQUAL, enter(b, &call), literal(b, VALUE_NONE));
    b->result = owned(waiting(b, 0, (Facts){MAY_BE_OBJECT}));
}

// Native functions

static Ref call_c(Builder *b, Ref function, const Ref *arguments, int count) {
    return call_prepared(b, NODE_CALL, function, arguments, count);
}

static void finish_c_call(Builder *b, Ref result) {
    operand_drop(b, &b->left);
    operand_drop(b, &b->right);
    operand_drop(b, &b->third);
    give_checked(b, result);
}

void lower_runtime_call(Builder *b, const void *function, const Operand *first, const Operand *second) {
    prepare_call(b);
    finish_c_call(b, call_c(b, ADDRESS(b, function), REFS(thread_pointer(b), first->value, second->value)));
    Operation family = instruction_family(b->ip);
    if (family == DO_BRANCH_CONTAINS || family == DO_BRANCH_CONTAINS_K) known_as(b, b->result.value, MAY_BE_BOOL);
}

void lower_set_dict_item(Builder *b) {
    prepare_call(b);
    finish_c_call(
        b, call_c(b, ADDRESS(b, dict_set), REFS(thread_pointer(b), b->left.value, b->right.value, b->third.value)));
}

static void give_from_argument(Builder *b, Operand *argument, Ref result) {
    b->result = borrowed(result);
    if (operand_has_count(b, argument)) result_own(b, &b->result);
    operand_drop(b, argument);
}

void lower_call_length(Builder *b) {
    Operand sized;
    read_listed(b, &sized);
    Ref length = LOAD(b, sized.value, Tuple, length);
    Ref tagged = operate(b, NODE_OR, operate(b, NODE_ADD, length, length), word(b, TAG_INT));
    give_from_argument(b, &sized, known_as(b, tagged, MAY_BE_INT));
}

void lower_call_type(Builder *b) {
    Operand instance;
    read_listed(b, &instance);
    give_from_argument(b, &instance, known_as(b, type_pointer(b, instance.value), MAY_BE_STATIC | MAY_BE_OBJECT));
}

// The callee is not needed once it is known, so one that is only borrowed is never counted.
static void read_for_builtin(Builder *b, Operand *listed) {
    read_listed(b, listed);
    settle(b, b->site->depth);
    if (!operand_has_count(b, &b->left)) operand_drop(b, &b->left);
}

void lower_call_isinstance(Builder *b) {
    Operand listed[LISTED_OPERANDS];
    read_for_builtin(b, listed);
    prepare_call(b);
    Ref answer = call_c(b, ADDRESS(b, instance_check), REFS(thread_pointer(b), listed[0].value, listed[1].value));
    drop_listed(b, listed);
    finish_c_call(b, answer);
    known_as(b, answer, MAY_BE_BOOL);
}

// The listed arguments are put side by side in the call's slots, and `function` is given their address after
// `first` and `second`; and then their count, which a NativeFunction does not look at.
static void call_with_vector(Builder *b, Ref function, Ref first, Ref second, Operand *listed) {
    prepare_call(b);
    Ref arguments[LISTED_OPERANDS];
    for (int i = 0; i < b->ip->c; i++) arguments[i] = operand_take(b, &listed[i]);
    for (int i = 0; i < b->ip->c; i++) leave_waiting(b, 2 + i, arguments[i]);
    Ref vector = operate(b, NODE_ADD, frame_pointer(b), word(b, register_offset(b->ip->d + 2)));
    Ref result = call_c(b, function, REFS(first, second, vector, word(b, b->ip->c)));
    for (int i = 0; i < b->ip->c; i++) add_release(b, waiting(b, 2 + i, node_of(b, arguments[i])->facts));
    finish_c_call(b, result);
}

static void call_directly(Builder *b, Ref function, Ref self, Operand *listed) {
    call_with_vector(b, function, thread_pointer(b), self, listed);
}

static Value construct_natively(Thread *t, Value type, const Value *values, size_t count) {
    return as_type(type)->table->construct(t, type, values, count, VALUE_EMPTY);
}

static Value call_builtin(Thread *t, Value function, const Value *values, size_t count) {
    return builtin_function_call(t, function, values, count, VALUE_EMPTY);
}

static Value call_descriptor(Value method, Value self, const Value *values, size_t count) {
    return method_descriptor_call_on(current_thread, method, self, values, count, VALUE_EMPTY);
}

static void call_through(Builder *b, const void *function, Ref first, Ref second) {
    Operand listed[LISTED_OPERANDS];
    read_listed(b, listed);
    call_with_vector(b, ADDRESS(b, function), first, second, listed);
}

void lower_call_native_class(Builder *b) { call_through(b, construct_natively, thread_pointer(b), b->left.value); }
void lower_call_any_native(Builder *b) { call_through(b, call_builtin, thread_pointer(b), b->left.value); }
void lower_call_any_native_method(Builder *b) { call_through(b, call_descriptor, b->left.value, b->right.value); }

void lower_call_native(Builder *b) {
    Operand listed[LISTED_OPERANDS];
    read_listed(b, listed);
    call_directly(b, LOAD(b, b->left.value, BuiltinFunction, function), LOAD(b, b->left.value, BuiltinFunction, self),
                  listed);
}

void lower_call_native_method(Builder *b) {
    Operand listed[LISTED_OPERANDS];
    read_for_builtin(b, listed);
    call_directly(b, LOAD(b, b->left.value, MethodDescriptor, function), b->right.value, listed);
}

static Value append_owned(Thread *t, Value list, Value item) { return list_append_owned(t, list, item); }

// Appending runs no Python code unless it fails, and then only to release the item.
void lower_append(Builder *b, Ref list, Operand *item) {
    prepare_call(b);
    Ref outcome = call_leaf(b, ADDRESS(b, append_owned), REFS(thread_pointer(b), list, operand_take(b, item)));
    finish_c_call(b, outcome);
    b->result = borrowed(literal(b, VALUE_NONE));
}

void lower_call_append(Builder *b) {
    Operand item;
    read_for_builtin(b, &item);
    lower_append(b, b->right.value, &item);
}

// Frames

static void add_to_recursion_allowance(Builder *b, Ref thread, int change) {
    Ref remaining = LOAD(b, thread, Thread, recursion_remaining);
    STORE(b, thread, Thread, recursion_remaining, operate(b, NODE_ADD, remaining, word(b, change)));
}

static void link_frame(Builder *b, Ref thread, Ref frame) {
    STORE(b, frame, Frame, caller, LOAD(b, thread, Thread, frames.frame));
    STORE(b, thread, Thread, frames.frame, frame);
    add_to_recursion_allowance(b, thread, -1);
}

static void unlink_frame(Builder *b, Ref thread) {
    STORE(b, thread, Thread, frames.frame, LOAD(b, frame_pointer(b), Frame, caller));
    add_to_recursion_allowance(b, thread, 1);
}

// The allowance is an int that may be negative, and loads are unsigned.
static void guard_may_go_deeper(Builder *b, ExitReason reason, Ref thread) {
    Ref remaining = LOAD(b, thread, Thread, recursion_remaining);
    guard_for(b, reason, IF_BELOW, operate(b, NODE_SUBTRACT, remaining, word(b, 1)), word(b, INT32_MAX));
    Ref lowest = operate(b, NODE_ADD, LOAD(b, thread, Thread, stack_limit), word(b, JIT_STACK_RESERVE));
    guard_for(b, reason, IF_BELOW, lowest, operate(b, NODE_STACK, NO_REF, NO_REF));
}

void lower_call_entry(Builder *b) {
    const Routine *routine = b->routine;
    Ref given = operate(b, NODE_GIVEN, NO_REF, NO_REF), thread = thread_pointer(b), frame = frame_pointer(b);
    Ref top = operate(b, NODE_ADD, frame, word(b, routine->frame_size));
    guard_for(b, EXIT_DECLINED, IF_EQUAL, given, word(b, routine->plain_argument_count));
    guard_for(b, EXIT_DECLINED, IF_NOT_BELOW, LOAD(b, thread, Thread, frames.limit), top);
    guard_for(b, EXIT_DECLINED, IF_EQUAL, load(b, ADDRESS(b, &pending_interrupts), 0, sizeof pending_interrupts),
              word(b, 0));
    guard_may_go_deeper(b, EXIT_DECLINED, thread);

    STORE(b, thread, Thread, frames.top, top);
    link_frame(b, thread, frame);
    add_retain(b, known_as(b, ADDRESS(b, routine->code), MAY_BE_OBJECT));
    STORE(b, frame, Frame, routine, ADDRESS(b, routine));
    STORE(b, frame, Frame, ip, ADDRESS(b, routine_instruction(routine, 0)));
    STORE(b, frame, Frame, traits, word(b, 0));
    STORE(b, frame, Frame, locals, word(b, 0));
    STORE(b, frame, Frame, object, word(b, 0));
    for (int i = routine->plain_argument_count; i < (int)routine->variable_count; i++) {
        store(b, frame, register_offset(i), sizeof(Value), word(b, 0));
    }
}

static void add_return(Builder *b, Ref result, Ref released) {
    graph_append(&b->graph, (Node){NODE_RETURN, .inputs = {result, released}});
    b->is_reachable = false;
}

static bool is_generator_code(const Builder *b) {
    return b->routine->code->flags & (CODE_GENERATOR | CODE_COROUTINE | CODE_ASYNC_GENERATOR);
}

static Ref own_generator(Builder *b) {
    return operate(b, NODE_SUBTRACT, frame_pointer(b), word(b, offsetof(Generator, frame)));
}

// `variable` is the one that holds the result, whose reference can then simply be handed over; or -1.
void lower_return(Builder *b, Operand result, int variable) {
    result.value = boxed(b, result.value);
    if (is_generator_code(b)) {
        prepare_call(b);
        Ref value = operand_take(b, &result);
        call_c(b, ADDRESS(b, generator_finish), REFS(thread_pointer(b), own_generator(b)));
        add_return(b, value, NO_REF);
        return;
    }
    guard_for(b, EXIT_PLANNED, IF_EQUAL, LOAD(b, frame_pointer(b), Frame, traits), word(b, 0));
    Ref value = variable >= 0 ? result.value : operand_take(b, &result);
    unlink_frame(b, thread_pointer(b));
    for (int i = 0; i < (int)b->routine->variable_count; i++) {
        if (i != variable && (register_facts(b, i).kinds & MAY_BE_OBJECT)) add_release(b, register_read(b, i));
    }
    add_release(b, known_as(b, LOAD(b, frame_pointer(b), Frame, function), MAY_BE_OBJECT));
    STORE(b, thread_pointer(b), Thread, frames.top, frame_pointer(b));
    // Releasing the code may free this very machine code, so it comes last of all.
    add_return(b, value, ADDRESS(b, b->routine->code));
}

// Generators

void lower_generator_start(Builder *b) {
    guard_for(b, EXIT_PLANNED, IF_EQUAL, LOAD(b, frame_pointer(b), Frame, traits), word(b, 0));
    STORE(b, frame_pointer(b), Frame, ip, ADDRESS(b, b->ip));
    Ref generator = call_leaf(b, ADDRESS(b, generator_start), REFS(thread_pointer(b), frame_pointer(b)));
    guard_no_error(b, generator);
    add_return(b, generator, NO_REF);
}

void lower_yield(Builder *b) {
    read_operands(b, READS_B);
    box_operands(b);
    settle(b, b->site->depth - 1);
    Ref item = operand_take(b, &b->left), thread = thread_pointer(b), generator = own_generator(b);
    STORE(b, frame_pointer(b), Frame, ip, ADDRESS(b, b->ip));
    STORE(b, generator, Generator, state, word(b, GENERATOR_SUSPENDED));
    STORE(b, thread, Thread, handled, LOAD(b, generator, Generator, handled.previous));
    unlink_frame(b, thread);
    add_return(b, item, NO_REF);
}

void lower_resume(Builder *b) {
    Ref generator = b->left.value, thread = thread_pointer(b);
    guard_may_go_deeper(b, EXIT_PLANNED, thread);
    prepare_call(b);
    Ref frame = operate(b, NODE_ADD, generator, word(b, offsetof(Generator, frame)));
    STORE(b, generator, Generator, state, word(b, GENERATOR_RUNNING));
    STORE(b, generator, Generator, handled.previous, LOAD(b, thread, Thread, handled));
    STORE(b, thread, Thread, handled, operate(b, NODE_ADD, generator, word(b, offsetof(Generator, handled))));
    link_frame(b, thread, frame);
    Ref sent_to = index_into(b, frame, LOAD(b, LOAD(b, frame, Frame, ip), Instruction, a), sizeof(Value));
    store(b, sent_to, offsetof(Frame, registers), sizeof(Value), literal(b, VALUE_NONE));

    Ref entry = LOAD(b, LOAD(b, frame, Frame, routine), Routine, resumption_entry);
    Ref result = call_prepared(b, NODE_CALL_ROUTINE, entry, REFS(frame));
    give_checked(b, result);
    // The ending block releases what the generator returned, from the slot that an item would take.
    store(b, frame_pointer(b), register_offset(b->ip->b + 1), sizeof(Value), result);
    Ref state = LOAD(b, register_read(b, b->ip->b), Generator, state);
    branch(b, IF_EQUAL, state, word(b, GENERATOR_FINISHED), ending_block(b));
}
