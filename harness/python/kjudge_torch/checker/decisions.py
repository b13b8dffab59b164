"""Runs a model with its close decisions going the other way.

A decision is a rounding to a step, a comparison, or a choice of the largest values. It is close if
its operand is nearer to the boundary than rounding errors move that operand. How far that is comes
from comparing the operand in the model's precision with the operand in float64. An operand that is
exact, such as an input, has no close decisions but its exact ties.
"""

from collections import defaultdict
from typing import Any

import torch

from . import operators
from .operators import Arguments, Hook, Keywords
from .perturbed import as_allowed
from .sampling import quantile, rounding, sample, scale_of

_SAMPLED = 2048
# An operand's margin is this many times its median error: about seven standard deviations.
_MEDIAN_ERRORS = 10
# The least margin of a float32 operand, in roundings: another order of a sum moves it this far.
_LEAST_ROUNDINGS = 32
_MOST_SHARE = 0.05
_BIN_ROUNDINGS = 4
# A bin that gains a value at one edge and loses one at the other does not change.
_BIN_PATIENCE = 8
# How many values beyond the chosen ones may take their place: those that are close, within these.
_FEWEST_RUNNERS_UP, _MOST_RUNNERS_UP = 4, 1024
_MOST_RUNNERS_UP_IN_ALL = 2**22  # over all rows, for the memory's sake
# Separates equal values in float64, and no two different ones of float32.
_TIE_BREAK = 1e-9


def _operands(operator: Any, args: Arguments, kwargs: Keywords) -> list[torch.Tensor]:
    if operators.selects(operator) or operators.pools(operator) or operators.ranks(operator):
        return [args[0]] if operators.is_float(args[0]) else []
    position = operators.stepped_operand(operator, args, kwargs)
    if position is None:
        return []
    compares = operators.name_of(operator) in operators.COMPARISONS
    return (
        [args[position], args[1]] if compares and operators.is_float(args[1]) else [args[position]]
    )


class Operands:
    """A hook that keeps a sample of each decision's operands in the model's own precision."""

    def __init__(self, permitted_bits: int) -> None:
        self._permitted_bits = permitted_bits
        self.samples: dict[Any, list[torch.Tensor]] = defaultdict(list)
        # How many times the usual number of nudged runs it takes to move all that can be moved.
        self.patience = 1

    def __call__(self, operator: Any, args: Arguments, kwargs: Keywords) -> Any:
        for operand in _operands(operator, args, kwargs):
            self.samples[operators.name_of(operator), operand.shape].append(
                sample(operand, _SAMPLED)
            )
        return as_allowed(operator, args, kwargs, self._permitted_bits)


def _margin(narrow: torch.Tensor, wide: torch.Tensor) -> tuple[float, float]:
    """A share and a scale: an operand x is uncertain by share * (|x| + scale)."""
    scale = scale_of(wide).size
    errors = (narrow.double() - wide).abs() / (wide.abs() + scale)
    errors = errors[(errors > 0) & (errors < _MOST_SHARE)]
    if len(errors) == 0:
        return 0, 0
    least = rounding(narrow.dtype) * (_LEAST_ROUNDINGS if narrow.itemsize >= 4 else 1)
    return min(max(_MEDIAN_ERRORS * quantile(errors, 0.5), least), _MOST_SHARE), scale


def _reach(values: torch.Tensor, share: float, scale: float) -> torch.Tensor:
    return share * (values.double().abs() + scale).nan_to_num_(0, 0)


def _bin_reach(operator: Any, args: Arguments, kwargs: Keywords) -> float:
    """A histogram does arithmetic to find the bin of even an exact value."""
    bins, low, high = (
        operators.argument(operator, args, kwargs, one) for one in ("bins", "min", "max")
    )
    if low == high:
        low, high = map(float, args[0].aminmax())
    reach = _BIN_ROUNDINGS * rounding(torch.float32) * max(abs(low), abs(high))
    return float(min(reach, _MOST_SHARE * (high - low) / bins))


class _Nudged:
    """Runs 0 and 1 push every close decision as far as it may go, one way and the other. Later runs
    push each at random, and some by less, since the closest are the likeliest to have flipped."""

    def __init__(self, inner: Hook, operands: Operands, run: int) -> None:
        self._inner, self._operands, self._run = inner, operands, run
        self._samples = {key: iter(found) for key, found in operands.samples.items()}

    def _margin(self, operator: Any, operand: torch.Tensor) -> tuple[float, float]:
        found = self._samples.get((operators.name_of(operator), operand.shape), iter(()))
        narrow = next(found, None)
        return (0, 0) if narrow is None else _margin(narrow, sample(operand, _SAMPLED).double())

    def _push(self, pattern: torch.Tensor) -> torch.Tensor:
        if self._run < 2:
            return -pattern if self._run else pattern
        generator = torch.Generator(pattern.device).manual_seed(self._run)
        strength = 1 if self._run % 2 else 4.0 ** -(self._run // 2 % 4)
        return torch.empty_like(pattern).uniform_(-strength, strength, generator=generator)


class NudgedSteps(_Nudged):
    """A hook for one call, for roundings and comparisons."""

    def __call__(self, operator: Any, args: Arguments, kwargs: Keywords) -> Any:
        position = operators.stepped_operand(operator, args, kwargs)
        if position is None or args[position].numel() == 0:
            return self._inner(operator, args, kwargs)
        operand = args[position]
        reach = torch.zeros_like(operand)
        for one in _operands(operator, args, kwargs):
            share, scale = self._margin(operator, one)
            reach += share * (operand.abs() + scale).nan_to_num_(0, 0)
        if operators.name_of(operator) == "histc":
            reach.clamp_(min=_bin_reach(operator, args, kwargs))
            self._operands.patience = max(self._operands.patience, _BIN_PATIENCE)
        # A value that is zero, or on the boundary even in float64, is there by construction.
        settled = operand == 0
        if operators.name_of(operator) in operators.COMPARISONS:
            settled = operand == args[1]
        nudged = operand + torch.where(settled, 0, reach * self._push(torch.ones_like(reach)))
        if operators.name_of(operator) not in operators.COMPARISONS and operand.numel() > 1:
            # The result may be an index, and must stay within its table.
            lowest, highest = operand.aminmax()
            nudged.clamp_(min=torch.where(lowest >= 0, 0, -torch.inf), max=highest)
        if position == 0 and operators.is_in_place(operator):
            nudged = operand.copy_(nudged)
        return self._inner(operator, (*args[:position], nudged, *args[position + 1 :]), kwargs)


class NudgedSelections(_Nudged):
    """A hook for one call, for the largest or smallest values. Many values may tie, so where the
    entry returned places of the right shape, and they are as good as the best, it takes those."""

    def __init__(
        self, inner: Hook, operands: Operands, run: int, returned: list[torch.Tensor]
    ) -> None:
        super().__init__(inner, operands, run)
        self._returned = [one for one in returned if one.dtype in (torch.int32, torch.int64)]
        self._returned_values = list(filter(operators.is_float, returned))

    def __call__(self, operator: Any, args: Arguments, kwargs: Keywords) -> Any:
        if operators.pools(operator) and operators.is_float(args[0]):
            return self._pool(operator, args, kwargs)
        result = self._inner(operator, args, kwargs)
        chooses = operators.selects(operator) or operators.ranks(operator)
        if not chooses or args[0].ndim == 0 or args[0].numel() == 0:
            return result
        name = operators.name_of(operator)
        share, scale = self._margin(operator, args[0])
        if args[0].dtype == torch.bool or (share == 0 and kwargs.get("stable")):
            return result
        axis = operators.argument(operator, args, kwargs, "dim")
        rows = args[0].flatten() if axis is None else args[0].movedim(axis, -1)
        if operators.ranks(operator):
            value, place = (one.reshape(*rows.shape[:-1], 1).clone() for one in result)
            for returned in self._returned:
                _follow(returned, axis, rows, place, value, _reach(value, share, scale))
            result[1].copy_(place.reshape(result[1].shape))
            return result
        count = args[1] if name == "topk" else rows.shape[-1] if name == "sort" else 1
        flag = {"topk": "largest", "sort": "descending"}.get(name)
        largest = operators.argument(operator, args, kwargs, flag) if flag else "max" in name
        best, places = self._candidates(rows, count, bool(largest), share, scale)
        reach = _reach(best, share, scale)
        order = self._reorder(best, reach, largest) if share else self._turn_ties(best)
        places = places.gather(-1, order[..., :count])
        any_order = operators.is_unordered(operator, args, kwargs)
        for returned in self._returned_values if any_order else []:
            if returned.shape == result[0].shape:
                by_rank = returned.movedim(axis, -1).argsort(descending=bool(largest))
                places = torch.empty_like(places).scatter_(-1, by_rank, places)
                break
        for returned in self._returned:
            _follow(returned, axis, rows, places, best, reach, bool(largest) if any_order else None)
        values = rows.gather(-1, places)
        if axis is not None:
            values, places = values.movedim(-1, axis), places.movedim(-1, axis)
        if isinstance(result, torch.Tensor):
            return result.copy_(places.reshape(result.shape))
        result[0].copy_(values.reshape(result[0].shape))
        result[1].copy_(places.reshape(result[1].shape))
        return result

    def _pool(self, operator: Any, args: Arguments, kwargs: Keywords) -> Any:
        values = args[0].double()
        share, scale = self._margin(operator, args[0])
        generator = torch.Generator(values.device).manual_seed(0)
        pattern = torch.empty_like(values).uniform_(-1, 1, generator=generator)
        reach = max(share, _TIE_BREAK) * (values.abs() + scale + _TIE_BREAK).nan_to_num_(0, 0)
        _, places = operator(values + reach * self._push(pattern), *args[1:], **kwargs)
        plane = -3 if "3d" in operators.name_of(operator) else -2
        chosen = args[0].flatten(plane).gather(-1, places.flatten(plane))
        return chosen.view(places.shape), places

    def _candidates(
        self, rows: torch.Tensor, count: int, largest: bool, share: float, scale: float
    ) -> tuple[torch.Tensor, torch.Tensor]:
        """The values that may be chosen, and their places, as a stable sort has them."""
        length = rows.shape[-1]
        most = min(_MOST_RUNNERS_UP_IN_ALL * length // rows.numel(), _MOST_RUNNERS_UP)
        top, places = rows.topk(min(count + max(most, _FEWEST_RUNNERS_UP), length), largest=largest)
        last, behind = top[..., max(count - 1, 0), None], top[..., count:]
        is_close = (behind == last) | (
            (behind.double() - last).abs() <= 2 * _reach(last, share, scale)
        )
        close = int(is_close.sum(-1).max())
        self._operands.patience = max(self._operands.patience, close)
        places = places[..., : count + max(close, _FEWEST_RUNNERS_UP)].sort().values
        best, order = rows.gather(-1, places).sort(stable=True, descending=largest)
        return best, places.gather(-1, order)

    def _turn_ties(self, best: torch.Tensor) -> torch.Tensor:
        """Run 0 keeps each stretch of equal values and run 1 reverses it. Each later run turns it
        one step further, so that every member comes to every place, which chance would take long
        to bring about."""
        ranks = torch.arange(best.shape[-1], device=best.device)
        before = best.roll(1, -1)
        stretches = ((best != before) & ~(best.isnan() & before.isnan())).cumsum(-1).contiguous()
        first, end = (torch.searchsorted(stretches, stretches, right=one) for one in (False, True))
        if self._run == 1:
            return first + end - 1 - ranks
        return first + (ranks - first + max(self._run - 1, 0)) % (end - first)

    def _reorder(self, best: torch.Tensor, reach: torch.Tensor, largest: bool) -> torch.Tensor:
        """Neighbours are pushed opposite ways, so that two runs swap every close pair."""
        ranks = torch.arange(best.shape[-1], device=best.device)
        push = self._push(torch.ones_like(reach) - 2 * (ranks % 2))
        shuffled = push.argsort(stable=True)  # which settles exact ties
        keys = (best + reach * push).gather(-1, shuffled)
        return shuffled.gather(-1, keys.argsort(descending=bool(largest), stable=True))


def _follow(
    returned: torch.Tensor,
    axis: int | None,
    rows: torch.Tensor,
    places: torch.Tensor,
    best: torch.Tensor,
    reach: torch.Tensor,
    descending: bool | None = None,
) -> None:
    """Puts the entry's places into the start of each row of `places` for which they are valid. If
    they may come in any order, `descending` gives that of `best`."""
    count, left_over = divmod(returned.numel(), places[..., 0].numel())
    if left_over or not 0 < count <= places.shape[-1]:
        return
    if axis is not None and returned.ndim == places.ndim:
        returned = returned.movedim(axis, -1)
    theirs = returned.reshape(*places.shape[:-1], count).long()
    inside = theirs.clamp(0, rows.shape[-1] - 1)
    values, best, reach = rows.gather(-1, inside), best[..., :count], reach[..., :count]
    if descending is not None:
        values = values.sort(descending=descending).values
    as_good = (values == best) | ((values.double() - best).abs() < 2 * reach)
    valid = (as_good & (inside == theirs)).all(-1) & ~repeats(theirs)
    places[..., :count] = torch.where(valid[..., None], inside, places[..., :count])


def repeats(places: torch.Tensor) -> torch.Tensor:
    """Whether each row names some place twice."""
    return (places.sort().values.diff() == 0).any(-1)
