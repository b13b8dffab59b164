#!/usr/bin/env python3
"""Prints the tables of docs/results.md from result records, and draws its chart."""

import argparse
import json
import math
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from xml.sax.saxutils import escape

OURS = "optimized"
# By column: a colour that shows on light and on dark pages. Any other submission is a "sample".
COLOURS = {
    "baseline": "#8b949e",
    "torch:eager": "#d29922",
    "torch:compile": "#a371f7",
    "sample": "#db61a2",
    OURS: "#2ea043",
}
# The columns of tasks that count their operations. `flash` and `cudnn` are in scripts/peers.
PRODUCT_COLUMNS = ["baseline", "torch:eager", "torch:compile", "flash", "cudnn", OURS]
PEERS = ["torch:eager", "torch:compile", "flash", "cudnn"]
INK = "#768390"
LABEL_WIDTH = 290
PLOT_WIDTH = 500
ROW_HEIGHT = 20


@dataclass
class Row:
    task: str
    case: str
    floor_us: float = 0
    flops: float = 0
    times_us: dict[str, float] = field(default_factory=dict)
    shares: dict[str, float] = field(default_factory=dict)  # each of the floor timed beside it


def add_record(rows: dict[tuple[str, str], Row], record: dict[str, Any]) -> None:
    """A column keeps its first time, so that no submission gains by running twice; of the samples,
    the fastest counts. The floor and the baseline are those timed beside ours."""
    for result in record["results"]:
        name = Path(result["submission"]["name"]).name.removesuffix(".py")
        column = name if name in (*COLOURS, *PRODUCT_COLUMNS) else "sample"
        for case in result["cases"]:
            if "time_us" not in case or name == "baseline":
                continue
            key = (result["task"], case["id"])
            row = rows.setdefault(key, Row(*key))
            is_faster = case["time_us"] < row.times_us.get(column, math.inf)
            if column in row.times_us and not (column == "sample" and is_faster):
                continue
            row.times_us[column] = case["time_us"]
            row.shares[column] = case["floor_us"] / case["time_us"]
            if name == OURS:
                row.floor_us = case["floor_us"]
                row.flops = case.get("flops", 0)
                row.times_us["baseline"] = case["baseline_us"]
                row.shares["baseline"] = case["floor_us"] / case["baseline_us"]


def read_rows(paths: list[Path]) -> list[Row]:
    """One row for each case on which our kernel was timed."""
    rows: dict[tuple[str, str], Row] = {}
    devices: set[str] = set()
    for path in paths:
        try:
            record = json.loads(path.read_text(encoding="utf-8"))
            devices.add(record["environment"]["device_name"])
            add_record(rows, record)
        except (ValueError, KeyError, TypeError) as error:
            raise ValueError(f"{path} is not a result record: {error!r}") from error
    if len(devices) > 1:
        raise ValueError(f"the records are from different devices: {', '.join(sorted(devices))}")
    ours = [row for row in rows.values() if OURS in row.times_us]
    if not ours:
        raise ValueError(f"no record has a time for {OURS}")
    return ours


def format_time(time_us: float | None) -> str:
    if time_us is None:
        return "–"
    return f"{time_us:.{2 if time_us < 10 else 1 if time_us < 1000 else 0}f}"


def against_peers(row: Row) -> str:
    """How many times as fast ours is as the fastest peer."""
    times_us = [row.times_us[peer] for peer in PEERS if peer in row.times_us]
    return f"{min(times_us) / row.times_us[OURS]:.2f}x" if times_us else "–"


def table(rows: list[Row], columns: list[str], figures: dict[str, Callable[[Row], str]]) -> str:
    """The times of `columns`, and then `figures` under their headings."""
    headings = [*columns, *figures]
    lines = [f"| task | shape | {' | '.join(headings)} |", "|---|---|" + "--:|" * len(headings)]
    for index, row in enumerate(rows):
        task = "" if index > 0 and rows[index - 1].task == row.task else f"`{row.task}`"
        times = [format_time(row.times_us.get(column)) for column in columns]
        cells = [task, row.case, *times, *(figure(row) for figure in figures.values())]
        lines.append(f"| {' | '.join(cells)} |")
    return "\n".join(lines)


def floor_table(rows: list[Row]) -> str:
    figures: dict[str, Callable[[Row], str]] = {
        "floor": lambda row: format_time(row.floor_us),
        "share": lambda row: f"{row.shares[OURS]:.0%}",
        "vs. best peer": against_peers,
    }
    return table(rows, list(COLOURS), figures)


def product_table(rows: list[Row]) -> str:
    figures: dict[str, Callable[[Row], str]] = {
        "TFLOP/s": lambda row: f"{row.flops / row.times_us[OURS] / 1e6:.0f}",
        "vs. best peer": against_peers,
    }
    return table(rows, PRODUCT_COLUMNS, figures)


def text(x: float, y: float, words: str, anchor: str = "start") -> str:
    return f'<text x="{x:.0f}" y="{y + 4:.0f}" text-anchor="{anchor}">{escape(words)}</text>'


def dot(x: float, y: float, column: str) -> str:
    radius = 5.5 if column == OURS else 4
    return f'<circle cx="{x:.1f}" cy="{y}" r="{radius}" fill="{COLOURS[column]}" opacity=".85"/>'


def line(x1: float, y1: float, x2: float, y2: float) -> str:
    return f'<path d="M{x1:.0f} {y1}L{x2:.0f} {y2}" stroke="{INK}" opacity=".25"/>'


def chart(rows: list[Row]) -> str:
    """A dot for each submission's share of the floor, on a line for each case."""
    marks = []
    for index, column in enumerate(COLOURS):
        x = LABEL_WIDTH + index * PLOT_WIDTH / len(COLOURS)
        marks += [dot(x, 12, column), text(x + 9, 12, column)]
    y = 16
    for index, row in enumerate(rows):
        y += ROW_HEIGHT
        if index == 0 or rows[index - 1].task != row.task:
            y += ROW_HEIGHT // 2
            marks.append(text(4, y, row.task))
        marks.append(text(LABEL_WIDTH - 14, y, row.case, "end"))
        marks.append(line(LABEL_WIDTH, y, LABEL_WIDTH + PLOT_WIDTH, y))
        timed = [column for column in COLOURS if column in row.times_us]
        marks += [dot(LABEL_WIDTH + row.shares[one] * PLOT_WIDTH, y, one) for one in timed]
    for percent in range(0, 101, 25):
        x = LABEL_WIDTH + percent / 100 * PLOT_WIDTH
        marks += [line(x, 32, x, y + 12), text(x, y + 24, f"{percent}%", "middle")]
    marks.append(text(LABEL_WIDTH + PLOT_WIDTH / 2, y + 44, "share of the floor", "middle"))
    opening = (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{LABEL_WIDTH + PLOT_WIDTH + 40}" '
        f'height="{y + 56}" font-family="sans-serif" font-size="12" fill="{INK}">'
    )
    return "\n".join([opening, *marks, "</svg>\n"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("records", nargs="+", type=Path, metavar="RECORD")
    parser.add_argument("--chart", type=Path, metavar="FILE", help="write the chart here, as SVG")
    options = parser.parse_args()
    try:
        rows = read_rows(options.records)
        products = [row for row in rows if row.flops]
        streaming = [row for row in rows if not row.flops]
        if options.chart:
            options.chart.write_text(chart(streaming), encoding="utf-8")
    except (OSError, ValueError) as error:
        parser.error(str(error))
    tables = [floor_table(streaming)] if streaming else []
    tables += [product_table(products)] if products else []
    print("\n\n".join(tables))


if __name__ == "__main__":
    main()
