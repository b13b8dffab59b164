"""What a model holds, by dotted name: its weights, and the state that a call may change."""

import itertools
from collections.abc import Container, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import torch

from .tensors import map_tensors, same_bits, tensors_in

_MODULES_OWN = frozenset(vars(torch.nn.Module()))
_PLAIN = (torch.Tensor, bool, int, float, str, list, tuple, dict, type(None))


def attributes(model: torch.nn.Module) -> Iterator[tuple[str, torch.nn.Module, str, Any]]:
    """The dotted name, owner, own name and value of each parameter, buffer and plain attribute."""
    for path, module in model.named_modules():
        held = dict(module._parameters.items()) | dict(module._buffers.items())
        if not isinstance(module, (torch.jit.ScriptModule, torch.nn.RNNBase)):  # only their caches
            held |= {key: one for key, one in vars(module).items() if key not in _MODULES_OWN}
        for key, value in held.items():
            if not torch.nn.parameter.is_lazy(value) and isinstance(value, _PLAIN):
                yield f"{path}.{key}".lstrip("."), module, key, value


def named_tensors(model: torch.nn.Module) -> dict[str, torch.Tensor]:
    """Each dense tensor once, under its first name."""
    found: dict[int, tuple[str, torch.Tensor]] = {}
    for name, _, _, value in attributes(model):
        if isinstance(value, torch.Tensor) and value.layout == torch.strided and not value.is_meta:
            found.setdefault(id(value), (name, value))
    return dict(found.values())


def delete_attributes(model: torch.nn.Module, keep: Container[str]) -> None:
    for name, module, key, _ in list(attributes(model)):
        if name not in keep:
            delattr(module, key)


def _same(first: Any, second: Any) -> bool:
    if isinstance(first, torch.Tensor) and isinstance(second, torch.Tensor):
        return first.layout != torch.strided or same_bits(first, second)
    if isinstance(first, (list, tuple, dict)) and isinstance(second, (list, tuple, dict)):
        ours, theirs = tensors_in(first), tensors_in(second)
        same_sizes = (len(first), len(ours)) == (len(second), len(theirs))
        return same_sizes and all(map(_same, ours, theirs))
    return type(first) is type(second) and (first is second or bool(first == second))


def _copy(value: Any) -> Any:
    return map_tensors(lambda tensor: tensor.detach().clone(), value)


class Snapshot:
    """The present values of the attributes with these names, to be put back later."""

    def __init__(self, model: torch.nn.Module, names: Iterable[str]) -> None:
        wanted = set(names)
        self._kept = {
            name: (module, key, value, _copy(value))
            for name, module, key, value in (attributes(model) if wanted else ())
            if name in wanted
        }
        # An attribute that a call creates is state too.
        modules = dict(model.named_modules()) if wanted else {}
        absent = (name.rpartition(".") for name in wanted - self._kept.keys())
        self._absent = [(modules[path], key) for path, _, key in absent if path in modules]

    def changed(self) -> list[str]:
        return [
            name
            for name, (module, key, _, saved) in self._kept.items()
            if not _same(saved, getattr(module, key, None))
        ]

    def follow_devices(self) -> None:
        """A model may move a plain tensor to the GPU on its first call, and never look again."""
        for name, (module, key, _, saved) in self._kept.items():
            now = getattr(module, key, None)
            if torch.is_tensor(saved) and torch.is_tensor(now) and now.device != saved.device:
                moved = saved.to(now.device)
                self._kept[name] = (module, key, moved.clone(), moved)

    def restore(self, names: Iterable[str] | None = None) -> None:
        """Tensors are refilled in place, since a CUDA graph may hold their addresses."""
        for name in self._kept if names is None else names:
            module, key, original, saved = self._kept[name]
            if not isinstance(original, torch.Tensor):
                setattr(module, key, _copy(saved))
                continue
            if original.shape == saved.shape and original.device == saved.device:
                original.detach().copy_(saved)
            else:
                original.data = saved.clone()
            if getattr(module, key, None) is not original:
                setattr(module, key, original)
        for module, key in self._absent:
            if hasattr(module, key):
                delattr(module, key)


@dataclass(frozen=True)
class Steps:
    """How a call runs a model: several times, each in the state that the one before left."""

    count: int = 1
    rolled: tuple[int, ...] = ()  # the tensors whose rows come in another order in each step
    lowered: tuple[int, ...] = ()  # the arguments that are positions, and lower in earlier steps

    def arguments(self, last: Sequence[Any]) -> list[Sequence[Any]]:
        """Those of each step. Rolling is exact, so every process and precision gets the same."""
        shifts = list(range(self.count - 1, 0, -1))
        if self.count > 4:  # or with two rows, a ring would drop just what it gains
            shifts[:2] = 1, 1
        return [*(self._earlier(last, shift) for shift in shifts), last]

    def _earlier(self, last: Sequence[Any], shift: int) -> Any:
        indices = itertools.count()
        step = map_tensors(lambda x: _rolled(x, shift) if next(indices) in self.rolled else x, last)
        return [_lowered(one, shift) if i in self.lowered else one for i, one in enumerate(step)]

    def run(self, model: Any, *last: Any) -> Any:
        return last_result(model, self.arguments(last))


def _rolled(tensor: torch.Tensor, shift: int) -> torch.Tensor:
    axis = next(axis for axis, size in enumerate(tensor.shape) if size > 1)
    rolled = torch.empty_like(tensor).copy_(tensor.detach().roll(shift, axis))
    return rolled.requires_grad_(tensor.requires_grad)


def is_position(value: Any) -> bool:
    """Whether it is of a type that a position has."""
    if isinstance(value, torch.Tensor):
        return value.dtype in (torch.int32, torch.int64) and value.numel() > 0
    return type(value) is int


def _lowered(position: Any, shift: int) -> Any:
    """All by the same, so that they stay distinct, and none below 1, from which some count."""
    if isinstance(position, int):
        return position - min(max(position - 1, 0), shift)
    lowered = position - (position.min() - 1).clamp(0, shift)
    return torch.empty_like(position).copy_(lowered)


def last_result(model: Any, steps: list[Sequence[Any]]) -> Any:
    for arguments in steps[:-1]:
        model(*arguments)
    return model(*steps[-1])
