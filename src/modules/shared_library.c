// A library stays loaded for good, so the pointers into it never go stale.
#include "modules/shared_library.h"

#include <dlfcn.h>

#include "object/error.h"

// Where Debian keeps each library, so that the error can say what to install.
static const struct {
    const char *filename, *package;
} providers[] = {
    {"libbz2.so.1", "libbz2-1.0"},       {"libcrypto.so.3", "libssl3"},
    {"libexpat.so.1", "libexpat1"},      {"libffi.so.8", "libffi8"},
    {"libgdbm.so.6", "libgdbm6"},        {"libgdbm_compat.so.4", "libgdbm-compat4"},
    {"liblzma.so.5", "liblzma5"},        {"libncursesw.so.6", "libncursesw6"},
    {"libpanelw.so.6", "libncursesw6"},  {"libreadline.so.8", "libreadline8"},
    {"libsqlite3.so.0", "libsqlite3-0"}, {"libssl.so.3", "libssl3"},
    {"libuuid.so.1", "libuuid1"},        {"libz.so.1", "zlib1g"},
};

static Value raise_unusable(Thread *t, const char *filename) {
    for (size_t i = 0; i < COUNT_OF(providers); i++) {
        // Some libraries go by a longer version too.
        if (strncmp(filename, providers[i].filename, strlen(providers[i].filename)) != 0) continue;
        return raise_error(t, &import_error_type, "%s (install the package %s)", dlerror(), providers[i].package);
    }
    return raise_error(t, &import_error_type, "%s", dlerror());
}

Value shared_library_load(Thread *t, const char *filename, const char *names, void *pointers) {
    void *library = dlopen(filename, RTLD_LAZY | RTLD_LOCAL);
    if (!library) return raise_unusable(t, filename);
    for (void **pointer = pointers; *names; names += strlen(names) + 1, pointer++) {
        *pointer = dlsym(library, names);
        if (!*pointer) return raise_unusable(t, filename);
    }
    return VALUE_NONE;
}
