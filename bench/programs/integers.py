"""Integers of every size: table filling, bit twiddling, 64-bit mixing and big-number arithmetic."""

import math

MASK = 2**64 - 1


def best_load(weights: list[int], limit: int) -> int:
    best = [0] * (limit + 1)
    for index, weight in enumerate(weights):
        worth = weight + index % 7
        for room in range(limit, weight - 1, -1):
            if best[room - weight] + worth > best[room]:
                best[room] = best[room - weight] + worth
    return best[limit]


def checksum(data: bytes) -> int:
    remainder = 0xFFFF
    for byte in data:
        remainder ^= byte << 8
        for _ in range(8):
            remainder = (remainder << 1 ^ 0x1021 if remainder & 0x8000 else remainder << 1) & 0xFFFF
    return remainder


def mix(rounds: int) -> int:
    state = 1
    for i in range(rounds):
        state = (state ^ state >> 31) * 0x9E3779B97F4A7C15 + i & MASK
    return state


def root_of_two(steps: int) -> str:
    numerator = denominator = 1
    for _ in range(steps):
        numerator, denominator = numerator + 2 * denominator, numerator + denominator
    assert math.gcd(numerator, denominator) == 1
    return str(numerator * 10**4000 // denominator)[-20:]


print(best_load([17 + i * 37 % 91 for i in range(200)], 6000))
print(checksum(bytes(range(256)) * 400), mix(300_000))
print(root_of_two(20_000), pow(3, 2**2000, 2**2203 - 1).bit_count(), divmod(math.factorial(3000), 7**900)[1] % 1000)
