"""JSON values that know where they came from, so that a fault names its file and its field."""

import json
import math
from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Any

from ...errors import KnownError

_MOST_SHOWN = 60


def shown(value: Any) -> str:
    if isinstance(value, (list, dict)):
        return "a list" if isinstance(value, list) else "an object"
    text = json.dumps(value, ensure_ascii=False)
    return text if len(text) <= _MOST_SHOWN else text[:_MOST_SHOWN] + "..."


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for key, value in pairs:
        if key in found:
            raise ValueError(f"the key {shown(key)} is repeated")
        found[key] = value
    return found


@dataclass(frozen=True)
class Field:
    value: Any  # None if it is absent or null
    file: str
    kind: str  # of the KnownError that a fault raises
    place: str = ""

    @staticmethod
    def parse(text: str, file: str, kind: str = "malformed") -> "Field":
        try:
            value = json.loads(text.removeprefix("\ufeff"), object_pairs_hook=_without_repeats)
        except json.JSONDecodeError as error:
            line = f"line {error.lineno}, " if "\n" in text.strip() else ""
            message = f"{file} is not JSON: {error.msg}, at {line}column {error.colno}"
            raise KnownError(kind, message) from error
        except ValueError as error:
            raise KnownError(kind, f"{file}: {error}") from error
        except RecursionError as error:
            raise KnownError(kind, f"{file} is nested too deeply") from error
        return Field(value, file, kind)

    def fault(self, complaint: str) -> KnownError:
        subject = f"{self.file}: {self.place}" if self.place else self.file
        return KnownError(self.kind, f"{subject} {complaint}")

    def must_be(self, wanted: str) -> KnownError:
        found = "missing" if self.value is None else shown(self.value)
        return self.fault(f"is {found}, but must be {wanted}")

    def __getitem__(self, key: str) -> "Field":
        if not isinstance(self.value, dict):
            raise self.must_be("an object")
        place = f"{self.place}.{key}" if self.place else key
        return replace(self, value=self.value.get(key), place=place)

    def or_else(self, default: Any) -> "Field":
        return replace(self, value=default) if self.value is None else self

    def members(self, most: int) -> dict[str, "Field"]:
        if not isinstance(self.value, dict):
            raise self.must_be("an object")
        self._check_count(most)
        return {key: self[key] for key in self.value}

    def items(self, most: int) -> list["Field"]:
        if not isinstance(self.value, list):
            raise self.must_be("a list")
        self._check_count(most)
        return [
            replace(self, value=value, place=f"{self.place}[{index}]")
            for index, value in enumerate(self.value)
        ]

    def _check_count(self, most: int) -> None:
        if len(self.value) > most:
            raise self.fault(f"has {len(self.value)} items, more than the limit of {most}")

    def text(self, may_be_empty: bool = False) -> str:
        if not isinstance(self.value, str) or not (self.value or may_be_empty):
            raise self.must_be("a string" if may_be_empty else "a string that is not empty")
        return self.value

    def choice(self, choices: Collection[str]) -> str:
        if not isinstance(self.value, str) or self.value not in choices:
            raise self.must_be("one of " + ", ".join(choices))
        return self.value

    def flag(self) -> bool:
        if not isinstance(self.value, bool):
            raise self.must_be("true or false")
        return self.value

    def whole(self, most: int) -> int:
        value = self.value
        if type(value) not in (int, float) or not 0 <= value <= most or value != int(value):
            raise self.must_be(f"a whole number from 0 to {most}")
        return int(value)

    def number(self, most: float = math.inf) -> float:
        if type(self.value) not in (int, float) or not 0 <= self.value <= min(most, 1e300):
            limits = "of 0 or more" if most == math.inf else f"from 0 to {most:g}"
            raise self.must_be(f"a number {limits}")
        return float(self.value)
