// PyConfig, by which a host describes the interpreter that it wants. All of this comes before start-up, so it makes no
// object. A PyStatus is a Status.
#include <stdlib.h>

#include "capi/services/services.h"
#include "object/upcalls.h"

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
    while (list->length > 0) free(list->items[--list->length]);
    free(list->items);
    list->items = NULL;
}

API Status PyWideStringList_Insert(PyWideStringList *list, Py_ssize_t index, const wchar_t *text) {
    if (index < 0) return STATUS_FAILURE("PyWideStringList_Insert index must be >= 0");
    wchar_t **items = reallocarray(list->items, list->length + 1, sizeof *items);
    if (items) list->items = items;
    wchar_t *copy = items ? wcsdup(text) : NULL;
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

enum { KIND_PYTHON = 2, KIND_ISOLATED };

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
        free(*texts[i]);
        *texts[i] = NULL;
    }
    PyWideStringList *lists[] = {&c->orig_argv, &c->argv, &c->xoptions, &c->warnoptions, &c->module_search_paths};
    for (size_t i = 0; i < COUNT_OF(lists); i++) list_free(lists[i]);
    c->module_search_paths_set = false;
}

API Status PyConfig_SetString(PyConfig *config, wchar_t **field, const wchar_t *text) {
    wchar_t *copy = text ? wcsdup(text) : NULL;
    if (text && !copy) return PyStatus_NoMemory();
    free(*field);
    *field = copy;
    return STATUS_SUCCESS;
}

API Status PyConfig_SetBytesString(PyConfig *config, wchar_t **field, const char *text) {
    wchar_t *decoded = text ? Py_DecodeLocale(text, NULL) : NULL;
    Status status = text && !decoded ? PyStatus_NoMemory() : PyConfig_SetString(config, field, decoded);
    free(decoded);
    return status;
}

API Status PyConfig_SetWideStringList(PyConfig *config, PyWideStringList *list, Py_ssize_t count, wchar_t **texts) {
    list_free(list);
    for (Py_ssize_t i = 0; i < count; i++) TRY_STATUS(PyWideStringList_Append(list, texts[i]));
    return STATUS_SUCCESS;
}

API Status PyConfig_SetArgv(PyConfig *config, Py_ssize_t count, wchar_t **arguments) {
    return PyConfig_SetWideStringList(config, &config->argv, count, arguments);
}

API Status PyConfig_SetBytesArgv(PyConfig *config, Py_ssize_t count, char **arguments) {
    list_free(&config->argv);
    for (Py_ssize_t i = 0; i < count; i++) {
        TRY_STATUS(PyWideStringList_Append(&config->argv, L""));
        TRY_STATUS(PyConfig_SetBytesString(config, &config->argv.items[i], arguments[i]));
    }
    return STATUS_SUCCESS;
}

// Starting from it. The texts that it gives to the runtime last as long as the process.

static Status adopt_text(const char **field, const wchar_t *text) {
    if (text) *field = _Py_EncodeLocaleRaw(text, NULL);
    return !text || *field ? STATUS_SUCCESS : STATUS_FAILURE("cannot encode a text of the configuration");
}

static Status adopt_list(TextList *list, const PyWideStringList *texts) {
    for (Py_ssize_t i = 0; i < texts->length; i++) {
        if (!vector_push(list, NULL)) return PyStatus_NoMemory();
        TRY_STATUS(adopt_text(&list->items[list->count - 1], texts->items[i]));
    }
    return STATUS_SUCCESS;
}

static void adopt_numbers(Configuration *settings, const PyConfig *c) {
    settings->isolated = c->isolated > 0;
    settings->ignore_environment = !c->use_environment;
    settings->no_site = !c->site_import;
    settings->no_user_site = !c->user_site_directory;
    settings->dont_write_bytecode = !c->write_bytecode;
    settings->unbuffered = !c->buffered_stdio;
    settings->no_debug_ranges = !c->code_debug_ranges;
    settings->safe_path = c->safe_path;
    settings->dev_mode = c->dev_mode > 0;
    settings->fault_handler = c->faulthandler > 0;
    settings->import_time = c->import_time;
    settings->warn_default_encoding = c->warn_default_encoding;
    settings->bytes_warning = c->bytes_warning;
    settings->inspect = c->inspect;
    settings->interactive = c->interactive;
    settings->optimization_level = c->optimization_level;
    settings->parser_debug = c->parser_debug;
    settings->verbose = c->verbose;
    settings->quiet = c->quiet;
    settings->skips_first_line = c->skip_source_first_line;
}

static Status adopt_arguments(Configuration *settings, const PyConfig *config) {
    if (config->parse_argv == 1 && config->argv.length > 0) {
        static TextList given;
        TRY_STATUS(adopt_list(&given, &config->argv));
        return options_parse(settings, (int)given.count, (char **)given.items);
    }
    TRY_STATUS(adopt_list(&settings->original_arguments, &config->argv));
    return adopt_list(&settings->arguments, &config->argv);
}

// These take the place of what the environment and the library's place have decided.
static Status adopt_overrides(Configuration *settings, const PyConfig *c) {
    if (c->use_hash_seed >= 0) {
        settings->has_hash_seed = c->use_hash_seed;
        settings->hash_seed = (uint32_t)c->hash_seed;
    }
    if (c->int_max_str_digits >= 0) settings->int_max_str_digits = c->int_max_str_digits;
    if (c->tracemalloc >= 0) settings->traced_frame_count = c->tracemalloc;
    TRY_STATUS(adopt_text(&settings->stdio_encoding, c->stdio_encoding));
    TRY_STATUS(adopt_text(&settings->stdio_errors, c->stdio_errors));
    TRY_STATUS(adopt_text(&settings->pycache_prefix, c->pycache_prefix));
    TRY_STATUS(adopt_text(&settings->executable, c->executable));
    if (!c->module_search_paths_set) return STATUS_SUCCESS;
    settings->search_path.count = 0;
    return adopt_list(&settings->search_path, &c->module_search_paths);
}

API Status Py_InitializeFromConfig(const PyConfig *config) {
    Configuration *settings = &early_settings;
    adopt_numbers(settings, config);
    TRY_STATUS(adopt_text(&settings->home, config->home));
    TRY_STATUS(adopt_text(&settings->command, config->run_command));
    TRY_STATUS(adopt_text(&settings->module, config->run_module));
    TRY_STATUS(adopt_text(&settings->script, config->run_filename));
    TRY_STATUS(adopt_list(&settings->extra_options, &config->xoptions));
    TRY_STATUS(adopt_list(&settings->warning_options, &config->warnoptions));
    TRY_STATUS(adopt_arguments(settings, config));
    TRY_STATUS(host_complete_settings(config->program_name));
    TRY_STATUS(adopt_overrides(settings, config));
    return host_start(config->install_signal_handlers);
}

API int Py_RunMain(void) { return run_configured_program(); }
