#!/usr/bin/env python3
""".ci/tidy.py BUILD [FILE...] runs the checks of .clang-tidy on C++ files: by default, on all.

clang-tidy matches every check against the libraries' headers again for each file, which is most of
its time. clangd runs the same checks on a file's own code alone, in about a third of that. So each
source and each header goes through clangd, and clang-tidy runs only the check that clangd lacks.
"""

import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
FROZEN = ":!tests/compatibility"  # what a release wrote


def write_commands(build: Path, folder: Path) -> None:
    """Copies the build's C++ commands without its warnings, which are for the build's compiler.

    A header borrows the command of a source with a similar path, which may lack a folder of
    includes that the header needs. So every command gets them all.
    """
    entries = json.loads((build / "compile_commands.json").read_text(encoding="utf-8"))
    entries = [entry for entry in entries if entry["file"].endswith(".cpp")]
    includes = shlex.join([f"-I{ROOT}/kernels", f"-I{ROOT}/tests"])
    for entry in entries:
        entry["command"] = re.sub(r" -W\S+", "", entry["command"]) + " " + includes
    (folder / "compile_commands.json").write_text(json.dumps(entries), encoding="utf-8")


def findings(file: str, commands: str) -> str:
    """What the linters print if they fail the file, or else nothing."""
    # Without --check-lines, clangd also tries its refactorings at every token.
    options = ["--check-lines=1", "--clang-tidy", "--log=error", "--enable-config=false"]
    runs = [["clangd-14", f"--check={file}", f"--compile-commands-dir={commands}", *options]]
    if re.search(r"std::(move|forward)\b", (ROOT / file).read_text(encoding="utf-8")):
        only = "--config={Checks: '-*,bugprone-use-after-move', WarningsAsErrors: '*'}"
        runs.append(["clang-tidy-14", "--quiet", "-p", commands, only, file])
    report = ""
    for run in runs:
        done = subprocess.run(run, cwd=ROOT, capture_output=True, text=True, check=False)
        if done.returncode != 0:
            report += f"{file}:\n{done.stdout}{done.stderr}"
    return report


def main() -> int:
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    listing = ["git", "ls-files", "-z", "*.cpp", "*.hpp", "*.h", FROZEN]
    files = [str(Path(file).resolve()) for file in sys.argv[2:]]
    files = files or subprocess.check_output(listing, cwd=ROOT, text=True).split("\0")[:-1]
    failed = 0
    cores = len(os.sched_getaffinity(0))
    with tempfile.TemporaryDirectory() as commands, ThreadPoolExecutor(cores) as pool:
        write_commands(Path(sys.argv[1]), Path(commands))
        for report in pool.map(lambda file: findings(file, commands), files):
            print(report, end="", flush=True)
            failed += bool(report)
    print(f"{failed} of {len(files)} files have findings.")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
