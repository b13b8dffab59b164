"""Plans the steps that a model with state takes in each reweighted call, so that an entry must
carry its state on as the reference does."""

import copy
import math
from dataclasses import replace

import torch

from ..state import Snapshot, Steps, named_tensors
from ..tensors import is_dense
from . import shortages
from .operators import is_float
from .reference import Call, Reference
from .sampling import sample
from .variants import Character

_USUAL_STEPS = 3
_LONGEST_RING = 64
# A call that makes more elements, or a model that holds more, takes the usual steps.
_MOST_MADE, _MOST_HELD = 2**19, 2**22
_SAMPLED = 4096
_MOST_ZEROS = 0.02


def _may_roll(tensor: torch.Tensor, character: Character) -> bool:
    """Whether its rows mean the same in another order, unlike a triangular or a sorted one's."""
    if not character.varies or character.symmetric or tensor.itemsize == 1 or not is_dense(tensor):
        return False
    rows = tensor.squeeze()
    if rows.ndim == 0 or (sample(tensor, _SAMPLED) == 0).double().mean() > _MOST_ZEROS:
        return False
    column = rows.movedim(0, -1)[(0,) * (rows.ndim - 1)][:_SAMPLED]
    rises = column.real.diff() >= 0
    return rows.ndim > 1 or bool(rises.any() and not rises.all())


def _lap(before: torch.Tensor, after: torch.Tensor) -> int:
    """In how many steps the whole is written, if each writes as much of an axis as this one."""
    changed = before != after
    laps = [1]
    for axis, length in enumerate(changed.shape if changed.any() else ()):
        written = changed.movedim(axis, 0).reshape(length, -1).any(1)
        laps.append(math.ceil(length / int(written.sum())))
    return max(laps)


def _steps_round_a_ring(declared: Reference, calls: list[Call]) -> int:
    """Enough for a cache to wrap, or 0 if it does not. It is tried on the CPU, where a cache that
    overflows cannot break the device's context."""
    trial = Reference(copy.deepcopy(declared.model).cpu(), "cpu")
    usual, other = (replace(one, inputs=[x.cpu() for x in one.inputs]) for one in calls)

    def caches() -> dict[str, torch.Tensor]:
        held = named_tensors(trial.model).items()
        return {name: x.clone() for name, x in held if name in declared.state_names and is_float(x)}

    start = caches()
    trial.invoke(usual)
    after = caches()
    if any(one.is_cuda or one.shape != start[name].shape for name, one in after.items()):
        return 0
    laps = {name: lap for name, one in after.items() if (lap := _lap(start[name], one)) > 1}
    if not laps or max(laps.values()) > _LONGEST_RING:
        return 0
    for _ in range(max(laps.values())):
        trial.invoke(usual)
    full = Snapshot(trial.model, laps)
    trial.invoke(other)
    return max(laps.values()) + 2 if len(full.changed()) == len(laps) else 0


def plan_steps(declared: Reference, calls: list[Call], characters: list[Character]) -> Steps:
    """From two calls on different inputs, and a reference in its starting state."""
    rolled = [
        index
        for index, (one, character) in enumerate(zip(calls[0].inputs, characters, strict=True))
        if index not in declared.written and _may_roll(one, character)
    ]
    count = _USUAL_STEPS
    held = sum(one.numel() for one in named_tensors(declared.model).values())
    if declared.trace.made_count <= _MOST_MADE and held <= _MOST_HELD:
        with shortages.suppress(Exception):  # as when the cache is full
            count = max(count, _steps_round_a_ring(declared, calls))
    return Steps(count, tuple(rolled))
