// The marshal format, in which code objects are kept in .pyc files and frozen modules.
#pragma once
#include "object/value.h"

enum { MARSHAL_VERSION = 4 };
// The number that opens a .pyc file, least significant byte first: 3531, then "\r\n".
enum { BYTECODE_MAGIC = 0x0A0D0DCB };

// `value` as bytes.
Value marshal_dump(Thread *t, Value value, int version);
// The first value in `size` bytes. Damaged data raises EOFError, ValueError or TypeError.
Value marshal_load(Thread *t, const void *data, size_t size);
// The first value in a binary file object, which is read no further than that value's end.
Value marshal_load_file(Thread *t, Value file);
