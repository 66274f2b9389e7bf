// What str, bytes and bytearray share. Each method is written once, over a Text. Where speed matters it is a template:
// an inline function that BY_TEXT_KIND calls with the kind as a constant, so the compiler makes a loop for each.
//
// A Text of a bytearray is good only until Python code runs, so a method takes it after converting its arguments.
#pragma once
#include "object/ascii.h"
#include "object/buffer_view.h"
#include "object/bytes.h"
#include "object/str/allocate.h"
#include "object/str_builder.h"
#include "object/unicode.h"

typedef enum { TEXT_ASCII, TEXT_LATIN1, TEXT_BMP, TEXT_ASTRAL, TEXT_BYTES, TEXT_BYTEARRAY } TextKind;

typedef struct {
    Chars chars;
    TextKind kind;
    Value whole;  // The object itself, borrowed, if it can stand for a copy of itself; or else VALUE_EMPTY.
} Text;

#define BY_TEXT_KIND(kind, template, ...)                              \
    (LIKELY((kind) == TEXT_ASCII) ? template(TEXT_ASCII, __VA_ARGS__)  \
     : (kind) == TEXT_BYTES       ? template(TEXT_BYTES, __VA_ARGS__)  \
     : (kind) == TEXT_BMP         ? template(TEXT_BMP, __VA_ARGS__)    \
     : (kind) == TEXT_LATIN1      ? template(TEXT_LATIN1, __VA_ARGS__) \
                                  : template(kind, __VA_ARGS__))

ALWAYS_INLINE bool kind_is_str(TextKind kind) { return kind < TEXT_BYTES; }
ALWAYS_INLINE int kind_width(TextKind kind) { return kind == TEXT_BMP ? 2 : kind == TEXT_ASTRAL ? 4 : 1; }

ALWAYS_INLINE Text text_view(Value self) {
    Type *type = as_object(self)->type;
    if (LIKELY(type->flags & TYPE_STR_SUBCLASS)) {
        TextKind kind = str_is_ascii(self) ? TEXT_ASCII : TEXT_LATIN1 + str_width(self) / 2;
        return (Text){str_chars(self), kind, type == &str_type ? self : VALUE_EMPTY};
    }
    if (type->flags & TYPE_BYTES_SUBCLASS) {
        return (Text){{bytes_data(self), bytes_length(self), 1}, TEXT_BYTES, type == &bytes_type ? self : VALUE_EMPTY};
    }
    return (Text){{bytearray_data(self), bytearray_length(self), 1}, TEXT_BYTEARRAY, VALUE_EMPTY};
}

ALWAYS_INLINE uint32_t text_at(TextKind kind, const Text *text, size_t index) {
    return chars_get(kind_width(kind), text->chars.data, index);
}

ALWAYS_INLINE uint32_t text_char_limit(const Text *text) {
    if (text->kind == TEXT_ASCII) return MAX_ASCII;
    return text->kind == TEXT_BMP ? MAX_BMP : text->kind == TEXT_ASTRAL ? MAX_CODE_POINT : MAX_LATIN1;
}

ALWAYS_INLINE bool text_is_space(TextKind kind, uint32_t character) {
    return kind_is_str(kind) ? unicode_is_space(character) : ascii_is_space(character);
}

// A new object of the kind's exact type, with these characters, which must suit the kind.
ALWAYS_INLINE Value text_from(TextKind kind, Thread *t, const void *data, size_t length) {
    if (kind == TEXT_ASCII) return ascii_str_from(t, data, length);
    if (kind_is_str(kind)) return str_from_chars(t, kind_width(kind), data, length);
    return kind == TEXT_BYTES ? bytes_from(t, data, length) : bytearray_from(t, data, length);
}

ALWAYS_INLINE Value text_slice(TextKind kind, Thread *t, const Text *text, size_t start, size_t stop) {
    if (stop - start == text->chars.length && !is_empty(text->whole)) return retain(text->whole);
    return text_from(kind, t, chars_at(kind_width(kind), text->chars.data, start), stop - start);
}

// text_slice, out of line.
Value text_part(Thread *t, const Text *text, size_t start, size_t stop);
// The answer of a method that has nothing to change.
ALWAYS_INLINE Value text_unchanged(Thread *t, const Text *text) {
    return is_empty(text->whole) ? text_part(t, text, 0, text->chars.length) : retain(text->whole);
}

// A new object of the kind's exact type, to be filled through `*data`. `max_char` is as for str_new.
Value text_new(Thread *t, TextKind kind, size_t length, uint32_t max_char, void **data);

// An argument that is read as text: a str for a str's method, and otherwise anything with a buffer.
typedef struct {
    Chars chars;
    uint8_t byte;  // What `chars` shows, if the argument was an int.
    BufferView view;
} Operand;

ALWAYS_INLINE void operand_release(Operand *operand) {
    if (UNLIKELY(!is_empty(operand->view.owner))) buffer_view_release(&operand->view);
}

#define OPERAND(name)                                       \
    __attribute__((cleanup(operand_release))) Operand name; \
    name.view.owner = VALUE_EMPTY

Value operand_read_buffer(Thread *t, Value argument, Operand *operand);
// Raises TypeError. A %s in `complaint` is the name of the argument's type.
COLD Value raise_wrong_operand(Thread *t, const char *complaint, Value argument);

// `complaint` is for a str's argument that is not a str.
ALWAYS_INLINE Value operand_read(Thread *t, Value self, Value argument, const char *complaint, Operand *operand) {
    if (UNLIKELY(!is_str(self))) return operand_read_buffer(t, argument, operand);
    if (UNLIKELY(!is_str(argument))) {
        raise_wrong_operand(t, complaint, argument);
        return VALUE_ERROR;
    }
    operand->chars = str_chars(argument);
    return VALUE_NONE;
}

// An int from 0 to 255, through __index__. `complaint` words the ValueError.
Value byte_from_value(Thread *t, Value v, const char *complaint, uint8_t *byte);
#define BYTE_RANGE_COMPLAINT "byte must be in range(0, 256)"

// The methods of all three types, by subject.
extern const Method text_find_methods[], text_split_methods[], text_trim_methods[], text_pad_methods[],
    text_replace_methods[], text_case_methods[], text_class_methods[];
// Three of those again, with the default that bytes and bytearray show.
extern const Method binary_justify_methods[];
// Adds a table of methods to a type's dict.
Value text_add_methods(Thread *t, Type *type, Value dict, const Method *methods);
// The `populate` of the three types.
Value text_populate(Thread *t, Type *type, Value dict);

// Entries of their tables.
Value text_length(Thread *t, Value self, ssize_t *result);
Value text_get_item(Thread *t, Value self, Value key);
Value text_iter(Thread *t, Value self);

// Whether there are characters, and each has one of the CHAR_ `flags`.
Value text_is_all(Value self, unsigned flags);
// The characters between quotes and with escapes, as repr shows them. In bytes, all beyond ASCII are escaped.
void text_append_quoted(StrBuilder *builder, const Text *text);
// The repr of a str or a bytes that needs no escape; or else VALUE_EMPTY.
Value text_quote_plainly(Thread *t, Value self);
// Appends an immediate integer in decimal.
void text_append_small_int(StrBuilder *builder, Value number);
