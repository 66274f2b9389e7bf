// The text of floats, as far as only the type's own methods need it.
#pragma once
#include "object/value.h"

// float(text) for a str or a buffer; VALUE_EMPTY for anything else.
Value float_from_text_value(Thread *t, Value text);
// float.hex and float.fromhex.
Value double_to_hex(Thread *t, double number);
Value double_from_hex(Thread *t, Value text, double *result);
