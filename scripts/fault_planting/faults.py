"""Faults of the kinds that kernels have, each planted in one of a model's calls to PyTorch."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from kjudge_torch.tensors import map_tensors, tensors_in
from torch.overrides import TorchFunctionMode

KINDS = (
    "dropped operator",
    "dropped weight",
    "dropped tail",
    "swapped operands",
    "shifted index",
    "lower precision",
)
# These compute nothing, so a kernel has no such step to get wrong.
_BOOKKEEPING = re.compile(
    "__get__|__getitem__|view|reshape|contiguous|to|clone|detach|size|dim|flatten|squeeze|unbind|"
    "unsqueeze|expand|permute|transpose|t|split|chunk|type_as|view_as|expand_as|zeros_like"
)


class DoesNotFit(Exception):
    """The call has nothing that this kind of fault could change."""


@dataclass(frozen=True)
class Fault:
    kind: str
    call: int  # counted among the calls that compute on floats
    choice: int  # picks the operand, the axis or the precision


def _floats(value: Any) -> list[torch.Tensor]:
    return [one for one in tensors_in(value) if one.is_floating_point()]


def _chosen(options: list[Any], choice: int) -> Any:
    if not options:
        raise DoesNotFit
    return options[choice % len(options)]


def _replaced(arguments: Any, changes: dict[int, torch.Tensor]) -> Any:
    return map_tensors(lambda one: changes.get(id(one), one), arguments)


def _long_axis(tensor: torch.Tensor, choice: int) -> int:
    return int(_chosen([axis for axis, size in enumerate(tensor.shape) if size > 1], choice))


def _without_tail(tensor: torch.Tensor, choice: int) -> torch.Tensor:
    """Its last element alone, or its last slice along one axis, is left at zero."""
    copy = tensor.clone(memory_format=torch.contiguous_format)
    tail = copy.view(-1)[-1] if choice % 3 == 0 else copy.select(_long_axis(copy, choice // 3), -1)
    tail.zero_()
    return copy


def _faulty(fault: Fault, run: Callable[[Any], Any], arguments: Any) -> Any:
    operands, choice = _floats(arguments), fault.choice
    operand = _chosen(operands, choice // 64)
    if fault.kind == "dropped operator":
        result = run(_replaced(arguments, {id(operands[0]): operands[0].clone()}))
        if not isinstance(result, torch.Tensor) or result.shape != operands[0].shape:
            raise DoesNotFit
        return operands[0].clone()
    if fault.kind == "dropped weight":  # it is taken to be 1 if it is near that, and else 0
        weights = [one for one in operands if isinstance(one, torch.nn.Parameter)]
        weight = _chosen([one for one in weights if one.squeeze().ndim <= 1], choice)
        neutral = torch.full_like(weight, float(weight.abs().mean() > 0.7))
        return run(_replaced(arguments, {id(weight): neutral}))
    if fault.kind == "dropped tail":
        if choice % 2:
            return run(_replaced(arguments, {id(operand): _without_tail(operand, choice // 2)}))
        return map_tensors(lambda one: _without_tail(one, choice // 2), run(arguments))
    if fault.kind == "swapped operands":
        twins = [one for one in operands if one is not operand and one.shape == operand.shape]
        if twins:
            return run(_replaced(arguments, {id(operand): twins[0], id(twins[0]): operand}))
        if operand.ndim < 2 or operand.shape[-1] != operand.shape[-2]:
            raise DoesNotFit
        return run(_replaced(arguments, {id(operand): operand.mT.contiguous()}))
    if fault.kind == "shifted index":
        return run(
            _replaced(arguments, {id(operand): operand.roll(1, _long_axis(operand, choice))})
        )
    dtype = _chosen([torch.float16, torch.bfloat16], choice)

    def rounded(one: torch.Tensor) -> torch.Tensor:
        return one.to(dtype).to(one.dtype) if one.is_floating_point() else one

    return map_tensors(rounded, run(map_tensors(rounded, arguments)))


class Planted(TorchFunctionMode):
    """While entered, the fault is in place. With none, it only lists the calls."""

    def __init__(self, fault: Fault | None) -> None:
        super().__init__()
        self._fault = fault
        self.calls: list[str] = []

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        name, arguments = getattr(func, "__name__", ""), (args, kwargs or {})
        if not _BOOKKEEPING.fullmatch(name) and _floats(arguments):
            self.calls.append(name)
            if self._fault is not None and self._fault.call == len(self.calls) - 1:
                return _faulty(self._fault, lambda one: func(*one[0], **one[1]), arguments)
        return func(*args, **(kwargs or {}))


def entry_source(fault: Fault | None) -> str:
    """With no fault, a copy of the reference. It imports this file alone, and not its package,
    which would put another kjudge_torch before the worker's own."""
    return f"""import sys
sys.path.append({str(Path(__file__).parent)!r})
from faults import Fault, Planted

class ModelNew(Model):
    def forward(self, *arguments):
        with Planted({fault!r}):
            return super().forward(*arguments)
"""
