import datetime
import decimal

import duckdb
import polars
import pyarrow.compute
import pyarrow.parquet

COLUMNS = {
    "city": ["서울", "부산", "서울"],
    "sales": [3, None, 2**40],
    "day": [datetime.date(2024, 1, day) for day in (1, 2, 3)],
    "price": [decimal.Decimal("1.50")] * 3,
}


def test_pyarrow_converts_and_stores_columns():
    table = pyarrow.table(COLUMNS)
    pyarrow.parquet.write_table(table, "table.parquet")
    assert pyarrow.parquet.read_table("table.parquet").to_pydict() == COLUMNS
    assert pyarrow.compute.sum(table["sales"]).as_py() == 2**40 + 3
    assert table.to_pandas().city.tolist() == COLUMNS["city"]


def test_polars_calls_back_from_its_own_threads():
    table = polars.DataFrame(COLUMNS)
    assert table.to_dict(as_series=False) == COLUMNS
    doubled = polars.col("sales").map_elements(lambda n: 2 * n, return_dtype=polars.Int64).sum()
    assert table.lazy().group_by("city").agg(doubled).sort("city").collect().rows() == [
        ("부산", 0),
        ("서울", 2**41 + 6),
    ]


def test_duckdb_finds_a_table_among_the_callers_variables():
    sold = pyarrow.table(COLUMNS)
    rows = duckdb.sql("select city, max(day), sum(price) from sold group by city order by city").fetchall()
    assert rows == [("부산", COLUMNS["day"][1], 1.5), ("서울", COLUMNS["day"][2], 3)]
