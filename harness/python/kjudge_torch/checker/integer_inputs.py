"""Finds out what integer inputs mean: labels of a loss that ignores one, or rows of a table."""

import ast
import linecache
from dataclasses import replace
from typing import Any

import torch

from ..problem import Problem
from ..source import derived_seed
from ..tensors import same_bits, tensors_in
from . import operators
from .case import Case
from .operators import Arguments, Keywords
from .reference import Call
from .variants import Character

_LOSSES = ("nll_loss_forward", "nll_loss2d_forward")
_COPIES = ("clone", "to_copy", "unsafe_view")
_TAKE_ANY_VALUE = ("eq", "ne", *operators.COMPARISONS)
_INDEX_TYPES = (torch.int64, torch.int32)


def _memory(tensor: torch.Tensor) -> int:
    return tensor.untyped_storage().data_ptr()


def _rows_looked_up(name: str, args: Arguments, indices: torch.Tensor) -> int:
    """The length of the axis that the operator reads at these indices, or 0 if it does not."""
    if name == "embedding" and args[1] is indices:
        return len(args[0])
    if name in ("index_select", "gather") and args[2] is indices and args[0].ndim:
        return int(args[0].shape[args[1]])
    if name == "index" and args[1][-1] is indices and all(one is None for one in args[1][:-1]):
        return int(args[0].shape[len(args[1]) - 1])
    return 0


class _Uses:
    """A hook that follows each integer input through its views and copies."""

    def __init__(self, inputs: list[torch.Tensor]) -> None:
        # Holding a tensor keeps its memory from being reused.
        self._origins = {
            _memory(x): (i, x) for i, x in enumerate(inputs) if x.dtype in _INDEX_TYPES
        }
        self.ignored: dict[int, int] = {}
        self.rows: dict[int, int] = {}  # of the shortest table
        self.other_uses: set[int] = set()

    def __call__(self, operator: Any, args: Arguments, kwargs: Keywords) -> Any:
        name, result = operators.name_of(operator), operator(*args, **kwargs)
        if torch._C._current_graph_task_id() != -1:  # a backward pass takes what its forward took
            return result
        for tensor in tensors_in([args, kwargs]):
            if tensor.layout != torch.strided or _memory(tensor) not in self._origins:
                continue
            index = self._origins[_memory(tensor)][0]
            if operator.is_view or name in _COPIES:
                self._origins |= {_memory(one): (index, one) for one in tensors_in(result)}
            elif name in _LOSSES:
                self.ignored[index] = operators.argument(operator, args, kwargs, "ignore_index")
            elif rows := _rows_looked_up(name, args, tensor):
                self.rows[index] = min(rows, self.rows.get(index, rows))
            elif name not in _TAKE_ANY_VALUE:
                self.other_uses.add(index)
        return result


def _names_ignored_label(problem: Problem) -> bool:
    """Every such loss ignores -100, but that is part of the problem only if its file says so."""
    if problem.spec.path.suffix.lower() != ".py":
        return False
    nodes = ast.walk(ast.parse("".join(linecache.getlines(str(problem.spec.path)))))
    return any(isinstance(one, ast.keyword) and one.arg == "ignore_index" for one in nodes)


def with_integer_uses(
    case: Case, call: Call, seed: int, characters: list[Character]
) -> list[Character]:
    """An input with any other use keeps its values, since that use may not take the new ones."""
    if all(one.dtype not in _INDEX_TYPES for one in call.inputs) or case.reference.written:
        return characters
    uses, found = _Uses(call.inputs), list(characters)
    case.reference.reset()
    case.reference.invoke(call, uses)
    labels = uses.ignored.keys() - uses.rows.keys() - uses.other_uses
    for index in labels if labels and _names_ignored_label(case.problem) else ():
        if call.inputs[index].dtype == torch.int64:
            found[index] = replace(found[index], ignored=uses.ignored[index])
    if indices := uses.rows.keys() - uses.ignored.keys() - uses.other_uses:
        others, _ = case.draw(derived_seed(seed, "indices"))
        for index in indices:
            if not same_bits(call.inputs[index], others[index]):  # unlike positions or a layout
                found[index] = Character(rows=uses.rows[index])
    return found
