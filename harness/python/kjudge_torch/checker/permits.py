"""What a problem's own tolerance says of the precision that an entry may compute in.

Such a tolerance is often wide enough to pass a wrong answer, so it is not taken as the bound. It
only tells whether TF32 or bfloat16 is allowed, and the bound then follows from that precision.
"""

from dataclasses import dataclass

import torch

from .comparison import elements
from .operators import is_discrete
from .perturbed import TF32_DROPPED_BITS
from .sampling import rounding, sample, scale_of
from .tolerance import least_share

_SAMPLED = 2**14
# A stated tolerance holds for 99% of the elements, and the largest error is about twice theirs.
_LARGEST_ERROR = 2
_BFLOAT16_DROPPED_BITS = 16
# The least stated shares that a product in bfloat16, and one in TF32, can keep to.
_ALLOWS_BFLOAT16, _ALLOWS_TF32 = rounding(torch.bfloat16), rounding(torch.float16)


@dataclass(frozen=True)
class Permits:
    shares: tuple[float, ...] = ()  # the least relative error to allow, by output
    dropped_bits: int = 0  # of each float32 operand of a product

    def share(self, index: int) -> float:
        return self.shares[index] if index < len(self.shares) else 0


def dropped_bits_within(share: float) -> int:
    if share >= _ALLOWS_BFLOAT16:
        return _BFLOAT16_DROPPED_BITS
    return TF32_DROPPED_BITS if share >= _ALLOWS_TF32 else 0


def permits_of(
    stated: tuple[float, float], answer: list[torch.Tensor], has_float8: bool
) -> Permits:
    """From an atol and an rtol, and the reference's answer to its declared inputs. A 16-bit output
    keeps its own bound unless there is float8, whose products sum in fewer bits than float32."""
    atol, rtol = stated
    most = least_share(torch.bfloat16, 1) * (2 if has_float8 else 1)
    shares, widest = [], 0.0
    for flat in map(elements, answer):
        scale = 0 if is_discrete(flat.dtype) else scale_of(sample(flat, _SAMPLED)).size
        share = rtol + atol / scale if scale else 0
        widest = max(widest, share)
        shares.append(min(_LARGEST_ERROR * share, most) if flat.itemsize > 2 or has_float8 else 0)
    return Permits(tuple(shares), dropped_bits_within(widest))
