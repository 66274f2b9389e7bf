// The groundwork of the shared methods, and the three types as sequences.
#include "object/text/text.h"

#include "object/builtin_function.h"
#include "object/dict.h"
#include "object/int.h"
#include "object/slice.h"

Value text_part(Thread *t, const Text *text, size_t start, size_t stop) {
    return BY_TEXT_KIND(text->kind, text_slice, t, text, start, stop);
}

Value text_new(Thread *t, TextKind kind, size_t length, uint32_t max_char, void **data) {
    Value result;
    if (kind_is_str(kind)) {
        result = TRY(str_new(t, length, max_char));
        *data = str_data(result);
    } else if (kind == TEXT_BYTES) {
        result = TRY(bytes_new(t, length));
        *data = bytes_data(result);
    } else {
        result = TRY(bytearray_from(t, NULL, length));
        *data = bytearray_data(result);
    }
    return result;
}

Value operand_read_buffer(Thread *t, Value argument, Operand *operand) {
    if (is_exact_bytes(argument)) {
        operand->chars = (Chars){bytes_data(argument), bytes_length(argument), 1};
        return VALUE_NONE;
    }
    TRY(buffer_view_acquire(t, argument, &operand->view, BUFFER_SIMPLE));
    operand->chars = (Chars){operand->view.data ? operand->view.data : "", operand->view.length, 1};
    return VALUE_NONE;
}

Value raise_wrong_operand(Thread *t, const char *complaint, Value argument) {
    bool names_none = is_none(argument) && strstr(complaint, "() argument");
    return raise_error(t, &type_error_type, complaint, names_none ? "None" : type_name_of(argument));
}

Value byte_from_value(Thread *t, Value v, const char *complaint, uint8_t *byte) {
    ssize_t number;
    TRY(index_to_size(t, v, NULL, &number));
    *byte = (uint8_t)number;
    return number == *byte ? VALUE_NONE : raise_error(t, &value_error_type, "%s", complaint);
}

Value text_add_methods(Thread *t, Type *type, Value dict, const Method *methods) {
    for (const Method *method = methods; method->signature; method++) {
        OWNED Value name = TRY(method_name(t, method));
        OWNED Value descriptor = TRY(method_descriptor_new(t, type, method));
        TRY(dict_set(t, dict, name, descriptor));
    }
    return VALUE_NONE;
}

Value text_populate(Thread *t, Type *type, Value dict) {
    static const Method *const tables[] = {text_find_methods, text_split_methods,   text_trim_methods,
                                           text_pad_methods,  text_replace_methods, text_case_methods,
                                           text_class_methods};
    for (size_t i = 0; i < COUNT_OF(tables); i++) TRY(text_add_methods(t, type, dict, tables[i]));
    return VALUE_NONE;
}

Value text_length(Thread *t, Value self, ssize_t *result) {
    _Static_assert(
        offsetof(Str, length) == offsetof(Bytes, length) && offsetof(Str, length) == offsetof(ByteArray, length),
        "all three keep their length in one place");
    *result = str_length(self);
    return VALUE_NONE;
}

ALWAYS_INLINE void gather(int width, void *to, const void *from, SliceRange range) {
    for (ssize_t i = 0; i < range.count; i++) {
        chars_set(width, to, i, chars_get(width, from, range.start + i * range.step));
    }
}

static Value slice_with_step(Thread *t, const Text *text, SliceRange range) {
    void *data;
    OWNED Value result = TRY(text_new(t, text->kind, range.count, text_char_limit(text), &data));
    BY_WIDTH(text->chars.width, gather, data, text->chars.data, range);
    bool may_narrow = kind_is_str(text->kind) && (text->kind != TEXT_ASCII || range.count == 1);
    if (may_narrow && range.count > 1) {
        may_narrow = chars_limit(text->chars.width, data, range.count) < text_char_limit(text);
    }
    return may_narrow ? str_from_chars(t, text->chars.width, data, range.count) : take(&result);
}

static bool is_plain_bound(Value bound) { return is_small_int(bound) || is_none(bound); }

static Value get_slice(Thread *t, Value self, Value slice) {
    const Slice *bounds = as_slice(slice);
    if (is_none(bounds->step) && is_plain_bound(bounds->start) && is_plain_bound(bounds->stop)) {
        Text text = text_view(self);
        ssize_t length = (ssize_t)text.chars.length;
        ssize_t start = is_none(bounds->start) ? 0 : slice_clamp(small_int_value(bounds->start), length);
        ssize_t stop = is_none(bounds->stop) ? length : slice_clamp(small_int_value(bounds->stop), length);
        return text_slice(text.kind, t, &text, start, MAX(start, stop));
    }
    SliceRange range;
    TRY(slice_unpack(t, slice, &range));
    Text text = text_view(self);
    slice_adjust(&range, (ssize_t)text.chars.length);
    if (range.count == 0) return text_part(t, &text, 0, 0);
    return range.step == 1 ? text_part(t, &text, range.start, range.stop) : slice_with_step(t, &text, range);
}

static Value raise_wrong_key(Thread *t, Value self, Value key) {
    if (is_str(self)) return raise_error(t, &type_error_type, "string indices must be integers, not '%T'", key);
    const char *name = is_bytes(self) ? "byte" : "bytearray";
    return raise_error(t, &type_error_type, "%s indices must be integers or slices, not %T", name, key);
}

Value text_get_item(Thread *t, Value self, Value key) {
    if (is_slice(key)) return get_slice(t, self, key);
    if (!has_index(key)) return raise_wrong_key(t, self, key);
    ssize_t index;
    TRY(index_to_size(t, key, &index_error_type, &index));
    Text text = text_view(self);
    if (!index_normalize(&index, (ssize_t)text.chars.length)) {
        const char *name = text.kind == TEXT_BYTES ? "" : text.kind == TEXT_BYTEARRAY ? "bytearray " : "string ";
        return raise_error(t, &index_error_type, "%sindex out of range", name);
    }
    uint32_t character = text_at(text.kind, &text, index);
    return kind_is_str(text.kind) ? str_from_char(t, character) : small_int(character);
}
