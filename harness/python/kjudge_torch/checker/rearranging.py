"""Finds an answer that no one order of the ties gives, as when it repeats a tied item, loses one,
or takes them all.

Each of its elements is what some order gives, and so is excusable alone. But the values that a row
or a whole output holds, wherever they stand, differ little between orders.
"""

import math

import torch

from .comparison import Bound, bits, distances, elements, relative_errors
from .operators import is_discrete

# As multiples of the bound, and of the most that an honest run has changed the sorted values.
_BOUND_HEADROOM, _DRIFT_HEADROOM = 2, 4
# Values also coincide by chance: this many standard deviations more often, and so many times more.
_REPEAT_DEVIATIONS, _CHANCE_REPEATS = 4, 2
MOST_SORTED = 2**25  # of a larger output, only the first rows count


class SortedRows:
    """An output in rows of one length, each sorted, and how far honest runs differ from that."""

    def __init__(self, truth: torch.Tensor, length: int, bound: Bound, is_copied: bool) -> None:
        """`is_copied` if the reference only moves values, so that an entry's are exact."""
        self._length, self._bound, self._is_copied = length, bound, is_copied
        self._true = self._sorted(truth)
        self._drift = self._distances(self._true)
        self._repeats = self._repeats_in(self._true)

    def _sorted(self, tensor: torch.Tensor) -> torch.Tensor:
        flat = elements(tensor)
        flat = bits(flat) if is_discrete(flat.dtype) else flat
        return flat.view(-1, self._length)[: MOST_SORTED // self._length].sort().values

    def _distances(self, rows: torch.Tensor) -> torch.Tensor:
        if not rows.is_floating_point():  # an index of 0 is no smaller than any other
            return distances(rows, self._true).amax(1)
        return relative_errors(rows, self._true, self._bound).amax(1)

    def _repeats_in(self, rows: torch.Tensor) -> int:
        """Computed values count as coarsely as an entry may have them. A fill does not count."""
        if rows.is_floating_point() and not self._is_copied:
            rows = rows.bfloat16()
        later = rows[:, 1:]
        return int(((later == rows[:, :-1]) & (later != 0) & later.isfinite()).sum())

    def see(self, run: torch.Tensor) -> None:
        rows = self._sorted(run)
        self._drift = torch.maximum(self._drift, self._distances(rows))
        self._repeats = max(self._repeats, self._repeats_in(rows))

    def could_be(self, answer: torch.Tensor) -> bool:
        rows = self._sorted(answer)
        chance = _REPEAT_DEVIATIONS * math.sqrt(self._repeats) + _CHANCE_REPEATS
        if self._repeats_in(rows) > self._repeats + chance:
            return False
        reach = _BOUND_HEADROOM * self._bound.share + _DRIFT_HEADROOM * self._drift
        return bool((self._distances(rows) <= reach).all())
