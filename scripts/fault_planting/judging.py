"""Asks kjudge for the verdicts on several entries for one reference."""

import json
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Any

Json = dict[str, Any]


@dataclass(frozen=True)
class Kjudge:
    program: Path
    python: Path
    device: str
    seed: int

    def check(self, reference: Path, entries: list[Path], *flags: str) -> list[Json]:
        """The record's result for each entry. Raises RuntimeError if there is no such record."""
        command = [self.program, "check", "--reference", reference, "--python", self.python]
        command += ["--device", self.device, "--seed", self.seed, *flags]
        command += ["--env", "OMP_NUM_THREADS=1", "--fail-fast", "--json", "-"]
        command += [word for entry in entries for word in ("--submission", entry)]
        ran = subprocess.run(list(map(str, command)), capture_output=True, text=True, check=False)
        results: list[Json] = json.loads(ran.stdout)["results"] if ran.stdout else []
        if len(results) != len(entries):
            raise RuntimeError(f"kjudge ended with status {ran.returncode}: {ran.stderr[-1000:]}")
        return results
