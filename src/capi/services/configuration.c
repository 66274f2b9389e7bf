// PyConfig. Extensions make one to learn its defaults; a host that has settings for Imugi gives them through imugi.h.
#include <stdlib.h>

#include "capi/services/services.h"

typedef struct {
    Py_ssize_t length;
    wchar_t **items;
} PyWideStringList;

static void list_free(PyWideStringList *list) {
    while (list->length > 0) free(list->items[--list->length]);
    free(list->items);
    list->items = NULL;
}

// A number is negative if it is left to the environment.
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
