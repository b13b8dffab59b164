#!/usr/bin/env python3
"""Measures the time and memory of `kjudge leaderboard` over many made-up submissions.

Each is one result of a real record, with all its cases and samples, under another name and at
another speed. 10,000 of them take about 500 MB of disk.
"""

import argparse
import json
import os
import random
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
SUBMISSIONS_PER_AUTHOR = 10
SPEEDS_PER_TASK = 40


def slowed(result: dict[str, Any], factor: float, fails: bool) -> dict[str, Any]:
    copy: dict[str, Any] = json.loads(json.dumps(result))
    timed = [case for case in copy["cases"] if "time_us" in case]
    for one in [copy, *timed]:
        one["speedup"] /= factor
        one["speedup_ci"] = [end / factor for end in one["speedup_ci"]]
    for case in timed:
        case["time_us"] *= factor
        case["share_of_floor"] /= factor
        case["samples"]["time_us"] = [round(one * factor, 3) for one in case["samples"]["time_us"]]
    if fails:
        for one in (copy, copy["cases"][0]):
            one.update(verdict="wrong_answer", message="y[0] is 0, where 1 is expected")
        del copy["speedup"], copy["speedup_ci"]
    copy["submission"].update(author="AUTHOR", name="NAME")
    return copy


def write_records(template: Path, folder: Path, first: int, last: int) -> None:
    record = json.loads(template.read_text())
    draw = random.Random(first)
    texts = [
        json.dumps(
            {**record, "results": [slowed(result, 1 + draw.expovariate(2), i % 4 == 0)]},
            separators=(",", ":"),
        )
        for result in record["results"]
        for i in range(SPEEDS_PER_TASK)
    ]
    for number in range(first, last):
        author = f"author-{number // SUBMISSIONS_PER_AUTHOR}"
        text = draw.choice(texts).replace("AUTHOR", author).replace("NAME", f"try-{number}.cu")
        (folder / author).mkdir(exist_ok=True)
        (folder / author / f"{number}.json").write_text(text)


def measure(command: list[str]) -> tuple[float, float, float]:
    """Seconds, CPU seconds, and the peak of resident MiB."""
    start = time.perf_counter()
    _, status, usage = os.wait4(subprocess.Popen(command).pid, 0)
    if status != 0:
        raise SystemExit(f"{command} failed")
    return time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("counts", nargs="*", type=int, default=[10_000, 100_000])
    parser.add_argument("--kjudge", default=str(ROOT / "build/kjudge"))
    parser.add_argument("--record", type=Path, default=ROOT / "results/h100/full.json")
    parser.add_argument("--keep", type=Path, help="a folder in which to leave the reports")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        records = Path(scratch) / "records"
        records.mkdir()
        written = 0
        print("submissions  format    seconds  CPU s   MiB  output MiB")
        for count in sorted(arguments.counts):
            write_records(arguments.record, records, written, count)
            written = count
            os.sync()  # or the writing would be timed too
            for name in ("table", "html"):
                output = (arguments.keep or Path(scratch)) / f"{count}.{name}"
                command = [arguments.kjudge, "leaderboard", str(records), "--output", str(output)]
                seconds, cpu, mib = sorted(measure(command) for _ in range(3))[1]
                size = output.stat().st_size / 2**20
                print(f"{count:11}  {name:8}{seconds:9.2f}{cpu:7.2f}{mib:6.0f}{size:12.1f}")


if __name__ == "__main__":
    main()
