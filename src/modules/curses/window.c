// The window type: its life, its place on the screen and its options. Its cells are drawing.c's and input.c's.
#include <langinfo.h>
#include <stdlib.h>

#include "modules/curses/library.h"
#include "object/codec.h"
#include "object/heap.h"
#include "object/name.h"

static void delete_handle(WINDOW *handle) {
    if (handle != *ncurses.stdscr) ncurses.delwin(handle);
}

Value window_new(Thread *t, WINDOW *handle, Value parent) {
    if (!handle) return raise_error(t, curses_error, "curses function returned NULL");
    OWNED Value self = object_new(t, &window_type, 0);
    if (is_error(self)) {
        delete_handle(handle);
        return VALUE_ERROR;
    }
    Window *window = AS(Window, self);
    window->handle = handle;
    window->parent = retain(parent);
    window->encoding =
        is_empty(parent) ? TRY(str_from_c(t, nl_langinfo(CODESET))) : retain(AS(Window, parent)->encoding);
    return take(&self);
}

static void window_destroy(Object *self) { delete_handle(((Window *)self)->handle); }

static Value window_get_encoding(Thread *t, Value self) { return retain(AS(Window, self)->encoding); }

static Value window_set_encoding(Thread *t, Value self, Value value) {
    if (is_empty(value)) return raise_error(t, &type_error_type, "encoding may not be deleted");
    if (!is_str(value)) return raise_error(t, &type_error_type, "setting encoding to a non-string");
    OWNED Value name = TRY(str_to_ascii(t, value, NULL));
    replace(&AS(Window, self)->encoding, TRY(str_from_c(t, bytes_data(name))));
    return VALUE_NONE;
}

// Methods that are one call of ncurses

#define METHOD(name) static Value window_##name(Thread *t, Value self, const Arg *args)
#define ON_WINDOW(function, ...) ncurses.function(handle_of(self), ##__VA_ARGS__)
#define CHECKED(name, function, ...) \
    METHOD(name) { return check_status(t, ON_WINDOW(function, ##__VA_ARGS__), #function); }
#define UNCHECKED(name, function, ...)      \
    METHOD(name) {                          \
        ON_WINDOW(function, ##__VA_ARGS__); \
        return VALUE_NONE;                  \
    }
#define COORDINATES(name, y, x) \
    METHOD(name) { return pair_of(t, ON_WINDOW(y), ON_WINDOW(x)); }

// The oldest methods answer a wrong number of arguments with a hint of the right ones.
static Value parse_hinted(Thread *t, const Arguments *given, size_t count, const char *hint, int *results) {
    if (given->count != count) return raise_error(t, &type_error_type, "%s", hint);
    return ints_from(t, given->values, count, results);
}

#define HINTED(name, count, hint, result)                         \
    METHOD(name) {                                                \
        int numbers[count];                                       \
        TRY(parse_hinted(t, args[0].rest, count, hint, numbers)); \
        return result;                                            \
    }
#define OPTION(name) HINTED(name, 1, "True(1) or False(0)", check_status(t, ON_WINDOW(name, numbers[0]), #name))
#define SURE_OPTION(name, function, hint) HINTED(name, 1, hint, (ON_WINDOW(function, numbers[0]), VALUE_NONE))
#define TWO_NUMBERS(name, function, hint) \
    HINTED(name, 2, hint, check_status(t, ON_WINDOW(function, numbers[0], numbers[1]), #function))

CHECKED(attroff, wattroff, (int)args[0].index)
CHECKED(attron, wattron, (int)args[0].index)
CHECKED(attrset, wattrset, (int)args[0].index)
CHECKED(redrawwin, redrawwin)
CHECKED(touchwin, touchwin)
CHECKED(untouchwin, untouchwin)
CHECKED(setscrreg, wsetscrreg, args[0].integer, args[1].integer)
CHECKED(redrawln, wredrawln, args[0].integer, args[1].integer)
UNCHECKED(clear, wclear)
UNCHECKED(clrtobot, wclrtobot)
UNCHECKED(clrtoeol, wclrtoeol)
UNCHECKED(cursyncup, wcursyncup)
UNCHECKED(deleteln, wdeleteln)
UNCHECKED(erase, werase)
UNCHECKED(insertln, winsertln)
UNCHECKED(standend, wstandend)
UNCHECKED(standout, wstandout)
UNCHECKED(syncdown, wsyncdown)
UNCHECKED(syncup, wsyncup)
COORDINATES(getbegyx, getbegy, getbegx)
COORDINATES(getmaxyx, getmaxy, getmaxx)
COORDINATES(getparyx, getpary, getparx)
COORDINATES(getyx, getcury, getcurx)
OPTION(clearok)
OPTION(idlok)
OPTION(keypad)
OPTION(leaveok)
OPTION(nodelay)
OPTION(notimeout)
OPTION(scrollok)
OPTION(syncok)
SURE_OPTION(idcok, idcok, "True(1) or False(0)")
SURE_OPTION(immedok, immedok, "True(1) or False(0)")
SURE_OPTION(timeout, wtimeout, "delay")
TWO_NUMBERS(move, wmove, "y,x")
TWO_NUMBERS(mvderwin, mvderwin, "y,x")
TWO_NUMBERS(mvwin, mvwin, "y,x")
TWO_NUMBERS(resize, wresize, "lines,columns")
HINTED(insdelln, 1, "nlines", check_status(t, ON_WINDOW(winsdelln, numbers[0]), "winsdelln"))

METHOD(enclose) { return bool_from(ON_WINDOW(wenclose, args[0].integer, args[1].integer)); }
METHOD(getbkgd) { return small_int(ON_WINDOW(getbkgd)); }
METHOD(is_wintouched) { return bool_from(ON_WINDOW(is_wintouched)); }

METHOD(is_linetouched) {
    int line = args[0].integer;
    if (line < 0 || line > ON_WINDOW(getmaxy)) {
        return raise_error(t, &type_error_type, "is_linetouched: line number outside of boundaries");
    }
    return bool_from(ON_WINDOW(is_linetouched, line));
}

METHOD(scroll) {
    int lines = 1;
    TRY(check_count(t, args[0].rest->count <= 1, "_curses.window.scroll", 0, 1));
    TRY(ints_from(t, args[0].rest->values, args[0].rest->count, &lines));
    return check_status(t, ON_WINDOW(wscrl, lines), "scroll");
}

METHOD(touchline) {
    const Arguments *given = args[0].rest;
    TRY(check_count(t, given->count == 2 || given->count == 3, "_curses.window.touchline", 2, 3));
    int lines[2];
    TRY(ints_from(t, given->values, 2, lines));
    bool is_changed = given->count == 2 || TRY_TEST(truth_of(t, given->values[2]));
    return check_status(t, ON_WINDOW(wtouchln, lines[0], lines[1], is_changed), "touchline");
}

// Subwindows

static Value make_child(Thread *t, Value self, const Arguments *given, const char *method,
                        WINDOW *(*make)(WINDOW *, int, int, int, int)) {
    enum { LINE_COUNT, COLUMN_COUNT, TOP, LEFT, PART_COUNT };
    TRY(check_count(t, given->count == 2 || given->count == PART_COUNT, method, 2, PART_COUNT));
    int area[PART_COUNT] = {0};
    TRY(ints_from(t, given->values, given->count, area + PART_COUNT - given->count));
    return window_new(t, make(handle_of(self), area[LINE_COUNT], area[COLUMN_COUNT], area[TOP], area[LEFT]), self);
}

METHOD(derwin) { return make_child(t, self, args[0].rest, "_curses.window.derwin", ncurses.derwin); }

METHOD(subwin) {
    return make_child(t, self, args[0].rest, "_curses.window.subwin",
                      ON_WINDOW(is_pad) ? ncurses.subpad : ncurses.subwin);
}

// Copying

// A corner in the source, and the two that bound the copy in the destination.
enum { FROM_TOP, FROM_LEFT, TO_TOP, TO_LEFT, TO_BOTTOM, TO_RIGHT, REGION_COUNT };
#define REGION(r) (r)[FROM_TOP], (r)[FROM_LEFT], (r)[TO_TOP], (r)[TO_LEFT], (r)[TO_BOTTOM], (r)[TO_RIGHT]

static Value copy_cells(Thread *t, Value self, const Arguments *given, const char *method, bool skips_blanks) {
    TRY(check_count(t, given->count == 1 || given->count == 1 + REGION_COUNT, method, 1, 1 + REGION_COUNT));
    const char *name = strrchr(method, '.') + 1;
    Value target = given->values[0];
    if (!has_type(target, &window_type)) {
        return raise_error(t, &type_error_type, "%s() argument 1 must be _curses.window, not %T", name, target);
    }
    if (given->count == 1) {
        return check_status(t, (skips_blanks ? ncurses.overlay : ncurses.overwrite)(handle_of(self), handle_of(target)),
                            name);
    }
    int region[REGION_COUNT];
    TRY(ints_from(t, given->values + 1, REGION_COUNT, region));
    return check_status(t, ON_WINDOW(copywin, handle_of(target), REGION(region), skips_blanks), "copywin");
}

METHOD(overlay) { return copy_cells(t, self, args[0].rest, "_curses.window.overlay", true); }
METHOD(overwrite) { return copy_cells(t, self, args[0].rest, "_curses.window.overwrite", false); }

// Copies the window to the next picture of the screen, and if `is_shown`, that picture to the terminal.
static Value present(Thread *t, Value self, const Arguments *given, bool is_shown) {
    const char *method = is_shown ? "_curses.window.refresh" : "_curses.window.noutrefresh";
    TRY(check_count(t, given->count == 0 || given->count == REGION_COUNT, method, 0, REGION_COUNT));
    int region[REGION_COUNT];
    TRY(ints_from(t, given->values, given->count, region));
    if (!ON_WINDOW(is_pad)) {
        if (given->count > 0) {
            return raise_error(t, &type_error_type, "%s() takes no arguments (6 given)", strrchr(method, '.') + 1);
        }
        if (!is_shown) return check_status(t, ON_WINDOW(wnoutrefresh), "wnoutrefresh");
        return check_status(t, WITHOUT_LOCK(t, ON_WINDOW(wrefresh)), "prefresh");
    }
    if (given->count == 0) {
        return raise_error(t, curses_error, "%s for a pad requires 6 arguments",
                           is_shown ? "refresh()" : "noutrefresh() called");
    }
    if (!is_shown) return check_status(t, ON_WINDOW(pnoutrefresh, REGION(region)), "pnoutrefresh");
    return check_status(t, WITHOUT_LOCK(t, ON_WINDOW(prefresh, REGION(region))), "prefresh");
}

METHOD(refresh) { return present(t, self, args[0].rest, true); }
METHOD(noutrefresh) { return present(t, self, args[0].rest, false); }

METHOD(putwin) {
    char *image = NULL;
    size_t size = 0;
    FILE *stream = TRY_ALLOCATE(t, open_memstream(&image, &size));
    int status = ON_WINDOW(putwin, stream);
    OWNED Value data = fclose(stream) == 0 ? bytes_from(t, image, size) : raise_memory_error(t);
    free(image);
    TRY(data);
    TRY(check_status(t, status, "putwin"));
    return CALL_METHOD(t, args[0].value, NAME(write), data);
}

// A method that counts its own arguments. Since no signature describes them, its documentation starts with their form.
#define GROUPED(name, form, doc) \
    { #name "($self, /, *args: grouped)", window_##name, #name "(" form ")\n\n" doc }

static const Method window_methods[] = {
    GROUPED(addch, "[y, x,] ch[, attr]", "Write a character over what is there."),
    GROUPED(addnstr, "[y, x,] str, n[, attr]", "Write at most n characters over what is there."),
    GROUPED(addstr, "[y, x,] str[, attr]", "Write text over what is there."),
    {"attroff($self, attr: index, /)", window_attroff, "Stop giving these attributes to what is written."},
    {"attron($self, attr: index, /)", window_attron, "Give these attributes too to what is written."},
    {"attrset($self, attr: index, /)", window_attrset, "Give just these attributes to what is written."},
    {"bkgd($self, ch, attr=0, /)", window_bkgd, "Set the background, and apply it to every cell."},
    {"bkgdset($self, ch, attr=0, /)", window_bkgdset, "Set the background of what is written from now on."},
    {"border($self, ls=0, rs=0, ts=0, bs=0, tl=0, tr=0, bl=0, br=0, /)", window_border,
     "Draw the four sides and four corners; 0 stands for the usual line."},
    GROUPED(box, "[verch, horch]", "Draw a border with the usual corners."),
    GROUPED(chgat, "[y, x,] [n,] attr", "Restyle n cells, or the rest of the line."),
    {"clear($self, /)", window_clear, "Erase the window, and repaint the whole screen at the next refresh."},
    GROUPED(clearok, "flag", "Choose whether the next refresh repaints the whole screen."),
    {"clrtobot($self, /)", window_clrtobot, "Erase from the cursor to the end of the window."},
    {"clrtoeol($self, /)", window_clrtoeol, "Erase from the cursor to the end of the line."},
    {"cursyncup($self, /)", window_cursyncup, "Move each ancestor's cursor to where this window's is."},
    GROUPED(delch, "[y, x]", "Delete a character, and close the gap."),
    {"deleteln($self, /)", window_deleteln, "Delete the cursor's line, and close the gap."},
    GROUPED(derwin, "[nlines, ncols,] begin_y, begin_x", "Make a subwindow, placed relative to this window."),
    {"echochar($self, ch, attr=0, /)", window_echochar, "Write a character and refresh."},
    {"enclose($self, y: int, x: int, /)", window_enclose, "Tell whether the window covers this place on the screen."},
    {"erase($self, /)", window_erase, "Fill the window with its background."},
    GROUPED(get_wch, "[y, x]", "Read a character as a str, or a special key as an int."),
    {"getbegyx($self, /)", window_getbegyx, "Return the place of the top left corner on the screen."},
    {"getbkgd($self, /)", window_getbkgd, "Return the background's character and attributes."},
    GROUPED(getch, "[y, x]", "Read a key's code, or -1 if there is none."),
    GROUPED(getkey, "[y, x]", "Read a key as a character or as its name."),
    {"getmaxyx($self, /)", window_getmaxyx, "Return the height and width."},
    {"getparyx($self, /)", window_getparyx, "Return the place within the parent, or (-1, -1)."},
    GROUPED(getstr, "[y, x,] [n]", "Read a line of at most n bytes, which the user can edit."),
    {"getyx($self, /)", window_getyx, "Return the place of the cursor."},
    GROUPED(hline, "[y, x,] ch, n[, attr]", "Draw a line of n cells to the right."),
    GROUPED(idcok, "flag", "Choose whether the terminal may be asked to insert and delete characters."),
    GROUPED(idlok, "flag", "Choose whether the terminal may be asked to insert and delete lines."),
    GROUPED(immedok, "flag", "Choose whether every change refreshes the window."),
    GROUPED(inch, "[y, x]", "Return a cell's character and attributes."),
    GROUPED(insch, "[y, x,] ch[, attr]", "Insert a character, pushing the line to the right."),
    GROUPED(insdelln, "nlines", "Insert lines above the cursor's, or delete lines if the number is negative."),
    {"insertln($self, /)", window_insertln, "Insert a blank line above the cursor's."},
    GROUPED(insnstr, "[y, x,] str, n[, attr]", "Insert at most n characters, pushing the line to the right."),
    GROUPED(insstr, "[y, x,] str[, attr]", "Insert text, pushing the line to the right."),
    GROUPED(instr, "[y, x,] [n]", "Return at most n bytes of what the rest of the line shows."),
    {"is_linetouched($self, line: int, /)", window_is_linetouched, "Tell whether the line awaits a refresh."},
    {"is_wintouched($self, /)", window_is_wintouched, "Tell whether any line awaits a refresh."},
    GROUPED(keypad, "flag", "Choose whether escape sequences are read as special keys."),
    GROUPED(leaveok, "flag", "Choose whether a refresh may leave the cursor anywhere."),
    GROUPED(move, "y, x", "Move the cursor."),
    GROUPED(mvderwin, "y, x", "Show another part of the parent in this subwindow."),
    GROUPED(mvwin, "y, x", "Move the window on the screen."),
    GROUPED(nodelay, "flag", "Choose whether reading a key gives up at once."),
    GROUPED(notimeout, "flag", "Choose whether the rest of an escape sequence is awaited for ever."),
    GROUPED(noutrefresh, "[pminrow, pmincol, sminrow, smincol, smaxrow, smaxcol]",
            "Prepare the window, or a region of a pad, for the next doupdate()."),
    GROUPED(overlay, "destwin[, sminrow, smincol, dminrow, dmincol, dmaxrow, dmaxcol]",
            "Copy all but the blanks to another window."),
    GROUPED(overwrite, "destwin[, sminrow, smincol, dminrow, dmincol, dmaxrow, dmaxcol]",
            "Copy the cells to another window."),
    {"putwin($self, file, /)", window_putwin, "Save the window in a binary file, for getwin()."},
    {"redrawln($self, beg: int, num: int, /)", window_redrawln, "Repaint these lines at the next refresh."},
    {"redrawwin($self, /)", window_redrawwin, "Repaint the window at the next refresh."},
    GROUPED(refresh, "[pminrow, pmincol, sminrow, smincol, smaxrow, smaxcol]",
            "Show the window, or a region of a pad, on the terminal."),
    GROUPED(resize, "nlines, ncols", "Change the height and width."),
    GROUPED(scroll, "[lines]", "Move the scrolling region's text up."),
    GROUPED(scrollok, "flag", "Choose whether writing past the bottom scrolls."),
    {"setscrreg($self, top: int, bottom: int, /)", window_setscrreg, "Choose the lines that scroll."},
    {"standend($self, /)", window_standend, "Write with no attributes."},
    {"standout($self, /)", window_standout, "Write with A_STANDOUT."},
    {"subpad($self, /, *args: grouped)", window_subwin, "The same as subwin()."},
    GROUPED(subwin, "[nlines, ncols,] begin_y, begin_x", "Make a subwindow, placed relative to the screen."),
    {"syncdown($self, /)", window_syncdown, "Mark as changed whatever has changed in an ancestor."},
    GROUPED(syncok, "flag", "Choose whether every change calls syncup()."),
    {"syncup($self, /)", window_syncup, "Mark as changed in the ancestors whatever has changed here."},
    GROUPED(timeout, "delay", "Choose how many milliseconds to wait for a key; a negative number is for ever."),
    GROUPED(touchline, "start, count[, changed]", "Mark lines as changed, or as unchanged."),
    {"touchwin($self, /)", window_touchwin, "Mark every line as changed."},
    {"untouchwin($self, /)", window_untouchwin, "Mark every line as unchanged."},
    GROUPED(vline, "[y, x,] ch, n[, attr]", "Draw a line of n cells downward."),
    {0},
};

static const Getter window_getters[] = {
    {"encoding", window_get_encoding, window_set_encoding, "How a character is encoded where a byte is needed."},
    {0},
};

static TypeTable window_table = {.fields = FIELDS(Window, parent, encoding),
                                 .destroy = window_destroy,
                                 .methods = window_methods,
                                 .getters = window_getters};
STATIC_TYPE(window_type, .name = "_curses.window", .basic_size = sizeof(Window), .flags = TYPE_NOT_INSTANTIABLE,
            .doc = "A rectangle of cells, with a cursor.", .table = &window_table);
