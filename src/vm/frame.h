// Frames. They are stacked in chunks that belong to the thread's FrameContext, except that a generator's lies
// within the generator. A frame owns its variables, its function and its code. Which of its stack slots it
// owns depends on where it is: see Site.
#pragma once
#include "object/function.h"
#include "object/thread.h"
#include "vm/routine.h"

// Whatever makes a return more than a copy into the caller's register. Most frames have none.
enum {
    FRAME_CALLED_FROM_C = 1 << 0,
    FRAME_IN_GENERATOR = 1 << 1,
    FRAME_STARTS_CHUNK = 1 << 2,
    FRAME_HAS_EXTRAS = 1 << 3,   // `locals` or `object` is set.
    FRAME_INITIALIZES = 1 << 4,  // An __init__, whose instance waits in the caller's register `d`.
    FRAME_OPERATES = 1 << 5,     // An operator method, whose operands wait in the caller's registers.
    FRAME_NEEDS_COMPLETING = FRAME_INITIALIZES | FRAME_OPERATES,
};

struct Frame {
    Instruction *ip;  // The instruction in progress; up to date whenever other code can run.
    Frame *caller;
    Instruction *continuation;  // Where the caller goes on.
    Function *function;
    Routine *routine;
    uint64_t traits;
    Value locals;  // The mapping that names are stored in, or that locals() has made; or VALUE_EMPTY.
    struct FrameObject *object;
    Value registers[];
};

// Returned in place of a result: a frame has been pushed and linked, and the interpreter is to run it.
#define VALUE_ENTERED ((Value){TAG_SENTINEL + 16})

// In an Outcome: the frame is still running, and the interpreter is to go on with it.
#define VALUE_UNFINISHED ((Value){TAG_SENTINEL + 24})

ALWAYS_INLINE Code *frame_code_of(const Frame *frame) { return frame->routine->code; }
ALWAYS_INLINE Value *frame_stack(Frame *frame) { return frame->registers + frame->routine->variable_count; }

// Room past a chunk's limit. Compiled code puts the frames of inlined calls there without a check, and lays out a
// call's arguments before it knows that the callee will fit; so `top` may be beyond `limit`.
enum { INLINED_FRAMES_ROOM = 3072, MOST_LAID_OUT_ARGUMENTS = 16 };
enum { CHUNK_SLACK = INLINED_FRAMES_ROOM + sizeof(Frame) + MOST_LAID_OUT_ARGUMENTS * sizeof(Value) };

Frame *frame_allocate_in_new_chunk(Thread *t, size_t size);
void frame_leave_chunk(Thread *t);

ALWAYS_INLINE bool frame_fits(const Thread *t, const Routine *routine) {
    return LIKELY((ptrdiff_t)routine->frame_size <= t->frames.limit - t->frames.top);
}

// Room for a frame that is about to run `routine`, or NULL with MemoryError raised. The caller fills in the
// function, with a reference, and every variable.
ALWAYS_INLINE Frame *frame_push(Thread *t, Routine *routine) {
    Frame *frame = (Frame *)t->frames.top;
    if (frame_fits(t, routine)) {
        t->frames.top += routine->frame_size;
        frame->traits = 0;
    } else {
        frame = frame_allocate_in_new_chunk(t, routine->frame_size);
        if (!frame) return NULL;
    }
    object_retain(&routine->code->header);
    frame->routine = routine;
    frame->ip = routine_instruction(routine, 0);
    frame->locals = VALUE_EMPTY;
    frame->object = NULL;
    return frame;
}

// Consumes `mapping`.
ALWAYS_INLINE void frame_set_locals(Frame *frame, Value mapping) {
    frame->traits |= FRAME_HAS_EXTRAS;
    replace(&frame->locals, mapping);
}

ALWAYS_INLINE void frame_unbind_from(Frame *frame, size_t first) {
    size_t count = frame->routine->variable_count;
    for (size_t i = first; i < count; i++) {
        frame->registers[i] = VALUE_EMPTY;
        // Keeps the compiler from calling memset, which costs more than these few stores.
        __asm__("");
    }
}

ALWAYS_INLINE void frame_copy_variables(Frame *to, const Frame *from) {
    for (size_t i = 0; i < from->routine->variable_count; i++) {
        to->registers[i] = from->registers[i];
        __asm__("");
    }
}

// Releases what a frame with no extras owns.
ALWAYS_INLINE void frame_release_contents(Frame *frame) {
    const Routine *routine = frame->routine;
    const Value *end = frame->registers + routine->variable_count;
    for (const Value *variable = frame->registers; variable < end; variable++) release(*variable);
    object_release(&frame->function->header);
    object_release(&routine->code->header);
}

// Ends a frame whose stack is empty. If its frame object is wanted elsewhere, that takes over its contents.
void frame_finish(Thread *t, Frame *frame);

// Gives back the room of the topmost frame.
ALWAYS_INLINE void frame_deallocate(Thread *t, Frame *frame) {
    if (UNLIKELY(frame->traits & FRAME_STARTS_CHUNK)) {
        frame_leave_chunk(t);
    } else {
        t->frames.top = (char *)frame;
    }
}

ALWAYS_INLINE void frame_end(Thread *t, Frame *frame) {
    if (UNLIKELY(frame->traits & FRAME_HAS_EXTRAS)) {
        frame_finish(t, frame);
    } else {
        frame_release_contents(frame);
    }
}

ALWAYS_INLINE void frame_pop(Thread *t, Frame *frame) {
    frame_end(t, frame);
    frame_deallocate(t, frame);
}

// Makes `frame` the running one, and then its caller again.
ALWAYS_INLINE void frame_link(Thread *t, Frame *frame) {
    frame->caller = t->frames.frame;
    t->frames.frame = frame;
    t->recursion_remaining--;
}

ALWAYS_INLINE void frame_unlink(Thread *t, const Frame *frame) {
    t->frames.frame = frame->caller;
    t->recursion_remaining++;
}

// The bytecode unit that the frame is at.
int frame_unit(const Frame *frame);
// Shows the collector what the frame owns, of its registers only the first `count`.
void frame_traverse(Frame *frame, size_t count, Visitor *visitor);

// Copies the variables into the mapping that locals() gives, and back.
Value frame_export_variables(Thread *t, Frame *frame);
void frame_import_variables(Thread *t, Frame *frame);

// A frame as programs see it. While the frame runs or is suspended it owns this object, which merely points
// at it. If the object outlives the frame, the frame's contents move into `storage`.
typedef struct FrameObject {
    Object header;
    Value back;  // Once the frame has ended, its caller's frame object; or VALUE_EMPTY.
    Frame *frame;
    Value trace;
    int line;  // While a trace function runs, the line in progress; otherwise zero.
    bool traces_lines, traces_opcodes;
    bool locals_were_shown;  // f_locals was read, so what a trace function wrote there must be copied back.
    Value event;             // The name of the event that a hook or a tool is being told of; or VALUE_EMPTY.
    Value native_callee;     // The built-in function whose return a profiler is yet to be told of.
    // The branch or the call at this unit, unless it is zero, is one whose outcome sys.monitoring is yet to be told of.
    int pending_unit;
    Value pending_callee, pending_argument;
    uint64_t storage[];
} FrameObject;
PUBLIC_OFFSET(FrameObject, trace, 32);
PUBLIC_OFFSET(FrameObject, traces_opcodes, 45);

ALWAYS_INLINE bool frame_object_owns_frame(const FrameObject *object) {
    return (const void *)object->frame == object->storage;
}

// The frame's object, borrowed; or NULL, with nothing raised, if memory ran out.
FrameObject *frame_object_of(Frame *frame);
