"""Draws a call's inputs, with the strides that get_inputs gives them."""

import torch

from ..arguments import pack
from ..errors import KnownError
from ..problem import Problem
from ..source import derived_seed
from ..tensors import extent, is_dense, span, tensors_in
from .variants import Character, Variation, applies

# Fills the gaps of a strided input. It is huge in every dtype, so that reading it shows.
_JUNK = 0x7B


def _without_repeats(tensor: torch.Tensor, like: torch.Tensor) -> torch.Tensor:
    """Along an axis of stride 0 in `like`, one element stands for all."""
    return tensor[tuple(slice(None) if stride else slice(1) for stride in like.stride())]


def _room_for(tensor: torch.Tensor, device: str) -> torch.Tensor:
    room = torch.empty(extent(tensor.shape, tensor.stride()), dtype=tensor.dtype, device=device)
    return room.as_strided(tensor.shape, tensor.stride())


def draw(
    problem: Problem,
    seed: int,
    variation: Variation,
    characters: list[Character],
    places: list[torch.Tensor] | None = None,
) -> tuple[list[torch.Tensor], str]:
    """The tensors, written to `places` if those are given, and the packed arguments."""
    arguments = problem.get_inputs(seed)
    packed, drawn = pack(arguments), [one.detach() for one in tensors_in(arguments)]
    del arguments
    if any(one.layout != torch.strided for one in drawn):
        raise KnownError("problem", "the problem is at fault: get_inputs returns a sparse tensor")
    if places is None:
        places = [_room_for(one, problem.device) for one in drawn]
    changes = [(one.shape, one.dtype) for one in drawn] != [
        (one.shape, one.dtype) for one in places
    ]
    if changes or (characters and len(characters) != len(drawn)):
        raise shapes_change()
    generator = torch.Generator("cpu").manual_seed(derived_seed(seed, "variation"))
    for index, whole in enumerate(places):
        place, values = _without_repeats(whole, whole), _without_repeats(drawn.pop(0), whole)
        if not is_dense(place):
            span(whole).view(torch.uint8).fill_(_JUNK)
        place.copy_(values)
        del values
        if characters and applies(variation.variant, characters[index]):
            dense = place if is_dense(place) else place.contiguous()
            variation.apply(dense, characters[index], generator)
            place.copy_(dense)
    return places, packed


def shapes_change() -> KnownError:
    cause = "the shapes from get_inputs change with the seed"
    return KnownError("problem", f"the problem is at fault: {cause}")
