"""Changes to PyTorch that last while a problem's own code runs."""

import contextlib
from collections.abc import Iterator
from typing import Any

import torch


@contextlib.contextmanager
def replaced(owner: Any, name: str, value: Any) -> Iterator[None]:
    original = getattr(owner, name)
    setattr(owner, name, value)
    try:
        yield
    finally:
        setattr(owner, name, original)


def unfilled_layers() -> contextlib.AbstractContextManager[None]:
    """Several references build their layers in each call, fill them at random on the host, which
    takes seconds, and then assign the real weights. No answer can depend on those numbers unless
    the reference sets a seed, since the platform's check runs it again from another random state.
    """
    if torch.compiler.is_compiling():
        return contextlib.nullcontext()
    fill, seed = torch.nn.init.kaiming_uniform_, torch.initial_seed()

    def fill_if_seeded(tensor: torch.Tensor, *rest: Any, **keywords: Any) -> torch.Tensor:
        is_layers_own = isinstance(tensor, torch.nn.Parameter) and torch.initial_seed() == seed
        return tensor if is_layers_own else fill(tensor, *rest, **keywords)

    return replaced(torch.nn.init, "kaiming_uniform_", fill_if_seeded)
