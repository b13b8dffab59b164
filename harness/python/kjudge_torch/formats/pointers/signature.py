"""The parameters of an entry's function, and the starter that declares them."""

import ctypes
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import torch

from .problem_file import ProblemFile

MOST_PARAMETERS = 64

_C_NAMES = {
    ctypes.c_bool: "bool",
    ctypes.c_int8: "int8_t",
    ctypes.c_uint8: "uint8_t",
    ctypes.c_int16: "int16_t",
    ctypes.c_uint16: "uint16_t",
    ctypes.c_int32: "int",
    ctypes.c_uint32: "uint32_t",
    ctypes.c_int64: "int64_t",
    ctypes.c_uint64: "size_t",
    ctypes.c_float: "float",
    ctypes.c_double: "double",
}


@dataclass(frozen=True)
class Parameter:
    name: str
    c_type: Any  # of a scalar, or of a pointer's elements; None for what only Python can take
    is_pointer: bool
    is_written: bool

    @staticmethod
    def of_type(name: str, declared: Any, is_written: bool) -> "Parameter | None":
        """From a type of ctypes', torch.Tensor or another class. None for anything else."""
        if not isinstance(declared, type):
            return None
        if issubclass(declared, ctypes._Pointer):
            element: Any = declared._type_
            return Parameter(name, element, True, is_written) if element in _C_NAMES else None
        c_type = declared if declared in _C_NAMES else None
        return Parameter(name, c_type, declared is torch.Tensor, is_written)

    def fault_of(self, value: Any) -> str | None:
        """Why the value cannot be passed as this parameter."""
        found = f"gives {self.name} a value of type {type(value).__name__}"
        if self.is_pointer:
            if not isinstance(value, torch.Tensor):
                return f"{found}, where a tensor is needed"
        elif self.c_type is not None:
            try:
                self.c_type(value)
            except TypeError:
                return f"{found}, which is no {_C_NAMES[self.c_type]}"
        return None

    def in_c(self) -> str:
        const = "const " if self.is_pointer and not self.is_written else ""
        return f"{const}{_C_NAMES[self.c_type]}{'*' if self.is_pointer else ''} {self.name}"


def check_count(file: ProblemFile, field: str, count: int) -> None:
    if not 1 <= count <= MOST_PARAMETERS:
        raise file.malformed(field, f"has {count} parameters; give 1 to {MOST_PARAMETERS}")


def check_values(
    file: ProblemFile, field: str, parameters: Sequence[Parameter], values: Sequence[Any]
) -> None:
    for parameter, value in zip(parameters, values, strict=True):
        if fault := parameter.fault_of(value):
            raise file.malformed(field, fault)


def starter_for(function: str, parameters: Sequence[Parameter], language: str) -> str | None:
    """It declares the function, and computes nothing."""
    written = ", ".join(one.name for one in parameters if one.is_written)
    task = f"Write the answer to {written or 'the outputs'}. Every tensor is contiguous."
    if language in ("python", "triton"):
        triton = "import triton\nimport triton.language as tl\n" if language == "triton" else ""
        names = ", ".join(one.name for one in parameters)
        return f'import torch\n{triton}\n\ndef {function}({names}):\n    """{task}"""\n'
    if any(one.c_type is None for one in parameters):
        return None
    lines = ["#include <cstddef>", "#include <cstdint>", "", f"// {task}"]
    if language == "cuda":
        lines[:0] = ["#include <cuda_runtime.h>", ""]
        lines.append("// Launch on the default stream; there is no need to synchronise.")
    if any(one.is_pointer and one.c_type is ctypes.c_uint16 for one in parameters):
        lines.append("// A uint16_t stands for any 16-bit type, such as half.")
    declared = ",\n    ".join(one.in_c() for one in parameters)
    return "\n".join([*lines, f'extern "C" void {function}(\n    {declared}) {{', "}", ""])
