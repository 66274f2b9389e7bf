// Structures and unions: the placing of their _fields_, which may be assigned once, after the class has been made.
#include "modules/ctypes/field.h"

#include <limits.h>

#include "base/integer.h"
#include "object/bytes.h"
#include "object/dict.h"
#include "object/int.h"
#include "object/list.h"
#include "object/name.h"
#include "object/str.h"

// The state of laying fields out. Bit fields share a unit, the last thing placed, for as long as they fit in it.
typedef struct {
    bool is_union, is_big_endian;
    int packing;  // The most that a field is aligned to, or zero.
    ssize_t end, size, alignment;
    int unit_bits, used_bits;
    bool has_pointer;
    Buffer format;
} Placer;

static void placer_free(Placer *placer) { buffer_free(&placer->format); }

static void append_padding(Placer *placer, ssize_t padding) {
    if (padding > 1) buffer_format(&placer->format, "%zd", padding);
    if (padding > 0) buffer_append_byte(&placer->format, 'x');
}

static ssize_t align_to(ssize_t offset, ssize_t alignment) {
    return alignment > 0 && offset % alignment != 0 ? offset + alignment - offset % alignment : offset;
}

// Sets the field's offsets.
static Value place(Thread *t, Placer *placer, Field *field, const Layout *layout) {
    if (placer->is_union) {
        placer->end = 0;
        placer->unit_bits = 0;
    }
    if (layout->size > INT64_MAX / 2 - placer->end) return raise_error(t, &overflow_error_type, "structure too large");
    ssize_t alignment = placer->packing ? MIN(placer->packing, layout->alignment) : layout->alignment;
    int own_bits = field->bit_count > 0 ? (int)layout->size * CHAR_BIT : 0;
    // A field of a wider type makes the unit that it joins wider.
    int widened = MAX(placer->unit_bits, own_bits);
    if (field->bit_count > 0 && placer->unit_bits > 0 && placer->used_bits + field->bit_count <= widened) {
        placer->end += (widened - placer->unit_bits) / CHAR_BIT;
        placer->unit_bits = widened;
    } else {
        append_padding(placer, align_to(placer->end, alignment) - placer->end);
        placer->end = align_to(placer->end, alignment) + layout->size;
        placer->unit_bits = own_bits;
        placer->used_bits = 0;
    }
    field->offset = placer->end - layout->size;
    if (field->bit_count > 0) {
        field->bit_offset =
            placer->is_big_endian ? placer->unit_bits - placer->used_bits - field->bit_count : placer->used_bits;
        placer->used_bits += field->bit_count;
    }
    // A narrower type in a wide unit is read from the bytes of the unit that hold its bits.
    if (field->bit_count > 0 && own_bits < placer->unit_bits) {
        int skipped_bits = MIN(field->bit_offset / CHAR_BIT * CHAR_BIT, placer->unit_bits - own_bits);
        ssize_t unit_start = placer->end - placer->unit_bits / CHAR_BIT;
        field->offset =
            placer->is_big_endian ? field->offset - skipped_bits / CHAR_BIT : unit_start + skipped_bits / CHAR_BIT;
        field->bit_offset -= skipped_bits;
    }
    placer->size = MAX(placer->size, placer->end);
    placer->alignment = MAX(placer->alignment, alignment);
    placer->has_pointer |= layout->has_pointer;
    return VALUE_NONE;
}

static Value read_declaration(Thread *t, Value declaration, ssize_t position, Field *field) {
    ssize_t length = is_tuple(declaration) ? tuple_length(declaration) : 0;
    const Value *parts = length == 2 || length == 3 ? tuple_items(declaration) : NULL;
    if (!parts || !is_str(parts[0]) || (length == 3 && is_error(int_to_int(t, parts[2], &field->bit_count)))) {
        error_clear(t);
        return raise_error(t, &type_error_type, "'_fields_' must be a sequence of (name, C type) pairs");
    }
    field->name = parts[0];
    field->type = parts[1];
    const Layout *layout = layout_of(field->type);
    if (!layout) {
        return raise_error(t, &type_error_type, "second item in _fields_ tuple (index %zd) must be a C type", position);
    }
    if (length == 2) return VALUE_NONE;
    if (!layout->scalar || (!layout->scalar->is_integer && scalar_code(layout) != '?')) {
        return raise_error(t, &type_error_type, "bit fields not allowed for type %s", as_type(field->type)->name);
    }
    if (field->bit_count > 0 && field->bit_count <= layout->size * CHAR_BIT) return VALUE_NONE;
    return raise_error(t, &value_error_type, "number of bits invalid for bit field");
}

static Value add_field(Thread *t, Value type, Placer *placer, Value declaration, ssize_t position, Value fields) {
    Field model = {.index = list_length(fields)};
    TRY(read_declaration(t, declaration, position, &model));
    Layout *layout = layout_of(model.type);
    layout->is_final = true;
    TRY(place(t, placer, &model, layout));
    const char *name = str_utf8(t, model.name, NULL);
    if (!name) return VALUE_ERROR;
    format_append(&placer->format, layout, true);
    buffer_format(&placer->format, ":%s:", name);
    OWNED Value field = TRY(field_new(t, model));
    TRY(list_append(t, fields, field));
    return attribute_set(t, type, model.name, field);
}

// Makes the fields of `outer`, which lies at `offset`, fields of `type` too.
static Value lift_fields(Thread *t, Value type, const Field *outer, ssize_t offset, ssize_t index) {
    OWNED Value fields = retain(layout_of(outer->type)->fields);
    if (is_empty(fields)) return raise_no_attribute(t, outer->type, NAME(_fields_));
    for (ssize_t i = 0; i < tuple_length(fields); i++) {
        Field model = *as_field(tuple_items(fields)[i]);
        model.offset += offset;
        model.index += index;
        OWNED Value field = TRY(field_new(t, model));
        TRY(model.is_anonymous ? lift_fields(t, type, &model, model.offset, model.index)
                               : attribute_set(t, type, model.name, field));
    }
    return VALUE_NONE;
}

static Value lift_anonymous(Thread *t, Value type) {
    OWNED Value declared = TRY(attribute_find(t, type, NAME(_anonymous_)));
    if (is_empty(declared)) return VALUE_NONE;
    OWNED Value names = TRY(sequence_from_iterable(t, declared, "_anonymous_ must be a sequence"));
    for (ssize_t i = 0; i < sequence_length(names); i++) {
        OWNED Value name = retain(sequence_items(names)[i]);
        TRY(attribute_check_name(t, name));
        OWNED Value field = TRY(attribute_get(t, type, name));
        if (!has_type(field, &field_type)) {
            return raise_error(t, &attribute_error_type, "'%U' is specified in _anonymous_ but not in _fields_", name);
        }
        as_field(field)->is_anonymous = true;
        TRY(lift_fields(t, type, as_field(field), as_field(field)->offset, as_field(field)->index));
    }
    return VALUE_NONE;
}

static Value placer_start(Thread *t, Value type, Placer *placer) {
    OWNED Value swapped = TRY(attribute_find(t, type, NAME(_swappedbytes_)));
    placer->is_big_endian = is_empty(swapped) != HOST_IS_LITTLE_ENDIAN;
    OWNED Value packing = TRY(attribute_find(t, type, NAME(_pack_)));
    if (!is_empty(packing) && (is_error(int_to_int(t, packing, &placer->packing)) || placer->packing < 0)) {
        error_clear(t);
        return raise_error(t, &value_error_type, "_pack_ must be a non-negative integer");
    }
    const Layout *layout = layout_of(type), *base = layout_of(value_of(as_type(type)->base));
    placer->is_union = layout->kind == KIND_UNION;
    placer->end = placer->size = base ? base->size : 0;
    placer->alignment = base ? MAX(base->alignment, 1) : 1;
    placer->has_pointer = base && base->has_pointer;
    buffer_append_text(&placer->format, "T{");
    return VALUE_NONE;
}

static Value set_fields(Thread *t, Value type, Value declared) {
    Layout *layout = layout_of(type);
    if (!layout) return raise_error(t, &type_error_type, "ctypes state is not initialized");
    __attribute__((cleanup(placer_free))) Placer placer = {0};
    TRY(placer_start(t, type, &placer));
    if (!is_sequence(declared) || !table_of(declared)->length) {
        return raise_error(t, &type_error_type, "'_fields_' must be a sequence of pairs");
    }
    if (layout->is_final) return raise_error(t, &attribute_error_type, "_fields_ is final");
    OWNED Value declarations = TRY(tuple_from_iterable(t, declared));
    OWNED Value fields = TRY(is_empty(layout->fields) ? list_new(t) : list_from_iterable(t, layout->fields));
    for (ssize_t i = 0; i < tuple_length(declarations); i++) {
        TRY(add_field(t, type, &placer, tuple_items(declarations)[i], i, fields));
    }
    if (layout->is_final) return raise_error(t, &attribute_error_type, "Structure or union cannot contain itself");

    layout->size = align_to(placer.size, placer.alignment);
    layout->alignment = placer.alignment;
    layout->length = list_length(fields);
    layout->has_pointer = placer.has_pointer;
    layout->is_final = true;
    append_padding(&placer, layout->size - placer.size);
    buffer_append_byte(&placer.format, '}');
    if (placer.format.failed) return raise_memory_error(t);
    replace(&layout->format,
            placer.is_union ? VALUE_EMPTY : TRY(bytes_from(t, placer.format.data, placer.format.length)));
    replace(&layout->fields, TRY(list_to_tuple(t, fields)));
    return lift_anonymous(t, type);
}

// Classes

// A class starts out as its base is.
static Value describe_aggregate(Thread *t, Value type, Layout *layout) {
    if (dict_find_cell(as_type(type)->dict, NAME(_abstract_))) return VALUE_NONE;
    layout->kind = is_instance_of(type, &union_metatype) ? KIND_UNION : KIND_STRUCTURE;
    Layout *base = layout_of(value_of(as_type(type)->base));
    if (base) {
        base->is_final = true;
        layout->size = base->size;
        layout->alignment = base->alignment;
        layout->length = base->length;
        layout->has_pointer = base->has_pointer;
        layout->format = retain(base->format);
        layout->fields = retain(base->fields);
    }
    OWNED Value declared = retain(dict_find_name(as_type(type)->dict, NAME(_fields_)));
    return is_empty(declared) ? VALUE_NONE : attribute_set(t, type, NAME(_fields_), declared);
}

static Value aggregate_class_set_attribute(Thread *t, Value type, Value name, Value value) {
    TRY(type_type.table->set_attribute(t, type, name, value));
    return !is_empty(value) && str_equal(name, NAME(_fields_)) ? set_fields(t, type, value) : VALUE_NONE;
}

CTYPE_CREATOR(aggregate_class_create, describe_aggregate)
CTYPES_METATYPE(structure_metatype, "PyCStructType", .create = aggregate_class_create,
                .set_attribute = aggregate_class_set_attribute);
CTYPES_METATYPE(union_metatype, "UnionType", .create = aggregate_class_create,
                .set_attribute = aggregate_class_set_attribute);

// Instances

static Value aggregate_initialize(Thread *t, Value self, const Value *values, size_t count, Value names) {
    OWNED Value fields = is_empty(data_layout(self)->fields) ? EMPTY_TUPLE : retain(data_layout(self)->fields);
    for (size_t i = 0; i < count; i++) {
        if (i == (size_t)tuple_length(fields)) return raise_error(t, &type_error_type, "too many initializers");
        Value name = as_field(tuple_items(fields)[i])->name;
        for (size_t j = 0; j < keyword_count_of(names); j++) {
            if (str_equal(name, tuple_items(names)[j])) {
                return raise_error(t, &type_error_type, "duplicate values for field %R", name);
            }
        }
        TRY(attribute_set(t, self, name, values[i]));
    }
    for (size_t i = 0; i < keyword_count_of(names); i++) {
        TRY(attribute_set(t, self, tuple_items(names)[i], values[count + i]));
    }
    return VALUE_NONE;
}

static TypeTable aggregate_table = {.create = data_create, .initialize = aggregate_initialize};

STATIC_TYPE(structure_data_type, .name = "_ctypes.Structure", .base = &data_type, .flags = TYPE_SUBCLASSABLE,
            .table = &aggregate_table, .doc = "The base of C structures. A subclass lists its members in _fields_.");
STATIC_TYPE(union_data_type, .name = "_ctypes.Union", .base = &data_type, .flags = TYPE_SUBCLASSABLE,
            .table = &aggregate_table, .doc = "The base of C unions. A subclass lists its members in _fields_.");
