"""A call's arguments without their tensors, in a form that the checker can send to the worker."""

import base64
import io
import pickle
from typing import Any

import torch

from .errors import KnownError
from .tensors import map_tensors

_MOST_BYTES = 2**19


class _Place:
    """Where a tensor goes."""

    def __init__(self, tensor: torch.Tensor) -> None:
        self.requires_grad = tensor.requires_grad


class _Pickler(pickle.Pickler):
    def persistent_id(self, value: Any) -> Any:
        return value.requires_grad if isinstance(value, _Place) else None


def pack(arguments: Any) -> str:
    file = io.BytesIO()
    try:
        _Pickler(file).dump(map_tensors(_Place, arguments))
    except (pickle.PicklingError, AttributeError, TypeError) as error:
        cause = f"get_inputs returns a value that cannot be sent to another process: {error}"
        raise KnownError("problem", f"the problem is at fault: {cause}") from error
    if file.tell() > _MOST_BYTES:
        cause = f"get_inputs returns over {_MOST_BYTES // 1024} KiB that are not tensors"
        raise KnownError("problem", f"the problem is at fault: {cause}")
    return base64.b64encode(file.getvalue()).decode()


class _Unpickler(pickle.Unpickler):
    def __init__(self, packed: str, tensors: list[torch.Tensor]) -> None:
        super().__init__(io.BytesIO(base64.b64decode(packed)))
        self._tensors = iter(tensors)

    def persistent_load(self, requires_grad: Any) -> torch.Tensor:
        return next(self._tensors).detach().requires_grad_(requires_grad)


def unpack(packed: str, tensors: list[torch.Tensor]) -> list[Any]:
    """Only the checker packs, so nothing of an entry's is ever unpickled. With no packed form, as
    for a native task, the arguments are the tensors."""
    return list(_Unpickler(packed, tensors).load()) if packed else tensors
