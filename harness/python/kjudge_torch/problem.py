"""One workload of a problem, under the run's options: its models and its inputs."""

import functools
import re
from pathlib import Path
from typing import Any

import torch

from . import gradients
from .errors import lacks_memory
from .formats.base import Format, Spec, Workload, open_format
from .signatures import named_leaves
from .source import derived_seed, seed_everything
from .state import named_tensors
from .tensors import map_tensors, outputs_in, tensors_in


class Problem:
    def __init__(self, files: Format, workload: Workload, model_seed: int) -> None:
        self.spec, self.device, self.model_seed = files.spec, files.device, model_seed
        seed_everything(model_seed, self.device)
        self.definition = files.definition(workload)
        self._dtype = getattr(torch, self.spec.dtype) if self.spec.dtype else None
        self._draws_on_device = self.device != "cpu"

    @staticmethod
    def of_file(path: Path, mode: str, model_seed: int, device: str) -> "Problem":
        return Problem(open_format(Spec(path, mode), model_seed, device), Workload(), model_seed)

    def _cast(self, tensor: torch.Tensor) -> torch.Tensor:
        if self._dtype is None or not tensor.is_floating_point() or tensor.itemsize == 1:
            return tensor
        return tensor.detach().to(self._dtype).requires_grad_(tensor.requires_grad)

    def init_inputs(self) -> list[Any]:
        seed_everything(self.model_seed, self.device)
        arguments = list(self.definition.get_init_inputs() or [])
        return list(map_tensors(lambda tensor: self._cast(tensor).to(self.device), arguments))

    def reference(self, purpose: str = "weights") -> Any:
        return self.construct(self.definition.model_class, purpose)

    def construct(self, model_class: type, purpose: str = "weights") -> Any:
        """From the same random state each time, so that layers made alike get the same weights."""
        if self.spec.backward:
            model_class = gradients.with_backward(model_class, self.device)
        arguments = self.init_inputs()
        seed_everything(derived_seed(self.model_seed, purpose), self.device)
        model = model_class(*arguments)
        model.to(self.device, self._dtype)
        if any(map(torch.nn.parameter.is_lazy, [*model.parameters(), *model.buffers()])):
            self._make_lazy_weights(model, purpose)
        model.train(self.spec.mode == "train")
        return model

    def _forward(self, model: Any, purpose: str) -> Any:
        """Without the backward pass, whatever the options."""
        inputs = map_tensors(lambda one: one.to(self.device), self._forward_inputs(self.model_seed))
        seed_everything(derived_seed(self.model_seed, purpose), self.device)
        return torch.nn.Module.__call__(model, *inputs)

    def _make_lazy_weights(self, model: Any, purpose: str) -> None:
        """A layer such as LazyLinear makes its weights in its first call."""
        self._forward(model.eval(), purpose)

    @functools.cached_property
    def _upstream(self) -> list[torch.Tensor]:
        outputs = self._forward(self.reference(), "upstream")
        return gradients.upstream_for(outputs_in(outputs, self.device))

    def get_inputs(self, seed: int) -> list[Any]:
        """The arguments of one call. Their tensors may be on any device."""
        if not self.spec.backward:
            return self._forward_inputs(seed)
        shapes = self._upstream
        inputs = gradients.with_gradient_flags(self._forward_inputs(seed))
        seed_everything(derived_seed(seed, "upstream"), self.device)
        return [*inputs, [torch.randn_like(one, device=self.device) for one in shapes]]

    def _forward_inputs(self, seed: int) -> list[Any]:
        drawn = self._draw(seed)
        inputs = list(drawn) if isinstance(drawn, (list, tuple)) else [drawn]
        return inputs if self._dtype is None else list(map_tensors(self._cast, inputs))

    def _draw(self, seed: int) -> Any:
        if self._draws_on_device:  # hundreds of times faster, where get_inputs allows it
            try:
                seed_everything(seed, self.device)
                with torch.device(self.device):
                    return self.definition.get_inputs()
            except (RuntimeError, TypeError) as error:
                if lacks_memory(error):
                    raise
                self._draws_on_device = False
        seed_everything(seed, self.device)
        return self.definition.get_inputs()

    def tensor_names(
        self, model: torch.nn.Module, arguments: list[Any], outputs: int
    ) -> tuple[list[str], list[str]]:
        """Of a call's inputs and of its outputs."""
        of_forward = arguments[:-1] if self.spec.backward else arguments
        given, names = tensors_in(of_forward), self.definition.input_names
        if self.definition.forward_names_inputs:
            names = _names_in_forward(model, of_forward)
        inputs = _names(names, "x", len(given))
        if not self.spec.backward:
            return inputs, _names(self.definition.output_names, "y", outputs)
        sources = [name for name, one in zip(inputs, given, strict=True) if one.requires_grad]
        sources += gradients.trained_names(model)
        results = _names(self.definition.output_names, "y", outputs - len(sources))
        upstream = _names([], "grad_y", len(arguments[-1]))
        return inputs + upstream, results + [f"{name}.grad" for name in sources]


def _names_in_forward(model: torch.nn.Module, arguments: list[Any]) -> list[str]:
    """Empty if one could be taken for another tensor's: an output is y or y0, and a weight has its
    own name."""
    leaves = named_leaves(model.forward, arguments)
    names = [name for name, value in leaves if isinstance(value, torch.Tensor)]
    taken = named_tensors(model)
    clash = any(name in taken or re.fullmatch(r"(grad_)?y\d*", name) for name in names)
    return [] if clash or len(set(names)) < len(names) else names


def _names(given: list[str], letter: str, count: int) -> list[str]:
    if len(given) == count:
        return given
    return [letter] if count == 1 else [f"{letter}{index}" for index in range(count)]


def allow_baseline_precision(spec: Spec) -> None:
    """The bound follows these flags, so an entry may then use TF32 too."""
    if spec.baseline == "tf32":
        torch.backends.cuda.matmul.allow_tf32 = True
