#!/usr/bin/env python3
"""Plants faults in PyTorch references, and reports the share that the judge catches.

    scripts/plant_faults.py model.py
    scripts/plant_faults.py --shrink --problems 120 KernelBench/level[123]/*.py

Each fault is an entry, which `kjudge check` judges on the cpu device. A fault counts only if it
changes the answer in float64. It is caught only if its verdict is wrong_answer, so one that crashes
counts as missed. The status is 1 if a copy of a reference is refused.
"""

import argparse
import importlib
import multiprocessing
import os
import random
import shutil
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import torch
from fault_planting.faults import KINDS, Fault, entry_source
from fault_planting.oracle import Oracle
from fault_planting.shrink import shrink
from kjudge_torch.problem import Problem
from kjudge_torch.tensors import Json

from kjudge import Judge

_TRIES_FOR_A_FAULT = 10


@dataclass
class Planting:
    name: str
    reference: Path
    copy: Path  # the entry with no fault
    faulty: dict[Path, Fault]
    calls: list[str]  # the names of the calls that a fault's `call` counts


@dataclass
class Tally:
    name: str = ""
    copy: str = ""  # the verdict on a copy of the reference
    planted: Counter[str] = field(default_factory=Counter)
    caught: Counter[str] = field(default_factory=Counter)
    missed_as: Counter[str] = field(default_factory=Counter)  # by verdict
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


def plant(options: argparse.Namespace, kept: Path, path: Path) -> Planting | str:
    """Writes the entries, or says why the reference is left out."""
    torch.set_grad_enabled(False)
    folder, reference = Path(tempfile.mkdtemp(prefix=f"{path.stem}-", dir=kept)), path
    try:
        if options.shrink:
            if (source := shrink(path.read_text(), options.most_elements)) is None:
                return f"{path.name} is left out: it cannot be shrunk enough"
            reference = folder / "reference.py"
            reference.write_text(source)
        oracle = Oracle(Problem.of_file(reference, options.mode, options.seed, "cpu"))
    except Exception as error:
        return f"{path.name} is left out: it does not run in float64: {error}"
    faults = choose_faults(oracle, options.faults, random.Random(f"{options.seed} {path.name}"))
    entries = [folder / f"entry_{index}.py" for index in range(len(faults) + 1)]
    for entry, fault in zip(entries, [None, *faults], strict=True):
        entry.write_text(entry_source(fault))
    faulty = dict(zip(entries[1:], faults, strict=True))
    return Planting(path.name, reference, entries[0], faulty, oracle.calls)


def plantings(options: argparse.Namespace, kept: Path) -> list[Planting]:
    """In the order that the seed draws, whatever the number of jobs."""
    paths = sorted(path.resolve() for path in options.references)
    random.Random(options.seed).shuffle(paths)
    torch.set_num_threads(1)
    if options.shrink:
        importlib.import_module("torch._dynamo")  # each process would, for the meta device
    found: list[Planting] = []
    # A process for each reference, since one may change PyTorch's settings.
    with multiprocessing.get_context("fork").Pool(options.jobs, maxtasksperchild=1) as pool:
        for one in pool.imap(partial(plant, options, kept), paths):
            if isinstance(one, str):
                print(one, flush=True)
                continue
            found.append(one)
            if len(found) == options.problems:
                break
    return found


def judge_all(judge: Judge, options: argparse.Namespace, planting: Planting) -> Tally:
    def result_of(entry: Path) -> Json:
        flags: Json = {"mode": options.mode, "seed": options.seed, "fail_fast": True}
        ran = judge.run(reference=planting.reference, submission=entry, timed=False, **flags)
        return dict(ran.record["results"][0])

    copy = result_of(planting.copy)
    tally = Tally(planting.name, copy["verdict"])
    if tally.copy != "accepted" or copy.get("weak"):
        tally.notes.append(f"a copy is {tally.copy}: {copy['message']}")
    for entry, fault in planting.faulty.items():
        result = result_of(entry)
        tally.planted[fault.kind] += 1
        # Refusing a fault shows nothing where a copy is refused too.
        if result["verdict"] == "wrong_answer" and tally.copy == "accepted":
            tally.caught[fault.kind] += 1
            continue
        tally.missed_as[result["verdict"]] += 1
        place = f"{entry.name}, in {planting.calls[fault.call]}"
        tally.notes.append(f"{result['verdict']}: {place}: {fault} {result.get('message', '')}")
    return tally


def tallies(options: argparse.Namespace) -> Iterator[Tally]:
    one_thread = {"OMP_NUM_THREADS": "1"}
    with tempfile.TemporaryDirectory() as scratch:
        planted = plantings(options, options.keep or Path(scratch))
        with (
            Judge(options.kjudge, "cpu", sandbox=False, env=one_thread, jobs=options.jobs) as judge,
            ThreadPoolExecutor(options.jobs) as threads,
        ):
            yield from threads.map(partial(judge_all, judge, options), planted)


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
    parser.add_argument("--kjudge", default="kjudge", help="the program (default: on PATH)")
    parser.add_argument("--jobs", type=int, default=len(os.sched_getaffinity(0)))
    parser.add_argument("--keep", type=Path, help="a folder in which to leave the entries")
    options = parser.parse_args()
    if (program := shutil.which(options.kjudge)) is None:
        parser.error(f"no such program: {options.kjudge}; name it with --kjudge")
    options.kjudge = Path(program).resolve()
    if min(options.jobs, options.faults, 1 if options.problems is None else options.problems) < 1:
        parser.error("--jobs, --faults and --problems must be at least 1")
    if options.keep:
        options.keep = options.keep.resolve()
        options.keep.mkdir(parents=True, exist_ok=True)
    if missing := [str(path) for path in options.references if not path.is_file()]:
        parser.error(f"no such file: {missing[0]}")
    return options


def main() -> int:
    total, copies = Tally(), Counter[str]()
    for tally in tallies(parse_options()):
        copies[tally.copy] += 1
        total.planted += tally.planted
        total.caught += tally.caught
        total.missed_as += tally.missed_as
        counts = f"{tally.name}: {tally.caught.total()} of {tally.planted.total()}"
        print(counts, *tally.notes, sep="\n  ", flush=True)
    print()
    for kind in KINDS:
        print(f"{kind:18}{total.caught[kind]:6} of {total.planted[kind]}")
    caught, planted = total.caught.total(), total.planted.total()
    print(f"{'all':18}{caught:6} of {planted} ({caught / max(planted, 1):.2%})")
    for verdict, count in total.missed_as.most_common():
        print(f"{count} missed as {verdict}")
    print(f"a copy was accepted on {copies['accepted']} of {copies.total()} references")
    return int(copies["accepted"] != copies.total())


if __name__ == "__main__":
    sys.exit(main())
