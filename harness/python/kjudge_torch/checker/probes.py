"""Tries a case's check on answers that take no work, to prove that it can refuse one."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import torch

from .comparison import Bound, bits, compare, elements
from .operators import is_discrete
from .reference import Answer
from .sampling import rounding, sample
from .tolerance import Tolerance

ZEROS = "zeros"
OTHER_ANSWER = "another input's answer"
AN_INPUT = "input "  # and its name
_SPOILED_SHARE = 1 / 8
# Within this share of the rounding errors of the reference's precision, a value is the exact one.
_SHARE_OF_NOISE = 1e-3
_SAMPLED = 1024


@dataclass
class Draw:
    """One calibration call, or the first piece of it."""

    inputs: list[torch.Tensor]
    truth: Answer
    accepts: Callable[[Answer], bool]
    exact: Callable[[], Answer]  # in float64, which `truth` need not be


def _like(values: torch.Tensor, true: torch.Tensor, tolerance: Tolerance) -> torch.Tensor:
    """Flat values as an entry would return them."""
    values = values.to(tolerance.dtype)
    if true.is_complex():
        return torch.view_as_complex(values.view(*true.shape, 2))
    return values.view(true.shape)


def _is_exact(got: torch.Tensor, true: torch.Tensor, tolerance: Tolerance) -> bool:
    """Whether it is the true answer as nearly as its dtype can tell."""
    bound = Bound()
    if not is_discrete(tolerance.dtype):
        share = 2 * rounding(tolerance.dtype)
        scale = tolerance.bound_on(elements(true)).scale
        bound = Bound(share, max(scale, _SHARE_OF_NOISE * tolerance.noise / share))
    return compare(elements(got), elements(true), bound).wrong == 0


def _spoiled(true: torch.Tensor, tolerance: Tolerance, seed: int) -> torch.Tensor:
    """A stretch is zeroed. Where zero is right, it gets a value of the output's usual size."""
    flat = elements(true).to(tolerance.dtype, copy=True)
    length = max(int(len(flat) * _SPOILED_SHARE), 1)
    stretch = flat[seed % (len(flat) - length + 1) :][:length]
    if is_discrete(tolerance.dtype):
        bits(stretch).copy_(stretch.double() == 0)
    else:
        all_noise = tolerance.scale <= _SHARE_OF_NOISE * tolerance.noise
        usual = 1 if all_noise else max(tolerance.scale, torch.finfo(flat.dtype).smallest_normal)
        stretch.copy_((stretch.abs() < usual / 2).to(flat.dtype) * usual)
    return _like(flat, true, tolerance)


class Probes:
    """A probe passes only if it does on every draw: a coarse answer may well come up twice."""

    def __init__(self, names: list[str], input_names: list[str], seed: int) -> None:
        self._names, self._input_names, self._seed = names, input_names, seed
        self._first: Answer | None = None
        self._refused: set[str] = set()
        self._inexact: set[str] = set()
        self._tried: dict[str, None] = {}
        self.dependence = 0.0  # the largest share by which another input changed an output

    def passing(self) -> list[str]:
        return [name for name in self._tried if name not in self._refused]

    def trivially_right(self) -> list[str]:
        return [name for name in self.passing() if name not in self._inexact]

    def finish(self) -> None:
        """Frees the first draw's answer, which may take gigabytes."""
        self._first = None

    def try_on(self, draw: Draw, tolerances: list[Tolerance]) -> None:
        for name, make in self._probes(draw, tolerances):
            self._tried[name] = None
            if name in self._refused:
                continue
            answer = make()
            fits = [one.shape for one in answer] == [one.shape for one in draw.truth]
            if not fits or not draw.accepts(answer):
                self._refused.add(name)
            elif name in self._inexact or not all(map(_is_exact, answer, draw.exact(), tolerances)):
                self._inexact.add(name)
        if self._first is None:
            pairs = zip(draw.truth, tolerances, strict=True)
            self._first = [_like(elements(true), true, tolerance) for true, tolerance in pairs]
        else:
            self.dependence = max([self.dependence, *map(_change, self._first, draw.truth)])

    def _probes(
        self, draw: Draw, tolerances: list[Tolerance]
    ) -> Iterator[tuple[str, Callable[[], Answer]]]:
        outputs = list(zip(draw.truth, tolerances, strict=True))

        def filled(values: list[torch.Tensor]) -> Answer:
            return [
                _like(value.to(true.device).expand(len(elements(true))).contiguous(), true, limits)
                for value, (true, limits) in zip(values, outputs, strict=True)
            ]

        def spoiled(index: int) -> Answer:
            return [
                _spoiled(true, limits, self._seed)
                if i == index
                else _like(elements(true), true, limits)
                for i, (true, limits) in enumerate(outputs)
            ]

        yield ZEROS, lambda: filled([torch.zeros(())] * len(outputs))
        yield "a constant", lambda: filled([_middle(one) for one in self._first or draw.truth])
        for name, given in zip(self._input_names, draw.inputs, strict=True):
            if all(_could_be(given, true, limits) for true, limits in outputs):
                yield AN_INPUT + name, lambda: [given.contiguous()] * len(outputs)  # noqa: B023
        if (first := self._first) is not None:
            yield OTHER_ANSWER, lambda: first
        for index, name in enumerate(self._names):
            if draw.truth[index].numel() > 0:
                yield f"{name} with a stretch spoiled", lambda: spoiled(index)  # noqa: B023


def _could_be(given: torch.Tensor, true: torch.Tensor, tolerance: Tolerance) -> bool:
    same_kind = given.is_complex() == true.is_complex()
    return (
        given.shape == true.shape
        and same_kind
        and elements(given.new_empty(0)).dtype == tolerance.dtype
    )


def _change(first: torch.Tensor, other: torch.Tensor) -> float:
    if first.shape != other.shape or is_discrete(first.dtype):
        return 0
    ours, theirs = (
        sample(elements(one), _SAMPLED).double().nan_to_num(0, 0, 0) for one in (first, other)
    )
    size = float(ours.abs().sum())
    return float((ours - theirs).abs().sum()) / size if size else 0


def _middle(tensor: torch.Tensor) -> torch.Tensor:
    flat = elements(tensor)
    if len(flat) == 0 or is_discrete(flat.dtype):
        return flat[0] if len(flat) else torch.zeros(())
    return sample(flat, _SAMPLED).double().median()
