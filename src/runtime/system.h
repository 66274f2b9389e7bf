// The state that `sys` and `builtins` hold for the runtime, and writing to the streams that `sys` names.
#pragma once
#include "object/upcalls.h"

// The dicts of the two modules, and sys.modules as it was at start-up. They outlive the modules.
extern Value sys_dict, builtins_dict, loaded_modules;

// Consumes `value` and passes on an error, like module_add.
Value sys_set(Thread *t, Value name, Value value);
// The attribute of `sys`, or else RuntimeError: "lost sys.stdout".
Value sys_require(Thread *t, Value name);

// file.write(text), with the text formatted as by str_format. Gives None.
Value file_write(Thread *t, Value file, const char *format, ...);
// Flushes the file, if it can. Raises nothing.
void file_flush_quietly(Thread *t, Value file);
// Writes to sys.stderr, or to the process's own standard error if that fails. Keeps the pending exception.
void stderr_write(Thread *t, const char *format, ...);

// sys.addaudithook.
Value audit_add_hook(Thread *t, Value hook);
// sys.audit: `event` is a str and `arguments` a tuple.
Value audit_dispatch(Thread *t, Value event, Value arguments);
void audit_clear_hooks(void);

// Sets the attributes of `sys` that hold the configuration's paths and arguments, as the file system's codec reads
// them.
Value sys_publish_texts(Thread *t);
