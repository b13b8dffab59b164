"""A task's reference.py. The contract gives the tensors and the parameters, and C++ draws."""

import ctypes
import functools
import inspect
import json
from collections.abc import Callable
from pathlib import Path
from types import ModuleType
from typing import Any

import torch

from ..errors import KnownError
from ..source import import_file
from ..state import named_tensors
from ..tensors import Json, dtype_name, outputs_in
from .base import Definition, Format, Spec, Workload

# PythonTaskChecker::draw: an input's index, the call's seed, and where to write.
_Draw = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_int32, ctypes.c_uint64, ctypes.c_void_p)


def _malformed(cause: str) -> KnownError:
    return KnownError("malformed", f"the problem is at fault: reference.py {cause}")


def _draw(case: Json, device: str) -> list[torch.Tensor]:
    seed, draw = int(torch.randint(2**62, (), device="cpu")), _Draw(case["draw"])
    inputs = [
        torch.empty(one["shape"], dtype=getattr(torch, one["dtype"]), device=device)
        for one in case["inputs"]
    ]
    for index, tensor in enumerate(inputs):
        if tensor.numel() and draw(index, seed, tensor.data_ptr()) != 0:
            raise RuntimeError(f"the device failed to draw input {index}")
    return inputs


def _check_outputs(outputs: list[torch.Tensor], wanted: list[Json]) -> None:
    if len(outputs) != len(wanted):
        raise _malformed(f"returns {len(outputs)} tensors, and task.json has {len(wanted)}")
    for got, one in zip(outputs, wanted, strict=True):
        shape = list(got.shape)
        if (dtype_name(got.dtype), shape) != (one["dtype"], one["shape"]):
            raise _malformed(
                f"returns {dtype_name(got.dtype)} {shape} as {one['name']}, where task.json has "
                f"{one['dtype']} {one['shape']}"
            )


def _keywords(callee: Callable[..., Any], params: Json) -> Json:
    """Those of the parameters that it names. JSON has infinity as a text."""
    named = inspect.signature(callee).parameters
    takes_any = inspect.isfunction(callee) and any(
        one.kind is one.VAR_KEYWORD for one in named.values()
    )
    return {
        name: float(value) if isinstance(value, str) else value
        for name, value in params.items()
        if takes_any or name in named
    }


def _import_reference(path: Path) -> ModuleType:
    module = import_file(path)
    if not hasattr(module, "reference") and not hasattr(module, "Model"):
        raise _malformed("must define a function `reference`, or a class `Model`")
    return module


def _callee(module: ModuleType, params: Json) -> Any:
    if function := getattr(module, "reference", None):
        return functools.partial(function, **_keywords(function, params))
    model = module.Model(**_keywords(module.Model, params))
    if weights := named_tensors(model):
        raise _malformed(
            f"has the weight {next(iter(weights))}, which no submission would get; make it an "
            "input in task.json"
        )
    return model


def peer_class(path: Path, device: str) -> type:
    """The reference as an entry, for torch:eager and torch:compile. It takes every parameter."""
    module = _import_reference(path)

    class Peer(torch.nn.Module):
        def __init__(self, /, **params: Any) -> None:
            super().__init__()
            self.callee = _callee(module, params)

        def forward(self, *inputs: torch.Tensor) -> Any:
            answer = self.callee(*inputs)
            if isinstance(answer, torch.Tensor) and answer.ndim > 0:
                return answer
            return [torch.atleast_1d(one) for one in outputs_in(answer, device)]

    return Peer


class Reader(Format):
    def __init__(self, spec: Spec, device: str) -> None:
        super().__init__(spec, device)
        self._module = _import_reference(spec.path)

    def definition(self, workload: Workload) -> Definition:
        case, device, module = json.loads(workload.details), self.device, self._module
        may_return_a_number = any(one["shape"] == [1] for one in case["outputs"])

        class Model(torch.nn.Module):
            def __init__(self) -> None:
                super().__init__()
                self.callee = _callee(module, case["params"])

            def forward(self, *inputs: torch.Tensor) -> Any:
                answer = self.callee(*inputs)
                if may_return_a_number:  # a contract has no tensor without axes
                    return [torch.atleast_1d(one) for one in outputs_in(answer, device)]
                return answer

        draw = functools.partial(_draw, case, device)
        _check_outputs(outputs_in(Model().eval()(*draw()), device), case["outputs"])
        return Definition(
            model_class=Model,
            get_inputs=draw,
            entry_class=lambda _: Model,
            input_names=[one["name"] for one in case["inputs"]],
            output_names=[one["name"] for one in case["outputs"]],
        )
