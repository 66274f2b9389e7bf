// The operations that every struct sequence type shares. They find the fields in the type's StructSequenceTable,
// which is always there because these types cannot be subclassed.
#include "object/struct_sequence.h"

#include "object/descriptor.h"
#include "object/dict.h"
#include "object/error.h"
#include "object/iterators.h"
#include "object/name.h"
#include "object/sequence.h"
#include "object/str_builder.h"

static const StructSequenceTable *layout_of(const Type *type) { return (const StructSequenceTable *)type->table; }

Value struct_sequence_new(Thread *t, Type *type) {
    const StructSequenceTable *layout = layout_of(type);
    size_t size = sizeof(Tuple) + layout->field_count * sizeof(Value);
    Tuple *tuple = TRY_ALLOCATE(t, object_allocate(SPACE_COLLECTED, type, size));
    if (type->flags & TYPE_HEAP) object_retain(&type->header);
    tuple->length = (ssize_t)layout->visible_count;
    for (size_t i = 0; i < layout->field_count; i++) tuple->items[i] = VALUE_NONE;
    return value_of(tuple);
}

Value struct_sequence_from_owned(Thread *t, Type *type, const Value *values, size_t count) {
    assert(count <= layout_of(type)->field_count);
    bool has_failed = false;
    for (size_t i = 0; i < count; i++) has_failed |= is_error(values[i]);
    Value self = has_failed ? VALUE_ERROR : struct_sequence_new(t, type);
    if (is_error(self)) {
        values_release(values, count);
    } else {
        memcpy(tuple_items(self), values, count * sizeof(Value));
    }
    return self;
}

void struct_sequence_traverse(Object *self, Visitor *visitor) {
    values_visit(visitor, ((Tuple *)self)->items, layout_of(self->type)->field_count);
}

void struct_sequence_destroy(Object *self) {
    values_release(((Tuple *)self)->items, layout_of(self->type)->field_count);
}

static Value check_length(Thread *t, const Type *type, size_t length) {
    size_t least = layout_of(type)->visible_count, most = layout_of(type)->field_count;
    if (length >= least && length <= most) return VALUE_NONE;
    const char *qualifier = length < least ? "an at least" : "an at most";
    return raise_error(t, &type_error_type, "%s() takes %s %zu-sequence (%zu-sequence given)", type->name,
                       least == most ? "a" : qualifier, length < least ? least : most, length);
}

Value struct_sequence_construct(Thread *t, Value class, const Arg *args) {
    Type *type = as_type(class);
    if (type->flags & TYPE_NOT_INSTANTIABLE) {
        return raise_error(t, &type_error_type, "cannot create '%s' instances", type->name);
    }
    const StructSequenceTable *layout = layout_of(type);
    OWNED Value given = TRY(sequence_from_iterable(t, args[0].value, "constructor requires a sequence"));
    Value hidden = args[1].value;
    if (!is_empty(hidden) && !is_dict(hidden)) {
        return raise_error(t, &type_error_type, "%s() takes a dict as second arg, if any", type->name);
    }
    size_t length = sequence_length(given);
    TRY(check_length(t, type, length));
    OWNED Value self = TRY(struct_sequence_new(t, type));
    values_copy(tuple_items(self), sequence_items(given), length);
    for (size_t i = length; i < layout->field_count && !is_empty(hidden); i++) {
        tuple_items(self)[i] = retain_or_none(dict_find_name(hidden, TRY(str_intern_c(t, layout->fields[i].name))));
    }
    return take(&self);
}

Value struct_sequence_populate(Thread *t, Type *type, Value dict) {
    const StructSequenceTable *layout = layout_of(type);
    OWNED Value match_names = TRY(list_new(t));
    size_t unnamed_count = 0;
    for (size_t i = 0; i < layout->field_count; i++) {
        const StructField *field = &layout->fields[i];
        if (!field->name) {
            unnamed_count++;
            continue;
        }
        layout->members[i] =
            (Member){field->name, MEMBER_VALUE, sizeof(Tuple) + i * sizeof(Value), READ_ONLY, field->doc};
        TRY(dict_set_owned(t, dict, field->name, member_descriptor_new(t, type, &layout->members[i])));
        if (i < layout->visible_count) TRY(list_append(t, match_names, TRY(str_intern_c(t, field->name))));
    }
    TRY(dict_set(t, dict, NAME(n_sequence_fields), small_int((int64_t)layout->visible_count)));
    TRY(dict_set(t, dict, NAME(n_fields), small_int((int64_t)layout->field_count)));
    TRY(dict_set(t, dict, NAME(n_unnamed_fields), small_int((int64_t)unnamed_count)));
    return dict_set_owned(t, dict, "__match_args__", list_to_tuple(t, match_names));
}

// An item with no name is shown under the next name that there is: os.stat_result's whole seconds, as st_atime.
Value struct_sequence_repr(Thread *t, Value self) {
    const StructField *field = layout_of(type_of(self))->fields;
    STR_BUILDER(out);
    TRY(str_builder_format(t, &out, "%T(", self));
    for (ssize_t i = 0; i < tuple_length(self); i++, field++) {
        while (!field->name) field++;
        TRY(str_builder_format(t, &out, "%s%s=%R", i > 0 ? ", " : "", field->name, tuple_items(self)[i]));
    }
    str_builder_append_char(&out, ')');
    return str_builder_finish(t, &out);
}

static Value method_reduce(Thread *t, Value self, const Arg *args) {
    const StructSequenceTable *layout = layout_of(type_of(self));
    OWNED Value hidden = TRY(dict_new(t));
    for (size_t i = layout->visible_count; i < layout->field_count; i++) {
        TRY(dict_set_owned(t, hidden, layout->fields[i].name, retain(tuple_items(self)[i])));
    }
    OWNED Value visible = TRY(tuple_from_values(t, tuple_items(self), layout->visible_count));
    return TUPLE_OWNED(t, retain(value_of(type_of(self))), TUPLE(t, visible, hidden));
}

const Method struct_sequence_methods[] = {REDUCE_METHOD(method_reduce), {0}};
