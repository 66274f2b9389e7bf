// Colours, and the numbered pairs of a foreground and a background that cells refer to.
#include <limits.h>

#include "modules/curses/library.h"

enum { DEFAULT_COLOR = -1, FULL_INTENSITY = 1000 };

// Any int, brought within reach of C.
static int64_t clamp(Value number) {
    int64_t result;
    if (int_fits_int64(number, &result)) return result;
    return int_sign(number) < 0 ? INT64_MIN : INT64_MAX;
}

static Value color_from(Thread *t, Value number, bool admits_default, int *color) {
    int64_t wanted = clamp(number);
    if (wanted >= *ncurses.COLORS) {
        return raise_error(t, &value_error_type, "Color number is greater than COLORS-1 (%d).", *ncurses.COLORS - 1);
    }
    if (wanted < 0 && !admits_default) return raise_error(t, &value_error_type, "Color number is less than 0.");
    *color = wanted < 0 ? DEFAULT_COLOR : (int)wanted;
    return VALUE_NONE;
}

static Value pair_from(Thread *t, Value number, int *pair) {
    int64_t wanted = clamp(number);
    if (wanted > INT_MAX) return raise_error(t, &value_error_type, "Color pair is greater than maximum (%d).", INT_MAX);
    if (wanted < 0) return raise_error(t, &value_error_type, "Color pair is less than 0.");
    *pair = (int)wanted;
    return VALUE_NONE;
}

// The library admits a few pairs beyond COLOR_PAIRS, so the number is blamed only once it has refused.
static Value check_pair_status(Thread *t, int status, int pair, const char *function) {
    if (status != ERR || pair < *ncurses.COLOR_PAIRS) return check_status(t, status, function);
    return raise_error(t, &value_error_type, "Color pair is greater than COLOR_PAIRS-1 (%d).",
                       *ncurses.COLOR_PAIRS - 1);
}

static Value curses_start_color(Thread *t, Value module, const Arg *args) {
    TRY(require_stage(t, STAGE_SCREEN));
    TRY(check_status(t, ncurses.start_color(), "start_color"));
    curses_stage = STAGE_COLORS;
    TRY(module_add(t, module, "COLORS", small_int(*ncurses.COLORS)));
    return module_add(t, module, "COLOR_PAIRS", small_int(*ncurses.COLOR_PAIRS));
}

static Value curses_use_default_colors(Thread *t, Value module, const Arg *args) {
    TRY(require_stage(t, STAGE_COLORS));
    return check_status(t, ncurses.use_default_colors(), "use_default_colors");
}

static Value curses_init_color(Thread *t, Value module, const Arg *args) {
    int color = 0, levels[3];
    TRY(color_from(t, args[0].value, false, &color));
    for (size_t i = 0; i < COUNT_OF(levels); i++) {
        int64_t level = clamp(args[1 + i].value);
        if (level < 0) return raise_error(t, &value_error_type, "Color component is less than 0");
        if (level > FULL_INTENSITY) return raise_error(t, &value_error_type, "Color component is greater than 1000");
        levels[i] = (int)level;
    }
    TRY(require_stage(t, STAGE_COLORS));
    return check_status(t, ncurses.init_extended_color(color, levels[0], levels[1], levels[2]), "init_extended_color");
}

static Value curses_color_content(Thread *t, Value module, const Arg *args) {
    int color = 0, red, green, blue;
    TRY(color_from(t, args[0].value, false, &color));
    TRY(require_stage(t, STAGE_COLORS));
    TRY(check_status(t, ncurses.extended_color_content(color, &red, &green, &blue), "extended_color_content"));
    return TUPLE(t, small_int(red), small_int(green), small_int(blue));
}

static Value curses_init_pair(Thread *t, Value module, const Arg *args) {
    int pair = 0, foreground = 0, background = 0;
    TRY(pair_from(t, args[0].value, &pair));
    TRY(color_from(t, args[1].value, true, &foreground));
    TRY(color_from(t, args[2].value, true, &background));
    TRY(require_stage(t, STAGE_COLORS));
    return check_pair_status(t, ncurses.init_extended_pair(pair, foreground, background), pair, "init_extended_pair");
}

static Value curses_pair_content(Thread *t, Value module, const Arg *args) {
    int pair = 0, foreground, background;
    TRY(pair_from(t, args[0].value, &pair));
    TRY(require_stage(t, STAGE_COLORS));
    int status = ncurses.extended_pair_content(pair, &foreground, &background);
    TRY(check_pair_status(t, status, pair, "extended_pair_content"));
    return pair_of(t, foreground, background);
}

static Value curses_color_pair(Thread *t, Value module, const Arg *args) {
    TRY(require_stage(t, STAGE_COLORS));
    return small_int(ncurses.COLOR_PAIR(args[0].integer));
}

static Value curses_pair_number(Thread *t, Value module, const Arg *args) {
    TRY(require_stage(t, STAGE_COLORS));
    return small_int(ncurses.PAIR_NUMBER(args[0].integer));
}

static Value curses_has_extended_color_support(Thread *t, Value module, const Arg *args) { return VALUE_TRUE; }

const Method color_functions[] = {
    {"start_color()", curses_start_color, "Begin to use colors, and set COLORS and COLOR_PAIRS."},
    {"use_default_colors()", curses_use_default_colors, "Let -1 stand for the terminal's own colors."},
    {"init_color(color_number: integer, r: integer, g: integer, b: integer, /)", curses_init_color,
     "Redefine a color; each level is from 0 to 1000."},
    {"color_content(color_number: integer, /)", curses_color_content, "Return a color's red, green and blue levels."},
    {"init_pair(pair_number: integer, fg: integer, bg: integer, /)", curses_init_pair, "Redefine a pair of colors."},
    {"pair_content(pair_number: integer, /)", curses_pair_content, "Return a pair's foreground and background."},
    {"color_pair(pair_number: int, /)", curses_color_pair, "Return the attribute that stands for a pair."},
    {"pair_number(attr: int, /)", curses_pair_number, "Return the pair that an attribute stands for."},
    {"has_extended_color_support()", curses_has_extended_color_support,
     "Tell whether colors and pairs can be numbered past 32767."},
    {0},
};
