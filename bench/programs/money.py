"""Decimals and dates: invoices in several currencies, with tax, due dates and a digest of each line."""

import hashlib
import random
from datetime import UTC, datetime, timedelta, timezone
from decimal import ROUND_HALF_UP, Decimal

CENT = Decimal("0.01")
RATES = {"EUR": Decimal("1.0843"), "KRW": Decimal("0.000731"), "GBP": Decimal("1.27")}
SEOUL = timezone(timedelta(hours=9))


def invoice_total(rng: random.Random) -> Decimal:
    prices = (Decimal(f"{rng.randrange(900)}.{rng.randrange(100):02}") for _ in range(6))
    net = sum((price * rng.randrange(1, 9) for price in prices), Decimal(0))
    return (net + net * 19 / 100).quantize(CENT, ROUND_HALF_UP)


def main() -> None:
    rng = random.Random(7)
    digest = hashlib.sha256()
    issued = datetime(2020, 1, 1, tzinfo=UTC)
    present_value = Decimal(0)
    for number in range(12_000):
        issued += timedelta(minutes=rng.randrange(300))
        due = datetime.fromisoformat((issued + timedelta(days=30)).astimezone(SEOUL).isoformat())
        for currency, rate in RATES.items():
            total = invoice_total(rng)
            present_value += total * rate / (1 + Decimal("0.04") / 12) ** (number % 24)
            digest.update(f"{due:%Y-%m-%d} {currency} {total:>12,} {total / rate}".encode())
    print(present_value.quantize(CENT), digest.hexdigest()[:16])


main()
