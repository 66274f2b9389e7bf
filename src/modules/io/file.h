// FileIO: a file descriptor as a raw stream.
#pragma once
#include "modules/io/stream.h"

typedef struct {
    Stream stream;
    int descriptor;  // Negative while closed.
    int block_size;
    bool is_created, is_readable, is_writable, is_appending;
    bool owns_descriptor, is_finalizing;
    bool is_device;  // Only a character device can be a terminal.
    Value can_seek;  // True, False, or VALUE_EMPTY until it is known.
} File;

extern Type file_type;

// Whether the stream is exactly a FileIO, with no attribute of its own but its name.
ALWAYS_INLINE bool file_is_plain(Value stream) {
    if (!has_type(stream, &file_type)) return false;
    Value dict = AS(Stream, stream)->dict;
    return !is_empty(dict) && dict_length(dict) == 1 && !is_empty(dict_find_name(dict, NAME(name)));
}

// FileIO(name, mode, owns_descriptor, opener).
Value file_open(Thread *t, Value name, const char *mode, bool owns_descriptor, Value opener);
// One system call each. They give the count, or None if the file is not ready.
Value file_read_into(Thread *t, File *file, void *data, size_t size);
Value file_write_from(Thread *t, File *file, const void *data, size_t size);
