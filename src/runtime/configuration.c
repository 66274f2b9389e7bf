// The command line has the last word, then come the environment and the locale. Texts that are made here last as long
// as the process.
#include "runtime/configuration.h"

#include <errno.h>
#include <langinfo.h>
#include <limits.h>
#include <locale.h>
#include <stdlib.h>
#include <string.h>

#include "base/arena.h"
#include "runtime/paths.h"

Configuration configuration;

#define OUT_OF_MEMORY STATUS_FAILURE("out of memory")

enum { SMALLEST_DIGIT_LIMIT = 640 };

char *configuration_copy(const char *text) {
    static Arena texts;
    size_t size = strlen(text) + 1;
    char *copy = arena_allocate(&texts, size);
    return copy ? memcpy(copy, text, size) : NULL;
}

const char *configuration_variable(const Configuration *settings, const char *name) {
    const char *value = settings->ignore_environment ? NULL : getenv(name);
    return value && *value ? value : NULL;
}

// What follows `-X name`: an empty text, or one that starts with `=`. NULL if the option was not given.
static const char *extra_option(const Configuration *settings, const char *name) {
    size_t length = strlen(name);
    VECTOR_EACH(option, &settings->extra_options) {
        if (strcspn(*option, "=") == length && strncmp(*option, name, length) == 0) return *option + length;
    }
    return NULL;
}

static bool is_switched_on(const Configuration *settings, const char *option, const char *variable) {
    return extra_option(settings, option) || configuration_variable(settings, variable);
}

static bool parse_number(const char *text, long long largest, long long *result) {
    char *end = NULL;
    errno = 0;
    *result = strtoll(text, &end, 10);
    return end != text && *end == '\0' && errno == 0 && *result >= 0 && *result <= largest;
}

// A variable that holds a count raises the flag to it; any other text counts as one.
static void raise_flag(const Configuration *settings, int *flag, const char *variable) {
    const char *text = configuration_variable(settings, variable);
    if (!text) return;
    long long count = 0;
    if (!parse_number(text, INT_MAX, &count)) count = 1;
    *flag = MAX(*flag, (int)count);
}

static void read_flags(Configuration *settings) {
    int unbuffered = settings->unbuffered;
    raise_flag(settings, &settings->parser_debug, "PYTHONDEBUG");
    raise_flag(settings, &settings->verbose, "PYTHONVERBOSE");
    raise_flag(settings, &settings->optimization_level, "PYTHONOPTIMIZE");
    raise_flag(settings, &settings->inspect, "PYTHONINSPECT");
    raise_flag(settings, &settings->dont_write_bytecode, "PYTHONDONTWRITEBYTECODE");
    raise_flag(settings, &settings->no_user_site, "PYTHONNOUSERSITE");
    raise_flag(settings, &unbuffered, "PYTHONUNBUFFERED");
    settings->dont_write_bytecode = settings->dont_write_bytecode > 0;
    settings->no_user_site = settings->no_user_site > 0;
    settings->unbuffered = unbuffered;
    settings->safe_path |= configuration_variable(settings, "PYTHONSAFEPATH") != NULL;
    settings->dev_mode |= is_switched_on(settings, "dev", "PYTHONDEVMODE");
    settings->fault_handler |= settings->dev_mode || is_switched_on(settings, "faulthandler", "PYTHONFAULTHANDLER");
    settings->import_time |= is_switched_on(settings, "importtime", "PYTHONPROFILEIMPORTTIME");
    settings->no_debug_ranges |= is_switched_on(settings, "no_debug_ranges", "PYTHONNODEBUGRANGES");
    settings->warn_default_encoding |= is_switched_on(settings, "warn_default_encoding", "PYTHONWARNDEFAULTENCODING");
    settings->show_reference_count = extra_option(settings, "showrefcount");
    if (!settings->check_hash_based_pycs) settings->check_hash_based_pycs = "default";

    const char *prefix = extra_option(settings, "pycache_prefix");
    settings->pycache_prefix = configuration_variable(settings, "PYTHONPYCACHEPREFIX");
    if (prefix) settings->pycache_prefix = prefix[0] && prefix[1] ? prefix + 1 : NULL;
}

static Status read_frozen_modules(Configuration *settings) {
    const char *value = extra_option(settings, "frozen_modules");
    if (!value || !value[0] || !value[1] || strcmp(value, "=on") == 0) return STATUS_SUCCESS;
    if (strcmp(value, "=off") != 0) {
        return STATUS_FAILURE("bad value for option -X frozen_modules (expected \"on\" or \"off\")");
    }
    settings->no_frozen_modules = true;
    return STATUS_SUCCESS;
}

static Status read_hash_seed(Configuration *settings) {
    const char *text = configuration_variable(settings, "PYTHONHASHSEED");
    if (settings->has_hash_seed || settings->wants_random_hash || !text || strcmp(text, "random") == 0) {
        return STATUS_SUCCESS;
    }
    long long seed = 0;
    if (!parse_number(text, UINT32_MAX, &seed)) {
        return STATUS_FAILURE("PYTHONHASHSEED must be \"random\" or an integer in range [0; 4294967295]");
    }
    settings->has_hash_seed = true;
    settings->hash_seed = seed;
    return STATUS_SUCCESS;
}

static bool parse_digit_limit(const char *text, int *limit) {
    long long number = 0;
    if (!parse_number(text, INT_MAX, &number)) return false;
    *limit = (int)number;
    return number == 0 || number >= SMALLEST_DIGIT_LIMIT;
}

static Status read_digit_limit(Configuration *settings) {
    settings->int_max_str_digits = -1;
    const char *variable = configuration_variable(settings, "PYTHONINTMAXSTRDIGITS");
    if (variable && !parse_digit_limit(variable, &settings->int_max_str_digits)) {
        return STATUS_FAILURE("PYTHONINTMAXSTRDIGITS: invalid limit; must be >= 640 or 0 for unlimited.");
    }
    const char *option = extra_option(settings, "int_max_str_digits");
    if (option && (!*option || !parse_digit_limit(option + 1, &settings->int_max_str_digits))) {
        return STATUS_FAILURE("-X int_max_str_digits: invalid limit; must be >= 640 or 0 for unlimited.");
    }
    return STATUS_SUCCESS;
}

static Status read_traced_frame_count(Configuration *settings) {
    long long count = 0;
    const char *variable = configuration_variable(settings, "PYTHONTRACEMALLOC");
    if (variable && !parse_number(variable, INT_MAX, &count)) {
        return STATUS_FAILURE("PYTHONTRACEMALLOC: invalid number of frames");
    }
    const char *option = extra_option(settings, "tracemalloc");
    if (option && !parse_number(*option ? option + 1 : "1", INT_MAX, &count)) {
        return STATUS_FAILURE("-X tracemalloc=NFRAME: invalid number of frames");
    }
    settings->traced_frame_count = (int)count;
    return STATUS_SUCCESS;
}

static bool add_once(TextList *list, const char *text) {
    VECTOR_EACH(item, list) {
        if (strcmp(*item, text) == 0) return true;
    }
    return vector_push(list, text);
}

// Later filters take precedence, so they are listed from the weakest source to the strongest.
static Status read_warning_options(Configuration *settings) {
    SCOPED_VECTOR TextList given = settings->warning_options;
    TextList *options = &settings->warning_options;
    *options = (TextList){0};
    bool has_room = !settings->dev_mode || add_once(options, "default");

    const char *variable = configuration_variable(settings, "PYTHONWARNINGS");
    char *rest = variable ? configuration_copy(variable) : NULL;
    for (const char *option; (option = strsep(&rest, ","));) {
        if (*option) has_room &= add_once(options, option);
    }
    VECTOR_EACH(option, &given) has_room &= add_once(options, *option);
    if (settings->bytes_warning) {
        has_room &= add_once(options, settings->bytes_warning > 1 ? "error::BytesWarning" : "default::BytesWarning");
    }
    return has_room ? STATUS_SUCCESS : OUT_OF_MEMORY;
}

static bool is_legacy_locale(void) {
    const char *name = setlocale(LC_CTYPE, NULL);
    return strcmp(name, "C") == 0 || strcmp(name, "POSIX") == 0;
}

static Status read_jit_mode(Configuration *settings) {
    const char *option = extra_option(settings, "jit");
    const char *mode = option ? option + (*option == '=') : configuration_variable(settings, "IMUGI_JIT");
    const char *perf = configuration_variable(settings, "PYTHONPERFSUPPORT");
    settings->names_compiled_code = extra_option(settings, "perf") || (perf && strcmp(perf, "0") != 0);
    static const char *const names[] = {
        [JIT_ON] = "on", [JIT_OFF] = "off", [JIT_EAGER] = "eager", [JIT_RESTLESS] = "restless"};
    for (JitMode named = 0; named < COUNT_OF(names); named++) {
        settings->jit_mode = named;
        if (!mode || strcmp(mode, names[named]) == 0) return STATUS_SUCCESS;
    }
    return STATUS_FAILURE("-X jit and IMUGI_JIT must be off, on, eager or restless");
}

// PEP 540.
static Status read_utf8_mode(Configuration *settings) {
    if (settings->has_utf8_mode) return STATUS_SUCCESS;
    const char *option = extra_option(settings, "utf8");
    const char *variable = configuration_variable(settings, "PYTHONUTF8");
    if (option) {
        settings->utf8_mode = !*option || strcmp(option, "=1") == 0;
        if (!settings->utf8_mode && strcmp(option, "=0") != 0) return STATUS_FAILURE("invalid -X utf8 option value");
    } else if (variable) {
        settings->utf8_mode = strcmp(variable, "1") == 0;
        if (!settings->utf8_mode && strcmp(variable, "0") != 0) {
            return STATUS_FAILURE("invalid PYTHONUTF8 environment variable value");
        }
    } else {
        settings->utf8_mode = is_legacy_locale();
    }
    return STATUS_SUCCESS;
}

// PEP 538: the C locale is taken for an oversight, here and in child processes.
static void coerce_legacy_locale(const Configuration *settings) {
    const char *choice = configuration_variable(settings, "PYTHONCOERCECLOCALE");
    const char *override = getenv("LC_ALL");
    if (!is_legacy_locale() || (choice && strcmp(choice, "0") == 0) || (override && *override)) return;
    if (setlocale(LC_CTYPE, "C.UTF-8")) setenv("LC_CTYPE", "C.UTF-8", true);
}

static const char *locale_encoding(void) {
    const char *name = nl_langinfo(CODESET);
    if (!*name || strcmp(name, "UTF-8") == 0) return "utf-8";
    return strcmp(name, "ANSI_X3.4-1968") == 0 ? "ascii" : configuration_copy(name);
}

static Status read_encodings(Configuration *settings) {
    if (!settings->leaves_locale_alone) setlocale(LC_CTYPE, "");
    TRY_STATUS(read_jit_mode(settings));
    TRY_STATUS(read_utf8_mode(settings));
    if (!settings->leaves_locale_alone && !settings->keeps_legacy_locale) coerce_legacy_locale(settings);
    settings->filesystem_encoding = settings->utf8_mode ? "utf-8" : locale_encoding();
    if (!settings->filesystem_encoding) return OUT_OF_MEMORY;

    bool is_lenient = settings->utf8_mode || is_legacy_locale() || strncmp(setlocale(LC_CTYPE, NULL), "C.", 2) == 0;
    settings->stdio_encoding = settings->filesystem_encoding;
    settings->stdio_errors = is_lenient ? "surrogateescape" : "strict";

    const char *variable = configuration_variable(settings, "PYTHONIOENCODING");
    char *errors = variable ? configuration_copy(variable) : NULL;
    const char *encoding = strsep(&errors, ":");
    if (encoding && *encoding) {
        settings->stdio_encoding = encoding;
        settings->stdio_errors = "strict";
    }
    if (errors && *errors) settings->stdio_errors = errors;
    return STATUS_SUCCESS;
}

Status configuration_read(Configuration *settings) {
    if (settings->isolated) {
        settings->ignore_environment = settings->no_user_site = 1;
        settings->safe_path = true;
    }
    read_flags(settings);
    TRY_STATUS(read_encodings(settings));
    TRY_STATUS(read_frozen_modules(settings));
    TRY_STATUS(read_hash_seed(settings));
    TRY_STATUS(read_digit_limit(settings));
    TRY_STATUS(read_traced_frame_count(settings));
    return read_warning_options(settings);
}

Status configuration_complete(Configuration *settings) {
    TRY_STATUS(configuration_read(settings));
    return paths_compute(settings);
}
