import sqlite3
from pathlib import Path

from support import only_imugi, raises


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
