"""Finds the inputs that are labels of a loss, and the label that the loss ignores."""

import ast
import linecache
from dataclasses import replace
from typing import Any

import torch

from ..problem import Problem
from ..tensors import tensors_in
from . import operators
from .operators import Arguments, Keywords
from .reference import Call, Reference
from .variants import Character

_LOSSES = ("nll_loss_forward", "nll_loss2d_forward")
_COPIES = ("clone", "to_copy", "unsafe_view")
_TAKE_ANY_VALUE = ("eq", "ne", *operators.COMPARISONS)


def _memory(tensor: torch.Tensor) -> int:
    return tensor.untyped_storage().data_ptr()


class _Uses:
    """A hook that follows each int64 input through its views and copies."""

    def __init__(self, inputs: list[torch.Tensor]) -> None:
        # Holding a tensor keeps its memory from being reused.
        self._origins = {_memory(x): (i, x) for i, x in enumerate(inputs) if x.dtype == torch.int64}
        self.ignored: dict[int, int] = {}
        self.other_uses: set[int] = set()

    def __call__(self, operator: Any, args: Arguments, kwargs: Keywords) -> Any:
        name, result = operators.name_of(operator), operator(*args, **kwargs)
        for tensor in tensors_in([args, kwargs]):
            if tensor.layout != torch.strided or _memory(tensor) not in self._origins:
                continue
            index = self._origins[_memory(tensor)][0]
            if operator.is_view or name in _COPIES:
                self._origins |= {_memory(one): (index, one) for one in tensors_in(result)}
            elif name in _LOSSES:
                self.ignored[index] = operators.argument(operator, args, kwargs, "ignore_index")
            elif name not in _TAKE_ANY_VALUE:
                self.other_uses.add(index)
        return result


def with_ignored_labels(
    problem: Problem, reference: Reference, call: Call, characters: list[Character]
) -> list[Character]:
    """Every such loss ignores -100, but that is part of the problem only if its file says so. A
    negative label is never given to another operator, which might take it as an index."""
    if all(one.dtype != torch.int64 for one in call.inputs) or reference.written:
        return characters
    if problem.spec.path.suffix.lower() != ".py":
        return characters
    nodes = ast.walk(ast.parse("".join(linecache.getlines(str(problem.spec.path)))))
    if not any(isinstance(one, ast.keyword) and one.arg == "ignore_index" for one in nodes):
        return characters
    uses = _Uses(call.inputs)
    reference.reset()
    reference.invoke(call, uses)
    return [
        one if index in uses.other_uses else replace(one, ignored=uses.ignored.get(index))
        for index, one in enumerate(characters)
    ]
