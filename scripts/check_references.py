#!/usr/bin/env python3
"""Judges a copy of the reference, and zeros, on KernelBench's problems at their real sizes.

The copy must be accepted, and zeros must not be, unless the problem is marked weak. Problems run
side by side as far as the GPU's memory allows, so nothing is timed.
"""

import argparse
import json
import random
import re
import runpy
import subprocess
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import torch
from torch.utils._pytree import tree_leaves

ROOT = Path(__file__).resolve().parent.parent
ZEROS = """
from torch.utils._pytree import tree_map_only

class ModelNew(Model):
    def forward(self, *inputs):
        return tree_map_only(torch.Tensor, torch.zeros_like, super().forward(*inputs))
"""
# The judge's copies of a problem's tensors, and what three processes and their libraries add.
COPIES = 8
OVERHEAD_BYTES = 5 << 30


def needed_bytes(problem: Path) -> int:
    tensors: list[Any] = []
    try:
        with torch.device("meta"), torch.no_grad():
            names = runpy.run_path(str(problem))
            model, inputs = names["Model"](*names["get_init_inputs"]()), names["get_inputs"]()
            tensors += [*inputs, *model.parameters()]
            tensors += tree_leaves(model(*inputs))
    except Exception:  # some operators need real data; the inputs then stand for the outputs
        tensors += tensors
    return OVERHEAD_BYTES + COPIES * sum(one.nbytes for one in tensors if torch.is_tensor(one))


class Memory:
    """Admits a problem when its bytes are free, or when nothing else runs."""

    def __init__(self, total_bytes: int) -> None:
        self._total = self._free = total_bytes
        self._changed = threading.Condition()

    def take(self, size: int) -> None:
        with self._changed:
            self._changed.wait_for(lambda: self._free >= min(size, self._total))
            self._free -= size

    def give_back(self, size: int) -> None:
        with self._changed:
            self._free += size
            self._changed.notify_all()


def outcome(result: dict[str, Any]) -> str:
    return str(result["verdict"]) + (" (weak)" if result.get("weak") else "")


def judge(problem: Path, options: argparse.Namespace) -> tuple[str, str]:
    folder = options.out / f"{problem.parent.name}_{problem.stem}"
    folder.mkdir(parents=True, exist_ok=True)
    source = problem.read_text()
    (folder / "copied.py").write_text(re.sub(r"\bModel\b", "ModelNew", source))
    (folder / "zeros.py").write_text(source + ZEROS)
    command = [options.kjudge, "check", "--reference", problem, "--device", options.device]
    command += ["--submission", folder / "copied.py", "--submission", folder / "zeros.py"]
    command += ["--fail-fast", "--seed", str(options.seed), "--json", folder / "record.json"]
    start = time.perf_counter()
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    try:
        copied, zeros = json.loads((folder / "record.json").read_text())["results"]
    except (OSError, ValueError):
        print(f"{folder.name}: no record: {done.stderr[-500:]}", flush=True)
        return "no record", "no record"
    seconds = time.perf_counter() - start
    print(f"{folder.name}: {outcome(copied)}, {outcome(zeros)}, {seconds:.0f} s", flush=True)
    if copied["message"]:
        print("   ", copied["message"], flush=True)
    return outcome(copied), outcome(zeros)


def chosen_problems(options: argparse.Namespace) -> list[Path]:
    problems = sorted(options.problems.glob("level[123]/*.py"))
    drawn = random.Random(options.seed).sample(problems, options.count)
    added = [one for one in problems if any(word in str(one) for word in options.add)]
    return list(dict.fromkeys(added + drawn))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("problems", type=Path, help="the folder that holds level1 and the rest")
    parser.add_argument("--out", type=Path, required=True, help="a folder for the records")
    parser.add_argument("--count", type=int, default=80, help="how many problems to draw")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument(
        "--add", action="append", default=[], help="also those with this in their path"
    )
    parser.add_argument("--jobs", type=int, default=8)
    parser.add_argument("--kjudge", default=str(ROOT / "build/kjudge"))
    parser.add_argument("--device", default="cuda")
    options = parser.parse_args()

    on_gpu = options.device != "cpu"
    memory = Memory(torch.cuda.get_device_properties(0).total_memory if on_gpu else 0)
    sizes = {problem: needed_bytes(problem) for problem in chosen_problems(options)}

    def judge_when_it_fits(problem: Path) -> tuple[str, str]:
        memory.take(sizes[problem])
        try:
            return judge(problem, options)
        finally:
            memory.give_back(sizes[problem])

    with ThreadPoolExecutor(options.jobs if on_gpu else 1) as pool:
        counts = Counter(pool.map(judge_when_it_fits, sizes))
    for (copied, zeros), count in counts.most_common():
        print(f"{count:4} with the copy {copied} and zeros {zeros}")


if __name__ == "__main__":
    main()
