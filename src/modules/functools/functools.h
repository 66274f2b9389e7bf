// The types of the _functools module.
#pragma once
#include "object/type.h"

extern Type partial_type, lru_cache_type;
