"""Findings, in the form that C++ takes them."""

import math
from typing import Any

import torch

from ..tensors import Json
from .comparison import bits, chunks, elements, relative_errors
from .second_look import Finding

# Total errors up to this share of the values are of the size that 16-bit arithmetic makes.
_MOST_FROM_PRECISION = 0.02


def number(value: float) -> float | str:
    """JSON has no NaN and no infinity."""
    return value if math.isfinite(value) else str(value)


def _share_of_bound(finding: Finding) -> float:
    return finding.errors.largest / finding.bound.share if finding.bound.share else 0


def tally(findings: list[Finding], not_close: int) -> Json:
    return {
        "compared": sum(one.got.numel() for one in findings),
        "max_error": number(max((one.errors.largest_error for one in findings), default=0)),
        "error_sum": number(sum(one.errors.error_sum for one in findings)),
        "max_share_of_bound": number(max(map(_share_of_bound, findings), default=0)),
        "not_close": not_close,
    }


def unwritten(flat: torch.Tensor, poison: int) -> torch.Tensor:
    """Which elements hold the 32-bit word that filled the memory before the call."""
    word = poison.to_bytes(4, "little") * 2
    patterns = {word[start : start + flat.itemsize] for start in range(0, 4, flat.itemsize)}
    first, *others = (bits(flat) == int.from_bytes(one, "little", signed=True) for one in patterns)
    for other in others:
        first |= other
    return first


def _counts(finding: Finding, poison: int) -> Json:
    """How many elements are wrong, in what ways and where."""
    parts = 2 if finding.got.is_complex() else 1
    row = finding.got.shape[-1] if finding.got.ndim else 1
    counts, ends = [], []
    for start, (got, expected) in chunks(elements(finding.got), elements(finding.expected)):
        wrong = relative_errors(got, expected, finding.bound) > finding.bound.share
        ours, theirs = got.double(), expected.double()
        kinds, left = [wrong], wrong
        for kind in (
            unwritten(got, poison),
            ~ours.isfinite() & theirs.isfinite(),
            theirs.isnan(),
            ours == 0,
        ):
            kinds.append(left & kind)
            left = left & ~kind
        kinds = [one.view(-1, parts).any(1) for one in kinds]
        counts.append(torch.stack([one.sum() for one in kinds]))
        places = torch.arange(len(kinds[0]), device=got.device) + start // parts
        least = torch.stack([places, -places, places % row])
        ends.append(least.masked_fill_(~kinds[0], 2**62).amin(1))
    first, last, column = torch.stack(ends).amin(0).tolist()
    names = ("wrong", "unwritten", "not_finite", "lost_nan", "zero")
    found = dict(zip(names, torch.stack(counts).sum(0).tolist(), strict=True))
    return found | {"first_wrong": first, "last_wrong": -last, "lowest_column": column}


def _element(tensor: torch.Tensor, index: int) -> Any:
    return (tensor.view(-1) if tensor.is_complex() else elements(tensor))[index].item()


def wrong_elements(name: str, finding: Finding, poison: int) -> Json:
    counts = _counts(finding, poison)
    first = counts["first_wrong"]
    got, expected = _element(finding.got, first), _element(finding.expected, first)
    found = counts | {
        "output": name,
        "shape": list(finding.got.shape),
        "element_bytes": finding.got.itemsize,
        "got": number(float(got.real)),
        "expected": number(float(expected.real)),
        "bound": number(finding.bound.share * (abs(expected) + finding.bound.scale)),
        "max_share_of_bound": number(_share_of_bound(finding)),
        "max_relative_error": number(finding.errors.largest),
        "first_unwritten": bool(unwritten(elements(finding.got.view(-1)[first]), poison).all()),
    }
    if isinstance(got, float):
        return found
    form = ".9g" if isinstance(got, complex) else "d"
    return found | {"got_text": format(got, form), "expected_text": format(expected, form)}


def too_far_in_total(name: str, finding: Finding) -> str:
    errors, tolerance = finding.errors, finding.tolerance
    kind, error, limit = "root-mean-square", errors.total, tolerance.total
    if error <= limit:
        kind, error, limit = "mean", errors.typical, tolerance.typical
    text = (
        f"{name}: its {kind} error is {error:.2g} of the values' size, where rounding in the "
        f"reference's precision allows {limit:.2g}, though no single element is beyond its bound"
    )
    if error <= _MOST_FROM_PRECISION:
        text += "; errors of this size come from lower precision or a small term left out"
    return text + "."


def wrong_shape(name: str, got: torch.Tensor, expected: torch.Tensor) -> str:
    return f"{name} has the shape {list(got.shape)}, where {list(expected.shape)} is expected"
