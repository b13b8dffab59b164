"""What the platform that a problem comes from would say of an answer."""

from collections.abc import Callable
from typing import Any

from ..arguments import unpack
from ..errors import describe, lacks_memory
from ..tensors import copy_with_strides
from .reference import Answer, Call

_MOST_CHARACTERS = 1000


def platform_reason(
    rule: Callable[[Any, list[Any], list[Any]], str | None], call: Call, got: Answer, plain: Answer
) -> str | None:
    """The rule gets copies, since it is a stranger's code and our own check comes after it."""
    inputs = unpack(call.arguments, [copy_with_strides(one) for one in call.inputs])
    try:
        said = rule(inputs, [one.clone() for one in got], [one.clone() for one in plain])
    except Exception as error:  # as from an assertion
        if lacks_memory(error):
            raise
        return describe(error)["error"]
    return None if said is None else said[:_MOST_CHARACTERS]
