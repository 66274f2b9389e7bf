"""Validation that fails often: raising, catching, chaining, `finally` and context managers."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress

PRICES = {"tea": 3, "rice": 5, "kelp": 8}


class OrderError(Exception):
    def __init__(self, field: str, reason: str) -> None:
        super().__init__(f"{field}: {reason}")
        self.field = field


class Ledger:
    def __init__(self) -> None:
        self.total = self.attempts = self.undone = 0

    def __enter__(self) -> "Ledger":
        self.saved = self.total
        return self

    def __exit__(self, kind: type[BaseException] | None, *details: object) -> None:
        if kind is not None:
            self.total = self.saved
            self.undone += 1


@contextmanager
def checking(field: str) -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        raise OrderError(field, str(error)) from error


def place(ledger: Ledger, item: str, quantity: str) -> None:
    try:
        price = PRICES[item]
    except KeyError:
        raise OrderError("item", "unknown") from None
    finally:
        ledger.attempts += 1
    with checking("quantity"):
        ledger.total += price * int(quantity)
    with suppress(ZeroDivisionError):
        ledger.total += 10 // int(quantity)


def main() -> None:
    ledger, faults = Ledger(), {"item": 0, "quantity": 0}
    items, quantities = ["tea", "rice", "soap", "kelp"], ["1", "12", "many", "0", "7"]
    for number in range(120_000):
        try:
            with ledger:
                place(ledger, items[number % 4], quantities[number % 5])
        except OrderError as error:
            faults[error.field] += 1
    print(ledger.total, ledger.attempts, ledger.undone, faults)


main()
