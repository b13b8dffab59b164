"""What the scripts here share. Each gives kjudge's output to a program that users read it with."""

import copy
import json
import os
import subprocess
import sys
from pathlib import Path
from typing import Any, NoReturn

ROOT = Path(__file__).resolve().parents[3]
FIXTURE = ROOT / "tests/report/record_version_1.json"

# Each is short enough for a table to show it whole.
AWKWARD_NAMES = [
    "<img src=x onerror=a()>",
    "</script><!--<script>",
    '=A1&"x",2',
    "+1;=2",
    "@author-a #1 :smile:",
    "a|b\\|c`d``",
    "**b** _i_ [l](u) $x$",
    "www.example.com",
    "]]> &amp; {{data}}",
    "作者甲",
    "__proto__",
]
CONTROLS = "a\x00\x1b[2J\u202e\uffff\nb"


def skip(reason: str) -> NoReturn:
    print(reason)
    sys.exit(77)


def kjudge(*arguments: str, status: int = 0) -> str:
    done = subprocess.run([os.environ["KJUDGE"], *arguments], capture_output=True, check=False)
    assert done.returncode == status, (arguments, done.returncode, done.stderr)
    return done.stdout.decode()


def write_record(path: str, names: list[str], which: int = 0) -> str:
    """One of the fixture's results for each name, which is its author, submission and message."""
    record: Any = json.loads(FIXTURE.read_text(encoding="utf-8"))
    template = record["results"][which]
    record["results"] = []
    for name in names:
        result = copy.deepcopy(template)
        result["submission"].update(author=name, name=name)
        result["message"] = result["cases"][0]["message"] = result["cases"][-1]["id"] = name
        record["results"].append(result)
    Path(path).write_text(json.dumps(record))
    return path
