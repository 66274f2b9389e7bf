// str: making one, reading and writing its characters, and its methods.
#include <wchar.h>

#include "capi/values/values.h"
#include "object/codec.h"
#include "object/name.h"
#include "object/slice.h"
#include "object/str/allocate.h"
#include "object/text/text.h"

typedef uint32_t Py_UCS4;

Value require_str(PyObject *object) {
    return LIKELY(object && is_str(value_of(object))) ? value_of(object) : raise_unsuitable_argument(current_thread);
}

// The same, with the complaint that methods make.
static Value operand_of(PyObject *object) {
    if (LIKELY(is_str(value_of(object)))) return value_of(object);
    return raise_error(current_thread, &type_error_type, "must be str, not %T", value_of(object));
}

COLD static Value raise_misuse(const char *message) { return raise_error(current_thread, &system_error_type, message); }
COLD static Value raise_out_of_range(void) {
    return raise_error(current_thread, &index_error_type, "string index out of range");
}

// Making

API PyObject *PyUnicode_New(Py_ssize_t length, Py_UCS4 max_char) {
    if (length < 0) return to_c(raise_misuse("Negative size passed to PyUnicode_New"));
    if (length > 0 && max_char > MAX_CODE_POINT) {
        return to_c(raise_misuse("invalid maximum character passed to PyUnicode_New"));
    }
    return to_c(str_new(current_thread, length, max_char));
}

API PyObject *PyUnicode_FromString(const char *text) { return to_c(str_from_c(current_thread, text)); }

API PyObject *PyUnicode_FromStringAndSize(const char *text, Py_ssize_t size) {
    if (size < 0) return to_c(raise_misuse("Negative size passed to PyUnicode_FromStringAndSize"));
    if (!text && size > 0) {
        return to_c(raise_misuse("NULL string with positive size with NULL passed to PyUnicode_FromStringAndSize"));
    }
    return to_c(str_from_utf8(current_thread, text ? text : "", size));
}

API PyObject *_PyUnicode_FromASCII(const char *text, Py_ssize_t size) {
    return to_c(str_from_ascii(current_thread, text, size));
}

API PyObject *PyUnicode_FromKindAndData(int width, const void *data, Py_ssize_t length) {
    if (length < 0) return to_c(raise_error(current_thread, &value_error_type, "size must be positive"));
    if (width != 1 && width != 2 && width != 4) return to_c(raise_misuse("invalid kind"));
    return to_c(str_from_chars(current_thread, width, data, length));
}

API PyObject *PyUnicode_FromWideChar(const wchar_t *text, Py_ssize_t length) {
    EXPECT(NULL, text || length == 0);
    if (length == -1) length = (Py_ssize_t)wcslen(text);
    for (ssize_t i = 0; i < length; i++) {
        if ((Py_UCS4)text[i] <= MAX_CODE_POINT) continue;
        return to_c(raise_error(current_thread, &value_error_type, "character U+%x is not in range [U+0000; U+10ffff]",
                                text[i]));
    }
    return PyUnicode_FromKindAndData(sizeof *text, text, length);
}

API PyObject *PyUnicode_FromOrdinal(int character) {
    if ((Py_UCS4)character <= MAX_CODE_POINT) return to_c(str_from_char(current_thread, character));
    return to_c(raise_error(current_thread, &value_error_type, "chr() arg not in range(0x110000)"));
}

API PyObject *PyUnicode_FromObject(PyObject *object) {
    if (is_str(value_of(object))) return to_c(str_exact(current_thread, value_of(object)));
    return to_c(
        raise_error(current_thread, &type_error_type, "Can't convert '%T' object to str implicitly", value_of(object)));
}

API PyObject *PyUnicode_FromFormatV(const char *format, va_list arguments) {
    return to_c(str_vformat(current_thread, format, arguments));
}

API PyObject *PyUnicode_FromFormat(const char *format, ...) {
    return WITH_REST(format, PyUnicode_FromFormatV(format, rest));
}

// Interning

API PyObject *PyUnicode_InternFromString(const char *text) { return to_c(str_intern_c(current_thread, text)); }

API void PyUnicode_InternInPlace(PyObject **s) {
    if (!*s || !is_exact_str(value_of(*s))) return;
    Value pending = error_take(current_thread);
    Value interned = str_intern(current_thread, value_of(*s));
    if (!is_error(interned)) replace((Value *)s, interned);
    error_restore(current_thread, pending);
}
API_ALIAS(PyUnicode_InternImmortal, PyUnicode_InternInPlace);

API PyObject *_PyUnicode_FromId(_Py_Identifier *identifier) {
    if (identifier->index < 0) {
        identifier->index = (Py_ssize_t)TRY_OR(NULL, str_intern_c(current_thread, identifier->string)).bits;
    }
    return (PyObject *)identifier->index;
}

// Reading

API Py_ssize_t PyUnicode_GetLength(PyObject *s) { return str_length(TRY_OR(-1, require_str(s))); }

API Py_ssize_t PyUnicode_GetSize(PyObject *s) {
    return status_to_c(raise_error(current_thread, &runtime_error_type, "PyUnicode_GetSize has been removed."));
}

API const char *PyUnicode_AsUTF8AndSize(PyObject *s, Py_ssize_t *size) {
    const char *text = str_utf8(current_thread, TRY_OR(NULL, require_str(s)), (size_t *)size);
    if (UNLIKELY(!text)) failure_to_c();
    return text;
}

API const char *PyUnicode_AsUTF8(PyObject *s) { return PyUnicode_AsUTF8AndSize(s, NULL); }

API Py_UCS4 PyUnicode_ReadChar(PyObject *object, Py_ssize_t index) {
    Value s = TRY_OR((Py_UCS4)-1, require_str(object));
    return (size_t)index < (size_t)str_length(s) ? str_char_at(s, index) : (Py_UCS4)status_to_c(raise_out_of_range());
}

API Py_UCS4 _PyUnicode_FindMaxChar(PyObject *s, Py_ssize_t start, Py_ssize_t stop) {
    Chars part = chars_slice(str_chars(value_of(s)), start, stop);
    return chars_limit(part.width, part.data, part.length);
}

API Py_UCS4 *PyUnicode_AsUCS4(PyObject *s, Py_UCS4 *buffer, Py_ssize_t capacity, int adds_zero) {
    EXPECT(NULL, buffer && capacity >= 0);
    Chars chars = str_chars(value_of(s));
    chars.length += adds_zero != 0;
    if (chars.length > (size_t)capacity) {
        if (adds_zero && capacity > 0) *buffer = 0;
        return (void *)to_c(raise_misuse("string is longer than the buffer"));
    }
    chars_copy(sizeof *buffer, buffer, chars);
    return buffer;
}

API Py_UCS4 *PyUnicode_AsUCS4Copy(PyObject *s) {
    ssize_t capacity = str_length(value_of(s)) + 1;
    Py_UCS4 *buffer = PyMem_Malloc(capacity * sizeof *buffer);
    return buffer ? PyUnicode_AsUCS4(s, buffer, capacity, true) : (void *)to_c(raise_memory_error(current_thread));
}

API Py_ssize_t PyUnicode_AsWideChar(PyObject *s, wchar_t *buffer, Py_ssize_t capacity) {
    Chars chars = str_chars(TRY_OR(-1, require_str(s)));
    ssize_t length = (ssize_t)chars.length;
    if (!buffer) return length + 1;
    chars.length = MIN(length + 1, capacity);
    chars_copy(sizeof *buffer, buffer, chars);
    return MIN(length, capacity);
}

API wchar_t *PyUnicode_AsWideCharString(PyObject *object, Py_ssize_t *length) {
    Value s = TRY_OR(NULL, require_str(object));
    if (length) {
        *length = str_length(s);
    } else if (str_find_char(s, '\0', 0, str_length(s)) >= 0) {
        return (void *)to_c(raise_error(current_thread, &value_error_type, "embedded null character"));
    }
    return (wchar_t *)PyUnicode_AsUCS4Copy(object);
}

// Writing to a str that nobody else has seen

static bool is_unseen(Value s) {
    return as_object(s)->count == 1 && is_exact_str(s) && as_str(s)->hash == HASH_UNKNOWN;
}

static Value require_unseen(Value s) {
    return is_unseen(s) ? VALUE_NONE : raise_misuse("Cannot modify a string currently used");
}

API int PyUnicode_WriteChar(PyObject *object, Py_ssize_t index, Py_UCS4 character) {
    Value s = TRY_OR(-1, require_str(object));
    if ((size_t)index >= (size_t)str_length(s)) return status_to_c(raise_out_of_range());
    TRY_OR(-1, require_unseen(s));
    if (character > str_char_limit(s)) {
        return status_to_c(raise_error(current_thread, &value_error_type, "character out of range"));
    }
    chars_set(str_width(s), str_data(s), index, character);
    return 0;
}

API void _PyUnicode_FastFill(PyObject *object, Py_ssize_t start, Py_ssize_t count, Py_UCS4 character) {
    Chars chars = str_chars(value_of(object));
    chars_fill(chars.width, chars_at(chars.width, chars.data, start), character, count);
}

API Py_ssize_t PyUnicode_Fill(PyObject *object, Py_ssize_t start, Py_ssize_t count, Py_UCS4 character) {
    Value s = value_of(object);
    EXPECT(-1, is_str(s));
    TRY_OR(-1, require_unseen(s));
    if (start < 0) return status_to_c(raise_out_of_range());
    if (character > str_char_limit(s)) {
        return status_to_c(raise_error(current_thread, &value_error_type,
                                       "fill character is bigger than the string maximum character"));
    }
    count = MAX(MIN(count, str_length(s) - start), 0);
    _PyUnicode_FastFill(object, start, count, character);
    return count;
}

API void _PyUnicode_FastCopyCharacters(PyObject *to, Py_ssize_t to_start, PyObject *from, Py_ssize_t from_start,
                                       Py_ssize_t count) {
    Chars target = str_chars(value_of(to));
    chars_copy(target.width, chars_at(target.width, target.data, to_start),
               chars_slice(str_chars(value_of(from)), from_start, from_start + count));
}

static const char *form_name(Value s) {
    if (str_width(s) == 1) return str_is_ascii(s) ? "ascii" : "latin1";
    return str_width(s) == 2 ? "UCS2" : "UCS4";
}

API Py_ssize_t PyUnicode_CopyCharacters(PyObject *to, Py_ssize_t to_start, PyObject *from, Py_ssize_t from_start,
                                        Py_ssize_t count) {
    Thread *t = current_thread;
    Value target = value_of(to), source = value_of(from);
    EXPECT(-1, is_str(target) && is_str(source));
    if ((size_t)from_start > (size_t)str_length(source) || (size_t)to_start > (size_t)str_length(target)) {
        return status_to_c(raise_out_of_range());
    }
    if (count < 0) return status_to_c(raise_misuse("how_many cannot be negative"));
    count = MIN(count, str_length(source) - from_start);
    if (to_start + count > str_length(target)) {
        return status_to_c(raise_error(t, &system_error_type,
                                       "Cannot write %zi characters at %zi in a string of %zi characters", count,
                                       to_start, str_length(target)));
    }
    if (count == 0) return 0;
    TRY_OR(-1, require_unseen(target));
    if (str_char_limit(source) > str_char_limit(target) &&
        _PyUnicode_FindMaxChar(from, from_start, from_start + count) > str_char_limit(target)) {
        return status_to_c(raise_error(t, &system_error_type,
                                       "Cannot copy %s characters into a string of %s characters", form_name(source),
                                       form_name(target)));
    }
    _PyUnicode_FastCopyCharacters(to, to_start, from, from_start, count);
    return count;
}

// A new str of the same form, which starts with as much of `object` as fits.
static PyObject *copy_to_length(PyObject *object, Py_ssize_t length) {
    PyObject *copy = PyUnicode_New(length, str_char_limit(value_of(object)));
    if (copy) _PyUnicode_FastCopyCharacters(copy, 0, object, 0, MIN(length, str_length(value_of(object))));
    return copy;
}

API PyObject *_PyUnicode_Copy(PyObject *s) {
    EXPECT(NULL, is_str(value_of(s)));
    return copy_to_length(s, str_length(value_of(s)));
}

static bool can_lengthen(Value s, Py_ssize_t length) {
    // The bound keeps the size in bytes, with its spare room, from overflowing.
    if (length < str_length(s) || length > PTRDIFF_MAX / (ssize_t)sizeof(Py_UCS4)) return false;
    return is_unseen(s) && (str_is_ascii(s) || !AS(WideStr, s)->utf8);
}

// Cython compiles `s += t` to this.
API int PyUnicode_Resize(PyObject **s, Py_ssize_t length) {
    EXPECT(-1, s && *s && is_str(value_of(*s)) && length >= 0);
    if (length == str_length(value_of(*s))) return 0;
    if (can_lengthen(value_of(*s), length)) {
        Value grown = value_of(*s);
        TRY_OR(-1, str_lengthen(current_thread, &grown, length - str_length(grown)));
        *s = as_object(grown);
        return 0;
    }
    PyObject *copy = copy_to_length(*s, length);
    if (!copy) return -1;
    replace((Value *)s, value_of(copy));
    return 0;
}

// Comparing

API int _PyUnicode_Equal(PyObject *left, PyObject *right) { return str_equal(value_of(left), value_of(right)); }
API_ALIAS(_PyUnicode_EQ, _PyUnicode_Equal);
API int _PyUnicode_EqualToASCIIString(PyObject *s, const char *text) { return str_equals_ascii(value_of(s), text); }
API int _PyUnicode_EqualToASCIIId(PyObject *s, _Py_Identifier *name) {
    return str_equals_ascii(value_of(s), name->string);
}

static int sign_of(int order) { return (order > 0) - (order < 0); }

API int PyUnicode_Compare(PyObject *left, PyObject *right) {
    Value a = value_of(left), b = value_of(right);
    if (is_str(a) && is_str(b)) return sign_of(str_compare(a, b));
    return status_to_c(raise_error(current_thread, &type_error_type, "Can't compare %T and %T", a, b));
}

API int PyUnicode_CompareWithASCIIString(PyObject *s, const char *text) {
    Chars left = str_chars(value_of(s)), right = {text, strlen(text), 1};
    return sign_of(chars_compare(&left, &right));
}

API PyObject *PyUnicode_RichCompare(PyObject *left, PyObject *right, int op) {
    if (!is_str(value_of(left))) return &not_implemented_object;
    return to_c(str_type.table->compare(current_thread, value_of(left), value_of(right), op));
}

// Searching. Bounds are those of a slice, except that a start past the end matches nothing.

static bool fit_bounds(Value s, ssize_t *start, ssize_t *stop, ssize_t needed) {
    if (*start < 0) *start = slice_clamp(*start, str_length(s));
    *stop = slice_clamp(*stop, str_length(s));
    return *stop - *start >= needed;
}

API Py_ssize_t PyUnicode_Find(PyObject *s, PyObject *part, Py_ssize_t start, Py_ssize_t stop, int direction) {
    Chars whole = str_chars(TRY_OR(-2, operand_of(s))), wanted = str_chars(TRY_OR(-2, operand_of(part)));
    if (!fit_bounds(value_of(s), &start, &stop, (ssize_t)wanted.length)) return -1;
    return (direction > 0 ? chars_find : chars_find_last)(&whole, &wanted, start, stop);
}

API Py_ssize_t PyUnicode_FindChar(PyObject *s, Py_UCS4 character, Py_ssize_t start, Py_ssize_t stop, int direction) {
    if (!fit_bounds(value_of(s), &start, &stop, 1)) return -1;
    return (direction > 0 ? str_find_char : str_find_last_char)(value_of(s), character, start, stop);
}

API Py_ssize_t PyUnicode_Count(PyObject *s, PyObject *part, Py_ssize_t start, Py_ssize_t stop) {
    Chars whole = str_chars(TRY_OR(-1, operand_of(s))), wanted = str_chars(TRY_OR(-1, operand_of(part)));
    if (!fit_bounds(value_of(s), &start, &stop, (ssize_t)wanted.length)) return 0;
    return (Py_ssize_t)chars_count(&whole, &wanted, start, stop, SIZE_MAX);
}

API Py_ssize_t PyUnicode_Tailmatch(PyObject *s, PyObject *part, Py_ssize_t start, Py_ssize_t stop, int direction) {
    Chars whole = str_chars(TRY_OR(-1, operand_of(s))), wanted = str_chars(TRY_OR(-1, operand_of(part)));
    if (!fit_bounds(value_of(s), &start, &stop, (ssize_t)wanted.length)) return false;
    return chars_match_at(whole, direction > 0 ? stop - wanted.length : (size_t)start, wanted);
}

API int PyUnicode_Contains(PyObject *s, PyObject *part) {
    return answer_to_c(str_type.table->contains(current_thread, TRY_OR(-1, operand_of(s)), value_of(part)));
}

API int PyUnicode_IsIdentifier(PyObject *s) { return str_is_identifier(value_of(s)); }

// Methods

API PyObject *PyUnicode_Substring(PyObject *s, Py_ssize_t start, Py_ssize_t stop) {
    if (start < 0 || stop < 0) return to_c(raise_out_of_range());
    return to_c(str_slice(current_thread, value_of(s), start, MIN(stop, str_length(value_of(s)))));
}

API PyObject *PyUnicode_Concat(PyObject *left, PyObject *right) {
    return to_c(str_type.table->concatenate(current_thread, TRY_OR(NULL, operand_of(left)), value_of(right)));
}

API void PyUnicode_Append(PyObject **left, PyObject *right) {
    Thread *t = current_thread;
    OWNED Value s = value_of(*left);
    *left = NULL;
    if (is_empty(s) || !right || !is_str(s) || !is_str(value_of(right))) {
        if (!error_is_pending(t)) status_to_c(raise_bad_internal_call(t));
    } else if (status_to_c(str_append(t, &s, value_of(right))) == 0) {
        *left = as_object(take(&s));
    }
}

API void PyUnicode_AppendAndDel(PyObject **left, PyObject *stolen) {
    PyUnicode_Append(left, stolen);
    release(value_of(stolen));
}

API PyObject *PyUnicode_Join(PyObject *separator, PyObject *iterable) {
    Thread *t = current_thread;
    Value between = separator ? TRY_OR(NULL, operand_of(separator)) : str_from_char(t, ' ');
    return to_c(str_join(t, between, value_of(iterable)));
}

API PyObject *_PyUnicode_JoinArray(PyObject *separator, PyObject *const *items, Py_ssize_t count) {
    Thread *t = current_thread;
    return to_c(
        str_join_values(t, separator ? value_of(separator) : str_from_char(t, ' '), (const Value *)items, count));
}

API PyObject *PyUnicode_Format(PyObject *format, PyObject *arguments) {
    EXPECT(NULL, format && arguments);
    return to_c(str_interpolate(current_thread, TRY_OR(NULL, operand_of(format)), from_c(arguments)));
}

API PyObject *PyUnicode_Replace(PyObject *s, PyObject *old, PyObject *new, Py_ssize_t limit) {
    Value whole = TRY_OR(NULL, operand_of(s));
    Value wanted = TRY_OR(NULL, operand_of(old));
    return to_c(str_replace(current_thread, whole, wanted, TRY_OR(NULL, operand_of(new)), limit));
}

// str's own method, whatever a subclass overrides.
#define CALL_STR_METHOD(name, s, ...) \
    to_c(CALL(current_thread, type_lookup(&str_type, name), TRY_OR(NULL, operand_of(s)), __VA_ARGS__))

static Value separator_or_none(PyObject *separator) { return separator ? operand_of(separator) : VALUE_NONE; }

API PyObject *PyUnicode_Split(PyObject *s, PyObject *separator, Py_ssize_t limit) {
    Value whole = TRY_OR(NULL, operand_of(s));
    return to_c(str_split(current_thread, whole, TRY_OR(NULL, separator_or_none(separator)), limit));
}

API PyObject *PyUnicode_RSplit(PyObject *s, PyObject *separator, Py_ssize_t limit) {
    Value checked = TRY_OR(NULL, separator_or_none(separator));
    return CALL_STR_METHOD(NAME(rsplit), s, checked, small_int(fits_small_int(limit) ? limit : -1));
}

API PyObject *PyUnicode_Splitlines(PyObject *s, int keeps_ends) {
    return CALL_STR_METHOD(NAME(splitlines), s, bool_from(keeps_ends));
}
API PyObject *PyUnicode_Partition(PyObject *s, PyObject *separator) {
    return CALL_STR_METHOD(NAME(partition), s, from_c(separator));
}
API PyObject *PyUnicode_RPartition(PyObject *s, PyObject *separator) {
    return CALL_STR_METHOD(NAME(rpartition), s, from_c(separator));
}
API PyObject *PyUnicode_Translate(PyObject *s, PyObject *table, const char *errors) {
    Thread *t = current_thread;
    if (!is_str(value_of(s))) return to_c(raise_error(t, &type_error_type, "must be str, not %T", value_of(s)));
    if (!table) return to_c(raise_unsuitable_argument(t));
    return to_c(str_translate_with_handler(t, value_of(s), from_c(table), errors));
}
