// The items of a memoryview, in the machine's own sizes and order.
#include "base/integer.h"
#include "object/ascii.h"
#include "object/bytes.h"
#include "object/float.h"
#include "object/int.h"
#include "object/memoryview/view.h"
#include "object/operations.h"

static const char *without_native_mark(const char *format) { return format + (*format == '@'); }

char item_letter(const char *format) {
    format = without_native_mark(format);
    return format[0] && !format[1] ? format[0] : '\0';
}

size_t item_size(char letter) {
    static const uint8_t sizes[UINT8_MAX + 1] = {
        ['c'] = sizeof(char),   ['b'] = sizeof(char),   ['B'] = sizeof(char),      ['?'] = sizeof(bool),
        ['h'] = sizeof(short),  ['H'] = sizeof(short),  ['i'] = sizeof(int),       ['I'] = sizeof(int),
        ['l'] = sizeof(long),   ['L'] = sizeof(long),   ['q'] = sizeof(long long), ['Q'] = sizeof(long long),
        ['n'] = sizeof(size_t), ['N'] = sizeof(size_t), ['e'] = sizeof(uint16_t),  ['f'] = sizeof(float),
        ['d'] = sizeof(double), ['P'] = sizeof(void *)};
    return sizes[(uint8_t)letter];
}

Value item_check_format(Thread *t, const char *format) {
    if (item_letter(format)) return VALUE_NONE;
    return raise_error(t, &not_implemented_error_type, "memoryview: unsupported format %s",
                       without_native_mark(format));
}

static Value raise_unknown_letter(Thread *t, const char *format) {
    TRY(item_check_format(t, format));
    return raise_error(t, &not_implemented_error_type, "memoryview: format %s not supported",
                       without_native_mark(format));
}

static bool is_real(char letter) { return letter == 'd' || letter == 'f' || letter == 'e'; }

Value item_load(Thread *t, const char *format, const char *place) {
    char letter = item_letter(format);
    if (LIKELY(letter == 'B')) return small_int((uint8_t)*place);
    size_t size = item_size(letter);
    if (size == 0) return raise_unknown_letter(t, format);
    if (letter == 'c') return bytes_from(t, place, 1);
    if (letter == '?') return bool_from(*place);
    if (is_real(letter)) return float_from(t, double_unpack(place, size, HOST_IS_LITTLE_ENDIAN));
    if (ascii_is_lower(letter)) return int_from(t, integer_load_signed(place, size, HOST_IS_LITTLE_ENDIAN));
    return int_from_unsigned(t, integer_load(place, size, HOST_IS_LITTLE_ENDIAN));
}

static Value pack_integer(Thread *t, char letter, size_t size, Value value, char *item) {
    if (letter == 'P' && !is_int(value)) return raise_with(t, &type_error_type, VALUE_EMPTY);
    OWNED Value number = TRY(index_of(t, value));
    int64_t signed_bits;
    uint64_t bits;
    bool fits_signed = int_fits_int64(number, &signed_bits) && signed_bits >= integer_signed_min(size) &&
                       signed_bits <= integer_signed_max(size);
    bool fits_unsigned = int_fits_uint64(number, &bits) && bits <= integer_unsigned_max(size);
    bool fits = ascii_is_lower(letter) ? fits_signed : fits_unsigned || (letter == 'P' && fits_signed);
    if (!fits) return raise_with(t, &value_error_type, VALUE_EMPTY);
    integer_store(item, size, HOST_IS_LITTLE_ENDIAN, int_low_bits(number));
    return VALUE_NONE;
}

// The caller rewords a TypeError or a ValueError.
static Value pack(Thread *t, char letter, size_t size, Value value, char *item) {
    if (letter == 'c') {
        if (!is_bytes(value)) return raise_with(t, &type_error_type, VALUE_EMPTY);
        *item = *bytes_data(value);
        return bytes_length(value) == 1 ? VALUE_NONE : raise_with(t, &value_error_type, VALUE_EMPTY);
    }
    if (!is_real(letter)) return pack_integer(t, letter, size, value, item);
    double number;
    TRY(number_to_double(t, value, &number));
    if (letter != 'f') return double_pack(t, number, item, size, HOST_IS_LITTLE_ENDIAN);
    memcpy(item, &(float){(float)number}, size);
    return VALUE_NONE;
}

Value item_store(Thread *t, Value self, char *place, Value value) {
    const char *format = as_memoryview(self)->view.format;
    char letter = item_letter(format);
    if (LIKELY(letter == 'B' && same(value, small_int((uint8_t)small_int_value(value))))) {
        *place = (char)small_int_value(value);
        return VALUE_NONE;
    }
    size_t size = item_size(letter);
    if (size == 0) return raise_unknown_letter(t, format);
    char item[sizeof(uint64_t)];
    if (letter == '?') {
        *item = TRY_TEST(truth_of(t, value));
    } else if (is_error(pack(t, letter, size, value, item))) {
        if (error_catch(t, &type_error_type)) {
            return raise_error(t, &type_error_type, "memoryview: invalid type for format '%c'", letter);
        }
        if (!error_catch(t, &value_error_type) && !error_catch(t, &overflow_error_type)) return VALUE_ERROR;
        return raise_error(t, &value_error_type, "memoryview: invalid value for format '%c'", letter);
    }
    TRY(view_check(t, self));
    memcpy(place, item, size);
    return VALUE_NONE;
}
