"""Gives an entry the reference's weights, where being built from one seed has not."""

from collections.abc import Callable

import torch

Pair = tuple[torch.Tensor, torch.Tensor]


def _pairs(reference: torch.nn.Module, entry: torch.nn.Module) -> list[Pair]:
    """By name and shape, and the rest by a shape that only one on each side has."""
    given, own = (
        {name: one for name, one in model.state_dict().items() if one.is_floating_point()}
        for model in (reference, entry)
    )
    named = [name for name in own if name in given and own[name].shape == given[name].shape]
    pairs = [(own.pop(name), given.pop(name)) for name in named]
    for shape in {weight.shape for weight in own.values()}:
        mine, theirs = ([w for w in side.values() if w.shape == shape] for side in (own, given))
        if len(mine) == len(theirs) == 1:
            pairs.append((mine[0], theirs[0]))
    return pairs


def share_weights(
    reference: torch.nn.Module, entry: torch.nn.Module, distance: Callable[[], float]
) -> None:
    """An entry may have transposed, scaled or folded the right weights already, and copying would
    undo that. So it keeps whichever set brings its output nearer to the reference's."""
    pairs = [
        (own, given) for own, given in _pairs(reference, entry) if not own.equal(given.to(own))
    ]
    if not pairs:
        return
    kept = [own.clone() for own, _ in pairs]
    with_its_own = distance()
    for own, given in pairs:
        own.copy_(given)
    if with_its_own < distance():
        for (own, _), original in zip(pairs, kept, strict=True):
            own.copy_(original)
