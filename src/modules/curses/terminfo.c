// The description of the terminal, which a program can consult without taking over the screen.
#include "modules/curses/library.h"
#include "modules/posix/path.h"
#include "object/buffer_view.h"
#include "object/name.h"

// Last, since it defines a macro for every capability.
#include <term.h>

static struct { SYMBOL_FIELD(setupterm) } terminfo;

static Value curses_setupterm(Thread *t, Value module, const Arg *args) {
    int descriptor = args[1].integer, reason;
    if (descriptor == -1) {
        OWNED Value output = retain(sys_find(NAME(stdout)));
        if (!is_given(output)) return raise_error(t, curses_error, "lost sys.stdout");
        TRY(descriptor_of(t, output, &descriptor));
    }
    if (curses_stage >= STAGE_TERMINAL) return VALUE_NONE;
    TRY(shared_library_load(t, NCURSES_FILENAME, SYMBOL_NAME(setupterm), &terminfo));
    if (terminfo.setupterm(args[0].text, descriptor, &reason) == ERR) {
        const char *trouble = reason == 0 ? "could not find terminal" : "could not find terminfo database";
        return raise_error(t, curses_error, "setupterm: %s", reason > 0 ? "unknown error" : trouble);
    }
    curses_stage = STAGE_TERMINAL;
    return VALUE_NONE;
}

static Value curses_tigetflag(Thread *t, Value module, const Arg *args) {
    TRY(require_stage(t, STAGE_TERMINAL));
    return small_int(ncurses.tigetflag(args[0].text));
}

static Value curses_tigetnum(Thread *t, Value module, const Arg *args) {
    TRY(require_stage(t, STAGE_TERMINAL));
    return small_int(ncurses.tigetnum(args[0].text));
}

static Value curses_tigetstr(Thread *t, Value module, const Arg *args) {
    TRY(require_stage(t, STAGE_TERMINAL));
    const char *text = ncurses.tigetstr(args[0].text);
    // -1 says that the capability is of another kind.
    return !text || (intptr_t)text == -1 ? VALUE_NONE : bytes_from_c(t, text);
}

// A bytes that can serve as a C string.
static Value terminated(Thread *t, const BufferView *view) {
    if (memchr(view->data, 0, view->length)) return raise_error(t, &value_error_type, "embedded null byte");
    return bytes_from(t, view->data, view->length);
}

// Whether tparm would take one of its numbers for the address of a string.
static bool wants_string(const char *format) {
    while ((format = strchr(format, '%'))) {
        format += 1 + strspn(format + 1, ":-+# .0123456789");
        if (*format == 's' || *format == 'l') return true;
        if (*format) format++;
    }
    return false;
}

static Value curses_tparm(Thread *t, Value module, const Arg *args) {
    OWNED Value format = TRY(terminated(t, args[0].buffer));
    TRY(require_stage(t, STAGE_TERMINAL));
#define NUMBER(position) ((long)args[position].integer)
    const char *text = wants_string(bytes_data(format))
                           ? NULL
                           : ncurses.tparm(bytes_data(format), NUMBER(1), NUMBER(2), NUMBER(3), NUMBER(4), NUMBER(5),
                                           NUMBER(6), NUMBER(7), NUMBER(8), NUMBER(9));
    return text ? bytes_from_c(t, text) : raise_error(t, curses_error, "tparm() returned NULL");
}

static Value curses_putp(Thread *t, Value module, const Arg *args) {
    OWNED Value text = TRY(terminated(t, args[0].buffer));
    return check_status(t, ncurses.putp(bytes_data(text)), "putp");
}

const Method terminfo_functions[] = {
    {"setupterm(term: utf8 | None = None, fd: int = -1)", curses_setupterm,
     "Load the description of a terminal: by default that of $TERM, on sys.stdout."},
    {"tigetflag(capname: utf8, /)", curses_tigetflag, "Return a Boolean capability, or -1 if it is of another kind."},
    {"tigetnum(capname: utf8, /)", curses_tigetnum,
     "Return a numeric capability: -1 if absent, -2 if of another kind."},
    {"tigetstr(capname: utf8, /)", curses_tigetstr, "Return a string capability, or None."},
    {"tparm(str: buffer, i1: int = 0, i2: int = 0, i3: int = 0, i4: int = 0, i5: int = 0, i6: int = 0, i7: int = 0, "
     "i8: int = 0, i9: int = 0, /)",
     curses_tparm, "Fill numbers into a string capability."},
    {"putp(string: buffer, /)", curses_putp, "Send a string capability to standard output."},
    {0},
};
