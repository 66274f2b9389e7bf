// Py_BuildValue: makes a value from a format and C's arguments.
//
// The unit N hands over a reference, which must be released whatever happens. So a failure does not stop the reading:
// the first exception is set aside, None stands in for the item, and the whole is thrown away at the end.
#include <wchar.h>

#include "capi/values/values.h"
#include "object/ascii.h"
#include "object/bytes.h"
#include "object/dict.h"
#include "object/list.h"
#include "object/str.h"

typedef struct {
    Thread *t;
    const char *format;
    va_list arguments;
    Lengths lengths;
    bool has_failed;
    Value failure;  // The first exception.
} Building;

Value raise_refused_length(Thread *t) {
    return raise_error(t, &system_error_type, "PY_SSIZE_T_CLEAN macro must be defined for '#' formats");
}

static bool is_separator(char unit) { return unit == ' ' || unit == '\t' || unit == ',' || unit == ':'; }

// How many items come before `closer` at this depth; or -1 if it is missing.
static ssize_t count_items(const char *format, char closer) {
    ssize_t count = 0;
    for (int depth = 0; depth > 0 || *format != closer; format++) {
        if (ascii_is_alpha(*format)) {
            count += depth == 0;
            continue;
        }
        switch (*format) {
            case '\0': return -1;
            case '(':
            case '[':
            case '{': count += depth++ == 0; break;
            case ')':
            case ']':
            case '}': depth--; break;
            case '#':
            case '&': break;
            default: count += depth == 0 && !is_separator(*format);
        }
    }
    return count;
}

static bool skip_modifier(Building *building, char modifier) {
    if (*building->format != modifier) return false;
    building->format++;
    return true;
}

static Value build_text(Building *building, char unit) {
    Thread *t = building->t;
    const void *text = va_arg(building->arguments, const void *);
    ssize_t length = -1;
    if (skip_modifier(building, '#')) {
        length = va_arg(building->arguments, Py_ssize_t);
        if (building->lengths == LENGTHS_REFUSED) return raise_refused_length(t);
    }
    if (!text) return VALUE_NONE;
    if (length < 0) length = (ssize_t)(unit == 'u' ? wcslen(text) : strlen(text));
    if (unit == 'u') return str_from_chars(t, sizeof(wchar_t), text, length);
    return unit == 'y' ? bytes_from(t, text, length) : str_from_utf8(t, text, length);
}

static Value build_object(Building *building, char unit) {
    PyObject *object;
    if (skip_modifier(building, '&')) {
        PyObject *(*convert)(void *) = va_arg(building->arguments, void *);
        object = convert(va_arg(building->arguments, void *));
    } else {
        object = va_arg(building->arguments, PyObject *);
        if (unit != 'N') retain(value_of(object));
    }
    if (object) return kept_from_c(object);
    if (error_is_pending(building->t)) return VALUE_ERROR;
    return raise_error(building->t, &system_error_type, "NULL object passed to Py_BuildValue");
}

static Value build_group(Building *building, char closer);

static Value build_unit(Building *building, char unit) {
    Thread *t = building->t;
    switch (unit) {
        case '(': return build_group(building, ')');
        case '[': return build_group(building, ']');
        case '{': return build_group(building, '}');
        case 'b':
        case 'B':
        case 'h':
        case 'i': return small_int(va_arg(building->arguments, int));
        case 'H':
        case 'I': return small_int(va_arg(building->arguments, unsigned));
        case 'l':
        case 'L':
        case 'n': return int_from(t, va_arg(building->arguments, long));
        case 'k':
        case 'K': return int_from_unsigned(t, va_arg(building->arguments, unsigned long));
        case 'f':
        case 'd': return float_from(t, va_arg(building->arguments, double));
        case 'D': {
            const ComplexPair *number = va_arg(building->arguments, const ComplexPair *);
            return complex_from(t, number->real, number->imaginary);
        }
        case 'c': return bytes_from(t, &(char){(char)va_arg(building->arguments, int)}, 1);
        case 'C': return result_from_c(t, PyUnicode_FromOrdinal(va_arg(building->arguments, int)));
        case 's':
        case 'z':
        case 'U':
        case 'u':
        case 'y': return build_text(building, unit);
        case 'O':
        case 'S':
        case 'N': return build_object(building, unit);
        default: return raise_error(t, &system_error_type, "bad format char passed to Py_BuildValue");
    }
}

// Gives None in place of an error, which it notes.
static Value carry_on(Building *building, Value item) {
    if (LIKELY(!is_error(item))) return item;
    if (!building->has_failed) building->failure = error_take(building->t);
    building->has_failed = true;
    error_clear(building->t);
    return VALUE_NONE;
}

static Value build_item(Building *building) {
    while (is_separator(*building->format)) building->format++;
    char unit = *building->format;
    if (unit) building->format++;
    return carry_on(building, build_unit(building, unit));
}

// The same, but with no call for the commonest units.
ALWAYS_INLINE Value build_next(Building *building) {
    char unit = *building->format;
    if (unit != 'i' && unit != 'B' && unit != 'b') return build_item(building);
    building->format++;
    return small_int(va_arg(building->arguments, int));
}

static Value raise_unmatched(Thread *t) { return raise_error(t, &system_error_type, "unmatched paren in format"); }

static Value dict_from_items(Thread *t, Value items) {
    if (tuple_length(items) % 2 != 0) return raise_error(t, &system_error_type, "Bad dict format");
    OWNED Value dict = TRY(dict_new(t));
    for (ssize_t i = 0; i < tuple_length(items); i += 2) {
        TRY(dict_set(t, dict, tuple_items(items)[i], tuple_items(items)[i + 1]));
    }
    return take(&dict);
}

static Value build_items(Building *building, ssize_t count, char closer) {
    Thread *t = building->t;
    OWNED Value items = carry_on(building, tuple_new(t, count));
    for (ssize_t i = 0; i < count; i++) {
        OWNED Value item = build_next(building);
        if (!is_none(items)) tuple_items(items)[i] = take(&item);
    }
    while (is_separator(*building->format)) building->format++;
    if (closer && !skip_modifier(building, closer)) {
        return raise_error(t, &system_error_type, "Unmatched paren in format");
    }
    if (building->has_failed) return VALUE_NONE;
    if (closer == ']') return list_from_values(t, tuple_items(items), count);
    return closer == '}' ? dict_from_items(t, items) : take(&items);
}

static Value build_group(Building *building, char closer) {
    ssize_t count = count_items(building->format, closer);
    return count < 0 ? raise_unmatched(building->t) : build_items(building, count, closer);
}

bool format_is_blank(const char *format) { return count_items(format, '\0') == 0; }

Value build_value(Thread *t, const char *format, va_list arguments, Lengths lengths) {
    ssize_t count = count_items(format, '\0');
    if (count <= 0) return count == 0 ? VALUE_NONE : raise_unmatched(t);
    Building building = {t, format, .lengths = lengths};
    va_copy(building.arguments, arguments);
    OWNED Value result = count == 1 ? build_item(&building) : carry_on(&building, build_items(&building, count, '\0'));
    va_end(building.arguments);
    return building.has_failed ? error_restore(t, building.failure) : take(&result);
}

#define BUILDERS(listed, gathered, lengths)                                   \
    API PyObject *gathered(const char *format, va_list arguments) {           \
        return to_c(build_value(current_thread, format, arguments, lengths)); \
    }                                                                         \
    API PyObject *listed(const char *format, ...) { return WITH_REST(format, gathered(format, rest)); }
BUILDERS(Py_BuildValue, Py_VaBuildValue, LENGTHS_REFUSED)
BUILDERS(_Py_BuildValue_SizeT, _Py_VaBuildValue_SizeT, LENGTHS_ARE_SIZES)
