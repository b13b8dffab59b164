"""The arguments of one call, each from where its workload says."""

import functools
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch

from ...errors import KnownError
from ...fresh_seeds import fresh_seeds
from . import draws, stored
from .definition import KernelDefinition, Tensor
from .workloads import KernelWorkload


class Inputs:
    def __init__(
        self,
        definition: KernelDefinition,
        workload: KernelWorkload,
        data: dict[str, Path],
        maker: Callable[[dict[str, float], torch.device], Any] | None,
        by_name: bool,
        device: str,
    ) -> None:
        self._definition, self._workload, self._data = definition, workload, data
        self._maker, self._by_name, self._device = maker, by_name, device

    @functools.cached_property
    def _stored(self) -> dict[str, torch.Tensor]:
        return {
            one.name: stored.load(
                self._data[place.path], place.key, one.dtype, one.shape(self._workload.sizes)
            )
            for one in self._definition.inputs
            if (place := self._workload.stored.get(one.name))
        }

    def _custom(self) -> dict[str, Any]:
        workload = self._workload
        if self._maker is None or not workload.custom:
            return {}
        with fresh_seeds():
            made = self._maker({**workload.sizes, **workload.numbers}, torch.device(self._device))
        names = [one.name for one in self._definition.inputs if one.name in workload.custom]
        for name in names:
            if not isinstance(made, dict) or name not in made:
                cause = f"{self._definition.input_maker} does not return a dict with {name}"
                raise KnownError("problem", cause)
        return {name: made[name] for name in names}

    def _is_probabilities(self, tensor: Tensor) -> bool:
        return self._definition.op_type == "sampling" and tensor.name == "probs"

    def _rule(self, tensor: Tensor) -> draws.NameRule | None:
        return (
            draws.name_rule(tensor, tensor.shape(self._workload.sizes)) if self._by_name else None
        )

    def _random(self, tensor: Tensor) -> Any:
        rule = self._rule(tensor)
        fill = draws.plain_values if rule is None else rule.fill
        shape = tensor.shape(self._workload.sizes)
        values = fill(torch.empty(shape, dtype=tensor.dtype, device=self._device)).to(tensor.dtype)
        if self._is_probabilities(tensor):
            values = values.softmax(-1)
        return values.item() if tensor.axes is None else values

    def draw(self) -> list[Any]:
        given = self._custom() | self._stored | self._workload.numbers
        return [
            given[one.name] if one.name in given else self._random(one)
            for one in self._definition.inputs
        ]

    def with_domains(self) -> list[str]:
        """Those whose range a kernel may rely on, such as a variance's or a decay's. One that is
        named like that has its domain also where the problem's own code draws it."""
        return [
            one.name
            for one in self._definition.inputs
            if self._definition.op_type == "sampling"
            or ((rule := self._rule(one)) is not None and rule.has_domain)
        ]
