"""Prints a run as Markdown, and draws its chart. `report.py RESULTS.json` does so again for a saved run."""

import math
import statistics
import sys
from pathlib import Path

from chart import draw_chart
from results import INTERFACES, LIMITS, PEERS, Run, rounded

PER_SECOND = {"µs": 1e6, "ms": 1e3}
RATE_UNITS = {"copy": "GB/s, reads plus writes", "peak": "GFLOP/s in f32"}


def print_cells(cells):
    print("|", " | ".join(cells), "|", flush=True)


def format_ratio(ratio):
    return "" if math.isnan(ratio) else f"{rounded(ratio)}×"


def format_time(row, name, unit):
    if name not in row.seconds:
        return ""
    text = rounded(row.seconds[name] * PER_SECOND[unit])
    return f"**{text}**" if name == row.best_of(row.seconds) else text


def columns_of(table):
    """For each column: its title, the cell of a row, and its cell in the row of means."""
    weft, rivals = table.interfaces[0], table.rivals()
    yield "Workload", lambda row: row.workload + " (**results differ**)" * bool(row.disagreements), "Geometric mean"
    for name in table.interfaces + table.peers:
        yield f"{(INTERFACES | PEERS)[name]}, {table.unit}", lambda row: format_time(row, name, table.unit), ""
    for name in table.interfaces:
        title = f"Best {table.best_rival()} / {name}"
        yield title, lambda row: format_ratio(row.speedup(name, rivals)), format_ratio(table.mean_speedup(name, rivals))
    if table.eigen_apart:
        yield f"{weft} − Eigen, µs", lambda row: f"{(row.seconds[weft] - row.seconds['eigen']) * 1e6:+.2f}", ""
    if table.shows_limits:
        yield f"{weft}, share of the limit", lambda row: "{1:.0%} of {0}".format(*row.share_of_limit(weft)), ""


def print_preface(run):
    print(f"{run.machine}. {', '.join(run.versions)}.\n{run.method}")


def print_table(table, rows):
    """Prints each of `rows` as it comes, and leaves them in the table."""
    titles = [title for title, _, _ in columns_of(table)]
    print(f"\n### {table.title}\n")
    print_cells(titles)
    print_cells(["---"] + ["--:"] * (len(titles) - 1))
    table.rows = []
    for row in rows:
        table.rows.append(row)
        print_cells(cell(row) for _, cell, _ in columns_of(table))
    print_cells(mean for _, _, mean in columns_of(table))
    print_summary(table)


def print_summary(table):
    weft, rivals = table.interfaces[0], table.rivals()
    means = [f"{PEERS[peer]} {format_ratio(table.mean_speedup(weft, [peer])) or 'absent'}" for peer in table.peers]
    print(f"\nEach peer / {weft}, as a geometric mean: {', '.join(means)}.")
    losses = sorted((ratio, row.workload) for row in table.rows if (ratio := row.speedup(weft, rivals)) < 1)
    listed = ", ".join(f"{workload} {format_ratio(ratio)}" for ratio, workload in losses)
    print(f"Where {INTERFACES[weft]} is slower than the best {table.best_rival()}: {listed or 'nowhere'}.")
    for limit, title in LIMITS.items():
        if rates := [row.rates[limit] for row in table.rows if limit in row.rates]:
            print(f"{title.capitalize()}: a median of {statistics.median(rates) / 1e9:,.1f} {RATE_UNITS[limit]}.")
    if notes := [f"- {row.workload}: {row.note}" for row in table.rows if row.note]:
        print("", *notes, sep="\n")


def conclude(run, path):
    """Draws the chart beside the results at `path`, and fails if any contender disagreed."""
    chart = path.with_suffix(".svg")
    chart.write_text(draw_chart(run), encoding="utf-8")
    print(f"The results are in {path}, and their chart is {chart}", file=sys.stderr)
    if disagreements := [f"{table.title}, {row.workload}: {text}"
                         for table in run.tables for row in table.rows for text in row.disagreements]:
        sys.exit("\n".join(disagreements))
    print("\nAll results agree.")


def main(path):
    try:
        run = Run.load(path)
    except (OSError, ValueError, TypeError, KeyError) as error:
        sys.exit(f"benchmarks/run: cannot read the results in {path}: {error}")
    print_preface(run)
    for table in run.tables:
        print_table(table, table.rows)
    conclude(run, path)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
