// The command line, which is python3's.
#pragma once
#include "runtime/configuration.h"

// Fills a zeroed `settings`. Asks to exit after printing the help, the version or a complaint.
Status options_parse(Configuration *settings, int count, char **arguments);
