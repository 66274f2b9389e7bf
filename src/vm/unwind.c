// A handler may be handed the place where the exception was raised, so that the RERAISE that ends it can point
// the frame there again. That place is the instruction's address, as an integer.
#include "vm/unwind.h"

#include "object/error.h"
#include "vm/trace.h"

ALWAYS_INLINE void pop_stack(Frame *frame, Site site, int kept) {
    Value *stack = frame_stack(frame);
    for (int slot = site.depth - 1; slot >= kept; slot--) {
        if (slot >= TRACKED_SLOTS || (site.owned >> slot & 1)) release(stack[slot]);
    }
    // Operands that the instruction consumed may have lain within what the handler keeps.
    for (int slot = site.depth; slot < kept; slot++) stack[slot] = VALUE_NONE;
}

ALWAYS_INLINE Instruction *unwind_to(Thread *t, Frame *frame, Site site, const Landing *landing) {
    pop_stack(frame, site, landing ? landing->handler.depth : 0);
    if (!landing) return NULL;
    if (thread_is_traced(t)) trace_handled(t, frame, landing->handler.target);
    Value *top = frame_stack(frame) + landing->handler.depth;
    if (landing->handler.pushes_offset) *top++ = small_int((intptr_t)frame->ip);
    *top = error_take(t);
    return routine_instruction(frame->routine, landing->position);
}

ALWAYS_INLINE Instruction *unwind_from(Thread *t, Frame *frame, Site site) {
    return unwind_to(t, frame, site, routine_landing(frame->routine, site.unit));
}

Instruction *unwind_untraced(Thread *t, Frame *frame, const Site *site, const Landing *landing) {
    traceback_add(t, frame, (int)site->unit);
    return unwind_to(t, frame, *site, landing);
}

Instruction *unwind_raised_at(Thread *t, Frame *frame, Site site) {
    assert(error_is_pending(t));
    traceback_add(t, frame, (int)site.unit);
    if (thread_is_traced(t)) trace_exception(t, frame);
    return unwind_from(t, frame, site);
}

static Instruction *unwind_again(Thread *t, Frame *frame, Site site) {
    if (thread_is_traced(t)) trace_reraised(t, frame);
    return unwind_from(t, frame, site);
}

// A bare `raise` adds no entry either, when there was something for it to raise again.
static bool is_bare_raise(const Thread *t, const Instruction *ip) {
    return ip->operation == DO_RAISE_VARARGS && ip->number == 0 && same(t->exception, error_being_handled(t));
}

// Nor do the two that pass on what they were not looking for.
static bool passes_on(const Instruction *ip) {
    return ip->operation == DO_END_ASYNC_FOR || ip->operation == DO_CLEANUP_THROW;
}

Instruction *unwind_raised(Thread *t, Frame *frame) {
    Site site = *routine_site(frame->routine, frame->ip);
    if (is_bare_raise(t, frame->ip) || passes_on(frame->ip)) return unwind_again(t, frame, site);
    return unwind_raised_at(t, frame, site);
}

Instruction *unwind_reraised(Thread *t, Frame *frame) {
    const Instruction *reraise = frame->ip;
    const Routine *routine = frame->routine;
    Site site = *routine_site(routine, reraise);
    error_restore(t, frame->registers[reraise->b]);
    if (reraise->c > 0) {
        // The frame may have changed translation since, and then it keeps its place.
        uintptr_t position =
            (uintptr_t)small_int_value(frame->registers[reraise->b - reraise->c]) - (uintptr_t)routine->instructions;
        if (position < routine->size) frame->ip = routine_instruction(routine, (uint32_t)position);
    }
    return unwind_again(t, frame, site);
}
