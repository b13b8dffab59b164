#!/usr/bin/env python3
""".ci/tidy.py BUILD [FILE...] runs the checks of .clang-tidy on C++ files: by default, on all.

clang-tidy matches every check against the libraries' headers again for each file, which is most of
its time. clangd runs the same checks on a file's own code alone. So each source and each header
goes through clangd, and clang-tidy runs only the check that clangd lacks.

Most of clangd's time then goes to parsing the libraries' headers. It keeps them parsed while a
document's opening includes stay the same, so the harness's files and the tests take turns as the
text of one document, below the same includes.
"""

import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[1]
FROZEN = ":!tests/compatibility"  # what a release wrote
CLANGD = ["clangd-14", "--clang-tidy", "--log=error", "--enable-config=false"]

LIBRARIES = """algorithm array atomic chrono cmath condition_variable filesystem functional map
    memory mutex numeric optional random set span string thread unordered_map unordered_set variant
    vector fmt/format.h gtest/gtest.h nlohmann/json.hpp"""
# The declaration ends the includes that clangd keeps, so that a file's own do not join them.
OPENING = "".join(f"#include <{name}>\n" for name in LIBRARIES.split()) + "static_assert(true);\n"
# Neither exists. Some checks tell a header by its name.
DOCUMENTS = {suffix: ROOT / f"tests/document{suffix}" for suffix in (".cpp", ".hpp")}


def text_of(file: Path) -> str:
    return file.read_text(encoding="utf-8")


def takes_turns(file: Path) -> bool:
    """Whether the file may follow OPENING, which hides the lack of an include.

    The build finds that lack in a source, and in the header that a source includes first.
    """
    source = file.with_suffix(".cpp")
    if not (source.match("tests/*/*_test.cpp") or source.is_relative_to(ROOT / "harness")):
        return False
    if file == source:
        return True
    first = re.search(r"^#include .(.*).$", text_of(source), re.M) if source.exists() else None
    return first is not None and file.match(first[1])


def write_commands(build: Path, folder: Path) -> None:
    """Copies the build's C++ commands without its warnings, which are for the build's compiler.

    A header borrows the command of a source with a similar path, which may lack a folder of
    includes that the header needs. So every command gets them all. The documents get every folder
    and every macro of the files that take turns in them.
    """
    entries = json.loads(text_of(build / "compile_commands.json"))
    entries = [entry for entry in entries if entry["file"].endswith(".cpp")]
    includes = shlex.join([f"-I{ROOT}/kernels", f"-I{ROOT}/tests"])
    options: list[str] = []
    for entry in entries:
        entry["command"] = re.sub(r" -W\S+", "", entry["command"]) + " " + includes
        if takes_turns(Path(entry["file"]).resolve()):
            words = shlex.split(entry["command"].replace(" -isystem ", " -isystem"))
            options += [word for word in words if re.match("-(D|I|isystem|std=|fopenmp)", word)]
    for document in map(str, DOCUMENTS.values()):
        arguments = ["c++", *dict.fromkeys(options), "-c", document]
        entries.append({"directory": str(ROOT), "file": document, "arguments": arguments})
    (folder / "compile_commands.json").write_text(json.dumps(entries), encoding="utf-8")


def send(server: subprocess.Popen[bytes], method: str, params: Any, **more: int) -> None:
    assert server.stdin
    body = json.dumps({"jsonrpc": "2.0", "method": method, "params": params, **more}).encode()
    server.stdin.write(b"Content-Length: %d\r\n\r\n%b" % (len(body), body))
    server.stdin.flush()


def diagnostics(server: subprocess.Popen[bytes], version: int) -> Any:
    """Waits for what clangd finds in that version of its document."""
    assert server.stdout
    while header := server.stdout.readline():
        server.stdout.readline()
        message = json.loads(server.stdout.read(int(header.split()[1])))
        if message.get("params", {}).get("version") == version:
            return message["params"]["diagnostics"]
    raise RuntimeError("clangd ended without an answer")


def findings_in_turn(files: list[Path], commands: str) -> Iterator[tuple[Path, str]]:
    """Each file with its errors. The files have one suffix."""
    command = [*CLANGD, f"--compile-commands-dir={commands}", "--background-index=false", "--sync"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as server:
        send(server, "initialize", {"capabilities": {}}, id=0)
        for version, file in enumerate(files):
            document = {"uri": DOCUMENTS[file.suffix].as_uri(), "version": version}
            text = {"text": OPENING + text_of(file)}
            if version == 0:
                opened = document | text | {"languageId": "cpp"}
                send(server, "textDocument/didOpen", {"textDocument": opened})
            else:
                change = {"textDocument": document, "contentChanges": [text]}
                send(server, "textDocument/didChange", change | {"wantDiagnostics": True})
            report = ""
            for found in diagnostics(server, version):
                if found["severity"] == 1:
                    line = found["range"]["start"]["line"] + 1 - OPENING.count("\n")
                    report += f"{file}:{line}: {found['message']} [{found.get('code')}]\n"
            yield file, report
        send(server, "shutdown", None, id=1)
        send(server, "exit", None)
        server.communicate()


def findings_alone(file: Path, commands: str) -> str:
    """What the linters that start anew for the file print if they fail it, or else nothing."""
    runs = []
    if not takes_turns(file):
        # Without --check-lines, clangd also tries its refactorings at every token.
        check = [f"--check={file}", "--check-lines=1"]
        runs.append([*CLANGD, f"--compile-commands-dir={commands}", *check])
    if re.search(r"std::(move|forward)\b", text_of(file)):
        only = "--config={Checks: '-*,bugprone-use-after-move', WarningsAsErrors: '*'}"
        # This skips the templates that are not used, and a source uses all of its own.
        lazily = ["--extra-arg=-fdelayed-template-parsing"] if file.suffix == ".cpp" else []
        runs.append(["clang-tidy-14", "--quiet", "-p", commands, only, *lazily, str(file)])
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
    files = [Path(file).resolve() for file in sys.argv[2:]] or [
        ROOT / file
        for file in subprocess.check_output(listing, cwd=ROOT, text=True).split("\0")[:-1]
    ]
    failed = set()

    def tell(file: Path, report: str) -> None:
        if report:
            print(report, end="", flush=True)
            failed.add(file)

    def check_in_turn(suffix: str) -> None:
        chosen = [file for file in files if file.suffix == suffix and takes_turns(file)]
        for file, report in findings_in_turn(chosen, commands):
            tell(file, report)

    def check_alone(file: Path) -> None:
        tell(file, findings_alone(file, commands))

    cores = len(os.sched_getaffinity(0))
    with tempfile.TemporaryDirectory() as commands, ThreadPoolExecutor(cores) as pool:
        write_commands(Path(sys.argv[1]), Path(commands))
        jobs = [pool.submit(check_in_turn, suffix) for suffix in DOCUMENTS]
        jobs += [pool.submit(check_alone, file) for file in files]
        for job in jobs:
            job.result()
    print(f"{len(failed)} of {len(files)} files have findings.")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
