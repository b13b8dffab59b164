"""Inputs that reach what the declared ones hide.

Labels, masks, the zeros of a triangular or sparse matrix, and symmetry keep their meaning.
"""

import math
from dataclasses import dataclass

import torch

from ..tensors import is_uniform
from .operators import is_float
from .sampling import sample, split

DECLARED = "declared"
REWEIGHTED = "reweighted"
NON_FINITE = "non_finite"
VARIANTS = (DECLARED, "negated", "centered", "scaled", "shifted", "small", "spiked", REWEIGHTED)

_SAMPLED = 4096
_SCALED = 100  # enough for exp to overflow, also from [0, 1)
_SMALL = 2**-10  # a variance of about 1e-6, below the usual epsilon
_SMALL_IN_FLOAT16 = 2**-6  # its squares are still normal numbers
_LEAST_SPIKE = 8
_MOST_SPIKES = 1024
_MOST_SPIKES_IN_16_BITS = 32  # so that each is a share of a sum that the coarse bound can see
_MOST_SPIKE_IN_FLOAT16 = 128  # its square is finite


def real_view(tensor: torch.Tensor) -> torch.Tensor:
    return torch.view_as_real(tensor) if tensor.is_complex() else tensor


@dataclass(frozen=True)
class Character:
    """What an input's declared values look like."""

    varies: bool = False
    one_sign: bool = False
    symmetric: bool = False
    at_rest: bool = False  # all zeros, as a new cache is, or a vector of ones, as a new gain is
    full_mask: bool = False  # any other tensor of ones
    empty_mask: bool = False  # all False, where True would mark padding or an episode's end
    ignored: int | None = None  # for labels, the one that their loss leaves out
    rows: int = 0  # for random indices, the length of their table

    @property
    def omits(self) -> bool:
        """Whether it can tell the model to leave some elements out."""
        return self.full_mask or self.empty_mask or self.ignored is not None


def _is_full_mask(tensor: torch.Tensor) -> bool:
    if (
        tensor.numel() < 2
        or tensor.is_complex()
        or (tensor.ndim < 2 and tensor.dtype != torch.bool)
    ):
        return False
    takes_fill = tensor.dtype in (torch.bool, torch.uint8, torch.int32, torch.int64)
    if not (takes_fill or is_float(tensor)) or tensor[(0,) * tensor.ndim].item() != 1:
        return False
    return is_uniform(tensor)


def character_of(tensor: torch.Tensor) -> Character:
    if _is_full_mask(tensor):
        return Character(full_mask=True)
    if tensor.dtype == torch.bool and tensor.numel() > 1 and not tensor.any():
        return Character(empty_mask=True)
    if not (tensor.is_floating_point() or tensor.is_complex()) or tensor.numel() == 0:
        return Character()
    values = sample(real_view(tensor), 16 * _SAMPLED).double()
    square = tensor.ndim >= 2 and tensor.shape[-1] == tensor.shape[-2] > 1 and tensor.itemsize > 1
    corner = tensor[(0,) * (tensor.ndim - 2)][:64, :64] if square else tensor
    rests = not values.any() or (tensor.ndim <= 1 and bool((values == 1).all()))
    return Character(
        at_rest=rests and is_uniform(tensor),
        varies=not values.equal(values.round()),
        one_sign=len(values) > 1 and not values.min() < 0 < values.max(),
        symmetric=square and torch.allclose(corner, corner.mH, atol=0),
    )


def applies(variant: str, character: Character) -> bool:
    if character.at_rest or character.omits:
        return variant == "shifted"
    if character.rows:
        return variant == "spiked"
    if variant in (DECLARED, REWEIGHTED) or not character.varies:
        return False
    return character.one_sign or variant != "centered"


@dataclass(frozen=True)
class Variation:
    variant: str
    strength: float = 1  # more where the usual one tells too little, less where it is too much
    outputs: int = 1  # the elements of the smallest output, which sums over the most

    def apply(self, tensor: torch.Tensor, character: Character, generator: torch.Generator) -> None:
        """In place, on a tensor whose elements fill their memory."""
        if character.omits:
            if self.strength and tensor.numel() > 1:
                _omit(tensor.squeeze(), character)
            return
        if character.rows:
            _reach_the_ends(tensor, character.rows)
            return
        if tensor.itemsize == 1:  # float8 has no arithmetic
            wide, most = tensor.float(), torch.finfo(tensor.dtype).max
            self.apply(wide, character, generator)
            tensor.copy_(wide if self.variant == NON_FINITE else wide.clamp_(-most, most))
            return
        real = real_view(tensor)
        flat = real.as_strided((real.numel(),), (1,))
        if character.at_rest:
            _stir(flat, generator)
        elif self.variant == "negated" and not (character.one_sign or tensor.is_complex()):
            flat.abs_().neg_()  # a mirror image would look like any other draw
        elif self.variant == "negated":
            # Inputs of one sign reach large values of the other in no other case.
            flat.mul_(-_SCALED * self.strength if character.one_sign else -1)
        elif self.variant == "scaled":
            flat.mul_(_SCALED * self.strength)
        elif self.variant == "small":
            flat.mul_(_SMALL_IN_FLOAT16 if flat.dtype == torch.float16 else _SMALL)
        elif self.variant in ("shifted", "centered"):
            self._shift(flat, tensor.is_complex())
        elif self.variant == "spiked":
            self._spike(flat, generator)
        else:
            _spoil(flat, generator)
        if character.symmetric and self.variant in ("spiked", NON_FINITE):
            tensor.copy_((tensor + tensor.mH) / 2)

    def _shift(self, flat: torch.Tensor, is_complex: bool) -> None:
        values = _nonzero_sample(flat)
        shift = 4 * values.abs().mean() if self.variant == "shifted" else -values.mean()
        for part in split(flat[::2] if is_complex else flat):
            part.add_(part != 0, alpha=float(shift))

    def _spike(self, flat: torch.Tensor, generator: torch.Generator) -> None:
        """Together the spikes outweigh the rest of a sum, so that a mean cannot hide a stretch that
        was skipped. The ends, which are skipped most often, get the largest."""
        most = _MOST_SPIKES if flat.itemsize >= 4 else _MOST_SPIKES_IN_16_BITS
        count = min(math.ceil(len(flat) / 256), most)
        places = torch.randint(len(flat), (count,), generator=generator, device="cpu")
        places = torch.cat([places, places.new_tensor([0, len(flat) - 1])]).unique()
        factor = max(_LEAST_SPIKE, 2 * len(flat) / self.outputs / count * self.strength)
        sizes = torch.empty(len(places), device="cpu").uniform_(1, 2, generator=generator)
        sizes[[0, -1]] *= 4
        sizes *= factor * float(_nonzero_sample(flat).abs().mean())
        if flat.dtype == torch.float16:
            sizes *= min(_MOST_SPIKE_IN_FLOAT16 / float(sizes.max().clamp(min=1)), 1)
        places = places.to(flat.device)
        flat[places] = flat[places].sign() * sizes.to(flat)


def _nonzero_sample(flat: torch.Tensor) -> torch.Tensor:
    values = sample(flat, _SAMPLED).double().nan_to_num(0, 0, 0)
    return values[values != 0] if values.any() else values


def _stir(flat: torch.Tensor, generator: torch.Generator) -> None:
    """Upwards only, since a variance or a sum of weights must not fall below zero."""
    own = torch.Generator(flat.device).manual_seed(
        int(torch.randint(2**62, (), generator=generator))
    )
    for part in split(flat):
        part.add_(torch.empty_like(part).uniform_(0.1, 0.9, generator=own))


def _omit(rows: torch.Tensor, character: Character) -> None:
    """Every fourth label is ignored. A mask pads the end of each row, as in a batch of sequences of
    several lengths, and leaves none empty."""
    if character.ignored is not None:
        rows[..., 1::4] = character.ignored
        return
    length, count = rows.shape[-1], rows.numel() // rows.shape[-1]
    quarters = (torch.arange(count, device=rows.device) + 2) % 4 + 1
    kept = (length * quarters // 4).clamp_(min=1).view(*rows.shape[:-1], 1)
    rows.masked_fill_(torch.arange(length, device=rows.device) >= kept, character.empty_mask)


def _reach_the_ends(indices: torch.Tensor, rows: int) -> None:
    """The least becomes the first row and the greatest the last, so that sorted indices stay sorted
    and distinct ones distinct. A negative index counts from the end, or marks a gap."""
    if indices.numel() > 0:
        least, greatest = indices.aminmax()
        is_least, is_greatest = indices == least, indices == greatest
        indices.masked_fill_(is_least & (least >= 0), 0)
        indices.masked_fill_(is_greatest & (least >= 0), rows - 1)


def _spoil(flat: torch.Tensor, generator: torch.Generator) -> None:
    """One kind at a time and in few places, or every output would be NaN."""
    kind = int(torch.randint(3, (), generator=generator, device="cpu"))
    count = min(math.ceil(len(flat) / 1024), 8)
    places = torch.randint(len(flat), (count,), generator=generator, device="cpu").to(flat.device)
    value = (math.nan, math.inf, -math.inf)[kind]
    flat[places] = flat[places].masked_fill(flat[places] != 0, value)
