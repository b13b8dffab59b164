"""The right answer for one call."""

import torch

from .comparison import chunks, elements
from .pieces import Pieces
from .reference import Answer, Call, NoFloat64, Reference


def exact_answer(reference: Reference, call: Call, plain: Answer, summed: Pieces | None) -> Answer:
    """The answer in float64. What only float64 can hold, such as its own lowest value as a mask, is
    no guide, and the plain answer stands in for it."""
    exact = summed.combined(reference, call) if summed else reference.exact(call)
    if len(exact) != len(plain):
        raise NoFloat64("it returns other tensors then")
    for index, (wide, narrow) in enumerate(zip(exact, plain, strict=True)):
        floats = elements(wide).is_floating_point(), elements(narrow).is_floating_point()
        if floats[0] != floats[1] or (not floats[0] and wide.dtype != narrow.dtype):
            raise NoFloat64("it returns other dtypes then")
        if wide.shape != narrow.shape:
            if not reference.trace.shaped_by_data:
                raise NoFloat64("it returns other shapes then")
            return plain  # a close decision has kept or dropped an element
        if elements(narrow).itemsize == 1 or not floats[0]:
            exact[index] = wide.to(narrow.dtype)
            continue
        most = torch.finfo(narrow.dtype).max
        for _, (ours, theirs) in chunks(elements(wide), elements(narrow)):
            torch.where(ours.abs() <= most, ours, theirs.to(ours.dtype), out=ours)
    return exact
