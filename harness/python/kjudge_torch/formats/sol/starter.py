"""A correct entry to start from: the reference, under a comment on the contract."""

import textwrap

from .definition import KernelDefinition, Tensor


def _declaration(tensor: Tensor) -> str:
    shape = "number" if tensor.axes is None else f"[{', '.join(map(str, tensor.axes))}]"
    return f"  {tensor.name}: {tensor.dtype_name} {shape}"


def python_starter(definition: KernelDefinition, zeroed: bool) -> str:
    outputs = "start as zeros" if zeroed else "start as garbage"
    advice = (
        "run takes the inputs and returns the outputs. It may instead take the outputs after the "
        f"inputs, and write to them; they then {outputs}."
    )
    lines = [
        definition.name,
        "inputs",
        *map(_declaration, definition.inputs),
        "outputs",
        *map(_declaration, definition.outputs),
        f"axes that vary: {', '.join(definition.axes.variable) or 'none'}",
        "",
        *textwrap.wrap(advice, 98),
    ]
    comment = "".join(f"# {line}".rstrip() + "\n" for line in "\n".join(lines).splitlines())
    return f"{comment}\n{definition.reference.strip()}\n"
