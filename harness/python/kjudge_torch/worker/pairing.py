"""Finds which of an entry's tensors stands for which of the reference's weights.

First by name, then by value, and then by order among those of one shape. A layer that is left
over may stand for several of the reference's, stacked.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Hashable
from dataclasses import dataclass

import torch

from ..handover import Weight
from ..tensors import is_uniform, same_bits
from .construction import Slot

_SYNONYMS = {"w": "weight", "gamma": "weight", "gain": "weight", "b": "bias", "beta": "bias"}

_PLUS = " + "  # between the names of stacked weights
_MOST_STACKED = 8


@dataclass(frozen=True)
class Pair:
    slot: Slot
    weight: str
    transposed: bool = False

    def fit(self, tensor: torch.Tensor) -> torch.Tensor:
        """A tensor of the reference's in the slot's layout."""
        tensor = tensor.squeeze().t() if self.transposed else tensor
        return tensor.reshape(self.slot.start.shape).to(self.slot.start.dtype)

    def agrees(self, weight: Weight) -> bool:
        return same_bits(self.slot.start, self.fit(weight.start))


def _axes(tensor: torch.Tensor) -> tuple[int, ...]:
    return tuple(size for size in tensor.shape if size != 1)


def _words(name: str) -> set[str]:
    return {_SYNONYMS.get(word, word) for word in re.findall(r"[a-z]+|\d+", name.lower())}


def _kind(name: str, tensor: torch.Tensor) -> Hashable:
    """A running variance and a gain both start as ones, and only their names tell them apart."""
    words = _words(name.rpartition(".")[2])
    statistic = ("mean" in words, bool(words & {"var", "variance"}))
    return statistic, tensor.is_floating_point(), tensor.is_complex()


def _likeliest(slots: list[Slot], weights: list[Weight]) -> list[Slot]:
    """An entry may hold scratch tensors, or copies of a layer's, beside its weights."""
    kinds = {weight.is_parameter for weight in weights}
    kept = [slot for slot in slots if slot.kept]
    dropped = [slot for slot in slots if not slot.kept]
    alike = [slot for slot in kept if slot.is_parameter in kinds]
    for pool in (alike, dropped, kept, slots):
        if len(pool) == len(weights):
            return pool
    return alike or dropped


class _Pairing:
    def __init__(self, slots: list[Slot], weights: list[Weight], by_words: bool) -> None:
        self.slots = dict.fromkeys(slots)
        self.weights = {weight.name: weight for weight in weights}
        self.pairs: list[Pair] = []
        self._by_words = by_words

    def take(self, pair: Pair) -> None:
        self.pairs.append(pair)
        del self.slots[pair.slot], self.weights[pair.weight]

    def by_name(self) -> None:
        for slot in list(self.slots):
            weight = self.weights.get(slot.name.replace("_orig_mod.", "")) if slot.kept else None
            if weight is not None and _axes(weight.start) == _axes(slot.start):
                self.take(Pair(slot, weight.name))

    def by_value(self) -> None:
        """Weights drawn from one seed, which the entry may have reshaped or transposed."""
        for weight in list(self.weights.values()):
            if weight.start.numel() > 1 and is_uniform(weight.start):
                continue
            layouts = (False, True) if len(_axes(weight.start)) == 2 else (False,)
            pairs = (
                Pair(slot, weight.name, transposed)
                for slot in self.slots
                if slot.start.numel() == weight.start.numel()
                and _kind(slot.name, slot.start) == _kind(weight.name, weight.start)
                for transposed in layouts
            )
            if pair := next((one for one in pairs if one.agrees(weight)), None):
                self.take(pair)

    def by_order(self, key: Callable[[torch.Tensor], Hashable], transposed: bool = False) -> None:
        """Among the tensors that have one key. A key of None takes no part."""
        groups: dict[Hashable, tuple[list[Slot], list[Weight]]] = defaultdict(lambda: ([], []))
        for weight in self.weights.values():
            if (found := key(weight.start)) is not None:
                groups[found, _kind(weight.name, weight.start)][1].append(weight)
        for slot in self.slots if groups else ():
            start = slot.start.squeeze()
            start = start.t() if transposed and start.ndim == 2 else start
            groups[key(start), _kind(slot.name, start)][0].append(slot)
        for slots, weights in groups.values():
            pool = list(_likeliest(slots, weights))
            for weight in weights[: len(pool)]:
                words = _words(weight.name) if self._by_words else set()
                slot = max(pool, key=lambda one: len(words & _words(one.name)))
                pool.remove(slot)
                self.take(Pair(slot, weight.name, transposed))


def _constant(tensor: torch.Tensor) -> Hashable:
    if tensor.numel() == 0 or not is_uniform(tensor):
        return None
    return tensor.numel(), tensor.flatten()[0].item()


def _pair(slots: list[Slot], weights: list[Weight], by_words: bool) -> list[Pair]:
    pairing = _Pairing(slots, weights, by_words)
    pairing.by_name()
    if not by_words:
        pairing.by_value()
    pairing.by_order(_constant)
    pairing.by_order(_axes)
    pairing.by_order(lambda one: _axes(one) if len(_axes(one)) == 2 else None, transposed=True)
    pairing.by_order(torch.numel)
    return pairing.pairs


def _stack(parts: list[Weight]) -> Weight:
    start = torch.cat([one.start for one in parts])
    value = torch.cat([one.value for one in parts]) if any(one.moved for one in parts) else start
    return Weight(_PLUS.join(one.name for one in parts), True, value, start)


def stacked_names(pair: Pair) -> list[str]:
    return pair.weight.split(_PLUS)


def weights_for(pairs: list[Pair], weights: list[Weight]) -> dict[str, Weight]:
    """By name, with the stacks that these pairs ask for."""
    named = {weight.name: weight for weight in weights}
    stacks = [stacked_names(pair) for pair in pairs if _PLUS in pair.weight]
    return named | {_PLUS.join(names): _stack([named[one] for one in names]) for names in stacks}


def _fills(parts: list[Weight], slot: Slot) -> bool:
    shape = slot.start.shape
    alike = all(
        one.start.ndim == len(shape) > 0 and one.start.shape[1:] == shape[1:] for one in parts
    )
    return len(parts) > 1 and alike and sum(len(one.start) for one in parts) == shape[0]


def _stacked_in(slot: Slot, weights: list[Weight]) -> list[Weight]:
    """The first run of matrices or filters that fills the slot, as q, k and v fill one."""
    alike = [
        one for one in weights if one.is_parameter and one.start.shape[1:] == slot.start.shape[1:]
    ]
    runs = (
        alike[i : i + count] for i in range(len(alike)) for count in range(2, _MOST_STACKED + 1)
    )
    return next((run for run in runs if _fills(run, slot)), [])


def _pair_stacked(slots: list[Slot], weights: list[Weight], paired: list[Pair]) -> list[Pair]:
    """Empty unless one of the entry's layers is left over, and takes several of the reference's."""
    if sum(one.is_parameter for one in weights) <= sum(one.slot.is_parameter for one in paired):
        return []
    pairing, taken = _Pairing(slots, weights, False), {pair.slot for pair in paired}
    pairing.by_name()
    stacks = []

    def take(slot: Slot, parts: list[Weight]) -> None:
        if _fills(parts, slot):
            stacks.append(Pair(slot, _PLUS.join(one.name for one in parts)))
            del pairing.slots[slot]
            for one in parts:
                del pairing.weights[one.name]

    for slot in list(pairing.slots):
        if slot.kept and slot.is_parameter and slot.start.ndim > 1 and slot not in taken:
            parts = _stacked_in(slot, list(pairing.weights.values()))
            take(slot, parts)
            biases = [one.name.removesuffix("weight") + "bias" for one in parts]
            own = slot.name.removesuffix("weight") + "bias"
            for bias in [one for one in pairing.slots if one.name == own]:
                take(bias, [pairing.weights[name] for name in biases if name in pairing.weights])
    if not stacks:
        return []
    return stacks + pairing.pairs + _pair(list(pairing.slots), [*pairing.weights.values()], False)


def pairings(slots: list[Slot], weights: list[Weight]) -> list[list[Pair]]:
    """The pairing by order, and where they differ, one that heeds the words in unequal names and
    one that stacks layers."""
    ordered, worded = _pair(slots, weights, False), _pair(slots, weights, True)
    found = [ordered] if set(ordered) == set(worded) else [ordered, worded]
    stacked = _pair_stacked(slots, weights, ordered)
    return [*found, stacked] if stacked else found
