// What the handlers of handlers.inc are written in. They are compiled twice: as labels within the interpreter's
// loop (interpreter.c), and as functions that compiled code calls for one instruction (steps.c). Each of the two
// says how control leaves a handler, by defining
//
//     HANDLER(name)        its start             DISPATCH()         go on at `ip`
//     RUN(operation)       run another handler   MISS()             a guard has failed
//     RAISED()             an exception is pending                  NO_RESULT(sentinel, continuation)
//     START(callee, then)  run a new frame       RESUME_GENERATOR(generator, sent, then)
//     LOOP_EDGE()          a loop is going round
//
// A handler sees `t`, `frame` and `ip`. `frame->ip` lags behind, and is brought up to date before anything that can
// raise or run other code. A handler releases the operands that it owns whether or not it raises. None may hold
// an OWNED variable, since jumping out of its scope would skip the release.
#pragma once
#include "object/exception.h"
#include "object/upcalls.h"
#include "vm/general.h"
#include "vm/paths/method_paths.h"
#include "vm/specialize.h"
#include "vm/trace.h"

#define GO_ON(words)                       \
    do {                                   \
        ip = instruction_after(ip, words); \
        DISPATCH();                        \
    } while (0)
#define JUMP_BY(distance)                  \
    do {                                   \
        ip = instruction_at(ip, distance); \
        DISPATCH();                        \
    } while (0)
#define BRANCH(condition, words)            \
    do {                                    \
        if (condition) JUMP_BY(ip->number); \
        GO_ON(words);                       \
    } while (0)
#define RAISE(call)     \
    do {                \
        frame->ip = ip; \
        call;           \
        RAISED();       \
    } while (0)
#define POLL()                                            \
    do {                                                  \
        if (interrupt_is_pending()) {                     \
            frame->ip = ip;                               \
            if (is_error(interrupts_handle(t))) RAISED(); \
        }                                                 \
    } while (0)
// A native call may have been long, or be followed by one that blocks, so signals get their turn after it.
#define POLL_AFTER_CALL(result) \
    if (interrupt_is_pending() && is_error(interrupts_handle(t))) RAISE(release(result))
// For what a call gave: an error, a frame to run or the end of an iterator leaves the handler here.
#define CHECK_OUTCOME(value, words) \
    if (UNLIKELY(((value).bits & TAG_MASK) == TAG_SENTINEL)) NO_RESULT(value, instruction_after(ip, words))

#define REGISTER(field) (frame->registers[ip->field])

// What the rows of paths.def expand to. Each sees its family's SOURCES, DELIVERY and WORDS as constants.

#define WHEN(condition)
#define UNTIL_RETRY &&(ip->operation != (uint16_t)OPERATION || ++ip->misses != 0)

#define DELIVER()                                                                                  \
    switch ((Delivery)DELIVERY) {                                                                  \
        case TO_NOWHERE: break;                                                                    \
        case TO_REGISTER: store_result(frame, ip, step.result); break;                             \
        case TO_CALL_RESULT:                                                                       \
            POLL_AFTER_CALL(step.result);                                                          \
            store_call_result(frame, ip, step.result);                                             \
            break;                                                                                 \
        case TO_CALL_SLOTS:                                                                        \
            REGISTER(a) = step.method;                                                             \
            REGISTER(a + 1) = step.result;                                                         \
            break;                                                                                 \
        case TO_BRANCH: BRANCH(is_true(step.result) != (bool)(ip->flags & JUMPS_IF_FALSE), WORDS); \
        case TO_LOOP: store_result(frame, ip, step.result); JUMP_BY(ip->number);                   \
    }                                                                                              \
    GO_ON(WORDS)

#define CONSUME(action)                   \
    if (UNLIKELY(!action(&step))) MISS(); \
    DELIVER()
#define NUMERIC(action) CONSUME(action)
#define INLINE(action)                           \
    if (UNLIKELY(!action(&step))) MISS();        \
    step_drop_operands(&step, (Sources)SOURCES); \
    DELIVER()
#define UNBOUND(action)                              \
    if (UNLIKELY(!action(&step))) MISS();            \
    step.method = step.result;                       \
    step.result = take_operand(ip, LEFT, step.left); \
    if ((Sources)SOURCES == READS_B_C_D) {           \
        drop_operand(frame, ip, RIGHT, step.right);  \
        drop_operand(frame, ip, THIRD, step.third);  \
    }                                                \
    DELIVER()
#define ADVANCE(action)                                 \
    if (UNLIKELY(!action(&step))) RUN(DO_FOR_ITER_ANY); \
    DELIVER()
#define ADVANCE_PAIR(action)                \
    Value items[2];                         \
    frame->ip = ip;                         \
    step.result = action(&step, items);     \
    CHECK_OUTCOME(step.result, WORDS);      \
    ip = instruction_at(ip, ip->number);    \
    store_unpacked(frame, ip, 0, items[0]); \
    store_unpacked(frame, ip, 1, items[1]); \
    GO_ON(WORDS_UNPACK_2)
#define JUMP_IF(test) BRANCH(test(&step), WORDS)
#define CALL_OUT(action) CALL_OUT_TO(action(&step))
#define CALL_OUT_TO(call)                        \
    frame->ip = ip;                              \
    step.result = (call);                        \
    step_drop_operands(&step, (Sources)SOURCES); \
    CHECK_OUTCOME(step.result, WORDS);           \
    DELIVER()
#define CALL_CONSUMING(action)         \
    frame->ip = ip;                    \
    step.result = action(&step);       \
    CHECK_OUTCOME(step.result, WORDS); \
    DELIVER()
#define SPECIAL(action) CALL_OUT(action)
#define INTRINSIC(action) CALL_CONSUMING(action)
#define RUNTIME(function, first, second) CALL_OUT_TO(function(t, step.first, step.second))
#define ENTER(action)                \
    frame->ip = ip;                  \
    Frame *callee = action(&step);   \
    if (UNLIKELY(!callee)) RAISED(); \
    frame_link(t, callee);           \
    START(callee, instruction_after(ip, WORDS))
#define RESUME RESUME_GENERATOR(as_generator(step.left), VALUE_NONE, instruction_at(ip, ip->number))

// Pieces of handlers

ALWAYS_INLINE bool test_operand_is_none(Frame *frame, Instruction *ip) {
    Value operand = REGISTER(b);
    if (is_none(operand)) return true;
    drop_operand(frame, ip, LEFT, operand);
    return false;
}

// False if it raised.
ALWAYS_INLINE bool unpack(Thread *t, Frame *frame, Instruction *ip, int count) {
    Value source = REGISTER(b), items[LISTED_OPERANDS];
    bool is_tuple = is_exact_tuple(source);
    if (LIKELY((is_tuple || is_exact_list(source)) && sequence_length(source) == count)) {
        if (!is_tuple) ip->number |= SAW_LIST;
        const Value *from = is_tuple ? tuple_items(source) : list_items(source);
        for (int i = 0; i < count; i++) items[i] = hold(from[i]);
    } else {
        Value spare[LISTED_OPERANDS];
        if (!is_tuple) ip->number |= SAW_OTHER;
        frame->ip = ip;
        if (is_error(unpack_exactly(t, source, spare, count))) {
            drop_operand(frame, ip, LEFT, source);
            return false;
        }
        for (int i = 0; i < count; i++) items[i] = spare[count - 1 - i];
    }
    drop_operand(frame, ip, LEFT, source);
    store_unpacked(frame, ip, 0, items[0]);
    store_unpacked(frame, ip, 1, items[1]);
    if (count > 2) store_unpacked(frame, ip, 2, items[2]);
    if (count > 3) store_unpacked(frame, ip, 3, items[3]);
    return true;
}

ALWAYS_INLINE void release_slots(const Value *slots, size_t count) {
    for (size_t i = 0; i < count; i++) release(slots[i]);
}

// Moves the `c` slots from `b` into `items`. If that is NULL, memory ran out, and they are released.
ALWAYS_INLINE bool move_slots(Frame *frame, Instruction *ip, Value *items) {
    if (UNLIKELY(!items)) {
        frame->ip = ip;
        release_slots(&REGISTER(b), ip->c);
        return false;
    }
    for (size_t i = 0; i < ip->c; i++) items[i] = REGISTER(b + i);
    return true;
}

// A SEND to anything but a waiting generator.
ALWAYS_INLINE Value send_to_other(Thread *t, Frame *frame, Instruction *ip, bool *returned) {
    Value result = iterator_send_from(t, thread_is_traced(t) ? frame : NULL, REGISTER(c), REGISTER(b), returned);
    drop_operand(frame, ip, LEFT, REGISTER(b));
    return result;
}

ALWAYS_INLINE bool can_resume_with(const Thread *t, Value receiver, Value sent) {
    if ((!is_generator(receiver) && !is_coroutine(receiver)) || t->recursion_remaining <= 0) return false;
    GeneratorState state = as_generator(receiver)->state;
    return state == GENERATOR_SUSPENDED || (state == GENERATOR_CREATED && is_none(sent));
}

// Whether a FOR_ITER, whose iterator gave VALUE_EXHAUSTED or an error, has come to its end.
ALWAYS_INLINE bool loop_has_ended(Thread *t, Frame *frame, Instruction *ip, Value outcome) {
    if (!is_error(outcome)) return true;
    if (instruction_family(ip) != DO_FOR_ITER || !error_matches(t, &stop_iteration_type)) return false;
    if (thread_is_traced(t)) trace_exception(t, frame);
    return error_catch(t, &stop_iteration_type);
}

ALWAYS_INLINE Instruction *leave_loop(Frame *frame, Instruction *ip) {
    drop_object(frame, ip, as_object(REGISTER(b)));
    return instruction_at(ip, ip->exit);
}

// Where a FOR_ITER or a SEND goes on once its generator has returned; NULL if a tracer raised.
static inline Instruction *after_generator(Thread *t, Frame *frame, Instruction *ip, Value returned) {
    if (thread_is_traced(t) && is_error(trace_generator_returned(t, frame, returned))) return NULL;
    if (ip->operation == DO_SEND) {
        REGISTER(a) = returned;
        return instruction_at(ip, ip->number);
    }
    release(returned);
    return leave_loop(frame, ip);
}
