// Finding the executable and the library.
#pragma once
#include "runtime/configuration.h"

// Fills in the executables, the prefix, the library and the module search path.
Status paths_compute(Configuration *settings);
// The folder of the file that holds this code, which in a host program is libimugi; or NULL.
const char *path_of_own_folder(void);
// `path` as seen from the root, with no link resolved. It lasts as long as the process; NULL if memory ran out.
const char *path_make_absolute(const char *path);
