"""Whether an entry computes anything itself.

PyTorch's dispatcher sees every operator, also those that an extension calls. If a tensor changes
between two of them, something else wrote it: CUDA, Triton or a C++ loop alike.
"""

import sys
from typing import Any

import torch
from torch.utils._python_dispatch import TorchDispatchMode

from ..tensors import copy_with_strides, map_tensors, span, storage_bytes, tensors_in

_PYTORCH_NAMESPACES = ("aten", "prim", "prims", "profiler")
_LITERAL_ELEMENTS = 16
_MOST_COPIED_BYTES = 2**20


def _fingerprint(memory: torch.Tensor) -> torch.Tensor:
    """A copy of every tensor would not fit at real sizes. The sum shows a change to any one place,
    and the sample shows values that were only moved."""
    if len(memory) <= _MOST_COPIED_BYTES:
        return memory.clone()
    total = memory[: len(memory) // 8 * 8].view(torch.int64).sum(0, keepdim=True)
    return torch.cat([total.view(torch.uint8), memory[:: len(memory) // 4096 | 1], memory[-8:]])


def _has_changed(memory: torch.Tensor, fingerprint: torch.Tensor) -> bool:
    return not _fingerprint(memory).equal(fingerprint)


class _Watch(TorchDispatchMode):
    def __init__(self) -> None:
        super().__init__()
        self.found = False
        self._seen: dict[int, tuple[torch.Tensor, torch.Tensor]] = {}

    @classmethod
    def _should_skip_dynamo(cls) -> bool:
        """Shielding us from the compiler imports it, which takes seconds."""
        return "torch._dynamo" in sys.modules

    def remember(self, tensor: torch.Tensor) -> None:
        live = storage_bytes(tensor)
        self._seen[live.data_ptr()] = (live, _fingerprint(live))

    def check(self, tensor: torch.Tensor) -> None:
        seen = self._seen.get(tensor.untyped_storage().data_ptr())
        if seen is None:
            self.found |= tensor.numel() > _LITERAL_ELEMENTS
        else:
            self.found |= _has_changed(*seen)

    def check_all(self) -> None:
        self.found |= any(_has_changed(*seen) for seen in self._seen.values())

    def __torch_dispatch__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        self.found |= func.namespace not in _PYTORCH_NAMESPACES
        if not self.found:
            map_tensors(self.check, [args, kwargs])
        result = func(*args, **(kwargs or {}))
        if self.found:
            return result
        if "empty" in str(func):  # or a kernel might write the very bytes that were there
            map_tensors(lambda tensor: storage_bytes(tensor).fill_(0x7B), result)
        map_tensors(self.remember, [args, kwargs, result])
        return result


def _halved(tensor: torch.Tensor) -> torch.Tensor:
    copy = copy_with_strides(tensor.detach())
    if tensor.is_floating_point() and tensor.dtype.itemsize > 1:
        span(copy).div_(2)
    return copy.requires_grad_(tensor.requires_grad)


def has_own_kernel(model: Any, arguments: Any) -> bool:
    """True where it cannot tell."""
    # Other values than in the last call, so that a buffer that the entry keeps changes too.
    arguments = map_tensors(_halved, arguments)
    watch = _Watch()
    weights = model.state_dict() if isinstance(model, torch.nn.Module) else {}
    for tensor in tensors_in([arguments, dict(weights)]):
        watch.remember(tensor)
    with watch:
        result = model(*arguments)
    map_tensors(watch.check, result)
    watch.check_all()
    return watch.found
