// The part of the interface that serves extensions with more than values: code and frames, importing, threads, memory.
// These are its functions that the rest of the interface calls.
#pragma once
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <wchar.h>

#include "base/buffer.h"
#include "capi/boundary.h"
#include "runtime/configuration.h"

extern Type capsule_type;
typedef void (*PyCapsule_Destructor)(PyObject *);
API PyObject *PyCapsule_New(void *pointer, const char *name, PyCapsule_Destructor destructor);

API void *PyMem_Malloc(size_t size);
API void PyMem_Free(void *block);
API void *PyMem_RawMalloc(size_t size);
API void *PyMem_RawCalloc(size_t count, size_t size);
API void *PyMem_RawRealloc(void *block, size_t size);
API void PyMem_RawFree(void *block);
API char *_PyMem_Strdup(const char *text);
API wchar_t *_PyMem_RawWcsdup(const wchar_t *text);
API wchar_t *Py_DecodeLocale(const char *text, size_t *length);
API char *Py_EncodeLocale(const wchar_t *text, size_t *error_position);
// The same, in raw memory, for a caller that may lack the global lock.
API char *_Py_EncodeLocaleRaw(const wchar_t *text, size_t *error_position);
API _Noreturn void _Py_FatalErrorFunc(const char *function, const char *message);

API PyObject *PyCode_NewEmpty(const char *filename, const char *name, int first_line);
API int PyGILState_Ensure(void);
API void PyGILState_Release(int state);
API void PyErr_Print(void);
API PyObject *PyUnicode_FromFormatV(const char *format, va_list arguments);
API PyObject *PyUnicode_FromWideChar(const wchar_t *text, Py_ssize_t length);
API PyObject *_Py_VaBuildValue_SizeT(const char *format, va_list arguments);

typedef struct {
    int flags;
    int feature_version;
} PyCompilerFlags;

API int PyRun_SimpleFileExFlags(FILE *file, const char *filename, int closes, PyCompilerFlags *flags);
API int PyRun_AnyFile(FILE *file, const char *filename);
API int Py_FdIsInteractive(FILE *file, const char *filename);
API int PyImport_ImportFrozenModuleObject(PyObject *name);
API int Py_FinalizeEx(void);

API sighandler_t PyOS_getsig(int number);
API sighandler_t PyOS_setsig(int number, sighandler_t handler);

// What a host has asked for before start-up.
extern Configuration early_settings;
// Which defaults a host's configuration started from.
enum { KIND_PYTHON = 2, KIND_ISOLATED };
// Adds what pre-initialisation has settled; or, if there was none, what it would have for that kind.
void preconfiguration_apply(Configuration *settings, int kind);
// Frees the lists of settings that the runtime was not started from.
void settings_free(Configuration *settings);
// The text, encoded, for as long as the process lasts; or NULL.
char *lasting_text(const wchar_t *text);
// The two steps of start-up: completing those settings, and acting on them. `program` may be NULL.
Status host_complete_settings(const wchar_t *program);
Status host_start(bool handles_signals);
// Fills in the variables through which extensions read the configuration.
void publish_configuration(void);
// Appends what is left of the file.
Value read_c_file(Thread *t, FILE *file, Buffer *contents);

// Raises SystemError unless an argument is exactly of `type`.
ALWAYS_INLINE Value expect_type(PyObject *object, const Type *type) {
    return object && object->type == type ? value_of(object) : raise_bad_internal_call(current_thread);
}
