"""Reads the gradients of the reference's weights off the entry's, which may have other layouts."""

import torch

from ..gradients import Weights
from ..handover import Handover
from .pairing import Pair, stacked_names


def weights_to_differentiate(
    model: torch.nn.Module, pairs: list[Pair], handover: Handover
) -> Weights:
    """A weight that the entry holds in no parameter gets a gradient of zeros."""
    parameters = dict(model.named_parameters(remove_duplicate=False))
    paired = [pair for pair in pairs if pair.slot.kept and pair.slot.name in parameters]
    shapes = {one.name: (one.value.shape, one.value.dtype) for one in handover.weights}
    wanted, device = handover.gradients, next((one.value.device for one in handover.weights), None)

    def as_reference(gradients: list[torch.Tensor]) -> list[torch.Tensor]:
        found: dict[str, torch.Tensor] = {}
        for pair, gradient in zip(paired, gradients, strict=True):
            names = stacked_names(pair)
            whole = gradient.squeeze().t() if pair.transposed else gradient
            parts = whole.split([shapes[one][0][0] for one in names]) if len(names) > 1 else [whole]
            for name, part in zip(names, parts, strict=True):
                found[name] = part.reshape(shapes[name][0]).to(shapes[name][1])
        return [
            found[name]
            if name in found
            else torch.zeros(shapes[name][0], dtype=shapes[name][1], device=device)
            for name in wanted
        ]

    return Weights([pair.slot.name for pair in paired], as_reference)
