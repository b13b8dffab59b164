"""Moves the weights that start at fixed values, such as a norm's ones and zeros.

An entry that ignores such a weight is right until the model is trained. Random weights change with
each run's seed, so no entry can ignore them. They stay as they are unless they saturate the model.
"""

import math
import re
from typing import Any

import torch

from ..problem import Problem
from ..state import named_tensors
from ..tensors import is_uniform, same_bits
from .operators import is_float
from .reference import Call, Reference

_NormBase = torch.nn.modules.batchnorm._NormBase
_NORM_LAYERS = (_NormBase, torch.nn.LayerNorm, torch.nn.GroupNorm)
# A larger model is not constructed again to see which weights depend on the seed.
_MOST_REBUILT = 2**22
# A smaller starting value, as of a layer scale, hides what it multiplies.
_LEAST_START = 0.01
_NEGATIVE_GAINS = 1 / 8


def _owner(model: torch.nn.Module, name: str) -> torch.nn.Module:
    return model.get_submodule(name.rpartition(".")[0])


def _is_frozen_weight(name: str, tensor: torch.Tensor) -> bool:
    """Ones or zeros for each channel, as in a frozen norm or a quantised layer. A matrix of ones
    is more likely a filter or a mask."""
    kind = re.search(r"scale|weight|bias|gain|shift|gamma|beta", name)
    if not kind or tensor.numel() == 1 or (tensor.squeeze().ndim > 1 and kind[0] != "scale"):
        return False
    return is_uniform(tensor) and tensor.flatten()[0].item() in (0, 1)


def _is_learnt(model: torch.nn.Module, name: str, tensor: torch.Tensor) -> bool:
    """Any other buffer is a constant of the formula, which an entry may build into its kernel."""
    key = name.rpartition(".")[2]
    if isinstance(tensor, torch.nn.Parameter) or _is_frozen_weight(key, tensor):
        return True
    statistic = re.search(r"running|moving|(\b|_)(mean|var)(\b|_)", key)
    owner = _owner(model, name)
    return bool(statistic) and not (isinstance(owner, _NormBase) and owner.training)


def fixed_weights(problem: Problem, model: torch.nn.Module) -> list[str]:
    """The names of the weights that start the same whatever the seed."""
    tensors = {
        name: one
        for name, one in named_tensors(model).items()
        if is_float(one) and one.numel() and _is_learnt(model, name, one)
    }
    uniform = {name for name, one in tensors.items() if is_uniform(one)}
    doubtful = any(name not in uniform or one.numel() == 1 for name, one in tensors.items())
    if not doubtful or sum(one.numel() for one in tensors.values()) > _MOST_REBUILT:
        return [name for name in tensors if name in uniform]
    other = named_tensors(problem.reference("other weights"))
    return [name for name, one in tensors.items() if name in other and same_bits(one, other[name])]


def random_offsets(model: torch.nn.Module, fixed: list[str]) -> list[str]:
    """The names of the other scalars and vectors, such as biases."""
    return [
        name
        for name, one in model.named_parameters()
        if is_float(one) and one.squeeze().ndim <= 1 and name not in fixed
    ]


def _uniform(
    like: torch.Tensor, low: float, high: float, generator: torch.Generator
) -> torch.Tensor:
    values = torch.empty(like.shape, device="cpu").uniform_(low, high, generator=generator)
    return values.to(like.device)


def _moved(start: torch.Tensor, generator: torch.Generator) -> torch.Tensor:
    """Each keeps its sign, which a variance or an exponent may need."""
    fan_in = start[0].numel() if start.ndim > 1 and start.shape[0] > 1 else 1
    size = 0.5 / math.sqrt(fan_in)
    lifted = torch.where(start.abs() < _LEAST_START, start.sign() * size, start)
    # A factor near 1 would hide a lone scalar.
    factor = 1 + _uniform(start, 0.1, 0.5, generator) * _uniform(start, -1, 1, generator).sign()
    offset = _uniform(start, 0.2, 1, generator) * _uniform(start, -1, 1, generator).sign() * size
    return torch.where(start == 0, offset, lifted * factor)


def move_weights(reference: Reference, names: list[str], call: Call, seed: int) -> None:
    """Running statistics are set near those of this call, as training would leave them. With any
    others, the input's trace dies away in a deep model, and every input gets the same answer."""
    model, generator = reference.model, torch.Generator("cpu").manual_seed(seed)
    tensors = named_tensors(model)
    for name in names:
        weight = tensors[name].detach()
        weight.copy_(_moved(weight, generator))
        if isinstance(_owner(model, name), _NORM_LAYERS) and name.endswith("weight"):
            weight.mul_(torch.where(_uniform(weight, 0, 1, generator) < _NEGATIVE_GAINS, -1, 1))

    def fit(layer: Any, arguments: tuple[Any, ...]) -> None:
        if not arguments or arguments[0].shape[1:2] != layer.running_mean.shape:
            return
        axes = [axis for axis in range(arguments[0].ndim) if axis != 1]
        variance, mean = torch.var_mean(arguments[0].float(), axes, correction=0)
        mean /= 2  # taking all of it away makes a deep untrained model chaotic
        variance += mean.square()
        variance += 0.1 * variance.mean()
        layer.running_mean.mul_(variance.sqrt()).add_(mean)
        layer.running_var.mul_(variance)

    layers = [_owner(model, name) for name in names if name.endswith("running_var")]
    hooks = [one.register_forward_pre_hook(fit) for one in layers if isinstance(one, _NormBase)]
    try:
        if hooks:
            reference.invoke(call)
    finally:
        for hook in hooks:
            hook.remove()
