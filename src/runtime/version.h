// Which Python this is, and for which platform, in the forms that tools read.
#pragma once
#include "build_config.h"

enum { LANGUAGE_MAJOR_VERSION = 3, LANGUAGE_MINOR_VERSION = 12 };
#define LANGUAGE_VERSION "3.12"
#define LANGUAGE_TAG "312"

#if defined(__x86_64__)
#define PLATFORM_TRIPLET "x86_64-linux-gnu"
#elif defined(__aarch64__)
#define PLATFORM_TRIPLET "aarch64-linux-gnu"
#else
#error "Imugi runs on 64-bit Linux, on x86-64 or AArch64."
#endif

// sys.version and sys.copyright.
extern const char version_text[], copyright_text[];
