"""The worker's actions."""

import contextlib
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ..errors import KnownError, describe
from ..formats.base import Format, Spec, Workload, open_format
from ..problem import Problem, allow_baseline_precision
from ..role import Role
from ..settings import Settings
from ..source import late_namesakes
from ..tensors import Json, free_blocks
from .entry import Entry


def _python_operators() -> dict[str, Any]:
    """torch.library.custom_op replaces an earlier operator of the same name without a word."""
    return dict(getattr(sys.modules.get("torch._library.custom_ops"), "OPDEFS", {}))


@contextlib.contextmanager
def _blaming_the_problem() -> Iterator[None]:
    try:
        yield
    except (Exception, SystemExit) as error:
        found = describe(error)
        kind = (
            found["error_kind"] if found["error_kind"] in ("cannot_express", "skip") else "problem"
        )
        raise KnownError(kind, found["error"]) from error


class Worker(Role):
    def __init__(self, device: str) -> None:
        super().__init__(device)
        self._files: Format | None = None
        self._model_seed = 0
        self._workload: Workload | None = None
        self._problem: Problem | None = None
        # By slot: the submission, and the other entry of a paired timing.
        self._entries: dict[int, Entry] = {}
        self._settings: dict[int, Settings] = {}
        self._folder: Path | None = None  # of the entry that was loaded last

    def _switch(self, slot: int | None) -> None:
        """To the settings of one entry, or of none."""
        for other, settings in self._settings.items():
            if other != slot:
                settings.switch(for_entry=False)
        if slot is not None and slot in self._settings:
            self._settings[slot].switch(for_entry=True)

    def _select(self, slot: int) -> Any:
        self._switch(slot)
        self._entries[slot].reset()
        return self._entries[slot].model

    def _problem_for(self, workload: Workload) -> Problem | None:
        if self._files is not None and workload != self._workload:
            with _blaming_the_problem():
                self._problem = Problem(self._files, workload, self._model_seed)
            self._workload = workload
        return self._problem

    def load(self, request: Json) -> None:
        slot, path = request.get("slot", 0), request["path"]
        self._switch(None)
        self._use_defaults()
        if "model" in request and self._files is None:
            spec, self._model_seed = Spec.read(request["model"]), int(request["model_seed"])
            allow_baseline_precision(spec)
            with _blaming_the_problem():
                self._files = open_format(spec, self._model_seed, self.device)
        if request.get("paired"):
            self._settings[slot] = Settings()
        if not path.startswith("torch:"):
            folder = Path(path).parent
            if self._folder is not None and (names := late_namesakes(self._folder, folder)):
                raise KnownError("raised", f"both entries import their own {names[0]} when called")
            self._folder = folder
        operators = _python_operators()
        self._entries[slot] = Entry(request, self._files, self.device)
        replaced = [
            name for name, now in _python_operators().items() if operators.get(name, now) is not now
        ]
        if replaced and len(self._entries) > 1:
            raise KnownError("raised", f"both entries define the operator {replaced[0]}")
        if slot in self._settings:
            self._settings[slot].note_patches()

    def construct(self, request: Json) -> None:
        slot = request.get("slot", 0)
        self._switch(slot)
        self._use_defaults()
        self._entries[slot].construct(request, self._problem_for(Workload(**request["workload"])))
        if slot in self._settings:
            self._settings[slot].note_patches()

    def get_ready(self, request: Json) -> Json:
        return super().get_ready(request) | {"free_blocks": free_blocks(self.device)}

    def find_own_kernel(self, _: Json) -> Json:
        from .own_kernel import has_own_kernel  # only now is it known whether the entry compiles

        self._use_defaults()
        return {"own_kernel": has_own_kernel(self._select(0), self.arguments)}
