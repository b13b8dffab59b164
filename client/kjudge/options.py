"""Keyword arguments as the words of a command line. The engine checks them."""

import os
from collections.abc import Mapping, Sequence

Value = str | int | float | os.PathLike[str]
Option = Value | bool | Sequence[Value] | Mapping[str, Value] | None

_PATHS = ("config", "task_folder")


def option_words(options: Mapping[str, Option]) -> list[str]:
    """fail_fast=True is --fail-fast, a list repeats its flag, and a dict gives NAME=VALUE."""
    words = []
    for name, option in options.items():
        flag = "--" + name.replace("_", "-")
        if option is None or option is False:
            continue
        if option is True:
            words.append(flag)
            continue
        values: Sequence[Value]
        if isinstance(option, Mapping):
            values = [f"{key}={value}" for key, value in option.items()]
        elif isinstance(option, (str, int, float, os.PathLike)):
            values = [option]
        elif name == "shape":
            values = ["x".join(map(str, option))]
        else:
            values = option
        for value in values:
            if not isinstance(value, (str, int, float, os.PathLike)) or value == "":
                raise ValueError(f"{name} cannot be {option!r}")
            words.append(f"{flag}={os.path.abspath(str(value)) if name in _PATHS else value}")
    return words
