// The operators and methods that bytes and bytearray have and str has not. A result has the exact type of `self`.
#include "object/bytes/shared.h"

#include <endian.h>
#include <limits.h>

#include "object/codec.h"
#include "object/int.h"
#include "object/list.h"
#include "object/upcalls.h"

bool bytes_warn_of_confusion;

Value binary_warn_of_str(Thread *t, const char *type_name) {
    return bytes_warn_of_confusion ? warn(t, &bytes_warning_type, 1, "str() on a %s instance", type_name) : VALUE_NONE;
}

static Value decline_comparison(Thread *t, Value self, Value other, CompareOp op) {
    if (!bytes_warn_of_confusion || (op != OP_EQUAL && op != OP_NOT_EQUAL)) return VALUE_NOT_IMPLEMENTED;
    if (is_str(other) || (is_bytes(self) && is_int(other))) {
        TRY(warn(t, &bytes_warning_type, 1, "Comparison between %s and %s", is_bytes(self) ? "bytes" : "bytearray",
                 is_str(other) ? "string" : "int"));
    }
    return VALUE_NOT_IMPLEMENTED;
}

Value binary_compare(Thread *t, Value self, Value other, CompareOp op) {
    if (is_bytes(self) ? !is_bytes(other) : !has_buffer(other)) return decline_comparison(t, self, other, op);
    OPERAND(right);
    if (is_bytes(other)) {
        right.chars = text_view(other).chars;
    } else if (is_error(operand_read_buffer(t, other, &right))) {
        error_clear(t);
        return VALUE_NOT_IMPLEMENTED;
    }
    Chars left = text_view(self).chars;
    if (op != OP_EQUAL && op != OP_NOT_EQUAL) return bool_from(order_satisfies(chars_compare(&left, &right.chars), op));
    bool is_equal = left.length == right.chars.length && same_bytes(left.data, right.chars.data, left.length);
    return bool_from(is_equal == (op == OP_EQUAL));
}

Value binary_concatenate(Thread *t, Value self, Value other) {
    OPERAND(right);
    if (is_error(operand_read_buffer(t, other, &right))) {
        error_clear(t);
        return raise_error(t, &type_error_type, "can't concat %T to %T", other, self);
    }
    Text left = text_view(self);
    if (left.kind == TEXT_BYTES && left.chars.length == 0 && is_exact_bytes(other)) return retain(other);
    if (right.chars.length == 0) return text_unchanged(t, &left);
    void *data;
    Value result = TRY(text_new(t, left.kind, left.chars.length + right.chars.length, MAX_LATIN1, &data));
    chars_copy(1, chars_copy(1, data, left.chars), right.chars);
    return result;
}

Value binary_repeat(Thread *t, Value self, ssize_t times) {
    Text text = text_view(self);
    if (times == 1) return text_unchanged(t, &text);
    ssize_t length;
    if (__builtin_mul_overflow(text.chars.length, MAX(times, 0), &length)) {
        return is_bytes(self) ? raise_error(t, &overflow_error_type, "repeated bytes are too long")
                              : raise_memory_error(t);
    }
    void *data;
    Value result = TRY(text_new(t, text.kind, length, MAX_LATIN1, &data));
    if (length == 0) return result;
    chars_copy(1, data, text.chars);
    bytes_replicate(data, text.chars.length, length);
    return result;
}

Value binary_contains(Thread *t, Value self, Value part) {
    OPERAND(wanted);
    ssize_t number;
    if (has_index(part) && !is_error(index_to_size(t, part, NULL, &number))) {
        if (number < 0 || number > UINT8_MAX) return raise_error(t, &value_error_type, BYTE_RANGE_COMPLAINT);
        wanted.byte = number;
        wanted.chars = (Chars){&wanted.byte, 1, 1};
    } else {
        error_clear(t);
        TRY(operand_read_buffer(t, part, &wanted));
    }
    Chars chars = text_view(self).chars;
    return bool_from(chars_find(&chars, &wanted.chars, 0, chars.length) >= 0);
}

Value binary_from_text_source(Thread *t, const Arg *args) {
    Value source = args[0].value;
    CodecNames names;
    TRY(codec_read_names(t, args + 1, &names));
    if (!is_empty(source) && is_str(source)) {
        if (!names.encoding) return raise_error(t, &type_error_type, "string argument without an encoding");
        return str_encode(t, source, names.encoding, names.errors);
    }
    if (names.encoding || names.errors) {
        return raise_error(t, &type_error_type, "%s without a string argument", names.encoding ? "encoding" : "errors");
    }
    return is_empty(source) ? retain(EMPTY_BYTES) : VALUE_EMPTY;
}

Value binary_read_count(Thread *t, Value source, ssize_t *count) {
    *count = -1;
    if (!has_index(source)) return VALUE_NONE;
    if (is_error(index_to_size(t, source, &overflow_error_type, count))) {
        *count = -1;
        return error_catch(t, &type_error_type) ? VALUE_NONE : VALUE_ERROR;
    }
    return *count < 0 ? raise_error(t, &value_error_type, "negative count") : VALUE_NONE;
}

// Runs no Python code. Every value must be a bytes or a bytearray.
static Value join_bytes(Thread *t, const Text *separator, const Value *values, size_t count) {
    if (count == 1 && separator->kind == TEXT_BYTES && is_exact_bytes(values[0])) return retain(values[0]);
    size_t length = 0;
    for (size_t i = 0; i < count && length <= TEXT_MAX_LENGTH; i++) {
        length += bytes_length(values[i]) + (i > 0 ? separator->chars.length : 0);
    }
    void *end;
    Value result = TRY(text_new(t, separator->kind, length, MAX_LATIN1, &end));
    for (size_t i = 0; i < count; i++) {
        if (i > 0) end = chars_copy(1, end, separator->chars);
        end = chars_copy(1, end, (Chars){text_view(values[i]).chars.data, bytes_length(values[i]), 1});
    }
    return result;
}

static bool are_all_bytes(const Value *values, size_t count) {
    for (size_t i = 0; i < count; i++) {
        if (!is_exact_bytes(values[i]) && !has_type(values[i], &bytearray_type)) return false;
    }
    return true;
}

// Asking for a buffer can run Python code, which must be able to change neither the values nor the separator's length.
static Value join_buffers(Thread *t, const Text *separator, const Value *values, size_t count) {
    BYTES_BUILDER(out);
    for (size_t i = 0; i < count; i++) {
        OPERAND(item);
        if (is_error(operand_read_buffer(t, values[i], &item))) {
            error_clear(t);
            return raise_error(t, &type_error_type, "sequence item %zu: expected a bytes-like object, %T found", i,
                               values[i]);
        }
        if (i > 0) str_builder_append_chars(&out, 1, separator->chars.data, separator->chars.length);
        str_builder_append_chars(&out, 1, item.chars.data, item.chars.length);
    }
    if (separator->kind == TEXT_BYTEARRAY && !out.failed) return bytearray_from(t, out.data, out.length);
    return str_builder_finish(t, &out);
}

Value bytes_join_values(Thread *t, Value separator, const Value *values, size_t count) {
    Text text = text_view(is_empty(separator) ? EMPTY_BYTES : separator);
    if (are_all_bytes(values, count)) return join_bytes(t, &text, values, count);
    OWNED Value held = TRY(tuple_from_values(t, values, count));
    return join_buffers(t, &text, tuple_items(held), count);
}

static Value binary_join(Thread *t, Value self, const Arg *args) {
    bool is_mutable = !is_bytes(self);
    if (is_mutable) as_bytearray(self)->exports++;
    OWNED Value items = sequence_from_iterable(t, args[0].value, "can only join an iterable");
    Value result = is_error(items) ? items : bytes_join_values(t, self, sequence_items(items), sequence_length(items));
    if (is_mutable) as_bytearray(self)->exports--;
    return result;
}

static Value binary_decode(Thread *t, Value self, const Arg *args) {
    CodecNames names;
    TRY(codec_read_names(t, args, &names));
    // An error handler must not be able to resize a bytearray that is being read.
    bool is_mutable = !is_bytes(self);
    Chars chars = text_view(self).chars;
    if (is_mutable) as_bytearray(self)->exports++;
    Value result = str_decode(t, chars.data, chars.length, names.encoding, names.errors);
    if (is_mutable) as_bytearray(self)->exports--;
    return result;
}

static void fill_identity(uint8_t table[LATIN1_COUNT]) {
    for (size_t i = 0; i < LATIN1_COUNT; i++) table[i] = i;
}

// Gives how many bytes it has kept.
static NOINLINE size_t translate_deleting(uint8_t *out, Chars text, const uint8_t *table, Chars deleted) {
    bool is_deleted[LATIN1_COUNT] = {false};
    for (size_t i = 0; i < deleted.length; i++) is_deleted[chars_get(1, deleted.data, i)] = true;
    const uint8_t *in = text.data;
    size_t kept = 0;
#pragma GCC unroll 4
    for (size_t i = 0; i < text.length; i++) {
        uint8_t byte = in[i];
        if (LIKELY(!is_deleted[byte])) out[kept++] = table[byte];
    }
    return kept;
}

static Value translate(Thread *t, const Text *text, const uint8_t *table, Chars deleted) {
    const uint8_t *in = text->chars.data;
    size_t length = text->chars.length;
    uint8_t *out;
    OWNED Value result = TRY(text_new(t, text->kind, length, MAX_LATIN1, (void **)&out));
    size_t kept = 0;
    if (deleted.length == 0) {
        // A word is written at once, since the compiler must assume that each write may change what is read.
        for (uint64_t word; length - kept >= sizeof word; kept += sizeof word) {
            word = 0;
#pragma GCC unroll 8
            for (size_t i = 0; i < sizeof word; i++) word |= (uint64_t)table[in[kept + i]] << i * CHAR_BIT;
            word = htole64(word);
            memcpy(out + kept, &word, sizeof word);
        }
        for (; kept < length; kept++) out[kept] = table[in[kept]];
    } else {
        kept = translate_deleting(out, text->chars, table, deleted);
    }
    if (kept < length) return text_from(text->kind, t, out, kept);
    return !is_empty(text->whole) && memcmp(in, out, length) == 0 ? retain(text->whole) : take(&result);
}

static Value binary_translate(Thread *t, Value self, const Arg *args) {
    uint8_t identity[LATIN1_COUNT];
    OPERAND(table);
    OPERAND(deleted);
    if (is_none(args[0].value)) {
        fill_identity(identity);
        table.chars = (Chars){identity, LATIN1_COUNT, 1};
    } else {
        TRY(operand_read_buffer(t, args[0].value, &table));
    }
    if (table.chars.length != LATIN1_COUNT) {
        return raise_error(t, &value_error_type, "translation table must be 256 characters long");
    }
    TRY(operand_read_buffer(t, args[1].value, &deleted));
    Text text = text_view(self);
    return translate(t, &text, table.chars.data, deleted.chars);
}

static Value binary_maketrans(Thread *t, Value self, const Arg *args) {
    const BufferView *from = args[0].buffer;
    const BufferView *to = args[1].buffer;
    if (from->length != to->length) {
        return raise_error(t, &value_error_type, "maketrans arguments must have same length");
    }
    uint8_t table[LATIN1_COUNT];
    fill_identity(table);
    for (ssize_t i = 0; i < from->length; i++) table[chars_get(1, from->data, i)] = chars_get(1, to->data, i);
    return bytes_from(t, table, sizeof table);
}

static const Method binary_methods[] = {
    {"join($self, iterable_of_bytes, /)", binary_join, "The items end to end, with these bytes between them."},
    {"decode($self, /, encoding: str = ?'utf-8', errors: str = ?'strict')", binary_decode,
     "The str that the bytes spell in `encoding`, or UTF-8. `errors` names the handler of what is malformed."},
    {"translate($self, table, /, delete=b'')", binary_translate,
     "A copy without the bytes in `delete`, and with table[byte] for each other unless `table` is None."},
    {"maketrans(frm: buffer, to: buffer, /)", binary_maketrans,
     "A table for translate that maps each byte of `frm` to that of `to`."},
    {"hex($self, /, sep=?, bytes_per_sep: int = 1)", binary_hex,
     "Two hexadecimal digits for each byte.\n\n"
     "`sep` goes between groups of `bytes_per_sep`, which count from the right, or from the left if it is negative.\n\n"
     ">>> b'abc'.hex('-', 2)\n'61-6263'"},
    {"fromhex($type, string: str, /)", binary_fromhex,
     "The bytes that pairs of hexadecimal digits spell. Whitespace may stand between pairs."},
    {0},
};

Value binary_populate(Thread *t, Type *type, Value dict) {
    TRY(text_populate(t, type, dict));
    TRY(text_add_methods(t, type, dict, binary_justify_methods));
    return text_add_methods(t, type, dict, binary_methods);
}
