// PyConfig, by which a host describes the interpreter that it wants. All of this comes before start-up, so it makes no
// object. A PyStatus is a Status.
#include <stdlib.h>

#include "capi/services/services.h"
#include "object/upcalls.h"
#include "runtime/paths.h"

API Status PyStatus_Ok(void) { return STATUS_SUCCESS; }
API Status PyStatus_Error(const char *message) { return (Status){STATUS_ERROR, .message = message}; }
API Status PyStatus_NoMemory(void) { return PyStatus_Error("memory allocation failed"); }
API Status PyStatus_Exit(int code) { return STATUS_EXITING(code); }
API int PyStatus_IsError(Status status) { return status.kind == STATUS_ERROR; }
API int PyStatus_IsExit(Status status) { return status.kind == STATUS_EXIT; }
API int PyStatus_Exception(Status status) { return status.kind != STATUS_OK; }

API _Noreturn void Py_ExitStatusException(Status status) {
    if (status.kind == STATUS_EXIT) exit(status.exit_code);
    fprintf(stderr, "Fatal Python error: %s\n", status.kind == STATUS_ERROR ? status.message : "no failure to report");
    exit(EXIT_FAILURE);
}

// Lists of texts

typedef struct {
    Py_ssize_t length;
    wchar_t **items;
} PyWideStringList;

static void list_free(PyWideStringList *list) {
    while (list->length > 0) PyMem_RawFree(list->items[--list->length]);
    PyMem_RawFree(list->items);
    list->items = NULL;
}

API Status PyWideStringList_Insert(PyWideStringList *list, Py_ssize_t index, const wchar_t *text) {
    if (index < 0) return STATUS_FAILURE("PyWideStringList_Insert index must be >= 0");
    wchar_t **items = PyMem_RawRealloc(list->items, (list->length + 1) * sizeof *items);
    if (items) list->items = items;
    wchar_t *copy = items ? _PyMem_RawWcsdup(text) : NULL;
    if (!copy) return PyStatus_NoMemory();
    index = MIN(index, list->length);
    memmove(items + index + 1, items + index, (list->length++ - index) * sizeof *items);
    items[index] = copy;
    return STATUS_SUCCESS;
}

API Status PyWideStringList_Append(PyWideStringList *list, const wchar_t *text) {
    return PyWideStringList_Insert(list, list->length, text);
}

// The structure. A number is negative if it is left to the environment.

typedef struct {
    int kind, isolated, use_environment, dev_mode, install_signal_handlers, use_hash_seed;
    unsigned long hash_seed;
    int faulthandler, tracemalloc, perf_profiling, import_time, code_debug_ranges, show_ref_count, dump_refs;
    wchar_t *dump_refs_file;
    int malloc_stats;
    wchar_t *filesystem_encoding, *filesystem_errors, *pycache_prefix;
    int parse_argv;
    PyWideStringList orig_argv, argv, xoptions, warnoptions;
    int site_import, bytes_warning, warn_default_encoding, inspect, interactive, optimization_level, parser_debug;
    int write_bytecode, verbose, quiet, user_site_directory, configure_c_stdio, buffered_stdio;
    wchar_t *stdio_encoding, *stdio_errors, *check_hash_pycs_mode;
    int use_frozen_modules, safe_path, int_max_str_digits, pathconfig_warnings;
    wchar_t *program_name, *pythonpath_env, *home, *platlibdir;
    int module_search_paths_set;
    PyWideStringList module_search_paths;
    wchar_t *stdlib_dir, *executable, *base_executable, *prefix, *base_prefix, *exec_prefix, *base_exec_prefix;
    int skip_source_first_line;
    wchar_t *run_command, *run_module, *run_filename;
    int installs_importlib, initializes_main, is_in_build_folder;
} PyConfig;
PUBLIC_SIZE(PyConfig, 432);

API void PyConfig_InitIsolatedConfig(PyConfig *config) {
    *config = (PyConfig){
        .kind = KIND_ISOLATED,
        .isolated = true,
        .code_debug_ranges = true,
        .site_import = true,
        .write_bytecode = true,
        .buffered_stdio = true,
        .use_frozen_modules = true,
        .safe_path = true,
        .int_max_str_digits = INT_DEFAULT_MAX_STR_DIGITS,
        .installs_importlib = true,
        .initializes_main = true,
    };
}

API void PyConfig_InitPythonConfig(PyConfig *config) {
    PyConfig_InitIsolatedConfig(config);
    config->kind = KIND_PYTHON;
    config->isolated = config->safe_path = false;
    config->use_environment = config->user_site_directory = config->install_signal_handlers = true;
    config->parse_argv = config->configure_c_stdio = config->pathconfig_warnings = true;
    config->dev_mode = config->use_hash_seed = config->faulthandler = config->tracemalloc = -1;
    config->perf_profiling = config->int_max_str_digits = -1;
}

API void PyConfig_Clear(PyConfig *c) {
    wchar_t **texts[] = {
        &c->dump_refs_file, &c->filesystem_encoding,  &c->filesystem_errors, &c->pycache_prefix,  &c->stdio_encoding,
        &c->stdio_errors,   &c->check_hash_pycs_mode, &c->program_name,      &c->pythonpath_env,  &c->home,
        &c->platlibdir,     &c->stdlib_dir,           &c->executable,        &c->base_executable, &c->prefix,
        &c->base_prefix,    &c->exec_prefix,          &c->base_exec_prefix,  &c->run_command,     &c->run_module,
        &c->run_filename};
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        PyMem_RawFree(*texts[i]);
        *texts[i] = NULL;
    }
    PyWideStringList *lists[] = {&c->orig_argv, &c->argv, &c->xoptions, &c->warnoptions, &c->module_search_paths};
    for (size_t i = 0; i < COUNT_OF(lists); i++) list_free(lists[i]);
    c->module_search_paths_set = false;
}

API Status PyConfig_SetString(PyConfig *config, wchar_t **field, const wchar_t *text) {
    wchar_t *copy = text ? _PyMem_RawWcsdup(text) : NULL;
    if (text && !copy) return PyStatus_NoMemory();
    PyMem_RawFree(*field);
    *field = copy;
    return STATUS_SUCCESS;
}

API Status PyConfig_SetBytesString(PyConfig *config, wchar_t **field, const char *text) {
    wchar_t *decoded = text ? Py_DecodeLocale(text, NULL) : NULL;
    Status status = text && !decoded ? PyStatus_NoMemory() : PyConfig_SetString(config, field, decoded);
    PyMem_RawFree(decoded);
    return status;
}

// The texts may be the list's own, as when a host drops its first argument.
API Status PyConfig_SetWideStringList(PyConfig *config, PyWideStringList *list, Py_ssize_t count, wchar_t **texts) {
    __attribute__((cleanup(list_free))) PyWideStringList spare = {0};
    for (Py_ssize_t i = 0; i < count; i++) TRY_STATUS(PyWideStringList_Append(&spare, texts[i]));
    PyWideStringList old = *list;
    *list = spare;
    spare = old;
    return STATUS_SUCCESS;
}

API Status PyConfig_SetArgv(PyConfig *config, Py_ssize_t count, wchar_t **arguments) {
    return PyConfig_SetWideStringList(config, &config->argv, count, arguments);
}

static Status set_decoded_list(PyWideStringList *list, size_t count, const char *const *texts) {
    list_free(list);
    for (size_t i = 0; i < count; i++) {
        TRY_STATUS(PyWideStringList_Append(list, L""));
        TRY_STATUS(PyConfig_SetBytesString(NULL, &list->items[i], texts[i]));
    }
    return STATUS_SUCCESS;
}

API Status PyConfig_SetBytesArgv(PyConfig *config, Py_ssize_t count, char **arguments) {
    return set_decoded_list(&config->argv, count, (const char *const *)arguments);
}

// Starting from it. The texts that it gives to the runtime last as long as the process.

static Status adopt_text(const char **field, const wchar_t *text) {
    if (text) *field = lasting_text(text);
    return !text || *field ? STATUS_SUCCESS : STATUS_FAILURE("cannot encode a text of the configuration");
}

static Status adopt_list(TextList *list, const PyWideStringList *texts) {
    for (Py_ssize_t i = 0; i < texts->length; i++) {
        if (!vector_push(list, NULL)) return PyStatus_NoMemory();
        TRY_STATUS(adopt_text(&list->items[list->count - 1], texts->items[i]));
    }
    return STATUS_SUCCESS;
}

// The fields that a PyConfig shares with the runtime's settings, by their names in each.
#define NUMBERS(X)                                  \
    X(isolated, isolated)                           \
    X(safe_path, safe_path)                         \
    X(dev_mode, dev_mode)                           \
    X(faulthandler, fault_handler)                  \
    X(import_time, import_time)                     \
    X(warn_default_encoding, warn_default_encoding) \
    X(bytes_warning, bytes_warning)                 \
    X(inspect, inspect)                             \
    X(interactive, interactive)                     \
    X(optimization_level, optimization_level)       \
    X(parser_debug, parser_debug)                   \
    X(verbose, verbose)                             \
    X(quiet, quiet)                                 \
    X(skip_source_first_line, skips_first_line)
#define OPPOSITES(X)                         \
    X(use_environment, ignore_environment)   \
    X(site_import, no_site)                  \
    X(user_site_directory, no_user_site)     \
    X(write_bytecode, dont_write_bytecode)   \
    X(buffered_stdio, unbuffered)            \
    X(use_frozen_modules, no_frozen_modules) \
    X(code_debug_ranges, no_debug_ranges)
#define TEXTS(X)                                   \
    X(run_command, command)                        \
    X(run_module, module)                          \
    X(run_filename, script)                        \
    X(check_hash_pycs_mode, check_hash_based_pycs) \
    X(home, home)
// These take the place of what the environment would decide.
#define OVERRIDING_TEXTS(X)                     \
    X(filesystem_encoding, filesystem_encoding) \
    X(stdio_encoding, stdio_encoding)           \
    X(stdio_errors, stdio_errors)               \
    X(pycache_prefix, pycache_prefix)
#define OPTION_LISTS(X)        \
    X(xoptions, extra_options) \
    X(warnoptions, warning_options)

#define ADOPT_NUMBER(public, own) settings->own = MAX(config->public, 0);
#define ADOPT_OPPOSITE(public, own) settings->own = !config->public;
#define ADOPT_TEXT(public, own) TRY_STATUS(adopt_text(&settings->own, config->public));
#define ADOPT_LIST(public, own) TRY_STATUS(adopt_list(&settings->own, &config->public));

static Status adopt_arguments(Configuration *settings, const PyConfig *config) {
    if (config->parse_argv == 1 && config->argv.length > 0) {
        SCOPED_VECTOR TextList given = {0};
        TRY_STATUS(adopt_list(&given, &config->argv));
        return options_parse(settings, (int)given.count, (char **)given.items);
    }
    TRY_STATUS(
        adopt_list(&settings->original_arguments, config->orig_argv.length ? &config->orig_argv : &config->argv));
    return adopt_list(&settings->arguments, &config->argv);
}

static void adopt_numbers(Configuration *settings, const PyConfig *config) {
    NUMBERS(ADOPT_NUMBER)
    OPPOSITES(ADOPT_OPPOSITE)
}

// What comes before the environment is read.
static Status adopt(Configuration *settings, const PyConfig *config) {
    adopt_numbers(settings, config);
    preconfiguration_apply(settings, config->kind);
    TEXTS(ADOPT_TEXT)
    OPTION_LISTS(ADOPT_LIST)
    return adopt_arguments(settings, config);
}

// And what comes after.
static Status adopt_overrides(Configuration *settings, const PyConfig *config) {
    if (config->use_hash_seed >= 0) {
        settings->has_hash_seed = config->use_hash_seed;
        settings->hash_seed = (uint32_t)config->hash_seed;
    }
    if (config->int_max_str_digits >= 0) settings->int_max_str_digits = config->int_max_str_digits;
    if (config->tracemalloc >= 0) settings->traced_frame_count = config->tracemalloc;
    if (config->perf_profiling >= 0) settings->names_compiled_code = config->perf_profiling;
    OVERRIDING_TEXTS(ADOPT_TEXT)
    return STATUS_SUCCESS;
}

static Status prepend_folders(TextList *path, const wchar_t *joined) {
    const char *text = NULL;
    TRY_STATUS(adopt_text(&text, joined));
    size_t index = 0;
    for (char *rest = (char *)text, *folder; (folder = strsep(&rest, ":")); index++) {
        const char *absolute = path_make_absolute(folder);
        if (!absolute || !vector_push(path, NULL)) return PyStatus_NoMemory();
        memmove(path->items + index + 1, path->items + index, (path->count - 1 - index) * sizeof *path->items);
        path->items[index] = absolute;
    }
    return STATUS_SUCCESS;
}

static Status adopt_paths(Configuration *settings, const PyConfig *config) {
    ADOPT_TEXT(executable, executable)
    ADOPT_TEXT(base_executable, base_executable)
    if (!config->module_search_paths_set) {
        return prepend_folders(&settings->search_path, config->use_environment ? config->pythonpath_env : NULL);
    }
    settings->search_path.count = 0;
    return adopt_list(&settings->search_path, &config->module_search_paths);
}

API Status Py_InitializeFromConfig(const PyConfig *config) {
    TRY_STATUS(adopt(&early_settings, config));
    TRY_STATUS(host_complete_settings(config->program_name));
    TRY_STATUS(adopt_overrides(&early_settings, config));
    TRY_STATUS(adopt_paths(&early_settings, config));
    return host_start(config->install_signal_handlers);
}

// Reading it: the same steps, whose outcome is written back. The paths are left to start-up.

#define SHOW_NUMBER(public, own) config->public = settings->own;
#define SHOW_OPPOSITE(public, own) config->public = !settings->own;
#define SHOW_TEXT(public, own) TRY_STATUS(PyConfig_SetBytesString(config, &config->public, settings->own));
#define SHOW_LIST(public, own) TRY_STATUS(set_decoded_list(&config->public, settings->own.count, settings->own.items));

static void show_numbers(const Configuration *settings, PyConfig *config) {
    NUMBERS(SHOW_NUMBER)
    OPPOSITES(SHOW_OPPOSITE)
    config->use_hash_seed = settings->has_hash_seed;
    config->hash_seed = settings->hash_seed;
    config->tracemalloc = settings->traced_frame_count;
    config->perf_profiling = settings->names_compiled_code;
    config->int_max_str_digits =
        settings->int_max_str_digits < 0 ? INT_DEFAULT_MAX_STR_DIGITS : settings->int_max_str_digits;
    if (config->parse_argv == 1) config->parse_argv = 2;  // Which says that it has been done.
}

static Status show_texts(const Configuration *settings, PyConfig *config) {
    TEXTS(SHOW_TEXT)
    OVERRIDING_TEXTS(SHOW_TEXT)
    return config->filesystem_errors ? STATUS_SUCCESS
                                     : PyConfig_SetString(config, &config->filesystem_errors, L"surrogateescape");
}

static Status read_into(Configuration *settings, PyConfig *config) {
    TRY_STATUS(adopt(settings, config));
    TRY_STATUS(configuration_read(settings));
    TRY_STATUS(adopt_overrides(settings, config));
    if (settings->arguments.count == 0 && !vector_push(&settings->arguments, "")) return PyStatus_NoMemory();
    if (settings->script) settings->script = path_make_absolute(settings->script);
    show_numbers(settings, config);
    OPTION_LISTS(SHOW_LIST)
    SHOW_LIST(orig_argv, original_arguments)
    SHOW_LIST(argv, arguments)
    return show_texts(settings, config);
}

void settings_free(Configuration *settings) {
    TextList *lists[] = {&settings->original_arguments, &settings->arguments, &settings->warning_options,
                         &settings->extra_options};
    for (size_t i = 0; i < COUNT_OF(lists); i++) free(lists[i]->items);
}

API Status PyConfig_Read(PyConfig *config) {
    Configuration settings = {0};
    Status status = read_into(&settings, config);
    settings_free(&settings);
    return status;
}

API int Py_RunMain(void) { return run_configured_program(); }
