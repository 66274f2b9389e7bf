// Checking and converting what Python code passes to ncurses.
#include <langinfo.h>
#include <limits.h>

#include "modules/curses/library.h"
#include "object/codec.h"

Value require_stage(Thread *t, Stage stage) {
    if (LIKELY(curses_stage >= stage)) return VALUE_NONE;
    if (stage == STAGE_TERMINAL) return raise_error(t, curses_error, "must call (at least) setupterm() first");
    return raise_error(t, curses_error, "must call %s() first",
                       curses_stage < STAGE_SCREEN ? "initscr" : "start_color");
}

Value check_status(Thread *t, int status, const char *function) {
    return status == ERR ? raise_error(t, curses_error, "%s() returned ERR", function) : VALUE_NONE;
}

Value check_count(Thread *t, bool is_right, const char *function, size_t least, size_t most) {
    if (LIKELY(is_right)) return VALUE_NONE;
    return raise_error(t, &type_error_type, "%s requires %zu to %zu arguments", function, least, most);
}

static Value check_range(Thread *t, int64_t number, const char *kind, int64_t least, int64_t most) {
    if (number > most) return raise_error(t, &overflow_error_type, "%s integer is greater than maximum", kind);
    if (number < least) return raise_error(t, &overflow_error_type, "%s integer is less than minimum", kind);
    return VALUE_NONE;
}

Value ints_from(Thread *t, const Value *values, size_t count, int *results) {
    for (size_t i = 0; i < count; i++) {
        int64_t number;
        TRY(int_to_int64(t, values[i], &number));
        TRY(check_range(t, number, "signed", INT_MIN, INT_MAX));
        results[i] = (int)number;
    }
    return VALUE_NONE;
}

Value short_from(Thread *t, int number, short *result) {
    *result = (short)number;
    return check_range(t, number, "signed short", SHRT_MIN, SHRT_MAX);
}

// The one byte that encodes the character, or -1.
static Value encode_character(Thread *t, Value window, Value character) {
    if (str_is_ascii(character)) return small_int(str_char_at(character, 0));
    OWNED Value encoding =
        is_empty(window) ? TRY(str_from_c(t, nl_langinfo(CODESET))) : retain(AS(Window, window)->encoding);
    OWNED Value encoded = TRY(str_encode(t, character, str_utf8(t, encoding, NULL), NULL));
    return small_int(bytes_length(encoded) == 1 ? (unsigned char)bytes_data(encoded)[0] : -1);
}

Value cell_from(Thread *t, Value window, Value character, chtype *result) {
    static const char expectation[] = "expect bytes or str of length 1, or int";
    int64_t code = -1;
    if (is_bytes(character) && bytes_length(character) == 1) {
        code = (unsigned char)bytes_data(character)[0];
    } else if (is_str(character)) {
        ssize_t length = str_length(character);
        if (length != 1) return raise_error(t, &type_error_type, "%s, got a str of length %zd", expectation, length);
        code = small_int_value(TRY(encode_character(t, window, character)));
    } else if (!is_exact_int(character)) {
        return raise_error(t, &type_error_type, "%s, got %T", expectation, character);
    } else if (!int_fits_int64(character, &code)) {
        return raise_error(t, &overflow_error_type, "int doesn't fit in long");
    }
    *result = (chtype)code;
    return *result == code ? VALUE_NONE : raise_error(t, &overflow_error_type, "byte doesn't fit in chtype");
}

Value placement_parse(Thread *t, const Arguments *given, const char *function, size_t required_count, bool takes_last,
                      Placement *result) {
    size_t most = required_count + 2 + takes_last, extra = given->count - required_count;
    bool has_last = extra % 2 == 1;
    bool is_right = given->count >= required_count && given->count <= most && (takes_last || !has_last);
    TRY(check_count(t, is_right, function, required_count, most));
    int place[2] = {0};
    size_t place_count = extra - has_last;
    TRY(ints_from(t, given->values, place_count, place));
    *result = (Placement){.is_placed = place_count > 0,
                          .y = place[0],
                          .x = place[1],
                          .required = given->values + place_count,
                          .last = has_last ? given->values[given->count - 1] : VALUE_EMPTY};
    return VALUE_NONE;
}

bool placement_move(const Placement *placement, Value window) {
    return !placement->is_placed || ncurses.wmove(handle_of(window), placement->y, placement->x) != ERR;
}
