import gc
import io
import os
import warnings

from support import raises


def put(data, name="file"):
    with open(name, "wb") as file:
        file.write(data)
    return name


def get(name="file"):
    with open(name, "rb") as file:
        return file.read()


def test_mode_chooses_the_layers():
    put(b"")
    kinds = {"r": io.TextIOWrapper, "rb": io.BufferedReader, "ab": io.BufferedWriter, "r+b": io.BufferedRandom}
    for mode, kind in kinds.items():
        with open("file", mode) as file:
            assert type(file) is kind
    with open("file", "rb", buffering=0) as file:
        assert repr(file) == "<_io.FileIO name='file' mode='rb' closefd=True>"


def test_bad_modes_are_refused():
    for mode, message in [
        ("rr", "invalid mode: 'rr'"),
        ("rw", "must have exactly one of create/read/write/append mode"),
        ("rtb", "can't have text and binary mode at once"),
        ("", "Must have exactly one of create/read/write/append mode and at most one plus"),
    ]:
        with raises(ValueError, message):
            open("file", mode)


def test_errors_name_the_file():
    with raises(FileNotFoundError, "[Errno 2] No such file or directory: '없는 파일'"):
        open("없는 파일")
    with raises(IsADirectoryError):
        open(".")
    with raises(FileExistsError):
        open(put(b""), "x")


def test_failed_open_leaves_no_descriptor():
    before = os.listdir("/proc/self/fd")
    with raises(LookupError):
        open(put(b""), encoding="no such encoding")
    assert os.listdir("/proc/self/fd") == before


def test_dropped_file_is_flushed_closed_and_warned_of():
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        open("file", "w", encoding="ascii").write("kept")
    assert get() == b"kept"
    assert [str(warning.message) for warning in caught] == [
        "unclosed file <_io.TextIOWrapper name='file' mode='w' encoding='ascii'>"
    ]


def test_subclass_in_a_cycle_is_closed_by_the_collector():
    closed = []

    class Stream(io.RawIOBase):
        def close(self):
            closed.append(True)
            super().close()

    stream = Stream()
    stream.itself = stream
    del stream
    gc.collect()
    assert closed == [True]


def test_given_descriptor_can_outlive_the_stream():
    descriptor = os.open(put(b"abc"), os.O_RDONLY)
    open(descriptor, closefd=False).close()
    assert os.read(descriptor, 9) == b"abc"
    os.close(descriptor)


def test_appending_writes_at_the_end_after_any_seek():
    with open(put(b"abc"), "a+b") as file:
        file.seek(0)
        assert file.read(1) == b"a"
        file.write(b"d")
    assert get() == b"abcd"


def test_random_access_agrees_with_a_stream_in_memory():
    import random

    generator = random.Random(1)
    for buffering in (2, 7, 64):
        model = io.BytesIO()
        with open("file", "w+b", buffering=buffering) as file:
            for _ in range(2000):
                size = generator.randrange(100)
                method, *arguments = generator.choice(
                    [
                        ("write", bytes(generator.choices(b"ab\n", k=size))),
                        ("read", size),
                        ("readline", size),
                        ("seek", size * 3),
                        ("seek", -min(size, model.tell()), os.SEEK_CUR),
                        ("tell",),
                        ("flush",),
                    ]
                )
                assert getattr(file, method)(*arguments) == getattr(model, method)(*arguments)
        assert get() == model.getvalue()


def test_pipe_that_is_not_ready_gives_none_and_says_how_much_it_took():
    source, sink = os.pipe2(os.O_NONBLOCK)
    with open(source, "rb") as reader, open(sink, "wb") as writer:
        assert reader.read() is None
        with raises(BlockingIOError) as caught:
            writer.write(bytes(10**7))
        received = len(reader.read())
        writer.flush()
        assert received + len(reader.read()) == caught.value.characters_written


def test_replaced_method_of_the_raw_file_is_used():
    written = []
    with open("file", "w") as file:
        file.buffer.raw.write = lambda data: written.append(bytes(data)) or len(data)
        file.write("abc")
    assert (written, get()) == ([b"abc"], b"")


def test_raw_stream_that_reenters_its_buffer_is_stopped():
    class Raw(io.RawIOBase):
        def readable(self):
            return True

        def readinto(self, space):
            return reader.read(1)

    reader = io.BufferedReader(Raw())
    with raises(RuntimeError):
        reader.read(1)


def test_raw_stream_cannot_claim_more_than_it_was_asked_for():
    class Raw(io.RawIOBase):
        def readable(self):
            return True

        def readinto(self, space):
            return len(space) + 1

    with raises(OSError, "raw readinto() returned invalid length 9 (should have been between 0 and 8)"):
        io.BufferedReader(Raw(), 8).read(1)


def test_closed_and_detached_streams_refuse_use():
    with open(put(b"abc"), "rb") as file:
        file.read(1)
    with raises(ValueError, "read of closed file"):
        file.read(1)
    reader = io.BufferedReader(io.BytesIO())
    reader.detach()
    with raises(ValueError, "raw stream has been detached"):
        reader.read()
