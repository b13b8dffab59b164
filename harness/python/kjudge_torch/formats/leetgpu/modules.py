"""An argument that is a torch.nn.Module. Its weights travel as inputs, fresh on every call."""

from typing import Any

import torch


class _Skeleton:
    """A module without its tensors, and where each of them belongs."""

    def __init__(self, module: torch.nn.Module) -> None:
        self.module = module
        self.places = [
            (held, key)
            for layer in module.modules()
            for held in (layer._parameters, layer._buffers)
            for key, value in held.items()
            if value is not None
        ]

    def exchange(self, tensors: list[Any]) -> list[Any]:
        before = [held[key] for held, key in self.places]
        for (held, key), tensor in zip(self.places, tensors, strict=True):
            held[key] = tensor
        return before


def taken_apart(value: Any) -> Any:
    if not isinstance(value, torch.nn.Module):
        return value
    skeleton = _Skeleton(value)
    return [skeleton, *(one.detach() for one in skeleton.exchange([None] * len(skeleton.places)))]


def put_together(value: Any) -> Any:
    if not (isinstance(value, list) and value and isinstance(value[0], _Skeleton)):
        return value
    value[0].exchange(value[1:])
    return value[0].module
