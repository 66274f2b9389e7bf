// Reading and writing the fields of structures and unions. An array of characters reads and is written as text.
#include "modules/ctypes/field.h"

#include <wchar.h>

#include "base/integer.h"
#include "object/bytes.h"
#include "object/int.h"
#include "object/str.h"

enum { WORD_BITS = 64 };
// `size` shows a bit field as its width, shifted by this much, plus its offset.
enum { SHOWN_WIDTH_SHIFT = 16 };

Value field_new(Thread *t, Field model) {
    Field *field = as_field(TRY(object_new(t, &field_type, 0)));
    model.header = field->header;
    *field = model;
    retain(field->name);
    retain(field->type);
    return value_of(field);
}

static char text_code(const Layout *layout) {
    char code = layout->kind == KIND_ARRAY ? scalar_code(layout_of(layout->item)) : '\0';
    return code == 'c' || code == 'u' ? code : '\0';
}

static bool is_little_endian(const Layout *layout) { return HOST_IS_LITTLE_ENDIAN != layout->is_swapped; }

static Value load_bits(Thread *t, const Field *field, const Layout *layout, const char *at) {
    uint64_t unit = integer_load(at, (size_t)layout->size, is_little_endian(layout));
    uint64_t topmost = unit >> field->bit_offset << (WORD_BITS - field->bit_count);
    if (layout->scalar->is_signed) return int_from(t, (int64_t)topmost >> (WORD_BITS - field->bit_count));
    return int_from_unsigned(t, topmost >> (WORD_BITS - field->bit_count));
}

static Value store_bits(Thread *t, const Field *field, const Layout *layout, char *at, Value value) {
    OWNED Value number = TRY(index_of(t, value));
    uint64_t mask = UINT64_MAX >> (WORD_BITS - field->bit_count) << field->bit_offset;
    uint64_t unit = integer_load(at, (size_t)layout->size, is_little_endian(layout));
    unit = (unit & ~mask) | (int_low_bits(number) << field->bit_offset & mask);
    integer_store(at, (size_t)layout->size, is_little_endian(layout), unit);
    return VALUE_NONE;
}

static Value store_text(Thread *t, const Layout *layout, char *at, Value value) {
    bool is_wide = text_code(layout) == 'u';
    if (is_wide && !is_str(value)) {
        return raise_error(t, &type_error_type, "unicode string expected instead of %T instance", value);
    }
    if (!is_wide && !is_bytes(value)) return raise_error(t, &type_error_type, "expected bytes, %T found", value);
    ssize_t length = is_wide ? str_length(value) : (ssize_t)strlen(bytes_data(value));
    if (length > layout->length) {
        return raise_error(t, &value_error_type, "%s too long (%zd, maximum length %zd)", is_wide ? "string" : "bytes",
                           length, layout->length);
    }
    size_t item_size = is_wide ? sizeof(wchar_t) : sizeof(char);
    if (is_wide) {
        wide_store(at, value);
    } else {
        memcpy(at, bytes_data(value), (size_t)length);
    }
    if (length < layout->length) memset(at + (size_t)length * item_size, 0, item_size);
    return VALUE_NONE;
}

static Value check_instance(Thread *t, Value instance) {
    return is_data(instance) ? VALUE_NONE : raise_error(t, &type_error_type, "not a ctype instance");
}

static Value field_get(Thread *t, Value self, Value instance, Value owner) {
    if (is_empty(instance)) return retain(self);
    TRY(check_instance(t, instance));
    const Field *field = as_field(self);
    const Layout *layout = &AS(CType, field->type)->layout;
    char *at = as_data(instance)->memory + field->offset;
    if (field->bit_count > 0 && layout->scalar->is_integer) return load_bits(t, field, layout, at);
    if (text_code(layout)) return text_load(t, text_code(layout), at, (size_t)layout->size);
    return part_load(t, instance, field->index, field->type, at);
}

static Value field_set(Thread *t, Value self, Value instance, Value value) {
    TRY(check_instance(t, instance));
    if (is_empty(value)) return raise_error(t, &type_error_type, "can't delete attribute");
    const Field *field = as_field(self);
    const Layout *layout = &AS(CType, field->type)->layout;
    char *at = as_data(instance)->memory + field->offset;
    if (field->bit_count > 0 && layout->scalar->is_integer) {
        OWNED Value number = is_data_of_kind(value, KIND_SIMPLE)
                                 ? TRY(scalar_load(t, data_layout(value)->scalar, data_layout(value)->is_swapped,
                                                   as_data(value)->memory))
                                 : retain(value);
        return store_bits(t, field, layout, at, number);
    }
    if (text_code(layout)) return store_text(t, layout, at, value);
    return part_store(t, instance, field->index, field->type, at, value);
}

static Value field_get_size(Thread *t, Value self) {
    const Field *field = as_field(self);
    if (field->bit_count == 0) return int_from(t, layout_of(field->type)->size);
    return small_int((field->bit_count << SHOWN_WIDTH_SHIFT) + field->bit_offset);
}

static Value field_repr(Thread *t, Value self) {
    const Field *field = as_field(self);
    const char *name = as_type(field->type)->name;
    if (field->bit_count == 0) {
        return str_format(t, "<Field type=%s, ofs=%zd, size=%zd>", name, field->offset, layout_of(field->type)->size);
    }
    return str_format(t, "<Field type=%s, ofs=%zd:%d, bits=%d>", name, field->offset, field->bit_offset,
                      field->bit_count);
}

static const Getter field_getters[] = {
    {"size", field_get_size, NULL, "How many bytes the field takes."},
    {0},
};

static const Member field_members[] = {
    {"offset", MEMBER_SIZE, offsetof(Field, offset), READ_ONLY, "How many bytes come before the field."},
    {0},
};

static TypeTable field_table = {
    .fields = FIELDS(Field, name, type),
    .getters = field_getters,
    .members = field_members,
    .repr = field_repr,
    .descriptor_get = field_get,
    .descriptor_set = field_set,
};

STATIC_TYPE(field_type, .name = "_ctypes.CField", .basic_size = sizeof(Field), .flags = TYPE_COLLECTED,
            .table = &field_table, .doc = "One field of a structure or a union.");
