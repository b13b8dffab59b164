"""Fresh inputs from code that fixes its own seed."""

import contextlib
import random
import sys
from collections.abc import Callable, Iterator
from typing import Any

import torch

from ...source import derived_seed


@contextlib.contextmanager
def _replaced(owner: Any, name: str, value: Any) -> Iterator[None]:
    original = getattr(owner, name)
    setattr(owner, name, value)
    try:
        yield
    finally:
        setattr(owner, name, original)


@contextlib.contextmanager
def fresh_seeds(device: str) -> Iterator[None]:
    """Each seed that is set in here is mixed with a number from the judge's random state. Equal
    seeds stay equal, so code that draws the same values twice still does."""
    salt = random.getrandbits(64)

    def mixing(function: Callable[[int], Any], bits: int = 63) -> Callable[..., Any]:
        return lambda seed=None: function(derived_seed(salt, seed) % 2**bits)

    def seed_torch(seed: int) -> Any:
        if device == "cuda":
            seed_gpu(seed)
        return torch.default_generator.manual_seed(seed)

    class Generator(torch.Generator):
        def manual_seed(self, seed: int) -> Any:
            return mixing(super().manual_seed)(seed)

    seed_gpu = torch.cuda.manual_seed
    changes: list[tuple[Any, str, Any]] = [
        (torch, "Generator", Generator),
        (torch, "manual_seed", mixing(seed_torch)),
        (torch.random, "manual_seed", mixing(seed_torch)),
        (torch.cuda, "manual_seed", mixing(seed_gpu)),
        (torch.cuda, "manual_seed_all", mixing(seed_gpu)),
        (random, "seed", mixing(random.seed)),
    ]
    if numpy := sys.modules.get("numpy"):
        for name in ("seed", "default_rng"):
            changes.append((numpy.random, name, mixing(getattr(numpy.random, name), bits=32)))
    with contextlib.ExitStack() as stack:
        for change in changes:
            stack.enter_context(_replaced(*change))
        yield
