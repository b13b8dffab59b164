#!/usr/bin/env python3
"""Plants faults in PyTorch references, and reports the share that the judge catches.

    scripts/plant_faults.py model.py
    scripts/plant_faults.py --shrink --problems 120 KernelBench/level[123]/*.py

It runs the checker's own Python code on the cpu device, and needs no build. A fault counts only if
it changes the answer in float64. It is caught only if its verdict is wrong_answer: one that crashes
is left out. The status is 1 if a copy of a reference is refused.
"""

import argparse
import multiprocessing
import random
import sys
import tempfile
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

import torch
from fault_planting.driver import Judge
from fault_planting.faults import KINDS, Fault, entry_source
from fault_planting.oracle import Oracle
from fault_planting.shrink import shrink
from kjudge_torch.problem import Problem

_TRIES_FOR_A_FAULT = 10


@dataclass
class Tally:
    copy: str = ""  # the verdict on a copy of the reference
    planted: Counter[str] = field(default_factory=Counter)
    caught: Counter[str] = field(default_factory=Counter)
    crashed: int = 0
    notes: list[str] = field(default_factory=list)


def choose_faults(oracle: Oracle, count: int, chance: random.Random) -> list[Fault]:
    """The kinds take turns."""
    faults: dict[Fault, None] = {}
    for turn in range(count * _TRIES_FOR_A_FAULT if oracle.calls else 0):
        kind = KINDS[turn % len(KINDS)]
        fault = Fault(kind, chance.randrange(len(oracle.calls)), chance.randrange(2**16))
        has_no_choice = kind in ("dropped operator", "dropped weight", "swapped operands")
        if has_no_choice and any((one.kind, one.call) == (kind, fault.call) for one in faults):
            continue
        if len(faults) < count and oracle.changes_the_answer(fault):
            faults[fault] = None
    return list(faults)


def plant(path: Path, options: argparse.Namespace) -> Tally:
    torch.set_grad_enabled(False)
    with tempfile.TemporaryDirectory() as folder:
        reference = path
        if options.shrink:
            if (source := shrink(path.read_text(), options.most_elements)) is None:
                return Tally(notes=["left out: it cannot be shrunk enough"])
            reference = Path(folder, path.name)
            reference.write_text(source)
        judge = Judge(reference, "cpu", options.mode, options.seed)
        try:
            oracle = Oracle(Problem(reference, options.mode, judge.model_seed, "cpu"))
        except Exception as error:
            return Tally(notes=[f"left out: it does not run in float64: {error}"])
        faults = choose_faults(oracle, options.faults, random.Random(f"{options.seed} {path.name}"))
        entries = [Path(folder, f"fault_{index}.py") for index in range(len(faults))]
        for entry, fault in zip(entries, faults, strict=True):
            entry.write_text(entry_source(fault))
        copy, *outcomes = judge.judge(["torch:eager", *entries])
    tally = Tally(copy.verdict)
    if copy.verdict != "accepted" or copy.weak:
        tally.notes.append("weak" if copy.weak else f"a copy is {copy.verdict}: {copy.message}")
    for fault, outcome in zip(faults, outcomes, strict=True):
        if outcome.verdict in ("runtime_error", "rule_violation"):
            tally.crashed += 1
            continue
        tally.planted[fault.kind] += 1
        if outcome.verdict == "wrong_answer":
            tally.caught[fault.kind] += 1
        else:
            tally.notes.append(f"missed in {oracle.calls[fault.call]}: {fault}")
    return tally


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("references", nargs="+", type=Path)
    parser.add_argument("--faults", type=int, default=10, help="for each reference")
    parser.add_argument("--problems", type=int, help="stop after this many, drawn by the seed")
    parser.add_argument("--shrink", action="store_true", help="reduce the sizes that a file states")
    parser.add_argument(
        "--most-elements", type=int, default=2**22, help="that a shrunk call may read and write"
    )
    parser.add_argument("--mode", choices=("train", "eval"), default="train")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    if missing := [str(path) for path in options.references if not path.is_file()]:
        parser.error(f"no such file: {missing[0]}")
    return options


def main() -> int:
    options = parse_options()
    paths = sorted(path.resolve() for path in options.references)
    random.Random(options.seed).shuffle(paths)
    torch.set_num_threads(1)
    if options.shrink:
        import torch._dynamo as _  # the meta device needs it, and each process would import it
    total, copies = Tally(), Counter[str]()
    # A process for each reference, since one may change PyTorch's settings.
    with multiprocessing.get_context("fork").Pool(1, maxtasksperchild=1) as pool:
        for path in paths:
            if copies.total() == options.problems:
                break
            tally = pool.apply(plant, (path, options))
            copies.update([tally.copy] if tally.copy else [])
            total.planted += tally.planted
            total.caught += tally.caught
            total.crashed += tally.crashed
            counts = f"{path.name}: {tally.caught.total()} of {tally.planted.total()}"
            print(counts, *tally.notes, sep="\n  ", flush=True)
    print()
    for kind in KINDS:
        print(f"{kind:18}{total.caught[kind]:6} of {total.planted[kind]}")
    caught, planted = total.caught.total(), total.planted.total()
    print(f"{'all':18}{caught:6} of {planted} ({caught / max(planted, 1):.2%})")
    print(f"{total.crashed} more crashed, and are not counted")
    print(f"a copy was accepted on {copies['accepted']} of {copies.total()} references")
    return int(copies["accepted"] != copies.total())


if __name__ == "__main__":
    sys.exit(main())
