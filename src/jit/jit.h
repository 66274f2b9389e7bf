// The JIT, as the runtime sees it. docs/jit.md explains how it works; vm/tier.h is how the interpreter reaches it.
//
// graph/ is the intermediate form, builder/ keeps account of the frames while a graph is built, lowering/ turns each
// register instruction into nodes, and x64/ turns the graph into machine code. This folder decides when, and gets
// out of compiled code again.
#pragma once
#include "object/code.h"

// The last two are for tests: they compile almost at once, and the last also leaves compiled code at random.
typedef enum { JIT_ON, JIT_OFF, JIT_EAGER, JIT_RESTLESS } JitMode;

// To be called before any code runs. With `names_code`, compiled functions are named for Linux perf.
void jit_configure(JitMode mode, bool names_code);

// How many times the code has been compiled.
int jit_compilation_count(const Code *code);

// Whether it is on; and makes it eager from now on, if it is.
bool jit_is_on(void);
void jit_hasten(void);

// Has what the JIT does appended to `log`, a list; or to nothing, if that is VALUE_EMPTY. The entries are
//
//     ("compiled", code, line of the loop or None, [inlined code], graph as text, address, machine code as bytes,
//      [the place of each line of the graph], [(offset in the machine code, place)])
//     ("left", code, code that the exit is in, line, reason, instruction)
//     ("spoilt", code)
//     ("refused", code)
//
// A place is None, or a code object and the index of a unit of its bytecode.
void jit_set_log(Value log);
