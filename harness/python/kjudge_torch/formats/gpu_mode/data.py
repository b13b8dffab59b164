"""A problem's data as the judge passes it: its tensors, and a layout that puts them back.

The tensors may lie inside objects, such as a configuration or a cache. Each call gets new objects,
so that what one call does to them, such as counting a cache's length, never reaches the next.
"""

import io
import pickle
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import torch

from .interface import malformed


class _Pickler(pickle.Pickler):
    def __init__(self, file: io.BytesIO) -> None:
        super().__init__(file)
        self.tensors: dict[int, tuple[int, torch.Tensor]] = {}

    def persistent_id(self, value: Any) -> Any:
        if not isinstance(value, torch.Tensor):
            return None
        index, _ = self.tensors.setdefault(id(value), (len(self.tensors), value))
        return index, isinstance(value, torch.nn.Parameter)


class _Unpickler(pickle.Unpickler):
    def __init__(self, pickled: bytes, tensors: Sequence[torch.Tensor]) -> None:
        super().__init__(io.BytesIO(pickled))
        self._tensors = tensors

    def persistent_load(self, place: tuple[int, bool]) -> torch.Tensor:
        index, is_parameter = place
        tensor = self._tensors[index]
        return torch.nn.Parameter(tensor, requires_grad=False) if is_parameter else tensor


@dataclass(frozen=True)
class Layout:
    pickled: bytes

    def filled(self, tensors: Sequence[torch.Tensor]) -> Any:
        return _Unpickler(self.pickled, tensors).load()


def take_apart(value: Any, origin: str) -> tuple[Layout, list[torch.Tensor]]:
    file = io.BytesIO()
    pickler = _Pickler(file)
    try:
        pickler.dump(value)
    except (pickle.PicklingError, AttributeError, TypeError) as error:
        raise malformed(f"{origin} returns what cannot be pickled: {error}") from error
    return Layout(file.getvalue()), [tensor for _, tensor in pickler.tensors.values()]


def _paths(value: Any, path: str) -> Iterator[tuple[int, str]]:
    if isinstance(value, torch.Tensor):
        yield id(value), path
    elif isinstance(value, (list, tuple, dict)):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _paths(item, f"{path}[{key!r}]")
    elif isinstance(value, torch.nn.Module):
        named = value.state_dict(keep_vars=True).items()
        yield from ((id(item), f"{path}.{name}") for name, item in named)
    else:
        held = getattr(value, "__dict__", {}).items()
        yield from ((id(item), f"{path}.{name}") for name, item in held)


def names_in(value: Any, tensors: list[torch.Tensor], root: str) -> list[str]:
    """As an entry would write them: data[1], data[2]['bias'] or data[0].weight."""
    paths = dict(_paths(value, root))
    return [paths.get(id(one), f"tensor {index} of {root}") for index, one in enumerate(tensors)]


def nested_like(pattern: Any, leaves: Iterator[Any]) -> Any:
    """Undoes tensors.outputs_in."""
    if isinstance(pattern, dict):
        return {key: nested_like(pattern[key], leaves) for key in sorted(pattern)}
    if isinstance(pattern, (list, tuple)):
        items = [nested_like(item, leaves) for item in pattern]
        return items if isinstance(pattern, list) else tuple(items)
    return None if pattern is None else next(leaves)
