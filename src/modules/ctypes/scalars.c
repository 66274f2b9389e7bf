// C's fundamental types: how each is read from memory and written to it. The memory may have any alignment.
#include <wchar.h>

#include "base/integer.h"
#include "modules/ctypes/ctypes.h"
#include "object/bytes.h"
#include "object/float.h"
#include "object/int.h"
#include "object/str.h"

_Static_assert(sizeof(wchar_t) == sizeof(uint32_t), "a wchar_t holds any code point");

#define DESCRIBED(c_type, ffi_code) \
    { sizeof(c_type), _Alignof(c_type), ffi_code }

// Not constant, since libffi takes none of its descriptions as such.
static Scalar scalars[] = {
    {'P', 'P', DESCRIBED(void *, FFI_TYPE_POINTER)},
    {'z', 'z', DESCRIBED(char *, FFI_TYPE_POINTER)},
    {'Z', 'Z', DESCRIBED(wchar_t *, FFI_TYPE_POINTER)},
    {'O', 'O', DESCRIBED(Value, FFI_TYPE_POINTER)},
    {'c', 'c', DESCRIBED(char, FFI_TYPE_SINT8)},
    {'u', 'u', DESCRIBED(wchar_t, FFI_TYPE_SINT32)},
    {'?', '?', DESCRIBED(bool, FFI_TYPE_UINT8)},
    {'v', 'v', DESCRIBED(short, FFI_TYPE_SINT16)},
    {'f', 'f', DESCRIBED(float, FFI_TYPE_FLOAT)},
    {'d', 'd', DESCRIBED(double, FFI_TYPE_DOUBLE)},
    {'g', 'g', DESCRIBED(long double, FFI_TYPE_LONGDOUBLE)},
    {'b', 'b', DESCRIBED(int8_t, FFI_TYPE_SINT8), .is_integer = true, .is_signed = true},
    {'B', 'B', DESCRIBED(uint8_t, FFI_TYPE_UINT8), .is_integer = true},
    {'h', 'h', DESCRIBED(int16_t, FFI_TYPE_SINT16), .is_integer = true, .is_signed = true},
    {'H', 'H', DESCRIBED(uint16_t, FFI_TYPE_UINT16), .is_integer = true},
    {'i', 'i', DESCRIBED(int32_t, FFI_TYPE_SINT32), .is_integer = true, .is_signed = true},
    {'I', 'I', DESCRIBED(uint32_t, FFI_TYPE_UINT32), .is_integer = true},
    {'l', 'q', DESCRIBED(int64_t, FFI_TYPE_SINT64), .is_integer = true, .is_signed = true},
    {'L', 'Q', DESCRIBED(uint64_t, FFI_TYPE_UINT64), .is_integer = true},
    {'q', 'q', DESCRIBED(int64_t, FFI_TYPE_SINT64), .is_integer = true, .is_signed = true},
    {'Q', 'Q', DESCRIBED(uint64_t, FFI_TYPE_UINT64), .is_integer = true},
};

const Scalar *scalar_find(uint32_t code) {
    for (size_t i = 0; i < COUNT_OF(scalars); i++) {
        if ((uint32_t)scalars[i].code == code) return &scalars[i];
    }
    return NULL;
}

ffi_type *pointer_description(void) { return &scalars[0].ffi; }

// Addresses and text

Value address_to_int(Thread *t, const void *address) { return int_from_unsigned(t, (uintptr_t)address); }

static uint32_t wide_at(const void *text, size_t index) {
    return (uint32_t)integer_load((const wchar_t *)text + index, sizeof(wchar_t), HOST_IS_LITTLE_ENDIAN);
}

Value wide_to_str(Thread *t, const void *text, size_t length) {
    uint32_t largest = 0;
    for (size_t i = 0; i < length; i++) largest = MAX(largest, wide_at(text, i));
    if (largest > MAX_CODE_POINT) {
        return raise_error(t, &value_error_type, "character U+%x is not in range [U+0000; U+10ffff]", largest);
    }
    Value s = TRY(str_new(t, length, largest));
    for (size_t i = 0; i < length; i++) chars_set(str_width(s), str_data(s), i, wide_at(text, i));
    return s;
}

void wide_store(void *text, Value s) {
    for (ssize_t i = 0; i < str_length(s); i++) {
        integer_store((wchar_t *)text + i, sizeof(wchar_t), HOST_IS_LITTLE_ENDIAN, str_char_at(s, (size_t)i));
    }
}

Value text_load(Thread *t, char code, const void *at, size_t size) {
    if (code == 'c') return bytes_from(t, at, strnlen(at, size));
    size_t length = 0;
    while (length < size / sizeof(wchar_t) && wide_at(at, length) != 0) length++;
    return wide_to_str(t, at, length);
}

// Reading

static Value load_through_pointer(Thread *t, char code, void *pointer) {
    if (code == 'O') {
        return pointer ? retain(foreign_value_of(pointer)) : raise_error(t, &value_error_type, "PyObject is NULL");
    }
    if (!pointer) return VALUE_NONE;
    if (code == 'z') return bytes_from_c(t, pointer);
    return code == 'Z' ? wide_to_str(t, pointer, wcslen(pointer)) : address_to_int(t, pointer);
}

Value scalar_load(Thread *t, const Scalar *scalar, bool is_swapped, const void *at) {
    size_t size = scalar->ffi.size;
    bool is_little_endian = HOST_IS_LITTLE_ENDIAN != is_swapped;
    if (scalar->is_signed) return int_from(t, integer_load_signed(at, size, is_little_endian));
    if (scalar->is_integer) return int_from_unsigned(t, integer_load(at, size, is_little_endian));
    switch (scalar->code) {
        case 'f':
        case 'd': return float_from(t, double_unpack(at, size, is_little_endian));
        case 'g': {
            long double number;
            memcpy(&number, at, sizeof number);
            return float_from(t, (double)number);
        }
        case 'c': return bytes_from(t, at, 1);
        case 'u': return wide_to_str(t, at, 1);
        case '?':
        case 'v': return bool_from(integer_load(at, size, is_little_endian) != 0);
        default: return load_through_pointer(t, scalar->code, pointer_load(at));
    }
}

// Writing

static Value store_real(Thread *t, const Scalar *scalar, bool is_little_endian, void *at, Value value) {
    double number;
    TRY(number_to_double(t, value, &number));
    if (scalar->code == 'd') return double_pack(t, number, at, sizeof number, is_little_endian);
    // Narrowed first, since a float that is too large becomes infinite here and raises nothing.
    if (scalar->code == 'f') return double_pack(t, (float)number, at, sizeof(float), is_little_endian);
    union {
        char bytes[sizeof(long double)];
        long double number;
    } padded = {0};
    padded.number = number;
    memcpy(at, &padded, sizeof padded);
    return VALUE_NONE;
}

static Value store_char(Thread *t, char *at, Value value) {
    if (is_bytes(value) && bytes_length(value) == 1) {
        *at = *bytes_data(value);
    } else if (is_bytearray(value) && bytearray_length(value) == 1) {
        *at = *bytearray_data(value);
    } else if (is_int(value) && int_sign(value) >= 0 && int_bit_length(value) <= CHAR_BIT) {
        *at = (char)int_low_bits(value);
    } else {
        return raise_error(t, &type_error_type, "one character bytes, bytearray or integer expected");
    }
    return VALUE_NONE;
}

static Value store_wide_char(Thread *t, void *at, Value value) {
    if (!is_str(value)) {
        return raise_error(t, &type_error_type, "unicode string expected instead of %T instance", value);
    }
    if (str_length(value) != 1) return raise_error(t, &type_error_type, "one character unicode string expected");
    wide_store(at, value);
    return VALUE_NONE;
}

static Value store_pointer(Thread *t, char code, void *at, Value value) {
    if (is_none(value) || is_int(value)) {
        pointer_store(at, is_none(value) ? NULL : (void *)int_low_bits(value));
        return VALUE_NONE;
    }
    if (code == 'z' && is_bytes(value)) {
        pointer_store(at, bytes_data(value));
        return retain(value);
    }
    if (code == 'Z' && is_str(value)) {
        size_t size = ((size_t)str_length(value) + 1) * sizeof(wchar_t);
        Value text = TRY(bytes_new(t, size));
        memset(bytes_data(text), 0, size);
        wide_store(bytes_data(text), value);
        pointer_store(at, bytes_data(text));
        return text;
    }
    if (code == 'P') {
        return raise_error(t, &type_error_type, "'%T' object cannot be interpreted as an integer address", value);
    }
    return raise_error(t, &type_error_type, "%s or integer address expected instead of %T instance",
                       code == 'z' ? "bytes" : "unicode string", value);
}

static Value object_store(Thread *t, void *at, Value value) {
    Object *object = foreign_object_of(value);
    if (object) pointer_store(at, object);
    return object ? value_of(object) : VALUE_ERROR;
}

Value scalar_store(Thread *t, const Scalar *scalar, bool is_swapped, void *at, Value value) {
    bool is_little_endian = HOST_IS_LITTLE_ENDIAN != is_swapped;
    if (scalar->is_integer) {
        OWNED Value number = TRY(index_of(t, value));
        integer_store(at, scalar->ffi.size, is_little_endian, int_low_bits(number));
        return VALUE_NONE;
    }
    switch (scalar->code) {
        case 'f':
        case 'd':
        case 'g': return store_real(t, scalar, is_little_endian, at, value);
        case 'c': return store_char(t, at, value);
        case 'u': return store_wide_char(t, at, value);
        case '?':
        case 'v': {
            uint64_t truth = scalar->code == 'v' ? UINT64_MAX : 1;
            integer_store(at, scalar->ffi.size, is_little_endian, TRY_TEST(truth_of(t, value)) ? truth : 0);
            return VALUE_NONE;
        }
        case 'O': return object_store(t, at, value);
        default: return store_pointer(t, scalar->code, at, value);
    }
}
