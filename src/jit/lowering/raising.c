// Exceptions. At first each one leaves compiled code. Once that has happened often at an instruction, the graph follows
// it from there: out of the inlined frames that do not catch it, and through the handlers of the one that does.
//
// An exception is followed only from a real call, so every frame is real, and the interpreter's own functions unwind
// it.
#include "jit/lowering/lowering.h"
#include "object/exception.h"
#include "vm/trace.h"
#include "vm/unwind.h"

static int slot_of_stack(const Builder *b, int depth) {
    return slot_of_register(b, (int)b->scope->routine->variable_count + depth);
}

static void forget_stack_from(Builder *b, int depth) {
    for (int i = slot_of_stack(b, depth); i < b->scope->slot_end; i++) *slot_at(b, i) = (Slot){0};
}

static Instruction *target_of(const Builder *b, const Landing *landing) {
    return routine_instruction(b->scope->routine, landing->position);
}

static Ref error_word(Builder *b) { return word(b, (int64_t)VALUE_ERROR.bits); }

// Where the interpreter goes on at `next`; or if that is NULL, unwinds the current instruction's exception.
static int32_t exit_to(Builder *b, const Instruction *next) {
    return add_exit(b, EXIT_STEPPED, COMPLETES_PLAINLY, ADDRESS(b, next));
}

// Leaving frames

static void end_running_frame(Thread *t) {
    Frame *frame = t->frames.frame;
    frame_unlink(t, frame);
    frame_pop(t, frame);
}

// A tracer may have been set by a finaliser of something that was on the stack.
static void end_unwound_frame(Thread *t) {
    if (thread_is_traced(t)) trace_unwound(t, t->frames.frame);
    end_running_frame(t);
}

// Whatever other trait a frame has, the interpreter must see to.
static void guard_plain_end(Builder *b, int32_t exit) {
    Ref traits = load_afresh(b, frame_address(b, b->scope), FIELD(Frame, traits));
    guard_with(b, exit, IF_NO_BITS, traits, word(b, ~(int64_t)FRAME_HAS_EXTRAS));
}

// The machine code is kept alive, through its code object, until it has returned.
static void end_outermost(Builder *b, void (*end)(Thread *), Ref result) {
    Ref code = literal(b, value_of(b->scope->routine->code));
    add_retain(b, code);
    call_prepared(b, NODE_CALL, ADDRESS(b, end), REFS(thread_pointer(b)));
    add_return(b, result, code);
}

void return_with_extras(Builder *b, Operand *result) {
    guard_plain_end(b, add_exit(b, EXIT_PLANNED, COMPLETES_PLAINLY, NO_REF));
    operand_boxed(b, *result);
    prepare_call(b);
    end_outermost(b, end_running_frame, operand_take(b, result));
}

static void follow_from_call(Builder *b, Completion completion);

static void leave_frame_raising(Builder *b) {
    if (!b->scope->parent) {
        end_outermost(b, end_unwound_frame, error_word(b));
        return;
    }
    call_prepared(b, NODE_CALL, ADDRESS(b, end_unwound_frame), REFS(thread_pointer(b)));
    b->state.linked_count--;
    Scope *scope = scope_leave(b);
    follow_from_call(b, scope->completion);
    b->scope = scope;
}

// Unwinding

static void arrive_at_handler(Builder *b, const Landing *landing) {
    guard_unspoilt(b, exit_to(b, target_of(b, landing)));
    go_to(b, target_of(b, landing));
}

// Whether the graph can go wherever an exception from the current instruction does.
static bool can_unwind(const Builder *b, const Landing *landing) {
    return landing ? b->scope->flow.has_handlers : !b->scope->is_generator;
}

// Ends the path. `unwinder` is one of vm/unwind.h's, which may ignore the last two arguments.
static void unwind(Builder *b, const void *unwinder, const Landing *landing) {
    call_prepared(b, NODE_CALL, ADDRESS(b, unwinder),
                  REFS(thread_pointer(b), frame_address(b, b->scope), ADDRESS(b, b->site), ADDRESS(b, landing)));
    if (!landing) {
        leave_frame_raising(b);
        return;
    }
    int kept = landing->handler.depth, pushed = 1 + landing->handler.pushes_offset;
    forget_stack_from(b, kept + pushed);
    for (int depth = MIN(kept, b->site->depth); depth < kept + pushed; depth++) {
        *slot_at(b, slot_of_stack(b, depth)) = framed(facts_of_kinds(MAY_BE_PRESENT));
    }
    arrive_at_handler(b, landing);
}

void follow_exception(Builder *b) {
    const Landing *landing = routine_landing(b->scope->routine, b->site->unit);
    if (!can_unwind(b, landing)) {
        leave_with(b, exit_to(b, NULL));
        return;
    }
    if (b->state.slot_count > b->scope->slot_end) {
        // A constant among the operands is known to outlive them only if the call has not spoilt the code.
        guard_unspoilt(b, exit_to(b, NULL));
        release_dying_plainly(b);
        forget_after_call(b);
    }
    int32_t exit = exit_to(b, NULL);
    guard_unspoilt(b, exit);
    if (!landing) guard_plain_end(b, exit);
    const Instruction *ip = b->ip;
    bool may_pass_on = (ip->operation == DO_RAISE_VARARGS && ip->number == 0) || ip->operation == DO_END_ASYNC_FOR ||
                       ip->operation == DO_CLEANUP_THROW;
    unwind(b, may_pass_on ? (const void *)unwind_raised : (const void *)unwind_untraced, landing);
}

static void follow_from_call(Builder *b, Completion completion) {
    complete_call(b, completion);
    if (completion == COMPLETES_INITIALIZER) let_go(b, b->result);
    follow_exception(b);
}

// The path on which the outcome is `failure` is seen to first, aside.
static Arrival *take_up_failure(Builder *b, Ref outcome, Ref failure) {
    Arrival *failed = split(b, IF_EQUAL, outcome, failure);
    Arrival *going_on = arrival_new(b, b->graph.current);
    if (failed && going_on) resume_aside(b, failed);
    return failed ? going_on : NULL;
}

static void go_on_from(Builder *b, const Arrival *going_on) {
    begin_site(b, going_on->origin);
    resume(b, going_on);
}

void follow_if_call_raised(Builder *b, Ref result, Completion completion) {
    Arrival *going_on = take_up_failure(b, result, error_word(b));
    if (!going_on) return;
    follow_from_call(b, completion);
    go_on_from(b, going_on);
    read_operands(b, READS_NOTHING);
}

void follow_if_step_raised(Builder *b, Ref next) {
    Arrival *going_on = take_up_failure(b, next, word(b, 0));
    if (!going_on) return;
    // An append in place has let go of its variable's value.
    bool appends = instruction_family(b->ip) == DO_BINARY || instruction_family(b->ip) == DO_BINARY_K;
    if (appends && b->ip->a < b->scope->routine->variable_count) {
        *slot_at(b, slot_of_register(b, b->ip->a)) = framed(NO_FACTS);
    }
    follow_exception(b);
    go_on_from(b, going_on);
}

// Handlers

// The instruction at which the exception was first raised, as an int.
static Ref restore_place(Builder *b) {
    const Routine *routine = b->scope->routine;
    if (b->ip->c == 0) return literal(b, small_int((intptr_t)b->ip));
    Ref place = register_read(b, b->ip->b - b->ip->c), address = untagged(b, place);
    guard_for(b, EXIT_PLANNED, IF_BELOW, plus(b, address, -(intptr_t)routine->instructions), word(b, routine->size));
    store_unshared(b, frame_address(b, b->scope), FIELD(Frame, ip), address);
    return known_as(b, place, MAY_BE_INT);
}

// With a handler in the same frame, the exception only moves down the stack.
static void pass_to_handler(Builder *b, const Landing *landing) {
    Ref place = restore_place(b);
    Slot exception = slot_remove(b, slot_of_register(b, b->ip->b));
    int kept = landing->handler.depth;
    for (int depth = b->site->depth - 1; depth >= kept; depth--) {
        bool is_owned = depth >= TRACKED_SLOTS || (b->site->owned >> depth & 1);
        if (is_owned) let_go(b, slot_remove(b, slot_of_stack(b, depth)));
    }
    forget_stack_from(b, kept);
    if (landing->handler.pushes_offset) *slot_at(b, slot_of_stack(b, kept++)) = borrowed(place);
    *slot_at(b, slot_of_stack(b, kept)) = exception;
    for (int i = slot_of_stack(b, landing->handler.depth); i <= slot_of_stack(b, kept); i++) slot_flush(b, i);
    release_dying_plainly(b);
    forget_after_call(b);
    arrive_at_handler(b, landing);
}

void lower_reraise(Builder *b) {
    const Landing *landing = routine_landing(b->scope->routine, b->site->unit);
    if (!can_unwind(b, landing)) {
        leave(b, EXIT_PLANNED);
        return;
    }
    prepare_step(b);
    if (landing && landing->handler.depth <= b->site->depth) {
        pass_to_handler(b, landing);
        return;
    }
    if (!landing) guard_plain_end(b, add_exit(b, EXIT_PLANNED, COMPLETES_PLAINLY, NO_REF));
    unwind(b, unwind_reraised, landing);
}

// A generator that is not linked is not yet the one whose exception is being handled.
static Ref handled_record(Builder *b) {
    if (b->state.linked_count <= b->scope->depth) link_frames(b, b->scope->depth + 1);
    return LOAD(b, thread_pointer(b), Thread, handled);
}

static void begin_handling(Builder *b) {
    Operand raised = register_operand(b, b->ip->b, true);
    Ref exception = operand_boxed(b, raised), record = handled_record(b);
    Ref before = LOAD(b, record, HandledException, exception);
    add_retain(b, exception);
    STORE(b, record, HandledException, exception, exception);
    register_write(b, b->ip->b + 1, operand_move(b, &raised));
    Ref kept = select_if(b, IF_EQUAL, before, word(b, 0), literal(b, VALUE_NONE), before);
    register_write(b, b->ip->b, counted(known_as(b, kept, MAY_BE_POINTER)));
}

static void end_handling(Builder *b) {
    Operand before = register_operand(b, b->ip->b, true), record = constant_operand(handled_record(b));
    overwrite_field(b, &record, offsetof(HandledException, exception), MAY_BE_EMPTY | MAY_BE_POINTER, &before);
}

static bool match_exception(Builder *b) {
    b->left = register_operand(b, b->ip->b, true);
    Value class = literal_of(b, left(b));
    if (is_empty(class) || !is_exception_class(class) || !depend_on_type(b, as_type(class))) return false;
    Ref type = type_pointer(b, boxed(b, register_read(b, b->ip->b - 1)));
    lend(b, test(b, IF_NOT_EQUAL, test_subtype(b, type, as_type(class)), word(b, 0)));
    deliver(b);
    return true;
}

// The stack holds __exit__, the place of the exception, the one handled before, and the exception.
static bool exit_with_exception(Builder *b) {
    enum { EXIT_METHOD = -4, EXCEPTION = -1 };
    if (!may_guess_again(b)) return false;
    Ref exception = guard_kinds(b, boxed(b, register_read(b, b->ip->b + EXCEPTION)), MAY_BE_POINTER);
    guard(b, IF_ANY_BITS, load_fixed(b, type_pointer(b, exception), FIELD(Type, flags)),
          word(b, TYPE_EXCEPTION_SUBCLASS));
    Ref traceback = LOAD(b, exception, Exception, traceback);
    traceback = select_if(b, IF_EQUAL, traceback, word(b, 0), literal(b, VALUE_NONE), traceback);
    Operand type = constant_operand(known_as(b, type_pointer(b, exception), MAY_BE_STATIC | MAY_BE_OBJECT));
    b->listed[b->listed_count++] = constant_operand(exception);
    b->listed[b->listed_count++] = constant_operand(known_as(b, traceback, MAY_BE_POINTER));
    b->left = register_operand(b, b->ip->b + EXIT_METHOD, false);
    call_bound_operand(b, &b->left, &type);
    if (b->is_reachable) deliver(b);
    return true;
}

bool lower_handling(Builder *b) {
    switch (b->ip->operation) {
        case DO_PUSH_EXC_INFO: begin_handling(b); return true;
        case DO_POP_EXCEPT: end_handling(b); return true;
        case DO_CHECK_EXC_MATCH: return match_exception(b);
        default: return exit_with_exception(b);
    }
}
