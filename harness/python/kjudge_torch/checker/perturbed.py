"""Runs a model as another honest implementation might: in its own precision, with other rounding
errors, and in TF32 wherever PyTorch's settings allow that.

The reference's own error is a poor guide alone. Its library may have picked an algorithm that is
more exact than it had to be, and on one input it may be lucky.
"""

import functools
import math
import random
from collections.abc import Callable
from typing import Any

import torch

from ..tensors import copy_with_strides, is_dense, span, tensors_in
from . import operators
from .operators import Arguments, Keywords
from .sampling import HOST_CHUNK, rounding, split

# The largest error of a pointwise float32 operator, in roundings. CUDA's own functions are within
# 2 to 4 units in the last place.
_POINTWISE_ROUNDINGS = 4
# A plain loop's error grows as the root of its length. The cap stays far below float16's rounding.
_MOST_SUM_ROUNDINGS = 128
# A variance taken as E[x²] - E[x]² loses mean² / variance roundings. It is allowed this many.
_MOST_CANCELLED_ROUNDINGS = 1024
TF32_DROPPED_BITS = 13
# Truncation errs one way, so over a whole deep model it would add up to more than bfloat16's error.
_MOST_TRUNCATED_PRODUCTS = 4
# From this run on, errors are twice as large, to find the rare elements that they matter to.
ROUGHER_FROM = 4
# From this run on, narrowed operands err so many times more. Most other runs do not move an element
# that a ReLU or a clamp holds still, though an entry's one error may reach past the kink.
BOLDER_FROM, BOLDNESS = 16, 6


def _allows_tf32(backend: Any, old_flags: Any) -> bool:
    precision = getattr(backend, "fp32_precision", None)  # from PyTorch 2.9
    return bool(old_flags.allow_tf32) if precision is None else precision == "tf32"


def may_use_tf32(name: str, operand: torch.Tensor) -> bool:
    if not operand.is_cuda:
        return False
    cudnn, matmul = torch.backends.cudnn, torch.backends.cuda.matmul
    if name.startswith(("convolution", "cudnn_rnn")):
        layer = getattr(cudnn, "rnn" if name == "cudnn_rnn" else "conv", None)
        return bool(cudnn.enabled) and _allows_tf32(layer, cudnn)
    return _allows_tf32(matmul, matmul)


def _is_float32(value: Any) -> bool:
    return isinstance(value, torch.Tensor) and value.dtype == torch.float32


def _narrowed(tensor: torch.Tensor, dropped_bits: int, truncates: bool = False) -> torch.Tensor:
    bits = tensor.view(torch.int32) + (0 if truncates else 1 << (dropped_bits - 1))
    rounded = bits.bitwise_and_(-1 << dropped_bits).view(torch.float32)
    return torch.where(tensor.isnan(), tensor, rounded, out=rounded)  # the sum can wrap a NaN


def _bits_to_drop(name: str, args: Arguments, permitted_bits: int) -> int:
    if name not in operators.PRODUCTS:
        return permitted_bits if name.startswith("scaled_dot_product") else 0
    return max(permitted_bits, TF32_DROPPED_BITS if may_use_tf32(name, args[0]) else 0)


def as_allowed(
    operator: Any,
    args: Arguments,
    kwargs: Keywords,
    permitted_bits: int,
    narrowed: Callable[[torch.Tensor, int], torch.Tensor] = _narrowed,
) -> Any:
    """Narrows the operands of a product that may use TF32, or whose problem permits an entry to
    drop so many bits."""
    name = operators.name_of(operator)
    if dropped := _bits_to_drop(name, args, permitted_bits):
        places = operators.PRODUCTS.get(name, (0, 1, 2))
        args = tuple(
            narrowed(one, dropped) if i in places and _is_float32(one) else one
            for i, one in enumerate(args)
        )
    return operator(*args, **kwargs)


def _terms(operator: Any, args: Arguments, made: list[torch.Tensor]) -> int:
    """The length of the sums behind each element."""
    name = operators.name_of(operator)
    if name == "convolution":
        return int(args[1].numel() // made[0].shape[1])
    if name in operators.PRODUCTS:
        return int(args[operators.PRODUCTS[name][0]].shape[-1])
    if name in operators.SCANS:
        return int(args[0].shape[args[1]]) if args[0].ndim else 1
    if "attention" in name:
        return int(max(args[0].shape[-2:]))
    if name in operators.SUMS or name in operators.NORMS:
        sums = made[1].numel() if name in operators.NORMS else made[0].numel()
        return int(args[0].numel() // sums) if sums else 1
    return 0


@functools.cache
def _host_noise() -> torch.Tensor:
    """Drawing afresh for each element would take longer than the rest of a run."""
    noise = torch.empty(8 * HOST_CHUNK, dtype=torch.float32, device="cpu")
    return noise.uniform_(-1, 1, generator=torch.Generator("cpu").manual_seed(0))


class Perturbed:
    """A hook for one call. Tensor cores either round to TF32 or truncate, so odd runs truncate."""

    def __init__(self, run: int, seed: int, keeps_range: bool, permitted_bits: int = 0) -> None:
        self._permitted_bits = permitted_bits
        self._truncations = _MOST_TRUNCATED_PRODUCTS if run % 2 else 0
        self._roughness = 2 if run >= ROUGHER_FROM else 1
        self._boldness = BOLDNESS if run >= BOLDER_FROM else 1
        self._keeps_range = keeps_range
        self._random = random.Random(seed)

    def moved_input(self, tensor: torch.Tensor) -> torch.Tensor:
        copy = copy_with_strides(tensor)
        self._move(span(copy), _POINTWISE_ROUNDINGS)
        return copy

    def __call__(self, operator: Any, args: Arguments, kwargs: Keywords) -> Any:
        if not operators.rounds(operator):
            return operator(*args, **kwargs)
        name = operators.name_of(operator)
        gate = args[0].abs().clamp_(max=8) if name in operators.GATED else None
        if name.startswith("scaled_dot_product"):
            args = (args[0], self._with_rounded_scores(args[1]), *args[2:])
        result = as_allowed(operator, args, kwargs, self._permitted_bits, self._narrowed)
        self._truncations -= _bits_to_drop(name, args, self._permitted_bits) > 0
        made = tensors_in(result)
        output = made[0].detach()
        output = torch.view_as_real(output.resolve_conj()) if output.is_complex() else output
        if not operators.is_float(output) or output.numel() == 0:
            return result
        terms = _terms(operator, args, made)
        roundings = min(_POINTWISE_ROUNDINGS + math.sqrt(terms) / 2, _MOST_SUM_ROUNDINGS)
        if output.itemsize >= 4:
            if name in operators.NORMS and made[1].numel() > 0:
                self._move_statistics(output, made[1], made[2], roundings)
            if gate is not None:
                output.addcmul_(gate, self._noise(gate), value=2 * rounding(output.dtype))
        self._move(output, roundings, absolute=name in operators.NEAR_ONE)
        return result

    def _narrowed(self, tensor: torch.Tensor, dropped_bits: int) -> torch.Tensor:
        """Rounding errs alike in every run, and among millions of sums some have errors that
        happen to cancel. An entry that rounds otherwise, even just on ties, errs there as much as
        anywhere. So the rougher runs draw these errors too."""
        truncates = self._truncations > 0 and dropped_bits == TF32_DROPPED_BITS
        rounded = _narrowed(tensor, dropped_bits, truncates)
        if self._roughness == 1:
            return rounded
        size = torch.where(rounded == tensor, 0, rounded).nan_to_num_(0, 0, 0)
        step = rounding(torch.float32) * 2 ** (dropped_bits + 1)
        return rounded.addcmul_(size, self._noise(size), value=self._boldness * step)

    def _with_rounded_scores(self, keys: torch.Tensor) -> torch.Tensor:
        """Attention that is not fused rounds each score to the dtype, before and after scaling it.
        Stretching a key moves its scores by the same share."""
        share = 2 * self._roughness * rounding(keys.dtype)
        stretched = torch.addcmul(keys, keys, self._noise(keys[..., :1]), value=share)
        return torch.empty_like(keys).copy_(stretched)

    def _noise(self, like: torch.Tensor) -> torch.Tensor:
        """Uniform in [-1, 1], from a generator that is not the model's. Read only."""
        if not like.is_cuda and like.numel() <= HOST_CHUNK:
            start = self._random.randrange(len(_host_noise()) - like.numel())
            return _host_noise()[start : start + like.numel()].view(like.shape)
        generator = torch.Generator(like.device).manual_seed(self._random.getrandbits(63))
        return torch.empty_like(like, dtype=torch.float32).uniform_(-1, 1, generator=generator)

    def _move_statistics(
        self, output: torch.Tensor, mean: torch.Tensor, inverse: torch.Tensor, roundings: float
    ) -> None:
        """An error in a mean or a variance is shared by many elements, and does not average out."""
        offset = (mean * inverse).abs().nan_to_num_(0).mean().to(output.dtype)
        shift, stretch = self._noise(output.new_empty(2)).sign() * rounding(output.dtype)
        cancelled = (offset.square() * roundings / 2).clamp(max=_MOST_CANCELLED_ROUNDINGS)
        output.mul_(1 + stretch * cancelled).add_(shift * roundings / 2)

    def _move(self, tensor: torch.Tensor, roundings: float, absolute: bool = False) -> None:
        """In place. Whole numbers are counts, positions or masks, on which arithmetic is exact."""
        if not operators.is_float(tensor) or tensor.numel() == 0:
            return
        unit = rounding(tensor.dtype)
        # 16-bit values are computed in float32 and rounded once.
        share = self._roughness * unit * (roundings if tensor.itemsize >= 4 else 1)
        for part in split(span(tensor)) if is_dense(tensor) else [tensor]:
            size = part.abs().to(torch.promote_types(part.dtype, torch.float32))
            inexact = size.frac().add_((size * unit).floor_()).sign_()  # huge ones are all whole
            if absolute and tensor.itemsize >= 4:
                size.add_(0.5)
            size.mul_(inexact).nan_to_num_(0, 0, 0)
            moved = torch.addcmul(part, size, self._noise(part), value=share)
            if self._keeps_range and part.numel() > 1:  # or an index might leave its table
                moved.clamp_(*part.aminmax())
            part.copy_(moved)
