"""Counts the operations in a reference's products, by the formulas of PyTorch's own counter.

FlopCounterMode itself would import the compiler, which takes seconds. An operator without a formula
counts as none, which can only lower the compute floor.
"""

import weakref
from typing import Any

import torch

from ..tensors import Json, tensors_in
from .calibration import Calibration
from .operators import Arguments, Keywords, argument, name_of
from .perturbed import may_use_tf32
from .reference import Call

# An operator with a formula has one of these in its name. Importing the formulas imports Triton,
# which a reference without products is spared.
_PRODUCT_WORDS = ("mm", "conv", "attention")
_BITS = {"tf32": 19}

_counted: weakref.WeakKeyDictionary[Calibration, Json | None] = weakref.WeakKeyDictionary()


def _bits(type_name: str) -> int:
    return _BITS.get(type_name) or int(8 * getattr(torch, type_name).itemsize)


def _formula(operator: Any) -> Any:
    from torch.utils.flop_counter import flop_registry

    packet = operator.overloadpacket
    if "flash_attention_for_cpu" in packet.__name__:
        packet = getattr(torch.ops.aten, packet.__name__.replace("_for_cpu", ""))
    return flop_registry.get(packet)


def _unmasked_share(operator: Any, args: Arguments, kwargs: Keywords) -> float:
    """PyTorch's formula counts the scores that a causal mask hides, which no kernel computes."""
    if not argument(operator, args, kwargs, "is_causal"):
        return 1
    queries, keys = (argument(operator, args, kwargs, name).shape[-2] for name in ("query", "key"))
    side = min(queries, keys)
    return float(1 - (side * (side - 1) / 2 + (keys - side) * queries) / max(queries * keys, 1))


class _Counter:
    def __init__(self) -> None:
        self.flops = 0.0
        self.types: set[str] = set()

    def __call__(self, operator: Any, args: Arguments, kwargs: Keywords) -> Any:
        result = operator(*args, **kwargs)
        name = name_of(operator)
        formula = _formula(operator) if any(word in name for word in _PRODUCT_WORDS) else None
        if formula is None or not (operand := tensors_in(args)[0]).is_floating_point():
            return result
        try:
            flops = formula(*args, **kwargs, out_val=result)
        except (AssertionError, TypeError, ValueError):  # as for grouped heads in some releases
            return result
        self.flops += flops * _unmasked_share(operator, args, kwargs)
        # PyTorch's fused float32 attention runs on the tensor cores whatever the settings.
        narrows = may_use_tf32("convolution" if "conv" in name else name, operand) or (
            "attention" in name and operand.is_cuda
        )
        is_tf32 = operand.dtype == torch.float32 and narrows
        self.types.add("tf32" if is_tf32 else str(operand.dtype).removeprefix("torch."))
        return result


def _count(calibration: Calibration) -> Json | None:
    case, counter = calibration.case, _Counter()
    case.reference.plain(Call(*case.draw(0), random_seed=0), counter)
    case.reference.release_memory()
    if not counter.flops:
        return None
    return {"flops": counter.flops, "type": min(sorted(counter.types), key=_bits)}


def arithmetic_of(calibration: Calibration) -> Json | None:
    """The operations of one call and the narrowest type among them, or None without products."""
    if calibration not in _counted:
        _counted[calibration] = _count(calibration)
    return _counted[calibration]
