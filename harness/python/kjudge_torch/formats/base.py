"""What a format must say of a problem, so that the checker and the worker can judge it."""

import importlib
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ..source import note_snapshot, seed_everything
from ..tensors import Json


@dataclass(frozen=True)
class Spec:
    """ModelSpec, from harness/problem/model_spec.hpp."""

    path: Path
    mode: str = "eval"
    format: str = "model"
    details: str = ""
    dtype: str = ""
    baseline: str = ""
    backward: bool = False
    platform_decides: bool = False
    is_adjustable: bool = False
    digest: str = ""  # of the file

    @staticmethod
    def read(sent: Json) -> "Spec":
        rest = dict(sent)
        file = rest.pop("file")
        return Spec(
            Path(file["path"]), digest=note_snapshot(file["path"], file["snapshot"]), **rest
        )


@dataclass
class Workload:
    """Workload, from harness/problem/workload.hpp."""

    id: str = ""
    settings: dict[str, str] = field(default_factory=dict)
    details: str = ""
    timed: bool = True
    varied: bool = True
    quick: bool = True


@dataclass
class Definition:
    """One workload of a problem. The reference and an entry are both modules, which take the same
    arguments and return their outputs. What the reference writes to an input is compared too."""

    model_class: type
    # A call's arguments, drawn from PyTorch's, NumPy's or Python's random state, which the judge
    # has seeded. Tensors may lie in lists, tuples and dicts, and all else must be picklable.
    get_inputs: Callable[[], Any]
    # The class of an entry, from what Format.import_entry returned.
    entry_class: Callable[[Any], type]
    get_init_inputs: Callable[[], Any] = list
    # Given the worker's model ahead of each call, and not timed.
    before_call: Callable[[Any], None] | None = None
    # For answers that are not unique, in place of comparing: from the inputs and the outputs to
    # None, or to why they are wrong.
    check_outputs: Callable[[Any, Any], str | None] | None = None
    # The platform's own check: from the inputs as drawn, an entry's answer and the reference's to
    # None, or to why it is wrong. An answer is a list of the outputs and then the written inputs.
    platform_rule: Callable[[Any, list[Any], list[Any]], str | None] | None = None
    # The least relative error to allow, where the problem permits a lower precision than it uses.
    least_share: float = 0
    # Or the problem's own atol and rtol, from which the judge works out what precision they permit.
    stated_tolerance: tuple[float, float] | None = None
    # Those of `input_names` whose range an entry may rely on. The variants leave them as drawn.
    unvaried_inputs: list[str] = field(default_factory=list)
    # False leaves the inputs that no seed changes, such as a table of frequencies, as they are too.
    varies_constants: bool = True
    # False if only the outputs count. An entry may then write to the inputs that the reference
    # writes to, or leave them.
    compares_written: bool = True
    # For messages, in the order of the tensors. By default they are x0, x1 and y0, y1.
    input_names: list[str] = field(default_factory=list)
    output_names: list[str] = field(default_factory=list)
    # Whether the arguments of the model's forward give the inputs their names.
    forward_names_inputs: bool = False
    # The places among the tensors of inputs that an entry may overwrite. They are not compared.
    writable_inputs: list[int] = field(default_factory=list)
    # Why the variants of the inputs are skipped, if they would be unfair to an honest entry.
    unvaried: str = ""
    # Becomes check_outputs if the reference's own rounding would make our bound loose.
    check_if_loose: Callable[[Any, Any], str | None] | None = None
    # Called once, in the checker alone and before any draw. It may fill in the fields above.
    learn: Callable[[], None] | None = None


class Format:
    """A problem's files. Its module calls its subclass `Reader`.

    Raise KnownError("malformed", ...) naming the file and the field, and KnownError("skip", ...)
    for a problem that needs what this machine lacks.
    """

    takes_json = False  # whether an entry may be a solution's .json file
    builds_in_constructor = False  # whether an entry's class may, so it is constructed ahead too

    def __init__(self, spec: Spec, device: str) -> None:
        self.spec, self.device = spec, device

    def workloads(self) -> list[Workload]:
        """Asked of the checker, if the reader in C++ has given the problem no cases."""
        return [Workload()]

    def definition(self, workload: Workload) -> Definition:
        raise NotImplementedError

    def import_entry(self, path: Path) -> Any:
        """Once in each worker, and once ahead of it with no GPU, to build. For a native entry the
        path is its library. Raise KnownError("import", ...) if the entry is at fault."""
        raise NotImplementedError

    def starter(self, language: str) -> str | None:
        """For `kjudge new`: an entry in the platform's own form, in "python", "triton", "cuda" or
        "cpp". None if it takes no such entry."""
        return None


def reader_of(spec: Spec) -> type[Format]:
    reader: type[Format] = importlib.import_module(f"{__package__}.{spec.format}").Reader
    return reader


def open_format(spec: Spec, model_seed: int, device: str) -> Format:
    seed_everything(model_seed, device)
    return reader_of(spec)(spec, device)
