import dbm
import dbm.gnu
import dbm.ndbm
import shelve
import threading

from support import output_of, raises

KINDS = [dbm.ndbm, dbm.gnu]


def test_what_is_stored_is_there_after_reopening():
    for kind in KINDS:
        with kind.open(kind.__name__, "c") as table:
            table["이무기"] = "용"
            table[b"\0"] = b""
        with kind.open(kind.__name__) as table:
            assert sorted(table.keys()) == [b"\0", "이무기".encode()]
            assert table["이무기"] == "용".encode()
            assert table[b"\0"] == b""
            assert table.get("absent", 5) == 5
        assert dbm.whichdb(kind.__name__) == kind.__name__


def test_length_and_truth_follow_changes():
    for kind in KINDS:
        with kind.open(kind.__name__, "n") as table:
            assert (len(table), bool(table)) == (0, False)
            assert table.setdefault("a", b"1") == b"1"
            assert table.setdefault("a", b"2") == b"1"
            assert (len(table), bool(table), "a" in table) == (1, True, True)
            del table["a"]
            assert (len(table), "a" in table) == (0, False)
            with raises(KeyError, "'a'"):
                del table["a"]


def test_a_file_opened_to_read_refuses_changes():
    dbm.ndbm.open("table", "c").close()
    with dbm.ndbm.open("table") as table, raises(dbm.ndbm.error, "cannot add item to database"):
        table["a"] = "b"


def test_keys_and_values_are_bytes_or_str():
    with dbm.ndbm.open("table", "c") as table:
        with raises(TypeError, "dbm mappings have bytes or string keys only"):
            table[1] = "a"
        with raises(TypeError, "dbm mappings have bytes or string elements only"):
            table["a"] = bytearray(b"a")
        with raises(TypeError, "dbm key must be bytes or str, not int"):
            assert 1 in table


def test_a_closed_database_refuses_all_but_closing():
    table = dbm.gnu.open("table", "c")
    table.close()
    table.close()
    for use in [len, bool, lambda table: table["a"], type(table).sync, type(table).keys]:
        with raises(dbm.gnu.error, "GDBM object has already been closed"):
            use(table)


def test_a_missing_file_is_named():
    for kind in KINDS:
        with raises(kind.error, "[Errno 2] No such file or directory: 'absent'"):
            kind.open("absent")


def test_a_damaged_file_is_refused():
    with open("table", "wb") as file:
        file.write(b"not a database" * 100)
    with raises(dbm.gnu.error, "Bad magic number"):
        dbm.gnu.open("table")


def test_a_thread_can_write_while_another_reorganizes():
    with dbm.gnu.open("table", "nf") as table:
        worker = threading.Thread(target=lambda: [table.reorganize() for _ in range(5)])
        worker.start()
        for number in range(500):
            table[str(number)] = "x" * number
        worker.join()
        assert all(len(table[str(number)]) == number for number in range(500))


def test_a_program_ends_cleanly_while_many_threads_that_used_a_database_live_on():
    source = """
        import dbm.gnu, threading

        def use():
            table.get("missing")
            has_used.release()
            threading.Event().wait()

        table, has_used = dbm.gnu.open("used", "c"), threading.Semaphore(0)
        for _ in range(300):
            threading.Thread(target=use, daemon=True).start()
            has_used.acquire()
        print(threading.active_count())
    """
    assert output_of(source) == "301\n"


def test_a_shelf_keeps_objects():
    with shelve.open("shelf") as shelf:
        shelf["list"] = [1, {2: 3}]
    with shelve.open("shelf") as shelf:
        assert dict(shelf) == {"list": [1, {2: 3}]}


def test_a_buffer_made_on_demand_lasts_until_it_is_stored():
    class Repeated:
        def __init__(self, byte):
            self.byte = byte

        def __buffer__(self, flags):
            return memoryview(self.byte * 100)

    for kind in KINDS:
        with kind.open(kind.__name__, "n") as table:
            table[Repeated(b"k")] = Repeated(b"v")
            assert table.keys() == [b"k" * 100]
            assert table[Repeated(b"k")] == b"v" * 100
