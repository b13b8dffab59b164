"""Decides on an answer that is not simply near the reference's.

The answer is held against float64. Honest runs on these very inputs then show how far rounding can
move each element that is still off: an ill-conditioned one gets a bound of its own, and one behind
a close decision may take the value that the other decision gives. Nothing else is excused.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import torch

from .comparison import Bound, Errors, bits, compare, elements, pick, relative_errors, wrong_places
from .decisions import NudgedSelections, NudgedSteps, Operands, repeats
from .operators import Hook, is_discrete
from .perturbed import BOLDER_FROM, BOLDNESS, ROUGHER_FROM
from .rearranging import MOST_SORTED, SortedRows
from .reference import Answer, Call, Reference
from .tolerance import ENOUGH_VALUES, Tolerance
from .trace import Trace

# Perturbed runs, by number. The first two rounds may widen the whole tolerance. The later ones are
# rougher, and speak only for the elements that are still off.
_FIRST_RUNS, _SECOND_RUNS = range(2), range(2, ROUGHER_FROM)
_LATER_RUNS = (range(ROUGHER_FROM, 8), range(8, BOLDER_FROM))
# Only where operands are narrowed. They count for their share of what they move.
_BOLD_RUNS = (range(BOLDER_FROM, 24), range(24, 40))
_MOST_NUDGED_RUNS = 128
_TELLING_NUDGED_RUNS = 4  # an element that none of these moves is behind no close decision
# Among many ties, an entry that takes other members drops as many of the chosen, which soon move.
_UNTOUCHED_RATIO = 4
# An element may be off by this many times the most that an honest run moved it.
_SPREAD_HEADROOM = 4
# More honest runs will not explain an error this many times its limit.
_HOPELESS_ELEMENT, _HOPELESS_TOTAL = 64, 4
# Where the reference can jump, a larger relative move is a jump and no sign of ill conditioning.
_LEAST_JUMP = 0.05
_MOST_SUSPECTS = 2**25
# Where a step is only a few roundings wide, every element is near a boundary. Honest runs then flip
# at least this share, and an entry may flip twice as many as they do, or a third of all.
_COARSE_FLIPS, _FLIP_HEADROOM, _FLIPS_ALWAYS_ALLOWED = 0.01, 2, 1 / 3


@dataclass
class Finding:
    """On one output."""

    got: torch.Tensor
    expected: torch.Tensor
    tolerance: Tolerance
    bound: Bound
    errors: Errors

    @staticmethod
    def of(got: torch.Tensor, expected: torch.Tensor, tolerance: Tolerance) -> "Finding":
        bound = tolerance.bound_on(elements(expected))
        errors = compare(elements(got), elements(expected), bound)
        return Finding(got, expected, tolerance, bound, errors)

    @property
    def passes(self) -> bool:
        return self.tolerance.passes(self.errors)


class _Suspects:
    """The elements of one output that are beyond the bound, and what other runs gave for them."""

    def __init__(self, finding: Finding, trace: Trace, place_axis: int | None) -> None:
        self._shape, self._bound = finding.got.shape, finding.bound
        got, expected = elements(finding.got), elements(finding.expected)
        few = 0 < finding.errors.wrong <= _MOST_SUSPECTS
        few = few and not _names_a_place_twice(finding, place_axis)
        self._places = wrong_places(got, expected, self._bound) if few else got.new_empty(0).long()
        self._got, self._true = pick(got, self._places), pick(expected, self._places)
        self._error = (self._got.double() - self._true.double()).abs().nan_to_num(torch.inf)
        self._spread = torch.zeros_like(self._error)
        self._lowest, self._highest = self._true.double(), self._true.double()
        self._matched = torch.zeros_like(self._error, dtype=torch.bool)
        self._touched = self._matched.clone()
        self._truth, self._sorted_rows = finding.expected, []
        if few and trace.selects:
            self._sorted_rows = [
                SortedRows(self._truth, length, self._bound, not trace.has_arithmetic)
                for length in {len(got), *self._shape[-1:]}
                if length <= MOST_SORTED
            ]

    def _see(self, run: torch.Tensor) -> torch.Tensor | None:
        if run.shape != self._shape:
            return None
        for rows in self._sorted_rows:
            rows.see(run)
        values = pick(elements(run), self._places)
        self._matched |= relative_errors(self._got, values, self._bound) <= self._bound.share
        self._touched |= relative_errors(values, self._true, self._bound) > self._bound.share / 4
        return values.double()

    def see_perturbed(self, run: torch.Tensor, jumps: bool, boldness: int) -> None:
        if (values := self._see(run)) is None or is_discrete(self._got.dtype):
            return
        true = self._true.double()
        # Where the reference's own precision overflows, so may the entry's, in its own way.
        self._matched |= true.isfinite() & ~values.isfinite() & ~self._got.isfinite()
        moved = (values - true).abs().nan_to_num_(0, 0)
        if jumps:
            moved *= moved < _LEAST_JUMP * (true.abs() + self._bound.scale)
        self._spread = torch.maximum(self._spread, moved / boldness)

    def see_nudged(self, run: torch.Tensor, steps: bool) -> None:
        """A sum of many roundings can land anywhere in a range. A choice has only its options."""
        if (values := self._see(run)) is not None and steps:
            self._lowest, self._highest = self._lowest.fmin(values), self._highest.fmax(values)

    def _open(self) -> torch.Tensor:
        width, got = self._highest - self._lowest, self._got.double()
        in_range = (got - (self._lowest + width / 2)).abs() < width
        reach = self._bound.share * (self._true.double().abs() + self._bound.scale)
        near = (self._spread > 0) & (self._error <= reach + _SPREAD_HEADROOM * self._spread)
        return ~(self._matched | in_range | near)

    def any_open(self) -> bool:
        return bool(self._open().any())

    def untouched_beyond(self, ratio: int) -> bool:
        """Whether more are open and unmoved than so many for each that a run has moved."""
        return bool((self._open() & ~self._touched).sum() > ratio * self._touched.sum())

    def any_hopeless(self) -> bool:
        reach = self._bound.share * (self._true.double().abs() + self._bound.scale) + self._spread
        return bool((self._open() & ~(self._error < _HOPELESS_ELEMENT * reach)).any())

    def _taking(self, expected: torch.Tensor, chosen: torch.Tensor) -> torch.Tensor:
        """With the entry's values for the chosen suspects."""
        expected = expected.clone() if chosen.any() else expected
        values = pick(self._got, chosen).to(self._true.dtype)
        bits(elements(expected))[self._places[chosen]] = bits(values)
        return expected

    def excuse(self, finding: Finding) -> Finding:
        """The finding once the explained elements are expected to be what they are. It keeps its
        bound: those values could shrink the scale, and put an element beyond it that was not."""
        expected = self._taking(finding.expected, ~self._open())
        errors = compare(elements(finding.got), elements(expected), finding.bound)
        return replace(finding, expected=expected, errors=errors)

    def fit_together(self) -> bool:
        """Whether the elements that various runs explain could come from one order of the ties."""
        return all(
            rows.could_be(self._taking(self._truth, self._matched)) for rows in self._sorted_rows
        )


def _names_a_place_twice(finding: Finding, place_axis: int | None) -> bool:
    """Each of two tied values may come first, but not both times. Where the axis of the places is
    not known, it takes many rows without a repeat to show it."""
    got, expected = finding.got, finding.expected
    if got.dtype not in (torch.int32, torch.int64) or finding.errors.wrong == 0:
        return False
    if place_axis is not None:
        return bool(repeats(got.movedim(place_axis, -1)).any())
    return any(
        not repeats(expected.movedim(axis, -1)).any() and bool(repeats(got.movedim(axis, -1)).any())
        for axis in range(got.ndim)
        if got.shape[axis] > 1 and got.numel() // got.shape[axis] >= 8
    )


def _flips_too_many(finding: Finding, runs: list[torch.Tensor]) -> bool:
    """As truncating does in place of rounding, though each flip alone could be excused."""
    errors, got = finding.errors, finding.got
    by_one_step = is_discrete(got.dtype) and (got.itemsize == 1 or errors.largest_error <= 1)
    if not by_one_step or errors.count < ENOUGH_VALUES:
        return False
    if errors.wrong <= _FLIPS_ALWAYS_ALLOWED * errors.count:
        return False
    alike = [elements(run) for run in runs if run.shape == got.shape]
    true = elements(finding.expected)
    honest = max((compare(run, true, finding.bound).wrong for run in alike), default=0)
    return honest >= _COARSE_FLIPS * errors.count and errors.wrong > _FLIP_HEADROOM * honest


def _is_mostly_wrong(finding: Finding) -> bool:
    """The later runs look for the rare elements that rounding moves far."""
    return finding.errors.wrong > max(finding.errors.count / 2, ENOUGH_VALUES)


def _show(suspects: list[_Suspects], run: Answer, jumps: bool, boldness: int = 1) -> None:
    for ours, output in zip(suspects, run, strict=True):
        ours.see_perturbed(output, jumps, boldness)


class SecondLook:
    def __init__(self, reference: Reference, call: Call, got: Answer, in_float64: bool) -> None:
        self._reference, self._call, self._got, self._in_float64 = reference, call, got, in_float64
        self._operands: Operands | None = None

    def unnudged_run(self) -> Answer | None:
        return self._reference.nudged(self._call, lambda hook: hook, self._in_float64)

    def nudged_runs(self, run: int) -> list[tuple[Answer, bool]]:
        """Answers with close decisions taken otherwise, and whether those were steps."""
        reference, trace = self._reference, self._reference.trace
        if self._operands is None:
            self._operands = Operands(reference.permits.dropped_bits)
            reference.plain(self._call, self._operands)
        hooks: list[tuple[bool, bool, Callable[[Hook], Hook]]] = [
            (trace.steps, True, partial(NudgedSteps, operands=self._operands, run=run)),
            (
                trace.selects,
                False,
                partial(NudgedSelections, operands=self._operands, run=run, returned=self._got),
            ),
        ]
        return [
            (answer, steps)
            for needed, steps, hook in hooks
            if needed and (answer := reference.nudged(self._call, hook, self._in_float64))
        ]

    def findings(self, plain: Answer, truth: Answer, tolerances: list[Tolerance]) -> list[Finding]:
        found = list(map(Finding.of, self._got, truth, tolerances))
        if all(one.passes for one in found):
            return found
        trace, jumps = self._reference.trace, self._reference.trace.jumps
        runs = [plain, *self._reference.perturbed_throughout(self._call, _FIRST_RUNS)]
        found = self._widened(found, runs, truth)
        for index, one in enumerate(found if trace.steps and not trace.selects else []):
            if _flips_too_many(one, [run[index] for run in runs]):
                return found
        unexcused = found
        suspects = [_Suspects(one, trace, trace.place_axes.get(i)) for i, one in enumerate(found)]
        for run in runs:
            _show(suspects, run, jumps)
        self._nudge(suspects)
        narrows = trace.may_use_tf32 or self._reference.permits.dropped_bits > 0
        spread_tells = not (jumps or narrows)  # of an element, from the first runs alone
        bold_runs = _BOLD_RUNS if narrows and not jumps else ()
        for numbers in (_SECOND_RUNS, *_LATER_RUNS, *bold_runs, None):
            found = [ours.excuse(one) for ours, one in zip(suspects, found, strict=True)]
            limit = _HOPELESS_TOTAL if numbers is _SECOND_RUNS else 1
            if numbers is None or all(one.passes for one in found):
                break
            if any(one.tolerance.excess(one.errors) > limit for one in found):
                break
            if numbers is not _SECOND_RUNS and any(map(_is_mostly_wrong, found)):
                break
            if spread_tells and any(one.any_hopeless() for one in suspects):
                break
            for run in self._reference.perturbed_throughout(self._call, numbers):
                _show(suspects, run, jumps, BOLDNESS if numbers in bold_runs else 1)
                if numbers is _SECOND_RUNS:
                    found = self._widened(found, [run], truth)
        passes = all(one.passes for one in found)
        return unexcused if passes and not all(one.fit_together() for one in suspects) else found

    def _widened(self, found: list[Finding], runs: list[Answer], truth: Answer) -> list[Finding]:
        """These inputs may be harder than the ones that the tolerance was measured on."""
        jumps = self._reference.trace.jumps
        tolerances = [
            one.tolerance.allowing([elements(run[i]) for run in runs], elements(truth[i]), jumps)
            for i, one in enumerate(found)
        ]
        return list(map(Finding.of, self._got, truth, tolerances))

    def _nudge(self, suspects: list[_Suspects]) -> None:
        trace = self._reference.trace
        for run in range(_MOST_NUDGED_RUNS if trace.steps or trace.selects else 0):
            is_patient = run < _TELLING_NUDGED_RUNS * (
                self._operands.patience if self._operands else 1
            )
            if not any(one.any_open() for one in suspects):
                if not is_patient or all(one.fit_together() for one in suspects):
                    return
            elif run >= _TELLING_NUDGED_RUNS and any(
                one.untouched_beyond(_UNTOUCHED_RATIO if is_patient else 0) for one in suspects
            ):
                return
            for answer, steps in self.nudged_runs(run):
                for ours, output in zip(suspects, answer, strict=True):
                    ours.see_nudged(output, steps)
