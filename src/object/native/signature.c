// Reads the signatures of native functions, in the notation that native.h describes. They are written by us and not by
// users, so a malformed one is a SystemError. A parsed signature is never freed.
#include "object/native/signature.h"

#include <search.h>
#include <stdlib.h>

#include "object/bytes.h"
#include "object/code.h"
#include "object/dict.h"
#include "object/error.h"
#include "object/float.h"
#include "object/int.h"
#include "object/list.h"
#include "object/str_builder.h"

typedef struct {
    const char *start;
    size_t length;
} Piece;

// `name: annotation = fallback`, where the name includes any stars and the other two may be empty.
typedef struct {
    Piece name, annotation, fallback;
} Declaration;

static bool piece_is(Piece piece, const char *text) {
    return strncmp(piece.start, text, piece.length) == 0 && text[piece.length] == '\0';
}

static Piece piece_trimmed(const char *start, const char *end) {
    while (start < end && *start == ' ') start++;
    while (end > start && end[-1] == ' ') end--;
    return (Piece){start, (size_t)(end - start)};
}

// The end of a default, which may hold a comma or a parenthesis.
static const char *skip_default(const char *text) {
    text += strspn(text, " ?b");
    if (*text == '(') return text + strlen("()");
    if (*text != '\'' && *text != '"') return text + strcspn(text, ",)");
    char quote = *text++;
    while (*text && *text != quote) text += *text == '\\' ? 2 : 1;
    return *text ? text + 1 : text;
}

// Reads the declaration after `*cursor`, which rests on the "(" or "," before it. False after the last.
static bool next_declaration(const char **cursor, Declaration *declaration) {
    const char *start = *cursor;
    if (*start != '(' && *start != ',') return false;
    const char *end = start + 1 + strcspn(start + 1, ":=,)");
    *declaration = (Declaration){piece_trimmed(start + 1, end), {end, 0}, {end, 0}};
    if (*end == ':') {
        start = end + 1;
        end = start + strcspn(start, "=,)");
        declaration->annotation = piece_trimmed(start, end);
    }
    if (*end == '=') {
        start = end + 1;
        end = skip_default(start);
        declaration->fallback = piece_trimmed(start, end);
    }
    *cursor = end;
    return declaration->name.length > 0;
}

static const char *parameter_list(const Method *method) { return strchrnul(method->signature, '('); }

Value method_name(Thread *t, const Method *method) {
    return str_intern_utf8(t, method->signature, (size_t)(parameter_list(method) - method->signature));
}

Receiver method_receiver(const Method *method) {
    const char *list = parameter_list(method);
    if (strncmp(list, "($self", strlen("($self")) == 0) return RECEIVER_INSTANCE;
    return strncmp(list, "($type", strlen("($type")) == 0 ? RECEIVER_CLASS : RECEIVER_NONE;
}

static Value raise_malformed(Thread *t, const Signature *signature) {
    return raise_error(t, &system_error_type, "malformed native signature: %s", signature->method.signature);
}

// Defaults

static char unescape(char letter) {
    switch (letter) {
        case 'n': return '\n';
        case 'r': return '\r';
        case 't': return '\t';
        case '0': return '\0';
        default: return letter;
    }
}

static Value read_text(Thread *t, Piece literal) {
    bool is_bytes_literal = *literal.start == 'b';
    TEXT_BUILDER(text, is_bytes_literal);
    const char *end = literal.start + literal.length - 1;
    for (const char *next = literal.start + is_bytes_literal + 1; next < end; next++) {
        char character = *next;
        if (character == '\\') character = unescape(*++next);
        str_builder_append_char(&text, (uint8_t)character);
    }
    OWNED Value result = TRY(str_builder_finish(t, &text));
    return is_bytes_literal ? take(&result) : str_intern(t, result);
}

static Value read_default(Thread *t, Piece literal) {
    if (*literal.start == '?') return VALUE_EMPTY;
    if (piece_is(literal, "None")) return VALUE_NONE;
    if (piece_is(literal, "True")) return VALUE_TRUE;
    if (piece_is(literal, "False")) return VALUE_FALSE;
    if (piece_is(literal, "()")) return EMPTY_TUPLE;
    if (piece_is(literal, "MAX")) return int_from(t, INT64_MAX);
    if (strchr("b'\"", *literal.start)) return read_text(t, literal);
    bool is_hexadecimal = memchr(literal.start, 'x', literal.length);
    bool is_real = memchr(literal.start, '.', literal.length) || memchr(literal.start, 'e', literal.length);
    if (is_real && !is_hexadecimal) return float_from_text(t, literal.start, literal.length);
    return int_from_text(t, literal.start, literal.length, 0);
}

// Parameters

static bool read_annotation(Piece annotation, Parameter *parameter) {
    static const struct {
        const char *word;
        Conversion conversion;
        Type *type;
    } annotations[] = {
        {"", CONVERT_NOTHING},
        {"str", CONVERT_INSTANCE, &str_type},
        {"bytes", CONVERT_INSTANCE, &bytes_type},
        {"dict", CONVERT_INSTANCE, &dict_type},
        {"tuple", CONVERT_INSTANCE, &tuple_type},
        {"list", CONVERT_INSTANCE, &list_type},
        {"type", CONVERT_INSTANCE, &type_type},
        {"code", CONVERT_INSTANCE, &code_type},
        {"integer", CONVERT_INTEGER},
        {"bool", CONVERT_BOOL},
        {"int", CONVERT_INT},
        {"index", CONVERT_INDEX},
        {"bound", CONVERT_BOUND},
        {"float", CONVERT_FLOAT},
        {"utf8", CONVERT_UTF8},
        {"buffer", CONVERT_BUFFER},
        {"writable", CONVERT_WRITABLE},
    };
    const char *bar = memchr(annotation.start, '|', annotation.length);
    parameter->admits_none = bar != NULL;
    if (bar) annotation = piece_trimmed(annotation.start, bar);
    for (size_t i = 0; i < COUNT_OF(annotations); i++) {
        if (!piece_is(annotation, annotations[i].word)) continue;
        parameter->conversion = annotations[i].conversion;
        parameter->type = annotations[i].type;
        return true;
    }
    return false;
}

static Value add_named(Thread *t, Signature *signature, Declaration declaration, bool is_positional, bool has_keyword) {
    Parameter *parameter = &signature->parameters[signature->count++];
    if (!read_annotation(declaration.annotation, parameter)) return raise_malformed(t, signature);
    if (has_keyword) parameter->name = TRY(str_intern_utf8(t, declaration.name.start, declaration.name.length));
    parameter->is_required = declaration.fallback.length == 0;
    signature->required |= (uint32_t)parameter->is_required << (signature->count - 1);
    signature->takes_keywords |= has_keyword;
    signature->positional_only_count += !has_keyword;
    signature->positional_count += is_positional;
    signature->required_count += is_positional && parameter->is_required;
    signature->requires_keyword |= !is_positional && parameter->is_required;
    if (parameter->is_required) return VALUE_NONE;
    return parameter_set_default(t, signature, parameter, TRY(read_default(t, declaration.fallback)));
}

static void add_starred(Signature *signature, Declaration declaration) {
    if (piece_is(declaration.name, "*")) return;
    if (declaration.name.start[1] != '*') {
        signature->has_rest = true;
        signature->parameters[signature->count++].conversion = CONVERT_REST;
        return;
    }
    signature->takes_keywords = true;
    signature->forwards_keywords = piece_is(declaration.annotation, "forward");
    signature->has_keyword_dict = !signature->forwards_keywords;
    if (signature->has_keyword_dict) signature->parameters[signature->count++].conversion = CONVERT_KEYWORDS;
}

// How many declarations there are, and how many of them come before a "/".
static size_t count_declarations(const Method *method, size_t *before_slash) {
    size_t count = 0;
    Declaration declaration;
    *before_slash = 0;
    for (const char *cursor = parameter_list(method); next_declaration(&cursor, &declaration); count++) {
        if (piece_is(declaration.name, "/")) *before_slash = count;
    }
    return count;
}

static void choose_short_cuts(Signature *signature) {
    bool converts = false;
    for (size_t i = 0; i < signature->positional_count; i++) {
        converts |= signature->parameters[i].conversion != CONVERT_NOTHING;
    }
    for (size_t i = 0; i < MIN(signature->count, COUNT_OF(signature->first_defaults)); i++) {
        signature->first_defaults[i] = signature->parameters[i].fallback;
    }
    bool is_direct = !converts && signature->count == signature->positional_count;
    signature->direct_count = (int8_t)(is_direct ? signature->count : -1);
    if (!signature->has_rest && !signature->requires_keyword) signature->plain_limit = signature->positional_count + 1;
    signature->only_passes_on = !converts && signature->has_rest && signature->count == signature->required_count + 1 &&
                                signature->positional_only_count == signature->positional_count;
}

static Value read_parameters(Thread *t, Signature *signature, size_t before_slash) {
    signature->name = TRY(method_name(t, &signature->method));
    bool is_positional = true;
    Declaration declaration;
    const char *cursor = parameter_list(&signature->method);
    for (size_t index = 0; next_declaration(&cursor, &declaration); index++) {
        char first = *declaration.name.start;
        if (first == '$' || first == '/') continue;
        if (signature->count == MAX_PARAMETERS) return raise_malformed(t, signature);
        if (first == '*') {
            is_positional = false;
            add_starred(signature, declaration);
        } else {
            TRY(add_named(t, signature, declaration, is_positional, index >= before_slash));
        }
    }
    if (*cursor != ')') return raise_malformed(t, signature);
    choose_short_cuts(signature);
    return VALUE_NONE;
}

static int compare_methods(const void *left, const void *right) {
    size_t size = offsetof(Method, function) + sizeof(NativeFunction *);
    return memcmp(&((const Signature *)left)->method, &((const Signature *)right)->method, size);
}

static const Signature *find_or_parse(Thread *t, const Method *method) {
    static void *parsed;
    Signature key = {.method = *method, .receiver = method_receiver(method)};
    Signature **known = tfind(&key, &parsed, compare_methods);
    if (known) return *known;

    size_t before_slash;
    Signature *signature = calloc(1, sizeof(Signature) + count_declarations(method, &before_slash) * sizeof(Parameter));
    if (signature) *signature = key;
    if (signature && !is_error(read_parameters(t, signature, before_slash))) {
        if (tsearch(signature, &parsed, compare_methods)) return signature;
    }
    free(signature);
    if (!error_is_pending(t)) raise_memory_error(t);
    return NULL;
}

// A function that is made for each use, such as a task's callback, asks again every time.
const Signature *signature_of(Thread *t, const Method *method) {
    static const Signature *last;
    if (!last || last->method.signature != method->signature || last->method.function != method->function) {
        last = find_or_parse(t, method);
    }
    return last;
}

// __text_signature__ and __doc__

static const char END_OF_SIGNATURE[] = ")\n--\n\n";

static const char *find_end_of_signature(const char *doc) {
    const char *end = doc ? strstr(doc, END_OF_SIGNATURE) : NULL;
    return end && strstr(doc, "\n\n") > end ? end : NULL;
}

Value doc_signature(Thread *t, const char *doc) {
    const char *end = find_end_of_signature(doc);
    if (!end) return VALUE_NONE;
    const char *start = doc + strcspn(doc, "()");
    return str_from_utf8(t, start, (size_t)(end + 1 - start));
}

const char *doc_body(const char *doc) {
    const char *end = find_end_of_signature(doc);
    return end ? end + strlen(END_OF_SIGNATURE) : doc;
}

bool method_is_inspectable(const Method *method) {
    return !strstr(method->signature, "?,") && !strstr(method->signature, "?)");
}

static void append_declaration(StrBuilder *text, Declaration declaration, const char *unwritable_default) {
    str_builder_append_ascii(text, declaration.name.start, declaration.name.length);
    if (declaration.fallback.length == 0) return;
    str_builder_append_char(text, '=');
    if (piece_is(declaration.fallback, "?")) {
        str_builder_append_c(text, unwritable_default);
    } else if (piece_is(declaration.fallback, "MAX")) {
        str_builder_append_c(text, "sys.maxsize");
    } else {
        bool is_only_shown = *declaration.fallback.start == '?';
        str_builder_append_ascii(text, declaration.fallback.start + is_only_shown,
                                 declaration.fallback.length - is_only_shown);
    }
}

Value method_text_signature(Thread *t, const Method *method, const char *implied_receiver) {
    // `*args: grouped` stands for optional groups, as in `[y, x,] text`, or for what a format decides. No signature
    // can show those.
    if (strstr(method->signature, "*args: grouped")) return VALUE_NONE;
    if (find_end_of_signature(method->doc)) return doc_signature(t, method->doc);
    STR_BUILDER(text);
    str_builder_append_char(&text, '(');
    size_t before_slash;
    count_declarations(method, &before_slash);
    const char *cursor = parameter_list(method);
    if (implied_receiver && cursor[1] != '$') {
        str_builder_append_c(&text, implied_receiver);
        if (before_slash == 0) str_builder_append_c(&text, ", /");
    }
    Declaration declaration;
    while (next_declaration(&cursor, &declaration)) {
        if (text.length > 1) str_builder_append_c(&text, ", ");
        append_declaration(&text, declaration, "<unrepresentable>");
    }
    str_builder_append_char(&text, ')');
    return str_builder_finish(t, &text);
}

// As a caller would write it: "pop(key, default=..., /)".
static void append_form_of_call(StrBuilder *text, const Method *method) {
    const char *cursor = parameter_list(method);
    str_builder_append_ascii(text, method->signature, (size_t)(cursor + 1 - method->signature));
    bool is_first = true;
    Declaration declaration;
    while (next_declaration(&cursor, &declaration)) {
        if (is_first && strchr("$/", *declaration.name.start)) continue;
        if (!is_first) str_builder_append_c(text, ", ");
        append_declaration(text, declaration, "...");
        is_first = false;
    }
    str_builder_append_char(text, ')');
}

Value method_doc(Thread *t, const Method *method) {
    if (!method->doc) return VALUE_NONE;
    size_t opening = (size_t)(parameter_list(method) + 1 - method->signature);
    bool has_form_of_call = strncmp(method->doc, method->signature, opening) == 0;
    STR_BUILDER(text);
    if (!has_form_of_call && !method_is_inspectable(method)) {
        append_form_of_call(&text, method);
        str_builder_append_c(&text, "\n\n");
    }
    str_builder_append_c(&text, doc_body(method->doc));
    return str_builder_finish(t, &text);
}
