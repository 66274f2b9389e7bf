// The parts of the _thread module.
#pragma once
#include "object/type.h"

extern Type lock_type, reentrant_lock_type;  // locks.c
extern Type thread_local_type;               // local.c

// The longest timeout, in seconds, whose nanoseconds fit 64 bits.
#define THREAD_TIMEOUT_MAX 9223372036.0

enum { SMALLEST_STACK_SIZE = 32 * 1024 };
// What _thread.stack_size was given; zero for the default.
extern ssize_t chosen_stack_size;
// The size that follows from it.
size_t new_thread_stack_size(void);
// Starts a detached system thread, and says whether it could.
bool system_thread_start(void *(*function)(void *), void *argument, size_t stack_size, unsigned long *identifier);
