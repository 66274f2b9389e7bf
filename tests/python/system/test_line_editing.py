import os
import pty
import select
import sys
import termios

CURSOR_UP = b"\x1b[A"
START_OF_LINE = b"\x01"


def read_until(terminal, wanted):
    shown = b""
    while wanted not in shown:
        assert select.select([terminal], [], [], 60)[0], shown
        shown += os.read(terminal, 1000)
    return shown


def test_a_line_wraps_at_the_new_width_of_a_window():
    child, terminal = pty.fork()
    if child == 0:
        termios.tcsetwinsize(0, (24, 80))
        program = "import readline; input('first>'); input('second>')"
        os.execve(sys.executable, [sys.executable, "-c", program], {"TERM": "xterm"})
    try:
        read_until(terminal, b"first>")
        termios.tcsetwinsize(terminal, (24, 20))
        os.write(terminal, b"\r")
        read_until(terminal, b"second>")
        os.write(terminal, b"x" * 20 + b"!")
        read_until(terminal, b"!")
        os.write(terminal, START_OF_LINE + b"#")
        assert CURSOR_UP in read_until(terminal, b"#")
    finally:
        os.close(terminal)
        os.waitpid(child, 0)
