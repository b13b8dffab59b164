"""The reference's weights and the names of its state, on their way from checker to worker."""

import json
from dataclasses import astuple, dataclass, field

import torch

from .state import Steps
from .tensors import Json, as_bytes, borrow_bytes, dtype_name

_ALIGNMENT = 16


@dataclass
class Weight:
    name: str
    is_parameter: bool
    value: torch.Tensor
    start: torch.Tensor  # as the reference made it; `value` itself unless the case has moved it

    @property
    def moved(self) -> bool:
        return self.start is not self.value


@dataclass
class Handover:
    weights: list[Weight] = field(default_factory=list)
    state: list[str] = field(default_factory=list)  # what is reset before each call
    state_matters: bool = False  # whether the reference's answer was seen to depend on it
    steps: Steps = field(default_factory=Steps)
    gradients: list[str] = field(default_factory=list)  # the weights whose gradients are outputs

    def _tensors(self) -> list[torch.Tensor]:
        return [
            tensor
            for one in self.weights
            for tensor in ([one.value, one.start] if one.moved else [one.value])
        ]

    def size_bytes(self) -> int:
        return sum(_padded(tensor.nbytes) for tensor in self._tensors())

    def text(self) -> str:
        weights = [
            [one.name, one.is_parameter, dtype_name(one.value.dtype), one.value.shape, one.moved]
            for one in self.weights
        ]
        sent = {"weights": weights, "state": self.state, "state_matters": self.state_matters}
        steps = {"steps": astuple(self.steps)}
        return json.dumps(sent | steps | {"gradients": self.gradients, "bytes": self.size_bytes()})

    def write(self, address: int, device: str) -> None:
        memory = borrow_bytes(address, self.size_bytes(), device)
        for tensor in self._tensors():
            memory[: tensor.nbytes].copy_(as_bytes(tensor))
            memory = memory[_padded(tensor.nbytes) :]


def _padded(size: int) -> int:
    return -(-size // _ALIGNMENT) * _ALIGNMENT


def read_handover(text: str, address: int, device: str) -> Handover:
    """Its tensors are views of memory that is reused once the entry is constructed."""
    sent: Json = json.loads(text)
    memory = borrow_bytes(address, sent["bytes"], device)

    def take(dtype: torch.dtype, shape: list[int]) -> torch.Tensor:
        nonlocal memory
        size = torch.Size(shape).numel() * dtype.itemsize
        taken, memory = memory[:size], memory[_padded(size) :]
        return taken.view(dtype).view(shape)

    weights = []
    for name, is_parameter, dtype, shape, moved in sent["weights"]:
        value = take(getattr(torch, dtype), shape)
        weights.append(
            Weight(name, is_parameter, value, take(value.dtype, shape) if moved else value)
        )
    count, rolled, lowered = sent["steps"]
    steps = Steps(count, tuple(rolled), tuple(lowered))
    return Handover(weights, sent["state"], sent["state_matters"], steps, sent["gradients"])
