// The parts of the sys module.
#pragma once
#include "object/native.h"

// Adds the constants that describe this interpreter and its configuration (facts.c).
Value sys_add_facts(Thread *t, Value module);

// What sys.getsizeof gives, an int (module.c).
Value sys_size_of(Thread *t, Value object);

// sys.monitoring (monitoring.c).
Value sys_create_monitoring(Thread *t);

extern const Method sys_frame_functions[];  // frames.c
extern const Method sys_hook_functions[];   // hooks.c
