"""Finds an answer that repeats one of several tied items and loses another.

Each of its elements is what some order of the ties gives, and so looks excusable alone. But where
the ties decide nothing but an order, every order holds the same values.
"""

from dataclasses import replace
from functools import cached_property

import torch

from .comparison import Bound, bits, compare, elements
from .operators import is_discrete
from .trace import Trace

# In float64, a value's place changes it by no more than this.
_SAME_SHARE = 1e-9
# The bound may yet be widened by further honest runs.
_HEADROOM = 2


def _ascending(tensor: torch.Tensor) -> torch.Tensor:
    flat = elements(tensor)
    return (bits(flat) if is_discrete(flat.dtype) else flat).sort().values


class Rearranging:
    """Whether the nudged runs have moved one output's values about, and changed none."""

    def __init__(self, truth: torch.Tensor, trace: Trace) -> None:
        self._truth = truth
        self._keeps_values, self._moves_values = not trace.steps, False

    @cached_property
    def _values(self) -> torch.Tensor:
        return _ascending(self._truth)

    def see(self, run: torch.Tensor) -> None:
        self._keeps_values &= run.shape == self._truth.shape
        bound = Bound(0 if is_discrete(run.dtype) else _SAME_SHARE, _SAME_SHARE)
        if self._keeps_values and compare(elements(run), elements(self._truth), bound).wrong:
            self._moves_values = True
            self._keeps_values = not compare(_ascending(run), self._values, bound).wrong

    @property
    def only_moves(self) -> bool:
        return self._keeps_values and self._moves_values

    def loses_values(self, got: torch.Tensor, bound: Bound) -> bool:
        if not self.only_moves:
            return False
        bound = replace(bound, share=_HEADROOM * bound.share)
        return compare(_ascending(got), self._values, bound).wrong > 0
