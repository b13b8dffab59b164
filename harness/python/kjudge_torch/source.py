"""Imports a user's file as it would be imported from its own folder."""

import ast
import contextlib
import hashlib
import importlib.machinery
import importlib.util
import linecache
import os
import random
import sys
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

import torch

_folders: set[Path] = set()
_snapshots: dict[str, bytes] = {}
_modules: dict[Path, list[str]] = {}  # the names under which a file was imported


def _forget_namesakes(folder: Path) -> None:
    """Of the modules that came from another user's folder, those that this one has too."""
    others = tuple(str(other) for other in _folders - {folder})
    for name, module in list(sys.modules.items()) if others else ():
        if not str(getattr(module, "__dict__", {}).get("__file__")).startswith(others):
            continue
        top = name.partition(".")[0]
        if not (folder / f"{top}.py").exists() and not (folder / top / "__init__.py").exists():
            continue
        file = Path(getattr(module, "__file__", None) or "")
        if any(
            file == other / f"{top}.py" or other / top in file.parents
            for other in _folders - {folder}
        ):
            del sys.modules[name]
    _folders.add(folder)


def _late_imports(folder: Path) -> set[str]:
    """The modules that this folder's files import inside a function."""
    names: set[str] = set()
    for file in folder.glob("*.[pP][yY]"):
        with contextlib.suppress(OSError, SyntaxError, ValueError):
            nodes = ast.walk(ast.parse(file.read_bytes()))
            functions = [node for node in nodes if isinstance(node, ast.FunctionDef)]
            for node in (inner for function in functions for inner in ast.walk(function)):
                if isinstance(node, ast.Import):
                    names.update(alias.name for alias in node.names)
                elif isinstance(node, ast.ImportFrom) and node.module:
                    names.add(node.module)
    return {name.partition(".")[0] for name in names}


def late_namesakes(first: Path, second: Path) -> list[str]:
    """Modules that both folders have, and of which one process would give both the same."""
    if first == second:
        return []
    return sorted(
        name
        for name in _late_imports(first) | _late_imports(second)
        if all((one / f"{name}.py").exists() or (one / name).is_dir() for one in (first, second))
    )


def note_snapshot(path: str, snapshot: str) -> str:
    """From now on the file at `path` is imported as the judge read and hashed it. Returns a digest
    of that. A checker that was kept for this very file cannot see a later run's snapshot."""
    if snapshot and (path not in _snapshots or os.path.exists(snapshot)):
        _keep_snapshot(path, Path(snapshot).read_bytes())
    return hashlib.sha256(_snapshots.get(path, b"")).hexdigest()


def forget_file(path: Path, keeps_snapshot: bool) -> None:
    """Its next import runs it afresh."""
    if not keeps_snapshot:
        _snapshots.pop(str(path), None)
        linecache.cache.pop(str(path), None)
    for name in _modules.pop(path, []):
        sys.modules.pop(name, None)
    with contextlib.suppress(ValueError):
        sys.path.remove(str(path.parent))
    _folders.discard(path.parent)


def _keep_snapshot(path: str, source: bytes) -> None:
    _snapshots[path] = source
    with contextlib.suppress(SyntaxError, UnicodeError):  # importing it will say so
        lines = importlib.util.decode_source(_snapshots[path]).splitlines(keepends=True)
        # Triton and TorchScript read a function's source from here. With no time it is never stale.
        linecache.cache[path] = (len(_snapshots[path]), None, lines, path)


class _SnapshotLoader(importlib.machinery.SourceFileLoader):
    def get_code(self, fullname: str) -> CodeType | None:
        if self.path not in _snapshots:
            return super().get_code(fullname)
        return self.source_to_code(_snapshots[self.path], self.path)


def _spec(name: str, path: Path) -> Any:
    loader = _SnapshotLoader(name, str(path))
    return importlib.util.spec_from_file_location(name, path, loader=loader)


class _AnyCaseFinder:
    """Lets `import helper` find helper.PY beside a user's file, as it would on Windows."""

    @staticmethod
    def find_spec(name: str, path: Any = None, _target: Any = None) -> Any:
        for folder in map(Path, path or sys.path):
            for suffix in (".PY", ".Py", ".pY") if folder in _folders or path else ():
                if (file := folder / (name.rpartition(".")[2] + suffix)).is_file():
                    return _spec(name, file)
        return None


def import_file(path: Path, names: dict[str, Any] | None = None) -> ModuleType:
    """Under its own name where that is free, so that a sibling's import finds the same module.
    The module starts out with `names` defined."""
    with contextlib.suppress(FileNotFoundError):  # a checker may see only the snapshot
        os.chdir(path.parent)  # where its own script would have been started
    _forget_namesakes(path.parent)
    if _AnyCaseFinder not in sys.meta_path:
        sys.meta_path.append(_AnyCaseFinder)
    name = path.stem
    known = sys.modules.get(name)
    if known is not None and getattr(known, "__file__", None) == str(path):
        return known
    if known is not None or not name.isidentifier():
        name = "kjudge_file_" + hashlib.sha256(bytes(path)).hexdigest()[:16]
    spec = _spec(name, path)
    sys.path.insert(0, str(path.parent))
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    _modules.setdefault(path, []).append(name)
    vars(module).update(names or {})
    try:
        spec.loader.exec_module(module)
    except BaseException:
        sys.modules.pop(name, None)  # or the next import would find half a module
        raise
    return module


def import_changed(path: Path, source: str) -> ModuleType:
    """Another module from an imported file, with this text in place of its own."""
    name = "kjudge_changed_" + hashlib.sha256(source.encode()).hexdigest()[:16]
    if name in sys.modules:
        return sys.modules[name]
    module = importlib.util.module_from_spec(_spec(name, path))
    sys.modules[name] = module
    _modules.setdefault(path, []).append(name)
    try:
        exec(compile(source.removeprefix("\ufeff"), path, "exec"), vars(module))
    except BaseException:
        del sys.modules[name]
        raise
    return module


def seed_everything(seed: int, device: str) -> None:
    """Not torch.manual_seed, which also spends time on the devices that are not there."""
    torch.default_generator.manual_seed(seed)
    if device == "cuda":
        torch.cuda.manual_seed(seed)
    random.seed(seed)
    if numpy := sys.modules.get("numpy"):
        numpy.random.seed(seed % 2**32)


def derived_seed(seed: int, purpose: object) -> int:
    """A seed that tells nothing of the one that it came from."""
    return int.from_bytes(hashlib.sha256(f"{seed} {purpose}".encode()).digest()[:8], "little")
