// What other modules need from the module resource.
#pragma once
#include <sys/resource.h>

#include "object/value.h"

// A resource.struct_rusage.
Value resource_usage_new(Thread *t, const struct rusage *usage);
