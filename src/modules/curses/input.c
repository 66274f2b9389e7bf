// Reading: keys and the mouse, for which other threads run meanwhile, and what a window shows.
#include "modules/curses/library.h"

enum { LONGEST_LINE = 1023 };

static Value raise_no_input(Thread *t) {
    TRY(signals_check(t));
    return raise_error(t, curses_error, "no input");
}

// The key's code as an int, or ERR.
static Value read_key(Thread *t, Value self, const Arguments *given, const char *method) {
    Placement call;
    TRY(placement_parse(t, given, method, 0, false, &call));
    return small_int(placement_move(&call, self) ? WITHOUT_LOCK(t, ncurses.wgetch(handle_of(self))) : ERR);
}

Value window_getch(Thread *t, Value self, const Arg *args) {
    return read_key(t, self, args[0].rest, "_curses.window.getch");
}

static const char *name_of_key(int key) {
    const char *name = ncurses.keyname(key);
    return name ? name : "";
}

Value window_getkey(Thread *t, Value self, const Arg *args) {
    int key = (int)small_int_value(TRY(read_key(t, self, args[0].rest, "_curses.window.getkey")));
    if (key == ERR) return raise_no_input(t);
    return key >= 0 && key <= UINT8_MAX ? str_from_char(t, key) : str_from_c(t, name_of_key(key));
}

Value window_get_wch(Thread *t, Value self, const Arg *args) {
    Placement call;
    TRY(placement_parse(t, args[0].rest, "_curses.window.get_wch", 0, false, &call));
    wint_t key = 0;
    int status = placement_move(&call, self) ? WITHOUT_LOCK(t, ncurses.wget_wch(handle_of(self), &key)) : ERR;
    if (status == ERR) return raise_no_input(t);
    if (status == KEY_CODE_YES) return small_int(key);
    if (key > MAX_CODE_POINT) return raise_error(t, &value_error_type, "chr() arg not in range(0x110000)");
    return str_from_char(t, key);
}

static Value read_line(Thread *t, Value self, const Arguments *given, const char *method,
                       int (*read)(WINDOW *, char *, int)) {
    Placement call;
    TRY(placement_parse(t, given, method, 0, true, &call));
    int limit = LONGEST_LINE;
    TRY(ints_from(t, &call.last, !is_empty(call.last), &limit));
    if (limit < 0) return raise_error(t, &value_error_type, "'n' must be nonnegative");
    char line[LONGEST_LINE + 1] = "";
    int status = placement_move(&call, self) ? read(handle_of(self), line, MIN(limit, LONGEST_LINE)) : ERR;
    return bytes_from_c(t, status == ERR ? "" : line);
}

static int wait_for_line(WINDOW *window, char *line, int limit) {
    Thread *t = current_thread;
    return WITHOUT_LOCK(t, ncurses.wgetnstr(window, line, limit));
}

Value window_getstr(Thread *t, Value self, const Arg *args) {
    return read_line(t, self, args[0].rest, "getstr", wait_for_line);
}

Value window_instr(Thread *t, Value self, const Arg *args) {
    if (args[0].rest->count > 3) return raise_error(t, &type_error_type, "instr requires 0 or 3 arguments");
    return read_line(t, self, args[0].rest, "instr", ncurses.winnstr);
}

Value window_inch(Thread *t, Value self, const Arg *args) {
    Placement call;
    TRY(placement_parse(t, args[0].rest, "_curses.window.inch", 0, false, &call));
    return small_int(placement_move(&call, self) ? ncurses.winch(handle_of(self)) : (chtype)ERR);
}

// Keys

static Value curses_ungetch(Thread *t, Value module, const Arg *args) {
    TRY(require_stage(t, STAGE_SCREEN));
    chtype key;
    TRY(cell_from(t, VALUE_EMPTY, args[0].value, &key));
    return check_status(t, ncurses.ungetch((int)key), "ungetch");
}

static Value curses_unget_wch(Thread *t, Value module, const Arg *args) {
    static const char expectation[] = "expect str of length 1 or int";
    TRY(require_stage(t, STAGE_SCREEN));
    Value key = args[0].value;
    int64_t code;
    if (is_str(key)) {
        ssize_t length = str_length(key);
        if (length != 1) return raise_error(t, &type_error_type, "%s, got a str of length %zd", expectation, length);
        code = str_char_at(key, 0);
    } else if (!is_exact_int(key)) {
        return raise_error(t, &type_error_type, "%s, got %T", expectation, key);
    } else if (!int_fits_int64(key, &code)) {
        return raise_error(t, &overflow_error_type, "int doesn't fit in long");
    }
    if ((wchar_t)code != code) return raise_error(t, &overflow_error_type, "character doesn't fit in wchar_t");
    return check_status(t, ncurses.unget_wch((wchar_t)code), "unget_wch");
}

static Value curses_unctrl(Thread *t, Value module, const Arg *args) {
    TRY(require_stage(t, STAGE_SCREEN));
    chtype cell;
    TRY(cell_from(t, VALUE_EMPTY, args[0].value, &cell));
    const char *name = ncurses.unctrl(cell);
    return bytes_from_c(t, name ? name : "");
}

static Value curses_keyname(Thread *t, Value module, const Arg *args) {
    TRY(require_stage(t, STAGE_SCREEN));
    if (args[0].integer < 0) return raise_error(t, &value_error_type, "invalid key number");
    return bytes_from_c(t, name_of_key(args[0].integer));
}

static Value curses_has_key(Thread *t, Value module, const Arg *args) {
    TRY(require_stage(t, STAGE_SCREEN));
    return bool_from(ncurses.has_key(args[0].integer));
}

// The mouse

static Value mouse_mask_from(Thread *t, Value mask, const char *argument, mmask_t *result) {
    if (!is_int(mask)) return raise_error(t, &type_error_type, "%s must be int, not %T", argument, mask);
    *result = (mmask_t)int_low_bits(mask);
    return VALUE_NONE;
}

static Value curses_mousemask(Thread *t, Value module, const Arg *args) {
    mmask_t wanted = 0, previous = 0;
    TRY(mouse_mask_from(t, args[0].value, "mousemask() argument", &wanted));
    TRY(require_stage(t, STAGE_SCREEN));
    mmask_t granted = ncurses.mousemask(wanted, &previous);
    return TUPLE(t, small_int(granted), small_int(previous));
}

static Value curses_getmouse(Thread *t, Value module, const Arg *args) {
    TRY(require_stage(t, STAGE_SCREEN));
    MEVENT event;
    TRY(check_status(t, ncurses.getmouse(&event), "getmouse"));
    return TUPLE(t, small_int(event.id), small_int(event.x), small_int(event.y), small_int(event.z),
                 small_int(event.bstate));
}

static Value curses_ungetmouse(Thread *t, Value module, const Arg *args) {
    MEVENT event = {.x = args[1].integer, .y = args[2].integer, .z = args[3].integer};
    TRY(short_from(t, args[0].integer, &event.id));
    TRY(mouse_mask_from(t, args[4].value, "ungetmouse() argument 5", &event.bstate));
    TRY(require_stage(t, STAGE_SCREEN));
    return check_status(t, ncurses.ungetmouse(&event), "ungetmouse");
}

const Method input_functions[] = {
    {"ungetch(ch, /)", curses_ungetch, "Make this the next key that getch() gives."},
    {"unget_wch(ch, /)", curses_unget_wch, "Make this the next character that get_wch() gives."},
    {"unctrl(ch, /)", curses_unctrl, "Return a printable form of the character, such as ^C."},
    {"keyname(key: int, /)", curses_keyname, "Return the name of the key with this code."},
    {"has_key(key: int, /)", curses_has_key, "Tell whether the terminal has this key."},
    {"mousemask(newmask, /)", curses_mousemask, "Choose the mouse events to report; return those granted and the old."},
    {"getmouse()", curses_getmouse, "Return the waiting mouse event as (id, x, y, z, bstate)."},
    {"ungetmouse(id: int, x: int, y: int, z: int, bstate, /)", curses_ungetmouse, "Make this the next mouse event."},
    {0},
};
