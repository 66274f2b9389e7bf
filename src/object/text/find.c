// find, index, count, startswith and their kin.
#include "object/int.h"
#include "object/slice.h"
#include "object/text/text.h"
#include "object/tuple.h"

// The `start` and `end` of a method, counted from the front. The start may lie past the stop.
typedef struct {
    ssize_t start, stop;
} Bounds;

ALWAYS_INLINE Bounds resolve_bounds(const Arg *args, size_t length) {
    ssize_t start = args[1].index;
    return (Bounds){start < 0 ? slice_clamp(start, (ssize_t)length) : start,
                    slice_clamp(args[2].index, (ssize_t)length)};
}

// What to look for, which in bytes may be an int.
ALWAYS_INLINE Value read_part(Thread *t, Value self, Value argument, Operand *part) {
    if (is_str(self) || has_buffer(argument)) return operand_read(t, self, argument, "must be str, not %s", part);
    part->chars = (Chars){&part->byte, 1, 1};
    if (has_index(argument)) return byte_from_value(t, argument, BYTE_RANGE_COMPLAINT, &part->byte);
    return raise_wrong_operand(t, "argument should be integer or bytes-like object, not '%s'", argument);
}

typedef enum { SEARCH_FIRST, SEARCH_LAST, SEARCH_COUNT } Search;

ALWAYS_INLINE Value search(Search goal, Thread *t, Value self, const Arg *args) {
    OPERAND(part);
    TRY(read_part(t, self, args[0].value, &part));
    Chars chars = text_view(self).chars;
    Bounds bounds = resolve_bounds(args, chars.length);
    if (bounds.start > bounds.stop) return small_int(goal == SEARCH_COUNT ? 0 : -1);
    if (goal == SEARCH_FIRST) return small_int(chars_find(&chars, &part.chars, bounds.start, bounds.stop));
    if (goal == SEARCH_LAST) return small_int(chars_find_last(&chars, &part.chars, bounds.start, bounds.stop));
    return small_int((ssize_t)chars_count(&chars, &part.chars, bounds.start, bounds.stop, SIZE_MAX));
}

static Value text_find(Thread *t, Value self, const Arg *args) { return search(SEARCH_FIRST, t, self, args); }
static Value text_rfind(Thread *t, Value self, const Arg *args) { return search(SEARCH_LAST, t, self, args); }
static Value text_count(Thread *t, Value self, const Arg *args) { return search(SEARCH_COUNT, t, self, args); }

static Value require_found(Thread *t, Value self, Value index) {
    if (!same(index, small_int(-1))) return index;
    return raise_error(t, &value_error_type, is_str(self) ? "substring not found" : "subsection not found");
}

static Value text_index(Thread *t, Value self, const Arg *args) {
    return require_found(t, self, text_find(t, self, args));
}
static Value text_rindex(Thread *t, Value self, const Arg *args) {
    return require_found(t, self, text_rfind(t, self, args));
}

ALWAYS_INLINE Value has_affix(bool is_suffix, Thread *t, Value self, Value candidate, const char *complaint,
                              const Arg *args) {
    OPERAND(affix);
    TRY(operand_read(t, self, candidate, complaint, &affix));
    Chars chars = text_view(self).chars;
    Bounds bounds = resolve_bounds(args, chars.length);
    ssize_t last_start = bounds.stop - (ssize_t)affix.chars.length;
    return bool_from(bounds.start <= last_start &&
                     chars_match_at(chars, is_suffix ? last_start : bounds.start, affix.chars));
}

static Value has_any_affix(bool is_suffix, Thread *t, Value self, const Arg *args) {
    Value affixes = args[0].value;
    if (!is_tuple(affixes)) {
        const char *type = is_str(self) ? "str" : "bytes";
        return raise_error(t, &type_error_type, "%s first arg must be %s or a tuple of %s, not %T",
                           is_suffix ? "endswith" : "startswith", type, type, affixes);
    }
    const char *complaint = is_suffix ? "tuple for endswith must only contain str, not %s"
                                      : "tuple for startswith must only contain str, not %s";
    for (ssize_t i = 0; i < tuple_length(affixes); i++) {
        if (TRY_TEST(has_affix(is_suffix, t, self, tuple_items(affixes)[i], complaint, args))) return VALUE_TRUE;
    }
    return VALUE_FALSE;
}

ALWAYS_INLINE Value match_end(bool is_suffix, Thread *t, Value self, const Arg *args) {
    Value affix = args[0].value;
    if (LIKELY(is_str(self) ? is_str(affix) : has_buffer(affix))) return has_affix(is_suffix, t, self, affix, "", args);
    return has_any_affix(is_suffix, t, self, args);
}

static Value text_startswith(Thread *t, Value self, const Arg *args) { return match_end(false, t, self, args); }
static Value text_endswith(Thread *t, Value self, const Arg *args) { return match_end(true, t, self, args); }

#define BOUNDS "start: bound | None = 0, end: bound | None = MAX, /)"

const Method text_find_methods[] = {
    {"find($self, sub, " BOUNDS, text_find, "The index of the first `sub` within [start:end], or -1.", WORDING_TAKES},
    {"rfind($self, sub, " BOUNDS, text_rfind, "The index of the last `sub` within [start:end], or -1.", WORDING_TAKES},
    {"index($self, sub, " BOUNDS, text_index, "Like find, but raise ValueError if there is no `sub`.", WORDING_TAKES},
    {"rindex($self, sub, " BOUNDS, text_rindex, "Like rfind, but raise ValueError if there is no `sub`.",
     WORDING_TAKES},
    {"count($self, sub, " BOUNDS, text_count, "How often `sub` occurs within [start:end], without overlapping.",
     WORDING_TAKES},
    {"startswith($self, prefix, " BOUNDS, text_startswith,
     "Whether [start:end] begins with `prefix`, or with any one of a tuple.", WORDING_TAKES},
    {"endswith($self, suffix, " BOUNDS, text_endswith,
     "Whether [start:end] ends with `suffix`, or with any one of a tuple.", WORDING_TAKES},
    {0},
};
