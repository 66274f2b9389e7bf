// The interpreter's handlers again, each as a function. Compiled code calls these for whatever it has no better
// way to do, so every instruction compiles and none has its meaning written twice. It calls through the table by the
// instruction's operation of the moment, so such an instruction goes on adapting just as in the interpreter.
#include "vm/handler.h"
#include "vm/interpreter.h"

// The callee's traits are taken over, since compiled code returns quickest from a frame that has none.
static Instruction *finish_call(Thread *t, Frame *frame, Instruction *ip, Instruction *continuation) {
    Frame *callee = t->frames.frame;
    uint64_t traits = callee->traits & FRAME_NEEDS_COMPLETING;
    callee->traits &= ~traits;
    Value result = frame_run(t, callee, callee->ip, true);
    if (traits) result = call_complete(t, frame, traits, result);
    if (is_error(result)) return NULL;
    store_call_result(frame, ip, result);
    return continuation;
}

Instruction *step_end_loop(Thread *t, Frame *frame, Instruction *ip, Value outcome) {
    return loop_has_ended(t, frame, ip, outcome) ? leave_loop(frame, ip) : NULL;
}

static Instruction *finish_without_result(Thread *t, Frame *frame, Instruction *ip, Value outcome, Instruction *then) {
    return same(outcome, VALUE_ENTERED) ? finish_call(t, frame, ip, then) : step_end_loop(t, frame, ip, outcome);
}

static Instruction *resume(Thread *t, Frame *frame, Generator *generator, Value sent, Instruction *continuation) {
    generator_link(t, generator);
    Value result = frame_run(t, &generator->frame, generator_deliver(&generator->frame, sent), false);
    if (is_error(result)) return NULL;
    if (generator->state == GENERATOR_FINISHED) return after_generator(t, frame, frame->ip, result);
    store_result(frame, frame->ip, result);
    return continuation;
}

#define HANDLER(name) static Instruction *step_##name(Thread *t, Frame *frame, Instruction *ip)
#define DISPATCH() return ip
#define RUN(operation) return step_functions[operation](t, frame, ip)
#define MISS() RUN(specialize(t, frame, ip))
#define RAISED() return NULL
#define NO_RESULT(sentinel, then) return finish_without_result(t, frame, ip, sentinel, then)
#define LOOP_EDGE() POLL()
#define START(callee, then) return finish_call(t, frame, ip, then)
#define RESUME_GENERATOR(generator, sent, then) return frame->ip = ip, resume(t, frame, generator, sent, then)
#include "vm/handlers.inc"

StepFunction *const step_functions[OPERATION_COUNT] = {
#define PLAIN(name, ...) [DO_##name] = step_##name,
#define FAMILY(name, ...) [DO_##name] = step_##name,
#define GENERAL(name, ...) [DO_##name] = step_##name,
#define LEAVING(name, ...)
#include "vm/instructions.def"
#define PATH(family, name, ...) [DO_##family##_##name] = step_##family##_##name,
#include "vm/paths.def"
};

Outcome enter_compiled_body(Thread *t, Frame *frame) {
    uint64_t traits = frame->traits;
    Instruction *continuation = frame->continuation;
    Routine *routine = frame->routine;
    frame_unlink(t, frame);
    t->frames.top = (char *)frame;
    object_release(&routine->code->header);  // The function still has it.
    Outcome outcome = routine->body_entry(frame, 0);
    if (same(outcome.result, VALUE_UNFINISHED)) {
        frame->traits |= traits;
        frame->continuation = continuation;
    } else if (traits & FRAME_NEEDS_COMPLETING) {
        outcome.result = call_complete(t, t->frames.frame, traits, outcome.result);
    }
    return outcome;
}

Outcome enter_call_slowly(Frame *unpushed, size_t given) {
    Thread *t = current_thread;
    Function *function = unpushed->function;
    Routine *routine = as_code(function->code)->routine;
    if (routine->call_entry != enter_call_slowly && (ssize_t)given < routine->plain_argument_count &&
        frame_fits(t, routine) && takes_with_defaults(value_of(function), (int)given)) {
        unpushed->routine = routine;
        frame_fill_defaults(unpushed, given);
        return routine->call_entry(unpushed, (size_t)routine->plain_argument_count);
    }
    // Binding overwrites the place where the arguments are.
    Value few[LISTED_OPERANDS + 1];
    Value *arguments = given <= COUNT_OF(few) ? few : __builtin_alloca(given * sizeof(Value));
    memcpy(arguments, unpushed->registers, given * sizeof(Value));
    Frame *frame = frame_bind_owned(t, function, arguments, given, VALUE_EMPTY);
    if (!frame) return (Outcome){VALUE_ERROR};
    frame_link(t, frame);
    return (Outcome){frame_run(t, frame, frame->ip, true)};
}

Outcome enter_resumption_slowly(Frame *frame, size_t unused) {
    return (Outcome){frame_run(current_thread, frame, instruction_after(frame->ip, WORDS_YIELD), false)};
}
