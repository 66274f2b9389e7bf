#include "modules/shared_library.h"

#include <dlfcn.h>

#include "object/error.h"

Value shared_library_load(Thread *t, const char *filename, const char *names, void *pointers) {
    void *library = dlopen(filename, RTLD_LAZY | RTLD_LOCAL);
    if (!library) return raise_error(t, &import_error_type, "%s", dlerror());
    for (void **pointer = pointers; *names; names += strlen(names) + 1, pointer++) {
        *pointer = dlsym(library, names);
        if (!*pointer) return raise_error(t, &import_error_type, "%s", dlerror());
    }
    return VALUE_NONE;
}
