// sqlite3.Row: a row whose values can also be had by their columns' names, in any case.
#include <strings.h>

#include "modules/sqlite/sqlite.h"
#include "object/int.h"
#include "object/list.h"
#include "object/slice.h"
#include "object/str.h"

typedef struct {
    Object header;
    Value values, description;
} Row;

static Row *as_row(Value v) { return AS(Row, v); }

Value sqlite_row_new(Thread *t, Type *type, Value cursor, Value values) {
    Row *row = as_row(TRY(object_new(t, type, 0)));
    row->values = retain(values);
    row->description = retain(cursor_description(cursor));
    return value_of(row);
}

static Value row_create(Thread *t, Value type, const Arg *args) {
    if (is_instance_of(args[0].value, &sqlite_cursor_type)) {
        return sqlite_row_new(t, as_type(type), args[0].value, args[1].value);
    }
    return raise_error(t, &type_error_type, "Row() argument 1 must be sqlite3.Cursor, not %T", args[0].value);
}

static ssize_t column_count(const Row *row) { return is_none(row->description) ? 0 : tuple_length(row->description); }
static Value column_name(const Row *row, ssize_t column) {
    return tuple_items(tuple_items(row->description)[column])[0];
}

static bool names_match(Value left, Value right) {
    if (str_equal(left, right)) return true;
    return str_is_ascii(left) && str_is_ascii(right) && str_length(left) == str_length(right) &&
           strcasecmp(str_data(left), str_data(right)) == 0;
}

static Value row_get_item(Thread *t, Value self, Value key) {
    const Row *row = as_row(self);
    if (has_index(key) || is_slice(key)) return tuple_type.table->get_item(t, row->values, key);
    if (!is_str(key)) return raise_error(t, &index_error_type, "Index must be int or string");
    for (ssize_t i = 0; i < column_count(row); i++) {
        if (names_match(key, column_name(row, i))) return tuple_type.table->get_item(t, row->values, small_int(i));
    }
    return raise_error(t, &index_error_type, "No item with that key");
}

static Value row_keys(Thread *t, Value self, const Arg *args) {
    OWNED Value names = TRY(list_new(t));
    for (ssize_t i = 0; i < column_count(as_row(self)); i++) TRY(list_append(t, names, column_name(as_row(self), i)));
    return take(&names);
}

static Value row_length(Thread *t, Value self, ssize_t *result) {
    *result = tuple_length(as_row(self)->values);
    return VALUE_NONE;
}

static Value row_iter(Thread *t, Value self) { return iter_open(t, as_row(self)->values); }

static Value row_hash(Thread *t, Value self, Hash *result) {
    OWNED Value both = TRY(TUPLE(t, as_row(self)->description, as_row(self)->values));
    return hash_of(t, both, result);
}

static Value row_compare(Thread *t, Value self, Value other, CompareOp op) {
    if ((op != OP_EQUAL && op != OP_NOT_EQUAL) || !is_instance_of(other, &sqlite_row_type)) {
        return VALUE_NOT_IMPLEMENTED;
    }
    if (!TRY_TEST(values_equal(t, as_row(self)->description, as_row(other)->description))) {
        return bool_from(op != OP_EQUAL);
    }
    return compare_operation(t, op, as_row(self)->values, as_row(other)->values);
}

static const Method row_methods[] = {{"keys($self, /)", row_keys, "The names of the columns."}, {0}};

static TypeTable row_table = {
    .fields = FIELDS(Row, values, description),
    .constructor = {"Row(cursor, data: tuple, /)", row_create},
    .methods = row_methods,
    .hash = row_hash,
    .compare = row_compare,
    .iter = row_iter,
    .length = row_length,
    .get_item = row_get_item,
};

STATIC_TYPE(sqlite_row_type, .name = "sqlite3.Row", .basic_size = sizeof(Row),
            .flags = TYPE_COLLECTED | TYPE_SUBCLASSABLE, .table = &row_table,
            .doc = "A row whose values can be had by position or by name.");
