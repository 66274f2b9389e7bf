// Raising, examining and reporting the pending exception, and the one being handled. Cython reads both straight from
// the thread, so whatever is put there is exposed.
#include <errno.h>
#include <stdlib.h>

#include "capi/values/values.h"
#include "object/attribute.h"
#include "object/codec.h"
#include "object/exception.h"
#include "object/name.h"
#include "object/tuple.h"
#include "object/upcalls.h"
#include "runtime/display.h"
#include "runtime/lifecycle.h"

// Raising

static Value instantiate(Thread *t, Value type, Value value) {
    if (!is_exception_class(type)) {
        return raise_error(t, &system_error_type, "_PyErr_SetObject: exception %R is not a BaseException subclass",
                           type);
    }
    if (!is_given(value)) return exception_new(t, as_type(type), NULL, 0);
    if (is_exception(value) && is_instance_of(value, as_type(type))) return retain(value);
    if (is_tuple(value)) return exception_new(t, as_type(type), tuple_items(value), tuple_length(value));
    return exception_new(t, as_type(type), &value, 1);
}

Value raise_class_with(Thread *t, Value type, Value value) {
    OWNED Value superseded = error_take(t);
    OWNED Value exception = TRY(instantiate(t, type, value));
    return raise_instance(t, exception);
}

API void PyErr_SetObject(PyObject *type, PyObject *value) {
    status_to_c(raise_class_with(current_thread, value_of(type), from_c(value)));
}

API void PyErr_SetNone(PyObject *type) { PyErr_SetObject(type, NULL); }

// Consumes `message`, and passes on an error.
static PyObject *raise_message(PyObject *type, Value message) {
    OWNED Value text = TRY_OR(NULL, message);
    return to_c(raise_class_with(current_thread, value_of(type), text));
}

API void PyErr_SetString(PyObject *type, const char *message) {
    raise_message(type, str_from_c(current_thread, message));
}

API PyObject *PyErr_FormatV(PyObject *type, const char *format, va_list arguments) {
    OWNED Value superseded = error_take(current_thread);
    return raise_message(type, str_vformat(current_thread, format, arguments));
}

API PyObject *PyErr_Format(PyObject *type, const char *format, ...) {
    return WITH_REST(format, PyErr_FormatV(type, format, rest));
}

API PyObject *_PyErr_FormatFromCause(PyObject *type, const char *format, ...) {
    Thread *t = current_thread;
    OWNED Value cause = error_take(t);
    WITH_REST(format, PyErr_FormatV(type, format, rest));
    if (is_empty(cause)) return NULL;
    exception_set_cause(t->exception, cause);
    return to_c(error_chain(t, take(&cause)));
}

API void _PyErr_SetKeyError(PyObject *key) { status_to_c(raise_with(current_thread, &key_error_type, from_c(key))); }
API PyObject *PyErr_NoMemory(void) { return to_c(raise_memory_error(current_thread)); }

API int PyErr_BadArgument(void) {
    status_to_c(raise_unsuitable_argument(current_thread));
    return 0;
}

API void PyErr_BadInternalCall(void) { status_to_c(raise_bad_internal_call(current_thread)); }

API void _PyErr_BadInternalCall(const char *file, int line) {
    status_to_c(
        raise_error(current_thread, &system_error_type, "%s:%d: bad argument to internal function", file, line));
}

API PyObject *PyErr_SetFromErrnoWithFilenameObjects(Type *type, PyObject *filename, PyObject *second_filename) {
    return to_c(raise_errno_as(current_thread, type, from_c(filename), from_c(second_filename)));
}

API PyObject *PyErr_SetFromErrnoWithFilenameObject(Type *type, PyObject *filename) {
    return PyErr_SetFromErrnoWithFilenameObjects(type, filename, NULL);
}

API PyObject *PyErr_SetFromErrno(Type *type) { return PyErr_SetFromErrnoWithFilenameObjects(type, NULL, NULL); }

API PyObject *PyErr_SetFromErrnoWithFilename(Type *type, const char *path) {
    int number = errno;
    OWNED Value filename = path ? TRY_OR(NULL, file_system_decode_c(current_thread, path)) : VALUE_EMPTY;
    errno = number;
    return PyErr_SetFromErrnoWithFilenameObject(type, as_object(filename));
}

API PyObject *PyErr_SetImportErrorSubclass(PyObject *type, PyObject *message, PyObject *name, PyObject *path) {
    Thread *t = current_thread;
    if (is_false(TRY_OR(NULL, subclass_check(t, value_of(type), value_of(&import_error_type))))) {
        return to_c(raise_error(t, &type_error_type, "expected a subclass of ImportError"));
    }
    if (!message) return to_c(raise_error(t, &type_error_type, "expected a message argument"));
    return to_c(raise_import_error(t, (Type *)type, from_c(message), from_c(name), from_c(path), VALUE_EMPTY));
}

API PyObject *PyErr_SetImportError(PyObject *message, PyObject *name, PyObject *path) {
    return PyErr_SetImportErrorSubclass(&import_error_type.header, message, name, path);
}

// The pending exception

API PyObject *PyErr_Occurred(void) {
    const Object *exception = as_object(current_thread->exception);
    return exception ? &exception->type->header : NULL;
}

API void PyErr_Clear(void) { error_clear(current_thread); }

API int PyErr_GivenExceptionMatches(PyObject *exception, PyObject *classes) {
    return exception && classes && exception_matches(value_of(exception), value_of(classes));
}

API int PyErr_ExceptionMatches(PyObject *classes) { return PyErr_GivenExceptionMatches(PyErr_Occurred(), classes); }
API PyObject *PyErr_GetRaisedException(void) { return to_c(error_take(current_thread)); }
API void PyErr_SetRaisedException(PyObject *stolen) { error_restore(current_thread, value_of(stolen)); }

API void _PyErr_ChainExceptions1(PyObject *stolen) {
    if (stolen) error_chain(current_thread, value_of(stolen));
}

// The older form of an exception, as three references. It consumes `exception`, which may be NULL.
ALWAYS_INLINE void spread(PyObject *exception, PyObject **type, PyObject **value, PyObject **traceback) {
    *value = exception;
    *type = exception ? new_reference(value_of(exception->type)) : NULL;
    *traceback = exception ? new_reference(((Exception *)exception)->traceback) : NULL;
}

API void PyErr_Fetch(PyObject **type, PyObject **value, PyObject **traceback) {
    spread(error_is_pending(current_thread) ? PyErr_GetRaisedException() : NULL, type, value, traceback);
}

API void PyErr_Restore(PyObject *stolen_type, PyObject *stolen_value, PyObject *stolen_traceback) {
    Thread *t = current_thread;
    if (!stolen_type && !stolen_value && !stolen_traceback && !error_is_pending(t)) return;
    OWNED Value type = value_of(stolen_type);
    OWNED Value value = value_of(stolen_value);
    OWNED Value traceback = value_of(stolen_traceback);
    error_clear(t);
    if (is_empty(type)) return;
    if (is_given(traceback) && !has_type(traceback, &traceback_type)) {
        status_to_c(raise_error(t, &type_error_type, "traceback must be a Traceback or None"));
        return;
    }
    Exception *exception = (Exception *)to_c(instantiate(t, type, value));
    if (!exception) return;
    replace(&exception->traceback, is_given(traceback) ? take(&traceback) : VALUE_EMPTY);
    error_restore(t, value_of(exception));
}

API void PyErr_NormalizeException(PyObject **type, PyObject **value, PyObject **traceback) {
    if (!*type || !is_exception_class(value_of(*type))) return;
    Thread *t = current_thread;
    Value pending = error_take(t);
    Value exception = instantiate(t, value_of(*type), value_of(*value));
    if (is_error(exception)) exception = error_take(t);
    replace((Value *)type, value_of(new_reference(value_of(type_of(exception)))));
    replace((Value *)value, value_of(to_c(exception)));
    error_restore(t, pending);
}

API void _PyErr_ChainExceptions(PyObject *type, PyObject *value, PyObject *traceback) {
    if (!type) return;
    Value later = error_take(current_thread);
    PyErr_Restore(type, value, traceback);
    Value earlier = error_take(current_thread);
    error_restore(current_thread, later);
    error_chain(current_thread, earlier);
}

// The exception being handled

API PyObject *PyErr_GetHandledException(void) { return new_reference(error_being_handled(current_thread)); }

API void PyErr_SetHandledException(PyObject *exception) {
    replace(&current_thread->handled->exception, retain(value_of(exception)));
}

API void PyErr_GetExcInfo(PyObject **type, PyObject **value, PyObject **traceback) {
    PyObject *exception = PyErr_GetHandledException();
    spread(exception, type, value, traceback);
    if (!*type) *type = &none_object;
    if (!*traceback) *traceback = &none_object;
}

API void PyErr_SetExcInfo(PyObject *stolen_type, PyObject *stolen_value, PyObject *stolen_traceback) {
    replace(&current_thread->handled->exception, value_of(stolen_value));
    release(value_of(stolen_type));
    release(value_of(stolen_traceback));
}

API HandledException *_PyErr_GetTopmostException(Thread *t) {
    HandledException *link = t->handled;
    while (!is_given(link->exception) && link->previous) link = link->previous;
    lend(&link->exception);
    return link;
}

// Places in source files

static Value set_or_none(Thread *t, Value exception, Value name, int number) {
    return attribute_set(t, exception, name, number < 0 ? VALUE_NONE : small_int(number));
}

API PyObject *PyErr_ProgramTextObject(PyObject *filename, int line) {
    Thread *t = current_thread;
    if (!filename || line <= 0) return NULL;
    OWNED Value get_line = import_attribute(t, "linecache", NAME(getline));
    OWNED Value text = is_error(get_line) ? VALUE_ERROR : CALL(t, get_line, value_of(filename), small_int(line));
    if (is_error(text)) error_clear(t);
    return !is_error(text) && is_str(text) && str_length(text) > 0 ? to_c(take(&text)) : NULL;
}

API PyObject *PyErr_ProgramText(const char *path, int line) {
    if (!path) return NULL;
    OWNED Value filename = TRY_OR(NULL, file_system_decode_c(current_thread, path));
    return PyErr_ProgramTextObject(as_object(filename), line);
}

typedef struct {
    PyObject *filename;
    int line, column, end_line, end_column;
} Place;

static Value add_place(Thread *t, Value exception, Place place) {
    TRY(attribute_set(t, exception, NAME(lineno), small_int(place.line)));
    TRY(set_or_none(t, exception, NAME(offset), place.column));
    TRY(set_or_none(t, exception, NAME(end_lineno), place.end_line));
    TRY(set_or_none(t, exception, NAME(end_offset), place.end_column));
    if (place.filename) TRY(attribute_set(t, exception, NAME(filename), value_of(place.filename)));
    HELD PyObject *text = PyErr_ProgramTextObject(place.filename, place.line);
    if (text) TRY(attribute_set(t, exception, NAME(text), value_of(text)));
    if (is_instance_of(exception, &syntax_error_type)) return VALUE_NONE;
    // With these two, an exception of any class is shown as a SyntaxError is.
    OWNED Value message = TRY(attribute_find(t, exception, NAME(msg)));
    if (is_empty(message)) message = TRY(str_of(t, exception));
    TRY(attribute_set(t, exception, NAME(msg), message));
    return attribute_set(t, exception, NAME(print_file_and_line), VALUE_NONE);
}

API void PyErr_RangedSyntaxLocationObject(PyObject *filename, int line, int column, int end_line, int end_column) {
    Value exception = error_take(current_thread);
    if (!is_empty(exception)) {
        add_place(current_thread, exception, (Place){filename, line, column, end_line, end_column});
    }
    error_restore(current_thread, exception);
}

API void PyErr_SyntaxLocationObject(PyObject *filename, int line, int column) {
    PyErr_RangedSyntaxLocationObject(filename, line, column, line, -1);
}

API void PyErr_SyntaxLocationEx(const char *path, int line, int column) {
    Value pending = error_take(current_thread);
    OWNED Value filename = path ? file_system_decode_c(current_thread, path) : VALUE_EMPTY;
    error_restore(current_thread, pending);
    PyErr_SyntaxLocationObject(is_error(filename) ? NULL : as_object(filename), line, column);
}

API void PyErr_SyntaxLocation(const char *path, int line) { PyErr_SyntaxLocationEx(path, line, -1); }

// Reporting

API void _PyErr_WriteUnraisableMsg(const char *where, PyObject *object) {
    if (error_is_pending(current_thread)) report_unraisable(current_thread, where, from_c(object));
}

API void PyErr_WriteUnraisable(PyObject *object) { _PyErr_WriteUnraisableMsg(NULL, object); }

API void PyErr_DisplayException(PyObject *exception) {
    exception_display_on_stderr(current_thread, value_of(exception));
}

API void PyErr_Display(PyObject *type, PyObject *exception, PyObject *traceback) {
    bool lacks_traceback = is_exception(value_of(exception)) && is_empty(((Exception *)exception)->traceback);
    if (lacks_traceback && traceback && traceback->type == &traceback_type) {
        ((Exception *)exception)->traceback = retain(value_of(traceback));
    }
    PyErr_DisplayException(exception);
}

API void PyErr_PrintEx(int remembers) {
    Thread *t = current_thread;
    if (error_is_pending(t) && !error_matches(t, &system_exit_type)) report_uncaught(t, remembers);
    if (!error_matches(t, &system_exit_type)) return;
    int status = take_exit_status(t);
    runtime_finalize(t, true);
    exit(status);
}

API void PyErr_Print(void) { PyErr_PrintEx(true); }
