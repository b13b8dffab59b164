"""A problem in the contest's and KernelBench's form: Model, get_inputs and get_init_inputs."""

import copy
import math
from pathlib import Path
from typing import Any

import torch

from .errors import KnownError
from .source import import_file, seed_everything
from .tensors import borrow, map_tensors, outputs_in, storage_bytes, tensors_in


def _vary(tensor: torch.Tensor, variant: str) -> torch.Tensor:
    """Labels, masks and the zeros of a triangular or sparse matrix keep their meaning."""
    if variant == "declared" or not tensor.is_floating_point() or tensor.equal(tensor.round()):
        return tensor
    if variant == "negated":
        return -tensor
    if variant == "scaled":
        return tensor * 100  # enough for exp to overflow, also from [0, 1)
    return torch.where(tensor == 0, tensor, tensor + 4 * tensor.abs().mean())


def _copy(tensor: torch.Tensor, dtype: torch.dtype | None = None) -> torch.Tensor:
    return tensor.detach().to(dtype or tensor.dtype, copy=True).requires_grad_(tensor.requires_grad)


def _to_double(tensor: torch.Tensor) -> torch.Tensor:
    return _copy(tensor, torch.float64 if tensor.is_floating_point() else None)


class Reference:
    def __init__(self, path: Path, mode: str, seed: int, device: str) -> None:
        self.mode, self.seed, self.device = mode, seed, device
        seed_everything(seed)
        self.module = import_file(path)
        for name in ("Model", "get_inputs"):
            if not hasattr(self.module, name):
                raise KnownError("import", f"{path.name} does not define {name}")
        self.model = self.construct(self.module.Model)
        self._double_model: torch.nn.Module | None = None
        self._runs_in_double = True
        self._draws_on_device = device != "cpu"
        self._arguments: Any = None  # the latest inputs, with empty tensors in their places

    def construct(self, model_class: type) -> Any:
        """From the same random state each time, so that layers made alike get the same weights."""
        seed_everything(self.seed)
        arguments: Any = getattr(self.module, "get_init_inputs", list)()
        arguments = map_tensors(lambda tensor: tensor.to(self.device), list(arguments or []))
        seed_everything(self.seed + 1)
        return model_class(*arguments).to(self.device).train(self.mode == "train")

    def _get_inputs(self, seed: int) -> Any:
        if self._draws_on_device:  # hundreds of times faster, where get_inputs allows it
            try:
                seed_everything(seed)
                with torch.device(self.device):
                    return self.module.get_inputs()
            except (RuntimeError, TypeError):
                self._draws_on_device = False
        seed_everything(seed)
        return self.module.get_inputs()

    def draw(self, variant: str, seed: int) -> list[torch.Tensor]:
        inputs = self._get_inputs(seed)
        inputs = list(inputs) if isinstance(inputs, (list, tuple)) else [inputs]
        self._arguments = map_tensors(
            lambda tensor: torch.empty_like(
                tensor, device="meta", requires_grad=tensor.requires_grad
            ),
            inputs,
        )
        return [_vary(tensor.detach().to(self.device), variant) for tensor in tensors_in(inputs)]

    def arguments_at(self, addresses: list[int]) -> Any:
        """The latest inputs, with their tensors in the judge's memory."""
        remaining = iter(addresses)
        return map_tensors(lambda like: borrow(next(remaining), like, self.device), self._arguments)

    def arguments_with(self, tensors: list[torch.Tensor]) -> Any:
        remaining = iter(tensors)
        return map_tensors(
            lambda like: next(remaining).requires_grad_(like.requires_grad), self._arguments
        )

    def plain(self, arguments: Any) -> tuple[list[torch.Tensor], list[int]]:
        """The outputs, and which of its inputs the reference writes to."""
        copies = map_tensors(_copy, arguments)
        before = [(one, one._version) for one in tensors_in(copies)]
        outputs = [out.contiguous() for out in outputs_in(self.model(*copies), self.device)]
        # A clamp may leave every value as it was, and a kernel of its own moves no version.
        written = [
            one._version != version or not storage_bytes(one).equal(storage_bytes(original))
            for (one, version), original in zip(before, tensors_in(arguments), strict=True)
        ]
        return outputs, [index for index, changed in enumerate(written) if changed]

    def distance_to(self, model: Any) -> float:
        """How far another model's outputs are from the reference's, on one fixed draw."""
        arguments = self.arguments_with(self.draw("declared", self.seed))
        ours = self.plain(arguments)[0]
        theirs = outputs_in(model(*map_tensors(_copy, arguments)), self.device)
        if [out.shape for out in ours] != [out.shape for out in theirs]:
            return math.inf
        gaps = [
            (a.double() - b.double()).nan_to_num(1e30, 1e30, 1e30)
            for a, b in zip(ours, theirs, strict=True)
        ]
        return sum(float(gap.abs().sum()) for gap in gaps)

    def exact(self, arguments: Any, plain: list[torch.Tensor]) -> list[torch.Tensor]:
        """The outputs in float64, or none if the reference cannot run so."""
        if not self._runs_in_double:
            return []
        default = torch.get_default_dtype()
        torch.set_default_dtype(torch.float64)
        try:
            if self._double_model is None:
                self._double_model = copy.deepcopy(self.model).double()
                for layer in self._double_model.modules():  # tensors that are not registered
                    held = {k: v for k, v in vars(layer).items() if isinstance(v, torch.Tensor)}
                    vars(layer).update(map_tensors(_to_double, held))
            outputs = outputs_in(
                self._double_model(*map_tensors(_to_double, arguments)), self.device
            )
        except Exception:
            outputs = []
        finally:
            torch.set_default_dtype(default)
        self._runs_in_double = [out.shape for out in outputs] == [out.shape for out in plain]
        return [out.contiguous() for out in outputs] if self._runs_in_double else []

    def longest_axis(self) -> int:
        sizes = [size for tensor in tensors_in(self._arguments) for size in tensor.shape]
        sizes += [weight[0].numel() for weight in self.model.parameters() if weight.ndim > 1]
        return max(sizes, default=1)
