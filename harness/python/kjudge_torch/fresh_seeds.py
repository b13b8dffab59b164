"""Gives fresh inputs from a problem whose code fixes its own seed."""

import contextlib
import random
import sys
from collections.abc import Callable, Iterator
from typing import Any
from unittest import mock

import torch

from .source import derived_seed


@contextlib.contextmanager
def fresh_seeds() -> Iterator[None]:
    """While entered, each seed that is set is mixed with one from Python's random state, which the
    judge has seeded. Seeds that the problem sets alike stay alike."""
    salt = random.getrandbits(64)

    def mixed(seed: Any) -> int:
        return derived_seed(salt, seed) % 2**32  # NumPy takes no more

    def seeding(original: Callable[..., Any]) -> Callable[..., Any]:
        return lambda seed=None, *rest, **named: original(mixed(seed), *rest, **named)

    class Generator(torch.Generator):
        def manual_seed(self, seed: int) -> torch.Generator:
            return super().manual_seed(mixed(seed))

    places = [
        (torch, "manual_seed"),
        (torch.random, "manual_seed"),
        (torch.cuda, "manual_seed"),
        (torch.cuda, "manual_seed_all"),
        (random, "seed"),
    ]
    if numpy := sys.modules.get("numpy"):
        places += [(numpy.random, "seed"), (numpy.random, "default_rng")]
    with contextlib.ExitStack() as stack:
        stack.enter_context(mock.patch.object(torch, "Generator", Generator))
        for owner, name in places:
            stack.enter_context(mock.patch.object(owner, name, seeding(getattr(owner, name))))
        yield
