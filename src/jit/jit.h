// The JIT, as the runtime sees it. docs/jit.md explains how it works; vm/tier.h is how the interpreter reaches it.
#pragma once
#include "object/code.h"

typedef enum { JIT_ON, JIT_OFF, JIT_EAGER } JitMode;

// To be called before any code runs. With `names_code`, compiled functions are named for Linux perf.
void jit_configure(JitMode mode, bool names_code);

// How many times the code has been compiled.
int jit_compilation_count(const Code *code);
// The graph that the code would get if it were compiled now, as text; or None if it has not run or is too large.
Value jit_graph_listing(Thread *t, Code *code);
