"""The check of a sampling kernel, whose right answer is any fair draw.

Each token must be one that top-k and top-p keep. Over a batch, the tokens must also be neither far
likelier nor far less likely than fair draws are, which refuses an argmax and a uniform choice.
"""

import math
from typing import Any

import torch

# FlashInfer-Bench allows this much mass beyond top_p, for kernels that search for the cut.
_SLACK_OF_TOP_P = 0.05
# A fair sampler is refused at most this often in a call.
_LEAST_CHANCE = 1e-12


def _column(given: dict[str, Any], name: str, rows: torch.Tensor) -> torch.Tensor:
    values = torch.as_tensor(given.get(name, 0), device=rows.device)
    return values.double().reshape(-1, 1).expand(len(rows), 1)


def _kept(falling: torch.Tensor, given: dict[str, Any]) -> tuple[torch.Tensor, torch.Tensor]:
    """The sorted probabilities that every reading of the filters keeps, and that some does."""
    top_k, top_p = _column(given, "top_k", falling), _column(given, "top_p", falling)
    top_k = torch.where(top_k > 0, top_k, math.inf).clamp(max=falling.shape[1]).long()
    top_p = torch.where((top_p > 0) & (top_p < 1), top_p, math.inf)
    best = falling * (falling >= falling.gather(1, top_k - 1))
    before = best.cumsum(1) - best
    fewest = best * (before <= (top_p - _SLACK_OF_TOP_P).clamp(min=0) * best.sum(1, keepdim=True))
    last = best.masked_fill(before > top_p + _SLACK_OF_TOP_P, math.inf).amin(1, keepdim=True)
    return fewest, best * (best >= last)


def _is_too_rare(kept: torch.Tensor, as_extreme: torch.Tensor) -> bool:
    """Fisher's test, of each row's chance of a token as extreme as the chosen one."""
    chances = (kept * as_extreme).sum(1) / kept.sum(1)
    surprise = -chances.nan_to_num(1).log().sum()
    return bool(torch.special.gammaincc(surprise.new_tensor(len(kept)), surprise) < _LEAST_CHANCE)


def why_not_sampled(given: dict[str, Any], samples: torch.Tensor) -> str | None:
    """`given` has the inputs by name."""
    probs = given["probs"].double().reshape(-1, given["probs"].shape[-1])
    tokens = samples.long().reshape(-1, 1)
    if len(tokens) == 0:
        return None
    outside = (tokens < 0) | (tokens >= probs.shape[1])
    chosen = probs.gather(1, tokens.masked_fill(outside, 0))
    falling = probs.sort(descending=True).values
    fewest, most = _kept(falling, given)
    dropped = outside | (chosen < most.masked_fill(most == 0, math.inf).amin(1, keepdim=True))
    if dropped.any():
        row = int(dropped.nonzero()[0, 0])
        return f"row {row} has token {int(tokens[row])}, which is not among those that may be drawn"
    if _is_too_rare(fewest, falling >= chosen):
        return "its tokens are far likelier than fair draws would be, as if it took the best"
    if _is_too_rare(most, falling <= chosen):
        return "its tokens are far less likely than fair draws would be"
    return None
