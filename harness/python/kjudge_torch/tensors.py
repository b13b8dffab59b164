"""Between PyTorch's tensors and the addresses that C++ deals in."""

import ctypes
import functools
import math
from collections.abc import Callable, Sequence
from typing import Any

import torch

from .errors import KnownError

Json = dict[str, Any]

# The C type's own methods, which an entry cannot replace.
_RAW: Any = torch.Tensor.__base__
# On a GPU, torch.equal takes a byte of memory for each element.
_COMPARED_BYTES = 2**28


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
    return [value.resolve_conj().resolve_neg()]  # these two flags are not in the memory


def dtype_name(dtype: torch.dtype) -> str:
    return str(dtype).removeprefix("torch.")


def extent(shape: Sequence[int], strides: Sequence[int]) -> int:
    """How many elements of memory a tensor spans, gaps included."""
    if 0 in shape:
        return 0
    return 1 + sum((size - 1) * stride for size, stride in zip(shape, strides, strict=True))


def describe(tensors: list[torch.Tensor], name: str) -> list[Json]:
    """Metadata only, so that no code of the entry's runs."""
    return [
        {
            "name": name if len(tensors) == 1 else f"{name}{index}",
            "dtype": dtype_name(tensor.dtype),
            "element_bytes": tensor.dtype.itemsize,
            "shape": list(_RAW.size(tensor)),
            "strides": list(_RAW.stride(tensor)),
            "bytes": extent(_RAW.size(tensor), _RAW.stride(tensor)) * tensor.dtype.itemsize,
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


@functools.lru_cache(maxsize=256)
def _cuda_bytes(address: int, size: int) -> torch.Tensor:
    """Every call of a case borrows the same places, and asking the driver about one is slow."""
    return torch.as_tensor(_CudaBytes(address, size), device="cuda")


def borrow_bytes(address: int, size: int, device: str) -> torch.Tensor:
    if size == 0:
        return torch.empty(0, dtype=torch.uint8, device=device)
    if device == "cuda":
        return _cuda_bytes(address, size).data  # with a version of its own
    return torch.frombuffer((ctypes.c_char * size).from_address(address), dtype=torch.uint8)


def borrow(place: Json, device: str, contiguous: bool = False) -> torch.Tensor:
    """The judge's memory as a tensor. It launches nothing and reads nothing."""
    dtype, shape = getattr(torch, place["dtype"]), place.get("shape", [])
    strides = None if contiguous else place.get("strides")
    count = extent(shape, strides) if strides else math.prod(shape)
    if count == 0:
        return torch.empty(shape, dtype=dtype, device=device)
    flat = borrow_bytes(int(place["address"]), count * dtype.itemsize, device).view(dtype)
    return flat.as_strided(shape, strides) if strides else flat.view(shape)


def span(tensor: torch.Tensor) -> torch.Tensor:
    """The memory from a tensor's first element to its last, as one axis."""
    return tensor.as_strided((extent(tensor.shape, tensor.stride()),), (1,))


def is_dense(tensor: torch.Tensor) -> bool:
    """Whether its elements fill their span once each, in any order of the axes."""
    axes = sorted(range(tensor.ndim), key=tensor.stride, reverse=True)
    return tensor.permute(axes).is_contiguous()


def copy_with_strides(tensor: torch.Tensor) -> torch.Tensor:
    return span(tensor).clone().as_strided(tensor.shape, tensor.stride())


def as_bytes(tensor: torch.Tensor) -> torch.Tensor:
    """Its elements' bytes in row-major order; a view if the tensor is contiguous."""
    return span(tensor.detach().contiguous()).view(torch.uint8)


def same_bits(first: torch.Tensor, second: torch.Tensor) -> bool:
    """Unlike torch.equal, this takes every dtype, and a NaN equals itself."""
    if first.shape != second.shape or first.dtype != second.dtype:
        return False
    ours, theirs = as_bytes(first), as_bytes(second)
    return all(
        ours[start : start + _COMPARED_BYTES].equal(
            theirs[start : start + _COMPARED_BYTES].to(ours.device)
        )
        for start in range(0, len(ours), _COMPARED_BYTES)
    )


def is_uniform(tensor: torch.Tensor) -> bool:
    elements = as_bytes(tensor).view(-1, tensor.dtype.itemsize)
    return elements[1:].equal(elements[:-1])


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
