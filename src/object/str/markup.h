// Reading the templates of str.format: "text {name.attribute[key]!conversion:specification} text".
#pragma once
#include "object/text/chars.h"

// Some literal text, and the field that follows it if there is one.
typedef struct {
    Chars literal;
    bool has_field;
    Chars name, specification;
    uint32_t conversion;  // Or zero.
    bool is_nested;       // The specification has fields of its own.
} Markup;

// Takes the next piece off the front of `*rest`, which must not be empty. Gives None.
Value markup_next(Thread *t, Chars *rest, Markup *markup);

// One step of a field's name: the argument, and then attributes and keys.
typedef struct {
    Chars name;
    bool is_attribute;
    ssize_t index;  // -1 unless the step is an argument or a key, and all digits.
} FieldStep;

// These take a step off the front of `*rest`; for the second, it must not be empty. They give None.
Value markup_first_step(Thread *t, Chars *rest, FieldStep *step);
Value markup_next_step(Thread *t, Chars *rest, FieldStep *step);
// The step as an int or a str.
Value markup_step_value(Thread *t, const FieldStep *step);

// Passes over the decimal digits at `*position` and stores their value, or -1 if there are none. Gives None.
Value markup_read_number(Thread *t, const Chars *chars, size_t *position, ssize_t *number);

ALWAYS_INLINE Value markup_to_str(Thread *t, Chars chars) {
    return str_from_word(t, chars.width, chars.data, chars.length);
}
