"""Takes the place of the platform's core.challenge_base, so that a problem's folder is enough."""

from dataclasses import dataclass
from typing import Any

import torch


class ChallengeBase:
    num_gpus = 1

    def __init__(self, device: str = "cuda") -> None:
        self.device = device


@dataclass
class Described:
    """A tensor that a case describes, and leaves to the judge to make."""

    shape: Any

    def make(self, device: str) -> torch.Tensor:
        dtype = getattr(torch, vars(self)["dtype"])
        tensor = torch.empty(tuple(self.shape), dtype=dtype, device=device)
        self.fill(tensor)
        return tensor

    def fill(self, tensor: torch.Tensor) -> None:
        """An output is left as it is."""


@dataclass
class OutTensor(Described):
    dtype: str = "float32"


@dataclass
class FullTensor(Described):
    value: float = 0
    dtype: str = "float32"

    def fill(self, tensor: torch.Tensor) -> None:
        tensor.fill_(self.value)


@dataclass
class RandTensor(Described):
    low: float = 0
    high: float = 1
    dtype: str = "float32"

    def fill(self, tensor: torch.Tensor) -> None:
        tensor.uniform_(self.low, self.high)


@dataclass
class RandnTensor(Described):
    mean: float = 0
    std: float = 1
    dtype: str = "float32"

    def fill(self, tensor: torch.Tensor) -> None:
        tensor.normal_(self.mean, self.std)


@dataclass
class RandIntTensor(Described):
    low: int
    high: int
    dtype: str = "int32"

    def fill(self, tensor: torch.Tensor) -> None:
        tensor.random_(self.low, self.high)
