// The interpreter: one loop that runs register code, for every Python frame until the next call from C.
//
// Each instruction has a handler, which ends by jumping through a table to the next one's. The handlers of the
// PLAIN instructions are written out here; those of paths.def and of the GENERAL rows are expanded from their rows.
// The loop keeps three things in machine registers: the thread, the frame, and `ip`. `frame->ip` lags behind,
// and is brought up to date before anything that can raise or run other code.
//
// A handler releases the operands that it owns whether or not it raises. No handler may hold an OWNED variable,
// since jumping out of its scope would skip the release.
#include "vm/interpreter.h"

#include "object/exception.h"
#include "object/upcalls.h"
#include "vm/general.h"
#include "vm/paths/call_actions.h"
#include "vm/specialize.h"
#include "vm/trace.h"
#include "vm/unwind.h"

// Dispatch. To watch every instruction, each entry of `handlers` is pointed at `watch`, so that not watching
// costs nothing; `true_handlers` is where they lead afterwards.

#ifdef IMUGI_COMPUTED_GOTOS
typedef const void *HandlerAddress;
#define HANDLER(name) do_##name:
#define HANDLER_ADDRESS(name) &&do_##name
#define GO_TO(address) goto *(address)
#else
typedef int HandlerAddress;
enum { DO_WATCH = OPERATION_COUNT };
#define HANDLER(name) case DO_##name:
#define HANDLER_ADDRESS(name) DO_##name
#define GO_TO(address)      \
    do {                    \
        chosen = (address); \
        goto choose;        \
    } while (0)
#endif

static HandlerAddress handlers[OPERATION_COUNT];
static const HandlerAddress *unwatched_handlers;  // With the watching one after them; NULL until the first run.

void interpreter_set_watched(bool is_watched) {
    if (!unwatched_handlers) interpret(NULL, NULL, NULL);
    for (int i = 0; i < OPERATION_COUNT; i++) handlers[i] = unwatched_handlers[is_watched ? OPERATION_COUNT : i];
}

#define DISPATCH() GO_TO(handlers[ip->operation])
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
        goto raised;    \
    } while (0)
#define POLL()                                               \
    do {                                                     \
        if (interrupt_is_pending()) {                        \
            frame->ip = ip;                                  \
            if (is_error(interrupts_handle(t))) goto raised; \
        }                                                    \
    } while (0)
// For what a call gave: an error, a frame to run or the end of an iterator leaves the handler here.
#define CHECK_OUTCOME(value, words)                                \
    do {                                                           \
        if (UNLIKELY(((value).bits & TAG_MASK) == TAG_SENTINEL)) { \
            outcome = (value);                                     \
            continuation = instruction_after(ip, words);           \
            goto no_result;                                        \
        }                                                          \
    } while (0)
// Starts on the first instruction of `callee`, which has been linked.
#define START(callee, then)                                                                    \
    do {                                                                                       \
        (callee)->continuation = (then);                                                       \
        frame = (callee);                                                                      \
        ip = frame->ip;                                                                        \
        if (UNLIKELY(t->recursion_remaining < 0) || interrupt_is_pending()) goto start_slowly; \
        DISPATCH();                                                                            \
    } while (0)
#define RESUME_GENERATOR(generator, sent, then)   \
    do {                                          \
        frame->ip = ip;                           \
        (generator)->frame.continuation = (then); \
        generator_link(t, generator);             \
        frame = &(generator)->frame;              \
        ip = generator_deliver(frame, sent);      \
        DISPATCH();                               \
    } while (0)

#define REGISTER(field) (frame->registers[ip->field])

// What the rows of paths.def expand to. Each sees its family's SOURCES, DELIVERY and WORDS as constants.

#define WHEN(condition)
#define UNTIL_RETRY &&(ip->operation != (uint16_t)OPERATION || ++ip->misses != 0)

#define DELIVER()                                                                                  \
    switch ((Delivery)DELIVERY) {                                                                  \
        case TO_NOWHERE: break;                                                                    \
        case TO_REGISTER: store_result(frame, ip, step.result); break;                             \
        case TO_CALL_RESULT: store_call_result(frame, ip, step.result); break;                     \
        case TO_CALL_SLOTS:                                                                        \
            REGISTER(a) = step.method;                                                             \
            REGISTER(a + 1) = step.result;                                                         \
            break;                                                                                 \
        case TO_BRANCH: BRANCH(is_true(step.result) != (bool)(ip->flags & JUMPS_IF_FALSE), WORDS); \
        case TO_LOOP: store_result(frame, ip, step.result); JUMP_BY(ip->number);                   \
    }                                                                                              \
    GO_ON(WORDS)

#define CONSUME(action)                      \
    if (UNLIKELY(!action(&step))) goto miss; \
    DELIVER()
#define NUMERIC(action) CONSUME(action)
#define INLINE(action)                           \
    if (UNLIKELY(!action(&step))) goto miss;     \
    step_drop_operands(&step, (Sources)SOURCES); \
    DELIVER()
#define UNBOUND(action)                              \
    if (UNLIKELY(!action(&step))) goto miss;         \
    step.method = step.result;                       \
    step.result = take_operand(ip, LEFT, step.left); \
    if ((Sources)SOURCES == READS_B_C_D) {           \
        drop_operand(frame, ip, RIGHT, step.right);  \
        drop_operand(frame, ip, THIRD, step.third);  \
    }                                                \
    DELIVER()
#define ADVANCE(action)                                                  \
    if (UNLIKELY(!action(&step))) GO_TO(true_handlers[DO_FOR_ITER_ANY]); \
    DELIVER()
#define ADVANCE_PAIR(action)                \
    frame->ip = ip;                         \
    step.result = action(&step, items);     \
    CHECK_OUTCOME(step.result, WORDS);      \
    ip = instruction_at(ip, ip->number);    \
    store_unpacked(frame, ip, 0, items[0]); \
    store_unpacked(frame, ip, 1, items[1]); \
    GO_ON(WORDS_UNPACK_2)
#define JUMP_IF(test) BRANCH(test(&step), WORDS)
#define CALL_OUT(action)                         \
    frame->ip = ip;                              \
    step.result = action(&step);                 \
    step_drop_operands(&step, (Sources)SOURCES); \
    CHECK_OUTCOME(step.result, WORDS);           \
    DELIVER()
#define CALL_CONSUMING(action)         \
    frame->ip = ip;                    \
    step.result = action(&step);       \
    CHECK_OUTCOME(step.result, WORDS); \
    DELIVER()
#define ENTER(action)                   \
    frame->ip = ip;                     \
    Frame *callee = action(&step);      \
    if (UNLIKELY(!callee)) goto raised; \
    frame_link(t, callee);              \
    START(callee, instruction_after(ip, WORDS))
#define RESUME RESUME_GENERATOR(as_generator(step.left), VALUE_NONE, instruction_at(ip, ip->number))

// Pieces of the handlers below

// The truth of an operand, or VALUE_ERROR. Releases it.
ALWAYS_INLINE Value test_operand(Thread *t, Frame *frame, Instruction *ip) {
    Value operand = REGISTER(b);
    if (is_bool(operand)) return operand;
    if (is_small_int(operand)) return bool_from(!same(operand, small_int(0)));
    if (is_none(operand)) return VALUE_FALSE;
    frame->ip = ip;
    bool is_sequence = is_exact_list(operand) || is_exact_str(operand) || is_exact_tuple(operand);
    Value truth = is_sequence ? bool_from(sequence_length(operand) > 0) : truth_of(t, operand);
    drop_operand(frame, ip, LEFT, operand);
    return truth;
}

ALWAYS_INLINE bool test_operand_is_none(Frame *frame, Instruction *ip) {
    Value operand = REGISTER(b);
    if (is_none(operand)) return true;
    drop_operand(frame, ip, LEFT, operand);
    return false;
}

// `spare` is room for what a general iterable gives. False if it raised.
ALWAYS_INLINE bool unpack(Thread *t, Frame *frame, Instruction *ip, int count, Value *spare) {
    Value source = REGISTER(b), items[LISTED_OPERANDS];
    bool is_tuple = is_exact_tuple(source);
    if (LIKELY((is_tuple || is_exact_list(source)) && sequence_length(source) == count)) {
        const Value *from = is_tuple ? tuple_items(source) : list_items(source);
        for (int i = 0; i < count; i++) items[i] = hold(from[i]);
    } else {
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

static NOINLINE void release_slots(const Value *slots, size_t count) {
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

// Ends the running frame, whose stack is empty, and gives what its call comes to.
ALWAYS_INLINE Value leave_frame(Thread *t, Frame *frame, Value result) {
    uint64_t traits = frame->traits;
    if (traits & FRAME_IN_GENERATOR) {
        generator_finish(t, generator_of(frame));
        return result;
    }
    frame_unlink(t, frame);
    frame_pop(t, frame);
    return traits & (FRAME_INITIALIZES | FRAME_OPERATES) ? call_complete(t, t->frames.frame, traits, result) : result;
}

// A SEND to anything but a waiting generator.
static Value send_to_other(Thread *t, Frame *frame, Instruction *ip, bool *returned) {
    Value result = iterator_send(t, REGISTER(c), REGISTER(b), returned);
    drop_operand(frame, ip, LEFT, REGISTER(b));
    return result;
}

ALWAYS_INLINE bool can_resume_with(const Thread *t, Value receiver, Value sent) {
    if ((!is_generator(receiver) && !is_coroutine(receiver)) || t->recursion_remaining <= 0) return false;
    GeneratorState state = as_generator(receiver)->state;
    return state == GENERATOR_SUSPENDED || (state == GENERATOR_CREATED && is_none(sent));
}

// NOLINTNEXTLINE(readability-function-size, readability-function-cognitive-complexity): the handlers share registers.
Value interpret(Thread *t, Frame *frame, Instruction *ip) {
    static const HandlerAddress true_handlers[OPERATION_COUNT + 1] = {
#define PLAIN(name, ...) HANDLER_ADDRESS(name),
#define FAMILY(name, ...) HANDLER_ADDRESS(name),
#define GENERAL(name, ...) HANDLER_ADDRESS(name),
#include "vm/instructions.def"
#define PATH(family, name, ...) HANDLER_ADDRESS(family##_##name),
#include "vm/paths.def"
        HANDLER_ADDRESS(WATCH),
    };
    // Only this function can take its labels' addresses, so the first call publishes them.
    if (UNLIKELY(!unwatched_handlers)) {
        unwatched_handlers = true_handlers;
        interpreter_set_watched(false);
        if (!t) return VALUE_NONE;
    }

    // What a handler passes to the shared code after them all.
    Value outcome;
    Instruction *continuation;
    Value items[LISTED_OPERANDS];
#ifndef IMUGI_COMPUTED_GOTOS
    HandlerAddress chosen;
#endif

    frame->traits |= FRAME_CALLED_FROM_C;
    if (UNLIKELY(!ip)) goto raised;
    if (!(frame->traits & FRAME_IN_GENERATOR)) START(frame, NULL);

#ifdef IMUGI_COMPUTED_GOTOS
    DISPATCH();
    {
#else
    DISPATCH();
choose:
    switch (chosen) {
        default: UNREACHABLE();
#endif

#include "vm/handlers.inc"

#define FAMILY(name, ...) HANDLER(name) goto miss;
#define GENERAL(name, function, inputs, outputs)                                                         \
    HANDLER(name) {                                                                                      \
        frame->ip = ip;                                                                                  \
        Value result = function(t, frame, &REGISTER(b), ip->number);                                     \
        if (is_error(result)) goto raised;                                                               \
        if ((outputs) == IN_PLACE) GO_ON(GENERAL_WORDS);                                                 \
        for (int i = 0; i < ((inputs) == BY_ARGUMENT ? ip->c : (inputs)); i++) release(REGISTER(b + i)); \
        if ((outputs) == 1) store_result(frame, ip, result);                                             \
        GO_ON(GENERAL_WORDS);                                                                            \
    }
#include "vm/instructions.def"

#define PATH(family, name, guards, action)                                 \
    HANDLER(family##_##name) {                                             \
        enum { OPERATION = DO_##family##_##name, WORDS = WORDS_##family }; \
        enum { SOURCES = SOURCES_##family, DELIVERY = DELIVERY_##family }; \
        if ((Delivery)DELIVERY == TO_LOOP) POLL();                         \
        Step step = step_begin(t, frame, ip, (Sources)SOURCES);            \
        if (UNLIKELY(!(true guards))) goto miss;                           \
        action;                                                            \
    }
#include "vm/paths.def"

        HANDLER(WATCH) {
            if (!thread_is_traced(t)) {
                frame->ip = ip;  // For whatever observes the heap.
                GO_TO(true_handlers[ip->operation]);
            }
            ip = trace_instruction(t, frame, ip);
            if (!ip) goto escaped;
            GO_TO(true_handlers[ip->operation]);
        }
    }

miss:
    GO_TO(true_handlers[specialize(t, frame, ip)]);

no_result:
    if (same(outcome, VALUE_ENTERED)) START(t->frames.frame, continuation);
    if (is_error(outcome)) {
        if (instruction_family(ip) != DO_FOR_ITER || !error_matches(t, &stop_iteration_type)) goto raised;
        if (thread_is_traced(t)) trace_exception(t, frame);
        if (!error_catch(t, &stop_iteration_type)) goto raised;
    }
loop_ended:
    drop_object(frame, ip, as_object(REGISTER(b)));
    JUMP_BY(ip->exit);

start_slowly:
    if (t->recursion_remaining < 0) {
        raise_recursion_error(t, "");
        outcome = VALUE_ERROR;
        goto leave_slowly;
    }
    POLL();
    DISPATCH();

raised:
    ip = unwind_raised(t, frame);
    if (ip) DISPATCH();
escaped:
    if (thread_is_traced(t)) trace_unwound(t, frame);
    outcome = VALUE_ERROR;
    // The frame ends with `outcome`, and its traits call for more than the usual.
leave_slowly : {
    uint64_t traits = frame->traits;
    continuation = frame->continuation;
    outcome = leave_frame(t, frame, outcome);
    if (traits & FRAME_CALLED_FROM_C) return outcome;
    frame = t->frames.frame;
    ip = frame->ip;
    if (is_error(outcome)) goto raised;
    if (!(traits & FRAME_IN_GENERATOR)) {
        store_call_result(frame, ip, outcome);
        ip = continuation;
        DISPATCH();
    }
    if (thread_is_traced(t) && is_error(trace_generator_returned(t, frame, outcome))) goto raised;
    if (ip->operation == DO_SEND) {
        REGISTER(a) = outcome;
        JUMP_BY(ip->number);
    }
    release(outcome);
    goto loop_ended;
}
}
