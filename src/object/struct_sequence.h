// Struct sequences: tuples whose items have names, such as os.stat_result. Fields past the visible
// ones lie after the tuple's last item and can be reached only by name.
#pragma once
#include "object/tuple.h"

typedef struct {
    const char *name;  // NULL for a field that has only its position.
    const char *doc;
} StructField;

typedef struct {
    TypeTable table;
    const StructField *fields;
    size_t field_count, visible_count;
    Member *members;
} StructSequenceTable;

// Defines a struct sequence type. `field_array` has no terminator; `extra_flags` is 0 or TYPE_NOT_INSTANTIABLE.
//
//     STRUCT_SEQUENCE_TYPE(terminal_size_type, "os.terminal_size", "...", terminal_size_fields, 2, 0);
#define STRUCT_SEQUENCE_TYPE(variable, type_name, type_doc, field_array, visible, extra_flags)          \
    static Member variable##_members[COUNT_OF(field_array)];                                            \
    static StructSequenceTable variable##_table = {                                                     \
        {STRUCT_SEQUENCE_OPERATIONS}, field_array, COUNT_OF(field_array), visible, variable##_members}; \
    STATIC_TYPE(variable, .name = type_name, .doc = type_doc, STRUCT_SEQUENCE_LAYOUT(extra_flags),      \
                .table = &variable##_table.table)

// An instance whose fields are all None, for the caller to fill through tuple_items.
Value struct_sequence_new(Thread *t, Type *type);
// An instance with these first fields. Like tuple_from_owned, it consumes them and passes on an error among them.
Value struct_sequence_from_owned(Thread *t, Type *type, const Value *values, size_t count);
#define STRUCT_SEQUENCE(t, type, ...) struct_sequence_from_owned(t, type, VALUES(__VA_ARGS__))

// What STRUCT_SEQUENCE_TYPE puts in the type and in its table.
#define STRUCT_SEQUENCE_LAYOUT(extra_flags)                                       \
    .base = &tuple_type, .basic_size = sizeof(Tuple), .item_size = sizeof(Value), \
    .flags = TYPE_COLLECTED | TYPE_TUPLE_SUBCLASS | TYPE_SEQUENCE | (extra_flags)
void struct_sequence_traverse(Object *self, Visitor *visitor);
void struct_sequence_destroy(Object *self);
Value struct_sequence_construct(Thread *t, Value type, const Arg *args);
Value struct_sequence_populate(Thread *t, Type *type, Value dict);
Value struct_sequence_repr(Thread *t, Value self);
extern const Method struct_sequence_methods[];
#define STRUCT_SEQUENCE_OPERATIONS                                                                                 \
    .traverse = struct_sequence_traverse, .destroy = struct_sequence_destroy,                                      \
    .constructor = {"structseq(sequence, dict=?)", struct_sequence_construct}, .methods = struct_sequence_methods, \
    .populate = struct_sequence_populate, .repr = struct_sequence_repr
