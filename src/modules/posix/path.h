// Paths and file descriptors, as Python code passes them.
#pragma once
#include "object/value.h"

// os.fspath: a str or bytes.
Value fspath(Thread *t, Value path);
// os.fsencode, which also refuses a NUL byte: a bytes whose data can be given to the system.
Value path_encode(Thread *t, Value path);
// The descriptor that an int is, or that an object's fileno() gives.
Value descriptor_of(Thread *t, Value file, int *descriptor);

// The argument of a function that works on a file.
typedef struct {
    Value object;      // What an error names: the result of fspath, the descriptor or None.
    Value encoded;     // Keeps `text` alive, if `object` does not.
    const char *text;  // NULL for a descriptor, and "." for None.
    size_t length;
    int descriptor;
} Path;

typedef enum { PATH_ONLY = 0, PATH_OR_DESCRIPTOR = 1 << 0, PATH_OR_NONE = 1 << 1 } PathKinds;

void path_release(Path *path);
// `SCOPED_PATH Path path = {0};` is released when its scope ends.
#define SCOPED_PATH __attribute__((cleanup(path_release)))

// `parameter` is how errors speak of the argument: "stat: path".
Value path_convert(Thread *t, Path *path, Value argument, const char *parameter, PathKinds kinds);
// A name that the system gave: bytes if `path` was given as bytes, or else a str.
Value path_name_like(Thread *t, const Path *path, const char *name, size_t length);
