// PyPreConfig: what a host settles before any text is decoded or any block is allocated. The first that it gives
// counts. A number is negative if it is left to the environment.
#include "capi/services/allocators.h"
#include "capi/services/services.h"
#include "object/upcalls.h"

typedef struct {
    int kind, parse_argv, isolated, use_environment, configure_locale, coerce_c_locale, coerce_c_locale_warn;
    int utf8_mode, dev_mode, allocator;
} PyPreConfig;
PUBLIC_SIZE(PyPreConfig, 40);

static PyPreConfig given;

API void PyPreConfig_InitIsolatedConfig(PyPreConfig *config) {
    *config = (PyPreConfig){.kind = KIND_ISOLATED, .isolated = true};
}

API void PyPreConfig_InitPythonConfig(PyPreConfig *config) {
    *config = (PyPreConfig){
        .kind = KIND_PYTHON,
        .parse_argv = true,
        .use_environment = true,
        .configure_locale = true,
        .coerce_c_locale = -1,
        .coerce_c_locale_warn = -1,
        .utf8_mode = -1,
        .dev_mode = -1,
    };
}

void preconfiguration_apply(Configuration *settings, int kind) {
    PyPreConfig config = given;
    if (!config.kind) (kind == KIND_ISOLATED ? PyPreConfig_InitIsolatedConfig : PyPreConfig_InitPythonConfig)(&config);
    settings->leaves_locale_alone = !config.configure_locale;
    settings->keeps_legacy_locale = !config.coerce_c_locale;
    settings->dev_mode |= config.dev_mode > 0;
    if (config.utf8_mode < 0) return;
    settings->has_utf8_mode = true;
    settings->utf8_mode = config.utf8_mode;
}

// Reads the options and the environment as start-up will, and keeps what they decide about the encoding.
static Status settle(Configuration *settings, int count, char **arguments) {
    settings->isolated = given.isolated > 0;
    settings->ignore_environment = !given.use_environment;
    if (given.parse_argv && count > 0) TRY_STATUS(options_parse(settings, count, arguments));
    preconfiguration_apply(settings, given.kind);
    TRY_STATUS(configuration_read(settings));
    given.utf8_mode = settings->utf8_mode;
    given.dev_mode = settings->dev_mode;
    return allocators_choose(given.allocator, DOMAIN_RAW);
}

API Status Py_PreInitializeFromBytesArgs(const PyPreConfig *config, Py_ssize_t count, char **arguments) {
    if (!config) return STATUS_FAILURE("preinitialization config is NULL");
    if (given.kind || current_thread) return STATUS_SUCCESS;
    given = *config;
    Configuration settings = {0};
    Status status = settle(&settings, (int)count, arguments);
    settings_free(&settings);
    return status;
}

API Status Py_PreInitialize(const PyPreConfig *config) { return Py_PreInitializeFromBytesArgs(config, 0, NULL); }

API Status Py_PreInitializeFromArgs(const PyPreConfig *config, Py_ssize_t count, wchar_t **arguments) {
    char *encoded[count + 1];
    for (Py_ssize_t i = 0; i < count; i++) {
        encoded[i] = lasting_text(arguments[i]);
        if (!encoded[i]) return STATUS_FAILURE("cannot encode the command line");
    }
    return Py_PreInitializeFromBytesArgs(config, count, encoded);
}
