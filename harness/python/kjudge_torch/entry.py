"""An entry: a file with a ModelNew class, or one of PyTorch's own modes."""

import functools
import inspect
from pathlib import Path
from typing import Any

import torch

from . import library
from .errors import KnownError, describe
from .reference import Reference
from .source import import_file
from .tensors import Json
from .weights import share_weights


def import_entry(path: Path) -> Any:
    try:
        module = import_file(path)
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
    params = {name: float(value) for name, value in case["params"].items()}
    for name in case["changed_params"]:
        if name not in named:
            message = f"ModelNew's constructor takes no {name}, which is {params[name]:g} here"
            raise KnownError("cannot_express", message)
    for name, one in named.items():
        if name not in params and one.default is one.empty:
            offered = ", ".join(params) or "no parameters"
            message = f"ModelNew's constructor needs {name}, and the task has {offered}"
            raise KnownError("cannot_express", message)
    whole = case["whole_params"]
    return {
        name: int(value) if name in whole else value
        for name, value in params.items()
        if name in named
    }


class _Compiled:
    """Compiles in its first call, and that counts as a build."""

    def __init__(self, model: Any, timed: bool) -> None:
        if timed:
            torch.compiler.reset()
        # One kernel per timed shape, as a user would have it. Edge checks share theirs.
        self._model = torch.compile(model, dynamic=not timed)
        self._cold = True

    def __call__(self, *arguments: Any) -> Any:
        if not self._cold:
            return self._model(*arguments)
        self._cold = False
        with library.building():
            return self._model(*arguments)


class Entry:
    def __init__(self, name: str, task: str, reference: Reference | None, device: str) -> None:
        self._name, self._reference, self._device = name, reference, device
        self._built_for: Json | None = None
        self._built: Any = None
        self.model: Any = None
        if not name.startswith("torch:"):
            self.model_class = import_entry(Path(name))
        elif reference is not None:
            self.model_class = reference.module.Model
        else:
            self.model_class = import_entry(library.HOME / "python" / "peers" / f"{task}.py")

    def construct(self, case: Json) -> None:
        keywords = _keywords(self.model_class, case) if self._reference is None else {}
        if keywords != self._built_for:
            if self._reference is None:
                self._built = self.model_class(**keywords)
                if isinstance(self._built, torch.nn.Module):
                    self._built.to(self._device).eval()
            else:
                self._built = self._reference.construct(self.model_class)
                distance = functools.partial(self._reference.distance_to, self._built)
                share_weights(self._reference.model, self._built, distance)
            self._built_for = keywords
        self.model = (
            _Compiled(self._built, case["timed"]) if self._name == "torch:compile" else self._built
        )
