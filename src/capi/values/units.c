// The units of PyArg formats: each converts one argument and stores it through one or more of C's pointers.
#include "capi/values/units.h"

#include <limits.h>
#include <stdio.h>

#include "object/ascii.h"
#include "object/bytes.h"
#include "object/codec.h"
#include "object/str.h"

#define TARGET(parsing, type) va_arg((parsing)->targets, type *)
// TRY, for a conversion.
#define OR_FAIL(call) TRY_OR(false, call)

PRINTF_LIKE(2, 3) COLD static bool complain(Parsing *parsing, const char *format, ...) {
    WITH_REST(format, vsnprintf(parsing->complaint, sizeof parsing->complaint, format, rest));
    return false;
}

static const char *kind_of(Value argument) { return is_none(argument) ? "None" : type_name_of(argument); }

COLD static bool expect(Parsing *parsing, const char *expected, Value argument) {
    return complain(parsing, "must be %.50s, not %.50s", expected, kind_of(argument));
}

COLD static bool refuse(Type *type, const char *message) {
    return status_to_c(raise_error(current_thread, type, message)) == 0;
}

static bool take_modifier(Parsing *parsing, char modifier) {
    if (*parsing->format != modifier) return false;
    parsing->format++;
    return true;
}

static void add_undo(Parsing *parsing, int (*undo)(PyObject *, void *), void *target) {
    parsing->undos[parsing->undo_count++] = (Undo){undo, target};
}

// Numbers

static Value read_within(Thread *t, Value argument, long least, long most, const char *kind, long *result) {
    *result = small_int_value(argument);
    if (UNLIKELY(!is_small_int(argument))) TRY(int_to_int64(t, argument, result));
    if (*result >= least && *result <= most) return VALUE_NONE;
    return raise_error(t, &overflow_error_type, "%s integer is %s", kind,
                       *result < least ? "less than minimum" : "greater than maximum");
}

static Value read_low_bits(Thread *t, Value argument, long *result) {
    OWNED Value integer = TRY(index_of(t, argument));
    *result = (long)int_low_bits(integer);
    return VALUE_NONE;
}

static Value read_integer(Thread *t, char unit, Value argument, long *result) {
    switch (unit) {
        case 'b': return read_within(t, argument, 0, UCHAR_MAX, "unsigned byte", result);
        case 'h': return read_within(t, argument, SHRT_MIN, SHRT_MAX, "signed short", result);
        case 'i': return read_within(t, argument, INT_MIN, INT_MAX, "signed", result);
        case 'l': return int_to_int64(t, argument, result);
        case 'n': return int_to_size(t, argument, result);
        case 'L': {
            OWNED Value integer = TRY(index_of(t, argument));
            return int_fits_int64(integer, result) ? VALUE_NONE
                                                   : raise_error(t, &overflow_error_type, "int too big to convert");
        }
        default: return read_low_bits(t, argument, result);
    }
}

static bool convert_integer(Parsing *parsing, char unit, Value argument) {
    if ((unit == 'k' || unit == 'K') && !is_int(argument)) return expect(parsing, "int", argument);
    long number;
    OR_FAIL(read_integer(current_thread, unit, argument, &number));
    switch (ascii_to_lower(unit)) {
        case 'b': *TARGET(parsing, char) = (char)number; break;
        case 'h': *TARGET(parsing, short) = (short)number; break;
        case 'i': *TARGET(parsing, int) = (int)number; break;
        default: *TARGET(parsing, long) = number;
    }
    return true;
}

static bool convert_real(Parsing *parsing, char unit, Value argument) {
    double number;
    OR_FAIL(number_to_double(current_thread, argument, &number));
    if (unit == 'f') {
        *TARGET(parsing, float) = (float)number;
    } else {
        *TARGET(parsing, double) = number;
    }
    return true;
}

// Text and buffers

// A bytes or a bytearray; or else no data.
static BufferView plain_bytes(Value v) {
    if (is_bytes(v)) return (BufferView){.data = bytes_data(v), .length = bytes_length(v)};
    return is_bytearray(v) ? (BufferView){.data = bytearray_data(v), .length = bytearray_length(v)} : (BufferView){0};
}

static bool convert_byte(Parsing *parsing, Value argument) {
    BufferView bytes = plain_bytes(argument);
    if (bytes.length != 1) return expect(parsing, "a byte string of length 1", argument);
    *TARGET(parsing, char) = *(char *)bytes.data;
    return true;
}

static bool convert_character(Parsing *parsing, Value argument) {
    if (!is_str(argument) || str_length(argument) != 1) return expect(parsing, "a unicode character", argument);
    *TARGET(parsing, int) = (int)str_char_at(argument, 0);
    return true;
}

static int undo_view(PyObject *null, void *view) {
    buffer_view_release(view);
    return true;
}

// For s*, z* and y*.
static bool convert_view(Parsing *parsing, char unit, Value argument) {
    Thread *t = current_thread;
    BufferView *view = TARGET(parsing, BufferView);
    if (unit == 'z' && is_none(argument)) {
        OR_FAIL(buffer_view_fill(t, view, VALUE_EMPTY, NULL, 0, true, BUFFER_SIMPLE));
    } else if (unit != 'y' && is_str(argument)) {
        size_t size;
        const char *text = str_utf8(t, argument, &size);
        OR_FAIL(text ? buffer_view_fill(t, view, argument, (void *)text, (ssize_t)size, true, BUFFER_SIMPLE)
                     : VALUE_ERROR);
    } else {
        OR_FAIL(buffer_view_acquire(t, argument, view, BUFFER_SIMPLE));
    }
    add_undo(parsing, undo_view, view);
    return true;
}

static bool convert_writable(Parsing *parsing, Value argument) {
    if (!take_modifier(parsing, '*')) return complain(parsing, "(invalid use of 'w' format character)");
    BufferView *view = TARGET(parsing, BufferView);
    if (is_error(buffer_view_acquire(current_thread, argument, view, BUFFER_WRITABLE))) {
        error_clear(current_thread);
        return expect(parsing, "read-write bytes-like object", argument);
    }
    add_undo(parsing, undo_view, view);
    return true;
}

// C keeps only the pointer, so the memory must stay put with no view held.
static bool read_fixed_bytes(Parsing *parsing, Value argument, const char **data, size_t *size) {
    const PyBufferProcs *slots = public_type(type_of(argument))->tp_as_buffer;
    if (!is_bytes(argument) && slots && slots->bf_releasebuffer) {
        return expect(parsing, "read-only bytes-like object", argument);
    }
    SCOPED_VIEW BufferView view = {0};
    OR_FAIL(buffer_view_acquire(current_thread, argument, &view, BUFFER_SIMPLE));
    *data = view.data;
    *size = view.length;
    return true;
}

static bool convert_text(Parsing *parsing, char unit, Value argument) {
    if (take_modifier(parsing, '*')) return convert_view(parsing, unit, argument);
    bool has_length = take_modifier(parsing, '#');
    if (has_length && parsing->lengths == LENGTHS_REFUSED) OR_FAIL(raise_refused_length(current_thread));
    const char *data = NULL;
    size_t size = 0;
    if (unit != 'y' && is_str(argument)) {
        if (!(data = str_utf8(current_thread, argument, &size))) OR_FAIL(VALUE_ERROR);
    } else if (unit != 'z' || !is_none(argument)) {
        if (unit != 'y' && !has_length) return expect(parsing, unit == 'z' ? "str or None" : "str", argument);
        if (!read_fixed_bytes(parsing, argument, &data, &size)) return false;
    }
    if (!has_length && data && memchr(data, '\0', size)) {
        return refuse(&value_error_type, unit == 'y' ? "embedded null byte" : "embedded null character");
    }
    *TARGET(parsing, const char *) = data;
    if (has_length) *TARGET(parsing, Py_ssize_t) = (Py_ssize_t)size;
    return true;
}

static int undo_copy(PyObject *null, void *target) {
    PyMem_Free(*(char **)target);
    *(char **)target = NULL;
    return true;
}

// With a `size`, a `*target` that is not NULL is the caller's own buffer of that size.
static bool copy_out(Parsing *parsing, const BufferView *bytes, char **target, Py_ssize_t *size) {
    Thread *t = current_thread;
    if (!size || !*target) {
        if (!(*target = PyMem_Malloc(bytes->length + 1))) OR_FAIL(raise_memory_error(t));
        add_undo(parsing, undo_copy, target);
    } else if (bytes->length >= *size) {
        OR_FAIL(raise_error(t, &value_error_type, "encoded string too long (%zd, maximum length %zd)", bytes->length,
                            *size - 1));
    }
    memcpy(*target, bytes->data, bytes->length + 1);
    if (size) *size = bytes->length;
    return true;
}

// es and et, which give a copy in some encoding. The second takes bytes to be encoded already.
static bool convert_encoded(Parsing *parsing, Value argument) {
    bool admits_bytes = take_modifier(parsing, 't');
    if (!admits_bytes && !take_modifier(parsing, 's')) return complain(parsing, "(unknown parser marker combination)");
    const char *encoding = TARGET(parsing, const char);
    char **target = TARGET(parsing, char *);
    Py_ssize_t *size = take_modifier(parsing, '#') ? TARGET(parsing, Py_ssize_t) : NULL;
    if (size && parsing->lengths == LENGTHS_REFUSED) OR_FAIL(raise_refused_length(current_thread));
    if (!is_str(argument) && !(admits_bytes && plain_bytes(argument).data)) {
        return expect(parsing, admits_bytes ? "str, bytes or bytearray" : "str", argument);
    }
    OWNED Value encoded =
        is_str(argument) ? OR_FAIL(str_encode(current_thread, argument, encoding, NULL)) : retain(argument);
    BufferView bytes = plain_bytes(encoded);
    if (!size && memchr(bytes.data, '\0', bytes.length)) {
        return expect(parsing, "encoded string without null bytes", argument);
    }
    return copy_out(parsing, &bytes, target, size);
}

// Objects

static bool convert_instance(Parsing *parsing, const Type *type, PyObject *argument) {
    if (!is_instance_of(value_of(argument), type)) return expect(parsing, type->name, value_of(argument));
    *TARGET(parsing, PyObject *) = argument;
    return true;
}

static bool convert_object(Parsing *parsing, PyObject *argument) {
    if (take_modifier(parsing, '!')) return convert_instance(parsing, TARGET(parsing, Type), argument);
    if (!take_modifier(parsing, '&')) {
        *TARGET(parsing, PyObject *) = argument;
        return true;
    }
    int (*convert)(PyObject *, void *) = TARGET(parsing, void);
    void *target = TARGET(parsing, void);
    int outcome = convert(argument, target);
    if (outcome == CONVERTER_CLEANS_UP) add_undo(parsing, convert, target);
    return outcome || complain(parsing, "(unspecified)");
}

static bool convert_sequence(Parsing *parsing, PyObject *sequence) {
    int count = 0;
    for (const char *unit = parsing->format; *unit && *unit != ')'; unit = unit_end(unit)) count++;
    if (parsing->depth == MAX_NESTING) {
        return complain(parsing, "(too many tuple nesting levels in argument format string)");
    }
    if (!PySequence_Check(sequence) || is_bytes(value_of(sequence))) {
        return complain(parsing, "must be %d-item sequence, not %.50s", count, kind_of(value_of(sequence)));
    }
    Py_ssize_t length = PySequence_Size(sequence);
    if (length != count) return complain(parsing, "must be sequence of length %d, not %zd", count, length);
    int *index = &parsing->items[parsing->depth++];
    for (*index = 0; *index < count; ++*index) {
        HELD PyObject *item = PySequence_GetItem(sequence, *index);
        if (!item) error_clear(current_thread);
        if (!(item ? unit_convert(parsing, item) : complain(parsing, "is not retrievable"))) return false;
    }
    parsing->depth--;
    return take_modifier(parsing, ')') || complain(parsing, "(missing ')' in getargs format)");
}

// Whole units

const char *unit_end_of_group(const char *format) {
    for (format++; *format && *format != ')';) format = unit_end(format);
    return format + (*format == ')');
}

// A unit has a pointer for each of its characters, but a view's star adds none.
static void skip_unit(Parsing *parsing) {
    for (const char *end = unit_end(parsing->format); parsing->format < end; parsing->format++) {
        char character = *parsing->format;
        if (character != '(' && character != ')' && character != '*') (void)TARGET(parsing, void);
    }
}

bool unit_convert(Parsing *parsing, PyObject *argument) {
    if (!argument) {
        skip_unit(parsing);
        return true;
    }
    char unit = *parsing->format++;
    switch (unit) {
        case 'O': return convert_object(parsing, argument);
        case 'S': return convert_instance(parsing, &bytes_type, argument);
        case 'Y': return convert_instance(parsing, &bytearray_type, argument);
        case 'U': return convert_instance(parsing, &str_type, argument);
        case '(': return convert_sequence(parsing, argument);
        case 'b':
        case 'B':
        case 'h':
        case 'H':
        case 'i':
        case 'I':
        case 'l':
        case 'L':
        case 'k':
        case 'K':
        case 'n': return convert_integer(parsing, unit, from_c(argument));
        case 'f':
        case 'd': return convert_real(parsing, unit, from_c(argument));
        case 'D':
            return status_to_c(number_to_complex(current_thread, from_c(argument), TARGET(parsing, ComplexPair))) == 0;
        case 'p': {
            bool truth = is_true(OR_FAIL(truth_of(current_thread, from_c(argument))));
            *TARGET(parsing, int) = truth;
            return true;
        }
        case 'c': return convert_byte(parsing, value_of(argument));
        case 'C': return convert_character(parsing, value_of(argument));
        case 's':
        case 'z':
        case 'y': return convert_text(parsing, unit, value_of(argument));
        case 'w': return convert_writable(parsing, value_of(argument));
        case 'e': return convert_encoded(parsing, value_of(argument));
        default: return complain(parsing, "(impossible<bad format char>)");
    }
}
