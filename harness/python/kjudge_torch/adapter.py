"""One method for each action that worker/python_host.hpp can ask for."""

import platform
import sys
from pathlib import Path
from typing import Any

import torch

from . import tensors
from .entry import Entry
from .errors import KnownError
from .reference import Reference
from .settings import Settings
from .source import late_namesakes
from .tensors import Json


def _addresses(request: Json) -> list[int]:
    return [one["address"] for one in request["inputs"]]


def _python_operators() -> dict[str, Any]:
    """torch.library.custom_op replaces an earlier operator of the same name without a word."""
    return dict(getattr(sys.modules.get("torch._library.custom_ops"), "OPDEFS", {}))


class Adapter:
    model: Any  # set by get_ready, before any other action needs it

    def __init__(self, device: str) -> None:
        self.device = device
        self.reference: Reference | None = None
        # By slot: the submission's, and its rival's.
        self.entries: dict[int, Entry] = {}
        self.settings: dict[int, Settings] = {}
        self.folder: Path | None = None  # of the entry that was loaded last
        self.arguments: Any = None
        self.result: Any = None
        self.answers: Any = None  # held while the worker reads them

    def _switch(self, slot: int | None) -> None:
        """To the settings of one entry, or of none."""
        for other, settings in self.settings.items():
            if other != slot:
                settings.switch(for_entry=False)
        if slot is not None and slot in self.settings:
            self.settings[slot].switch(for_entry=True)
        torch.set_grad_enabled(False)
        if self.device == "cuda":
            torch.cuda.set_stream(torch.cuda.default_stream())

    def _problem(self) -> Reference:
        self._switch(None)
        if self.reference is None:
            raise RuntimeError("no reference is open")
        return self.reference

    def versions(self, _: Json) -> Json:
        return {"versions": f"{torch.__version__} (Python {platform.python_version()})"}

    def open_reference(self, request: Json) -> None:
        if self.reference is None:
            seed = int(request["seed"]) >> 1
            self.reference = Reference(Path(request["path"]), request["mode"], seed, self.device)

    def load(self, request: Json) -> None:
        slot = request["slot"]
        for settings in self.settings.values():
            settings.switch(for_entry=False)
        if self.reference is not None:
            self.settings[slot] = Settings([self.reference.module, self.reference.module.Model])
        elif request["has_rival"]:
            self.settings[slot] = Settings([])
        if request["path"].endswith(".py"):
            folder = Path(request["path"]).parent
            if self.folder is not None and (names := late_namesakes(self.folder, folder)):
                raise KnownError("raised", f"both entries import their own {names[0]} when called")
            self.folder = folder
        operators = _python_operators()
        self.entries[slot] = Entry(request["path"], request["task"], self.reference, self.device)
        replaced = [
            name for name, now in _python_operators().items() if operators.get(name, now) is not now
        ]
        if replaced and len(self.entries) > 1:
            raise KnownError("raised", f"both entries define the operator {replaced[0]}")
        if slot in self.settings:
            self.settings[slot].note_patches()

    def construct(self, request: Json) -> None:
        slot = request["slot"]
        self._switch(slot)
        self.entries[slot].construct(request)
        if slot in self.settings:
            self.settings[slot].note_patches()

    def begin_case(self, _: Json) -> None:
        self.arguments = self.result = self.answers = None
        if self.device == "cuda":
            torch.cuda.empty_cache()

    def survey(self, request: Json) -> Json:
        reference = self._problem()
        inputs = reference.draw(request["variant"], int(request["seed"]))
        outputs, _ = reference.plain(reference.arguments_with(inputs))
        return {"inputs": tensors.describe(inputs, "x"), "outputs": tensors.describe(outputs, "y")}

    def draw(self, request: Json) -> None:
        reference = self._problem()
        drawn = reference.draw(request["variant"], int(request["seed"]))
        found = [(list(tensor.shape), tensor.element_size()) for tensor in drawn]
        if found != [
            (one["shape"], getattr(torch, one["dtype"]).itemsize) for one in request["inputs"]
        ]:
            raise KnownError("raised", "the shapes from get_inputs change with the seed")
        places = tensors.tensors_in(reference.arguments_at(_addresses(request)))
        for place, values in zip(places, drawn, strict=True):
            place.copy_(values)

    def evaluate(self, request: Json) -> Json:
        reference = self._problem()
        self.answers = None
        arguments = reference.arguments_at(_addresses(request))
        plain, written = reference.plain(arguments)
        exact = reference.exact(arguments, plain)
        self.answers = plain, exact
        return {
            "outputs": tensors.describe(plain, "y"),
            "exact": tensors.describe(exact, "y"),
            "written_inputs": written,
            "longest_axis": reference.longest_axis(),
        }

    def get_ready(self, request: Json) -> Json:
        self.result = self.answers = None
        self._switch(None)
        if self.reference is not None:
            self.arguments = self.reference.arguments_at(_addresses(request))
        else:
            self.arguments = [
                tensors.borrow(
                    one["address"],
                    torch.empty(one["shape"], dtype=getattr(torch, one["dtype"]), device="meta"),
                    self.device,
                )
                for one in request["inputs"]
            ]
        slot = request["slot"] if request["of_entry"] else None
        self.model = self._problem().model if slot is None else self.entries[slot].model
        blocks = tensors.free_blocks(self.device)
        self._switch(slot)
        return {"free_blocks": blocks}

    def call(self) -> None:
        self.result = self.model(*self.arguments)

    def finish(self, _: Json) -> Json:
        with torch._C.DisableTorchFunction():
            self.result = tensors.outputs_in(self.result, self.device)
            return {"outputs": tensors.describe(self.result, "y")}

    def find_own_kernel(self, _: Json) -> Json:
        from .own_kernel import has_own_kernel  # only now is it known whether the entry compiles

        self._switch(0)
        return {"own_kernel": has_own_kernel(self.entries[0].model, self.arguments)}
