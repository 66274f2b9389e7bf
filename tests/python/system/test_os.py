import errno
import os
import pathlib
import pickle
import stat

from support import raises


def test_status_gives_times_whole_by_index_and_exact_by_name():
    pathlib.Path("timed").write_bytes(b"abc")
    os.utime("timed", ns=(1, 1_500_000_001))
    status = os.stat("timed")
    assert (status.st_size, status[stat.ST_MTIME], status.st_mtime_ns) == (3, 1, 1_500_000_001)
    assert pickle.loads(pickle.dumps(status)).st_mtime == status.st_mtime
    assert os.stat_result(range(10)).st_mtime == 8


def test_what_is_not_a_path_is_refused():
    with raises(TypeError, "stat: path should be string, bytes, os.PathLike or integer, not float"):
        os.stat(1.5)
    with raises(ValueError, "mkdir: embedded null character in path"):
        os.mkdir("a\0b")
    with raises(OverflowError, "fd is greater than maximum"):
        os.stat(2**40)


def test_error_names_both_files():
    with raises(FileNotFoundError) as caught:
        os.rename("from", b"to")
    assert (caught.value.errno, caught.value.filename, caught.value.filename2) == (errno.ENOENT, "from", b"to")


def test_names_come_back_in_the_type_they_were_asked_in():
    os.makedirs(b"names/\xff")
    assert os.listdir(b"names") == [b"\xff"]
    assert os.listdir("names") == ["\udcff"]


def test_folder_larger_than_one_block_is_listed_whole_and_again():
    os.mkdir("large")
    names = {f"{number:0100}" for number in range(600)}
    for name in names:
        os.symlink("nowhere", f"large/{name}")
    descriptor = os.open("large", os.O_RDONLY)
    assert set(os.listdir(descriptor)) == {entry.name for entry in os.scandir(descriptor)} == names
    os.close(descriptor)


def test_entries_tell_links_from_what_they_point_to():
    os.makedirs("tree/folder")
    os.symlink("folder", "tree/link")
    os.symlink("nowhere", "tree/broken")
    kinds = {entry.path: (entry.is_dir(), entry.is_dir(follow_symlinks=False)) for entry in os.scandir("tree")}
    assert kinds == {"tree/folder": (True, True), "tree/link": (True, False), "tree/broken": (False, False)}


def test_paths_are_normalised():
    cases = {"": ".", "a/..": ".", "../a/../..": "../..", "/../a/./b//": "/a/b", "//a": "//a", "///용/../b": "/b"}
    assert {path: os.path.normpath(path) for path in cases} == cases


def test_new_descriptors_are_not_inherited():
    source, sink = os.pipe()
    for descriptor in (os.dup(source), source, sink):
        assert not os.get_inheritable(descriptor)
        os.close(descriptor)


def test_pieces_are_gathered_and_scattered():
    source, sink = os.pipe()
    first, second = bytearray(1), bytearray(4)
    assert os.writev(sink, [b"ab", memoryview(b"cd")]) == os.readv(source, [first, second]) == 4
    assert (first, second) == (b"a", b"bcd\0")


def test_modes_are_described():
    assert stat.filemode(stat.S_IFDIR | 0o1755) == "drwxr-xr-t"
    assert stat.filemode(stat.S_IFREG | 0o4600) == "-rwS------"
    assert errno.errorcode[errno.EWOULDBLOCK] == "EAGAIN"
