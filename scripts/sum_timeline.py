#!/usr/bin/env python3
"""Says where judging's time went, from a file that KJUDGE_TIMELINE named.

Each row is a step's mean time per request, in milliseconds, by the turn on the GPU that it ran in.
The column `alone` bounds a batch's rate. Steps under `shared` overlap, and stop for any timing.
"""

import argparse
import json
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

Event = dict[str, Any]
TURNS = ("alone", "shared", "no turn")
LEAST_SHOWN_MS = 0.5


def read_events(path: Path) -> list[Event]:
    with path.open(encoding="utf-8") as lines:
        return [json.loads(line.removesuffix(",\n")) for line in lines if line.endswith("},\n")]


def own_times(events: list[Event]) -> Iterator[tuple[str, str, int]]:
    """Each step of a request, its turn, and its microseconds less those of the steps inside it."""
    around: list[tuple[Event, str, str]] = []
    for event in sorted(events, key=lambda one: (one["pid"], one["tid"], one["ts"], -one["dur"])):
        while around and not holds(around[-1][0], event):
            around.pop()
        if not around and event["cat"] != "request":
            continue
        is_step = event["cat"] not in ("request", "turn", "case")
        step = f"{event['cat']} {event['name']}" if is_step else "parent, between steps"
        turn = event["name"] if event["cat"] == "turn" else around[-1][2] if around else TURNS[-1]
        yield step, turn, event["dur"]
        if around:
            yield *around[-1][1:], -event["dur"]
        around.append((event, step, turn))


def holds(outer: Event, inner: Event) -> bool:
    same_thread = (outer["pid"], outer["tid"]) == (inner["pid"], inner["tid"])
    return same_thread and bool(inner["ts"] < outer["ts"] + outer["dur"])


def table(events: list[Event]) -> Iterator[str]:
    requests = sum(one["cat"] == "request" for one in events)
    times_us: dict[str, Counter[str]] = defaultdict(Counter)
    for step, turn, time_us in own_times(events):
        times_us[step][turn] += time_us
        times_us["all"][turn] += time_us
    yield f"{f'ms in each of {requests} requests':32}" + "".join(f"{turn:>10}" for turn in TURNS)
    for step, by_turn in sorted(times_us.items(), key=lambda pair: -pair[1].total()):
        means_ms = [by_turn[turn] / requests / 1e3 for turn in TURNS]
        if sum(means_ms) >= LEAST_SHOWN_MS:
            yield f"{step:32}" + "".join(f"{one:10.1f}" for one in means_ms)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("timeline", type=Path)
    options = parser.parse_args()
    try:
        events = read_events(options.timeline)
    except (OSError, ValueError) as error:
        parser.error(f"cannot read {options.timeline}: {error}")
    if not any(one["cat"] == "request" for one in events):
        parser.error(f"{options.timeline} holds no finished request")
    print(*table(events), sep="\n")


if __name__ == "__main__":
    main()
