"""A challenge's cases: drawing one, and learning what kind each is."""

import json
import math
from dataclasses import asdict, dataclass, field
from typing import Any

import torch
from torch.overrides import TorchFunctionMode

from ...fresh_seeds import fresh_seeds
from ...source import seed_everything
from ...tensors import as_bytes, dtype_name, map_tensors, same_bits, storage_bytes, tensors_in
from ..base import Workload
from ..pointers.leeway import can_be_varied
from ..pointers.problem_file import ProblemFile
from ..pointers.signature import Parameter, check_values
from .modules import taken_apart
from .stand_ins import Described

_MOST_FUNCTIONAL_CASES = 128
_MOST_DESCRIBED_ELEMENTS = 2**33
# How often each generator is run to see what changes. Small cases may repeat by chance.
_DRAWS = {"example": 3, "functional": 3, "performance": 2}
# Each variant costs a calibration, so a larger functional case is not the one that is varied.
_MOST_VARIED_ELEMENTS = 2**24
_UNSET = 0x7B


class _MarkUnset(TorchFunctionMode):
    """Fills what torch.empty and its kin return, which might otherwise pass for zeros."""

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        result = func(*args, **(kwargs or {}))
        if "empty" in getattr(func, "__name__", "").split("_"):
            map_tensors(lambda tensor: storage_bytes(tensor).fill_(_UNSET), result)
        return result


@dataclass
class Output:
    name: str
    shape: list[int]
    dtype: str
    zeroed: bool


@dataclass
class Plan:
    """A workload's details."""

    kind: str
    index: int
    outputs: list[Output] = field(default_factory=list)
    pinned: bool = False  # its sizes are random, so every call gets the draw of seed 0
    fresh: bool = True  # whether each call gets other values

    @staticmethod
    def read(details: str) -> "Plan":
        plan = Plan(**json.loads(details))
        plan.outputs = [Output(**one) for one in json.loads(details)["outputs"]]
        return plan


def _outputs_of(case: dict[str, Any], names: list[str]) -> list[Output]:
    """A buffer that starts with values of its own is no output, but an input that is written."""
    outputs = []
    for name in names:
        content = as_bytes(case[name])
        zeroed = not content.any()
        if zeroed or bool((content == _UNSET).all()):
            shape, dtype = list(case[name].shape), dtype_name(case[name].dtype)
            outputs.append(Output(name, shape, dtype, zeroed))
    return outputs


def _shapes(case: dict[str, Any]) -> list[torch.Size]:
    return [one.shape for one in tensors_in(case)]


class Cases:
    def __init__(
        self,
        file: ProblemFile,
        challenge: Any,
        parameters: list[Parameter],
        only_written: list[str],
        device: str,
    ) -> None:
        self._file, self._challenge, self._device = file, challenge, device
        self._parameters, self._only_written = parameters, only_written

    def _generate(self, kind: str) -> list[Any]:
        method = f"generate_{kind}_test"
        with fresh_seeds():
            made = getattr(self._challenge, method)()
        if kind != "functional":
            return [made]
        if not isinstance(made, (list, tuple)) or len(made) > _MOST_FUNCTIONAL_CASES:
            found = f"{len(made)} cases" if isinstance(made, list) else f"a {type(made).__name__}"
            wanted = f"a list of up to {_MOST_FUNCTIONAL_CASES}"
            raise self._file.malformed(method, f"returns {found}, where {wanted} is needed")
        return list(made)

    def _made(self, kind: str, case: Any) -> dict[str, Any]:
        """The case's arguments, in the signature's order."""
        method = f"generate_{kind}_test"
        if not isinstance(case, dict):
            raise self._file.malformed(method, f"gives a {type(case).__name__}, not a dict")
        made = {}
        for name in (one.name for one in self._parameters):
            if name not in case:
                raise self._file.malformed(method, f"gives no {name}, which the signature has")
            value = case[name]
            if isinstance(value, Described):
                if math.prod(value.shape) > _MOST_DESCRIBED_ELEMENTS:
                    limit = f"the limit of {_MOST_DESCRIBED_ELEMENTS} elements"
                    raise self._file.malformed(method, f"gives {name} a shape beyond {limit}")
                value = value.make(self._device)
            made[name] = value.contiguous() if isinstance(value, torch.Tensor) else value
        check_values(self._file, method, self._parameters, list(made.values()))
        return {name: taken_apart(value) for name, value in made.items()}

    def inputs(self, plan: Plan) -> list[Any]:
        """One call's arguments, without its outputs."""
        if plan.pinned:
            case = self._draw_all(plan.kind, 0)[plan.index]
        else:
            case = self._made(plan.kind, self._generate(plan.kind)[plan.index])
        outputs = {one.name for one in plan.outputs}
        return [value for name, value in case.items() if name not in outputs]

    def _draw_all(self, kind: str, seed: int) -> list[dict[str, Any]]:
        seed_everything(seed, self._device)
        with self._file.running(f"generate_{kind}_test"), _MarkUnset():
            return [self._made(kind, case) for case in self._generate(kind)]

    def _survey(self, plan: Plan, draws: tuple[dict[str, Any], ...]) -> Workload:
        """It is `timed` and `varied` if it could be."""
        first, *others = draws
        plan.outputs = _outputs_of(first, self._only_written)
        plan.pinned = any(_shapes(one) != _shapes(first) for one in others)
        plan.fresh = not plan.pinned and not all(
            all(map(same_bits, tensors_in(first), tensors_in(one))) for one in others
        )
        outputs = {one.name for one in plan.outputs}
        inputs = [value for name, value in first.items() if name not in outputs]
        return Workload(
            id=f"functional{plan.index + 1}" if plan.kind == "functional" else plan.kind,
            settings={
                name: str(value)
                for name, value in first.items()
                if isinstance(value, (int, float)) and all(one[name] == value for one in others)
            },
            details=json.dumps(asdict(plan)),
            timed=plan.fresh,
            varied=plan.fresh and can_be_varied(inputs),
        )

    def workloads(self) -> list[Workload]:
        found: list[Workload] = []
        sizes: dict[str, int] = {}
        for kind, count in _DRAWS.items():
            draws = [self._draw_all(kind, seed) for seed in range(count)]
            for index, cases in enumerate(zip(*draws, strict=False)):
                found.append(self._survey(Plan(kind, index), cases))
                sizes[found[-1].id] = sum(one.numel() for one in tensors_in(cases[0]))
        example, *functional, performance = found
        fresh = [one for one in functional if one.timed and sizes[one.id] <= _MOST_VARIED_ELEMENTS]
        largest = max(fresh, key=lambda one: sizes[one.id], default=performance)
        # An entry could store the answer to literal inputs, so those are never timed.
        timed = performance if performance.timed else largest
        for one in found:
            one.timed &= one is timed
            one.varied &= one is largest
            one.quick = one is example or one is largest or one is performance
        return found
