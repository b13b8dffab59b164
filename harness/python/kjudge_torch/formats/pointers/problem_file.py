"""Runs a problem's Python file, and says what is wrong with it or missing here."""

import ast
import contextlib
import linecache
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from types import ModuleType
from typing import Any

from ...errors import KnownError, describe

# Pickle finds a class of the problem's by this name, in the checker and in the worker.
_MODULE_NAME = "kjudge_pointer_problem"
_NEEDS_ANOTHER_GPU = re.compile(r"compute capability|blackwell|\bsm_?1[0-9]{2}", re.IGNORECASE)


class _Adapt(ast.NodeTransformer):
    def __init__(self, device: str) -> None:
        self._device = device

    def visit_Assert(self, node: ast.Assert) -> ast.AST:
        """A reference that insists on float32 could not run in float64."""
        names = [one.attr for one in ast.walk(node.test) if isinstance(one, ast.Attribute)]
        if "dtype" in names:
            return ast.copy_location(ast.Pass(), node)
        return self.generic_visit(node)

    def visit_Constant(self, node: ast.Constant) -> ast.AST:
        if isinstance(node.value, str) and node.value == "cuda":
            node.value = self._device
        return node


def _lack_behind(error: BaseException | None) -> str | None:
    """A problem may catch an ImportError and raise its own, so the causes count too."""
    while error is not None:
        if isinstance(error, ModuleNotFoundError) and error.name:
            return f"the Python package {error.name.partition('.')[0]}, which is not installed"
        if isinstance(error, (RuntimeError, ValueError)) and _NEEDS_ANOTHER_GPU.search(str(error)):
            return f"another GPU: {str(error).splitlines()[0][:200]}"
        error = error.__cause__
    return None


def skip_if_lacking(error: BaseException) -> None:
    if lack := _lack_behind(error):
        raise KnownError("skip", f"the problem needs {lack}") from error


class ProblemFile:
    def __init__(self, path: Path) -> None:
        self.path = path

    def malformed(self, field: str, fault: str) -> KnownError:
        return KnownError("malformed", f"{self.path.name}: {field} {fault}")

    @contextlib.contextmanager
    def running(self, field: str) -> Iterator[None]:
        """Around the problem's own code."""
        try:
            yield
        except KnownError:
            raise
        except (Exception, SystemExit) as error:
            skip_if_lacking(error)
            found = describe(error)
            if found["error_kind"] == "memory":
                raise
            if found["error_kind"] == "cannot_express":
                raise KnownError("skip", "the problem needs a GPU") from error
            raise self.malformed(field, f"fails: {found['error']}") from error

    def parse(self) -> ast.Module:
        with self.running("reading it"):
            # The lines are those that the judge hashed. There are none if they cannot be decoded.
            text = "".join(linecache.getlines(str(self.path)))
            return ast.parse(text or self.path.read_bytes(), str(self.path))

    def run(self, device: str, stand_ins: dict[str, ModuleType]) -> ModuleType:
        """`stand_ins` take the place of the platform's own modules, while the file is imported."""
        tree = _Adapt(device).visit(self.parse())
        module = sys.modules[_MODULE_NAME] = ModuleType(_MODULE_NAME)
        module.__file__ = str(self.path)
        sys.modules.update(stand_ins)
        try:
            with self.running("importing it"):
                exec(compile(tree, self.path, "exec"), vars(module))
        finally:
            for name in stand_ins:
                sys.modules.pop(name, None)
        return module

    def require_methods(self, problem: Any, *names: str) -> None:
        for name in names:
            if not callable(getattr(problem, name, None)):
                raise self.malformed(name, f"is missing from the class {type(problem).__name__}")
