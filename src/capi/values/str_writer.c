// _PyUnicodeWriter: C writes characters straight into its buffer, so its fields are public and it cannot be a
// StrBuilder. The buffer is a str of the widest form that has been asked for; finishing narrows and trims it.
#include "capi/values/values.h"
#include "object/text/chars.h"

typedef struct {
    Value buffer;
    void *data;
    int width;
    uint32_t max_char;
    Py_ssize_t capacity, length;
    Py_ssize_t least_capacity;
    uint32_t least_max_char;
    unsigned char overallocates, is_read_only;
} Writer;
PUBLIC_SIZE(Writer, 56);

API void _PyUnicodeWriter_Init(Writer *writer) { *writer = (Writer){.least_max_char = MAX_ASCII}; }
API void _PyUnicodeWriter_Dealloc(Writer *writer) { clear(&writer->buffer); }

API int _PyUnicodeWriter_PrepareInternal(Writer *writer, Py_ssize_t extra, uint32_t max_char) {
    if ((size_t)extra > TEXT_MAX_LENGTH - writer->length) return status_to_c(raise_memory_error(current_thread));
    ssize_t capacity = writer->capacity, needed = writer->length + extra;
    if (needed > capacity) capacity = MAX(MAX(needed, writer->least_capacity), capacity + capacity / 2);
    max_char = char_limit_for(MAX(MAX(max_char, writer->max_char), writer->least_max_char));
    Value buffer = TRY_OR(-1, str_new(current_thread, MAX(capacity, 1), max_char));
    if (writer->length > 0) {
        chars_copy(str_width(buffer), str_data(buffer), (Chars){writer->data, writer->length, writer->width});
    }
    replace(&writer->buffer, buffer);
    writer->data = str_data(buffer);
    writer->width = str_width(buffer);
    writer->max_char = max_char;
    writer->capacity = str_length(buffer);
    return 0;
}

API int _PyUnicodeWriter_PrepareKindInternal(Writer *writer, int width) {
    return _PyUnicodeWriter_PrepareInternal(writer, 0, width == 1 ? MAX_LATIN1 : width == 2 ? MAX_BMP : MAX_CODE_POINT);
}

static int append(Writer *writer, Chars chars) {
    if (chars.length == 0) return 0;
    uint32_t max_char = chars_limit(chars.width, chars.data, chars.length);
    bool fits = max_char <= writer->max_char && (ssize_t)chars.length <= writer->capacity - writer->length;
    if (!fits && _PyUnicodeWriter_PrepareInternal(writer, (ssize_t)chars.length, max_char) < 0) return -1;
    chars_copy(writer->width, chars_at(writer->width, writer->data, writer->length), chars);
    writer->length += (ssize_t)chars.length;
    return 0;
}

API int _PyUnicodeWriter_WriteChar(Writer *writer, uint32_t character) {
    return append(writer, (Chars){&character, 1, sizeof character});
}

API int _PyUnicodeWriter_WriteStr(Writer *writer, PyObject *s) { return append(writer, str_chars(value_of(s))); }

API int _PyUnicodeWriter_WriteSubstring(Writer *writer, PyObject *s, Py_ssize_t start, Py_ssize_t stop) {
    return append(writer, chars_slice(str_chars(value_of(s)), start, stop));
}

API int _PyUnicodeWriter_WriteLatin1String(Writer *writer, const char *text, Py_ssize_t length) {
    return append(writer, (Chars){text, length < 0 ? strlen(text) : (size_t)length, 1});
}
API_ALIAS(_PyUnicodeWriter_WriteASCIIString, _PyUnicodeWriter_WriteLatin1String);

API PyObject *_PyUnicodeWriter_Finish(Writer *writer) {
    OWNED Value buffer = take(&writer->buffer);
    return to_c(str_from_chars(current_thread, writer->width, writer->data, writer->length));
}

// format(object, specification[start:stop]), which Cython asks of exact ints, floats and strs.
API int _PyUnicode_FormatAdvancedWriter(Writer *writer, PyObject *object, PyObject *specification, Py_ssize_t start,
                                        Py_ssize_t stop) {
    OWNED Value part = TRY_OR(-1, str_slice(current_thread, value_of(specification), start, stop));
    OWNED Value text = TRY_OR(-1, format_of(current_thread, from_c(object), part));
    return append(writer, str_chars(text));
}
API_ALIAS(_PyLong_FormatAdvancedWriter, _PyUnicode_FormatAdvancedWriter);
API_ALIAS(_PyFloat_FormatAdvancedWriter, _PyUnicode_FormatAdvancedWriter);
