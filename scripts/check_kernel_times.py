#!/usr/bin/env python3
"""Holds the compute floor and the listed kernels' times against NVIDIA's own, on a GPU.

floor  cuBLAS on each large bfloat16 product should read 90 to 102% of the floor
ncu    each listed kernel above 20 µs should be within 5% of Nsight Compute's time
"""

import argparse
import csv
import json
import re
import statistics
import subprocess
import sys
import tempfile
from collections import defaultdict
from functools import partial
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
LEAST_SHARE, MOST_SHARE = 0.90, 1.02
LEAST_US, MOST_GAP = 20, 0.05
PROFILED_CALLS = 3

PRODUCT = """
import torch

class Model(torch.nn.Module):
    def forward(self, a, w):
        return a @ w.T

def get_inputs():
    return [torch.randn(rows, {2}, dtype=torch.bfloat16, device="cuda") for rows in ({0}, {1})]

def get_init_inputs():
    return []
"""

# Much larger than the L2, so that it hardly matters that Nsight Compute flushes it between kernels.
PROFILED = [
    ["prefix_sum", "--shape", "4096x16384", "--submission", "baseline"],
    ["layer_norm", "--shape", "16384x4096", "--submission", "optimized"],
    ["matmul", "--shape", "4096x4096x4096", "--submission", "optimized"],
]


def output_of(command: list[str]) -> str:
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        raise SystemExit(f"{' '.join(command)} failed:\n{done.stdout}{done.stderr}")
    return done.stdout


def timed_case(kjudge: str, arguments: list[str]) -> Any:
    record = json.loads(output_of([kjudge, "run", *arguments, "--device", "cuda", "--json", "-"]))
    return next(one for one in record["results"][0]["cases"] if "time_us" in one)


def sizes(text: str) -> tuple[int, int, int]:
    m, n, k = map(int, text.split("x"))
    return m, n, k


def check_floor(kjudge: str, product: tuple[int, int, int]) -> bool:
    source = PRODUCT.format(*product)
    with tempfile.TemporaryDirectory() as folder:
        reference, entry = Path(folder, "product.py"), Path(folder, "entry.py")
        reference.write_text(source)
        entry.write_text(source.replace("class Model(", "class ModelNew("))
        pair = ["--reference", str(reference), "--submission", str(entry), "--declared-only"]
        case = timed_case(kjudge, pair)
    if "peak_tflop_s" not in case:
        raise SystemExit("this build measures no bfloat16 peak on this GPU")
    share: float = case["share_of_roofline"]
    print(
        f"{product}: cuBLAS {case['tflop_s']:.0f} TFLOP/s, peak {case['peak_tflop_s']:.0f}: "
        f"{share:.1%} of the {case['bound_by']} floor"
    )
    for kernel in case.get("kernel_trace", {}).get("kernels", []):
        print(f"  {kernel['name']}, from {kernel['origin']}: {kernel['time_us']:.0f} µs")
    return LEAST_SHARE <= share <= MOST_SHARE


def profiled_us(kjudge: str, arguments: list[str]) -> dict[tuple[str, str], list[float]]:
    """The time of each launch, by the kernel's name and its grid."""
    command = ["ncu", "--clock-control", "none", "--cache-control", "all", "--csv"]
    command += ["--nvtx", "--nvtx-include", "kj_solve/", "--target-processes", "application-only"]
    command += ["--print-units", "base", "--print-kernel-base", "function"]
    command += ["--metrics", "gpu__time_duration.sum"]
    command += [kjudge, "profile", *arguments, "--device", "cuda", "--calls", str(PROFILED_CALLS)]
    lines = output_of(command).splitlines()
    times_us = defaultdict(list)
    for row in csv.DictReader(line for line in lines if line.startswith('"')):
        grid = str([int(size) for size in re.findall(r"\d+", row["Grid Size"])])
        time_ns = float(row["Metric Value"].replace(",", ""))
        times_us[row["Kernel Name"], grid].append(time_ns / 1e3)
    if not times_us:
        raise SystemExit("\n".join(["Nsight Compute timed nothing:", *lines]))
    return times_us


def check_ncu(kjudge: str) -> bool:
    agree = True
    for arguments in PROFILED:
        trace = timed_case(kjudge, arguments).get("kernel_trace", {"missing": "it has no trace"})
        if trace["missing"]:
            raise SystemExit(f"kjudge lists no kernels: {trace['missing']}")
        for (name, grid), times_us in profiled_us(kjudge, arguments).items():
            ours_us = sum(
                kernel["time_us"]
                for kernel in trace["kernels"]
                if name in kernel["name"] and str(kernel["grid"]) == grid
            )
            per_call = len(times_us) // PROFILED_CALLS
            theirs_us = statistics.median(
                sum(times_us[first : first + per_call])
                for first in range(0, len(times_us), per_call)
            )
            gap = ours_us / theirs_us - 1
            print(
                f"{arguments[0]} {name}: kjudge {ours_us:.1f} µs, "
                f"Nsight Compute {theirs_us:.1f} µs: {gap:+.1%}"
            )
            agree &= theirs_us / per_call <= LEAST_US or abs(gap) <= MOST_GAP
    return agree


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("checks", nargs="*", help="which to make (default: both)")
    parser.add_argument("--kjudge", default=str(ROOT / "build/kjudge"))
    parser.add_argument(
        "--products",
        nargs="+",
        type=sizes,
        default=[(8192,) * 3],
        metavar="MxNxK",
        help="for floor",
    )
    options = parser.parse_args()
    checks = {
        "floor": [partial(check_floor, options.kjudge, one) for one in options.products],
        "ncu": [partial(check_ncu, options.kjudge)],
    }
    if unknown := set(options.checks) - set(checks):
        parser.error(f"unknown check {unknown.pop()}; choose from {', '.join(checks)}")
    outcomes = []
    for name in options.checks or checks:
        print(f"== {name}", flush=True)
        for check in checks[name]:
            outcomes.append(check())
            print("within its limits" if outcomes[-1] else "OUTSIDE its limits", flush=True)
    sys.exit(0 if all(outcomes) else 1)


if __name__ == "__main__":
    main()
