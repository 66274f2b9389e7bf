// Making frames real. Every frame has its place from the start: the outermost where its caller laid the arguments out,
// an inlined one just above its parent's, and a generator's within the generator. But it is pushed and linked only
// when a call is about to be made from it or from within it, so a function that calls nothing never has one.
#include "jit/builder/builder.h"
#include "vm/generator.h"

static const Scope *scope_at_depth(const Builder *b, int depth) {
    const Scope *scope = b->scope;
    while (scope->depth > depth) scope = scope->parent;
    return scope;
}

static Ref generator_of_scope(Builder *b, const Scope *scope) {
    const Instruction *resuming = instruction_of(scope->parent, scope->call);
    return slot_read(b, scope->parent->first_slot + 1 + register_of_generator(resuming, scope->completion));
}

Ref frame_address(Builder *b, const Scope *scope) {
    Ref outermost = graph_frame(&b->graph);
    if (!scope->parent) return outermost;
    if (scope->is_generator) return plus(b, generator_of_scope(b, scope), offsetof(Generator, frame));
    if (!scope_at_depth(b, 0)->is_generator) return plus(b, outermost, scope->frame_offset);
    int64_t pushed = frame_end_offset(scope_at_depth(b, b->state.linked_count - 1));
    return plus(b, LOAD(b, thread_pointer(b), Thread, frames.top), scope->frame_offset - pushed);
}

static void link_to_thread(Builder *b, Ref frame) {
    Ref thread = thread_pointer(b);
    store_unshared(b, frame, FIELD(Frame, caller), LOAD(b, thread, Thread, frames.frame));
    STORE(b, thread, Thread, frames.frame, frame);
    increase(b, thread, FIELD(Thread, recursion_remaining), -1);
}

void link_generator(Builder *b, Ref generator) {
    Ref thread = thread_pointer(b);
    STORE(b, generator, Generator, state, word(b, GENERATOR_RUNNING));
    store_unshared(b, generator, FIELD(Generator, handled.previous), LOAD(b, thread, Thread, handled));
    STORE(b, thread, Thread, handled, plus(b, generator, offsetof(Generator, handled)));
    link_to_thread(b, plus(b, generator, offsetof(Generator, frame)));
}

static void push_frame(Builder *b, const Scope *scope) {
    slot_flush(b, scope->first_slot);
    Ref frame = frame_address(b, scope);
    add_retain(b, literal(b, value_of(scope->routine->code)));
    store_unshared(b, frame, FIELD(Frame, routine), ADDRESS(b, scope->routine));
    store_unshared(b, frame, FIELD(Frame, traits), word(b, 0));
    store_unshared(b, frame, FIELD(Frame, locals), word(b, 0));
    store_unshared(b, frame, FIELD(Frame, object), word(b, 0));
    STORE(b, thread_pointer(b), Thread, frames.top, plus(b, frame, scope->routine->frame_size));
    link_to_thread(b, frame);
}

static void record_instruction(Builder *b, const Scope *scope, const Instruction *ip) {
    store_unshared(b, frame_address(b, scope), FIELD(Frame, ip), ADDRESS(b, ip));
}

void link_frames(Builder *b, int count) {
    while (b->state.linked_count < count) {
        const Scope *scope = scope_at_depth(b, b->state.linked_count);
        if (scope->parent) record_instruction(b, scope->parent, instruction_of(scope->parent, scope->call));
        if (scope->is_generator) {
            link_generator(b, generator_of_scope(b, scope));
        } else {
            push_frame(b, scope);
        }
        b->state.linked_count++;
    }
    if (count == 0) return;
    const Scope *last = scope_at_depth(b, count - 1);
    record_instruction(b, last, last == b->scope ? b->ip : instruction_of(last, scope_at_depth(b, count)->call));
}

void unlink_frame(Builder *b) {
    Ref thread = thread_pointer(b), frame = frame_address(b, b->scope);
    STORE(b, thread, Thread, frames.frame, load_afresh(b, frame, FIELD(Frame, caller)));
    increase(b, thread, FIELD(Thread, recursion_remaining), 1);
    b->state.linked_count--;
    if (!b->scope->is_generator) return;
    Ref generator = plus(b, frame, -(int64_t)offsetof(Generator, frame));
    STORE(b, thread, Thread, handled, load_afresh(b, generator, FIELD(Generator, handled.previous)));
}

// Calls

static void settle(Builder *b, int flushed_end) {
    for (int i = 0; i < b->scope->slot_end; i++) {
        if (i < flushed_end) {
            slot_flush(b, i);
        } else if (slot_at(b, i)->value) {
            boxed(b, slot_at(b, i)->value);
            slot_count(b, i);
        }
    }
    link_frames(b, b->scope->depth + 1);
}

void prepare_call(Builder *b) {
    settle(b, slot_of_register(b, (int)b->scope->routine->variable_count + b->site->depth));
}
void prepare_step(Builder *b) { settle(b, b->scope->slot_end); }

// No machine register survives a call, and loading from the frame again is cheaper than spilling.
void forget_after_call(Builder *b) {
    for (int i = 0; i < b->scope->slot_end; i++) {
        Slot *slot = slot_at(b, i);
        if (!slot->is_in_frame || !slot->value || node_is_constant(node_of(b, slot->value))) continue;
        *slot = framed(facts_of(b, slot->value));
    }
    forget_memory(b);
}

Ref call_prepared(Builder *b, NodeKind kind, Ref function, const Ref *arguments, int count) {
    Node node = {kind, .inputs = {function}};
    memcpy(node.inputs + 1, arguments, (size_t)count * sizeof(Ref));
    Ref result = graph_append(&b->graph, node);
    b->graph.has_calls = true;
    forget_after_call(b);
    return result;
}
