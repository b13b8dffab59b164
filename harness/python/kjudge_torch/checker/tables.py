"""Tables that a constructor computes, such as a rotary embedding's, hold rounding errors too. An
entry may compute them another way."""

import contextlib
from collections.abc import Callable, Iterator

import torch

from ..state import named_tensors
from . import shortages
from .operators import Intercept
from .perturbed import Perturbed

_VERSIONS = 4
# A larger model is not constructed again.
_MOST_ELEMENTS = 2**26
# A table that moves by more than this share of its largest value has jumped, and stays as it is.
_MOST_MOVED = 0.05


class Tables:
    def __init__(self, construct: Callable[[], torch.nn.Module]) -> None:
        self._construct = construct
        self._versions: dict[int, dict[str, torch.Tensor]] = {}

    def _version(self, number: int, names: list[str]) -> dict[str, torch.Tensor]:
        if number not in self._versions:
            before = shortages.count()
            with shortages.suppress(Exception):  # a constructor may not take moved values
                with Intercept(Perturbed(2 * number, number, keeps_range=True)):
                    made = named_tensors(self._construct())
                self._versions[number] = {name: made[name].detach() for name in names}
            if shortages.count() > before:
                return {}
        return self._versions.setdefault(number, {})

    @contextlib.contextmanager
    def perturbed(self, model: torch.nn.Module, state: list[str], run: int) -> Iterator[None]:
        """While entered, the model has the tables that other rounding errors would have given."""
        held = named_tensors(model)
        is_small = sum(map(torch.numel, held.values())) <= _MOST_ELEMENTS
        names = [
            name
            for name, one in held.items()
            if is_small
            and _is_table(one)
            and name not in state
            and not name.endswith(("running_mean", "running_var"))
        ]
        others = self._version(run % _VERSIONS, names) if names else {}
        saved = {
            name: held[name].clone()
            for name in names
            if name in others and _is_near(held[name], others[name])
        }
        try:
            for name in saved:
                held[name].copy_(others[name])
            yield
        finally:
            for name, values in saved.items():
                held[name].copy_(values)


def _is_table(tensor: torch.Tensor) -> bool:
    if isinstance(tensor, torch.nn.Parameter) or not tensor.is_contiguous():
        return False
    return tensor.dtype == torch.complex64 or (
        tensor.dtype == torch.float32 and not tensor.equal(tensor.round())
    )


def _is_near(table: torch.Tensor, other: torch.Tensor) -> bool:
    if table.shape != other.shape or table.device != other.device or table.numel() == 0:
        return False
    return bool((table - other).abs().max() <= _MOST_MOVED * table.abs().max())
