// The comparison in constant time that _operator and _hashlib both offer.
#pragma once
#include "object/native.h"

Value compare_digest(Thread *t, Value module, const Arg *args);
