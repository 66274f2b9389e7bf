// The wording of a wrong number of unparsed arguments.
#include "object/arity.h"

#include "object/error.h"

Value raise_arity_error(Thread *t, const char *name, size_t count, Value names, size_t least, size_t most) {
    if (has_keywords(names)) return raise_error(t, &type_error_type, "%s() takes no keyword arguments", name);
    size_t limit = count < least ? least : most;
    const char *qualifier = count < least ? "at least " : "at most ";
    return raise_error(t, &type_error_type, "%s expected %s%zu argument%s, got %zu", name,
                       least == most ? "" : qualifier, limit, limit == 1 ? "" : "s", count);
}
