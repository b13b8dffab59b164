#!/usr/bin/env python3
"""Times a submission against the floor, or a peer, on seeded random shapes, to find cliffs."""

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
# A task that counts its operations is sized by those: about 25 to 500 µs on an H100.
LEAST_FLOPS = 1 << 34
MOST_FLOPS = 1 << 38
LONGEST_MATMUL_AXIS = 1 << 16
LEAST_KEYS = 64
MOST_KEYS = 1 << 15
ROOT = Path(__file__).parents[1]
CONTRACTS = {
    path.parent.name: json.loads(path.read_text(encoding="utf-8"))
    for path in sorted(ROOT.glob("tasks/*/task.json"))
}
# The floor says little about these, so they are held against a peer.
PEERS = {
    "attention": str(ROOT / "scripts/peers/flash.py"),
    "matmul": "torch:eager",
    "top_k": "torch:eager",
}


@dataclass
class Case:
    shape: list[int]
    params: dict[str, int | str] = field(default_factory=dict)


@dataclass
class Measured:
    case: str
    time_us: float
    floor_us: float | None
    peer_us: float | None

    @property
    def share(self) -> float:
        """Of the peer's speed, or else of the floor's."""
        return (self.peer_us or self.floor_us or math.nan) / self.time_us


def log_uniform(source: random.Random, most: int) -> int:
    return int(math.pow(most + 1, source.random()))


def draw_product(task: str, source: random.Random) -> tuple[Case, int, int]:
    """A case of matmul or attention, the elements that it reads and writes, and its operations."""
    if task == "matmul":
        m, n, k = (log_uniform(source, LONGEST_MATMUL_AXIS) for _ in range(3))
        return Case([m, n, k]), m * k + n * k + m * n, 2 * m * n * k
    keys = int(LEAST_KEYS * math.pow(MOST_KEYS / LEAST_KEYS, source.random()))
    shape = [log_uniform(source, 64), log_uniform(source, 64), keys, source.choice([64, 128])]
    causal = source.choice([0, 1])
    elements = math.prod(shape)
    return Case(shape, {"causal": causal}), 4 * elements, 2 * elements * keys * (2 - causal)


def draw_case(task: str, source: random.Random) -> tuple[Case, int]:
    """A case of any size, and the elements that it reads and writes."""
    rank = len(CONTRACTS[task]["axes"])
    if CONTRACTS[task]["axes"][0] == "...":
        rank = max(rank, 2)
    case = Case([log_uniform(source, MOST_BYTES // 4) for _ in range(rank)])
    if task == "elu_glu":
        case.shape[1] *= 2
        return case, math.prod(case.shape) * 3 // 2
    if task == "pairwise_distance":
        case.params["p"] = source.choice(["1", "2", "inf"])
        return case, 2 * math.prod(case.shape) + case.shape[0]
    if task == "cross_entropy":
        return case, math.prod(case.shape) + 3 * case.shape[0]
    if task == "top_k":
        k = log_uniform(source, min(case.shape[1], 1024))
        case.params["k"] = k
        return case, math.prod(case.shape) + 3 * case.shape[0] * k
    if task == "channel_shuffle":
        groups = log_uniform(source, case.shape[1])
        case.shape[1] -= case.shape[1] % groups
        case.params["groups"] = groups
    return case, 2 * math.prod(case.shape)


def draw_cases(task: str, dtype: str, count: int, seed: int) -> list[Case]:
    source = random.Random(f"{task} {seed}")
    cases: list[Case] = []
    while len(cases) < count:
        if "flops" in CONTRACTS[task]:
            case, elements, flops = draw_product(task, source)
            large = LEAST_FLOPS <= flops <= MOST_FLOPS
        else:
            case, elements = draw_case(task, source)
            large = elements * ELEMENT_BYTES[dtype] >= LEAST_BYTES
        if dtype == "float16" and case.params.get("p") == "1" and case.shape[1] > 1 << 15:
            case.params["p"] = "2"  # or the sum would be beyond float16's range
        if large and elements * ELEMENT_BYTES[dtype] <= MOST_BYTES and case not in cases:
            cases.append(case)
    return cases


def bench(
    config: Path, dtype: str, submission: str, with_floor: bool, options: argparse.Namespace
) -> list[tuple[str, float]]:
    """Each case's id and time in µs. With the floor, that comes before each."""
    command = [options.kjudge, "bench", f"--config={config}", f"--dtype={dtype}"]
    command += [f"--submission={submission}", f"--device={options.device}"]
    command += ["--benchmark_filter=-/baseline/" + ("" if with_floor else "|/floor/")]
    command += ["--benchmark_format=json", f"--benchmark_min_time={options.timed_ms / 1000}"]
    command += [f"--python={options.python}"] if options.python else []
    ran = subprocess.run(command, stdout=subprocess.PIPE, check=False)
    rows = json.loads(ran.stdout)["benchmarks"] if ran.stdout else []
    errors = [f"{row['name']}: {row['error_message']}" for row in rows if "error_message" in row]
    if errors or ran.returncode != 0:
        sys.exit("\n".join([*errors, f"kjudge bench did not time {submission} on every case"]))
    return [(row["name"].split("/")[1], row["real_time"]) for row in rows]


def measure(task: str, options: argparse.Namespace) -> list[Measured]:
    dtype = options.dtype or CONTRACTS[task]["dtypes"][0]
    cases = draw_cases(task, dtype, options.shapes, options.seed)
    peer = options.peer or PEERS.get(task)
    with_floor = "flops" not in CONTRACTS[task]
    with tempfile.TemporaryDirectory() as folder:
        config = Path(folder) / "sweep.json"
        config.write_text(json.dumps({"task": task, "cases": [asdict(case) for case in cases]}))
        rows = bench(config, dtype, options.submission, with_floor, options)
        peers = dict(bench(config, dtype, peer, False, options)) if peer else {}
    floors = dict(rows[::2]) if with_floor else {}
    return [
        Measured(case, time_us, floors.get(case), peers.get(case))
        for case, time_us in (rows[1::2] if with_floor else rows)
    ]


def csv_line(task: str, one: Measured) -> str:
    times = ("" if us is None else f"{us:.2f}" for us in (one.time_us, one.floor_us, one.peer_us))
    return ",".join([task, one.case, *times]) + "\n"


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tasks", nargs="*", metavar="TASK", help="default: all")
    parser.add_argument("--submission", default="optimized")
    parser.add_argument("--peer", help="hold it against this submission, and not the usual one")
    parser.add_argument("--dtype", choices=list(ELEMENT_BYTES), help="default: each task's own")
    parser.add_argument("--device", default="cuda")
    parser.add_argument("--python", help="one with PyTorch, for a Python submission")
    parser.add_argument("--shapes", type=int, default=100, help="per task (default: 100)")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument(
        "--timed-ms", type=float, default=0.5, help="the least for each time (default: 0.5)"
    )
    parser.add_argument("--csv", type=Path, help="write every shape's times")
    parser.add_argument("--kjudge", default=str(ROOT / "build/kjudge"))
    options = parser.parse_args()
    for task in options.tasks:
        if task not in CONTRACTS:
            parser.error(f"unknown task {task!r}; choose from {', '.join(CONTRACTS)}")
        if options.dtype not in (None, *CONTRACTS[task]["dtypes"]):
            parser.error(f"{task} does not take {options.dtype}")
    options.tasks = options.tasks or [
        task for task in CONTRACTS if options.dtype in (None, *CONTRACTS[task]["dtypes"])
    ]
    if not 0 < options.timed_ms <= 100:
        parser.error("--timed-ms must be above 0 and at most 100")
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
    lines = ["task,case,time_us,floor_us,peer_us\n"]
    print(f"{'task':18}  {'share of':12}   median    worst")
    for task in options.tasks:
        found = measure(task, options)
        median = statistics.median(one.share for one in found)
        worst = min(found, key=lambda one: one.share)
        against = Path(options.peer or PEERS.get(task, "the floor")).stem
        print(
            f"{task:18}  {against:12}  {median:7.1%}  {worst.share:7.1%} at {worst.case}",
            flush=True,
        )
        lines += [csv_line(task, one) for one in found]
        if options.csv:
            options.csv.write_text("".join(lines), encoding="utf-8")


if __name__ == "__main__":
    main()
