// Replacing matches. `re` parses a replacement that has backslashes, and caches the Template made from it.
#include <limits.h>

#include "modules/sre/objects.h"
#include "object/bytes.h"
#include "object/int.h"
#include "object/list.h"
#include "object/name.h"
#include "object/upcalls.h"

// Templates

typedef struct {
    Object header;
    Value parts;  // A tuple: text, the number of a group, text, and so on, ending with text.
} Template;

static TypeTable template_table = {.fields = FIELDS(Template, parts, parts)};
STATIC_TYPE(template_type, .name = "_sre.SRE_Template", .basic_size = sizeof(Template), .flags = TYPE_COLLECTED,
            .table = &template_table);

Value template_new(Thread *t, Value module, const Arg *args) {
    OWNED Value parts = TRY(list_to_tuple(t, args[1].value));
    bool is_valid = tuple_length(parts) % 2 == 1;
    for (ssize_t i = 1; is_valid && i < tuple_length(parts); i += 2) {
        Value group = tuple_items(parts)[i];
        if (!is_int(group)) return raise_error(t, &type_error_type, "an integer is required");
        is_valid = is_small_int(group) && small_int_value(group) >= 0;
    }
    if (!is_valid) return raise_error(t, &type_error_type, "invalid template");
    Value self = TRY(object_new(t, &template_type, 0));
    AS(Template, self)->parts = take(&parts);
    return self;
}

// The parts of the template. The cache needs a key that can be hashed, so that is made an exact str or bytes.
static Value parse_template(Thread *t, Value pattern, Value text) {
    Pattern *owner = AS(Pattern, pattern);
    if (same(text, owner->last_template)) return retain(owner->last_parts);
    OWNED Value key = retain(text);
    if (is_str(text)) {
        replace(&key, TRY(str_exact(t, text)));
    } else if (has_buffer(text) && !is_exact_bytes(text)) {
        replace(&key, TRY(bytes_from_object(t, text)));
    }
    OWNED Value compile = TRY(import_attribute(t, "re", NAME(_compile_template)));
    OWNED Value template = TRY(CALL(t, compile, pattern, key));
    if (!has_type(template, &template_type)) {
        return raise_error(t, &runtime_error_type, "the result of compiling a replacement string is %T", template);
    }
    replace(&owner->last_parts, retain(AS(Template, template)->parts));
    replace(&owner->last_template, take(&key));
    return retain(AS(Template, template)->parts);
}

// Building the result

typedef struct {
    StrBuilder *builder;
    size_t piece_count;  // For the message about a piece of the wrong type.
} Output;

static void append_slice(Output *out, const Search *search, ssize_t start, ssize_t stop) {
    if (start >= stop) return;
    out->piece_count++;
    if (out->builder->is_bytes) {
        str_builder_append_chars(out->builder, 1, (const char *)search->matcher.subject.data + start, stop - start);
    } else {
        str_builder_append_slice(out->builder, search->string, start, stop);
    }
}

// None adds nothing.
static Value append_piece(Thread *t, Output *out, Value piece) {
    if (is_none(piece)) return VALUE_NONE;
    bool is_bytes = out->builder->is_bytes;
    if (is_bytes ? !has_buffer(piece) : !is_str(piece)) {
        return raise_error(t, &type_error_type, "sequence item %zu: expected %s, %T found", out->piece_count,
                           is_bytes ? "a bytes-like object" : "str instance", piece);
    }
    out->piece_count++;
    if (!is_bytes) {
        str_builder_append(out->builder, piece);
        return VALUE_NONE;
    }
    SCOPED_VIEW BufferView view = {0};
    TRY(buffer_view_acquire(t, piece, &view, BUFFER_SIMPLE));
    str_builder_append_chars(out->builder, 1, view.data, view.length);
    return VALUE_NONE;
}

static Value check_group(Thread *t, Value group, ssize_t group_count) {
    return small_int_value(group) < group_count ? group : raise_error(t, &index_error_type, "no such group");
}

static Value append_expansion(Thread *t, Output *out, const Search *search, Value parts) {
    for (ssize_t i = 0; i + 1 < tuple_length(parts); i += 2) {
        TRY(append_piece(t, out, tuple_items(parts)[i]));
        Value group = TRY(check_group(t, tuple_items(parts)[i + 1], search->matcher.program->group_count));
        ssize_t span[2];
        matcher_group(&search->matcher, (int)small_int_value(group), span);
        append_slice(out, search, span[0], span[1]);
    }
    return append_piece(t, out, tuple_items(parts)[tuple_length(parts) - 1]);
}

Value match_expand(Thread *t, Value self, const Arg *args) {
    const Match *match = AS(Match, self);
    OWNED Value parts = TRY(parse_template(t, match->pattern, args[0].value));
    TEXT_BUILDER(builder, !is_str(tuple_items(parts)[0]));
    Output out = {&builder};
    for (ssize_t i = 0; i < tuple_length(parts); i++) {
        Value part = tuple_items(parts)[i];
        if (i % 2 == 1) TRY(check_group(t, part, match->group_count));
        OWNED Value piece =
            i % 2 == 0 ? retain(part) : TRY(match_group_text(t, match, small_int_value(part), VALUE_NONE));
        TRY(append_piece(t, &out, piece));
    }
    return str_builder_finish(t, &builder);
}

// Substituting

// The parts of the template that `replacement` is, or VALUE_EMPTY if it is a callable or plain text.
static Value find_template(Thread *t, Value pattern, Value replacement) {
    if (is_callable(replacement)) return VALUE_EMPTY;
    if (is_str(replacement) && str_find_char(replacement, '\\', 0, str_length(replacement)) < 0) return VALUE_EMPTY;
    if (is_bytes(replacement) && !memchr(bytes_data(replacement), '\\', bytes_length(replacement))) return VALUE_EMPTY;
    return parse_template(t, pattern, replacement);
}

static Value append_replacement(Thread *t, Output *out, const Search *search, Value replacement) {
    if (!is_callable(replacement)) return append_piece(t, out, replacement);
    OWNED Value match = TRY(match_new(t, search));
    OWNED Value piece = TRY(CALL(t, replacement, match));
    return append_piece(t, out, piece);
}

// `args` are the replacement, the string, and how many matches to replace at most, or zero for all.
static Value substitute(Thread *t, Value pattern, const Arg *args, ssize_t *count) {
    Value replacement = args[0].value, string = args[1].value;
    OWNED Value template = TRY(find_template(t, pattern, replacement));
    SCOPED_SEARCH(search);
    TRY(search_start(t, &search, pattern, string, 0, SSIZE_MAX));
    TEXT_BUILDER(builder, !is_str(string));
    Output out = {&builder};
    ssize_t copied = 0, most = args[2].index == 0 ? SSIZE_MAX : args[2].index;
    for (*count = 0; *count < most && TRY_TEST(search_next(t, &search, MATCH_SEARCH)); ++*count) {
        append_slice(&out, &search, copied, search.matcher.start);
        copied = search.matcher.stop;
        TRY(is_empty(template) ? append_replacement(t, &out, &search, replacement)
                               : append_expansion(t, &out, &search, template));
    }
    if (*count == 0) return search_slice(t, &search, 0, search.length);
    append_slice(&out, &search, copied, search.length);
    return str_builder_finish(t, &builder);
}

Value pattern_sub(Thread *t, Value self, const Arg *args) {
    ssize_t count;
    return substitute(t, self, args, &count);
}

Value pattern_subn(Thread *t, Value self, const Arg *args) {
    ssize_t count;
    Value result = TRY(substitute(t, self, args, &count));
    return TUPLE_OWNED(t, result, small_int(count));
}
