"""An entry's function, in C or in Python, as a model that the judge can call."""

import ctypes
import functools
import inspect
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import torch

from ...errors import KnownError, importing_entry
from ...in_place import InPlace
from ...source import import_file
from .signature import Parameter

# From all of a function's arguments, in order, to the call with nothing left to convert.
Binder = Callable[[list[Any]], Callable[[], Any]]
# From a call's inputs and its outputs to all of the function's arguments.
Arranger = Callable[[Sequence[Any], list[torch.Tensor]], list[Any]]
Layout = tuple[Sequence[int], torch.dtype]


def _load_c(library: Path, name: str, parameters: Sequence[Parameter]) -> Binder:
    for one in parameters:
        if one.c_type is None:
            message = f"{name} takes {one.name} as a Python object, so submit a .py file"
            raise KnownError("cannot_express", message)
    try:
        function = getattr(ctypes.CDLL(str(library)), name, None)
    except OSError as error:
        cause = str(error).removeprefix(f"{library}: ")
        raise KnownError("import", f"it compiled, but cannot be loaded: {cause}") from error
    if function is None:
        declared = ", ".join(one.in_c() for one in parameters)
        raise KnownError("import", f'it does not define extern "C" void {name}({declared})')
    function.restype = None

    def bind(values: list[Any]) -> Callable[[], Any]:
        converted = [
            ctypes.c_void_p(value.data_ptr()) if one.is_pointer else one.c_type(value)
            for one, value in zip(parameters, values, strict=True)
        ]
        return functools.partial(function, *converted)

    return bind


def _load_python(path: Path, name: str, parameters: Sequence[Parameter]) -> Binder:
    with importing_entry():
        function = getattr(import_file(path), name, None)
    wanted = f"{name}({', '.join(one.name for one in parameters)})"
    if not callable(function):
        raise KnownError("import", f"{path.name} does not define {wanted}")
    if inspect.isfunction(function):
        try:
            inspect.signature(function, follow_wrapped=False).bind(*parameters)
        except TypeError as error:
            raise KnownError("import", f"it cannot be called as {wanted}: {error}") from error
    return lambda values: functools.partial(function, *values)


def load_entry(path: Path, name: str, parameters: Sequence[Parameter]) -> Binder:
    return (_load_c if path.suffix == ".so" else _load_python)(path, name, parameters)


def in_place_class(
    binder: Binder, arrange: Arranger, zeroed: Sequence[int], layouts: list[Layout], device: str
) -> type[InPlace]:
    """`layouts` are those of the outputs. They may be empty until the judge has handed some out.
    All this stays outside the instance, where it would be taken for weights and state."""

    class Function(InPlace):
        zeroed_outputs = zeroed

        def bind(self, arguments: Sequence[Any], outputs: list[torch.Tensor]) -> Callable[[], Any]:
            layouts[:] = [(one.shape, one.dtype) for one in outputs]
            return binder(arrange(arguments, outputs))

        def forward(self, *arguments: Any) -> list[torch.Tensor]:
            outputs = [torch.zeros(shape, dtype=dtype, device=device) for shape, dtype in layouts]
            binder(arrange(arguments, [one.detach() for one in outputs]))()
            return outputs

    return Function
