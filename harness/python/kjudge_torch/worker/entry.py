"""An entry: a file with a ModelNew class, or one of PyTorch's own modes."""

import functools
import inspect
from pathlib import Path
from typing import Any

import torch

from ..compilers import forget_shapes
from ..errors import KnownError, describe
from ..handover import read_handover
from ..problem import Problem
from ..source import import_file
from ..state import Snapshot, Steps
from ..tensors import Json
from .instances import Instances


def import_entry(path: Path, names: dict[str, Any] | None = None) -> Any:
    try:
        module = import_file(path, names)
    except KnownError:
        raise
    except BaseException as error:
        raise KnownError("import", describe(error)["error"]) from error
    if not hasattr(module, "ModelNew"):
        raise KnownError("import", f"{path.name} does not define a class ModelNew")
    return module.ModelNew


def _keywords(model_class: type, case: Json) -> Json:
    """Those of the case's parameters that the constructor names."""
    signature = inspect.signature(model_class).parameters.values()
    named = {
        one.name: one for one in signature if one.kind not in (one.VAR_POSITIONAL, one.VAR_KEYWORD)
    }
    params = {name: float(value) for name, value in case.get("params", {}).items()}
    for name in case.get("changed_params", []):
        if name not in named:
            message = f"ModelNew's constructor takes no {name}, which is {params[name]:g} here"
            raise KnownError("cannot_express", message)
    for name, one in named.items():
        if name not in params and one.default is one.empty:
            offered = ", ".join(params) or "no parameters"
            message = f"ModelNew's constructor needs {name}, and the task has {offered}"
            raise KnownError("cannot_express", message)
    whole = case.get("whole_params", [])
    return {
        name: int(value) if name in whole else value
        for name, value in params.items()
        if name in named
    }


class Entry:
    def __init__(self, name: str, peer: str, problem: Problem | None, device: str) -> None:
        self._compiles, self._device = name == "torch:compile", device
        if not name.startswith("torch:"):
            self._class = import_entry(Path(name), problem.names() if problem else None)
        else:
            self._class = problem.module.Model if problem else import_entry(Path(peer))
        self._instances = Instances(problem, self._class) if problem else None
        self._keywords: Json | None = None
        self._built: Any = None
        self._state: Snapshot | None = None
        self.model: Any = None

    def construct(self, case: Json) -> None:
        steps = Steps()
        if self._instances is None:
            self._construct_for_task(case)
        else:
            address = int(case.get("weights_address", 0))
            handover = read_handover(case["handover"], address, self._device)
            self._built, self._state = self._instances.for_case(handover)
            steps = handover.steps
        self.model = self._built
        if self._compiles:
            # One kernel per timed shape, as a user would have it. Edge checks share theirs.
            shared = self._instances is None and not case.get("timed")
            self.model = torch.compile(self._built, dynamic=shared)
        if steps.count > 1:
            self.model = functools.partial(steps.run, self.model)

    def _construct_for_task(self, case: Json) -> None:
        if case.get("timed"):
            forget_shapes()
        keywords = _keywords(self._class, case)
        if keywords != self._keywords:
            self._built = self._class(**keywords)
            if isinstance(self._built, torch.nn.Module):
                self._built.to(self._device).eval()
            self._keywords = keywords

    def reset(self) -> None:
        if self._state is not None:
            self._state.restore()
