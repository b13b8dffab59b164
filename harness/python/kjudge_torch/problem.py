"""A problem in the contest's and KernelBench's form: Model, get_inputs and get_init_inputs."""

from pathlib import Path
from typing import Any

import torch

from .errors import KnownError
from .source import derived_seed, import_file, seed_everything
from .tensors import map_tensors


class Problem:
    def __init__(self, path: Path, mode: str, model_seed: int, device: str) -> None:
        self.mode, self.model_seed, self.device = mode, model_seed, device
        self.path = path
        seed_everything(model_seed, device)
        self.module = import_file(path)
        for name in ("Model", "get_inputs"):
            if not hasattr(self.module, name):
                raise KnownError("import", f"{path.name} does not define {name}")
        self._draws_on_device = device != "cpu"

    def names(self) -> dict[str, Any]:
        """What an entry may use without defining it, since KernelBench runs both in one scope."""
        return {
            name: value
            for name, value in vars(self.module).items()
            if not name.startswith("__") and name != "ModelNew"
        }

    def init_inputs(self) -> list[Any]:
        seed_everything(self.model_seed, self.device)
        arguments = list(getattr(self.module, "get_init_inputs", list)() or [])
        return list(map_tensors(lambda tensor: tensor.to(self.device), arguments))

    def construct(self, model_class: type, purpose: str = "weights") -> Any:
        """From the same random state each time, so that layers made alike get the same weights."""
        arguments = self.init_inputs()
        seed_everything(derived_seed(self.model_seed, purpose), self.device)
        model = model_class(*arguments)
        model.to(self.device)
        if any(map(torch.nn.parameter.is_lazy, [*model.parameters(), *model.buffers()])):
            self._make_lazy_weights(model, purpose)
        model.train(self.mode == "train")
        return model

    def _make_lazy_weights(self, model: Any, purpose: str) -> None:
        """A layer such as LazyLinear makes its weights in its first call."""
        inputs = map_tensors(lambda one: one.to(self.device), self.get_inputs(self.model_seed))
        seed_everything(derived_seed(self.model_seed, purpose), self.device)
        model.eval()(*inputs)

    def get_inputs(self, seed: int) -> list[Any]:
        """The arguments of one call. Their tensors may be on any device."""
        inputs = self._get_inputs(seed)
        return list(inputs) if isinstance(inputs, (list, tuple)) else [inputs]

    def _get_inputs(self, seed: int) -> Any:
        if self._draws_on_device:  # hundreds of times faster, where get_inputs allows it
            try:
                seed_everything(seed, self.device)
                with torch.device(self.device):
                    return self.module.get_inputs()
            except torch.cuda.OutOfMemoryError:
                raise
            except (RuntimeError, TypeError):
                self._draws_on_device = False
        seed_everything(seed, self.device)
        return self.module.get_inputs()
