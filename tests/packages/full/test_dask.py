"""A scheduler and two workers run on this Python, on loopback, and CPython is their client."""

import contextlib
import os
import subprocess
import sys

# Dask can look for the machine's public address by connecting a socket to the Internet. No process here may.
GUARD = """if True:
    import sys
    def keep_to_loopback(event, arguments):
        if event in ("socket.connect", "socket.bind", "socket.sendto") and arguments[1][0] not in ("127.0.0.1", "::1"):
            raise PermissionError(f"{arguments[1]} is not on loopback")
    sys.addaudithook(keep_to_loopback)"""
CLIENT = """if True:
    import dask.array, distributed, numpy, sys
    with distributed.Client(scheduler_file="scheduler.json", timeout=120) as client:
        client.wait_for_workers(2, timeout=120)
        print(*set(client.run(lambda: sys.version).values()), client.run_on_scheduler(lambda: sys.version), sep="|")

        class Scale:
            def __init__(self, factor): self.factor = factor
            def __call__(self, array): return array * self.factor + offset
        offset = 0.5
        parts = client.map(Scale(2), client.scatter([numpy.arange(3), numpy.ones(3)]))
        print(client.submit(numpy.concatenate, parts).result().tolist())
        print(client.submit(lambda n: lambda x: x + n, 40).result()(2))
        print(dask.array.ones((400, 400), chunks=100).dot(dask.array.ones(400)).sum().compute())
        print(repr(client.submit(lambda: 1 / 0).exception()))
        client.shutdown()"""


@contextlib.contextmanager
def running(*arguments):
    command = [sys.executable, "-m", "dask", *arguments]
    command += ["--scheduler-file", "scheduler.json", "--host", "127.0.0.1"]
    command += ["--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    with subprocess.Popen(command, env=os.environ | {"DASK_TEMPORARY_DIRECTORY": os.getcwd()}) as process:
        try:
            yield
        finally:
            process.terminate()


def test_a_cluster_exchanges_functions_and_arrays_with_cpython():
    with open("sitecustomize.py", "w") as file:
        file.write(GUARD)
    os.environ["PYTHONPATH"] += os.pathsep + os.getcwd()
    with running("scheduler", "--port", "0"), running("worker", "--nworkers", "2", "--nthreads", "1"):
        command = [os.environ["PEER_PYTHON"], "-c", CLIENT]
        shown = subprocess.run(command, stdout=subprocess.PIPE, text=True, timeout=240).stdout
    assert shown.splitlines() == [
        f"{sys.version}|{sys.version}",
        "[0.5, 2.5, 4.5, 2.5, 2.5, 2.5]",
        "42",
        "160000.0",
        "ZeroDivisionError('division by zero')",
    ]
