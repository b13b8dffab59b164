"""Loads an entry: a solution's JSON, or a Python file that defines run."""

import contextlib
import importlib
import inspect
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Any

from ...errors import KnownError, importing_entry
from ...extensions import write_sources
from ...source import import_file
from .calls import Function
from .definition import KernelDefinition
from .fields import Field, shown
from .native import build_native
from .text import text_of

_MOST_SOURCES = 1000
_MOST_NAMES = 256
_LONGEST_PATH = 200
# By language, the package that it needs.
_PYTHON_LANGUAGES = {
    "python": "torch",
    "pytorch": "torch",
    "triton": "triton",
    "cute_dsl": "cutlass",
    "cutile": "cuda",
    "cudnn_frontend": "cudnn",
    "tilelang": "tilelang",
}
_NATIVE_LANGUAGES = ("cuda_cpp", "cutlass", "cudnn", "cublas", "cuda", "cpp")


@dataclass(frozen=True)
class Solution:
    function: Function
    fills_outputs: bool  # whether it takes them as arguments, or returns them


@contextlib.contextmanager
def _importing(packages: set[str]) -> Iterator[None]:
    """It is no fault of an entry's that this machine lacks one of the packages that it declares."""
    with importing_entry():
        try:
            yield
        except ModuleNotFoundError as error:
            missing = error.name or ""
            if missing in packages or (missing == "cuda.tile" and "cuda" in packages):
                cause = f"it needs the Python package {missing}"
                raise KnownError("cannot_express", cause) from error
            raise


def _function(module: Any, name: str, file: str) -> Function:
    function: Function | None = getattr(module, name, None)
    if not callable(function):
        raise KnownError("import", f"{file} does not define a function {name}")
    return function


def _takes(function: Function, count: int) -> bool:
    """True for a compiled function, which does not tell."""
    try:
        signature = inspect.signature(function)
    except (TypeError, ValueError):
        return True
    try:
        signature.bind(*range(count))
    except TypeError:
        return False
    return True


def _from_python_file(path: Path, definition: KernelDefinition) -> Solution:
    with _importing(set(_PYTHON_LANGUAGES.values())):
        function = _function(import_file(path), "run", path.name)
    inputs, outputs = len(definition.inputs), len(definition.outputs)
    if not _takes(function, inputs) and not _takes(function, inputs + outputs):
        names = ", ".join(one.name for one in definition.inputs)
        message = f"run must take the inputs ({names}), with or without the outputs after them"
        raise KnownError("import", message)
    return Solution(function, fills_outputs=not _takes(function, inputs))


def _sources(field: Field) -> dict[str, str]:
    sources: dict[str, str] = {}
    for source in field.items(_MOST_SOURCES):
        text = source["path"].text()
        path = PurePosixPath(text)
        is_inside = path.parts and not path.is_absolute() and ".." not in path.parts
        if (
            not is_inside
            or len(text.encode(errors="replace")) > _LONGEST_PATH
            or not text.isprintable()
        ):
            raise source["path"].must_be(
                f'a relative path of at most {_LONGEST_PATH} bytes, with no ".."'
            )
        if str(path) in sources:
            raise source["path"].fault(f"repeats {shown(text)}")
        sources[str(path)] = source["content"].text(may_be_empty=True)
    for folder in {str(above) for name in sources for above in PurePosixPath(name).parents}:
        if folder in sources:
            raise field.fault(f"has {shown(folder)} both as a file and as a folder")
    return sources


def _languages(spec: Field) -> list[str]:
    """SOL-ExecBench lists several, and FlashInfer-Bench names one."""
    named = spec["language"].value is not None
    fields = [spec["language"]] if named else spec["languages"].items(_MOST_NAMES)
    return [one.choice([*_PYTHON_LANGUAGES, *_NATIVE_LANGUAGES]) for one in fields]


def _import_sources(sources: dict[str, str], file: str) -> Any:
    """As a package whose folder is also on the path: FlashInfer-Bench's sources import each other
    relatively, and SOL-ExecBench's by their plain names."""
    folder = Path(tempfile.mkdtemp(prefix="kjudge_solution_"))
    write_sources(folder, sources | {f"{folder.name}.py": ""})
    package = import_file(folder / f"{folder.name}.py", {"__path__": [str(folder)]})
    name = file.removesuffix(".py").replace("/", ".")
    return importlib.import_module(f"{package.__name__}.{name}")


def _from_json(path: Path, definition: KernelDefinition) -> Solution:
    root = Field.parse(text_of(path), path.name, "import")
    spec, sources = root["spec"], _sources(root["sources"])
    file, separator, name = spec["entry_point"].text().partition("::")
    file = str(PurePosixPath(file))
    if not separator or file not in sources:
        raise spec["entry_point"].must_be("FILE::FUNCTION, with one of " + ", ".join(sources))
    languages = _languages(spec)
    if any((one in _PYTHON_LANGUAGES) != file.endswith(".py") for one in languages):
        raise spec["entry_point"].fault(f"is in {file}, but the language is {', '.join(languages)}")
    fills_outputs = spec["destination_passing_style"].or_else(True).flag()
    packages = {one.text() for one in spec["dependencies"].or_else([]).items(_MOST_NAMES)}
    packages |= {"tvm_ffi", *(_PYTHON_LANGUAGES.get(one, "") for one in languages)} - {""}
    with _importing(packages):
        is_python = file.endswith(".py")
        module = _import_sources(sources, file) if is_python else build_native(sources, spec)
        function = _function(module, name, file)
    count = len(definition.inputs) + fills_outputs * len(definition.outputs)
    if not _takes(function, count):
        complaint = f"is {shown(fills_outputs)}, so {name} must take {count} arguments"
        raise spec["destination_passing_style"].fault(complaint)
    return Solution(function, fills_outputs)


def load_solution(path: Path, definition: KernelDefinition) -> Solution:
    load = _from_json if path.suffix.lower() == ".json" else _from_python_file
    return load(path, definition)
