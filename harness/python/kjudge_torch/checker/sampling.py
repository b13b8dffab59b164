"""Samples of large tensors, and the scale of their values."""

import functools
import math
from dataclasses import dataclass

import torch

# Elements at a time. On a GPU that bounds the temporaries; on the host it keeps them in the cache.
GPU_CHUNK, HOST_CHUNK = 2**25, 2**16
_GOLDEN_RATIO = (math.sqrt(5) - 1) / 2
_LEAST_MASK = 5e3
_GAP_BELOW_MASK = 100


def split(flat: torch.Tensor) -> list[torch.Tensor]:
    return list(flat.split(GPU_CHUNK if flat.is_cuda else HOST_CHUNK))


def rounding(dtype: torch.dtype) -> float:
    """The largest relative error of rounding to this dtype."""
    return float(torch.finfo(dtype).eps) / 2


@functools.lru_cache(maxsize=64)
def _places(count: int, most: int, device: torch.device) -> torch.Tensor:
    """Evenly spread with no fixed step, which could fall into a few columns."""
    shares = (torch.arange(most, dtype=torch.float64, device=device) * _GOLDEN_RATIO).frac()
    return (shares * count).long()


def sample(tensor: torch.Tensor, most: int) -> torch.Tensor:
    """The same places of any tensor of this shape, in the host's memory."""
    flat = tensor.detach().reshape(-1)
    return (flat if len(flat) <= most else flat[_places(len(flat), most, flat.device)]).cpu()


@dataclass(frozen=True)
class Scale:
    size: float = 0
    count: int = 0  # how many values it rests on


def scale_of(values: torch.Tensor) -> Scale:
    """The mean size of the values. Zeros do not count, or a sparse output would get a bound below
    its rounding. Nor do a mask's fill or a few huge values, which would get the rest a bound above
    themselves."""
    sizes = values.double().abs().nan_to_num_(0, 0)
    sizes = sizes[sizes > 0]
    if len(sizes) == 0:
        return Scale()
    if sizes.max() >= _LEAST_MASK:
        sizes = _below_mask(sizes)
    usual = 4 * quantile(sizes, 0.9)
    size = max(float(sizes.clamp(max=usual).mean()), float(sizes.mean()) / 1024)
    return Scale(size, len(sizes))


def _below_mask(sizes: torch.Tensor) -> torch.Tensor:
    """Values above a 100x gap are a mask's fill. The smallest 1% are passed over, since such gaps
    occur among them by chance."""
    sizes = sizes.sort().values
    first = 8 + len(sizes) // 100
    lower, upper = sizes[first:-1], sizes[first + 1 :]
    gaps = ((upper >= _LEAST_MASK) & (upper > lower * _GAP_BELOW_MASK)).nonzero()
    return sizes[: first + 1 + int(gaps[0])] if len(gaps) else sizes


def quantile(values: torch.Tensor, share: float) -> float:
    return float(values.kthvalue(math.ceil(share * len(values))).values) if len(values) else 0.0
