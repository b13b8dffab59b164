"""Finds the arguments that tell a model where to write its state, as a cache's position does."""

from collections.abc import Iterable

from ..arguments import unpack
from ..state import Steps, is_position, named_tensors
from . import shortages
from .reference import Answer, Call, Reference, same_answers


def _two_steps(reference: Reference, call: Call, lowered: tuple[int, ...]) -> tuple[Answer, int]:
    """The second step's answer, and how many elements of the state the two have changed."""
    reference.reset()
    held = named_tensors(reference.model).items()
    starts = {name: one.clone() for name, one in held if name in reference.state_names}
    usual, reference.steps = reference.steps, Steps(2, lowered=lowered)
    try:
        answer = reference.plain(call)
    finally:
        reference.steps = usual
    now = named_tensors(reference.model)
    kept = [name for name in starts if name in now and now[name].shape == starts[name].shape]
    return answer, sum(int((now[name].to(starts[name]) != starts[name]).sum()) for name in kept)


def _is_read_later(reference: Reference, call: Call, argument: int) -> bool:
    """Whether a step at a lower position writes elsewhere, and the next step's answer shows it."""
    try:
        same, same_count = _two_steps(reference, call, ())
        lower, lower_count = _two_steps(reference, call, (argument,))
    except Exception as error:  # the number is a size, or must match another
        shortages.note(error)
        return False
    return lower_count > same_count and not same_answers(same, lower)


def find_positions(reference: Reference, calls: Iterable[Call]) -> tuple[int, ...]:
    """By their places among the arguments. It takes several calls, since one may have drawn the
    lowest position."""
    found: set[int] = set()
    for call in calls:
        arguments = enumerate(unpack(call.arguments, call.inputs))
        untold = [place for place, one in arguments if is_position(one) and place not in found]
        if not untold:
            break
        found.update(place for place in untold if _is_read_later(reference, call, place))
    return tuple(sorted(found))
