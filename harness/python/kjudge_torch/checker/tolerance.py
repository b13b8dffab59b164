"""How far an output may be off, from how far honest runs of the reference are."""

import math
from dataclasses import dataclass, replace

import torch

from .comparison import Bound, Errors, compare, relative_errors
from .operators import is_discrete
from .sampling import quantile, rounding, sample, scale_of

_SAMPLED = 2**14
_SAMPLED_IN_A_CHECK = 2**11
# Fewer values say little of an output's scale, as when a sum falls near zero.
ENOUGH_VALUES = 256
# Keeps relative errors finite for an output of zeros, and lets denormals be flushed.
_LEAST_SCALE = 1e-30
# A few ill-conditioned elements must not loosen the bound for all. They get their own later.
_MOST_TIMES_90TH_PERCENTILE = 100
# Where decisions flip, the largest errors are the flips. Rounding stays within this many medians.
_MOST_TIMES_MEDIAN = 24
_LEAST_FLIP = 0.25


def least_share(dtype: torch.dtype, terms: int) -> float:
    """What any honest kernel needs, however exact the reference."""
    if is_discrete(dtype):
        return 0
    if dtype.itemsize == 2:  # summed in float32, and rounded a few times on the way
        return 4 * rounding(dtype)
    # A plain loop's error grows as the root of its length. The cap keeps float16's rounding, which
    # is 8,192 of float32's, outside the bound.
    return min(64 + 8 * math.sqrt(terms), 2048) * rounding(dtype)


@dataclass(frozen=True)
class Tolerance:
    """The limits on one output's relative errors: each element's, their root mean square, and
    their mean."""

    dtype: torch.dtype
    least: float
    share: float
    total: float
    typical: float
    scale: float = 0  # of the outputs seen so far
    noise: float = 0  # the size of the rounding errors; an output of nothing else has this scale

    @staticmethod
    def at_least(dtype: torch.dtype, terms: int, count: int) -> "Tolerance":
        least = least_share(dtype, terms)
        # Over many elements, independent errors average out to well below their largest.
        total = least * min(
            1, (1 / 4 if dtype.itemsize == 2 else 1 / 2) + 2 / math.sqrt(count or 1)
        )
        return Tolerance(dtype, least, least, total, total)

    def permitting(self, share: float) -> "Tolerance":
        """For a problem that allows errors of this size, whatever its dtypes."""
        if is_discrete(self.dtype) or share <= self.least:
            return self
        return replace(self, least=share, share=share, total=share / 2, typical=share / 2)

    def seeing(self, expected: torch.Tensor) -> "Tolerance":
        if is_discrete(self.dtype):
            return self
        return replace(self, scale=max(self.scale, scale_of(sample(expected, _SAMPLED)).size))

    def bound_on(self, expected: torch.Tensor) -> Bound:
        """The scale follows each call's output, since get_inputs may draw its own."""
        if is_discrete(self.dtype):
            return Bound()
        found = scale_of(sample(expected, _SAMPLED_IN_A_CHECK))
        scale = found.size if found.count >= ENOUGH_VALUES else max(found.size, self.scale)
        smallest = max(torch.finfo(self.dtype).smallest_normal, _LEAST_SCALE)
        return Bound(self.share, max(scale, self.noise, smallest))

    def allowing(self, runs: list[torch.Tensor], truth: torch.Tensor, jumps: bool) -> "Tolerance":
        """Wide enough for what errs like these honest runs, with room to spare."""
        runs = [run for run in runs if run.shape == truth.shape]
        if is_discrete(self.dtype) or len(truth) == 0 or not runs:
            return self
        true_sample = sample(truth, _SAMPLED).double()
        samples = [sample(run, _SAMPLED).double() for run in runs]
        errors = [(one - true_sample).abs().nan_to_num_(0, 0) for one in samples]
        wider = replace(self, noise=max(self.noise, *(quantile(one, 0.25) for one in errors)))
        bound = wider.bound_on(truth)
        for run, run_sample in zip(runs, samples, strict=True):
            cap = _cap(relative_errors(run_sample, true_sample, bound), true_sample, jumps)
            wider = wider._covering(
                compare(run, truth, replace(bound, share=max(cap, self.least))), cap
            )
        return wider

    def _covering(self, own: Errors, cap: float) -> "Tolerance":
        """The fewer the elements, the more one run differs from the next."""
        share = min((3 + 5 / own.count**0.25) * own.largest, cap)
        headroom = 2 + 6 / math.sqrt(own.count)
        return replace(
            self,
            share=max(self.share, share),
            total=max(self.total, headroom * own.total),
            typical=max(self.typical, headroom * own.typical),
        )

    def excess(self, errors: Errors) -> float:
        """The total or the typical error as a multiple of its limit, whichever is more."""
        return max(errors.total / self.total, errors.typical / self.typical) if self.total else 0

    def passes(self, errors: Errors) -> bool:
        return errors.wrong == 0 and self.excess(errors) <= 1


def _cap(relative: torch.Tensor, truth: torch.Tensor, jumps: bool) -> float:
    """The most that one run may make of the share."""
    errors = relative[(relative > 0) & relative.isfinite()]
    if not jumps:
        return _MOST_TIMES_90TH_PERCENTILE * quantile(errors, 0.9)
    errors = errors[errors < _LEAST_FLIP]
    only_flips = len(errors) < 0.05 * int(truth.count_nonzero())  # the other values are exact
    return 0 if only_flips else _MOST_TIMES_MEDIAN * quantile(errors, 0.5)


def longest_sum(inputs: list[torch.Tensor], model: torch.nn.Module, output: torch.Tensor) -> int:
    """The most terms that a sum may have, by the shapes: a reduction's, a product's, or all of one
    sample's, as in a normalisation."""
    terms = [one[0].numel() for one in model.parameters() if one.ndim > 1 and len(one)]
    for one in inputs:
        samples = one.shape[0] if one.ndim else 1
        terms += [*one.shape, one.numel() // max(min(samples, output.numel()), 1)]
    return max(terms, default=1)
