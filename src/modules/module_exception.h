// Exception classes that belong to a native module.
#pragma once
#include "object/type.h"

// Adds the class with this dotted name, such as "struct.error", to the module. The first import makes it
// and stores it in `*class`, which keeps it for good.
Value module_add_exception(Thread *t, Value module, const char *name, Type *base, Type **class);
// Gives such a class a docstring.
Value exception_document(Thread *t, Type *class, const char *doc);
