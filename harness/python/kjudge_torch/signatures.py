"""What a model calls its arguments, and the values that it has without being passed them."""

import inspect
import numbers
from collections.abc import Callable, Iterator
from typing import Any

import torch

# A starter's opening comment should fit a screen or two.
_MOST_FIXED_VALUES = 24
_MOST_LETTERS = 160


def _leaves(name: str, value: Any) -> Iterator[tuple[str, Any]]:
    """In the order in which the judge lists tensors."""
    if isinstance(value, (dict, list, tuple)):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _leaves(f"{name}_{key}", item)
    else:
        yield name, value


def named_leaves(function: Callable[..., Any], arguments: list[Any]) -> list[tuple[str, Any]]:
    """Each leaf of the arguments, under the name that the function gives it."""
    try:
        bound = dict(inspect.signature(function).bind_partial(*arguments).arguments)
    except (TypeError, ValueError):  # it has no signature, or a wrapper's
        bound = {"argument": arguments}
    return [leaf for name, value in bound.items() for leaf in _leaves(name, value)]


def _defaults(function: Callable[..., Any], arguments: list[Any]) -> Iterator[tuple[str, Any]]:
    """Those that the arguments leave in force."""
    try:
        signature = inspect.signature(function)
        given = signature.bind_partial(*arguments).arguments
    except (TypeError, ValueError):
        return
    for name, one in signature.parameters.items():
        if name not in given and isinstance(one.default, (numbers.Number, str, tuple, list)):
            yield name, one.default


def fixed_values(model: torch.nn.Module, calls: dict[str, tuple[Any, list[Any]]]) -> list[str]:
    """In words, what bears on the answer but is in no kj_call: defaults, texts, and the settings of
    layers. `calls` has each function and its arguments, by what to call it."""
    lines = []
    for owner, (function, arguments) in calls.items():
        texts = [one for one in named_leaves(function, arguments) if isinstance(one[1], str)]
        lines += [f"{name}={value!r}, an argument of {owner}" for name, value in texts]
        defaults = _defaults(function, arguments)
        lines += [f"{name}={value!r}, a default of {owner}" for name, value in defaults]
    for name, layer in model.named_modules():
        if type(layer).__module__.startswith("torch.nn.") and layer.extra_repr():
            lines.append(
                f"{name} is {type(layer).__name__}({' '.join(layer.extra_repr().split())})"
            )
    shown = [line[:_MOST_LETTERS] for line in lines[:_MOST_FIXED_VALUES]]
    return shown + [f"and {len(lines) - len(shown)} more"] * (len(lines) > len(shown))
