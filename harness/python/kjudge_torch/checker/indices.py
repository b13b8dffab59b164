"""Refuses an index that is out of range, before an operator takes it.

On a GPU, PyTorch's own test of that ends the process's context. The judge's variants, pieces and
perturbed runs can all turn a reference's valid indices into such ones.
"""

from typing import Any

import torch

# These take a tensor, an axis, and the indices along it.
_ALONG_AXIS = (
    *("gather", "scatter", "scatter_add", "scatter_reduce"),
    *("index_select", "index_add", "index_copy", "index_reduce"),
)
_BY_LIST = ("index", "index_put", "index_put_impl")


def _require_within(indices: torch.Tensor, lowest: int, size: int) -> None:
    if indices.numel() > 0 and bool(((indices < lowest) | (indices >= size)).any()):
        raise IndexError(f"an index is out of range for an axis of size {size}")


def check_indices(name: str, args: tuple[Any, ...]) -> None:
    if name in _ALONG_AXIS and args[0].ndim and isinstance(args[2], torch.Tensor):
        _require_within(args[2], 0, args[0].shape[args[1]])
    elif name == "embedding":
        _require_within(args[1], 0, len(args[0]))
    elif name in _BY_LIST:
        axis = 0
        for one in args[1]:
            is_mask = one is not None and one.dtype in (torch.bool, torch.uint8)
            if one is not None and not is_mask and axis < args[0].ndim:
                _require_within(one, -args[0].shape[axis], args[0].shape[axis])
            axis += one.ndim if is_mask else 1
