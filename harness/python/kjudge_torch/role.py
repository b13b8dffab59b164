"""The actions that the checker and the worker share: calling a model on the judge's buffers.

Each public method is an action that C++ asks for by name, with a request and a reply in JSON.
"""

import functools
import platform
from collections.abc import Callable
from typing import Any

import torch

from . import tensors
from .arguments import unpack
from .in_place import InPlace
from .source import seed_everything
from .tensors import Json

_default_stream = functools.cache(torch.cuda.default_stream)


class Role:
    def __init__(self, device: str) -> None:
        self.device = device
        self.model: Any = None
        self.arguments: list[Any] = []
        self.result: Any = None
        self._bound: Callable[[], Any] | None = None  # the next call of an InPlace model

    def _select(self, slot: int) -> Any:
        """The model to call next, with its state reset."""
        raise NotImplementedError

    def _use_defaults(self) -> None:
        torch.set_grad_enabled(False)
        if self.device == "cuda":
            torch.cuda.set_stream(_default_stream())

    def versions(self, _: Json) -> Json:
        return {"versions": f"{torch.__version__} (Python {platform.python_version()})"}

    def begin_case(self, _: Json) -> None:
        self.model, self.arguments, self.result, self._bound = None, [], None, None
        if self.device == "cuda":
            torch.cuda.empty_cache()

    def get_ready(self, request: Json) -> Json:
        self.result = None
        self._use_defaults()
        self.model = self._select(request.get("slot", 0))
        seed_everything(int(request.get("random_seed", 0)), self.device)
        if isinstance(self.model, InPlace):
            return {"zeroed_outputs": list(self.model.zeroed_outputs)}
        return {}

    def set_arguments(self, request: Json) -> None:
        inputs = [tensors.borrow(one, self.device) for one in request.get("inputs", [])]
        self.arguments = unpack(request.get("arguments", ""), inputs)
        self._bound = None
        if isinstance(self.model, InPlace):
            self.result = [tensors.borrow(one, self.device) for one in request.get("outputs", [])]
            # The callee gets aliases, so that reshaping one does not change what is compared.
            self._bound = self.model.bind(self.arguments, [one.detach() for one in self.result])

    def call(self) -> None:
        if self._bound is None:
            self.result = self.model(*self.arguments)
        else:
            self._bound()

    def finish(self, _: Json) -> Json:
        with torch._C.DisableTorchFunction():
            self.result = tensors.outputs_in(self.result, self.device)
            return {"outputs": tensors.describe(self.result, "y")}
