"""The first calls of a reference: what it writes, what it remembers, and whether it repeats."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import torch

from ..state import Snapshot, attributes, delete_attributes
from ..tensors import copy_with_strides, outputs_in, same_bits, span
from .positions import find_positions
from .reference import Answer, Call, Reference, same_answers

# Larger parameters are not copied to see whether a call changes them.
_MOST_WATCHED_BYTES = 2**22
_OTHER_DRAWS = range(1, 4)


@dataclass
class Survey:
    answer: Answer
    returned: Any  # the nesting of what the model returns
    state_matters: bool
    positions: tuple[int, ...]  # the arguments that say where the state is written
    repeats: bool


def watched_names(model: torch.nn.Module) -> list[str]:
    return [
        name
        for name, _, _, value in attributes(model)
        if not isinstance(value, torch.nn.Parameter) or value.nbytes <= _MOST_WATCHED_BYTES
    ]


def nesting(value: Any) -> Any:
    """The same lists, tuples and dicts, with True in place of each output."""
    if isinstance(value, dict):
        return {key: nesting(value[key]) for key in sorted(value)}
    if isinstance(value, (list, tuple)):
        return (list if isinstance(value, list) else tuple)(map(nesting, value))
    return None if value is None else True


def _first_call(reference: Reference, call: Call) -> Any:
    """Fills in the reference's trace and the inputs that it writes."""
    copies = [copy_with_strides(one) for one in call.inputs]
    versions = [one._version for one in copies]
    returned = reference.invoke(replace(call, inputs=copies), reference.trace)
    reference.trace.finish(outputs_in(returned, reference.device))
    # A clamp may leave every value as it was, and a kernel of its own moves no version.
    reference.written = [
        index
        for index, (one, original) in enumerate(zip(copies, call.inputs, strict=True))
        if one._version != versions[index] or not same_bits(span(one), span(original))
    ]
    return nesting(returned)


def _changed_state(model: torch.nn.Module, before: Snapshot, known: set[str]) -> list[str]:
    """A norm layer's running statistics change only in training, where nothing reads them."""
    changed = set(before.changed())
    return [
        name
        for name, module, _, _ in attributes(model)
        if (name in changed or name not in known)
        and not isinstance(module, torch.nn.modules.batchnorm._NormBase)
    ]


def _remembers(reference: Reference, call: Call, answer: Answer, other: Call) -> bool:
    """Just after `call`. A mean, a maximum or a cache shows only after another input."""
    if reference.steps.count > 1 or not same_answers(answer, reference.plain(call, resets=False)):
        return True
    reference.plain(other)
    return not same_answers(answer, reference.plain(call, resets=False))


def _following_inputs(reference: Reference, call: Call, other: Call, names: list[str]) -> list[str]:
    """Those of these attributes that another input leaves otherwise, unlike a table that is filled
    on first use."""
    reference.plain(call)
    after = Snapshot(reference.model, names)
    reference.plain(other)
    return after.changed()


def survey(
    reference: Reference, call: Call, draw: Callable[[int], Call], tests_repeating: bool
) -> Survey:
    """Leaves the reference set to reset whatever state it needs to. `draw` gives other calls."""
    model = reference.model
    starts = {name: value for name, _, _, value in attributes(model)}
    watched = watched_names(model)
    before = Snapshot(model, watched)
    returned = _first_call(reference, call)
    state = _changed_state(model, before, set(starts))
    if state:
        before.restore()
        delete_attributes(model, keep=starts)
        reference.keep_state(state)
    answer = reference.plain(call)
    other = draw(1) if state else call
    matters = bool(state) and _remembers(reference, call, answer, other)
    tensors = [name for name in state if torch.is_tensor(starts.get(name))]
    following = _following_inputs(reference, call, other, tensors) if tensors else []
    positions = find_positions(reference, map(draw, _OTHER_DRAWS)) if following else ()
    matters = matters or bool(positions)
    if not matters:
        # Resetting what is filled on first use would slow the baseline. A counter, or what an
        # input has left, may matter only on a later call.
        counters = [name for name in state if type(starts.get(name)) in (int, float)]
        before.restore(counters + following)
        reference.keep_state(counters + following)
    repeats = not tests_repeating or same_answers(answer, reference.plain(call))
    return Survey(answer, returned, matters, positions, repeats)
