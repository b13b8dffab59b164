"""Gives an entry the reference's weights, where being built from one seed has not."""

import torch


def _is_derived(own: torch.Tensor, given: torch.Tensor) -> bool:
    """Whether the entry has the reference's weights already, rearranged or scaled as it wants."""
    mine, theirs = (weight.flatten().double().sort().values for weight in (own, given))
    if theirs.numel() < 2 or theirs[0] == theirs[-1]:
        return False
    return torch.allclose(mine * theirs.norm(), theirs * mine.norm(), rtol=1e-5, atol=0) and bool(
        mine.any()
    )


def share_weights(reference: torch.nn.Module, entry: torch.nn.Module) -> None:
    """Pairs them by name and shape, and the rest by a shape that only one on each side has."""
    given, own = dict(reference.state_dict()), dict(entry.state_dict())
    named = [name for name in own if name in given and own[name].shape == given[name].shape]
    pairs = [(own.pop(name), given.pop(name)) for name in named]
    for shape in {weight.shape for weight in own.values()}:
        mine, theirs = ([w for w in side.values() if w.shape == shape] for side in (own, given))
        if len(mine) == len(theirs) == 1:
            pairs.append((mine[0], theirs[0]))
    for weight, source in pairs:
        if not _is_derived(weight, source):
            weight.copy_(source)
