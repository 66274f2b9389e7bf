// `s += t` in linear time when `s` is kept in a global, a cell, an attribute or an item.
#pragma once
#include "vm/frame.h"

// Whether the result of the BINARY at `ip` goes straight into such a store.
bool append_is_stored(const Instruction *ip);
// Adds `right` to the str `left`, of which the instruction owns a reference, if the only other one is in the place
// that the sum is about to be stored in. Gives the sum, having consumed `left`; or VALUE_EMPTY, having done nothing.
Value append_where_stored(Thread *t, Frame *frame, const Instruction *ip, Value left, Value right);
