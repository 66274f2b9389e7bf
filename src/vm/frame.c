// The stack of frames, the end of a frame's life, and its variables seen by name.
#include "vm/frame.h"

#include <stdlib.h>

#include "object/bytes.h"
#include "object/dict.h"
#include "object/error.h"
#include "object/name.h"
#include "object/tuple.h"
#include "object/upcalls.h"
#include "object/watch.h"
#include "vm/bytecode.h"
#include "vm/generator.h"

// Chunks. The one above the current chunk is kept when it empties, so that calls at a boundary do not thrash.

enum { CHUNK_SIZE = 64 * 1024 };

typedef struct FrameChunk {
    struct FrameChunk *below, *above;
    char *top_below;  // How full the chunk below was.
    char *limit;
    uint64_t frames[];
} FrameChunk;

static void chunks_free(FrameChunk *chunk) {
    while (chunk) {
        FrameChunk *above = chunk->above;
        free(chunk);
        chunk = above;
    }
}

static FrameChunk *chunk_above(FrameChunk *current, size_t size) {
    FrameChunk *chunk = current ? current->above : NULL;
    if (chunk && size <= (size_t)(chunk->limit - (char *)chunk->frames)) return chunk;
    chunks_free(chunk);
    size_t chunk_size = MAX(CHUNK_SIZE, sizeof(FrameChunk) + size);
    chunk = malloc(chunk_size + CHUNK_SLACK);
    if (chunk) *chunk = (FrameChunk){.below = current, .limit = (char *)chunk + chunk_size};
    if (current) current->above = chunk;
    return chunk;
}

static bool enter_chunk(Thread *t, size_t size) {
    FrameChunk *chunk = chunk_above(t->frames.chunk, size);
    if (!chunk) return false;
    chunk->top_below = t->frames.top;
    t->frames.chunk = chunk;
    t->frames.top = (char *)chunk->frames + size;
    t->frames.limit = chunk->limit;
    return true;
}

bool frames_initialize(Thread *t) { return enter_chunk(t, 0); }

Frame *frame_allocate_in_new_chunk(Thread *t, size_t size) {
    if (!enter_chunk(t, size)) {
        raise_memory_error(t);
        return NULL;
    }
    Frame *frame = (Frame *)t->frames.chunk->frames;
    // A thread stays in its first chunk for good.
    frame->traits = t->frames.chunk->below ? FRAME_STARTS_CHUNK : 0;
    return frame;
}

void frame_leave_chunk(Thread *t) {
    FrameChunk *chunk = t->frames.chunk;
    chunks_free(chunk->above);
    chunk->above = NULL;
    t->frames.chunk = chunk->below;
    t->frames.top = chunk->top_below;
    t->frames.limit = chunk->below->limit;
}

void frames_finalize(Thread *t) {
    // A thread that was stopped mid-call, by a fork or at exit, may have frame objects that still point into its
    // chunks.
    if (t->frames.frame) return;
    FrameChunk *chunk = t->frames.chunk;
    while (chunk && chunk->below) chunk = chunk->below;
    chunks_free(chunk);
    t->frames = (FrameContext){0};
}

// The end of a frame

static void move_into_object(const Frame *frame, FrameObject *object) {
    // If memory has run out, the frame object merely loses its f_back.
    FrameObject *back = frame->caller ? frame_object_of(frame->caller) : NULL;
    object->back = retain(value_of(back));
    object->frame = (Frame *)object->storage;
    *object->frame = *frame;
    frame_copy_variables(object->frame, frame);
    object->frame->caller = NULL;
    object->frame->object = NULL;
    object->frame->traits = 0;
}

void frame_finish(Thread *t, Frame *frame) {
    FrameObject *object = frame->object;
    if (object && object->header.count > 1) {
        move_into_object(frame, object);
        object_release(&object->header);
        return;
    }
    if (object) {
        object->frame = NULL;
        object_release(&object->header);
    }
    Value locals = frame->locals;
    frame_release_contents(frame);
    release(locals);
}

void frame_traverse(Frame *frame, size_t count, Visitor *visitor) {
    for (size_t i = 0; i < count; i++) visit(visitor, frame->registers[i]);
    visit(visitor, value_of(frame->function));
    visit(visitor, value_of(frame_code_of(frame)));
    visit(visitor, frame->locals);
    visit(visitor, value_of(frame->object));
}

// Looking at frames

Frame *frame_caller(const Frame *frame) {
    bool is_idle = (frame->traits & FRAME_IN_GENERATOR) && generator_of(frame)->state != GENERATOR_RUNNING;
    return is_idle ? NULL : frame->caller;
}

Frame *frame_at_depth(Thread *t, ssize_t depth) {
    Frame *frame = t->frames.frame;
    for (; frame && depth > 0; depth--) frame = frame->caller;
    return frame;
}

Value frame_code(const Frame *frame) { return value_of(frame_code_of(frame)); }
Value frame_globals(const Frame *frame) { return frame->function->globals; }
Value frame_builtins(const Frame *frame) { return frame->function->builtins; }
Value frame_module_name(const Frame *frame) { return frame->function->module; }
int frame_unit(const Frame *frame) { return (int)routine_site(frame->routine, frame->ip)->unit; }
int frame_line_safely(const Frame *frame) { return code_line_at(frame_code_of(frame), frame_unit(frame)); }
int frame_line(const Frame *frame) { return code_line_remembered(frame_code_of(frame), frame_unit(frame)); }
Value running_globals(Thread *t) { return t->frames.frame ? frame_globals(t->frames.frame) : VALUE_EMPTY; }
Value running_builtins(Thread *t) { return t->frames.frame ? frame_builtins(t->frames.frame) : VALUE_EMPTY; }

// Variables by name

static int variable_kind(const Code *code, int index) { return (uint8_t)bytes_data(code->variable_kinds)[index]; }

// Where the variable's value is: in its cell if it has one by now, or else in its register.
static Value *variable_place(Frame *frame, int index) {
    Value *variable = &frame->registers[index];
    bool may_have_cell = variable_kind(frame_code_of(frame), index) & (VARIABLE_CELL | VARIABLE_FREE);
    return may_have_cell && !is_empty(*variable) && is_cell(*variable) ? &as_cell(*variable)->value : variable;
}

Value frame_find_variable(Frame *frame, Value name) {
    const Code *code = frame_code_of(frame);
    for (int i = 0; i < code->variable_count; i++) {
        if (str_equal(tuple_items(code->variable_names)[i], name)) return *variable_place(frame, i);
    }
    return VALUE_EMPTY;
}

// A class body's free variables are not its own, and an inlined comprehension's are not the namespace's.
static bool is_exported(const Code *code, int index) {
    int kind = variable_kind(code, index);
    return !(kind & VARIABLE_HIDDEN) && (!(kind & VARIABLE_FREE) || (code->flags & CODE_OPTIMIZED));
}

Value frame_export_variables(Thread *t, Frame *frame) {
    if (is_empty(frame->locals)) frame_set_locals(frame, TRY(dict_new(t)));
    OWNED Value locals = retain(frame->locals);
    const Code *code = frame_code_of(frame);
    for (int i = 0; i < code->variable_count; i++) {
        if (!is_exported(code, i)) continue;
        Value name = tuple_items(code->variable_names)[i];
        OWNED Value value = retain(*variable_place(frame, i));
        if (is_empty(value) && is_exact_dict(locals)) {
            TRY_DISCARD(dict_pop(t, locals, name));
        } else if (is_error(item_set(t, locals, name, value)) &&
                   !(is_empty(value) && error_catch(t, &key_error_type))) {
            return VALUE_ERROR;
        }
    }
    return VALUE_NONE;
}

// A local cannot be unbound this way, since the compiler may have proved that reading it needs no check.
static Value import_variable(Thread *t, Frame *frame, int index) {
    Value name = tuple_items(frame_code_of(frame)->variable_names)[index];
    Value value = TRY(item_find(t, frame->locals, name));
    Value *place = variable_place(frame, index);
    if (is_empty(value) && place == &frame->registers[index] && !is_empty(*place)) {
        value = VALUE_NONE;
        if (is_error(warn(t, &runtime_warning_type, 0, "assigning None to unbound local %R", name))) {
            report_unraisable(t, NULL, value_of(frame->object));
        }
    }
    replace(place, value);
    return VALUE_NONE;
}

void frame_import_variables(Thread *t, Frame *frame) {
    if (is_empty(frame->locals)) return;
    // Compiled code that is waiting in this frame relies on what it left in the variables.
    watch_alert(frame_code_of(frame), VALUE_EMPTY);
    Value pending = error_take(t);
    for (int i = 0; i < frame_code_of(frame)->variable_count; i++) {
        if (is_exported(frame_code_of(frame), i) && is_error(import_variable(t, frame, i))) error_clear(t);
    }
    error_restore(t, pending);
}

// Within a comprehension that was inlined into a module or a class, its variables show too, in a copy.
Value frame_locals(Thread *t, Frame *frame) {
    TRY(frame_export_variables(t, frame));
    const Code *code = frame_code_of(frame);
    OWNED Value copy = VALUE_EMPTY;
    for (int i = 0; i < code->variable_count; i++) {
        if (!(variable_kind(code, i) & VARIABLE_HIDDEN) || is_empty(*variable_place(frame, i))) continue;
        OWNED Value value = retain(*variable_place(frame, i));
        if (is_empty(copy)) {
            copy = TRY(dict_new(t));
            TRY(dict_merge(t, copy, frame->locals, MERGE_OVERRIDE));
        }
        TRY(dict_set(t, copy, tuple_items(code->variable_names)[i], value));
    }
    return is_empty(copy) ? retain(frame->locals) : take(&copy);
}

Value running_super_arguments(Thread *t, Type **type, Value *self) {
    Frame *frame = t->frames.frame;
    if (!frame) return raise_error(t, &runtime_error_type, "super(): no current frame");
    const Code *code = frame_code_of(frame);
    if (code->argument_count == 0) return raise_error(t, &runtime_error_type, "super(): no arguments");
    *self = *variable_place(frame, 0);
    if (is_empty(*self)) return raise_error(t, &runtime_error_type, "super(): arg[0] deleted");

    for (int i = code->variable_count - code->free_count; i < code->variable_count; i++) {
        if (!same(tuple_items(code->variable_names)[i], NAME(__class__))) continue;
        Value found = *variable_place(frame, i);
        if (is_empty(found)) return raise_error(t, &runtime_error_type, "super(): empty __class__ cell");
        if (!is_type(found)) return raise_error(t, &runtime_error_type, "super(): __class__ is not a type (%T)", found);
        *type = as_type(found);
        return VALUE_NONE;
    }
    return raise_error(t, &runtime_error_type, "super(): __class__ cell not found");
}
