// Garbage that the collector has begun to take apart. Its fields may be empty, so it is kept from Python code.
#pragma once
#include "object/value.h"

// For an instance of a class, which is otherwise always tracked.
bool instance_is_condemned(const Object *instance);
