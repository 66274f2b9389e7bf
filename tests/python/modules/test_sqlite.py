import sqlite3
import threading
from pathlib import Path

from support import only_imugi, output_of, raises


def numbers(count, **options):
    connection = sqlite3.connect(":memory:", **options)
    connection.execute("create table numbers(value unique)")
    connection.executemany("insert into numbers values (?)", [(value,) for value in range(count)])
    return connection


def test_each_kind_of_value_comes_back_as_it_went():
    values = (None, -(2**63), 0.5, "이무기\0", b"\xff\0")
    assert sqlite3.connect(":memory:").execute("select ?, ?, ?, ?, ?", values).fetchone() == values


def test_a_failed_block_is_rolled_back():
    connection = numbers(3)
    connection.commit()
    with raises(sqlite3.IntegrityError) as caught, connection:
        connection.execute("insert into numbers values (10)")
        connection.execute("insert into numbers values (0)")
    assert caught.value.sqlite_errorname == "SQLITE_CONSTRAINT_UNIQUE"
    assert connection.execute("select count(*) from numbers").fetchone() == (3,)


def test_two_cursors_can_walk_the_same_query():
    connection, query = numbers(2), "select value from numbers"
    pairs = [outer + inner for outer in connection.execute(query) for inner in connection.execute(query)]
    assert pairs == [(0, 0), (0, 1), (1, 0), (1, 1)]


def test_rows_are_read_by_name_in_any_case():
    connection = numbers(1)
    connection.row_factory = sqlite3.Row
    row = connection.execute("select value + 7 as Total from numbers").fetchone()
    assert (row["total"], row[-1], row.keys()) == (7, 7, ["Total"])


def test_sql_calls_python_functions_and_aggregates():
    class Product:
        total = 1

        def step(self, value):
            self.total *= value

        def finalize(self):
            return self.total

    connection = numbers(4)
    connection.create_function("after", 1, lambda value: value + 1)
    connection.create_aggregate("product", 1, Product)
    assert connection.execute("select product(after(value)) from numbers").fetchone() == (24,)
    with raises(sqlite3.OperationalError, "user-defined function raised exception"):
        connection.execute("select after('text')")


@only_imugi
def test_a_function_may_close_the_connection_that_is_calling_it():
    connection = numbers(3)
    connection.create_function("shut", 0, connection.close)
    cursor = connection.execute("select shut() from numbers")
    with raises(sqlite3.ProgrammingError, "Cannot operate on a closed database."):
        cursor.fetchall()


def test_a_blob_is_changed_in_place():
    connection = sqlite3.connect(":memory:")
    connection.executescript("create table files(data); insert into files values (zeroblob(4))")
    with connection.blobopen("files", "data", 1) as blob:
        blob[::2] = b"ab"
        assert blob.read() == b"a\0b\0"


def test_a_damaged_file_is_refused():
    Path("damaged.db").write_bytes(b"not a database" * 100)
    with raises(sqlite3.DatabaseError, "file is not a database"):
        sqlite3.connect("damaged.db").execute("select * from sqlite_master")


def test_executemany_stores_texts_that_its_rows_held_only_briefly():
    database = sqlite3.connect(":memory:")
    database.execute("create table t(a, b)")
    insert = "insert into t values (?, ?)"
    database.executemany(insert, ((f"한 {i}", bytes([i]) * 3) for i in range(50)))
    database.execute(insert, ("last", bytearray(b"row")))
    expected = [(f"한 {i}", bytes([i]) * 3) for i in range(50)] + [("last", b"row")]
    assert database.execute("select * from t").fetchall() == expected


@only_imugi
def test_a_shared_connection_can_be_used_while_another_thread_is_in_a_function():
    program = """
        import sqlite3, threading, time
        connection = sqlite3.connect(":memory:", check_same_thread=False)
        connection.executescript("create table files(data); insert into files values (x'41'), (x'42')")
        has_entered = threading.Event()
        connection.create_function("linger", 0, lambda: has_entered.set() or time.sleep(0.02))
        cursors = [connection.execute("select data from files") for _ in range(3)]
        blob = connection.blobopen("files", "data", 1, readonly=True)
        for action in [
            cursors[0].fetchall,
            cursors[1].close,
            lambda: cursors.pop() is None,
            lambda: connection.execute("select ?", (1,)).fetchone(),
            lambda: connection.execute("select ?", (2,)).fetchone(),
            blob.read,
            blob.close,
            lambda: connection.create_function("other", 0, int),
            lambda: connection.create_collation("other", max),
            lambda: connection.set_trace_callback(None),
            lambda: connection.getconfig(sqlite3.SQLITE_DBCONFIG_ENABLE_FKEY),
            lambda: connection.backup(sqlite3.connect(":memory:")),
            connection.close,
        ]:
            has_entered.clear()
            thread = threading.Thread(target=connection.executescript, args=["select linger()"])
            thread.start()
            has_entered.wait()
            if result := action():
                print(result)
            thread.join()
    """
    assert output_of(program) == "[(b'A',), (b'B',)]\n(1,)\n(2,)\nb'A'\n"


@only_imugi
def test_threads_that_share_a_connection_each_hear_of_their_own_statements():
    connection = numbers(0, check_same_thread=False, isolation_level=None)
    confusions = []

    def work(first):
        for number in range(first, first + 200):
            with raises(sqlite3.OperationalError) as caught:
                connection.execute(f"select * from missing_{number}")
            cursor = connection.execute("insert into numbers(rowid) values (?)", (number,))
            outcome = (str(caught.value), cursor.lastrowid, cursor.rowcount)
            if outcome != (f"no such table: missing_{number}", number, 1):
                confusions.append(outcome)

    threads = [threading.Thread(target=work, args=[1000 * i]) for i in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert confusions == []
    assert connection.execute("select count(*) from numbers").fetchone() == (800,)


def test_a_database_that_is_being_read_is_not_replaced():
    connection = sqlite3.connect(":memory:")
    connection.executescript("create table files(data); insert into files values (zeroblob(9000)), (1), (2)")
    image = connection.serialize()
    for start_reading in [
        lambda: connection.execute("select * from files"),
        lambda: connection.blobopen("files", "data", 1),
    ]:
        reader = start_reading()
        with raises(sqlite3.OperationalError, "database is locked"):
            connection.deserialize(image)
        reader.close()
    with raises(sqlite3.OperationalError, "database is locked"):
        connection.backup(sqlite3.connect(":memory:"), pages=1, progress=lambda *_: connection.deserialize(image))
    connection.deserialize(image)
    assert connection.execute("select count(*) from files").fetchone() == (3,)


def test_a_repeated_query_sees_the_tables_of_a_replaced_database():
    first, second = sqlite3.connect(":memory:"), sqlite3.connect(":memory:")
    first.executescript("create table pairs(a, b); insert into pairs values (1, 2)")
    second.executescript("create table pairs(b, a); insert into pairs values (4, 3)")
    assert first.execute("select a from pairs").fetchall() == [(1,)]
    first.deserialize(second.serialize())
    assert first.execute("select a from pairs").fetchall() == [(3,)]
