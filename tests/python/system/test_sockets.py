import fcntl
import os
import select
import selectors
import socket
import termios

from support import raises


def test_connection_over_loopback_carries_bytes_and_addresses():
    with socket.create_server(("127.0.0.1", 0)) as server, socket.create_connection(server.getsockname(), 5) as client:
        connection, address = server.accept()
        with connection, connection.makefile("rb") as stream:
            client.sendall(b"line\n")
            assert (stream.readline(), address) == (b"line\n", client.getsockname())


def test_silent_peer_times_out_or_would_block():
    first, second = socket.socketpair()
    with first, second:
        first.settimeout(0.01)
        with raises(TimeoutError, "timed out"):
            first.recv(1)
        first.setblocking(False)
        with raises(BlockingIOError):
            first.recv(1)


def test_timeout_holds_after_a_duplicate_is_made_to_block():
    first, second = socket.socketpair()
    with first, second, socket.create_server(("127.0.0.1", 0)) as server:
        for end in (first, server):
            end.settimeout(0.01)
            with end.dup() as duplicate:
                duplicate.setblocking(True)
        for wait in (lambda: first.recv(1), lambda: first.recvmsg(1), server.accept):
            with raises(TimeoutError, "timed out"):
                wait()


def test_datagram_tells_its_sender():
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as end:
        end.bind("우편함")
        end.sendto(b"letter", "우편함")
        assert end.recvfrom(3) == (b"let", "우편함")


def test_descriptor_travels_as_ancillary_data():
    source, sink = os.pipe()
    first, second = socket.socketpair()
    with first, second:
        socket.send_fds(first, [b"pipe"], [sink])
        message, [received], _, _ = socket.recv_fds(second, 9, 1)
    os.write(received, message)
    assert os.read(source, 9) == b"pipe"


def test_bad_addresses_are_refused():
    with socket.socket() as end:
        with raises(OverflowError, "bind(): port must be 0-65535."):
            end.bind(("127.0.0.1", 65536))
        with raises(TypeError, "bind(): AF_INET address must be tuple, not str"):
            end.bind("127.0.0.1")
    with raises(socket.gaierror):
        socket.getaddrinfo("not a number", 80, flags=socket.AI_NUMERICHOST)


def test_every_selector_sees_what_is_ready():
    for kind in (selectors.SelectSelector, selectors.PollSelector, selectors.EpollSelector):
        source, sink = os.pipe()
        with kind() as selector:
            key = selector.register(source, selectors.EVENT_READ)
            assert selector.select(0.001) == []
            os.write(sink, b"x")
            assert selector.select() == [(key, selectors.EVENT_READ)]
    with raises(ValueError, "filedescriptor out of range in select()"):
        select.select([10**6], [], [])


def test_lock_keeps_another_opening_out():
    with open("locked", "w") as first, open("locked") as second:
        fcntl.flock(first, fcntl.LOCK_EX)
        with raises(BlockingIOError):
            fcntl.flock(second, fcntl.LOCK_SH | fcntl.LOCK_NB)


def test_terminal_keeps_its_settings():
    controller, terminal = os.openpty()
    settings = termios.tcgetattr(terminal)
    settings[3] &= ~termios.ECHO
    termios.tcsetattr(terminal, termios.TCSANOW, settings)
    termios.tcsetwinsize(controller, (30, 100))
    assert termios.tcgetattr(terminal) == settings
    assert os.get_terminal_size(terminal) == (100, 30)


def test_a_control_argument_with_an_index_and_a_buffer_is_a_buffer():
    class Count(bytes):
        def __index__(self):
            raise TypeError("not a scalar")

    reader, writer = os.pipe()
    with open(reader, "rb") as source, open(writer, "wb", 0) as sink:
        sink.write(b"abc")
        assert fcntl.ioctl(source, termios.FIONREAD, Count(4)) == b"\3\0\0\0"


def test_udp_lite_has_its_protocol_and_options():
    assert (socket.IPPROTO_UDPLITE, socket.UDPLITE_SEND_CSCOV, socket.UDPLITE_RECV_CSCOV) == (136, 10, 11)
