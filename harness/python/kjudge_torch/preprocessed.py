"""What the preprocessor makes of an extension's source file."""

import re
from dataclasses import dataclass
from pathlib import Path

# A line marker: `# 12 "file" 1 3`. Flag 1 enters a file, and flag 3 marks a system header.
_MARKER = re.compile(r'^# \d+ "(.*)"([ \d]*)\n', re.MULTILINE)


@dataclass(frozen=True)
class Preprocessed:
    code: str  # of the user's own files, with macros expanded and white space collapsed
    user_files: frozenset[str]
    system_headers: frozenset[str]  # PyTorch's are among them


def read_preprocessed(text: str, stand_ins: Path) -> Preprocessed:
    """Headers under `stand_ins` count as system headers."""
    pieces = _MARKER.split(text)
    is_system: dict[str, bool] = {}
    code: list[str] = []
    for file, flags, lines in zip(pieces[1::3], pieces[2::3], pieces[3::3], strict=True):
        # The first marker decides: a system header's macro brings flag 3 into the user's file.
        if file not in is_system:
            is_system[file] = "3" in flags or file.startswith(("<", str(stand_ins)))
        if not is_system[file]:
            code += lines.split()
    return Preprocessed(
        " ".join(code),
        frozenset(file for file, system in is_system.items() if not system),
        frozenset(file for file, system in is_system.items() if system),
    )
