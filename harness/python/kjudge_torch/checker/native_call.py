"""A reference's call as a kj_solve gets it: the weights follow the tensors, and numbers are
params."""

import math
import numbers
from dataclasses import dataclass, field
from typing import Any

import torch

from ..arguments import unpack
from ..errors import KnownError
from ..handover import Handover
from ..signatures import fixed_values, named_leaves
from ..source import derived_seed
from ..state import named_tensors
from ..tensors import Json, describe
from .calibration import Calibration
from .reads import unread_bytes
from .reference import Call

_MOST_WEIGHTS = 1024
_MOST_PARAMS = 1024
# A float64 holds every whole number up to here.
_LARGEST_WHOLE = 2**53
# A shape that follows the data, or an argument that is drawn, differs within a few draws.
_TRIAL_DRAWS = 4


class _Inexpressible(Exception):
    """No kj_call can hold the reference's call, for the reason given."""


def _params(leaves: list[tuple[str, Any]]) -> list[tuple[str, float]]:
    found = []
    for name, value in leaves:
        if hasattr(value, "__array__") and not isinstance(value, torch.Tensor):
            if value.ndim > 0:
                raise _Inexpressible(f"its argument {name} is an array; make it a tensor")
            value = value.item()
        if isinstance(value, numbers.Integral) and abs(int(value)) > _LARGEST_WHOLE:
            raise _Inexpressible(f"{name} is {value}, which a double cannot hold; make it a tensor")
        if isinstance(value, numbers.Real):
            found.append((name, float(value)))
        elif isinstance(value, numbers.Complex):
            found += [(f"{name}_real", float(value.real)), (f"{name}_imag", float(value.imag))]
    if len(found) > _MOST_PARAMS:
        raise _Inexpressible(f"it has over {_MOST_PARAMS} numbers as arguments; make them a tensor")
    return found


def _constants(leaves: list[tuple[str, Any]]) -> list[tuple[str, str | None]]:
    """What no kj_call carries, and so must be the same in every call: texts, and the nesting."""
    return [(name, value if isinstance(value, str) else None) for name, value in leaves]


def _weight_names(model: torch.nn.Module, handover: Handover) -> dict[str, str]:
    """state_dict's names and then the other tensors', each with the handover's name for it. A tied
    weight has several."""
    first_names = {id(tensor): name for name, tensor in named_tensors(model).items()}
    given = [weight.name for weight in handover.weights]
    names = {}
    for name, value in model.state_dict(keep_vars=True).items():
        if not isinstance(value, torch.Tensor):
            continue
        if value.layout != torch.strided or value.is_quantized:
            raise _Inexpressible(f"its weight {name} is not a dense tensor; submit a .py file")
        if first_names.get(id(value)) in given:
            names[name] = first_names[id(value)]
    names |= {name: name for name in given if name not in names.values()}
    if len(names) > _MOST_WEIGHTS:
        raise _Inexpressible(f"it has over {_MOST_WEIGHTS} weights; submit a .py file")
    return names


def _refuse_the_inexpressible(calibration: Calibration, seed: int) -> None:
    case = calibration.case
    if case.reference.trace.random_dtypes:
        raise _Inexpressible(
            "it draws random numbers, which only a .py file can draw alike; pass them in as an "
            "input, or if they are dropout's, add --mode eval"
        )
    if calibration.state_matters:
        raise _Inexpressible(
            "its answer depends on what earlier calls left in the model, and weights are "
            "read-only; pass that state to forward as an input, and write to it in place"
        )
    for draw in range(_TRIAL_DRAWS if case.shapes_vary else 0):
        answer = case.reference.plain(Call(*case.draw(derived_seed(seed, draw)), random_seed=0))
        for output, tensor in zip(calibration.outputs, answer, strict=False):
            if list(tensor.shape) != output["shape"]:
                raise _Inexpressible(
                    f"the shape of {output['name']} depends on the data; pad it to a fixed size, "
                    "or submit a .py file"
                )


def _as_json(params: list[tuple[str, float]]) -> list[float | str]:
    return [value if math.isfinite(value) else str(value) for _, value in params]


@dataclass
class NativeCall:
    """Of one case. It holds no tensor, so that it can be kept beside the case's calibration."""

    inputs: list[Json]  # the arguments, and then the weights
    knows_reads: bool  # which only a timed case's floor needs
    unsupported: str = ""
    weight_names: list[str] = field(default_factory=list)  # the handover's, for each weight
    leaves: list[tuple[str, str | None]] = field(default_factory=list)
    argument_names: list[str] = field(default_factory=list)
    params: list[tuple[str, float]] = field(default_factory=list)
    of_constructor: list[tuple[str, float]] = field(default_factory=list)
    fixed_values: list[str] = field(default_factory=list)

    @staticmethod
    def of(calibration: Calibration, handover: Handover, is_timed: bool) -> "NativeCall":
        found = NativeCall([dict(one) for one in calibration.inputs], is_timed)
        try:
            found._learn(calibration, handover)
        except _Inexpressible as cause:
            return NativeCall(calibration.inputs, knows_reads=True, unsupported=str(cause))
        return found

    def _learn(self, calibration: Calibration, handover: Handover) -> None:
        case = calibration.case
        problem, model = case.problem, case.reference.model
        seed = derived_seed(problem.model_seed, "kj_call")
        _refuse_the_inexpressible(calibration, seed)
        call = Call(*case.draw(seed), random_seed=0)
        leaves = self._leaves_of(calibration, call)
        self.leaves, self.params = _constants(leaves), _params(leaves)
        self.argument_names = [name for name, one in leaves if isinstance(one, torch.Tensor)]
        for draw in range(_TRIAL_DRAWS if len(self.argument_names) < len(leaves) else 0):
            self._params_of(calibration, Call(*case.draw(derived_seed(seed, draw)), random_seed=0))
        constructor = problem.definition.model_class, problem.init_inputs()
        self.of_constructor = _params(named_leaves(*constructor))
        arguments = unpack(call.arguments, call.inputs)
        forward = model.forward, arguments[:-1] if problem.spec.backward else arguments
        self.fixed_values = fixed_values(
            model, {"the constructor": constructor, "forward": forward}
        )

        names, tensors = _weight_names(model, handover), named_tensors(model)
        self.weight_names = list(names.values())
        values = {weight.name: weight.value for weight in handover.weights}
        for name, known_as in names.items():
            dense = torch.empty(values[known_as].shape, dtype=values[known_as].dtype, device="meta")
            self.inputs += describe([dense], name)
        if self.knows_reads:
            weights = [tensors.get(name, values[name]) for name in self.weight_names]
            unread = unread_bytes(case.reference, call, weights)
            for one, count in zip(self.inputs, unread, strict=True):
                one["unread_bytes"] = count

    @staticmethod
    def _leaves_of(calibration: Calibration, call: Call) -> list[tuple[str, Any]]:
        arguments, forward = unpack(call.arguments, call.inputs), calibration.case.reference.model
        if not calibration.case.problem.spec.backward:
            return named_leaves(forward.forward, arguments)
        upstream = [(one["name"], torch.empty(0)) for one in calibration.inputs]
        leaves = named_leaves(forward.forward, arguments[:-1])
        return leaves + upstream[len(upstream) - len(arguments[-1]) :]

    def _params_of(self, calibration: Calibration, call: Call) -> list[tuple[str, float]]:
        leaves = self._leaves_of(calibration, call)
        params = _params(leaves)
        if _constants(leaves) != self.leaves or len(params) != len(self.params):
            raise _Inexpressible(
                "get_inputs changes a text or the number of its arguments from call to call; "
                "only tensors and numbers may change"
            )
        return params

    def describe(self) -> Json:
        params = self.params + self.of_constructor
        return {
            "weights": len(self.weight_names),
            "argument_names": self.argument_names,
            "param_names": [name for name, _ in params],
            "params": _as_json(params),
            "fixed_values": self.fixed_values,
            "unsupported": self.unsupported,
        }

    def params_of(self, calibration: Calibration, call: Call) -> Json:
        if self.unsupported:
            return {}
        try:
            params = self._params_of(calibration, call)
        except _Inexpressible as cause:
            message = f"a kj_call cannot express this reference: {cause}"
            raise KnownError("no_kj_call", message) from cause
        return {"params": _as_json(params + self.of_constructor)}

    def write_weights(self, handover: Handover, places: list[torch.Tensor]) -> None:
        values = {weight.name: weight.value for weight in handover.weights}
        for name, place in zip(self.weight_names, places, strict=True):
            place.copy_(values[name])
