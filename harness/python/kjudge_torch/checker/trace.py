"""What one watched call shows of a reference."""

from dataclasses import dataclass, field
from typing import Any

import torch

from ..tensors import tensors_in
from . import operators
from .operators import Arguments, Keywords
from .perturbed import may_use_tf32


def _starts_with(places: torch.Tensor, output: torch.Tensor, axis: int) -> bool:
    if output.dtype not in (torch.int32, torch.int64) or output.ndim != places.ndim:
        return False
    start = places.narrow(axis, 0, min(output.shape[axis], places.shape[axis]))
    return start.device == output.device and start.equal(output.long())


def _narrows(given: torch.Tensor, made: torch.Tensor) -> bool:
    return all(map(operators.is_float, (given, made))) and given.itemsize > made.itemsize == 2


@dataclass
class Trace:
    largest_count: int = 0  # the elements of the largest tensor that an operator made
    made_count: int = 0  # and of them all
    operator_count: int = 0
    has_floats: bool = False
    has_arithmetic: bool = False
    may_sum: bool = False
    casts_to_16_bits: bool = False  # from a wider float
    may_use_tf32: bool = False
    has_float8: bool = False
    steps: bool = False  # it rounds or compares
    selects: bool = False
    jumps: bool = False  # either of those, or its answer can jump in another way
    decides_on_inputs: bool = False  # before any arithmetic, so that no rounding excuses a flip
    has_bounded_values: bool = False  # a float becomes an index, or must be a probability
    shaped_by_data: bool = False
    random_dtypes: list[torch.dtype] = field(default_factory=list)  # of each random draw in turn
    no_float64: str = ""  # why float64 would compute something else
    # By output, the axis along which it lists the places that a topk or a sort chose.
    place_axes: dict[int, int] = field(default_factory=dict)
    _listed_places: list[tuple[torch.Tensor, int]] = field(default_factory=list)
    _unordered_shapes: set[torch.Size] = field(default_factory=set)
    _unused_places: dict[int, torch.Tensor] = field(default_factory=dict)

    def __call__(self, operator: Any, args: Arguments, kwargs: Keywords) -> Any:
        name = operators.name_of(operator)
        if name == "binary_cross_entropy" and not ((args[0] >= 0) & (args[0] <= 1)).all():
            # On a GPU, PyTorch's own test of this ends the process's context.
            raise ValueError("binary_cross_entropy takes probabilities")
        if self._unused_places:
            self.note_use(tensors_in([args, kwargs]))
        result = operator(*args, **kwargs)
        made = tensors_in(result)
        self.operator_count += 1
        self.has_floats = self.has_floats or any(
            one.is_floating_point() or one.is_complex() for one in tensors_in([args, made])
        )
        for tensor in [] if operator.is_view else made:
            self.made_count += tensor.numel()
            self.largest_count = max(self.largest_count, tensor.numel())
        self._note_jumps(operator, args, kwargs, made)
        self.has_arithmetic |= operators.rounds(operator) and operators.is_float(made[0])
        self.may_sum |= not operators.is_elementwise(operator)
        self.casts_to_16_bits |= name == "to_copy" and _narrows(args[0], made[0])
        self.has_float8 |= any(
            one.is_floating_point() and one.itemsize == 1 for one in tensors_in([args, made])
        )
        self.may_use_tf32 |= name in operators.PRODUCTS and may_use_tf32(name, args[0])
        self.shaped_by_data |= name in operators.SHAPED_BY_DATA or (
            name == "index" and any(one.dtype == torch.bool for one in tensors_in(args[1]))
        )
        if operators.draws_random_numbers(operator, args, kwargs):
            self.random_dtypes.append(
                next(filter(operators.is_float, [*made, *args]), made[0]).dtype
            )
            if "attention" in name or "rnn" in name:
                self.no_float64 = "its dropout is part of a fused operator"
        if operator is torch.ops.aten.view.dtype and any(
            map(operators.is_float, [args[0], result])
        ):
            self.no_float64 = "it reads the bits of floats"
        return result

    def note_use(self, tensors: list[torch.Tensor]) -> None:
        """A maximum is continuous. It is a selection only if something uses its place."""
        if any(id(tensor) in self._unused_places for tensor in tensors):
            self.selects = self.jumps = True

    def finish(self, outputs: list[torch.Tensor]) -> None:
        self.note_use(outputs)
        self.has_floats |= not all(operators.is_discrete(one.dtype) for one in outputs)
        if any(one.shape in self._unordered_shapes for one in outputs):
            self.selects = self.jumps = True
        self.place_axes = {
            index: axis
            for index, output in enumerate(outputs)
            for places, axis in self._listed_places
            if _starts_with(places, output, axis)
        }
        self._unused_places.clear()
        self._listed_places.clear()

    def _note_jumps(
        self, operator: Any, args: Arguments, kwargs: Keywords, made: list[torch.Tensor]
    ) -> None:
        name = operators.name_of(operator)
        steps = operators.stepped_operand(operator, args, kwargs) is not None
        selects = (
            operators.selects(operator) or operators.pools(operator) or operators.ranks(operator)
        )
        if selects:
            self._unused_places[id(made[-1])] = made[-1]
        if selects and name in ("topk", "sort") and made[-1].ndim:
            self._listed_places.append(
                (made[-1], operators.argument(operator, args, kwargs, "dim"))
            )
            if operators.is_unordered(operator, args, kwargs):
                self._unordered_shapes.add(made[-1].shape)
        self.steps |= steps
        self.jumps |= steps or name in operators.OTHER_JUMPS
        self.decides_on_inputs |= (steps or selects) and not self.has_arithmetic
        self.has_bounded_values |= name == "binary_cross_entropy" or (
            steps and made[0].dtype in (torch.int32, torch.int64)
        )
