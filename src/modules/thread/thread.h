// The parts of the _thread module.
#pragma once
#include "object/type.h"

extern Type lock_type, reentrant_lock_type;  // locks.c
extern Type thread_local_type;               // local.c

// The longest timeout, in seconds, whose nanoseconds fit 64 bits.
#define THREAD_TIMEOUT_MAX 9223372036.0
