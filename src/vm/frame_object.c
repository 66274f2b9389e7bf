// The `frame` type.
#include "object/collector.h"
#include "object/error.h"
#include "object/int.h"
#include "object/name.h"
#include "object/operations.h"
#include "object/str.h"
#include "object/upcalls.h"
#include "vm/generator.h"
#include "vm/trace.h"

static FrameObject *as_frame_object(Value v) { return AS(FrameObject, v); }
static Frame *frame_of(Value self) { return as_frame_object(self)->frame; }

FrameObject *frame_object_of(Frame *frame) {
    if (frame->object) return frame->object;
    size_t size = sizeof(FrameObject) + sizeof(Frame) + frame->routine->variable_count * sizeof(Value);
    FrameObject *object = object_allocate(SPACE_COLLECTED, &frame_type, size);
    if (!object) return NULL;
    *object = (FrameObject){.header = object->header, .frame = frame, .traces_lines = true};
    frame->object = object;
    frame->traits |= FRAME_HAS_EXTRAS;
    return object;
}

Value frame_object(Thread *t, Frame *frame) { return retain(value_of(TRY_ALLOCATE(t, frame_object_of(frame)))); }

Value frame_object_new(Thread *t, Value code, Value globals, Value locals) {
    OWNED Value function = TRY(function_new(t, code, globals));
    Routine *routine = routine_of(t, as_code(code));
    if (!routine) return VALUE_ERROR;
    FrameObject *object = TRY_ALLOCATE(t, frame_object_of(&(Frame){.routine = routine}));
    object->frame = (Frame *)object->storage;
    *object->frame = (Frame){
        .ip = routine_instruction(routine, 0),
        .function = as_function(take(&function)),
        .routine = routine,
        .locals = retain(locals),
    };
    retain(code);
    frame_unbind_from(object->frame, 0);
    return value_of(object);
}

Frame *frame_of_object(Value object) { return frame_of(object); }

static void frame_object_traverse(Object *self, Visitor *visitor) {
    FrameObject *object = (FrameObject *)self;
    visit(visitor, object->back);
    visit(visitor, object->trace);
    visit(visitor, object->native_callee);
    visit(visitor, object->pending_callee);
    visit(visitor, object->pending_argument);
    if (frame_object_owns_frame(object)) frame_traverse(object->frame, object->frame->routine->variable_count, visitor);
}

// The function and the code stay, since every getter relies on them.
static void frame_object_clear(Object *self) {
    FrameObject *object = (FrameObject *)self;
    clear(&object->trace);
    if (!frame_object_owns_frame(object)) return;
    for (size_t i = 0; i < object->frame->routine->variable_count; i++) clear(&object->frame->registers[i]);
    clear(&object->frame->locals);
}

static void frame_object_dispose(Object *self) {
    if (!destruction_enter(self)) return;
    FrameObject *object = (FrameObject *)self;
    if (frame_object_owns_frame(object)) {
        release(object->frame->locals);  // First, unlike when a frame returns; CPython's finalisers run in this order.
        frame_release_contents(object->frame);
    }
    release(object->back);
    release(object->trace);
    release(object->native_callee);
    release(object->pending_callee);
    release(object->pending_argument);
    object_deallocate(SPACE_COLLECTED, object);
    destruction_leave();
}

static int line_of(Value self) {
    return as_frame_object(self)->line ? as_frame_object(self)->line : frame_line(frame_of(self));
}

static Value frame_repr(Thread *t, Value self) {
    const Code *code = frame_code_of(frame_of(self));
    return str_format(t, "<frame at %p, file %R, line %d, code %S>", as_object(self), code->filename, line_of(self),
                      code->name);
}

static Value get_back(Thread *t, Value self) {
    Frame *caller = frame_caller(frame_of(self));
    return caller ? frame_object(t, caller) : retain_or_none(as_frame_object(self)->back);
}

static Value get_locals(Thread *t, Value self) {
    as_frame_object(self)->locals_were_shown = true;
    return frame_locals(t, frame_of(self));
}

static Value get_globals(Thread *t, Value self) { return retain(frame_globals(frame_of(self))); }
static Value get_builtins(Thread *t, Value self) { return retain(frame_builtins(frame_of(self))); }
static Value get_offset(Thread *t, Value self) {
    return small_int(frame_unit(frame_of(self)) * (int64_t)sizeof(CodeUnit));
}
static Value get_line(Thread *t, Value self) {
    return line_of(self) == NO_LINE ? VALUE_NONE : small_int(line_of(self));
}
static Value get_trace(Thread *t, Value self) { return retain_or_none(as_frame_object(self)->trace); }

static Value get_code(Thread *t, Value self) {
    TRY(AUDIT(t, "object.__getattr__", self, NAME(f_code)));
    return retain(frame_code(frame_of(self)));
}

static Value set_trace(Thread *t, Value self, Value function) {
    replace(&as_frame_object(self)->trace, is_given(function) ? retain(function) : VALUE_EMPTY);
    return VALUE_NONE;
}

static Value set_line(Thread *t, Value self, Value line) {
    TRY(refuse_deletion(t, line));
    if (!is_exact_int(line)) return raise_error(t, &value_error_type, "lineno must be an integer");
    return trace_jump(t, as_frame_object(self), line);
}

static Value frame_clear(Thread *t, Value self, const Arg *args) {
    FrameObject *object = as_frame_object(self);
    if (frame_object_owns_frame(object)) {
        frame_object_clear(&object->header);
        return VALUE_NONE;
    }
    Generator *generator = object->frame->traits & FRAME_IN_GENERATOR ? generator_of(object->frame) : NULL;
    if (!generator || !generator_is_waiting(generator)) {
        return raise_error(t, &runtime_error_type, "cannot clear an executing frame");
    }
    OWNED Value held = retain(value_of(generator));
    generator_finalize(t, held);
    if (frame_object_owns_frame(object)) frame_object_clear(&object->header);
    return VALUE_NONE;
}

static Value frame_size_of(Thread *t, Value self, const Arg *args) {
    return small_int((int64_t)(sizeof(FrameObject) + frame_of(self)->routine->frame_size));
}

static const Method frame_methods[] = {
    {"clear($self, /)", frame_clear, "Drop the frame's variables. A suspended generator is closed first."},
    {"__sizeof__($self, /)", frame_size_of, "The frame's size in bytes."},
    {0},
};

static const Getter frame_getters[] = {
    {"f_back", get_back, NULL, "The frame that called this one, or None."},
    {"f_locals", get_locals, NULL, "The frame's variables, by name."},
    {"f_globals", get_globals},
    {"f_builtins", get_builtins},
    {"f_code", get_code},
    {"f_lasti", get_offset, NULL, "The offset of the bytecode instruction in progress."},
    {"f_lineno", get_line, set_line, "The line in progress. A trace function can set it to jump."},
    {"f_trace", get_trace, set_trace},
    {0},
};

static const Member frame_members[] = {
    {"f_trace_lines", MEMBER_BOOL, offsetof(FrameObject, traces_lines), WRITABLE},
    {"f_trace_opcodes", MEMBER_BOOL, offsetof(FrameObject, traces_opcodes), WRITABLE},
    {0},
};

static TypeTable frame_table = {
    .traverse = frame_object_traverse,
    .clear = frame_object_clear,
    .dispose = frame_object_dispose,
    .repr = frame_repr,
    .methods = frame_methods,
    .getters = frame_getters,
    .members = frame_members,
};

// What extensions expect of __basicsize__. The type cannot be subclassed, so nothing is laid out by it.
enum { FRAME_PUBLIC_SIZE = 120 };

STATIC_TYPE(frame_type, .name = "frame", .basic_size = FRAME_PUBLIC_SIZE, .flags = TYPE_COLLECTED,
            .table = &frame_table);
