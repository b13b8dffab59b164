"""A model whose call also runs backward, so that its gradients are checked as outputs are."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import torch

from .errors import KnownError
from .tensors import map_tensors, outputs_in, tensors_in


@dataclass
class Weights:
    """The parameters to differentiate by, and from their gradients to the reference's."""

    names: list[str]
    as_reference: Callable[[list[torch.Tensor]], list[torch.Tensor]] = list


def trained_names(model: torch.nn.Module) -> list[str]:
    return [name for name, one in model.named_parameters() if one.requires_grad]


def _is_inexact(tensor: torch.Tensor) -> bool:
    return (tensor.is_floating_point() and tensor.itemsize > 1) or tensor.is_complex()


def with_gradient_flags(arguments: list[Any]) -> list[Any]:
    """If get_inputs asks for no gradient itself, every input that can have one does."""
    if any(one.requires_grad for one in tensors_in(arguments)):
        return arguments
    return list(map_tensors(lambda one: one.detach().requires_grad_(_is_inexact(one)), arguments))


def upstream_for(outputs: list[torch.Tensor]) -> list[torch.Tensor]:
    """Stand-ins that hold no memory, for the gradients that the outputs are given."""
    return [
        torch.empty(one.shape, dtype=one.dtype, device="meta")
        for one in outputs
        if _is_inexact(one)
    ]


def _gradients(
    outputs: list[torch.Tensor], upstream: list[torch.Tensor], sources: list[torch.Tensor]
) -> list[torch.Tensor]:
    inexact = list(filter(_is_inexact, outputs))
    if [one.shape for one in inexact] != [one.shape for one in upstream]:
        return [torch.zeros_like(one) for one in sources]  # the outputs' own check says why
    pairs = [pair for pair in zip(inexact, upstream, strict=True) if pair[0].requires_grad]
    if not pairs:
        raise KnownError(
            "not_a_tensor",
            "its output has no gradient; a kernel needs a torch.autograd.Function with a backward",
        )
    ends, given = zip(*pairs, strict=True)
    wanted = [one for one in sources if one.requires_grad]
    found = iter(torch.autograd.grad(ends, wanted, given, materialize_grads=True) if wanted else ())
    dense = [next(found) if one.requires_grad else torch.zeros_like(one) for one in sources]
    return [one.to_dense() for one in dense]


def with_backward(model_class: Any, device: str) -> type:
    """Its last argument is the outputs' gradients. It returns the outputs, the inputs' gradients
    and then the weights'. A subclass keeps every weight's name, which a wrapper would not."""

    class WithBackward(model_class):  # type: ignore[misc]
        differentiated: Weights | None = None

        def __call__(self, *arguments: Any) -> Any:
            *given, upstream = arguments
            given = map_tensors(lambda x: x.detach().requires_grad_(x.requires_grad), given)
            inputs = [one for one in tensors_in(given) if one.requires_grad]
            weights = self.differentiated or Weights(trained_names(self))
            sources = inputs + [self.get_parameter(name) for name in weights.names]
            with torch.enable_grad():
                outputs = outputs_in(super().__call__(*given), device)
                found = _gradients(outputs, upstream, sources)
            of_inputs, of_weights = found[: len(inputs)], found[len(inputs) :]
            return [one.detach() for one in outputs] + of_inputs + weights.as_reference(of_weights)

    return WithBackward
