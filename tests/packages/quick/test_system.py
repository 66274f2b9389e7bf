import asyncio
import os
import threading

import _cffi_backend
import cffi
import coverage
import psutil
import sqlalchemy
import sqlalchemy.util
from cryptography.exceptions import InvalidSignature, InvalidTag
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from sqlalchemy import orm
from sqlalchemy.ext.asyncio import AsyncSession, create_async_engine

from support import raises


def test_cffi_calls_c_which_calls_back_on_any_thread():
    ffi = cffi.FFI(_cffi_backend)
    ffi.cdef("""
        void qsort(void *, size_t, size_t, int (*)(int *, int *));
        int pthread_create(unsigned long *, void *, void *(*)(void *), void *);
        int pthread_join(unsigned long, void **);""")
    c = ffi.dlopen(None)
    numbers = ffi.new("int[]", [3, 1, 2])
    c.qsort(numbers, 3, ffi.sizeof("int"), ffi.callback("int(int *, int *)", lambda a, b: a[0] - b[0]))
    assert list(numbers) == [1, 2, 3]

    seen, thread = [], ffi.new("unsigned long *")
    run = ffi.callback("void *(void *)", lambda _: seen.append(threading.get_ident()) or ffi.NULL)
    assert c.pthread_create(thread, ffi.NULL, run, ffi.NULL) == c.pthread_join(thread[0], ffi.NULL) == 0
    assert seen == [thread[0]]


def test_cryptography_seals_and_signs():
    cipher, nonce = AESGCM(AESGCM.generate_key(128)), os.urandom(12)
    sealed = cipher.encrypt(nonce, b"message", b"label")
    assert cipher.decrypt(nonce, bytearray(sealed), b"label") == b"message"
    with raises(InvalidTag):
        cipher.decrypt(nonce, sealed, b"other")
    key = Ed25519PrivateKey.generate()
    key.public_key().verify(key.sign(b"message"), b"message")
    with raises(InvalidSignature):
        key.public_key().verify(key.sign(b"message"), b"other")


def test_psutil_describes_this_process():
    process = psutil.Process()
    assert process.cpu_affinity() == sorted(os.sched_getaffinity(0))
    assert process.cwd() == os.getcwd() and process.memory_info().rss > 0


def test_coverage_traces_from_c():
    with open("measured.py", "w") as file:
        file.write("def sign(n):\n    if n < 0:\n        return -1\n    return 1\nsign(1)\n")
    measurement = coverage.Coverage(branch=True, include="measured.py", data_file=None)
    with measurement.collect():
        exec(compile(open("measured.py").read(), os.path.abspath("measured.py"), "exec"), {})
    assert dict(measurement.sys_info())["core"] == "CTracer"
    assert measurement.analysis("measured.py")[2] == [3]


def test_sqlalchemy_runs_its_accelerators_under_asyncio():
    class Base(orm.DeclarativeBase):
        pass

    class Note(Base):
        __tablename__ = "notes"
        id: orm.Mapped[int] = orm.mapped_column(primary_key=True)
        text: orm.Mapped[str]

    async def store_and_fetch():
        engine = create_async_engine("sqlite+aiosqlite://")
        async with engine.begin() as connection:
            await connection.run_sync(Base.metadata.create_all)
        async with AsyncSession(engine) as session:
            session.add_all([Note(text="b"), Note(text="a")])
            rows = (await session.execute(sqlalchemy.select(Note.id, Note.text).order_by(Note.text))).all()
        await engine.dispose()
        return rows

    assert sqlalchemy.util.has_compiled_ext()
    assert asyncio.run(store_and_fetch()) == [(2, "a"), (1, "b")]
