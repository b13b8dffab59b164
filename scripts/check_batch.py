#!/usr/bin/env python3
"""Measures `kjudge batch` at the size of a contest, on submissions that it writes itself.

kills   on the cpu device, a third of them faulty: one unbroken run, and one killed three times
speed   different .cu files on the contest suite, from a cold cache
"""

import argparse
import json
import os
import subprocess
import tempfile
import time
from collections import Counter
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
TASKS = sorted(config.stem for config in (ROOT / "configs").glob("*.json"))
FAULTS = {
    "wrong_answer": "return KJ_OK",
    "runtime_error": "__builtin_trap()",
    "time_limit": "sleep(60)",
}
ELU_GLU = """#include <kjudge.h>
#include <unistd.h>
kj_status kj_solve(const kj_call* call) {
  FAULT;
  const int64_t half = call->outputs[0].shape[1];
  for (int64_t i = 0; i < kj_elements(call->outputs); ++i) {
    const float* x = kj::input(call) + i + i / half * half;
    kj::output(call)[i] = (x[0] > 0 ? x[0] : __builtin_expm1f(x[0])) * x[half];
  }
  return KJ_OK;
}
"""


def verdicts_in(folder: Path) -> dict[str, str]:
    records = [json.loads(path.read_text()) for path in folder.glob("*.json")]
    return {
        one["batch"]["path"]: one["results"][0]["verdict"] for one in records if one["complete"]
    }


def resident_mib(pid: int) -> float | None:
    lines = Path(f"/proc/{pid}/status").read_text().splitlines()
    return next((int(line.split()[1]) / 1024 for line in lines if line.startswith("VmRSS")), None)


def processes_under(folder: Path) -> int:
    """Every process of a batch has a folder of the batch's as its TMPDIR."""
    count = 0
    for environment in Path("/proc").glob("[0-9]*/environ"):
        try:
            count += f"TMPDIR={folder}".encode() in environment.read_bytes()
        except OSError:
            continue
    return count


def run_batch(
    command: list[str], folder: Path, out: str, kill_at: int | None = None
) -> list[float]:
    """Returns the batch's resident memory after each tenth record."""
    environment = {**os.environ, "TMPDIR": str(folder), "KJUDGE_CACHE_DIR": f"{folder}/{out}.cache"}
    memory: dict[int, float] = {}
    with subprocess.Popen(
        [*command, "--out", out], cwd=folder, env=environment, stdout=subprocess.DEVNULL
    ) as batch:
        while batch.poll() is None:
            records = len(list((folder / out).glob("*.json")))
            if records >= 10 and (resident := resident_mib(batch.pid)):
                memory.setdefault(records // 10, resident)
            if kill_at is not None and records >= kill_at:
                batch.kill()
            time.sleep(0.1)
    if batch.returncode > 1:
        raise SystemExit(f"kjudge batch exited with status {batch.returncode}")
    return list(memory.values())


def check_kills(kjudge: str, folder: Path, count: int) -> bool:
    expected = {}
    for index in range(count):
        verdict = list(FAULTS)[index // 3 % 3] if index % 3 == 0 else "accepted"
        source = folder / f"in/{index:04}/elu_glu.cpp"
        source.parent.mkdir(parents=True)
        source.write_text(ELU_GLU.replace("FAULT", FAULTS.get(verdict, "")))
        expected[str(source.relative_to(folder / "in"))] = verdict
    (folder / "small.json").write_text('{"task": "elu_glu", "cases": [{"shape": [16, 256]}]}')
    command = [kjudge, "batch", "in", "--config", "small.json", "--timeout", "2"]
    memory = run_batch(command, folder, "unbroken")
    leftovers = []
    for kill_at in (count // 4, count // 2, count * 3 // 4, None):
        run_batch(command, folder, "killed", kill_at)
        time.sleep(1)
        leftovers.append(processes_under(folder))
    killed, unbroken = verdicts_in(folder / "killed"), verdicts_in(folder / "unbroken")
    print(f"{len(killed)} whole records after three kills: {dict(Counter(killed.values()))}")
    print(f"as in the unbroken run: {killed == unbroken}; as written: {killed == expected}")
    print(f"processes left after each run: {leftovers}")
    print(f"scratch folders left: {len(list(folder.glob('kjudge-*')))}")
    print(f"resident MiB in the unbroken run: {' '.join(f'{one:.1f}' for one in memory)}")
    return killed == unbroken == expected and not any(leftovers)


def check_speed(kjudge: str, folder: Path, count: int) -> bool:
    for index in range(count):
        task = TASKS[index % len(TASKS)]
        source = folder / f"in/{index:04}/{task}.cu"
        source.parent.mkdir(parents=True)
        subprocess.run([kjudge, "new", task, source], check=True, stdout=subprocess.DEVNULL)
        with source.open("a") as file:
            file.write(f"__global__ void mark(int* place) {{ *place = {index}; }}\n")
    start = time.perf_counter()
    run_batch([kjudge, "batch", "in", "--suite", "contest"], folder, "out")
    seconds = time.perf_counter() - start
    verdicts = Counter(verdicts_in(folder / "out").values())
    print(f"{seconds:.0f} s with {len(os.sched_getaffinity(0))} cores: {dict(verdicts)}")
    return verdicts["accepted"] == count


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("check", choices=["kills", "speed"])
    parser.add_argument("--submissions", type=int, help="default: 300 for kills, 100 for speed")
    parser.add_argument("--kjudge", type=Path, default=ROOT / "build/kjudge")
    options = parser.parse_args()
    check, usual = (check_kills, 300) if options.check == "kills" else (check_speed, 100)
    with tempfile.TemporaryDirectory() as folder:
        if not check(str(options.kjudge.absolute()), Path(folder), options.submissions or usual):
            raise SystemExit("the batch did not end as it should")


if __name__ == "__main__":
    main()
