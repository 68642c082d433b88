"""A run as an SVG chart: a panel for each table, with a bar from 1× for each workload.

The scale is logarithmic, so half the speed is as long a bar as twice the speed.
"""

import math
from html import escape

from results import INTERFACES, PEERS, rounded

WIN, LOSS, INK, FAINT, GRID = "#2b72b8", "#d5481c", "#1f2328", "#656d76", "#dfe3e8"
MARGIN, NAMES, BARS, FIGURES, ROW, TOP = 16, 132, 170, 148, 18, 112
PANEL = BARS + FIGURES


def text(x, y, words, colour=INK, anchor="start", weight="normal", size=11):
    return (f'<text x="{x:.1f}" y="{y + 0.36 * size:.1f}" fill="{colour}" text-anchor="{anchor}" '
            f'font-weight="{weight}" font-size="{size}">{escape(words)}</text>')


def box(x, y, width, height, colour):
    return f'<rect x="{x:.1f}" y="{y:.1f}" width="{width:.1f}" height="{height:.1f}" fill="{colour}"/>'


def marker(x, y, which, colour=INK):
    """For the second interface a ring, and for the third a diamond."""
    if which == 0:
        return f'<circle cx="{x:.1f}" cy="{y:.1f}" r="3" fill="white" stroke="{colour}"/>'
    return f'<path d="M{x - 4:.1f} {y:.1f}l4 -4 4 4 -4 4z" fill="{colour}" stroke="white" stroke-width="0.6"/>'


def lines_of(table):
    """For each line of a panel: the ratio of each interface, and a remark."""
    rivals = table.rivals()
    for row in table.rows:
        remark = "results differ" if row.disagreements else PEERS.get(row.best_of(rivals), "no peer")
        yield [row.speedup(interface, rivals) for interface in table.interfaces], remark
    yield [table.mean_speedup(interface, rivals) for interface in table.interfaces], ""


def panel(table, left, low, high):
    """The axis runs from 2**low to 2**high."""

    def x_of(ratio):
        return left + BARS * (math.log2(ratio) - low) / (high - low)

    height = ROW * (len(table.rows) + 1)
    yield text(left, TOP - 30, table.title + ", Python peers" * table.eigen_apart, weight="bold", size=12)
    step = math.ceil((high - low) / 6)
    for power in range(low + -low % step, high + 1, step):
        yield box(x_of(2**power) - 0.5, TOP, 1, height, GRID)
        label = f"{2**power}×" if power >= 0 else f"1/{2**-power}"
        yield text(x_of(2**power), TOP - 9, label, FAINT, "middle", size=10)
    yield box(x_of(1) - 0.5, TOP, 1, height, INK)
    for line, ((ratio, *others), remark) in enumerate(lines_of(table)):
        y = TOP + ROW * (line + 0.5)
        yield text(left + BARS + 48, y, remark, FAINT, size=10)
        if math.isnan(ratio):
            continue
        lost = ratio < 1
        yield box(min(x_of(1), x_of(ratio)), y - 6, abs(x_of(ratio) - x_of(1)), 12, LOSS if lost else WIN)
        yield from (marker(x_of(each), y, which, LOSS if each < 1 else INK) for which, each in enumerate(others))
        weight = "bold" if lost or line == len(table.rows) else "normal"
        yield text(left + BARS + 43, y, f"{rounded(ratio)}×", LOSS if lost else INK, "end", weight)


def legend(interfaces, y):
    first, *others = (INTERFACES[interface] for interface in interfaces)
    keys = [(lambda x: box(x - 6, y - 6, 12, 12, WIN), f"{first}, faster"),
            (lambda x: box(x - 6, y - 6, 12, 12, LOSS), f"{first}, slower")]
    keys += [(lambda x, which=which: marker(x, y, which), name) for which, name in enumerate(others)]
    x = MARGIN + 6
    for key, words in keys:
        yield key(x) + text(x + 11, y, words)
        x += 30 + 6.5 * len(words)


def draw_chart(run):
    names = [row.workload for row in run.tables[0].rows] + ["Geometric mean"]
    ratios = [ratio for table in run.tables for line, _ in lines_of(table) for ratio in line]
    powers = [math.log2(ratio) for ratio in ratios if not math.isnan(ratio)]
    low, high = math.floor(min([-1, *powers])), math.ceil(max([1, *powers]))
    width, height = MARGIN + NAMES + PANEL * max(len(run.tables), 2), TOP + ROW * len(names) + MARGIN
    parts = [
        box(0, 0, width, height, "white"),
        text(MARGIN, 20, "The fastest peer's time divided by weft's", weight="bold", size=15),
        text(MARGIN, 39, f"{run.machine}. The fastest peer is named beside each ratio.", FAINT),
        *legend(run.tables[0].interfaces, 58),
        box(MARGIN, TOP + ROW * (len(names) - 1), width - 2 * MARGIN, 1, FAINT),
        *(text(MARGIN, TOP + ROW * (line + 0.5), name) for line, name in enumerate(names)),
    ]
    for index, table in enumerate(run.tables):
        parts += panel(table, MARGIN + NAMES + PANEL * index, low, high)
    opening = (f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
               f'viewBox="0 0 {width} {height}" font-family="Helvetica, Arial, sans-serif">')
    return "\n".join([opening, *parts, "</svg>\n"])
