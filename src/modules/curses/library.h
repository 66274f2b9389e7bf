// What the parts of _curses share: ncursesw's functions, the state of the screen, windows, and the conversions of
// arguments. ncurses crashes or exits if it is used too early, so every call is made behind `require_stage`.
#pragma once
#define NCURSES_NOMACROS
#define NCURSES_WIDECHAR 1
// Both ncurses and the object model have a `clear`.
#define clear ncurses_clear
#include <curses.h>
#undef clear

#include "modules/posix/system_call.h"
#include "modules/shared_library.h"
#include "object/bytes.h"
#include "object/int.h"
#include "object/module.h"
#include "object/operations.h"
#include "object/str.h"
#include "object/tuple.h"

// clang-format off
#define NCURSES_SYMBOLS(X) \
    X(COLORS) X(COLOR_PAIRS) X(COLS) X(ESCDELAY) X(LINES) X(TABSIZE) X(COLOR_PAIR) X(PAIR_NUMBER) X(acs_map) \
    X(newscr) X(stdscr) X(baudrate) X(beep) X(can_change_color) X(cbreak) X(copywin) X(curs_set) X(curses_version) \
    X(def_prog_mode) X(def_shell_mode) X(delay_output) X(delwin) X(derwin) X(doupdate) X(echo) X(endwin) \
    X(erasechar) X(extended_color_content) X(extended_pair_content) X(filter) X(flash) X(flushinp) X(getattrs) \
    X(getbegx) X(getbegy) X(getbkgd) X(getcurx) X(getcury) X(getmaxx) X(getmaxy) X(getmouse) X(getparx) X(getpary) \
    X(getwin) X(halfdelay) X(has_colors) X(has_ic) X(has_il) X(has_key) X(init_extended_color) \
    X(init_extended_pair) X(initscr) X(intrflush) X(is_leaveok) X(is_linetouched) X(is_pad) X(is_term_resized) \
    X(is_wintouched) X(isendwin) X(keyname) X(killchar) X(longname) X(meta) X(mouseinterval) X(mousemask) X(napms) \
    X(newpad) X(newwin) X(nl) X(nocbreak) X(noecho) X(nonl) X(noqiflush) X(noraw) X(overlay) X(overwrite) \
    X(pechochar) X(pnoutrefresh) X(prefresh) X(putp) X(putwin) X(qiflush) X(raw) X(reset_prog_mode) \
    X(reset_shell_mode) X(resetty) X(resize_term) X(resizeterm) X(savetty) X(set_escdelay) X(set_tabsize) \
    X(setcchar) X(start_color) X(subpad) X(subwin) X(termattrs) X(termname) X(tigetflag) X(tigetnum) X(tigetstr) \
    X(tparm) X(typeahead) X(unctrl) X(unget_wch) X(ungetch) X(ungetmouse) X(use_default_colors) X(use_env) \
    X(clearok) X(idcok) X(idlok) X(immedok) X(keypad) X(leaveok) X(mvderwin) X(mvwin) X(nodelay) X(notimeout) \
    X(redrawwin) X(scrollok) X(syncok) X(touchwin) X(untouchwin) X(wadd_wch) X(waddch) X(waddnstr) X(waddnwstr) \
    X(wattroff) X(wattron) X(wattrset) X(wbkgd) X(wbkgdset) X(wborder) X(wchgat) X(wclear) X(wclrtobot) \
    X(wclrtoeol) X(wcursyncup) X(wdelch) X(wdeleteln) X(wechochar) X(wenclose) X(werase) X(wget_wch) X(wgetch) \
    X(wgetnstr) X(whline) X(winch) X(winnstr) X(wins_nwstr) X(winsch) X(winsdelln) X(winsertln) X(winsnstr) X(wmove) \
    X(wnoutrefresh) X(wredrawln) X(wrefresh) X(wresize) X(wscrl) X(wsetscrreg) X(wstandend) X(wstandout) \
    X(wsyncdown) X(wsyncup) X(wtimeout) X(wtouchln) X(wvline)
// clang-format on

typedef struct {
    NCURSES_SYMBOLS(SYMBOL_FIELD)
} NcursesLibrary;
extern NcursesLibrary ncurses;
#define NCURSES_FILENAME "libncursesw.so.6"

// How far the program has come in setting up; each stage implies those before it.
typedef enum { STAGE_NONE, STAGE_TERMINAL, STAGE_SCREEN, STAGE_COLORS } Stage;
extern Stage curses_stage;
extern Type *curses_error;

Value require_stage(Thread *t, Stage stage);
// None, unless `status` is ERR.
Value check_status(Thread *t, int status, const char *function);

static inline Value pair_of(Thread *t, int first, int second) { return TUPLE(t, small_int(first), small_int(second)); }

// Windows

typedef struct {
    Object header;
    Value parent;    // A subwindow shares its parent's cells, so it keeps it alive.
    Value encoding;  // An ASCII str.
    WINDOW *handle;
} Window;
extern Type window_type;

ALWAYS_INLINE WINDOW *handle_of(Value window) { return AS(Window, window)->handle; }
// Takes over `handle`, and raises if that is NULL. `parent` may be VALUE_EMPTY.
Value window_new(Thread *t, WINDOW *handle, Value parent);

// Arguments

// Raises unless `is_right`. ncurses' optional arguments come in groups, which no signature can express.
Value check_count(Thread *t, bool is_right, const char *function, size_t least, size_t most);
// Converts `count` values to C ints.
Value ints_from(Thread *t, const Value *values, size_t count, int *results);
Value short_from(Thread *t, int number, short *result);
// An int, or a bytes or str of one byte. `window` gives the encoding, and may be VALUE_EMPTY.
Value cell_from(Thread *t, Value window, Value character, chtype *result);

// The arguments of a method of the form `([y, x,] required... [, last])`.
typedef struct {
    bool is_placed;
    int y, x;
    const Value *required;
    Value last;  // VALUE_EMPTY if left out.
} Placement;

Value placement_parse(Thread *t, const Arguments *given, const char *function, size_t required_count, bool takes_last,
                      Placement *result);
// Moves the cursor to the place, if one was given. False if it is outside the window.
bool placement_move(const Placement *placement, Value window);

// The parts

NativeFunction window_addch, window_insch, window_echochar, window_addstr, window_addnstr, window_insstr,
    window_insnstr, window_hline, window_vline, window_border, window_box, window_bkgd, window_bkgdset, window_chgat,
    window_delch;
NativeFunction window_getch, window_getkey, window_get_wch, window_getstr, window_inch, window_instr;
extern const Method color_functions[], input_functions[], terminfo_functions[];
