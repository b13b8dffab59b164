"""Where the `kjudge` program is."""

import os
import shutil
from pathlib import Path

PACKAGED = Path(__file__).parent / "native/bin/kjudge"


def find_program(program: str | os.PathLike[str] | None) -> str:
    """The one that is named; else the one that pip installed here; else the one on PATH."""
    if program is None and PACKAGED.exists():
        return str(PACKAGED)
    found = shutil.which(program or "kjudge")
    if found is None:
        raise FileNotFoundError(
            f"there is no program {os.fspath(program or 'kjudge')!r}; name one with program="
        )
    return os.path.abspath(found)
