// A file to itself, since it holds the time of the build and so is never found in a compiler's cache.
#include "runtime/version.h"

#ifdef __clang__
#define COMPILER "Clang " __clang_version__
#else
#define COMPILER "GCC " __VERSION__
#endif

const char version_text[] = LIBRARY_VERSION " (imugi " IMUGI_VERSION ", " __DATE__ ", " __TIME__ ") [" COMPILER "]";
const char copyright_text[] =
    "Imugi: copyright its authors.\n\nThe pure-Python library: copyright the Python Software Foundation and others.";
