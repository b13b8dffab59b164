"""Random inputs. SOL-ExecBench chooses a float tensor's values by its name and its description."""

import math
import re
from collections.abc import Callable
from dataclasses import dataclass

import torch

from .definition import Tensor

Shape = tuple[int, ...]
Fill = Callable[[torch.Tensor], torch.Tensor]  # from an empty tensor

_WIDEST_INTEGER = 1024
_WIDEST_FLOAT8 = 2
_BINARY_WORDS = ("binary", "{0, 1}", "0 or 1", "1.0 for valid", "0.0 for masked")


def _causal_mask(empty: torch.Tensor) -> torch.Tensor:
    return empty.fill_(torch.finfo(empty.dtype).min).triu_(1)


def _normal_in_float32(empty: torch.Tensor) -> torch.Tensor:
    return torch.randn_like(empty, dtype=torch.float32)


def _angles(empty: torch.Tensor) -> torch.Tensor:
    return _normal_in_float32(empty).clamp_(-math.pi, math.pi)


def _probabilities(empty: torch.Tensor) -> torch.Tensor:
    return _normal_in_float32(empty).softmax(-1)


def _says(tensor: Tensor, *phrases: str) -> bool:
    return all(phrase in tensor.description.lower() for phrase in phrases)


def _is_causal_mask(tensor: Tensor, shape: Shape) -> bool:
    named = tensor.name in ("attention_mask", "causal_mask")
    is_square = len(shape) >= 2 and shape[-1] == shape[-2]
    return is_square and (named or _says(tensor, "attention mask", "causal"))


def _is_binary_mask(tensor: Tensor, _: Shape) -> bool:
    if re.fullmatch("(x|text|aspect_ratio|drop|attention)_mask", tensor.name):
        return True
    return tensor.name.endswith("_mask") and any(_says(tensor, word) for word in _BINARY_WORDS)


def _is_softmax(tensor: Tensor, _: Shape) -> bool:
    named = re.fullmatch("(attn|attention|routing)_weights", tensor.name)
    return bool(named) or _says(tensor, "softmax", "output")


def _is_misnamed_logits(tensor: Tensor, shape: Shape) -> bool:
    """Its name gets it probabilities, and a softmax of those is nearly a constant."""
    comes_first = re.search(r"\b(before|pre)\b[^,.;()]*softmax", tensor.description.lower())
    return bool(comes_first) and _is_softmax(tensor, shape)


def _is_matrix(tensor: Tensor, shape: Shape) -> bool:
    pattern = r"(weight|.*_(weights?|projs?|weight_matrix))\d*"
    return len(shape) >= 2 and bool(re.fullmatch(pattern, tensor.name))


def _named(pattern: str) -> Callable[[Tensor, Shape], bool]:
    return lambda tensor, _: bool(re.fullmatch(pattern, tensor.name))


@dataclass(frozen=True)
class NameRule:
    matches: Callable[[Tensor, Shape], bool]
    fill: Fill
    # Whether a kernel may rely on the range of the values, which the judge must then not vary.
    has_domain: bool = True


# The first that matches decides.
_RULES = (
    NameRule(_named(r".*norm\d*_weight"), lambda empty: empty.fill_(1), has_domain=False),
    NameRule(_named(r".*norm\d*_bias"), lambda empty: empty.zero_(), has_domain=False),
    NameRule(_is_causal_mask, _causal_mask),
    NameRule(_is_binary_mask, lambda empty: empty.random_(0, 2)),
    NameRule(_named("cos|cos_cached|rope_cos"), lambda empty: _angles(empty).cos_()),
    NameRule(_named("sin|sin_cached|rope_sin"), lambda empty: _angles(empty).sin_()),
    NameRule(
        _named(r"(.*_)?(r?std|var)\d*|variance\d*|.*_variance"),
        lambda empty: empty.normal_().abs_().add_(0.1),
    ),
    NameRule(_named("A_cumsum"), lambda empty: empty.uniform_(-0.1, 0).cumsum(-1)),
    NameRule(_named("A_log"), lambda empty: empty.uniform_(-5, -1)),
    NameRule(_named("A"), lambda empty: empty.uniform_(-1, -0.001)),
    NameRule(_named("g"), lambda empty: empty.uniform_(-5, 0)),
    NameRule(_is_misnamed_logits, _probabilities, has_domain=False),
    NameRule(_is_softmax, _probabilities),
    NameRule(
        _is_matrix, lambda empty: empty.normal_().div_(math.sqrt(empty.shape[-1])), has_domain=False
    ),
)


def name_rule(tensor: Tensor, shape: Shape) -> NameRule | None:
    if tensor.axes is None or not tensor.dtype.is_floating_point or tensor.dtype.itemsize == 1:
        return None
    return next((rule for rule in _RULES if rule.matches(tensor, shape)), None)


def plain_values(empty: torch.Tensor) -> torch.Tensor:
    if empty.dtype == torch.bool:
        return empty.random_(0, 2)
    if not empty.is_floating_point():
        limits = torch.iinfo(empty.dtype)
        return empty.random_(
            max(limits.min, -_WIDEST_INTEGER), min(limits.max + 1, _WIDEST_INTEGER)
        )
    if empty.itemsize == 1:
        return _normal_in_float32(empty).clamp_(-_WIDEST_FLOAT8, _WIDEST_FLOAT8)
    return empty.normal_()
