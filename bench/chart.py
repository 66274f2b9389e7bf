"""Draws how many times as fast as a peer each program is: an SVG with a bar for each, the fastest first."""

import math
import statistics
from html import escape

WIDTH, LEFT, RIGHT, TOP, BOTTOM = 640, 130, 50, 40, 30
ROW_HEIGHT, BAR_HEIGHT, GAP = 20, 14, 6
MOST_TICKS = 10
BAR, MEAN_BAR, GRID, INK = "#3b78b0", "#d9822b", "#dddddd", "#222222"


def text(x: float, y: float, words: str, anchor: str = "start") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" dy="0.35em" text-anchor="{anchor}">{escape(words)}</text>'


def upright(x: float, bottom: float, colour: str) -> str:
    return f'<path d="M{x:.0f} {TOP}V{bottom:.0f}" stroke="{colour}"/>'


def draw(speeds: dict[str, float], peer: str) -> str:
    rows = [(name, speeds[name], BAR) for name in sorted(speeds, key=lambda name: -speeds[name])]
    rows.append(("geometric mean", statistics.geometric_mean(speeds.values()), MEAN_BAR))
    limit = math.ceil(max(speeds.values()))
    scale = (WIDTH - LEFT - RIGHT) / limit
    bottom = TOP + len(rows) * ROW_HEIGHT
    height = bottom + BOTTOM
    title = f"Times as fast as {peer}"

    shapes = [f'<rect width="{WIDTH}" height="{height}" fill="white"/>', text(LEFT, TOP / 2, title)]
    for tick in range(0, limit + 1, math.ceil(limit / MOST_TICKS)):
        shapes.append(upright(LEFT + tick * scale, bottom, GRID))
        shapes.append(text(LEFT + tick * scale, bottom + BOTTOM / 2, str(tick), "middle"))
    for index, (name, speed, colour) in enumerate(rows):
        middle, length = TOP + (index + 0.5) * ROW_HEIGHT, speed * scale
        top = middle - BAR_HEIGHT / 2
        shapes.append(text(LEFT - GAP, middle, name, "end"))
        shapes.append(f'<rect x="{LEFT}" y="{top:.0f}" width="{length:.0f}" height="{BAR_HEIGHT}" fill="{colour}"/>')
        shapes.append(text(LEFT + length + GAP, middle, f"{speed:.1f}"))
    shapes.append(upright(LEFT + scale, bottom, INK))  # Where the peer's own bar would end.

    style = f'font-family="sans-serif" font-size="13" fill="{INK}"'
    opening = f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{height}" {style}>'
    return "\n".join([opening, f"<title>{escape(title)}</title>", *shapes, "</svg>\n"])
