"""A digest of what a reference answers to fixed inputs, by which two references can be compared.

The inputs are small, and their sizes do not depend on the declared ones wherever the reference
allows that. So one operator at two sizes gives one digest. It runs on the CPU, where no product is
rounded to TF32, and a bad index cannot break the device's context.
"""

import contextlib
import math
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import torch

from ..problem import Problem
from ..source import derived_seed, seed_everything
from ..tensors import Json, map_tensors, outputs_in

_MOST_ELEMENTS = 2**26
# The declared inputs are tried as well if they are this small, or if nothing smaller runs.
_FEW_ELEMENTS = 2**20
_OTHER_RANKS = (2, 3, 4)
# Wide values tell relu6 from relu, and positive ones keep a logarithm finite.
_DRAWS: tuple[Callable[[torch.Tensor], torch.Tensor], ...] = (
    lambda normal: normal,
    lambda normal: 20 * normal,
    torch.sigmoid,
)
_PROJECTIONS = 2


@dataclass(frozen=True)
class _Input:
    shape: tuple[int, ...]
    dtype: torch.dtype
    values: int  # an integer's lie below this

    def text(self) -> str:
        kind = "" if self.dtype.is_floating_point else f":{self.dtype}<{self.values}"
        return _shape_text(self.shape) + kind


@dataclass(frozen=True)
class _Trial:
    inputs: list[_Input]
    init: list[Any]


def _shape_text(shape: tuple[int, ...]) -> str:
    return "x".join(map(str, shape))


def _normal(shape: tuple[int, ...], purpose: object) -> torch.Tensor:
    generator = torch.Generator().manual_seed(derived_seed(0, purpose))
    return torch.randn(shape, generator=generator, dtype=torch.float32)


def _small_size(rank: int) -> int:
    """Each divides into the usual numbers of groups and heads."""
    return 48 if rank <= 2 else {3: 24, 4: 16}.get(rank, 8)


def _digest(outputs: list[torch.Tensor]) -> list[float]:
    """The outputs' size, and their direction. Rounding moves each figure by about one rounding."""
    parts = [torch.view_as_real(one) if one.is_complex() else one for one in outputs]
    values = torch.cat([one.detach().cpu().double().flatten() for one in parts])
    # A few huge values must not drown the others.
    values = values.nan_to_num(0.37, 1e38, -1e38).asinh()
    norm = float(values.norm()) + 1e-30
    weights = _normal((_PROJECTIONS, values.numel()), "projection").double()
    return [round(one, 7) for one in [math.log(norm), *(weights @ values / norm).tolist()]]


class _Signer:
    def __init__(self, problem: Problem) -> None:
        self._problem = problem
        self._declared: list[_Input] = []
        self._arguments = map_tensors(self._note_input, problem.get_inputs(0))
        self._init = problem.init_inputs()

    def _note_input(self, tensor: torch.Tensor) -> torch.Tensor:
        dtype, values = tensor.dtype, 2
        if dtype.is_floating_point:
            dtype = torch.float32
        elif not dtype.is_complex and tensor.numel() > 0 and int(tensor.max()) >= 8:
            values = 8
        self._declared.append(_Input(tuple(tensor.shape), dtype, values))
        return torch.empty(0)

    def _resized(self, size_for: Callable[[int, int], int]) -> list[_Input]:
        """`size_for` takes an axis and its declared size. A size of 1 that may broadcast stays."""
        fixed = 1 if len({one.shape for one in self._declared}) > 1 else None

        def shape_of(one: _Input) -> tuple[int, ...]:
            return tuple(1 if n == fixed else size_for(axis, n) for axis, n in enumerate(one.shape))

        return [_Input(shape_of(one), one.dtype, one.values) for one in self._declared]

    def _small_trials(self) -> Iterator[_Trial]:
        """From the one that says least about the declared sizes to the one that says most."""
        small = _small_size(max(len(one.shape) for one in self._declared))
        sizes = {size for one in self._declared for size in one.shape} - {1}

        def shrunk(value: Any) -> Any:
            if isinstance(value, (list, tuple)):
                return type(value)(map(shrunk, value))
            return small if isinstance(value, int) and value in sizes else value

        yield _Trial(self._resized(lambda _axis, _size: small), self._init)
        yield _Trial(self._resized(lambda _axis, _size: small), shrunk(self._init))
        yield _Trial(self._resized(lambda axis, size: size if axis == 1 else small), self._init)
        yield _Trial(self._resized(lambda axis, size: size if axis > 0 else 2), self._init)

    def _trials_of_other_ranks(self) -> Iterator[_Trial]:
        shapes = {one.shape for one in self._declared}
        for rank in _OTHER_RANKS if len(shapes) == 1 else ():
            if rank != len(self._declared[0].shape):
                shape = (_small_size(rank),) * rank
                inputs = [_Input(shape, one.dtype, one.values) for one in self._declared]
                yield _Trial(inputs, self._init)

    def _model(self, init: list[Any], device: str) -> Any:
        """Its random weights depend on their shapes, and not on their names or on a seed."""
        weights = 0
        with contextlib.suppress(Exception), torch.device("meta"):
            weights = sum(
                one.numel() for one in self._problem.definition.model_class(*init).parameters()
            )
        if weights > _MOST_ELEMENTS:
            raise MemoryError
        seed_everything(0, self._problem.device)
        model = self._problem.definition.model_class(*init).to(device).float()
        model.train(self._problem.spec.mode == "train")
        seen: Counter[tuple[int, ...]] = Counter()
        for weight in model.parameters():
            if weight.numel() > 1 and weight.is_floating_point() and weight.min() != weight.max():
                shape = tuple(weight.shape)
                seen[shape] += 1
                weight.copy_(_normal(shape, (shape, seen[shape])) / math.sqrt(weight[0].numel()))
        return model

    def _call(self, model: Any, trial: _Trial, draw: int, device: str) -> list[torch.Tensor]:
        tensors = []
        for index, one in enumerate(trial.inputs):
            normal = _normal(one.shape, (index, draw))
            if one.dtype.is_floating_point or one.dtype.is_complex:
                tensors.append(_DRAWS[draw](normal).to(device, one.dtype))
            else:
                tensors.append(((1000 * normal).long() % one.values).to(device, one.dtype))
        seed_everything(0, self._problem.device)
        return outputs_in(model(*map_tensors(lambda _: tensors.pop(0), self._arguments)), device)

    def _answer(self, trial: _Trial, declared: bool, device: str) -> list[Json]:
        """One answer, or none if the reference refuses the trial."""
        if sum(math.prod(one.shape) for one in trial.inputs) > _MOST_ELEMENTS:
            return []
        shapes, digests = "", [[0.0] * (1 + _PROJECTIONS) for _ in _DRAWS]
        with contextlib.suppress(Exception):
            model = self._model(trial.init, device)
            for draw in range(len(_DRAWS)):
                with contextlib.suppress(Exception):  # a loss may take only probabilities
                    outputs = self._call(model, trial, draw, device)
                    digests[draw] = _digest(outputs)
                    shapes = str([_shape_text(tuple(one.shape)) for one in outputs])
        answer = {
            "inputs": ",".join(one.text() for one in trial.inputs),
            "declared": declared,
            "outputs": shapes,
            "digest": [figure for digest in digests for figure in digest],
        }
        return [answer] if shapes else []

    def answers(self, device: str) -> list[Json]:
        found: list[Json] = []
        for trial in self._small_trials():
            if found := self._answer(trial, True, device):
                break
        if not found or sum(math.prod(one.shape) for one in self._declared) <= _FEW_ELEMENTS:
            found += self._answer(_Trial(self._declared, self._init), True, device)
        for trial in self._trials_of_other_ranks():
            found += self._answer(trial, False, device)
        return found


def digest_answers(problem: Problem) -> list[Json]:
    """Empty if the reference runs on no input that is small enough."""
    signer = _Signer(problem)
    found = signer.answers("cpu")
    # A reference may name the GPU in its own code.
    return found if found or problem.device == "cpu" else signer.answers(problem.device)
