// The loops of any, all and sum. Compiled code may do their first turns, and leave the rest to these.
#pragma once
#include "object/value.h"

// The truth of the first item that has the truth `wanted`; or the other bool if there is none.
Value iterable_find_truth(Thread *t, Value iterable, Value wanted);
// `start` plus `first`, unless that is VALUE_EMPTY, plus all the items. With a `first`, `start` is an immediate int.
Value iterable_sum(Thread *t, Value iterable, Value start, Value first);
