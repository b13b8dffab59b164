"""Holds a problem's tolerance below what the values of its answer differ by."""

import contextlib
import math

import torch

from ...source import seed_everything
from ...tensors import outputs_in
from ..base import Definition

# A smaller share is within what a long sum in float32 is allowed anyway.
_LEAST_SHARE = 2**-13
# An output of fewer values, such as a loss, is compared across draws.
_LEAST_VALUES, _DRAWS = 64, 4
# Values that differ by fewer units in the last place are one value with rounding errors.
_ROUNDING_UNITS = 16
_SHARE_OF_SPREAD = 1 / 4


def _answer(definition: Definition, seed: int, device: str) -> list[torch.Tensor]:
    """The outputs whose own dtype is finer than the permitted share."""
    seed_everything(seed, device)
    outputs = outputs_in(definition.model_class()(*definition.get_inputs()), device)
    return [one for one in outputs if one.is_floating_point() and one.itemsize >= 4]


def _spread(values: torch.Tensor, least: float) -> float:
    """The deviation along the first axis as a share of the mean, or infinity up to `least`."""
    deviation, mean = torch.std_mean(values, 0)
    spread = float(deviation.sum() / mean.abs().sum())
    return spread if spread > least else math.inf


def _least_spread(definition: Definition, device: str) -> float:
    first = _answer(definition, 0, device)
    if many := [one.flatten() for one in first if one.numel() >= _LEAST_VALUES]:
        return min(_spread(one, _ROUNDING_UNITS * torch.finfo(one.dtype).eps) for one in many)
    if not first:
        return math.inf
    draws = [first, *(_answer(definition, seed, device) for seed in range(1, _DRAWS))]
    # No bound tells apart sums that differ by their own rounding, so those keep their tolerance.
    least = _LEAST_SHARE / _SHARE_OF_SPREAD
    return min(_spread(torch.stack(one), least) for one in zip(*draws, strict=True))


def narrow_to_spread(definition: Definition, device: str) -> None:
    """Where the right values share a large offset, the problem's rtol would let a constant pass."""
    if definition.least_share <= _LEAST_SHARE:
        return
    with contextlib.suppress(Exception):  # the checker runs the same code next, and reports on it
        spread = _least_spread(definition, device)
        if spread < 2 * definition.least_share:
            definition.least_share = _SHARE_OF_SPREAD * spread
