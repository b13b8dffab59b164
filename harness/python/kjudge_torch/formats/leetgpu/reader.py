"""Reads a challenge, and gives the judge its cases."""

import functools
import math
from collections.abc import Callable, Sequence
from types import ModuleType
from typing import Any

import torch

from ...errors import KnownError
from ...tensors import tensors_in
from ..base import Definition, Workload
from ..pointers.entries import Layout, in_place_class
from ..pointers.leeway import permitted_share
from ..pointers.reader import PointerFormat
from ..pointers.signature import Parameter, check_count
from ..pointers.spread import narrow_to_spread
from . import stand_ins
from .cases import Cases, Plan
from .modules import put_together

_DIRECTIONS = ("in", "out", "inout")
_COMPARED = 2**24  # elements at a time, since integers are widened


def _is_close(got: torch.Tensor, expected: torch.Tensor, rtol: float, atol: float) -> bool:
    dtype = expected.dtype if expected.is_floating_point() else torch.float64
    parts = zip(got.flatten().split(_COMPARED), expected.flatten().split(_COMPARED), strict=True)
    return all(torch.allclose(a.to(dtype), b.to(dtype), rtol, atol) for a, b in parts)


class Reader(PointerFormat):
    entry_point = "solve"

    def _read(self) -> None:
        device = self.device
        core = ModuleType("core")
        vars(core)["challenge_base"] = stand_ins
        module = self.file.run(device, {"core": core, "core.challenge_base": stand_ins})
        if not isinstance(getattr(module, "Challenge", None), type):
            raise self.file.malformed("the class Challenge", "is missing")
        with self.file.running("Challenge(device)"):
            self._challenge = module.Challenge(device=device)
        generators = [f"generate_{kind}_test" for kind in ("example", "functional", "performance")]
        self.file.require_methods(
            self._challenge, "reference_impl", "get_solve_signature", *generators
        )
        self._rtol, self._atol = self._number("rtol"), self._number("atol")
        if (gpus := self._number("num_gpus")) > 1:
            raise KnownError("skip", f"the problem needs {gpus:g} GPUs, and a judging has one")
        self.parameters, only_written = self._read_signature()
        self._cases = Cases(self.file, self._challenge, self.parameters, only_written, device)

    def _number(self, name: str) -> float:
        value = getattr(self._challenge, name, None)
        if not isinstance(value, (int, float)) or not 0 <= value < math.inf:
            found = "missing" if value is None else repr(value)[:40]
            raise self.file.malformed(name, f"is {found}; give a number that is not negative")
        return float(value)

    def _read_signature(self) -> tuple[list[Parameter], list[str]]:
        """The parameters, and the names of those whose direction is "out"."""
        field = "get_solve_signature"
        with self.file.running(field):
            signature = self._challenge.get_solve_signature()
        if not isinstance(signature, dict):
            raise self.file.malformed(field, f"returns a {type(signature).__name__}, not a dict")
        check_count(self.file, field, len(signature))
        parameters = []
        for name, pair in signature.items():
            parameter = None
            if isinstance(pair, (tuple, list)) and len(pair) == 2 and pair[1] in _DIRECTIONS:
                parameter = Parameter.of_type(name, pair[0], is_written=pair[1] != "in")
            if parameter is None or (parameter.is_written and not parameter.is_pointer):
                wanted = 'a type and "in", or a pointer type and "out" or "inout"'
                raise self.file.malformed(field, f"gives {name} {repr(pair)[:80]}; give {wanted}")
            parameters.append(parameter)
        if not any(one.is_written for one in parameters):
            raise self.file.malformed(field, 'has no "out" or "inout" parameter')
        return parameters, [name for name, pair in signature.items() if pair[1] == "out"]

    def workloads(self) -> list[Workload]:
        self._skip_if_unread()
        return self._cases.workloads()

    def _bind_reference(self, values: list[Any]) -> Callable[[], Any]:
        named = {one.name: value for one, value in zip(self.parameters, values, strict=True)}
        return functools.partial(self._challenge.reference_impl, **named)

    def _platform_rule(self, _: Any, got: list[Any], expected: list[Any]) -> str | None:
        if all(
            _is_close(*pair, self._rtol, self._atol) for pair in zip(got, expected, strict=True)
        ):
            return None
        return f"it fails torch.allclose with an atol of {self._atol:g}, rtol of {self._rtol:g}"

    def definition(self, workload: Workload) -> Definition:
        self._skip_if_unread()
        plan = Plan.read(workload.details or self.workloads()[0].details)
        names = [one.name for one in plan.outputs]
        inputs = [one for one in self.parameters if one.name not in names]
        layouts: list[Layout] = [(one.shape, getattr(torch, one.dtype)) for one in plan.outputs]
        zeroed = [index for index, one in enumerate(plan.outputs) if one.zeroed]

        def arrange(arguments: Sequence[Any], outputs: list[torch.Tensor]) -> list[Any]:
            values: dict[str, Any] = dict(zip(names, outputs, strict=True))
            for parameter, value in zip(inputs, arguments, strict=True):
                values[parameter.name] = put_together(value)
                # The judge lets an entry write only to the inputs that the reference has touched.
                for tensor in tensors_in(value) if parameter.is_written else ():
                    torch.autograd.graph.increment_version(tensor)
            return [values[one.name] for one in self.parameters]

        definition = Definition(
            model_class=in_place_class(self._bind_reference, arrange, zeroed, layouts, self.device),
            get_inputs=lambda: self._cases.inputs(plan),
            entry_class=lambda entry: in_place_class(entry, arrange, zeroed, layouts, self.device),
            platform_rule=self._platform_rule,
            least_share=permitted_share(self._rtol),
            input_names=[one.name for one in inputs if one.is_pointer],
            output_names=names,
        )
        if plan.fresh:
            definition.learn = functools.partial(narrow_to_spread, definition, self.device)
        return definition
