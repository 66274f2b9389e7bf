"""A shop's records in SQLite: bulk loads, small queries, wide scans, rows by name and functions written in Python."""

import sqlite3

CITIES = ("Busan", "대전", "Seoul", "Incheon")
ORDER_COUNT = 100_000


class Spread:
    def __init__(self) -> None:
        self.least, self.most = float("inf"), float("-inf")

    def step(self, price: float) -> None:
        self.least, self.most = min(self.least, price), max(self.most, price)

    def finalize(self) -> float:
        return self.most - self.least


def load(shop: sqlite3.Connection) -> None:
    shop.execute("CREATE TABLE orders (id INTEGER PRIMARY KEY, city TEXT, price REAL, code BLOB, note TEXT)")
    orders = ((n, CITIES[n % len(CITIES)], n % 997 / 4, n.to_bytes(4), None) for n in range(ORDER_COUNT))
    with shop:
        shop.executemany("INSERT INTO orders VALUES (?, ?, ?, ?, ?)", orders)
        for n in range(0, ORDER_COUNT, 5):
            shop.execute("UPDATE orders SET note = :note WHERE id = :id", {"id": n, "note": f"gift {n}"})


def look_up(shop: sqlite3.Connection) -> None:
    print(sum(shop.execute("SELECT price FROM orders WHERE id = ?", (n,)).fetchone()[0] for n in range(ORDER_COUNT)))


def scan(shop: sqlite3.Connection) -> None:
    print(sum(len(shop.execute("SELECT * FROM orders").fetchall()) for _ in range(3)))
    cursor = shop.cursor()
    cursor.row_factory = sqlite3.Row
    print(sum(row["price"] for row in cursor.execute("SELECT * FROM orders") if row["city"] == "대전"))


def call_back(shop: sqlite3.Connection) -> None:
    shop.create_function("taxed", 1, lambda price: price * 1.25)
    shop.create_aggregate("spread", 1, Spread)  # type: ignore[arg-type]
    print(shop.execute("SELECT sum(taxed(price)), spread(price) FROM orders").fetchone())


def main() -> None:
    shop = sqlite3.connect(":memory:")
    for stage in (load, look_up, scan, call_back):
        stage(shop)
    shop.close()


main()
