// Forking a process that goes on running Python: the functions given to os.register_at_fork, around the runtime's own.
#pragma once
#include "object/value.h"

// Raises if the interpreter is shutting down; otherwise one of the other two must follow.
Value fork_prepare(Thread *t);
void fork_finish_in_parent(Thread *t);
void fork_finish_in_child(Thread *t);
