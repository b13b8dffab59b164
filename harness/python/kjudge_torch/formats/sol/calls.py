"""The reference's function and a solution's as modules, each of which returns a list of outputs."""

from collections.abc import Callable
from typing import Any

import torch

from ...errors import KnownError
from .definition import Tensor

Function = Callable[..., Any]


def returning(function: Function, outputs: list[Tensor], device: str) -> type:
    """For a function that returns a tensor, a number, a sequence of those, or a dict by name."""
    dtypes = [one.dtype for one in outputs]

    def listed(result: Any) -> Any:
        if isinstance(result, dict):
            for one in outputs:
                if one.name not in result:
                    raise KnownError("not_a_tensor", f"it returned a dict without {one.name}")
            return [result[one.name] for one in outputs]
        values = result if isinstance(result, (list, tuple)) else [result]
        if result is None or len(values) != len(outputs):
            found = "nothing" if result is None else f"{len(values)} outputs"
            names = ", ".join(one.name for one in outputs)
            raise KnownError("not_a_tensor", f"it returned {found}, and the definition has {names}")
        return values

    def placed(value: Any, dtype: torch.dtype) -> Any:
        if isinstance(value, (int, float)):
            return torch.tensor(value, dtype=dtype, device=device)
        is_on_host = type(value) is torch.Tensor and value.is_cpu
        return value.to(device) if is_on_host and device != "cpu" else value

    class Returning(torch.nn.Module):
        def forward(self, *inputs: Any) -> list[Any]:
            values = listed(function(*inputs))
            return [placed(value, dtypes[index]) for index, value in enumerate(values)]

    return Returning


class _Filling(torch.nn.Module):
    """For a function that takes its outputs after its inputs, and writes to them. Allocating them
    launches nothing, and the judge has poisoned the blocks that they can get."""

    function: Function
    allocate: Callable[[], list[torch.Tensor]]

    def __init__(self) -> None:
        super().__init__()
        self.waiting: list[list[torch.Tensor]] = []

    def forward(self, *inputs: Any) -> list[torch.Tensor]:
        outputs = self.waiting.pop() if self.waiting else self.allocate()
        self.function(*inputs, *outputs)
        return outputs


def filling(
    function: Function, outputs: list[Tensor], sizes: dict[str, int], device: str, zeroed: bool
) -> type:
    layouts = [(one.shape(sizes), one.dtype) for one in outputs]
    make = torch.zeros if zeroed else torch.empty

    def allocate() -> list[torch.Tensor]:
        return [make(shape, dtype=dtype, device=device) for shape, dtype in layouts]

    members = {"function": staticmethod(function), "allocate": staticmethod(allocate)}
    return type("Filling", (_Filling,), members)


def zero_ahead(model: Any) -> None:
    """Zeroing the outputs is a kernel that SOL-ExecBench does not time."""
    if not isinstance(model, _Filling):
        return
    model._buffers.clear()
    model.waiting.clear()
    model.waiting.append(model.allocate())
    # As buffers, they are known to the search for a kernel of the entry's own.
    model._buffers.update({f"output{index}": one for index, one in enumerate(model.waiting[0])})
