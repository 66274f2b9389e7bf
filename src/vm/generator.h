// Generators, coroutines and asynchronous generators: one structure, which owns a frame. A waiting frame's
// `ip` is the START_GENERATOR or YIELD at which it stopped, and it owns every stack slot below that one's `a`.
#pragma once
#include "vm/eval.h"
#include "vm/frame.h"

typedef enum { GENERATOR_CREATED, GENERATOR_SUSPENDED, GENERATOR_RUNNING, GENERATOR_FINISHED } GeneratorState;

typedef struct {
    Object header;
    Value name, qualified_name;
    Value code;
    Value origin_or_finalizer;  // A coroutine's cr_origin; an asynchronous generator's finaliser hook.
    HandledException handled;
    uint8_t state;
    bool has_hooks, is_closed, is_running_async;  // For an asynchronous generator.
    Frame frame;                                  // Meaningless once finished.
} Generator;
// What extensions expect of __basicsize__. The types cannot be subclassed, so nothing is laid out by it.
enum { GENERATOR_PUBLIC_SIZE = 144 };

ALWAYS_INLINE Generator *as_generator(Value v) { return AS(Generator, v); }
ALWAYS_INLINE bool is_generator(Value v) { return has_type(v, &generator_type); }
ALWAYS_INLINE bool is_coroutine(Value v) { return has_type(v, &coroutine_type); }
ALWAYS_INLINE bool generator_is_waiting(const Generator *generator) { return generator->state < GENERATOR_RUNNING; }

ALWAYS_INLINE Generator *generator_of(const Frame *frame) {
    return (Generator *)((const char *)frame - offsetof(Generator, frame));
}

// Makes a waiting generator's frame the running one.
ALWAYS_INLINE void generator_link(Thread *t, Generator *generator) {
    generator->state = GENERATOR_RUNNING;
    generator->handled.previous = t->handled;
    t->handled = &generator->handled;
    frame_link(t, &generator->frame);
}

ALWAYS_INLINE void generator_unlink(Thread *t, Generator *generator, GeneratorState state) {
    generator->state = state;
    t->handled = generator->handled.previous;
    frame_unlink(t, &generator->frame);
}

// Hands `sent` to a waiting frame, consuming it, and gives the instruction at which the frame goes on.
ALWAYS_INLINE Instruction *generator_deliver(Frame *frame, Value sent) {
    _Static_assert(WORDS_YIELD == WORDS_START_GENERATOR, "a frame resumes in the same way from both");
    if (frame->ip->flags & RESULT_IS_DISCARDED) {
        release(sent);
    } else {
        frame->registers[frame->ip->a] = sent;
    }
    return instruction_after(frame->ip, WORDS_YIELD);
}

Type *generator_type_for(const Code *code);
// Moves the contents of the running frame, which has just been called, into a new generator, and gives
// back the frame's room. If it raises, the frame is still running.
Value generator_start(Thread *t, Frame *frame);
// Unlinks a generator whose frame has returned or raised, and ends the frame.
void generator_finish(Thread *t, Generator *generator);
// What a suspended generator is delegating to with `yield from` or `await`, borrowed; or VALUE_EMPTY.
Value generator_delegate(const Generator *generator);

// Runs it until it yields or returns; see iterator_send. `sent` is VALUE_EMPTY for next().
Value generator_resume(Thread *t, Generator *generator, Value sent, bool *returned);
// iterator_send, which also tells the tracer of the frame `traced`, unless that is NULL, of a StopIteration.
Value iterator_send_from(Thread *t, Frame *traced, Value iterator, Value value, bool *returned);
// The methods send, throw and close. An asynchronous generator being closed may still await, so for it
// `closes_delegate` is false: GeneratorExit is then thrown into the delegate like any other exception.
Value generator_send(Thread *t, Value self, Value sent);
Value generator_throw(Thread *t, Value self, const Arg *args, bool closes_delegate);
Value generator_close(Thread *t, Value self, const Arg *args);
// Warns that the three-argument form of `method` is deprecated, if `args` use it.
Value generator_check_throw_form(Thread *t, const char *method, const Arg *args);
// The exception that the arguments of throw describe. If making it raises, then that is what is thrown.
Value thrown_exception(Thread *t, Value first, Value value);

// Whether dropping the generator would run code or give a warning.
bool generator_needs_finalizing(const Generator *generator);

// What the three types have in common.
void generator_traverse(Object *self, Visitor *visitor);
void generator_clear(Object *self);
void generator_dispose(Object *self);
void generator_destroy(Object *self);
void generator_finalize(Thread *t, Value self);
Value generator_repr(Thread *t, Value self);
Value generator_get_name(Thread *t, Value self);
Value generator_set_name(Thread *t, Value self, Value name);
Value generator_get_qualified_name(Thread *t, Value self);
Value generator_set_qualified_name(Thread *t, Value self, Value name);
Value generator_get_frame(Thread *t, Value self);
Value generator_get_code(Thread *t, Value self);
Value generator_get_delegate(Thread *t, Value self);
Value generator_get_running(Thread *t, Value self);
Value generator_get_suspended(Thread *t, Value self);
extern const Method generator_methods[];  // Of generators and coroutines.

#define GENERATOR_TABLE_ENTRIES                                                             \
    .traverse = generator_traverse, .clear = generator_clear, .destroy = generator_destroy, \
    .dispose = generator_dispose, .finalize = generator_finalize, .repr = generator_repr
#define GENERATOR_GETTERS(prefix)                                                                         \
    {"__name__", generator_get_name, generator_set_name, "Its name."},                                    \
        {"__qualname__", generator_get_qualified_name, generator_set_qualified_name, "Its dotted name."}, \
        {prefix "_frame", generator_get_frame}, {prefix "_code", generator_get_code}, {                   \
        prefix "_suspended", generator_get_suspended                                                      \
    }

// Tells what an asynchronous generator yields from what its awaits pass through it.
Value async_generator_wrap(Thread *t, Value value);
