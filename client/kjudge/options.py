"""Keyword arguments as the words of a command line. The engine checks them."""

import os
from collections.abc import Mapping, Sequence

from .engine import UsageError

Value = str | int | float | os.PathLike[str]
Option = Value | bool | Sequence[Value | Sequence[int]] | Mapping[str, object] | None

_PATHS = ("config", "task_folder")


def _alternatives(value: object) -> str:
    """A list gives several values, and a tuple is one."""
    return ",".join(map(str, value)) if isinstance(value, list) else str(value)


def _shape(shape: object) -> str:
    return "x".join(map(str, shape)) if isinstance(shape, (list, tuple)) else str(shape)


def option_words(options: Mapping[str, Option]) -> list[str]:
    """fail_fast=True is --fail-fast, a list repeats its flag, and a dict gives NAME=VALUE."""
    words = []
    for name, option in options.items():
        flag = "--" + name.replace("_", "-")
        if option is None or option is False:
            continue
        if option is True:
            words.append(f"{flag}=true")  # or an option that needs a value would take the next word
            continue
        values: Sequence[object]
        if isinstance(option, Mapping):
            values = [f"{key}={_alternatives(value)}" for key, value in option.items()]
        elif isinstance(option, (str, int, float, os.PathLike)):
            values = [option]
        elif name == "shape":
            shapes = [option] if all(isinstance(size, int) for size in option) else option
            values = [_shape(shape) for shape in shapes]
        else:
            values = option
        for value in values:
            if not isinstance(value, (str, int, float, os.PathLike)) or value == "":
                raise UsageError(f"{name} cannot be {option!r}")
            words.append(f"{flag}={os.path.abspath(str(value)) if name in _PATHS else value}")
    return words
