"""Keeps what one file changes in PyTorch away from another in its process: from the other entry of
a paired timing, or from the next reference of a checker."""

import contextlib
from typing import Any

import torch

_FLAGS = (
    (torch.backends.cuda.matmul, "allow_tf32"),
    (torch.backends.cudnn, "allow_tf32"),
    (torch.backends.cudnn, "benchmark"),
    (torch.backends.cudnn, "deterministic"),
    (torch.backends.cudnn, "enabled"),
)


def _read_flags() -> dict[Any, Any]:
    values: dict[Any, Any] = {
        torch.set_default_dtype: torch.get_default_dtype(),
        torch.set_num_threads: torch.get_num_threads(),
    }
    for index, (owner, name) in enumerate(_FLAGS):
        with contextlib.suppress(RuntimeError):  # once its successor has been set
            values[index] = getattr(owner, name)
    return values


class Settings:
    """Made before the entry is imported."""

    def __init__(self) -> None:
        layers = [one for one in vars(torch.nn).values() if isinstance(one, type)]
        watched = [torch, torch.nn.functional, torch.Tensor, *layers]
        self._originals = [(owner, dict(vars(owner))) for owner in watched]
        self._patches: list[tuple[Any, str, Any, Any]] = []
        self._flags = {False: _read_flags()}
        self._for_entry = True

    def note_patches(self) -> None:
        self._patches = [
            (owner, name, original, vars(owner)[name])
            for owner, originals in self._originals
            for name, original in originals.items()
            if vars(owner).get(name, original) is not original
        ]

    def switch(self, for_entry: bool) -> None:
        if for_entry == self._for_entry:
            return
        present = _read_flags()
        if self._for_entry:
            self._flags[True] = present
        self._for_entry = for_entry
        for key, value in self._flags[for_entry].items():
            if present.get(key) == value:
                continue
            if isinstance(key, int):
                setattr(_FLAGS[key][0], _FLAGS[key][1], value)
            else:
                key(value)
        for owner, name, original, patched in self._patches:
            setattr(owner, name, patched if for_entry else original)
