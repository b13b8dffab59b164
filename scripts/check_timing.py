#!/usr/bin/env python3
"""Measures how far kjudge's times and comparisons can be trusted on this machine.

self    a kernel against itself: how often is it called faster or slower?
slowed  a kernel against one that is really 2% slower: how often is that caught?
runs    separate runs: how far do speedups differ, and do their records compare as changed?
ncu     a copy of 256 MiB: how far is our time from Nsight Compute's?
"""

import argparse
import csv
import itertools
import json
import re
import statistics
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
SLOWDOWN = 0.02


def copy_case(shape: str) -> list[str]:
    return ["channel_shuffle", "--shape", shape, "--param", "groups=1"]


def output_of(command: list[str], good_statuses: tuple[int, ...] = (0,)) -> str:
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode not in good_statuses:
        raise SystemExit(f"{' '.join(command)} failed:\n{done.stdout}{done.stderr}")
    return done.stdout


def median_ratio(report: str) -> float:
    return float(re.findall(r"^ratio +(\S+)", report, re.MULTILINE)[0])


@dataclass
class Checks:
    options: argparse.Namespace
    folder: Path

    def kjudge(self, *arguments: str) -> list[str]:
        return [self.options.kjudge, *arguments, "--device", self.options.device]

    def copy_kernel(self, extra: float) -> list[str]:
        path = self.folder / f"copy_{extra:.4f}.{'cpp' if self.options.device == 'cpu' else 'cu'}"
        path.write_text(f'#define EXTRA {extra:.4f}\n#include "{ROOT}/scripts/copy_kernel.cuh"\n')
        return ["--submission", str(path)]

    def compare(self, count: int, *extras: float) -> str:
        kernels = [word for extra in extras for word in self.copy_kernel(extra)]
        case = copy_case(self.options.shape)
        return output_of(self.kjudge("doctor", "--comparisons", str(count), *case, *kernels))

    def check_self(self) -> None:
        print(self.compare(self.options.comparisons, 0), end="")

    def check_slowed(self) -> None:
        """The extra work is tuned first, since part of it may come from the cache."""
        extra = SLOWDOWN
        for _ in range(6):
            slowdown = median_ratio(self.compare(5, 0, extra)) - 1
            print(f"{extra:.2%} more work takes {slowdown:.2%} longer")
            if 0.88 * SLOWDOWN <= slowdown <= SLOWDOWN:
                break
            extra *= min(max(0.95 * SLOWDOWN / max(slowdown, 1e-4), 0.4), 2.5)
        else:
            print(f"The tuning missed {SLOWDOWN:.0%}; the ratio below is the slowdown in force.")
        print(self.compare(max(self.options.comparisons // 2, 1), 0, extra), end="")

    def check_runs(self) -> None:
        paths = [str(self.folder / f"run_{i}.json") for i in range(self.options.runs)]
        speedups: dict[str, list[float]] = {}
        for path in paths:
            chosen = [*self.options.task, "--suite", self.options.suite]
            output_of(self.kjudge("run", *chosen, "--no-kernels", "--json", path))
            for result in json.loads(Path(path).read_text())["results"]:
                speedups.setdefault(result["task"], []).append(result["speedup"])
        for task, values in speedups.items():
            mean = statistics.geometric_mean(values)
            low, high = min(values) / mean - 1, max(values) / mean - 1
            print(f"{task:20}{mean:8.3f}x {low:+.2%} to {high:+.2%}")
        pairs = list(itertools.combinations(paths, 2))
        alarms = 0
        for pair in pairs:
            report = output_of([self.options.kjudge, "compare", *pair, "--format", "json"], (0, 1))
            alarms += bool(re.search(r'"outcome": "(faster|slower)"', report))
        print(
            f"{alarms} of {len(pairs)} pairs of these records have a case called faster or slower"
        )

    def check_ncu(self) -> None:
        case = [*copy_case("64x64x128x128"), *self.copy_kernel(0)]
        record = json.loads(output_of(self.kjudge("run", *case, "--json", "-")))
        ours_us = record["results"][0]["cases"][0]["time_us"]
        profiler = ["ncu", "--clock-control", "none", "--cache-control", "all", "--csv"]
        profiler += ["--kernel-name", "regex:copy_vectors", "--print-units", "base"]
        profiler += ["--target-processes", "application-only"]
        profiler += ["--metrics", "gpu__time_duration.sum"]
        lines = output_of(profiler + self.kjudge("profile", *case, "--calls", "9")).splitlines()
        rows = csv.DictReader(line for line in lines if line.startswith('"'))
        times_ns = [float(row["Metric Value"].replace(",", "")) for row in rows]
        if not times_ns:
            raise SystemExit("\n".join(["Nsight Compute timed nothing:", *lines]))
        theirs_us = statistics.median(times_ns) / 1e3
        gap = ours_us / theirs_us - 1
        print(f"kjudge {ours_us:.1f} µs, Nsight Compute {theirs_us:.1f} µs: {gap:+.2%}")


def main() -> None:
    names = ["self", "slowed", "runs", "ncu"]
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("checks", nargs="*", help="which to make (default: all)")
    parser.add_argument("--kjudge", default=str(ROOT / "build/kjudge"))
    parser.add_argument("--device", default="cuda")
    parser.add_argument("--shape", default="44x64x56x56", help="of the copy that is compared")
    parser.add_argument("--comparisons", type=int, default=200, help="half as many for `slowed`")
    parser.add_argument("--runs", type=int, default=10)
    parser.add_argument("--suite", default="contest", help="for `runs`")
    parser.add_argument("--task", action="append", default=[], help="for `runs` (default: all)")
    parser.add_argument("--keep", type=Path, help="a folder in which to leave the records")
    options = parser.parse_args()
    if unknown := set(options.checks) - set(names):
        parser.error(f"unknown check {unknown.pop()}; choose from {', '.join(names)}")
    with tempfile.TemporaryDirectory() as scratch:
        checks = Checks(options, options.keep or Path(scratch))
        checks.folder.mkdir(parents=True, exist_ok=True)
        for name in options.checks or names:
            start = time.perf_counter()
            print(f"== {name}", flush=True)
            getattr(checks, f"check_{name}")()
            print(f"({time.perf_counter() - start:.0f} s)", flush=True)


if __name__ == "__main__":
    main()
