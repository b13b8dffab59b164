"""The contest's and KernelBench's form: Model, get_inputs and get_init_inputs, and ModelNew."""

from pathlib import Path
from types import ModuleType
from typing import Any

import torch

from ..errors import KnownError
from ..source import import_changed, import_file
from .base import Definition, Format, Spec, Workload
from .borrowing import BorrowingEntry

# KernelBench's evaluator takes these for both atol and rtol, in float32 and in 16 bits.
_KERNELBENCH_TOLERANCES = {4: 1e-4, 2: 1e-2}


def _kernelbench_rule(_: Any, got: list[Any], expected: list[Any]) -> str | None:
    for ours, theirs in zip(got, expected, strict=True):
        limit = _KERNELBENCH_TOLERANCES.get(theirs.itemsize, _KERNELBENCH_TOLERANCES[4])
        if not torch.allclose(theirs, ours, atol=limit, rtol=limit):
            return f"it fails torch.allclose with atol and rtol of {limit:g}"
    return None


def _contest_rule(_: Any, got: list[Any], expected: list[Any]) -> str | None:
    pairs = zip(got, expected, strict=True)
    if all(torch.allclose(theirs, ours, rtol=1e-3) for ours, theirs in pairs):
        return None
    return "it fails torch.allclose with an rtol of 0.001"


def _unvaried_inputs(module: ModuleType) -> list[str]:
    names = getattr(module, "unvaried_inputs", [])
    if isinstance(names, (list, tuple, set)) and all(isinstance(one, str) for one in names):
        return list(names)
    raise KnownError("problem", "the problem is at fault: unvaried_inputs is not a list of names")


class Reader(Format):
    builds_in_constructor = True

    def __init__(self, spec: Spec, device: str) -> None:
        super().__init__(spec, device)
        self._module = import_file(spec.path)
        self._entries: dict[Path, BorrowingEntry] = {}  # a comparison may name one file twice
        for name in ("Model", "get_inputs"):
            if not hasattr(self._module, name):
                raise KnownError("import", f"{spec.path.name} does not define {name}")

    def definition(self, workload: Workload) -> Definition:
        """A workload's details are the reference's source, with its constants set."""
        module = self._module
        if workload.details:
            module = import_changed(self.spec.path, workload.details)
        rule = _contest_rule if self.spec.details == "gpucodeforces" else _kernelbench_rule
        return Definition(
            model_class=module.Model,
            get_inputs=module.get_inputs,
            entry_class=lambda imported: imported.class_beside(module),
            get_init_inputs=getattr(module, "get_init_inputs", list),
            check_outputs=getattr(module, "check_outputs", None),
            unvaried_inputs=_unvaried_inputs(module),
            forward_names_inputs=True,
            platform_rule=rule if self.spec.platform_decides else None,
        )

    def import_entry(self, path: Path) -> BorrowingEntry:
        if path not in self._entries:
            self._entries[path] = BorrowingEntry(path, self._module)
        return self._entries[path]
