// The type str: its constructor, its operators and the methods that it shares with no other.
#include "object/builtin_function.h"
#include "object/codec.h"
#include "object/list.h"
#include "object/str/methods.h"
#include "object/text/text.h"

static void str_destroy(Object *self) {
    Str *str = (Str *)self;
    if (str->is_compact && str->is_ascii) return;
    if (((WideStr *)str)->utf8) memory_free(((WideStr *)str)->utf8);
    if (!str->is_compact && ((IndirectStr *)str)->data) memory_free(((IndirectStr *)str)->data);
}

static void str_dispose(Object *self) {
    if (UNLIKELY(!((Str *)self)->is_ascii)) str_destroy(self);
    object_deallocate(SPACE_PLAIN, self);
}

static Value new_of_subclass(Thread *t, Type *type, Value source) {
    size_t size = (str_length(source) + 1) * str_width(source);
    OWNED Value result = TRY(object_new(t, type, 0));
    IndirectStr *indirect = AS(IndirectStr, result);
    // Until it has characters of its own, its finaliser must still find a str.
    indirect->wide.str =
        (Str){indirect->wide.str.header, 0, HASH_UNKNOWN, .width = 1, .is_compact = true, .is_ascii = true};
    indirect->data = memcpy(TRY_ALLOCATE(t, memory_allocate(size)), str_data(source), size);
    indirect->wide.str = (Str){indirect->wide.str.header, str_length(source), as_str(source)->hash,
                               .width = str_width(source), .is_ascii = str_is_ascii(source)};
    return take(&result);
}

static Value decode_object(Thread *t, Value object, const char *encoding, const char *errors) {
    if (is_str(object)) return raise_error(t, &type_error_type, "decoding str is not supported");
    OPERAND(source);
    if (is_error(operand_read_buffer(t, object, &source))) {
        error_clear(t);
        return raise_error(t, &type_error_type, "decoding to str: need a bytes-like object, %T found", object);
    }
    return str_decode(t, source.chars.data, source.chars.length, encoding, errors);
}

static Value str_create(Thread *t, Value type, const Arg *args) {
    Value object = args[0].value;
    CodecNames names;
    TRY(codec_read_names(t, args + 1, &names));
    OWNED Value text = VALUE_EMPTY;
    if (is_empty(object)) {
        text = retain(EMPTY_STR);
    } else {
        text = TRY(names.encoding || names.errors ? decode_object(t, object, names.encoding, names.errors)
                                                  : str_of(t, object));
    }
    return as_type(type) == &str_type ? take(&text) : new_of_subclass(t, as_type(type), text);
}

static Value str_construct(Thread *t, Value type, const Value *values, size_t count, Value names) {
    if (count == 1 && is_empty(names)) return str_of(t, values[0]);
    return table_create(t, str_type.table, type, values, count, names);
}

static Value str_hash_entry(Thread *t, Value self, Hash *result) {
    *result = str_hash(self);
    return VALUE_NONE;
}

static Value str_compare_entry(Thread *t, Value self, Value other, CompareOp op) {
    if (!is_str(other)) return VALUE_NOT_IMPLEMENTED;
    if (op == OP_EQUAL || op == OP_NOT_EQUAL) return bool_from(str_equal(self, other) == (op == OP_EQUAL));
    return bool_from(order_satisfies(str_compare(self, other), op));
}

static Value str_add(Thread *t, Value self, Value other) {
    if (is_str(other)) return str_concatenate(t, self, other);
    return raise_error(t, &type_error_type, "can only concatenate str (not \"%T\") to str", other);
}

static Value str_remainder(Thread *t, Value format, Value arguments) {
    return is_str(format) ? str_interpolate(t, format, arguments) : VALUE_NOT_IMPLEMENTED;
}

static Value str_has(Thread *t, Value self, Value part) {
    if (is_str(part)) return bool_from(str_contains(self, part));
    return raise_error(t, &type_error_type, "'in <string>' requires string as left operand, not %T", part);
}

Value str_join(Thread *t, Value separator, Value iterable) {
    OWNED Value items = TRY(sequence_from_iterable(t, iterable, "can only join an iterable"));
    return str_join_values(t, separator, sequence_items(items), sequence_length(items));
}

static Value str_join_method(Thread *t, Value self, const Arg *args) { return str_join(t, self, args[0].value); }
static Value str_isdecimal(Thread *t, Value self, const Arg *args) { return text_is_all(self, CHAR_DECIMAL); }
static Value str_isnumeric(Thread *t, Value self, const Arg *args) { return text_is_all(self, CHAR_NUMERIC); }
static Value str_isidentifier(Thread *t, Value self, const Arg *args) { return bool_from(str_is_identifier(self)); }

static Value str_isprintable(Thread *t, Value self, const Arg *args) {
    return str_length(self) ? text_is_all(self, CHAR_PRINTABLE) : VALUE_TRUE;
}

static Value str_encode_method(Thread *t, Value self, const Arg *args) {
    CodecNames names;
    TRY(codec_read_names(t, args, &names));
    return str_encode(t, self, names.encoding, names.errors);
}

static Value str_format_special(Thread *t, Value self, const Arg *args) {
    return str_apply_format(t, self, args[0].value);
}

static Value str_getnewargs(Thread *t, Value self, const Arg *args) {
    return TUPLE_OWNED(t, str_from_chars(t, str_width(self), str_data(self), str_length(self)));
}

static Value str_sizeof(Thread *t, Value self, const Arg *args) {
    size_t size = as_str(self)->is_compact ? str_header_size(str_char_limit(self)) : sizeof(IndirectStr);
    size += (str_length(self) + 1) * str_width(self);
    if (!str_is_ascii(self) && AS(WideStr, self)->utf8) size += AS(WideStr, self)->utf8_size + 1;
    return small_int((int64_t)size);
}

static const Method str_methods[] = {
    {"join($self, iterable, /)", str_join_method, "The strs of `iterable` end to end, with this one between them."},
    {"format($self, /, *args, **kwargs: forward)", str_format_method,
     "A copy in which each {field} is replaced by the formatted argument that it names."},
    {"format_map($self, mapping, /)", str_format_map, "Like format, but look the fields up in `mapping`."},
    {"encode($self, /, encoding: str = ?'utf-8', errors: str = ?'strict')", str_encode_method,
     "The text as bytes in `encoding`, or UTF-8. `errors` names the handler of characters that it lacks."},
    {"translate($self, table, /)", str_translate,
     "A copy with table[code point] for each character: a code point, a str, or None to drop it.\n\n"
     "A character that the table lacks stays."},
    {"maketrans(x, y: str = ?, z: str = ?, /)", str_maketrans,
     "A table for translate: from a dict, or mapping each character of `x` to that of `y` and dropping those of `z`."},
    {"casefold($self, /)", str_casefold, "A copy without differences of case, for comparing."},
    {"isdecimal($self, /)", str_isdecimal, "Whether it is all decimal digits, and not empty."},
    {"isnumeric($self, /)", str_isnumeric, "Whether it is all numerals, and not empty."},
    {"isidentifier($self, /)", str_isidentifier, "Whether it is spelt as a name may be. A keyword is too."},
    {"isprintable($self, /)", str_isprintable, "Whether it has no character that repr would hide behind a code."},
    {"__format__($self, format_spec: str, /)", str_format_special, "Cut and pad the text as `format_spec` says."},
    {"__getnewargs__($self, /)", str_getnewargs, "The arguments with which pickle makes it again."},
    {"__sizeof__($self, /)", str_sizeof, "Its size in memory, in bytes."},
    {0},
};

static TypeTable str_table = {
    .destroy = str_destroy,
    .dispose = str_dispose,
    .constructor = {"str(object=?, encoding: str = ?'utf-8', errors: str = ?'strict')", str_create},
    .construct = str_construct,
    .methods = str_methods,
    .populate = text_populate,
    .repr = str_repr,
    .str = str_exact,
    .hash = str_hash_entry,
    .compare = str_compare_entry,
    .iter = text_iter,
    .binary[OP_REMAINDER] = str_remainder,
    .concatenate = str_add,
    .repeat = str_repeat,
    .length = text_length,
    .get_item = text_get_item,
    .contains = str_has,
};

STATIC_TYPE(str_type, .name = "str", .basic_size = sizeof(IndirectStr),
            .flags = TYPE_SUBCLASSABLE | TYPE_STR_SUBCLASS | TYPE_MATCHES_SELF, .table = &str_table,
            .doc = "str(object='') -> str\nstr(bytes_or_buffer[, encoding[, errors]]) -> str\n\n"
                   "Immutable text. It is what `object` gives as its __str__ or else its repr; or, if an encoding or\n"
                   "an error handler is named, what the bytes decode to.");
