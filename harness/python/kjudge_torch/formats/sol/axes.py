"""A definition's axes: constants, those that each workload sets, and formulas of both."""

import ast
import operator
from collections.abc import Callable
from typing import Any

from .fields import Field, shown

LARGEST_SIZE = 2**40
MOST_AXES = 256
_LONGEST_FORMULA = 400
_LARGEST_EXPONENT = 64
_LARGEST_STEP = LARGEST_SIZE**2

_OPERATORS: dict[type, Callable[..., Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
    ast.Pow: operator.pow,
    ast.UAdd: operator.pos,
    ast.USub: operator.neg,
}


def _value_of(node: ast.expr, sizes: dict[str, int]) -> float:
    if isinstance(node, ast.Constant) and isinstance(node.value, (int, float)):
        return node.value
    if isinstance(node, ast.Name):
        if node.id not in sizes:
            raise ValueError(f"{node.id} is no constant or variable axis, nor an earlier formula")
        return sizes[node.id]
    if not isinstance(node, (ast.BinOp, ast.UnaryOp)) or type(node.op) not in _OPERATORS:
        raise ValueError("a formula takes axes, numbers and + - * / // % **")
    parts = [node.left, node.right] if isinstance(node, ast.BinOp) else [node.operand]
    operands = [_value_of(part, sizes) for part in parts]
    too_steep = isinstance(node.op, ast.Pow) and abs(operands[1]) > _LARGEST_EXPONENT
    if too_steep or any(abs(one) > _LARGEST_STEP for one in operands):
        raise ValueError("it is too large")
    value: float = _OPERATORS[type(node.op)](*operands)
    return value


def _evaluate(formula: Field, sizes: dict[str, int], workload: str) -> int:
    text = formula.text()
    if len(text) > _LONGEST_FORMULA:
        raise formula.fault(f"is longer than the limit of {_LONGEST_FORMULA} characters")
    try:
        value = _value_of(ast.parse(text.strip(), mode="eval").body, sizes)
        if not 0 <= value <= LARGEST_SIZE or value != int(value):
            raise ValueError(f"it gives {value:g}, and no whole number from 0 to {LARGEST_SIZE}")
    except (SyntaxError, ValueError, TypeError, ArithmeticError) as error:
        cause = error.msg if isinstance(error, SyntaxError) else error
        raise formula.fault(f"is {shown(text)}, which fails for {workload}: {cause}") from error
    return int(value)


class Axes:
    def __init__(self, field: Field) -> None:
        axes = field.members(MOST_AXES)
        kinds = {name: one["type"].choice(("const", "var", "expr")) for name, one in axes.items()}
        self.names = list(axes)
        self.variable = [name for name in axes if kinds[name] == "var"]
        self._constants = {
            name: axes[name]["value"].whole(LARGEST_SIZE) for name in axes if kinds[name] == "const"
        }
        self._formulas = {name: axes[name]["expression"] for name in axes if kinds[name] == "expr"}

    def sizes(self, given: Field, needed: set[str]) -> dict[str, int]:
        """Of every axis, from a workload's. It may leave out an axis that is not `needed`."""
        sizes = self._constants | {
            name: one.whole(LARGEST_SIZE) for name, one in given.members(MOST_AXES).items()
        }
        for name in self.variable:
            if name in needed:
                given[name].whole(LARGEST_SIZE)
        for name, formula in self._formulas.items():
            sizes[name] = _evaluate(formula, sizes, given.file)
        return sizes
