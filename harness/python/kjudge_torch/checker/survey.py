"""The first calls of a reference: what it writes, what it remembers, and whether it repeats."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import torch

from ..state import Snapshot, attributes, delete_attributes
from ..tensors import copy_with_strides, outputs_in, same_bits, span
from .reference import Answer, Call, Reference

# Larger parameters are not copied to see whether a call changes them.
_MOST_WATCHED_BYTES = 2**22


@dataclass
class Survey:
    answer: Answer
    returned: Any  # the nesting of what the model returns
    state_matters: bool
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


def _same(first: Answer, second: Answer) -> bool:
    return len(first) == len(second) and all(map(same_bits, first, second))


def _remembers(reference: Reference, call: Call, answer: Answer, other: Callable[[], Call]) -> bool:
    """Just after `call`. A mean, a maximum or a cache shows only after another input."""
    if reference.steps.count > 1 or not _same(answer, reference.plain(call, resets=False)):
        return True
    reference.plain(other())
    return not _same(answer, reference.plain(call, resets=False))


def survey(
    reference: Reference, call: Call, other: Callable[[], Call], tests_repeating: bool
) -> Survey:
    """Leaves the reference set to reset whatever state it needs to."""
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
    matters = bool(state) and _remembers(reference, call, answer, other)
    if not matters:
        # Resetting a cache would slow the baseline. A counter may matter only on a later call.
        reference.keep_state([name for name in state if type(starts.get(name)) in (int, float)])
    repeats = not tests_repeating or _same(answer, reference.plain(call))
    return Survey(answer, returned, matters, repeats)
