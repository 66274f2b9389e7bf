// The `traceback` type: a chain with one entry for each frame that an exception has reached, outermost first.
#include "object/collector.h"
#include "object/exception.h"
#include "object/list.h"
#include "object/name.h"
#include "vm/eval.h"
#include "vm/unwind.h"

enum { LINE_NOT_YET_KNOWN = -1 };

static Traceback *as_traceback(Value v) { return AS(Traceback, v); }

// Consumes `next`, unless it fails.
static Traceback *traceback_allocate(Value next, Value frame, int byte_offset, int line) {
    Traceback *traceback = object_allocate(SPACE_COLLECTED, &traceback_type, sizeof(Traceback));
    if (traceback) *traceback = (Traceback){traceback->header, next, retain(frame), byte_offset, line};
    return traceback;
}

static bool add_entry(Value *head, Frame *frame, int unit) {
    FrameObject *object = frame_object_of(frame);
    if (!object) return false;
    Value next = is_given(*head) ? *head : VALUE_EMPTY;
    Traceback *entry = traceback_allocate(next, value_of(object), unit * (int)sizeof(CodeUnit), LINE_NOT_YET_KNOWN);
    if (entry) *head = value_of(entry);
    return entry;
}

// If memory has run out the entry is left out, which is better than losing the exception. A MemoryError then lets go of
// its deeper frames too: they are what took the memory, and its handler will need some.
void traceback_add(Thread *t, Frame *frame, int unit) {
    // The MemoryError of last resort is never freed, so it holds no frames at all.
    if (is_immortal(as_object(t->exception))) return;
    Value *head = &as_exception(t->exception)->traceback;
    if (!add_entry(head, frame, unit) && error_matches(t, &memory_error_type)) clear(head);
}

void traceback_add_running_frame(Thread *t) {
    if (t->frames.frame) traceback_add(t, t->frames.frame, frame_unit(t->frames.frame));
}

void traceback_begin(Thread *t, Value exception) {
    add_entry(&as_exception(exception)->traceback, t->frames.frame, frame_unit(t->frames.frame));
}

static void traceback_dispose(Object *self) {
    if (!destruction_enter(self)) return;
    release(((Traceback *)self)->next);
    release(((Traceback *)self)->frame);
    object_deallocate(SPACE_COLLECTED, self);
    destruction_leave();
}

static Value traceback_construct(Thread *t, Value type, const Arg *args) {
    Value next = args[0].value, frame = args[1].value;
    if (!has_type(frame, &frame_type)) {
        return raise_error(t, &type_error_type, "traceback() argument 'tb_frame' must be frame, not %s",
                           is_none(frame) ? "None" : type_name_of(frame));
    }
    if (!is_none(next) && !has_type(next, &traceback_type)) {
        return raise_error(t, &type_error_type, "expected traceback object or None, got '%T'", next);
    }
    Traceback *traceback = TRY_ALLOCATE(t, traceback_allocate(VALUE_EMPTY, frame, args[2].integer, args[3].integer));
    if (!is_none(next)) traceback->next = retain(next);
    return value_of(traceback);
}

static Value get_next(Thread *t, Value self) { return retain_or_none(as_traceback(self)->next); }

static Value set_next(Thread *t, Value self, Value next) {
    if (is_empty(next)) return raise_error(t, &type_error_type, "can't delete tb_next attribute");
    if (is_none(next)) next = VALUE_EMPTY;
    if (!is_empty(next) && !has_type(next, &traceback_type)) {
        return raise_error(t, &type_error_type, "expected traceback object, got '%T'", next);
    }
    for (Value entry = next; !is_empty(entry); entry = as_traceback(entry)->next) {
        if (same(entry, self)) return raise_error(t, &value_error_type, "traceback loop detected");
    }
    replace(&as_traceback(self)->next, retain(next));
    return VALUE_NONE;
}

static Value get_line(Thread *t, Value self) {
    const Traceback *traceback = as_traceback(self);
    if (traceback->line != LINE_NOT_YET_KNOWN) return small_int(traceback->line);
    if (is_empty(traceback->frame)) return VALUE_NONE;
    const Code *code = frame_code_of(AS(FrameObject, traceback->frame)->frame);
    int line =
        code_line_remembered(code, traceback->byte_offset < 0 ? -1 : traceback->byte_offset / (int)sizeof(CodeUnit));
    return line == NO_LINE ? VALUE_NONE : small_int(line);
}

static Value traceback_dir(Thread *t, Value self, const Arg *args) {
    return list_from_values(t, VALUES(NAME(tb_frame), NAME(tb_next), NAME(tb_lasti), NAME(tb_lineno)));
}

static TypeTable traceback_table = {
    .fields = FIELDS(Traceback, next, frame),
    .dispose = traceback_dispose,
    .constructor = {"traceback(tb_next, tb_frame, tb_lasti: int, tb_lineno: int)", traceback_construct},
    .methods = (const Method[]){{"__dir__($self, /)", traceback_dir}, {0}},
    .getters = (const Getter[]){{"tb_next", get_next, set_next}, {"tb_lineno", get_line}, {0}},
    .members =
        (const Member[]){
            {"tb_frame", MEMBER_VALUE, offsetof(Traceback, frame), READ_ONLY},
            {"tb_lasti", MEMBER_INT, offsetof(Traceback, byte_offset), READ_ONLY},
            {0},
        },
};

STATIC_TYPE(traceback_type, .name = "traceback", .basic_size = sizeof(Traceback), .flags = TYPE_COLLECTED,
            .doc = "One frame that an exception passed through, and the entry for the next one inwards.",
            .table = &traceback_table);
