// str.format and str.format_map.
#include "object/attribute.h"
#include "object/str/markup.h"
#include "object/str/methods.h"
#include "object/text/text.h"
#include "object/tuple.h"

// A specification may have fields, but theirs may not.
enum { MAX_NESTING = 2 };

typedef struct {
    Thread *t;
    const Arguments *arguments;  // NULL for format_map,
    Value mapping;               // which has this instead.
    bool is_ascii, has_manual_index;
    size_t next_index;  // Of the next field that names no argument.
} Formatter;

static Value find_keyword(const Formatter *formatter, Chars name) {
    Thread *t = formatter->t;
    const Arguments *arguments = formatter->arguments;
    ssize_t count = arguments && !is_empty(arguments->names) ? tuple_length(arguments->names) : 0;
    for (ssize_t i = 0; i < count; i++) {
        Chars keyword = str_chars(tuple_items(arguments->names)[i]);
        if (keyword.length != name.length || !chars_match_at(name, 0, keyword)) continue;
        return retain(arguments->values[arguments->count + i]);
    }
    OWNED Value key = TRY(markup_to_str(t, name));
    return arguments ? raise_with(t, &key_error_type, key) : item_get(t, formatter->mapping, key);
}

static Value find_argument(Formatter *formatter, const FieldStep *step) {
    Thread *t = formatter->t;
    bool is_automatic = step->name.length == 0;
    if (!is_automatic && step->index < 0) return find_keyword(formatter, step->name);
    if (is_automatic ? formatter->has_manual_index : formatter->next_index > 0) {
        const char *automatic = "automatic field numbering";
        const char *manual = "manual field specification";
        return raise_error(t, &value_error_type, "cannot switch from %s to %s", is_automatic ? manual : automatic,
                           is_automatic ? automatic : manual);
    }
    formatter->has_manual_index = !is_automatic;
    size_t index = is_automatic ? formatter->next_index++ : (size_t)step->index;
    if (!formatter->arguments) return raise_error(t, &value_error_type, "Format string contains positional fields");
    if (index < formatter->arguments->count) return retain(formatter->arguments->values[index]);
    return raise_error(t, &index_error_type, "Replacement index %zu out of range for positional args tuple", index);
}

static Value evaluate_field(Formatter *formatter, Chars name) {
    Thread *t = formatter->t;
    FieldStep step = {name};
    if (name.length > 0) TRY(markup_first_step(t, &name, &step));
    OWNED Value object = TRY(find_argument(formatter, &step));
    while (name.length > 0) {
        TRY(markup_next_step(t, &name, &step));
        OWNED Value key = TRY(markup_step_value(t, &step));
        replace(&object, TRY(step.is_attribute ? attribute_get(t, object, key) : item_get(t, object, key)));
    }
    return take(&object);
}

static Value convert(Thread *t, Value object, uint32_t conversion) {
    if (conversion == 'r') return repr_of(t, object);
    if (conversion == 's') return str_of(t, object);
    if (conversion == 'a') return ascii_of(t, object);
    bool is_plain = conversion > ' ' && conversion < MAX_ASCII;
    return raise_error(t, &value_error_type,
                       is_plain ? "Unknown conversion specifier %c" : "Unknown conversion specifier \\x%x", conversion);
}

static Value expand(Formatter *formatter, Chars template, int depth);

static Value append_field(Formatter *formatter, StrBuilder *out, const Markup *markup, int depth) {
    Thread *t = formatter->t;
    OWNED Value object = TRY(evaluate_field(formatter, markup->name));
    if (markup->conversion) replace(&object, TRY(convert(t, object, markup->conversion)));
    if (markup->specification.length == 0 && is_exact_str(object)) {
        str_builder_append(out, object);
    } else if (markup->specification.length == 0 && is_small_int(object)) {
        text_append_small_int(out, object);
    } else {
        OWNED Value specification = TRY(markup->is_nested ? expand(formatter, markup->specification, depth + 1)
                                                          : markup_to_str(t, markup->specification));
        OWNED Value text = TRY(format_of(t, object, specification));
        str_builder_append(out, text);
    }
    return VALUE_NONE;
}

static Value expand(Formatter *formatter, Chars template, int depth) {
    Thread *t = formatter->t;
    if (depth == MAX_NESTING) return raise_error(t, &value_error_type, "Max string recursion exceeded");
    STR_BUILDER(out);
    while (template.length > 0) {
        Markup markup;
        TRY(markup_next(t, &template, &markup));
        if (formatter->is_ascii) {
            str_builder_append_ascii(&out, markup.literal.data, markup.literal.length);
        } else {
            str_builder_append_chars(&out, markup.literal.width, markup.literal.data, markup.literal.length);
        }
        if (markup.has_field) TRY(append_field(formatter, &out, &markup, depth));
    }
    return str_builder_finish(t, &out);
}

Value str_format_method(Thread *t, Value self, const Arg *args) {
    return expand(&(Formatter){t, .arguments = args[0].rest, .is_ascii = str_is_ascii(self)}, str_chars(self), 0);
}

Value str_format_map(Thread *t, Value self, const Arg *args) {
    return expand(&(Formatter){t, .mapping = args[0].value, .is_ascii = str_is_ascii(self)}, str_chars(self), 0);
}
