// The library lies beside the real executable, in lib/python3.12, so Imugi runs from any folder and through any link.
// sys.executable is the name by which it was started, links unresolved: that is how `site` finds a virtual environment.
#include "runtime/paths.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/buffer.h"
#include "runtime/version.h"

#define BLANKS " \t\r\n"

static const char *join(const char *folder, const char *name) {
    SCOPED_BUFFER Buffer path = {0};
    buffer_format(&path, "%s/%s", strcmp(folder, "/") == 0 ? "" : folder, name);
    return path.failed ? NULL : configuration_copy(buffer_text(&path));
}

static const char *folder_of(const char *absolute_path) {
    char *folder = configuration_copy(absolute_path);
    char *slash = folder ? strrchr(folder, '/') : NULL;
    if (slash) slash[slash == folder] = '\0';
    return folder;
}

const char *path_make_absolute(const char *path) {
    char folder[PATH_MAX];
    if (path[0] == '/' || !getcwd(folder, sizeof folder)) return path;
    return *path && strcmp(path, ".") != 0 ? join(folder, path) : configuration_copy(folder);
}

// An absolute path with no `.`, `..` or doubled slash.
static const char *normalize(const char *path) {
    path = path_make_absolute(path);
    if (!path || path[0] != '/') return path;
    char *result = configuration_copy(path);
    if (!result) return NULL;
    size_t length = 0;
    for (size_t size = 0; *path; path += size) {
        path += strspn(path, "/");
        size = strcspn(path, "/");
        if (size == 2 && strncmp(path, "..", size) == 0) {
            while (length > 0 && result[--length] != '/') continue;
        } else if (size > 1 || (size == 1 && *path != '.')) {
            result[length++] = '/';
            memcpy(result + length, path, size);
            length += size;
        }
    }
    result[MAX(length, 1)] = '\0';
    return result;
}

static const char *resolve_links(const char *path) {
    char resolved[PATH_MAX];
    return path && realpath(path, resolved) ? configuration_copy(resolved) : NULL;
}

const char *path_of_own_folder(void) {
    Dl_info file;
    const char *path = dladdr(&configuration, &file) ? resolve_links(file.dli_fname) : NULL;
    return path ? folder_of(path) : NULL;
}

static const char *real_executable(void) {
    char path[PATH_MAX] = "";
    return readlink("/proc/self/exe", path, sizeof path - 1) > 0 ? configuration_copy(path) : NULL;
}

// As the shell found it; or NULL.
static const char *find_program(const char *name) {
    if (strchr(name, '/')) return normalize(name);
    const char *variable = getenv("PATH");
    char *rest = variable ? configuration_copy(variable) : NULL;
    for (const char *folder; (folder = strsep(&rest, ":"));) {
        const char *path = join(*folder ? folder : ".", name);
        struct stat status;
        if (path && stat(path, &status) == 0 && S_ISREG(status.st_mode) && (status.st_mode & S_IXUSR)) {
            return normalize(path);
        }
    }
    return NULL;
}

// The value of `key` in the pyvenv.cfg of `folder`, or NULL.
static const char *read_environment_key(const char *folder, const char *key) {
    const char *path = folder ? join(folder, "pyvenv.cfg") : NULL;
    FILE *file = path ? fopen(path, "re") : NULL;
    if (!file) return NULL;
    const char *result = NULL;
    char line[PATH_MAX + NAME_MAX];
    while (!result && fgets(line, sizeof line, file)) {
        char *value = line + strspn(line, " \t");
        if (strncasecmp(value, key, strlen(key)) != 0) continue;
        value += strlen(key);
        value += strspn(value, " \t");
        if (*value++ != '=') continue;
        value[strcspn(value, "\r\n")] = '\0';
        result = configuration_copy(value + strspn(value, " \t"));
    }
    fclose(file);
    return result;
}

static const char *virtual_environment_key(const char *executable, const char *key) {
    const char *folder = folder_of(executable);
    if (!folder) return NULL;
    const char *value = read_environment_key(folder_of(folder), key);
    return value ? value : read_environment_key(folder, key);
}

static bool try_prefix(Configuration *settings, const char *prefix) {
    const char *library = prefix ? join(prefix, "lib/python" LANGUAGE_VERSION) : NULL;
    const char *landmark = library ? join(library, "os.py") : NULL;
    if (!landmark || access(landmark, F_OK) != 0) return false;
    settings->prefix = prefix;
    settings->library = library;
    return true;
}

// The executable may also be in a folder of its own, such as PREFIX/bin.
static bool try_beside(Configuration *settings, const char *executable) {
    const char *folder = executable ? folder_of(executable) : NULL;
    return folder && (try_prefix(settings, folder) || try_prefix(settings, folder_of(folder)));
}

// A virtual environment may hold a copy of the executable, with no library beside it.
static bool try_original_of_copy(Configuration *settings, const char *home) {
    const char *const candidates[] = {virtual_environment_key(settings->executable, "executable"), join(home, "imugi"),
                                      join(home, "python3")};
    for (size_t i = 0; i < COUNT_OF(candidates); i++) {
        settings->base_executable = resolve_links(candidates[i]);
        if (try_beside(settings, settings->base_executable)) return true;
    }
    return false;
}

// A host program is no Python, so child processes are left to the executable that lies beside the library;
// unless the host goes by the name of a virtual environment's.
static Status use_home_of_host(Configuration *settings) {
    if (!try_prefix(settings, normalize(settings->home))) {
        return STATUS_FAILURE("the home folder has no standard library in lib/python" LANGUAGE_VERSION);
    }
    settings->base_executable = join(settings->prefix, "imugi");
    const char *claimed = settings->executable ? path_make_absolute(settings->executable) : NULL;
    settings->executable = claimed && virtual_environment_key(claimed, "home") ? claimed : settings->base_executable;
    return STATUS_SUCCESS;
}

static Status find_library(Configuration *settings) {
    if (settings->home) return use_home_of_host(settings);
    const char *program = settings->original_arguments.count ? settings->original_arguments.items[0] : "imugi";
    const char *named = find_program(program);
    const char *real = real_executable();
    if (!real) real = resolve_links(named);
    if (!real) return STATUS_FAILURE("cannot find the executable");
    settings->executable = named ? named : real;

    const char *environment_home = virtual_environment_key(settings->executable, "home");
    settings->base_executable = environment_home ? real : settings->executable;
    const char *home = configuration_variable(settings, "PYTHONHOME");
    if (home) {
        if (try_prefix(settings, normalize(home))) return STATUS_SUCCESS;
        return STATUS_FAILURE("PYTHONHOME names a folder with no standard library in lib/python" LANGUAGE_VERSION);
    }
    if (try_beside(settings, real)) return STATUS_SUCCESS;
    if (environment_home && try_original_of_copy(settings, environment_home)) return STATUS_SUCCESS;
    if (try_prefix(settings, path_of_own_folder())) return STATUS_SUCCESS;
    return STATUS_FAILURE("cannot find the standard library in lib/python" LANGUAGE_VERSION " beside the executable");
}

// One line of a ._pth file in `folder`. False if memory ran out.
static bool follow_path_line(Configuration *settings, const char *folder, char *line) {
    size_t length = strcspn(line, "#");
    while (length > 0 && strchr(BLANKS, line[length - 1])) length--;
    line[length] = '\0';
    line += strspn(line, BLANKS);
    if (strcmp(line, "import site") == 0) {
        settings->no_site = 0;
    } else if (strncmp(line, "import ", strlen("import ")) == 0) {
        fputs("unsupported 'import' line in ._pth file\n", stderr);
    } else if (*line) {
        const char *path = line[0] == '/' ? line : join(folder, line);
        path = path ? normalize(path) : NULL;
        return path && vector_push(&settings->search_path, path);
    }
    return true;
}

static FILE *open_path_file(const char *executable) {
    char path[PATH_MAX];
    bool fits = executable && snprintf(path, sizeof path, "%s._pth", executable) < PATH_MAX;
    return fits ? fopen(path, "re") : NULL;
}

// A file named after the executable, with ._pth added, gives the whole search path and isolates the program.
static Status follow_path_file(Configuration *settings, const char *executable, FILE *file) {
    settings->isolated = settings->ignore_environment = settings->no_site = 1;
    settings->safe_path = true;
    const char *folder = settings->prefix = folder_of(executable);
    if (folder && !settings->library) settings->library = join(folder, "lib/python" LANGUAGE_VERSION);
    bool has_room = folder && settings->library;
    char line[PATH_MAX];
    while (has_room && fgets(line, sizeof line, file)) has_room = follow_path_line(settings, folder, line);
    fclose(file);
    return has_room ? STATUS_SUCCESS : STATUS_FAILURE("out of memory");
}

Status paths_compute(Configuration *settings) {
    Status library_search = find_library(settings);
    const char *const executables[] = {settings->executable, resolve_links(settings->executable)};
    for (size_t i = 0; i < COUNT_OF(executables) && !settings->home; i++) {
        FILE *file = open_path_file(executables[i]);
        if (file) return follow_path_file(settings, executables[i], file);
    }
    TRY_STATUS(library_search);
    const char *variable = configuration_variable(settings, "PYTHONPATH");
    char *rest = variable ? configuration_copy(variable) : NULL;
    bool has_room = true;
    for (const char *entry; has_room && (entry = strsep(&rest, ":"));) {
        const char *path = normalize(entry);
        has_room = path && vector_push(&settings->search_path, path);
    }
    const char *archive = join(settings->prefix, "lib/python" LANGUAGE_TAG ".zip");
    has_room = has_room && archive && vector_push(&settings->search_path, archive);
    if (!has_room || !vector_push(&settings->search_path, settings->library)) return STATUS_FAILURE("out of memory");
    return STATUS_SUCCESS;
}
