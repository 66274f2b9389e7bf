// Cells: the variables that functions share with those nested in them.
#include "object/collector.h"
#include "object/error.h"
#include "object/function.h"
#include "object/heap.h"
#include "object/operations.h"
#include "object/str.h"

Value cell_new(Thread *t, Value value) {
    Cell *cell = TRY_ALLOCATE(t, object_allocate(SPACE_COLLECTED, &cell_type, sizeof(Cell)));
    cell->value = retain(value);
    return value_of(cell);
}

static void cell_dispose(Object *self) {
    if (!destruction_enter(self)) return;
    release(((Cell *)self)->value);
    object_deallocate(SPACE_COLLECTED, self);
    destruction_leave();
}

static Value cell_create(Thread *t, Value type, const Arg *args) { return cell_new(t, args[0].value); }

static Value cell_repr(Thread *t, Value self) {
    Value value = as_cell(self)->value;
    if (is_empty(value)) return str_format(t, "<cell at %p: empty>", as_object(self));
    return str_format(t, "<cell at %p: %T object at %p>", as_object(self), value, as_object(value));
}

// Cells compare as their contents do, and an empty one comes first.
static Value cell_compare(Thread *t, Value self, Value other, CompareOp op) {
    if (!is_cell(other)) return VALUE_NOT_IMPLEMENTED;
    OWNED Value left = retain(as_cell(self)->value);
    OWNED Value right = retain(as_cell(other)->value);
    if (is_empty(left) || is_empty(right)) return bool_from(order_satisfies(is_empty(right) - is_empty(left), op));
    return compare_operation(t, op, left, right);
}

static Value get_contents(Thread *t, Value self) {
    Value value = as_cell(self)->value;
    return is_empty(value) ? raise_error(t, &value_error_type, "Cell is empty") : retain(value);
}

static Value set_contents(Thread *t, Value self, Value value) {
    replace(&as_cell(self)->value, retain(value));
    return VALUE_NONE;
}

static const Getter cell_getters[] = {{"cell_contents", get_contents, set_contents}, {0}};

static TypeTable cell_table = {
    .fields = FIELDS(Cell, value, value),
    .dispose = cell_dispose,
    .constructor = {"cell(contents=?, /)", cell_create},
    .getters = cell_getters,
    .repr = cell_repr,
    .compare = cell_compare,
};

STATIC_TYPE(cell_type, .name = "cell", .basic_size = sizeof(Cell), .flags = TYPE_COLLECTED, .table = &cell_table,
            .doc = "A variable that closures share. With no contents it is empty.");
