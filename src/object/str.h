// str: code points of one fixed width (1, 2 or 4 bytes), followed by a zero.
//
// A str always has the narrowest width that holds its characters, so equal strs have equal bytes. An exact str is
// compact: its characters follow its fields. An instance of a subclass points to them instead.
#pragma once
#include <stdarg.h>

#include "object/type.h"

enum { MAX_ASCII = 0x7F, MAX_LATIN1 = 0xFF, MAX_BMP = 0xFFFF, MAX_CODE_POINT = 0x10FFFF };
enum { NOT_INTERNED = 0, INTERNED = 2, INTERNED_STATIC = 3 };
#define HASH_UNKNOWN ((Hash)-1)

typedef struct {
    Object header;
    ssize_t length;
    Hash hash;  // HASH_UNKNOWN until it is asked for.
    unsigned interned : 2;
    unsigned width : 3;
    unsigned is_compact : 1;
    unsigned is_ascii : 1;
    unsigned is_static : 1;
    unsigned : 24;
    uint32_t spare;  // How many more characters the allocation holds; see str_append.
} Str;
PUBLIC_OFFSET(Str, hash, 24);
PUBLIC_SIZE(Str, 40);

// A compact str that is not ASCII.
typedef struct {
    Str str;
    ssize_t utf8_size;
    char *utf8;  // NULL until it is asked for.
} WideStr;
PUBLIC_SIZE(WideStr, 56);

// An instance of a subclass.
typedef struct {
    WideStr wide;
    void *data;
} IndirectStr;
PUBLIC_SIZE(IndirectStr, 64);

// The immortal strs of no character and of one Latin-1 character.
typedef union {
    struct {
        Str str;
        char data[2];
    } ascii;
    struct {
        WideStr wide;
        uint8_t data[2];
    } latin1;
} CharacterStr;
extern CharacterStr empty_str, character_strs[MAX_LATIN1 + 1];
#define EMPTY_STR value_of(&empty_str)

extern Type str_type;
// SequenceIterators (tuple.h). The first is for exact ASCII strs, whose characters follow their Str.
extern Type str_ascii_iterator_type, str_iterator_type;

ALWAYS_INLINE bool is_str(Value v) { return is_pointer(v) && (as_object(v)->type->flags & TYPE_STR_SUBCLASS); }
ALWAYS_INLINE bool is_exact_str(Value v) { return has_type(v, &str_type); }
ALWAYS_INLINE Str *as_str(Value v) { return AS(Str, v); }

// Reading

ALWAYS_INLINE ssize_t str_length(Value s) { return as_str(s)->length; }
ALWAYS_INLINE int str_width(Value s) { return as_str(s)->width; }
ALWAYS_INLINE bool str_is_ascii(Value s) { return as_str(s)->is_ascii; }

// The characters, at str_width bytes each. Those of an ASCII str are a C string.
ALWAYS_INLINE void *str_data(Value s) {
    Str *str = as_str(s);
    if (UNLIKELY(!str->is_compact)) return ((IndirectStr *)str)->data;
    return (char *)str + (str->is_ascii ? sizeof(Str) : sizeof(WideStr));
}

// The largest character that the str's form can hold: one of the four MAX_ constants.
ALWAYS_INLINE uint32_t str_char_limit(Value s) {
    if (str_is_ascii(s)) return MAX_ASCII;
    if (str_width(s) == 1) return MAX_LATIN1;
    return str_width(s) == 2 ? MAX_BMP : MAX_CODE_POINT;
}

ALWAYS_INLINE uint32_t chars_get(int width, const void *data, size_t index) {
    if (width == 1) return ((const uint8_t *)data)[index];
    return width == 2 ? ((const uint16_t *)data)[index] : ((const uint32_t *)data)[index];
}

ALWAYS_INLINE void chars_set(int width, void *data, size_t index, uint32_t character) {
    if (width == 1) {
        ((uint8_t *)data)[index] = (uint8_t)character;
    } else if (width == 2) {
        ((uint16_t *)data)[index] = (uint16_t)character;
    } else {
        ((uint32_t *)data)[index] = character;
    }
}

ALWAYS_INLINE uint32_t str_char_at(Value s, size_t index) { return chars_get(str_width(s), str_data(s), index); }

// The str as UTF-8 with a zero after it, which lasts as long as the str; `size` may be NULL.
// NULL, with an exception raised, if the str holds a surrogate.
const char *str_utf8(Thread *t, Value s, size_t *size);
// The same, but a NUL in the str raises ValueError.
const char *str_to_c(Thread *t, Value s);

// Making

// An exact str for the caller to fill, whose largest character will need the same form as `max_char`.
Value str_new(Thread *t, size_t length, uint32_t max_char);
// Of `length` characters of `width` bytes each, narrowed as far as they allow.
Value str_from_chars(Thread *t, int width, const void *data, size_t length);
// Of bytes that the caller knows to be ASCII.
Value str_from_ascii(Thread *t, const char *text, size_t length);
// For a word that is likely to come again, such as a field's name: the str is often one that is already hashed.
Value str_from_word(Thread *t, int width, const void *data, size_t length);
// These two decode UTF-8 strictly.
Value str_from_utf8(Thread *t, const char *text, size_t size);
Value str_from_c(Thread *t, const char *text);
static inline Value str_from_c_or_none(Thread *t, const char *text) { return text ? str_from_c(t, text) : VALUE_NONE; }
Value str_from_wide_char(Thread *t, uint32_t character);

ALWAYS_INLINE Value str_from_char(Thread *t, uint32_t character) {
    if (LIKELY(character <= MAX_LATIN1)) return retain(value_of(&character_strs[character]));
    return str_from_wide_char(t, character);
}

// printf's %s (UTF-8) %c (a code point) %d %i %u %o %x %X %p %% with flags, widths, precisions and sizes, and for a
// Value %U (a str), %S (its str), %R (its repr), %A (its ascii) and %T (the name of its type).
Value str_format(Thread *t, const char *format, ...);
Value str_vformat(Thread *t, const char *format, va_list arguments);

// The same characters as an exact str.
Value str_exact(Thread *t, Value s);
// The bounds must lie within the str; the result is empty if `stop` is not past `start`.
Value str_slice(Thread *t, Value s, ssize_t start, ssize_t stop);
// Both must be strs.
Value str_concatenate(Thread *t, Value left, Value right);
// `*left += right` for two strs, in place and in amortised linear time if `*left` is the only reference.
// Gives None; on failure `*left` is unchanged.
Value str_append(Thread *t, Value *left, Value right);
// A value that is not a str raises TypeError. `separator` may be VALUE_EMPTY.
Value str_join_values(Thread *t, Value separator, const Value *values, size_t count);
Value str_join(Thread *t, Value separator, Value iterable);
Value str_repeat(Thread *t, Value s, ssize_t times);
// A negative `limit` is none.
Value str_replace(Thread *t, Value s, Value old, Value new, ssize_t limit);
// A list; a `separator` of None splits at whitespace.
Value str_split(Thread *t, Value s, Value separator, ssize_t limit);
Value str_lower(Thread *t, Value s);
Value str_repr(Thread *t, Value s);
// With every character past ASCII escaped, as ascii() does to a repr.
Value str_escape_non_ascii(Thread *t, Value s);
// `format % arguments`. The format may also be a bytes, and then so is the result.
Value str_interpolate(Thread *t, Value format, Value arguments);
// format(s, specification); the specification may be VALUE_EMPTY.
Value str_apply_format(Thread *t, Value s, Value specification);

// Comparing and searching. None of these raises or runs Python code.

Hash str_compute_hash(Value s);
ALWAYS_INLINE Hash str_hash(Value s) {
    Hash hash = as_str(s)->hash;
    return LIKELY(hash != HASH_UNKNOWN) ? hash : str_compute_hash(s);
}

ALWAYS_INLINE bool str_is_interned(Value s) { return as_str(s)->interned != NOT_INTERNED; }

bool str_chars_equal(Value a, Value b);
ALWAYS_INLINE bool str_equal(Value a, Value b) {
    if (same(a, b)) return true;
    if (str_length(a) != str_length(b) || (as_str(a)->interned & as_str(b)->interned)) return false;
    return str_chars_equal(a, b);
}

// Negative, zero or positive.
int str_compare(Value a, Value b);
bool str_equals_ascii(Value s, const char *text);
bool str_starts_with_ascii(Value s, const char *prefix);
bool str_starts_with(Value s, Value prefix);
bool str_ends_with(Value s, Value suffix);
bool str_contains(Value s, Value part);
// The index of the first or last match within [start, stop), which must lie within the str; or -1.
ssize_t str_find_char(Value s, uint32_t character, ssize_t start, ssize_t stop);
ssize_t str_find_last_char(Value s, uint32_t character, ssize_t start, ssize_t stop);
bool str_is_identifier(Value s);

// Interning. An interned str is exact and immortal, so a reference to one needs no release.

// The interned str equal to `s`, which may be of a subclass.
Value str_intern(Thread *t, Value s);
Value str_intern_utf8(Thread *t, const char *text, size_t size);
Value str_intern_latin1(Thread *t, const char *text, size_t length);
Value str_intern_c(Thread *t, const char *text);
// The interned str equal to `s` if there is one, or VALUE_EMPTY. Never raises.
Value str_find_interned(Value s);
size_t str_interned_count(void);
