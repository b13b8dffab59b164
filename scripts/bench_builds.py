#!/usr/bin/env python3
"""Times cold builds of load_inline and load entries, with lighter headers and without.

Each entry builds in a fresh process with no cache: first all plainly, and then all lightly, so that
neither way takes cores from the other. The times are those of the calls to load_inline and load.
Exits with 1 if the two ways differ in which builds succeed, or in their device code.
"""

import argparse
import json
import os
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
NOTE = re.compile(r"kjudge build: (built|failed) in ([\d.]+) s, (.*)")
# nvcc's names for what is private to a file hold hashes of its path and its preprocessed text.
PRIVATE_NAME = re.compile(r"(_GLOBAL__N_|_INTERNAL)_[0-9a-f]{8}_(\w+?_cu)_\w{8}")


@dataclass(order=True)
class Build:
    """One extension of an entry."""

    name: str
    outcome: str
    seconds: float
    route: str
    device_code: str


def device_code(folder: Path, cuobjdump: str) -> str:
    """Each kernel's instructions, registers and memory."""
    listings = [
        subprocess.check_output(
            [cuobjdump, "-sass", "-res-usage", path.name],
            cwd=folder,
            text=True,
            env={**os.environ, "NVDISASM_PATH": str(Path(cuobjdump).parent)},
        )
        for path in sorted(folder.glob("*.cuda.o"))
    ]
    lines = PRIVATE_NAME.sub(r"\1_\2", "".join(listings)).splitlines()
    return "\n".join(line for line in lines if not line.startswith("identifier ="))


def reference_of(entry: Path) -> str:
    """The one other file in its folder that gives the constructor's arguments, as the adapter
    takes it, or ""."""
    others = [path for path in entry.parent.glob("*.py") if path != entry]
    found = [path for path in others if b"def get_init_inputs" in path.read_bytes()]
    return json.dumps({"file": {"path": str(found[0]), "snapshot": ""}}) if len(found) == 1 else ""


def build(entry: Path, plain: bool, options: argparse.Namespace) -> list[Build]:
    host = options.home.resolve() / "python/kjudge_host.py"
    with tempfile.TemporaryDirectory() as scratch:
        command = [sys.executable, "-B", str(host), "build", options.device, str(entry)]
        subprocess.run(
            [*command, reference_of(entry), f"{scratch}/failure.txt"],
            cwd=scratch,
            env={
                **os.environ,
                "TMPDIR": scratch,
                "KJUDGE_CACHE_MIB": "0",
                "KJUDGE_PLAIN_BUILDS": str(int(plain)),
            },
            capture_output=True,
            check=False,
        )
        builds = []
        for note in Path(scratch).glob("*/note.txt"):
            outcome, seconds, route = NOTE.findall(note.read_text())[0]
            ninja = note.with_name("build.ninja")
            names = re.findall(r"EXTENSION_NAME=(\S+)", ninja.read_text() if ninja.exists() else "")
            code = device_code(note.parent, options.cuobjdump) if outcome == "built" else ""
            builds.append(Build("".join(names[:1]), outcome, float(seconds), route, code))
        return sorted(builds)


def difference(light: list[Build], plain: list[Build]) -> str:
    if [one.outcome for one in light] != [one.outcome for one in plain]:
        return "OUTCOMES DIFFER"
    if [one.device_code for one in light] != [one.device_code for one in plain]:
        return "DEVICE CODE DIFFERS"
    return ""


def kind_of(builds: list[Build]) -> str:
    if not builds:
        return "started no build"
    if any(one.outcome == "failed" for one in builds):
        spared = all(one.route.startswith(("light", "plain: only")) for one in builds)
        return "failed, shown by one file" if spared else "failed, shown by a whole plain build"
    return "built lightly" if all(one.route == "light" for one in builds) else "built plainly"


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path, help="searched at any depth")
    parser.add_argument("--home", type=Path, default=ROOT / "build/lib/kjudge")
    parser.add_argument("--device", choices=["cuda", "cpu"], default="cuda")
    parser.add_argument("--cuobjdump", default="cuobjdump")
    cores = len(os.sched_getaffinity(0))
    parser.add_argument("--jobs", type=int, default=max(cores // 2, 1), help="two cores each")
    options = parser.parse_args()
    if not (options.home / "libkjudge_worker.so").is_file():
        parser.error(f"{options.home} has no libkjudge_worker.so; build, or give --home")
    if found := shutil.which(options.cuobjdump):
        options.cuobjdump = os.path.abspath(found)
    elif options.device == "cuda":
        parser.error(f"there is no {options.cuobjdump}; name the CUDA toolkit's with --cuobjdump")
    return options


def main() -> int:
    options = parse_options()
    files = sorted(path.resolve() for folder in options.folders for path in folder.rglob("*.py"))
    entries = [path for path in files if b"cpp_extension" in path.read_bytes()]
    speedups: dict[str, list[float]] = {}
    kinds: Counter[str] = Counter()
    differences = compared = 0
    print(f"{'entry':44} {'plain s':>8} {'light s':>8} {'speedup':>8}")
    with ThreadPoolExecutor(options.jobs) as pool:
        plains = list(pool.map(partial(build, plain=True, options=options), entries))
        lights = list(pool.map(partial(build, plain=False, options=options), entries))
    for entry, plain, light in zip(entries, plains, lights, strict=True):
        plain_s, light_s = (sum(one.seconds for one in way) for way in (plain, light))
        kind, differs = kind_of(light), difference(light, plain)
        kinds[kind] += 1
        differences += bool(differs)
        compared += any("Function :" in one.device_code for one in plain)
        speedup = plain_s / light_s if light_s else 1
        speedups.setdefault(kind, []).append(speedup)
        routes = "; ".join(f"{one.outcome}, {one.route}" for one in light) or kind
        name = f"{entry.parent.name}/{entry.name}"[-44:]
        times = f"{plain_s:8.1f} {light_s:8.1f} {speedup:7.1f}x"
        print(f"{name:44} {times}  {routes} {differs}", flush=True)
    for kind, count in kinds.most_common():
        median, least = statistics.median(speedups[kind]), min(speedups[kind])
        print(f"{count} of {len(entries)} {kind}: median {median:.1f}x, least {least:.1f}x")
    print(f"{compared} had kernels to compare; {differences} differ between the two ways")
    return 1 if differences else 0


if __name__ == "__main__":
    sys.exit(main())
