"""Every server here listens on loopback alone."""

import concurrent.futures

import aiohttp.test_utils
import grpc
import uvloop
from aiohttp import web

from support import run_python


def test_aiohttp_serves_on_uvloop():
    async def echo(request):
        return web.json_response({"got": await request.json(), "name": request.query["name"]})

    async def exchange():
        application = web.Application()
        application.router.add_post("/", echo)
        server = aiohttp.test_utils.TestServer(application, host="127.0.0.1")
        async with aiohttp.test_utils.TestClient(server) as client:
            return await (await client.post("/", json=[1, 2], params={"name": "이무기"})).json()

    assert uvloop.run(exchange()) == {"got": [1, 2], "name": "이무기"}


def test_grpc_answers_on_its_threads():
    server = grpc.server(concurrent.futures.ThreadPoolExecutor(2))
    handlers = {"Shout": grpc.unary_unary_rpc_method_handler(lambda request, context: request.upper())}
    server.add_generic_rpc_handlers([grpc.method_handlers_generic_handler("Echo", handlers)])
    port = server.add_insecure_port("127.0.0.1:0")
    server.start()
    try:
        with grpc.insecure_channel(f"ipv4:127.0.0.1:{port}", [("grpc.enable_http_proxy", 0)]) as channel:
            assert channel.unary_unary("/Echo/Shout")(b"hello", timeout=60) == b"HELLO"
    finally:
        server.stop(None).wait()


def test_gevent_derives_from_our_greenlet():
    program = """if True:
        from gevent import monkey; monkey.patch_all()
        import gevent, gevent.server, socket
        server = gevent.server.StreamServer(("127.0.0.1", 0), lambda peer, _: peer.sendall(peer.recv(9) * 2))
        server.start()
        def ask(n):
            with socket.socket() as connection:
                connection.connect(server.address)
                connection.sendall(b"%d" % n)
                return int(connection.recv(9))
        print([job.get() for job in [gevent.spawn(ask, n) for n in (1, 2, 3)]], gevent.greenlet.__file__[-3:])
        with gevent.Timeout(0.01, False): gevent.sleep(600)
        print(gevent.get_hub().threadpool.apply(sum, [[1, 2]]))"""
    result = run_python("-c", program)
    assert (result.stdout, result.stderr) == ("[11, 22, 33] .so\n3\n", "")
