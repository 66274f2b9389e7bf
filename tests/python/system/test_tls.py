import os
import socket
import ssl
import struct
import subprocess
import threading
import warnings
from concurrent.futures import ThreadPoolExecutor

from support import only_imugi, raises, run_python

MAKE_CERTIFICATE = (
    "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -days 2 -subj /CN=Imugi -passout pass:secret"
    " -addext subjectAltName=DNS:imugi.test,IP:127.0.0.1 -keyout key.pem -out certificate.pem"
)
subprocess.run(MAKE_CERTIFICATE.split(), check=True, capture_output=True)
CERTIFICATE, KEY = os.path.abspath("certificate.pem"), os.path.abspath("key.pem")


def contexts(trusted=CERTIFICATE):
    server = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    server.load_cert_chain(CERTIFICATE, KEY, lambda: "secret")
    return ssl.create_default_context(cafile=trusted), server


def shake_hands(client_context, server_context, name="imugi.test"):
    upstream, downstream = ssl.MemoryBIO(), ssl.MemoryBIO()
    client = client_context.wrap_bio(downstream, upstream, server_hostname=name)
    server = server_context.wrap_bio(upstream, downstream, server_side=True)
    for end in (client, server) * 3:
        try:
            end.do_handshake()
        except ssl.SSLWantReadError:
            pass
    return client, server


def test_trusted_server_is_described_and_heard():
    client, server = shake_hands(*contexts())
    server.write(b"hello")
    assert client.read() == b"hello"
    assert client.getpeercert()["subject"] == ((("commonName", "Imugi"),),)
    assert client.getpeercert()["subjectAltName"] == (("DNS", "imugi.test"), ("IP Address", "127.0.0.1"))


def test_reset_reads_as_the_end():
    client_context, server_context = contexts()

    def serve():
        with server_context.wrap_socket(listener.accept()[0], server_side=True) as server:
            server.recv(1)
            server.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", True, 0))

    with socket.create_server(("127.0.0.1", 0)) as listener:
        thread = threading.Thread(target=serve)
        thread.start()
        plain = socket.create_connection(listener.getsockname())
        with client_context.wrap_socket(plain, server_hostname="imugi.test") as client:
            client.send(b"x")
            thread.join()
            assert client.recv(1) == b""


def test_unknown_authority_is_refused_by_default():
    with raises(ssl.SSLCertVerificationError) as caught:
        shake_hands(*contexts(trusted=None))
    assert (caught.value.library, caught.value.reason) == ("SSL", "CERTIFICATE_VERIFY_FAILED")


def test_other_name_or_address_is_refused():
    for name, kind in [("other.test", "Hostname"), ("127.0.0.2", "IP address")]:
        with raises(ssl.SSLCertVerificationError) as caught:
            shake_hands(*contexts(), name)
        assert caught.value.verify_message == f"{kind} mismatch, certificate is not valid for '{name}'."


def test_server_learns_the_name_and_chooses_the_protocol():
    client_context, server_context = contexts()
    names = []
    server_context.sni_callback = lambda connection, name, context: names.append(name)
    client_context.set_alpn_protocols(["http/1.1", "h2"])
    server_context.set_alpn_protocols(["h3", "h2", "http/1.1"])
    client, _ = shake_hands(client_context, server_context)
    assert (names, client.selected_alpn_protocol()) == (["imugi.test"], "h2")


def test_wrong_password_is_an_error():
    with raises(ssl.SSLError):
        ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER).load_cert_chain(CERTIFICATE, KEY, "wrong")


def test_socket_times_out_then_carries_data_and_unwraps():
    client_context, server_context = contexts()
    near, far = socket.socketpair()

    def echo():
        with server_context.wrap_socket(far, server_side=True) as server:
            server.sendall(server.recv(9))
            server.unwrap()

    thread = threading.Thread(target=echo)
    thread.start()
    with client_context.wrap_socket(near, server_hostname="imugi.test") as client:
        client.settimeout(0.01)
        with raises(TimeoutError, "The read operation timed out"):
            client.recv(1)
        client.settimeout(None)
        client.sendall(b"echo")
        assert (client.recv(9), client.recv(9)) == (b"echo", b"")
        client.unwrap()
    thread.join()


def test_one_write_takes_more_than_one_record():
    client, _ = shake_hands(*contexts())
    assert client.write(bytes(100_000)) == 100_000


def test_reading_key_exchange_parameters_is_audited():
    program = """if True:
        import ssl, sys
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        sys.addaudithook(lambda event, details: event == "open" and sys.exit(str(details)))
        context.load_dh_params("parameters.pem")"""
    assert run_python("-c", program).stderr == "('parameters.pem', 'rb', 0)\n"


def connect(timeout, is_watched=False):
    client_context, server_context = contexts()
    # A newer OpenSSL reports records only if it had a callback when the connection began.
    if is_watched:
        client_context._msg_callback = lambda *message: None
    near, far = socket.socketpair()
    server = server_context.wrap_socket(near, server_side=True, do_handshake_on_connect=False)
    client = client_context.wrap_socket(far, server_hostname="imugi.test", do_handshake_on_connect=False)
    with ThreadPoolExecutor() as pool:
        pool.submit(server.do_handshake)
        client.do_handshake()
    server.sendall(b"after the tickets")
    assert client.recv(100) == b"after the tickets"
    server.settimeout(timeout)
    client.settimeout(timeout)
    return client, server


@only_imugi
def test_threads_that_share_a_socket_take_turns_to_write_and_to_read():
    client, server = connect(None)
    sizes = []

    def start(*functions):
        threads = [threading.Thread(target=function) for function in functions]
        for thread in threads:
            thread.start()
        return threads

    def write():
        for _ in range(100):
            server.sendall(bytes(20_000))

    def read():
        for _ in range(2000):
            sizes.append(len(client.recv(500)))

    with server, client:
        writers = start(write, write)
        for thread in start(read, read):
            thread.join()
        while (total := sum(sizes)) < 4_000_000:
            sizes[:] = [total, len(client.recv(20_000))]
            assert sizes[1] > 0
        for thread in writers:
            thread.join()
    assert total == 4_000_000


@only_imugi
def test_a_socket_that_must_not_block_does_not_wait_for_another_threads_turn():
    client, server = connect(0, is_watched=True)
    is_inside, may_go_on = threading.Event(), threading.Event()
    client.context._msg_callback = lambda *message: is_inside.set() or may_go_on.wait(60)
    with client, server, ThreadPoolExecutor() as pool:
        server.sendall(b"first")
        reading = pool.submit(client.recv, 10)
        try:
            assert is_inside.wait(20)
            with raises(ssl.SSLWantReadError):
                client.recv(10)
        finally:
            may_go_on.set()
        assert reading.result() == b"first"


@only_imugi
def test_one_thread_reads_while_another_writes():
    def repeat(step):
        done = 0
        while done < 300_000:
            count = step()
            assert count > 0
            done += count

    for timeout in (None, 20):
        client, server = connect(timeout)
        with client, server, ThreadPoolExecutor() as pool:
            writing = pool.submit(repeat, lambda: client.send(bytes(100)))
            echoing = pool.submit(repeat, lambda: server.send(server.recv(1000)))
            repeat(lambda: len(client.recv(1000)))
            assert writing.result() is echoing.result() is None


@only_imugi
def test_unwrapping_ends_another_threads_read():
    def read(connection, has_begun):
        has_begun.set()
        return connection.read(10)

    for timeout in (None, 20):
        client, server = connect(timeout)
        with client, server, ThreadPoolExecutor() as pool:
            # The connection itself, since a late reader would find the socket unwrapped.
            reading = pool.submit(read, client._sslobj, has_begun := threading.Event())
            has_begun.wait()
            unwrapping = pool.submit(client.unwrap)
            assert server.recv(10) == b""
            server.unwrap()
            assert unwrapping.result() is client
            assert isinstance(reading.exception(), ssl.SSLZeroReturnError)


def test_a_forked_child_does_not_wait_for_a_reader_that_it_lacks():
    client, server = connect(20, is_watched=True)
    with client, server, ThreadPoolExecutor() as pool, warnings.catch_warnings(action="ignore"):
        is_inside, may_go_on = threading.Event(), threading.Event()
        client.context._msg_callback = lambda *message: is_inside.set() or may_go_on.wait(60)
        server.sendall(b"both")
        pool.submit(client.recv, 10)
        assert is_inside.wait(20)
        child = os.fork()
        if child == 0:
            try:
                client.context._msg_callback = None
                os._exit(client.recv(10) != b"both")
            finally:
                os._exit(2)
        status = os.waitpid(child, 0)[1]
        server.close()  # The child may have taken the rest of what this reader is waiting for.
        may_go_on.set()
    assert status == 0
