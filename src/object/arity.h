// Counting the arguments of a constructor that takes them unparsed, because it is hot or takes any number.
#pragma once
#include "object/tuple.h"

ALWAYS_INLINE bool has_keywords(Value names) { return !is_empty(names) && tuple_length(names) > 0; }

COLD Value raise_arity_error(Thread *t, const char *name, size_t count, Value names, size_t least, size_t most);

// Raises TypeError unless the call has from `least` to `most` positional arguments and no keywords.
ALWAYS_INLINE Value arity_check(Thread *t, const char *name, size_t count, Value names, size_t least, size_t most) {
    if (LIKELY(count >= least && count <= most && !has_keywords(names))) return VALUE_NONE;
    return raise_arity_error(t, name, count, names, least, most);
}
