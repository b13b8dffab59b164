"""Opens a problem and its entries, and tells what this machine lacks from what is malformed."""

import contextlib
import inspect
import json
import os
from collections.abc import Iterator
from pathlib import Path

import torch

from ...errors import KnownError, describe, importing_entry
from ...source import import_file
from ..base import Definition, Format, Spec, Workload
from .interface import Interface, Kernel, malformed, read_interface
from .staging import import_staged, stage
from .study import Study

_FIRST_WITH_FLOAT4 = (10, 0)


class Reader(Format):
    def __init__(self, spec: Spec, device: str) -> None:
        super().__init__(spec, device)
        self._details = json.loads(spec.details)
        # Some references ask for deterministic products, which PyTorch before 2.10 refuses without
        # this. It is the size that PyTorch picks by itself from Hopper on.
        os.environ.setdefault("CUBLAS_WORKSPACE_CONFIG", ":4096:8")
        self._interface: Interface | None = None
        self._obstacle: str = self._details["skip"]
        try:
            if not self._obstacle:
                self._interface = self._import()
                for case, names in self._details["keywords"].items():
                    _check_keywords(self._interface, case, dict.fromkeys(names))
        except KnownError as error:
            if error.kind != "skip":
                raise
            self._obstacle = str(error)

    def _import(self) -> Interface:
        folder = stage(self._details["files"])
        self._names_float4 = b"float4_e2m1" in (folder / "reference.py").read_bytes()
        try:
            with self._skipping_what_we_lack():
                return read_interface(import_staged(folder), folder / self._details["main"])
        except KnownError:
            raise
        except (Exception, SystemExit) as error:
            raise malformed(f"importing it failed: {describe(error)['error']}") from error

    @contextlib.contextmanager
    def _skipping_what_we_lack(self) -> Iterator[None]:
        try:
            yield
        except ModuleNotFoundError as error:
            package = (error.name or "").partition(".")[0]
            if package in ("task", "utils"):
                raise KnownError("malformed", f"task.yml: files stages no {package}.py") from error
            cause = f"the problem needs the Python package {package}, which is not installed"
            raise KnownError("skip", cause) from error
        except (RuntimeError, AssertionError) as error:
            found = describe(error)
            names_gpu = found["error_kind"] == "cannot_express" or "cuda" in str(error).lower()
            if self.device == "cpu" and names_gpu:
                raise KnownError("skip", "the problem's own code needs a GPU") from error
            raise

    def _opened(self) -> Interface:
        if self._interface is None:
            raise KnownError("skip", self._obstacle)
        return self._interface

    def definition(self, workload: Workload) -> Definition:
        interface, keywords = self._opened(), json.loads(workload.details or "{}")
        if self._names_float4 and not self._has_float4():
            raise KnownError("skip", "the problem needs float4, which GPUs have from Blackwell on")
        study = Study(interface, keywords, self.device)

        def learn() -> None:
            with self._skipping_what_we_lack():
                study.learn()

        study.definition.learn = learn
        return study.definition

    def _has_float4(self) -> bool:
        return self.device == "cuda" and torch.cuda.get_device_capability() >= _FIRST_WITH_FLOAT4

    def import_entry(self, path: Path) -> Kernel:
        """An entry for a problem that is skipped is not imported, since it needs the same."""
        interface = self._interface
        if interface is None or (self._names_float4 and not self._has_float4()):
            return _never_called
        with importing_entry():
            module = import_file(path)
        for name in interface.functions:
            if not callable(getattr(module, name, None)):
                raise KnownError("import", f"{path.name} does not define a function {name}")
        return interface.join(*(getattr(module, name) for name in interface.functions))

    def starter(self, language: str) -> str | None:
        if language not in ("python", "triton"):
            return None
        interface = self._interface
        functions = interface.functions if interface else {"custom_kernel": "ref_kernel"}
        text = f"#!POPCORN leaderboard {self._details['name']}\n\nimport reference\nimport torch\n"
        if language == "triton":
            text += "import triton\nimport triton.language as tl\n"
        for name, theirs in functions.items():
            given = "data" if name == "custom_kernel" else "*inputs"
            text += (
                f"\n\ndef {name}({given}):\n"
                f'    """Replace this call with your kernel. See {theirs} in reference.py."""\n'
                f"    return reference.{theirs}({given})\n"
            )
        return text


def _never_called(_: object) -> None:
    raise KnownError("skip", "the problem was skipped")


def _check_keywords(interface: Interface, case: str, keywords: dict[str, object]) -> None:
    signature = inspect.signature(interface.generate)
    try:
        signature.bind(**keywords | ({"seed": 0} if "seed" in signature.parameters else {}))
    except TypeError as error:
        kind, _, number = case.partition(".")
        cause = f"{kind}s[{number}] does not fit generate_input in reference.py: {error}"
        raise KnownError("malformed", f"task.yml: {cause}") from error
