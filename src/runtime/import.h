// Importing. The work is done by the library's own importlib; this is the way in, and the modules that are part of
// the executable. What import statements call is in object/upcalls.h.
#pragma once
#include "object/module.h"

// Runs importlib and installs its finders. `sys` and `builtins` must exist.
Value import_initialize(Thread *t);
void import_finalize(void);

// builtins.__import__. `globals` and `from_list` may be VALUE_EMPTY.
Value import_at_level(Thread *t, Value name, Value globals, Value from_list, int level);
// import_module, for a str.
Value import_module_named(Thread *t, Value name);
// What sys.modules holds under `name`, or VALUE_EMPTY. Imports nothing.
Value import_find_loaded(Thread *t, Value name);
// The same, but a module that is not there is made, empty, and entered.
Value import_add_module(Thread *t, Value name);
// An attribute of importlib._bootstrap_external.
Value import_external_attribute(Thread *t, Value name);

// sys.getdlopenflags().
extern int extension_open_flags;

// The lock that importlib takes around its own tables. Its owner may take it again.
void import_lock_acquire(Thread *t);
// False if `t` does not hold it.
bool import_lock_release(Thread *t);
bool import_lock_is_held(void);

// Native modules (embedded.c)

// NULL if there is none of that name.
const NativeModule *native_module_find(Value name);
// Their names, as a sorted tuple.
Value native_module_names(Thread *t);
// A new module with its functions. native_module_populate adds the rest.
Value native_module_create(Thread *t, const NativeModule *native);
Value native_module_populate(Thread *t, Value module);

typedef struct HostModule {
    const char *name;
    void *initializer;
} HostModule;

// The function that makes a module which a host program has added before start-up, as an extension's would; or NULL.
void *host_module_find(Value name);

// Frozen modules (embedded.c): Python modules whose marshalled code is in the executable.

typedef struct FrozenModule {
    const char *name;
    const uint8_t *code;
    int size, is_package;
    void *unused;
} FrozenModule;
PUBLIC_SIZE(FrozenModule, 32);

// Ends with {0}. It is written by tools/freeze.
extern const FrozenModule frozen_modules[];
// Positive to use the frozen modules and negative to use only those that importing itself needs, whatever
// the configuration says; zero to follow it.
extern int frozen_modules_override;

// NULL if there is none. The result's name differs from `name` if that is an alias.
const FrozenModule *frozen_module_find(Value name);
// A list.
Value frozen_module_names(Thread *t);
Value frozen_module_code(Thread *t, const FrozenModule *frozen);
// Runs it as the module `name`, with no help from importlib, and gives that module.
Value frozen_module_run(Thread *t, const FrozenModule *frozen, Value name);
// Lets go of the memory that the marshalled code takes, once start-up has read what it needs; and again after
// each later reading.
void frozen_modules_release_pages(void);
