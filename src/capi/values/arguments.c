// Parsing the arguments of a call to C. Every form comes down to two steps: bind the arguments to an array with one
// place for each parameter, and convert each as its unit of the format says (units.c).
#include "capi/values/units.h"
#include "object/dict.h"
#include "object/str_builder.h"
#include "object/tuple.h"

typedef struct {
    PyObject *const *positional;
    ssize_t count;
    PyObject *dict, *names;  // The keywords come in one of these two ways, if at all.
} Call;

typedef struct {
    const char *name;     // The function's, or NULL.
    const char *message;  // Stands in for the usual complaints; or NULL.
    const char *const *keywords;
    int format_length, count, required, most_positional, positional_only;
    bool has_optional;
} Parameters;

// The static data of the private parsers.
typedef struct {
    int is_initialized;
    const char *format;
    const char *const *keywords;
    const char *name;
} _PyArg_Parser;

static const char *plural(ssize_t count) { return count == 1 ? "" : "s"; }
// For the directives "%s%s".
#define CALLEE(parameters, fallback) \
    (parameters)->name ? (parameters)->name : (fallback), (parameters)->name ? "()" : ""
#define REFUSE(...) raise_error(current_thread, &type_error_type, __VA_ARGS__)

// Reading a format

ALWAYS_INLINE void read_format(const char *format, Parameters *parameters) {
    const char *start = format;
    int count = 0, required = -1, most_positional = -1;
    while (*format && *format != ':' && *format != ';') {
        if (*format == '|') {
            required = count;
            format++;
        } else if (*format == '$') {
            most_positional = count;
            format++;
        } else {
            count++;
            format = unit_end(format);
        }
    }
    *parameters = (Parameters){
        .name = *format == ':' ? format + 1 : NULL,
        .message = *format == ';' ? format + 1 : NULL,
        .format_length = (int)(format - start),
        .count = count,
        .required = required < 0 ? count : required,
        .most_positional = most_positional < 0 ? count : most_positional,
        .has_optional = required >= 0,
    };
}

// Gives their number.
static int read_keywords(Parameters *parameters, const char *const *keywords) {
    parameters->keywords = keywords;
    int count = 0;
    for (; keywords[count]; count++) parameters->positional_only += !*keywords[count];
    return count;
}

// Converting

COLD static Value raise_complaint(Thread *t, const Parsing *parsing, const Parameters *parameters, int position) {
    if (error_is_pending(t)) return VALUE_ERROR;
    // A complaint in parentheses is about the format, and so is no fault of the caller's.
    Type *type = *parsing->complaint == '(' ? &system_error_type : &type_error_type;
    if (parameters->message) return raise_error(t, type, "%s", parameters->message);
    STR_BUILDER(out);
    if (parameters->name) TRY(str_builder_format(t, &out, "%.200s() ", parameters->name));
    str_builder_append_c(&out, "argument");
    if (position > 0) TRY(str_builder_format(t, &out, " %d", position));
    for (int i = 0; i < parsing->depth; i++) TRY(str_builder_format(t, &out, ", item %d", parsing->items[i]));
    OWNED Value place = TRY(str_builder_finish(t, &out));
    return raise_error(t, type, "%U %s", place, parsing->complaint);
}

typedef struct {
    const char *text;
    Lengths lengths;
    bool is_lone;  // The one argument is not numbered in complaints.
} Format;

// Any of the `arguments` may be NULL.
static bool convert_all(const Parameters *parameters, Format format, PyObject *const *arguments, ssize_t count,
                        va_list targets) {
    Undo undos[parameters->format_length + 1];
    Parsing parsing;
    parsing.format = format.text;
    parsing.lengths = format.lengths;
    parsing.undos = undos;
    parsing.undo_count = parsing.depth = *parsing.complaint = 0;
    va_copy(parsing.targets, targets);
    int done = 0;
    for (; done < count; done++) {
        while (*parsing.format == '|' || *parsing.format == '$') parsing.format++;
        if (!unit_convert_plainly(&parsing, arguments[done]) && !unit_convert(&parsing, arguments[done])) break;
    }
    va_end(parsing.targets);
    if (LIKELY(done == count)) return true;
    status_to_c(raise_complaint(current_thread, &parsing, parameters, format.is_lone ? 0 : done + 1));
    for (size_t i = 0; i < parsing.undo_count; i++) undos[i].undo(NULL, undos[i].target);
    return false;
}

// Positional arguments alone

COLD static Value raise_wrong_count(const Parameters *parameters, ssize_t count) {
    if (parameters->message) return REFUSE("%s", parameters->message);
    bool is_short = count < parameters->required;
    int bound = is_short ? parameters->required : parameters->count;
    const char *relation = parameters->required == parameters->count ? "exactly" : is_short ? "at least" : "at most";
    return REFUSE("%.150s%s takes %s %d argument%s (%zd given)", CALLEE(parameters, "function"), relation, bound,
                  plural(bound), count);
}

static int parse_vector(PyObject *const *arguments, ssize_t count, Format format, va_list targets) {
    Parameters parameters;
    read_format(format.text, &parameters);
    if (count < parameters.required || count > parameters.count) TRY_OR(false, raise_wrong_count(&parameters, count));
    return convert_all(&parameters, format, arguments, count, targets);
}

static PyObject *const *items_of(PyObject *tuple) { return (PyObject *const *)tuple_items(value_of(tuple)); }

static int parse_tuple(PyObject *tuple, Format format, va_list targets) {
    if (!is_tuple(value_of(tuple))) {
        TRY_OR(false,
               raise_error(current_thread, &system_error_type, "new style getargs format but argument is not a tuple"));
    }
    return parse_vector(items_of(tuple), tuple_length(value_of(tuple)), format, targets);
}

static int parse_lone(PyObject *argument, Format format, va_list targets) {
    Parameters parameters;
    read_format(format.text, &parameters);
    if (parameters.count > 1 || parameters.has_optional) {
        TRY_OR(false, raise_error(current_thread, &system_error_type, "old style getargs format uses new features"));
    }
    if (parameters.count != (argument != NULL)) {
        TRY_OR(false, REFUSE("%.200s%s takes %s", CALLEE(&parameters, "function"),
                             argument ? "no arguments" : "at least one argument"));
    }
    format.is_lone = true;
    return convert_all(&parameters, format, &argument, parameters.count, targets);
}

// Keywords

static ssize_t keyword_count_of(const Call *call) {
    if (call->names) return tuple_length(value_of(call->names));
    return call->dict ? dict_length(value_of(call->dict)) : 0;
}

// `*position` starts at zero.
static bool next_keyword(const Call *call, Py_ssize_t *position, PyObject **name, PyObject **value) {
    if (!call->names) return PyDict_Next(call->dict, position, name, value);
    if (*position == tuple_length(value_of(call->names))) return false;
    *name = items_of(call->names)[*position];
    *value = call->positional[call->count + (*position)++];
    return true;
}

// The parameter's index, or -1.
static int find_parameter(const Parameters *parameters, Value name) {
    if (!is_str(name)) return -1;
    size_t size;
    const char *text = str_utf8(current_thread, name, &size);
    if (!text) error_clear(current_thread);
    for (int i = parameters->positional_only; text && i < parameters->count; i++) {
        const char *keyword = parameters->keywords[i];
        if (*keyword == *text && strcmp(keyword, text) == 0 && strlen(keyword) == size) return i;
    }
    return -1;
}

COLD static Value raise_positional_count(const Parameters *parameters, const char *relation, int bound, ssize_t count) {
    if (bound == 0) return REFUSE("%.200s%s takes no positional arguments", CALLEE(parameters, "function"));
    return REFUSE("%.200s%s takes %s %d positional argument%s (%zd given)", CALLEE(parameters, "function"), relation,
                  bound, plural(bound), count);
}

ALWAYS_INLINE Value check_counts(const Parameters *parameters, const Call *call) {
    ssize_t total = call->count + keyword_count_of(call);
    if (total > parameters->count) {
        return REFUSE("%.200s%s takes at most %d %sargument%s (%zd given)", CALLEE(parameters, "function"),
                      parameters->count, call->count == 0 ? "keyword " : "", plural(parameters->count), total);
    }
    int most = parameters->most_positional, least = MIN(parameters->positional_only, parameters->required);
    if (call->count > most) {
        return raise_positional_count(parameters, parameters->has_optional ? "at most" : "exactly", most, call->count);
    }
    if (call->count < least) {
        return raise_positional_count(parameters, least < most ? "at least" : "exactly", least, call->count);
    }
    return VALUE_NONE;
}

COLD static Value raise_stray(const Parameters *parameters, Value name) {
    if (!is_str(name)) return REFUSE("keywords must be strings");
    int index = find_parameter(parameters, name);
    if (index < 0) {
        return REFUSE("'%U' is an invalid keyword argument for %.200s%s", name, CALLEE(parameters, "this function"));
    }
    return REFUSE("argument for %.200s%s given by name ('%U') and position (%d)", CALLEE(parameters, "function"), name,
                  index + 1);
}

ALWAYS_INLINE Value check_present(const Parameters *parameters, PyObject *const *bound, int start, int stop) {
    for (int i = start; i < stop; i++) {
        if (bound[i]) continue;
        return REFUSE("%.200s%s missing required argument '%s' (pos %d)", CALLEE(parameters, "function"),
                      parameters->keywords[i], i + 1);
    }
    return VALUE_NONE;
}

// Fills `bound`, which has a place for each parameter. The first `required_keywords` keyword-only ones are required
// too.
ALWAYS_INLINE Value bind(const Parameters *parameters, const Call *call, int required_keywords, PyObject **bound) {
    TRY(check_counts(parameters, call));
    for (int i = 0; i < parameters->count; i++) bound[i] = i < call->count ? call->positional[i] : NULL;
    PyObject *name, *value, *stray = NULL;
    for (Py_ssize_t position = 0; (call->dict || call->names) && next_keyword(call, &position, &name, &value);) {
        int index = find_parameter(parameters, value_of(name));
        if (index >= call->count) {
            bound[index] = value;
        } else if (!stray) {
            stray = name;
        }
    }
    TRY(check_present(parameters, bound, 0, parameters->required));
    TRY(check_present(parameters, bound, parameters->most_positional, parameters->most_positional + required_keywords));
    return stray ? raise_stray(parameters, value_of(stray)) : VALUE_NONE;
}

static int parse_call(const Call *call, Format format, const char *const *keywords, va_list targets) {
    Parameters parameters;
    read_format(format.text, &parameters);
    int named = read_keywords(&parameters, keywords);
    // Extensions get away with lists that do not match their formats, for as long as no call reaches the difference.
    parameters.count = MIN(parameters.count, named);
    parameters.required = MIN(parameters.required, named);
    parameters.most_positional = MIN(parameters.most_positional, named);
    if (!call->dict && !call->names && call->count >= parameters.required &&
        call->count <= parameters.most_positional) {
        return convert_all(&parameters, format, call->positional, call->count, targets);
    }
    PyObject *bound[parameters.count + 1];
    TRY_OR(false, bind(&parameters, call, 0, bound));
    int count = parameters.count;
    while (count > 0 && !bound[count - 1]) count--;
    return convert_all(&parameters, format, bound, count, targets);
}

static int parse_tuple_and_dict(PyObject *tuple, PyObject *dict, Format format, const char *const *keywords,
                                va_list targets) {
    EXPECT(false, tuple && is_tuple(value_of(tuple)) && (!dict || is_dict(value_of(dict))) && format.text && keywords);
    return parse_call(&(Call){items_of(tuple), tuple_length(value_of(tuple)), dict}, format, keywords, targets);
}

// Each parser has two names; the headers choose the one with the suffix when PY_SSIZE_T_CLEAN is defined.
#define PARSERS(prefix, suffix, lengths)                                                                            \
    API int prefix##PyArg_Parse##suffix(PyObject *argument, const char *format, ...) {                              \
        return WITH_REST(format, parse_lone(argument, (Format){format, lengths}, rest));                            \
    }                                                                                                               \
    API int prefix##PyArg_VaParse##suffix(PyObject *tuple, const char *format, va_list targets) {                   \
        return parse_tuple(tuple, (Format){format, lengths}, targets);                                              \
    }                                                                                                               \
    API int prefix##PyArg_ParseTuple##suffix(PyObject *tuple, const char *format, ...) {                            \
        return WITH_REST(format, parse_tuple(tuple, (Format){format, lengths}, rest));                              \
    }                                                                                                               \
    API int prefix##PyArg_VaParseTupleAndKeywords##suffix(PyObject *tuple, PyObject *dict, const char *format,      \
                                                          const char *const *keywords, va_list targets) {           \
        return parse_tuple_and_dict(tuple, dict, (Format){format, lengths}, keywords, targets);                     \
    }                                                                                                               \
    API int prefix##PyArg_ParseTupleAndKeywords##suffix(PyObject *tuple, PyObject *dict, const char *format,        \
                                                        const char *const *keywords, ...) {                         \
        return WITH_REST(keywords, parse_tuple_and_dict(tuple, dict, (Format){format, lengths}, keywords, rest));   \
    }                                                                                                               \
    API int _PyArg_ParseStack##suffix(PyObject *const *arguments, Py_ssize_t count, const char *format, ...) {      \
        return WITH_REST(format, parse_vector(arguments, count, (Format){format, lengths}, rest));                  \
    }                                                                                                               \
    API int _PyArg_ParseStackAndKeywords##suffix(PyObject *const *arguments, Py_ssize_t count, PyObject *names,     \
                                                 _PyArg_Parser *parser, ...) {                                      \
        Call call = {arguments, count, .names = names};                                                             \
        return WITH_REST(parser, parse_call(&call, (Format){parser->format, lengths}, parser->keywords, rest));     \
    }                                                                                                               \
    API int _PyArg_VaParseTupleAndKeywordsFast##suffix(PyObject *tuple, PyObject *dict, _PyArg_Parser *parser,      \
                                                       va_list targets) {                                           \
        return parse_tuple_and_dict(tuple, dict, (Format){parser->format, lengths}, parser->keywords, targets);     \
    }                                                                                                               \
    API int _PyArg_ParseTupleAndKeywordsFast##suffix(PyObject *tuple, PyObject *dict, _PyArg_Parser *parser, ...) { \
        return WITH_REST(parser, _PyArg_VaParseTupleAndKeywordsFast##suffix(tuple, dict, parser, rest));            \
    }
PARSERS(, , LENGTHS_REFUSED)
PARSERS(_, _SizeT, LENGTHS_ARE_SIZES)

// Binding with no format

API PyObject *const *_PyArg_UnpackKeywords(PyObject *const *arguments, Py_ssize_t count, PyObject *dict,
                                           PyObject *names, _PyArg_Parser *parser, int required, int most_positional,
                                           int required_keywords, PyObject **bound) {
    Parameters parameters = {parser->name, .required = required, .most_positional = most_positional,
                             .has_optional = required < most_positional};
    parameters.count = read_keywords(&parameters, parser->keywords);
    TRY_OR(NULL, bind(&parameters, &(Call){arguments, count, dict, names}, required_keywords, bound));
    return bound;
}

API int _PyArg_CheckPositional(const char *name, Py_ssize_t count, Py_ssize_t least, Py_ssize_t most) {
    if (count >= least && count <= most) return true;
    Py_ssize_t bound = count < least ? least : most;
    const char *relation = least == most ? "" : count < least ? "at least " : "at most ";
    if (name) {
        TRY_OR(false, REFUSE("%.200s expected %s%zd argument%s, got %zd", name, relation, bound, plural(bound), count));
    }
    return status_to_c(REFUSE("unpacked tuple should have %s%zd element%s, but has %zd", relation, bound, plural(bound),
                              count)) == 0;
}

static int unpack(PyObject *const *arguments, ssize_t count, const char *name, ssize_t least, ssize_t most,
                  va_list targets) {
    if (!_PyArg_CheckPositional(name, count, least, most)) return false;
    for (ssize_t i = 0; i < count; i++) *va_arg(targets, PyObject **) = arguments[i];
    return true;
}

API int _PyArg_UnpackStack(PyObject *const *arguments, Py_ssize_t count, const char *name, Py_ssize_t least,
                           Py_ssize_t most, ...) {
    return WITH_REST(most, unpack(arguments, count, name, least, most, rest));
}

API int PyArg_UnpackTuple(PyObject *tuple, const char *name, Py_ssize_t least, Py_ssize_t most, ...) {
    if (!is_tuple(value_of(tuple))) {
        TRY_OR(false,
               raise_error(current_thread, &system_error_type, "PyArg_UnpackTuple() argument list is not a tuple"));
    }
    return WITH_REST(most, unpack(items_of(tuple), tuple_length(value_of(tuple)), name, least, most, rest));
}

// Checks

// A dict's length lies where a tuple's does.
static int require_none(const char *name, const char *kind, PyObject *arguments) {
    if (!arguments || ((PyVarObject *)arguments)->ob_size == 0) return true;
    return status_to_c(REFUSE("%.200s() takes no %s arguments", name, kind)) == 0;
}

API int _PyArg_NoPositional(const char *name, PyObject *tuple) { return require_none(name, "positional", tuple); }
API int _PyArg_NoKeywords(const char *name, PyObject *dict) { return require_none(name, "keyword", dict); }
API_ALIAS(_PyArg_NoKwnames, _PyArg_NoKeywords);

API int PyArg_ValidateKeywordArguments(PyObject *dict) {
    EXPECT(false, is_dict(value_of(dict)));
    Value key, value;
    for (size_t position = 0; dict_next(value_of(dict), &position, &key, &value);) {
        if (!is_str(key)) TRY_OR(false, REFUSE("keywords must be strings"));
    }
    return true;
}

API void _PyArg_BadArgument(const char *name, const char *parameter, const char *expected, PyObject *argument) {
    const char *kind = is_none(value_of(argument)) ? "None" : argument->type->name;
    status_to_c(REFUSE("%.200s() %.200s must be %.50s, not %.50s", name, parameter, expected, kind));
}
