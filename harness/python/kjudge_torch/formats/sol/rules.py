"""The two platforms' own checks of an answer."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import torch

from .fields import Field

_CHUNK = 2**24


@dataclass(frozen=True)
class Limits:
    atol: float = 0.01
    rtol: float = 0.01
    matched_share: float = 1  # of the elements, which must be within those two
    error_cap: float = math.inf
    allows_minus_infinity: bool = False

    @staticmethod
    def read(field: Field) -> "Limits":
        """A workload's tolerance. SOL-ExecBench ignores other keys, also the frequent spelling
        required_match_ratio."""
        cap = field["max_error_cap"]
        return Limits(
            field["max_atol"].or_else(Limits.atol).number(),
            field["max_rtol"].or_else(Limits.rtol).number(),
            field["required_matched_ratio"].or_else(0.99).number(1),
            math.inf if cap.value is None else cap.number(),
            field["allow_negative_inf"].or_else(False).flag(),
        )


def flashinfer_limits(op_type: str) -> Limits:
    return Limits(matched_share=0.95 if op_type == "moe" else 1)


def _in_float32(got: torch.Tensor, wanted: torch.Tensor) -> Iterator[tuple[torch.Tensor, ...]]:
    pairs = zip(got.reshape(-1).split(_CHUNK), wanted.reshape(-1).split(_CHUNK), strict=True)
    return ((ours.float(), theirs.float()) for ours, theirs in pairs)


def _too_many(limits: Limits, off: int, count: int, joint: str) -> str | None:
    if count == 0 or 1 - off / count >= limits.matched_share:
        return None
    return (
        f"has {off} of {count} elements beyond an atol of {limits.atol:g} {joint} an rtol of "
        f"{limits.rtol:g}, and {100 * limits.matched_share:g}% must be within"
    )


def sol_rule(limits: Limits, got: torch.Tensor, wanted: torch.Tensor) -> str | None:
    off, count, largest, got_any, wanted_any = 0, 0, 0.0, False, False
    for ours, theirs in _in_float32(got, wanted):
        got_any, wanted_any = got_any or bool(ours.any()), wanted_any or bool(theirs.any())
        if limits.allows_minus_infinity:
            compared = ~(ours.isneginf() & theirs.isneginf())
            ours, theirs = ours[compared], theirs[compared]
        if not (ours.isfinite() & theirs.isfinite()).all():
            return "is not finite everywhere, or the reference's is not"
        error = (ours - theirs).abs_()
        off += int((error > limits.atol + limits.rtol * theirs.abs()).sum())
        count += len(error)
        largest = max(largest, float(error.max()) if len(error) else 0)
    if wanted_any and not got_any:
        return "is all zeros"
    if largest > limits.error_cap:
        return f"has an error of {largest:g}, above the cap of {limits.error_cap:g}"
    return _too_many(limits, off, count, "plus")


def flashinfer_rule(limits: Limits, got: torch.Tensor, wanted: torch.Tensor) -> str | None:
    off = 0
    for ours, theirs in _in_float32(got, wanted):
        if not ours.isfinite().all():
            return "is not finite everywhere"
        error = (ours - theirs).abs_()
        off += int(((error > limits.atol) & (error / (theirs.abs() + 1e-8) > limits.rtol)).sum())
    return _too_many(limits, off, got.numel(), "and")
