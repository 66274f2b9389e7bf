// The _string module: str.format's parser, for string.Formatter.
#include "object/error.h"
#include "object/heap.h"
#include "object/module.h"
#include "object/str/markup.h"
#include "object/tuple.h"

typedef struct {
    Object header;
    Value source;
    Chars rest;  // Of the source.
} Reader;

static Value next_markup(Thread *t, Value self) {
    Reader *reader = AS(Reader, self);
    if (reader->rest.length == 0) return VALUE_EXHAUSTED;
    Markup markup;
    TRY(markup_next(t, &reader->rest, &markup));
    if (!markup.has_field) return TUPLE_OWNED(t, markup_to_str(t, markup.literal), VALUE_NONE, VALUE_NONE, VALUE_NONE);
    return TUPLE_OWNED(t, markup_to_str(t, markup.literal), markup_to_str(t, markup.name),
                       markup_to_str(t, markup.specification),
                       markup.conversion ? str_from_char(t, markup.conversion) : VALUE_NONE);
}

static Value next_step(Thread *t, Value self) {
    Reader *reader = AS(Reader, self);
    if (reader->rest.length == 0) return VALUE_EXHAUSTED;
    FieldStep step;
    TRY(markup_next_step(t, &reader->rest, &step));
    return TUPLE_OWNED(t, bool_from(step.is_attribute), markup_step_value(t, &step));
}

static TypeTable markup_table = {.fields = FIELDS(Reader, source, source), .iter = iter_self, .next = next_markup};
static TypeTable step_table = {.fields = FIELDS(Reader, source, source), .iter = iter_self, .next = next_step};
STATIC_TYPE(markup_iterator_type, .name = "formatteriterator", .basic_size = sizeof(Reader), .table = &markup_table);
STATIC_TYPE(field_step_iterator_type, .name = "fieldnameiterator", .basic_size = sizeof(Reader), .table = &step_table);

static Value reader_new(Thread *t, Type *type, Value source) {
    if (!is_str(source)) return raise_error(t, &type_error_type, "expected str, got %T", source);
    Reader *reader = TRY_ALLOCATE(t, object_allocate(SPACE_PLAIN, type, sizeof(Reader)));
    reader->source = retain(source);
    reader->rest = str_chars(source);
    return value_of(reader);
}

static Value formatter_parser(Thread *t, Value module, const Arg *args) {
    return reader_new(t, &markup_iterator_type, args[0].value);
}

static Value formatter_field_name_split(Thread *t, Value module, const Arg *args) {
    OWNED Value steps = TRY(reader_new(t, &field_step_iterator_type, args[0].value));
    FieldStep first;
    TRY(markup_first_step(t, &AS(Reader, steps)->rest, &first));
    return TUPLE_OWNED(t, markup_step_value(t, &first), take(&steps));
}

static const Method string_functions[] = {
    {"formatter_parser(template, /)", formatter_parser,
     "Iterate over a template as (literal, field name, specification, conversion)."},
    {"formatter_field_name_split(name, /)", formatter_field_name_split,
     "The argument that a field names, and an iterator over what follows as (is attribute, name or key)."},
    {0},
};

NATIVE_MODULE(_string, .doc = "The parser behind str.format.", .functions = string_functions);
