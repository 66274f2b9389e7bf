// Slot wrappers that an extension makes, with a function of its own to pass the arguments to what they wrap.
#include <stdlib.h>

#include "capi/calls.h"
#include "object/descriptor/common.h"
#include "object/str.h"
#include "object/type/special.h"
#include "object/upcalls.h"

struct wrapperbase {
    const char *name;
    int offset;
    void *function;
    PyObject *(*wrapper)(PyObject *self, PyObject *tuple, void *wrapped, PyObject *dict);
    const char *doc;
    int flags;
};
enum { WRAPPER_TAKES_KEYWORDS = 1 };

// The row that stands for a definition. Definitions are static data, so rows are kept for good.
typedef struct Row {
    SpecialMethod special;
    const struct wrapperbase *definition;
    struct Row *next;
} Row;

static const Row *row_for(const struct wrapperbase *definition) {
    static Row *rows;
    Row *row = rows;
    while (row && row->definition != definition) row = row->next;
    if (row) return row;
    row = malloc(sizeof *row);
    if (!row) return NULL;
    *row = (Row){{.name = VALUE_NONE, .wrapping = WRAP_FOREIGN, .doc = definition->doc}, definition, rows};
    return rows = row;
}

Value foreign_wrapper_call(Thread *t, const void *descriptor, Value self, const Value *values, size_t count,
                           Value names) {
    const SlotWrapper *wrapper = descriptor;
    const struct wrapperbase *definition = ((const Row *)wrapper->special)->definition;
    if (has_keywords(names) && !(definition->flags & WRAPPER_TAKES_KEYWORDS)) {
        return raise_error(t, &type_error_type, "wrapper %s() takes no keyword arguments", definition->name);
    }
    OWNED Value tuple = VALUE_EMPTY;
    OWNED Value dict = VALUE_EMPTY;
    TRY(arguments_pack(t, values, count, names, &tuple, &dict));
    LENT(object, self);
    LENT(positional, tuple);
    return returned(t, definition->wrapper(object, positional, wrapper->entry, as_object(dict)));
}

API PyObject *PyDescr_NewWrapper(PyTypeObject *owner, const struct wrapperbase *definition, void *wrapped) {
    Thread *t = current_thread;
    // What one of the runtime's own wrappers shows as its definition has an operator there.
    _Static_assert(offsetof(struct wrapperbase, wrapper) == offsetof(SpecialMethod, op), "so it is no function");
    if ((uintptr_t)definition->wrapper <= OP_GREATER_EQUAL) return to_c(raise_bad_internal_call(t));
    const Row *row = row_for(definition);
    if (!row) return to_c(raise_memory_error(t));
    Value name = TRY_OR(NULL, str_intern_c(t, definition->name));
    Value self = TRY_OR(NULL, descriptor_new(t, &slot_wrapper_type, sizeof(SlotWrapper), runtime_type(owner), name));
    AS(SlotWrapper, self)->special = &row->special;
    AS(SlotWrapper, self)->entry = wrapped;
    return as_object(self);
}
