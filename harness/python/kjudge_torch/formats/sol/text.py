"""A file's text as the judge read and hashed it."""

import linecache
from pathlib import Path


def text_of(path: Path) -> str:
    """source.note_snapshot has put the snapshot's lines there."""
    return "".join(linecache.getlines(str(path)))
