"""Makes a reference small enough for the cpu device, by changing the sizes that its file states."""

import ast
import contextlib
import math
import re
from collections.abc import Callable
from typing import Any

import torch
from kjudge_torch.checker.operators import Intercept
from kjudge_torch.tensors import tensors_in

Rule = Callable[[str, int], int]
_LARGEST_KEPT = 16


def _rule(kept: str, step: int) -> Rule:
    """Equal sizes stay equal, and most unequal ones unequal. Names that match `kept` stay."""

    def shrunk(name: str, size: int) -> int:
        if re.fullmatch(r"batch(_size)?", name):
            return min(size, 4)
        if re.search(kept, name):
            return size
        if re.search("group|heads?$", name):
            return math.gcd(size, 4)
        if size <= _LARGEST_KEPT:
            return size
        return min(size, step * (round(math.log2(size)) - 2))

    return shrunk


_RULES = [
    _rule(kept, step)
    for kept in ("^$", "channel|feature", "image|height|width|^$", "group|head|dim|len")
    for step in (4, 8, 16)
]


class _Shrinker(ast.NodeTransformer):
    def __init__(self, rule: Rule, name: str) -> None:
        self._rule, self._name = rule, name

    def visit(self, node: ast.AST) -> Any:
        arithmetic = (ast.BinOp, ast.Constant, ast.operator)
        if isinstance(node, ast.expr) and all(
            isinstance(one, arithmetic) for one in ast.walk(node)
        ):
            value = eval(ast.unparse(node))
            return ast.Constant(self._rule(self._name, value)) if type(value) is int else node
        return self.generic_visit(node)


def _rewritten(source: str, rule: Rule) -> str:
    tree = ast.parse(source)
    for node in tree.body:
        if isinstance(node, ast.Assign):
            _Shrinker(rule, ast.unparse(node.targets[0])).visit(node)
        elif isinstance(node, ast.FunctionDef) and node.name in ("get_inputs", "get_init_inputs"):
            _Shrinker(rule, "size").visit(node)
    return ast.unparse(tree) + "\n"


def _cost(source: str) -> int:
    """The elements that a call reads and writes, found without computing anything."""
    names: dict[str, Any] = {"__name__": "shrunk"}
    touched = 0

    def count(operator: Any, args: Any, kwargs: Any) -> Any:
        nonlocal touched
        result = operator(*args, **kwargs)
        touched += 0 if operator.is_view else sum(one.numel() for one in tensors_in([args, result]))
        return result

    with torch.device("meta"), torch.no_grad():
        exec(source, names)
        model, inputs = names["Model"](*names["get_init_inputs"]()), names["get_inputs"]()
        with Intercept(count):
            model(*inputs)
    return touched


def shrink(source: str, most_elements: int) -> str | None:
    """The first version that runs and is small enough, if there is one."""
    for version in dict.fromkeys(_rewritten(source, rule) for rule in _RULES):
        with contextlib.suppress(Exception):  # sizes that no longer fit together
            return version if _cost(version) <= most_elements else None
    return None
