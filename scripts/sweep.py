#!/usr/bin/env python3
"""Times a submission against the floor on seeded random shapes, to find cliffs in its speed."""

import argparse
import json
import math
import os
import random
import statistics
import subprocess
import sys
import tempfile
from dataclasses import asdict, dataclass, field
from pathlib import Path

MIB = 1 << 20
LEAST_BYTES = 64 * MIB
MOST_BYTES = 512 * MIB
ELEMENT_BYTES = {"float32": 4, "float16": 2, "bfloat16": 2}
RANKS = {
    "channel_shuffle": 4,
    "elu_glu": 2,
    "pairwise_distance": 2,
    "robust_scale_gate": 2,
    "softmax2d": 4,
}


@dataclass
class Case:
    shape: list[int]
    params: dict[str, int | str] = field(default_factory=dict)


@dataclass
class Measured:
    case: str
    time_us: float
    floor_us: float

    @property
    def share(self) -> float:
        return self.floor_us / self.time_us


def log_uniform(source: random.Random, most: int) -> int:
    return int(math.pow(most + 1, source.random()))


def draw_case(task: str, source: random.Random) -> tuple[Case, int]:
    """A case of any size, and the elements that it reads and writes."""
    case = Case([log_uniform(source, MOST_BYTES // 4) for _ in range(RANKS[task])])
    if task == "elu_glu":
        case.shape[1] *= 2
        return case, math.prod(case.shape) * 3 // 2
    if task == "pairwise_distance":
        case.params["p"] = source.choice(["1", "2", "inf"])
        return case, 2 * math.prod(case.shape) + case.shape[0]
    if task == "channel_shuffle":
        groups = log_uniform(source, case.shape[1])
        case.shape[1] -= case.shape[1] % groups
        case.params["groups"] = groups
    return case, 2 * math.prod(case.shape)


def draw_cases(task: str, dtype: str, count: int, seed: int) -> list[Case]:
    source = random.Random(f"{task} {seed}")
    cases: list[Case] = []
    while len(cases) < count:
        case, elements = draw_case(task, source)
        if dtype == "float16" and case.params.get("p") == "1" and case.shape[1] > 1 << 15:
            case.params["p"] = "2"  # or the sum would be beyond float16's range
        if LEAST_BYTES <= elements * ELEMENT_BYTES[dtype] <= MOST_BYTES and case not in cases:
            cases.append(case)
    return cases


def measure(task: str, options: argparse.Namespace) -> list[Measured]:
    cases = draw_cases(task, options.dtype, options.shapes, options.seed)
    with tempfile.TemporaryDirectory() as folder:
        config = Path(folder) / "sweep.json"
        config.write_text(json.dumps({"task": task, "cases": [asdict(case) for case in cases]}))
        command = [options.kjudge, "bench", f"--config={config}", f"--dtype={options.dtype}"]
        command += [f"--submission={options.submission}", f"--device={options.device}"]
        command += ["--benchmark_filter=-/baseline/", "--benchmark_format=json"]
        command += [f"--python={options.python}"] if options.python else []
        ran = subprocess.run(command, stdout=subprocess.PIPE, check=False)
    rows = json.loads(ran.stdout)["benchmarks"] if ran.stdout else []
    errors = [f"{row['name']}: {row['error_message']}" for row in rows if "error_message" in row]
    if errors or ran.returncode != 0:
        sys.exit("\n".join([*errors, f"kjudge bench did not time every case of {task}"]))
    return [
        Measured(floor["name"].split("/")[1], kernel["real_time"], floor["real_time"])
        for floor, kernel in zip(rows[::2], rows[1::2], strict=True)
    ]


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tasks", nargs="*", metavar="TASK", help="default: all")
    parser.add_argument("--submission", default="optimized")
    parser.add_argument("--dtype", default="float32", choices=list(ELEMENT_BYTES))
    parser.add_argument("--device", default="cuda")
    parser.add_argument("--python", help="one with PyTorch, for a Python submission")
    parser.add_argument("--shapes", type=int, default=100, help="per task (default: 100)")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--csv", type=Path, help="write every shape's times")
    parser.add_argument("--kjudge", default=str(Path(__file__).parents[1] / "build/kjudge"))
    options = parser.parse_args()
    for task in options.tasks:
        if task not in RANKS:
            parser.error(f"unknown task {task!r}; choose from {', '.join(RANKS)}")
    if not 1 <= options.shapes <= 1000:
        parser.error("--shapes must be from 1 to 1000")
    if options.submission == "baseline":
        parser.error("the baselines take seconds on some of these shapes; choose another")
    options.kjudge = Path(options.kjudge).absolute()
    if not options.kjudge.is_file() or not os.access(options.kjudge, os.X_OK):
        parser.error(f"{options.kjudge} is no program; run scripts/build.sh, or pass --kjudge")
    if options.csv and (options.csv.is_dir() or not os.access(options.csv.parent, os.W_OK)):
        parser.error(f"cannot write {options.csv}")
    return options


def main() -> None:
    options = parse_options()
    lines = ["task,case,time_us,floor_us\n"]
    print(f"{'share of the floor':18}  median  worst")
    for task in options.tasks or RANKS:
        found = measure(task, options)
        median = statistics.median(one.share for one in found)
        worst = min(found, key=lambda one: one.share)
        print(f"{task:18}  {median:6.1%}  {worst.share:5.1%} at {worst.case}", flush=True)
        lines += [f"{task},{one.case},{one.time_us:.2f},{one.floor_us:.2f}\n" for one in found]
        if options.csv:
            options.csv.write_text("".join(lines), encoding="utf-8")


if __name__ == "__main__":
    main()
