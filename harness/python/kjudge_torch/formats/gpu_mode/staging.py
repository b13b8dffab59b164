"""Copies a problem's files into one flat folder and imports them there, as the platform does."""

import hashlib
import importlib
import os
import sys
import tempfile
from pathlib import Path
from types import ModuleType

from ...errors import KnownError
from ...tensors import Json


def stage(files: dict[str, Json]) -> Path:
    """Inside the process's scratch folder, which goes when the process does."""
    folder = Path(tempfile.mkdtemp(prefix="staged-"))
    for name, file in files.items():
        content = Path(file["path"]).read_bytes()
        if hashlib.sha256(content).hexdigest() != file["sha256"]:
            raise KnownError("problem", f"{file['path']} changed while it was being judged")
        (folder / name).write_bytes(content)
    return folder


def import_staged(folder: Path) -> ModuleType:
    """Returns `reference`. From now on the staged names mean this problem's modules."""
    os.chdir(folder)
    sys.path.insert(0, str(folder))
    for file in folder.glob("*.py"):
        sys.modules.pop(file.stem, None)
    return importlib.import_module("reference")
