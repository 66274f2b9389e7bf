// Options end at the first argument that is not one, and after -c or -m; the rest belongs to the program.
#include <stdio.h>
#include <string.h>

#include "object/upcalls.h"
#include "runtime/configuration.h"
#include "runtime/version.h"

enum { EXIT_USAGE = 2 };

static const char usage[] = "usage: %s [option] ... [-c cmd | -m mod | file | -] [arg] ...\n";

static const char options_help[] =
    "Options:\n"
    "-b      warn when bytes are compared with, or turned into, a str (-bb: raise an error)\n"
    "-B      write no .pyc files\n"
    "-c cmd  run the program `cmd`; no options follow it\n"
    "-d      trace the parser\n"
    "-E      ignore IMUGI_JIT and the PYTHON* environment variables\n"
    "-h      show this help (also -? and --help)\n"
    "-i      give a prompt after the program has run, even if standard input is no terminal\n"
    "-I      isolate from the user's environment: -E, -P and -s together\n"
    "-m mod  run the module `mod` as a script; no options follow it\n"
    "-O      drop assertions and set __debug__ to False (-OO: drop docstrings too)\n"
    "-P      keep the script's folder, or the current one, out of sys.path\n"
    "-q      start the prompt without a banner\n"
    "-s      keep the user's site-packages out of sys.path\n"
    "-S      do not import `site`\n"
    "-u      do not buffer standard output and standard error\n"
    "-v      report each import (repeat for more)\n"
    "-V      show the version (also --version; -VV describes the build)\n"
    "-W arg  add the warning filter action:message:category:module:lineno\n"
    "-x      skip the script's first line\n"
    "-X opt  set a further option\n"
    "--check-hash-based-pycs always|default|never\n"
    "        when to compare a hash-based .pyc file with its source\n"
    "--help-env, --help-xoptions, --help-all\n"
    "        describe the environment variables, the -X options, or everything\n"
    "\n"
    "Arguments:\n"
    "file    the program: a script, a folder or a zip file\n"
    "-       read the program from standard input (the default; a terminal gets a prompt)\n"
    "arg ... the program's own arguments, in sys.argv[1:]\n";

static const char variables_help[] =
    "Environment variables:\n"
    "PYTHONSTARTUP    a file to run before the first prompt\n"
    "PYTHONPATH       folders, separated by ':', to search for modules before the library\n"
    "PYTHONHOME       the folder that holds lib/python" LANGUAGE_VERSION "\n"
    "PYTHONHASHSEED   a number that makes the hashes of str and bytes repeatable, or \"random\"\n"
    "PYTHONMALLOC     malloc: take every block from the C library; debug: also check for overruns\n"
    "PYTHONIOENCODING encoding[:errors] for the standard streams\n"
    "PYTHONBREAKPOINT the function that breakpoint() calls, or 0 for none\n"
    "PYTHONCOERCECLOCALE\n"
    "                 0 keeps the C locale from being replaced by C.UTF-8\n"
    "\n"
    "These stand for options:\n"
    "PYTHONDEBUG (-d), PYTHONDONTWRITEBYTECODE (-B), PYTHONINSPECT (-i), PYTHONNOUSERSITE (-s),\n"
    "PYTHONOPTIMIZE (-O), PYTHONSAFEPATH (-P), PYTHONUNBUFFERED (-u), PYTHONVERBOSE (-v), PYTHONWARNINGS (-W)\n";

static const char extra_options_help[] =
    "Further options, with the variables that stand for them:\n"
    "-X dev                    show more warnings and make more checks (PYTHONDEVMODE)\n"
    "-X faulthandler           show a traceback on a fatal signal (PYTHONFAULTHANDLER)\n"
    "-X frozen_modules=on|off  whether start-up modules come from the executable or from the library\n"
    "-X importtime             show how long each import takes (PYTHONPROFILEIMPORTTIME)\n"
    "-X int_max_str_digits=N   limit conversions between int and str; 0 for no limit (PYTHONINTMAXSTRDIGITS)\n"
    "-X jit=MODE               whether hot code is compiled to machine code: on or off; or for tests, eager to\n"
    "                          compile almost at once, and restless to leave that code at random too (IMUGI_JIT)\n"
    "-X no_debug_ranges        keep no columns in code objects (PYTHONNODEBUGRANGES)\n"
    "-X perf                   name compiled functions for Linux perf (PYTHONPERFSUPPORT)\n"
    "-X pycache_prefix=PATH    keep .pyc files under PATH (PYTHONPYCACHEPREFIX)\n"
    "-X showrefcount           in a debug build, show the total of references at exit\n"
    "-X tracemalloc[=N]        trace allocations from the start, keeping N frames of each (PYTHONTRACEMALLOC)\n"
    "-X utf8[=0|1]             use UTF-8 whatever the locale (PYTHONUTF8)\n"
    "-X warn_default_encoding  warn when a text file is opened with no encoding (PYTHONWARNDEFAULTENCODING)\n";

typedef struct {
    Configuration *settings;
    char **arguments;
    int count, next;
    int version_requests;
} Reader;

static Status refuse(const Reader *reader) {
    fprintf(stderr, usage, reader->arguments[0]);
    fputs("Try `python -h' for more information.\n", stderr);
    return STATUS_EXITING(EXIT_USAGE);
}

static Status show_help(const Reader *reader, bool is_complete) {
    printf(usage, reader->arguments[0]);
    fputs(options_help, stdout);
    if (is_complete) printf("\n%s\n%s", variables_help, extra_options_help);
    return STATUS_EXITING(0);
}

static Status show_text(const char *text) {
    fputs(text, stdout);
    return STATUS_EXITING(0);
}

static Status add_text(TextList *list, const char *text) {
    return vector_push(list, text) ? STATUS_SUCCESS : STATUS_FAILURE("out of memory");
}

static Status read_pyc_check(Reader *reader) {
    if (reader->next == reader->count) {
        fputs("Argument expected for the --check-hash-based-pycs options\n", stderr);
        return refuse(reader);
    }
    const char *mode = reader->arguments[reader->next++];
    if (strcmp(mode, "always") != 0 && strcmp(mode, "never") != 0 && strcmp(mode, "default") != 0) {
        fputs("--check-hash-based-pycs must be one of 'default', 'always', or 'never'\n", stderr);
        return refuse(reader);
    }
    reader->settings->check_hash_based_pycs = mode;
    return STATUS_SUCCESS;
}

static Status read_long_option(Reader *reader, const char *option) {
    if (strcmp(option, "--help") == 0) return show_help(reader, false);
    if (strcmp(option, "--help-all") == 0) return show_help(reader, true);
    if (strcmp(option, "--help-env") == 0) return show_text(variables_help);
    if (strcmp(option, "--help-xoptions") == 0) return show_text(extra_options_help);
    if (strcmp(option, "--check-hash-based-pycs") == 0) return read_pyc_check(reader);
    if (strcmp(option, "--version") == 0) {
        reader->version_requests++;
        return STATUS_SUCCESS;
    }
    fprintf(stderr, "unknown option %s\n", option);
    return refuse(reader);
}

// The value is what is `attached` to the letter, or else the next argument.
static Status read_option_value(Reader *reader, char letter, const char *attached) {
    if (!*attached && reader->next == reader->count) {
        fprintf(stderr, "Argument expected for the -%c option\n", letter);
        return refuse(reader);
    }
    const char *value = *attached ? attached : reader->arguments[reader->next++];
    Configuration *settings = reader->settings;
    if (letter == 'W') return add_text(&settings->warning_options, value);
    if (letter == 'X') return add_text(&settings->extra_options, value);
    *(letter == 'c' ? &settings->command : &settings->module) = value;
    return STATUS_SUCCESS;
}

static Status read_flag(Reader *reader, char letter) {
    Configuration *settings = reader->settings;
    switch (letter) {
        case 'b': settings->bytes_warning++; break;
        case 'B': settings->dont_write_bytecode = 1; break;
        case 'd': settings->parser_debug++; break;
        case 'E': settings->ignore_environment = 1; break;
        case 'i':
            settings->inspect++;
            settings->interactive++;
            break;
        case 'I': settings->isolated = 1; break;
        case 'O': settings->optimization_level++; break;
        case 'P': settings->safe_path = true; break;
        case 'q': settings->quiet++; break;
        case 'R': settings->wants_random_hash = true; break;
        case 's': settings->no_user_site = 1; break;
        case 'S': settings->no_site = 1; break;
        case 't': break;
        case 'u': settings->unbuffered = true; break;
        case 'v': settings->verbose++; break;
        case 'V': reader->version_requests++; break;
        case 'x': settings->skips_first_line = true; break;
        case 'h':
        case '?': return show_help(reader, false);
        default: fprintf(stderr, "Unknown option: -%c\n", letter); return refuse(reader);
    }
    return STATUS_SUCCESS;
}

static Status read_letters(Reader *reader, const char *letters) {
    for (; *letters; letters++) {
        if (strchr("cmWX", *letters)) return read_option_value(reader, *letters, letters + 1);
        TRY_STATUS(read_flag(reader, *letters));
    }
    return STATUS_SUCCESS;
}

static Status read_options(Reader *reader) {
    while (reader->next < reader->count && !reader->settings->command && !reader->settings->module) {
        const char *option = reader->arguments[reader->next];
        if (option[0] != '-' || option[1] == '\0') break;
        reader->next++;
        if (strcmp(option, "--") == 0) break;
        TRY_STATUS(option[1] == '-' ? read_long_option(reader, option) : read_letters(reader, option + 1));
    }
    if (reader->version_requests == 0) return STATUS_SUCCESS;
    printf("Python %s\n", reader->version_requests > 1 ? version_text : LIBRARY_VERSION " (Imugi " IMUGI_VERSION ")");
    return STATUS_EXITING(0);
}

Status options_parse(Configuration *settings, int count, char **arguments) {
    for (int i = 0; i < count; i++) TRY_STATUS(add_text(&settings->original_arguments, arguments[i]));
    Reader reader = {settings, arguments, count, .next = 1};
    TRY_STATUS(read_options(&reader));

    if (settings->command || settings->module) {
        TRY_STATUS(add_text(&settings->arguments, settings->command ? "-c" : "-m"));
    } else if (reader.next >= count) {
        TRY_STATUS(add_text(&settings->arguments, ""));
    } else if (strcmp(arguments[reader.next], "-") != 0) {
        settings->script = arguments[reader.next];
    }
    for (int i = reader.next; i < count; i++) TRY_STATUS(add_text(&settings->arguments, arguments[i]));
    return STATUS_SUCCESS;
}
