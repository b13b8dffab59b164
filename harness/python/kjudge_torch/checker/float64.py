"""Runs a model in float64, whatever dtypes its code names, with the random numbers that it draws
in its own precision."""

import copy
from typing import Any

import torch

from ..tensors import map_tensors
from . import operators
from .operators import Arguments, Keywords

# A cast to float8 or to an integer is part of the problem, and stays.
_WIDER = {
    torch.float16: torch.float64,
    torch.bfloat16: torch.float64,
    torch.float32: torch.float64,
    torch.complex32: torch.complex128,
    torch.complex64: torch.complex128,
}


def widen(tensor: torch.Tensor) -> torch.Tensor:
    return tensor.to(_WIDER[tensor.dtype]) if tensor.dtype in _WIDER else tensor


def widened_model(model: torch.nn.Module) -> torch.nn.Module:
    wide = copy.deepcopy(model)
    wide._apply(widen)
    for layer in wide.modules():  # tensors that are not registered
        held = {key: one for key, one in vars(layer).items() if isinstance(one, torch.Tensor)}
        vars(layer).update(map_tensors(widen, held))
    return wide


class Widened:
    """A hook for one call."""

    def __init__(self, random_dtypes: list[torch.dtype]) -> None:
        self._random_dtypes = iter(random_dtypes)

    def __call__(self, operator: Any, args: Arguments, kwargs: Keywords) -> Any:
        if operators.draws_random_numbers(operator, args, kwargs):
            return self._draw(operator, args, kwargs)
        if operator.is_view:
            return operator(*args, **kwargs)
        if operators.name_of(operator) == "scaled_mm":
            return _scaled_product(operator, args, kwargs)
        written = int(operators.is_in_place(operator))
        args = (*args[:written], *map_tensors(widen, args[written:]))
        if kwargs.get("dtype") in _WIDER:
            kwargs = kwargs | {"dtype": _WIDER[kwargs["dtype"]]}
        return operator(*args, **kwargs)

    def _draw(self, operator: Any, args: Arguments, kwargs: Keywords) -> Any:
        """A generator gives other numbers for another dtype."""
        dtype = next(self._random_dtypes, torch.float32)
        if dtype not in _WIDER:
            return operator(*args, **kwargs)
        narrow = map_tensors(lambda one: one.to(dtype) if operators.is_float(one) else one, args)
        if any(one.name == "dtype" for one in operator._schema.arguments):
            kwargs = kwargs | {"dtype": dtype}
        result = operator(*narrow, **kwargs)
        if operators.is_in_place(operator):
            return args[0].copy_(result)
        if operators.name_of(operator) == "native_dropout":
            kept = result[1]
            return args[0] * kept * (1 / (1 - args[1]) if args[1] < 1 else 0), kept
        return map_tensors(widen, result)


def _scaled_product(operator: Any, args: Arguments, kwargs: Keywords) -> torch.Tensor:
    """The float8 product, which has no wider kernel, with a scale per tensor or per row."""
    bias, dtype = (operators.argument(operator, args, kwargs, one) for one in ("bias", "out_dtype"))
    left, right, left_scale, right_scale = (one.double() for one in args[:4])
    product: torch.Tensor = (left * left_scale) @ (right * right_scale)
    product = product if bias is None else product + bias
    return product if dtype in _WIDER else product.to(dtype or args[0].dtype)
