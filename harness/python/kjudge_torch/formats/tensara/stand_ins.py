"""Takes the place of the module `problem`, which is part of the platform's engine."""

import ctypes
import hashlib
from typing import Any

import torch

# By a parameter's `type`: how C gets it, and the name of its tensor's dtype.
TYPES: dict[str, tuple[Any, str]] = {
    "float": (ctypes.c_float, "float32"),
    "double": (ctypes.c_double, "float64"),
    "float16": (ctypes.c_uint16, "float16"),
    "float8": (ctypes.c_uint8, "float8_e4m3fn"),
    "float4": (ctypes.c_uint8, "float4_e2m1fn_x2"),
    "int": (ctypes.c_int, "int32"),
    "size_t": (ctypes.c_size_t, "int64"),
    "uint8_t": (ctypes.c_uint8, "uint8"),
    "uint32_t": (ctypes.c_uint32, "int32"),
    "uint64_t": (ctypes.c_uint64, "int64"),
}


class Problem:
    parameters: Any = None
    is_exact = False

    def __init__(self, name: str, time_limit: int = 100) -> None:
        self.name, self.time_limit = name, time_limit

    def param_dtype(self, key: int | str) -> torch.dtype:
        by_name = {one["name"]: one for one in self.parameters}
        parameter = self.parameters[key] if isinstance(key, int) else by_name[key]
        return getattr(torch, TYPES[parameter["type"]][1], torch.uint8)

    def get_extra_params(self, test_case: Any) -> list[Any]:
        return []

    @staticmethod
    def get_seed(text: str) -> int:
        """The judge mixes a number of its own into whichever seed a problem sets."""
        return int.from_bytes(hashlib.sha256(text.encode()).digest()[:4], "little") >> 1
