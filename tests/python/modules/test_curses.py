"""A process has one screen, so each test runs a program of its own, whose terminal is a pipe."""

import os
import textwrap

from support import only_imugi, run_python

PRELUDE = """
import curses, curses.panel, gc, io, locale, sys
locale.setlocale(locale.LC_ALL, "")
def show(*values):
    print(*values, file=sys.stderr)
def attempt(function, *arguments):
    try:
        show(function(*arguments))
    except Exception as error:
        show(f"{type(error).__name__}: {error}")
"""


def lines_shown(program, keys=""):
    environment = os.environ | {"TERM": "xterm-256color", "LC_ALL": "C.UTF-8", "LINES": "24", "COLUMNS": "80"}
    result = run_python("-c", PRELUDE + textwrap.dedent(program), input=keys, env=environment)
    assert result.returncode == 0, result.stderr
    return result.stderr.splitlines()


def test_nothing_is_used_before_it_is_set_up():
    assert lines_shown("""
        attempt(curses.tigetnum, "cols")
        attempt(curses.newwin, 1, 1)
        curses.initscr()
        attempt(curses.color_pair, 1)
    """) == [
        "error: must call (at least) setupterm() first",
        "error: must call initscr() first",
        "error: must call start_color() first",
    ]


def test_text_lands_where_it_is_put_and_attributes_do_not_linger():
    assert lines_shown("""
        screen = curses.initscr()
        screen.addstr(1, 2, "a한글", curses.A_BOLD)
        screen.addch("b")
        show(screen.getyx(), screen.instr(1, 2, 8).decode())
        show(screen.inch(1, 2) == ord("a") | curses.A_BOLD, screen.inch(1, 7) == ord("b"))
        screen.addstr(2, 0, "x" * 300)
        show(screen.getyx())
    """) == ["(1, 8) a한글b", "True True", "(5, 60)"]


def test_bad_arguments_are_refused():
    assert lines_shown("""
        screen = curses.initscr()
        attempt(screen.addstr)
        attempt(screen.addstr, 99, 0, "a")
        attempt(screen.addstr, "a\\0")
        attempt(screen.insch, "한")
        attempt(screen.move, 1)
        attempt(curses.newpad(5, 5).refresh)
    """) == [
        "TypeError: _curses.window.addstr requires 1 to 4 arguments",
        "error: addwstr() returned ERR",
        "ValueError: embedded null character",
        "OverflowError: byte doesn't fit in chtype",
        "TypeError: y,x",
        "error: refresh() for a pad requires 6 arguments",
    ]


def test_keys_are_read_as_codes_names_characters_and_lines():
    program = """
        screen = curses.initscr()
        screen.keypad(True)
        show(screen.getch(), screen.getkey(), screen.get_wch(), screen.getstr())
        attempt(screen.getkey)
    """
    assert lines_shown(program, "a\x1bOA한line\n") == ["97 KEY_UP 한 b'line'", "error: no input"]


def test_a_subwindow_outlives_the_name_of_its_parent():
    assert lines_shown("""
        curses.initscr()
        parent = curses.newwin(5, 10)
        parent.addstr(1, 1, "shared")
        child = parent.derwin(1, 1)
        del parent
        show(child.instr(0, 0, 6))
    """) == ["b'shared'"]


def test_a_saved_window_loads_again():
    assert lines_shown("""
        curses.initscr()
        window, file = curses.newwin(2, 6, 3, 4), io.BytesIO()
        window.addstr("saved")
        window.putwin(file)
        copy = curses.getwin(io.BytesIO(file.getvalue()))
        show(copy.getbegyx(), copy.instr(0, 0))
        attempt(curses.getwin, io.BytesIO(b"damaged"))
    """) == ["(3, 4) b'saved '", "error: curses function returned NULL"]


def test_color_pairs_are_kept_and_checked():
    assert lines_shown("""
        curses.initscr()
        curses.start_color()
        curses.init_pair(40000, 200, 3)
        show(curses.pair_content(40000), curses.pair_number(curses.color_pair(7) | curses.A_BOLD))
        attempt(curses.init_pair, 1, 256, 0)
    """) == ["(200, 3) 7", "ValueError: Color number is greater than COLORS-1 (255)."]


def test_capabilities_take_numbers_but_never_as_addresses():
    assert lines_shown("""
        curses.setupterm()
        show(curses.tparm(curses.tigetstr("cup"), 2, 3), curses.tigetstr("cols"))
        attempt(curses.tparm, b"%p1%s", 1)
    """) == ["b'\\x1b[3;4H' None", "error: tparm() returned NULL"]


def test_panels_stack_and_leave_the_deck_when_dropped():
    assert lines_shown("""
        curses.initscr()
        low, high = (curses.panel.new_panel(curses.newwin(2, 2)) for _ in range(2))
        show(low.above() is high, high.above())
        high.bottom()
        show(curses.panel.top_panel() is low)
        del low
        show(curses.panel.top_panel() is high)
    """) == ["True None", "True", "True"]


@only_imugi
def test_a_panel_in_a_cycle_is_collected():
    assert lines_shown("""
        curses.initscr()
        panel = curses.panel.new_panel(curses.newwin(2, 2))
        panel.set_userptr([panel])
        del panel
        gc.collect()
        show(curses.panel.top_panel())
    """) == ["None"]


def test_lines_and_borders_stay_inside_a_window_of_one_column():
    assert lines_shown("""
        curses.initscr()
        window = curses.newwin(3, 1)
        window.border(*"lrtb1234")
        window.hline(1, 0, "-", -7)
        show([window.instr(y, 0) for y in range(3)])
    """) == ["[b'2', b'r', b'4']"]
