"""Source text as files, since the engine and the compilers take paths."""

import hashlib
import os
import shutil
import tempfile
import threading
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from .engine import CLOSED, EngineError


@dataclass(frozen=True)
class Source:
    """Text with a file name, whose extension says what it is: .py, .cu or .cpp."""

    text: str
    name: str

    def __post_init__(self) -> None:
        if not isinstance(self.text, str):
            raise TypeError(f"a Source's text is a str, and not {type(self.text).__name__}")
        if Path(self.name).name != self.name or not Path(self.name).suffix:
            raise ValueError(f"{self.name!r} is not a file name with an extension")


Code = str | os.PathLike[str] | Source


def is_text(code: str) -> bool:
    """No path has a line break, or is blank."""
    return "\n" in code or not code.strip()


class SourceFiles:
    """The same text always gets the same path, so that the engine knows a problem again. A file
    lasts only while a request needs it."""

    def __init__(self) -> None:
        self._root = tempfile.TemporaryDirectory(prefix="kjudge-sources.")
        self._users: Counter[Path] = Counter()
        self._lock = threading.RLock()  # a signal's handler may close it
        self._closed = False

    def hold(self, source: Source) -> Path:
        content = source.text.encode(errors="replace")
        key = hashlib.sha256(source.name.encode() + b"\0" + content).hexdigest()[:32]
        path = Path(self._root.name, key, source.name)
        with self._lock:
            if self._closed:
                raise EngineError(CLOSED)
            if not self._users[path]:
                path.parent.mkdir(exist_ok=True)
                path.write_bytes(content)
            self._users[path] += 1
        return path

    def release(self, path: Path) -> None:
        with self._lock:
            self._users[path] -= 1
            if not self._users[path]:
                del self._users[path]
                shutil.rmtree(path.parent, ignore_errors=True)

    def close(self) -> None:
        with self._lock:
            self._closed = True
            self._root.cleanup()
