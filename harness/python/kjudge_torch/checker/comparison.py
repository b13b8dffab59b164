"""Compares one output with what is expected of it, a chunk at a time.

An element's *relative error* here is |error| / (|expected| + the output's scale).
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import torch

from .operators import is_discrete
from .sampling import GPU_CHUNK, HOST_CHUNK

_SIGNED = {1: torch.int8, 2: torch.int16, 4: torch.int32, 8: torch.int64}


def elements(tensor: torch.Tensor) -> torch.Tensor:
    """A contiguous tensor's numbers as one axis. A complex element counts as two, and a bool is
    its byte, since memory that was never written is neither true nor false."""
    flat = tensor.as_strided((tensor.numel(),), (1,))
    if flat.is_complex():
        return torch.view_as_real(flat).view(-1)
    return flat.view(torch.uint8) if flat.dtype == torch.bool else flat


def bits(flat: torch.Tensor) -> torch.Tensor:
    """The same memory in a dtype that every operator takes."""
    return flat.view(_SIGNED[flat.itemsize])


def pick(flat: torch.Tensor, places: torch.Tensor) -> torch.Tensor:
    return bits(flat)[places].view(flat.dtype)


def chunks(*flats: torch.Tensor) -> Iterator[tuple[int, list[torch.Tensor]]]:
    step = GPU_CHUNK if flats[0].is_cuda else HOST_CHUNK
    for start in range(0, len(flats[0]), step):
        yield start, [one[start : start + step] for one in flats]


@dataclass(frozen=True)
class Bound:
    """An element may be off by share * (|expected| + scale). A share of 0 asks for equality."""

    share: float = 0
    scale: float = 1


def _working_dtype(got: torch.Tensor, expected: torch.Tensor) -> torch.dtype:
    wide = 8 in (got.itemsize, expected.itemsize) or not got.is_floating_point()
    return torch.float64 if wide else torch.float32


def distances(got: torch.Tensor, expected: torch.Tensor) -> torch.Tensor:
    """As doubles, two near integers beyond 2^53 would be equal."""
    dtype = _working_dtype(got, expected)
    rounded = (got.to(dtype) - expected.to(dtype)).abs_()
    if got.is_floating_point() or got.itemsize < 8:
        return rounded
    return rounded.where(rounded > 2**53, (bits(got) - bits(expected)).double().abs_())


def relative_errors(got: torch.Tensor, expected: torch.Tensor, bound: Bound) -> torch.Tensor:
    """0 where both are the same NaN or infinity, and infinite where just one is."""
    if not got.is_floating_point():
        return distances(got, expected) / (expected.double().abs() + bound.scale)
    dtype, most = _working_dtype(got, expected), torch.finfo(got.dtype).max
    got, expected = got.to(dtype), expected.to(dtype)
    errors = (got - expected).abs_().div_(expected.abs().add_(bound.scale))
    same = (got == expected) | (got.isnan() & expected.isnan())
    overflows = (
        got.isinf() & expected.isfinite() & (expected * got.sign() * (1 + bound.share) > most)
    )
    return errors.nan_to_num_(math.inf, math.inf).masked_fill_(same | overflows, 0)


@dataclass(frozen=True)
class Errors:
    count: int = 0
    wrong: int = 0  # beyond the bound
    largest_error: float = 0  # these three are over the elements where both values are finite
    error_sum: float = 0
    largest: float = 0  # relative, like the next two
    total: float = 0  # the root mean square over the elements within the bound
    typical: float = 0  # their mean


def _sums(error: torch.Tensor, relative: torch.Tensor, within: torch.Tensor) -> list[torch.Tensor]:
    return [error.max(), relative.max(), error.sum(), within.sum(), within.square().sum()]


def _quick_sums(got: torch.Tensor, expected: torch.Tensor, bound: Bound) -> torch.Tensor:
    """Right only if every element is finite and within the bound."""
    expected = expected.to(_working_dtype(got, expected))
    error = (got - expected).abs_()
    relative = error / expected.abs().add_(bound.scale)
    return torch.stack(_sums(error, relative, relative))


def _careful_sums(got: torch.Tensor, expected: torch.Tensor, bound: Bound) -> torch.Tensor:
    relative = relative_errors(got, expected, bound)
    wrong = relative > bound.share
    within = relative.masked_fill(wrong, 0)
    error = distances(got, expected).nan_to_num_(0, 0)
    sums = _sums(error, relative.nan_to_num_(0, 0), within)
    return torch.stack([one.double() for one in [*sums, wrong.sum()]])


def compare(got: torch.Tensor, expected: torch.Tensor, bound: Bound) -> Errors:
    """Both are flat. Equal bits, which many entries give, take a single pass."""
    count = len(got)
    if count == 0 or _identical(got, expected):
        return Errors(count)
    for sums in [_careful_sums] if is_discrete(got.dtype) else [_quick_sums, _careful_sums]:
        rows = torch.stack([sums(a, b, bound) for _, (a, b) in chunks(got, expected)]).tolist()
        if all(row[1] <= bound.share for row in rows):
            break
    error, relative, error_sum, within, squares, *wrong = zip(*rows, strict=True)
    return Errors(
        count=count,
        wrong=int(sum(wrong[0])) if wrong else 0,
        largest_error=max(error),
        error_sum=sum(error_sum),
        largest=max(relative),
        total=math.sqrt(sum(squares) / count),
        typical=sum(within) / count,
    )


def _identical(got: torch.Tensor, expected: torch.Tensor) -> bool:
    pairs = (parts for _, parts in chunks(got, expected))
    return got.dtype == expected.dtype and all(bits(a).equal(bits(b)) for a, b in pairs)


def wrong_places(got: torch.Tensor, expected: torch.Tensor, bound: Bound) -> torch.Tensor:
    found = [
        (relative_errors(ours, theirs, bound) > bound.share).nonzero().flatten() + start
        for start, (ours, theirs) in chunks(got, expected)
    ]
    return torch.cat(found) if found else torch.empty(0, dtype=torch.int64, device=got.device)


def count_not_close(got: torch.Tensor, plain: torch.Tensor) -> int:
    """By the contest's torch.allclose(reference, output, rtol=1e-3)."""
    dtype = _working_dtype(got, plain)
    return int(
        sum(
            (~torch.isclose(theirs.to(dtype), ours.to(dtype), rtol=1e-3)).sum()
            for _, (ours, theirs) in chunks(got, plain)
        )
    )
