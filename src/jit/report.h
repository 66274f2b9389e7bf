// Telling people what the JIT does: the log of jit.h, and the names that Linux perf looks for.
#pragma once
#include "jit/compilation.h"

extern bool report_names_code;

// Comes before the machine code is made, and gives what the next one needs after that.
Value report_graph(Graph *graph);
void report_compilation(const Compilation *compilation, const Graph *graph, Value listing);
void report_refusal(const Routine *routine);
void report_exit(const Compilation *compilation, const Exit *exit);
void report_spoiling(const Compilation *compilation);
// Unless `fault` is NULL, prints it with the graph and aborts.
void report_fault(const Graph *graph, const char *fault);
