"""A small ledger in SQLite: bulk inserts, point queries, a scan by rows and a function written in Python."""

import sqlite3

ROWS = 60_000


def main() -> None:
    connection = sqlite3.connect(":memory:")
    connection.execute("create table entries(account text, amount real, year integer)")
    with connection:
        rows = ((f"account {number % 97}", number * 0.25, 2000 + number % 25) for number in range(ROWS))
        connection.executemany("insert into entries values (?, ?, ?)", rows)

    query = "select year from entries where rowid = ?"
    years = sum(connection.execute(query, (number + 1,)).fetchone()[0] for number in range(ROWS))
    connection.create_function("decade", 1, lambda year: year // 10 * 10)
    decades = connection.execute("select decade(year), count(*) from entries group by 1").fetchall()
    connection.row_factory = sqlite3.Row
    print(years, decades, sum(row["amount"] for row in connection.execute("select * from entries")))


main()
