#!/usr/bin/env python3
"""Judges a copy of the reference, and zeros, on KernelBench's problems at their real sizes.

The copy must be accepted, and zeros must not be, unless the problem is marked weak.
"""

import argparse
import json
import random
import re
import sys
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
sys.path.insert(0, str(ROOT / "client"))

import kjudge  # noqa: E402

ZEROS = """
from torch.utils._pytree import tree_map_only

class ModelNew(Model):
    def forward(self, *inputs):
        return tree_map_only(torch.Tensor, torch.zeros_like, super().forward(*inputs))
"""


def judge_both(judge: kjudge.Judge, problem: Path, options: argparse.Namespace) -> tuple[str, ...]:
    name, source = f"{problem.parent.name}_{problem.stem}", problem.read_text()
    entries = {"copy": re.sub(r"\bModel\b", "ModelNew", source), "zeros": source + ZEROS}
    outcomes, start = [], time.perf_counter()
    for kind, text in entries.items():
        result = judge.run(
            reference=problem,
            submission=text,
            timed=options.timed,
            fail_fast=True,
            seed=options.seed,
        )
        (options.out / f"{name}.{kind}.json").write_text(json.dumps(result.record))
        outcomes.append(result.verdict + (" (weak)" if result.weak else ""))
        if result.message and (kind, result.verdict) != ("zeros", "wrong_answer"):
            print(f"{name}, {kind}: {result.message}", flush=True)
    print(f"{name}: {', '.join(outcomes)}, {time.perf_counter() - start:.0f} s", flush=True)
    return tuple(outcomes)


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
    parser.add_argument("--timed", action="store_true", help="also time each accepted entry")
    parser.add_argument("--kjudge", default=str(ROOT / "build/kjudge"))
    parser.add_argument("--device", default="cuda")
    options = parser.parse_args()

    options.out.mkdir(parents=True, exist_ok=True)
    with kjudge.Judge(options.kjudge, options.device) as judge, ThreadPoolExecutor(4) as pool:
        print("on", ", ".join(judge.devices), flush=True)
        counts = Counter(
            pool.map(lambda one: judge_both(judge, one, options), chosen_problems(options))
        )
    for (copied, zeros), count in counts.most_common():
        print(f"{count:4} with the copy {copied} and zeros {zeros}")


if __name__ == "__main__":
    main()
