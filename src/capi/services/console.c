// Reading lines and statements from C files, as the prompt does.
#include <unistd.h>

#include "capi/services/services.h"
#include "object/bytes.h"
#include "object/codec.h"
#include "object/upcalls.h"
#include "runtime/streams.h"

// Lines

// An extension's line editor. It is called without the global lock, and gives raw memory; or NULL if it was
// interrupted.
API char *(*PyOS_ReadlineFunctionPointer)(FILE *input, FILE *output, const char *prompt);
API PyThreadState *_PyOS_ReadlineTState;

Value foreign_edit_line(Thread *t, void *input, void *output, const char *prompt) {
    if (!PyOS_ReadlineFunctionPointer) return VALUE_EMPTY;
    if (_PyOS_ReadlineTState) return raise_error(t, &runtime_error_type, "can't re-enter readline");
    _PyOS_ReadlineTState = t;
    global_lock_release(t);
    char *line = PyOS_ReadlineFunctionPointer(input, output, prompt);
    global_lock_acquire(t);
    _PyOS_ReadlineTState = NULL;
    if (!line) return error_is_pending(t) ? VALUE_ERROR : raise_with(t, &keyboard_interrupt_type, VALUE_EMPTY);
    Value bytes = bytes_from_c(t, line);
    PyMem_RawFree(line);
    return bytes;
}

API char *PyOS_Readline(FILE *input, FILE *output, const char *prompt) {
    Thread *t = current_thread;
    OWNED Value line = TRY_OR(NULL, console_read_line(t, input, output, prompt ? prompt : ""));
    char *copy = _PyMem_Strdup(bytes_data(line));
    return copy ? copy : (char *)to_c(raise_memory_error(t));
}

// fgets, with every kind of line ending turned into a newline.
API char *_Py_UniversalNewlineFgetsWithSize(char *line, int size, FILE *file, PyObject *unused, size_t *length) {
    size_t count = 0;
    for (int byte = 0; byte != '\n' && (ssize_t)count + 1 < size && (byte = getc(file)) != EOF;) {
        if (byte == '\r') {
            int next = getc(file);
            if (next != '\n') ungetc(next, file);
            byte = '\n';
        }
        line[count++] = (char)byte;
    }
    line[count] = '\0';
    *length = count;
    return count > 0 ? line : NULL;
}

API char *Py_UniversalNewlineFgets(char *line, int size, FILE *file, PyObject *unused) {
    return _Py_UniversalNewlineFgetsWithSize(line, size, file, unused, &(size_t){0});
}

// Statements. They run in __main__, and whatever they raise is shown.

static const char unknown_name[] = "???";

int Py_FdIsInteractive(FILE *file, const char *filename) {
    if (isatty(fileno(file))) return true;
    bool is_nameless = !filename || strcmp(filename, "<stdin>") == 0 || strcmp(filename, unknown_name) == 0;
    return configuration.interactive && is_nameless;
}

typedef Value Prompter(Thread *t, void *input, Value filename, int *flags);

// Consumes `filename`.
static int run_prompter(Prompter *prompter, FILE *file, Value filename, PyCompilerFlags *flags) {
    enum { END_OF_INPUT = 11 };
    OWNED Value name = filename;
    Value outcome = is_error(name) ? name : prompter(current_thread, file, name, flags ? &flags->flags : &(int){0});
    if (!is_error(outcome)) return is_false(outcome) ? END_OF_INPUT : 0;
    PyErr_Print();
    return -1;
}

API int PyRun_InteractiveOneObject(FILE *file, PyObject *filename, PyCompilerFlags *flags) {
    return run_prompter(prompt_run_statement, file, retain(value_of(filename)), flags);
}

API int PyRun_InteractiveOneFlags(FILE *file, const char *filename, PyCompilerFlags *flags) {
    return run_prompter(prompt_run_statement, file, file_system_decode_c(current_thread, filename), flags);
}

API int PyRun_InteractiveLoopFlags(FILE *file, const char *filename, PyCompilerFlags *flags) {
    return run_prompter(prompt_run_file, file, file_system_decode_c(current_thread, filename), flags);
}

API int PyRun_InteractiveOne(FILE *file, const char *filename) {
    return PyRun_InteractiveOneFlags(file, filename, NULL);
}
API int PyRun_InteractiveLoop(FILE *file, const char *filename) {
    return PyRun_InteractiveLoopFlags(file, filename, NULL);
}

API int PyRun_AnyFileExFlags(FILE *file, const char *filename, int closes, PyCompilerFlags *flags) {
    if (!filename) filename = unknown_name;
    if (!Py_FdIsInteractive(file, filename)) return PyRun_SimpleFileExFlags(file, filename, closes, flags);
    int status = PyRun_InteractiveLoopFlags(file, filename, flags);
    if (closes) fclose(file);
    return status;
}

int PyRun_AnyFile(FILE *file, const char *filename) { return PyRun_AnyFileExFlags(file, filename, false, NULL); }
API int PyRun_AnyFileEx(FILE *file, const char *filename, int closes) {
    return PyRun_AnyFileExFlags(file, filename, closes, NULL);
}
API int PyRun_AnyFileFlags(FILE *file, const char *filename, PyCompilerFlags *flags) {
    return PyRun_AnyFileExFlags(file, filename, false, flags);
}
