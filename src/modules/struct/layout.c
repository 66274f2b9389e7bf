// Compiles formats, and packs and unpacks by them.
#include "modules/struct/layout.h"

#include "base/integer.h"
#include "object/ascii.h"
#include "object/error.h"
#include "object/float.h"
#include "object/int.h"
#include "object/operations.h"
#include "object/tuple.h"

// In native mode a value is aligned to its size. A standard size of zero means that the letter is native only.
typedef struct Letter {
    Encoding encoding;
    uint8_t native_size;
    uint8_t standard_size;
} Letter;

static const Letter letters[UINT8_MAX + 1] = {
    ['x'] = {ENCODING_PADDING, 1, 1},
    ['c'] = {ENCODING_CHARACTER, 1, 1},
    ['s'] = {ENCODING_STRING, 1, 1},
    ['p'] = {ENCODING_PASCAL_STRING, 1, 1},
    ['?'] = {ENCODING_BOOL, sizeof(bool), 1},
    ['b'] = {ENCODING_SIGNED, 1, 1},
    ['B'] = {ENCODING_UNSIGNED, 1, 1},
    ['h'] = {ENCODING_SIGNED, sizeof(short), 2},
    ['H'] = {ENCODING_UNSIGNED, sizeof(short), 2},
    ['i'] = {ENCODING_SIGNED, sizeof(int), 4},
    ['I'] = {ENCODING_UNSIGNED, sizeof(int), 4},
    ['l'] = {ENCODING_SIGNED, sizeof(long), 4},
    ['L'] = {ENCODING_UNSIGNED, sizeof(long), 4},
    ['q'] = {ENCODING_SIGNED, sizeof(long long), 8},
    ['Q'] = {ENCODING_UNSIGNED, sizeof(long long), 8},
    ['n'] = {ENCODING_SIGNED, sizeof(ssize_t), 0},
    ['N'] = {ENCODING_UNSIGNED, sizeof(size_t), 0},
    ['P'] = {ENCODING_POINTER, sizeof(void *), 0},
    ['e'] = {ENCODING_FLOAT, 2, 2},
    ['f'] = {ENCODING_FLOAT, sizeof(float), 4},
    ['d'] = {ENCODING_FLOAT, sizeof(double), 8},
};

// Compiling.

static Value refuse_size(Thread *t) { return raise_error(t, struct_error_type, "total struct size too long"); }

static Value read_count(Thread *t, const char **at, ssize_t *count) {
    *count = !ascii_is_digit(**at);
    for (; ascii_is_digit(**at); ++*at) {
        if (__builtin_mul_overflow(*count, DECIMAL_BASE, count) || __builtin_add_overflow(*count, **at - '0', count)) {
            return refuse_size(t);
        }
    }
    return **at ? VALUE_NONE : raise_error(t, struct_error_type, "repeat count given without format specifier");
}

static Value add_run(Thread *t, Layout *layout, char name, ssize_t count) {
    Letter letter = letters[(uint8_t)name];
    size_t size = layout->is_native ? letter.native_size : letter.standard_size;
    if (size == 0) return raise_error(t, struct_error_type, "bad char in struct format");
    size_t offset = layout->is_native ? ALIGN_UP((size_t)layout->size, size) : (size_t)layout->size;
    ssize_t extent;
    if (__builtin_mul_overflow(count, size, &extent) || __builtin_add_overflow(offset, extent, &layout->size)) {
        return refuse_size(t);
    }
    bool is_string = letter.encoding == ENCODING_STRING || letter.encoding == ENCODING_PASCAL_STRING;
    Run run = {letter.encoding, name, offset, is_string ? (size_t)count : size, is_string ? 1 : (size_t)count};
    if (run.encoding == ENCODING_PADDING || run.count == 0) return VALUE_NONE;
    layout->runs[layout->run_count++] = run;
    layout->value_count += run.count;
    return VALUE_NONE;
}

Value layout_compile(Thread *t, Value format) {
    const char *at = bytes_data(format);
    size_t length = (size_t)bytes_length(format);
    if (strlen(at) != length) return raise_error(t, struct_error_type, "embedded null character");
    OWNED Value compiled = TRY(bytes_new(t, sizeof(Layout) + length * sizeof(Run)));
    Layout *layout = (Layout *)bytes_data(compiled);
    char order = *at && strchr("@=<>!", *at) ? *at++ : '@';
    *layout = (Layout){.is_native = order == '@',
                       .is_little_endian = order == '@' || order == '=' ? HOST_IS_LITTLE_ENDIAN : order == '<'};
    while (*(at += strspn(at, " \t\n\r\v\f"))) {
        ssize_t count;
        TRY(read_count(t, &at, &count));
        TRY(add_run(t, layout, *at++, count));
    }
    return take(&compiled);
}

// Packing.

static COLD Value refuse_range(Thread *t, const Run *run) {
    if (run->encoding == ENCODING_POINTER) return raise_error(t, struct_error_type, "int too large to convert");
    if (run->encoding == ENCODING_UNSIGNED) {
        return raise_error(t, struct_error_type, "'%c' format requires 0 <= number <= %lu", run->letter,
                           integer_unsigned_max(run->size));
    }
    return raise_error(t, struct_error_type, "'%c' format requires %ld <= number <= %ld", run->letter,
                       integer_signed_min(run->size), integer_signed_max(run->size));
}

static Value pack_integer(Thread *t, const Run *run, bool is_little_endian, Value value, char *out) {
    if (!has_index(value)) return raise_error(t, struct_error_type, "required argument is not an integer");
    OWNED Value integer = TRY(index_of(t, value));
    int64_t number = small_int_value(integer);
    uint64_t bits;
    bool fits;
    if (LIKELY(is_small_int(integer)) || int_fits_int64(integer, &number)) {
        bits = (uint64_t)number;
        fits = run->encoding == ENCODING_UNSIGNED
                   ? number >= 0 && bits <= integer_unsigned_max(run->size)
                   : number >= integer_signed_min(run->size) && number <= integer_signed_max(run->size);
    } else {
        fits = run->encoding != ENCODING_SIGNED && run->size == sizeof bits && int_fits_uint64(integer, &bits);
    }
    if (!fits) return refuse_range(t, run);
    integer_store(out, run->size, is_little_endian, bits);
    return VALUE_NONE;
}

static Value pack_float(Thread *t, const Layout *layout, const Run *run, Value value, char *out) {
    double number;
    if (is_error(number_to_double(t, value, &number))) {
        error_clear(t);
        return raise_error(t, struct_error_type, "required argument is not a float");
    }
    if (layout->is_native && run->size == sizeof(float)) {
        // C's own conversion, which overflows to infinity.
        memcpy(out, &(float){(float)number}, sizeof(float));
        return VALUE_NONE;
    }
    if (!is_error(double_pack(t, number, out, run->size, layout->is_little_endian))) return VALUE_NONE;
    if (!is_int(value) || !error_catch(t, &overflow_error_type)) return VALUE_ERROR;
    return raise_error(t, struct_error_type, "int too large to convert");
}

static Value pack_string(Thread *t, const Run *run, Value value, char *out) {
    if (!is_bytes(value) && !is_bytearray(value)) {
        return raise_error(t, struct_error_type, "argument for '%c' must be a bytes object", run->letter);
    }
    if (run->size == 0) return VALUE_NONE;
    size_t prefix = run->encoding == ENCODING_PASCAL_STRING;
    size_t length = (size_t)(is_bytes(value) ? bytes_length(value) : bytearray_length(value));
    length = MIN(length, run->size - prefix);
    memmove(out + prefix, is_bytes(value) ? bytes_data(value) : bytearray_data(value), length);
    if (prefix) *out = (char)MIN(length, UINT8_MAX);
    return VALUE_NONE;
}

static Value pack_value(Thread *t, const Layout *layout, const Run *run, Value value, char *out) {
    switch (run->encoding) {
        case ENCODING_FLOAT: return pack_float(t, layout, run, value, out);
        case ENCODING_STRING:
        case ENCODING_PASCAL_STRING: return pack_string(t, run, value, out);
        case ENCODING_BOOL: *out = TRY_TEST(truth_of(t, value)); return VALUE_NONE;
        case ENCODING_CHARACTER:
            if (!is_bytes(value) || bytes_length(value) != 1) {
                return raise_error(t, struct_error_type, "char format requires a bytes object of length 1");
            }
            *out = *bytes_data(value);
            return VALUE_NONE;
        default: return pack_integer(t, run, layout->is_little_endian, value, out);
    }
}

Value layout_pack(Thread *t, const Layout *layout, const Value *values, char *out) {
    memset(out, 0, (size_t)layout->size);
    for (const Run *run = layout->runs; run < layout->runs + layout->run_count; run++) {
        for (size_t i = 0; i < run->count; i++) {
            TRY(pack_value(t, layout, run, *values++, out + run->offset + i * run->size));
        }
    }
    return VALUE_NONE;
}

// Unpacking.

static Value unpack_value(Thread *t, const Run *run, bool is_little_endian, const char *data) {
    switch (run->encoding) {
        case ENCODING_SIGNED: return int_from(t, integer_load_signed(data, run->size, is_little_endian));
        case ENCODING_FLOAT: return float_from(t, double_unpack(data, run->size, is_little_endian));
        case ENCODING_BOOL: return bool_from(*data != 0);
        case ENCODING_CHARACTER:
        case ENCODING_STRING: return bytes_from(t, data, run->size);
        case ENCODING_PASCAL_STRING:
            return bytes_from(t, data + 1, run->size == 0 ? 0 : MIN((uint8_t)*data, run->size - 1));
        default: return int_from_unsigned(t, integer_load(data, run->size, is_little_endian));
    }
}

Value layout_unpack(Thread *t, const Layout *layout, const char *data) {
    if (layout->value_count == 0) return EMPTY_TUPLE;
    Tuple *filled = TRY_ALLOCATE(t, tuple_allocate(layout->value_count));
    OWNED Value tuple = value_of(filled);
    filled->length = 0;
    for (const Run *run = layout->runs; run < layout->runs + layout->run_count; run++) {
        for (size_t i = 0; i < run->count; i++) {
            Value item = TRY(unpack_value(t, run, layout->is_little_endian, data + run->offset + i * run->size));
            filled->items[filled->length++] = item;
        }
    }
    return take(&tuple);
}
