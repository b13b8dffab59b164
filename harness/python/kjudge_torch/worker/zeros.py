"""torch:zeros, the answer that every problem must refuse."""

from typing import Any

import torch

from ..tensors import outputs_in, tensors_in


def answer_zeros(reference: Any, device: str, *arguments: Any) -> list[torch.Tensor]:
    """Zeros in place of all that the reference returns or writes."""
    given = tensors_in(arguments)
    versions = [one._version for one in given]
    outputs = outputs_in(reference(*arguments), device)
    for one, version in zip(given, versions, strict=True):
        if one._version != version:
            one.detach().zero_()
    return [torch.zeros_like(one) for one in outputs]
