"""The functions of a problem and of its entries, in either of the two forms that problems take."""

import ast
import functools
import inspect
import operator
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType
from typing import Any

import torch

from ...errors import KnownError

Kernel = Callable[[Any], Any]

_USUAL = ("generate_input", "ref_kernel", "check_implementation")
_PASSES = ("forward", "backward")


@dataclass
class Interface:
    generate: Callable[..., Any]
    reference: Kernel
    check: Callable[[Any, Any], Any]
    # By the name of each function that an entry defines, the reference's that it stands for.
    functions: dict[str, str]
    join: Callable[..., Kernel]  # makes one kernel of those functions

    def reason(self, data: Any, output: Any) -> str | None:
        """Why the problem's check refuses the output. Newer checks return (passed, message), and
        older ones a message that is empty if it passed."""
        said = self.check(data, output)
        if said is None or isinstance(said, str):
            return said or None
        if isinstance(said, (tuple, list)) and len(said) == 2:
            return None if said[0] else str(said[1] or "check_implementation refuses it")
        raise malformed(
            f"check_implementation returned a {type(said).__name__}, "
            "but must return (passed, message) or a message"
        )


def malformed(cause: str) -> KnownError:
    return KnownError("malformed", f"reference.py: {cause}")


def _required(reference: ModuleType, *names: str) -> list[Any]:
    for name in names:
        if not hasattr(reference, name):
            raise malformed(f"it does not define {name}")
    return [getattr(reference, name) for name in names]


def read_interface(reference: ModuleType, evaluator: Path) -> Interface:
    if hasattr(reference, "generate_inputs") and not hasattr(reference, "generate_input"):
        return _two_passes(reference, evaluator)
    generate, kernel, check = _required(reference, *_USUAL)
    return Interface(generate, kernel, check, {"custom_kernel": "ref_kernel"}, lambda one: one)


def _two_passes(reference: ModuleType, evaluator: Path) -> Interface:
    """A forward and a backward function, each of the first few inputs. Only the evaluator's source
    has the entry's names for them, and the sizes that no case gives."""
    if not evaluator.is_file():
        raise KnownError("malformed", "task.yml: config.main must name a staged file")
    tree = ast.parse(evaluator.read_bytes(), evaluator.name)
    calls = [node for node in ast.walk(tree) if isinstance(node, ast.Call)]
    methods = [call.func.attr for call in calls if isinstance(call.func, ast.Attribute)]
    functions = {}
    for name in _PASSES:
        own = f"reference_{name}"
        found = {method for method in methods if method.endswith(f"_{name}")} - {own}
        if len(found) != 1:
            raise KnownError("malformed", f"{evaluator.name}: it must call one entry's *_{name}")
        functions[found.pop()] = own
    passes = _required(reference, *functions.values())
    atol, rtol = _required(reference, "ATOL", "RTOL")
    counts = [len(inspect.signature(one).parameters) for one in passes]

    def join(*given: Callable[..., Any]) -> Kernel:
        return lambda data: tuple(one(*data[:n]) for one, n in zip(given, counts, strict=True))

    def check(data: Any, output: Any) -> str:
        for name, got, expected in zip(_PASSES, output, join(*passes)(data), strict=True):
            if got.dtype != expected.dtype or not torch.allclose(got, expected, rtol, atol):
                return f"the {name} pass fails torch.allclose with atol {atol} and rtol {rtol}"
        return ""

    generate = reference.generate_inputs
    fixed = _constant_arguments(generate, tree, calls)
    return Interface(functools.partial(generate, **fixed), join(*passes), check, functions, join)


def _constant_arguments(generate: Any, tree: ast.Module, calls: list[ast.Call]) -> dict[str, Any]:
    """The evaluator's own constants that it passes to the generator, by parameter."""
    constants = {
        ast.unparse(node.targets[0]): node.value.value
        for node in tree.body
        if isinstance(node, ast.Assign) and isinstance(node.value, ast.Constant)
    }
    parameters = inspect.signature(generate).parameters
    given = [
        dict(zip(parameters, map(ast.unparse, call.args), strict=False))
        for call in calls
        if ast.unparse(call.func).endswith("generate_inputs")
    ]
    merged: dict[str, str] = functools.reduce(operator.or_, given, {})
    return {name: constants[value] for name, value in merged.items() if value in constants}
