"""One case of a problem. The checker learns from one draw what task.yml does not say: which tensors
are buffers for the output, and what the problem's own check permits."""

import bisect
import inspect
import itertools
import random
import sys
from collections.abc import Callable
from typing import Any

import torch
from torch.overrides import TorchFunctionMode

from ...errors import KnownError, lacks_memory
from ...tensors import copy_with_strides, outputs_in, same_bits, span
from ..base import Definition
from .data import Layout, names_in, nested_like, take_apart
from .drawing import Drawer
from .interface import Interface
from .models import Plan, entry_class, narrowed, reference_class
from .patching import unfilled_layers

# Fills a buffer. In every float of 16 bits or more it is a huge whole number, so it passes for no
# answer, and no variant of the inputs changes it.
_POISON = 0x7B
_EMPTY = (torch.empty, torch.empty_like, torch.empty_strided, torch.Tensor.new_empty)
# The relative errors that are tried on a problem's check. The last is 8 of bfloat16's roundings,
# and is the most that we allow, however loose the check.
_SHARES = [2.0**power for power in range(-20, -4)]
# A check that takes this much is meant for entries that compute in 16 bits.
_SHARE_OF_16_BITS = 2.0**-7


def _poison(tensor: torch.Tensor) -> None:
    span(tensor.detach()).view(torch.uint8).fill_(_POISON)


class _EmptyTensors(TorchFunctionMode):
    """Poisons each tensor that is made empty, so that it shows whether anything writes to it."""

    def __init__(self) -> None:
        super().__init__()
        self._memory: set[int] = set()

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        made = func(*args, **(kwargs or {}))
        if func in _EMPTY:
            _poison(made)
            self._memory.add(made.untyped_storage().data_ptr())
        return made

    def still_empty(self, tensor: torch.Tensor) -> bool:
        if tensor.untyped_storage().data_ptr() not in self._memory or tensor.numel() == 0:
            return False
        return all(end == _POISON for end in span(tensor.detach()).view(torch.uint8).aminmax())


def _runs(function: Callable[..., Any], action: Callable[[], Any]) -> bool:
    """Whether the action calls the function, by whatever name it knows it."""
    code, seen = getattr(inspect.unwrap(function), "__code__", None), False

    def watch(frame: Any, _event: str, _argument: Any) -> None:
        nonlocal seen
        seen |= frame.f_code is code

    before = sys.getprofile()
    sys.setprofile(watch)
    try:
        action()
    finally:
        sys.setprofile(before)
    return seen


class Study:
    def __init__(self, interface: Interface, keywords: dict[str, Any], device: str) -> None:
        self._interface, self._device = interface, device
        self._drawer = Drawer(interface.generate, keywords, device)
        self._buffers: tuple[int, ...] = ()
        self._written: tuple[int, ...] = ()
        self._narrows = False
        self._dtypes: tuple[torch.dtype, ...] = ()
        self._nesting: Any = None
        self.definition = Definition(
            model_class=reference_class(interface.reference),
            get_inputs=self._get_inputs,
            entry_class=entry_class,
            platform_rule=lambda arguments, got, _: self._reason_for(arguments, got),
        )

    def _get_inputs(self) -> list[Any]:
        layout, tensors = take_apart(self._drawer.draw(random.getrandbits(62)), "generate_input")
        for index in self._buffers:
            _poison(tensors[index])
        plan = Plan(layout, self._buffers, self._written, self._narrows, self._dtypes)
        return [plan, *tensors]

    def _reason(self, data: Any, outputs: list[torch.Tensor]) -> str | None:
        with unfilled_layers():
            return self._interface.reason(data, nested_like(self._nesting, iter(outputs)))

    def _reason_for(self, arguments: list[Any], outputs: list[torch.Tensor]) -> str | None:
        plan, *tensors = arguments
        return self._reason(plan.layout.filled(tensors), outputs)

    def _check_outputs(self, arguments: list[Any], returned: Any) -> str | None:
        return self._reason_for(arguments, outputs_in(returned, self._device))

    def learn(self) -> None:
        layout, tensors = self._draw()
        outputs = self._answer(layout, tensors)

        def passes(answer: list[torch.Tensor]) -> bool:
            own = [
                copy_with_strides(one) if index in self._written else one
                for index, one in enumerate(tensors)
            ]
            return self._reason(layout.filled(own), answer) is None

        # A check that never asks the reference tests properties, of an answer that is not unique.
        if not _runs(self._interface.reference, lambda: passes(outputs)):
            self.definition.check_outputs = self._check_outputs
            return
        self.definition.check_if_loose = self._check_outputs
        if _takes_other_dtypes(passes, outputs):
            self._dtypes = tuple(one.dtype for one in outputs)
        share = self.definition.least_share = _permitted_share(passes, outputs)
        floats = [one for one in tensors if one.is_floating_point()]
        if share >= _SHARE_OF_16_BITS and all(one.itemsize >= 4 for one in floats):
            self.definition.unvaried = (
                "the problem permits 16-bit arithmetic, whose range other inputs may exceed"
            )

    def _draw(self) -> tuple[Layout, list[torch.Tensor]]:
        with _EmptyTensors() as empty:
            data = self._drawer.draw(0)
        self._drawer.learn_seeding()
        layout, tensors = take_apart(data, "generate_input")
        self._buffers = tuple(i for i, one in enumerate(tensors) if empty.still_empty(one))
        self.definition.input_names = names_in(data, tensors, "data")
        return layout, [one.detach().to(self._device) for one in tensors]

    def _answer(self, layout: Layout, tensors: list[torch.Tensor]) -> list[torch.Tensor]:
        copies = [copy_with_strides(one) for one in tensors]
        versions = [one._version for one in copies]
        with unfilled_layers():
            returned = self._interface.reference(layout.filled(copies))
        self._written = tuple(
            index
            for index, (one, original) in enumerate(zip(copies, tensors, strict=True))
            if one._version != versions[index] or not same_bits(span(one), span(original))
        )
        self._narrows = any(one.dtype == torch.float32 for one in tensors)
        try:
            outputs = outputs_in(
                narrowed(returned, tensors) if self._narrows else returned, self._device
            )
        except KnownError as error:
            raise KnownError("malformed", f"reference.py: ref_kernel: {error}") from error
        self._nesting = nested_like(returned, itertools.repeat(True))
        named = nested_like(self._nesting, iter(outputs))
        self.definition.output_names = names_in(named, outputs, "output")
        self.definition.writable_inputs = sorted({*self._buffers, *self._written})
        return outputs


Passes = Callable[[list[torch.Tensor]], bool]


def _takes_other_dtypes(passes: Passes, outputs: list[torch.Tensor]) -> bool:
    other = [one.double() if one.dtype == torch.float32 else one.float() for one in outputs]
    try:
        return passes(other)
    except (RuntimeError, AssertionError, TypeError) as error:
        if lacks_memory(error):
            raise
        return False


def _permitted_share(passes: Passes, outputs: list[torch.Tensor]) -> float:
    """The first of the shares that the check refuses, when every value is too large by that much.
    So it follows the check's relative tolerance. An absolute one would excuse any small value."""

    def is_scaled(output: torch.Tensor) -> bool:
        return output.is_floating_point() and output.itemsize > 1

    def refuses(share: float) -> bool:
        return not passes([one * (1 + share) if is_scaled(one) else one for one in outputs])

    if not any(map(is_scaled, outputs)):
        return 0
    return _SHARES[bisect.bisect_left(_SHARES[:-1], True, key=refuses)]
