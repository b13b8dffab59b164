#!/usr/bin/env python3
"""Measures how fast entries are judged. SAMPLES is a run folder in KernelBench's layout.

latency     each entry alone through a warm Judge, and through KernelBench's own evaluator
throughput  a cold batch of them all, and its times beside those from judging one at a time
soak        many entries on the cpu device, some of them broken: are memory and files given back?
"""

import argparse
import contextlib
import importlib
import json
import os
import random
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
sys.path.insert(0, str(ROOT / "client"))
import kjudge  # noqa: E402

SAMPLE = re.compile(r"level_(\d+)_problem_(\d+)_sample_\d+_kernel\.py")
ROUTE = re.compile(rb"kjudge build: \w+ in [\d.]+ s, (.*)")
LEAST_COMPARED_US = 20

Results = dict[str, Any]  # by the sample's name

SOAK_REFERENCE = """import torch
class Model(torch.nn.Module):
    def forward(self, x): return x * 2 + 1
def get_inputs(): return [torch.randn(64, 64)]
"""
SOAK_ENTRY = """import os, time, torch
class ModelNew(torch.nn.Module):  # {number}
    def forward(self, x): return {body}
"""
SOAK_FAULTS = (
    ("os.abort()", "runtime_error"),
    ("time.sleep(60)", "time_limit"),
    ("[b'x' * 2**26 for _ in range(64)] and time.sleep(60)", "memory_limit"),
)


def pairs(options: argparse.Namespace) -> Iterator[tuple[Path, Path]]:
    """Each sample, after its reference."""
    for sample in sorted(options.samples.iterdir()):
        if found := SAMPLE.fullmatch(sample.name):
            yield next(options.problems.glob(f"level{found[1]}/{found[2]}_*.py")), sample


def summary(seconds: list[float]) -> str:
    median = statistics.median(seconds)
    return f"median {median:.2f} s, from {min(seconds):.2f} to {max(seconds):.2f} s"


def time_evaluator(chosen: list[tuple[Path, Path]], source: Path) -> list[float]:
    """In this process, with the settings of KernelBench's own script."""
    sys.path.insert(0, str(source))
    evaluate = importlib.import_module("kernelbench.eval").eval_kernel_against_ref
    seconds = []
    for reference, sample in [chosen[0], *chosen]:  # the first only starts the GPU
        start = time.perf_counter()
        with contextlib.redirect_stdout(sys.stderr):
            found = evaluate(
                reference.read_text(),
                sample.read_text(),
                num_correct_trials=5,
                num_perf_trials=100,
                measure_performance=True,
            )
        seconds.append(time.perf_counter() - start)
        print(f"{sample.name}: correct is {found and found.correctness}, {seconds[-1]:.2f} s")
    return seconds[1:]


def latency(options: argparse.Namespace) -> None:
    chosen = list(pairs(options))[: options.count]
    first: list[float] = []
    again: list[float] = []
    with kjudge.Judge(options.kjudge, options.device) as judge:
        print("on", ", ".join(judge.devices))
        judge.run(reference=SOAK_REFERENCE, submission="torch:eager", declared_only=True)
        for reference, sample in chosen:
            for seconds in (first, again):
                start = time.perf_counter()
                result = judge.run(reference=reference, submission=sample)
                seconds.append(time.perf_counter() - start)
            print(f"{sample.name}: {result.verdict}, {first[-1]:.2f} s, then {again[-1]:.2f} s")
    print("a problem's first entry:", summary(first))
    print("its next entry:", summary(again))
    if options.kernelbench:
        print("KernelBench's evaluator:", summary(time_evaluator(chosen, options.kernelbench)))


def batch(
    options: argparse.Namespace, samples: Path, name: str, cache: Path, *flags: str, plain: bool
) -> Results:
    out = options.out / name
    command = [options.kjudge, "batch", samples, "--problems", options.problems, *flags]
    start = time.perf_counter()
    done = subprocess.run(
        [*command, "--out", out, "--device", options.device],
        env={**os.environ, "KJUDGE_CACHE_DIR": str(cache), "KJUDGE_PLAIN_BUILDS": str(int(plain))},
        capture_output=True,
        text=True,
        check=False,
    )
    seconds = time.perf_counter() - start
    records = [json.loads(path.read_text()) for path in out.rglob("*_kernel*.json")]
    if not records:
        sys.exit(done.stdout + done.stderr)
    results = {one["results"][0]["submission"]["name"]: one["results"][0] for one in records}
    verdicts = dict(Counter(one["verdict"] for one in results.values()))
    rate = f"{len(results)} in {seconds:.0f} s, or {len(results) / seconds * 3600:.0f} an hour"
    print(f"{name}, on {records[0]['environment']['device_name']}: {rate}; {verdicts}", flush=True)
    return results


def print_routes(cache: Path) -> None:
    """A build's cache entry says how it was built."""
    files = (path for path in cache.rglob("*") if path.is_file())
    routes = Counter(found[1] for path in files if (found := ROUTE.search(path.read_bytes())))
    for route, count in routes.most_common():
        print(f"{count} builds: {route.decode(errors='replace')}")


def time_of(result: dict[str, Any]) -> float:
    return next((one["time_us"] for one in result["cases"] if "time_us" in one), 0.0)


def print_agreement(title: str, first: Results, second: Results) -> None:
    changes = [
        abs(time_of(first[name]) / time_of(result) - 1) if time_of(result) else 1
        for name, result in second.items()
    ]
    print(
        f"{title}: {sum(one <= 0.02 for one in changes)} of {len(changes)} within 2%; "
        f"median {statistics.median(changes):.2%}, largest {max(changes):.2%}"
    )


def compare_with_alone(options: argparse.Namespace, results: Results, scratch: Path) -> None:
    """Twice, since two runs alone differ too."""
    names = sorted(name for name, one in results.items() if time_of(one) > LEAST_COMPARED_US)
    if not names:
        print(f"no kernel took over {LEAST_COMPARED_US} µs")
        return
    chosen = scratch / "samples"
    for name in results.keys() - random.Random(1).sample(names, min(options.count, len(names))):
        (chosen / name).unlink()
    alone, again = (
        batch(options, chosen, name, scratch / "cache", "--jobs=1", "--declared-only", plain=False)
        for name in ("alone", "again")
    )
    for name in sorted(alone):
        times = (f"{time_of(one[name]):.1f}" for one in (results, alone, again))
        print("{}: {} µs in the batch, {} and {} alone".format(name, *times))
    print_agreement("the batch against alone", results, alone)
    print_agreement("alone against alone", again, alone)


def throughput(options: argparse.Namespace) -> None:
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        # A copy, to be thinned out in its place: builds are cached by where the problems lie.
        samples = shutil.copytree(options.samples, scratch / "samples")
        results = batch(options, samples, "batch", scratch / "cache", plain=False)
        print_routes(scratch / "cache")
        if options.count:
            compare_with_alone(options, results, scratch)
        if options.plain_builds:
            plain = batch(options, options.samples, "plain", scratch / "plain", plain=True)
            differ = [name for name in plain if results[name]["verdict"] != plain[name]["verdict"]]
            print(f"{len(differ)} verdicts differ with plain builds", *differ)


def processes_with(word: str) -> list[Path]:
    """Those whose environment holds the word."""
    found = []
    for process in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):
            if word.encode() in (process / "environ").read_bytes():
                found.append(process)
    return found


def engine_memory_mib(word: str) -> float:
    """Of the engine and its fork server, which both last as long as the Judge."""
    total_kib = 0
    for process in processes_with(word):
        with contextlib.suppress(OSError, IndexError):
            if b"\0serve\0" in (process / "cmdline").read_bytes():
                total_kib += int(re.findall(r"VmRSS:\s+(\d+)", (process / "status").read_text())[0])
    return total_kib / 1024


def soak(options: argparse.Namespace) -> None:
    right = ("x + x + 1", "accepted")
    kinds = [SOAK_FAULTS[i // 10 % 3] if i % 10 == 9 else right for i in range(options.count)]
    limits: dict[str, Any] = {"timeout": 3, "memory_limit": 1024, "fail_fast": True}
    outcomes: Counter[tuple[str, str]] = Counter()
    memory_mib, start = [], time.perf_counter()
    with tempfile.TemporaryDirectory() as scratch, tempfile.TemporaryDirectory() as folder:
        os.environ["TMPDIR"] = tempfile.tempdir = scratch
        reference = Path(folder, "model.py")
        reference.write_text(SOAK_REFERENCE)
        single = {"OMP_NUM_THREADS": "1"}
        with kjudge.Judge(options.kjudge, "cpu", jobs=options.jobs, env=single) as judge:
            for at in range(0, len(kinds), step := max(len(kinds) // 5, 1)):
                texts = [
                    SOAK_ENTRY.format(number=at + i, body=body)
                    for i, (body, _) in enumerate(kinds[at : at + step])
                ]
                futures = [
                    judge.submit(reference=reference, submission=text, timed=False, **limits)
                    for text in texts
                ]
                for (_, wanted), future in zip(kinds[at:], futures, strict=False):
                    outcomes[wanted, future.result().verdict] += 1
                memory_mib.append(engine_memory_mib(scratch))
        left = len(processes_with(scratch)), len(list(Path(scratch).iterdir()))
    for (wanted, verdict), count in sorted(outcomes.items()):
        print(f"{count:5} that should be {wanted} were {verdict}")
    print("the engine's MiB after each fifth:", *(f"{one:.1f}" for one in memory_mib))
    print(f"{time.perf_counter() - start:.0f} s; left {left[0]} processes and {left[1]} files")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--kjudge", default=str(ROOT / "build/kjudge"))
    parser.add_argument("--device", default="cuda")
    commands = parser.add_subparsers(required=True)
    alone, together, many = map(commands.add_parser, ("latency", "throughput", "soak"))
    for command, measure, count in ((alone, latency, 20), (together, throughput, 20)):
        command.set_defaults(measure=measure)
        command.add_argument("samples", type=Path)
        command.add_argument("--problems", type=Path, required=True, help="it holds level1")
        command.add_argument("--count", type=int, default=count, help="how many to judge alone")
    alone.add_argument("--kernelbench", type=Path, help="its src folder, to time its evaluator")
    together.add_argument("--out", type=Path, required=True, help="a new folder for the records")
    together.add_argument("--plain-builds", action="store_true", help="again, with no short cut")
    many.set_defaults(measure=soak)
    many.add_argument("--count", type=int, default=2000)
    many.add_argument("--jobs", type=int, default=len(os.sched_getaffinity(0)))
    options = parser.parse_args()
    options.measure(options)


if __name__ == "__main__":
    main()
