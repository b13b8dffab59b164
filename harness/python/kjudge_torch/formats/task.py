"""A task's reference.py. The contract gives the tensors and the parameters, and C++ draws."""

import ctypes
import functools
import inspect
import json
from collections.abc import Callable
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


class Reader(Format):
    def __init__(self, spec: Spec, device: str) -> None:
        super().__init__(spec, device)
        self._module = import_file(spec.path)
        if not hasattr(self._module, "reference") and not hasattr(self._module, "Model"):
            raise _malformed("must define a function `reference`, or a class `Model`")

    def _callee(self, params: Json) -> Any:
        if function := getattr(self._module, "reference", None):
            return functools.partial(function, **_keywords(function, params))
        model = self._module.Model(**_keywords(self._module.Model, params))
        if weights := named_tensors(model):
            raise _malformed(
                f"has the weight {next(iter(weights))}, which no submission would get; make it an "
                "input in task.json"
            )
        return model

    def definition(self, workload: Workload) -> Definition:
        case, device, make_callee = json.loads(workload.details), self.device, self._callee
        may_return_a_number = any(one["shape"] == [1] for one in case["outputs"])

        class Model(torch.nn.Module):
            def __init__(self) -> None:
                super().__init__()
                self.callee = make_callee(case["params"])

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
