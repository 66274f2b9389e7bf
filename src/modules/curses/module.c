// The module _curses: starting and ending the screen, its modes, and making windows.
#include <limits.h>
#include <stdlib.h>

#include "modules/curses/library.h"
#include "modules/module_exception.h"
#include "object/ascii.h"
#include "object/attribute.h"
#include "object/name.h"
#include "object/struct_sequence.h"

NcursesLibrary ncurses;
Stage curses_stage;
Type *curses_error;

#define FUNCTION(name) static Value curses_##name(Thread *t, Value module, const Arg *args)

// Starting

// Each line-drawing character, and the letter that stands for it on a VT100.
// clang-format off
static const IntConstant line_characters[] = {
    {"ACS_ULCORNER", 'l'}, {"ACS_LLCORNER", 'm'}, {"ACS_URCORNER", 'k'}, {"ACS_LRCORNER", 'j'}, {"ACS_LTEE", 't'},
    {"ACS_RTEE", 'u'}, {"ACS_BTEE", 'v'}, {"ACS_TTEE", 'w'}, {"ACS_HLINE", 'q'}, {"ACS_VLINE", 'x'}, {"ACS_PLUS", 'n'},
    {"ACS_S1", 'o'}, {"ACS_S3", 'p'}, {"ACS_S7", 'r'}, {"ACS_S9", 's'}, {"ACS_DIAMOND", '`'}, {"ACS_CKBOARD", 'a'},
    {"ACS_DEGREE", 'f'}, {"ACS_PLMINUS", 'g'}, {"ACS_BULLET", '~'}, {"ACS_LARROW", ','}, {"ACS_RARROW", '+'},
    {"ACS_DARROW", '.'}, {"ACS_UARROW", '-'}, {"ACS_BOARD", 'h'}, {"ACS_LANTERN", 'i'}, {"ACS_BLOCK", '0'},
    {"ACS_LEQUAL", 'y'}, {"ACS_GEQUAL", 'z'}, {"ACS_PI", '{'}, {"ACS_NEQUAL", '|'}, {"ACS_STERLING", '}'},
    {"ACS_BSSB", 'l'}, {"ACS_SSBB", 'm'}, {"ACS_BBSS", 'k'}, {"ACS_SBBS", 'j'}, {"ACS_SBSS", 'u'}, {"ACS_SSSB", 't'},
    {"ACS_SSBS", 'v'}, {"ACS_BSSS", 'w'}, {"ACS_BSBS", 'q'}, {"ACS_SBSB", 'x'}, {"ACS_SSSS", 'n'},
};
// clang-format on

static Value publish_size(Thread *t, Value module) {
    TRY(attribute_set(t, module, NAME(LINES), small_int(*ncurses.LINES)));
    return attribute_set(t, module, NAME(COLS), small_int(*ncurses.COLS));
}

FUNCTION(initscr) {
    if (curses_stage >= STAGE_SCREEN) {
        ncurses.wrefresh(*ncurses.stdscr);
        return window_new(t, *ncurses.stdscr, VALUE_EMPTY);
    }
    OWNED Value screen = TRY(window_new(t, ncurses.initscr(), VALUE_EMPTY));
    curses_stage = STAGE_SCREEN;
    for (size_t i = 0; i < COUNT_OF(line_characters); i++) {
        TRY(module_add(t, module, line_characters[i].name, small_int((*ncurses.acs_map)[line_characters[i].value])));
    }
    TRY(publish_size(t, module));
    return take(&screen);
}

FUNCTION(filter) {
    ncurses.filter();
    return VALUE_NONE;
}

FUNCTION(use_env) {
    ncurses.use_env(args[0].flag);
    return VALUE_NONE;
}

// Functions that are one call of ncurses

#define ON_SCREEN(name, result)              \
    FUNCTION(name) {                         \
        TRY(require_stage(t, STAGE_SCREEN)); \
        return result;                       \
    }
#define CHECKED(name, ...) ON_SCREEN(name, check_status(t, ncurses.name(__VA_ARGS__), #name))
#define WAITING(name, ...) ON_SCREEN(name, check_status(t, WITHOUT_LOCK(t, ncurses.name(__VA_ARGS__)), #name))
#define QUESTION(name, ...) ON_SCREEN(name, bool_from(ncurses.name(__VA_ARGS__)))
#define MODE(name)                                                                              \
    ON_SCREEN(name, check_status(t, args[0].flag ? ncurses.name() : ncurses.no##name(), #name)) \
    CHECKED(no##name)

CHECKED(beep)
CHECKED(def_prog_mode)
CHECKED(def_shell_mode)
CHECKED(endwin)
CHECKED(intrflush, NULL, args[0].flag)
CHECKED(meta, *ncurses.stdscr, args[0].flag)
CHECKED(mouseinterval, args[0].integer)
CHECKED(reset_prog_mode)
CHECKED(reset_shell_mode)
CHECKED(resetty)
CHECKED(savetty)
CHECKED(typeahead, args[0].integer)
WAITING(delay_output, args[0].integer)
WAITING(doupdate)
WAITING(flash)
QUESTION(can_change_color)
QUESTION(has_colors)
QUESTION(has_ic)
QUESTION(has_il)
QUESTION(is_term_resized, args[0].integer, args[1].integer)
QUESTION(isendwin)
MODE(cbreak)
MODE(echo)
MODE(nl)
MODE(raw)
ON_SCREEN(baudrate, small_int(ncurses.baudrate()))
ON_SCREEN(erasechar, bytes_from(t, &(char){ncurses.erasechar()}, 1))
ON_SCREEN(killchar, bytes_from(t, &(char){ncurses.killchar()}, 1))
ON_SCREEN(flushinp, (ncurses.flushinp(), VALUE_NONE))
ON_SCREEN(longname, bytes_from_c(t, ncurses.longname()))
ON_SCREEN(napms, small_int(WITHOUT_LOCK(t, ncurses.napms(args[0].integer))))
ON_SCREEN(noqiflush, (ncurses.noqiflush(), VALUE_NONE))
ON_SCREEN(qiflush, ((args[0].flag ? ncurses.qiflush : ncurses.noqiflush)(), VALUE_NONE))
ON_SCREEN(termattrs, small_int((int)ncurses.termattrs()))
ON_SCREEN(termname, bytes_from_c(t, ncurses.termname()))

// Settings

FUNCTION(halfdelay) {
    int tenths = args[0].integer;
    if (tenths < 0) return raise_error(t, &overflow_error_type, "unsigned byte integer is less than minimum");
    if (tenths > UCHAR_MAX) {
        return raise_error(t, &overflow_error_type, "unsigned byte integer is greater than maximum");
    }
    TRY(require_stage(t, STAGE_SCREEN));
    return check_status(t, ncurses.halfdelay(tenths), "halfdelay");
}

FUNCTION(get_escdelay) { return small_int(*ncurses.ESCDELAY); }
FUNCTION(get_tabsize) { return small_int(*ncurses.TABSIZE); }

FUNCTION(set_escdelay) {
    if (args[0].integer <= 0) return raise_error(t, &value_error_type, "ms must be > 0");
    return check_status(t, ncurses.set_escdelay(args[0].integer), "set_escdelay");
}

FUNCTION(set_tabsize) {
    if (args[0].integer <= 0) return raise_error(t, &value_error_type, "size must be > 0");
    return check_status(t, ncurses.set_tabsize(args[0].integer), "set_tabsize");
}

// The cursor. Its place is (-1, -1) while a refresh may leave it anywhere.

FUNCTION(curs_set) {
    TRY(require_stage(t, STAGE_SCREEN));
    int previous = ncurses.curs_set(args[0].integer);
    TRY(check_status(t, previous, "curs_set"));
    return small_int(previous);
}

FUNCTION(getsyx) {
    TRY(require_stage(t, STAGE_SCREEN));
    WINDOW *screen = *ncurses.newscr;
    return ncurses.is_leaveok(screen) ? pair_of(t, -1, -1)
                                      : pair_of(t, ncurses.getcury(screen), ncurses.getcurx(screen));
}

FUNCTION(setsyx) {
    TRY(require_stage(t, STAGE_SCREEN));
    bool is_anywhere = args[0].integer == -1 && args[1].integer == -1;
    ncurses.leaveok(*ncurses.newscr, is_anywhere);
    if (!is_anywhere) ncurses.wmove(*ncurses.newscr, args[0].integer, args[1].integer);
    return VALUE_NONE;
}

// The screen's size

FUNCTION(update_lines_cols) {
    OWNED Value package = TRY(import_module(t, "curses"));
    TRY(publish_size(t, package));
    return publish_size(t, module);
}

static Value resize_screen(Thread *t, Value module, const Arg *args, int (*resize)(int, int), const char *name) {
    short line_count, column_count;
    TRY(short_from(t, args[0].integer, &line_count));
    TRY(short_from(t, args[1].integer, &column_count));
    TRY(require_stage(t, STAGE_SCREEN));
    TRY(check_status(t, resize(line_count, column_count), name));
    return curses_update_lines_cols(t, module, args);
}

FUNCTION(resizeterm) { return resize_screen(t, module, args, ncurses.resizeterm, "resizeterm"); }
FUNCTION(resize_term) { return resize_screen(t, module, args, ncurses.resize_term, "resize_term"); }

// Making windows

ON_SCREEN(newpad, window_new(t, ncurses.newpad(args[0].integer, args[1].integer), VALUE_EMPTY))

FUNCTION(newwin) {
    enum { LINE_COUNT, COLUMN_COUNT, TOP, LEFT, PART_COUNT };
    const Arguments *given = args[0].rest;
    TRY(check_count(t, given->count == 2 || given->count == PART_COUNT, "_curses.newwin", 2, PART_COUNT));
    int area[PART_COUNT] = {0};
    TRY(ints_from(t, given->values, given->count, area));
    TRY(require_stage(t, STAGE_SCREEN));
    return window_new(t, ncurses.newwin(area[LINE_COUNT], area[COLUMN_COUNT], area[TOP], area[LEFT]), VALUE_EMPTY);
}

FUNCTION(getwin) {
    TRY(require_stage(t, STAGE_SCREEN));
    OWNED Value image = TRY(CALL_METHOD(t, args[0].value, NAME(read)));
    if (!is_bytes(image)) return raise_error(t, &type_error_type, "f.read() returned %T instead of bytes", image);
    FILE *stream = TRY_ALLOCATE(t, fmemopen(bytes_data(image), bytes_length(image), "rb"));
    WINDOW *window = ncurses.getwin(stream);
    (void)fclose(stream);
    return window_new(t, window, VALUE_EMPTY);
}

static const Method curses_functions[] = {
    {"baudrate()", curses_baudrate, "Return the terminal's speed in bits a second."},
    {"beep()", curses_beep, "Sound the bell."},
    {"can_change_color()", curses_can_change_color, "Tell whether colors can be redefined."},
    {"cbreak(flag: bool = True, /)", curses_cbreak, "Read keys as they are typed, but let Ctrl-C and the like work."},
    {"curs_set(visibility: int, /)", curses_curs_set,
     "Hide (0), show (1) or stress (2) the cursor; return how it was."},
    {"def_prog_mode()", curses_def_prog_mode, "Remember the terminal's modes as the program's."},
    {"def_shell_mode()", curses_def_shell_mode, "Remember the terminal's modes as the shell's."},
    {"delay_output(ms: int, /)", curses_delay_output, "Pause the output."},
    {"doupdate()", curses_doupdate, "Show on the terminal what noutrefresh() has prepared."},
    {"echo(flag: bool = True, /)", curses_echo, "Show keys as they are typed."},
    {"endwin()", curses_endwin, "Give the terminal back as it was."},
    {"erasechar()", curses_erasechar, "Return the character that erases the last one typed."},
    {"filter()", curses_filter, "Make the coming initscr() take over just one line."},
    {"flash()", curses_flash, "Flash the screen."},
    {"flushinp()", curses_flushinp, "Discard the keys that have not been read."},
    {"get_escdelay()", curses_get_escdelay, "Return how many milliseconds the rest of an escape sequence is awaited."},
    {"get_tabsize()", curses_get_tabsize, "Return the distance between tab stops."},
    {"getsyx()", curses_getsyx, "Return where the next update leaves the cursor."},
    {"getwin(file, /)", curses_getwin, "Load a window that putwin() saved."},
    {"halfdelay(tenths: int, /)", curses_halfdelay, "As cbreak(), but wait for a key only so many tenths of a second."},
    {"has_colors()", curses_has_colors, "Tell whether the terminal has colors."},
    {"has_ic()", curses_has_ic, "Tell whether the terminal can insert and delete characters."},
    {"has_il()", curses_has_il, "Tell whether the terminal can insert and delete lines."},
    {"initscr()", curses_initscr, "Take over the terminal, and return the window that covers it."},
    {"intrflush(flag: bool, /)", curses_intrflush, "Choose whether an interrupt key discards waiting output."},
    {"is_term_resized(nlines: int, ncols: int, /)", curses_is_term_resized,
     "Tell whether the screen has another size."},
    {"isendwin()", curses_isendwin, "Tell whether endwin() has been called since the last update."},
    {"killchar()", curses_killchar, "Return the character that erases the line typed."},
    {"longname()", curses_longname, "Return a description of the terminal."},
    {"meta(yes: bool, /)", curses_meta, "Choose whether input has eight bits."},
    {"mouseinterval(interval: int, /)", curses_mouseinterval, "Choose the most milliseconds that a click may take."},
    {"napms(ms: int, /)", curses_napms, "Sleep."},
    {"newpad(nlines: int, ncols: int, /)", curses_newpad, "Make a window that need not fit the screen."},
    {"newwin(*args: grouped)", curses_newwin, "newwin(nlines, ncols[, begin_y, begin_x])\n\nMake a window."},
    {"nl(flag: bool = True, /)", curses_nl, "Read the return key as a newline."},
    {"nocbreak()", curses_nocbreak, "Read keys a line at a time."},
    {"noecho()", curses_noecho, "Do not show keys as they are typed."},
    {"nonl()", curses_nonl, "Read the return key as it is."},
    {"noqiflush()", curses_noqiflush, "Keep waiting input and output when an interrupt key is typed."},
    {"noraw()", curses_noraw, "Undo raw()."},
    {"qiflush(flag: bool = True, /)", curses_qiflush,
     "Discard waiting input and output when an interrupt key is typed."},
    {"raw(flag: bool = True, /)", curses_raw, "Read keys as they are typed, Ctrl-C and the like among them."},
    {"reset_prog_mode()", curses_reset_prog_mode, "Restore the modes that def_prog_mode() remembered."},
    {"reset_shell_mode()", curses_reset_shell_mode, "Restore the modes that def_shell_mode() remembered."},
    {"resetty()", curses_resetty, "Restore the modes that savetty() remembered."},
    {"resize_term(nlines: int, ncols: int, /)", curses_resize_term, "Fit the windows to a screen of this size."},
    {"resizeterm(nlines: int, ncols: int, /)", curses_resizeterm, "As resize_term(), and report a KEY_RESIZE."},
    {"savetty()", curses_savetty, "Remember the terminal's modes."},
    {"set_escdelay(ms: int, /)", curses_set_escdelay, "Choose how long the rest of an escape sequence is awaited."},
    {"set_tabsize(size: int, /)", curses_set_tabsize, "Choose the distance between tab stops."},
    {"setsyx(y: int, x: int, /)", curses_setsyx, "Choose where the next update leaves the cursor."},
    {"termattrs()", curses_termattrs, "Return the attributes that the terminal can show."},
    {"termname()", curses_termname, "Return the terminal's short name."},
    {"typeahead(fd: int, /)", curses_typeahead, "Choose the file whose input puts off an update; -1 for none."},
    {"update_lines_cols()", curses_update_lines_cols, "Set LINES and COLS from the screen's size."},
    {"use_env(flag: bool, /)", curses_use_env, "Choose whether the coming initscr() heeds $LINES and $COLUMNS."},
    {0},
};

#define BUTTON_CONSTANTS(number)                                                               \
    INT_CONSTANT(BUTTON##number##_PRESSED), INT_CONSTANT(BUTTON##number##_RELEASED),           \
        INT_CONSTANT(BUTTON##number##_CLICKED), INT_CONSTANT(BUTTON##number##_DOUBLE_CLICKED), \
        INT_CONSTANT(BUTTON##number##_TRIPLE_CLICKED)

// clang-format off
static const IntConstant curses_constants[] = {
    INT_CONSTANT(ERR), INT_CONSTANT(OK), INT_CONSTANT(KEY_MIN), INT_CONSTANT(KEY_MAX),
    INT_CONSTANT(A_ALTCHARSET), INT_CONSTANT(A_ATTRIBUTES), INT_CONSTANT(A_BLINK), INT_CONSTANT(A_BOLD),
    INT_CONSTANT(A_CHARTEXT), INT_CONSTANT(A_COLOR), INT_CONSTANT(A_DIM), INT_CONSTANT(A_HORIZONTAL),
    INT_CONSTANT(A_INVIS), INT_CONSTANT(A_ITALIC), INT_CONSTANT(A_LEFT), INT_CONSTANT(A_LOW), INT_CONSTANT(A_NORMAL),
    INT_CONSTANT(A_PROTECT), INT_CONSTANT(A_REVERSE), INT_CONSTANT(A_RIGHT), INT_CONSTANT(A_STANDOUT),
    INT_CONSTANT(A_TOP), INT_CONSTANT(A_UNDERLINE), INT_CONSTANT(A_VERTICAL),
    INT_CONSTANT(COLOR_BLACK), INT_CONSTANT(COLOR_RED), INT_CONSTANT(COLOR_GREEN), INT_CONSTANT(COLOR_YELLOW),
    INT_CONSTANT(COLOR_BLUE), INT_CONSTANT(COLOR_MAGENTA), INT_CONSTANT(COLOR_CYAN), INT_CONSTANT(COLOR_WHITE),
    BUTTON_CONSTANTS(1), BUTTON_CONSTANTS(2), BUTTON_CONSTANTS(3), BUTTON_CONSTANTS(4), BUTTON_CONSTANTS(5),
    INT_CONSTANT(BUTTON_ALT), INT_CONSTANT(BUTTON_CTRL), INT_CONSTANT(BUTTON_SHIFT), INT_CONSTANT(ALL_MOUSE_EVENTS),
    INT_CONSTANT(REPORT_MOUSE_POSITION),
    {0},
};
// clang-format on

static Value add_keys(Thread *t, Value module) {
    for (int key = KEY_MIN; key < KEY_MAX; key++) {
        const char *name = ncurses.keyname(key);
        if (!name || strncmp(name, "KEY_", strlen("KEY_")) != 0) continue;
        // The library calls a function key KEY_F(1).
        char plain[sizeof "KEY_F63"];
        if (strchr(name, '(')) {
            (void)snprintf(plain, sizeof plain, "KEY_F%u", (unsigned)(key - KEY_F0) % 100);
            name = plain;
        }
        TRY(module_add(t, module, name, small_int(key)));
    }
    return VALUE_NONE;
}

static const StructField version_fields[] = {
    {"major", "The first number of the release."},
    {"minor", "The second number of the release."},
    {"patch", "The date of the latest patch."},
};
STRUCT_SEQUENCE_TYPE(ncurses_version_type, "curses.ncurses_version", "The version of ncurses that is in use.",
                     version_fields, 3, TYPE_NOT_INSTANTIABLE);

// From a text such as "ncurses 6.4.20221231".
static Value library_version(Thread *t) {
    char *rest = strpbrk(ncurses.curses_version(), "0123456789");
    Value parts[COUNT_OF(version_fields)];
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        parts[i] = small_int(strtol(rest + (*rest == '.'), &rest, DECIMAL_BASE));
    }
    return struct_sequence_from_owned(t, &ncurses_version_type, parts, COUNT_OF(parts));
}

static Value curses_populate(Thread *t, Value module) {
    TRY(shared_library_load(t, NCURSES_FILENAME, NCURSES_SYMBOLS(SYMBOL_NAME), &ncurses));
    TRY(module_add_exception(t, module, "_curses.error", &exception_type, &curses_error));
    TRY(module_add_type(t, module, &window_type));
    TRY(module_add_functions(t, module, color_functions));
    TRY(module_add_functions(t, module, input_functions));
    TRY(module_add_functions(t, module, terminfo_functions));
    TRY(module_add(t, module, "version", bytes_from_c(t, "2.2")));
    TRY(module_add(t, module, "__version__", bytes_from_c(t, "2.2")));
    TRY(module_add(t, module, "ncurses_version", library_version(t)));
    TRY(module_add_constants(t, module, curses_constants));
    return add_keys(t, module);
}

NATIVE_MODULE(_curses, .doc = "Windows of text on a terminal.", .functions = curses_functions,
              .populate = curses_populate);
