"""Models that are handed their outputs."""

from collections.abc import Callable, Sequence
from typing import Any

import torch


class InPlace(torch.nn.Module):
    """In a sample it writes to the judge's own outputs, which are filled before the timer starts.
    Everywhere else its `forward` is called, which allocates outputs and returns them."""

    # The outputs that start as zeros. The others start as poison.
    zeroed_outputs: Sequence[int] = ()

    def bind(self, arguments: Sequence[Any], outputs: list[torch.Tensor]) -> Callable[[], Any]:
        """The call, which alone is timed. The tensors do not hold their values yet."""
        raise NotImplementedError
