// bytes and bytearray.
#include <stdlib.h>

#include "capi/values/values.h"
#include "object/bytes/shared.h"
#include "object/codec.h"
#include "object/name.h"

API PyObject *PyBytes_FromString(const char *text) { return to_c(bytes_from_c(current_thread, text)); }

API PyObject *PyBytes_FromStringAndSize(const char *data, Py_ssize_t size) {
    Thread *t = current_thread;
    if (size < 0) return to_c(raise_error(t, &system_error_type, "Negative size passed to PyBytes_FromStringAndSize"));
    return to_c(data ? bytes_from(t, data, size) : bytes_new(t, size));
}

API PyObject *PyBytes_FromObject(PyObject *source) {
    EXPECT(NULL, source);
    return to_c(bytes_from_object(current_thread, from_c(source)));
}

static Value require_bytes(PyObject *object) {
    if (LIKELY(is_bytes(value_of(object)))) return value_of(object);
    return raise_error(current_thread, &type_error_type, "expected bytes, %T found", value_of(object));
}

API Py_ssize_t PyBytes_Size(PyObject *bytes) { return bytes_length(TRY_OR(-1, require_bytes(bytes))); }
API char *PyBytes_AsString(PyObject *bytes) { return bytes_data(TRY_OR(NULL, require_bytes(bytes))); }

API int PyBytes_AsStringAndSize(PyObject *object, char **data, Py_ssize_t *size) {
    EXPECT(-1, data);
    Value bytes = TRY_OR(-1, require_bytes(object));
    *data = bytes_data(bytes);
    if (size) *size = bytes_length(bytes);
    if (size || !memchr(*data, '\0', bytes_length(bytes))) return 0;
    return status_to_c(raise_error(current_thread, &value_error_type, "embedded null byte"));
}

API int _PyBytes_Resize(PyObject **object, Py_ssize_t size) {
    Thread *t = current_thread;
    OWNED Value bytes = value_of(*object);
    *object = NULL;
    EXPECT(-1, is_bytes(bytes) && size >= 0);
    if (bytes_length(bytes) == 0 || size == 0) {
        *object = to_c(bytes_new(t, size));
    } else {
        EXPECT(-1, as_object(bytes)->count == 1 || bytes_length(bytes) == size);
        if (bytes_length(bytes) != size) TRY_OR(-1, bytes_resize(t, &bytes, size));
        *object = as_object(take(&bytes));
    }
    return *object ? 0 : -1;
}

// Joins any two buffers into an instance of the kind.
static Value concatenate(Thread *t, TextKind kind, Value left, Value right) {
    if (!has_buffer(left) || !has_buffer(right)) {
        return raise_error(t, &type_error_type, "can't concat %T to %T", right, left);
    }
    OWNED Value joined = TRY(bytes_join_values(t, VALUE_EMPTY, VALUES(left, right)));
    return kind == TEXT_BYTES ? take(&joined) : bytearray_from(t, bytes_data(joined), bytes_length(joined));
}

API void PyBytes_Concat(PyObject **left, PyObject *right) {
    OWNED Value old = value_of(*left);
    *left = NULL;
    if (is_empty(old) || !right) return;
    if (!is_exact_bytes(old) || !is_exact_bytes(value_of(right))) {
        *left = to_c(concatenate(current_thread, TEXT_BYTES, old, value_of(right)));
    } else if (status_to_c(bytes_append(current_thread, &old, value_of(right))) == 0) {
        *left = as_object(take(&old));
    }
}

API void PyBytes_ConcatAndDel(PyObject **left, PyObject *stolen) {
    PyBytes_Concat(left, stolen);
    release(value_of(stolen));
}

API PyObject *_PyBytes_Join(PyObject *separator, PyObject *iterable) {
    Thread *t = current_thread;
    return to_c(CALL(t, type_lookup(&bytes_type, NAME(join)), value_of(separator), from_c(iterable)));
}

API PyObject *PyBytes_Repr(PyObject *bytes, int chooses_quotes) {
    Thread *t = current_thread;
    OWNED Value text = TRY_OR(NULL, bytes_type.table->repr(t, value_of(bytes)));
    if (chooses_quotes || str_char_at(text, 1) == '\'') return to_c(take(&text));
    // Double quotes were chosen because there are single ones inside and no double ones.
    STR_BUILDER(out);
    str_builder_append_c(&out, "b'");
    for (ssize_t i = 2; i < str_length(text) - 1; i++) {
        if (str_char_at(text, i) == '\'') str_builder_append_char(&out, '\\');
        str_builder_append_char(&out, str_char_at(text, i));
    }
    str_builder_append_char(&out, '\'');
    return to_c(str_builder_finish(t, &out));
}

API PyObject *PyBytes_DecodeEscape(const char *data, Py_ssize_t size, const char *errors, Py_ssize_t unused,
                                   const char *also_unused) {
    Thread *t = current_thread;
    OWNED Value source = TRY_OR(NULL, bytes_from(t, data, size));
    return decode_escapes(NAME(escape_decode), source, errors);
}

// Formatting, whose directives are fewer than a str's, and whose %s and %c take bytes as they are

// Appends one directive and says where it ends; or gives NULL if it is not one.
static const char *append_directive(StrBuilder *out, const char *format, va_list *arguments) {
    format += strspn(format, "0123456789");
    size_t precision = *format == '.' ? strtoul(format + 1, (char **)&format, DECIMAL_BASE) : 0;
    while (*format && *format != '%' && !ascii_is_alpha(*format)) format++;
    bool is_long = (*format == 'l' || *format == 'z') && (format[1] == 'd' || format[1] == 'u');
    format += is_long;
    Thread *t = current_thread;
    switch (*format) {
        case '%': str_builder_append_char(out, '%'); break;
        case 'c': str_builder_append_char(out, (uint8_t)va_arg(*arguments, int)); break;
        case 'd':
        case 'i':
            str_builder_format(t, out, "%ld", is_long ? va_arg(*arguments, long) : va_arg(*arguments, int));
            break;
        case 'u':
            str_builder_format(t, out, "%lu",
                               is_long ? va_arg(*arguments, unsigned long) : va_arg(*arguments, unsigned));
            break;
        case 'x': str_builder_format(t, out, "%x", va_arg(*arguments, unsigned)); break;
        case 'p': str_builder_format(t, out, "%p", va_arg(*arguments, void *)); break;
        case 's': {
            const char *text = va_arg(*arguments, const char *);
            str_builder_append_chars(out, 1, text, precision > 0 ? strnlen(text, precision) : strlen(text));
            break;
        }
        default: return NULL;
    }
    return format + 1;
}

// From a directive that is unknown on, the format is copied as it stands.
API PyObject *PyBytes_FromFormatV(const char *format, va_list arguments) {
    BYTES_BUILDER(out);
    va_list rest;
    va_copy(rest, arguments);
    while (format) {
        const char *percent = strchrnul(format, '%');
        str_builder_append_chars(&out, 1, format, percent - format);
        format = *percent ? append_directive(&out, percent + 1, &rest) : NULL;
        if (!format) str_builder_append_chars(&out, 1, percent, strlen(percent));
    }
    va_end(rest);
    return to_c(str_builder_finish(current_thread, &out));
}

API PyObject *PyBytes_FromFormat(const char *format, ...) {
    return WITH_REST(format, PyBytes_FromFormatV(format, rest));
}

// bytearray

API char _PyByteArray_empty_string[1];

API PyObject *PyByteArray_FromStringAndSize(const char *data, Py_ssize_t size) {
    Thread *t = current_thread;
    if (size >= 0) return to_c(bytearray_from(t, data, size));
    return to_c(raise_error(t, &system_error_type, "Negative size passed to PyByteArray_FromStringAndSize"));
}

API PyObject *PyByteArray_FromObject(PyObject *source) {
    return to_c(CALL(current_thread, value_of(&bytearray_type), from_c(source)));
}

API PyObject *PyByteArray_Concat(PyObject *left, PyObject *right) {
    return to_c(concatenate(current_thread, TEXT_BYTEARRAY, value_of(left), value_of(right)));
}

API Py_ssize_t PyByteArray_Size(PyObject *bytearray) { return bytearray_length(value_of(bytearray)); }
API char *PyByteArray_AsString(PyObject *bytearray) { return bytearray_data(value_of(bytearray)); }

API int PyByteArray_Resize(PyObject *bytearray, Py_ssize_t size) {
    EXPECT(-1, size >= 0);
    return status_to_c(bytearray_resize(current_thread, value_of(bytearray), size));
}
