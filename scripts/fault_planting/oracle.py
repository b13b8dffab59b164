"""Whether a fault changes a reference's answer in float64. It shares no decision with the judge."""

import copy
from typing import Any

import torch
from kjudge_torch.problem import Problem
from kjudge_torch.source import seed_everything
from kjudge_torch.tensors import map_tensors, outputs_in

from .faults import Fault, Planted

# Smaller differences, as a share of the answer and in absolute terms, are float64's own rounding.
_RELATIVE, _ABSOLUTE = 1e-9, 1e-12


def _double(tensor: torch.Tensor) -> torch.Tensor:
    return tensor.double() if tensor.is_floating_point() else tensor


def _signed(tensor: torch.Tensor) -> torch.Tensor:
    is_data = tensor.is_floating_point() and not tensor.equal(tensor.round())
    return torch.randn_like(tensor) * (tensor != 0) if is_data else tensor


class Oracle:
    """It tries the declared inputs, and normal ones with every parameter moved, so that a fault
    which the declared problem hides still counts."""

    def __init__(self, problem: Problem) -> None:
        model = problem.reference().double()
        for layer in model.modules():
            held = {key: one for key, one in vars(layer).items() if isinstance(one, torch.Tensor)}
            vars(layer).update(map_tensors(_double, held))
        moved = copy.deepcopy(model)
        for weight in moved.parameters():
            weight.detach().add_(torch.randn_like(weight) * 0.2 * (weight.abs().mean() or 1))
        inputs = map_tensors(_double, problem.get_inputs(0))
        self._trials = [(model, inputs), (moved, map_tensors(_signed, inputs))]
        listing = Planted(None)
        self._answers = [
            _answer(*self._trials[0], listing),
            _answer(*self._trials[1], Planted(None)),
        ]
        self.calls = listing.calls

    def changes_the_answer(self, fault: Fault) -> bool:
        """False also if it crashes or changes a shape, which any judge would see."""
        for trial, right in zip(self._trials, self._answers, strict=True):
            try:
                faulty = _answer(*trial, Planted(fault))
            except Exception:
                return False
            if [one.shape for one in faulty] != [one.shape for one in right]:
                return False
            if any(map(_differs, faulty, right)):
                return True
        return False


def _answer(model: torch.nn.Module, inputs: Any, planted: Planted) -> list[torch.Tensor]:
    if any(True for _ in model.buffers()):
        model = copy.deepcopy(model)
    inputs = map_tensors(torch.clone, inputs)
    seed_everything(0, "cpu")
    torch.set_default_dtype(torch.float64)
    try:
        with planted:
            returned = model(*inputs)
    finally:
        torch.set_default_dtype(torch.float32)
    return [one.double() for one in outputs_in(returned, "cpu")]


def _differs(faulty: torch.Tensor, right: torch.Tensor) -> bool:
    if not right.isfinite().all():
        return False
    return not (faulty - right).abs().max() <= _RELATIVE * right.abs().max() + _ABSOLUTE
