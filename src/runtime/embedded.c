// The modules that are part of the executable: native ones, which the linker gathers, and frozen ones.
#include <sys/mman.h>
#include <unistd.h>

#include "compiler/marshal.h"
#include "object/dict.h"
#include "object/error.h"
#include "object/list.h"
#include "object/name.h"
#include "object/str.h"
#include "object/upcalls.h"
#include "runtime/configuration.h"
#include "runtime/import.h"
#include "runtime/system.h"
#include "vm/eval.h"

// A host's modules

void *host_module_find(Value name) {
    for (const HostModule *module = host_modules(); module->name; module++) {
        if (str_equals_ascii(name, module->name)) return module->initializer;
    }
    return NULL;
}

// Native modules

extern const ModuleEntry first_native_module[] __asm__("__start_imugi_modules");
extern const ModuleEntry end_of_native_modules[] __asm__("__stop_imugi_modules");

const NativeModule *native_module_find(Value name) {
    for (const ModuleEntry *entry = first_native_module; entry < end_of_native_modules; entry++) {
        if (str_equals_ascii(name, entry->name)) return entry->module;
    }
    return NULL;
}

Value native_module_names(Thread *t) {
    OWNED Value names = TRY(list_new(t));
    for (const ModuleEntry *entry = first_native_module; entry < end_of_native_modules; entry++) {
        TRY(list_append(t, names, TRY(str_intern_c(t, entry->name))));
    }
    for (const HostModule *module = host_modules(); module->name; module++) {
        TRY(list_append(t, names, TRY(str_intern_c(t, module->name))));
    }
    TRY(list_sort(t, names, VALUE_EMPTY, false));
    return list_to_tuple(t, names);
}

Value native_module_create(Thread *t, const NativeModule *native) {
    if (native->type_group != START_UP_GROUP) types_complete_group(native->type_group);
    OWNED Value module = TRY(module_new(t, TRY(str_intern_c(t, native->name))));
    AS(Module, module)->native = native;
    if (native->doc) TRY(module_add(t, module, "__doc__", str_from_c(t, native->doc)));
    if (native->functions) TRY(module_add_functions(t, module, native->functions));
    return take(&module);
}

Value native_module_populate(Thread *t, Value module) {
    Module *self = AS(Module, module);
    // The state marks a module as populated, so that reloading it changes nothing.
    if (!self->native || !self->native->populate || self->public_state) return VALUE_NONE;
    self->public_state = self;
    TRY_DISCARD(self->native->populate(t, module));
    return VALUE_NONE;
}

// Frozen modules

int frozen_modules_override;

static const struct {
    const char *name, *original;
} aliases[] = {
    {"_frozen_importlib", "importlib._bootstrap"},
    {"_frozen_importlib_external", "importlib._bootstrap_external"},
    {"os.path", "posixpath"},
};

static bool is_part_of_importing(const char *name) {
    return strstr(name, "importlib._bootstrap") || strcmp(name, "zipimport") == 0;
}

// importlib's own two modules are frozen only under their aliases, so that they can be imported from source too.
static bool is_only_an_original(const char *name) { return strstr(name, "._bootstrap"); }

static const FrozenModule *find_enabled(const char *name) {
    bool uses_all = frozen_modules_override ? frozen_modules_override > 0 : !configuration.no_frozen_modules;
    for (const FrozenModule *frozen = frozen_modules; frozen->name; frozen++) {
        if (strcmp(frozen->name, name) == 0) return uses_all || is_part_of_importing(name) ? frozen : NULL;
    }
    return NULL;
}

const FrozenModule *frozen_module_find(Value name) {
    if (!str_is_ascii(name) || strlen(str_data(name)) != (size_t)str_length(name)) return NULL;
    for (const FrozenModule *frozen = host_frozen_modules(); frozen && frozen->name; frozen++) {
        // A row with no code withholds the module of that name.
        if (str_equals_ascii(name, frozen->name)) return frozen->code ? frozen : NULL;
    }
    for (size_t i = 0; i < COUNT_OF(aliases); i++) {
        if (str_equals_ascii(name, aliases[i].name)) return find_enabled(aliases[i].original);
    }
    return is_only_an_original(str_data(name)) ? NULL : find_enabled(str_data(name));
}

static Value list_if_frozen(Thread *t, Value names, const char *text) {
    Value name = TRY(str_intern_c(t, text));
    return frozen_module_find(name) ? list_append(t, names, name) : VALUE_NONE;
}

Value frozen_module_names(Thread *t) {
    OWNED Value names = TRY(list_new(t));
    for (size_t i = 0; i < COUNT_OF(aliases); i++) TRY(list_if_frozen(t, names, aliases[i].name));
    for (const FrozenModule *frozen = frozen_modules; frozen->name; frozen++) {
        TRY(list_if_frozen(t, names, frozen->name));
    }
    for (const FrozenModule *frozen = host_frozen_modules(); frozen && frozen->name; frozen++) {
        TRY(list_if_frozen(t, names, frozen->name));
    }
    return take(&names);
}

static bool has_released_pages;

void frozen_modules_release_pages(void) {
    has_released_pages = true;
    extern const char first_table[] __asm__("__start_imugi_tables"), end_of_tables[] __asm__("__stop_imugi_tables");
    uintptr_t page = (uintptr_t)getpagesize();
    uintptr_t start = ALIGN_UP((uintptr_t)first_table, page), end = (uintptr_t)end_of_tables / page * page;
    // Reading the code also mapped the tables beside it. All are constant, so the system maps again what is wanted.
    madvise((void *)start, end - start, MADV_DONTNEED);
}

Value frozen_module_code(Thread *t, const FrozenModule *frozen) {
    Value code = marshal_load(t, frozen->code, frozen->size);
    if (has_released_pages) frozen_modules_release_pages();
    return code;
}

Value frozen_module_run(Thread *t, const FrozenModule *frozen, Value name) {
    OWNED Value code = TRY(frozen_module_code(t, frozen));
    OWNED Value module = TRY(import_add_module(t, name));
    Value globals = module_dict(module);
    TRY(dict_set(t, globals, NAME(__builtins__), builtins_dict));
    TRY(module_add(t, module, "__origname__", str_from_c(t, frozen->name)));
    if (frozen->is_package) TRY(module_add(t, module, "__path__", list_new(t)));
    TRY_DISCARD(eval_code(t, code, globals, globals, VALUE_EMPTY));
    return take(&module);
}
