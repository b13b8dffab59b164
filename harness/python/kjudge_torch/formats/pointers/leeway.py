"""What a problem allows an entry: how large an error, and what to assume of the inputs."""

from typing import Any

import torch

from ...tensors import tensors_in

# Four of bfloat16's roundings. A looser tolerance permits no further precision, only wrong answers.
_MOST_SHARE = 2**-6
# In fewer values than this, an order or a repeat may be chance.
_LEAST_TELLING = 16
_SAMPLED = 4096


def permitted_share(rtol: float) -> float:
    return min(rtol, _MOST_SHARE)


def _has_structure(tensor: torch.Tensor) -> bool:
    if not tensor.is_floating_point() or tensor.itemsize < 4 or tensor.numel() < _LEAST_TELLING:
        return False
    values = tensor.flatten()[:_SAMPLED].cpu()
    if values.equal(values.round()):  # whole numbers are never varied
        return False
    steps, nonzero = values.diff(), values[values != 0]
    is_sorted = bool((steps >= 0).all() or (steps <= 0).all())
    has_copies = len(nonzero.unique()) <= 0.6 * len(nonzero)
    row = tensor[(0,) * (tensor.ndim - 1)]
    are_probabilities = bool(row.min() >= 0) and abs(float(row.sum()) - 1) < 1e-4
    return is_sorted or has_copies or are_probabilities or not bool(values.isfinite().all())


def can_be_varied(inputs: Any) -> bool:
    """False if an input has a property that a right entry may rely on and the variants would break:
    it is sorted, repeats its values, holds probabilities, or marks gaps with infinity."""
    return not any(map(_has_structure, tensors_in(inputs)))
