#!/usr/bin/env python3
"""Measures `kjudge leaderboard`, and its page in Chromium, on a made-up contest.

Each entry is one result of a real record, with all its cases and samples, under another problem's
and author's name, on another day and at another speed. 10,000 of them take about 500 MB of disk.
"""

import argparse
import json
import os
import random
import re
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

from headless_browser import Browser, headless_browser

ROOT = Path(__file__).resolve().parent.parent
SPEEDS_PER_TASK = 40
SLOWDOWN_PER_SPEED = 1.05
SHARE_THAT_FAILS = 0.2
SKETCH_BYTES = 128  # what the search for copies reads
FIRST_DAY = datetime(2026, 3, 2)
DAYS = 28

# The entries that are at most two clicks away: each of the standings' links to an author is
# followed, and a long table is scrolled to its end.
COUNT_NEAR_ENTRIES = """(async () => {
  const links = async () => {
    for (let more; (more = document.querySelector(".foot button:not([hidden])")); ) {
      more.scrollIntoView();
      await new Promise(requestAnimationFrame);
    }
    return [...document.querySelectorAll("main a")].map((one) => one.hash);
  };
  const found = new Set(await links());
  for (const address of [...found].filter((one) => one.includes("?author="))) {
    location.hash = address;
    await new Promise((arrived) => addEventListener("hashchange", arrived, { once: true }));
    for (const link of await links()) found.add(link);
  }
  return [...found].filter((one) => /^#\\d+\\/\\d+\\/\\d+$/.test(one)).length;
})()"""
SIDEWAYS_PIXELS = """Math.max(...[document.documentElement, ...document.querySelectorAll(
  "div:has(> table)")].map((box) => box.scrollWidth - box.clientWidth))"""

Figures = dict[str, float]


def slowed(result: dict[str, Any], factor: float, fails: bool) -> dict[str, Any]:
    copy: dict[str, Any] = json.loads(json.dumps(result))
    timed = [case for case in copy["cases"] if "time_us" in case]
    for one in [copy, *timed]:
        one["speedup"] /= factor
        one["speedup_ci"] = [end / factor for end in one["speedup_ci"]]
    for case in timed:
        case["time_us"] *= factor
        for rate in ("share_of_floor", "bandwidth_gb_s", "elements_per_s"):
            case[rate] /= factor
        case["samples"]["time_us"] = [round(one * factor, 3) for one in case["samples"]["time_us"]]
    if fails:
        for one in (copy, copy["cases"][0]):
            one.update(verdict="wrong_answer", message="y[0] is 0, where 1 is expected")
        del copy["speedup"], copy["speedup_ci"]
    copy["task"] += "_PROBLEM"
    copy["submission"].update(author="AUTHOR", name="NAME", code_sketch="SKETCH")
    return copy


def record_texts(template: Path) -> list[list[str]]:
    """For each of the record's tasks, a record at each speed and then one that fails."""
    record = json.loads(template.read_text()) | {"started_at": "DATE"}

    def text(result: dict[str, Any], speed: int) -> str:
        entry = slowed(result, SLOWDOWN_PER_SPEED**speed, speed == SPEEDS_PER_TASK)
        return json.dumps(record | {"results": [entry]}, separators=(",", ":"))

    speeds = range(SPEEDS_PER_TASK + 1)
    return [[text(result, speed) for speed in speeds] for result in record["results"]]


def write_records(options: argparse.Namespace, folder: Path, numbers: range) -> None:
    """A few authors and problems have most of the entries, and later entries tend to be faster."""
    texts = record_texts(options.record)
    for number in numbers:
        draw = random.Random(number)
        author, problem = (
            number if number < count else int(count * draw.random() ** 2)
            for count in (options.authors, options.problems)
        )
        progress = draw.random()
        speed = int(SPEEDS_PER_TASK * draw.random() ** (0.3 + progress))
        variant, task = divmod(problem, len(texts))
        text = texts[task][-1 if draw.random() < SHARE_THAT_FAILS else speed]
        date = FIRST_DAY + timedelta(days=DAYS * progress)
        for mark, value in {
            "PROBLEM": str(variant + 1),
            "AUTHOR": f"author-{author + 1}",
            "NAME": f"try-{number + 1}.cu",
            "SKETCH": draw.randbytes(SKETCH_BYTES).hex(),
            "DATE": f"{date:%Y-%m-%dT%H:%M:%SZ}",
        }.items():
            text = text.replace(f'{mark}"', f'{value}"')
        (folder / str(author)).mkdir(exist_ok=True)
        (folder / str(author) / f"{number}.json").write_text(text)


def measure_command(command: list[str]) -> Figures:
    start = time.perf_counter()
    _, status, usage = os.wait4(subprocess.Popen(command).pid, 0)
    if status != 0:
        raise SystemExit(f"{command} failed")
    return {
        "seconds": time.perf_counter() - start,
        "CPU s": usage.ru_utime + usage.ru_stime,
        "peak MiB": usage.ru_maxrss / 1024,
    }


def peak_mib(pid: int) -> float:
    return int(re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[0]) / 1024


def cpu_seconds_since(before: list[dict[str, Any]], now: list[dict[str, Any]]) -> float:
    earlier = {one["id"]: one["cpuTime"] for one in before}
    return float(sum(one["cpuTime"] - earlier.get(one["id"], 0) for one in now))


def wait_until_idle(browser: Browser) -> list[dict[str, Any]]:
    """Chromium's processes once it has finished starting, which would otherwise be timed too."""
    while True:
        before = browser.processes()
        time.sleep(2)
        if cpu_seconds_since(before, now := browser.processes()) < 0.03:
            return now


def measure_opening(page: Path) -> Figures:
    """Until the standings are drawn. The CPU time is all Chromium's, and the memory the tab's."""
    with headless_browser() as browser:
        browser.set_screen(1280)
        before = wait_until_idle(browser)
        start = time.perf_counter()
        browser.open(page)
        seconds = time.perf_counter() - start
        after = browser.processes()
        renderers = [one for one in after if one["type"] == "renderer"]
        tab = max(renderers, key=lambda one: cpu_seconds_since(before, [one]))
        return {
            "seconds": seconds,
            "CPU s": cpu_seconds_since(before, after),
            "peak MiB": peak_mib(tab["id"]),
        }


def describe_layout(page: Path, count: int) -> str:
    with headless_browser(limit_s=900) as browser:
        browser.open(page)
        sideways = []
        for width in (390, 1280):
            browser.set_screen(width)
            sideways.append(f"{browser.evaluate(SIDEWAYS_PIXELS)} px at {width}")
        near = browser.evaluate(COUNT_NEAR_ENTRIES)
    return f"sideways scrolling: {', '.join(sideways)}; within two clicks: {near} of {count}"


def median_of(repeats: int, measure: Callable[[Any], Figures], subject: object) -> Figures:
    runs = [measure(subject) for _ in range(repeats)]
    return {name: statistics.median(run[name] for run in runs) for name in runs[0]}


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("counts", nargs="*", type=int, default=[3_000, 30_000], help="of entries")
    parser.add_argument("--problems", type=int, default=300)
    parser.add_argument("--authors", type=int, default=200)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--kjudge", default=str(ROOT / "build/kjudge"))
    parser.add_argument("--record", type=Path, default=ROOT / "results/h100/full.json")
    parser.add_argument("--keep", type=Path, help="a folder in which to leave the pages")
    return parser.parse_args()


def main() -> None:
    options = parse_options()
    counts = sorted(options.counts)
    smallest: dict[str, Figures] = {}
    with tempfile.TemporaryDirectory() as scratch:
        records = Path(scratch) / "records"
        records.mkdir()
        for written, count in zip([0, *counts], counts, strict=False):
            # A child's peak memory starts at its parent's, so this process must stay small.
            with ProcessPoolExecutor(1) as writer:
                writer.submit(write_records, options, records, range(written, count)).result()
            os.sync()  # or the writing would be timed too
            page = (options.keep or Path(scratch)) / f"{count}.html"
            command = [options.kjudge, "leaderboard", str(records), "--output", str(page)]
            command += ["--title", "A made-up contest"]
            steps = {
                "write": median_of(options.repeats, measure_command, command),
                "open": median_of(options.repeats, measure_opening, page),
            }
            print(f"{count} entries, a page of {page.stat().st_size / 2**20:.1f} MiB")
            for step, figures in steps.items():
                first = smallest.setdefault(step, figures)
                cells = (
                    f"{x:8.2f} {name} ({x / first[name]:4.1f}x)" for name, x in figures.items()
                )
                print(f"  {step:6}", *cells, flush=True)
            if written == 0:
                print(" ", describe_layout(page, count))


if __name__ == "__main__":
    main()
