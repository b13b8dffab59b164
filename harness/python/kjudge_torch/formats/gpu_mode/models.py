"""The reference and an entry as modules, whose arguments are a Plan and then the data's tensors."""

import itertools
from dataclasses import dataclass
from typing import Any

import torch

from .data import Layout
from .interface import Kernel
from .patching import unfilled_layers


@dataclass(frozen=True)
class Plan:
    """The worker gets this with every call, so it holds nothing of the call's seed."""

    layout: Layout
    buffers: tuple[int, ...]  # the tensors that the generator leaves unwritten
    written: tuple[int, ...]  # those that the reference writes to
    narrows: bool  # whether the reference's float64 outputs are wider than its inputs
    dtypes: tuple[torch.dtype, ...]  # of the outputs, if the problem's check takes any dtype


def _map_outputs(change: Any, output: Any) -> Any:
    """In the order of tensors.outputs_in."""
    if isinstance(output, dict):
        return {key: _map_outputs(change, output[key]) for key in sorted(output)}
    if isinstance(output, (list, tuple)):
        return tuple(_map_outputs(change, item) for item in output)
    return None if output is None else change(output)


def narrowed(output: Any, tensors: Any) -> Any:
    """A reference may compute in float64 for safety and return that, where entries answer in
    float32. In the judge's own float64 pass the inputs are wide too, and nothing changes."""
    if any(one.dtype == torch.float64 for one in tensors):
        return output
    return _map_outputs(
        lambda one: one.float() if getattr(one, "dtype", None) == torch.float64 else one, output
    )


def _rebuilt(plan: Plan, tensors: Any) -> Any:
    if not torch.compiler.is_compiling():
        return plan.layout.filled(tensors)
    return torch.compiler.disable(plan.layout.filled)(tensors)


def reference_class(kernel: Kernel) -> type:
    class Reference(torch.nn.Module):
        def forward(self, plan: Plan, *tensors: torch.Tensor) -> Any:
            # Only what is returned counts, so the reference's writes go to tensors of its own.
            own = list(tensors)
            for index in plan.written:
                is_buffer = index in plan.buffers
                own[index] = torch.empty_like(own[index]) if is_buffer else own[index].clone()
            data = _rebuilt(plan, own)
            with unfilled_layers():
                output = kernel(data)
            return narrowed(output, tensors) if plan.narrows else output

    return Reference


def _cast(output: Any, dtype: torch.dtype | None) -> Any:
    if type(output) is not torch.Tensor or dtype is None or output.dtype == dtype:
        return output
    # Rounding to an integer, or wrapping into a narrower one, could make a wrong answer right.
    keeps_errors = dtype.is_floating_point or dtype.is_complex or dtype == torch.int64
    return output.to(dtype) if keeps_errors and torch.can_cast(output.dtype, dtype) else output


def entry_class(kernel: Kernel) -> type:
    class Entry(torch.nn.Module):
        def forward(self, plan: Plan, *tensors: torch.Tensor) -> Any:
            output = kernel(plan.layout.filled(tensors))
            dtypes = itertools.chain(plan.dtypes, itertools.repeat(None))
            return _map_outputs(lambda one: _cast(one, next(dtypes)), output)

    return Entry
