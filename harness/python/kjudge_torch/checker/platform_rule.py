"""What the platform that a problem comes from would say of an answer."""

from collections.abc import Callable
from typing import Any

import torch

from ..arguments import unpack
from ..errors import describe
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
    except torch.cuda.OutOfMemoryError:
        raise
    except Exception as error:  # as from an assertion
        return describe(error)["error"]
    return None if said is None else said[:_MOST_CHARACTERS]
