// The half of the module time that deals in dates and time zones.
#pragma once
#include "object/module.h"

Value calendar_populate(Thread *t, Value module);
