// Everything that the command line, the environment and the place of the executable decide.
// It is plain C data, complete before the first object exists. Texts are as the system gave them: undecoded.
#pragma once
#include "base/vector.h"
#include "jit/jit.h"
#include "runtime/status.h"

typedef VECTOR(const char *) TextList;

typedef struct Configuration {
    // What to run: at most one of these, and standard input if none.
    const char *command, *module, *script;
    bool skips_first_line;
    TextList original_arguments, arguments;
    TextList warning_options, extra_options;  // -W and -X.

    // These are counts or flags, as sys.flags shows them.
    int parser_debug, inspect, interactive, optimization_level, verbose, bytes_warning, quiet;
    int dont_write_bytecode, no_user_site, no_site, ignore_environment, isolated;
    bool unbuffered, safe_path, dev_mode, utf8_mode, warn_default_encoding;
    bool fault_handler, import_time, no_debug_ranges, no_frozen_modules, show_reference_count;
    int int_max_str_digits;  // Negative for the default.
    int traced_frame_count;  // For tracemalloc; zero leaves it off.
    JitMode jit_mode;
    bool names_compiled_code;  // For Linux perf.
    bool has_hash_seed, wants_random_hash;
    uint32_t hash_seed;
    const char *check_hash_based_pycs;
    const char *pycache_prefix;  // Or NULL.

    const char *filesystem_encoding, *stdio_encoding, *stdio_errors;

    // What a host program has decided. The first says that `utf8_mode` is settled.
    bool has_utf8_mode, leaves_locale_alone, keeps_legacy_locale;

    const char *home;  // The prefix that a host program asks for, or NULL.
    const char *executable, *base_executable;
    const char *prefix;  // The folder that holds lib/python3.12.
    const char *library;
    TextList search_path;
} Configuration;

// That of the running interpreter.
extern Configuration configuration;

// Completes a configuration that holds what the command line said, from the -X options, the environment and the locale.
Status configuration_complete(Configuration *settings);
// The same but for the paths.
Status configuration_read(Configuration *settings);
// An environment variable, unless it is empty or -E is in force: then NULL.
const char *configuration_variable(const Configuration *settings, const char *name);
// A copy of `text` that lasts as long as the process, or NULL.
char *configuration_copy(const char *text);
