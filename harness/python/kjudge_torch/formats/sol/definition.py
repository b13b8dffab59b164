"""A definition's JSON: its axes, its tensors and the text of its reference."""

import ast
import math
from dataclasses import dataclass

import torch

from .axes import LARGEST_SIZE, Axes
from .fields import Field, shown

MOST_TENSORS = 256
_MOST_RANK = 16
_FOUR_BITS = ("float4_e2m1", "float4_e2m1fn_x2")
_DTYPES = (
    *("float64", "float32", "float16", "bfloat16", "float8_e4m3fn", "float8_e5m2", *_FOUR_BITS),
    *("int64", "int32", "int16", "int8", "uint8", "bool"),
)


@dataclass(frozen=True)
class Tensor:
    """An input or an output, as it is declared."""

    name: str
    dtype_name: str
    axes: tuple[str | int, ...] | None  # None for a Python number
    description: str

    @property
    def dtype(self) -> torch.dtype:
        dtype: torch.dtype = getattr(torch, self.dtype_name)
        return dtype

    def shape(self, sizes: dict[str, int]) -> tuple[int, ...]:
        return tuple(sizes[one] if isinstance(one, str) else one for one in self.axes or ())

    def size_bytes(self, sizes: dict[str, int]) -> int:
        itemsize = 1 if self.dtype_name in _FOUR_BITS else self.dtype.itemsize
        return math.prod(self.shape(sizes)) * itemsize


def _axis(field: Field, known: list[str]) -> str | int:
    if not isinstance(field.value, str):
        return field.whole(LARGEST_SIZE)
    if field.value.isdecimal() and len(field.value) <= len(str(LARGEST_SIZE)):
        return int(field.value)
    if field.value not in known:
        raise field.must_be("a numeral, or one of the axes: " + ", ".join(known))
    return field.value


def _tensors(field: Field, known: list[str]) -> list[Tensor]:
    tensors = []
    for name, one in field.members(MOST_TENSORS).items():
        shape, axes = one["shape"], None
        if "shape" not in one.value:
            raise shape.must_be("a list of axes, or null for a number")
        if shape.value is not None:
            axes = tuple(_axis(axis, known) for axis in shape.items(_MOST_RANK))
        description = one["description"].or_else("").text(may_be_empty=True)
        tensors.append(Tensor(name, one["dtype"].choice(_DTYPES), axes, description))
    return tensors


def _parse(reference: Field) -> ast.Module:
    try:
        return ast.parse(reference.text())
    except SyntaxError as error:
        raise reference.fault(f"is not Python: {error.msg}, at its line {error.lineno}") from error
    except (ValueError, RecursionError, MemoryError) as error:
        raise reference.fault(f"is not Python: {error}") from error


class KernelDefinition:
    def __init__(self, root: Field) -> None:
        self.name = root["name"].text()
        self.op_type = root["op_type"].or_else("").text(may_be_empty=True)
        self.axes = Axes(root["axes"])
        self.inputs = _tensors(root["inputs"], self.axes.names)
        self.outputs = _tensors(root["outputs"], self.axes.names)
        if not self.outputs:
            raise root["outputs"].fault("is empty, but must name at least one")
        self.reference = root["reference"].text()
        self.input_maker = root["custom_inputs_entrypoint"].or_else("").text(may_be_empty=True)
        tree = _parse(root["reference"])
        self._check_functions(root, tree)
        self.has_four_bit_floats = any(
            one.dtype_name in _FOUR_BITS for one in self.inputs + self.outputs
        ) or any(
            isinstance(one, ast.Attribute) and one.attr in _FOUR_BITS for one in ast.walk(tree)
        )

    def _check_functions(self, root: Field, tree: ast.Module) -> None:
        functions = {one.name: one.args for one in tree.body if isinstance(one, ast.FunctionDef)}
        if "run" not in functions:
            raise root["reference"].fault("does not define a function run")
        run = functions["run"]
        parameters = [one.arg for one in run.posonlyargs + run.args]
        most = len(parameters)
        if len(self.inputs) < most - len(run.defaults) or (
            len(self.inputs) > most and run.vararg is None
        ):
            complaint = f"has {len(self.inputs)} items, but the reference's run takes {most}"
            raise root["inputs"].fault(complaint)
        # The order of the keys is that of the arguments, and a tool that sorts JSON loses it.
        for place, one in enumerate(self.inputs):
            if one.name in parameters and parameters.index(one.name) != place:
                complaint = f"is out of order: the reference's run takes {', '.join(parameters)}"
                raise root["inputs"][one.name].fault(complaint)
        if self.input_maker and self.input_maker not in functions:
            complaint = f"is {shown(self.input_maker)}, which the reference does not define"
            raise root["custom_inputs_entrypoint"].fault(complaint)

    def used_axes(self) -> set[str]:
        tensors = self.inputs + self.outputs
        return {axis for one in tensors for axis in one.axes or () if isinstance(axis, str)}
