"""Splits a large call along its batch, so that the float64 pass needs little memory."""

import os
from collections.abc import Iterator
from dataclasses import dataclass, replace

import torch

from .reference import Answer, Call, NoFloat64, Reference

# A call whose largest tensor has more elements is split into pieces of about this many.
PIECE_ELEMENTS = 2**24
# float64 results that differ by more than this share come from different formulas.
_SAME_SHARE = 1e-9


@dataclass(frozen=True)
class Pieces:
    """With no batched inputs, the one piece is the whole call."""

    batched: tuple[int, ...] = ()  # the inputs whose first axis is the batch
    batch: int = 1
    rows: int = 1  # in each piece
    combine: str = ""  # "mean" or "sum" if that is how the answer comes from the pieces', as a loss

    def __iter__(self) -> Iterator[slice]:
        return (slice(row, row + self.rows) for row in range(0, self.batch, self.rows))

    def of_call(self, call: Call, rows: slice) -> Call:
        inputs = [one[rows] if i in self.batched else one for i, one in enumerate(call.inputs)]
        return replace(call, inputs=inputs)

    def of_answer(self, answer: Answer, rows: slice) -> Answer:
        return [one[rows] for one in answer] if self.batched else answer

    def combined(self, reference: Reference, call: Call) -> Answer:
        """The whole answer in float64."""
        total: Answer = []
        for rows in self:
            share = len(range(self.batch)[rows]) / self.batch if self.combine == "mean" else 1
            part = [one * share for one in reference.exact(self.of_call(call, rows))]
            total = list(map(torch.add, total, part)) if total else part
        return total


def _agree(whole: torch.Tensor, parts: torch.Tensor) -> bool:
    if whole.shape != parts.shape:
        return False
    whole, parts = (one.to(torch.complex128).nan_to_num(0, 0, 0) for one in (whole, parts))
    return bool((whole - parts).abs().max() <= _SAME_SHARE * whole.abs().mean())


def _how_to_split(reference: Reference, call: Call, answer: Answer, split: Pieces) -> Pieces | None:
    """A few rows at once must give what they give in two parts, in the shapes of the answer."""
    count = min(split.batch, 3)
    slices = (slice(0, count), slice(0, 1), slice(1, count))
    try:
        whole, *parts = (reference.exact(split.of_call(call, rows)) for rows in slices)
    except NoFloat64:
        return None
    outputs = list(zip(answer, whole, *parts, strict=True))
    if all(
        true.shape[:1] == (split.batch,)
        and few.shape == true[:count].shape
        and first.shape == true[:1].shape
        and rest.shape == true[1:count].shape
        and _agree(few, torch.cat([first, rest]))
        for true, few, first, rest in outputs
    ):
        return split
    for combine, weight in (("mean", 1 / count), ("sum", 0)):
        if all(
            true.is_floating_point()
            and true.shape == few.shape == first.shape == rest.shape
            and _agree(few, torch.lerp(rest, first, weight) if weight else first + rest)
            for true, few, first, rest in outputs
        ):
            return replace(split, combine=combine)
    return None


def plan_pieces(reference: Reference, call: Call, answer: Answer) -> Pieces:
    trace = reference.trace
    largest = max(trace.largest_count, *(one.numel() for one in call.inputs + answer))
    batches = [one.shape[0] for one in call.inputs if one.ndim and one.shape[0] > 1]
    if largest <= 2 * PIECE_ELEMENTS or not batches:
        return Pieces()
    if trace.random_dtypes or trace.shaped_by_data or reference.state_names:
        return Pieces()
    batch = answer[0].shape[0] if answer[0].ndim and answer[0].shape[0] in batches else batches[0]
    fitting = tuple(i for i, one in enumerate(call.inputs) if one.ndim and one.shape[0] == batch)
    # In a square product, the second operand's first axis only looks like the batch.
    for batched in filter(None, dict.fromkeys([fitting, fitting[:1], fitting[:-1]])):
        split = Pieces(batched, batch, max(batch * PIECE_ELEMENTS // largest, 1))
        if (found := _how_to_split(reference, call, answer, split)) is not None:
            # A loss that ignores some labels is a mean only of the rows that were tried.
            return found if not found.combine or _combines(reference, call, found) else Pieces()
    return Pieces()


def _combines(reference: Reference, call: Call, split: Pieces) -> bool:
    other = replace(split, rows=split.rows + 1)
    return all(map(_agree, split.combined(reference, call), other.combined(reference, call)))


def fits_in_float64(reference: Reference, call: Call, split: Pieces) -> bool:
    """A GPU's allocator refuses what does not fit, but the host's kernel kills the process."""
    if reference.device != "cpu":
        return True
    piece = split.of_call(call, next(iter(split)))
    held = sum(one.numel() for one in [*piece.inputs, *reference.model.parameters()])
    made = 4 * reference.trace.largest_count * split.rows // split.batch
    return 8 * (held + made) < os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") // 2
