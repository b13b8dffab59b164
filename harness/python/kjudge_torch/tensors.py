"""Between PyTorch's tensors and the addresses that the worker deals in."""

import ctypes
from collections.abc import Callable
from typing import Any

import torch

from .errors import KnownError

Json = dict[str, Any]

# The C type's own methods, which an entry cannot replace.
_RAW: Any = torch.Tensor.__base__


def map_tensors(change: Callable[[torch.Tensor], Any], value: Any) -> Any:
    if isinstance(value, torch.Tensor):
        return change(value)
    if isinstance(value, dict):
        return {key: map_tensors(change, item) for key, item in value.items()}
    if isinstance(value, (list, tuple)):
        items = [map_tensors(change, item) for item in value]
        return items if isinstance(value, list) else tuple(items)
    return value


def tensors_in(value: Any) -> list[torch.Tensor]:
    found: list[torch.Tensor] = []
    map_tensors(found.append, value)
    return found


def outputs_in(value: Any, device: str) -> list[torch.Tensor]:
    """What a model returned, flattened. Numbers become tensors, and a dict goes by its keys."""
    if isinstance(value, dict):
        value = [value[key] for key in sorted(value)]
    if isinstance(value, (list, tuple)):
        return [tensor for item in value for tensor in outputs_in(item, device)]
    if isinstance(value, (bool, int, float)):
        return [torch.tensor(value, device=device)]
    if value is None:
        return []
    if not isinstance(value, torch.Tensor):
        raise KnownError("not_a_tensor", f"it returned a {type(value).__name__}, not a tensor")
    if type(value) not in (torch.Tensor, torch.nn.Parameter):
        message = f"it returned a {type(value).__name__}; a subclass could compute after the timer"
        raise KnownError("subclass", message)
    if value.device.type != device or value.layout != torch.strided:
        message = (
            f"it returned a {value.layout} tensor on {value.device}, not a dense one on {device}"
        )
        raise KnownError("not_a_tensor", message)
    return [value]


def describe(tensors: list[torch.Tensor], name: str) -> list[Json]:
    """Metadata only, so that no code of the entry's runs."""
    return [
        {
            "name": name if len(tensors) == 1 else f"{name}{index}",
            "dtype": str(tensor.dtype).removeprefix("torch."),
            "shape": list(_RAW.size(tensor)),
            "strides": list(_RAW.stride(tensor)),
            "address": _RAW.data_ptr(tensor),
        }
        for index, tensor in enumerate(tensors)
    ]


class _CudaBytes:
    def __init__(self, address: int, size: int) -> None:
        self.__cuda_array_interface__ = {
            "version": 2,
            "typestr": "|u1",
            "shape": (size,),
            "data": (address, False),
        }


def borrow(address: int, like: torch.Tensor, device: str) -> torch.Tensor:
    """The judge's memory as a tensor with the shape, dtype and strides of `like`."""
    size = like.numel() * like.element_size()
    if size == 0:
        return torch.empty_like(like, device=device)
    if device == "cuda":
        raw = torch.as_tensor(_CudaBytes(address, size), device=device)
    else:
        raw = torch.frombuffer((ctypes.c_char * size).from_address(address), dtype=torch.uint8)
    tensor = raw.view(like.dtype).as_strided(like.shape, like.stride())
    return tensor.requires_grad_(like.requires_grad)


def storage_bytes(tensor: torch.Tensor) -> torch.Tensor:
    return torch.empty(0, dtype=torch.uint8, device=tensor.device).set_(tensor.untyped_storage())


def free_blocks(device: str) -> list[Json]:
    """What PyTorch's allocator holds for reuse. Only the GPU's keeps such a list."""
    blocks = []
    for segment in torch.cuda.memory_snapshot() if device == "cuda" else []:
        address = segment["address"]
        for block in segment["blocks"]:
            if block["state"] == "inactive":
                blocks.append({"address": address, "size": block["size"]})
            address += block["size"]
    return blocks
