// Exception classes, and the fields of their instances.
#include "capi/values/values.h"
#include "object/bytes.h"
#include "object/codec/recovery.h"
#include "object/dict.h"
#include "object/exception.h"
#include "object/name.h"
#include "object/tuple.h"

#define PUBLIC_CLASS(name, type) API PyObject *PyExc_##name = &(type).header
PUBLIC_CLASS(BaseException, base_exception_type);
PUBLIC_CLASS(BaseExceptionGroup, base_exception_group_type);
PUBLIC_CLASS(GeneratorExit, generator_exit_type);
PUBLIC_CLASS(KeyboardInterrupt, keyboard_interrupt_type);
PUBLIC_CLASS(SystemExit, system_exit_type);
PUBLIC_CLASS(Exception, exception_type);
PUBLIC_CLASS(ArithmeticError, arithmetic_error_type);
PUBLIC_CLASS(FloatingPointError, floating_point_error_type);
PUBLIC_CLASS(OverflowError, overflow_error_type);
PUBLIC_CLASS(ZeroDivisionError, zero_division_error_type);
PUBLIC_CLASS(AssertionError, assertion_error_type);
PUBLIC_CLASS(AttributeError, attribute_error_type);
PUBLIC_CLASS(BufferError, buffer_error_type);
PUBLIC_CLASS(EOFError, eof_error_type);
PUBLIC_CLASS(ImportError, import_error_type);
PUBLIC_CLASS(ModuleNotFoundError, module_not_found_error_type);
PUBLIC_CLASS(LookupError, lookup_error_type);
PUBLIC_CLASS(IndexError, index_error_type);
PUBLIC_CLASS(KeyError, key_error_type);
PUBLIC_CLASS(MemoryError, memory_error_type);
PUBLIC_CLASS(NameError, name_error_type);
PUBLIC_CLASS(UnboundLocalError, unbound_local_error_type);
PUBLIC_CLASS(OSError, os_error_type);
PUBLIC_CLASS(BlockingIOError, blocking_io_error_type);
PUBLIC_CLASS(ChildProcessError, child_process_error_type);
PUBLIC_CLASS(ConnectionError, connection_error_type);
PUBLIC_CLASS(BrokenPipeError, broken_pipe_error_type);
PUBLIC_CLASS(ConnectionAbortedError, connection_aborted_error_type);
PUBLIC_CLASS(ConnectionRefusedError, connection_refused_error_type);
PUBLIC_CLASS(ConnectionResetError, connection_reset_error_type);
PUBLIC_CLASS(FileExistsError, file_exists_error_type);
PUBLIC_CLASS(FileNotFoundError, file_not_found_error_type);
PUBLIC_CLASS(InterruptedError, interrupted_error_type);
PUBLIC_CLASS(IsADirectoryError, is_a_directory_error_type);
PUBLIC_CLASS(NotADirectoryError, not_a_directory_error_type);
PUBLIC_CLASS(PermissionError, permission_error_type);
PUBLIC_CLASS(ProcessLookupError, process_lookup_error_type);
PUBLIC_CLASS(TimeoutError, timeout_error_type);
PUBLIC_CLASS(ReferenceError, reference_error_type);
PUBLIC_CLASS(RuntimeError, runtime_error_type);
PUBLIC_CLASS(NotImplementedError, not_implemented_error_type);
PUBLIC_CLASS(RecursionError, recursion_error_type);
PUBLIC_CLASS(StopAsyncIteration, stop_async_iteration_type);
PUBLIC_CLASS(StopIteration, stop_iteration_type);
PUBLIC_CLASS(SyntaxError, syntax_error_type);
PUBLIC_CLASS(IndentationError, indentation_error_type);
PUBLIC_CLASS(TabError, tab_error_type);
PUBLIC_CLASS(SystemError, system_error_type);
PUBLIC_CLASS(TypeError, type_error_type);
PUBLIC_CLASS(ValueError, value_error_type);
PUBLIC_CLASS(UnicodeError, unicode_error_type);
PUBLIC_CLASS(UnicodeDecodeError, unicode_decode_error_type);
PUBLIC_CLASS(UnicodeEncodeError, unicode_encode_error_type);
PUBLIC_CLASS(UnicodeTranslateError, unicode_translate_error_type);
PUBLIC_CLASS(Warning, warning_type);
PUBLIC_CLASS(BytesWarning, bytes_warning_type);
PUBLIC_CLASS(DeprecationWarning, deprecation_warning_type);
PUBLIC_CLASS(EncodingWarning, encoding_warning_type);
PUBLIC_CLASS(FutureWarning, future_warning_type);
PUBLIC_CLASS(ImportWarning, import_warning_type);
PUBLIC_CLASS(PendingDeprecationWarning, pending_deprecation_warning_type);
PUBLIC_CLASS(ResourceWarning, resource_warning_type);
PUBLIC_CLASS(RuntimeWarning, runtime_warning_type);
PUBLIC_CLASS(SyntaxWarning, syntax_warning_type);
PUBLIC_CLASS(UnicodeWarning, unicode_warning_type);
PUBLIC_CLASS(UserWarning, user_warning_type);
PUBLIC_CLASS(EnvironmentError, os_error_type);
PUBLIC_CLASS(IOError, os_error_type);

// Making classes

API PyObject *PyErr_NewExceptionWithDoc(const char *name, const char *doc, PyObject *base, PyObject *dict) {
    Thread *t = current_thread;
    const char *dot = strrchr(name, '.');
    if (!dot) return to_c(raise_error(t, &system_error_type, "PyErr_NewException: name must be module.class"));
    OWNED Value namespace = dict ? retain(value_of(dict)) : TRY_OR(NULL, dict_new(t));
    if (doc) TRY_OR(NULL, dict_set_owned(t, namespace, "__doc__", str_from_c(t, doc)));
    if (is_empty(dict_find_name(namespace, NAME(__module__)))) {
        TRY_OR(NULL, dict_set_owned(t, namespace, "__module__", str_from_utf8(t, name, dot - name)));
    }
    Value given = value_of(base ? base : PyExc_Exception);
    OWNED Value bases = is_tuple(given) ? retain(given) : TRY_OR(NULL, TUPLE(t, given));
    return to_c(class_new(t, dot + 1, bases, namespace));
}

API PyObject *PyErr_NewException(const char *name, PyObject *base, PyObject *dict) {
    return PyErr_NewExceptionWithDoc(name, NULL, base, dict);
}

API const char *PyExceptionClass_Name(Type *type) { return type->name; }

// Any exception

API PyObject *PyException_GetArgs(Exception *exception) { return new_reference(exception->args); }
API PyObject *PyException_GetCause(Exception *exception) { return new_reference(exception->cause); }
API PyObject *PyException_GetContext(Exception *exception) { return new_reference(exception->context); }
API PyObject *PyException_GetTraceback(Exception *exception) { return new_reference(exception->traceback); }

API void PyException_SetArgs(Exception *exception, PyObject *tuple) {
    replace(&exception->args, retain(value_of(tuple)));
}

API void PyException_SetContext(Exception *exception, PyObject *stolen) {
    replace(&exception->context, is_given(value_of(stolen)) ? value_of(stolen) : VALUE_EMPTY);
}

API void PyException_SetCause(Exception *exception, PyObject *stolen) {
    OWNED Value cause = stolen ? value_of(stolen) : VALUE_NONE;
    exception_set_cause(value_of(exception), cause);
}

API int PyException_SetTraceback(Exception *exception, PyObject *traceback) {
    Value given = value_of(traceback);
    if (traceback && (is_none(given) || traceback->type == &traceback_type)) {
        replace(&exception->traceback, is_none(given) ? VALUE_EMPTY : retain(given));
        return 0;
    }
    return status_to_c(raise_error(current_thread, &type_error_type, "__traceback__ must be a traceback or None"));
}

API int _PyException_AddNote(PyObject *exception, PyObject *note) {
    return status_to_c(exception_add_note(current_thread, value_of(exception), value_of(note)));
}

API PyObject *PyUnstable_Exc_PrepReraiseStar(PyObject *original, PyObject *raised) {
    Thread *t = current_thread;
    if (!original || !is_exception(value_of(original))) {
        return to_c(raise_error(t, &type_error_type, "orig must be an exception instance"));
    }
    if (!raised || !has_type_flag(value_of(raised), TYPE_LIST_SUBCLASS)) {
        return to_c(raise_error(t, &type_error_type, "excs must be a list of exception instances"));
    }
    return to_c(exception_group_prepare_reraise(t, value_of(original), value_of(raised)));
}

// Unicode errors

API PyObject *PyUnicodeDecodeError_Create(const char *encoding, const char *data, Py_ssize_t size, Py_ssize_t start,
                                          Py_ssize_t end, const char *reason) {
    Thread *t = current_thread;
    OWNED Value arguments = TRY_OR(NULL, TUPLE_OWNED(t, str_from_c(t, encoding), bytes_from(t, data, size),
                                                     int_from(t, start), int_from(t, end), str_from_c(t, reason)));
    return to_c(call_unpacking(t, value_of(&unicode_decode_error_type), arguments, VALUE_EMPTY));
}

static PyObject *get_text(Value field, const char *name) {
    if (!is_empty(field) && is_str(field)) return new_reference(field);
    const char *complaint = is_empty(field) ? "%s attribute not set" : "%s attribute must be unicode";
    return to_c(raise_error(current_thread, &type_error_type, complaint, name));
}

API PyObject *PyUnicodeEncodeError_GetEncoding(UnicodeError *error) { return get_text(error->encoding, "encoding"); }
API PyObject *PyUnicodeEncodeError_GetReason(UnicodeError *error) { return get_text(error->reason, "reason"); }

API PyObject *PyUnicodeEncodeError_GetObject(UnicodeError *error) {
    return new_reference(codec_error_object(current_thread, value_of(error)));
}

API int PyUnicodeEncodeError_GetStart(UnicodeError *error, Py_ssize_t *start) {
    Value object = TRY_OR(-1, codec_error_object(current_thread, value_of(error)));
    *start = MAX(MIN(error->start, AS(PyVarObject, object)->ob_size - 1), 0);
    return 0;
}

API int PyUnicodeEncodeError_GetEnd(UnicodeError *error, Py_ssize_t *end) {
    Value object = TRY_OR(-1, codec_error_object(current_thread, value_of(error)));
    *end = MIN(MAX(error->end, 1), AS(PyVarObject, object)->ob_size);
    return 0;
}

API int PyUnicodeEncodeError_SetStart(UnicodeError *error, Py_ssize_t start) {
    error->start = start;
    return 0;
}

API int PyUnicodeEncodeError_SetEnd(UnicodeError *error, Py_ssize_t end) {
    error->end = end;
    return 0;
}

API int PyUnicodeEncodeError_SetReason(UnicodeError *error, const char *reason) {
    replace(&error->reason, TRY_OR(-1, str_from_c(current_thread, reason)));
    return 0;
}

// The three classes have one layout.
#define SHARED_ACCESSOR(name)                                            \
    API_ALIAS(PyUnicodeDecodeError_##name, PyUnicodeEncodeError_##name); \
    API_ALIAS(PyUnicodeTranslateError_##name, PyUnicodeEncodeError_##name)
SHARED_ACCESSOR(GetObject);
SHARED_ACCESSOR(GetReason);
SHARED_ACCESSOR(GetStart);
SHARED_ACCESSOR(GetEnd);
SHARED_ACCESSOR(SetStart);
SHARED_ACCESSOR(SetEnd);
SHARED_ACCESSOR(SetReason);
API_ALIAS(PyUnicodeDecodeError_GetEncoding, PyUnicodeEncodeError_GetEncoding);
