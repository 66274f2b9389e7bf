// What the processor can do. The C library has asked it already, and in a virtual machine asking again is slow.
#pragma once

#ifdef __x86_64__
#include <sys/platform/x86.h>

#define PROCESSOR_HAS(feature) CPU_FEATURE_ACTIVE(feature)
#else
#define PROCESSOR_HAS(feature) 0
#endif
