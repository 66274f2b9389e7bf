// The interpreter: one loop that runs register code, for every Python frame until the next call from C.
//
// Each instruction has a handler (handlers.inc, leaving.inc), which ends by jumping through a table to the next
// one's. The loop keeps three things in machine registers: the thread, the frame, and `ip`. At calls, resumptions
// and loop edges it counts down the routine's warmth, and offers a hot frame to the JIT (tier.h).
#include "vm/interpreter.h"

#include "vm/handler.h"
#include "vm/trace_calls.h"
#include "vm/trace_points.h"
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

bool interpreter_is_watched;
static HandlerAddress handlers[OPERATION_COUNT];
static const HandlerAddress *unwatched_handlers;  // With the watching one after them; NULL until the first run.

void interpreter_set_watched(bool is_watched) {
    if (!unwatched_handlers) interpret(NULL, NULL, NULL, false);
    if (is_watched != interpreter_is_watched) jit_set_watched(is_watched);
    interpreter_is_watched = is_watched;
    for (int i = 0; i < OPERATION_COUNT; i++) handlers[i] = unwatched_handlers[is_watched ? OPERATION_COUNT : i];
}

// In a large program, most of the register code that runs has left the processor's nearer caches since it last ran.
enum { READ_AHEAD = 160 };
#define DISPATCH()                                          \
    do {                                                    \
        __builtin_prefetch(instruction_at(ip, READ_AHEAD)); \
        GO_TO(handlers[ip->operation]);                     \
    } while (0)
#define RUN(operation) GO_TO(true_handlers[operation])
#define MISS() goto miss
#define RAISED() goto raised
#define NO_RESULT(sentinel, then) \
    do {                          \
        outcome = (sentinel);     \
        continuation = (then);    \
        goto no_result;           \
    } while (0)
#define WARM_UP() \
    if (UNLIKELY(--frame->routine->countdown < 0)) goto hot
#define LOOP_EDGE() \
    do {            \
        POLL();     \
        WARM_UP();  \
    } while (0)
#define START(callee, then)                                                                    \
    do {                                                                                       \
        (callee)->continuation = (then);                                                       \
        frame = (callee);                                                                      \
        ip = frame->ip;                                                                        \
        if (UNLIKELY(t->recursion_remaining < 0) || interrupt_is_pending()) goto start_slowly; \
        WARM_UP();                                                                             \
        DISPATCH();                                                                            \
    } while (0)
#define RESUME_GENERATOR(generator, sent, then)   \
    do {                                          \
        frame->ip = ip;                           \
        (generator)->frame.continuation = (then); \
        generator_link(t, generator);             \
        frame = &(generator)->frame;              \
        ip = generator_deliver(frame, sent);      \
        WARM_UP();                                \
        DISPATCH();                               \
    } while (0)

// Ends the running frame, whose stack is empty, and gives what its call comes to.
ALWAYS_INLINE Value leave_frame(Thread *t, Frame *frame, Value result) {
    uint64_t traits = frame->traits;
    if (traits & FRAME_IN_GENERATOR) {
        generator_finish(t, generator_of(frame));
        return result;
    }
    frame_unlink(t, frame);
    frame_pop(t, frame);
    return traits & FRAME_NEEDS_COMPLETING ? call_complete(t, t->frames.frame, traits, result) : result;
}

// NOLINTNEXTLINE(readability-function-size, readability-function-cognitive-complexity): the handlers share registers.
Value interpret(Thread *t, Frame *frame, Instruction *ip, bool is_new) {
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
    uint64_t traits;
#ifndef IMUGI_COMPUTED_GOTOS
    HandlerAddress chosen;
#endif

    frame->traits |= FRAME_CALLED_FROM_C;
    if (UNLIKELY(!ip)) goto raised;
    if (is_new) START(frame, NULL);
    DISPATCH();

#ifdef IMUGI_COMPUTED_GOTOS
    {
#else
choose:
    switch (chosen) {
        default: UNREACHABLE();
#endif
#include "vm/handlers.inc"
#include "vm/leaving.inc"

        HANDLER(WATCH) {
            if (is_known_quiet(frame, ip) || !thread_is_traced(t) || profiler_passes_over(t, frame, ip)) {
                frame->ip = ip;  // The next event, and whatever observes the heap, go by this.
                GO_TO(true_handlers[ip->operation]);
            }
            ip = trace_instruction(t, frame, ip);
            if (!ip) goto escaped;
            GO_TO(true_handlers[ip->operation]);
        }
    }

miss:
    RUN(specialize(t, frame, ip));

no_result:
    if (same(outcome, VALUE_ENTERED)) START(t->frames.frame, continuation);
    if (!loop_has_ended(t, frame, ip, outcome)) goto raised;
    ip = leave_loop(frame, ip);
    DISPATCH();

start_slowly:
    if (t->recursion_remaining < 0) {
        raise_recursion_error(t, "");
        outcome = VALUE_ERROR;
        goto leave_slowly;
    }
    POLL();
    DISPATCH();

hot : {
    traits = frame->traits;
    continuation = frame->continuation;
    bool is_called = ip == routine_instruction(frame->routine, 0) && ip->operation != DO_LOOP;
    Outcome compiled = is_called ? enter_hot_frame(t, frame, ip, true) : jit_enter(t, frame, ip);
    outcome = compiled.result;
    if (same(outcome, VALUE_UNFINISHED)) {
        ip = compiled.ip;
        if (!ip) goto raised;
        DISPATCH();
    }
    if (!(traits & FRAME_IN_GENERATOR)) goto left_frame;
    frame->traits &= ~(uint64_t)FRAME_CALLED_FROM_C;
    // A yield hands its value over just as a function's return does.
    if (generator_of(frame)->state != GENERATOR_FINISHED) traits &= ~(uint64_t)FRAME_IN_GENERATOR;
    goto left_frame;
}

raised:
    ip = unwind_raised(t, frame);
    if (ip) DISPATCH();
escaped:
    if (thread_is_traced(t)) trace_unwound(t, frame);
    outcome = VALUE_ERROR;
    // The frame ends with `outcome`, and its traits call for more than the usual.
leave_slowly:
    traits = frame->traits;
    continuation = frame->continuation;
    outcome = leave_frame(t, frame, outcome);
left_frame:
    if (traits & FRAME_CALLED_FROM_C) return outcome;
    frame = t->frames.frame;
    ip = frame->ip;
    if (is_error(outcome)) goto raised;
    if (traits & FRAME_IN_GENERATOR) {
        continuation = after_generator(t, frame, ip, outcome);
        if (!continuation) goto raised;
    } else {
        store_call_result(frame, ip, outcome);
    }
    ip = continuation;
    DISPATCH();
}
