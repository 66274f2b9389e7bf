// Starting and ending the interpreter, and what it says of itself. A process has one interpreter, once.
#include "runtime/lifecycle.h"

#include <stdlib.h>
#include <unistd.h>

#include "capi/services/allocators.h"
#include "capi/services/services.h"
#include "modules/faulthandler/dump.h"
#include "object/codec.h"
#include "object/hash.h"
#include "object/name.h"
#include "runtime/display.h"
#include "runtime/paths.h"
#include "runtime/system.h"
#include "runtime/version.h"

// Facts

enum { FINAL_RELEASE = 0xF0 };
API const unsigned long Py_Version =
    LANGUAGE_MAJOR_VERSION << 24 | LANGUAGE_MINOR_VERSION << 16 | LIBRARY_PATCH_LEVEL << 8 | FINAL_RELEASE;

// The part of sys.version between two characters, the first of which is included if `keeps_ends`; and so the second.
static const char *part_of_version(char **part, char opening, char closing, bool keeps_ends) {
    const char *start = strchr(version_text, opening), *end = strchr(start, closing);
    if (!*part) *part = keeps_ends ? strndup(start, end + 1 - start) : strndup(start + 1, end - start - 1);
    return *part;
}

API const char *Py_GetVersion(void) { return version_text; }
API const char *Py_GetPlatform(void) { return "linux"; }
API const char *Py_GetCopyright(void) { return copyright_text; }

API const char *Py_GetBuildInfo(void) {
    static char *part;
    return part_of_version(&part, '(', ')', false);
}

API const char *Py_GetCompiler(void) {
    static char *part;
    return part_of_version(&part, '[', ']', true);
}

// The configuration

API int Py_DebugFlag, Py_VerboseFlag, Py_QuietFlag, Py_InteractiveFlag, Py_InspectFlag, Py_OptimizeFlag, Py_NoSiteFlag,
    Py_BytesWarningFlag, Py_FrozenFlag, Py_IgnoreEnvironmentFlag, Py_DontWriteBytecodeFlag, Py_NoUserSiteDirectory,
    Py_UnbufferedStdioFlag, Py_HashRandomizationFlag, Py_IsolatedFlag, Py_UTF8Mode, Py_HasFileSystemDefaultEncoding;
API const char *Py_FileSystemDefaultEncoding, *Py_FileSystemDefaultEncodeErrors;
// For extensions that hash text as we do. The third word salts what Imugi never hashes.
API uint64_t _Py_HashSecret[3];

// A host sets the variables before start-up, and extensions read them after it.
#define FLAGS(X)                                     \
    X(Py_DebugFlag, parser_debug)                    \
    X(Py_VerboseFlag, verbose)                       \
    X(Py_QuietFlag, quiet)                           \
    X(Py_InteractiveFlag, interactive)               \
    X(Py_InspectFlag, inspect)                       \
    X(Py_OptimizeFlag, optimization_level)           \
    X(Py_NoSiteFlag, no_site)                        \
    X(Py_BytesWarningFlag, bytes_warning)            \
    X(Py_IgnoreEnvironmentFlag, ignore_environment)  \
    X(Py_DontWriteBytecodeFlag, dont_write_bytecode) \
    X(Py_NoUserSiteDirectory, no_user_site)          \
    X(Py_UnbufferedStdioFlag, unbuffered)            \
    X(Py_IsolatedFlag, isolated)                     \
    X(Py_UTF8Mode, utf8_mode)

void publish_configuration(void) {
#define PUBLISH(variable, field) variable = configuration.field;
    FLAGS(PUBLISH)
    memcpy(_Py_HashSecret, hash_key, sizeof hash_key);
    Py_HashRandomizationFlag = !configuration.has_hash_seed || configuration.hash_seed != 0;
    Py_FileSystemDefaultEncoding = file_system_codec.encoding ? file_system_codec.encoding : "utf-8";
    Py_FileSystemDefaultEncodeErrors = file_system_codec.errors;
}

Configuration early_settings;
static wchar_t *program_name, *python_home, *module_path;
static CodecNames stream_codec;

char *lasting_text(const wchar_t *text) {
    char *encoded = _Py_EncodeLocaleRaw(text, NULL), *copy = encoded ? configuration_copy(encoded) : NULL;
    PyMem_RawFree(encoded);
    return copy;
}

API int Py_SetStandardStreamEncoding(const char *encoding, const char *errors) {
    if (current_thread) return -1;
    stream_codec =
        (CodecNames){encoding ? configuration_copy(encoding) : NULL, errors ? configuration_copy(errors) : NULL};
    return (encoding && !stream_codec.encoding) || (errors && !stream_codec.errors) ? -1 : 0;
}

// A text is decoded once and kept, and is NULL before start-up.
static wchar_t *decoded(wchar_t **kept, const char *text) {
    if (!*kept && text) *kept = Py_DecodeLocale(text, NULL);
    return *kept;
}

API void Py_SetProgramName(const wchar_t *name) { program_name = wcsdup(name); }
API void Py_SetPythonHome(const wchar_t *home) { python_home = wcsdup(home); }
API void Py_SetPath(const wchar_t *path) { module_path = path ? wcsdup(path) : NULL; }
API wchar_t *Py_GetPythonHome(void) {
    return decoded(&python_home, configuration_variable(&configuration, "PYTHONHOME"));
}
API char *Py_GETENV(const char *name) { return configuration.ignore_environment ? NULL : getenv(name); }

API wchar_t *Py_GetProgramName(void) {
    const TextList *arguments = &configuration.original_arguments;
    return decoded(&program_name, arguments->count > 0 ? arguments->items[0] : configuration.executable);
}

API wchar_t *Py_GetProgramFullPath(void) {
    static wchar_t *kept;
    return decoded(&kept, configuration.executable);
}

API wchar_t *Py_GetPrefix(void) {
    static wchar_t *kept;
    return decoded(&kept, configuration.prefix);
}

API wchar_t *Py_GetExecPrefix(void) { return Py_GetPrefix(); }

API wchar_t *Py_GetPath(void) {
    SCOPED_BUFFER Buffer joined = {0};
    VECTOR_EACH(folder, &configuration.search_path) buffer_format(&joined, "%s%s", joined.length ? ":" : "", *folder);
    return decoded(&module_path, joined.length ? buffer_text(&joined) : NULL);
}

API void Py_GetArgcArgv(int *count, wchar_t ***arguments) {
    static wchar_t **kept;
    const TextList *texts = &configuration.original_arguments;
    if (!kept) kept = calloc(texts->count + 1, sizeof *kept);
    for (size_t i = 0; kept && i < texts->count; i++) decoded(&kept[i], texts->items[i]);
    *count = kept ? (int)texts->count : 0;
    *arguments = kept;
}

// Fatal errors

void _Py_FatalErrorFunc(const char *function, const char *message) {
    fprintf(stderr, "Fatal Python error: %s%s%s\n\n", function ? function : "", function ? ": " : "", message);
    if (current_thread) dump_stacks(STDERR_FILENO, current_thread, true);
    abort();
}

API _Noreturn void Py_FatalError(const char *message) { _Py_FatalErrorFunc(NULL, message); }

// Start and end

API int Py_IsInitialized(void) { return current_thread && !runtime_is_finalizing(); }
API int _Py_IsFinalizing(void) { return runtime_is_finalizing(); }
API int _Py_IsInterpreterFinalizing(void *interpreter) { return runtime_is_finalizing(); }

// `text` is NULL if it could not be made.
static Status append_text(TextList *list, const char *text) {
    return text && vector_push(list, text) ? STATUS_SUCCESS : STATUS_FAILURE("cannot keep a text of the configuration");
}

Status host_complete_settings(const wchar_t *program) {
    if (current_thread) return STATUS_FAILURE("Imugi cannot be started twice in one process");
    Configuration *settings = &early_settings;
    if (!settings->home) settings->home = python_home ? lasting_text(python_home) : path_of_own_folder();
    if (program) settings->executable = lasting_text(program);
    if (settings->executable && settings->original_arguments.count == 0) {
        TRY_STATUS(append_text(&settings->original_arguments, settings->executable));
    }
    if (settings->arguments.count == 0) TRY_STATUS(append_text(&settings->arguments, ""));
    TRY_STATUS(configuration_complete(settings));
    if (stream_codec.encoding) settings->stdio_encoding = stream_codec.encoding;
    if (stream_codec.errors) settings->stdio_errors = stream_codec.errors;
    if (!module_path) return STATUS_SUCCESS;
    settings->search_path.count = 0;
    char *rest = lasting_text(module_path);
    do {
        TRY_STATUS(append_text(&settings->search_path, strsep(&rest, ":")));
    } while (rest);
    return STATUS_SUCCESS;
}

Status host_start(bool handles_signals) {
    sighandler_t on_interrupt = PyOS_getsig(SIGINT), on_broken_pipe = PyOS_getsig(SIGPIPE);
    TRY_STATUS(allocators_heed_environment(&early_settings));
    TRY_STATUS(runtime_initialize(&early_settings));
    if (!handles_signals) {
        PyOS_setsig(SIGINT, on_interrupt);
        PyOS_setsig(SIGPIPE, on_broken_pipe);
    }
    bool is_open = !is_error(boundary_open(current_thread));
    return is_open ? STATUS_SUCCESS : STATUS_FAILURE("the binary interface could not be set up");
}

API void Py_InitializeEx(int handles_signals) {
    if (Py_IsInitialized()) return;
#define ADOPT(variable, field) early_settings.field = variable;
    FLAGS(ADOPT)
    early_settings.has_utf8_mode = Py_UTF8Mode > 0;
    preconfiguration_apply(&early_settings, KIND_PYTHON);
    Status status = host_complete_settings(program_name);
    if (status.kind == STATUS_OK) status = host_start(handles_signals);
    if (status.kind != STATUS_OK) _Py_FatalErrorFunc(status.function, status.message);
}

API void Py_Initialize(void) { Py_InitializeEx(true); }

int Py_FinalizeEx(void) { return !Py_IsInitialized() || runtime_finalize(current_thread, false) ? 0 : -1; }
API void Py_Finalize(void) { Py_FinalizeEx(); }
API int Py_AtExit(void (*function)(void)) { return runtime_add_last_call(function) ? 0 : -1; }

enum { FAILED_TO_FLUSH = 120 };

API _Noreturn void Py_Exit(int status) { exit(Py_FinalizeEx() < 0 ? FAILED_TO_FLUSH : status); }

API int Py_BytesMain(int count, char **arguments) {
    if (current_thread) _Py_FatalErrorFunc(__func__, "Imugi cannot be started twice in one process");
    return run_command_line(count, arguments);
}

API int Py_Main(int count, wchar_t **arguments) {
    char *encoded[count + 1];
    for (int i = 0; i < count; i++) {
        encoded[i] = lasting_text(arguments[i]);
        if (!encoded[i]) _Py_FatalErrorFunc(__func__, "cannot encode the command line");
    }
    encoded[count] = NULL;
    return Py_BytesMain(count, encoded);
}

// Runs the __main__ among the host's frozen modules, and leaves the whole command line to it.
API int Py_FrozenMain(int count, char **arguments) {
    for (int i = 0; i < count; i++) {
        bool has_room = vector_push(&early_settings.arguments, arguments[i]) &&
                        vector_push(&early_settings.original_arguments, arguments[i]);
        if (!has_room) abort_for_lack_of_memory();
    }
    Py_Initialize();
    int outcome = PyImport_ImportFrozenModuleObject(as_object(NAME(__main__)));
    if (outcome == 0) Py_FatalError("the __main__ module is not frozen");
    if (outcome < 0) PyErr_Print();
    int status = outcome < 0;
    if (configuration.inspect && isatty(STDIN_FILENO)) status = PyRun_AnyFile(stdin, "<stdin>") != 0;
    return Py_FinalizeEx() < 0 ? FAILED_TO_FLUSH : status;
}
