// The types that an array's items can have, and the conversion of one item each way.
#include "base/integer.h"
#include "modules/array/array.h"
#include "object/error.h"
#include "object/float.h"
#include "object/int.h"
#include "object/str.h"

static const ItemType item_types[] = {
    {"b", sizeof(char), FORM_SIGNED, "signed char"},
    {"B", sizeof(char), FORM_UNSIGNED, "unsigned byte integer"},
    {"u", sizeof(uint32_t), FORM_CHARACTER},
    {"h", sizeof(short), FORM_SIGNED, "signed short integer"},
    {"H", sizeof(short), FORM_UNSIGNED, "unsigned short"},
    {"i", sizeof(int), FORM_SIGNED, "signed integer"},
    {"I", sizeof(int), FORM_UNSIGNED, "unsigned int"},
    {"l", sizeof(long), FORM_SIGNED},
    {"L", sizeof(long), FORM_UNSIGNED},
    {"q", sizeof(long long), FORM_SIGNED},
    {"Q", sizeof(long long), FORM_UNSIGNED},
    {"f", sizeof(float), FORM_FLOAT},
    {"d", sizeof(double), FORM_FLOAT},
};

const ItemType *item_type_find(Thread *t, uint32_t code) {
    for (size_t i = 0; i < COUNT_OF(item_types); i++) {
        if ((uint32_t)*item_types[i].code == code) return &item_types[i];
    }
    raise_error(t, &value_error_type, "bad typecode (must be b, B, u, h, H, i, I, l, L, q, Q, f or d)");
    return NULL;
}

static Value load_character(Thread *t, uint32_t character) {
    if (character <= MAX_CODE_POINT) return str_from_char(t, character);
    return raise_error(t, &value_error_type, "character U+%x is not in range [U+0000; U+10ffff]", character);
}

ALWAYS_INLINE Value load(Thread *t, const ItemType *type, const void *at, bool is_little_endian) {
    switch (type->form) {
        case FORM_SIGNED: return int_from(t, integer_load_signed(at, type->size, is_little_endian));
        case FORM_UNSIGNED: return int_from_unsigned(t, integer_load(at, type->size, is_little_endian));
        case FORM_FLOAT: return float_from(t, double_unpack(at, type->size, is_little_endian));
        default: return load_character(t, (uint32_t)integer_load(at, type->size, is_little_endian));
    }
}

Value array_item_load(Thread *t, const ItemType *type, const void *at, bool is_little_endian) {
    return load(t, type, at, is_little_endian);
}

Value array_item(Thread *t, const Array *array, ssize_t index) {
    const ItemType *type = array->type;
    const void *at = array_item_at(array, index);
    if (type->form != FORM_FLOAT) return load(t, type, at, HOST_IS_LITTLE_ENDIAN);
    return float_from(t, type->size == sizeof(double) ? *(const double *)at : *(const float *)at);
}

static Value convert_integer(Thread *t, const ItemType *type, Value value, uint64_t *bits) {
    int64_t number = small_int_value(value);
    if (UNLIKELY(!is_small_int(value))) {
        if (type->form == FORM_UNSIGNED && type->size == sizeof *bits) return int_to_uint64(t, value, bits);
        TRY(int_to_int64(t, value, &number));
    }
    *bits = (uint64_t)number;
    bool is_signed = type->form == FORM_SIGNED;
    bool is_too_small = number < (is_signed ? integer_signed_min(type->size) : 0);
    bool is_too_large = is_signed ? number > integer_signed_max(type->size) : *bits > integer_unsigned_max(type->size);
    if (LIKELY(!is_too_small && !is_too_large)) return VALUE_NONE;
    if (is_too_small && !is_signed && type->size >= sizeof(int)) {
        return raise_error(t, &overflow_error_type, "can't convert negative value to unsigned int");
    }
    return raise_error(t, &overflow_error_type, "%s is %s", type->name,
                       is_too_small ? "less than minimum" : "greater than maximum");
}

Value item_convert(Thread *t, const ItemType *type, Value value, Item *item) {
    if (type->form == FORM_FLOAT) {
        double number;
        TRY(number_to_double(t, value, &number));
        memcpy(item->bytes, &number, sizeof number);
        if (type->size == sizeof(float)) memcpy(item->bytes, &(float){(float)number}, sizeof(float));
        return VALUE_NONE;
    }
    uint64_t bits;
    if (type->form != FORM_CHARACTER) {
        TRY(convert_integer(t, type, value, &bits));
    } else if (is_str(value) && str_length(value) == 1) {
        bits = str_char_at(value, 0);
    } else {
        return raise_error(t, &type_error_type, "array item must be unicode character");
    }
    integer_store(item->bytes, type->size, HOST_IS_LITTLE_ENDIAN, bits);
    return VALUE_NONE;
}
