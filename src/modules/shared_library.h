// The system's shared libraries, loaded when a module first needs one so that start-up does not pay for them.
//
//     #define ZLIB_SYMBOLS(X) X(inflate) X(deflate)
//     static struct { ZLIB_SYMBOLS(SYMBOL_FIELD) } zlib;
//     TRY(shared_library_load(t, "libz.so.1", ZLIB_SYMBOLS(SYMBOL_NAME), &zlib));
//     zlib.inflate(...);
#pragma once
#include "object/value.h"

// A pointer to the function or variable that the library's header declares under this name.
#define SYMBOL_FIELD(name) __typeof__(name) *name;  // NOLINT(bugprone-macro-parentheses): it is a declarator.
#define SYMBOL_NAME(name) #name "\0"

// Fills `pointers` with the address of each of `names`, a run of C strings that ends with an empty one.
// Raises ImportError if the library or a name is missing.
Value shared_library_load(Thread *t, const char *filename, const char *names, void *pointers);
