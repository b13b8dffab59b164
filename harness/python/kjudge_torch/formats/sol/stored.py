"""Reads one tensor of a .safetensors file: 8 bytes of length, that much JSON, and then the data."""

from pathlib import Path

import torch

from ...errors import KnownError
from .fields import Field

_LONGEST_HEADER = 2**24
_LARGEST_OFFSET = 2**60
_LFS_POINTER = b"version https://git-lfs"
_CODES = {
    torch.float64: "F64",
    torch.float32: "F32",
    torch.float16: "F16",
    torch.bfloat16: "BF16",
    torch.float8_e4m3fn: "F8_E4M3",
    torch.float8_e5m2: "F8_E5M2",
    torch.int64: "I64",
    torch.int32: "I32",
    torch.int16: "I16",
    torch.int8: "I8",
    torch.uint8: "U8",
    torch.bool: "BOOL",
}


def is_lfs_pointer(path: Path) -> bool:
    """A clone without Git LFS has a few lines of text in place of each data file."""
    with path.open("rb") as file:
        return file.read(len(_LFS_POINTER)) == _LFS_POINTER


def locate(path: Path, key: str, dtype: torch.dtype, shape: tuple[int, ...]) -> range:
    """The tensor's bytes in the file, if it is as the definition declares it."""
    size = path.stat().st_size
    with path.open("rb") as file:
        length = int.from_bytes(file.read(8), "little")
        if length > min(size - 8, _LONGEST_HEADER):
            raise KnownError(
                "malformed", f"{path.name} is cut short, or is not in safetensors form"
            )
        header = Field.parse(file.read(length).decode(errors="replace"), path.name)
    entry = header[key]
    if entry["dtype"].value != _CODES[dtype]:
        raise entry["dtype"].must_be(f"{_CODES[dtype]}, as the definition says")
    if entry["shape"].value != list(shape):
        raise entry["shape"].fault(f"is {entry['shape'].value}, but the workload has {list(shape)}")
    offsets = [8 + length + one.whole(_LARGEST_OFFSET) for one in entry["data_offsets"].items(2)]
    wanted = torch.Size(shape).numel() * dtype.itemsize
    if len(offsets) != 2 or offsets[1] - offsets[0] != wanted or offsets[1] > size:
        raise entry["data_offsets"].fault(f"do not give {wanted} bytes within the file")
    return range(*offsets)


def load(path: Path, key: str, dtype: torch.dtype, shape: tuple[int, ...]) -> torch.Tensor:
    place = locate(path, key, dtype, shape)
    if not place:
        return torch.empty(shape, dtype=dtype, device="cpu")
    data = bytearray(len(place))
    with path.open("rb") as file:
        file.seek(place.start)
        file.readinto(data)
    return torch.frombuffer(data, dtype=torch.uint8).view(dtype).view(shape)
