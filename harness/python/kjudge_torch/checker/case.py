"""One case of a reference: its inputs, what it has learnt of the reference, and its check."""

import copy
from dataclasses import dataclass, field, replace
from typing import Any

import torch

from ..errors import KnownError
from ..problem import Problem
from ..tensors import Json
from . import inputs, report
from .comparison import chunks, count_not_close, elements
from .custom_check import CustomCheck
from .permits import Permits
from .pieces import Pieces
from .platform_rule import platform_reason
from .reference import Answer, Call, NoFloat64, Reference
from .second_look import Finding, SecondLook
from .tolerance import Tolerance
from .truth import exact_answer
from .variants import DECLARED, NON_FINITE, Character, Variation

_NUDGED_RUNS_FOR_A_SHAPE = 32


def unfit(variant: str, how: str) -> KnownError:
    """A reference need not take the inputs that the judge made up."""
    if variant == DECLARED:
        return KnownError("problem", f"the problem is at fault: its reference {how}")
    return KnownError("skip", f"on these inputs the reference {how}")


def _shapes(answer: Answer) -> list[torch.Size]:
    return [one.shape for one in answer]


@dataclass
class Case:
    problem: Problem
    reference: Reference
    variation: Variation
    characters: list[Character]
    names: list[str] = field(default_factory=list)  # of the answer's tensors
    tolerances: list[Tolerance] = field(default_factory=list)
    unpermitted: list[Tolerance] = field(default_factory=list)  # without the problem's leeway
    pieces: Pieces = field(default_factory=Pieces)
    summed: Pieces | None = None  # for a loss, which only its float64 pass takes in pieces
    custom: CustomCheck | None = None
    shapes_vary: bool = False
    moved: set[str] = field(default_factory=set)  # the weights that are off their starting values
    no_float64: str = ""  # why the plain answer is taken as right
    compiled: Any = None  # the model as a baseline, under --baseline compile

    def draw(self, seed: int, places: list[torch.Tensor] | None = None) -> tuple[Answer, str]:
        return inputs.draw(self.problem, seed, self.variation, self.characters, places)

    def truth(self, call: Call, plain: Answer) -> Answer:
        if self.reference.trace.has_floats and not self.no_float64:
            try:
                return exact_answer(self.reference, call, plain, self.summed)
            except NoFloat64 as error:
                self.no_float64 = str(error)
        return plain

    def float64_warning(self) -> str:
        cause = f"the reference does not run in float64 ({self.no_float64})"
        return f"{cause}, so its own output is taken as right"

    def compared(self) -> range:
        """check_outputs takes the place of comparing the outputs, but not the written inputs."""
        outputs = len(self.names) - len(self.reference.written_in_answer)
        return range(outputs if self.custom else 0, len(self.names))

    def check(self, call: Call, got: Answer, poison: int, is_first: bool) -> Json:
        """The platform's own rule is asked of the first answer and of a wrong one, unless it is
        the one that decides."""
        got = got[: len(self.names)]  # without the written inputs, if those do not count
        plain, rule = self.reference.plain(call), self.problem.definition.platform_rule
        if rule is None or self.variation.variant != DECLARED or _shapes(plain) != _shapes(got):
            return self._compare(call, got, plain, poison, is_first)
        decides = self.problem.spec.platform_decides
        reply: Json = {"tally": report.tally([], 0)}
        if not decides:
            reply = self._compare(call, got, plain, poison, is_first)
        if decides or is_first or "wrong" in reply or "reason" in reply:
            reason = platform_reason(rule, call, got, plain)
            if reason is not None and not (decides or "wrong" in reply or "reason" in reply):
                reply = self._without_leeway()._compare(call, got, plain, poison, is_first)
            reply["platform_passes"] = reason is None
            if decides and reason is not None:
                reply["reason"] = f"by the platform's rule, {reason}"
        return reply

    def _without_leeway(self) -> "Case":
        """The leeway comes from the platform's rule, so an answer that this refuses has none."""
        narrows = self.reference.permits.dropped_bits > 0
        tolerances = [
            replace(own, scale=wide.scale) if narrows or own.least < wide.least else wide
            for own, wide in zip(self.unpermitted, self.tolerances, strict=True)
        ]
        reference = copy.copy(self.reference)
        reference.permits = Permits()
        return replace(self, reference=reference, tolerances=tolerances)

    def _compare(self, call: Call, got: Answer, plain: Answer, poison: int, is_first: bool) -> Json:
        """The plain answer is within the bound of the exact one, and far cheaper. So float64 is
        needed only for an answer that is not within the bound of the plain one."""
        if len(plain) != len(got) or (_shapes(plain) != _shapes(got) and not self.shapes_vary):
            raise unfit(self.variation.variant, "changes the shapes of its outputs with the seed")
        if self.custom is not None:
            if (reason := self.custom.reason(call, got)) is not None:
                if (own := self.custom.reason(call, plain)) is not None:
                    raise unfit(self.variation.variant, f"fails its own check_outputs: {own}")
                return {"tally": report.tally([], 0), "reason": f"check_outputs: {reason}"}
            got = plain[: self.compared().start] + got[self.compared().start :]
        if _shapes(plain) != _shapes(got):
            return self._check_other_shapes(call, got, plain)
        findings = list(map(Finding.of, got, plain, self.tolerances))
        flats = zip(map(elements, got), map(elements, plain), strict=True)
        not_close = sum(count_not_close(*pair) for pair in flats) if is_first else 0
        if not all(one.passes for one in findings):
            findings = self._look_again(call, got, plain)
            self.reference.release_memory()
        reply: Json = {"tally": report.tally(findings, not_close)}
        for name, finding in zip(self.names, findings, strict=True):
            if finding.errors.wrong:
                return reply | {
                    "wrong": report.wrong_elements(name, finding, poison) | self._note()
                }
            if not finding.passes:
                return reply | {"reason": report.too_far_in_total(name, finding)}
            if self.variation.variant == NON_FINITE and _has_poison(finding.got, poison):
                return reply | {"reason": f"{name} has elements that were never written"}
        return reply

    def _note(self) -> Json:
        if self.reference.trace.random_dtypes:
            return {"note": "the reference draws random numbers, and an entry must draw the same"}
        return {}

    def _look_again(self, call: Call, got: Answer, plain: Answer) -> list[Finding]:
        """A piece at a time. The findings are on the whole answer."""
        expected = [one.clone() for one in plain] if self.pieces.batched else plain
        for rows in self.pieces:
            piece = self.pieces.of_call(call, rows)
            ours, theirs = (self.pieces.of_answer(one, rows) for one in (got, expected))
            if self.pieces.batched and all(
                one.passes for one in map(Finding.of, ours, theirs, self.tolerances)
            ):
                continue
            truth = self.truth(piece, theirs)
            look = SecondLook(self.reference, piece, ours, not self.no_float64)
            findings = look.findings(theirs, truth, self.tolerances)
            if not self.pieces.batched:
                return findings
            for place, one in zip(theirs, findings, strict=True):
                place.copy_(one.got if one.passes else one.expected)
            if not all(one.passes for one in findings):
                return list(map(_on_the_whole, findings, got, expected))
        return list(map(Finding.of, got, got, self.tolerances))

    def _check_other_shapes(self, call: Call, got: Answer, plain: Answer) -> Json:
        """A close decision may have kept or dropped an element."""
        look = SecondLook(self.reference, call, got, not self.no_float64)
        others = [look.unnudged_run()]
        for run in range(_NUDGED_RUNS_FOR_A_SHAPE):
            for other in others:
                if other is not None and _shapes(other) == _shapes(got):
                    findings = list(map(Finding.of, got, other, self.tolerances))
                    if all(one.passes for one in findings):
                        return {"tally": report.tally(findings, 0)}
            others = [answer for answer, _ in look.nudged_runs(run)]
            if run == 1 and not others:
                break
        index = next(i for i, one in enumerate(got) if one.shape != plain[i].shape)
        reason = report.wrong_shape(self.names[index], got[index], plain[index])
        return {"tally": report.tally([], 0), "reason": reason}


def _on_the_whole(piece: Finding, got: torch.Tensor, expected: torch.Tensor) -> Finding:
    """So that the report counts and places the wrong elements in the whole output."""
    whole = Finding.of(got, got if piece.passes else expected, piece.tolerance)
    if piece.passes or (piece.errors.wrong and whole.errors.wrong):
        return whole
    return piece


def _has_poison(got: torch.Tensor, poison: int) -> bool:
    """One of the poisons is a NaN, which must not pass for a NaN that the entry wrote."""
    flat = elements(got)
    return (
        flat.is_floating_point()
        and flat.itemsize >= 4
        and any(
            bool((report.unwritten(part, poison) & part.isnan()).any())
            for _, (part,) in chunks(flat)
        )
    )
