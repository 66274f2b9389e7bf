// Functions, bound methods, cells and generators. A function is changed only through its attributes, since compiled
// code may be watching it.
#include "capi/services/services.h"
#include "object/attribute.h"
#include "object/descriptor.h"
#include "object/exception.h"
#include "object/name.h"
#include "object/tuple.h"
#include "object/watch.h"
#include "vm/generator.h"
#include "vm/interpreter.h"

API PyObject *PyFunction_NewWithQualName(PyObject *code, PyObject *globals, PyObject *qualified_name) {
    Value function = TRY_OR(NULL, function_new(current_thread, from_c(code), from_c(globals)));
    if (qualified_name) replace(&as_function(function)->qualified_name, retain(from_c(qualified_name)));
    return to_c(function);
}

API PyObject *PyFunction_New(PyObject *code, PyObject *globals) {
    return PyFunction_NewWithQualName(code, globals, NULL);
}

#define LENDER(name, Structure, type, field) \
    API PyObject *name(PyObject *self) { return lend(&AS(Structure, TRY_OR(NULL, expect_type(self, type)))->field); }

LENDER(PyFunction_GetGlobals, Function, &function_type, globals)
LENDER(PyFunction_GetModule, Function, &function_type, module)
LENDER(PyFunction_GetDefaults, Function, &function_type, defaults)
LENDER(PyFunction_GetKwDefaults, Function, &function_type, keyword_defaults)
LENDER(PyFunction_GetClosure, Function, &function_type, closure)
LENDER(PyMethod_Function, BoundMethod, &bound_method_type, function)
LENDER(PyMethod_Self, BoundMethod, &bound_method_type, self)

API PyObject *PyFunction_GetCode(PyObject *self) {
    return lend_value(function_shown_code(as_function(TRY_OR(NULL, expect_type(self, &function_type)))));
}

API PyObject *PyFunction_GetAnnotations(PyObject *self) {
    Function *function = as_function(TRY_OR(NULL, expect_type(self, &function_type)));
    if (is_empty(function->annotations)) return NULL;
    // Asking for them turns them into a dict.
    release(TRY_OR(NULL, attribute_get(current_thread, value_of(function), NAME(__annotations__))));
    return lend(&function->annotations);
}

static int set_part(PyObject *self, Value name, PyObject *part, unsigned long type_flag, const char *complaint) {
    Thread *t = current_thread;
    Value function = TRY_OR(-1, expect_type(self, &function_type)), value = from_c(part);
    if (is_empty(value) || (!is_none(value) && !has_type_flag(value, type_flag))) {
        return status_to_c(raise_error(t, &system_error_type, "%s", complaint));
    }
    return status_to_c(attribute_set(t, function, name, value));
}

API int PyFunction_SetDefaults(PyObject *self, PyObject *defaults) {
    return set_part(self, NAME(__defaults__), defaults, TYPE_TUPLE_SUBCLASS, "non-tuple default args");
}

API int PyFunction_SetKwDefaults(PyObject *self, PyObject *defaults) {
    return set_part(self, NAME(__kwdefaults__), defaults, TYPE_DICT_SUBCLASS, "non-dict keyword only default args");
}

API int PyFunction_SetAnnotations(PyObject *self, PyObject *annotations) {
    return set_part(self, NAME(__annotations__), annotations, TYPE_DICT_SUBCLASS, "non-dict annotations");
}

API int PyFunction_SetClosure(PyObject *self, PyObject *cells) {
    Thread *t = current_thread;
    Value function = TRY_OR(-1, expect_type(self, &function_type)), closure = from_c(cells);
    if (!is_none(closure) && !is_tuple(closure)) {
        return status_to_c(raise_error(t, &system_error_type, "expected tuple for closure, got '%T'", closure));
    }
    watch_alert(self, VALUE_EMPTY);
    replace(&as_function(function)->closure, is_none(closure) ? VALUE_EMPTY : retain(closure));
    return 0;
}

API PyObject *PyMethod_New(PyObject *function, PyObject *self) {
    if (!self) return to_c(raise_bad_internal_call(current_thread));
    return to_c(bound_method_new(current_thread, kept_from_c(function), kept_from_c(self)));
}

API PyObject *PyWrapper_New(PyObject *descriptor, PyObject *self) {
    return to_c(descriptor_bind(current_thread, from_c(descriptor), from_c(self), self->type));
}

// Cells

API PyObject *PyCell_New(PyObject *value) { return to_c(cell_new(current_thread, kept_from_c(value))); }

API PyObject *PyCell_Get(PyObject *cell) {
    Value value = as_cell(TRY_OR(NULL, expect_type(cell, &cell_type)))->value;
    return is_empty(value) ? NULL : new_reference(value);
}

API int PyCell_Set(PyObject *cell, PyObject *value) {
    Value self = TRY_OR(-1, expect_type(cell, &cell_type));
    return status_to_c(attribute_set(current_thread, self, NAME(cell_contents), kept_from_c(value)));
}

// Generators

// A frame that PyFrame_New made has yet to run, so the generator starts in a new one that has the same variables.
static Value generator_from_frame(Thread *t, const FrameObject *object, int kind) {
    const Frame *model = object->frame;
    const Code *code = frame_code_of(model);
    if (!frame_object_owns_frame(object) || !(code->flags & kind) || code->free_count > 0) {
        return raise_error(t, &system_error_type,
                           "the frame must be new, and its code of that kind and with no closure");
    }
    TRY(stack_check(t, ""));
    Frame *frame = frame_push(t, code->routine);
    if (!frame) return VALUE_ERROR;
    frame->function = as_function(retain(value_of(model->function)));
    int parameter_count = code->argument_count + code->keyword_only_count +
                          __builtin_popcount(code->flags & (CODE_VARARGS | CODE_VARKEYWORDS));
    // Register code counts on every parameter having a value.
    for (int i = 0; i < parameter_count; i++) frame->registers[i] = retain_or_none(model->registers[i]);
    frame_unbind_from(frame, parameter_count);
    frame_link(t, frame);
    return interpret(t, frame, frame->ip, true);
}

// Steals the frame object. The names may be NULL.
static PyObject *make_generator(FrameObject *object, int kind, PyObject *name, PyObject *qualified_name) {
    OWNED Value stolen = value_of(object);
    Generator *generator =
        as_generator(TRY_OR(NULL, generator_from_frame(current_thread, AS(FrameObject, stolen), kind)));
    if (name) replace(&generator->name, retain(value_of(name)));
    if (qualified_name) replace(&generator->qualified_name, retain(value_of(qualified_name)));
    return &generator->header;
}

API PyObject *PyGen_New(FrameObject *frame) { return make_generator(frame, CODE_GENERATOR, NULL, NULL); }

API PyObject *PyGen_NewWithQualName(FrameObject *frame, PyObject *name, PyObject *qualified_name) {
    return make_generator(frame, CODE_GENERATOR, name, qualified_name);
}

API PyObject *PyCoro_New(FrameObject *frame, PyObject *name, PyObject *qualified_name) {
    return make_generator(frame, CODE_COROUTINE, name, qualified_name);
}

API PyObject *PyAsyncGen_New(FrameObject *frame, PyObject *name, PyObject *qualified_name) {
    return make_generator(frame, CODE_ASYNC_GENERATOR, name, qualified_name);
}

API PyObject *PyGen_GetCode(Generator *generator) { return new_reference(generator->code); }
API void _PyGen_Finalize(PyObject *generator) { generator_finalize(current_thread, value_of(generator)); }
API int _PyGen_SetStopIterationValue(PyObject *value) {
    status_to_c(raise_stop_iteration(current_thread, kept_from_c(value)));
    return error_matches(current_thread, &stop_iteration_type) ? 0 : -1;
}

// With no exception pending the value is None; any other than StopIteration stays pending.
API int _PyGen_FetchStopIterationValue(PyObject **result) {
    Thread *t = current_thread;
    if (error_is_pending(t) && !error_matches(t, &stop_iteration_type)) return -1;
    OWNED Value stop = error_take(t);
    *result = to_c(is_empty(stop) ? VALUE_NONE : retain_or_none(AS(StopIteration, stop)->value));
    return *result ? 0 : -1;
}
