"""A new value for a reference's constant, read as the kind of value that the constant has."""

import ast
import enum
import numbers
from typing import Any

import torch

from .errors import KnownError


class _WrongKind(Exception):
    """Holds what the constant is, and how to write a value for it."""


def _number(old: Any, text: str) -> int | float:
    """A whole number takes the constant's type: a size must be an int however it was typed, and
    torch.full makes integers of an int."""
    try:
        number = float(text)
    except ValueError:
        raise _WrongKind("a number", f"a number, such as {old}") from None
    if not isinstance(old, numbers.Integral) or not number.is_integer():
        return number
    return int(text) if text.lstrip("-").replace("_", "").isdigit() else int(number)


def _truth(text: str) -> bool:
    if text.lower() not in ("true", "false", "1", "0"):
        raise _WrongKind("a bool", "true or false")
    return text.lower() in ("true", "1")


def _sequence(name: str, old: list[Any] | tuple[Any, ...], text: str) -> Any:
    items = ast.literal_eval(text) if text.startswith(("(", "[")) else None
    if text.startswith("(") and isinstance(items, numbers.Real):  # (8) for (8,)
        items = [items]
    if not isinstance(items, (list, tuple)):
        sizes = text if text.isdigit() else "3,32"
        raise _WrongKind(
            f"a {type(old).__name__}",
            f"all of it in brackets, as in --set '{name}=[{sizes}]', or in a config "
            f'"{name}": [[{sizes}]]',
        )
    if len(old) == len(items):
        items = [_like(name, one, str(item)) for one, item in zip(old, items, strict=True)]
    elif len({type(one) for one in old}) == 1:
        items = [_like(name, old[0], str(item)) for item in items]
    if not hasattr(old, "_fields"):
        return type(old)(items)
    if len(old) != len(items):
        raise _WrongKind(f"a {type(old).__name__}", f"{len(old)} values")
    return type(old)(*items)


def _of_torch(old: Any, text: str) -> Any:
    found = vars(torch).get(text.removeprefix("torch."))
    if isinstance(found, type(old)) or (callable(old) and callable(found)):
        return found
    if callable(old):
        raise _WrongKind("a function", "one of torch's, such as torch.relu")
    raise _WrongKind(f"a torch.{type(old).__name__}", f"one such as {old}")


def _by_its_look(text: str) -> Any:
    """For a constant that is None, and so has no kind."""
    if text.lower() in ("true", "false"):
        return _truth(text)
    if text.startswith("torch."):
        if not hasattr(torch, text.removeprefix("torch.")):
            raise _WrongKind("None", "a name that torch has, such as torch.float16")
        return getattr(torch, text.removeprefix("torch."))
    for parse in (ast.literal_eval, float):
        try:
            return parse(text)
        except (ValueError, SyntaxError):
            continue
    return text


def _like(name: str, old: Any, text: str) -> Any:
    if isinstance(old, enum.Enum):
        if text not in type(old).__members__:
            raise _WrongKind(f"a {type(old).__name__}", " or ".join(type(old).__members__))
        return type(old)[text]
    if isinstance(old, bool):
        return _truth(text)
    if isinstance(old, str):
        return None if text == "None" else text  # "none" is a word, as for a loss's reduction
    if text.lower() == "none":
        return None
    if old is None:
        return _by_its_look(text)
    if isinstance(old, numbers.Number):
        return _number(old, text)
    if isinstance(old, (list, tuple)):
        return _sequence(name, old, text)
    if isinstance(old, (torch.dtype, torch.layout, torch.memory_format)) or callable(old):
        return _of_torch(old, text)
    raise _WrongKind(f"a {type(old).__name__}", "a value for a constant that it is made from")


def converted(name: str, old: Any, text: str) -> Any:
    """The changed source of a reference calls this; harness/formats/reference_sizes.cpp writes the
    call, and lets through only a word, a number, or numbers in brackets."""
    try:
        return _like(name, old, text)
    except _WrongKind as wrong:
        kind, remedy = wrong.args
        message = f"{name} cannot be {text}, since the reference has {kind} there; write {remedy}"
        raise KnownError("malformed", message) from None
