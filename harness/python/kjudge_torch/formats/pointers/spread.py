"""Holds a problem's tolerance below what the values of its answer differ by."""

import contextlib
import math

import torch

from ...source import seed_everything
from ...tensors import outputs_in
from ..base import Definition

# A smaller share is within what a long sum in float32 is allowed anyway.
_LEAST_SHARE = 2**-13
_LEAST_VALUES = 64
# Values that differ by fewer units in the last place are one value with rounding errors.
_ROUNDING_UNITS = 16


def _spread(output: torch.Tensor) -> float:
    """The deviation of its values as a share of their mean, or infinity if that says nothing."""
    if not output.is_floating_point() or output.itemsize < 4 or output.numel() < _LEAST_VALUES:
        return math.inf
    deviation, mean = torch.std_mean(output)
    spread = float(deviation / mean.abs())
    return spread if spread > _ROUNDING_UNITS * torch.finfo(output.dtype).eps else math.inf


def narrow_to_spread(definition: Definition, device: str) -> None:
    """Where an output's values share a large offset, the problem's rtol would let a constant pass.
    It then permits only a quarter of their spread."""
    if definition.least_share <= _LEAST_SHARE:
        return
    with contextlib.suppress(Exception):  # the checker runs the same code next, and reports on it
        seed_everything(0, device)
        outputs = outputs_in(definition.model_class()(*definition.get_inputs()), device)
        spread = min(map(_spread, outputs), default=math.inf)
        if spread < 2 * definition.least_share:
            definition.least_share = spread / 4
