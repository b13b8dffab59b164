"""A line of a workload file: the sizes of one case, where its inputs come from, and its limits."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from ...errors import KnownError
from .definition import MOST_TENSORS, KernelDefinition
from .fields import Field, shown
from .rules import Limits

_MOST_WORKLOADS = 256
_LONGEST_ID = 200
_LONGEST_LINE = 2**16


@dataclass(frozen=True)
class Stored:
    """A tensor in a .safetensors file."""

    path: str
    key: str


def _refuse_misspelt(sources: dict[str, Field], definition: KernelDefinition) -> None:
    """An input that is not listed is random, and published workloads list some that do not exist.
    Only both together are a mistake."""
    names = [one.name for one in definition.inputs]
    unlisted = [name for name in names if name not in sources]
    for name, source in sources.items():
        if unlisted and name not in names:
            raise source.fault(f"is no input; those that are not listed are {', '.join(unlisted)}")


class KernelWorkload:
    def __init__(self, line: Field, definition: KernelDefinition) -> None:
        self.line = line
        self.id = line["uuid"].text()
        if len(self.id) > _LONGEST_ID or not self.id.isprintable():
            raise line["uuid"].must_be(f"at most {_LONGEST_ID} printable characters")
        self.sizes = definition.axes.sizes(line["axes"], definition.used_axes())
        self.settings = {name: str(self.sizes[name]) for name in line["axes"].value}
        self.limits = Limits.read(line["tolerance"].or_else({}))
        self.numbers: dict[str, float] = {}
        self.stored: dict[str, Stored] = {}
        self.custom: set[str] = set()
        sources = line["inputs"].members(MOST_TENSORS)
        _refuse_misspelt(sources, definition)
        for name, source in sources.items():
            self._read_source(name, source, definition)
        tensors = definition.inputs + definition.outputs
        self.size_bytes = sum(one.size_bytes(self.sizes) for one in tensors)

    def _read_source(self, name: str, source: Field, definition: KernelDefinition) -> None:
        # One that has a value or a path is not meant to be random.
        stated = source["type"] if source.value else source["type"].or_else("random")
        kind = stated.choice(("random", "scalar", "safetensors", "custom"))
        if kind == "scalar":
            if any(one.name == name and one.axes for one in definition.inputs):
                raise source.fault("is a scalar, but the definition gives it a shape")
            if not isinstance(source["value"].value, (int, float)):
                raise source["value"].must_be("a number, true or false")
            self.numbers[name] = source["value"].value
        elif kind == "safetensors":
            self.stored[name] = Stored(source["path"].text(), source["tensor_key"].text())
        elif kind == "custom":
            if not definition.input_maker:
                raise source.fault("is custom, but the definition has no custom_inputs_entrypoint")
            self.custom.add(name)

    def packed(self) -> str:
        """So that the worker takes the line that the checker read."""
        return json.dumps([self.line.file, self.line.place, self.line.value])

    @staticmethod
    def unpacked(text: str, definition: KernelDefinition) -> "KernelWorkload":
        file, place, value = json.loads(text)
        return KernelWorkload(Field(value, file, "malformed", place), definition)


def _lines_of(path: Path, name: str) -> Iterator[Field]:
    for number, text in enumerate(path.read_text("utf-8-sig").split("\n"), start=1):
        if not text.strip():
            continue
        place = f"{path.name}, line {number}"
        if len(text) > _LONGEST_LINE:
            message = f"{place} is longer than the limit of {_LONGEST_LINE} characters"
            raise KnownError("malformed", message)
        line = Field.parse(text, place)
        if line["workload"].value is None:
            yield line
        elif line["definition"].text() == name:  # FlashInfer-Bench wraps each in a trace
            yield line["workload"]


def read_workloads(paths: list[Path], definition: KernelDefinition) -> list[KernelWorkload]:
    found: dict[str, KernelWorkload] = {}
    for line in (line for path in paths for line in _lines_of(path, definition.name)):
        if len(found) == _MOST_WORKLOADS:
            raise line.fault(f"brings the workloads to more than the limit of {_MOST_WORKLOADS}")
        workload = KernelWorkload(line, definition)
        if workload.id in found:
            raise line["uuid"].fault(f"repeats that of {found[workload.id].line.file}")
        found[workload.id] = workload
    if not found:
        where = ", ".join(path.name for path in paths) or "any .jsonl file below workloads/"
        message = f"there is no workload for {shown(definition.name)} in {where}"
        raise KnownError("malformed", message)
    return list(found.values())
