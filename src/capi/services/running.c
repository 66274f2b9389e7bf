// Compiling and running source text and code objects.
#include "capi/services/services.h"
#include "compiler/compile.h"
#include "object/attribute.h"
#include "object/builtin_function.h"
#include "object/bytes.h"
#include "object/codec.h"
#include "object/dict.h"
#include "object/name.h"
#include "object/tuple.h"
#include "runtime/configuration.h"
#include "runtime/import.h"
#include "runtime/system.h"
#include "vm/eval.h"
#include "vm/frame.h"

enum { START_SINGLE = 256, START_FILE, START_EVAL, START_FUNCTION_TYPE = 345 };
enum { SOURCE_IS_UTF8 = 0x100, IGNORE_CODING = 0x800 };

// Compiling

static Value mode_name(Thread *t, int start) {
    switch (start) {
        case START_SINGLE: return NAME(single);
        case START_FILE: return NAME(exec);
        case START_EVAL: return NAME(eval);
        case START_FUNCTION_TYPE: return NAME(func_type);
        default: return raise_bad_internal_call(t);
    }
}

// The future statements that it finds are added to `flags`, which may be NULL.
static Value compile_text(Thread *t, const char *text, Value filename, int start, PyCompilerFlags *flags, int level) {
    int given = flags ? flags->flags : 0;
    OWNED Value source = TRY(given & IGNORE_CODING ? str_from_c(t, text) : bytes_from_c(t, text));
    OWNED Value compile = TRY(import_attribute(t, "builtins", NAME(compile)));
    Value options = small_int(given & ~(SOURCE_IS_UTF8 | IGNORE_CODING));
    Value code =
        TRY(CALL(t, compile, source, filename, TRY(mode_name(t, start)), options, VALUE_TRUE, small_int(level)));
    if (flags && is_code(code)) flags->flags |= as_code(code)->flags & FUTURE_MASK;
    return code;
}

API PyObject *Py_CompileStringObject(const char *text, PyObject *filename, int start, PyCompilerFlags *flags,
                                     int level) {
    return to_c(compile_text(current_thread, text, from_c(filename), start, flags, level));
}

API PyObject *Py_CompileStringExFlags(const char *text, const char *filename, int start, PyCompilerFlags *flags,
                                      int level) {
    OWNED Value name = TRY_OR(NULL, file_system_decode_c(current_thread, filename));
    return Py_CompileStringObject(text, as_object(name), start, flags, level);
}

API PyObject *Py_CompileStringFlags(const char *text, const char *filename, int start, PyCompilerFlags *flags) {
    return Py_CompileStringExFlags(text, filename, start, flags, -1);
}

API PyObject *Py_CompileString(const char *text, const char *filename, int start) {
    return Py_CompileStringFlags(text, filename, start, NULL);
}

API int PyEval_MergeCompilerFlags(PyCompilerFlags *flags) {
    Frame *frame = frame_at_depth(current_thread, 0);
    if (frame) flags->flags |= frame_code_of(frame)->flags & FUTURE_MASK;
    return flags->flags != 0;
}

// Code objects

static Value expect_globals(Thread *t, PyObject *globals) {
    return globals && is_dict(from_c(globals)) ? from_c(globals) : raise_bad_internal_call(t);
}

API PyObject *PyEval_EvalCode(PyObject *code, PyObject *globals, PyObject *locals) {
    Thread *t = current_thread;
    return to_c(eval_code(t, from_c(code), TRY_OR(NULL, expect_globals(t, globals)), from_c(locals), VALUE_EMPTY));
}

API PyObject *PyEval_EvalCodeEx(PyObject *code, PyObject *globals, PyObject *locals, PyObject *const *arguments,
                                int count, PyObject *const *keywords, int keyword_count, PyObject *const *defaults,
                                int default_count, PyObject *keyword_defaults, PyObject *closure) {
    Thread *t = current_thread;
    OWNED Value self = TRY_OR(NULL, function_new(t, from_c(code), TRY_OR(NULL, expect_globals(t, globals))));
    Function *function = as_function(self);
    function->defaults = TRY_OR(NULL, tuple_from_values(t, (const Value *)defaults, default_count));
    function->keyword_defaults = retain(from_c(keyword_defaults));
    function->closure = retain(from_c(closure));
    if (!(as_code(function->code)->flags & CODE_OPTIMIZED) && count + keyword_count == 0) {
        return to_c(eval_class_body(t, self, from_c(locals ? locals : globals)));
    }
    OWNED Value positional = TRY_OR(NULL, tuple_from_values(t, (const Value *)arguments, count));
    const Value *pairs = (const Value *)keywords;
    OWNED Value named = TRY_OR(NULL, pairs ? dict_from_pairs(t, pairs, pairs + 1, 2, keyword_count) : VALUE_EMPTY);
    return to_c(call_unpacking(t, self, positional, named));
}

// Only a frame that PyFrame_New made has yet to run, and it has no variables set; so its code runs in a new one.
API PyObject *PyEval_EvalFrameEx(FrameObject *object, int raises) {
    if (raises) return NULL;
    if (!frame_object_owns_frame(object)) return to_c(raise_bad_internal_call(current_thread));
    const Frame *frame = object->frame;
    return to_c(eval_code(current_thread, frame_code(frame), frame_globals(frame), frame->locals, VALUE_EMPTY));
}

API PyObject *PyEval_EvalFrame(FrameObject *object) { return PyEval_EvalFrameEx(object, false); }

API const char *PyEval_GetFuncName(PyObject *callable) {
    Value function = value_of(callable);
    while (is_bound_method(function)) function = AS(BoundMethod, function)->function;
    if (is_function(function)) return str_utf8(current_thread, as_function(function)->name, NULL);
    if (!is_instance_of(function, &builtin_function_type)) return type_name_of(function);
    OWNED Value name = TRY_OR(NULL, attribute_get(current_thread, function, NAME(__name__)));
    return str_utf8(current_thread, TRY_OR(NULL, str_intern(current_thread, name)), NULL);
}

API const char *PyEval_GetFuncDesc(PyObject *callable) {
    Value v = value_of(callable);
    return is_bound_method(v) || is_function(v) || is_instance_of(v, &builtin_function_type) ? "()" : " object";
}

// Text and files

static Value run_text(Thread *t, const char *text, const char *filename, int start, Value globals, Value locals,
                      PyCompilerFlags *flags) {
    OWNED Value name = TRY(file_system_decode_c(t, filename));
    OWNED Value code = TRY(compile_text(t, text, name, start, flags, -1));
    TRY(expect_type(as_object(code), &code_type));
    TRY(AUDIT(t, "exec", code));
    TRY_DISCARD(dict_set_default(t, TRY(expect_globals(t, as_object(globals))), NAME(__builtins__), builtins_dict));
    return eval_code(t, code, globals, locals, VALUE_EMPTY);
}

API PyObject *PyRun_StringFlags(const char *text, int start, PyObject *globals, PyObject *locals,
                                PyCompilerFlags *flags) {
    return to_c(run_text(current_thread, text, "<string>", start, value_of(globals), from_c(locals), flags));
}

API PyObject *PyRun_String(const char *text, int start, PyObject *globals, PyObject *locals) {
    return PyRun_StringFlags(text, start, globals, locals, NULL);
}

Value read_c_file(Thread *t, FILE *file, Buffer *contents) {
    while (!feof(file)) {
        if (!buffer_reserve(contents, BUFSIZ)) return raise_memory_error(t);
        contents->length += fread(contents->data + contents->length, 1, BUFSIZ, file);
        if (ferror(file)) return raise_os_error(t, VALUE_EMPTY, VALUE_EMPTY);
    }
    return VALUE_NONE;
}

API PyObject *PyRun_FileExFlags(FILE *file, const char *filename, int start, PyObject *globals, PyObject *locals,
                                int closes, PyCompilerFlags *flags) {
    Thread *t = current_thread;
    SCOPED_BUFFER Buffer contents = {0};
    Value outcome = read_c_file(t, file, &contents);
    if (closes) fclose(file);
    TRY_OR(NULL, outcome);
    return to_c(run_text(t, buffer_text(&contents), filename, start, value_of(globals), from_c(locals), flags));
}

API PyObject *PyRun_FileEx(FILE *file, const char *filename, int start, PyObject *globals, PyObject *locals,
                           int closes) {
    return PyRun_FileExFlags(file, filename, start, globals, locals, closes, NULL);
}

API PyObject *PyRun_FileFlags(FILE *file, const char *filename, int start, PyObject *globals, PyObject *locals,
                              PyCompilerFlags *flags) {
    return PyRun_FileExFlags(file, filename, start, globals, locals, false, flags);
}

API PyObject *PyRun_File(FILE *file, const char *filename, int start, PyObject *globals, PyObject *locals) {
    return PyRun_FileExFlags(file, filename, start, globals, locals, false, NULL);
}

// These run in __main__, and show whatever is raised.

static PyObject *main_namespace(void) {
    OWNED Value module = TRY_OR(NULL, import_add_module(current_thread, NAME(__main__)));
    return as_object(module_dict(module));
}

static int report(PyObject *result) {
    if (!result) PyErr_Print();
    release(value_of(result));
    return result ? 0 : -1;
}

API int PyRun_SimpleStringFlags(const char *text, PyCompilerFlags *flags) {
    PyObject *globals = main_namespace();
    return globals ? report(PyRun_StringFlags(text, START_FILE, globals, globals, flags)) : -1;
}

API int PyRun_SimpleString(const char *text) { return PyRun_SimpleStringFlags(text, NULL); }

int PyRun_SimpleFileExFlags(FILE *file, const char *filename, int closes, PyCompilerFlags *flags) {
    Thread *t = current_thread;
    HELD PyObject *globals = as_object(retain(value_of(main_namespace())));
    if (!globals) return -1;
    bool is_named = !is_empty(dict_find_name(value_of(globals), NAME(__file__)));
    if (!is_named) TRY_OR(-1, dict_set_owned(t, value_of(globals), "__file__", file_system_decode_c(t, filename)));
    int status = report(PyRun_FileExFlags(file, filename, START_FILE, globals, globals, closes, flags));
    if (!is_named) release(TRY_OR(-1, dict_pop(t, value_of(globals), NAME(__file__))));
    return status;
}

API int PyRun_SimpleFileEx(FILE *file, const char *filename, int closes) {
    return PyRun_SimpleFileExFlags(file, filename, closes, NULL);
}
API int PyRun_SimpleFile(FILE *file, const char *filename) {
    return PyRun_SimpleFileExFlags(file, filename, false, NULL);
}
