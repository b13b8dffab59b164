"""The contest's and KernelBench's form: Model, get_inputs and get_init_inputs, and ModelNew."""

import linecache
import symtable
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType
from typing import Any

import torch

from ..errors import KnownError, describe
from ..source import import_changed, import_file
from .base import Definition, Format, Spec, Workload

# KernelBench's evaluator takes these for both atol and rtol, in float32 and in 16 bits.
_KERNELBENCH_TOLERANCES = {4: 1e-4, 2: 1e-2}


def import_model_new(path: Path, names: dict[str, Any] | None = None) -> ModuleType:
    try:
        module = import_file(path, names)
    except KnownError:
        raise
    except BaseException as error:
        raise KnownError("import", describe(error)["error"]) from error
    if not hasattr(module, "ModelNew"):
        raise KnownError("import", f"{path.name} does not define a class ModelNew")
    return module


def _names_of(reference: ModuleType) -> dict[str, Any]:
    """What an entry may use without defining it, since KernelBench runs both in one scope."""
    return {
        name: value
        for name, value in vars(reference).items()
        if not name.startswith("__") and name != "ModelNew"
    }


def _assigned_names(path: Path) -> set[str]:
    table = symtable.symtable("".join(linecache.getlines(str(path))), str(path), "exec")
    return {symbol.get_name() for symbol in table.get_symbols() if symbol.is_assigned()}


@dataclass
class _Imported:
    module: ModuleType
    borrowed: set[str]  # the reference's names that the entry has not defined itself

    def class_beside(self, reference: ModuleType) -> Any:
        names = _names_of(reference)
        vars(self.module).update({name: names[name] for name in self.borrowed if name in names})
        return self.module.ModelNew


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


class Reader(Format):
    builds_in_constructor = True

    def __init__(self, spec: Spec, device: str) -> None:
        super().__init__(spec, device)
        self._module = import_file(spec.path)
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
            platform_rule=rule if self.spec.platform_decides else None,
        )

    def import_entry(self, path: Path) -> _Imported:
        names = _names_of(self._module)
        module = import_model_new(path, names)
        kept = {name for name in names if vars(module).get(name) is names[name]}
        # Python has one object for each small number, so the entry may have set the very same.
        return _Imported(module, kept - _assigned_names(path))
