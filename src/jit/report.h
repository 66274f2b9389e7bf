// Telling people what the JIT does: the log of jit.h, and the names that Linux perf looks for.
#pragma once
#include "jit/compilation.h"

extern bool report_names_code;

// The graph as text if there is a log, or else VALUE_EMPTY; to be passed on to the next, which consumes it.
Value report_graph(const Graph *graph);
// `compilation` is NULL if it has failed.
void report_compilation(const Compilation *compilation, Value listing);
void report_exit(const Compilation *compilation, const Exit *exit);
void report_spoiling(const Compilation *compilation);
// Unless `fault` is NULL, prints it with the graph and aborts.
void report_fault(const Graph *graph, const char *fault);
