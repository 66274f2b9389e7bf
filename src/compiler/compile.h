// This folder turns a syntax tree into a code object with 3.12's bytecode, and this is its interface.
//
//     future.c, fold.c    read the future statements, and work out constant expressions
//     scope.h             decides where each name lives
//     codegen/            emits instructions
//     flow/               improves their graph, and assembles it
//     marshal.h           writes code objects out, and reads them back
//
// Every stage runs within a job (job.h), which owns all that they allocate.
#pragma once
#include "object/code.h"
#include "syntax/parse.h"

// compile()'s flags, beside the PARSE_ ones. Those of future statements also appear in Code.flags.
enum {
    COMPILE_ONLY_TREE = 0x400,  // For compile() itself to act on.
    COMPILE_ALLOW_TOP_LEVEL_AWAIT = 0x2000,
    FUTURE_BARRY_AS_FLUFL = PARSE_BARRY_AS_FLUFL,
    FUTURE_ANNOTATIONS = 0x1000000,
    FUTURE_MASK = 0x1FE0000,  // Every future feature: what exec() and compile() inherit from their caller's code.
};

typedef struct {
    Value filename;  // A str.
    ParseMode mode;  // Only compile_source reads it: a tree's root says what it is.
    // The future statements found are added here, so that a prompt can remember them.
    int flags;
    int optimization;  // 0; 1 drops assertions; 2 drops docstrings too.
    bool is_script;    // As in ParseOptions.
    bool trace;        // As in ParseOptions.
} CompileOptions;

// Parses and compiles `size` bytes of source.
Value compile_source(Thread *t, const char *source, size_t size, CompileOptions *options);
// Compiles a valid tree, which it rewrites on the way.
Value compile_tree(Thread *t, Ast *tree, CompileOptions *options);
