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

    def __iter__(self) -> Iterator[slice]:
        return (slice(row, row + self.rows) for row in range(0, self.batch, self.rows))

    def of_call(self, call: Call, rows: slice) -> Call:
        inputs = [one[rows] if i in self.batched else one for i, one in enumerate(call.inputs)]
        return replace(call, inputs=inputs)

    def of_answer(self, answer: Answer, rows: slice) -> Answer:
        return [one[rows] for one in answer] if self.batched else answer


def _agree(whole: torch.Tensor, parts: torch.Tensor) -> bool:
    if whole.shape != parts.shape:
        return False
    whole, parts = (one.to(torch.complex128).nan_to_num(0, 0, 0) for one in (whole, parts))
    return bool((whole - parts).abs().max() <= _SAME_SHARE * whole.abs().mean())


def _rows_are_independent(reference: Reference, call: Call, answer: Answer, split: Pieces) -> bool:
    """Four rows at once must give what two and two give, and in the shapes of the answer."""
    count = 4 if split.batch >= 4 else 2
    slices = (slice(0, count), slice(0, count // 2), slice(count // 2, count))
    try:
        whole, *halves = (reference.exact(split.of_call(call, rows)) for rows in slices)
    except NoFloat64:
        return False
    if [one.shape for one in whole] != [one[:count].shape for one in answer]:
        return False
    return all(_agree(one, torch.cat(two)) for one, *two in zip(whole, *halves, strict=True))


def plan_pieces(reference: Reference, call: Call, answer: Answer) -> Pieces:
    trace = reference.trace
    largest = max(trace.largest_count, *(one.numel() for one in call.inputs + answer))
    batches = {one.shape[0] if one.ndim else 0 for one in answer}
    batch = batches.pop()
    if largest <= 2 * PIECE_ELEMENTS or batches or batch < 2:
        return Pieces()
    if trace.random_dtypes or trace.shaped_by_data or reference.state_names:
        return Pieces()
    fitting = tuple(i for i, one in enumerate(call.inputs) if one.ndim and one.shape[0] == batch)
    # In a square product, the second operand's first axis only looks like the batch.
    for batched in dict.fromkeys([fitting, fitting[:1], fitting[:-1]]):
        split = Pieces(batched, batch, max(batch * PIECE_ELEMENTS // largest, 1))
        if batched and _rows_are_independent(reference, call, answer, split):
            return split
    return Pieces()


def fits_in_float64(reference: Reference, call: Call, split: Pieces) -> bool:
    """A GPU's allocator refuses what does not fit, but the host's kernel kills the process."""
    if reference.device != "cpu":
        return True
    piece = split.of_call(call, next(iter(split)))
    held = sum(one.numel() for one in [*piece.inputs, *reference.model.parameters()])
    made = 4 * reference.trace.largest_count * split.rows // split.batch
    return 8 * (held + made) < os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") // 2
