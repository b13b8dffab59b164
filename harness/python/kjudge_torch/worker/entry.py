"""An entry: a file with a ModelNew class, or one of PyTorch's own modes."""

import functools
import inspect
from pathlib import Path
from typing import Any

import torch

from ..compilers import compiled, forget_shapes
from ..errors import KnownError
from ..formats.base import Format
from ..formats.borrowing import import_model_new
from ..formats.task import peer_class
from ..handover import read_handover
from ..problem import Problem
from ..state import Snapshot, Steps
from ..tensors import Json
from .instances import Instances
from .zeros import answer_zeros


def _params(case: Json) -> Json:
    whole = case.get("whole_params", [])
    return {
        name: int(float(value)) if name in whole else float(value)
        for name, value in case.get("params", {}).items()
    }


def _keywords(model_class: type, case: Json) -> Json:
    """Those of the case's parameters that the constructor names."""
    signature = inspect.signature(model_class).parameters.values()
    named = {
        one.name: one for one in signature if one.kind not in (one.VAR_POSITIONAL, one.VAR_KEYWORD)
    }
    params = _params(case)
    for name in case.get("changed_params", []):
        if name not in named:
            message = f"ModelNew's constructor takes no {name}, which is {params[name]:g} here"
            raise KnownError("cannot_express", message)
    for name, one in named.items():
        if name not in params and one.default is one.empty:
            offered = ", ".join(params) or "no parameters"
            message = f"ModelNew's constructor needs {name}, and the task has {offered}"
            raise KnownError("cannot_express", message)
    return {name: value for name, value in params.items() if name in named}


class Entry:
    def __init__(self, request: Json, files: Format | None, device: str) -> None:
        name, peer = request["path"], request.get("peer", "")
        self._compiles, self._device = name == "torch:compile", device
        self._imported: Any = None
        self._answers_zeros = name == "torch:zeros"
        is_file = not name.startswith("torch:")
        if name.lower().endswith(".json") and not (files and files.takes_json):
            message = "a .json solution needs a problem of SOL-ExecBench's or FlashInfer-Bench's"
            raise KnownError("import", message)
        self._is_reference = not is_file and request.get("peer_is_reference", False)
        if self._is_reference:
            self._class = peer_class(Path(peer), device)
        elif files is None:
            self._class = import_model_new(Path(name if is_file else peer)).ModelNew
        elif is_file:
            self._imported = files.import_entry(Path(name))
        self._instances: Instances | None = None
        self._keywords: Json | None = None
        self._built: Any = None
        self._state: Snapshot | None = None
        self.model: Any = None

    def _instances_for(self, problem: Problem) -> Instances:
        if self._instances is None or self._instances.problem is not problem:
            self._instances = self._built = self.model = None  # the last workload's weights
            forget_shapes()
            definition, model_class = problem.definition, problem.definition.model_class
            if self._imported is not None:
                model_class = definition.entry_class(self._imported)
            self._instances = Instances(problem, model_class)
        return self._instances

    def construct(self, case: Json, problem: Problem | None) -> None:
        steps = Steps()
        if problem is None:
            self._construct_for_task(case)
        else:
            address = int(case.get("weights_address", 0))
            handover = read_handover(case["handover"], address, self._device)
            self._built, self._state = self._instances_for(problem).for_case(handover)
            steps = handover.steps
        self.model = self._built
        if self._compiles:
            # One kernel per timed shape, as a user would have it. Edge checks share theirs.
            self.model = compiled(self._built, dynamic=problem is None and not case.get("timed"))
        if steps.count > 1:
            self.model = functools.partial(steps.run, self.model)
        if self._answers_zeros:
            self.model = functools.partial(answer_zeros, self.model, self._device)

    def _construct_for_task(self, case: Json) -> None:
        if case.get("timed"):
            forget_shapes()
        keywords = _params(case) if self._is_reference else _keywords(self._class, case)
        if keywords != self._keywords:
            self._built = self._class(**keywords)
            if isinstance(self._built, torch.nn.Module):
                self._built.to(self._device).eval()
            self._keywords = keywords

    def reset(self) -> None:
        if self._state is not None:
            self._state.follow_devices()
            self._state.restore()
        if self._instances and (before_call := self._instances.problem.definition.before_call):
            before_call(self._built)
