"""Tells a cast to 16 bits that is part of the problem from one that only saves time or memory.

The float64 pass leaves every such cast out. For a residual such as x - x.half(), it then gives
zeros, and the real answer would count as noise.
"""

import torch

from .comparison import elements
from .operators import is_discrete
from .reference import Answer, Call, Reference
from .sampling import quantile, sample, scale_of

_SAMPLED = 2**11
# Without the casts, an output changes by at least this share of its size.
_LEAST_CHANGE = 0.25
# Other rounding errors move it by at most this share of that change. They move noise by all of it.
_MOST_UNSTEADINESS = 1 / 32


def _typical_gap(first: torch.Tensor, second: torch.Tensor) -> float:
    ours, theirs = (sample(elements(one), _SAMPLED).double() for one in (first, second))
    return quantile((ours - theirs).abs().nan_to_num_(0, 0), 0.5)


def _size(output: torch.Tensor) -> float:
    """Without its zeros, since values that underflow change by all of their own size."""
    return scale_of(sample(elements(output), _SAMPLED)).size


def rounds_on_purpose(reference: Reference, call: Call, plain: Answer, truth: Answer) -> bool:
    changes = {
        index: change
        for index, (own, true) in enumerate(zip(plain, truth, strict=True))
        if not is_discrete(own.dtype)
        and (change := _typical_gap(own, true)) > _LEAST_CHANGE * _size(own) > 0
    }
    return any(
        run[index].shape == plain[index].shape
        and _typical_gap(run[index], plain[index]) < _MOST_UNSTEADINESS * change
        for run in reference.perturbed(call, [1] if changes else [])
        for index, change in changes.items()
    )
