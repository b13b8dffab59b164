"""Constructs an entry with the reference's weights.

Most entries get them by being built from the same random state. One whose weights differ may have
its own initialisation, and need the reference's; or it may have folded or transposed the right
ones, which copying would undo. Each reading is tried on an instance of its own, since an entry may
cache its weights in its first call, and the one nearest to the reference's output is kept.
"""

import contextlib
import math
from dataclasses import dataclass, replace
from typing import Any

import torch

from ..handover import Handover
from ..problem import Problem
from ..source import seed_everything
from ..state import Snapshot, attributes, named_tensors
from ..tensors import copy_with_strides, map_tensors, outputs_in
from .construction import Gift, Slot, construct_with, give_the_rest, survey
from .pairing import Pair, pairings, weights_for
from .weight_gradients import weights_to_differentiate

Instance = tuple[Any, Snapshot]
_SAMPLED = 2**16
# A reading whose output is this near the reference's, as a share of its size, ends the search.
_NEAR_ENOUGH = 1e-5


@dataclass
class _Reading:
    pairs: list[Pair]
    copies: bool  # whether the weights that differ are replaced by the reference's


def _readings(pairs: list[Pair], handover: Handover) -> list[_Reading]:
    """Those that replace weights. A square matrix may be meant either way round."""
    weights = weights_for(pairs, handover.weights)
    differing = {pair for pair in pairs if not pair.agrees(weights[pair.weight])}
    turned = [
        replace(pair, transposed=True) if pair in differing and _is_square(pair.slot) else pair
        for pair in pairs
    ]
    options = [pairs] if turned == pairs else [pairs, turned]
    return [_Reading(one, copies=True) for one in options] if differing else []


def _is_square(slot: Slot) -> bool:
    return slot.start.ndim == 2 and slot.start.shape[0] == slot.start.shape[1] > 1


def _state_of(model: torch.nn.Module, pairs: list[Pair], handover: Handover) -> Snapshot:
    """Only what stands for the reference's state is reset, so that the entry keeps its caches. If
    that cannot be told, everything but its parameters is."""
    if not handover.state:
        return Snapshot(model, [])
    own = {name: value for name, _, _, value in attributes(model)}
    renamed = {pair.weight: pair.slot.name for pair in pairs if pair.slot.kept}
    names = [renamed.get(name, name) for name in handover.state]
    if handover.state_matters and not own.keys() >= set(names):
        names += [name for name, value in own.items() if not isinstance(value, torch.nn.Parameter)]
    return Snapshot(model, names)


class Instances:
    def __init__(self, problem: Problem, model_class: type) -> None:
        self.problem, self._class = problem, model_class
        self._pairings: list[list[Pair]] = []
        self._reading = _Reading([], copies=False)
        self._usual: Instance | None = None

    def for_case(self, handover: Handover) -> Instance:
        if self._usual is None:
            starts = [replace(weight, value=weight.start) for weight in handover.weights]
            self._usual = self._first(replace(handover, weights=starts))
        if not any(weight.moved for weight in handover.weights):
            return self._usual
        others = [pairs for pairs in self._pairings if pairs != self._reading.pairs]
        readings = [self._reading, *(replace(self._reading, pairs=pairs) for pairs in others)]
        return self._nearest(readings, handover)[0]

    def _construct(self) -> Any:
        return self.problem.construct(self._class)

    def _first(self, handover: Handover) -> Instance:
        model, slots = survey(self._construct)
        backward = self.problem.spec.backward
        if backward:  # only a tensor that the entry keeps has a gradient
            slots = [slot for slot in slots if slot.kept]
        self._pairings = pairings(slots, handover.weights)
        readings = [one for pairs in self._pairings for one in _readings(pairs, handover)]
        # With nothing to copy, two pairings differ only in whose gradient is whose.
        own = [_Reading(pairs, copies=False) for pairs in self._pairings[: None if backward else 1]]
        instance, self._reading = self._nearest([*own, *readings], handover, model)
        return instance

    def _build(self, reading: _Reading, handover: Handover) -> Any:
        weights = weights_for(reading.pairs, handover.weights)
        gifts: list[Gift] = []
        folded: list[Gift] = []  # the entry changes these in place, so they are no use afterwards
        for pair in reading.pairs:
            weight = weights[pair.weight]
            agrees = pair.agrees(weight)
            if reading.copies and not agrees:
                gifts.append(Gift(pair.slot, pair.slot.start, pair.fit(weight.value)))
            elif weight.moved:
                gift = Gift(pair.slot, pair.fit(weight.start), pair.fit(weight.value))
                (gifts if agrees else folded).append(gift)
        try:
            model, taken = construct_with(self._construct, gifts + folded)
        except Exception:  # it constructed unwatched, so the watching is to blame
            model, taken = self._construct(), set()
        give_the_rest(model, gifts, taken)
        return model

    def _nearest(
        self, readings: list[_Reading], handover: Handover, first: Any = None
    ) -> tuple[Instance, _Reading]:
        """`first` is a model that has been built by the first reading already."""
        wanted = self._reference_outputs(handover) if len(readings) > 1 else []
        best: tuple[float, Instance, _Reading] | None = None
        for reading in readings:
            model = self._build(reading, handover) if first is None else first
            first = None
            if self.problem.spec.backward:
                model.differentiated = weights_to_differentiate(model, reading.pairs, handover)
            state = _state_of(model, reading.pairs, handover)
            distance = math.inf
            with contextlib.suppress(Exception):  # the checked calls will report it
                distance = _distance(self._outputs(model), wanted) if wanted else 0
            if best is None or distance < best[0]:
                best = distance, (model, state), reading
            if distance <= _NEAR_ENOUGH:
                break
        assert best is not None
        return best[1], best[2]

    def _reference_outputs(self, handover: Handover) -> list[torch.Tensor]:
        reference = self.problem.reference()
        tensors = named_tensors(reference)
        for weight in handover.weights:
            if weight.name in tensors:
                tensors[weight.name].detach().copy_(weight.value)
        return self._outputs(reference)

    def _outputs(self, model: Any) -> list[torch.Tensor]:
        """A sample of each output, on inputs that no checked call will have."""
        seed, device = self.problem.model_seed, self.problem.device
        arguments = map_tensors(
            lambda one: (
                copy_with_strides(one.detach()).to(device).requires_grad_(one.requires_grad)
            ),
            self.problem.get_inputs(seed),
        )
        seed_everything(seed, device)
        outputs = [one.detach().flatten() for one in outputs_in(model(*arguments), device)]
        return [one[:: len(one) // _SAMPLED | 1].to(torch.complex128) for one in outputs]


def _distance(got: list[torch.Tensor], wanted: list[torch.Tensor]) -> float:
    total = 0.0
    for ours, theirs in zip(got, wanted, strict=True):
        usable = theirs.isfinite()
        gap = (ours - theirs)[usable].abs().nan_to_num(math.inf).sum()
        total += float(gap / theirs[usable].abs().sum().clamp(min=1e-300))
    return total
