// File objects, paths and the marshal format.
#include <unistd.h>

#include "capi/services/services.h"
#include "compiler/marshal.h"
#include "modules/posix/path.h"
#include "modules/posix/system_call.h"
#include "object/bytes.h"
#include "object/codec.h"
#include "object/name.h"
#include "object/tuple.h"
#include "object/upcalls.h"
#include "runtime/system.h"

API PyObject *PyOS_FSPath(PyObject *path) { return to_c(fspath(current_thread, from_c(path))); }

API int PyObject_AsFileDescriptor(PyObject *file) {
    int descriptor = -1;
    TRY_OR(-1, descriptor_of(current_thread, from_c(file), &descriptor));
    return descriptor;
}

API PyObject *PyFile_FromFd(int descriptor, const char *name, const char *mode, int buffering, const char *encoding,
                            const char *errors, const char *newline, int closes) {
    Thread *t = current_thread;
    OWNED Value open = TRY_OR(NULL, import_attribute(t, "_io", NAME(open)));
    OWNED Value arguments =
        TRY_OR(NULL, TUPLE_OWNED(t, small_int(descriptor), str_from_c(t, mode), small_int(buffering),
                                 str_from_c_or_none(t, encoding), str_from_c_or_none(t, errors),
                                 str_from_c_or_none(t, newline), bool_from(closes)));
    return to_c(call_unpacking(t, open, arguments, VALUE_EMPTY));
}

static PyObject *(*open_code_hook)(PyObject *path, void *argument);
static void *open_code_argument;

API int PyFile_SetOpenCodeHook(PyObject *(*hook)(PyObject *, void *), void *argument) {
    Thread *t = current_thread;
    if (t && audit_is_active) TRY_OR(-1, audit_event(t, "setopencodehook", NULL, 0));
    if (open_code_hook) {
        return t ? status_to_c(raise_error(t, &system_error_type, "failed to change existing open_code hook")) : -1;
    }
    open_code_hook = hook;
    open_code_argument = argument;
    return 0;
}

Value foreign_open_code(Thread *t, Value path) {
    if (LIKELY(!open_code_hook)) return VALUE_EMPTY;
    TRY(boundary_open(t));
    return result_from_c(t, open_code_hook(as_object(path), open_code_argument));
}

API PyObject *PyFile_OpenCodeObject(PyObject *path) {
    OWNED Value open = TRY_OR(NULL, import_attribute(current_thread, "_io", NAME(open_code)));
    return to_c(CALL(current_thread, open, from_c(path)));
}

API PyObject *PyFile_OpenCode(const char *path) {
    OWNED Value text = TRY_OR(NULL, str_from_c(current_thread, path));
    return PyFile_OpenCodeObject(as_object(text));
}

static Value without_line_ending(Thread *t, Value line) {
    ssize_t length = is_str(line) ? str_length(line) : bytes_length(line);
    if (length == 0) return raise_error(t, &eof_error_type, "EOF when reading a line");
    if (is_str(line)) return str_slice(t, line, 0, length - (str_char_at(line, length - 1) == '\n'));
    return bytes_from(t, bytes_data(line), length - (bytes_data(line)[length - 1] == '\n'));
}

// A negative `limit` asks for a whole line without its ending, as input() does.
API PyObject *PyFile_GetLine(PyObject *file, int limit) {
    Thread *t = current_thread;
    if (!file) return to_c(raise_bad_internal_call(t));
    Value arguments[] = {from_c(file), small_int(limit)};
    OWNED Value line = TRY_OR(NULL, call_method_vector(t, NAME(readline), arguments, limit > 0 ? 2 : 1));
    if (!is_str(line) && !is_bytes(line)) {
        return to_c(raise_error(t, &type_error_type, "object.readline() returned non-string"));
    }
    return to_c(limit < 0 ? without_line_ending(t, line) : take(&line));
}

enum { PRINT_RAW = 1 };

API int PyFile_WriteObject(PyObject *object, PyObject *file, int flags) {
    Thread *t = current_thread;
    if (!file) return status_to_c(raise_error(t, &type_error_type, "writeobject with NULL file"));
    UnaryFunction *describe = flags & PRINT_RAW ? str_of : repr_of;
    OWNED Value text = TRY_OR(-1, object ? describe(t, from_c(object)) : str_from_c(t, "<NULL>"));
    return status_to_c(CALL_METHOD(t, from_c(file), NAME(write), text));
}

API int PyFile_WriteString(const char *string, PyObject *file) {
    Thread *t = current_thread;
    if (error_is_pending(t)) return -1;
    if (!file) return status_to_c(raise_error(t, &system_error_type, "null file for PyFile_WriteString"));
    OWNED Value text = TRY_OR(-1, str_from_c(t, string));
    return PyFile_WriteObject(as_object(text), file, PRINT_RAW);
}

API void _PyObject_Dump(PyObject *object) {
    Thread *t = current_thread;
    Value v = value_of(object);
    if (!object) stderr_write(t, "<object at NULL>\n");
    if (object) {
        stderr_write(t, "object address  : %p\nobject refcount : %zd\nobject type name: %T\nobject repr     : %R\n",
                     object, object->count, v, v);
    }
}

// A file that writes straight to standard output or error, for a host that has no io module yet.

typedef struct {
    Object header;
    int descriptor;
} Printer;

static Value printer_write(Thread *t, Value self, const Arg *args) {
    OWNED Value bytes = TRY(str_to_utf8(t, args[0].value, "backslashreplace"));
    return small_int(TRY_BLOCKING(t, write(AS(Printer, self)->descriptor, bytes_data(bytes), bytes_length(bytes))));
}

static Value printer_do_nothing(Thread *t, Value self, const Arg *args) { return VALUE_NONE; }
static Value printer_fileno(Thread *t, Value self, const Arg *args) { return small_int(AS(Printer, self)->descriptor); }
static Value printer_isatty(Thread *t, Value self, const Arg *args) {
    return bool_from(isatty(AS(Printer, self)->descriptor));
}
static Value printer_get_closed(Thread *t, Value self) { return VALUE_FALSE; }
static Value printer_get_encoding(Thread *t, Value self) { return VALUE_NONE; }
static Value printer_get_mode(Thread *t, Value self) { return NAME(w); }

static Value printer_repr(Thread *t, Value self) {
    return str_format(t, "<stdprinter(fd=%d) object at %p>", AS(Printer, self)->descriptor, as_object(self));
}

static const Method printer_methods[] = {
    {"write($self, text: str, /)", printer_write}, {"flush($self, /)", printer_do_nothing},
    {"close($self, /)", printer_do_nothing},       {"fileno($self, /)", printer_fileno},
    {"isatty($self, /)", printer_isatty},          {0},
};
static const Getter printer_getters[] = {
    {"closed", printer_get_closed}, {"encoding", printer_get_encoding}, {"mode", printer_get_mode}, {0}};
static TypeTable printer_table = {.methods = printer_methods, .getters = printer_getters, .repr = printer_repr};
STATIC_TYPE(standard_printer_type, .name = "stderrprinter", .basic_size = sizeof(Printer), .table = &printer_table);

API PyObject *PyFile_NewStdPrinter(int descriptor) {
    if (descriptor != STDOUT_FILENO && descriptor != STDERR_FILENO) {
        return to_c(raise_bad_internal_call(current_thread));
    }
    Value printer = TRY_OR(NULL, object_new(current_thread, &standard_printer_type, 0));
    AS(Printer, printer)->descriptor = descriptor;
    return as_object(printer);
}

// marshal

API PyObject *PyMarshal_WriteObjectToString(PyObject *object, int version) {
    return to_c(marshal_dump(current_thread, from_c(object), version));
}

API PyObject *PyMarshal_ReadObjectFromString(const char *data, Py_ssize_t size) {
    return to_c(marshal_load(current_thread, data, size));
}

API void PyMarshal_WriteObjectToFile(PyObject *object, FILE *file, int version) {
    HELD PyObject *bytes = PyMarshal_WriteObjectToString(object, version);
    if (bytes) fwrite(bytes_data(value_of(bytes)), 1, bytes_length(value_of(bytes)), file);
}

// The format's numbers have their least significant byte first, as this machine's do.
API void PyMarshal_WriteLongToFile(long number, FILE *file, int version) {
    fwrite(&(int32_t){number}, sizeof(int32_t), 1, file);
}

static Value read_exactly(FILE *file, void *data, size_t size) {
    if (fread(data, size, 1, file) == 1) return VALUE_NONE;
    return raise_error(current_thread, &eof_error_type, "EOF read where not expected");
}

API long PyMarshal_ReadLongFromFile(FILE *file) {
    int32_t number = 0;
    TRY_OR(-1, read_exactly(file, &number, sizeof number));
    return number;
}

API int PyMarshal_ReadShortFromFile(FILE *file) {
    int16_t number = 0;
    TRY_OR(-1, read_exactly(file, &number, sizeof number));
    return number;
}

API PyObject *PyMarshal_ReadLastObjectFromFile(FILE *file) {
    SCOPED_BUFFER Buffer contents = {0};
    TRY_OR(NULL, read_c_file(current_thread, file, &contents));
    return PyMarshal_ReadObjectFromString(contents.data, contents.length);
}

// A C file, with as much of a file object as the reader needs to stop at the end of one value.
typedef struct {
    Object header;
    FILE *file;
} CFile;

static Value c_file_read_into(Thread *t, Value self, const Arg *args) {
    return small_int((int64_t)fread(args[0].buffer->data, 1, args[0].buffer->length, AS(CFile, self)->file));
}

static Value c_file_read(Thread *t, Value self, const Arg *args) {
    OWNED Value bytes = TRY(bytes_new(t, args[0].index));
    return bytes_from(t, bytes_data(bytes), fread(bytes_data(bytes), 1, args[0].index, AS(CFile, self)->file));
}

static const Method c_file_methods[] = {
    {"read($self, size: index, /)", c_file_read},
    {"readinto($self, buffer: writable, /)", c_file_read_into},
    {0},
};
static TypeTable c_file_table = {.methods = c_file_methods};
STATIC_TYPE(c_file_type, .name = "c_file", .basic_size = sizeof(CFile), .table = &c_file_table);

API PyObject *PyMarshal_ReadObjectFromFile(FILE *file) {
    OWNED Value reader = TRY_OR(NULL, object_new(current_thread, &c_file_type, 0));
    AS(CFile, reader)->file = file;
    return to_c(marshal_load_file(current_thread, reader));
}
