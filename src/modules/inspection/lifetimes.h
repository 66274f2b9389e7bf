// The functions of `_imugi` that follow objects from their allocation to their end. See module.c for each one's use.
#pragma once
#include "object/native.h"

NativeFunction births_start, births_stop, births_set_line, births_claim, births_find, births_take_deaths;
NativeFunction watch_start, watch_find, watch_fate;
