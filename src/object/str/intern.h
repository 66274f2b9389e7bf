// What start-up needs of the table of interned strs.
#pragma once
#include "object/str.h"

// Enters a static str, which must equal none that is interned. False if memory ran out.
bool str_intern_static(Str *str);
