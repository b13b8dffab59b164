"""Watches an entry's constructor, and can give it weights while it runs.

A constructor may fold, transpose or copy a weight as soon as it has made it. Setting the weight
afterwards would miss those copies. So the entry is constructed once to learn what it registers, and
again with each weight replaced as soon as it holds its starting value.
"""

import contextlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import torch
from torch.nn.modules import module as hooks

from ..state import attributes, named_tensors
from ..tensors import same_bits

# The name under which a tensor was registered, and how many were registered so before it.
Registration = tuple[str, int]
_Owners = dict[Registration, torch.nn.Module]


@dataclass(eq=False)
class Slot:
    """A tensor of the entry's."""

    name: str  # dotted; only the last part if the entry dropped its layer after use
    kept: bool
    registration: Registration | None
    is_parameter: bool
    start: torch.Tensor


@dataclass
class Gift:
    slot: Slot
    replaces: torch.Tensor
    value: torch.Tensor


def _registered(module: torch.nn.Module, key: str) -> torch.Tensor | None:
    held = vars(module)
    tensor = held.get("_parameters", {}).get(key, held.get("_buffers", {}).get(key))
    usable = isinstance(tensor, torch.Tensor) and not torch.nn.parameter.is_lazy(tensor)
    return tensor if usable and tensor.layout == torch.strided and not tensor.is_meta else None


@contextlib.contextmanager
def _recording(owners: _Owners, on_new: Callable[[Registration], None]) -> Iterator[None]:
    seen: dict[str, set[int]] = {}

    def note(module: torch.nn.Module, key: str, tensor: Any) -> None:
        modules = seen.setdefault(key, set())
        if tensor is not None and id(module) not in modules:
            registration = (key, len(modules))
            modules.add(id(module))
            owners[registration] = module
            on_new(registration)

    with (
        hooks.register_module_parameter_registration_hook(note),
        hooks.register_module_buffer_registration_hook(note),
    ):
        yield


def survey(construct: Callable[[], Any]) -> tuple[Any, list[Slot]]:
    """A model, and its tensors in the order of their making as far as that is known."""
    owners: _Owners = {}
    with _recording(owners, lambda _: None):
        model = construct()
    unclaimed = {(id(module), one[0]): one for one, module in owners.items()}
    tensors = named_tensors(model)
    slots = []
    for name, module, key, _ in attributes(model):
        registration = unclaimed.pop((id(module), key), None)
        if name in tensors:
            slots.append(_slot(name, True, registration, tensors[name]))
    for registration in unclaimed.values():
        if (tensor := _registered(owners[registration], registration[0])) is not None:
            slots.append(_slot(registration[0], False, registration, tensor))
    order = {registration: index for index, registration in enumerate(owners)}
    slots.sort(key=lambda one: order[one.registration] if one.registration else len(order))
    return model, slots


def _slot(name: str, kept: bool, registration: Registration | None, tensor: torch.Tensor) -> Slot:
    is_parameter = isinstance(tensor, torch.nn.Parameter)
    start = tensor.detach() if is_parameter else tensor.detach().clone()  # calls change buffers
    return Slot(name, kept, registration, is_parameter, start)


def _offer(tensor: torch.Tensor | None, gift: Gift) -> bool:
    if tensor is None or tensor.numel() != gift.value.numel():
        return False
    if not same_bits(tensor, gift.replaces.to(tensor.dtype).reshape(tensor.shape)):
        return False
    tensor.detach().copy_(gift.value.reshape(tensor.shape))
    return True


def construct_with(construct: Callable[[], Any], gifts: list[Gift]) -> tuple[Any, set[Slot]]:
    """A model, and the slots that took their gifts during its construction."""
    by_registration = {gift.slot.registration: gift for gift in gifts}
    owners: _Owners = {}
    waiting: dict[int, dict[str, Gift]] = {}
    taken: set[Slot] = set()
    original: Any = torch.nn.Module.__getattr__

    def expect(registration: Registration) -> None:
        if gift := by_registration.get(registration):
            waiting.setdefault(id(owners[registration]), {})[registration[0]] = gift

    def deliver(module: torch.nn.Module, keys: list[str]) -> None:
        if torch.cuda.is_initialized() and torch.cuda.is_current_stream_capturing():
            return
        for key in keys:
            gift = waiting[id(module)][key]
            if _offer(_registered(module, key), gift):
                taken.add(gift.slot)

    def read(module: torch.nn.Module, key: str) -> Any:
        if not torch.compiler.is_compiling() and key in waiting.get(id(module), ()):
            deliver(module, [key])
        return original(module, key)

    def adopt(_parent: torch.nn.Module, _key: str, child: torch.nn.Module) -> None:
        deliver(child, list(waiting.get(id(child), ())))

    with _recording(owners, expect), hooks.register_module_module_registration_hook(adopt):
        torch.nn.Module.__getattr__ = read  # type: ignore[method-assign]
        try:
            model = construct()
        finally:
            torch.nn.Module.__getattr__ = original  # type: ignore[method-assign]
    return model, taken


def give_the_rest(model: torch.nn.Module, gifts: list[Gift], taken: set[Slot]) -> None:
    """A slot that took its gift may have been changed on purpose since, or initialised again."""
    tensors = named_tensors(model)
    for gift in gifts:
        tensor = tensors.get(gift.slot.name) if gift.slot.kept else None
        if gift.slot in taken:
            _offer(tensor, gift)
        elif tensor is not None and tensor.shape == gift.value.shape:
            tensor.detach().copy_(gift.value)
