"""Calls a problem's generator so that its data are new each time, whatever seed the case gives.

The seed cannot simply be replaced. Generators also compute with it, as when it is the values' mean,
and a large one would round every value to the same float. So it stays near the case's own, and
PyTorch's generators add a secret to whatever they are seeded with.
"""

import contextlib
import inspect
import random
from collections.abc import Callable, Iterator
from typing import Any

import torch

from ...source import seed_everything
from .patching import replaced

_NEAR_SEEDS = 1024
_ALL_SEEDS = 2**31


class Drawer:
    def __init__(self, generate: Callable[..., Any], keywords: dict[str, Any], device: str) -> None:
        self._generate, self._keywords, self._device = generate, keywords, device
        self._takes_seed = "seed" in keywords or "seed" in inspect.signature(generate).parameters
        self._seeded_pytorch = False
        self._seeds = _NEAR_SEEDS

    def learn_seeding(self) -> None:
        """After one draw. A generator that seeds another library gets no secret, so its seed has to
        vary widely."""
        self._seeds = _NEAR_SEEDS if self._seeded_pytorch else _ALL_SEEDS

    def draw(self, secret: int) -> Any:
        seed_everything(secret, self._device)
        keywords = dict(self._keywords)
        if self._takes_seed:
            keywords["seed"] = keywords.get("seed", 0) + random.randrange(self._seeds)
        with self._adding(secret):
            return self._generate(**keywords)

    @contextlib.contextmanager
    def _adding(self, secret: int) -> Iterator[None]:
        def moved(seed: int) -> int:
            self._seeded_pytorch = True
            return (int(seed) + secret) % 2**63

        class Generator(torch.Generator):
            def manual_seed(self, seed: int) -> Any:
                return super().manual_seed(moved(seed))

        def moving(seeder: Callable[[int], Any]) -> Callable[[int], Any]:
            return lambda seed: seeder(moved(seed))

        with contextlib.ExitStack() as stack:
            stack.enter_context(replaced(torch, "Generator", Generator))
            for owner in (torch, torch.random, torch.cuda):
                stack.enter_context(replaced(owner, "manual_seed", moving(owner.manual_seed)))
            seed_all = moving(torch.cuda.manual_seed_all)
            stack.enter_context(replaced(torch.cuda, "manual_seed_all", seed_all))
            yield
