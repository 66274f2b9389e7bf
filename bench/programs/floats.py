"""Floating point: a double pendulum, heat spreading over a plate, and a Fourier transform."""

import cmath
import math

type State = tuple[float, float, float, float]


def swing(state: State, step: float) -> State:
    upper, lower, upper_speed, lower_speed = state
    sine, cosine = math.sin(upper - lower), math.cos(upper - lower)
    first = -sine * lower_speed**2 - 2 * 9.81 * math.sin(upper)
    second = sine * upper_speed**2 - 9.81 * math.sin(lower)
    determinant = 2 - cosine * cosine
    upper_speed += step * (first - cosine * second) / determinant
    lower_speed += step * (2 * second - cosine * first) / determinant
    return upper + step * upper_speed, lower + step * lower_speed, upper_speed, lower_speed


def diffuse(size: int, rounds: int) -> float:
    plate = [[100.0 if row == 0 else 0.0] * size for row in range(size)]
    for _ in range(rounds):
        for y in range(1, size - 1):
            above, row, below = plate[y - 1], plate[y], plate[y + 1]
            for x in range(1, size - 1):
                row[x] += 0.9 * ((above[x] + below[x] + row[x - 1] + row[x + 1]) / 4 - row[x])
    return math.fsum(map(sum, plate))


def transform(samples: list[complex]) -> list[complex]:
    if len(samples) == 1:
        return samples
    even, odd = transform(samples[::2]), transform(samples[1::2])
    turned = [cmath.rect(1, -math.tau * k / len(samples)) * value for k, value in enumerate(odd)]
    pairs = list(zip(even, turned, strict=True))
    return [a + b for a, b in pairs] + [a - b for a, b in pairs]


def main() -> None:
    state = (0.4, 0.2, 0.0, 0.0)
    for _ in range(150_000):
        state = swing(state, 1e-4)
    print(f"{state[0]:.4f} {diffuse(64, 300):.3f}")
    spectrum = transform([complex(math.sqrt(i % 50)) for i in range(2**14)])
    print(round(max(map(abs, spectrum[1:])), 3))


main()
