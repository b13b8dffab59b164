"""The part of a reader that does not depend on the platform."""

from collections.abc import Sequence
from pathlib import Path

import torch

from ...errors import KnownError
from ..base import Format, Spec
from .entries import Binder, load_entry
from .problem_file import ProblemFile
from .signature import Parameter, starter_for


class PointerFormat(Format):
    entry_point: str
    parameters: Sequence[Parameter]

    def __init__(self, spec: Spec, device: str) -> None:
        super().__init__(spec, device)
        self.file = ProblemFile(spec.path)
        # Both platforms' tolerances are meant for float32, and by default a convolution is in TF32.
        torch.backends.cudnn.allow_tf32 = spec.baseline == "tf32"
        # Only the checker's word can skip a problem, so a worker must be able to load without it.
        self._lack: KnownError | None = None
        try:
            self._read()
        except KnownError as error:
            if error.kind != "skip":
                raise
            self._lack = error

    def _read(self) -> None:
        """Runs the problem's file, and sets `parameters`."""
        raise NotImplementedError

    def _skip_if_unread(self) -> None:
        if self._lack is not None:
            raise self._lack

    def import_entry(self, path: Path) -> Binder | None:
        return None if self._lack else load_entry(path, self.entry_point, self.parameters)

    def starter(self, language: str) -> str | None:
        self._skip_if_unread()
        return starter_for(self.entry_point, self.parameters, language)
