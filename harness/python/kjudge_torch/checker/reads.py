"""How much of its inputs and weights a reference need not read, which the floor leaves out."""

from collections import Counter
from dataclasses import replace
from typing import Any

import torch

from ..tensors import copy_with_strides, tensors_in
from .operators import Arguments, Keywords, name_of
from .reference import Call, Reference

# Each reads no more of its first operand than it returns.
_LOOKUPS = frozenset(("embedding", "index_select", "index", "gather", "take"))


def _memory_of(tensor: torch.Tensor) -> int:
    """The same for all its views."""
    return tensor.untyped_storage().data_ptr() if tensor.layout == torch.strided else 0


def unread_bytes(reference: Reference, call: Call, weights: list[torch.Tensor]) -> list[int]:
    """For each input and then each weight. A table counts for the rows that are looked up in it,
    and a tied or an unused weight not at all."""
    whole: set[int] = set()
    looked_up: Counter[int] = Counter()

    def watch(operator: Any, args: Arguments, kwargs: Keywords) -> Any:
        result = operator(*args, **kwargs)
        operands = [] if operator.is_view else tensors_in([args, kwargs])
        if operands and name_of(operator) in _LOOKUPS:
            looked_up[_memory_of(operands.pop(0))] += result.nbytes
        whole.update(map(_memory_of, operands))
        return result

    inputs = [
        copy_with_strides(one) if index in reference.written else one
        for index, one in enumerate(call.inputs)
    ]
    reference.reset()
    whole.update(map(_memory_of, tensors_in(reference.invoke(replace(call, inputs=inputs), watch))))
    reference.reset()

    def unread(tensor: torch.Tensor) -> int:
        memory = _memory_of(tensor)
        return 0 if memory in whole else max(tensor.nbytes - looked_up[memory], 0)

    # An input that no operator reads may have gone to a kernel of the reference's own.
    found = [unread(one) if _memory_of(one) in looked_up else 0 for one in inputs]
    for index, weight in enumerate(weights):
        is_tied = any(weight is earlier for earlier in weights[:index])
        found.append(weight.nbytes if is_tied else unread(weight))
    return found
