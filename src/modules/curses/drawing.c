// The methods that change a window's cells. A str goes to ncurses as wide characters, and bytes go as they are.
#include <stdlib.h>

#include "modules/curses/library.h"

// `attributes` may be VALUE_EMPTY, for none.
static Value attributes_from(Thread *t, Value attributes, attr_t *result) {
    int64_t bits = A_NORMAL;
    if (!is_empty(attributes)) TRY(int_to_int64(t, attributes, &bits));
    *result = (attr_t)bits;
    return VALUE_NONE;
}

static Value styled_cell_from(Thread *t, Value window, Value character, Value attributes, chtype *result) {
    attr_t style;
    TRY(attributes_from(t, attributes, &style));
    TRY(cell_from(t, window, character, result));
    *result |= style;
    return VALUE_NONE;
}

// Characters

static Value add_wide_character(Thread *t, Value self, const Placement *call) {
    attr_t style;
    TRY(attributes_from(t, call->last, &style));
    wchar_t text[] = {(wchar_t)str_char_at(call->required[0], 0), 0};
    cchar_t cell;
    ncurses.setcchar(&cell, text, style, (short)ncurses.PAIR_NUMBER((int)style), NULL);
    return check_status(t, placement_move(call, self) ? ncurses.wadd_wch(handle_of(self), &cell) : ERR, "add_wch");
}

Value window_addch(Thread *t, Value self, const Arg *args) {
    Placement call;
    TRY(placement_parse(t, args[0].rest, "_curses.window.addch", 1, true, &call));
    if (is_str(call.required[0]) && str_length(call.required[0]) == 1) return add_wide_character(t, self, &call);
    chtype cell;
    TRY(styled_cell_from(t, self, call.required[0], call.last, &cell));
    return check_status(t, placement_move(&call, self) ? ncurses.waddch(handle_of(self), cell) : ERR, "addch");
}

Value window_insch(Thread *t, Value self, const Arg *args) {
    Placement call;
    TRY(placement_parse(t, args[0].rest, "_curses.window.insch", 1, true, &call));
    chtype cell;
    TRY(styled_cell_from(t, self, call.required[0], call.last, &cell));
    return check_status(t, placement_move(&call, self) ? ncurses.winsch(handle_of(self), cell) : ERR, "insch");
}

Value window_echochar(Thread *t, Value self, const Arg *args) {
    chtype cell;
    TRY(styled_cell_from(t, self, args[0].value, args[1].value, &cell));
    WINDOW *window = handle_of(self);
    return check_status(t, (ncurses.is_pad(window) ? ncurses.pechochar : ncurses.wechochar)(window, cell), "echochar");
}

Value window_delch(Thread *t, Value self, const Arg *args) {
    Placement call;
    TRY(placement_parse(t, args[0].rest, "_curses.window.delch", 0, false, &call));
    int status = placement_move(&call, self) ? ncurses.wdelch(handle_of(self)) : ERR;
    return check_status(t, status, call.is_placed ? "mvwdelch" : "wdelch");
}

// Strings

typedef struct {
    const char *method, *narrow_name, *wide_name;
    bool inserts, takes_limit;
} Writing;

enum { NO_LIMIT = -1, SHORT_TEXT = 256 };

// Puts `wide`, or else `narrow`, in the window, which keeps its own attributes.
static Value put_text(Thread *t, Value self, const Writing *writing, const Placement *call, const char *narrow,
                      const wchar_t *wide) {
    int limit = NO_LIMIT, status = ERR;
    attr_t style;
    TRY(ints_from(t, call->required + 1, writing->takes_limit, &limit));
    TRY(attributes_from(t, call->last, &style));
    WINDOW *window = handle_of(self);
    int usual_style = ncurses.getattrs(window);
    if (!is_empty(call->last)) ncurses.wattrset(window, (int)style);
    if (placement_move(call, self)) {
        status = wide ? (writing->inserts ? ncurses.wins_nwstr : ncurses.waddnwstr)(window, wide, limit)
                      : (writing->inserts ? ncurses.winsnstr : ncurses.waddnstr)(window, narrow, limit);
    }
    if (!is_empty(call->last)) ncurses.wattrset(window, usual_style);
    return check_status(t, status, wide ? writing->wide_name : writing->narrow_name);
}

static Value put_str(Thread *t, Value self, const Writing *writing, const Placement *call) {
    Value text = call->required[0];
    ssize_t length = str_length(text);
    if (str_find_char(text, 0, 0, length) >= 0) return raise_error(t, &value_error_type, "embedded null character");
    wchar_t nearby[SHORT_TEXT];
    wchar_t *wide = length < SHORT_TEXT ? nearby : TRY_ALLOCATE(t, malloc((length + 1) * sizeof(wchar_t)));
    for (ssize_t i = 0; i < length; i++) wide[i] = (wchar_t)str_char_at(text, i);
    wide[length] = 0;
    Value result = put_text(t, self, writing, call, NULL, wide);
    if (wide != nearby) free(wide);
    return result;
}

static Value write_text(Thread *t, Value self, const Writing *writing, const Arguments *given) {
    Placement call;
    TRY(placement_parse(t, given, writing->method, 1 + writing->takes_limit, true, &call));
    Value text = call.required[0];
    if (is_str(text)) return put_str(t, self, writing, &call);
    if (!is_bytes(text)) return raise_error(t, &type_error_type, "expect bytes or str, got %T", text);
    if (memchr(bytes_data(text), 0, bytes_length(text))) return raise_error(t, &value_error_type, "embedded null byte");
    return put_text(t, self, writing, &call, bytes_data(text), NULL);
}

#define WRITING_METHOD(name, wide_name, ...)                                                     \
    Value window_##name(Thread *t, Value self, const Arg *args) {                                \
        static const Writing writing = {"_curses.window." #name, #name, wide_name, __VA_ARGS__}; \
        return write_text(t, self, &writing, args[0].rest);                                      \
    }

WRITING_METHOD(addstr, "addwstr", .inserts = false)
WRITING_METHOD(addnstr, "addnwstr", .takes_limit = true)
WRITING_METHOD(insstr, "inswstr", .inserts = true)
WRITING_METHOD(insnstr, "insn_wstr", .inserts = true, .takes_limit = true)

// Lines

static Value draw_line(Thread *t, Value self, const Arguments *given, const char *method,
                       int (*draw)(WINDOW *, chtype, int)) {
    Placement call;
    TRY(placement_parse(t, given, method, 2, true, &call));
    int length;
    TRY(ints_from(t, call.required + 1, 1, &length));
    chtype cell;
    TRY(styled_cell_from(t, self, call.required[0], call.last, &cell));
    if (!placement_move(&call, self)) return check_status(t, ERR, "wmove");
    // ncurses strays outside the window if it is asked to draw nothing.
    if (length <= 0) return VALUE_NONE;
    return check_status(t, draw(handle_of(self), cell, length), strrchr(method, '.') + 1);
}

Value window_hline(Thread *t, Value self, const Arg *args) {
    return draw_line(t, self, args[0].rest, "_curses.window.hline", ncurses.whline);
}

Value window_vline(Thread *t, Value self, const Arg *args) {
    return draw_line(t, self, args[0].rest, "_curses.window.vline", ncurses.wvline);
}

enum { LEFT, RIGHT, TOP, BOTTOM, TOP_LEFT, TOP_RIGHT, BOTTOM_LEFT, BOTTOM_RIGHT, PART_COUNT };

// In a window of one column, where wborder would read past each line, only the right side shows.
static void draw_right_side(WINDOW *window, const chtype *parts) {
    const chtype *usual = *ncurses.acs_map;
    int y = ncurses.getcury(window), height = ncurses.getmaxy(window);
    ncurses.wmove(window, 0, 0);
    ncurses.wvline(window, parts[RIGHT], height);
    ncurses.wvline(window, parts[TOP_RIGHT] ?: usual['k'], 1);
    ncurses.wmove(window, height - 1, 0);
    ncurses.wvline(window, parts[BOTTOM_RIGHT] ?: usual['j'], 1);
    ncurses.wmove(window, y, 0);
}

// A part that is zero is drawn with the usual line.
static Value draw_border(WINDOW *window, const chtype *parts) {
    if (ncurses.getmaxx(window) == 1) {
        draw_right_side(window, parts);
    } else {
        ncurses.wborder(window, parts[LEFT], parts[RIGHT], parts[TOP], parts[BOTTOM], parts[TOP_LEFT], parts[TOP_RIGHT],
                        parts[BOTTOM_LEFT], parts[BOTTOM_RIGHT]);
    }
    return VALUE_NONE;
}

Value window_border(Thread *t, Value self, const Arg *args) {
    chtype parts[PART_COUNT];
    for (size_t i = 0; i < PART_COUNT; i++) TRY(cell_from(t, self, args[i].value, &parts[i]));
    return draw_border(handle_of(self), parts);
}

Value window_box(Thread *t, Value self, const Arg *args) {
    const Arguments *given = args[0].rest;
    TRY(check_count(t, given->count == 0 || given->count == 2, "_curses.window.box", 0, 2));
    chtype sides[2] = {0};
    for (size_t i = 0; i < given->count; i++) TRY(cell_from(t, self, given->values[i], &sides[i]));
    return draw_border(handle_of(self), (chtype[PART_COUNT]){sides[0], sides[0], sides[1], sides[1]});
}

// Attributes

Value window_bkgd(Thread *t, Value self, const Arg *args) {
    chtype cell;
    TRY(styled_cell_from(t, self, args[0].value, args[1].value, &cell));
    return check_status(t, ncurses.wbkgd(handle_of(self), cell), "bkgd");
}

Value window_bkgdset(Thread *t, Value self, const Arg *args) {
    chtype cell;
    TRY(styled_cell_from(t, self, args[0].value, args[1].value, &cell));
    ncurses.wbkgdset(handle_of(self), cell);
    return VALUE_NONE;
}

Value window_chgat(Thread *t, Value self, const Arg *args) {
    Placement call;
    TRY(placement_parse(t, args[0].rest, "chgat", 1, true, &call));
    // Here the optional argument, the count, comes before the required one.
    bool has_count = !is_empty(call.last);
    int count = NO_LIMIT;
    attr_t style;
    TRY(ints_from(t, call.required, has_count, &count));
    TRY(attributes_from(t, call.required[has_count], &style));
    if (!placement_move(&call, self)) return check_status(t, ERR, "chgat");
    WINDOW *window = handle_of(self);
    int status = ncurses.wchgat(window, count, style & A_ATTRIBUTES, (short)ncurses.PAIR_NUMBER((int)style), NULL);
    ncurses.wtouchln(window, ncurses.getcury(window), 1, true);
    return check_status(t, status, "chgat");
}
