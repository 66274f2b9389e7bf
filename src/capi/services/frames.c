// Frames, tracebacks, and the hooks that watch them.
#include "capi/services/services.h"
#include "object/attribute.h"
#include "object/dict.h"
#include "object/exception.h"
#include "object/name.h"
#include "object/upcalls.h"
#include "runtime/display.h"
#include "runtime/system.h"
#include "runtime/threads.h"
#include "vm/bytecode.h"
#include "vm/generator.h"
#include "vm/trace.h"
#include "vm/unwind.h"

// Frame objects

API PyObject *PyFrame_New(PyThreadState *thread, PyObject *code, PyObject *globals, PyObject *locals) {
    Value frame = TRY_OR(NULL, frame_object_new(current_thread, from_c(code), from_c(globals), from_c(locals)));
    AS(FrameObject, frame)->line = as_code(value_of(code))->first_line;
    return as_object(frame);
}

static Value frame_part(FrameObject *object, Value name) {
    return attribute_get(current_thread, value_of(object), name);
}

API PyObject *PyFrame_GetCode(FrameObject *object) { return new_reference(frame_code(object->frame)); }
API PyObject *PyFrame_GetGlobals(FrameObject *object) { return new_reference(frame_globals(object->frame)); }
API PyObject *PyFrame_GetBuiltins(FrameObject *object) { return new_reference(frame_builtins(object->frame)); }
API PyObject *PyFrame_GetLocals(FrameObject *object) { return to_c(frame_part(object, NAME(f_locals))); }
API int PyFrame_GetLasti(FrameObject *object) { return frame_unit(object->frame) * (int)sizeof(CodeUnit); }
API int PyFrame_GetLineNumber(FrameObject *object) { return object->line ? object->line : frame_line(object->frame); }

API int _PyFrame_IsEntryFrame(FrameObject *object) { return (object->frame->traits & FRAME_CALLED_FROM_C) != 0; }

API PyObject *PyFrame_GetBack(FrameObject *object) {
    Value back = frame_part(object, NAME(f_back));
    return is_none(back) ? NULL : to_c(back);
}

API PyObject *PyFrame_GetGenerator(FrameObject *object) {
    if (!(object->frame->traits & FRAME_IN_GENERATOR)) return NULL;
    return new_reference(value_of(generator_of(object->frame)));
}

API PyObject *PyFrame_GetVar(FrameObject *object, PyObject *name) {
    Thread *t = current_thread;
    if (!is_str(from_c(name))) return to_c(raise_error(t, &type_error_type, "name must be str, not %T", from_c(name)));
    Value value = frame_find_variable(object->frame, from_c(name));
    if (!is_empty(value)) return new_reference(value);
    return to_c(raise_error(t, &name_error_type, "variable %R does not exist", from_c(name)));
}

API PyObject *PyFrame_GetVarString(FrameObject *object, const char *name) {
    OWNED Value text = TRY_OR(NULL, str_from_c(current_thread, name));
    return PyFrame_GetVar(object, as_object(text));
}

API int PyFrame_FastToLocalsWithError(FrameObject *object) { return status_to_c(frame_part(object, NAME(f_locals))); }

API void PyFrame_FastToLocals(FrameObject *object) {
    if (PyFrame_FastToLocalsWithError(object) < 0) error_clear(current_thread);
}

API void PyFrame_LocalsToFast(FrameObject *object, int clears) {
    if (!object || !object->locals_were_shown) return;
    frame_import_variables(current_thread, object->frame);
    object->locals_were_shown = false;
}

// The frame within a frame object.

API PyObject *PyUnstable_InterpreterFrame_GetCode(const Frame *frame) { return new_reference(frame_code(frame)); }
API int PyUnstable_InterpreterFrame_GetLasti(const Frame *frame) { return frame_unit(frame) * (int)sizeof(CodeUnit); }
API int PyUnstable_InterpreterFrame_GetLine(const Frame *frame) { return frame_line(frame); }

// The running frame. What these give is borrowed.

static PyObject *running_frame(Thread *t) {
    Frame *frame = frame_at_depth(t, 0);
    return frame ? (PyObject *)frame_object_of(frame) : NULL;
}

API PyObject *PyEval_GetFrame(void) { return running_frame(current_thread); }
API PyObject *PyThreadState_GetFrame(PyThreadState *t) { return as_object(retain(value_of(running_frame(t)))); }

API PyObject *PyEval_GetGlobals(void) { return as_object(running_globals(current_thread)); }

API PyObject *PyEval_GetBuiltins(void) {
    Value builtins = running_builtins(current_thread);
    return as_object(is_empty(builtins) ? builtins_namespace() : builtins);
}

API PyObject *PyEval_GetLocals(void) {
    Thread *t = current_thread;
    FrameObject *object = (FrameObject *)PyEval_GetFrame();
    if (!object) return to_c(raise_error(t, &system_error_type, "frame does not exist"));
    return PyFrame_FastToLocalsWithError(object) < 0 ? NULL : lend(&object->frame->locals);
}

// Tracebacks

API int PyTraceBack_Here(FrameObject *object) {
    Thread *t = current_thread;
    if (!error_is_pending(t)) return status_to_c(raise_bad_internal_call(t));
    Value *head = &as_exception(t->exception)->traceback;
    OWNED Value pending = error_take(t);
    Value entry = CALL(t, value_of(&traceback_type), is_empty(*head) ? VALUE_NONE : *head, value_of(object),
                       small_int(PyFrame_GetLasti(object)), small_int(PyFrame_GetLineNumber(object)));
    if (is_error(entry)) return status_to_c(error_chain(t, take(&pending)));
    replace(head, entry);
    error_restore(t, take(&pending));
    return 0;
}

API void _PyTraceback_Add(const char *name, const char *filename, int line) {
    Thread *t = current_thread;
    OWNED Value pending = error_take(t);
    OWNED Value globals = dict_new(t);
    HELD PyObject *code = is_error(globals) ? NULL : PyCode_NewEmpty(filename, name, line);
    HELD PyObject *frame = code ? PyFrame_New(t, code, as_object(globals), NULL) : NULL;
    error_chain(t, take(&pending));
    if (frame) PyTraceBack_Here((FrameObject *)frame);
}

API int PyTraceBack_Print(PyObject *traceback, PyObject *file) {
    Thread *t = current_thread;
    TRY_OR(-1, expect_type(traceback, &traceback_type));
    OWNED Value print = TRY_OR(-1, import_attribute(t, "traceback", NAME(print_tb)));
    TRY_OR(-1, file_write(t, from_c(file), "Traceback (most recent call last):\n"));
    return status_to_c(CALL(t, print, value_of(traceback), VALUE_NONE, from_c(file)));
}

// Hooks. The thread holds the C function, and in the place of a Python one the object that it is to be given.

typedef int (*Py_tracefunc)(PyObject *, PyObject *, int, PyObject *);

static Value event_named(int number) {
    const Value events[] = {NAME(call),   NAME(exception),   NAME(line),     NAME(return ),
                            NAME(c_call), NAME(c_exception), NAME(c_return), NAME(opcode)};
    return events[number];
}

// Cython reports its own frames, by calling whatever C function the thread shows.
static int relay(HookKind kind, PyObject *frame, int event, PyObject *argument) {
    int line = ((FrameObject *)frame)->line;
    Value outcome = trace_tell_hook(current_thread, kind, value_of(frame), event_named(event),
                                    argument ? from_c(argument) : VALUE_NONE);
    ((FrameObject *)frame)->line = line;
    return status_to_c(outcome);
}

static int relay_to_profiler(PyObject *hook, PyObject *frame, int event, PyObject *argument) {
    return relay(HOOK_PROFILE, frame, event, argument);
}

static int relay_to_tracer(PyObject *hook, PyObject *frame, int event, PyObject *argument) {
    return relay(HOOK_TRACE, frame, event, argument);
}

void *const hook_relays[] = {[HOOK_PROFILE] = relay_to_profiler, [HOOK_TRACE] = relay_to_tracer};

static Value call_foreign_hook(Thread *t, void *function, Value object, Value frame, Value event, Value argument) {
    int number = 0;
    while (!same(event_named(number), event)) number++;
    HELD PyObject *detail = new_reference(argument);
    if (!detail) return VALUE_ERROR;
    PyObject *given = is_none(object) ? NULL : as_object(object);
    return status_from_c(t, ((Py_tracefunc)function)(given, as_object(frame), number, detail) ? -1 : 0);
}

static int set_hook(Thread *thread, HookKind kind, Py_tracefunc function, PyObject *object) {
    if (audit_is_active) {
        TRY_OR(-1, audit_event(current_thread, kind == HOOK_TRACE ? "sys.settrace" : "sys.setprofile", NULL, 0));
    }
    foreign_hook_caller = call_foreign_hook;
    // A relay comes back here when an extension restores the hook that it found.
    trace_set_foreign(thread, kind, function == hook_relays[kind] ? NULL : function,
                      function ? kept_from_c(object) : VALUE_EMPTY);
    return 0;
}

API int _PyEval_SetTrace(PyThreadState *thread, Py_tracefunc function, PyObject *object) {
    return set_hook(thread, HOOK_TRACE, function, object);
}

API int _PyEval_SetProfile(PyThreadState *thread, Py_tracefunc function, PyObject *object) {
    return set_hook(thread, HOOK_PROFILE, function, object);
}

API void PyEval_SetTrace(Py_tracefunc function, PyObject *object) {
    if (_PyEval_SetTrace(current_thread, function, object) < 0) {
        report_unraisable(current_thread, "in PyEval_SetTrace", VALUE_EMPTY);
    }
}

API void PyEval_SetProfile(Py_tracefunc function, PyObject *object) {
    if (_PyEval_SetProfile(current_thread, function, object) < 0) {
        report_unraisable(current_thread, "in PyEval_SetProfile", VALUE_EMPTY);
    }
}

static void set_hook_everywhere(HookKind kind, Py_tracefunc function, PyObject *object) {
    for (Thread *thread = first_thread; thread; thread = thread->next) {
        if (set_hook(thread, kind, function, object) < 0) report_unraisable(current_thread, NULL, VALUE_EMPTY);
    }
}

API void PyEval_SetTraceAllThreads(Py_tracefunc function, PyObject *object) {
    set_hook_everywhere(HOOK_TRACE, function, object);
}

API void PyEval_SetProfileAllThreads(Py_tracefunc function, PyObject *object) {
    set_hook_everywhere(HOOK_PROFILE, function, object);
}
