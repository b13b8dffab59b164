"""An entry that borrows its reference's names, whose values depend on the workload."""

import sys
from pathlib import Path
from types import ModuleType
from typing import Any

import torch

from ..errors import KnownError, importing_entry
from ..source import forget_file, import_file


def import_model_new(path: Path, names: dict[str, Any] | None = None) -> ModuleType:
    with importing_entry():
        module = import_file(path, names)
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


def _is_source_in(folder: Path, name: str) -> bool:
    """Whether the module is a Python file in the folder, or part of a package there."""
    file = Path(getattr(sys.modules[name], "__dict__", {}).get("__file__") or "")
    in_package = folder / name.partition(".")[0] in file.parents
    return file.suffix.lower() == ".py" and (file.parent == folder or in_package)


def _kept_libraries() -> list[Any]:
    """Those behind torch.library.define and its kin."""
    return list(getattr(torch.library, "_keep_alive", []))


class BorrowingEntry:
    """It is imported afresh beside each version of the reference, since it may derive anything from
    a borrowed constant as it is imported: a factor, a default argument, a kernel's source."""

    def __init__(self, path: Path, declared: ModuleType) -> None:
        self._path, self._declared = path, declared
        self._reference: ModuleType | None = None  # the version that it is imported beside
        self._modules: list[str] = []  # its own and its helpers'
        self._libraries: list[Any] = []
        self._import_beside(declared)

    def class_beside(self, reference: ModuleType) -> Any:
        if self._module is self._declared:  # one file holds both models
            return reference.ModelNew
        if reference is not self._reference:
            self._forget()
            self._import_beside(reference)
        return self._module.ModelNew

    def _import_beside(self, reference: ModuleType) -> None:
        if reference is not self._declared or self._declared.__name__ in sys.modules:
            sys.modules[self._declared.__name__] = reference  # for `from model import ROWS`
        modules, libraries, names = set(sys.modules), _kept_libraries(), _names_of(reference)
        try:
            self._module = import_model_new(self._path, names)
        finally:
            added = set(sys.modules) - modules
            self._modules = [name for name in added if _is_source_in(self._path.parent, name)]
            self._libraries = [one for one in _kept_libraries() if one not in libraries]
        self._libraries += [
            value
            for module in self._modules
            for name, value in vars(sys.modules[module]).items()
            if isinstance(value, torch.library.Library) and value is not names.get(name)
        ]
        self._reference = reference

    def _forget(self) -> None:
        self._reference = None
        for library in self._libraries:  # PyTorch refuses to define an operator twice
            library._destroy()
        for name in self._modules:
            sys.modules.pop(name, None)
        forget_file(self._path, keeps_snapshot=True)
