import mmap

from support import only_imugi, raises


def test_changes_and_growth_reach_the_file():
    with open("mapped", "w+b", buffering=0) as file:
        file.write(b"one\ntwo")
        with mmap.mmap(file.fileno(), 0) as memory:
            memory[::4] = b"OT"
            memory.resize(8)
            assert (memory.readline(), memory.find(b"o"), memory.rfind(b"ne", 0)) == (b"One\n", 6, 1)
        file.seek(0)
        assert file.read() == b"One\nTwo\0"


def test_indexing_gives_ints_and_iterating_gives_bytes():
    memory = mmap.mmap(-1, 2)
    memory.write(b"ab")
    assert (memory[-1], list(memory)) == (98, [b"a", b"b"])


def test_map_stays_while_a_view_is_out():
    memory = mmap.mmap(-1, 1)
    with memoryview(memory), raises(BufferError):
        memory.close()


def test_index_that_closes_the_map_is_noticed():
    class Closing:
        def __index__(self):
            memory.close()
            return 0

    memory = mmap.mmap(-1, 1)
    with raises(ValueError, "mmap closed or invalid"):
        memory[0] = Closing()


def test_read_only_map_refuses_writes():
    with raises(TypeError, "mmap can't modify a readonly memory map."):
        mmap.mmap(-1, 1, access=mmap.ACCESS_READ).write(b"x")


@only_imugi
def test_reading_a_map_with_no_protection_flags_does_not_crash():
    with mmap.mmap(-1, 4096, prot=0) as hidden:
        assert hidden[:2] == b"\0\0"
        with raises(TypeError, "mmap can't modify a readonly memory map."):
            hidden[0] = 1
