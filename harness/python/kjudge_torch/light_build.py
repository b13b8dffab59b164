"""Runs the build that PyTorch has written for an extension, first with lighter headers.

The commands are PyTorch's own. CPATH puts the stand-ins of light_headers.py ahead of the real
headers, and parallel_nvcc.py runs nvcc's steps. No error of that attempt is reported: whatever goes
wrong, PyTorch's own build has the last word.
"""

import ctypes
import json
import os
import re
import shlex
import subprocess
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

from .light_headers import BLANK_LISTS, NeedsFullHeadersError, stand_ins_for
from .preprocessed import Preprocessed, read_preprocessed

_COMPILES = re.compile(r"(.*) -c (.*) -o \S+(.*)")
_LISTS_DEPENDENCIES = re.compile(r" (-MM?D -MF|--generate-dep\S+ --dependency-output) \S+")
_FAILED = re.compile(r"FAILED: (?:\[code=\d+\] )?(\S+)")


def plain_builds_only() -> bool:
    return os.environ.get("KJUDGE_PLAIN_BUILDS", "") not in ("", "0")


def _write_headers(folder: Path, headers: dict[str, str]) -> Path:
    for name, text in headers.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        # Without the name, GCC's #pragma once would take two headers of equal text for one.
        (folder / name).write_text(f"// {name}\n#pragma once\n#pragma GCC system_header\n{text}")
    return folder


def _environment(stand_ins: Path | None) -> dict[str, str]:
    if stand_ins is None:
        return dict(os.environ)
    paths = filter(None, [str(stand_ins), os.environ.get("CPATH")])
    return {**os.environ, "CPATH": ":".join(paths)}


class _DoesNotCompileError(NeedsFullHeadersError):
    def __init__(self, target: str) -> None:
        super().__init__(f"{target} failed with lighter headers")
        self.target = target


@dataclass
class LightBuild:
    folder: Path  # holds PyTorch's build.ninja
    route: str = "plain"  # "light", or "plain" and the reason
    user_files: set[str] = field(default_factory=set)  # empty if they are not known

    def _ninja(self, *arguments: str, stand_ins: Path | None = None) -> subprocess.Popen[str]:
        jobs = os.environ.get("MAX_JOBS", "")
        return subprocess.Popen(
            ["ninja", *(["-j", jobs] if jobs.isdigit() else []), *arguments],
            cwd=self.folder,
            env=_environment(stand_ins),
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            errors="replace",
        )

    def _preprocess(self, stand_ins: Path) -> list[Preprocessed]:
        def preprocess(step: dict[str, str]) -> Preprocessed:
            command = _COMPILES.sub(r"\1 -E \2\3", step["command"])
            done = subprocess.run(
                _LISTS_DEPENDENCIES.sub("", command),
                shell=True,
                cwd=self.folder,
                env=_environment(stand_ins),
                capture_output=True,
                errors="replace",
            )
            if done.returncode != 0:
                raise NeedsFullHeadersError(f"{step['file']} could not be preprocessed")
            return read_preprocessed(done.stdout, stand_ins)

        steps = json.loads(self._ninja("-t", "compdb", "compile", "cuda_compile").communicate()[0])
        with ThreadPoolExecutor() as pool:
            return list(pool.map(preprocess, steps))

    def _write_light_rules(self) -> str:
        program = [sys.executable, "-I", "-S", str(Path(__file__).with_name("parallel_nvcc.py"))]
        setting = f"\nnvcc = {shlex.join(program).replace('$', '$$')} "
        rules = (self.folder / "build.ninja").read_text()
        (self.folder / "light.ninja").write_text(rules.replace("\nnvcc = ", setting))
        return "light.ninja"

    def _compile(self, stand_ins: Path) -> None:
        failed = ""
        with self._ninja("-f", self._write_light_rules(), stand_ins=stand_ins) as ninja:
            for line in ninja.stdout or ():
                if found := _FAILED.match(line):
                    failed = found[1]
                    # A C++ file's failure is the quicker to confirm, so nvcc's is not waited for.
                    if not failed.endswith(".cuda.o"):
                        ninja.terminate()
                        break
        if failed.endswith(".o"):
            raise _DoesNotCompileError(failed)
        if ninja.returncode != 0:
            raise NeedsFullHeadersError("linking failed with lighter headers")

    def _build_lightly(self) -> None:
        full = self._preprocess(_write_headers(self.folder / "blank_headers", BLANK_LISTS))
        self.user_files = {file for source in full for file in source.user_files}
        stand_ins = _write_headers(self.folder / "light_headers", stand_ins_for(full))
        with ThreadPoolExecutor() as pool:
            light = pool.submit(self._preprocess, stand_ins)
            self._compile(stand_ins)
        # A macro that only the full headers define would change the code without any error.
        if [source.code for source in light.result()] != [source.code for source in full]:
            raise NeedsFullHeadersError("it depends on a macro of the full headers")
        for module in self.folder.glob("*.so"):
            ctypes.CDLL(str(module))  # the linker lets an undefined symbol pass

    def run(self, build_plainly: Callable[[], None], error_prefix: str) -> None:
        """Raises RuntimeError with the compiler's messages, as `build_plainly` does."""
        if plain_builds_only():
            self.route = "plain: KJUDGE_PLAIN_BUILDS is set"
            return build_plainly()
        try:
            self._build_lightly()
        except (NeedsFullHeadersError, OSError, ValueError) as error:
            self.route = f"plain: {error}"
            self._ninja("-t", "clean").communicate()
            # If the fault is the source's, that file alone shows it, and the others can be spared.
            if isinstance(error, _DoesNotCompileError):
                ninja = self._ninja("-v", error.target)
                printed = ninja.communicate()[0]
                if ninja.returncode != 0:
                    self.route = f"plain: only {error.target}, which does not compile"
                    raise RuntimeError(f"{error_prefix}: {printed}") from None
        else:
            self.route = "light"
            return None
        return build_plainly()
